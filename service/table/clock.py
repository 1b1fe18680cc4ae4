"""Detects steps of the wall clock, by comparing it with the monotonic clock."""

import time

from engine.messages import Message
from ledger.chain import get_time_ms
from ledger.elapsed_time import DAY_MS
from ledger.store import Ledger

# NTP slews both clocks alike, so only a step separates them.
_MIN_STEP_MS = 500
MIN_JUMP_MS = 60_000
# Nothing tells a corrected clock from a wrong one, so the alarm ends by itself.
_ALARM_DURATION_S = 900.0
_MAX_READING_DURATION_S = 0.05


def get_last_dealing_time_ms(ledger: Ledger) -> int | None:
    """Return the date of the last event that shows `deal` running, if there is one."""
    kinds = "setup", "segment", "steps", "round", "dealer", "clock"
    events = filter(None, (ledger.get_latest_event(kind) for kind in kinds))
    latest = max(events, key=lambda event: event.seq, default=None)
    return latest.at_ms if latest else None


def _describe_jump(jump_ms: int) -> Message:
    minutes = abs(jump_ms) // 60_000
    amount = Message("{count} minutes", count=minutes)
    if abs(jump_ms) >= 2 * DAY_MS:
        amount = Message("{count} days", count=round(abs(jump_ms) / DAY_MS))
    if jump_ms > 0:
        return Message(
            "The clock jumped {amount} ahead: check it. No video expires early", amount=amount
        )
    return Message(
        "The clock jumped {amount} back: check it. No video expires early", amount=amount
    )


class ClockMonitor:
    """`origin_ms` is the wall clock's present opinion of when `started_monotonic_s` was."""

    def __init__(self) -> None:
        self.started_monotonic_s, self.origin_ms = time.monotonic(), get_time_ms()
        self._jump_ms = 0
        self._alarm_deadline_s = 0.0

    @property
    def alarm(self) -> str | None:
        if abs(self._jump_ms) < MIN_JUMP_MS or time.monotonic() > self._alarm_deadline_s:
            return None
        return _describe_jump(self._jump_ms)

    def add_jump(self, jump_ms: int) -> None:
        """Raise the alarm, or end it if `jump_ms` undoes the jump that raised it."""
        self._jump_ms = jump_ms + (self._jump_ms if self.alarm else 0)
        self._alarm_deadline_s = time.monotonic() + _ALARM_DURATION_S

    def detect_step_ms(self) -> int:
        """Return how far the clock has stepped since the last call, or 0."""
        before_s, wall_ms, after_s = time.monotonic(), get_time_ms(), time.monotonic()
        step_ms = wall_ms - round((after_s - self.started_monotonic_s) * 1000) - self.origin_ms
        if abs(step_ms) < _MIN_STEP_MS or after_s - before_s > _MAX_READING_DURATION_S:
            return 0
        self.origin_ms += step_ms
        self.add_jump(step_ms)
        return step_ms
