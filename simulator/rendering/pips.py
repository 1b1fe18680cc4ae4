"""Suit symbols, with random proportions for each deck."""

import cv2
import numpy as np

from simulator.rendering.raster import crop_to_content, fill_polygon, sample_arc
from vision.geometry import Array

_SIZE = 96


def _sample_bezier(*controls: tuple[float, float]) -> Array:
    t = np.linspace(0, 1, 20)[:, None]
    a, b, c, d = np.array(controls)
    return np.asarray(
        (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
    )


def _build_half_heart(rng: np.random.Generator) -> Array:
    cleft, shoulder = rng.uniform(0.16, 0.32), rng.uniform(0.24, 0.34)
    taper = rng.uniform(0.03, 0.22), rng.uniform(0.68, 0.82)
    return np.vstack([
        _sample_bezier((0, cleft), (0.06, -0.08), (0.5, -0.08), (0.5, shoulder)),
        _sample_bezier((0.5, shoulder), (0.5, shoulder + 0.25), taper, (0, 1)),
    ])  # fmt: skip


def _build_half_stem(rng: np.random.Generator) -> Array:
    foot, neck = rng.uniform(0.08, 0.24), rng.uniform(0.015, 0.045)
    side = _sample_bezier((neck, 0.45), (neck, 0.75), (neck + foot / 5, 0.92), (foot, 1))
    return np.vstack([[0, 0.45], side, [0, 1]])


def _build_half_outlines(suit: str, rng: np.random.Generator) -> list[Array]:
    if suit == "h":
        return [_build_half_heart(rng)]
    if suit == "s":
        body = rng.uniform(0.76, 0.88)
        return [_build_half_heart(rng) * [1, -body] + [0, body], _build_half_stem(rng)]
    if suit == "d":
        hollow = rng.uniform(-0.005, 0.05)
        upper = _sample_bezier(
            (0, 0), (0.17 - hollow, 0.17 + hollow), (0.33 - hollow, 0.33 + hollow), (0.5, 0.5)
        )
        return [np.vstack([upper, (upper * [1, -1] + [0, 1])[::-1]])]
    leaf, drop, core = rng.uniform(0.195, 0.25), rng.uniform(0.53, 0.63), rng.uniform(0.06, 0.15)
    return [
        sample_arc(0, leaf, leaf, leaf),
        sample_arc(0.5 - leaf, drop, leaf, leaf),
        sample_arc(0, drop - 0.07, core, core),
        _build_half_stem(rng),
    ]


def draw_pip(suit: str, rng: np.random.Generator) -> Array:
    """Return a mask of the symbol of `suit`, cropped to its content."""
    mask = np.zeros((_SIZE + 9, _SIZE + 9), np.uint8)
    for half in _build_half_outlines(suit, rng):
        fill_polygon(mask, half * _SIZE + [_SIZE / 2 + 4, 4], 255)
    return crop_to_content(cv2.max(mask, mask[:, ::-1]))
