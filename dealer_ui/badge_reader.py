"""Separates a keyboard-wedge badge reader's input from keys that a person presses."""

from collections.abc import Callable

from PyQt6.QtCore import QElapsedTimer, QObject, QTimer

from dealer_ui.base_window import COMMAND_KEYS, ENTER

# Readers send a character every 1 to 30 ms. A person does not sustain that for a whole badge.
_MAX_KEY_INTERVAL_MS = 80
_MIN_BADGE_LENGTH = 4


class BadgeKeyFilter(QObject):
    """A burst of keys that ends in Enter is a badge. Other keys pass after a brief delay."""

    def __init__(
        self, parent: QObject, on_key: Callable[[str], object], on_badge: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self._on_key, self._on_badge = on_key, on_badge
        self._buffer: list[str] = []
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._handle_timeout)
        self._waiting_time = QElapsedTimer()

    @property
    def has_pending_keys(self) -> bool:
        return bool(self._buffer)

    def add_key(self, key: str) -> None:
        if key == ENTER and len(self._buffer) >= _MIN_BADGE_LENGTH:
            badge, self._buffer = "".join(self._buffer), []
            self._on_badge(badge)
            return
        self._buffer.append(key)
        if key == ENTER or self._buffer[0] in COMMAND_KEYS:
            self._flush_keys()
        else:
            self._start_waiting()

    def _start_waiting(self) -> None:
        self._waiting_time.start()
        self._timer.start(_MAX_KEY_INTERVAL_MS)

    def _handle_timeout(self) -> None:
        if self._waiting_time.isValid() and self._waiting_time.hasExpired(2 * _MAX_KEY_INTERVAL_MS):
            # The GUI thread was blocked, so the rest of a badge may still be in the event queue.
            self._waiting_time.invalidate()
            self._timer.start(_MAX_KEY_INTERVAL_MS)
        else:
            self._flush_keys()

    def _flush_keys(self) -> None:
        keys, self._buffer = self._buffer, []
        for key in keys:
            self._on_key(key)
