"""Random patterns for the backs of cards."""

import cv2
import numpy as np

from simulator.rendering.raster import (
    Colour,
    colourise_mask,
    draw_polyline,
    fill_polygon,
    resize_image,
    sample_arc,
)
from training.synthesis import assets
from training.synthesis.backgrounds import (
    from_hsv,
    make_smooth_noise,
    print_mask,
    random_colour,
    word_mask,
)
from training.synthesis.typefaces import choose_one
from vision.geometry import Array

_SIZE_PX = 160
_PAPER = 240, 242, 245
_BRANDS = "ROYAL", "CASINO", "GRAND", "Palace", "POKER", "Club", "HOTEL"


def _random_ink(rng: np.random.Generator) -> Colour:
    u = rng.uniform
    red = from_hsv(u(335, 370), u(0.6, 0.95), u(0.5, 0.9))
    blue = from_hsv(u(200, 240), u(0.5, 0.95), u(0.25, 0.75))
    other = from_hsv(u(0, 360), u(0.5, 1), u(0.25, 0.8))
    return choose_one(rng, [red, red, blue, blue, from_hsv(0, 0, u(0.08, 0.2)), other])


def _random_ink_mask(rng: np.random.Generator) -> Array:
    """Return a lattice, a filigree, broad bands or solid ink."""
    u, kind, steps = rng.uniform, rng.random(), np.arange(_SIZE_PX, dtype=np.float32)
    if kind < 0.5:
        x, y = steps * u(0.3, 1.7), steps[:, None] * u(0.3, 1.3)
        field = np.cos(x) + np.cos(y) if kind < 0.33 else np.cos(x) * np.cos(y) * 2
    elif kind < 0.58:
        field = np.cos((steps[:, None] - _SIZE_PX / 2) * u(0.03, 0.12)) * 9 + 0 * steps
        field *= choose_one(rng, [-1, 1])
    else:
        quarter = make_smooth_noise(rng, _SIZE_PX // 2, *rng.integers(10, 60, 2))
        field = np.pad(quarter + 5 * (kind > 0.92), (0, _SIZE_PX // 2), "symmetric")
    return np.asarray(np.clip(128 + 300 * (field + u(-0.3, 0.9)), 0, 255), np.uint8)


def random_back_pattern(rng: np.random.Generator) -> Array:
    """Return a BGR pattern, optionally with medallions, an inner border or a brand."""
    u = rng.uniform
    if rng.random() < 0.25:
        back = assets.load_published_back(choose_one(rng, assets.PUBLISHED_DECKS))
        back = resize_image(back, _SIZE_PX, _SIZE_PX)
        if rng.random() < 0.5:
            return back
        grey = cv2.cvtColor(back, cv2.COLOR_BGR2GRAY)
        mask = cv2.normalize(255 - grey, np.empty(0), 0, 255, cv2.NORM_MINMAX)
        return colourise_mask(mask, _PAPER, _random_ink(rng))
    mask = _random_ink_mask(rng)
    if rng.random() < 0.4:
        for centre_y in choose_one(rng, [[80], [48, 112]]):
            ring = sample_arc(80, centre_y, radius := u(18, 34), radius * 0.72)
            fill_polygon(mask, ring, choose_one(rng, [0, 255, 160]))
            draw_polyline(mask, ring, choose_one(rng, [0, 255]), 3)
    if rng.random() < 0.3:
        inset = int(rng.integers(3, 14))
        corner = _SIZE_PX - 1 - inset
        cv2.rectangle(mask, (inset, inset), (corner, corner), (choose_one(rng, [0, 255]),), 2)
    second_colour = _PAPER if rng.random() < 0.85 else random_colour(rng)
    pattern = colourise_mask(mask, second_colour, _random_ink(rng))
    if rng.random() < 0.3:
        brand = word_mask(rng, u(10, 20), choose_one(rng, _BRANDS))
        ink = choose_one(rng, [_PAPER, _PAPER, (30, 30, 30), (60, 180, 220)])
        print_mask(pattern, brand, ink, 80, y := choose_one(rng, [45, 80]))
        if y != 80:
            print_mask(pattern, brand[::-1, ::-1].copy(), ink, 80, _SIZE_PX - y)
    return pattern
