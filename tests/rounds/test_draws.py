"""A game with drawing rules, played through the round."""

import math

import pytest

from rounds.corrections import Approval, find_required_approval, set_card, set_drawn_card
from rounds.review import ReviewKind
from tests.support.tables import ARM, BACKS, DEALER, EMPTY, ScriptedTable, make_chip_reading
from vision.readings import CardObservation, ZoneReading

PLAYER = None, "cards"
WRONG_DRAW = [("wrong_draw", None)]


def show_hand(table, zone, text):
    """Readings list cards by name, not in dealt order. A card followed by "-" lies crosswise."""
    cards = tuple(
        CardObservation(card[:2], True, angle_rad=math.pi / 2 * card.endswith("-"))
        for card in sorted(text.split())
    )
    table.show_reading(*zone, ZoneReading(cards=cards))


def deal_hands(player, banker):
    table = ScriptedTable("baccarat", shares_hand=True)
    table.show_reading(1, "banker", make_chip_reading(4))
    show_hand(table, PLAYER, player)
    show_hand(table, DEALER, banker)
    return table


def test_report_names_each_draw_and_settles_only_after_the_last():
    table = deal_hands("Kh 5c", "Qd 4s")
    assert (table.session.report.next_draw, table.get_seat().result) == ("player", None)
    show_hand(table, PLAYER, "Kh 5c 2d")
    assert (table.session.report.next_draw, table.get_seat().review) == ("dealer", None)
    show_hand(table, DEALER, "Qd 4s 4c")
    seat = table.get_seat()
    assert (table.session.report.next_draw, seat.seat.cards[2], table.alerts) == (None, "2d", [])
    assert (seat.sure, seat.winner, seat.result.net) == (True, "dealer", {"banker": 1900})


def test_third_card_is_found_by_its_angle_if_its_arrival_was_hidden():
    table = deal_hands("Kh 5c 2d-", "Qd 7s")
    assert (table.get_seat().seat.cards[2], table.get_seat().sure) == ("2d", True)


def test_third_card_is_asked_for_if_neither_time_nor_angle_tells():
    table = deal_hands("Kh 5c 2d", "Qd 7s")
    hand = table.get_seat().hand
    assert (hand.review.kind, table.alerts) == (ReviewKind.UNKNOWN_DRAW_ORDER, [])
    entry = set_drawn_card(hand, hand.names.index("2d"))
    assert find_required_approval(table.session.report, entry, False, ()) is None
    table.apply_entries(entry)
    assert (table.get_seat().sure, table.get_seat().winner) == (True, "tie")


def test_extra_card_is_an_alert_until_a_supervisor_removes_it():
    table = deal_hands("Kh 7c", "Qd 6s")
    show_hand(table, DEALER, "Qd 6s 2c-")
    assert (table.alerts, table.get_seat().result) == (WRONG_DRAW, None)
    entry = set_card(table.session.report.dealer, 2, None)
    assert (
        find_required_approval(table.session.report, entry, False, ()).kind == Approval.CARD_ALERT
    )
    table.apply_entries(entry)
    show_hand(table, DEALER, "Qd 6s 2c-")
    assert (table.get_seat().sure, table.get_seat().winner) == (True, "player")


@pytest.mark.parametrize("is_player_hidden", [False, True])
def test_banker_drawing_first_is_an_alert_unless_the_player_hand_was_hidden(is_player_hidden):
    table = deal_hands("Kh 5c", "Qd 4s")
    if is_player_hidden:
        table.show_reading(*PLAYER, ARM)
    show_hand(table, DEALER, "Qd 4s 4c")
    show_hand(table, PLAYER, "Kh 5c 2d")
    assert (table.get_seat().sure, table.alerts) == (
        (True, []) if is_player_hidden else (False, WRONG_DRAW)
    )


@pytest.mark.parametrize(
    "act",
    [
        lambda table: table.show_reading(1, "banker", EMPTY),
        lambda table: table.advance_time(11),
        lambda table: [table.show_reading(*zone, EMPTY) for zone in (PLAYER, DEALER)],
    ],
    ids=["chips move", "timeout", "cards cleared"],
)
def test_missed_draw_is_an_alert(act):
    table = deal_hands("Kh 7c", "Qd 4s")
    act(table)
    assert (table.alerts, table.get_seat().result) == (WRONG_DRAW, None)


def test_wager_is_guarded_until_the_last_draw():
    table = deal_hands("Kh 7c", "Qd 4s")
    table.show_reading(1, "banker", make_chip_reading(5))
    assert table.alerts == [("capping", 1)]


def test_capping_while_a_player_squeezes_the_cards_is_an_alert():
    table = ScriptedTable("baccarat", shares_hand=True)
    table.show_reading(1, "banker", make_chip_reading(4))
    for reading in (BACKS, EMPTY):
        for zone in (PLAYER, DEALER):
            table.show_reading(*zone, reading)
    table.show_reading(1, "banker", make_chip_reading(5))
    show_hand(table, PLAYER, "Kh 7c")
    assert (table.alerts, table.get_seat().seat.wagers) == ([("capping", 1)], {"banker": 2000})
