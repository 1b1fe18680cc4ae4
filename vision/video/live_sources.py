"""A stream of frames from live cameras, which reconnects to any that fails."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing

import av

from engine.errors import InputError
from vision.profile.schema import Camera
from vision.video.decoding import VideoSink
from vision.video.frame import CameraOutage, Frame, FrameStream
from vision.video.rtsp_camera import NETWORK_TIMEOUT_S, read_rtsp_frames
from vision.video.usb_camera import read_usb_frames

_FRAME_TIMEOUT_S = 1.2
_FIRST_FRAME_TIMEOUT_S = 5.0
_MAX_RETRY_DELAY_S = 4.0


def is_live(source: str) -> bool:
    return bool(re.match(r"(?i)rtsps?://|/dev/v|[0-9]+$", source))


def _describe_camera_error(error: Exception) -> str:
    """The full text of an error can contain the URL, including the password."""
    match error:
        case av.ExitError():
            return "no answer"
        case av.FFmpegError():
            return str(error.strerror)
        case InputError():
            return str(error)
    return f"its driver or decoder failed with {type(error).__module__}.{type(error).__name__}"


class LatestFrameBuffer:
    """One thread reads each camera and keeps only its latest frame, which bounds latency."""

    def __init__(self, get_time_s: Callable[[], float]) -> None:
        self.stop_event = threading.Event()
        self.error_messages: dict[int, str] = {}
        self._get_time_s, self._condition = get_time_s, threading.Condition()
        self._latest_frames: dict[int, Frame] = {}

    def read_camera(self, camera_index: int, camera: Camera, sink: VideoSink | None) -> None:
        """Read until `stop_event` is set. After any error, reconnect with exponential backoff."""
        read_frames = read_rtsp_frames if "://" in (camera.source or "") else read_usb_frames
        failure_count = 0
        while not self.stop_event.wait(min(0.25 * (2**failure_count - 1), _MAX_RETRY_DELAY_S)):
            failure_count, message = min(failure_count + 1, 6), "no image"
            try:
                with closing(read_frames(camera_index, camera, self._get_time_s, sink)) as frames:
                    for frame in frames:
                        if self.stop_event.is_set():
                            return
                        failure_count = 1
                        self.error_messages.pop(camera_index, None)
                        with self._condition:
                            self._latest_frames[camera_index] = frame
                            self._condition.notify()
            except Exception as error:
                message = _describe_camera_error(error)
            self.error_messages[camera_index] = message

    def take_frames(self) -> list[Frame]:
        with self._condition:
            self._condition.wait_for(lambda: self._latest_frames, timeout=0.05)
            frames, self._latest_frames = self._latest_frames, {}
        return sorted(frames.values(), key=lambda frame: frame.time_s)

    def has_frame(self, camera_index: int) -> bool:
        return camera_index in self._latest_frames


def open_live_stream(
    cameras: Sequence[Camera], sinks: Sequence[VideoSink] = (), start: float | None = None
) -> FrameStream:
    """Yield frames as they arrive, and repeated outages for a camera that delivers none.

    Times count from `start` on the monotonic clock, or from now.
    """
    origin = time.monotonic() if start is None else start

    def get_time_s() -> float:
        return time.monotonic() - origin

    buffer = LatestFrameBuffer(get_time_s)
    threads = [
        threading.Thread(
            target=buffer.read_camera, args=(n, camera, sinks[n] if sinks else None), daemon=True
        )
        for n, camera in enumerate(cameras)
    ]
    # A stream's first frame needs a key frame.
    deadlines_s = [get_time_s() + _FIRST_FRAME_TIMEOUT_S] * len(cameras)
    for thread in threads:
        thread.start()
    try:
        while True:
            for frame in buffer.take_frames():
                deadlines_s[frame.camera] = frame.time_s + _FRAME_TIMEOUT_S
                yield frame
            for camera_index, deadline_s in enumerate(deadlines_s):
                cause = buffer.error_messages.get(camera_index)
                if (cause or get_time_s() > deadline_s) and not buffer.has_frame(camera_index):
                    yield CameraOutage(camera_index, get_time_s(), cause or "no image")
    finally:
        buffer.stop_event.set()
        for thread in threads:
            thread.join(NETWORK_TIMEOUT_S + 1)
