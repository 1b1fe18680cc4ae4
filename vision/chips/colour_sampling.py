"""Samples chips' colours from the pixels, as evidence that is independent of the networks."""

import cv2
import numpy as np

from models.tensor_layouts import CHIP_COLOURS, CHIP_HSV
from vision.geometry import Array, transform_points

_ARC = np.radians(np.linspace(-50, 50, 41))
_FULL_CIRCLE = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_FACE_POINTS = np.multiply.outer(
    (0.41, 0.44, 0.38, 0.3), np.column_stack([np.cos(_FULL_CIRCLE), np.sin(_FULL_CIRCLE)])
)
TO_LUMA_AND_CHROMA = np.array(
    [[0.114, 0.587, 0.299], [0.5, -0.331, -0.169], [-0.081, -0.419, 0.5]]
).T
# How much of a neighbour's luma and chroma the lens and the encoder mix into an edge.
_CROSSTALK = np.array([0.15, 0.22, 0.22])
_LOW, _HIGH = np.array(list(CHIP_HSV.values())).transpose(2, 0, 1)
TYPICAL_BGR = (
    255 * cv2.cvtColor(((_LOW + _HIGH)[None] / 2 % 360).astype(np.float32), cv2.COLOR_HSV2BGR)[0]
)


def sample_pixels(image: Array, points_px: Array) -> Array:
    x, y = cv2.split(points_px.astype(np.float32))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE).astype(float)


def _compute_dominant_colours(rows: Array) -> Array:
    """Of each row of pixels, the mean of the half that are most alike; the rest are spots."""
    squares = (rows * rows).sum(2, keepdims=True)
    distance = squares + squares.swapaxes(1, 2) - 2 * rows @ rows.swapaxes(1, 2)
    half, indices = rows.shape[1] // 2, np.arange(len(rows))
    typical = np.sqrt(np.sort(np.abs(distance), 2)[..., :half]).sum(2).argmin(1)
    return np.asarray(
        rows[indices[:, None], distance[indices, typical].argsort(1)[:, :half]].mean(1)
    )


def compute_front_arc(aspect_ratio: float) -> Array:
    """Along a chip's edge, in diameters from its front."""
    return np.column_stack([np.sin(_ARC) / 2, aspect_ratio * (np.cos(_ARC) - 1) / 2])


def sample_edge_colours(
    image: Array, frame: Array, fronts: Array, aspect_ratio: float, pitch: float
) -> Array:
    """Each chip's body as luma and chroma. `fronts` are in the frame, bottom chip first."""
    fronts = np.vstack([fronts[0] + (0, pitch), fronts, fronts[-1] - (0, pitch)])
    arcs = transform_points(frame, fronts[:, None] + compute_front_arc(aspect_ratio))
    observed = _compute_dominant_colours(sample_pixels(image, arcs) @ TO_LUMA_AND_CHROMA)
    return np.asarray(
        observed[1:-1] + _CROSSTALK * (2 * observed[1:-1] - observed[:-2] - observed[2:])
    )


def sample_face_colours(image: Array, frame: Array, aspect_ratio: float) -> tuple[Array, Array]:
    """The BGR of a top face's body, and of its lightest print."""
    pixels = sample_pixels(
        image, transform_points(frame, _FACE_POINTS * (1, aspect_ratio))
    ).reshape(-1, 3)
    return _compute_dominant_colours(pixels[None, ::2])[0], pixels[
        pixels.min(1).argsort()[-3:]
    ].mean(0) + 1


def compute_name_log_odds(body: Array, lightest: Array) -> Array:
    """Log-odds of each colour name. Most chips have white on them, which gives the illuminant."""
    white = (
        lightest if lightest.min() > 0.66 * lightest.max() else np.full(3, max(lightest.max(), 200))
    )
    balanced = np.minimum(0.94 * body / np.maximum(white, 120), 1).astype(np.float32)
    hsv = cv2.cvtColor(balanced[None, None], cv2.COLOR_BGR2HSV)[0, 0]
    error = hsv - (_LOW + _HIGH) / 2
    error[:, 0] = (error[:, 0] + 180) % 360 - 180
    excess = np.maximum(np.abs(error) - (_HIGH - _LOW) / 2, 0)
    # The hue of a pale or dark colour means little, as does the saturation of a dark one.
    tolerance = 3 + 0.8 / (hsv[1] * hsv[2] + 0.001) ** 2 / 4, 0.05 + 0.025 / (hsv[2] + 0.01), 0.07
    log_odds = -np.minimum(((excess / tolerance) ** 2).sum(1) / 2, 5)
    # Black plastic has tints and specular reflections.
    if hsv[2] < 0.5 and hsv[1] * hsv[2] < 0.2 - max(hsv[2] - 0.38, 0):
        log_odds[CHIP_COLOURS.index("black")] = 3
    return np.asarray(log_odds)
