"""Textures of what chips stand on: printed felt, wood, cloth, paper and photographs."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from training.chips.patterns import draw_text
from training.chips.sampling import Rgb, Sampler
from vision.geometry import Array

SURFACE_PX = 384
_SIZE = SURFACE_PX, SURFACE_PX
_WORDS = (
    "ANTE", "PLAY", "BONUS", "INSURANCE", "PLAYER", "DEALER", "TIE", "BANKER", "PAYS 3 TO 2",
    "TEXAS HOLDEM", "PAIR", "BET", "6", "10", "O", "25",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Artwork:
    """RGB images that contain no chips."""

    photographs: Sequence[Array]
    cards: Sequence[Array]
    objects: Sequence[Array]  # RGBA


def _to_bytes(colour: Rgb) -> list[float]:
    return [255 * channel for channel in colour]


def _create_grain(sampler: Sampler, stretch: int) -> Array:
    """Multi-scale noise of unit variance, elongated by `stretch`."""
    rng = np.random.default_rng(sampler.getrandbits(32))
    grain = np.zeros(_SIZE, np.float32)
    for cells in 5, 16, 48, 128, SURFACE_PX:
        coarse = rng.standard_normal((cells, max(2, cells // stretch)), np.float32)
        grain += sampler.random() ** 2 * cv2.resize(coarse, _SIZE, interpolation=cv2.INTER_CUBIC)
    return np.asarray(grain / (grain.std() + 1e-6))


def _colourise(colour: Rgb, relief: Array) -> Array:
    return np.asarray(((1 + relief[..., None]) * _to_bytes(colour)).clip(0, 255), np.uint8)


def _draw_motif(sampler: Sampler) -> Array:
    """A tiled motif in {0, 1}: diamonds, checks, a weave or damask."""
    period = sampler.randint(4, 50)
    if sampler.flip(0.5):
        wave = np.abs(np.linspace(-1, 1, period))
        tile = wave[:, None] + wave < sampler.uniform(0.4, 1)
    else:
        noise = np.random.default_rng(sampler.getrandbits(32)).standard_normal((6, 6))
        tile = cv2.resize(noise, (period, period), interpolation=cv2.INTER_CUBIC) > 0.3
    return np.pad(tile, (0, SURFACE_PX - period), "symmetric").astype(np.float32)


def _draw_print(image: Array, sampler: Sampler) -> None:
    """Betting rings, boxes and lettering."""
    gold, white = sampler.draw_hsv((38, 55), (0.3, 0.8), (0.7, 1)), (0.92, 0.92, 0.88)
    ink = _to_bytes(sampler.choice([gold, gold, white, white, sampler.draw_colour()]))
    for _ in range(sampler.randint(3, 12)):
        x, y = sampler.randrange(SURFACE_PX), sampler.randrange(SURFACE_PX)
        radius, thickness = sampler.randint(18, 75), sampler.randint(1, 5)
        shape = sampler.random()
        if shape < 0.55:
            cv2.circle(image, (x, y), radius, ink, thickness, cv2.LINE_AA)
        elif shape < 0.75:
            corner = x + sampler.randint(40, 300), y + sampler.randint(40, 200)
            cv2.rectangle(image, (x, y), corner, ink, thickness)
        elif shape < 0.82:
            cv2.circle(image, (x, y), radius, _to_bytes(sampler.draw_colour()), -1, cv2.LINE_AA)
        if sampler.flip(0.85):
            text = sampler.choice(_WORDS)
            width = min(radius * sampler.uniform(1, 2), 24 * len(text))
            draw_text(image, text, (x, y), width, np.array(ink), sampler)


def _paste(image: Array, patch: Array, length_px: float, sampler: Sampler) -> None:
    scale = length_px / max(patch.shape)
    size = [max(2, round(side * scale)) for side in patch.shape[1::-1]]
    patch = cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
    matrix = cv2.getRotationMatrix2D((0, 0), sampler.uniform(0, 360), 1)
    matrix[:, 2] = sampler.randrange(SURFACE_PX), sampler.randrange(SURFACE_PX)
    warped = cv2.warpAffine(
        cv2.cvtColor(patch, cv2.COLOR_RGB2RGBA) if patch.shape[2] == 3 else patch, matrix, _SIZE
    )
    cv2.copyTo(warped[..., :3], cv2.inRange(warped[..., 3], 200, 255), image)


def _crop_photograph(artwork: Artwork, sampler: Sampler) -> Array:
    photograph = sampler.choice(artwork.photographs)
    side = round(min(photograph.shape[:2]) * sampler.uniform(0.35, 1))
    top, left = (sampler.randint(0, length - side) for length in photograph.shape[:2])
    crop = cv2.resize(photograph[top : top + side, left : left + side], _SIZE)
    return crop[..., sampler.sample(range(3), 3)].copy() if sampler.flip(0.4) else crop


def _draw_clutter(image: Array, sampler: Sampler) -> None:
    """Lamps, keys, cables and other flat shapes."""
    for _ in range(sampler.randint(4, 50)):
        centre = sampler.randrange(SURFACE_PX), sampler.randrange(SURFACE_PX)
        width, height = (round(sampler.draw_log_uniform(3, 60)) for _ in "xy")
        colour = _to_bytes(sampler.choice([sampler.draw_colour(), (1, 1, 1), (0.1, 0.1, 0.1)]))
        thickness = sampler.choice([-1, -1, 1, 3])
        if sampler.flip(0.5):
            cv2.ellipse(image, centre, (width, height), 0, 0, 360, colour, thickness, cv2.LINE_AA)
        else:
            for index in range(sampler.choice([1, 1, 1, 6])):
                left = centre[0] + index * (width + 4)
                corner = left + width, centre[1] + height
                cv2.rectangle(image, (left, centre[1]), corner, colour, thickness)


def create_surface(is_felt: bool, artwork: Artwork, seed: int) -> Array:
    """An RGB texture, SURFACE_PX square."""
    sampler = Sampler(seed)
    kind = 0 if is_felt else sampler.random()
    if kind < 0.1:
        hue = sampler.choice([110, 135, 145, 155, 185, 215, 225, 280, 350, 355, 15])
        colour = sampler.draw_hsv((hue - 12, hue + 12), (0.35, 0.97), (0.18, 0.72))
        relief = _create_grain(sampler, 1) * sampler.draw_log_uniform(0.005, 0.08)
        if sampler.flip(0.35):
            relief += _draw_motif(sampler) * sampler.uniform(-0.25, 0.25)
        image = _colourise(colour, relief)
    elif kind < 0.35:
        grain = _create_grain(sampler, sampler.choice([4, 10, 30]))
        relief = -(np.abs(np.sin(grain * sampler.uniform(0.5, 3))) ** sampler.choice([1, 6]))
        colour = sampler.draw_hsv((15, 45), (0.1, 0.7), (0.3, 1))
        image = _colourise(colour, relief * sampler.draw_log_uniform(0.05, 0.9))
    elif kind < 0.7:
        colour = sampler.draw_hsv((0, 360), (0, sampler.choice([0.1, 0.1, 0.9])), (0.08, 1))
        relief = _create_grain(sampler, 1) + sampler.choice([0, 0, 2]) * _draw_motif(sampler)
        image = _colourise(colour, relief * sampler.draw_log_uniform(0.004, 0.4))
    else:
        image = _crop_photograph(artwork, sampler)
    if sampler.flip(0.85 if is_felt else 0.15):
        _draw_print(image, sampler)
    if not is_felt and sampler.flip(0.25):
        _draw_clutter(image, sampler)
    if not is_felt and sampler.flip(0.2):
        _paste(image, _crop_photograph(artwork, sampler), sampler.uniform(60, 300), sampler)
    if sampler.flip(0.08 if is_felt else 0.4):
        for _ in range(sampler.randint(2, 12)):
            _paste(image, sampler.choice(artwork.objects), sampler.uniform(25, 130), sampler)
    if sampler.flip(0.3):
        length_px = sampler.uniform(90, 170)
        for _ in range(sampler.randint(1, 7)):
            _paste(image, sampler.choice(artwork.cards), length_px, sampler)
    return image
