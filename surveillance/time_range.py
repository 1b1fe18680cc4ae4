"""Parses the times and time ranges that an operator types."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from engine.errors import InputError
from ledger.chain import to_local_datetime

_SEARCH_MARGIN = timedelta(minutes=15)
_TIME_PATTERN = re.compile(
    r"""(today|yesterday|\d{4}-\d\d?-\d\d?(?!\d))? [\s,t]*
    (?: (\d\d?) (?:[:.](\d\d) (?:[:.](\d\d))?)? \s* (?:([ap])\.?\s?m\.?)? )?""",
    re.VERBOSE,
)
_FORMAT_HINT = "write 21:40, 6:10 pm, yesterday 21:40, 2027-01-31, or two with 'to' between"


@dataclass(frozen=True)
class TimeRange:
    from_ms: int | None = None
    to_ms: int | None = None
    centre_ms: int | None = None


def format_timestamp(at_ms: int) -> str:
    return to_local_datetime(at_ms).strftime("%Y-%m-%d %H:%M:%S")


def _to_epoch_ms(timestamp: datetime) -> int:
    return round(timestamp.timestamp() * 1000)


def _parse_time(text: str, now: datetime, after: datetime | None = None) -> tuple[datetime, bool]:
    """Also return whether `text` is a whole day. Without a date: the latest, or next `after`."""
    match = _TIME_PATTERN.fullmatch(text.strip())
    if not match or not any(match.groups()):
        raise InputError(f"{text.strip()!r} is not a time: {_FORMAT_HINT}")
    day_text, *clock, meridiem = match.groups()
    hour, minute, second = (int(part or 0) for part in clock)
    if meridiem:
        if not 1 <= hour <= 12:
            raise InputError(f"{text.strip()!r} is not a time: the hour must be 1 to 12")
        hour = hour % 12 + 12 * (meridiem == "p")
    elif clock[0] and not clock[1]:
        raise InputError(f"{text.strip()!r} is not a time: {_FORMAT_HINT}")
    try:
        days = {
            "today": now.date(),
            "yesterday": now.date() - timedelta(1),
            None: (after or now).date(),
        }
        day = days.get(day_text) or date(*map(int, day_text.split("-")))
        timestamp = datetime.combine(day, time(hour, minute, second))
        if not 1971 < day.year < 3000:
            raise ValueError("the year is out of range")
    except ValueError as error:
        raise InputError(f"{text.strip()!r} is not a time: {error}") from error
    if not day_text and (timestamp < after if after else timestamp > now + _SEARCH_MARGIN):
        timestamp += timedelta(1 if after else -1)
    return timestamp, clock[0] is None


def parse_time_range(text: str, now: datetime | None = None) -> TimeRange:
    """In this PC's time zone. One time alone means a quarter of an hour either side."""
    now, (first, separator, last) = now or datetime.now(), text.lower().partition(" to ")
    if not text.strip():
        return TimeRange()
    start, is_whole_day = _parse_time(first, now)
    if not (separator or is_whole_day):
        return TimeRange(
            _to_epoch_ms(start - _SEARCH_MARGIN),
            _to_epoch_ms(start + _SEARCH_MARGIN),
            _to_epoch_ms(start),
        )
    end, is_whole_day = _parse_time(last, now, start) if separator else (start, True)
    if end < start and not (is_whole_day and end.date() == start.date()):
        raise InputError(f"{last.strip()!r} is before {first.strip()!r}")
    return TimeRange(
        _to_epoch_ms(start), _to_epoch_ms(end + timedelta(is_whole_day)) - is_whole_day
    )
