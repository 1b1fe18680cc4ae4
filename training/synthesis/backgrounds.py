"""Procedural surfaces, clutter and card back patterns."""

from functools import cache

import cv2
import numpy as np

from simulator.rendering.raster import (
    Colour,
    Sprite,
    colourise_mask,
    create_solid_image,
    draw_polyline,
    fill_polygon,
    resize_image,
    sample_arc,
    to_three_channels,
)
from training.synthesis import assets
from training.synthesis.typefaces import choose_one
from vision.geometry import Array, rectangle_corners, similarity_matrix, transform_points

_TEXTURE_PX = 384
_WORDS = (
    "ANTE", "PLAY", "BONUS", "PAYS 2 TO 1", "INSURANCE", "DEALER", "TIE", "BLACKJACK", "JACK",
    "100", "25", "3 to 2", "Queen high", "K", "A", "Q", "7", "10", "5", "8", "9", "♠ ♥ ♣ ♦",
    "♠", "♦", "♣", "♥",
)  # fmt: skip


def from_hsv(hue_degrees: float, saturation: float, value: float) -> Colour:
    pixel = np.array([[[hue_degrees % 360, saturation, value * 255]]], np.float32)
    blue, green, red = cv2.cvtColor(pixel, cv2.COLOR_HSV2BGR)[0, 0].tolist()
    return blue, green, red


def random_colour(rng: np.random.Generator) -> Colour:
    return from_hsv(rng.uniform(0, 360), rng.random() ** 1.3, rng.uniform(0.05, 1))


def random_felt_colour(rng: np.random.Generator) -> Colour:
    hue = choose_one(rng, [110, 135, 155, 185, 215, 280, 350]) + rng.uniform(-15, 15)
    return from_hsv(hue, rng.uniform(0.4, 0.95), rng.uniform(0.15, 0.65))


def make_smooth_noise(rng: np.random.Generator, size_px: int, rows: int, columns: int) -> Array:
    """Return smooth unit-variance noise with `rows` by `columns` features."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return cv2.resize(coarse, (size_px, size_px), interpolation=cv2.INTER_CUBIC)


def print_mask(image: Array, mask: Array, colour: Colour, x: float, y: float) -> None:
    left, top = round(x - mask.shape[1] / 2), round(y - mask.shape[0] / 2)
    Sprite(left, top, create_solid_image(mask.shape, colour), mask, np.zeros_like(mask)).draw_onto(
        image
    )


def word_mask(rng: np.random.Generator, height_px: float, word: str | None = None) -> Array:
    word = word or choose_one(rng, _WORDS)
    mask = assets.render_text_mask(
        choose_one(rng, assets.RANK_FONTS if word.isascii() else assets.PIP_FONTS), word
    )
    return resize_image(mask, mask.shape[1] * height_px / mask.shape[0], height_px)


@cache
def _make_grain(number: int) -> Array:
    """A grey texture around 128: cloth, carpet, wood or stone."""
    rng = np.random.default_rng(number)
    streak = choose_one(rng, [1, 1, 1, 4, 8, 30])
    layers: Array = np.sum(
        [
            rng.random() ** 2 * make_smooth_noise(rng, _TEXTURE_PX, n, max(2, n // streak))
            for n in (4, 12, 40, 100, 200, 384)
        ],
        axis=0,
    )
    if rng.random() < 0.3:
        layers = np.abs(np.sin(layers * rng.uniform(0.6, 3)))
    elif rng.random() < 0.3:
        layers = -(np.maximum(layers / np.std(layers) - rng.uniform(0, 1), 0) ** 0.7)  # dark pores
    return np.asarray(
        np.clip(128 + 45 * (layers - np.mean(layers)) / np.std(layers), 0, 255), np.uint8
    )


def _crop_texture(rng: np.random.Generator, texture: Array, size_px: int) -> Array:
    placement = similarity_matrix(
        rng.uniform(0, texture.shape[1::-1]), rng.uniform(0, 7), rng.uniform(0.5, 1.5)
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        texture, placement[:2], (size_px, size_px), None, flags, cv2.BORDER_REFLECT
    )


def _make_patterned_cloth(rng: np.random.Generator, size_px: int) -> Array:
    """Return stripes, checks or a weave, which resemble a card's back but have no outline."""
    steps, u = np.arange(_TEXTURE_PX, dtype=np.float32), rng.uniform
    field = np.cos(steps * u(0.1, 1.8)) + u(0, 1.2) * np.cos(steps[:, None] * u(0.1, 1.8))
    mask = _crop_texture(rng, np.clip(128 + u(30, 300) * field, 0, 255).astype(np.uint8), size_px)
    return colourise_mask(mask, random_colour(rng), random_colour(rng))


def _random_material(rng: np.random.Generator, size_px: int) -> Array:
    kind, u = rng.random(), rng.uniform
    if kind < 0.04:
        return _make_patterned_cloth(rng, size_px)
    if kind < 0.17:
        return _crop_texture(rng, choose_one(rng, assets.load_photographs()), size_px)
    if kind < 0.46:
        colour, contrast = random_felt_colour(rng), u(0, 0.25)
    elif kind < 0.64:
        colour, contrast = from_hsv(u(15, 45), u(0.1, 0.7), u(0.3, 0.98)), u(0.03, 1) ** 1.5 * 1.3
    elif kind < 0.88:
        colour, contrast = (
            from_hsv(
                u(0, 360), u(0, 0.12), choose_one(rng, [u(0.03, 0.3), u(0.3, 0.7), u(0.7, 1)])
            ),
            u(0, 1.1) ** 3,
        )
    else:
        colour, contrast = random_colour(rng), u(0, 1)
    grain = cv2.addWeighted(
        grey := _crop_texture(rng, _make_grain(int(rng.integers(240))), size_px),
        contrast,
        grey,
        0,
        128 * (1 - contrast),
    )
    return cv2.multiply(
        create_solid_image(grain.shape, colour), to_three_channels(grain), scale=1 / 128
    )


def _draw_distractors(image: Array, rng: np.random.Generator) -> None:
    """Draw distractors: betting circles, boxes, lettering and keyboard keys."""
    size, u = image.shape[0], rng.uniform
    ink = choose_one(
        rng, [(235, 240, 240), (70, 200, 230), (25, 25, 25), (40, 40, 200), random_colour(rng)]
    )
    for _ in range(rng.integers(1, 7)):
        (x, y), kind, extent = u(0, size, 2), rng.random(), u(12, 70)
        placement = similarity_matrix((x, y), u(0, 7)) @ np.diag([1, u(0.4, 1), 1])
        if kind < 0.45:
            mask = np.rot90(word_mask(rng, u(7, 34)), int(rng.integers(4)))
            print_mask(image, np.ascontiguousarray(mask), ink, x, y)
        elif kind < 0.8:
            ring = sample_arc(0, 0, extent, extent, power=choose_one(rng, [2, 2, 2, 1, 12]))
            draw_polyline(image, transform_points(placement, ring), ink, u(1, 4))
        elif kind < 0.93:
            fill_polygon(
                image,
                transform_points(
                    placement, sample_arc(0, 0, extent, extent * u(0.2, 2), power=u(3, 12))
                ),
                random_colour(rng),
            )
        else:
            key, side = choose_one(rng, [(225, 225, 225), (30, 30, 30)]), u(16, 40)
            for row, column in np.ndindex(2, 5):
                centre = np.array([x, y]) + np.array([column, row]) * side * 1.15
                fill_polygon(image, rectangle_corners(side, side) + centre, key)
                print_mask(
                    image,
                    word_mask(rng, side * 0.4, choose_one(rng, "AKQJ23456789RSZ")),
                    (255 - key[0],) * 3,
                    *centre,
                )


def random_surface(rng: np.random.Generator, size_px: int) -> Array:
    image = _random_material(rng, size_px)
    if rng.random() < 0.25:
        beyond = np.zeros(image.shape[:2], np.uint8)
        fill_polygon(
            beyond,
            transform_points(
                similarity_matrix(rng.uniform(0, size_px, 2), rng.uniform(0, 7)),
                rectangle_corners(900, 400) + np.array([0, 240]),
            ),
            255,
        )
        image = cv2.copyTo(_random_material(rng, size_px), beyond, image)
    if rng.random() < 0.55:
        _draw_distractors(image, rng)
    return image


def print_page(image: Array, rng: np.random.Generator) -> None:
    """Draw a sheet of small print: a distractor with lettering on white."""
    tall = rng.uniform(6, 20)
    page = create_solid_image((150, 200), from_hsv(45, rng.uniform(0, 0.15), rng.uniform(0.7, 1)))
    ink = choose_one(rng, [(30, 30, 30), (30, 30, 30), (40, 40, 190)])
    for y in np.arange(tall, 150 - tall / 2, tall * rng.uniform(1.3, 2)):
        print_mask(
            page,
            word_mask(
                rng, tall, " ".join(choose_one(rng, _WORDS[:9]) for _ in range(3)).title()[:12] * 2
            ),
            ink,
            100,
            y,
        )
    placement = similarity_matrix(
        rng.uniform(0, image.shape[0], 2), rng.uniform(0, 7)
    ) @ similarity_matrix((-100, -75))
    cv2.warpAffine(
        page, placement[:2], image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT
    )


def printed_felt(colour: Colour, size_px: int, rng: np.random.Generator) -> Array:
    """Return cloth of approximately `colour`, covered with a layout's small print."""
    blue, green, red = np.multiply(colour, rng.uniform(0.6, 1) * np.exp(rng.normal(0, 0.07, 3)))
    nap = cv2.convertScaleAbs(make_smooth_noise(rng, size_px, 150, 150) * rng.uniform(1, 7) + 128)
    image = cv2.multiply(
        create_solid_image(nap.shape, (blue, green, red)), to_three_channels(nap), scale=1 / 128
    )
    ink = choose_one(rng, [(215, 220, 220), (90, 180, 200), (70, 160, 170)])
    for _ in range(rng.integers(3, 16)):
        mask = word_mask(rng, rng.uniform(10, 20), choose_one(rng, _WORDS[:9]))
        print_mask(image, np.ascontiguousarray(mask[::-1, ::-1]), ink, *rng.uniform(0, size_px, 2))
    return image


def scatter_clutter(image: Array, rng: np.random.Generator) -> None:
    """Lamps, boxes, cups, cables and stains: shapes of every size, some hollow and some solid."""
    size, u = image.shape[0], rng.uniform
    colours = [
        random_colour(rng),
        random_colour(rng),
        from_hsv(50, u(0, 0.1), u(0.85, 1)),
        from_hsv(0, 0, u(0, 0.25)),
    ]
    if rng.random() < 0.3:
        stains = np.abs(
            make_smooth_noise(rng, size, *rng.integers(4, 40, 2))
            + 0.4 * make_smooth_noise(rng, size, 90, 90)
        )
        image[:] = cv2.multiply(
            image,
            to_three_channels(cv2.convertScaleAbs(stains, alpha=u(150, 600), beta=u(0, 90))),
            scale=1 / 200,
        )
    for extent in np.sort(np.exp(u(1.5, 4.2, rng.integers(5, 30))))[::-1]:
        placement = similarity_matrix(
            u(0, size, 2), choose_one(rng, [rng.normal(0, 0.1), rng.normal(0, 0.1), u(0, 7)])
        )
        shape = sample_arc(
            0, 0, extent, extent * min(1, u(0.12, 1.3)), power=choose_one(rng, [2, 2, 4, 12, 30])
        )
        outline = transform_points(
            placement, shape if rng.random() < 0.8 else shape[::6] * u(0.6, 1.3, (6, 1))
        )
        colour = choose_one(rng, colours)
        if rng.random() < 0.3:
            side = cv2.convexHull(
                np.vstack([outline, outline + np.array([0, extent * u(0.1, 1.5)])]).astype(
                    np.float32
                )
            )[:, 0]
            fill_polygon(
                image,
                side,
                choose_one(rng, [*colours, (colour[0] * 0.7, colour[1] * 0.7, colour[2] * 0.7)]),
            )
        if rng.random() < 0.8:
            fill_polygon(image, outline, colour)
        else:
            draw_polyline(image, outline, colour, u(1, 4))
