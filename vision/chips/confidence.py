"""The calibrator: from the networks' outputs to the probability that a stack is read exactly.

It is two logistic models, one for the count and one for the denominations given the count.
`training.chips.calibration` fits their weights.
"""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from models.runtime import MODEL_DIRECTORY
from vision.probability import compute_sigmoid

SURE_PROBABILITY = 0.985
CALIBRATION_PATH = MODEL_DIRECTORY / "chip_calibration.json"
_MIN_ERROR_PROBABILITY = 1e-6


class CountFeatures(NamedTuple):
    count_logit: float
    excess_height: float  # by how many chips the stack is taller than its count
    negative_log_count: float  # `count_logit` understates the certainty of tall stacks
    bias: float = 1


class DenominationFeatures(NamedTuple):
    denomination_logit: float  # that every chip has its likeliest denomination
    unknown_probability: float  # that some chip is not the house's
    covered_fraction: float  # of the least visible edge
    bias: float = 1


def compute_logit(probability: float) -> float:
    clipped = np.clip(probability, _MIN_ERROR_PROBABILITY, 1 - _MIN_ERROR_PROBABILITY)
    return float(np.log(clipped / (1 - clipped)))


@cache
def _load_weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(CALIBRATION_PATH.read_bytes())["weights"])


def compute_calibrated_probability(features: CountFeatures | DenominationFeatures) -> float:
    weights = _load_weights()[type(features).__name__]
    return float(compute_sigmoid(np.dot([weights[name] for name in features._fields], features)))
