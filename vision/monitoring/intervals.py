"""Collects the intervals in which a camera could not be read."""

from dataclasses import dataclass, replace

from vision.monitoring.events import CameraShifted, CameraStatusChanged


@dataclass(frozen=True)
class UnreadableInterval:
    """`camera` is a zero-based index. `end_s` is None if the camera has not recovered."""

    camera: int
    start_s: float
    end_s: float | None
    cause: str


class UnreadableIntervals:
    """Pass `add_event` as a pipeline's `on_camera_event`; `intervals` is in order of detection."""

    def __init__(self) -> None:
        self.intervals: list[UnreadableInterval] = []
        self._open_indices: dict[int, int] = {}

    def add_event(self, event: CameraStatusChanged | CameraShifted) -> None:
        if not isinstance(event, CameraStatusChanged):
            return
        start_s = event.time_s if event.since_s is None else event.since_s
        if (index := self._open_indices.pop(event.camera, None)) is not None:
            self.intervals[index] = replace(self.intervals[index], end_s=event.time_s)
            start_s = event.time_s
        if event.fault:
            self._open_indices[event.camera] = len(self.intervals)
            self.intervals.append(UnreadableInterval(event.camera, start_s, None, event.fault))
