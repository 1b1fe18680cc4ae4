"""Classifies each chip, from the stack network's output and the house's chip colours."""

from collections.abc import Mapping, Sequence

import numpy as np

from models.tensor_layouts import CHIP_COLOURS, StackOutput
from vision.chips.colour_sampling import TO_LUMA_AND_CHROMA
from vision.geometry import Array
from vision.probability import compute_softmax

# Each denomination's BGR colours, the body's first. Without colours, its key is a colour name.
Palette = Mapping[str, Sequence[tuple[int, int, int]]]
ANY_CHIPS: Palette = dict.fromkeys(CHIP_COLOURS, ())

_LOG_LIGHTS = np.linspace(-0.9, 0.5, 21)
# Few chips are grey or brown, but glare and shade make others look so.
_LOG_PRIORS = -1.5 * np.isin(CHIP_COLOURS, ("grey", "brown"))
_EDGE_SHADE = 0.8
_NETWORK_WEIGHT = 1.0
_MIN_SURE_PROBABILITY = 0.993
_MAX_KNOWN_RESIDUAL = 12
_MAX_SPOT_RESIDUAL = 8


def _split_brightness(colours: Array) -> tuple[Array, Array]:
    """Brightness, and the chroma that remains without it."""
    brightness = colours.mean(-1)
    return brightness, colours - brightness[..., None]


def _compute_residuals(observed: Array, log_spreads: Array, known: Array) -> tuple[Array, Array]:
    """By chip, light and denomination: the distance in deviations, and their logarithm."""
    brightness, hue = _split_brightness(observed[:, None, None])
    expected, expected_hue = _split_brightness(
        np.minimum(np.exp(_LOG_LIGHTS)[:, None, None] * known / 255, 1)
    )
    # The profile's colours were taken at another place and time.
    spread = np.exp(log_spreads[:, :1, None]) + 0.01 + 0.04 * expected
    hue_spread = np.exp(log_spreads[:, 1:, None]) + 0.008 + 0.02 * expected
    hue_spread = hue_spread + 0.05 * np.linalg.norm(expected_hue, axis=-1)
    distance = (
        np.abs(brightness - expected) / spread
        + np.linalg.norm(hue - expected_hue, axis=-1) / hue_spread
    )
    return distance, np.log(spread * hue_spread**2)


def _classify_by_name(
    chips: Array, face_log_odds: Array, columns: list[int]
) -> tuple[Array, Array]:
    """Edges of one hue are pooled, for they are one denomination in varying light."""
    brightness, hue = _split_brightness(chips[:, StackOutput.BODY].clip(0) + 0.08)
    descriptors = np.column_stack([0.25 * np.log(brightness), hue / brightness[:, None]])
    similarity = np.exp(-((np.linalg.norm(descriptors[:, None] - descriptors, axis=2) / 0.35) ** 2))
    own = (
        similarity @ compute_softmax(chips[:, StackOutput.NAME]) / similarity.sum(1, keepdims=True)
    )
    own = compute_softmax(np.log(own + 0.02) + similarity[:, -1:] * face_log_odds + _LOG_PRIORS)[
        :, columns
    ]
    return own.argmax(1), (own.max(1) > 0.7) & (own.max(1) > 0.85 * own.sum(1))


def _compare_pixels(bodies: Array, known: Array) -> tuple[Array, Array]:
    """By chip, light and denomination: the squared residual, and the log of the deviations."""
    expected = _EDGE_SHADE * np.exp(_LOG_LIGHTS)[:, None, None] * (known @ TO_LUMA_AND_CHROMA)
    chroma_spread = 6 + 0.2 * np.linalg.norm(expected[..., 1:], axis=2)
    spread = np.dstack([10 + 0.15 * expected[..., 0], chroma_spread, chroma_spread])
    return (((bodies[:, None, None] - expected) / spread) ** 2).sum(3), np.log(spread).sum(2)


def _estimate_light_index(fits: Array) -> int:
    """From each chip's log-likelihood in each light. A whole stack stands in one light."""
    return int((fits.sum(0) - (_LOG_LIGHTS / 0.25) ** 2 / 2).argmax())


def compute_colour_residuals(bodies: Array, best_indices: Array, palette: Palette) -> Array:
    """Each edge's residual against each denomination, in the light that fits `best_indices`."""
    residual, width = _compare_pixels(
        bodies, np.array([colours[0] for colours in palette.values()])
    )
    fits = -(residual / 2 + width)[np.arange(len(bodies)), :, best_indices]
    return np.asarray(residual[:, _estimate_light_index(fits)])


def _classify_by_colour(chips: Array, bodies: Array, palette: Palette) -> tuple[Array, Array]:
    body, spots = ((chips[:, mean], chips[:, spread]) for mean, spread in StackOutput.COLOURS)
    known = np.array([colours[0] for colours in palette.values()])
    residual, width = _compare_pixels(bodies, known)
    fit = -residual / 2 - width - _NETWORK_WEIGHT * np.add(*_compute_residuals(*body, known))
    if spotted := [n for n, colours in enumerate(palette.values()) if colours[1:]]:
        known = np.array([np.mean(colours[1:], 0) for colours in palette.values() if colours[1:]])
        distance = np.minimum(_compute_residuals(*spots, known)[0], _MAX_SPOT_RESIDUAL)
        # Spots only weigh one spotted chip against another.
        fit[..., spotted] -= 0.5 * (distance - distance.min(2, keepdims=True))
    light = _estimate_light_index(fit.max(2))
    probabilities = compute_softmax(fit[:, light])
    is_known = (
        residual[np.arange(len(probabilities)), light, probabilities.argmax(1)]
        < _MAX_KNOWN_RESIDUAL
    )
    return probabilities.argmax(1), (probabilities.max(1) > _MIN_SURE_PROBABILITY) & is_known


def classify_chips(
    chips: Array, bodies: Array, face_log_odds: Array, palette: Palette
) -> tuple[tuple[str, ...], bool]:
    """Each chip's palette key, from its output row and its pixels, and whether all are sure."""
    names = list(palette)
    best, is_confident = (
        _classify_by_colour(chips, bodies, palette)
        if all(palette.values())
        else _classify_by_name(chips, face_log_odds, [CHIP_COLOURS.index(name) for name in names])
    )
    return tuple(names[n] for n in best), bool(is_confident.all())
