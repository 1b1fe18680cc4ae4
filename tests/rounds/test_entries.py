"""Confirmations, corrections, voids and the payment state."""

import pytest

from engine.registry import SHIPPED_RULES, load_rules
from rounds.corrections import (
    Approval,
    confirm_hand,
    confirm_seat,
    find_required_approval,
    set_card,
)
from rounds.entries import HandKilled, RoundVoided, TokeEntered, WagerEntered
from rounds.review import Payment, PaymentStatus, Refund, Review, ReviewKind, WagerProblem
from rounds.session import TableSession
from rounds.table_config import TableConfig
from tests.support.tables import (
    DEALER,
    DEALER_HAND,
    EMPTY,
    WINNER,
    ScriptedTable,
    build_profile_settings,
    make_card_reading,
    make_chip_reading,
)
from vision.profile.schema import Profile, ZoneKey

ANTE = ZoneKey(1, "ante")
LOSER = "2d 4c 6c 8c Tc Qh Qs"
SWITCHED = WINNER.replace("Qd", "9d")


def get_approval_kind(table, entry):
    approval = find_required_approval(table.session.report, entry, False, ())
    return approval and approval.kind


def make_paid_reading(payout_chip_count):
    return make_chip_reading(2, tokes=make_chip_reading(payout_chip_count).stacks)


@pytest.mark.parametrize("is_read_sure", [False, True])
@pytest.mark.parametrize(("chip_count", "kind"), [(3, "capping"), (1, "pinching")])
def test_confirmed_wager_is_still_compared(is_read_sure, chip_count, kind):
    table = ScriptedTable()
    table.show_reading(*ANTE, make_chip_reading(2, is_read_sure))
    table.deal_cards()
    table.apply_entries(WagerEntered(ANTE, 1000))
    table.show_reading(*ANTE, make_chip_reading(chip_count))
    assert (table.alerts, table.get_seat().seat.wagers) == ([(kind, 1)], {"ante": 1000})


def test_overruled_wager_reading_raises_no_alert_when_it_recurs():
    table = ScriptedTable().play_to_showdown()
    table.apply_entries(*(WagerEntered(ZoneKey(1, wager), 1500) for wager in ("ante", "play")))
    table.show_reading(*ANTE, make_chip_reading(2))
    assert table.alerts == []


def test_entered_hand_is_still_compared():
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", make_card_reading(WINNER))
    hand = table.get_seat().hand
    table.apply_entries(set_card(hand, 0, hand.names[0]))
    table.show_reading(1, "cards", make_card_reading(SWITCHED))
    assert (table.alerts, table.get_seat().hand.names) == ([("card_switched", 1)], hand.names)


def test_card_alert_needs_a_supervisor_and_a_second_switch_alerts_again():
    table = ScriptedTable().play_to_showdown()
    for hand in (WINNER, SWITCHED):
        table.show_reading(1, "cards", make_card_reading(hand))
    [entry] = confirm_seat(table.get_seat())
    assert get_approval_kind(table, entry) == Approval.CARD_ALERT
    table.apply_entries(entry)
    table.show_reading(1, "cards", make_card_reading(SWITCHED))
    assert (table.get_seat().sure, len(table.alerts)) == (True, 1)
    table.show_reading(1, "cards", make_card_reading(WINNER.replace("Qd", "Td")))
    assert (table.get_seat().sure, len(table.alerts)) == (False, 2)


def test_confirming_an_unsure_card_needs_no_supervisor():
    table = ScriptedTable().play_to_showdown(DEALER_HAND + "?")
    assert get_approval_kind(table, confirm_hand(table.session.report.dealer)) is None


def test_short_hand_may_not_grow_once_it_is_paid():
    table = ScriptedTable("straight-edge").play_to_showdown(DEALER_HAND + " Ks")
    table.show_reading(1, "cards", make_card_reading("5c 6d 7h 8s", is_fully_explained=True))
    table.advance_time()
    table.show_reading(*ANTE, make_paid_reading(4))
    table.show_reading(1, "cards", make_card_reading("5c 6d 7h 8s 9d", is_fully_explained=True))
    assert (len(table.get_seat().seat.cards), table.alerts) == (4, [("card_switched", 1)])


def test_unsure_toke_is_not_corroborated_and_can_be_corrected():
    table = ScriptedTable()
    table.show_reading(*ANTE, make_chip_reading(2, tokes=make_chip_reading(1, sure=False).stacks))
    table.deal_cards()
    table.show_reading(1, "play", make_chip_reading(2))
    table.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    table.show_reading(1, "cards", make_card_reading(WINNER))
    assert table.get_seat().review == Review(ReviewKind.UNCERTAIN_TOKE, ("ante",))
    assert confirm_seat(table.get_seat()) == [TokeEntered(ANTE, 500)]
    assert get_approval_kind(table, TokeEntered(ANTE, 2500)) is None
    table.apply_entries(TokeEntered(ANTE, 2500))
    assert (table.get_seat().sure, table.get_seat().result.toke_net) == (True, {"ante": 2500})
    assert get_approval_kind(table, TokeEntered(ANTE, 500)) == Approval.OVERRIDE


def test_payout_that_is_slid_to_another_spot_counts_once():
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", make_card_reading(WINNER))
    table.show_reading(*ANTE, make_paid_reading(4))
    table.show_reading(*ANTE, make_chip_reading(2))
    table.show_reading(1, "play", make_paid_reading(4))
    table.clear_table()
    assert (table.get_seat().paid, table.alerts) == (2000, [])


@pytest.mark.parametrize(
    ("hand", "reading", "expected"),
    [
        (WINNER, make_chip_reading(2), Payment(PaymentStatus.PENDING)),
        (WINNER, make_paid_reading(3), Payment(PaymentStatus.SHORT, 500)),
        (WINNER, make_paid_reading(4), Payment(PaymentStatus.PAID)),
        (WINNER, make_paid_reading(9), Payment(PaymentStatus.OVER, 2500)),
        (WINNER, make_chip_reading(6, sure=False), Payment(PaymentStatus.UNKNOWN)),
        (LOSER, make_chip_reading(2), Payment(PaymentStatus.NOT_COLLECTED)),
        (LOSER, EMPTY, Payment(PaymentStatus.COLLECTED)),
    ],
)
def test_payment_state_is_reported_while_paying(hand, reading, expected):
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "cards", make_card_reading(hand))
    table.show_reading(1, "play", EMPTY if hand == LOSER else make_chip_reading(2))
    table.show_reading(*ANTE, reading)
    assert table.get_seat().payment == expected


def settle_two_seats():
    """Seat 1 has been paid 20, and seat 2's 20 has been collected."""
    table = ScriptedTable().play_to_showdown(seats=(1, 2))
    table.show_reading(1, "cards", make_card_reading(WINNER))
    table.show_reading(*ANTE, make_paid_reading(4))
    table.show_reading(2, "cards", make_card_reading(LOSER))
    for wager in ("ante", "play"):
        table.show_reading(2, wager, EMPTY)
    return table


@pytest.mark.parametrize("is_over", [False, True])
def test_void_keeps_the_money_trail(is_over):
    table = settle_two_seats()
    if is_over:
        table.clear_table()
    table.apply_entries(RoundVoided())
    table.show_reading(*ANTE, make_chip_reading(2))
    table.show_reading(2, "ante", make_chip_reading(4))
    assert [table.get_seat(n).refund for n in (1, 2)] == [Refund(0, 2000), Refund(2000, 0)]
    assert (table.alerts, table.session.displayed_round.find_raised_payouts()) == ([], {})
    record = table.session.report.to_record(table.config.rules)
    assert record["seats"][1]["refund"] == {"return": "20.00", "recover": "0.00"}


def test_dead_hand_returns_one_seats_wagers_until_it_is_restored():
    table = settle_two_seats()
    assert get_approval_kind(table, HandKilled(2)) == Approval.KILL_HAND
    table.apply_entries(HandKilled(2))
    assert [table.get_seat(n).result.net["ante"] for n in (1, 2)] == [1000, 0]
    assert [table.get_seat(n).refund for n in (1, 2)] == [None, Refund(2000, 0)]
    table.apply_entries(HandKilled(2, is_dead=False))
    assert (table.get_seat(2).result.net["ante"], table.get_seat(2).refund) == (-1000, None)


@pytest.mark.parametrize(
    ("spot", "reading", "problems"),
    [
        ("ante", make_chip_reading(2), [None, None]),
        ("ante", make_chip_reading(101), [WagerProblem.OVER_LIMIT, None]),
        ("ante", make_chip_reading(2, sure=False), [WagerProblem.UNCERTAIN, None]),
        ("bonus", make_chip_reading(2), [WagerProblem.MISSING_REQUIRED, None]),
    ],
)
def test_bets_have_their_problems_before_the_deal(spot, reading, problems):
    table = ScriptedTable()
    table.show_reading(1, spot, reading)
    assert [wager.problem for wager in table.get_seat().wagers[:2]] == problems
    assert table.alerts == []


@pytest.mark.parametrize("has_spots", [False, True])
def test_profile_without_chips_gives_winners_and_no_amounts(has_spots):
    settings, rules = build_profile_settings("two-card"), load_rules(SHIPPED_RULES["two-card"])
    zones = [
        zone
        for zone in settings["zones"]
        if has_spots or "seat" not in zone or zone["holds"] == "cards"
    ]
    table = ScriptedTable("two-card", joined=True)
    table.config = TableConfig(
        Profile.model_validate(settings | {"chips": [], "zones": zones}), rules
    )
    table.session = TableSession(table.config)
    for dealer, hand in (("9c 4d", "Kh 3s"), ("Ad 8s", "7h 6s?")):
        table.show_reading(*DEALER, make_card_reading(dealer))
        table.show_reading(2, "cards", make_card_reading(hand))
        table.clear_table()
    seats = [report.to_record(rules)["seats"] for report in table.session.take_finished()]
    assert [(s["seat"], s["winner"], s["cards_sure"], s["net"] or s["doubt"]) for [s] in seats] == [
        (2, "player", True, ""),
        (2, "dealer", False, "Check the marked cards"),
    ]


def test_wager_removed_beside_a_hand_that_is_still_face_down_is_pinching():
    table = ScriptedTable().play_to_showdown()
    table.show_reading(1, "play", EMPTY)
    assert table.alerts == [("pinching", 1)]


@pytest.mark.parametrize(("is_exposed", "alerts"), [(False, []), (True, [("pinching", 1)])])
def test_wager_that_is_put_back_is_pinching_only_if_a_card_was_shown(is_exposed, alerts):
    table = ScriptedTable("two-card")
    table.show_reading(1, "tie", make_chip_reading(2))
    table.deal_cards()
    table.show_reading(1, "tie", EMPTY)
    if is_exposed:
        table.show_reading(*DEALER, make_card_reading("9c 4d"))
    table.show_reading(1, "tie", make_chip_reading(2))
    assert table.alerts == alerts
