"""Serves a table's Prometheus metrics and health check. Neither reveals a card or a wager."""

import json
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from engine.errors import InputError
from service.table.alarms import AlarmKind, AlarmSubject
from service.table.table_service import TableService

_REQUEST_TIMEOUT_S = 3.0


def parse_listen_address(text: str) -> tuple[str, int]:
    """Parse "PORT" or "HOST:PORT". The default host is loopback."""
    host, _, port = text.strip().rpartition(":")
    if not (port.isdecimal() and len(port) < 6 and 0 < int(port) < 65536):
        raise InputError(f"--metrics {text}: expected PORT or HOST:PORT, with a port of 1 to 65535")
    return host or "127.0.0.1", int(port)


class _TableCollector(Collector):
    def __init__(self, service: TableService, get_floor_errors: Callable[[], list[str]]) -> None:
        self._service, self._get_floor_errors = service, get_floor_errors

    def collect(self) -> Iterator[Metric]:
        service, counters = self._service, self._service.counters
        cameras = range(len(service.initial_config.profile.cameras))
        frames = CounterMetricFamily("feltsight_frames", "Frames analysed.", labels=["camera"])
        for index in cameras:
            frames.add_metric([str(index + 1)], counters.frame_counts[index])
        yield frames
        subjects = [AlarmSubject(kind) for kind in AlarmKind if kind is not AlarmKind.CAMERA]
        subjects += [AlarmSubject(AlarmKind.CAMERA, index) for index in cameras]
        alarms = GaugeMetricFamily("feltsight_alarm", "1 while it is active.", labels=["subject"])
        for subject in map(str, subjects):
            alarms.add_metric([subject], subject in service.alarms)
        yield alarms
        for name, description, value in (
            ("processing_seconds", "Time spent analysing frames.", counters.processing_s),
            ("recognition_errors", "Exceptions in recognition.", counters.error_count),
            ("rounds", "Finished rounds stored.", counters.round_count),
            (
                "unsure_seats",
                "Seats that were unsure at a round's end.",
                counters.unsure_seat_count,
            ),
        ):
            yield CounterMetricFamily(f"feltsight_{name}", description, value)
        free_bytes = shutil.disk_usage(service.ledger.directory.path).free
        for name, description, value in (
            ("disk_free_bytes", "Free space for the data directory.", free_bytes),
            ("floor_errors", "Unreachable: centre and archive.", len(self._get_floor_errors())),
            ("stalled_loops", "Loops without progress.", len(service.heartbeats.list_stalled())),
        ):
            yield GaugeMetricFamily(f"feltsight_{name}", description, value)


@contextmanager
def serve_metrics(
    address: tuple[str, int],
    service: TableService,
    get_floor_errors: Callable[[], list[str]] = list,
) -> Iterator[None]:
    """Serve `/metrics` and `/health` at `address` until the block ends."""
    registry = CollectorRegistry()
    registry.register(_TableCollector(service, get_floor_errors))
    ProcessCollector(registry=registry)

    class RequestHandler(BaseHTTPRequestHandler):
        timeout = _REQUEST_TIMEOUT_S

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    self._respond(
                        HTTPStatus.OK, CONTENT_TYPE_PLAIN_0_0_4, generate_latest(registry)
                    )
                case "/health":
                    alarms, stalled = service.alarms, service.heartbeats.list_stalled()
                    is_healthy = not (alarms or stalled)
                    body = {"ok": is_healthy, "alarms": alarms, "stalled": stalled}
                    status = HTTPStatus.OK if is_healthy else HTTPStatus.SERVICE_UNAVAILABLE
                    self._respond(status, "application/json", json.dumps(body).encode())
                case _:
                    self.send_error(HTTPStatus.NOT_FOUND)

        def _respond(self, status: HTTPStatus, content_type: str, content: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(address, RequestHandler)
    except OSError as error:
        raise InputError(f"--metrics {address[0]}:{address[1]}: {error.strerror}") from error
    with server:
        threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
