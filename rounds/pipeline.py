"""Connects camera processors to a table session, for live play, the demo and audits."""

from collections.abc import Callable, Iterable, Iterator

from rounds.report import RoundReport
from rounds.session import TableSession
from rounds.table_config import TableConfig
from vision.monitoring.events import CameraEvent, CameraShifted, CameraStatusChanged, FrameGap
from vision.monitoring.table_processor import TableProcessor
from vision.video.frame import CameraOutage, Frame
from vision.zones.tracker import ZoneObservation

CameraEventCallback = Callable[[CameraStatusChanged | CameraShifted], object]


def apply_camera_events(
    session: TableSession,
    time_s: float,
    events: Iterable[CameraEvent],
    on_camera_event: CameraEventCallback,
) -> None:
    """Apply one frame's events to `session`, then advance its time to `time_s`."""
    for event in events:
        match event:
            case ZoneObservation():
                session.apply_observation(event)
            case FrameGap(zones=zones):
                session.interrupt_observation(zones)
            case CameraStatusChanged(fault=str(), zones=zones) if zones:
                session.interrupt_observation(zones, event.since_s)
                on_camera_event(event)
            case _:
                on_camera_event(event)
    session.advance_time(time_s)


class Pipeline:
    """`session` may be replaced between frames by one that has the same profile."""

    def __init__(
        self,
        session: TableSession,
        on_camera_event: CameraEventCallback = lambda _: None,
        is_live: bool = False,
    ) -> None:
        """`on_camera_event` is called for each camera fault, recovery and shift."""
        self.session, self._on_camera_event = session, on_camera_event
        self._is_live = is_live
        self.reset_cameras()

    def reset_cameras(self) -> None:
        """Discard all that was learned from the frames, as after an error in processing one."""
        self._processor = TableProcessor(self.session.config.profile, self._is_live)

    def process_frame(self, frame: Frame | CameraOutage) -> None:
        self.apply_events(frame.time_s, self.detect_events(frame))

    def detect_events(self, frame: Frame | CameraOutage) -> Iterator[CameraEvent]:
        return self._processor.process_frame(frame)

    def apply_events(self, time_s: float, events: Iterable[CameraEvent]) -> None:
        apply_camera_events(self.session, time_s, events, self._on_camera_event)


def iterate_rounds(
    config: TableConfig,
    stream: Iterable[Frame | CameraOutage],
    on_camera_event: CameraEventCallback = lambda _: None,
) -> Iterator[RoundReport]:
    """Yield each round in `stream` when it ends."""
    pipeline = Pipeline(session := TableSession(config), on_camera_event)
    for frame in stream:
        pipeline.process_frame(frame)
        yield from session.take_finished()
    session.finish_round()
    yield from session.take_finished()
