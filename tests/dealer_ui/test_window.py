"""A round on the dealer window, driven by clicks and keys, with scripted readings."""

import queue

import numpy as np

from dealer_ui.camera_preview import blur_outside_outlines
from dealer_ui.info_dialogs import DeckCheckDialog
from engine.errors import InputError
from rounds.deck_check import DeckCheck
from tests.dealer_ui.conftest import PIN
from tests.support.services import build_table_config, open_repository
from tests.support.tables import DEALER_HAND, WINNER, make_card_reading, make_chip_reading
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation, ZoneReading
from vision.video.frame import CameraOutage, Frame


def test_normal_round_needs_no_tap_and_stays_after_its_cards_are_gone(open_window):
    driver = open_window("Ah Qc 8s 5c Qd 7h 6d")
    cards = [card for card in driver.panel.hand.cards if card.isVisible()]
    assert [(card.text(), card.is_counted) for card in cards] == [
        ("5♣", True), ("6♦", True), ("7♥", True), ("8♠", True),
        ("Q♣", False), ("Q♦", False), ("A♥", False),
    ]  # fmt: skip
    assert driver.get_result_texts() == ("▲ WIN", "Pay 20")
    assert driver.get_chips() == {"ante": {500: 2}, "play": {500: 2}}
    assert driver.panel.reason.text == "4 to the eight beats 3 to the four"
    assert not driver.panel.confirm_button.isVisible()
    driver.run_on_worker(lambda: driver.table.pay_seat(1), driver.table.clear_table)
    assert (driver.get_status().total, driver.get_status().payment) == ("Pay 20", "✓ Paid")
    assert (driver.notices, len(driver.table.stored)) == ([], 1)


def test_unsure_card_offers_its_crop_and_candidates_for_one_tap(open_window, ledger):
    unsure = CardObservation("Ah", False, ("Ah", "4d"), crop=np.zeros((84, 72, 3), np.uint8))
    driver = open_window(ZoneReading(cards=(*make_card_reading(WINNER[:-3]).cards, unsure)))
    assert (*driver.get_result_texts(), driver.get_chips()) == ("? WIN", "Pay 20?", {})
    assert driver.panel.candidates.crop.image
    driver.click_buttons(driver.panel.candidates.cards[1])
    assert driver.get_result_texts() == ("▲ WIN", "Pay 40")
    alerts = open_repository(ledger).get_unreviewed_alerts()
    assert [alert.kind for alert in alerts] == ["raised_payout"]


def test_unsure_wager_offers_its_candidates_for_one_tap(open_window):
    driver = open_window()
    driver.show_reading(1, "bonus", make_chip_reading(2, sure=False))
    driver.play_to_result(WINNER)
    driver.run_on_worker(driver.table.clear_table)
    assert driver.panel.advice.text == "Tap the amount, or confirm"
    assert [b.text() for b in driver.panel.candidates.amounts] == ["10", "15", "5", "None"]
    driver.click_buttons(driver.panel.candidates.amounts[2])
    assert driver.get_result_texts() == ("▲ WIN", "Pay 30")


def test_unsure_seat_names_cause_and_cure_and_becomes_sure_once_cured(open_window):
    driver = open_window()
    driver.show_reading(1, "bonus", make_chip_reading(2, sure=False))
    driver.play_to_result(WINNER)
    driver.check_painting()
    assert driver.panel.reason.text == "The chips are hard to count"
    assert driver.panel.advice.text == driver.get_status().advice.cure == "Square the Bonus"
    driver.show_reading(1, "bonus", make_chip_reading(2))
    assert (*driver.get_result_texts(), driver.notices) == ("▲ WIN", "Pay 40", [])


def test_missing_card_asks_for_a_spread_and_can_be_typed(open_window):
    driver = open_window(WINNER[:-3])
    assert driver.panel.advice.text == "Spread the cards"
    driver.click_buttons(driver.panel.hand.cards[6])
    driver.type_keys("143")
    assert driver.panel.hand.cards[6].text() == "A♥"
    assert driver.get_result_texts() == ("▲ WIN", "Pay 20")


def test_unsure_dealer_hand_is_selected_and_enter_confirms_it(open_window):
    driver = open_window(WINNER, dealer=DEALER_HAND + "?")
    assert driver.panel.title.text == "Dealer"
    driver.press_keys("\n1")
    assert driver.get_result_texts() == ("▲ WIN", "Pay 20")


def test_override_shows_old_and_new_values_and_needs_the_supervisors_pin(open_window):
    driver = open_window(WINNER)
    for pin, total in (("1111", "Pay 20"), (PIN, "Pay 40")):
        driver.window.open_dialog(None)
        driver.click_buttons(driver.panel.hand.cards[6])
        driver.click_buttons(driver.dialog.deck["9d"])
        assert list(map(str, driver.dialog.changes)) == ["Seat 1: A♥ → 9♦"]
        driver.approve_as_supervisor(pin)
        assert driver.panel.total.text == total
    [applied] = driver.table.session.current.entries
    assert applied.authorization.supervisor == "pit boss"
    assert applied.authorization.reason == "Camera misread"


def test_switched_card_cannot_be_confirmed_without_a_supervisor(open_window):
    driver = open_window(WINNER)
    driver.show_reading(1, "cards", make_card_reading(WINNER.replace("Ah", "9d")))
    driver.run_on_worker(driver.table.advance_time)
    assert driver.panel.advice.text == "Call the supervisor"
    driver.click_buttons(driver.panel.confirm_button)
    assert not driver.table.get_seat().sure
    driver.approve_as_supervisor()
    assert driver.panel.outcome.text == "▲ WIN"


def test_numeric_keypad_alone_can_change_a_wager_and_void_the_round(open_window):
    driver = open_window(WINNER)
    while driver.window.focused_button is not driver.panel.wagers["bonus"]:
        driver.type_keys("-")
    for keys, texts in (("\n2.5\n", ("▲ WIN", "Pay 25")), ("*2", ("∅ VOID", "No action"))):
        driver.press_keys(f"{keys}1{PIN}\n")
        driver.wait_until(lambda texts=texts: driver.get_result_texts() == texts)


def test_large_payout_shows_its_chips_only_after_a_supervisor_signs(open_window):
    driver = open_window()
    driver.show_reading(1, "bonus", make_chip_reading(8))
    driver.play_to_result("5c 6d 7h 8s 9d Td Jh")
    assert (driver.panel.total.text, driver.panel.advice.text) == ("Pay 4210", "Supervisor signs")
    assert driver.get_chips() == {}
    driver.click_buttons(driver.panel.confirm_button)
    driver.approve_as_supervisor()
    assert driver.get_chips() == {"ante": {2500: 8}, "play": {500: 2}, "bonus": {2500: 160}}


def test_lost_camera_alarms_and_play_continues_by_manual_entry(open_window):
    outage = CameraOutage(0, 2.0, "no image")
    driver = open_window(config=build_table_config("two-card"), stream=[outage])
    window = driver.window
    driver.wait_until(lambda: window.alarm_sound.is_active)
    assert driver.notices == ["⚠ Camera 1 is lost (no image) · Tap to silence"]
    driver.click_buttons(window.notice_bar.buttons[0])
    assert not window.alarm_sound.is_active
    driver.choose_menu_items("Manual entry")
    driver.approve_as_supervisor()
    driver.click_buttons(window.step_button)
    driver.click_buttons(driver.get_tile())
    driver.click_buttons(driver.panel.wagers["player"])
    driver.type_keys("25\n")
    assert driver.panel.reason.text == "The spot was not seen clearly"
    driver.click_buttons(driver.panel.confirm_button)
    driver.click_buttons(window.table_widget.dealer.hand.cards[0])
    driver.type_keys("ks9h")
    driver.click_buttons(driver.get_tile())
    driver.click_buttons(driver.panel.hand.cards[0])
    driver.type_keys("as2d")
    assert driver.get_result_texts() == ("▲ WIN", "Pay 25")
    driver.click_buttons(window.step_button)
    assert [seat["net"] for seat in driver.table.stored[0]["seats"]] == [{"player": "25.00"}]


def test_failing_ledger_alarms_and_shows_no_result_as_sure(open_window, ledger, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    driver = open_window()
    with monkeypatch.context() as patch:
        patch.setattr(ledger, "append_events", raise_disk_full)
        driver.play_to_result(WINNER)
        assert driver.get_result_texts() == ("? WIN", "Pay 20?")
        assert driver.panel.reason.text == "The result is not stored"
        assert driver.window.alarm_sound.is_active
        assert driver.notices[0].startswith(
            "⚠ Rounds are not being stored: No space left on device"
        )


def test_hand_exposed_before_the_dealers_is_concealed(open_window):
    driver = open_window()
    driver.show_reading(1, "ante", make_chip_reading(2))
    driver.run_on_worker(driver.table.deal_cards)
    driver.show_reading(1, "cards", make_card_reading(WINNER))
    view = driver.window.view
    assert (view.report.seats[0].hand.cards, ZoneKey(1, "cards") in view.readings) == ((), False)


def test_camera_preview_hides_everything_outside_stationary_zones():
    felt = np.full((1080, 1920, 3), (60, 110, 20), np.uint8)
    held = felt.copy()
    held[300:460, 500:612], held[330:430, 545:567] = 240, (30, 30, 200)

    def render_preview(image, outlines):
        return blur_outside_outlines(Frame.from_bgr(0, 0, image), np.eye(3), (1920, 1080), outlines)

    assert np.array_equal(render_preview(felt, []), render_preview(held, []))
    zone = np.array([[400, 200], [700, 200], [700, 500], [400, 500]])
    assert render_preview(held, [zone])[310, 510].min() > 200


def test_round_history_and_change_of_game(open_window):
    driver = open_window()
    driver.run_on_worker(lambda: [driver.table.play_round() for _ in range(11)])
    driver.choose_menu_items("Last rounds")
    driver.press_keys("4" * 11)
    driver.check_painting()
    assert driver.dialog.title.text.startswith("PAST ROUND 2 ")
    driver.type_keys("/")
    driver.choose_menu_items("Change game", "Straight Edge")
    assert driver.window.name.text.endswith("Straight Edge")
    assert len(driver.window.table_widget.dealer.hand.cards) == 9


def test_deck_check_names_missing_and_doubled_cards(open_window):
    driver, check = open_window(), DeckCheck(52, ("Th",), ("Ks",), (), 0)
    driver.run_on_worker(lambda: setattr(driver.table.service, "deck_check", check))
    driver.check_painting()
    assert isinstance(driver.dialog, DeckCheckDialog)
    assert driver.dialog.summary_label.text == "Missing: 10♥   Doubled: K♠"


def test_window_responds_while_recognition_is_blocked(open_window):
    driver, release = open_window(WINNER), queue.SimpleQueue()
    driver.worker.submit_action(lambda _: release.get(timeout=20))
    driver.panel.hand.cards[0].click()
    assert driver.dialog.isVisible()
    release.put(None)


def test_failed_stream_is_reported_as_plain_text(open_window):
    def generate_error():
        raise InputError("<b>cut short</b>")
        yield

    driver = open_window(stream=generate_error())
    driver.wait_until(lambda: driver.notices)
    assert driver.notices[0].startswith("⚠ Not watching: <b>cut short</b>")


def test_startup_notice_stays_until_it_is_tapped(open_window, monkeypatch):
    notices = ["The acceptance test failed"]
    monkeypatch.setattr("service.table.table_service.list_config_notices", lambda _: notices)
    driver = open_window(WINNER)
    assert driver.notices == ["The acceptance test failed · Tap to dismiss"]
    driver.type_keys(".")
    assert driver.notices == []


def test_error_in_a_snapshot_alarms_and_does_not_stop_the_worker(open_window, monkeypatch):
    driver = open_window()
    with monkeypatch.context() as patch:
        patch.setattr("dealer_ui.worker.build_table_view", lambda *_: 1 / 0)
        driver.play_to_result(WINNER)
        assert driver.notices[0].startswith("⚠ The screen is not updating")
    driver.run_on_worker()
    assert (driver.get_result_texts(), driver.notices) == (("▲ WIN", "Pay 20"), [])
