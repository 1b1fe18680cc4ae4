"""Irregular but innocent events: each deal is one round, and none raises an alert."""

from dataclasses import replace

import pytest

from rounds.corrections import confirm_seat
from rounds.review import Review, ReviewKind, WagerProblem
from rounds.state import Phase
from tests.support.tables import (
    ARM,
    BACKS,
    DEALER,
    DEALER_HAND,
    EMPTY,
    WINNER,
    ScriptedTable,
    make_card_reading,
    make_chip_reading,
)
from vision.profile.schema import ZoneKey
from vision.readings import StackObservation, UnknownObject, ZoneReading

PLAQUE = ZoneReading(is_unobstructed=False, unknown_objects=(UnknownObject(),))
TWO_CHIPS = (StackObservation(("red", "red"), True),)


def expose_hands(table, dealer, *hands):
    table.show_reading(*DEALER, make_card_reading(dealer))
    for seat, hand in enumerate(hands, 1):
        table.show_reading(seat, "cards", make_card_reading(hand))


def show_empty_spots(table, seat):
    for zone in table.config.get_spots(seat):
        table.show_reading(*zone, EMPTY)


def play_first_round():
    """Seat 1 bets 10 on Dealer and loses. Its wager is collected; the cards still lie there."""
    table = ScriptedTable("two-card")
    table.show_reading(1, "dealer", make_chip_reading(2))
    table.deal_cards()
    expose_hands(table, "9c 4d", "Kh 3s")
    table.show_reading(1, "dealer", EMPTY)
    return table


def summarise_rounds(table):
    table.session.finish_round()
    return [
        (
            " ".join(report.dealer.names),
            [(seat.seat.number, seat.seat.wagers, seat.sure) for seat in report.active_seats],
            [alert.kind for alert in report.alerts],
        )
        for report in table.session.take_finished()
    ]


FIRST_ROUND = "9c 4d", [(1, {"dealer": 1000}, True)], []


@pytest.mark.parametrize("dealer_box", [ARM, BACKS, make_card_reading("9c 4d")])
def test_round_ends_although_the_dealer_box_is_never_seen_empty(dealer_box):
    table = play_first_round()
    table.show_reading(1, "cards", EMPTY)
    table.show_reading(*DEALER, dealer_box)
    table.show_reading(1, "player", make_chip_reading(4))
    table.deal_cards()
    expose_hands(table, "Ad 8s", "7h 6s")
    assert summarise_rounds(table) == [FIRST_ROUND, ("Ad 8s", [(1, {"player": 2000}, True)], [])]


def test_late_hand_is_left_out_of_the_next_hand_in_its_box():
    table = play_first_round()
    table.show_reading(*DEALER, EMPTY)
    table.advance_time()
    table.show_reading(1, "player", make_chip_reading(4))
    table.show_reading(1, "cards", make_card_reading("Kh 3s", face_down=True))
    table.show_reading(*DEALER, BACKS)
    expose_hands(table, "Ad 8s", "Kh 3s 7h 6s")
    assert (table.get_seat().seat.cards, table.get_seat().sure) == (("7h", "6s"), True)


def test_cut_in_the_footage_opens_a_new_round_and_keeps_the_settled_one():
    table = play_first_round()
    expose_hands(table, "Ad 8s", "7h 6s")
    assert summarise_rounds(table) == [FIRST_ROUND, ("Ad 8s", [(1, {}, False)], [])]


@pytest.mark.parametrize("is_brief", [False, True])
@pytest.mark.parametrize("dealer_box", [BACKS, make_card_reading("9c 8s")])
def test_interruption_that_ends_in_the_next_round_gives_two_rounds(dealer_box, is_brief):
    table = play_first_round()
    table.session.interrupt_observation(is_brief=is_brief)
    table.advance_time(9)
    show_empty_spots(table, seat=2)
    table.show_reading(*DEALER, dealer_box)
    table.show_reading(1, "player", make_chip_reading(4))
    expose_hands(table, "9c 8s", "7h 6s")
    assert summarise_rounds(table) == [FIRST_ROUND, ("9c 8s", [(1, {"player": 2000}, False)], [])]


def test_interruption_that_hides_a_whole_showdown_does_not_lend_its_wagers_to_the_next():
    table = ScriptedTable("two-card")
    table.show_reading(1, "dealer", make_chip_reading(2))
    table.deal_cards()
    table.session.interrupt_observation()
    table.advance_time(30)
    show_empty_spots(table, seat=2)
    table.deal_cards()
    table.show_reading(1, "dealer", make_chip_reading(5))
    expose_hands(table, "Ad 8s", "7h 6s")
    assert summarise_rounds(table) == [
        ("", [(1, {"dealer": 1000}, False)], []),
        ("Ad 8s", [(1, {"dealer": 2500}, False)], []),
    ]


@pytest.mark.parametrize(("chip_count", "alerts"), [(2, []), (3, [("capping", 1)])])
def test_wagers_are_compared_again_once_the_round_is_recognised(chip_count, alerts):
    table = ScriptedTable("two-card")
    table.show_reading(1, "dealer", make_chip_reading(2))
    table.deal_cards()
    expose_hands(table, "9c 4d")
    table.session.interrupt_observation()
    table.advance_time(30)
    for wager in table.config.rules.wagers:
        table.show_reading(1, wager, make_chip_reading(chip_count) if wager == "dealer" else EMPTY)
    expose_hands(table, "9c 4d", "Kh 3s")
    assert (table.get_seat().sure, table.alerts) == (not alerts, alerts)


def test_failed_camera_makes_only_its_own_seats_unsure_in_this_round_and_the_next():
    table = ScriptedTable("two-card", shares_hand=True)
    for seat in (1, 2):
        table.show_reading(seat, "tie", make_chip_reading(2))
    table.show_reading(None, "cards", BACKS)
    table.session.interrupt_observation(table.config.get_spots(2))
    for hands in (("9c 4d", "Kh 3s"), ("Ad 8s", "7h 6s")):
        table.show_reading(1, "tie", make_chip_reading(2))
        for zone, hand in zip((DEALER, (None, "cards")), hands, strict=True):
            table.show_reading(*zone, BACKS)
            table.show_reading(*zone, make_card_reading(hand))
        assert (table.get_seat(1).sure, table.get_seat(2).sure) == (True, False)
        assert table.get_seat(2).review == Review(ReviewKind.CAMERA_FAILED)
        for zone in ((1, "tie"), DEALER, (None, "cards")):
            table.show_reading(*zone, EMPTY)
        table.advance_time()
    assert [seats[1][1] for _, seats, _ in summarise_rounds(table)] == [{"tie": 1000}, {}]


@pytest.mark.parametrize(("frozen_s", "is_sure"), [(0.01, True), (5, False)])
def test_settled_seat_is_unsure_if_its_camera_froze_before_the_lock(frozen_s, is_sure):
    table = play_first_round()
    table.session.interrupt_observation(table.config.get_spots(1), table.time_s - frozen_s)
    assert table.get_seat().sure == is_sure


@pytest.mark.parametrize("stray", [BACKS, make_card_reading("2c")])
def test_card_in_an_unused_box_is_no_deal(stray):
    table = ScriptedTable("two-card")
    table.show_reading(2, "cards", stray)
    table.show_reading(1, "dealer", make_chip_reading(2))
    assert table.session.report.phase == Phase.BETTING
    table.deal_cards()
    expose_hands(table, "9c 4d", "Kh 3s")
    assert summarise_rounds(table) == [FIRST_ROUND]


@pytest.mark.parametrize("zones", [[DEALER], [(1, "cards")], [(1, "cards"), DEALER]])
def test_bet_that_changes_after_cards_are_taken_back_counts(zones):
    table = ScriptedTable("two-card")
    table.show_reading(1, "dealer", make_chip_reading(7))
    for reading in (BACKS, EMPTY):
        for zone in zones:
            table.show_reading(*zone, reading)
    table.advance_time()
    table.show_reading(1, "dealer", make_chip_reading(2))
    table.deal_cards()
    expose_hands(table, "9c 4d", "Kh 3s")
    assert summarise_rounds(table) == [FIRST_ROUND]


def test_bet_that_changes_beside_a_burn_card_is_a_question():
    table = ScriptedTable("two-card")
    table.show_reading(1, "dealer", make_chip_reading(7))
    table.show_reading(*DEALER, BACKS)
    table.show_reading(1, "dealer", make_chip_reading(2))
    table.deal_cards()
    expose_hands(table, "9c 4d", "Kh 3s")
    assert summarise_rounds(table) == [("9c 4d", [(1, {"dealer": 1000}, False)], [])]


def test_capping_while_the_cards_are_lifted_is_an_alert():
    table = ScriptedTable("two-card")
    table.show_reading(1, "dealer", make_chip_reading(2))
    table.deal_cards()
    for zone in ((1, "cards"), DEALER):
        table.show_reading(*zone, EMPTY)
    table.show_reading(1, "dealer", make_chip_reading(3))
    expose_hands(table, "9c 4d", "Kh 3s")
    assert summarise_rounds(table) == [(*FIRST_ROUND[:2], ["capping"])]


def test_abandoned_deal_is_not_a_sure_fold():
    table = ScriptedTable()
    table.show_reading(1, "ante", make_chip_reading(2))
    table.deal_cards()
    for zone in ((1, "cards"), DEALER):
        table.show_reading(*zone, EMPTY)
    table.advance_time(60)
    assert summarise_rounds(table) == [("", [(1, {"ante": 1000}, False)], [])]


def test_round_whose_dealer_hand_is_never_read_is_kept():
    table = ScriptedTable().play_to_showdown(dealer="")
    table.show_reading(1, "cards", make_card_reading(WINNER))
    for zone in ((1, "ante"), (1, "cards")):
        table.show_reading(*zone, EMPTY)
    table.deal_cards()
    assert summarise_rounds(table)[0] == ("", [(1, {"ante": 1000, "play": 1000}, False)], [])


@pytest.mark.parametrize(
    ("spot", "reading", "is_sure"),
    [
        ("play", ZoneReading(tokes=TWO_CHIPS), True),
        ("play", EMPTY, False),
        ("ante", ZoneReading(stacks=TWO_CHIPS * 2), False),
    ],
    ids=["beside its ring", "hidden", "on the other spot"],
)
def test_misplaced_decision_wager_is_never_a_sure_fold(spot, reading, is_sure):
    table = ScriptedTable()
    table.show_reading(1, "ante", make_chip_reading(2))
    table.deal_cards()
    table.show_reading(1, spot, reading)
    expose_hands(table, DEALER_HAND)
    assert not table.get_seat().sure
    table.show_reading(1, "cards", make_card_reading(WINNER))
    seat = table.get_seat()
    assert (seat.sure, table.alerts) == (is_sure, [])
    assert seat.review == (None if is_sure else Review(ReviewKind.WAGER_NOT_SEEN, ("play",)))
    assert not is_sure or seat.result.net == {"ante": 1000, "play": 1000}


def test_face_down_card_on_a_short_spread_is_not_a_discard():
    table = ScriptedTable("straight-edge").play_to_showdown(DEALER_HAND + " Ks")
    spread = make_card_reading("5c 6d 7h", is_fully_explained=True)
    for reading in (spread, replace(spread, face_down=True)):
        table.show_reading(1, "cards", reading)
        table.advance_time()
    assert (table.get_seat().sure, table.get_seat().review.kind) == (
        False,
        ReviewKind.FACE_DOWN_CARD,
    )


@pytest.mark.parametrize(
    ("reading", "problem"),
    [
        (PLAQUE, WagerProblem.UNKNOWN_OBJECT),
        (ZoneReading(tokes=TWO_CHIPS), WagerProblem.ON_THE_RING),
    ],
)
def test_object_at_an_otherwise_empty_seat_is_a_question_until_dismissed(reading, problem):
    table = ScriptedTable("two-card")
    table.show_reading(2, "tie", reading)
    table.show_reading(1, "dealer", make_chip_reading(2))
    assert table.get_seat(2).wagers[2].problem == problem
    table.deal_cards()
    expose_hands(table, "9c 4d", "Kh 3s")
    assert [seat.sure for seat in table.session.report.active_seats] == [True, False]
    table.apply_entries(*confirm_seat(table.get_seat(2)))
    assert summarise_rounds(table) == [FIRST_ROUND]


def test_wager_that_is_hidden_until_the_showdown_is_not_dropped():
    table = ScriptedTable("two-card", shares_hand=True)
    table.show_reading(1, "tie", make_chip_reading(2))
    table.show_reading(2, "tie", ARM)
    for zone, hand in ((DEALER, "9c 4d"), (ZoneKey(None, "cards"), "Kh 3s")):
        table.show_reading(*zone, make_card_reading(hand))
    table.show_reading(2, "tie", make_chip_reading(3))
    assert summarise_rounds(table)[0][1][1] == (2, {"tie": 1500}, False)


def test_dealt_hand_with_no_wager_is_reported():
    table = ScriptedTable("two-card")
    table.deal_cards()
    expose_hands(table, "9c 4d", "Kh 3s")
    seat = table.get_seat()
    assert (seat.winner, seat.cards_sure, seat.review.kind) == ("player", True, ReviewKind.NO_WAGER)
    assert summarise_rounds(table) == [("9c 4d", [(1, {}, False)], [])]


def test_round_is_read_although_the_dealers_face_down_cards_are_missed():
    table = ScriptedTable()
    for seat in (1, 2):
        table.show_reading(seat, "ante", make_chip_reading(2))
    for reading in (BACKS, EMPTY):
        for seat in (1, 2):
            table.show_reading(seat, "cards", reading)
    table.show_reading(1, "play", make_chip_reading(2))
    table.show_reading(2, "ante", EMPTY)
    expose_hands(table, DEALER_HAND, WINNER)
    assert summarise_rounds(table)[0][1:] == (
        [(1, {"ante": 1000, "play": 1000}, True), (2, {"ante": 1000}, True)],
        [],
    )
