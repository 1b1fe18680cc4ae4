"""Follows the cards on the felt of a view with no profile."""

from collections import deque

import cv2
import numpy as np

from models.tensor_layouts import ObjectClass
from vision.detector import get_photo_scales
from vision.foreground import compute_non_felt_mask
from vision.geometry import Array, signed_distance, similarity_matrix, transform_points
from vision.image_reader import read_image
from vision.scene.camera_motion import (
    CameraMotionTracker,
    downscale_for_tracking,
    rescale_homography,
)
from vision.scene.card_tracker import TrackedCard, update_tracks
from vision.scene.change_detection import ChangeDetector
from vision.video.frame import Frame

_MIN_FRAME_INTERVAL_S = 0.09
# A region is read again until its cards are confident, at most this many times in all.
_MAX_READ_COUNT = 5
# The detector needs this much context around a region, as a fraction of the image's long side.
_MARGIN = 0.02
# A card has been removed when this much of its outline has the colour of the felt.
_MIN_BARE_FRACTION = 0.6
_MAX_HIDDEN_S = 10.0


def _is_inside(point: Array, box: Array) -> bool:
    return bool(np.all((box[:2] <= point) & (point <= box[2:])))


def _get_bounds(points: Array) -> Array:
    return np.concatenate([points.min(0), points.max(0)])


def _sample_bgr(image: Array, points_px: Array) -> Array:
    x, y = cv2.split(points_px.astype(np.float32)[None])
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _spread_points(outline: Array, scales: tuple[float, ...]) -> Array:
    """The corners and the middles of the sides of `outline`, scaled about its centre."""
    offsets = np.vstack([outline, (outline + np.roll(outline, 1, 0)) / 2]) - outline.mean(0)
    return np.vstack([outline.mean(0) + scale * offsets for scale in scales])


def _measure_surround(image: Array, outlines: list[Array]) -> Array:
    """The median colour around `outlines`, where there is no card."""
    points = np.vstack([_spread_points(outline, (1.3, 1.6)) for outline in outlines])
    is_free = [all(signed_distance(outline, point) < 0 for outline in outlines) for point in points]
    return np.asarray(np.median(_sample_bgr(image, points[is_free])[0], axis=0))


class SceneTracker:
    """Positions are in the pixels of the reference view, which is that of the first frame."""

    def __init__(self) -> None:
        self._camera, self._changes = CameraMotionTracker(), ChangeDetector()
        self.to_reference = np.eye(3)
        self.cards: list[TrackedCard] = []
        self.backs_px: list[Array] = []
        # The corners of regions that await another reading, with the number of readings so far.
        self._pending: list[tuple[Array, int]] = []
        self._felt_colours = deque[Array](maxlen=15)
        self._last_time_s = -np.inf

    def process_frame(self, frame: Frame) -> bool:
        """Return whether the cards or backs may have changed."""
        if frame.time_s - self._last_time_s < _MIN_FRAME_INTERVAL_S:
            return False
        self._last_time_s, image = frame.time_s, downscale_for_tracking(frame.luma)
        scale, to_reference = frame.luma.shape[1] / image.shape[1], self._camera.update(image)
        self.to_reference = rescale_homography(to_reference, scale)
        regions = [
            (box * scale, 0) for box in self._changes.find_settled_regions(image, to_reference)
        ]
        for corners, read_count in self._pending:
            box = _get_bounds(self.to_frame_px(corners))
            if not any(_is_inside((box[:2] + box[2:]) / 2, other) for other, _ in regions):
                regions.append((box, read_count))
        self._pending = []
        for box, read_count in regions:
            self._read_region(frame, self._include_cards(box), read_count)
        remaining = [
            card for card in self.cards if frame.time_s < card.hidden_since_s + _MAX_HIDDEN_S
        ]
        has_expired, self.cards = len(remaining) < len(self.cards), remaining
        return bool(regions) or has_expired

    def to_frame_px(self, points_px: Array) -> Array:
        return transform_points(np.linalg.inv(self.to_reference), points_px)

    def _include_cards(self, box: Array) -> Array:
        """Grow `box` until it cuts through no known card."""
        bounds = [_get_bounds(self.to_frame_px(card.outline_px)) for card in self.cards]
        while True:
            touching = [b for b in bounds if np.all((b[:2] < box[2:]) & (box[:2] < b[2:]))]
            grown = _get_bounds(np.reshape([box, *touching], (-1, 2)))
            if np.array_equal(grown, box):
                return box
            box = grown

    def _read_region(self, frame: Frame, box: Array, read_count: int) -> None:
        size_px = np.array(frame.luma.shape[::-1])
        padded = box + _MARGIN * size_px.max() * np.array([-1, -1, 1, 1])
        left, top, right, bottom = (
            (padded.clip(0, np.tile(size_px, 2)) // 2 * 2).astype(int).tolist()
        )
        if left == right or top == bottom:
            return
        image = frame.crop_bgr((left, top, right, bottom))
        # Coarser scales would only find objects that are larger than the region.
        scales = get_photo_scales(frame.luma.shape)
        scales = scales[:1] + [s for s in scales[1:] if s * min(image.shape[:2]) > 48]
        reading = read_image(
            image, scales, detection_filter=lambda d: d.object_class != ObjectClass.STACK
        )
        to_reference = self.to_reference @ similarity_matrix((left, top))
        box_in_crop = box - (left, top, left, top)

        def is_in_region(point_px: Array) -> bool:
            return _is_inside(self.to_frame_px(point_px), box)

        backs_px = [transform_points(to_reference, back.centre_px) for back in reading.backs]
        self.backs_px = [point for point in self.backs_px if not is_in_region(point)]
        self.backs_px += filter(is_in_region, backs_px)
        known = [card for card in self.cards if is_in_region(card.centre_px)]
        cards = [card for card in reading.cards if _is_inside(card.outline.mean(0), box_in_crop)]
        tracks = update_tracks(known, cards, to_reference, frame.time_s, not read_count)
        tracks = self._drop_removed(tracks, image, np.linalg.inv(to_reference))
        self.cards = [card for card in self.cards if card not in known] + tracks
        unconfirmed = [t.outline_px for t in tracks if t.is_visible and not t.is_confident]
        if unconfirmed and read_count + 1 < _MAX_READ_COUNT:
            self._pending.append((np.vstack(unconfirmed), read_count + 1))

    def _drop_removed(
        self, tracks: list[TrackedCard], image: Array, to_image: Array
    ) -> list[TrackedCard]:
        """Keep an unseen card only while something, such as an arm, may be covering it."""
        outlines = {track: transform_points(to_image, track.outline_px) for track in tracks}
        if visible := [outlines[track] for track in tracks if track.is_visible]:
            self._felt_colours.append(_measure_surround(image, visible))
        # An arm may be around the cards in one reading, but not in most.
        felt_colour = np.median(self._felt_colours, axis=0) if self._felt_colours else np.zeros(3)

        def is_removed(track: TrackedCard) -> bool:
            pixels = _sample_bgr(image, _spread_points(outlines[track], (0.3, 0.7)))
            return bool(1 - compute_non_felt_mask(pixels, felt_colour).mean() > _MIN_BARE_FRACTION)

        return [track for track in tracks if track.is_visible or not is_removed(track)]
