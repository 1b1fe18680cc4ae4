"""Classifies whole cards: face, back, cut card or none, and a face by its pips or its figure."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.runtime import load_model
from models.tensor_layouts import CARD_CLASSES, CardOutput, ObjectClass
from vision.cards.ranks import combine_rank_and_suit
from vision.crops import UNIT_CORNERS, ImagePyramid, make_card_frame
from vision.detector import suppress_non_maxima
from vision.geometry import Array, transform_points, vector_length
from vision.probability import compute_sigmoid, compute_softmax

_MIN_REALIGN_PROBABILITY = 0.03
# Corners of the crops of an aligned card: as it lies, and upside down with a little more margin.
_VIEW_CORNERS = UNIT_CORNERS, -1.04 * UNIT_CORNERS
# Cards whose centres are closer than this fraction of their length are one card.
_SUPPRESSION_RADIUS = 0.17


def measure_length_px(outline: Array) -> float:
    """Return the length of an undistorted card with the area of `outline`."""
    return float(np.sqrt(cv2.contourArea(outline.astype(np.float32)) * 88 / 63))


@dataclass(frozen=True, eq=False)
class CardPrediction:
    outline: Array  # clockwise, beginning with a short side
    kind_probabilities: Array  # over CARD_CLASSES; the remainder is that of no card
    probabilities: Array  # over CLASS_NAMES, given a face
    min_probability: float  # of the most probable class, minimum over the crops
    visible_fraction: float
    detection_score: float

    @property
    def centre_px(self) -> Array:
        return transform_points(make_card_frame(self.outline), (0, 0))

    @property
    def length_px(self) -> float:
        return measure_length_px(self.outline)

    def get_kind_probability(self, object_class: ObjectClass) -> float:
        return float(self.kind_probabilities[CARD_CLASSES.index(object_class)])

    def get_score(self, object_class: ObjectClass) -> float:
        """Return the joint support of the detector and the classifier for `object_class`."""
        return self.detection_score * self.get_kind_probability(object_class)


def _is_convex(outline: Array) -> bool:
    sides_px = [vector_length(side) for side in np.roll(outline, 1, 0) - outline]
    return min(sides_px) > 2 and cv2.isContourConvex(outline.astype(np.float32))


def _classify_outlines(pyramid: ImagePyramid, outlines: Sequence[Array]) -> tuple[Array, Array]:
    """Return the model's output for each outline, and the outline that it predicts."""
    frames = [make_card_frame(outline) for outline in outlines]
    [outputs] = load_model("card").run_in_batches(np.stack([pyramid.crop_card(f) for f in frames]))
    offsets = outputs[:, CardOutput.CORNER_OFFSETS].reshape(-1, 4, 2) * CardOutput.OFFSET_UNIT
    corners = [transform_points(f, UNIT_CORNERS + o) for f, o in zip(frames, offsets, strict=True)]
    return outputs.astype(float), np.array(corners)


def _classify_card(pyramid: ImagePyramid, outline: Array, score: float) -> CardPrediction | None:
    [first], [outline] = _classify_outlines(pyramid, [outline])
    if compute_softmax(first[CardOutput.KIND])[-1] > 1 - _MIN_REALIGN_PROBABILITY:
        return None
    if first[CardOutput.SIDEWAYS] > 0:
        outline = np.roll(outline, 1, 0)
    if not _is_convex(outline):
        return None
    frame = make_card_frame(outline)
    outputs, outlines = _classify_outlines(
        pyramid, [transform_points(frame, c) for c in _VIEW_CORNERS]
    )
    views = combine_rank_and_suit(
        compute_softmax(outputs[:, CardOutput.RANK]), compute_softmax(outputs[:, CardOutput.SUIT])
    )
    probabilities = compute_softmax(np.log(views + 1e-12).mean(0))
    refined = (outlines[0] + np.roll(outlines[1], 2, 0)) / 2
    return CardPrediction(
        outline=refined if _is_convex(refined) else outline,
        kind_probabilities=compute_softmax(outputs[:, CardOutput.KIND]).mean(0)[:-1],
        probabilities=probabilities,
        min_probability=float(views[:, probabilities.argmax()].min()),
        visible_fraction=float(compute_sigmoid(outputs[:, CardOutput.VISIBLE]).mean()),
        detection_score=score,
    )


def classify_cards(
    pyramid: ImagePyramid, proposals: Sequence[tuple[Array, float]]
) -> list[CardPrediction]:
    """Classify rough outlines with their detection scores, and return the distinct cards."""
    results = (
        _classify_card(pyramid, *proposal) for proposal in proposals if _is_convex(proposal[0])
    )
    cards = [card for card in results if card and card.kind_probabilities.sum() > 0.4]
    centres = np.reshape([card.centre_px for card in cards], (-1, 2))
    radii = _SUPPRESSION_RADIUS * np.array([card.length_px for card in cards])
    qualities = [c.kind_probabilities.max() * c.visible_fraction + c.detection_score for c in cards]
    return [cards[n] for n in suppress_non_maxima(centres, radii, np.argsort(qualities)[::-1])]
