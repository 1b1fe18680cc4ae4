"""Background maintenance of a table's data directory: retention and the disk forecast."""

import threading
import time

from ledger.database import describe_error
from ledger.disk_forecast import DiskForecast
from ledger.elapsed_time import get_max_trusted_gap_ms, record_uptime
from ledger.retention import apply_retention
from ledger.settings import get_retention
from ledger.store import Ledger

_DISK_CHECK_INTERVAL_S = 60.0
_RETENTION_INTERVAL_S = 3600.0


class MaintenanceThread:
    def __init__(self, ledger: Ledger, camera_count: int) -> None:
        self._ledger, self._camera_count = ledger, camera_count
        self.disk_alarm: str | None = None
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name="retention", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop_event.set()
        self._thread.join(5)

    def _run_loop(self) -> None:
        retention_due_s, retention_error = 0.0, None
        while True:
            try:
                self.disk_alarm = (
                    DiskForecast(self._ledger, self._camera_count).alarm or retention_error
                )
                if time.monotonic() >= retention_due_s:
                    keep_days = get_retention(self._ledger).keep_days
                    record_uptime(self._ledger, get_max_trusted_gap_ms(keep_days))
                    apply_retention(self._ledger)
                    retention_due_s, retention_error = (
                        time.monotonic() + _RETENTION_INTERVAL_S,
                        None,
                    )
            except Exception as error:
                retention_error = f"Expired video is not being deleted: {describe_error(error)}"
                self.disk_alarm = self.disk_alarm or retention_error
            if self._stop_event.wait(_DISK_CHECK_INTERVAL_S):
                return
