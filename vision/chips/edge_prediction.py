"""The edge network's output for one crop of a stack that the wager network has located."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.runtime import Model
from models.tensor_layouts import EdgeOutput
from vision.chips.projection import EDGE_ROWS_PER_CHIP, StackProjection
from vision.chips.wager_prediction import compute_count_distribution
from vision.geometry import Array
from vision.probability import compute_sigmoid

# In chips: the crop's margins, and how far below the expected bottom edge one is still accepted.
_MARGIN_ABOVE, _MARGIN_BELOW, _SEARCH_DEPTH = 1.8, 2.6, 1.5
_MIN_EDGE_PROBABILITY = 0.1


@dataclass(frozen=True, eq=False)
class EdgePrediction:
    projection: StackProjection
    rows: Array

    @cached_property
    def edge_count_probabilities(self) -> Array:
        """The probability of each of COUNTS."""
        return compute_count_distribution(
            compute_sigmoid(self.rows[:, EdgeOutput.MARK].astype(float))
        )

    def locate_edges(self, count: int) -> tuple[Array, float]:
        """The centres of `count` edges in pixels, bottom first, and their minimum visibility."""
        strength = compute_sigmoid(self.rows[:, EdgeOutput.EDGE])
        above, middle, below = strength[:-2], strength[1:-1], strength[2:]
        peaks = np.flatnonzero(
            (middle >= above) & (middle > below) & (middle > _MIN_EDGE_PROBABILITY)
        )
        if len(peaks) < count:
            lowest = len(self.rows) / EDGE_ROWS_PER_CHIP - _MARGIN_ABOVE - _SEARCH_DEPTH
            downs, visible_fraction = np.linspace(lowest, 0.5, count), 0.0
        else:
            weight = above + middle + below
            peaks = np.sort(peaks[np.argsort(-weight[peaks])[:count]])[::-1]
            rows = 1 + peaks + (below - above)[peaks] / weight[peaks]
            downs = rows / EDGE_ROWS_PER_CHIP - _MARGIN_ABOVE
            visible_fraction = float(self.rows[1 + peaks, EdgeOutput.SHOWN].min())
        return self.projection.to_px(np.column_stack([np.zeros(count), downs])), visible_fraction


def predict_edges(
    model: Model,
    image: Array,
    background: Array | None,
    foot_px: Array,
    projections: Sequence[StackProjection],
) -> list[EdgePrediction]:
    """Several crops of one stack, the front of whose bottom edge is at about `foot_px`."""
    feet = [max(projection.from_px(foot_px)[1], 0.5) for projection in projections]
    rows = 2 * round((_MARGIN_ABOVE + max(feet) + _MARGIN_BELOW) * EDGE_ROWS_PER_CHIP / 2)
    downs = np.arange(rows) / EDGE_ROWS_PER_CHIP - _MARGIN_ABOVE
    [outputs] = model(np.stack([each.crop_edges(image, background, downs) for each in projections]))
    return [
        EdgePrediction(projection, output[downs < foot + _SEARCH_DEPTH])
        for projection, foot, output in zip(projections, feet, outputs, strict=True)
    ]
