"""Decodes the recordings of several cameras in sync, on a worker thread."""

import math
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from PyQt6.QtGui import QImage

from engine.errors import InputError
from vision.video.file_sources import VideoSegment, read_segments
from vision.video.frame import Frame, Frames
from widgets.controls import to_qimage

_MAX_FORWARD_DECODE_S = 1.5
# A frame older than this precedes a gap in the recording, and is not displayed.
_MAX_FRAME_AGE_S = 2.0
_TIME_TOLERANCE_S = 1e-4
# About 30 frames at 1080p. Reverse play decodes from a key frame once for each full buffer.
_MAX_BUFFERED_PIXELS = 64_000_000


class _CameraCursor:
    """A position in one camera's recording, with a buffer of the frames that precede it."""

    def __init__(self, camera_index: int, segments: Sequence[VideoSegment]) -> None:
        self._camera_index = camera_index
        self.segments = self._opened_segments = segments
        self._stream: Frames | None = None
        self._buffer = deque[Frame]()
        self._buffer_start_s = math.inf
        self.frame: Frame | None = None
        self.next_frame: Frame | None = None
        self._cached_image: tuple[Frame, QImage] | None = None

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _needs_reopening(self, time_s: float) -> bool:
        if time_s < self._buffer_start_s:
            return True
        end_s = self._buffer[-1].time_s if self._buffer else self._buffer_start_s
        if self._stream is None:
            # The stream has ended, but a live recording may have grown since.
            return time_s >= end_s and self.segments is not self._opened_segments
        return time_s > end_s + _MAX_FORWARD_DECODE_S

    def _decode_past(self, time_s: float) -> None:
        while self._stream and not (self._buffer and self._buffer[-1].time_s > time_s):
            try:
                frame = next(self._stream)
            except StopIteration, InputError:
                self.close()
                return
            self._buffer.append(frame)
            self._buffer_start_s = min(self._buffer_start_s, frame.time_s)
            if len(self._buffer) > max(2, _MAX_BUFFERED_PIXELS / frame.luma.size):
                self._buffer.popleft()
                self._buffer_start_s = self._buffer[0].time_s

    def seek_to(self, time_s: float) -> QImage | None:
        """Return the frame that is current at `time_s`, or None if there is no video then."""
        time_s += _TIME_TOLERANCE_S
        if self._needs_reopening(time_s):
            self.close()
            self._buffer.clear()
            self._opened_segments, self._buffer_start_s = self.segments, time_s
            self._stream = read_segments(self._camera_index, self._opened_segments, time_s)
        self._decode_past(time_s)
        self.frame = next((f for f in reversed(self._buffer) if f.time_s <= time_s), None)
        self.next_frame = next((f for f in self._buffer if f.time_s > time_s), None)
        if not self.frame or time_s - self.frame.time_s > _MAX_FRAME_AGE_S:
            return None
        if not self._cached_image or self._cached_image[0] is not self.frame:
            # Convert a copy, so that the buffered frame does not cache its BGR image.
            self._cached_image = self.frame, to_qimage(replace(self.frame).bgr)
        return self._cached_image[1]


@dataclass(frozen=True)
class DecodedFrameSet:
    """Each camera's image (None where it has no video) and its capture time."""

    time_s: float
    images: list[QImage | None]
    frame_times_s: list[float]


class PlaybackDecoder:
    """Only the latest request is served, so that scrubbing never builds a queue."""

    def __init__(self, segments_by_camera: Sequence[Sequence[VideoSegment]]) -> None:
        self._cursors = [_CameraCursor(*camera) for camera in enumerate(segments_by_camera)]
        self._pending_request: Callable[[], float] | None = None
        self._condition, self._is_closed = threading.Condition(), False
        self.frame_set: DecodedFrameSet | None = None
        threading.Thread(target=self._run_thread, name="playback", daemon=True).start()

    def update_segments(self, segments_by_camera: Sequence[Sequence[VideoSegment]]) -> None:
        """Replace the segments of a recording that is still growing."""
        for cursor, segments in zip(self._cursors, segments_by_camera, strict=True):
            cursor.segments = segments

    def seek_to(self, time_s: float) -> None:
        self._submit_request(lambda: time_s)

    def step_frame(self, forward: bool) -> None:
        """Move by one frame of the first camera that has video."""

        def get_adjacent_time() -> float:
            current_s = self.frame_set.time_s if self.frame_set else 0.0
            cursor = next((cursor for cursor in self._cursors if cursor.frame), None)
            if cursor and cursor.frame and not forward:
                cursor.seek_to(cursor.frame.time_s - 0.002)
                return cursor.frame.time_s if cursor.frame else current_s
            return cursor.next_frame.time_s if cursor and cursor.next_frame else current_s

        self._submit_request(get_adjacent_time)

    def close(self) -> None:
        self._is_closed = True
        self.seek_to(0)

    def _submit_request(self, get_target_time: Callable[[], float]) -> None:
        with self._condition:
            self._pending_request = get_target_time
            self._condition.notify()

    def _run_thread(self) -> None:
        with ThreadPoolExecutor(len(self._cursors)) as executor:
            while True:
                with self._condition:
                    get_target_time = self._condition.wait_for(lambda: self._pending_request)
                    self._pending_request = None
                if self._is_closed or not get_target_time:
                    break
                time_s = get_target_time()
                times_s = [time_s] * len(self._cursors)
                images = list(executor.map(_CameraCursor.seek_to, self._cursors, times_s))
                frame_times_s = [
                    cursor.frame.time_s if cursor.frame and image else time_s
                    for cursor, image in zip(self._cursors, images, strict=True)
                ]
                self.frame_set = DecodedFrameSet(time_s, images, frame_times_s)
        for cursor in self._cursors:
            cursor.close()
