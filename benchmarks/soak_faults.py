"""The supervisor of the soak benchmark's table, and the faults that it injects."""

import json
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.servers import RtspServer, find_free_port

_TIMEOUT_S = 90.0
_WATCHDOG_S = 8.0


def wait_for_value[T](get_value: Callable[[], T], description: str) -> T:
    deadline_s = time.monotonic() + _TIMEOUT_S
    while not (value := get_value()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"no {description} within {_TIMEOUT_S:.0f} s")
        time.sleep(0.05)
    return value


def wait_until(condition: Callable[[], object], description: str) -> float:
    """Return the seconds that it took."""
    started_s = time.monotonic()
    wait_for_value(condition, description)
    return time.monotonic() - started_s


class SupervisedTable:
    """Restarts the table when it exits or misses its watchdog, as the systemd unit does."""

    def __init__(self, work_directory: Path, arguments: list[object]) -> None:
        self._port, self._is_stopping = find_free_port(), False
        self.announced: list[dict] = []
        self.start_count = 0
        self._log = (work_directory / "stderr.log").open("ab")
        self._notifications = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._notifications.bind(address := str(work_directory / "notify"))
        self._notifications.settimeout(0.2)
        self._environment = os.environ | {
            "NOTIFY_SOCKET": address,
            "WATCHDOG_USEC": str(round(_WATCHDOG_S * 1e6)),
        }
        self._command = [
            sys.executable,
            "-m",
            "benchmarks.soak_table",
            "deal",
            *map(str, arguments),
        ]
        self._command += ["--headless", "--json", "--metrics", str(self._port)]
        self._thread = threading.Thread(target=self._supervise)
        self._thread.start()

    def _supervise(self) -> None:
        while not self._is_stopping:
            with subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=self._environment,
                cwd=Path(__file__).parent.parent,
            ) as self.process:
                self.start_count += 1
                (reader := threading.Thread(target=self._read_rounds)).start()
                deadline_s = time.monotonic() + _TIMEOUT_S
                while self.process.poll() is None and time.monotonic() < deadline_s:
                    with suppress(TimeoutError):
                        is_stopping = self._notifications.recv(99) == b"STOPPING=1"
                        deadline_s = time.monotonic() + (_TIMEOUT_S if is_stopping else _WATCHDOG_S)
                self.process.kill()
                reader.join()

    def _read_rounds(self) -> None:
        for line in self.process.stdout:
            if line.endswith(b"\n"):
                self.announced.append(json.loads(line))

    def send_command(self, *command: object) -> None:
        self.process.stdin.write(json.dumps(command).encode() + b"\n")
        self.process.stdin.flush()

    def fetch_metrics(self) -> dict[str, float]:
        """An alarm's key is its subject. Empty while the table is down."""
        connection = HTTPConnection("127.0.0.1", self._port, timeout=5)
        try:
            connection.request("GET", "/metrics")
            families = text_string_to_metric_families(connection.getresponse().read().decode())
            return {
                sample.labels.get("subject", sample.name): sample.value
                for family in families
                for sample in family.samples
            }
        except OSError, HTTPException:
            return {}
        finally:
            connection.close()

    def is_healthy(self) -> bool:
        """The disk forecast is left out: it depends on the machine."""
        metrics = self.fetch_metrics()
        problems = {n for n in metrics if "_" not in n or n.endswith(("floor_errors", "loops"))}
        return bool(metrics.get("feltsight_frames_total")) and not any(
            metrics[name] for name in problems - {"disk"}
        )

    def close(self) -> None:
        self._is_stopping = True
        self.process.terminate()
        self._thread.join()
        self._notifications.close()
        self._log.close()


class FaultInjector:
    """Each `inject_` method yields the metric that must rise, or None, and then ends its fault."""

    def __init__(self, table, camera: RtspServer, database, data: Path, rng: random.Random) -> None:
        self._table, self._camera, self._database = table, camera, database
        self._data, self._rng = data, rng
        names = [name.removeprefix("inject_") for name in dir(self) if name.startswith("inject_")]
        self.names = [name for name in names if database or name != "database_crash"]

    def inject_stalled_server(self) -> Iterator[str | None]:
        self._camera.process.send_signal(signal.SIGSTOP)
        yield "camera 1"
        self._camera.process.send_signal(signal.SIGCONT)

    def inject_server_restart(self) -> Iterator[str | None]:
        self._camera.stop()
        yield "camera 1"
        self._camera.start()

    def inject_corrupt_packet(self) -> Iterator[str | None]:
        self._camera.corrupt_next.add(0)
        yield None

    def inject_timestamp_jump(self) -> Iterator[str | None]:
        self._camera.timestamp_offset_s += 3600
        yield None

    def inject_camera_exception(self) -> Iterator[str | None]:
        self._table.send_command("camera_exception")
        yield "camera 1"

    def inject_recognition_exception(self) -> Iterator[str | None]:
        self._table.send_command("recognition_exception")
        yield "recognition"

    def inject_unreadable_segment(self) -> Iterator[str | None]:
        def list_open_segments() -> list[Path]:
            """Of those that will stay open for some seconds more."""
            paths = self._data.glob("recordings/*/camera-1/*/*.mp4")
            links = Path(f"/proc/{self._table.process.pid}/fd").iterdir()
            young = {path for path in paths if 0 < time.time() - int(path.stem) / 1000 < 5}
            with suppress(OSError):
                return [path for link in links if (path := link.readlink()) in young]
            return []

        path = wait_for_value(list_open_segments, "open segment")[0]
        path.rename(hidden := self._data.parent / "hidden.mp4")
        path.mkdir()
        yield "recording"
        path.rmdir()
        hidden.rename(path)

    def inject_full_disk(self) -> Iterator[str | None]:
        pid, unlimited = self._table.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited))
        yield "recording"
        time.sleep(self._rng.uniform(0, 3))
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))

    def inject_clock_jump(self) -> Iterator[str | None]:
        self._table.send_command("clock", self._rng.choice((-400, 400)) * 86_400)
        yield "clock"
        time.sleep(self._rng.uniform(0, 3))
        self._table.send_command("clock", 0)

    def inject_database_crash(self) -> Iterator[str | None]:
        self._database.stop()
        yield "feltsight_floor_errors"
        self._database.start()

    def inject_kill(self) -> Iterator[str | None]:
        start_count = self._table.start_count
        time.sleep(self._rng.uniform(0, 1))
        self._table.process.kill()
        yield None
        wait_until(lambda: self._table.start_count > start_count, "restart")

    def inject_hang(self) -> Iterator[str | None]:
        start_count = self._table.start_count
        self._table.send_command("hang")
        yield None
        wait_until(lambda: self._table.start_count > start_count, "restart by the watchdog")

    def run_fault(self, name: str) -> tuple[float | None, float]:
        """Return the seconds until the alarm, and from the end of the fault until health."""
        with contextmanager(getattr(self, f"inject_{name}"))() as metric:
            alarm_s = metric and wait_until(
                lambda: self._table.fetch_metrics().get(metric), f"alarm for {name}"
            )
        return alarm_s, wait_until(self._table.is_healthy, f"recovery from {name}")
