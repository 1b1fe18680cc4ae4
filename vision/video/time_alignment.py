"""Measures how far apart in time two cameras' files start, from the motion that both see."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from vision.geometry import Array
from vision.profile.schema import Profile
from vision.video.file_sources import VideoSegment, open_video, read_segments

MAX_OFFSET_S = 15.0
_SAMPLE_S = 0.1
# Decoding stops at the first multiple of _STEP_S at which the offset is evident.
_STEP_S, _MAX_DURATION_S = 30.0, 300.0
_PEAK_HALF_WIDTH_S = 0.7
# An offset is evident when its correlation is this high, and this many times any other's.
_MIN_CORRELATION, _MIN_PEAK_RATIO = 0.3, 1.4
# Most files start together, so less evidence confirms an offset of zero.
_MIN_PEAK_RATIO_AT_ZERO = 1.1
# Encoders start alike whatever they see.
_ENCODER_START_S = 2.0
_GRID_STEP_MM = 40
_ANALYSIS_WIDTH_PX = 120


@dataclass(frozen=True)
class Offset:
    """`offset_s` must be added to the second camera's times to match the first's."""

    offset_s: float
    is_evident: bool


def correlate_series(
    first: Array, second: Array, min_peak_ratio: float = _MIN_PEAK_RATIO
) -> Offset:
    """Find the lag between two series, each shaped (sample, channel) at one sampling interval."""
    if min(len(first), len(second)) * _SAMPLE_S < 2 * _PEAK_HALF_WIDTH_S:
        return Offset(0, False)
    # Removing the slow trend narrows the peak, and with it the busy and quiet phases of a round.
    first, second = (
        series - cv2.blur(series, (1, round(2 / _SAMPLE_S) + 1)) for series in (first, second)
    )
    max_lag = round(MAX_OFFSET_S / _SAMPLE_S)
    size = len(first) + len(second) + max_lag
    spectrum = np.fft.rfft(first, size, 0) * np.fft.rfft(second, size, 0).conj()
    lags = np.arange(-max_lag, max_lag + 1)
    correlation = np.fft.irfft(spectrum.sum(1), size)[lags] / (
        np.linalg.norm(first) * np.linalg.norm(second) + 1e-9
    )
    # Without this a periodic signal, such as the key frame interval, would favour a lag of zero.
    overlap = np.minimum(len(first), len(second) + lags) - np.maximum(0, lags)
    correlation /= np.maximum(overlap / overlap.max(), 0.6)
    best = correlation.argmax()
    runner_up = correlation[np.abs(lags - lags[best]) * _SAMPLE_S > _PEAK_HALF_WIDTH_S].max()
    return Offset(
        round(float(lags[best] * _SAMPLE_S), 3),
        bool(correlation[best] > max(_MIN_CORRELATION, min_peak_ratio * runner_up)),
    )


def _read_bit_rate(segment: VideoSegment) -> Array:
    """Log size of the inter-coded packets over time. It follows motion, and needs no decoding."""
    with open_video(segment.path) as container:
        stream = container.streams.video[0]
        packets = (
            (float(packet.pts * packet.time_base), packet.size, packet.is_keyframe)
            for packet in container.demux(stream)
            if packet.pts is not None and packet.time_base
        )
        max_count = int(_MAX_DURATION_S * (stream.guessed_rate or 30))
        rows = np.array(sorted(itertools.islice(packets, max_count))).reshape(-1, 3)
    times_s, sizes, _ = (rows - rows[:1] * [1, 0, 0])[rows[:, 2] == 0].T
    if not len(times_s):
        return np.zeros((0, 1))
    sample_times_s = np.arange(_ENCODER_START_S, min(times_s[-1], _MAX_DURATION_S), _SAMPLE_S)
    # The window spans the pattern of P-frames and B-frames.
    totals = [np.interp(sample_times_s + s, times_s, sizes.cumsum()) for s in (-0.2, 0.2)]
    return np.asarray(np.log1p(totals[1] - totals[0])[:, None])


def _find_shared_points(profile: Profile, cameras: Sequence[int]) -> list[Array] | None:
    """Points of the felt that both cameras see, as fractions of each image's width."""
    poses = [pose for camera in cameras if (pose := profile.cameras[camera].pose)]
    if len(poses) < len(cameras):
        return None
    corners_mm = np.vstack([zone.outline for zone in profile.zones if zone.outline_mm])
    axes = map(np.arange, corners_mm.min(0), corners_mm.max(0), [_GRID_STEP_MM] * 2, strict=True)
    grid_mm = np.dstack(np.meshgrid(*axes)).reshape(-1, 2)
    points_px = [pose.to_pinhole().project_points(grid_mm) for pose in poses]
    is_shared = np.all(
        [(px >= 0) & (px < pose.size_px) for px, pose in zip(points_px, poses, strict=True)], (0, 2)
    )
    shared = [px[is_shared] / pose.size_px[0] for px, pose in zip(points_px, poses, strict=True)]
    return shared if is_shared.any() else None


def _measure_motion(segments: Sequence[VideoSegment], points: Array | None) -> Iterator[Array]:
    """Yield the change at `points`, or in the whole image, for each sampling interval."""
    previous, sample_count = None, 0
    with closing(read_segments(0, segments)) as frames:
        for frame in frames:
            time_s = frame.time_s - segments[0].start_s
            if time_s < sample_count * _SAMPLE_S:
                continue
            step = max(1, frame.luma.shape[1] // (4 * _ANALYSIS_WIDTH_PX))
            luma = frame.luma[::step, ::step].astype(np.float32)
            scale = _ANALYSIS_WIDTH_PX / luma.shape[1]
            image = np.log(cv2.resize(luma, None, None, scale, scale, cv2.INTER_AREA) + 20)
            if previous is None or previous.shape != image.shape:
                previous = image
            change = np.abs(image - previous)
            if points is None:
                motion = change.mean(keepdims=True)[0]
            else:
                x, y = (points * _ANALYSIS_WIDTH_PX).astype(int).T
                motion = cv2.blur(change, (5, 5))[y.clip(max=len(image) - 1), x]
            previous = image
            while sample_count * _SAMPLE_S <= min(time_s, _MAX_DURATION_S):
                sample_count += 1
                yield np.sqrt(motion)
            if time_s > _MAX_DURATION_S:
                return


def measure_offset(
    profile: Profile, cameras: Sequence[int], segments: Sequence[Sequence[VideoSegment]]
) -> Offset:
    """Measure the offset between the first frames of two `cameras`, whose files are `segments`."""
    first, second = (_read_bit_rate(files[0]) for files in segments)
    by_bit_rate = correlate_series(first, second, _MIN_PEAK_RATIO_AT_ZERO)
    if by_bit_rate.is_evident and abs(by_bit_rate.offset_s) <= _SAMPLE_S:
        return Offset(0, True)
    points: Sequence[Array | None] = _find_shared_points(profile, cameras) or (None, None)
    streams = list(map(_measure_motion, segments, points, strict=True))
    samples: list[list[Array]] = [[], []]
    offset, step = Offset(0, False), round(_STEP_S / _SAMPLE_S)
    while not offset.is_evident:
        batches = [list(itertools.islice(stream, step)) for stream in streams]
        if not any(batches):
            break
        samples = [old + new for old, new in zip(samples, batches, strict=True)]
        offset = correlate_series(np.array(samples[0], float), np.array(samples[1], float))
    return offset
