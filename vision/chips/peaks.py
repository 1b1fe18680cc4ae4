"""Locates a peak in a network's per-row output."""

import numpy as np

from vision.geometry import Array
from vision.probability import compute_softmax


def find_peak_row(logits: Array) -> float:
    """Return the most probable row, with sub-row precision."""
    probabilities, rows = compute_softmax(logits), np.arange(len(logits))
    is_near = np.abs(rows - np.convolve(probabilities, np.ones(3), "same").argmax()) <= 2
    return float(np.average(rows, weights=probabilities * is_near))
