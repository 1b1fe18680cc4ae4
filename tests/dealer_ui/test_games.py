"""Shared hands, draws, a table without chips, and the players' screen."""

import pytest

from dealer_ui.players_window import PlayersWindow
from rounds.table_config import TableConfig
from tests.support.services import build_table_config
from tests.support.tables import (
    BACKS,
    DEALER,
    DEALER_HAND,
    EMPTY,
    WINNER,
    make_card_reading,
    make_chip_reading,
)
from vision.readings import StackObservation, ZoneReading

SHARED = None, "cards"


def build_shared_config(game, **profile):
    config = build_table_config(game, **profile)
    zones = {
        z.key if z.holds != "cards" else SHARED: z.model_copy(update={"seat": None})
        if z.holds == "cards"
        else z
        for z in config.profile.zones
    }
    return TableConfig(
        config.profile.model_copy(update={"zones": tuple(zones.values())}), config.rules
    )


def deal_shared_hands(driver, player, dealer):
    driver.show_reading(*DEALER, BACKS)
    driver.show_reading(*SHARED, make_card_reading(player))
    driver.show_reading(*DEALER, make_card_reading(dealer))


def get_hand_statuses(driver):
    driver.check_painting()
    table = driver.window.table_widget
    return table.player.status.text, table.dealer.status.text


@pytest.fixture
def open_players_window(qtbot):
    def create_window(driver):
        qtbot.addWidget(window := PlayersWindow(lambda: driver.worker.snapshot.view))
        window.show()
        return window

    return create_window


def test_shared_hand_names_its_winner_and_seats_are_selected_as_they_are_settled(open_window):
    driver = open_window(config=build_shared_config("two-card"))
    driver.show_reading(1, "player", make_chip_reading(2))
    driver.show_reading(2, "dealer", make_chip_reading(1))
    deal_shared_hands(driver, "As 2d", "Ks 9h")
    assert (get_hand_statuses(driver), driver.panel.total.text) == (("▲ WINS", ""), "Take 5")
    driver.show_reading(2, "dealer", EMPTY)
    assert driver.panel.total.text == "Pay 10"


def test_baccarat_says_who_draws_then_the_commission_and_chips(open_window):
    driver = open_window(config=build_shared_config("baccarat"))
    driver.show_reading(1, "banker", ZoneReading(stacks=(StackObservation(("green",) * 4, True),)))
    deal_shared_hands(driver, "2s 3d", "Ks 4h")
    assert (get_hand_statuses(driver), driver.panel.prompt) == (("Draws", "Waits"), "Player draws")
    driver.show_reading(*SHARED, make_card_reading("2s 3d 7c"))
    assert (get_hand_statuses(driver), driver.panel.prompt) == (("Stands", "Draws"), "Banker draws")
    driver.show_reading(*DEALER, make_card_reading("Ks 4h 5c"))
    assert get_hand_statuses(driver)[1] == "▲ WINS"
    assert driver.window.table_widget.dealer.x() < driver.window.table_widget.player.x()
    assert (driver.panel.total.text, driver.panel.wagers["banker"].row.commission) == (
        "Pay 95",
        500,
    )
    assert driver.get_chips() == {"banker": {2500: 3, 500: 4}}


def test_wrong_draw_stops_the_payment_until_a_supervisor_removes_the_card(open_window):
    driver = open_window(config=build_shared_config("baccarat"))
    driver.show_reading(1, "player", make_chip_reading(2))
    deal_shared_hands(driver, "4s 3d", "Ks 6h")
    driver.show_reading(*SHARED, make_card_reading("4s 3d 2c"))
    driver.check_painting()
    assert driver.notices == ["⚠ Player drew, but must stand on 7"]
    assert "Wrong draw: do not pay" in driver.window.status.text
    assert (driver.get_status().total, driver.get_chips()) == ("", {})
    driver.click_buttons(driver.window.table_widget.player.hand.cards[2])
    driver.click_buttons(driver.dialog.remove_button)
    driver.approve_as_supervisor()
    driver.check_painting()
    assert driver.get_result_texts() == ("▲ WIN", "Pay 10")
    assert driver.window.status.text == "Round 1  ·  Settle the wagers"


def test_table_without_chips_shows_winners_and_no_amounts(open_window):
    full = build_table_config()
    zones = tuple(zone for zone in full.profile.zones if zone.key.for_cards)
    profile = full.profile.model_copy(update={"zones": zones, "chips": ()})
    driver = open_window(config=TableConfig(profile, full.rules))
    driver.run_on_worker(driver.table.deal_cards)
    driver.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    driver.show_reading(1, "cards", make_card_reading(WINNER))
    driver.check_painting()
    assert driver.get_result_texts() == ("▲ WIN", "4 to the eight")
    assert not any(button.isVisible() for button in driver.panel.wagers.values())
    assert driver.notices == []


def test_players_see_the_pay_table_and_only_sure_exposed_results(open_window, open_players_window):
    driver = open_window()
    players = open_players_window(driver)
    assert {("Ante", "1 to 500", True), ("Run of 7", "100:1", False)} <= set(players.pay_lines)

    def get_public_state():
        players.poll_view()
        assert not players.grab().isNull()
        return len(players.hands[0].cards), players.seats[1].outcome, players.seats[1].winnings

    driver.show_reading(1, "ante", make_chip_reading(2))
    driver.run_on_worker(driver.table.deal_cards)
    driver.show_reading(1, "cards", make_card_reading(WINNER))
    assert get_public_state() == (0, "", "")
    driver.show_reading(1, "cards", BACKS)
    driver.show_reading(1, "play", make_chip_reading(2))
    driver.show_reading(*DEALER, make_card_reading(DEALER_HAND + "?"))
    assert get_public_state() == (0, "", "")
    driver.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    driver.show_reading(1, "cards", make_card_reading(WINNER))
    assert get_public_state() == (7, "▲ WIN", "20")
    assert players.hands[0].title == "Dealer: 3 to the four"


def test_players_do_not_see_a_dealers_hand_that_was_exposed_early(open_window, open_players_window):
    driver = open_window()
    driver.show_reading(1, "ante", make_chip_reading(2))
    driver.run_on_worker(driver.table.deal_cards)
    driver.show_reading(1, "cards", EMPTY)
    driver.show_reading(*DEALER, make_card_reading(DEALER_HAND))
    assert driver.notices
    assert open_players_window(driver).hands[0].cards == ()
