"""The simulator's decks and chips, which are held out from training.

The training scenes never use this typeface, court card style or edge spot pattern.
"""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from engine.cards import DECK, SUITS
from engine.money import split_into_chips
from simulator.rendering.cards import JOKER, DeckDesign
from simulator.rendering.chips import FACE_PX, ChipDesign, EdgeSpot
from simulator.rendering.pips import draw_pip
from simulator.rendering.raster import (
    Colour,
    colourise_mask,
    create_solid_image,
    draw_polyline,
    fill_polygon,
    render_text_mask,
    resize_image,
    sample_arc,
    stamp_mask,
)
from vision.geometry import Array

_WHITE: Colour = (232, 236, 238)
FELTS: tuple[Colour, ...] = ((62, 112, 22), (70, 100, 18), (118, 74, 24), (52, 36, 112))
# Colour name: value in cents, body, and the two halves of each edge spot.
_CHIPS: dict[str, tuple[int, Colour, Colour, Colour]] = {
    "white": (100, _WHITE, (160, 80, 30), (190, 150, 90)),
    "pink": (250, (185, 140, 240), _WHITE, (120, 60, 130)),
    "red": (500, (40, 35, 190), _WHITE, (60, 190, 225)),
    "green": (2500, (70, 135, 25), _WHITE, (150, 215, 170)),
    "black": (10_000, (36, 32, 32), _WHITE, (50, 130, 225)),
    "purple": (50_000, (140, 50, 105), _WHITE, (200, 170, 235)),
    "blue": (50, (185, 105, 30), _WHITE, (120, 215, 235)),
}
CHIP_VALUES = {name: chip[0] for name, chip in _CHIPS.items()}


@cache
def get_chip_design(colour: str) -> ChipDesign:
    cents, body, first, second = _CHIPS[colour]
    middle = FACE_PX / 2
    disc, ink = np.zeros((2, FACE_PX, FACE_PX), np.uint8)
    fill_polygon(disc, sample_arc(middle, middle, 36, 36), 255)
    draw_polyline(ink, sample_arc(middle, middle, 32, 32), 255, 2)
    figure = render_text_mask(f"{cents / 100:g}", 700)
    stamp_mask(
        ink,
        resize_image(figure, min(48, 26 * figure.shape[1] / figure.shape[0]), 26),
        middle,
        middle,
    )
    inlay = cv2.merge([colourise_mask(ink, (215, 228, 234), (50, 45, 45)), disc])
    return ChipDesign(
        colour, body, 5, (EdgeSpot(0, 0.17, first), EdgeSpot(0.17, 0.3, second)), inlay
    )


def choose_chips(amount: int) -> list[ChipDesign]:
    """Return chips worth `amount`, highest first, rounded up to the smallest chip if needed."""
    colours = {cents: colour for colour, cents in CHIP_VALUES.items()}
    counts = (
        split_into_chips(amount, colours)
        or split_into_chips(amount + -amount % min(colours), colours)
        or {}
    )
    return [
        get_chip_design(colours[cents]) for cents, count in counts.items() for _ in range(count)
    ]


@cache
def _render_court_card(card: str) -> Array:
    """Render a court card's rotationally symmetric artwork."""
    rng = np.random.default_rng(DECK.index(card) if card in DECK else 52)
    robes: list[Colour] = [(40, 40, 205), (150, 70, 30), (50, 195, 235), (40, 35, 35)]
    half = create_solid_image((110, 130), (255, 255, 255))
    fill_polygon(
        half,
        np.array([[8, 110], [26, 62], [65, 52], [104, 62], [122, 110]]),
        robes[rng.integers(2)],
    )
    for _ in range(9):
        draw_polyline(
            half,
            rng.uniform((22, 64), (108, 110), (3, 2)),
            robes[rng.integers(4)],
            rng.uniform(1, 6),
        )
    fill_polygon(half, sample_arc(65, 40, 15, 19), (190, 215, 245))
    draw_polyline(half, sample_arc(65, 40, 15, 19), robes[3], 1)
    fill_polygon(
        half,
        np.array([[46, 26], [42, 5], [55, 16], [65, 3], [75, 16], [88, 5], [84, 26]]),
        robes[2],
    )
    for eye in (59, 71):
        fill_polygon(half, sample_arc(eye, 37, 2, 1.5), robes[3])
    return np.vstack([half, half[::-1, ::-1]])


def generate_deck_design(rng: np.random.Generator) -> DeckDesign:
    """Choose the index size, the number of indices and suit colours, and the font weight."""
    weight = int(rng.choice([400, 500, 600]))
    pips = {suit: draw_pip(suit, rng) for suit in SUITS}
    black, red = (38, 32, 30), (45, 35, 205)
    inks: dict[str, Colour] = {"c": black, "d": red, "h": red, "s": black}
    if rng.random() < 0.15:
        inks |= {"c": (55, 125, 20), "d": (190, 90, 20)}

    def render_rank_mask(rank: str) -> Array:
        if rank == JOKER:
            return np.vstack(
                [
                    np.pad(resize_image(render_text_mask(letter, weight), 24, 26), ((0, 6), (0, 0)))
                    for letter in "JOKER"
                ]
            )
        return render_text_mask(rank.replace("T", "10"), weight)

    deck = DeckDesign(
        render_rank_mask,
        _render_court_card,
        pips,
        pips,
        inks,
        four_corners=rng.random() < 0.25,
        pip_spread=(12, 26),
        pip_size=(12, 14),
        artwork_size=(40, 66),
    )
    if rng.random() < 0.3:
        return replace(
            deck,
            rank_size=(9, 15),
            ten_width=11.5,
            suit_size=(9, 10),
            pip_size=(8.5, 10),
            pip_spread=(10, 20),
            artwork_size=(34, 56),
            frames_every_card=True,
        )
    return deck


def render_back_pattern(colour: Colour) -> Array:
    """Render a pattern of interlocking rings."""
    mask = np.full((176, 120), 255, np.uint8)
    for row, column in np.ndindex(12, 9):
        draw_polyline(mask, sample_arc(column * 15, row * 16, 11, 11), 60, 1)
    return colourise_mask(mask, _WHITE, colour)
