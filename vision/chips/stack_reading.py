"""One stack, as either chip reader reports it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vision.geometry import Array
from vision.readings import Hypothesis

_RIM = np.column_stack([f(np.arange(16) * np.pi / 8) for f in (np.cos, np.sin)]) / 2


@dataclass(frozen=True, eq=False)
class StackReading:
    """`chips` are palette keys, bottom first. Positions are pixels."""

    chips: tuple[str, ...]
    sure: bool
    top: Array  # the centre of the top face
    base: Array  # the centre of the footprint
    foot: Array  # the front of the bottom chip's edge
    diameter_px: float
    aspect_ratio: float  # a face's height over its width
    is_overhead: bool  # no edge is visible
    is_likely: bool = False  # probable enough to raise an alert, whether or not it is sure
    hypotheses: tuple[Hypothesis[tuple[str, ...]], ...] = ()  # only under a calibrated camera

    @cached_property
    def outline(self) -> Array:
        rim = _RIM * (1, min(1, self.aspect_ratio + 0.1)) * self.diameter_px
        rims = np.vstack([rim + self.top, rim + self.base])
        return np.asarray(cv2.convexHull(rims.astype(np.float32))[:, 0])
