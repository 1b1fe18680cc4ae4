"""Card faces and backs, rendered from a deck design."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from simulator.rendering.raster import (
    Colour,
    colourise_mask,
    create_solid_image,
    draw_polyline,
    fill_polygon,
    resize_image,
    sample_arc,
    stamp_mask,
)
from vision.geometry import Array

JOKER = "joker"
# Pips of the upper half as (column, row), both -1 to 1; the lower half mirrors those marked True.
_CORNERS = [(-1, -1, True), (1, -1, True)]
_SIDES = [(-1, 0, False), (1, 0, False)]
_INNER = [(-1, -1 / 3, True), (1, -1 / 3, True)]
_PIPS: dict[str, list[tuple[float, float, bool]]] = {
    "2": [(0, -1, True)],
    "3": [(0, -1, True), (0, 0, False)],
    "4": [*_CORNERS],
    "5": [*_CORNERS, (0, 0, False)],
    "6": [*_CORNERS, *_SIDES],
    "7": [*_CORNERS, *_SIDES, (0, -0.5, False)],
    "8": [*_CORNERS, *_SIDES, (0, -0.5, True)],
    "9": [*_CORNERS, *_INNER, (0, 0, False)],
    "T": [*_CORNERS, *_INNER, (0, -2 / 3, True)],
}


@dataclass(frozen=True, eq=False)
class DeckDesign:
    """One deck's design. Lengths are in millimetres; masks are cropped to their content."""

    rank_mask: Callable[[str], Array]
    artwork: Callable[[str], Array]  # the BGR artwork of a court card or the joker
    index_pips: Mapping[str, Array]
    body_pips: Mapping[str, Array]
    inks: Mapping[str, Colour]
    paper: Colour = (245, 248, 250)
    size: tuple[float, float] = (63, 88)
    four_corners: bool = False
    margin: tuple[float, float] = (2.5, 4)
    rank_size: tuple[float, float] = (6.5, 11)
    ten_width: float = 8
    suit_size: tuple[float, float] = (6.5, 7.5)
    gap: float = 1.5
    pip_size: tuple[float, float] = (13, 15)
    pip_spread: tuple[float, float] = (12.5, 26)
    artwork_size: tuple[float, float] = (39, 66)
    ace_scale: float = 1.8
    frame: Colour | None = (120, 60, 40)
    frames_every_card: bool = False
    rim: float = 0.75  # brightness of the card's edge relative to `paper`

    @property
    def index_height(self) -> float:
        return self.rank_size[1] + self.gap + self.suit_size[1]

    @property
    def index_top(self) -> Array:
        """The top of the upper left rank, from the card's centre."""
        inset = self.margin[0] + max(self.rank_size[0], self.suit_size[0]) / 2
        return np.array([inset - self.size[0] / 2, self.margin[1] - self.size[1] / 2])

    @property
    def corners(self) -> list[tuple[int, int]]:
        """The (x, y) signs that map the upper left index to each printed index."""
        return [(1, 1), (-1, -1)] + ([(-1, 1), (1, -1)] if self.four_corners else [])


def _create_blank_mask(design: DeckDesign, px_per_mm: float) -> Array:
    width, height = design.size
    return np.zeros((round(height * px_per_mm), round(width * px_per_mm)), np.uint8)


def _draw_indices(ink: Array, design: DeckDesign, card: str, px_per_mm: float) -> None:
    rank_width, rank_height = design.rank_size
    if card == JOKER:
        marks = [(design.rank_mask(JOKER), (rank_width * 0.7, design.index_height * 1.3), 0.0)]
    else:
        rank_size = design.ten_width if card[0] == "T" else rank_width, rank_height
        marks = [
            (design.rank_mask(card[0]), rank_size, 0.0),
            (design.index_pips[card[1]], design.suit_size, rank_height + design.gap),
        ]
    for mask, (width, height), drop in marks:
        mark = resize_image(mask, width * px_per_mm, height * px_per_mm)
        centre = (design.index_top + np.array([0, drop + height / 2])) * px_per_mm
        for signs in design.corners:
            x, y = centre * signs + np.divide(ink.shape[::-1], 2)
            stamp_mask(ink, mark[:: signs[1], :: signs[1]], x, y)


def _draw_pips(ink: Array, design: DeckDesign, card: str, px_per_mm: float) -> None:
    rank, suit = card[0], card[1]
    scale = px_per_mm * (design.ace_scale if card == "As" else 1)
    pip = resize_image(
        design.body_pips[suit], design.pip_size[0] * scale, design.pip_size[1] * scale
    )
    if card == "As" and design.ace_scale > 2:
        ornament = resize_image(cv2.extractChannel(design.artwork("Ks"), 1), *pip.shape[::-1])
        pip = cv2.subtract(pip, cv2.min(ornament, cv2.erode(pip, np.ones((7, 7), np.uint8))))
    middle = np.divide(ink.shape[::-1], 2)
    for column, row, mirrored in _PIPS.get(rank, [(0, 0, False)]):
        offset = np.multiply((column, row), design.pip_spread) * px_per_mm
        stamp_mask(ink, pip, *(middle + offset))
        if mirrored:
            stamp_mask(ink, pip[::-1], *(middle - offset))


def _round_corners(image: Array, design: DeckDesign, px_per_mm: float) -> Array:
    """Round the corners and darken the edge; returns BGRA."""
    right, bottom, radius = image.shape[1] - 1, image.shape[0] - 1, 3.3 * px_per_mm
    centres = [
        (right - radius, bottom - radius),
        (radius, bottom - radius),
        (radius, radius),
        (right - radius, radius),
    ]
    outline = np.vstack(
        [
            sample_arc(x, y, radius, radius, 90 * n, 90 * n + 90)[::4]
            for n, (x, y) in enumerate(centres)
        ]
    )
    blue, green, red = np.multiply(design.paper, design.rim)
    draw_polyline(image, np.vstack([outline, outline[:1]]), (blue, green, red), 0.3 * px_per_mm)
    alpha = np.zeros(image.shape[:2], np.uint8)
    fill_polygon(alpha, outline, 255)
    return cv2.merge([image, alpha])


def _get_centred_box(image: Array, size_px: Array) -> tuple[int, int, int, int]:
    width, height = np.minimum(size_px.round(), image.shape[1::-1]).astype(int).tolist()
    return (image.shape[1] - width) // 2, (image.shape[0] - height) // 2, width, height


def render_card_face(design: DeckDesign, card: str, px_per_mm: float) -> Array:
    """The BGRA face of a card such as `Th`, or of the joker."""
    ink = _create_blank_mask(design, px_per_mm)
    has_artwork = card == JOKER or card[0] in "JQK"
    _draw_indices(ink, design, card, px_per_mm)
    if not has_artwork:
        _draw_pips(ink, design, card, px_per_mm)
    image = colourise_mask(ink, design.paper, design.inks.get(card[1], design.inks["s"]))
    x, y, width, height = box = _get_centred_box(image, np.multiply(design.artwork_size, px_per_mm))
    if has_artwork:
        destination = image[y : y + height, x : x + width]
        destination[:] = cv2.multiply(
            destination, resize_image(design.artwork(card), width, height), scale=1 / 255
        )
    if design.frame and card != JOKER and (has_artwork or design.frames_every_card):
        cv2.rectangle(image, box, design.frame, 1)
    return _round_corners(image, design, px_per_mm)


def render_card_back(
    design: DeckDesign, pattern: Array, border_mm: float, px_per_mm: float
) -> Array:
    """The BGRA back of a card: a BGR pattern inside a border of bare paper."""
    image = create_solid_image(_create_blank_mask(design, px_per_mm).shape, design.paper)
    x, y, width, height = _get_centred_box(
        image, np.subtract(design.size, 2 * border_mm) * px_per_mm
    )
    image[y : y + height, x : x + width] = resize_image(pattern, width, height)
    return _round_corners(image, design, px_per_mm)
