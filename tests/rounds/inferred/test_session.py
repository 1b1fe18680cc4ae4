"""Rounds from a view with no profile, on cards that are laid out before a simulated camera."""

import cv2
import numpy as np
import pytest

from engine.registry import SHIPPED_RULES, load_rules
from rounds.inferred.results import build_inferred_record, number_seats
from rounds.inferred.session import InferredSession
from tests.support.webcam import lay_row, render_felt
from vision.geometry import similarity_matrix
from vision.video.frame import Frame

NEAR, FAR, FAR_RIGHT = (0, 90), (-130, -70), (150, -70)
BACK = None


class Viewer:
    def __init__(self, rules="two-card"):
        self.session, self.time_s = InferredSession(load_rules(SHIPPED_RULES[rules])), 0.0

    def show_rows(self, *rows, duration_s=0.8, warp=None):
        image = render_felt([card for cards, centre in rows for card in lay_row(cards, centre)])
        for _ in range(round(duration_s / 0.2)):
            self.time_s += 0.2
            shown = image if warp is None else warp(image, self.time_s)
            self.session.process_frame(Frame.from_bgr(0, self.time_s, shown))

    def get_records(self):
        rules = self.session.rules
        return [
            build_inferred_record(rules, 1, round_, number_seats(round_))
            for round_ in self.session.get_rounds()
        ]

    def get_results(self):
        return [
            (sorted(record["dealer"]), sorted(seat["cards"]), seat["winner"], seat["cards_sure"])
            for record in self.get_records()
            for seat in record["seats"]
        ]

    def deal_round(self, dealer, player, dealer_centre=FAR, player_centre=NEAR):
        self.show_rows(([BACK], dealer_centre), ([BACK], player_centre))
        self.show_rows((dealer, dealer_centre), ([BACK], player_centre))
        self.show_rows((dealer, dealer_centre), (player, player_centre))


def test_the_hand_that_is_turned_over_first_is_the_dealers_in_each_round():
    viewer = Viewer()
    viewer.deal_round(["Kh", "3c"], ["As", "2d"])
    viewer.show_rows()
    viewer.deal_round(["Kh", "9s"], ["Qd", "2d"])
    assert viewer.get_results() == [
        (["3c", "Kh"], ["2d", "As"], "player", True),
        (["9s", "Kh"], ["2d", "Qd"], "dealer", True),
    ]
    assert not any(seat["sure"] for record in viewer.get_records() for seat in record["seats"])


def test_hands_laid_out_face_up_are_unsure_until_the_dealers_is_chosen():
    viewer = Viewer()
    viewer.show_rows((["Kh", "3c"], NEAR), (["As", "2d"], FAR))
    assert viewer.get_results() == [(["3c", "Kh"], ["2d", "As"], "player", False)]
    [round_] = viewer.session.get_rounds()
    viewer.session.choose_dealer(round_.players[0].reading.centre_px)
    assert viewer.get_results() == [(["2d", "As"], ["3c", "Kh"], "dealer", True)]


def test_an_exchanged_card_raises_an_alert_and_is_shown_as_it_is_now():
    viewer = Viewer()
    viewer.deal_round(["Kh", "3c"], ["9s", "2d"])
    viewer.show_rows((["Kh", "3c"], FAR), (["9s", "Ad"], NEAR))
    [record] = viewer.get_records()
    assert [alert["kind"] for alert in record["alerts"]] == ["card_switched"]
    assert not record["seats"][0]["cards_sure"]
    assert sorted(viewer.session.get_current_round().players[0].reading.names) == ["9s", "Ad"]


def test_cards_with_no_clear_gap_between_the_hands_are_unsure():
    viewer = Viewer()
    viewer.show_rows((["Kh", "3c", "As", "2d"], NEAR))
    viewer.session.choose_dealer(viewer.session.get_rounds()[0].hands[0].reading.centre_px)
    [(dealer, cards, _, is_sure)] = viewer.get_results()
    assert (sorted(dealer + cards), is_sure) == (["2d", "3c", "As", "Kh"], False)


@pytest.mark.parametrize(
    ("player", "expected"), [(["2d", "3c", "4s"], ("player", True)), (["2d", "3c"], (None, False))]
)
def test_in_baccarat_the_player_is_exposed_first_and_must_draw(player, expected):
    viewer = Viewer("baccarat")
    viewer.deal_round(player[:2], ["Kh", "7s"])
    viewer.show_rows((player, FAR), (["Kh", "7s"], NEAR))
    assert viewer.get_results() == [(["7s", "Kh"], player, *expected)]


def test_a_panning_camera_sees_one_round():
    def pan_image(image, time_s):
        matrix = similarity_matrix((25 * time_s, -8 * time_s), 0.01 * time_s)
        return cv2.warpAffine(
            image, matrix[:2], image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
        )

    viewer = Viewer()
    viewer.show_rows((["Kh", "3c"], NEAR), (["As", "2d"], FAR), duration_s=4, warp=pan_image)
    assert viewer.get_results() == [(["3c", "Kh"], ["2d", "As"], "player", False)]
    assert np.allclose(viewer.session.scene.to_reference[:2, 2], (-95, 34), atol=6)


def test_finished_rounds_are_released_and_the_dealers_location_is_remembered():
    viewer = Viewer()
    viewer.deal_round(["Kh", "3c"], ["As", "2d"])
    assert viewer.session.take_finished_rounds() == []
    viewer.show_rows(duration_s=4)
    assert len(viewer.session.take_finished_rounds()) == 1
    viewer.show_rows((["9s", "8d"], FAR), (["4h", "5c"], NEAR), (["Qd", "Jc"], FAR_RIGHT))
    assert sorted(result[2:] for result in viewer.get_results()) == [
        ("dealer", True),
        ("player", True),
    ]
