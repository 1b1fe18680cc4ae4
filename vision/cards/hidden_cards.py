"""Detects a hidden card in a rectified spread, where discards make the card count unknown."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from vision.cards.assembly import CardReading
from vision.foreground import compute_whiteness
from vision.geometry import Array, transform_points, vector_length

# Sample points beside an index, just off its card, in millimetres from the card's corner. The edge
# and ink of a card that protrudes from under it appear here. Pips and court frames start lower.
_BESIDE_MM = np.dstack(np.meshgrid(np.arange(-7.5, -2, 0.5), np.arange(4, 9.5, 0.5)))
_BESIDE_AND_ON_MM = np.hstack([_BESIDE_MM, _BESIDE_MM * (0.3, 1) + (3, 0)])
_BLANK_MARGIN_MM = 9.5


def has_index_gap(cards: Sequence[CardReading]) -> bool:
    """Whether some overlapping neighbours are far enough apart to hold an unread index."""
    axes = np.array([card.outline[1] - card.outline[0] for card in cards])
    across = np.sign(axes @ axes[0]) @ axes
    positions = sorted(
        float(card.outline.mean(0) @ across) / vector_length(across) for card in cards
    )
    gaps = [b - a for a, b in pairwise(positions) if b - a < vector_length(axes[0])]
    return bool(gaps) and max(gaps) > 1.65 * float(np.median(gaps))


def _measure_depths_mm(cards: Sequence[CardReading], points: Array, px_per_mm: float) -> Array:
    """Return each point's depth inside each card's nearer long edge and nearer short edge."""
    outlines = np.array([card.outline for card in cards])
    sides = outlines[:, [1, 3]] - outlines[:, :1]
    size = np.linalg.norm(sides, axis=2, keepdims=True)
    along = (sides / size) @ (points.reshape(-1, 2).T - outlines.mean(1)[..., None])
    inside = (size / 2 - np.abs(along)) / px_per_mm
    return np.asarray(inside.reshape(len(cards), 2, *points.shape[:-1]).swapaxes(0, 1))


def has_protruding_card(image: Array, cards: Sequence[CardReading], px_per_mm: float) -> bool:
    """Whether there is unexplained paper, or ink on a blank margin, beside any index."""
    for card_number, card in enumerate(cards):
        for corner in (corner for corner in card.indices if corner.right_hand_log_odds < 0):
            frame = corner.frame.copy()
            frame[:2] = np.column_stack(
                [frame[:2, :2] * px_per_mm / corner.height_px, corner.card_corner]
            )
            points = transform_points(frame, _BESIDE_AND_ON_MM)
            x, y = cv2.split(points.astype(np.float32))
            beside, own = np.hsplit(compute_whiteness(cv2.remap(image, x, y, cv2.INTER_LINEAR)), 2)
            paper = np.sort(own, None)[own.size * 9 // 10]
            depths = _measure_depths_mm(cards, points[:, : beside.shape[1]], px_per_mm)
            side, end = np.delete(depths, card_number, 1)
            off = np.minimum(side, end) < -2.5
            on_margin = (end > 3) & (end < _BLANK_MARGIN_MM) & (np.abs(side) > 2.5)
            is_blank = ((side > 15) & (end > 3)).any(0) & (off | on_margin).all(0)
            stray_paper = (off.all(0) & (beside > 0.7 * paper)).sum(0)
            marks = (is_blank & (beside < 0.9 * paper)).sum(0)
            if stray_paper[:-1].max() > 6 or marks.max() > 5:
                return True
    return False
