"""Finds the regions of a view that have changed and then come to rest."""

import cv2
import numpy as np

from vision.geometry import Array

_MIN_CHANGE_LEVELS = 22
# In pixels of the downscaled image.
_JOIN = np.ones((9, 9), np.uint8)
_MIN_AREA_PX = 12
# A region is at rest when no more than this fraction of it moves, so an arm may pass its edge.
_MAX_MOVING_FRACTION = 0.03


def _find_changes(image: Array, earlier: Array) -> Array:
    """Mask of the pixels that no shift of one pixel explains."""
    kernel = np.ones((3, 3), np.uint8)
    excess = cv2.max(
        cv2.subtract(image, cv2.dilate(earlier, kernel)),
        cv2.subtract(cv2.erode(earlier, kernel), image),
    )
    return np.asarray(cv2.threshold(excess, _MIN_CHANGE_LEVELS, 1, cv2.THRESH_BINARY)[1])


class ChangeDetector:
    def __init__(self) -> None:
        # The previous image, and the view as it was when each part was last read.
        self._previous: Array = np.zeros((0, 0), np.uint8)
        self._as_read: Array = self._previous
        self._is_known: Array = self._previous
        self._to_reference = np.eye(3)
        self.moving: Array = self._previous

    def find_settled_regions(self, image: Array, to_reference: Array) -> list[Array]:
        """Return boxes (left, top, right, bottom) to be read, and count them as read."""
        if image.shape != self._previous.shape:
            self._previous, self._as_read, self._is_known = image, image.copy(), image * 0
        elif not np.allclose(to_reference, self._to_reference):
            self._follow_camera(np.linalg.inv(to_reference) @ self._to_reference)
        self._to_reference = to_reference
        self.moving = _find_changes(image, self._previous)
        self._previous = image
        changed = _find_changes(image, self._as_read) | (
            # A thin strip that a panning camera uncovers waits until it could show an index.
            cv2.morphologyEx(1 - self._is_known, cv2.MORPH_OPEN, _JOIN)
        )
        if cv2.countNonZero(changed) < _MIN_AREA_PX:
            return []
        _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(changed, _JOIN))
        boxes = []
        for label, (x, y, width, height, area) in enumerate(stats[1:], 1):
            box = np.s_[y : y + height, x : x + width]
            region = labels[box] == label
            is_settled = self.moving[box][region].sum() <= _MAX_MOVING_FRACTION * area
            if is_settled and changed[box][region].sum() >= _MIN_AREA_PX:
                self._as_read[box], self._is_known[box] = image[box], 1
                boxes.append(np.array([x, y, x + width, y + height], float))
        return boxes

    def _follow_camera(self, to_current: Array) -> None:
        size_px = self._previous.shape[::-1]
        self._previous, self._as_read = (
            cv2.warpPerspective(image, to_current, size_px, None, flags, cv2.BORDER_REPLICATE)
            for image, flags in (
                (self._previous, cv2.INTER_LINEAR),
                (self._as_read, cv2.INTER_CUBIC),
            )
        )
        self._is_known = cv2.warpPerspective(
            self._is_known, to_current, size_px, flags=cv2.INTER_NEAREST
        )
