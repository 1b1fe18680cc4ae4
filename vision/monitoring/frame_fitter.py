"""Matches a camera's frames to its profile when their size is not the calibrated one."""

import cv2

from vision.profile.scaling import check_aspect_ratio
from vision.video.frame import Frame

# Scalers round a height to an even number, so a difference this small is no padding.
_HEIGHT_TOLERANCE_PX = 2


def _has_padding(frame: Frame, height_px: int) -> bool:
    """Whether the rows from `height_px` on are a constant or a repeated row, and not image."""
    row_count = len(frame.luma) - height_px
    if row_count < 2:
        return False
    above, below = (
        cv2.norm(frame.luma[top : top + row_count - 1], frame.luma[top + 1 : top + row_count], 2)
        for top in (height_px - row_count + 1, height_px)
    )
    return below <= above / 2


class FrameFitter:
    """Gives frames of one size the aspect ratio of `marked_size_px`, such as 1080 rows for 1088.

    Raises FrameMismatchError if `first_frame` is too far from it to be the same view.
    """

    def __init__(self, first_frame: Frame, marked_size_px: tuple[int, int]) -> None:
        width_px, height_px = self.source_size_px = first_frame.size_px
        check_aspect_ratio(first_frame.camera, self.source_size_px, marked_size_px)
        expected_px = 2 * round(width_px * marked_size_px[1] / marked_size_px[0] / 2)
        is_exact = abs(height_px - expected_px) <= _HEIGHT_TOLERANCE_PX
        self.size_px = width_px, height_px if is_exact else expected_px
        self._crops = _has_padding(first_frame, self.size_px[1])

    def fit_frame(self, frame: Frame) -> Frame:
        if self.size_px == self.source_size_px:
            return frame
        return frame.with_height(self.size_px[1], crop=self._crops)
