"""Frames from photos and recordings."""

import heapq
import itertools
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import av
from av.container import InputContainer

from engine.errors import InputError
from vision.video.decoding import VideoSink, decode_frames
from vision.video.frame import CameraOutage, Frame, Frames, FrameStream, load_photo

_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".heic", ".heif"}
# A photo is repeated for long enough to be read, but not so long as to count as frozen.
_PHOTO_TIMES_S = [n / 15 for n in range(21)]
_PREFETCH_FRAME_COUNT = 6
# Files that end within this time of each other end together.
_END_TOLERANCE_S = 1.0


@dataclass(frozen=True)
class VideoSegment:
    """One file of a camera's footage. `start_s` is the time of its first frame."""

    path: Path
    start_s: float = 0.0


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in _PHOTO_SUFFIXES


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    try:
        # An open file and no other protocol: a playlist posing as a video cannot reach the network.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.video:
                raise InputError(f"{path}: there is no video in this file")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path}: not a video, or damaged ({error.strerror})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_duration_s(path: Path) -> float:
    with open_video(path) as container:
        if container.duration is None:
            raise InputError(
                f"{path}: this file does not say how long it is; save it as MP4 or MKV"
            )
        return container.duration / av.time_base


def _read_video(
    camera: int, segment: VideoSegment, from_s: float, sink: VideoSink | None
) -> Frames:
    """Starts at the last key frame before `from_s`."""
    with open_video(segment.path) as container:
        stream, last_s = container.streams.video[0], 0.0
        first_s: float | None = None
        if from_s > segment.start_s and stream.start_time is not None and stream.time_base:
            first_s = float(stream.start_time * stream.time_base)
            container.seek(
                int((first_s + from_s - segment.start_s) / stream.time_base), stream=stream
            )

        def to_table_time(stream_s: float | None) -> float:
            nonlocal first_s, last_s
            last_s = last_s + 1 / float(stream.guessed_rate or 30) if stream_s is None else stream_s
            first_s = last_s if first_s is None else first_s
            return segment.start_s + last_s - first_s

        yield from decode_frames(container, camera, to_table_time, sink)


def _repeat_photo(camera: int, path: Path, sink: VideoSink | None) -> Frames:
    frame = Frame.from_bgr(camera, 0, load_photo(path))
    if sink:
        sink.encode_frame(frame)
        sink.close_segment()
    yield from (replace(frame, time_s=time_s) for time_s in _PHOTO_TIMES_S)


def read_segments(
    camera: int,
    segments: Sequence[VideoSegment],
    from_s: float = -math.inf,
    sink: VideoSink | None = None,
) -> Frames:
    """One camera's frames, from the last key frame before `from_s`. `segments` are in order."""
    first = max((n for n, segment in enumerate(segments) if segment.start_s <= from_s), default=0)
    for segment in segments[first:]:
        if is_photo(segment.path):
            yield from _repeat_photo(camera, segment.path, sink)
        else:
            yield from _read_video(camera, segment, from_s, sink)


def _prefetch_frames(frames: Frames) -> Frames:
    """Decode the next batch of `frames` on another thread while this one is consumed."""

    def read_batch() -> list[Frame]:
        return list(itertools.islice(frames, _PREFETCH_FRAME_COUNT))

    with closing(frames), ThreadPoolExecutor(1, "decoder") as thread:
        next_batch = thread.submit(read_batch)
        while batch := next_batch.result():
            next_batch = thread.submit(read_batch)
            yield from batch


def merge_streams(cameras: Sequence[Frames]) -> Frames:
    """Merge the frames of `cameras` in order of time."""
    with ExitStack() as stack:
        prefetched = [stack.enter_context(closing(_prefetch_frames(frames))) for frames in cameras]
        yield from heapq.merge(*prefetched, key=lambda frame: frame.time_s)


def open_file_stream(paths: Sequence[Path], sinks: Sequence[VideoSink] = ()) -> Frames:
    """Some videos or photos, one for each camera, all starting together."""
    return merge_streams(
        [
            read_segments(n, [VideoSegment(path)], sink=sinks[n] if sinks else None)
            for n, path in enumerate(paths)
        ]
    )


def open_footage(
    cameras: Sequence[Sequence[VideoSegment]], sinks: Sequence[VideoSink] = ()
) -> FrameStream:
    """Merge the segments of `cameras`, with an outage for one that ends before the others."""
    end_times_s: dict[int, float] = {}

    def read_camera(index: int) -> Frames:
        time_s = cameras[index][0].start_s
        with closing(
            read_segments(index, cameras[index], sink=sinks[index] if sinks else None)
        ) as frames:
            for frame in frames:
                time_s = frame.time_s
                yield frame
        end_times_s[index] = time_s

    with closing(merge_streams([read_camera(index) for index in range(len(cameras))])) as merged:
        for frame in merged:
            # The decoder threads add to `end_times_s`, hence the copy.
            for index, end_s in list(end_times_s.items()):
                if frame.time_s > end_s + _END_TOLERANCE_S:
                    del end_times_s[index]
                    yield CameraOutage(index, frame.time_s, f"its footage ends at {end_s:.1f} s")
            yield frame


def throttle_to_realtime(stream: FrameStream) -> FrameStream:
    """Yield the frames of `stream` no faster than they were recorded."""
    start = time.monotonic()
    with closing(stream):
        for frame in stream:
            lag_s = time.monotonic() - start - frame.time_s
            time.sleep(max(0, -lag_s))
            start += max(0, lag_s - 0.5)
            yield frame
