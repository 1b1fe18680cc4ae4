"""Writes one camera's video as short fragmented MP4 files."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.video.reformatter import ColorRange

from ledger.data_directory import create_private_directory, open_private_file
from ledger.database import describe_error
from vision.geometry import Array
from vision.video.decoding import StreamFormat, TimedPacket
from vision.video.frame import Frame

log = logging.getLogger(__name__)
SEGMENT_S = 10.0
# Recording stops with this much space free, so that rounds can still be stored.
RESERVE_BYTES = 200_000_000
_RETRY_INTERVAL_S = 2.0
_TIME_BASE = Fraction(1, 90_000)
# Fragments reach the file twice a second, so a crash costs no more than that. With `delay_moov`
# the parameter sets can come from the first key frame, if the stream description lacks them.
_MP4_OPTIONS = {
    "movflags": "+frag_keyframe+empty_moov+delay_moov+default_base_moof",
    "frag_duration": "500000",
    "flush_packets": "1",
}
_ENCODER_OPTIONS = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "crf": "23",
    "g": "30",
    "threads": "1",
}
_COLORSPACE_BT601 = 6  # AVCOL_SPC_SMPTE170M, the matrix of OpenCV's conversion


def build_segment_name(reel: str, camera: int, start_ms: int) -> str:
    day = datetime.fromtimestamp(start_ms // 1000, UTC).date()
    return f"{reel}/camera-{camera + 1}/{day}/{start_ms}.mp4"


@dataclass(frozen=True)
class ClosedSegment:
    camera: int
    start_ms: int
    end_ms: int
    recovered: bool = False


class _OpenSegment:
    def __init__(
        self, path: Path, start_ms: int, start_s: float, stream_format: StreamFormat
    ) -> None:
        self.path, self.start_ms, self.stream_format = path, start_ms, stream_format
        self.start_s = self.end_s = start_s
        create_private_directory(path.parent)
        if shutil.disk_usage(path.parent).free < RESERVE_BYTES:
            raise OSError("the disk is full")
        self._file = open_private_file(path)
        self.container = av.open(self._file, "w", "mp4", container_options=_MP4_OPTIONS)
        self.first_pts_s = 0.0
        self.last_tick = -(2**62)

    def write_packet(self, timed_packet: TimedPacket) -> None:
        packet = av.Packet(bytes(timed_packet.packet))
        pts, dts = (
            round((time_s - self.first_pts_s) / _TIME_BASE)
            for time_s in (timed_packet.pts_s, timed_packet.dts_s)
        )
        packet.dts = self.last_tick = max(dts, self.last_tick + 1)
        packet.pts = max(pts, packet.dts)
        packet.duration = round(timed_packet.duration_s / _TIME_BASE)
        packet.time_base, packet.is_keyframe = _TIME_BASE, timed_packet.packet.is_keyframe
        packet.stream = self.container.streams[0]
        self.container.mux_one(packet)
        self.end_s = max(self.end_s, timed_packet.time_s)

    def close(self) -> None:
        with self._file:
            self.container.close()


class SegmentWriter:
    """Errors go to `error_message` and are not raised, so that they never stop the camera.

    Table time counts from `origin_ms`. Another thread may change it, which starts a new segment.
    """

    def __init__(
        self,
        root: Path,
        reel: str,
        camera: int,
        origin_ms: int,
        on_closed: Callable[[ClosedSegment], object],
    ) -> None:
        self._root, self._reel, self._camera, self._on_closed = root, reel, camera, on_closed
        self.origin_ms = self._segment_origin_ms = origin_ms
        self.error_message: str | None = None
        self.segment: _OpenSegment | None = None
        self._failed_s = -float("inf")
        # The segment before `segment`, and the key frame between them if it is not written there.
        self._previous: _OpenSegment | None = None
        self._boundary_packet: TimedPacket | None = None

    def _is_segment_due(self, time_s: float, stream_format: StreamFormat) -> bool:
        if not self.segment:
            return time_s - self._failed_s >= _RETRY_INTERVAL_S
        return (
            time_s - self.segment.start_s >= SEGMENT_S - 0.02
            or stream_format != self.segment.stream_format
            or self.origin_ms != self._segment_origin_ms
        )

    def _open_segment(self, time_s: float, stream_format: StreamFormat) -> _OpenSegment:
        self._close_previous()
        self._previous, self.segment = self.segment, None
        if self._previous:
            self._previous.end_s = min(time_s, self._previous.end_s + 1)
        self._segment_origin_ms = self.origin_ms
        start_ms = self._segment_origin_ms + round(time_s * 1000)
        path = self._root / build_segment_name(self._reel, self._camera, start_ms)
        self.segment = _OpenSegment(path, start_ms, time_s, stream_format)
        return self.segment

    @contextmanager
    def _catch_errors(self, time_s: float) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not (self.error_message or isinstance(error, OSError | av.FFmpegError)):
                log.exception("Recording failed")
            self.error_message, self._failed_s = describe_error(error), time_s
            self.close_segment()

    def write_packet(self, timed_packet: TimedPacket) -> None:
        time_s, stream_format = timed_packet.time_s, timed_packet.stream_format
        with self._catch_errors(time_s):
            if timed_packet.packet.is_keyframe and self._is_segment_due(time_s, stream_format):
                segment, template = (
                    self._open_segment(time_s, stream_format),
                    timed_packet.packet.stream,
                )
                assert template
                stream = segment.container.add_stream_from_template(template, opaque=True)
                stream.cctx.width, stream.cctx.height = stream_format.width, stream_format.height
                stream.time_base = _TIME_BASE
                stream.set_display_rotation(stream_format.rotation)
                segment.first_pts_s, self._boundary_packet = timed_packet.pts_s, timed_packet
            elif self.segment and timed_packet.pts_s < self.segment.first_pts_s:
                self._write_leading_packet(timed_packet)
                return
            else:
                self._close_previous()
            if self.segment:
                self.segment.write_packet(timed_packet)
                self.error_message = None

    def _write_leading_packet(self, timed_packet: TimedPacket) -> None:
        """In an open GOP, frames that follow a key frame in the stream are displayed before it.

        They refer to that key frame and to earlier frames, so only the previous segment can
        decode them. The key frame is therefore stored in both segments.
        """
        if self._previous:
            if self._boundary_packet:
                self._previous.write_packet(self._boundary_packet)
                self._boundary_packet = None
            self._previous.write_packet(timed_packet)

    def encode_frame(self, frame: Frame) -> None:
        height, width = (side // 2 * 2 for side in frame.luma.shape)
        stream_format = StreamFormat(width, height, 0)
        with self._catch_errors(frame.time_s):
            if self._is_segment_due(frame.time_s, stream_format):
                container = self._open_segment(frame.time_s, stream_format).container
                self._close_previous()
                stream = container.add_stream("libx264", 30, _ENCODER_OPTIONS)
                stream.cctx.width, stream.cctx.height = width, height
                stream.cctx.colorspace, stream.cctx.color_range = _COLORSPACE_BT601, ColorRange.MPEG
                stream.time_base = stream.cctx.time_base = _TIME_BASE
            if not (segment := self.segment):
                return
            planes: Array = cv2.cvtColor(frame.bgr[:height, :width], cv2.COLOR_BGR2YUV_I420)
            video_frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
            tick = round((frame.time_s - segment.start_s) / _TIME_BASE)
            video_frame.pts = segment.last_tick = max(tick, segment.last_tick + 1)
            video_frame.time_base, video_frame.colorspace = _TIME_BASE, _COLORSPACE_BT601
            segment.container.mux(segment.container.streams.video[0].encode(video_frame))
            segment.end_s, self.error_message = frame.time_s, None

    def _close_previous(self) -> None:
        segment, self._previous = self._previous, None
        if segment:
            # The fragments that were written stay readable, whatever fails here.
            with suppress(Exception):
                segment.close()
            end_ms = segment.start_ms + round((segment.end_s - segment.start_s) * 1000)
            self._on_closed(ClosedSegment(self._camera, segment.start_ms, end_ms))

    def close_segment(self) -> None:
        self._close_previous()
        self._previous, self.segment = self.segment, None
        self._close_previous()
