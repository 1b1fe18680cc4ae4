"""Measures a colour cast that was there from the first frame, with card stock as the white."""

from collections.abc import Sequence

import numpy as np

from vision.geometry import Array
from vision.profile.schema import Profile
from vision.readings import CardObservation

_MIN_CARD_COUNT = 2
# Card stock and the white of chips differ by less than this ratio between their channels.
_MIN_CAST_RATIO = 1.25
# A stronger colour is that of the deck, and not of the light.
_MAX_CAST_RATIO = 2.2
# A chip's colour is its white if its darkest channel is this bright.
_MIN_CHIP_WHITE_LEVEL = 170


def find_calibrated_white(profile: Profile) -> Array:
    """Return white as the cameras showed it when the chips were sampled; neutral if unknown."""
    colours = [bgr for chip in profile.chips for bgr in (chip.body_bgr, *chip.spots_bgr) if bgr]
    whitest = max(colours, key=min, default=(0, 0, 0))
    return np.array(whitest, float) if min(whitest) >= _MIN_CHIP_WHITE_LEVEL else np.ones(3)


def estimate_white_gains(cards: Sequence[CardObservation], white: Array) -> Array | None:
    """Return BGR gains that make `cards` neutral or the hue of `white`; None if they nearly are."""
    crops = [card.crop for card in cards if card.sure and card.crop is not None]
    if len(crops) < _MIN_CARD_COUNT:
        return None
    pixels = np.concatenate([crop[::3, ::3].reshape(-1, 3) for crop in crops])
    brightness = pixels.sum(1)
    stock = np.median(pixels[brightness >= np.median(brightness)], axis=0)
    # Clay chips are creamier than any card, so the stock may have been neutral at calibration.
    candidates = (target / (stock + 1) for target in (white, np.ones(3)))
    gains: Array = min((each / each.min() for each in candidates), key=np.max)
    return gains if _MIN_CAST_RATIO < gains.max() < _MAX_CAST_RATIO else None
