"""Decodes a video stream into frames, and passes its packets to a recorder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, Colorspace

from vision.video.frame import Frame
from vision.video.timestamps import TimestampRepairer

_COPIED_CODECS = "h264", "hevc"
# These formats have decoding timestamps but no presentation timestamps.
_FORMATS_WITHOUT_PTS = *_COPIED_CODECS, "avi"
_UNSPECIFIED_COLORSPACE = 2
_MAX_STANDARD_DEFINITION_ROWS = 576
# H.264 and H.265 reorder at most 16 frames, so a packet that waits longer yields no frame.
_MAX_PENDING_PACKETS = 40
_MAX_CONSECUTIVE_DEMUX_ERRORS = 100
# 20 s at 30 frames a second: longer than any usable key frame interval.
_MAX_LIVE_PACKETS_WITHOUT_FRAME = 600


@dataclass(frozen=True)
class StreamFormat:
    """Known only after a frame is decoded: a stream's description may omit it, or be outdated."""

    width: int
    height: int
    rotation: int


@dataclass(frozen=True)
class TimedPacket:
    """`pts_s` and `dts_s` are repaired stream times. `time_s` is table time."""

    packet: av.Packet[av.VideoStream]
    pts_s: float
    dts_s: float
    duration_s: float
    time_s: float
    stream_format: StreamFormat


class VideoSink(Protocol):
    """One camera's recorder. It is called on the thread that reads the camera."""

    def write_packet(self, timed_packet: TimedPacket) -> None: ...

    def encode_frame(self, frame: Frame) -> None: ...

    def close_segment(self) -> None:
        """Called when the stream ends or disconnects."""


def _is_bt709(video_frame: av.VideoFrame) -> bool:
    if video_frame.format.is_rgb:
        return False  # `reformat` converts RGB with BT.601.
    if video_frame.colorspace == _UNSPECIFIED_COLORSPACE:
        return min(video_frame.width, video_frame.height) > _MAX_STANDARD_DEFINITION_ROWS
    return video_frame.colorspace == Colorspace.ITU709


def to_frame(camera: int, time_s: float, video_frame: av.VideoFrame) -> Frame:
    quarter_turns, is_bt709 = round(video_frame.rotation / 90) % 4, _is_bt709(video_frame)
    if video_frame.format.name not in ("yuv420p", "yuvj420p"):
        video_frame = video_frame.reformat(format="yuv420p")
    planes = [
        np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[
            : plane.height, : plane.width
        ]
        for plane in video_frame.planes
    ]
    if quarter_turns:
        planes = [np.ascontiguousarray(np.rot90(plane, quarter_turns)) for plane in planes]
    return Frame.from_yuv(
        camera, time_s, planes, is_bt709, video_frame.color_range == ColorRange.JPEG
    )


@dataclass
class _PendingPacket:
    packet: av.Packet[av.VideoStream]
    original_pts: int | None
    dts_s: float | None = None
    frame_times: tuple[float, float] | None = None  # stream time and table time


class _PacketQueue:
    """Holds each packet until its frame is decoded, then records it with that frame's time.

    A packet's own timestamps may be missing or wrong, and can be repaired only in display order.
    """

    def __init__(self, sink: VideoSink) -> None:
        self._sink = sink
        self._pending: dict[int, _PendingPacket] = {}
        self._next_index = 0
        self._last_times: tuple[float, float] | None = None
        self._stream_format: StreamFormat | None = None

    def add_packet(self, packet: av.Packet[av.VideoStream]) -> None:
        """Replace `packet.pts` with an index, which the decoder copies to the packet's frame."""
        self._pending[self._next_index] = _PendingPacket(packet, packet.pts)
        packet.pts, self._next_index = self._next_index, self._next_index + 1

    def get_original_pts(self, video_frame: av.VideoFrame) -> int | None:
        pending = self._find_pending(video_frame)
        return pending.original_pts if pending else None

    def _find_pending(self, video_frame: av.VideoFrame) -> _PendingPacket | None:
        return None if video_frame.pts is None else self._pending.get(video_frame.pts)

    def set_frame_times(self, video_frame: av.VideoFrame, stream_s: float, time_s: float) -> None:
        self._last_times = stream_s, time_s
        self._stream_format = StreamFormat(
            video_frame.width, video_frame.height, video_frame.rotation
        )
        if pending := self._find_pending(video_frame):
            pending.frame_times = self._last_times

    def write_packets(self, interval_s: float, flush: bool = False) -> None:
        """Call after each packet is decoded. With `flush`, write the undecoded packets too."""
        if not (self._last_times and self._stream_format):
            if len(self._pending) > _MAX_LIVE_PACKETS_WITHOUT_FRAME:
                del self._pending[next(iter(self._pending))]
            return
        # A packet's decoding time is the time of the frame that the decoder put out for it.
        undated = [pending for pending in self._pending.values() if pending.dts_s is None]
        for age, pending in enumerate(reversed(undated)):
            pending.dts_s = self._last_times[0] - age * interval_s
        for index, pending in list(self._pending.items()):
            if not (flush or pending.frame_times or len(self._pending) > _MAX_PENDING_PACKETS):
                return
            del self._pending[index]
            assert pending.dts_s is not None
            stream_offset_s = self._last_times[1] - self._last_times[0]
            pts_s, time_s = pending.frame_times or (pending.dts_s, pending.dts_s + stream_offset_s)
            self._sink.write_packet(
                TimedPacket(
                    pending.packet, pts_s, pending.dts_s, interval_s, time_s, self._stream_format
                )
            )


def _demux_packets(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[av.Packet[av.VideoStream]]:
    """Yield the packets of `stream`, resuming after damaged container data."""
    error_count = 0
    while True:
        try:
            for packet in container.demux(stream):
                error_count = 0
                yield packet
            return
        except av.InvalidDataError:
            error_count += 1
            if error_count > _MAX_CONSECUTIVE_DEMUX_ERRORS:
                raise


def decode_frames(
    container: InputContainer,
    camera: int,
    clock: Callable[[float], float],
    sink: VideoSink | None,
) -> Iterator[Frame]:
    """Yield the frames of the first video stream, skipping packets that cannot be decoded.

    `clock` maps a frame's repaired stream time, in seconds, to table time. Raises the decoder's
    last error if no frame at all could be decoded.
    """
    stream, format_name = container.streams.video[0], container.format.name
    if not stream.cctx:
        raise av.error.DecoderNotFoundError(0, "its codec is not supported")
    time_base, is_live = float(stream.time_base), format_name == "rtsp"
    repairer = TimestampRepairer(
        format_name, float(stream.guessed_rate or 0), (stream.start_time or 0) * time_base
    )
    queue = _PacketQueue(sink) if sink and stream.cctx.name in _COPIED_CODECS else None
    decoder_error: av.FFmpegError | None = None
    frame_count = packets_since_frame = 0
    try:
        for packet in _demux_packets(container, stream):
            if queue and packet.size:
                queue.add_packet(packet)
            try:
                video_frames = packet.decode()
            except av.FFmpegError as error:
                video_frames, decoder_error = [], error
            packets_since_frame = 0 if video_frames else packets_since_frame + 1
            if is_live and packets_since_frame > _MAX_LIVE_PACKETS_WITHOUT_FRAME:
                break  # The caller reconnects, which resets the decoder.
            for video_frame in video_frames:
                if format_name in _FORMATS_WITHOUT_PTS:
                    tick = video_frame.dts
                else:
                    tick = queue.get_original_pts(video_frame) if queue else video_frame.pts
                stream_s = repairer.repair_timestamp(None if tick is None else tick * time_base)
                frame, frame_count = to_frame(camera, clock(stream_s), video_frame), frame_count + 1
                if queue:
                    queue.set_frame_times(video_frame, stream_s, frame.time_s)
                # A live frame is timed by its arrival, which shows any real gap.
                yield (
                    replace(frame, follows_gap=True)
                    if repairer.has_jumped and not is_live
                    else frame
                )
                if sink and not queue:
                    sink.encode_frame(frame)
            if queue:
                queue.write_packets(repairer.interval_s)
        if decoder_error and not frame_count:
            raise decoder_error
    finally:
        if queue:
            queue.write_packets(repairer.interval_s, flush=True)
        if sink:
            sink.close_segment()
