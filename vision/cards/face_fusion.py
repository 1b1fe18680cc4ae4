"""Combines cards that were read by their indices with the whole faces that were classified."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from models.tensor_layouts import ObjectClass
from vision.cards.assembly import CardReading, build_card
from vision.cards.card_classifier import CardPrediction, measure_length_px
from vision.cards.index_classifier import IndexPrediction
from vision.cards.ranks import CLASS_NAMES
from vision.crops import make_card_frame, make_index_frame, to_frame_coordinates
from vision.detector import Detection
from vision.geometry import Array, signed_distance, transform_points, vector_length
from vision.probability import compute_softmax

# In the face's frame, where its sides are at 0.5: the limits of an index's own position, and of
# the card centre that the index predicts.
_MAX_INDEX_POSITION = 0.52
_MAX_CENTRE_OFFSET = 0.33
# Minimum scores of a face that joins indices, and of one that is the only evidence of a card.
_MIN_FACE_SCORE = 0.15
_MIN_LONE_FACE_SCORE = 0.55
# Under perspective, neighbouring cards differ in length by less than this factor.
_MAX_LENGTH_RATIO = 1.8
_MIN_CONFIDENT_PROBABILITY = 0.98
_MIN_CONFIDENT_VISIBLE_FRACTION = 0.85
_MIN_CONFIDENT_LENGTH_PX = 40
# Two cards side by side can be classified as one, but the detector scores them lower than this.
_MIN_WHOLE_DETECTION_SCORE = 0.55
_MIN_PROPOSED_INDEX_PX = 13
# The top, bottom and x axis of a standard index, in the face's frame.
_STANDARD_INDEX = np.array([[-0.4, -0.46], [-0.4, -0.24], [-0.1, -0.46]])


def propose_indices(
    faces: Sequence[CardPrediction], detections: Sequence[Detection]
) -> list[Detection]:
    """Return a detection at each corner of the faces on which `detections` has no index."""
    centres = np.reshape([each.centre_px for each in detections if each.score > 0.5], (-1, 2))
    proposals = []
    for face in faces:
        frame = make_card_frame(face.outline)
        is_detected = (np.abs(to_frame_coordinates(frame, centres)) < 0.5).all(1).any()
        if is_detected or face.get_score(ObjectClass.FACE) < _MIN_LONE_FACE_SCORE:
            continue
        for signs in product((1, -1), repeat=2):
            ends = transform_points(frame, _STANDARD_INDEX[:2] * signs)
            height_px, score = vector_length(ends[1] - ends[0]), face.detection_score / 2
            if height_px >= _MIN_PROPOSED_INDEX_PX:
                proposals.append(Detection(ObjectClass.INDEX, score, ends.mean(0), height_px, ends))
    return proposals


def has_plausible_size(centre_px: Array, length_px: float, cards: Sequence[CardReading]) -> bool:
    """Whether a card of this length could lie beside the nearest clearly read card, if any."""
    outlines = [card.outline for card in cards if sum(i.score_product for i in card.indices) > 0.6]
    if not outlines:
        return True
    nearest = min(outlines, key=lambda outline: vector_length(outline.mean(0) - centre_px))
    return 1 / _MAX_LENGTH_RATIO < length_px / measure_length_px(nearest) < _MAX_LENGTH_RATIO


def doubt_odd_sizes(cards: Sequence[CardReading]) -> list[CardReading]:
    """Make a card with one index uncertain if its size shows that it is not on the same table."""

    def is_odd(card: CardReading) -> bool:
        others = [other for other in cards if len(other.indices) > 1]
        return not has_plausible_size(card.position, measure_length_px(card.outline), others)

    return [
        replace(card, is_confident=False) if len(card.indices) == 1 and is_odd(card) else card
        for card in cards
    ]


def _is_on_face(card_index: IndexPrediction, face_frame: Array) -> bool:
    position, centre = to_frame_coordinates(
        face_frame, np.array([card_index.position, card_index.card_centre])
    )
    is_at_a_corner = np.all((np.abs(position) > 0.18) & (np.abs(position) < _MAX_INDEX_POSITION))
    return bool(is_at_a_corner and np.abs(centre).max() < _MAX_CENTRE_OFFSET)


def _share_a_corner(cards: Sequence[CardReading], face_frame: Array) -> bool:
    """Whether two indices are at one corner of a face, as when one card lies on another."""
    positions = np.array([index.position for card in cards for index in card.indices])
    corners = np.sign(to_frame_coordinates(face_frame, positions))
    return len(np.unique(corners, axis=0)) < len(corners)


def _is_legible(face: CardPrediction) -> bool:
    return bool(
        min(face.min_probability, face.get_kind_probability(ObjectClass.FACE))
        > _MIN_CONFIDENT_PROBABILITY
        and face.visible_fraction > _MIN_CONFIDENT_VISIBLE_FRACTION
        and face.detection_score > _MIN_WHOLE_DETECTION_SCORE
        and face.length_px >= _MIN_CONFIDENT_LENGTH_PX
        and face.probabilities.argmax() != len(CLASS_NAMES) - 1
    )


def _read_face_alone(face: CardPrediction) -> CardReading:
    top, bottom, right = transform_points(make_card_frame(face.outline), _STANDARD_INDEX)
    frame = make_index_frame(top, bottom, right - top)
    return CardReading(
        face.probabilities, _is_legible(face), face.outline, frame, (), _is_legible(face)
    )


def _merge_with_face(cards: Sequence[CardReading], face: CardPrediction) -> CardReading:
    """Return one card for a face and the readings of the indices that lie on it."""
    card = cards[0] if len(cards) == 1 else build_card([i for c in cards for i in c.indices])
    is_agreed = card.raw_probabilities.argmax() == face.probabilities.argmax()
    if card.is_confident and (is_agreed or not _is_legible(face)):
        return replace(card, has_legible_pips=_is_legible(face))
    error_rate = 1e-3 + 0.3 * max(0, 0.9 - face.visible_fraction) + 0.1 * (1 - face.min_probability)
    smoothed = (1 - error_rate) * face.probabilities + error_rate / len(CLASS_NAMES)
    probabilities = compute_softmax(np.log(card.raw_probabilities * smoothed + 1e-30))
    is_resolved = all(index.unresolved_probability < 0.5 for index in card.indices)
    is_disputed = not is_agreed and card.raw_probabilities.max() > 0.9
    return replace(
        card,
        raw_probabilities=probabilities,
        has_legible_pips=_is_legible(face),
        is_confident=bool(
            _is_legible(face)
            and probabilities[face.probabilities.argmax()] > _MIN_CONFIDENT_PROBABILITY
            and is_resolved
            and not is_disputed
        ),
    )


def _is_another_card(face: CardPrediction, cards: Sequence[CardReading]) -> bool:
    """Whether a face with no index of its own is a card, and not parts of `cards` side by side."""
    frame = make_card_frame(face.outline)
    points = [
        p for card in cards for p in (card.outline.mean(0), *(i.position for i in card.indices))
    ]
    offsets = np.abs(to_frame_coordinates(frame, np.reshape(points, (-1, 2))))
    return (
        face.get_score(ObjectClass.FACE) > _MIN_LONE_FACE_SCORE
        and has_plausible_size(face.centre_px, face.length_px, cards)
        and not (offsets < _MAX_INDEX_POSITION).all(1).any()
    )


def _select_faces(faces: Sequence[CardPrediction]) -> list[CardPrediction]:
    """Drop weak faces, and those that span or lie within a better one."""
    selected: list[CardPrediction] = []
    for face in sorted(faces, key=lambda face: -face.get_score(ObjectClass.FACE)):
        overlaps = (
            signed_distance(a.outline, b.centre_px) > 0
            for other in selected
            for a, b in ((face, other), (other, face))
        )
        if face.get_score(ObjectClass.FACE) > _MIN_FACE_SCORE and not any(overlaps):
            selected.append(face)
    return selected


def fuse_faces(
    cards: Sequence[CardReading], faces: Sequence[CardPrediction], is_rectified: bool
) -> list[CardReading]:
    """Confirm, correct, merge and add to `cards`. In a rectified image they keep their outlines."""
    remaining, fused = list(cards), []
    for face in _select_faces(faces):
        frame = make_card_frame(face.outline)
        own = [c for c in remaining if any(_is_on_face(index, frame) for index in c.indices)]
        if len(own) > 1 and _share_a_corner(own, frame):
            continue
        is_whole = face.visible_fraction > _MIN_CONFIDENT_VISIBLE_FRACTION
        if len(own) > 1 and not (is_whole and face.detection_score > _MIN_WHOLE_DETECTION_SCORE):
            # These are either one card or cards that lie almost squarely on each other.
            is_disputed = is_whole and sum(card.is_confident for card in own) > 1
            fused += [replace(card, is_confident=False) if is_disputed else card for card in own]
        elif own:
            card = _merge_with_face(own, face)
            fused.append(
                card if is_rectified and len(own) == 1 else replace(card, outline=face.outline)
            )
        elif _is_another_card(face, [*remaining, *fused]):
            fused.append(_read_face_alone(face))
        remaining = [card for card in remaining if card not in own]
    return fused + remaining
