"""Keeps the list of the face-up cards in a view, by reading the regions that change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from models.tensor_layouts import JOKER
from vision.cards.assembly import CardReading
from vision.cards.ranks import CLASS_NAMES
from vision.geometry import Array, rectangle_corners, transform_points, vector_length

# In card widths: how far a card may move and be the same card, if it has the same name or not.
_MAX_SHIFT_IF_SAME_NAME, _MAX_SHIFT = 0.5, 0.2
# A reading continues a track if it gives the track's card at least this probability.
_MIN_CONSISTENT_PROBABILITY = 0.03
_MIN_CONFIDENT_READING_COUNT = 2
_INDEX_BOX = rectangle_corners(0.7, 1.25)  # in index heights


@dataclass(eq=False)
class TrackedCard:
    """A card at rest. `outline_px` is in the reference view, clockwise from its top left."""

    outline_px: Array
    first_seen_s: float
    index_outline_px: Array = field(init=False)
    log_likelihoods: Array = field(default_factory=lambda: np.zeros(len(CLASS_NAMES)))
    confident_names: list[str | None] = field(default_factory=list)
    hidden_since_s: float = math.inf

    @property
    def is_visible(self) -> bool:
        return self.hidden_since_s == math.inf

    @property
    def card(self) -> str | None:
        """None for a joker."""
        name = CLASS_NAMES[int(self.log_likelihoods.argmax())]
        return None if name == JOKER else name

    @property
    def is_confident(self) -> bool:
        names = self.confident_names
        return len(names) >= _MIN_CONFIDENT_READING_COUNT and set(names) == {self.card}

    @property
    def centre_px(self) -> Array:
        return np.asarray(self.outline_px.mean(0))

    @property
    def width_px(self) -> float:
        return vector_length(self.outline_px[1] - self.outline_px[0])

    def add_reading(self, reading: CardReading, to_reference: Array) -> None:
        self.log_likelihoods = self.log_likelihoods + np.log(reading.probabilities + 1e-9)
        self.outline_px = transform_points(to_reference, reading.outline)
        self.index_outline_px = transform_points(to_reference @ reading.index_frame, _INDEX_BOX)
        self.hidden_since_s = math.inf
        if reading.is_confident:
            self.confident_names = [*self.confident_names[-7:], reading.card]

    def is_consistent_with(self, reading: CardReading) -> bool:
        probability = reading.probabilities[int(self.log_likelihoods.argmax())]
        return bool(probability > _MIN_CONSISTENT_PROBABILITY)


def update_tracks(
    tracks: Sequence[TrackedCard],
    readings: Sequence[CardReading],
    to_reference: Array,
    time_s: float,
    has_changed: bool,
) -> list[TrackedCard]:
    """Add `readings` to the `tracks` of one region, and return the region's tracks.

    A track with no reading becomes invisible, or ends if a new card lies over its centre. Unless
    the region `has_changed`, a reading with another name is a misreading of the same card.
    """
    outlines = [transform_points(to_reference, reading.outline) for reading in readings]
    pairs = []
    for track_index, track in enumerate(tracks):
        for index, (reading, outline) in enumerate(zip(readings, outlines, strict=True)):
            # A covered card's outline is an estimate, and an uncovered one has several indices.
            index_px = transform_points(to_reference @ reading.index_frame, (0, 0))
            offsets_px = (
                outline.mean(0) - track.centre_px,
                index_px - track.index_outline_px.mean(0),
            )
            shift = min(map(vector_length, offsets_px)) / track.width_px
            is_other = reading.card != track.card
            if shift < (_MAX_SHIFT if is_other else _MAX_SHIFT_IF_SAME_NAME) and (
                not has_changed or track.is_consistent_with(reading)
            ):
                pairs.append((is_other, shift, track_index, index))
    matches: dict[int, TrackedCard] = {}
    for *_, track_index, index in sorted(pairs):
        if index not in matches and tracks[track_index] not in matches.values():
            matches[index] = tracks[track_index]
    updated, new_outlines = [], []
    for index, (reading, outline) in enumerate(zip(readings, outlines, strict=True)):
        updated.append(matches.get(index) or TrackedCard(outline, time_s))
        updated[-1].add_reading(reading, to_reference)
        new_outlines += [] if index in matches else [outline.astype(np.float32)]
    for track in tracks:
        centre = track.centre_px.tolist()
        is_replaced = any(cv2.pointPolygonTest(o, centre, False) > 0 for o in new_outlines)
        if track not in updated and not is_replaced:
            track.hidden_since_s = min(track.hidden_since_s, time_s)
            updated.append(track)
    return updated
