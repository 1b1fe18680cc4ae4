"""A wall clock that tests can set."""

import time

from ledger.elapsed_time import DAY_MS, record_uptime


class FakeClock:
    """Shifts `time.time_ns`, and leaves the monotonic clock alone."""

    def __init__(self, monkeypatch):
        self.offset_ms, time_ns = 0, time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: time_ns() + self.offset_ms * 1_000_000)

    def jump_days(self, days):
        self.offset_ms += round(days * DAY_MS)

    def run_days(self, days, *ledgers):
        """Let `days` pass while the stations of `ledgers` are running."""
        for _ in range(round(days / 0.9)):
            self.jump_days(0.9)
            for ledger in ledgers:
                record_uptime(ledger, DAY_MS)
