"""The virtual table, played and drilled in every shipped game."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import Qt

from dealer_ui.practice_window import PracticeWindow
from engine.errors import InputError
from engine.money import format_amount
from engine.registry import SHIPPED_RULES, load_rules
from engine.settlement import find_round_errors, settle_round
from rounds.practice_table import INITIAL_BANKROLL, VirtualTable
from vision.profile.schema import ZoneKey

GAMES = {name: load_rules(path) for name, path in SHIPPED_RULES.items()}


@given(
    st.sampled_from(list(GAMES.values())),
    st.randoms(use_true_random=True),
    st.sets(st.integers(1, 6), min_size=1),
)
def test_play_money_follows_the_engine(rules, rng, seats):
    table = VirtualTable(rules, rng=rng)
    for seat in seats:
        table.place_bet(ZoneKey(seat, rules.wagers[0]), 1000)
        table.place_bet(ZoneKey(seat, rules.wagers[2]), 500)
    table.deal_cards()
    while table.undecided:
        assert not table.session.report.dealer.cards
        table.apply_decision(rng.random() < 0.7)
    while table.next_draw:
        table.draw_card()
    report = table.session.report
    dealt, dealer = [seat.seat for seat in report.active_seats], report.dealer.names
    assert (len(dealt), list(find_round_errors(rules, dealer, dealt))) == (len(seats), [])
    net = sum(sum(result.net.values()) for result in settle_round(rules, dealer, dealt))
    assert table.bankroll - INITIAL_BANKROLL == net


def test_shuffle_uses_the_system_generator_and_bets_are_validated():
    table = VirtualTable(GAMES["straights"], bankroll=1500)
    assert isinstance(table._rng, random.SystemRandom)
    with pytest.raises(InputError, match="limits"):
        table.place_bet(ZoneKey(1, "ante"), 100_000)
    table.place_bet(ZoneKey(1, "ante"), 1000)
    with pytest.raises(InputError, match="need 20 of play money"):
        table.deal_cards()


def press_keys(qtbot, window, keys):
    for key in keys:
        qtbot.keyClick(window, Qt.Key.Key_Enter if key == "\n" else key)
    assert not window.grab().isNull()


@pytest.fixture(params=["straights", "straight-edge", "two-card", "baccarat"])
def window(request, qtbot, monkeypatch):
    monkeypatch.setattr("secrets.SystemRandom", lambda: random.Random(4))
    qtbot.addWidget(practice := PracticeWindow([GAMES[request.param]]))
    practice.show()
    return practice


def test_round_is_played_on_the_screen(window, qtbot):
    panel, table = window.table_widget.seat_panel, window.table
    next(iter(panel.wagers.values())).click()
    press_keys(qtbot, window, "25\n\n" + "1" * bool(table.config.rules.decision_wager))
    while table.next_draw:
        assert panel.prompt == f"{table.config.rules.get_hand_label(table.next_draw)} draws"
        press_keys(qtbot, window, "\n")
    [seat] = table.session.report.active_seats
    assert panel.outcome.text[2:] == seat.result.outcome.upper()
    balance = INITIAL_BANKROLL + sum(seat.result.net.values())
    assert window.balance_label.text == f"Play money {format_amount(balance)}"


def test_drill_hides_the_answers_and_keeps_the_score(window, qtbot):
    press_keys(qtbot, window, "*1")
    widget = window.table_widget
    for error in (0, 100):
        seat = window.table.session.report.seats[widget.selection - 1]
        while question := window.drill.question:
            assert widget.seat_panel.total.text == widget.seat_panel.reason.text == ""
            assert widget.dealer.status.text == ""
            assert all(card.is_counted for card in widget.seat_panel.hand.cards if card.card)
            list(window.pad.keys.values())[question.choices.index(question.answer)].click()
            press_keys(qtbot, window, "")
        press_keys(qtbot, window, f"{format_amount(seat.result.payout + error)}\n")
        assert window.notice.text.startswith("✗" if error else "✓")
        press_keys(qtbot, window, "\n")
    assert window.balance_label.text.startswith("2 asked: hands 100%, payouts 50%")
    assert window.table.bankroll == INITIAL_BANKROLL
