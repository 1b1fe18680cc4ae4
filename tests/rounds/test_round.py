from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.cards import DECK
from engine.settlement import Seat, settle_round
from rounds.corrections import confirm_hand, confirm_seat, set_card
from rounds.entries import HandEntered, RoundEnded, RoundStarted, RoundVoided, WagerEntered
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
    make_likely_chip_reading,
)
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation, StackObservation, ZoneReading

PAID = {"ante": 1000, "play": 1000}
EIGHT = DEALER_HAND + " Ks"


def test_normal_round_is_sure_without_entries():
    table = ScriptedTable().play_to_showdown()
    assert table.get_seat().result is None
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert (table.get_seat().sure, table.get_seat().result.net) == (True, PAID)
    table.show_reading(1, "ante", make_chip_reading(6))
    table.clear_table()
    [finished] = table.session.take_finished()
    assert [(seat.sure, seat.result.net) for seat in finished.active_seats] == [(True, PAID)]
    assert not finished.alerts
    assert table.play_to_showdown().session.report.number == 2


@pytest.mark.parametrize(
    ("reading", "expected_reason"),
    [
        (make_card_reading(WINNER[:-3], is_fully_explained=True), "Spread the cards"),
        (make_card_reading(WINNER + "?"), "Check the marked cards"),
        (make_card_reading(WINNER, needs_spreading=True), "Spread the cards"),
        (make_card_reading(WINNER + " As"), "Too many cards"),
        (make_card_reading(WINNER.replace("Ah", "Kh")), "Check the marked cards"),
        (
            replace(
                make_card_reading(WINNER),
                cards=(*make_card_reading(WINNER).cards[:6], CardObservation(None, False)),
            ),
            "A joker is showing",
        ),
    ],
)
def test_uncertain_hand_has_a_review_reason(reading, expected_reason):
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", reading)
    table.advance_time()
    assert (table.get_seat().sure, table.get_seat().review_reason) == (False, expected_reason)


@pytest.mark.parametrize(
    ("may_hide", "expected_reason"), [(False, "Check Ante"), (True, "Look behind Ante")]
)
def test_uncertain_wager_has_a_review_reason(may_hide, expected_reason):
    table = ScriptedTable()
    table.show_reading(
        1,
        "ante",
        ZoneReading(stacks=(StackObservation(("red",) * 12, False, may_occlude=may_hide),)),
    )
    table.deal_cards()
    assert table.get_seat().review_reason == expected_reason


def test_unsure_dealer_card_keeps_seats_unsure_until_entered():
    table = ScriptedTable().play_to_showdown(DEALER_HAND + "?")
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert (table.get_seat().sure, table.get_seat().result.net) == (False, PAID)
    dealer = table.session.report.dealer
    table.apply_entries(set_card(dealer, dealer.names.index("Kh"), "5h"))
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    assert (table.get_seat().sure, table.get_seat().result.reason) == (
        True,
        "4 to the eight beats 4 to the five",
    )


@pytest.mark.parametrize("accounted", [True, False])
def test_a_short_hand_is_sure_only_when_its_outlines_are_accounted_for(accounted):
    table = ScriptedTable("straight-edge").play_to_showdown(EIGHT)
    table.show_reading(1, "cards", make_card_reading("5c 6d 7h 8s", is_fully_explained=accounted))
    assert not table.get_seat().sure
    table.advance_time()
    assert table.get_seat().sure == accounted


def test_a_short_hand_may_grow_but_a_hand_being_removed_does_not_shrink():
    table = ScriptedTable("straight-edge").play_to_showdown(EIGHT)
    for shown in ("5c 6d", "5c 6d 7h 8s", "5c"):
        table.show_reading(1, "cards", make_card_reading(shown, is_fully_explained=True))
        table.advance_time()
    assert (table.get_seat().sure, table.get_seat().hand.name, table.alerts) == (
        True,
        "4 to the eight",
        [],
    )


def test_a_switched_card_is_an_alert_and_no_longer_sure():
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", make_card_reading(WINNER))
    table.show_reading(1, "cards", make_card_reading(WINNER.replace("Qd", "9d")))
    table.show_reading(1, "cards", make_card_reading(WINNER.replace("Qd", "9d")))
    assert (table.get_seat().sure, table.alerts) == (False, [("card_switched", 1)])


@pytest.mark.parametrize(
    ("spot", "chips", "kind"),
    [
        ("ante", 5, "capping"),
        ("ante", 1, "pinching"),
        ("bonus", 1, "past_post"),
        ("play", 3, "capping"),
    ],
)
def test_the_payout_follows_the_locked_wager(spot, chips, kind):
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, spot, make_chip_reading(chips))
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert (table.get_seat().result.net, table.alerts) == (PAID, [(kind, 1)])


@pytest.mark.parametrize(
    ("locked", "later", "details"),
    [
        (
            make_likely_chip_reading(2),
            make_chip_reading(3),
            ["Ante seemed to be 10 when it closed, and then 15"],
        ),
        (
            make_likely_chip_reading(2),
            make_chip_reading(1),
            ["Ante seemed to be 10 when it closed, and then 5"],
        ),
        (
            make_chip_reading(2),
            make_likely_chip_reading(3),
            ["Ante seemed to be 10 when it closed, and then 15"],
        ),
        (make_chip_reading(2), make_chip_reading(3), ["Ante was 10 when it closed, and then 15"]),
        (make_likely_chip_reading(2), make_likely_chip_reading(3), []),
        (make_chip_reading(2, sure=False), make_chip_reading(3), []),
        (make_chip_reading(2), make_chip_reading(3, sure=False), []),
        (make_likely_chip_reading(2, may_occlude=True), make_chip_reading(3), []),
        (make_chip_reading(2), make_likely_chip_reading(3, is_on_boundary=True), []),
        (
            make_likely_chip_reading(2),
            ZoneReading(stacks=(StackObservation(("red", "green"), True),)),
            [],
        ),
    ],
)
def test_changed_count_alerts_if_one_reading_is_sure_and_one_likely(locked, later, details):
    table = ScriptedTable()
    table.show_reading(1, "ante", locked)
    table.deal_cards()
    table.show_reading(1, "ante", later)
    assert [alert.detail for alert in table.session.report.alerts] == details
    assert not details or table.get_seat().seat.wagers == {"ante": 1000}


@pytest.mark.parametrize(
    ("ante", "details"),
    [
        (
            make_likely_chip_reading(3),
            ["Play is 20; the rules ask for 15 (count not yet confirmed)"],
        ),
        (make_likely_chip_reading(3, may_occlude=True), []),
        (make_chip_reading(3, sure=False), []),
    ],
)
def test_play_mismatch_alerts_if_the_ante_is_likely_or_confirmed(ante, details):
    table = ScriptedTable()
    table.show_reading(1, "ante", ante)
    table.deal_cards()
    table.show_reading(1, "play", make_chip_reading(4))
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    assert [alert.detail for alert in table.session.report.alerts] == details
    table.apply_entries(*confirm_seat(table.get_seat()))
    assert [a.detail for a in table.session.report.alerts] == ["Play is 20; the rules ask for 15"]


@pytest.mark.parametrize(
    ("later", "is_sure"),
    [
        (make_likely_chip_reading(2), True),
        (make_likely_chip_reading(3), False),
        (make_likely_chip_reading(2, may_occlude=True), False),
        (make_chip_reading(2, sure=False), False),
    ],
)
def test_sure_bet_stays_sure_if_it_is_read_again_as_likely(later, is_sure):
    table = ScriptedTable()
    for reading in (make_chip_reading(2), later):
        table.show_reading(1, "ante", reading)
    table.deal_cards()
    assert table.get_seat().wagers[0].sure == is_sure


def test_a_play_after_the_dealer_exposes_is_not_paid():
    table = ScriptedTable().play_to_showdown(play=0)
    table.show_reading(1, "play", make_chip_reading(2))
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert (table.get_seat().result.net, table.alerts) == ({"ante": -1000}, [("past_post", 1)])


@pytest.mark.parametrize(("after", "sure"), [(2, True), (3, False)])
def test_a_wager_hidden_at_the_close_is_sure_only_if_it_comes_back_the_same(after, sure):
    table = ScriptedTable()
    table.show_reading(1, "ante", make_chip_reading(2))
    table.show_reading(1, "ante", ARM)
    table.deal_cards()
    assert not table.get_seat().wagers[0].sure
    table.show_reading(1, "ante", make_chip_reading(after))
    assert (table.get_seat().wagers[0].amount, table.get_seat().wagers[0].sure) == (
        after * 500,
        sure,
    )


def test_a_wager_taken_back_whole_is_pinching_unless_the_seat_folds():
    table = ScriptedTable()
    for seat in (1, 2):
        table.show_reading(seat, "ante", make_chip_reading(2))
    table.deal_cards((1, 2))
    table.show_reading(2, "play", make_chip_reading(2))
    for seat in (1, 2):
        table.show_reading(seat, "ante", EMPTY)
    assert table.alerts == [("pinching", 2)]


def test_after_a_gap_in_the_footage_the_wagers_may_be_another_rounds():
    table = ScriptedTable().play_to_showdown()
    table.session.interrupt_observation()
    table.show_reading(1, "ante", make_chip_reading(2))
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert (table.get_seat().sure, table.get_seat().result.net) == (False, PAID)


@pytest.mark.parametrize(
    ("ante", "play_chips", "is_sure"),
    [
        (make_likely_chip_reading(5), ("green",), True),
        (make_likely_chip_reading(5), ("red",) * 5, False),
        (make_likely_chip_reading(5), ("green", "red"), False),
        (make_chip_reading(5, sure=False), ("green",), False),
    ],
)
def test_sure_play_corroborates_only_a_likely_ante_of_other_chips(ante, play_chips, is_sure):
    table = ScriptedTable()
    table.show_reading(1, "ante", ante)
    table.deal_cards()
    table.show_reading(1, "play", ZoneReading(stacks=(StackObservation(play_chips, True),)))
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert table.get_seat().sure == is_sure


def test_a_covered_play_spot_is_not_a_fold():
    table = ScriptedTable()
    table.show_reading(1, "ante", make_chip_reading(2))
    table.deal_cards()
    table.show_reading(1, "play", ARM)
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    assert (table.get_seat().sure, table.get_seat().review_reason) == (False, "Check Play")


@pytest.mark.parametrize(
    ("shown", "net", "sure"),
    [(None, -500, True), (BACKS, -500, False), (make_card_reading(WINNER), 1000, True)],
)
def test_a_folded_side_bet_waits_for_a_tucked_hand(shown, net, sure):
    table = ScriptedTable()
    table.show_reading(1, "bonus", make_chip_reading(1))
    table.show_reading(1, "ante", make_chip_reading(2))
    table.deal_cards()
    table.show_reading(1, "cards", EMPTY)
    table.show_reading(1, "ante", EMPTY)
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    assert not table.get_seat().sure
    if shown:
        table.show_reading(1, "cards", shown)
    table.clear_table()
    [seat] = table.session.take_finished()[0].active_seats
    assert (seat.result.net["bonus"], seat.sure) == (net, sure)


def test_starting_mid_round_leaves_wagers_unsure_until_confirmed():
    table = ScriptedTable(joined=True)
    for zone in table.config.zones[1:]:
        table.show_reading(
            *zone,
            make_chip_reading(2)
            if zone in [(1, "ante"), (1, "play")]
            else make_card_reading(WINNER)
            if zone == (1, "cards")
            else EMPTY,
        )
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    table.show_reading(1, "ante", make_chip_reading(2))
    assert (table.get_seat().sure, table.get_seat().result.net) == (False, PAID)
    table.apply_entries(*confirm_seat(table.get_seat()))
    assert (table.get_seat().sure, table.get_seat().result.net) == (True, PAID)


def test_a_toke_is_settled_beside_the_wager():
    table = ScriptedTable("two-card")
    table.show_reading(1, "dealer", make_chip_reading(2, tokes=(StackObservation(("red",), True),)))
    table.deal_cards()
    table.show_reading(*DEALER, make_card_reading("Ac Ac"))
    table.show_reading(1, "cards", make_card_reading("Ac 2d"))
    assert (
        table.get_seat().sure,
        table.get_seat().result.net,
        table.get_seat().result.toke_net,
    ) == (
        True,
        {"dealer": 1000},
        {"dealer": 500},
    )


def test_a_held_seat_is_released_by_setting_its_play():
    table = ScriptedTable().play_to_showdown(play=3)
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert (table.get_seat().sure, table.get_seat().result.held, table.alerts) == (
        False,
        True,
        [("play_mismatch", 1)],
    )
    table.apply_entries(WagerEntered(ZoneKey(1, "play"), 1500, is_approved=True))
    assert (table.get_seat().sure, table.get_seat().result.net["play"]) == (True, 1500)


def test_under_a_cap_a_win_waits_for_the_hands_still_down(edited_rules):
    table = ScriptedTable(
        rules=edited_rules("straights", ("# cap = 50000", "cap = 30"))
    ).play_to_showdown(seats=(1, 2))
    table.show_reading(2, "cards", make_card_reading(WINNER))
    assert not table.get_seat(2).sure
    table.show_reading(1, "cards", make_card_reading("5d 6h 7s 8c Qh Qs Ac"))
    assert [(table.get_seat(n).sure, table.get_seat(n).result.payout) for n in (1, 2)] == [
        (True, 1500)
    ] * 2


def test_a_void_returns_the_wagers_and_old_cards_do_not_start_the_next_round():
    table = ScriptedTable().play_to_showdown()
    table.apply_entries(RoundVoided(), RoundEnded())
    [finished] = table.session.take_finished()
    assert (finished.void, finished.active_seats[0].result.net) == (True, {"ante": 0, "play": 0})
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    assert table.session.report.phase == Phase.OVER


def test_a_finished_round_can_still_be_corrected():
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", make_card_reading(WINNER + "?"))
    table.clear_table()
    table.apply_entries(*confirm_seat(table.get_seat()))
    assert [
        (report.number, report.active_seats[0].sure) for report in table.session.take_finished()
    ] == [
        (1, False),
        (1, True),
    ]


def test_cards_with_no_wager_are_no_round():
    table = ScriptedTable()
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    table.clear_table()
    assert (table.session.take_finished(), table.session.number) == ([], 1)


def test_players_holding_their_cards_do_not_end_the_round():
    table = ScriptedTable()
    table.show_reading(1, "ante", make_chip_reading(2))
    table.show_reading(1, "cards", BACKS)
    table.show_reading(1, "cards", EMPTY)
    table.advance_time(5)
    assert table.session.report.phase == Phase.DEALT


@given(
    st.permutations(DECK),
    st.lists(
        st.tuples(
            st.integers(0, 3), st.sampled_from(["arm", "moving", "part", "misread", "correct"])
        )
    ),
)
def test_sure_result_is_correct_under_any_occlusion_or_misreading(deck, disturbances):
    dealer, own, table = deck[:7], deck[7:14], ScriptedTable()
    [expected] = settle_round(table.config.rules, dealer, [Seat(1, tuple(own), PAID)])
    table.play_to_showdown(" ".join(dealer[:3]))
    for where, kind in [*disturbances, (0, "correct"), (1, "correct")]:
        hand = [dealer, own, own, own][where]
        readings = {"arm": ARM, "moving": None} | (
            {
                "part": make_card_reading(" ".join(hand[:5]), is_unobstructed=False),
                "misread": make_card_reading(" ".join([*hand[:6], deck[20] + "?"])),
                "correct": make_card_reading(" ".join(hand)),
            }
            if where < 2
            else {
                "part": make_chip_reading(1, is_unobstructed=False),
                "misread": make_chip_reading(3, sure=False),
                "correct": make_chip_reading(2),
            }
        )
        table.show_reading(*[DEALER, (1, "cards"), (1, "ante"), (1, "play")][where], readings[kind])
        assert not table.get_seat().sure or table.get_seat().result == expected
    assert (table.get_seat().sure, table.alerts) == (True, [])


LOSER = "2d 4c 6c 8c Tc Qc Qd"


@pytest.mark.parametrize(
    ("hand", "ante", "play", "paid", "kinds"),
    [
        (WINNER, make_chip_reading(4), make_chip_reading(4), 2000, []),
        (WINNER, make_chip_reading(6), make_chip_reading(2), 2000, []),
        (WINNER, make_chip_reading(5), make_chip_reading(4), 2500, ["overpay"]),
        (WINNER, make_chip_reading(4), make_chip_reading(3), 1500, ["underpay"]),
        (WINNER, make_chip_reading(4), make_chip_reading(3, sure=False), None, []),
        (WINNER, make_chip_reading(4), make_chip_reading(5, sure=False), None, []),
        (WINNER, make_chip_reading(4), make_likely_chip_reading(5), None, ["overpay"]),
        (WINNER, make_chip_reading(4), make_likely_chip_reading(3), None, ["underpay"]),
        (
            WINNER,
            make_chip_reading(4),
            make_likely_chip_reading(3, is_on_boundary=True),
            None,
            ["underpay"],
        ),
        (WINNER, make_chip_reading(4), make_likely_chip_reading(3, may_occlude=True), None, []),
        (WINNER, make_chip_reading(7), make_chip_reading(4, sure=False), None, ["overpay"]),
        (
            WINNER,
            make_chip_reading(4),
            make_chip_reading(3, sure=False, tokes=make_chip_reading(3).stacks),
            None,
            ["overpay"],
        ),
        (
            WINNER,
            make_chip_reading(4),
            make_chip_reading(3, sure=False, tokes=make_chip_reading(2).stacks),
            None,
            [],
        ),
        (
            WINNER,
            make_chip_reading(4),
            make_chip_reading(1, sure=False, tokes=make_chip_reading(4).stacks),
            None,
            [],
        ),
        (WINNER, make_chip_reading(4), ARM, 1000, []),
        (WINNER, EMPTY, EMPTY, 0, ["winner_collected"]),
        (LOSER, EMPTY, EMPTY, 0, []),
        (LOSER, make_chip_reading(4), make_chip_reading(4), 2000, ["loser_paid"]),
        (LOSER, EMPTY, make_chip_reading(2), 0, ["loser_not_collected"]),
    ],
)
def test_payout_is_compared_by_seat_total(hand, ante, play, paid, kinds):
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", make_card_reading(hand))
    table.show_reading(1, "ante", ante)
    table.show_reading(1, "play", play)
    table.clear_table()
    assert (table.get_seat().paid, table.alerts) == (paid, [(kind, 1) for kind in kinds])


def test_a_wagers_chip_misread_in_a_shadow_is_no_payout():
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", make_card_reading(WINNER))
    table.show_reading(
        1, "ante", replace(EMPTY, stacks=(StackObservation(("green", "red"), True),))
    )
    table.show_reading(1, "ante", make_chip_reading(2))
    table.show_reading(1, "play", make_chip_reading(6))
    table.clear_table()
    assert (table.get_seat().paid, table.alerts) == (2000, [])


def test_an_early_exposure_stops_play_until_the_hand_is_confirmed():
    table = ScriptedTable()
    table.show_reading(1, "ante", make_chip_reading(2))
    table.deal_cards()
    table.show_reading(1, "cards", EMPTY)
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    assert (table.get_seat().sure, table.alerts) == (False, [("dealer_exposed_early", None)])
    table.apply_entries(confirm_hand(table.session.report.dealer))
    assert table.get_seat().sure


@pytest.mark.parametrize("cameras", [False, True])
def test_a_round_entered_by_hand_lasts_until_the_dealer_ends_it(cameras):
    table = ScriptedTable(joined=not cameras)
    table.advance_time(3)
    table.apply_entries(RoundStarted())
    assert (table.session.report.phase, table.session.report.start_s) == (Phase.DEALT, table.time_s)
    for seat in (1, 2):
        for wager in table.config.rules.wagers:
            table.apply_entries(
                WagerEntered(ZoneKey(seat, wager), 1000 * (seat == 1 and wager in PAID))
            )
    table.apply_entries(
        HandEntered(DEALER, make_card_reading(DEALER_HAND).cards, True),
        HandEntered(ZoneKey(1, "cards"), make_card_reading(WINNER).cards, True),
    )
    if cameras:
        table.clear_table()
    table.advance_time(60)
    assert table.session.report.phase == Phase.SHOWDOWN
    table.apply_entries(RoundEnded())
    [finished] = table.session.take_finished()
    assert [(seat.sure, seat.result.net) for seat in finished.active_seats] == [(True, PAID)]
    assert not finished.alerts
