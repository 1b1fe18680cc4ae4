"""Random deck designs."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from models.tensor_layouts import RANK_LETTERS, SUITS
from simulator.rendering.cards import JOKER, DeckDesign
from simulator.rendering.pips import draw_pip
from simulator.rendering.raster import Colour
from training.synthesis import assets
from training.synthesis.backgrounds import from_hsv, random_colour
from training.synthesis.card_faces import TrainingDeck
from training.synthesis.typefaces import choose_one, random_typeface
from vision.cards.ranks import get_rank_glyphs
from vision.geometry import Array

_LANGUAGE_WEIGHTS = {
    "english": 58,
    "french": 11,
    "german": 5,
    "dutch": 10,
    "russian": 6,
    "other": 10,
}
# Ranks of languages that the classifier must report as unknown.
_OTHER_GLYPHS = (*"CEFGLMNPSUWXYZЖЛПФШЯБЮ", "Kn", "Cv", "11", "12", "13", "#", "%")


def _random_pips(rng: np.random.Generator) -> dict[str, Array]:
    kind = rng.random()
    if kind < 0.5:
        return {suit: draw_pip(suit, rng) for suit in SUITS}
    if kind < 0.65:
        font = choose_one(rng, assets.PIP_FONTS)
        return {
            suit: assets.render_text_mask(font, sign)
            for suit, sign in zip(SUITS, "♣♦♥♠", strict=True)
        }
    deck = choose_one(rng, assets.PUBLISHED_DECKS)
    return {suit: assets.load_deck_pip(deck, suit) for suit in SUITS}


def _random_court_images(rng: np.random.Generator) -> Callable[[str], Array]:
    deck = choose_one(
        rng, assets.PUBLISHED_DECKS[:5] if rng.random() < 0.4 else assets.PUBLISHED_DECKS
    )
    trim_px, mirror = choose_one(rng, [0, 0, 0, 30]), choose_one(rng, [1, 1, -1])

    def get_court_image(card: str) -> Array:
        if card == JOKER:
            card = choose_one(rng, [JOKER, JOKER, "Js"])
        elif rng.random() < 0.45:
            # A figure is evidence of the rank, but too weak to make a reading confident alone.
            card = choose_one(rng, "JQK") + card[1]
        art = assets.load_court_image(deck, card)
        return np.ascontiguousarray(art[trim_px : art.shape[0] - trim_px, ::mirror])

    return get_court_image


def _random_design(
    rng: np.random.Generator, glyphs: Mapping[str, str], has_border: bool
) -> DeckDesign:
    u = rng.uniform
    width, height = choose_one(
        rng, [(63.0, 88.0)] * 5 + [(57.5, 88.0)] * 3 + [(u(54, 60), u(91, 108))]
    )
    jumbo, four_corners = rng.random() < 0.25, rng.random() < 0.27
    rank_height = u(11, 19) if jumbo else u(5, 11.5)
    rank_width = min(rank_height * u(0.45, 0.85), 11.5)
    suit_height = rank_height * u(0.55, 0.85 if jumbo else 1.05)
    suit_width = min(suit_height * u(0.7, 1.02), 12)
    margin = (u(4, 6.5), u(4.5, 7)) if has_border else (u(1.3, 4), u(2.2, 6.5))
    free = width / 2 - margin[0] - max(rank_width, suit_width) - u(-1.5, 2)
    pip_width = min(u(6.5, 10) if jumbo else u(10.5, 16.5), free * 0.8)
    pip_height = min(pip_width * u(1.02, 1.3), 18)
    tall = height / 2 - (u(10, 22) if jumbo else u(5, 12))
    black = from_hsv(u(0, 360), u(0, 0.35), u(0.03, 0.24))
    red = from_hsv(u(345, 372), u(0.7, 0.98), u(0.58, 0.98))
    inks = {"c": black, "d": red, "h": red, "s": black}
    if rng.random() < 0.07:
        inks |= {
            "c": from_hsv(u(110, 160), u(0.6, 1), u(0.35, 0.65)),
            "d": from_hsv(choose_one(rng, [205, 220, 220, 30]), u(0.7, 1), u(0.55, 0.9)),
        }
    pips, typeface = _random_pips(rng), random_typeface(rng)
    return DeckDesign(
        rank_mask=lambda rank: typeface(glyphs.get(rank, rank)),
        artwork=_random_court_images(rng),
        index_pips=pips,
        body_pips=pips if rng.random() < 0.75 else _random_pips(rng),
        inks=inks,
        paper=from_hsv(choose_one(rng, [40, 50, 220]), u(0, 0.35) ** 2, u(0.88, 1)),
        size=(width, height),
        four_corners=four_corners,
        margin=margin,
        rank_size=(rank_width, rank_height),
        ten_width=min(rank_width * u(1, 1.55), max(rank_width, suit_width) + 2 * margin[0] - 1),
        suit_size=(suit_width, suit_height),
        gap=u(0.5, 2.6),
        pip_size=(pip_width, pip_height),
        pip_spread=(free - pip_width / 2 - u(0, 1.5), tall - pip_height / 2),
        artwork_size=(2 * free, 2 * tall),
        ace_scale=u(1, min(3.2, 2 * free / pip_width)),
        frame=choose_one(rng, [None, black, from_hsv(220, 0.7, 0.5), random_colour(rng)]),
        frames_every_card=rng.random() < (0.7 if jumbo else 0.04),
        rim=u(0.5, 0.98),
    )


def _choose_glyphs(language: str, rng: np.random.Generator) -> dict[str, str]:
    if language in RANK_LETTERS:
        return get_rank_glyphs(language)
    return get_rank_glyphs("english") | {rank: choose_one(rng, _OTHER_GLYPHS) for rank in "JQKA"}


def _random_published_deck(rng: np.random.Generator) -> TrainingDeck:
    name = choose_one(rng, assets.PUBLISHED_DECKS + assets.PUBLISHED_DECKS[:4] * 2)
    glyphs = _choose_glyphs(assets.DECK_LANGUAGES[name], rng)
    design = _random_design(rng, glyphs, has_border=False)
    rank, suit = assets.measure_published_index(name) * np.tile(design.size, 2)
    design = replace(
        design,
        four_corners=name == "dondorf",
        margin=(rank[0] + rank[2] / 2 - max(rank[2], suit[2]) / 2, rank[1]),
        rank_size=(rank[2], rank[3]),
        suit_size=(suit[2], suit[3]),
        gap=suit[1] - rank[1] - rank[3],
    )
    return TrainingDeck(design, glyphs, published_name=name)


def _random_dark_colours(rng: np.random.Generator) -> tuple[Colour, dict[str, Colour]]:
    u = rng.uniform
    silver, gold = from_hsv(u(0, 360), u(0, 0.2), u(0.7, 1)), from_hsv(u(35, 52), u(0.4, 0.8), 0.85)
    bright, red = (
        from_hsv(u(150, 230), u(0.2, 0.9), u(0.7, 1)),
        from_hsv(u(345, 370), 0.8, u(0.7, 1)),
    )
    other = from_hsv(u(0, 360), u(0.3, 0.9), u(0.7, 1))
    for_black = choose_one(rng, [silver, silver, gold, bright])
    for_red = choose_one(rng, [red, red, gold, bright, other, for_black])
    paper = from_hsv(u(0, 360), u(0, 0.3), u(0.06, 0.28))
    return paper, {"c": for_black, "d": for_red, "h": for_red, "s": for_black}


def random_deck(rng: np.random.Generator) -> TrainingDeck:
    if rng.random() < 0.2:
        deck = _random_published_deck(rng)
    else:
        weights = np.array(list(_LANGUAGE_WEIGHTS.values()))
        language = str(rng.choice(list(_LANGUAGE_WEIGHTS), p=weights / weights.sum()))
        glyphs, has_border = _choose_glyphs(language, rng), rng.random() < 0.1
        deck = TrainingDeck(
            _random_design(rng, glyphs, has_border),
            glyphs,
            has_border=has_border,
            has_scenic_aces=rng.random() < 0.08,
            has_pip_columns=rng.random() < 0.06,
        )
    return replace(deck, dark_colours=_random_dark_colours(rng)) if rng.random() < 0.08 else deck
