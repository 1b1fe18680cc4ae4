"""Counts one stack without calibration, from a global estimate and from its edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.runtime import load_model
from models.tensor_layouts import StackOutput
from vision.chips.colour_classifier import Palette, classify_chips
from vision.chips.colour_sampling import (
    TO_LUMA_AND_CHROMA,
    compute_name_log_odds,
    sample_edge_colours,
    sample_face_colours,
)
from vision.chips.peaks import find_peak_row
from vision.chips.stack_reading import StackReading
from vision.crops import (
    ROWS_PER_DIAMETER,
    STACK_TOP_ROW,
    ImagePyramid,
    get_zoom,
    make_stack_frame,
    make_zoomed_frame,
    to_frame_coordinates,
)
from vision.geometry import Array, transform_points, vector_length
from vision.probability import compute_sigmoid, compute_softmax

_COUNTS = np.arange(1, 31)
# A rounder face means that only the top chip shows.
_OVERHEAD_ASPECT_RATIO = 0.84
# Edges with a smaller pitch, in diameters, can merge undetected.
_MIN_SURE_PITCH = 0.043
_EDGES_WEIGHT = 0.6
_MIN_EDGE_PROBABILITY = 0.33
_MIN_SURE_PROBABILITY = 0.97
# The minimum probability of the global count, from two crops and from more.
_MIN_GLOBAL_PROBABILITY, _MIN_REFINED_GLOBAL_PROBABILITY = 0.93, 0.82


@dataclass(frozen=True, eq=False)
class StackPrediction:
    """The stack network's output for one crop, which was bent by `assumed_aspect_ratio`."""

    frame: Array
    assumed_aspect_ratio: float
    rows: Array
    summary: Array

    @cached_property
    def aspect_ratio(self) -> float:
        """The top chip's edge lies half a face below that face's centre."""
        if not len(self.edge_rows):
            return float(self.assumed_aspect_ratio + self.summary[StackOutput.FLATNESS])
        front = (self.edge_rows[-1] - STACK_TOP_ROW) / ROWS_PER_DIAMETER
        face_depth = 2 * (front - self.summary[StackOutput.CENTRE][1]) / self.zoom - self.pitch
        return float(
            np.clip(face_depth / np.exp(self.summary[StackOutput.LOG_DIAMETER]), 0.08, 1.05)
        )

    @property
    def diameter_px(self) -> float:
        return vector_length(self.frame[:2, 0]) * float(
            np.exp(self.summary[StackOutput.LOG_DIAMETER])
        )

    @cached_property
    def zoom(self) -> float:
        return get_zoom(self.frame)

    @cached_property
    def pitch(self) -> float:
        return max(float(self.summary[StackOutput.PITCH]) / 10 / self.zoom, 0.01)

    @cached_property
    def top(self) -> Array:
        return transform_points(self.frame, self.summary[StackOutput.CENTRE])

    @cached_property
    def base(self) -> Array:
        front = (self.base_row - STACK_TOP_ROW) / ROWS_PER_DIAMETER
        down = front + self.zoom * (self.pitch - self.aspect_ratio) / 2
        shift = self.rows[int(self.base_row) // 2, StackOutput.SHIFT]
        return transform_points(self.frame, (shift, max(down, self.summary[StackOutput.CENTRE][1])))

    @property
    def refined_frame(self) -> Array:
        return make_zoomed_frame(
            self.top, self.base, self.diameter_px, self.pitch, self.aspect_ratio
        )

    @cached_property
    def base_row(self) -> float:
        return find_peak_row(self.rows[:, StackOutput.BASE].ravel())

    @cached_property
    def edge_rows(self) -> Array:
        """Bottom first."""
        strength = compute_sigmoid(self.rows[:, StackOutput.EDGE].ravel())
        pitch_rows, edges = self.pitch * self.zoom * ROWS_PER_DIAMETER, list[int]()
        middle = strength[1:-1]
        peaks = (
            (middle >= strength[:-2]) & (middle > strength[2:]) & (middle > _MIN_EDGE_PROBABILITY)
        )
        for row in sorted((1 + np.flatnonzero(peaks)).tolist(), key=lambda row: -strength[row]):
            if all(abs(row - edge) > 0.45 * pitch_rows for edge in edges):
                edges.append(row)
        rows = np.sort(edges)[::-1].astype(float)
        return np.asarray(rows[rows < self.base_row + 0.6 * pitch_rows])

    @cached_property
    def count_probabilities(self) -> Array:
        """Of each of _COUNTS, from the global estimate."""
        count, log_spread = self.summary[[StackOutput.COUNT, StackOutput.COUNT_LOG_SPREAD]]
        below = compute_sigmoid((_COUNTS[:-1] + 0.5 - count) / np.exp(log_spread))
        return np.diff(below, prepend=0, append=1) + 1e-6

    def sample_chips(self, count: int) -> tuple[Array, Array]:
        """The output row of each of `count` chips, and its front in pixels."""
        edges = self.edge_rows
        if len(edges) != count:
            edges = np.linspace(edges.min(initial=self.base_row), self.base_row, count)[::-1]
        pairs = np.clip(edges / 2 - 0.25, 0, len(self.rows) - 1.001)
        upper, fraction = pairs.astype(int), pairs[:, None] % 1
        rows = self.rows[upper] * (1 - fraction) + self.rows[upper + 1] * fraction
        fronts = rows[:, StackOutput.SHIFT], (edges - STACK_TOP_ROW) / ROWS_PER_DIAMETER
        return rows, transform_points(self.frame, np.column_stack(fronts))


def predict_stacks(
    pyramid: ImagePyramid, frames: Sequence[Array], aspect_ratios: Sequence[float]
) -> list[StackPrediction]:
    crops = np.stack(list(map(pyramid.crop_stack, frames, aspect_ratios, strict=False)))
    return list(
        map(StackPrediction, frames, aspect_ratios, *load_model("stack")(crops), strict=False)
    )


def _estimate_count(predictions: Sequence[StackPrediction]) -> tuple[int, bool]:
    """The likeliest count, and whether the global estimate and the edges both support it."""
    global_log_probabilities = np.log(
        [prediction.count_probabilities + 0.001 for prediction in predictions]
    ).mean(0)
    edge_count_probabilities = np.mean(
        [len(prediction.edge_rows) == _COUNTS for prediction in predictions], 0
    )
    evidence = global_log_probabilities + _EDGES_WEIGHT * np.log(edge_count_probabilities + 0.1)
    best = evidence.argmax()
    min_probability = (
        _MIN_GLOBAL_PROBABILITY if len(predictions) <= 2 else _MIN_REFINED_GLOBAL_PROBABILITY
    )
    return int(_COUNTS[best]), bool(
        compute_softmax(evidence)[best] > _MIN_SURE_PROBABILITY
        and np.exp(global_log_probabilities[best]) > min_probability
        and edge_count_probabilities[best] > 0.6
    )


def _average_chip_rows(predictions: Sequence[StackPrediction], count: int) -> tuple[Array, Array]:
    """The mean of `sample_chips`, over the predictions that have `count` edges if any do."""
    agreeing = [prediction for prediction in predictions if len(prediction.edge_rows) == count]
    rows, fronts = zip(
        *(prediction.sample_chips(count) for prediction in agreeing or predictions), strict=True
    )
    return np.mean(rows, 0), np.mean(fronts, 0)


def estimate_stack(
    image: Array, predictions: Sequence[StackPrediction], palette: Palette
) -> StackReading:
    top, base = np.mean([(prediction.top, prediction.base) for prediction in predictions], 0)
    observed = [
        (prediction.diameter_px, prediction.pitch, prediction.aspect_ratio)
        for prediction in predictions
    ]
    diameter, pitch, aspect_ratio = np.mean(observed, 0).tolist()
    count, is_counted = _estimate_count(predictions)
    are_edges_visible = (
        count > 1
        and all(len(prediction.edge_rows) == count for prediction in predictions)
        and bool(
            np.mean([prediction.count_probabilities[count - 1] for prediction in predictions]) > 0.5
        )
    )
    is_overhead = aspect_ratio > _OVERHEAD_ASPECT_RATIO and not are_edges_visible
    count, is_counted = (1, False) if is_overhead else (count, is_counted)
    rows, fronts = _average_chip_rows(predictions, count)
    base = top if is_overhead else base
    frame = make_stack_frame(top, base - top, diameter)
    face = sample_face_colours(image, frame, aspect_ratio)
    bodies = (
        face[0][None] @ TO_LUMA_AND_CHROMA
        if is_overhead
        else sample_edge_colours(
            image, frame, to_frame_coordinates(frame, fronts), aspect_ratio, pitch
        )
    )
    # A face has less specular reflection the more frontally it is viewed.
    face_log_odds = compute_name_log_odds(*face)
    face_log_odds = (
        2 * face_log_odds
        if is_overhead
        else np.minimum(face_log_odds, 1) * min(0.7, 1.3 * aspect_ratio)
    )
    chips, is_confident = classify_chips(rows, bodies, face_log_odds, palette)
    has_hidden_chip = (
        np.mean([prediction.summary[StackOutput.HIDDEN] for prediction in predictions]) > 0
    )
    sure = is_confident and is_counted and not has_hidden_chip and pitch > _MIN_SURE_PITCH
    return StackReading(
        chips, bool(sure), top, base, fronts[0], diameter, aspect_ratio, is_overhead
    )
