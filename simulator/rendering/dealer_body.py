"""A standing dealer's torso and head, as horizontal elliptical sections."""

import cv2
import numpy as np

from simulator.rendering.raster import (
    Colour,
    Sprite,
    compute_bounding_box,
    fill_polygon,
    sample_arc,
)
from vision.geometry import Array, Pinhole

MAX_SWAY_MM = 50
# The torso's front is 20 mm from the table's edge, and the dealer leans over the table.
_CENTRE_Y_MM = 910
_LEAN = 0.06
# Each section's height above the felt, width and depth in mm: a 1.7 m dealer at a 0.9 m table.
_TORSO_MM = ((-300, 350, 220), (0, 350, 220), (490, 350, 220), (530, 300, 170))
_HEAD_MM = ((530, 110, 120), (630, 160, 200), (740, 160, 200), (800, 80, 100))


def compute_sway_mm(time_s: float) -> float:
    """Return the dealer's sideways offset, which never rests."""
    return float(MAX_SWAY_MM * (0.7 * np.sin(0.85 * time_s) + 0.3 * np.sin(2.2 * time_s)))


def project_body(camera: Pinhole, sway_mm: float = 0) -> list[Array]:
    """Return the convex outlines in pixels of the torso and the head."""
    outlines = []
    for sections in (_TORSO_MM, _HEAD_MM):
        points_px = [
            camera.project_points(
                sample_arc(sway_mm, _CENTRE_Y_MM - _LEAN * height, width / 2, depth / 2), height
            )
            for height, width, depth in sections
        ]
        outlines.append(cv2.convexHull(np.vstack(points_px).astype(np.float32))[:, 0])
    return outlines


def draw_body(camera: Pinhole, shirt: Colour, hair: Colour, limit_px: tuple[int, int]) -> Sprite:
    """Render the body without sway, shaded darker towards each part's outline."""
    outlines = project_body(camera)
    x, y, width, height = compute_bounding_box(np.vstack(outlines), 2, limit_px)
    colour, alpha = np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.uint8)
    for outline, part_colour in zip(outlines, (shirt, hair), strict=True):
        mask = np.zeros_like(alpha)
        fill_polygon(mask, outline - (x, y), 255)
        distance_px = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        shade = 0.6 + 0.4 * np.sqrt(np.minimum(distance_px / 20, 1))
        cv2.copyTo(cv2.convertScaleAbs(shade[..., None] * part_colour), mask, colour)
        alpha |= mask
    return Sprite(x, y, colour, alpha, np.zeros_like(alpha))
