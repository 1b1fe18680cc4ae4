"""Checks on a colour name that was given without the house's chips to compare against."""

import cv2
import numpy as np

from models.tensor_layouts import CHIP_COLOURS
from vision.chips.colour_sampling import compute_name_log_odds, sample_pixels
from vision.chips.stack_reading import StackReading
from vision.geometry import Array, unit_vector

# Shade, glare or warm light gives these names to chips of other colours.
_AMBIGUOUS_NAMES = {"grey", "brown"}
_SAMPLE_SIDE_PX = 256
_MIN_CHROMA = 12  # in levels, of the most colourful parts of an image
_MIN_GREEN_RATIO = 0.9
_RIM = np.multiply.outer(
    (0.42, 0.45), [unit_vector(a) for a in np.linspace(0, 2 * np.pi, 96, False)]
)
_SPOT_REPEATS = slice(3, 25)
_MIN_PERIODIC_FRACTION = 0.18  # of the rim's variance, in one harmonic
# The fraction of a white chip's rim that its spots may cover; more, and they may be the body.
_MAX_SPOT_FRACTION = 0.42


def has_colour(image: Array) -> bool:
    """False for a monochrome BGR image."""
    pixels = cv2.resize(image, (_SAMPLE_SIDE_PX,) * 2, interpolation=cv2.INTER_NEAREST)
    return bool(np.percentile(np.ptp(pixels, axis=2), 99.9) > _MIN_CHROMA)


def _has_edge_spots(rim: Array) -> bool:
    """Whether the rim's colour is periodic, as a chip's is and a button's or a lammer's is not."""
    power = (np.abs(np.fft.rfft(rim, axis=0)) ** 2).sum(1)
    return bool(power[_SPOT_REPEATS].max() > _MIN_PERIODIC_FRACTION * power[1:].sum())


def verify_names(
    image: Array, stack: StackReading, names: list[str]
) -> tuple[tuple[str, ...], bool]:
    """Return the stack's chips, corrected by its top chip's rim, and whether they can be sure."""
    rim = sample_pixels(image, stack.top + _RIM * (1, stack.aspect_ratio) * stack.diameter_px).mean(
        0
    )
    # The channel in which the spots differ most from the body.
    levels = rim[:, rim.std(0).argmax()]
    order = levels.argsort()
    darkest, lightest = rim[order[: len(rim) // 6]].mean(0), rim[order[-len(rim) // 10 :]].mean(0)
    # Lamps vary from amber to blue. A magenta tint on the lightest print is not a lamp's.
    blue, green, red = lightest
    is_sure = bool(green > _MIN_GREEN_RATIO * min(blue, red)) and _AMBIGUOUS_NAMES.isdisjoint(
        stack.chips
    )
    if len(stack.chips) > 1:
        return stack.chips, is_sure
    spot_fraction = np.mean(levels < np.percentile(levels, [5, 95]).mean())
    if stack.chips != ("white",):
        return stack.chips, is_sure and _has_edge_spots(rim)
    if spot_fraction <= _MAX_SPOT_FRACTION:
        return stack.chips, False  # a blurred inlay or a dealer button is white too
    # A chip with a white inlay and a rim that is half white is named for its other colour.
    log_odds = compute_name_log_odds(darkest, lightest + 1)
    return (max(names, key=lambda name: log_odds[CHIP_COLOURS.index(name)]),), False
