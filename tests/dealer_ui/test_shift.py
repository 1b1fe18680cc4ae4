"""Signing in, limits, and opening and closing the table."""

import time

import pytest
from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QApplication

from dealer_ui.badge_reader import BadgeKeyFilter
from ledger import schema
from ledger.chain import get_time_ms
from ledger.users import Role
from ledger.verification import verify_directory
from tests.dealer_ui.conftest import PIN
from tests.support.services import open_repository
from tests.support.tables import WINNER, make_chip_reading
from widgets.login import LoginDialog, UserEditor

BADGE = "0004518829"


def list_actions(ledger):
    events = open_repository(ledger).get_audit_log(0, get_time_ms() + 10**7)
    return {(e.details["who"], e.details["action"]) for e in events if e.kind == "action"}


def wait_for_dealer(driver, name):
    driver.wait_until(lambda: driver.window.dealer_button.text() == name)


@pytest.fixture
def staffed(open_window, ledger):
    """A table whose 500 dealers are called Dealer 000 to Dealer 499."""
    driver = open_window()
    driver.users.save_user("admin", "Dealer 317", Role.DEALER, PIN, "1317", BADGE)
    driver.users.save_user("admin", "Dealer 042", Role.DEALER, PIN)
    template = next(row for row in driver.users.get_rows() if row["name"] == "Dealer 042")
    rows = [
        template | {"key": f"dealer {n:03}", "name": f"Dealer {n:03}"}
        for n in range(500)
        if n not in (42, 317)
    ]
    with ledger.engine.begin() as connection:
        connection.execute(schema.people.insert(), rows)
    return driver


def test_badge_changes_the_dealer_without_a_tap_or_side_effects(staffed):
    staffed.play_to_result(WINNER + "?")
    staffed.type_keys(f"{BADGE}\n")
    wait_for_dealer(staffed, "Dealer 317")
    assert staffed.get_result_texts() == ("? WIN", "Pay 20?")
    staffed.type_keys("9999999999\n")
    staffed.wait_until(lambda: staffed.notices)
    assert staffed.window.dealer_button.text() == "Dealer 317"


def test_staff_number_and_pin_change_the_dealer_after_one_tap(staffed):
    staffed.click_buttons(staffed.window.dealer_button)
    staffed.type_keys("1317\n")
    assert staffed.dialog.prompt.text == "Dealer 317: PIN"
    staffed.enter_pin()
    wait_for_dealer(staffed, "Dealer 317")


def test_any_of_500_names_is_three_full_size_taps_away(staffed):
    staffed.click_buttons(staffed.window.dealer_button)
    dialog = staffed.dialog
    for _ in range(3):
        button = next(b for b in dialog.name_buttons if b.text().split(" … ")[-1] >= "Dealer 042")
        assert button.height() >= 48
        staffed.click_buttons(button)
    staffed.enter_pin()
    wait_for_dealer(staffed, "Dealer 042")


def test_round_belongs_to_the_dealer_of_its_first_card(staffed):
    staffed.type_keys(f"{BADGE}\n")
    wait_for_dealer(staffed, "Dealer 317")
    staffed.play_to_result(WINNER)
    staffed.choose_menu_items("Table", "Sign out")
    assert staffed.window.dealer_button.text() == "Sign in"
    staffed.run_on_worker(staffed.table.clear_table, staffed.table.play_round)
    assert [record["dealt_by"] for record in staffed.table.stored] == ["Dealer 317", None]


def test_supervisors_limits_apply_at_once_and_survive_a_restart_and_a_change_of_game(
    open_window, ledger
):
    driver = open_window()
    driver.show_reading(1, "ante", make_chip_reading(2))
    driver.choose_menu_items("Table", "Limits")
    for keys, is_valid in (("600\n", False), ("25\n", True)):
        driver.click_buttons(driver.dialog.buttons["ante", 0])
        driver.type_keys(keys)
        assert driver.dialog.save_button.isEnabled() == is_valid
    driver.click_buttons(driver.dialog.save_button)
    assert list(map(str, driver.dialog.changes)) == ["Ante: 1 to 500 → 25 to 500"]
    driver.approve_as_supervisor()
    assert driver.panel.advice.text == "Ante: minimum 25"
    driver = open_window()
    assert driver.window.view.config.rules.get_limit("ante").min == 2500
    driver.choose_menu_items("Change game", "Straight Edge")
    assert driver.window.view.config.rules.get_limit("ante").min == 2500
    assert ("pit boss", "changed the limits") in list_actions(ledger)
    assert verify_directory(ledger.directory.path).ok


def test_closing_shows_the_totals_signs_out_and_loses_no_later_round(open_window, ledger):
    driver = open_window()
    driver.click_buttons(driver.window.dealer_button)
    driver.enter_pin()
    driver.run_on_worker(driver.table.play_round)
    driver.choose_menu_items("Table", "Close table")
    driver.wait_until(lambda: driver.dialog)
    assert driver.worker.shift.compute_totals().house_net == -2000
    driver.click_buttons(driver.dialog.items["Close table"])
    driver.enter_pin()
    assert driver.window.dealer_button.text() == "Sign in"
    driver = open_window()
    assert driver.notices == ["The table is closed · Tap to open it"]
    driver.run_on_worker(driver.table.play_round)
    assert len(driver.table.stored) == 1
    driver.click_buttons(driver.window.notice_bar.buttons[0])
    driver.enter_pin()
    assert (driver.notices, driver.worker.shift.compute_totals().round_count) == ([], 0)
    assert {("pit boss", "closed the table"), ("pit boss", "opened the table")} <= list_actions(
        ledger
    )


def test_administrator_adds_a_badge_and_staff_number_without_resetting_the_pin(open_window, qtbot):
    driver = open_window()
    driver.choose_menu_items("People")
    login = driver.window.findChild(LoginDialog)
    qtbot.keyClicks(login.name, "admin")
    qtbot.keyClicks(login.secret, "long enough")
    login.submit_button.click()
    driver.wait_until(lambda: driver.window.findChild(UserEditor))
    editor = driver.window.findChild(UserEditor)
    editor.user_list.setCurrentRow(1)
    qtbot.keyClicks(editor.staff_number, "77")
    qtbot.keyClicks(editor.badge, "AB-1234")
    editor.save_button.click()
    driver.wait_until(editor.status_label.text)
    assert editor.user_list.item(1).text() == "pit boss  ·  supervisor  ·  77  ·  Badge"
    editor.window().close()
    assert driver.users.sign_in("77", PIN, [Role.SUPERVISOR], "deal").name == "pit boss"
    driver.play_to_result(WINNER)
    driver.choose_menu_items("Void round")
    driver.type_keys("AB-1234\n")
    assert driver.notices == ["Choose the reason, then use the badge"]
    driver.click_buttons(driver.dialog.items["Misdeal"])
    driver.type_keys("AB-1234\n")
    driver.wait_until(lambda: driver.window.view.report.void)


def test_badge_stays_whole_when_the_gui_thread_is_blocked_in_its_middle(qtbot):
    keys, badges, parent = [], [], QObject()
    badge_filter = BadgeKeyFilter(parent, keys.append, badges.append)
    for key in BADGE[:5]:
        badge_filter.add_key(key)
    time.sleep(0.2)
    QApplication.processEvents()
    for key in f"{BADGE[5:]}\n":
        badge_filter.add_key(key)
    assert (keys, badges) == ([], [BADGE])
