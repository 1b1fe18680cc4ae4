"""A forearm and hand, which cover the felt in the simulator and in training scenes."""

import cv2
import numpy as np

from simulator.rendering.raster import (
    Colour,
    draw_polyline,
    fill_polygon,
    sample_arc,
    to_three_channels,
)
from vision.geometry import Array

ARM_SIZE_MM = (130.0, 800.0)
SKIN_TONES: tuple[Colour, ...] = (
    (170, 195, 235), (135, 165, 215), (100, 135, 190), (70, 100, 150), (45, 62, 95),
)  # fmt: skip


def draw_arm(skin: Colour, sleeve: Colour, rng: np.random.Generator) -> Array:
    """A BGRA arm at 1 px/mm, fingertips at the top."""
    width, height = (int(side) for side in ARM_SIZE_MM)
    middle = width / 2
    hand = np.zeros((height, width), np.uint8)
    fill_polygon(hand, sample_arc(middle, 125, 42, 58, power=2.6), 255)
    splay = rng.uniform(1, 1.45)
    for offset, tip in ((-30, 38), (-10, 16), (10, 10), (30, 24)):
        draw_polyline(
            hand, np.array([[middle + offset, 100], [middle + offset * splay, tip]]), 255, 16
        )
    draw_polyline(hand, np.array([[middle + 28, 155], [middle + 54, 100]]), 255, 19)
    fill_polygon(
        hand, np.array([[-28, 165], [28, 165], [50, height], [-50, height]]) + [middle, 0], 255
    )
    colour = np.empty((height, width, 3), np.uint8)
    cuff = int(rng.uniform(195, 330))
    colour[:cuff], colour[cuff:] = skin, sleeve
    roundness = np.minimum(cv2.distanceTransform(hand, cv2.DIST_L2, 3) / 14, 1) ** 0.5
    folds = cv2.resize(
        rng.uniform(0.85, 1, (24, 4)), (width, height), interpolation=cv2.INTER_CUBIC
    )
    shade = cv2.convertScaleAbs((0.6 + 0.4 * roundness) * folds, alpha=255)
    return cv2.merge([cv2.multiply(colour, to_three_channels(shade), scale=1 / 255), hand])
