"""Bets, payouts, alerts and refunds on the dealer window."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dealer_ui.chip_breakdown import ChipBreakdown, compute_chip_breakdown
from dealer_ui.view_model import RESULT_DISPLAY_S
from tests.support.services import build_table_config, open_repository
from tests.support.tables import DEALER, EMPTY, WINNER, make_card_reading, make_chip_reading
from vision.readings import StackObservation, ZoneReading
from widgets import theme

LOSER = "2d 5c 7h 9d Jc Kd Ks"
CHIP_VALUES = 50, 100, 250, 500, 2500, 10_000


def make_stack(*chips, **flags):
    return ZoneReading(stacks=(StackObservation(chips, not flags, **flags),))


def add_beside(reading, red_count):
    return replace(reading, tokes=make_chip_reading(red_count).stacks)


@pytest.mark.parametrize(
    ("winnings", "stake_chips", "expected"),
    [
        (3000, [500] * 3, {500: 6}),
        (1200, [500, 500, 100, 100], {500: 2, 100: 2}),
        (7500, [2500], {2500: 3}),
        (100_000, [500, 500], {10_000: 10}),
        (1500, [500, 500], {500: 3}),
    ],
)
def test_wager_is_paid_colour_for_colour_up_to_one_stack(winnings, stake_chips, expected):
    breakdown = compute_chip_breakdown(winnings, sum(stake_chips), stake_chips, CHIP_VALUES)
    assert breakdown == ChipBreakdown(expected)


@given(
    st.integers(1, 10**6),
    st.lists(st.sampled_from(CHIP_VALUES), max_size=8),
    st.sets(st.sampled_from(CHIP_VALUES), min_size=1),
)
def test_chips_and_remainder_add_up_to_the_winnings(winnings, stake_chips, chip_values):
    breakdown = compute_chip_breakdown(winnings, sum(stake_chips), stake_chips, chip_values)
    paid = sum(value * count for value, count in breakdown.counts.items())
    assert paid + breakdown.remainder == winnings
    assert 0 <= breakdown.remainder < min(chip_values)


def test_each_wager_has_its_own_chips_and_four_wagers_fit_a_tile(open_window):
    driver = open_window(config=build_table_config(seats=range(1, 7)))
    driver.show_reading(1, "bonus", make_chip_reading(1))
    driver.show_reading(1, "insurance", make_chip_reading(3))
    driver.show_reading(1, "ante", make_stack("green"))
    driver.run_on_worker(driver.table.deal_cards)
    driver.show_reading(1, "play", make_chip_reading(5))
    driver.show_reading(*DEALER, make_card_reading("2c 3d 4h 9s 9c Jd Kh"))
    driver.show_reading(1, "cards", make_card_reading("5c 6d 7h 8s 9d Qd Ah"))
    driver.check_painting()
    assert driver.get_chips() == {"ante": {2500: 3}, "play": {500: 5}, "bonus": {500: 6}}
    tile = driver.get_tile()
    assert [row.short_action for row in tile.content.rows] == ["+75", "+25", "+30", "-15"]
    assert tile.row_font_px >= 16


def test_toke_has_its_own_chips_and_can_be_corrected(open_window):
    driver = open_window(WINNER)
    driver.click_buttons(driver.panel.wagers["ante"])
    driver.click_buttons(driver.dialog.extras["Toke"])
    driver.type_keys("5\n")
    assert list(map(str, driver.dialog.changes)) == ["Seat 1, Ante, toke: 0 → 5"]
    driver.approve_as_supervisor()
    driver.check_painting()
    assert driver.panel.tokes["ante"].row.chips.counts == {500: 1}


@pytest.mark.parametrize(
    ("reading", "cure"),
    [
        (make_stack(*["green"] * 21), "Ante: maximum 500"),
        (make_stack("red", is_on_boundary=True), "Move the Ante inside its ring"),
        (make_chip_reading(3, sure=False), "Square the Ante"),
    ],
)
def test_wrong_bet_is_pointed_out_before_the_deal_until_it_is_put_right(open_window, reading, cure):
    driver = open_window()
    driver.run_on_worker(driver.table.play_round)
    assert driver.get_status(1).total == "Pay 20"
    driver.show_reading(2, "ante", reading)
    driver.check_painting()
    assert (driver.panel.title.text, driver.panel.advice.text) == ("Seat 2", cure)
    assert driver.get_tile(1).content is None
    driver.show_reading(2, "ante", make_chip_reading(3))
    assert (driver.get_status(2).total, driver.get_status(2).advice) == ("15", None)
    assert driver.notices == []
    driver.click_buttons(driver.window.view_button)
    assert driver.get_status(1).total == "Pay 20"


def test_bet_that_stays_on_its_spot_is_shown_after_a_delay(open_window):
    driver = open_window(WINNER)
    driver.run_on_worker(lambda: driver.table.pay_seat(1))
    driver.show_reading(1, "cards", EMPTY)
    driver.show_reading(*DEALER, EMPTY)
    driver.run_on_worker(driver.table.advance_time)
    assert driver.get_status().total == "Pay 20"
    driver.run_on_worker(lambda: driver.table.advance_time(RESULT_DISPLAY_S))
    assert driver.window.status.text == "Round 2  ·  Place your bets"


def test_payment_state_follows_the_chips_put_down(open_window):
    driver = open_window(WINNER)
    for red_count, text, colour in (
        (3, "5 short", theme.ERROR),
        (4, "✓ Paid", theme.SUCCESS),
        (9, "25 over", theme.ERROR),
    ):
        driver.show_reading(1, "ante", add_beside(make_chip_reading(2), red_count))
        driver.check_painting()
        assert (driver.panel.advice.text, driver.get_status().colour) == (text, colour)


def test_losing_wager_shows_as_not_collected_until_it_is_taken(open_window):
    driver = open_window(LOSER)
    driver.show_reading(1, "play", EMPTY)
    driver.show_reading(1, "cards", EMPTY)
    assert driver.get_status().payment == "Not collected"
    driver.show_reading(1, "ante", EMPTY)
    assert driver.get_status().payment == "✓ Collected"


def test_alert_survives_the_next_deal_and_a_restart_until_acknowledged(open_window, ledger):
    driver = open_window(WINNER)
    driver.show_reading(1, "ante", add_beside(make_chip_reading(2), 3))
    driver.run_on_worker(driver.table.clear_table, driver.table.play_round)
    expected = ["⚠ Round 1 · Seat 1: 15 was put down, and 20 was due"]
    assert driver.notices == expected
    driver = open_window()
    driver.run_on_worker(driver.table.play_round)
    assert driver.notices == expected
    driver.click_buttons(driver.window.notice_bar.buttons[0])
    driver.click_buttons(driver.dialog.acknowledge_button)
    assert driver.notices == open_window().notices == []
    assert [a.kind for a in open_repository(ledger).get_unreviewed_alerts()] == ["underpay"]


def test_simultaneous_alerts_each_have_a_notice_and_their_images(open_window):
    driver = open_window(config=build_table_config(seats=(1, 2, 3, 4)))
    driver.run_on_worker(lambda: driver.table.play_to_showdown(seats=(1, 2, 3, 4)))
    for seat in (1, 2, 3, 4):
        image = np.zeros((40, 40, 3), np.uint8)
        driver.show_reading(seat, "ante", make_chip_reading(3, image=image))
    bar = driver.window.notice_bar
    assert [text[:8] for text in driver.notices] == ["⚠ Seat 4", "⚠ Seat 3", "⚠ Seat 2"]
    assert min(button.width() for button in bar.buttons) > 350
    driver.click_buttons(bar.more_button)
    assert driver.notices == ["⚠ Seat 1: Ante was 10 when it closed, and then 15"]
    driver.click_buttons(bar.buttons[0])
    assert driver.dialog.images["After"].image
    driver.click_buttons(driver.dialog.acknowledge_button)
    assert (len(driver.notices), bar.more_button.isVisible()) == (3, False)


def test_voiding_a_settled_round_says_what_to_return_and_recover(open_window):
    driver = open_window()
    driver.show_reading(1, "insurance", make_stack("green"))
    driver.play_to_result(WINNER)
    driver.show_reading(1, "insurance", EMPTY)
    driver.run_on_worker(lambda: driver.table.pay_seat(1))
    driver.choose_menu_items("Void round")
    assert list(map(str, driver.dialog.changes)) == ["Round 1: valid → void"]
    driver.approve_as_supervisor()
    driver.check_painting()
    assert driver.get_result_texts() == ("∅ VOID", "Return 25, recover 20")
    driver.show_reading(1, "insurance", make_stack("green"))
    driver.show_reading(1, "ante", make_chip_reading(2))
    driver.run_on_worker(driver.table.clear_table)
    assert driver.notices == []


def test_dead_hand_returns_one_seats_wagers_and_leaves_the_others(open_window):
    driver = open_window(WINNER, seats=(1, 2))
    driver.choose_menu_items("Dead hand", "Seat 2")
    assert list(map(str, driver.dialog.changes)) == ["Seat 2: live hand → dead hand"]
    driver.approve_as_supervisor()
    driver.check_painting()
    assert [driver.get_status(seat).outcome for seat in (1, 2)] == ["▲ WIN", "∅ DEAD"]
    driver.choose_menu_items("Dead hand", "Restore seat 2")
    driver.approve_as_supervisor()
    assert driver.get_status(2).outcome == ""


def test_chips_added_at_an_underpaid_seat_do_not_replace_its_result(open_window):
    driver = open_window(WINNER)
    driver.show_reading(1, "ante", add_beside(make_chip_reading(2), 3))
    driver.show_reading(1, "cards", EMPTY)
    driver.show_reading(*DEALER, EMPTY)
    driver.run_on_worker(
        driver.table.advance_time, lambda: driver.table.advance_time(RESULT_DISPLAY_S)
    )
    driver.show_reading(1, "ante", make_chip_reading(3))
    assert (driver.window.status.text, driver.get_status().payment) == (
        "Round 1  ·  Finished",
        "5 short",
    )
    driver.show_reading(2, "ante", make_chip_reading(1))
    assert driver.window.status.text == "Round 2  ·  Place your bets"
