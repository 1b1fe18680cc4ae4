"""`feltsight deal`."""

import logging
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from engine.errors import InputError
from feltsight.commands.audit import check_source_count
from feltsight.context import open_ledger, print_warning, require_display
from feltsight.output import announce_round
from rounds.table_config import TableConfig, load_table_config
from service.table.power import inhibit_idle
from service.table.table_service import TableService
from service.table.watchdog import feed_watchdog
from vision.profile.schema import Camera
from vision.video.camera_secrets import may_hold_secret
from vision.video.file_sources import open_footage, throttle_to_realtime
from vision.video.footage import arrange_footage
from vision.video.frame import FrameStream
from vision.video.live_sources import is_live, open_live_stream
from vision.video.rtsp_camera import resolve_certificate_path

log = logging.getLogger(__name__)


def _select_cameras(table: Path, config: TableConfig, sources: Sequence[str]) -> list[Camera]:
    check_source_count(table, config, sources)
    if any(may_hold_secret(camera.source or "") for camera in config.profile.cameras):
        print_warning(f"{table} may hold a camera's password; saving it in `calibrate` removes it")
    return [
        resolve_certificate_path(camera, table.parent).model_copy(update={"source": source})
        for camera, source in zip(config.profile.cameras, sources, strict=True)
    ]


def _start_forwarding(stack: ExitStack, service: TableService) -> Callable[[], list[str]]:
    """Return a function that lists what cannot be reached."""
    if not service.ledger.directory.floor.exists():
        return list
    from service.floor.forwarder import Forwarder

    forwarder = Forwarder(service.ledger, lambda: list(service.alarms.values()))
    stack.enter_context(forwarder)
    return lambda: list(forwarder.errors.values())


def _run_headless(service: TableService, stream: FrameStream, live: bool) -> None:
    stop_event = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop_event.set())
    try:
        with closing(stream):
            for frame in stream:
                service.process_frame(frame)
                if stop_event.is_set():
                    break
    finally:
        if not live:
            service.finish_round()


def run_deal(
    table: Path,
    source_overrides: Sequence[str],
    data: Path | None,
    headless: bool,
    windowed: bool,
    as_json: bool,
    metrics: str | None = None,
    players_screen: bool = False,
) -> None:
    config = load_table_config(table)
    sources = source_overrides or [c.source for c in config.profile.cameras if c.source]
    if live := all(map(is_live, sources)):
        cameras = _select_cameras(table, config, sources)
    elif any(is_live(source) or "://" in source for source in sources):
        raise InputError(
            "sources must all be cameras (a number or an rtsp:// URL), or all be files"
        )
    else:
        paths = [(Path() if source_overrides else table.parent) / source for source in sources]
        footage = arrange_footage(config.profile, paths, print_warning)
    if not headless:
        require_display("; add --headless to print the rounds")
    if metrics:
        from service.table.metrics import parse_listen_address, serve_metrics

        metrics_address = parse_listen_address(metrics)
    with ExitStack() as stack:
        ledger = stack.enter_context(open_ledger(data, "deal"))
        service = stack.enter_context(
            TableService(ledger, config, partial(announce_round, as_json), live=live)
        )
        for notice in service.notices:
            log.warning("%s", notice)
        get_floor_errors = _start_forwarding(stack, service)
        if metrics:
            stack.enter_context(serve_metrics(metrics_address, service, get_floor_errors))
        if live:
            stack.enter_context(inhibit_idle(has_screen=not headless))
            stream = open_live_stream(cameras, service.video_sinks, service.started_monotonic_s)
        else:
            stream = open_footage(footage, service.video_sinks)
        stack.enter_context(feed_watchdog(service.heartbeats))
        if headless:
            _run_headless(service, stream, live)
        else:
            from dealer_ui.app import show_table

            paced_stream = stream if live else throttle_to_realtime(stream)
            show_table(service, paced_stream, live, not windowed, players_screen)
