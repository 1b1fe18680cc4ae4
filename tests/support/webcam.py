"""A webcam over a plain cloth, on which a test lays out cards."""

from functools import cache

import cv2
import numpy as np

from simulator.rendering.cards import render_card_back, render_card_face
from simulator.test_assets import render_back_pattern
from tests.vision.cards.test_cards import PLAIN
from vision.geometry import Pinhole, rectangle_corners

SIZE_PX = 1280, 720
CAMERA = Pinhole.from_target(
    np.array([[1500.0, 0, 640], [0, 1500, 360], [0, 0, 1]]), (0, 0), 760, 1.1
)
CARD_MM = rectangle_corners(63, 88)


def lay_row(cards, centre_mm, step_mm=None):
    """Pairs of a card, or None for a back, and its centre."""
    step_mm = step_mm or (68 if len(cards) < 5 else 24)
    offsets_mm = (np.arange(len(cards)) - (len(cards) - 1) / 2) * step_mm
    return [(card, np.add(centre_mm, (x, 0))) for card, x in zip(cards, offsets_mm, strict=True)]


@cache
def render_cloth():
    pattern = np.random.default_rng(0).uniform(0.8, 1.1, (27, 48, 1))
    shade = cv2.resize(pattern, SIZE_PX, interpolation=cv2.INTER_CUBIC)[..., None]
    return (shade * (70, 110, 40)).astype(np.uint8)


@cache
def render_texture(card):
    pattern = render_back_pattern((40, 40, 170))
    texture = render_card_face(PLAIN, card, 6) if card else render_card_back(PLAIN, pattern, 3.5, 6)
    return cv2.resize(texture, (158, 220), interpolation=cv2.INTER_AREA)


def render_felt(cards):
    image = render_cloth().copy()
    for card, centre_mm in cards:
        corners_px = CAMERA.project_points(CARD_MM + centre_mm).astype(np.float32)
        source_px = (rectangle_corners(158, 220) + (79, 110)).astype(np.float32)
        layer = cv2.warpPerspective(
            render_texture(card), cv2.getPerspectiveTransform(source_px, corners_px), SIZE_PX
        )
        is_card = layer[..., 3] > 250
        image[is_card] = layer[is_card, :3]
    return image
