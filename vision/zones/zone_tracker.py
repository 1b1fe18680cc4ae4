"""One zone as one camera sees it: in motion, or stationary and accumulating evidence."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from vision.fusion import fuse_frames
from vision.geometry import Array
from vision.normalisation.normalised_frame import NormalisedFrame
from vision.readings import ZoneReading
from vision.zones.base_reader import ZoneReader

MAX_AVERAGED_FRAME_COUNT = 8
_MIN_MOTION_PIXEL_COUNT = 5
# Of the zone's pixels: a change that compression cannot cause.
_LARGE_MOTION_FRACTION = 0.05
_CARD_SETTLE_DURATION_S = 0.02
# Wagers are not latency-critical, and most shorter pauses over a spot are a passing sleeve.
_CHIP_SETTLE_DURATION_S = 0.095
# Frames are averaged until the noise of a full-size pixel is down to this many levels.
_TARGET_NOISE = 3.0
# An uncertain zone is reported after this many consecutive reads. It is then read again after each
# delay, when there are more frames to average and the encoder has refined the image.
_MAX_CONSECUTIVE_READ_COUNT = 3
_RETRY_DELAYS_S = 0.3, 1.5
_MAX_FUSED_READING_COUNT = 6
_CACHE_SIZE = 6


@dataclass(eq=False)
class _Evidence:
    """The readings of one appearance of the zone, each weighted by the frames averaged in it."""

    thumbnail: Array
    readings: list[tuple[ZoneReading, float]] = field(default_factory=list)
    result: ZoneReading | None = None


def _is_conclusive(reading: ZoneReading) -> bool:
    return reading.is_unobstructed and not reading.is_uncertain


class ZoneTracker:
    """`reading` is None from the start of a motion until the zone has been read at rest."""

    def __init__(self, reader: ZoneReader, canvas: Array, frame: NormalisedFrame) -> None:
        self.reader, self._canvas = reader, canvas
        mask = np.zeros(frame.downscaled_luma.shape, np.uint8)
        outline = reader.transform.to_camera_px(reader.transform.motion_outline_px) * frame.scale
        cv2.fillPoly(mask, [outline.round().astype(np.int32)], (1,))
        x, y, width, height = cv2.boundingRect(mask)
        self.box = slice(y, y + height), slice(x, x + width)
        self.mask = mask[self.box]
        self._large_motion_pixel_count = _LARGE_MOTION_FRACTION * np.count_nonzero(mask)
        self.reading: ZoneReading | None = None
        self.moved_s = self.visible_s = frame.time_s
        self.large_motion_s = -np.inf
        is_for_cards = reader.zone.key.for_cards
        self._settle_s = _CARD_SETTLE_DURATION_S if is_for_cards else _CHIP_SETTLE_DURATION_S
        self._anchor: Array | None = None
        self._stationary_frame_count = 0
        self._evidence: _Evidence | None = None
        self._retry_times_s: list[float] = []
        # Appearances that gave the latest result, reused after an arm has passed.
        self._cache = deque[_Evidence](maxlen=_CACHE_SIZE)
        self._empty_evidence: _Evidence | None = None

    def invalidate_reading(self) -> None:
        self._anchor = self._evidence = self.reading = self._empty_evidence = None
        self._cache.clear()

    def request_reading(self) -> None:
        """Read the zone again at the next frame, discarding its evidence."""
        self._evidence = self._empty_evidence = None
        self._cache.clear()
        self.reader.invalidate_detections()

    def process_frame(
        self, frames: Sequence[NormalisedFrame], felt_colour: Array, may_read: bool
    ) -> None:
        """`frames` are the camera's latest, and end with the new one."""
        frame = frames[-1]
        thumbnail = frame.downscaled_luma[self.box]
        changed_count = np.inf
        if self._anchor is not None:
            changed_count = self._count_changes(thumbnail, self._anchor, frame.motion_threshold)
            if changed_count > self._large_motion_pixel_count:
                self.large_motion_s = frame.time_s
        if changed_count > _MIN_MOTION_PIXEL_COUNT:
            self._anchor, self.moved_s, self._stationary_frame_count = thumbnail, frame.time_s, 1
            self._evidence = self.reading = None
            return
        self._stationary_frame_count += 1
        if may_read and frame.time_s - self.moved_s >= self._settle_s:
            self._update_reading(frames, thumbnail, felt_colour)
        if self.reading and (self.reading.is_unobstructed or self.reading.unknown_objects):
            self.visible_s = frame.time_s

    def average_frames(self, frames: Sequence[NormalisedFrame]) -> tuple[Array, int]:
        """Average as many stationary `frames` as the noise requires; return how many they were.

        The image is frame-sized BGR, and only this zone's region of it is valid.
        """
        required_count = round((frames[-1].noise / frames[-1].scale / _TARGET_NOISE) ** 2)
        left, top, right, bottom = box = self.reader.transform.box_px
        stationary = list(frames)[-max(1, self._stationary_frame_count) :]
        if frames[-1].is_vibrating:
            # An odd shift moves chip edges against the half-size chroma grid of the background.
            aligned = [f for f in stationary if not (f.get_offset_px(box).round() % 2).any()]
            is_enough = len(aligned) >= max(1, required_count)
            stationary = aligned if is_enough else stationary
            required_count = len(stationary)
        *earlier, latest = stationary[-max(1, required_count) :]
        region, count = latest.crop_bgr(box), len(earlier) + 1
        if earlier:
            total = region.astype(np.float32)
            for frame in earlier:
                cv2.accumulate(frame.crop_bgr(box), total)
            region = cv2.convertScaleAbs(total, alpha=1 / count)
        self._canvas[top:bottom, left:right] = region
        return self._canvas, count

    def _count_changes(self, a: Array, b: Array, threshold: float) -> int:
        if cv2.norm(a, b, cv2.NORM_INF, self.mask) <= threshold:
            return 0
        is_changed = cv2.threshold(cv2.absdiff(a, b), threshold, 1, cv2.THRESH_BINARY)[1]
        return cv2.countNonZero(is_changed & self.mask)

    def _find_evidence(self, thumbnail: Array, threshold: float) -> _Evidence:
        for evidence in filter(None, [*self._cache, self._empty_evidence]):
            changed_count = self._count_changes(thumbnail, evidence.thumbnail, threshold)
            if changed_count <= _MIN_MOTION_PIXEL_COUNT:
                if evidence is self._empty_evidence:
                    self._cache.clear()
                return evidence
        return _Evidence(thumbnail.copy())

    def _update_reading(
        self, frames: Sequence[NormalisedFrame], thumbnail: Array, felt_colour: Array
    ) -> None:
        frame = frames[-1]
        if self._evidence is None:
            self._evidence = self._find_evidence(thumbnail, frame.motion_threshold)
            self._retry_times_s = [frame.time_s + delay_s for delay_s in _RETRY_DELAYS_S]
        evidence = self._evidence
        if evidence.result is None:
            self._read_zone(frames, evidence, felt_colour)
        elif self._retry_times_s and frame.time_s >= self._retry_times_s[0]:
            del self._retry_times_s[0]
            is_worthwhile = evidence.result.is_unobstructed or not self._retry_times_s
            if is_worthwhile and not _is_conclusive(evidence.result):
                self._read_zone(frames, evidence, felt_colour)
        self.reading = evidence.result

    def _read_zone(
        self, frames: Sequence[NormalisedFrame], evidence: _Evidence, felt_colour: Array
    ) -> None:
        image, frame_count = self.average_frames(frames)
        reading = self.reader.read_zone(image, felt_colour)
        if (offset_px := frames[-1].get_offset_px(self.reader.transform.box_px)).any():
            reading = reading.map_outlines(lambda outline_px: outline_px + offset_px)
        evidence.readings = [*evidence.readings, (reading, frame_count)][-_MAX_FUSED_READING_COUNT:]
        fused = fuse_frames(evidence.readings, self.reader.min_sure_probability)
        previous = self._cache[0].result if self._cache else None
        if fused.is_unobstructed and not (len(evidence.readings) == 1 and fused.is_empty):
            if fused.is_uncertain:
                min_count = _MAX_CONSECUTIVE_READ_COUNT
            else:
                min_count = 1 if fused == previous else self.reader.min_read_count
            if len(evidence.readings) < min_count and evidence.result is None:
                return
        if fused != evidence.result:
            evidence.result = fused
        if fused == ZoneReading():
            self._empty_evidence = evidence
        if fused.is_unobstructed:
            if fused != previous or evidence in self._cache:
                self._cache.clear()
            self._cache.appendleft(evidence)
