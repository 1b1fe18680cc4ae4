"""Flat objects that are neither cards nor chips."""

from enum import Enum

import cv2
import numpy as np

from engine.money import format_amount
from simulator.rendering.raster import colourise_mask, render_text_mask, stamp_mask
from vision.geometry import Array

PLAQUE_VALUE = 50_000
_PX_PER_MM = 3


class FlatObjectKind(Enum):
    """Each value is a size in mm, a BGR colour and a printed text."""

    PHONE = (148, 71), (28, 24, 24), ""
    CUT_CARD = (63, 88), (40, 205, 240), ""
    PLAQUE = (70, 48), (140, 60, 120), format_amount(PLAQUE_VALUE)


def render_flat_object(kind: FlatObjectKind) -> tuple[Array, tuple[float, float]]:
    """Return the BGRA texture of `kind`, and its size in mm."""
    (width_mm, height_mm), colour, text = kind.value
    ink = np.zeros((height_mm * _PX_PER_MM, width_mm * _PX_PER_MM), np.uint8)
    if text:
        stamp_mask(ink, render_text_mask(text, 700), ink.shape[1] / 2, ink.shape[0] / 2)
    texture = colourise_mask(ink, colour, (235, 240, 240))
    return cv2.cvtColor(texture, cv2.COLOR_BGR2BGRA), (width_mm, height_mm)
