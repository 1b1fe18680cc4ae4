"""Fits the calibrator of `sure` on Mitsuba's scenes, on which no network trains.

`python -m training.chips.calibration` refits it for the shipped models and redraws the plot.
"""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.optimize import minimize

from models.runtime import MODEL_DIRECTORY, Model, read_manifest
from training.chips.calibration_scenes import CalibrationScene, render_calibration_scene
from vision.chips.calibrated_reader import CalibratedStackReader
from vision.chips.confidence import (
    CALIBRATION_PATH,
    SURE_PROBABILITY,
    CountFeatures,
    DenominationFeatures,
)
from vision.chips.projection import StackProjection
from vision.chips.stack_estimation import StackEstimate
from vision.geometry import Array
from vision.probability import compute_sigmoid

SCENE_COUNT = 27
_PROPOSAL_ERROR_PX = 1.2
# A logit's weight is positive, and each other feature can only lower the probability.
_WEIGHT_BOUNDS = (0.1, 2), (-8, 0), (-8, 0), (-4, 4)
_WEIGHT_DECAY = 0.05
_PLOT_PATH = Path("docs/chips-coverage.svg")

type Outcome = tuple[StackEstimate, tuple[str, ...]]


def read_scene(scene: CalibrationScene, directory: Path = MODEL_DIRECTORY) -> Iterator[Outcome]:
    """Yield each stack's estimate with its true chips."""
    rng, camera, design = np.random.default_rng(0), scene.camera, scene.stacks[0][0].design
    get_projection = partial(
        StackProjection.from_camera,
        camera,
        diameter_mm=design.diameter_mm,
        thickness_mm=design.thickness_mm,
    )
    models = Model("wager", directory), Model("edges", directory)
    reader = CalibratedStackReader(scene.palette, get_projection, models)
    for chips in scene.stacks:
        ends = (
            camera.project_points(chips[-1].centre_mm, chips[-1].top_mm),
            camera.project_points(chips[0].centre_mm),
        )
        proposal = ends + rng.normal(0, _PROPOSAL_ERROR_PX, (2, 2))
        for estimate in reader.estimate_stacks(scene.image, scene.background, [proposal]):
            yield estimate, tuple(chip.design.colour_name for chip in chips)


def fit_weights(features: Array, is_right: Array) -> Array:
    """Logistic regression within _WEIGHT_BOUNDS."""

    def compute_loss(weights: Array) -> float:
        losses = np.logaddexp(0, (features @ weights) * (1 - 2.0 * is_right))
        return float(losses.sum() + _WEIGHT_DECAY * weights @ weights)

    return np.asarray(minimize(compute_loss, np.array([1.0, 0, 0, 0]), bounds=_WEIGHT_BOUNDS).x)


def _plot_coverage(probabilities: Array, is_exact: Array, path: Path) -> None:
    order, accepted = np.argsort(-probabilities), np.arange(1, len(is_exact) + 1)
    figure = Figure((6, 3.2), layout="constrained")
    axes = figure.add_subplot(
        xlabel="Stacks accepted, most probable first (%)", ylabel="Wrong among them (%)"
    )
    coverage = 100 * accepted / len(accepted)
    axes.plot(coverage, 100 * np.cumsum(~is_exact[order]) / accepted, label="Measured")
    axes.plot(
        coverage, 100 * np.cumsum(1 - probabilities[order]) / accepted, "--", label="Predicted"
    )
    axes.axvline(
        100 * np.mean(probabilities >= SURE_PROBABILITY), color="grey", label="Threshold of sure"
    )
    axes.legend()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "feltsight"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def calibrate_reader(
    directory: Path, scenes: Iterable[CalibrationScene], plot_path: Path | None = None
) -> None:
    """Write the calibrator of the models in `directory`, with cross-validated figures."""
    by_scene = [list(read_scene(scene, directory)) for scene in scenes]
    outcomes = [outcome for each in by_scene for outcome in each]
    folds = np.repeat(np.arange(len(by_scene)) % 5, list(map(len, by_scene)))
    is_counted = np.array([len(estimate.stack.chips) == len(truth) for estimate, truth in outcomes])
    is_exact = np.array([estimate.stack.chips == truth for estimate, truth in outcomes])
    probabilities, weights = np.ones(len(outcomes)), {}
    for features_type, rows, is_right, is_fitted in (
        (CountFeatures, [each.count_features for each, _ in outcomes], is_counted, folds >= 0),
        (
            DenominationFeatures,
            [each.denomination_features for each, _ in outcomes],
            is_exact,
            is_counted,
        ),
    ):
        features = np.array(rows, float)
        for fold in np.unique(folds):
            is_used = is_fitted & (folds != fold)
            fold_weights = fit_weights(features[is_used], is_right[is_used])
            probabilities[folds == fold] *= compute_sigmoid(features[folds == fold] @ fold_weights)
        fitted = fit_weights(features[is_fitted], is_right[is_fitted]).round(4).tolist()
        weights[features_type.__name__] = dict(zip(features_type._fields, fitted, strict=True))
    is_sure = probabilities >= SURE_PROBABILITY
    record: dict[str, Any] = {
        "weights": weights,
        "models": {name: read_manifest(name, directory)["sha256"] for name in ("wager", "edges")},
        "stacks": len(outcomes),
        "exact": int(is_exact.sum()),
        "sure": int(is_sure.sum()),
        "sure_and_wrong": int((is_sure & ~is_exact).sum()),
    }
    (directory / CALIBRATION_PATH.name).write_text(json.dumps(record, indent=2) + "\n", "utf-8")
    if plot_path:
        _plot_coverage(probabilities, is_exact, plot_path)


if __name__ == "__main__":
    calibrate_reader(MODEL_DIRECTORY, map(render_calibration_scene, range(SCENE_COUNT)), _PLOT_PATH)
