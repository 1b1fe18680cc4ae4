"""Reads the cards, chip stacks, card backs and cut cards in one image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.tensor_layouts import ObjectClass
from vision.cards.assembly import CardReading, assemble_cards
from vision.cards.card_classifier import classify_cards
from vision.cards.face_fusion import (
    doubt_odd_sizes,
    fuse_faces,
    has_plausible_size,
    propose_indices,
)
from vision.cards.index_classifier import DeckSettings, classify_indices, has_rank_ink
from vision.chips.colour_classifier import ANY_CHIPS, Palette
from vision.chips.stack_reading import StackReading
from vision.chips.stacks import read_stacks
from vision.crops import ImagePyramid
from vision.detector import (
    Detection,
    decode_card_corners,
    detect_objects,
    get_photo_scales,
    make_card_detection,
    suppress_non_maxima,
)
from vision.geometry import Array, vector_length

_MIN_KIND_PROBABILITY = 0.5
_MIN_KIND_SCORE = 0.2
# A detection above this score needs no verification.
_CERTAIN_SCORE = 0.85
_SAME_CARD_RADIUS = 0.3  # of its length
# A small card is often proposed as a stack too, so a strong detection is not overruled by one.
_MIN_SCORE_OVER_STACK = 0.6
_MIN_COVERED_SCORE = 0.45
_MIN_VISIBLE_FRACTION = 0.42


@dataclass(frozen=True, eq=False)
class ImageReading:
    cards: list[CardReading]
    stacks: list[StackReading]
    backs: list[Detection]
    cut_cards: list[Detection]
    covered: list[Detection]  # corners of face-up cards that show no index

    @property
    def is_mirrored(self) -> bool:
        """Whether the cards were read as mirror images. Positions are in the image as given."""
        return any(card.is_mirrored for card in self.cards)


def _is_known_corner(detection: Detection, cards: Sequence[CardReading]) -> bool:
    """Whether a corner with no visible index belongs to a card that another index identified."""
    inward = detection.keypoints_px.mean(0) - detection.centre_px
    for card in cards:
        diagonal = vector_length(card.outline[0] - card.outline[2])
        sides = np.diff(card.outline[:3], axis=0)
        for tip in card.outline:
            read = any(
                vector_length(corner.card_corner - tip) < 0.25 * diagonal for corner in card.indices
            )
            faces_in = np.all((sides @ inward) * (sides @ (card.outline.mean(0) - tip)) > 0)
            if (
                faces_in
                and vector_length(tip - detection.centre_px) < (0.035 if read else 0.13) * diagonal
            ):
                return True
    return False


def _is_part_of_stack(card: Detection, stack: Detection) -> bool:
    """Whether a card is too small, and too near, to be anything but a pattern on the chips."""
    top, base = stack.keypoints_px
    distance_px = min(vector_length(card.centre_px - p) for p in (top, (top + base) / 2, base))
    return card.size_px < 1.5 * stack.size_px and distance_px < 0.5 * stack.size_px


def _propose_outlines(
    object_class: ObjectClass, detections: Sequence[Detection]
) -> list[tuple[Array, float]]:
    stacks = _filter_by_class(ObjectClass.STACK, detections)
    return [
        (decode_card_corners(card), card.score)
        for card in _filter_by_class(object_class, detections)
        if card.score > _MIN_SCORE_OVER_STACK
        or not any(s.score > card.score and _is_part_of_stack(card, s) for s in stacks)
    ]


def read_cards(
    pyramid: ImagePyramid,
    detections: Sequence[Detection],
    card_size_px: Array | None,
    deck: DeckSettings | None,
) -> tuple[list[CardReading], list[Detection]]:
    """Return the face-up cards, and the corners of those that show no index.

    `card_size_px` is a card's width and length, if the image is rectified.
    """
    faces = classify_cards(pyramid, _propose_outlines(ObjectClass.FACE, detections))
    candidates = _filter_by_class(ObjectClass.INDEX, detections)
    indices = classify_indices(pyramid, candidates + propose_indices(faces, candidates), deck)
    legible = [corner for corner in indices if corner.visible_fraction >= _MIN_VISIBLE_FRACTION]
    if card_size_px is not None:
        legible = [corner for corner in legible if has_rank_ink(pyramid, corner)]
    cards = assemble_cards(legible, card_size_px)
    cards = fuse_faces(cards, faces, is_rectified=card_size_px is not None)
    if card_size_px is None:
        cards = doubt_odd_sizes(cards)
    # A mostly covered index identifies no card, but shows that there is one.
    covered = _filter_by_class(ObjectClass.COVERED_INDEX, detections) + [
        Detection(
            ObjectClass.COVERED_INDEX,
            c.index_probability * c.detection_score,
            c.card_corner,
            c.height_px,
            c.position[None],
        )
        for c in indices
        if c.visible_fraction < _MIN_VISIBLE_FRACTION
    ]
    return cards, [
        detection
        for detection in covered
        if detection.score > _MIN_COVERED_SCORE and not _is_known_corner(detection, cards)
    ]


def _verify_kind(
    object_class: ObjectClass, pyramid: ImagePyramid, detections: Sequence[Detection]
) -> list[Detection]:
    certain = [d for d in _filter_by_class(object_class, detections) if d.score > _CERTAIN_SCORE]
    others = [detection for detection in detections if detection not in certain]
    verified = certain + [
        make_card_detection(object_class, probability, card.outline)
        for card in classify_cards(pyramid, _propose_outlines(object_class, others))
        if (probability := card.get_kind_probability(object_class)) > _MIN_KIND_PROBABILITY
        and card.get_score(object_class) > _MIN_KIND_SCORE
    ]
    centres = np.reshape([each.centre_px for each in verified], (-1, 2))
    radii = _SAME_CARD_RADIUS * np.array([each.size_px for each in verified])
    return [verified[n] for n in suppress_non_maxima(centres, radii, range(len(verified)))]


def verify_backs(pyramid: ImagePyramid, detections: Sequence[Detection]) -> list[Detection]:
    """Return the backs that are certain, or that the card classifier confirms."""
    return _verify_kind(ObjectClass.BACK, pyramid, detections)


def _filter_by_class(object_class: ObjectClass, detections: Sequence[Detection]) -> list[Detection]:
    return [detection for detection in detections if detection.object_class == object_class]


def read_image(
    image: Array,
    scales: Sequence[float] | None = None,
    *,
    card_size_px: Array | None = None,
    deck: DeckSettings | None = None,
    palette: Palette = ANY_CHIPS,
    detection_filter: Callable[[Detection], bool] = lambda _: True,
) -> ImageReading:
    """Read a BGR image. The other arguments come from calibration, if there is one."""
    pyramid = ImagePyramid(image)
    detections = list(
        filter(detection_filter, detect_objects(pyramid, scales or get_photo_scales(image.shape)))
    )
    cards, covered = read_cards(pyramid, detections, card_size_px, deck)
    stacks = read_stacks(pyramid, _filter_by_class(ObjectClass.STACK, detections), palette)
    backs, cut_cards = (
        [
            detection
            for detection in _verify_kind(object_class, pyramid, detections)
            if has_plausible_size(detection.centre_px, detection.size_px, cards)
        ]
        for object_class in (ObjectClass.BACK, ObjectClass.CUT_CARD)
    )
    return ImageReading(cards, stacks, backs, cut_cards, covered)
