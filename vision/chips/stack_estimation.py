"""Combines the predictions for one stack under a calibrated camera into calibrated hypotheses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.tensor_layouts import WagerOutput
from vision.chips.colour_classifier import Palette, compute_colour_residuals
from vision.chips.colour_sampling import sample_edge_colours
from vision.chips.confidence import (
    SURE_PROBABILITY,
    CountFeatures,
    DenominationFeatures,
    compute_calibrated_probability,
    compute_logit,
)
from vision.chips.edge_prediction import EdgePrediction
from vision.chips.stack_reading import StackReading
from vision.chips.wager_prediction import COUNTS, WagerPrediction
from vision.crops import make_stack_frame, to_frame_coordinates
from vision.geometry import Array, vector_length
from vision.probability import compute_sigmoid, compute_softmax
from vision.readings import MIN_LIKELY_PROBABILITY, Hypothesis

# The weights of three estimates of the count: each network's, and the stack's height.
# They maximise the likelihood of the counts in the calibration scenes.
_EDGE_NETWORK_WEIGHT, _WAGER_NETWORK_WEIGHT, _HEIGHT_WEIGHT = 0.54, 0.16, 0.41
_HEIGHT_DEVIATION = 0.2  # in chips
_DENOMINATION_WEIGHT, _PIXEL_WEIGHT = 0.8, 0.8
_MAX_UNKNOWN_LOGIT, _MAX_UNKNOWN_LOGIT_BY_NAME = -0.5, -4.3
_MIN_SURE_STACK_LOGIT = 3.0
_MAX_ALTERNATIVE_COUNT = 3


class StackEstimate(NamedTuple):
    stack: StackReading
    stack_logit: float  # that it is a stack at all
    count_features: CountFeatures
    denomination_features: DenominationFeatures


def _compute_count_probabilities(
    predictions: Sequence[WagerPrediction],
    edges: Sequence[EdgePrediction],
    height: float,
) -> Array:
    """The probability of each of COUNTS. `height` is in chips."""
    error = np.abs(height - COUNTS) / _HEIGHT_DEVIATION
    height_likelihood = np.exp(-(error**2) / 2) + 0.1 * np.exp(-error / 3.2) + 1e-4
    logits = _HEIGHT_WEIGHT * np.log(height_likelihood)
    for weight, outputs in (_EDGE_NETWORK_WEIGHT, edges), (_WAGER_NETWORK_WEIGHT, predictions):
        logits += weight * np.log([each.edge_count_probabilities + 1e-6 for each in outputs]).mean(
            0
        )
    return compute_softmax(logits)


def _compute_denomination_probabilities(
    image: Array, stack: StackReading, fronts: Array, logits: Array, palette: Palette
) -> tuple[Array, float]:
    """Each chip's probability of each denomination, and the logit that one is not the house's."""
    known, unknown = logits[:, :-1], logits[:, -1:]
    if all(palette.values()):
        frame = make_stack_frame(stack.top, stack.base - stack.top, stack.diameter_px)
        pitch = vector_length(stack.base - stack.top) / len(fronts) / stack.diameter_px
        colours = sample_edge_colours(
            image, frame, to_frame_coordinates(frame, fronts), stack.aspect_ratio, pitch
        )
        residuals = np.log1p(compute_colour_residuals(colours, known.argmax(1), palette))
        scores = _DENOMINATION_WEIGHT * known - _PIXEL_WEIGHT * residuals
        unknown = unknown + _PIXEL_WEIGHT * residuals - _MAX_UNKNOWN_LOGIT
    else:
        scores, unknown = _DENOMINATION_WEIGHT * known, unknown - _MAX_UNKNOWN_LOGIT_BY_NAME
    unknown_logits = np.take_along_axis(unknown - known, scores.argmax(1)[:, None], 1)
    return compute_softmax(scores.astype(float)), float(unknown_logits.max())


def list_hypotheses(
    count_probabilities: Array, chip_probabilities: Array, calibrated: tuple[float, float]
) -> list[Hypothesis[tuple[int, ...]]]:
    """The likeliest palette indices, then readings with another count or one other chip.

    `calibrated` has the probabilities of the count and of the denominations. The alternatives
    share what each leaves, in the networks' own proportions.
    """
    indices, (count_probability, chips_probability) = chip_probabilities.argmax(1), calibrated
    count, probability = len(indices), count_probability * chips_probability
    alternatives = dict[tuple[int, ...], float]()
    odds = chip_probabilities / chip_probabilities.max(1, keepdims=True)
    odds[range(count), indices] = 0
    shares = odds / (np.prod(1 + odds.sum(1)) - 1 + 1e-12)
    for flat_index in np.argsort(-odds, None)[:_MAX_ALTERNATIVE_COUNT]:
        position, index = divmod(int(flat_index), odds.shape[1])
        changed = *indices[:position].tolist(), index, *indices[position + 1 :].tolist()
        alternatives[changed] = (count_probability - probability) * shares[position, index]
    for other_count in {count - 1, count + 1} & {*COUNTS.tolist()}:
        positions = ((np.arange(other_count) + 0.5) * count / other_count).astype(int)
        share = count_probabilities[other_count - 1] / (1 - count_probabilities[count - 1] + 1e-12)
        alternatives[tuple(indices[positions].tolist())] = (
            (1 - count_probability) * min(share, 1) * chips_probability
        )
    likeliest = Counter(alternatives).most_common(_MAX_ALTERNATIVE_COUNT)
    others = [(chips, float(min(each, probability))) for chips, each in likeliest if each > 0]
    return [(tuple(indices.tolist()), probability), *others]


def estimate_stack(
    predictions: Sequence[WagerPrediction],
    edges: Sequence[EdgePrediction],
    image: Array,
    palette: Palette,
) -> StackEstimate:
    """The first prediction's projection must be the calibration's own: vertical, at its pitch."""
    top, base = ends = np.mean([(each.top, each.base) for each in predictions], 0)
    summary, projection = (
        np.mean([each.summary for each in predictions], 0),
        predictions[0].projection,
    )
    [(_, height)] = np.diff(projection.from_px(ends), axis=0)
    count_probabilities = _compute_count_probabilities(predictions, edges, height)
    count = int(COUNTS[count_probabilities.argmax()])
    clearest = max(edges, key=lambda each: each.edge_count_probabilities[count - 1])
    centres, visible_fraction = clearest.locate_edges(count)
    chip_outputs = zip(*(each.sample_chips(centres) for each in predictions), strict=True)
    fronts, logits = (np.mean(outputs, 0) for outputs in chip_outputs)
    stack = StackReading(
        (), False, top, base, fronts[0], projection.diameter_px, projection.aspect_ratio, False
    )
    chip_probabilities, unknown_logit = _compute_denomination_probabilities(
        image, stack, fronts, logits, palette
    )
    hidden_probability, unknown_probability = compute_sigmoid(
        np.array([summary[WagerOutput.HIDDEN], unknown_logit])
    )
    features = (
        CountFeatures(
            compute_logit(count_probabilities.max()),
            np.clip(height - count, 0, 1),
            -np.log(count),
        ),
        DenominationFeatures(
            compute_logit(chip_probabilities.max(1).prod()),
            unknown_probability,
            np.clip(1 - visible_fraction, 0, 1),
        ),
    )
    calibrated = (
        compute_calibrated_probability(features[0]),
        compute_calibrated_probability(features[1]),
    )
    keys = list(palette)
    hypotheses = tuple(
        (tuple(keys[index] for index in indices), probability)
        for indices, probability in list_hypotheses(
            count_probabilities, chip_probabilities, calibrated
        )
    )
    (chips, probability), stack_logit = hypotheses[0], float(summary[WagerOutput.IS_STACK])
    # Hidden edges, foreign chips and other objects are rare in the calibrator's scenes: they veto.
    is_in_view = bool(hidden_probability < 0.5 and stack_logit > _MIN_SURE_STACK_LOGIT)
    stack = replace(
        stack,
        chips=chips,
        sure=is_in_view and unknown_logit <= 0 and probability >= SURE_PROBABILITY,
        is_likely=is_in_view and probability >= MIN_LIKELY_PROBABILITY,
        hypotheses=hypotheses,
    )
    return StackEstimate(stack, stack_logit, *features)
