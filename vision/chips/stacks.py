"""Reads stacks without calibration: verifies each detection, and counts it from several crops."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from models.tensor_layouts import StackOutput
from vision.chips.colour_classifier import ANY_CHIPS, Palette
from vision.chips.counting import StackPrediction, estimate_stack, predict_stacks
from vision.chips.naming_checks import has_colour, verify_names
from vision.chips.stack_reading import StackReading
from vision.crops import DEFAULT_ASPECT_RATIO, MIRROR, ImagePyramid, make_stack_frame
from vision.detector import Detection
from vision.geometry import Array, signed_distance, similarity_matrix, vector_length

_AUGMENTATIONS = (
    similarity_matrix((0, 0.006), 0, 0.97),
    MIRROR @ similarity_matrix((0, -0.006), 0, 1.03),
    np.diag([1, 0.94, 1]),
    np.diag([-1, 0.96, 1]),
)
# Logits that a detection is a stack, from the detector and the stack network together.
_MIN_EXAMINED_LOGIT = -3.0
_REJECTED_LOGIT = -2.0  # from the stack network alone
_MIN_STACK_LOGIT = 1.0
_MIN_SURE_LOGIT = 4.0
_CERTAIN_LOGIT = 6.0
_NEIGHBOUR_LOGIT = 6.5
_OVERHEAD_ASPECT_RATIO = 0.95  # from such a viewpoint no edge is visible


def _is_separate_stack(stack: StackReading, others: Sequence[StackReading]) -> bool:
    """Whether `stack` is neither part of the more probable `others` nor of another size."""
    if others:
        # From above, all objects on a table are about equally far from the lens.
        max_ratio = 1.16 if others[0].is_overhead else 1.65
        if not 1 / max_ratio < stack.diameter_px / others[0].diameter_px < max_ratio:
            return False
    for other in others:
        is_on_face = vector_length(stack.top - other.top) < 0.3 * other.diameter_px
        within = min(signed_distance(other.outline, point) for point in (stack.top, stack.base)) > 0
        smaller = stack.diameter_px < 0.8 * other.diameter_px
        if is_on_face or (within and smaller) or _is_part_of_side(stack, other):
            return False
    return True


def _is_part_of_side(stack: StackReading, other: StackReading) -> bool:
    """Whether `stack` overlaps the side of `other` without standing in front of it."""
    ahead = (stack.base[1] - other.base[1]) / other.diameter_px / max(other.aspect_ratio, 0.2)
    return bool(
        len(other.chips) > 2
        and signed_distance(other.outline, stack.top) > 0.15 * other.diameter_px
        and ahead < 0.55
    )


def _lies_between(stack: StackReading, a: StackReading, b: StackReading) -> bool:
    """Whether `stack` is midway between `a` and `b`, as in an overlapping row."""
    off_middle, distance = (
        vector_length(stack.top - (a.top + b.top) / 2),
        vector_length(a.top - b.top),
    )
    return off_middle < 0.1 * distance < 0.145 * stack.diameter_px


def _compute_neighbour_bonus(stack: StackReading, others: Sequence[StackReading]) -> float:
    """The logit that a single chip gains from others of its size, most if they overlap it."""
    singles = [
        other
        for other in others
        if len(stack.chips + other.chips) == 2
        and abs(stack.diameter_px / other.diameter_px - 1) < 0.12
    ]
    if not singles or abs(stack.aspect_ratio - others[0].aspect_ratio) > 0.15:
        return 0
    if any(_lies_between(stack, *pair) for pair in combinations(singles, 2)):
        return _NEIGHBOUR_LOGIT / 2
    rim = stack.top + 0.9 * (stack.outline - stack.top)
    visible = [all(signed_distance(other.outline, point) < 0 for other in others) for point in rim]
    return _NEIGHBOUR_LOGIT * (0.35 if all(visible) else sum(visible) > 0.33 * len(rim))


def _is_same_stack(top: Array, diameter_px: float, other: StackPrediction) -> bool:
    near = vector_length(top - other.top) < 0.15 * other.diameter_px
    return near and 0.75 < diameter_px / other.diameter_px < 1.33


def _compute_stack_logit(detection: Detection, predictions: Sequence[StackPrediction]) -> float:
    reader_logit = np.mean([prediction.summary[StackOutput.IS_STACK] for prediction in predictions])
    detector_logit = np.log(detection.score / (1.001 - detection.score))
    # High detector scores are reliable, but tall stacks get low ones.
    return float(reader_logit + detector_logit * (2 if detector_logit > 0 else 0.5))


def _refine_estimate(
    pyramid: ImagePyramid, first: StackPrediction, palette: Palette
) -> tuple[list[StackPrediction], StackReading]:
    [second] = predict_stacks(pyramid, [first.refined_frame @ MIRROR], [first.aspect_ratio])
    predictions, image = [first, second], pyramid.get_level(0)
    stack = estimate_stack(image, predictions, palette)
    is_rejected = (
        max(prediction.summary[StackOutput.IS_STACK] for prediction in predictions)
        < _REJECTED_LOGIT
    )
    if stack.is_overhead or is_rejected:
        return predictions, stack
    frames = [second.refined_frame @ augmentation for augmentation in _AUGMENTATIONS]
    predictions = [second, *predict_stacks(pyramid, frames, [second.aspect_ratio] * len(frames))]
    return predictions, estimate_stack(image, predictions, palette)


def _select_stacks(ranked: list[tuple[float, float, StackReading]]) -> list[StackReading]:
    """Select the stacks from tuples of a logit, the minimum logit and a reading."""
    # From above, chips much smaller than the certain ones lie below the table, as in a rack.
    certain_diameters = [
        s.diameter_px
        for stack_logit, _, s in ranked
        if s.is_overhead and stack_logit > _CERTAIN_LOGIT
    ]
    stacks: list[StackReading] = []
    doubtful = []
    for stack_logit, min_logit, stack in sorted(ranked, key=lambda entry: -entry[0]):
        if stack.diameter_px < 0.8 * max(certain_diameters, default=0) or not _is_separate_stack(
            stack, stacks
        ):
            continue
        if stack_logit + _compute_neighbour_bonus(stack, stacks) > min_logit:
            stacks.append(stack if stack_logit > _MIN_SURE_LOGIT else replace(stack, sure=False))
        elif stack_logit > _MIN_EXAMINED_LOGIT:
            doubtful.append(stack.base)
    # A narrowly rejected detection may be a chip that its neighbour partly covers.
    return [
        replace(stack, sure=False)
        if len(stack.chips) <= 2
        and any(vector_length(base - stack.base) < stack.diameter_px for base in doubtful)
        else stack
        for stack in stacks
    ]


def _verify_stacks(
    image: Array, stacks: list[StackReading], palette: Palette
) -> list[StackReading]:
    """Apply the checks for chips that were classified by their colours' names alone."""
    is_in_colour, verified = bool(stacks) and has_colour(image), []
    for stack in stacks:
        chips, is_sure = verify_names(image, stack, list(palette))
        verified.append(replace(stack, chips=chips, sure=stack.sure and is_sure and is_in_colour))
    return verified


def read_stacks(
    pyramid: ImagePyramid,
    detections: Sequence[Detection],
    palette: Palette = ANY_CHIPS,
    is_on_spot: bool = False,
) -> list[StackReading]:
    """Stacks from left to right. `detections` are sorted by score."""
    first_predictions: list[StackPrediction] = []
    ranked: list[tuple[float, float, StackReading]] = []
    for detection in detections:
        if any(
            _is_same_stack(detection.centre_px, detection.size_px, other)
            for other in first_predictions
        ):
            continue
        to_base = detection.keypoints_px[1] - detection.keypoints_px[0]
        frame = make_stack_frame(detection.centre_px, to_base, detection.size_px)
        overhead = any(
            s.aspect_ratio > _OVERHEAD_ASPECT_RATIO and stack_logit > _CERTAIN_LOGIT
            for stack_logit, _, s in ranked
        )
        assumed_aspect_ratio = 1 if overhead else DEFAULT_ASPECT_RATIO
        [first] = predict_stacks(pyramid, [frame], [assumed_aspect_ratio])
        is_overlapping = any(
            other.aspect_ratio > 0.8 and vector_length(first.top - other.top) < other.diameter_px
            for other in first_predictions
        )
        if _compute_stack_logit(
            detection, [first]
        ) + _NEIGHBOUR_LOGIT / 2 * is_overlapping > _MIN_EXAMINED_LOGIT and not any(
            _is_same_stack(first.top, first.diameter_px, other) for other in first_predictions
        ):
            first_predictions.append(first)
            predictions, stack = _refine_estimate(pyramid, first, palette)
            if overhead and detection.score > 0.5 and not stack.sure:
                # An image has one viewpoint, so any edges are false positives.
                stack = replace(stack, chips=stack.chips[-1:], base=stack.top, aspect_ratio=1)
            # A photo has many distractors. On a spot, a doubtful stack is reported as unsure.
            min_logit = _MIN_STACK_LOGIT if is_on_spot else _MIN_SURE_LOGIT
            if not (
                stack.is_overhead or any(len(prediction.edge_rows) for prediction in predictions)
            ):
                min_logit = _CERTAIN_LOGIT
            ranked.append((_compute_stack_logit(detection, predictions), min_logit, stack))
    stacks = sorted(_select_stacks(ranked), key=lambda stack: stack.base[0])
    return (
        stacks if all(palette.values()) else _verify_stacks(pyramid.get_level(0), stacks, palette)
    )
