import threading

import pytest
from argon2 import PasswordHasher
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication

from dealer_ui.app import apply_locale, list_compatible_rules
from dealer_ui.translations import TRANSLATION_DIRECTORY
from dealer_ui.window import DealerWindow
from dealer_ui.worker import TableWorker
from ledger.users import Role, UserStore
from tests.support.services import ScriptedService
from tests.support.tables import make_card_reading
from vision.readings import ZoneReading
from widgets.localisation import set_locale
from widgets.theme import apply_theme

PIN = "2468"
TIMEOUT_MS = 20_000


class WindowDriver:
    """Drives a DealerWindow whose ledger has an administrator and a supervisor."""

    def __init__(self, qtbot, table, stream):
        self.qtbot, self.table = qtbot, table
        self.users = UserStore(table.service.ledger)
        self.users.save_user("setup", "admin", Role.ADMINISTRATOR, "long enough")
        self.users.save_user("admin", "pit boss", Role.SUPERVISOR, PIN)
        apply_theme(QApplication.instance())
        if table.config.profile.locale or table.config.profile.currency:
            apply_locale(table.config.profile)
        self.worker = TableWorker(table.service, (frame for frame in stream))
        self.window = DealerWindow(self.worker, self.users, list_compatible_rules(table.config))
        qtbot.addWidget(self.window)
        self.worker.start()
        self.window.show()
        self.run_on_worker()

    def close(self):
        self.worker.stop()
        self.window.close()
        self.table.__exit__()

    @property
    def panel(self):
        return self.window.table_widget.seat_panel

    @property
    def dialog(self):
        return self.window.dialog

    @property
    def notices(self):
        return [button.text() for button in self.window.notice_bar.buttons if button.isVisible()]

    def get_tile(self, seat=1):
        return self.window.table_widget.seats.tiles[seat]

    def get_status(self, seat=1):
        return self.get_tile(seat).content.status

    def get_result_texts(self):
        return self.panel.outcome.text, self.panel.total.text

    def get_chips(self):
        """Return the chips to cut for each wager, as counts by value in cents."""
        rows = {name: button.row for name, button in self.panel.wagers.items()}
        return {name: row.chips.counts for name, row in rows.items() if row and row.chips}

    def run_on_worker(self, *actions):
        """Run each of `actions` on the worker's thread, and update the window after each."""
        for action in actions or [lambda: None]:
            finished = threading.Event()
            self.worker.submit_action(lambda _, action=action: action())
            self.worker.submit_action(lambda _, finished=finished: finished.set())
            assert finished.wait(TIMEOUT_MS / 1000)
            self.window.poll_snapshot()

    def show_reading(self, seat, holds, reading):
        self.run_on_worker(lambda: self.table.show_reading(seat, holds, reading))

    def play_to_result(self, hand, **showdown):
        self.run_on_worker(lambda: self.table.play_to_showdown(**showdown))
        self.show_reading(
            1, "cards", hand if isinstance(hand, ZoneReading) else make_card_reading(hand)
        )

    def check_painting(self):
        assert not self.window.grab().isNull()

    def click_buttons(self, *buttons):
        self.check_painting()
        for button in buttons:
            assert button.isVisible()
            assert button.isEnabled()
            self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.run_on_worker()

    def type_keys(self, keys):
        """Type as fast as a badge reader."""
        for key in keys:
            self.qtbot.keyClick(self.window, Qt.Key.Key_Enter if key == "\n" else key)
        self.run_on_worker()

    def press_keys(self, keys):
        """Type at a person's pace, at which no key is taken for part of a badge."""
        for key in keys:
            self.type_keys(key)
            self.wait_until(lambda: not self.window.badge_filter.has_pending_keys)
        self.run_on_worker()

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def choose_menu_items(self, *items):
        self.click_buttons(self.window.menu_button)
        for item in items:
            self.click_buttons(self.dialog.items[item])

    def enter_pin(self, pin=PIN):
        dialog = self.dialog
        self.click_buttons(*(dialog.keys[digit] for digit in pin), dialog.accept_button)
        self.wait_until(lambda: self.dialog is not dialog or dialog.error_label.text)
        self.run_on_worker()

    def approve_as_supervisor(self, pin=PIN):
        self.click_buttons(self.dialog.keys["1"])
        self.enter_pin(pin)


@pytest.fixture(autouse=True)
def _english_locale(qapp):
    set_locale("C", None, TRANSLATION_DIRECTORY)
    yield
    set_locale("C", None, TRANSLATION_DIRECTORY)


@pytest.fixture
def open_window(qtbot, ledger, monkeypatch):
    """Returns a function that starts a table on `ledger`, after stopping the previous one."""
    monkeypatch.setattr("ledger.users._HASHER", PasswordHasher(1, 8, 1))
    drivers = []

    def start_table(hand=None, config=None, stream=(), **showdown):
        while drivers:
            drivers.pop().close()
        drivers.append(driver := WindowDriver(qtbot, ScriptedService(ledger, config), stream))
        if hand:
            driver.play_to_result(hand, **showdown)
        return driver

    yield start_table
    for driver in drivers:
        driver.close()
