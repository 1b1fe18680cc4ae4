"""Converts labelled scenes to samples for the wager network and the edge network."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from models.tensor_layouts import PaletteInput
from training.chips.designs import MAX_DENOMINATIONS
from training.chips.labelled_scenes import LabelledScene, StackLabel
from vision.chips.colour_sampling import TYPICAL_BGR
from vision.chips.projection import (
    EDGE_ROWS_PER_CHIP,
    FRONT_ROW,
    ROWS_PER_CHIP,
    WAGER_ROWS,
    StackProjection,
)
from vision.geometry import Array

type Sample = dict[str, Array | float]
EDGE_ROWS = 52
_ROWS = np.arange(WAGER_ROWS)
_UNKNOWN_INDEX = MAX_DENOMINATIONS
_UNKNOWN_PROBABILITY = 0.08
_MIN_VISIBLE_FRACTION = 0.12  # of an edge's height, under a chip that overhangs it
# In chips: an edge this near either end of a crop is not labelled.
_CROP_MARGIN = 0.8


def _draw_background(scene: LabelledScene, rng: np.random.Generator) -> Array | None:
    """The background as it was stored some time ago, if it was."""
    gain = float(np.exp(rng.normal(0, rng.choice([0.01, 0.03, 0.1]))))
    return None if rng.random() < 0.15 else cv2.convertScaleAbs(scene.background, alpha=gain)


def _jitter_projection(
    label: StackLabel, rng: np.random.Generator, is_rough: bool
) -> tuple[StackProjection, Array]:
    """A projection with errors, a detection's if `is_rough`, and the edges' fronts in it."""
    true = label.projection
    shifts = true.from_px(label.fronts_px)[:, 0]
    lean = (shifts[0] - shifts[-1]) / max(len(shifts), 4) * (not is_rough or rng.random() < 0.75)
    error = rng.choice([0.01, 0.02, 0.03, 0.06] if is_rough else [0.005, 0.01, 0.02])
    width, thickness = np.exp(
        rng.normal(0, (0.05, 0.09) if rng.random() < 1 / 6 else (0.01, 0.015))
    )
    projection = StackProjection(
        true.top + rng.normal(0, error, 2) * true.diameter_px,
        (true.across + true.near * rng.normal(0, 0.015)) * width * rng.choice([1, -1]),
        true.near * width * np.exp(rng.normal(0, 0.02)),
        true.down * thickness + (lean + rng.normal(0, 0.002)) * true.across,
    )
    return projection, projection.from_px(label.fronts_px)


def _has_hidden_edge(label: StackLabel) -> bool:
    steps = -np.diff(label.projection.from_px(label.fronts_px)[:, 1])
    return label.is_covered or bool(np.any(steps < _MIN_VISIBLE_FRACTION))


def _draw_palette(
    scene: LabelledScene, used: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The profile's chips, and the index among them of each of `used`, or _UNKNOWN_INDEX."""
    (body, spots), count = scene.colours.transpose(1, 0, 2), len(scene.names)
    is_listed = np.arange(count) != (
        rng.choice(used) if rng.random() < _UNKNOWN_PROBABILITY else -1
    )
    is_sampled = np.full(count, rng.random() < 0.93 or len(set(scene.names)) < count)
    has_spots = (
        is_sampled & ~np.isnan(spots[:, 0]) & (rng.random(count) < rng.choice([0, 0.9, 1, 1, 1]))
    )
    spots = spots + rng.uniform(0, 0.35) * (body - spots) + rng.normal(0, 10, spots.shape)
    palette = np.zeros((MAX_DENOMINATIONS, 3, 3))
    palette[:count, PaletteInput.BODY] = np.where(
        is_sampled[:, None], body, TYPICAL_BGR[scene.names]
    )
    palette[:count, PaletteInput.SPOTS] = np.where(has_spots[:, None], spots.clip(0, 255), 0)
    palette[:count, PaletteInput.FLAGS] = np.column_stack([is_listed, has_spots, is_sampled])
    return palette, np.where(is_listed[used], used, _UNKNOWN_INDEX)


def _label_wager(
    scene: LabelledScene, label: StackLabel, rng: np.random.Generator
) -> tuple[StackProjection, Sample]:
    projection, fronts = _jitter_projection(label, rng, is_rough=True)
    count, (shifts, depths) = len(fronts), fronts.T
    edge_rows = FRONT_ROW + ROWS_PER_CHIP * depths
    distances = np.abs(_ROWS[:, None] - edge_rows)
    nearest, bumps = distances.argmin(1), np.exp(-0.5 * (distances / 0.7) ** 2)
    is_hidden = _has_hidden_edge(label) or edge_rows[0] > WAGER_ROWS - 3
    palette, indices = _draw_palette(scene, label.denominations, rng)
    colours = scene.colours[label.denominations[nearest]]
    centre = projection.from_px(label.projection.top + projection.near / 2)
    return projection, {
        "palette": palette,
        "edges": bumps.max(1),
        "base": bumps[:, 0] / (bumps[:, 0].sum() + 1e-6),
        "edge_weights": (distances.min(1) < 1) / np.sqrt(count),
        "count_weight": 0.07 if is_hidden else 1.0,
        "shifts": shifts[nearest],
        "denominations": indices[nearest].astype(np.int64),
        "colours": np.nan_to_num(colours),
        "has_spots": 1.0 - np.isnan(colours[:, 1, 0]),
        "summary": np.array([1, is_hidden, *centre, 0, count]),
    }


def create_wager_samples(scene: LabelledScene, rng: np.random.Generator) -> Iterator[Sample]:
    background = _draw_background(scene, rng)
    tops = np.vstack([scene.other_tops_px, *(label.projection.top for label in scene.stacks)])
    for label in scene.stacks:
        for _ in range(1 if len(label.fronts_px) == 1 or _has_hidden_edge(label) else 3):
            projection, sample = _label_wager(scene, label, rng)
            yield sample | {"images": projection.crop_wager(scene.image, background)}
        # A negative sample: a point on or beside the stack that is not the top of any.
        offset = rng.normal(0, rng.choice([0.03, 0.4, 1]), 2) * projection.diameter_px
        position = rng.choice(label.fronts_px) - projection.near / 2 + offset
        if (
            rng.random() < 0.5
            and np.linalg.norm(tops - position, axis=1).min() > 0.24 * projection.diameter_px
        ):
            crop = replace(projection, top=position).crop_wager(scene.image, background)
            zeros: Sample = {key: np.zeros_like(value) for key, value in sample.items()}
            yield zeros | {"palette": sample["palette"], "images": crop}


def create_edge_samples(scene: LabelledScene, rng: np.random.Generator) -> Iterator[Sample]:
    """Short lengths of stacks, for the network's receptive field is only a few chips."""
    background, length = _draw_background(scene, rng), EDGE_ROWS / EDGE_ROWS_PER_CHIP
    for label in (label for label in scene.stacks if not _has_hidden_edge(label)):
        for _ in range(1 + (len(label.fronts_px) + 2) // 4):
            projection, fronts = _jitter_projection(label, rng, is_rough=False)
            visible = np.minimum(np.diff(fronts[::-1, 1], prepend=-np.inf), 1)
            centres = fronts[::-1, 1] + (1 - visible) / 2
            highest, lowest = -rng.uniform(1.3, 2), centres[-1] + rng.uniform(1.3, 2.2)
            start = highest + max(lowest - highest - length, 0) * np.clip(
                rng.uniform(-0.6, 1.6), 0, 1
            )
            depths = start + np.arange(EDGE_ROWS) / EDGE_ROWS_PER_CHIP
            distances = np.abs(depths[:, None] - centres) * EDGE_ROWS_PER_CHIP
            nearest = distances.argmin(1)
            is_counted = (centres > depths[0] + _CROP_MARGIN) & (
                centres < depths[-1] - _CROP_MARGIN
            )
            if is_counted.any():
                yield {
                    "images": projection.crop_edges(scene.image, background, depths),
                    "edges": np.exp(-0.5 * (distances.min(1) / 0.8) ** 2),
                    "is_labelled": is_counted[nearest] & (depths < lowest),
                    "visible_fractions": visible[nearest],
                    "count": float(is_counted.sum()),
                }
