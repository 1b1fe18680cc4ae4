"""Measures the age of events along a chain, without trusting the clock that dated them.

Retention never reads the clock. It adds up the intervals between a station's events, and leaves
out each forward step that `deal` logged, and each gap too long to tell from a wrong clock.
"""

from functools import cache

from sqlalchemy import Connection, func, select

from ledger import schema
from ledger.chain import Event, PendingEvent, get_time_ms
from ledger.store import Ledger

DAY_MS = 86_400_000


def get_max_trusted_gap_ms(keep_days: int) -> int:
    """A wrong clock within this limit costs at most a seventh of the retention period."""
    return min(DAY_MS, keep_days * DAY_MS // 7)


def record_uptime(ledger: Ledger, max_gap_ms: int) -> None:
    """Keep an idle station's chain from having a gap that retention would not count."""
    latest = ledger.get_latest_event("uptime")
    if not latest or abs(get_time_ms() - latest.at_ms) > max_gap_ms // 4:
        ledger.append_events(PendingEvent("uptime", {}))


def find_cutoff_seq(connection: Connection, station: str, age_ms: int, max_gap_ms: int) -> int:
    """Return the last event of `station` that is at least `age_ms` older than its newest, or 0."""
    columns = schema.events.c
    is_own = columns.station == station
    clock_events = connection.execute(select(schema.events).where(is_own, columns.kind == "clock"))
    # A backward step stays in: it may correct a clock that started ahead, which was counted.
    steps = [
        (event.seq, max(0, event.details.get("step_ms", 0)))
        for event in map(Event.from_row, clock_events)
    ]

    @cache
    def get_event_time_ms(seq: int) -> int:
        statement = select(columns.at_ms).where(is_own, columns.seq >= seq).order_by(columns.seq)
        at_ms = connection.scalar(statement.limit(1)) or 0
        return int(at_ms - sum(step_ms for step_seq, step_ms in steps if step_seq <= seq))

    # Bisects from the newest event backwards, until each range is short enough to be trusted.
    ranges = [(1, connection.scalar(select(func.max(columns.seq)).where(is_own)) or 1)]
    while ranges:
        first, last = ranges.pop()
        interval_ms = get_event_time_ms(last) - get_event_time_ms(first)
        is_trusted = abs(interval_ms) <= max_gap_ms
        if is_trusted and interval_ms < age_ms:
            age_ms -= interval_ms
        elif last - first > 1:
            middle = (first + last) // 2
            ranges += (first, middle), (middle, last)
        elif is_trusted:
            return first
    return 0
