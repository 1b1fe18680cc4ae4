"""Converts logits to probabilities. `scipy.special` would add to every command's start-up time."""

import numpy as np

from vision.geometry import Array


def compute_softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def compute_sigmoid(logits: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
