"""Renders the face of a card: from a published deck's artwork, or from a random design."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.tensor_layouts import SUITS
from simulator.rendering.cards import JOKER, DeckDesign, render_card_back, render_card_face
from simulator.rendering.raster import (
    Colour,
    colourise_mask,
    create_solid_image,
    draw_polyline,
    fill_polygon,
    resize_image,
    sample_arc,
)
from training.synthesis import assets
from training.synthesis.backgrounds import make_smooth_noise, print_mask, word_mask
from training.synthesis.typefaces import choose_one
from vision.geometry import Array

_NO_PIPS = dict.fromkeys(SUITS, np.zeros((2, 2), np.uint8))


@dataclass(frozen=True, eq=False)
class TrainingDeck:
    """A design, and the ways in which this deck departs from the simulator's rendering of it."""

    design: DeckDesign
    glyphs: Mapping[str, str]  # the text printed for each rank
    published_name: str | None = None  # the faces are those of this deck in `assets`
    dark_colours: tuple[Colour, Mapping[str, Colour]] | None = None  # paper, and ink by suit
    has_border: bool = False  # a line encloses the indices
    has_scenic_aces: bool = False
    has_pip_columns: bool = False  # pips stand in two columns, as on German-suited cards


def _draw_pip_columns(image: Array, design: DeckDesign, card: str, px_per_mm: float) -> None:
    count = 10 if card[0] == "T" else int(card[0])
    spread, centre = np.multiply(design.pip_spread, px_per_mm), np.divide(image.shape[1::-1], 2)
    width, height = np.multiply(design.pip_size, px_per_mm)
    pip = resize_image(design.body_pips[card[1]], width, min(height, 4.2 * spread[1] / (count - 2)))
    positions = [(x, y) for x in (-1, 1) for y in np.linspace(-1, 1, count // 2)]
    for x, y in positions + [(0, -0.6)] * (count % 2):
        upright = pip if y <= 0 else pip[::-1].copy()
        print_mask(image, upright, design.inks[card[1]], *(centre + spread * (x, y)))


def _decorate_ace(image: Array, deck: TrainingDeck, card: str, rng: np.random.Generator) -> None:
    """Add a scene with the pip in a medallion, or the maker's name under the pip."""
    design, (height, width) = deck.design, image.shape[:2]
    px_per_mm = width / design.size[0]
    if deck.has_scenic_aces:
        size = np.multiply(design.artwork_size, px_per_mm).astype(int)
        x, y = ((width, height) - size) // 2
        photo = choose_one(rng, assets.load_photographs())[::4, ::4]
        image[y : y + size[1], x : x + size[0]] = resize_image(photo, *size)
        radius = design.pip_size[1] * px_per_mm * 0.75
        fill_polygon(image, sample_arc(width / 2, height / 2, radius, radius), design.paper)
        pip = resize_image(design.body_pips[card[1]], *np.multiply(design.pip_size, px_per_mm))
        print_mask(image, pip, design.inks[card[1]], width / 2, height / 2)
    elif rng.random() < (0.7 if card == "As" else 0.08):
        for line in range(rng.integers(1, 4)):
            text = word_mask(rng, 2.5 * px_per_mm, choose_one(rng, ["BLACKJACK", "INSURANCE"]))
            y = height / 2 + (20 + 4 * line) * px_per_mm
            print_mask(image, text, design.inks["s"], width / 2, y)


def _invert(image: Array, paper: Colour, ink: Colour, rng: np.random.Generator) -> Array:
    """Reprint a face in light, unevenly reflective ink on dark stock."""
    darkest = cv2.min(cv2.min(image[..., 0], image[..., 1]), image[..., 2])
    paper_level = np.full_like(darkest, np.median(darkest))
    coverage = cv2.convertScaleAbs(cv2.subtract(paper_level, darkest), alpha=1.3)
    sheen = make_smooth_noise(rng, max(coverage.shape), *rng.integers(4, 60, 2))
    gains = 1 - rng.uniform(0, 0.3) * np.abs(sheen[: len(coverage), : coverage.shape[1]])
    return colourise_mask(cv2.convertScaleAbs(coverage * gains), paper, ink)


def _apply_wear(image: Array, rng: np.random.Generator) -> Array:
    """Vary the card's brightness, and occasionally scratch its ink."""
    image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.94, 1.02))
    for _ in range(8 * (rng.random() < 0.06)):
        ends = rng.uniform(-0.1, 1.1, (2, 2)) * image.shape[1::-1]
        draw_polyline(image, ends, (rng.uniform(185, 240),) * 3, 1)
    return image


def render_face(deck: TrainingDeck, card: str, px_per_mm: float, rng: np.random.Generator) -> Array:
    """Return the BGRA face of a card such as `Th`, or of the joker."""
    design = deck.design
    has_columns = deck.has_pip_columns and card[0] in "456789T"
    if deck.published_name:
        artwork = assets.load_published_card(deck.published_name, card)
        face = render_card_back(design, artwork, 0, px_per_mm)
    else:
        face = render_card_face(
            replace(design, body_pips=_NO_PIPS) if has_columns else design, card, px_per_mm
        )
    image = cv2.cvtColor(face, cv2.COLOR_BGRA2BGR)
    if deck.published_name:
        image = cv2.multiply(image, create_solid_image(image.shape, design.paper), scale=1 / 255)
    elif has_columns:
        _draw_pip_columns(image, design, card, px_per_mm)
    elif card[0] == "A":
        _decorate_ace(image, deck, card, rng)
    if deck.has_border:
        inset = np.subtract(design.margin, 1) * px_per_mm
        corners = np.array([inset, image.shape[1::-1] - inset - 1]).round().astype(int).tolist()
        cv2.rectangle(image, corners[0], corners[1], (90, 80, 80), 1)
    if deck.dark_colours:
        paper, inks = deck.dark_colours
        image = _invert(image, paper, inks["s" if card == JOKER else card[1]], rng)
    return cv2.merge([_apply_wear(image, rng), cv2.extractChannel(face, 3)])
