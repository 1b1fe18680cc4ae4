"""`feltsight watch`."""

import itertools
import signal
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from engine.errors import InputError
from engine.registry import load_rules, resolve_rules_path
from feltsight.context import print_warning, require_display
from feltsight.output import announce_round
from rounds.inferred.assembly import InferredRound
from rounds.inferred.results import build_inferred_record, number_seats
from rounds.inferred.session import InferredSession
from vision.profile.schema import Camera
from vision.video.camera_secrets import redact_url
from vision.video.file_sources import VideoSegment, open_footage, throttle_to_realtime
from vision.video.frame import CameraOutage, FrameStream
from vision.video.live_sources import is_live, open_live_stream


def _open_source(source: str) -> FrameStream:
    """Yield the first frame twice, so that the caller can take one to test the source."""
    if is_live(source):
        stream = open_live_stream([Camera(source=source)])
    else:
        stream = open_footage([[VideoSegment(Path(source))]])
    with closing(stream):
        first = next(stream, None)
        if first is None or isinstance(first, CameraOutage):
            cause = first.cause if first else "no frames"
            raise InputError(
                f"cannot read {'camera ' * is_live(source)}{redact_url(source)} ({cause}); "
                "give a camera's number, an RTSP URL, a video or a photo"
            )
        yield first
        yield first
        yield from stream


def _run_headless(
    session: InferredSession, stream: FrameStream, on_round: Callable[[InferredRound], object]
) -> None:
    stopped, outage_message = threading.Event(), ""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stopped.set())
    with closing(stream):
        for item in itertools.takewhile(lambda _: not stopped.is_set(), stream):
            if isinstance(item, CameraOutage):
                if str(item) != outage_message:
                    print_warning(outage_message := str(item))
                continue
            outage_message = ""
            session.process_frame(item)
            for round_ in session.take_finished_rounds():
                on_round(round_)


def _show_window(
    session: InferredSession, stream: FrameStream, on_round: Callable[[InferredRound], object]
) -> None:
    from dealer_ui.watch_window import WatchWindow
    from dealer_ui.watch_worker import WatchWorker
    from widgets.application import get_application

    application, worker = get_application(), WatchWorker(session, stream, on_round)
    window = WatchWindow(worker)
    window.show()
    worker.start_threads()
    application.exec()
    worker.stop_threads()


def run_watch(source: str, rules_name: str, headless: bool, as_json: bool) -> None:
    session = InferredSession(load_rules(resolve_rules_path(rules_name)))
    round_count = 0

    def print_round(round_: InferredRound) -> None:
        nonlocal round_count
        round_count += 1
        record = build_inferred_record(session.rules, round_count, round_, number_seats(round_))
        announce_round(as_json, record)

    if not headless:
        require_display("; add --headless to print the rounds")
    stream = _open_source(source)
    next(stream)
    if headless:
        _run_headless(session, stream, print_round)
    else:
        _show_window(
            session, stream if is_live(source) else throttle_to_realtime(stream), print_round
        )
    for round_ in session.get_rounds():
        print_round(round_)
    if not round_count:
        print_warning("no face-up card was found")
