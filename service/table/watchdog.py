"""Tells systemd that a table is alive, for as long as each of its loops makes progress."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_STALL_TIMEOUT_S = 10.0


class Heartbeats:
    """When each loop last completed an iteration. A loop is watched from its first one."""

    def __init__(self, *names: str) -> None:
        self._times_s = dict.fromkeys(names, time.monotonic())

    def record_progress(self, name: str) -> None:
        self._times_s[name] = time.monotonic()

    def list_stalled(self) -> list[str]:
        deadline_s = time.monotonic() - _STALL_TIMEOUT_S
        return [name for name, time_s in self._times_s.copy().items() if time_s < deadline_s]


def _notify_systemd(address: str, state: str) -> None:
    """See sd_notify(3). A leading "@" in `address` stands for the abstract namespace."""
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
        connection.setblocking(False)
        connection.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


@contextmanager
def feed_watchdog(heartbeats: Heartbeats) -> Iterator[None]:
    """Does nothing unless systemd started the process with `Type=notify` or `WatchdogSec`."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        yield
        return
    interval_s = int(os.environ.get("WATCHDOG_USEC", "30000000")) / 1e6 / 4
    stop_event = threading.Event()

    def run_loop() -> None:
        while not stop_event.wait(interval_s):
            if not heartbeats.list_stalled():
                _notify_systemd(address, "WATCHDOG=1")

    _notify_systemd(address, "READY=1")
    threading.Thread(target=run_loop, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()
        _notify_systemd(address, "STOPPING=1")
