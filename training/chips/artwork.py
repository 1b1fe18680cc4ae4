"""Collects the images that are printed on, or lie on, the surfaces of chip scenes."""

from importlib.resources import files

import cv2
import numpy as np

from training.chips.surfaces import Artwork
from training.synthesis import assets
from training.synthesis.card_backs import random_back_pattern
from vision.geometry import Array

# Bundled with scikit-image, in the public domain or under CC0.
_PHOTOGRAPHS = (
    "astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png",
    "grass.png", "gravel.png", "page.png", "rocket.jpg", "text.png", "ihc.png",
)  # fmt: skip
_CARDS = "As", "Ac", "Ah", "Kd", "Qs", "Jh", "9c", "Td", "3s"
_CARD_PX = 110, 160
_BACK_COUNT = 40


def _reduce_to_rgb(image: Array, size_px: tuple[int, int]) -> Array:
    return cv2.cvtColor(cv2.resize(image, size_px, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)


def collect_artwork() -> Artwork:
    rng = np.random.default_rng(0)
    photographs = [_reduce_to_rgb(image, (750, 480)) for image in assets.load_photographs()]
    paths = (str(files("skimage") / "data" / name) for name in _PHOTOGRAPHS)
    photographs += [np.asarray(cv2.imread(path, cv2.IMREAD_COLOR_RGB)) for path in paths]
    cards = [
        assets.load_published_card(deck, card)
        for deck in assets.PUBLISHED_DECKS[::2]
        for card in _CARDS
    ]
    cards += [
        np.pad(random_back_pattern(rng), [(6, 6), (6, 6), (0, 0)], constant_values=240)
        for _ in range(_BACK_COUNT)
    ]
    objects = [*assets.load_objects()[::2], *assets.load_coins()]
    return Artwork(
        photographs,
        [_reduce_to_rgb(card, _CARD_PX) for card in cards],
        [cv2.cvtColor(image, cv2.COLOR_BGRA2RGBA) for image in objects],
    )
