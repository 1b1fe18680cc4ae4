"""A frame with its camera's vibration and lighting changes removed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from vision.geometry import Array, similarity_matrix
from vision.normalisation.lighting import ColourReference, remove_row_gains, sample_colours
from vision.video.frame import Box, Frame, downscale_image

DOWNSCALED_WIDTH_PX = 480
# The luma difference that compression alone can cause at an edge, as at a key frame.
MIN_MOTION_THRESHOLD = 16


def crop_shifted(
    crop: Callable[[Box], Array], box: Box, shift_px: Sequence[int], size_px: Sequence[int]
) -> Array:
    """Return `box`, moved by `shift_px`, of an image of `size_px`, replicating its border.

    `crop` is called with even coordinates, as chroma subsampling requires.
    """
    limit = np.floor_divide(size_px, 2) * 2
    low, high = np.add(box[:2], shift_px), np.add(np.minimum(box[2:], size_px), shift_px)
    source_low = np.clip(low // 2 * 2, 0, limit - 2)
    source_high = np.clip(high + high % 2, source_low + 2, limit)
    image = crop((*source_low.tolist(), *source_high.tolist()))
    left, top = np.maximum(source_low - low, 0).tolist()
    right, bottom = np.maximum(high - source_high, 0).tolist()
    if left or top or right or bottom:
        image = cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_REPLICATE)
    (x, y), (width, height) = np.maximum(low - source_low, 0), high - low
    return image[y : y + height, x : x + width]


def shift_luma(frame: Frame, offset_px: Array) -> Array:
    """Return the luma plane of `frame` moved back by `offset_px`, rounded to whole pixels."""
    if not (shift_px := offset_px.round().astype(int)).any():
        return frame.luma
    return crop_shifted(
        lambda box: frame.luma[box[1] : box[3], box[0] : box[2]],
        (0, 0, *frame.size_px),
        shift_px.tolist(),
        frame.size_px,
    )


def compute_displacement(point_px: Array, size_px: Sequence[int], roll_rad: float) -> Array:
    """Return how far a small roll about the centre of an image of `size_px` moves `point_px`."""
    x, y = point_px - np.subtract(size_px, 1) / 2
    return np.asarray(roll_rad * np.array([-y, x]))


def warp_image(image: Array, offset_px: Array, roll_rad: float) -> Array:
    """Undo a translation by `offset_px` and a small roll, with bilinear interpolation."""
    if not (roll_rad or offset_px.any()):
        return image
    size_px = image.shape[1], image.shape[0]
    origin_px = offset_px + compute_displacement(np.zeros(2), size_px, roll_rad)
    return cv2.warpAffine(
        image,
        similarity_matrix(origin_px, roll_rad)[:2],
        size_px,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


@dataclass(frozen=True, eq=False)
class NormalisedFrame:
    """Pixel coordinates are those of the reference: `source` is offset and rolled from them.

    Only `downscaled_luma` is computed for every frame. Colour is corrected on demand.
    """

    source: Frame
    downscaled_luma: Array
    offset_px: Array = field(default_factory=lambda: np.zeros(2))
    roll_rad: float = 0.0
    band_gains: Array | None = None  # for each downscaled row, relative to the whole image's
    colour_reference: ColourReference | None = None
    white_gains: Array | None = None  # for blue, green and red, applied after the reference's
    is_vibrating: bool = False
    brightness: float = 1.0  # of `source`, relative to the reference
    noise: float = 0.0  # the standard deviation of `downscaled_luma` over time
    motion_threshold: float = MIN_MOTION_THRESHOLD
    lost_edge_fraction: float = 0.0  # of the reference: hidden, or displaced with the camera

    @classmethod
    def from_frame(cls, frame: Frame) -> Self:
        """Wrap `frame` with no correction."""
        return cls(frame, downscale_image(frame.luma, DOWNSCALED_WIDTH_PX))

    @property
    def time_s(self) -> float:
        return self.source.time_s

    @property
    def scale(self) -> float:
        """The size of a source pixel in downscaled pixels."""
        return float(self.downscaled_luma.shape[1] / self.source.luma.shape[1])

    @cached_property
    def luma(self) -> Array:
        """The stabilised luma plane at full size, with its lighting uncorrected."""
        return warp_image(shift_luma(self.source, self.offset_px), np.zeros(2), self.roll_rad)

    @cached_property
    def _uncorrected_bgr(self) -> Array:
        image = self.source.downscale_bgr(DOWNSCALED_WIDTH_PX)
        image = warp_image(image, self.offset_px * self.scale, self.roll_rad)
        return image if self.band_gains is None else remove_row_gains(image, self.band_gains)

    @cached_property
    def _colour_correction(self) -> Array | None:
        matrix = None
        if self.colour_reference:
            samples = sample_colours(self._uncorrected_bgr)
            matrix = self.colour_reference.estimate_correction(samples)
        if self.white_gains is None:
            return matrix
        return np.asarray(np.diag(self.white_gains) @ (np.eye(3, 4) if matrix is None else matrix))

    def _correct_colour(self, image: Array) -> Array:
        matrix = self._colour_correction
        return image if matrix is None else cv2.transform(image, matrix)

    @property
    def downscaled_bgr(self) -> Array:
        return self._correct_colour(self._uncorrected_bgr)

    def get_offset_px(self, box: Box) -> Array:
        """Return how far `source` is displaced at the centre of `box`."""
        if not self.roll_rad:
            return self.offset_px
        centre_px = np.add(box[:2], box[2:]) / 2
        return np.asarray(
            self.offset_px + compute_displacement(centre_px, self.source.size_px, self.roll_rad)
        )

    def crop_bgr(self, box: Box) -> Array:
        """The region is shifted by whole pixels: interpolation would blur the chips' edges."""
        shift_px = self.get_offset_px(box).round().astype(int).tolist()
        image = crop_shifted(self.source.crop_bgr, box, shift_px, self.source.size_px)
        if self.band_gains is not None:
            rows = (box[1] + np.arange(len(image)) + 0.5) * self.scale - 0.5
            gains = np.interp(rows, np.arange(len(self.band_gains)), self.band_gains)
            image = remove_row_gains(image, gains.astype(np.float32))
        return self._correct_colour(image)
