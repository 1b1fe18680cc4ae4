"""Detects card indices, whole cards and chip stacks in an image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.runtime import Model, load_model
from models.tensor_layouts import (
    BOX_FRACTION,
    CARD_CLASSES,
    CARD_SIDE_SCALE,
    DETECTOR_STRIDE,
    LOCATOR_CLASSES,
    OUTLINE_SCALE,
    ObjectClass,
)
from vision.crops import UNIT_CORNERS, ImagePyramid
from vision.geometry import Array

# These are low because the classifiers verify each index and stack.
_MIN_SCORES = np.array([0.1, 0.3, 0.15, 0.3, 0.12, 0.3])
# Detections of one class are duplicates when closer than this fraction of their size.
_SUPPRESSION_RADII = {
    ObjectClass.INDEX: 0.2,
    ObjectClass.COVERED_INDEX: 0.4,
    ObjectClass.BACK: 0.25,
    ObjectClass.CUT_CARD: 0.4,
    ObjectClass.STACK: 0.2,
    ObjectClass.FACE: 0.25,
}
_CARD_ASPECT_RATIO = 63 / 88
_MIN_CORROBORATED_SCORE = 0.45
_MAX_DETECTIONS = 4000
_BOX_FRACTIONS = np.array([BOX_FRACTION[each] for each in ObjectClass])


@dataclass(frozen=True, eq=False)
class Detection:
    """`size_px` is an index's height, a card's length or a chip's diameter."""

    object_class: ObjectClass
    score: float
    centre_px: Array
    size_px: float
    keypoints_px: Array


def decode_card_corners(detection: Detection) -> Array:
    """Return the corners of a whole card, clockwise, beginning with a short side.

    The keypoints, relative to the centre, are the short and the long side with their angles
    doubled. A side and its opposite then share one keypoint, which has no discontinuity to learn.
    """
    doubled = (detection.keypoints_px - detection.centre_px) @ (1, 1j)
    numbers = np.abs(doubled) / CARD_SIDE_SCALE * np.exp(0.5j * np.angle(doubled))
    sides = np.column_stack([numbers.real, numbers.imag])
    area = np.linalg.det(sides)
    sides[0] *= np.sign(area)
    # A keypoint shrinks where its direction is uncertain, so the size comes from the box.
    expected_area = _CARD_ASPECT_RATIO * detection.size_px**2
    if abs(area) < 0.15 * expected_area:
        sides, area = np.diag([_CARD_ASPECT_RATIO, 1]), _CARD_ASPECT_RATIO
    return np.asarray(
        detection.centre_px + UNIT_CORNERS @ sides * np.sqrt(expected_area / abs(area))
    )


def make_card_detection(object_class: ObjectClass, score: float, corners: Array) -> Detection:
    """The inverse of `decode_card_corners`, for the parallelogram nearest to `corners`."""
    sides, centre = UNIT_CORNERS.T @ corners, corners.mean(0)
    numbers = sides @ (1, 1j)
    doubled = CARD_SIDE_SCALE * numbers**2 / np.abs(numbers)
    size_px = float(np.sqrt(abs(np.linalg.det(sides)) / _CARD_ASPECT_RATIO))
    keypoints = centre + np.column_stack([doubled.real, doubled.imag])
    return Detection(object_class, score, centre, size_px, keypoints)


def _detect_at_scale(
    pyramid: ImagePyramid, scale: float, model: Model, model_classes: Sequence[ObjectClass]
) -> Array:
    """Return rows of class, score, size, centre and two keypoints, in full-size pixels."""
    halvings = max(0, int(-np.log2(scale)))
    residual_scale = scale * 2**halvings
    image = pyramid.get_level(halvings)
    if residual_scale != 1:
        image = cv2.resize(
            image, None, fx=residual_scale, fy=residual_scale, interpolation=cv2.INTER_LINEAR
        )
    below, beside = (-side % DETECTOR_STRIDE for side in image.shape[:2])
    image = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    output = model(image[None])[0][0].T
    anchors, columns = np.nonzero(output[:, 4:-6] > _MIN_SCORES[list(model_classes)])
    rows, classes = output[anchors], np.array(model_classes)[columns]
    sizes = rows[:, 2:4].mean(1) / _BOX_FRACTIONS[classes] / scale
    points = (rows[:, [0, 1, -6, -5, -3, -2]] + 0.5) / residual_scale - 0.5
    return np.column_stack([classes, output[anchors, 4 + columns], sizes, points * 2**halvings])


def suppress_non_maxima(centres: Array, radii: Array, order: Iterable[int]) -> list[int]:
    """Keep items in `order`, skipping those within the radius of an item already kept."""
    kept, free = [], np.ones(len(centres), bool)
    for n in order:
        if free[n]:
            kept.append(int(n))
            free &= np.linalg.norm(centres - centres[n], axis=1) > radii[n]
    return kept


def run_detector(
    pyramid: ImagePyramid,
    scales: Sequence[float],
    model: Model,
    model_classes: Sequence[ObjectClass],
    origin_px: Sequence[int] = (0, 0),
) -> list[Detection]:
    """Search with one model at each scale. `origin_px` is added to every position."""
    rows = np.vstack([_detect_at_scale(pyramid, scale, model, model_classes) for scale in scales])
    rows[:, 3:] += np.tile(origin_px, 3)
    rows = rows[np.argsort(-rows[:, 1])[:_MAX_DETECTIONS]]
    detections = []
    for object_class in model_classes:
        own = rows[(rows[:, 0] == object_class) & (rows[:, 2] > 4)]
        # A detection of a very different size is another object, such as a chip's inlay.
        positions = (
            np.column_stack([own[:, 3:5], np.log(own[:, 2]) * own[:, 2].mean() * 0.4])
            if len(own)
            else own
        )
        for n in suppress_non_maxima(
            positions, own[:, 2] * _SUPPRESSION_RADII[object_class], range(len(own))
        ):
            detections.append(
                Detection(object_class, own[n, 1], own[n, 3:5], own[n, 2], own[n, 5:].reshape(2, 2))
            )
    return detections


def _corroborate_back(card: Detection, located: Sequence[Detection]) -> Detection:
    """Raise the score of a back that both models find. They make different mistakes."""
    if card.object_class != ObjectClass.BACK or card.score < _MIN_CORROBORATED_SCORE:
        return card
    scores = [
        other.score
        for other in located
        if other.object_class == ObjectClass.BACK
        and np.linalg.norm(other.centre_px - card.centre_px) < 0.4 * card.size_px
    ]
    return replace(card, score=1 - (1 - card.score) * (1 - max(scores, default=0)))


def detect_objects(
    pyramid: ImagePyramid, scales: Sequence[float], box: Sequence[int] | None = None
) -> list[Detection]:
    """Search the image, or `box` in it, at each scale. Each class is sorted by score."""
    if box:
        pyramid = ImagePyramid(pyramid.get_level(0)[box[1] : box[3], box[0] : box[2]])
    origin_px = box[:2] if box else (0, 0)
    located = run_detector(pyramid, scales, load_model("locator"), LOCATOR_CLASSES, origin_px)
    detections = [each for each in located if each.object_class not in CARD_CLASSES]
    shortest_px = min(pyramid.get_level(0).shape[:2])
    reduced = [
        OUTLINE_SCALE * s for s in scales if OUTLINE_SCALE * s * shortest_px >= DETECTOR_STRIDE
    ]
    if reduced:
        cards = run_detector(pyramid, reduced, load_model("outline"), CARD_CLASSES, origin_px)
        detections += [_corroborate_back(card, located) for card in cards]
    return detections


def get_photo_scales(shape: tuple[int, ...], step: float = 0.56) -> list[float]:
    """Return scales that cover everything from a distant card to a chip that fills the image."""
    longest = max(shape[:2])
    scale = min(1.5, max(1000 / longest, min(1, 1800 / longest)))
    scales = [scale]
    while longest * scale > 120 and min(shape[:2]) * scale > 2 * DETECTOR_STRIDE:
        # Small images are cheap, and a stack that fills one is detected at few scales.
        scales.append(scale := scale * (step if longest * scale > 400 else max(step, 0.75)))
    return scales
