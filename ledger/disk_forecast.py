"""Forecasts when recording will fill the disk."""

import shutil

from sqlalchemy import func, select, text

from engine.messages import Message
from ledger import schema
from ledger.elapsed_time import DAY_MS
from ledger.segment_writer import RESERVE_BYTES
from ledger.settings import get_retention
from ledger.store import Ledger

_DEFAULT_BYTES_PER_DAY = 43_200_000_000  # one camera at 4 Mbit/s
_WARNING_HOURS = 12


class DiskForecast:
    """Compares free space with what retention needs, at the bit rate of recent segments."""

    def __init__(self, ledger: Ledger, camera_count: int) -> None:
        columns, self._retention = schema.segments.c, get_retention(ledger)
        recent = select(columns.size, columns.end_ms - columns.start_ms).where(
            columns.reel == ledger.station
        )
        retained = select(func.sum(columns.size)).where(text("NOT deleted"))
        with ledger.engine.connect() as connection:
            sample = connection.execute(recent.order_by(columns.start_ms.desc()).limit(60)).all()
            self._retained_bytes = connection.scalar(retained) or 0
        size, length_ms = (sum(row[n] for row in sample) for n in (0, 1))
        bytes_per_camera_day = (
            size / length_ms * DAY_MS if length_ms > 5000 else _DEFAULT_BYTES_PER_DAY
        )
        self._bytes_per_day = max(1.0, camera_count * bytes_per_camera_day)
        self._free_bytes = max(0, shutil.disk_usage(ledger.directory.path).free - RESERVE_BYTES)

    @property
    def shortfall(self) -> str | None:
        days = (self._free_bytes + self._retained_bytes) / self._bytes_per_day
        if days >= self._retention.keep_days:
            return None
        return (
            f"the disk holds about {days:.1f} days of video, and retention asks for "
            f"{self._retention.keep_days}: "
            f"that needs {self._retention.keep_days * self._bytes_per_day / 1e9:.0f} GB"
        )

    @property
    def alarm(self) -> str | None:
        hours = 24 * self._free_bytes / self._bytes_per_day
        message = Message("The disk will be full in about {hours} hours", hours=round(hours))
        return message if hours < _WARNING_HOURS else None
