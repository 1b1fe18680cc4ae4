"""Checks the casino's deck from its four suits spread in order, and adapts the classifier."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import get_args

import numpy as np

from engine.cards import format_card
from engine.errors import InputError
from models.tensor_layouts import ObjectClass
from rounds.layout_template import DECK_ROWS
from vision.cards.assembly import CardReading
from vision.cards.deck_adaptation import crop_sample, fit_correction, load_deck_settings
from vision.cards.ranks import get_rank_glyphs
from vision.crops import ImagePyramid
from vision.detector import detect_objects
from vision.geometry import Array, rectangle_corners, similarity_matrix, vector_length
from vision.image_reader import read_image
from vision.profile.deck import MAX_SAMPLES_PER_CARD, Deck, RankLanguage
from vision.profile.schema import Profile, Zone
from vision.zones.rectification import ZoneTransform, create_zone_transform

_ROW_GAP_MM = 40
_MIN_ROW_LENGTH = 7
_MIN_MOVE_MM = 3


@dataclass(frozen=True, eq=False)
class DeckSpread:
    """One image of the deck. `readings` maps each true card to its reading, if it was found."""

    view: ZoneTransform
    image: Array
    readings: dict[str, CardReading]
    extra_count: int  # confident readings that match no card of the deck
    card_size_px: Array

    @property
    def confirmed_cards(self) -> set[str]:
        return {
            name for name, card in self.readings.items() if card.is_confident and card.card == name
        }

    @property
    def confident_error_count(self) -> int:
        return self.extra_count + sum(
            c.is_confident and c.card != name for name, c in self.readings.items()
        )

    @property
    def language(self) -> RankLanguage | None:
        """The language whose letters most of the court cards show, if there is one."""
        glyphs = [
            (name[0], index.glyph)
            for name, card in self.readings.items()
            for index in card.indices
            if name[0] in "JQK"
        ]
        counts: dict[RankLanguage, int] = {
            language: sum(get_rank_glyphs(language)[rank] == glyph for rank, glyph in glyphs)
            for language in get_args(RankLanguage)
        }
        best = max(counts, key=counts.__getitem__)
        return best if counts[best] > 0.75 * len(glyphs) else None

    def read_again(self, deck: Deck | None) -> DeckSpread:
        return _read_spread(self.view, self.image, self.card_size_px, deck)

    def get_positions_mm(self) -> dict[str, Array]:
        return {
            name: self.view.camera.unproject_to_felt(card.position)
            for name, card in self.readings.items()
        }

    def is_repeat_of(self, other: DeckSpread) -> bool:
        """Whether the cards are in the same positions as in `other`."""
        here, there = self.get_positions_mm(), other.get_positions_mm()
        moves_mm = [np.linalg.norm(here[name] - there[name]) for name in here.keys() & there.keys()]
        return bool(moves_mm) and bool(np.median(moves_mm) < _MIN_MOVE_MM)


def _group_rows(cards: Sequence[CardReading], px_per_mm: float) -> list[list[CardReading]]:
    """Group the cards into rows, far to near, each sorted from left to right."""
    ordered = sorted(cards, key=lambda card: card.outline[:, 1].mean())
    gaps_px = np.diff([card.outline[:, 1].mean() for card in ordered])
    ends = [0, *(np.flatnonzero(gaps_px > _ROW_GAP_MM * px_per_mm) + 1), len(ordered)]
    rows = [ordered[start:end] for start, end in pairwise(ends) if end - start >= _MIN_ROW_LENGTH]
    # Sort by index position: a half-covered card's outline may be on the wrong side of its index.
    return [
        sorted(row, key=lambda card: float(np.mean([c.position[0] for c in card.indices])))
        for row in rows
    ]


def _align_row(row: list[CardReading], names: Sequence[str]) -> dict[str, CardReading]:
    """Align a row's readings with `names`, using the ranks to locate missing cards."""
    ranks = [name[0] for name in names]

    def match_ranks(cards: list[CardReading]) -> SequenceMatcher[str]:
        return SequenceMatcher(None, ranks, [(card.card or "?")[0] for card in cards])

    row = max(row, row[::-1], key=lambda cards: match_ranks(cards).ratio())
    if len(row) == len(names):
        return dict(zip(names, row, strict=True))
    named: dict[str, CardReading] = {}
    for _, first, last, start, end in match_ranks(row).get_opcodes():
        if last - first == end - start:
            named.update(zip(names[first:last], row[start:end], strict=True))
    return named


def _read_spread(
    view: ZoneTransform, image: Array, card_size_px: Array, deck: Deck | None
) -> DeckSpread:
    cards = read_image(
        image,
        view.detector_scales,
        card_size_px=card_size_px,
        deck=load_deck_settings(deck),
        detection_filter=lambda detection: detection.object_class == ObjectClass.INDEX,
    ).cards
    rows, readings = _group_rows(cards, view.px_per_mm), dict[str, CardReading]()
    if len(rows) == len(DECK_ROWS):
        for row, names in zip(rows, DECK_ROWS, strict=True):
            readings |= _align_row(row, names)
    extra_count = sum(
        card.is_confident and card not in readings.values() for row in rows for card in row
    )
    return DeckSpread(view, image, readings, extra_count, card_size_px)


def _find_order_error(spread: DeckSpread) -> str:
    """Describe a misplaced card. Unlike a misread card, it is missing from its own position."""
    for name, card in spread.readings.items():
        own = spread.readings.get(card.card or "")
        if card.is_confident and card.card and card.card != name and own and own.card != card.card:
            return (
                f"The {format_card(card.card)} seems to lie where the {format_card(name)} should."
            )
    return ""


def capture_spread(profile: Profile, frames: Sequence[Array]) -> DeckSpread:
    """Read the spread with the camera that finds most cards, or raise InputError."""
    spreads = []
    for camera in sorted({zone.camera for zone in profile.zones}):
        points = np.vstack([zone.outline for zone in profile.zones if zone.camera == camera])
        box = rectangle_corners(*np.ptp(points, axis=0) + 120) + (points.min(0) + points.max(0)) / 2
        view = create_zone_transform(
            profile, Zone(holds="cards", camera=camera, outline_mm=box.tolist())
        )
        size_px = np.multiply(profile.sizes.card_mm, view.px_per_mm)
        spreads.append(
            _read_spread(view, view.rectify_image(frames[camera - 1]), size_px, profile.deck)
        )
    best = max(spreads, key=lambda spread: len(spread.readings))
    if not best.readings:
        raise InputError(
            "No camera sees four rows of cards. Lay them as in the diagram, all in one camera's "
            "view, with a finger's width between rows and every card's corner showing."
        )
    if order_error := _find_order_error(best):
        raise InputError(f"{order_error} Put the cards in the order of the diagram.")
    return best


@dataclass(frozen=True, eq=False)
class AdaptationResult:
    """An adapted deck, with the held-out spread's readings before and after it."""

    deck: Deck
    before: DeckSpread
    after: DeckSpread

    @property
    def is_improvement(self) -> bool:
        gained = len(self.after.confirmed_cards) - len(self.before.confirmed_cards)
        fixed = self.before.confident_error_count - self.after.confident_error_count
        return min(gained, fixed) >= 0 and max(gained, fixed) > 0


def _label_rejected_indices(
    spread: DeckSpread, row: Sequence[str], detections_px: Array
) -> list[tuple[Array, str]]:
    """Label the detections that the classifier rejected, by the gaps in the row that they fill."""
    columns = [n for n, name in enumerate(row) if name in spread.readings]
    if len(columns) < _MIN_ROW_LENGTH:
        return []
    cards = [spread.readings[row[n]] for n in columns]
    onward = cards[-1].position - cards[0].position
    # A spread exposes each card's index on the side of the ace.
    exposed = [
        min(c.indices, key=lambda i: (i.right_hand_log_odds > 0, i.position @ onward))
        for c in cards
    ]
    positions = np.array([corner.position for corner in exposed])
    step = np.polyfit(columns, positions, 1)[0]
    indices = []
    for n in sorted(set(range(len(row))) - set(columns)):
        nearest = int(np.abs(np.subtract(columns, n)).argmin())
        expected = positions[nearest] + (n - columns[nearest]) * step
        found = detections_px[np.linalg.norm(detections_px - expected, axis=1).argmin()]
        if vector_length(found - expected) < 0.3 * vector_length(step):
            indices.append(
                (similarity_matrix(found - positions[nearest]) @ exposed[nearest].frame, row[n])
            )
    return indices


def _label_spread(spread: DeckSpread) -> list[tuple[Array, str]]:
    """Return a sample of each index that is found, with its true card."""
    detections = detect_objects(ImagePyramid(spread.image), spread.view.detector_scales)
    detections_px = np.array(
        [
            detection.centre_px
            for detection in detections
            if detection.object_class == ObjectClass.INDEX
        ]
    )
    indices = [
        (corner.frame, name)
        for name, card in spread.readings.items()
        for corner in card.indices
        if corner.visible_fraction > 0.7
    ]
    for row in DECK_ROWS:
        indices += _label_rejected_indices(spread, row, detections_px)
    return [(crop_sample(spread.image, frame), card) for frame, card in indices]


def adapt_to_deck(spreads: Sequence[DeckSpread], current: Deck | None) -> AdaptationResult:
    """Fit on all spreads but the last, newest first, and evaluate on the last."""
    *training_spreads, held_out = spreads
    samples, counts = [], Counter[str]()
    for spread in reversed(training_spreads):
        for image, card in _label_spread(spread):
            counts[card] += 1
            if counts[card] <= MAX_SAMPLES_PER_CARD:
                samples.append((image, card))
    deck = (current or Deck()).with_samples(samples)
    # Fitting on the compressed samples gives what a refit after an upgrade will.
    deck = deck.with_correction(fit_correction(deck))
    return AdaptationResult(deck, held_out.read_again(current), held_out.read_again(deck))
