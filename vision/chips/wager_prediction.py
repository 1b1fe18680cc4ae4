"""The wager network's output for one crop of a stack."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.runtime import Model
from models.tensor_layouts import CHIP_COLOURS, PaletteInput, WagerOutput
from vision.chips.colour_classifier import Palette
from vision.chips.colour_sampling import TYPICAL_BGR
from vision.chips.peaks import find_peak_row
from vision.chips.projection import FRONT_ROW, ROWS_PER_CHIP, WAGER_ROWS, StackProjection
from vision.geometry import Array
from vision.probability import compute_sigmoid

COUNTS = np.arange(1, 27)
_ROWS = np.arange(WAGER_ROWS)
_MIN_MARK_PROBABILITY = 1e-5


def encode_palette(palette: Palette) -> Array:
    """A chip with no sampled colours gets the typical colour of its name."""
    rows = np.zeros((len(palette), 3, 3), np.float32)
    for row, (name, colours) in zip(rows, palette.items(), strict=True):
        row[PaletteInput.BODY] = colours[0] if colours else TYPICAL_BGR[CHIP_COLOURS.index(name)]
        row[PaletteInput.SPOTS] = np.mean(colours[1:], 0) if colours[1:] else 0
        row[PaletteInput.FLAGS] = 1, bool(colours[1:]), bool(colours)
    return rows


def compute_count_distribution(marks: Array) -> Array:
    """The probability of each of COUNTS runs of marked rows, from each row's probability."""
    marked, unmarked = np.zeros((2, COUNTS[-1] + 1))
    unmarked[0] = 1
    candidates = np.flatnonzero(marks > _MIN_MARK_PROBABILITY)
    for mark in marks[candidates.min(initial=len(marks)) : candidates.max(initial=0) + 1].tolist():
        either = marked + unmarked
        marked[1:] += unmarked[:-1]
        marked, unmarked = marked * mark, either * (1 - mark)
    return np.asarray((marked + unmarked)[1:])


@dataclass(frozen=True, eq=False)
class WagerPrediction:
    projection: StackProjection
    rows: Array
    summary: Array
    denomination_logits: Array

    @property
    def stack_logit(self) -> float:
        return float(self.summary[WagerOutput.IS_STACK])

    @cached_property
    def top(self) -> Array:
        return np.asarray(
            self.projection.to_px(self.summary[WagerOutput.CENTRE]) - self.projection.near / 2
        )

    @cached_property
    def foot(self) -> Array:
        """The front of the bottom chip's edge."""
        [front] = self._get_fronts(np.array([find_peak_row(self.rows[:, WagerOutput.BASE])]))
        return np.asarray(front)

    @property
    def base(self) -> Array:
        return np.asarray(self.foot + (self.projection.down - self.projection.near) / 2)

    @cached_property
    def edge_count_probabilities(self) -> Array:
        """The probability of each of COUNTS."""
        return compute_count_distribution(
            compute_sigmoid(self.rows[:, WagerOutput.MARK].astype(float))
        )

    def sample_chips(self, points_px: Array) -> tuple[Array, Array]:
        """The front, in pixels, and the denomination logits of the chip level with each point."""
        downs = self.projection.from_px(points_px)[:, 1]
        rows = np.clip(FRONT_ROW + ROWS_PER_CHIP * downs, 0, WAGER_ROWS - 1)
        near = np.maximum(1.2 - np.abs(rows[:, None] - _ROWS), 0)
        return self._get_fronts(rows), near @ self.denomination_logits / near.sum(1, keepdims=True)

    def _get_fronts(self, rows: Array) -> Array:
        shifts = np.interp(rows, _ROWS, self.rows[:, WagerOutput.SHIFT])
        return self.projection.to_px(np.column_stack([shifts, (rows - FRONT_ROW) / ROWS_PER_CHIP]))


def predict_wagers(
    model: Model,
    image: Array,
    background: Array | None,
    palette: Array,
    projections: Sequence[StackProjection],
) -> list[WagerPrediction]:
    if not projections:
        return []
    crops = np.stack([projection.crop_wager(image, background) for projection in projections])
    palettes = np.repeat(palette[None], len(projections), 0)
    return list(map(WagerPrediction, projections, *model(crops, palette=palettes), strict=False))
