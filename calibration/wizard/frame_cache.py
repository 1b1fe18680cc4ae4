"""Caches the latest frame of each of the wizard's sources."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from calibration.image_quality import downscale_for_flicker
from engine.errors import InputError
from vision.geometry import Array
from vision.profile.schema import Camera
from vision.video.file_sources import (
    VideoSegment,
    is_photo,
    merge_streams,
    read_duration_s,
    read_segments,
)
from vision.video.frame import CameraOutage, Frame, Frames, FrameStream
from vision.video.live_sources import is_live

StreamOpener = Callable[[Sequence[Camera]], FrameStream]
_FLICKER_HISTORY = 20
_LOOP_PAUSE_S = 0.1
_STOP_TIMEOUT_S = 6.0


def list_usb_cameras(devices: Path = Path("/sys/class/video4linux")) -> dict[str, str]:
    """Return the device path and product name of each Video4Linux camera."""
    return {
        f"/dev/{device.name}": (device / "name").read_text(errors="replace").strip()
        for device in sorted(devices.glob("video*"))
        # A camera's other device nodes carry metadata, not frames.
        if (device / "index").read_text().strip() == "0"
    }


class FrameCache:
    """Reads live cameras through `open_stream`, or plays recordings in a loop.

    `duration_s` is 0 unless the sources are videos, which can be paused and scrubbed.
    """

    def __init__(self, cameras: Sequence[Camera], open_stream: StreamOpener) -> None:
        self.latest_frames: list[Frame | None] = [None] * len(cameras)
        self.errors = [""] * len(cameras)
        self.position_s = self.duration_s = 0.0
        self.is_paused = self._is_stopping = False
        self._seek_request_s: float | None = None
        self._thumbnails = [deque[Array](maxlen=_FLICKER_HISTORY) for _ in cameras]
        self._condition = threading.Condition()
        self._thread = threading.Thread(
            target=self._read_sources, args=(list(cameras), open_stream), daemon=True
        )
        self._thread.start()

    def _read_sources(self, cameras: Sequence[Camera], open_stream: StreamOpener) -> None:
        sources = [camera.source for camera in cameras if camera.source]
        if not sources or len(sources) < len(cameras):
            return
        try:
            if all(map(is_live, sources)):
                with closing(open_stream(cameras)) as stream:
                    for item in takewhile(lambda _: not self._is_stopping, stream):
                        self._store_item(item)
            elif any(is_live(source) or "://" in source for source in sources):
                raise InputError("The sources must all be cameras (USB or rtsp://), or all files.")
            else:
                self._loop_recordings([Path(source) for source in sources])
        except InputError as error:
            self.latest_frames, self.errors = [None] * len(cameras), [str(error)] * len(cameras)

    def _loop_recordings(self, paths: Sequence[Path]) -> None:
        self.duration_s = max((read_duration_s(p) for p in paths if not is_photo(p)), default=0.0)
        while not self._is_stopping:
            with self._condition:
                start_s, self._seek_request_s = self._seek_request_s or 0.0, None
            cameras = [read_segments(n, [VideoSegment(p)], start_s) for n, p in enumerate(paths)]
            with closing(merge_streams(cameras)) as frames:
                self._play_frames(frames, start_s)
            self._wait_until(time.monotonic() + _LOOP_PAUSE_S)

    def _play_frames(self, frames: Frames, start_s: float) -> None:
        """Store `frames` from `start_s` at their own rate, until a seek or a stop."""
        pending_cameras = set(range(len(self.latest_frames)))
        self.position_s, due_s = start_s, time.monotonic()
        for frame in frames:
            # Every camera shows the new position before a pause takes effect.
            if frame.time_s >= start_s and frame.camera not in pending_cameras:
                due_s = max(due_s + frame.time_s - self.position_s, time.monotonic())
                self._wait_until(due_s, can_pause=not pending_cameras)
            if self._is_interrupted():
                return
            if frame.time_s >= start_s:
                pending_cameras.discard(frame.camera)
                self._store_item(frame)
                self.position_s = frame.time_s

    def _is_interrupted(self) -> bool:
        return self._is_stopping or self._seek_request_s is not None

    def _wait_until(self, due_s: float, can_pause: bool = True) -> None:
        """Wait for the monotonic time `due_s` and the end of any pause, or for an interruption."""
        with self._condition:
            self._condition.wait_for(self._is_interrupted, due_s - time.monotonic())
            if can_pause:
                self._condition.wait_for(lambda: self._is_interrupted() or not self.is_paused)

    def set_paused(self, is_paused: bool) -> None:
        with self._condition:
            self.is_paused = is_paused
            self._condition.notify()

    def seek_to(self, time_s: float) -> None:
        with self._condition:
            self._seek_request_s = self.position_s = time_s
            self._condition.notify()

    def _store_item(self, item: Frame | CameraOutage) -> None:
        if isinstance(item, CameraOutage):
            self.latest_frames[item.camera] = None
            self.errors[item.camera] = (
                f"Camera {item.camera + 1} delivers no frames ({item.cause}). "
                "Check its cable, or its address and password."
            )
        else:
            self.latest_frames[item.camera], self.errors[item.camera] = item, ""
            self._thumbnails[item.camera].append(downscale_for_flicker(item.luma))

    def get_frames(self) -> list[Frame]:
        """Return one frame per camera with the current time, or [] if a camera has none."""
        frames = [replace(frame, time_s=time.monotonic()) for frame in self.latest_frames if frame]
        return frames if len(frames) == len(self.latest_frames) else []

    def get_thumbnails(self, camera: int) -> list[Array]:
        return list(self._thumbnails[camera].copy())

    def stop_reading(self) -> None:
        self._is_stopping = True
        self.set_paused(False)
        self._thread.join(_STOP_TIMEOUT_S)
