"""Groups the cards on a felt into hands by the gaps between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vision.geometry import Array
from vision.scene.card_tracker import TrackedCard

# Gaps are in card widths.
_MAX_GAP, _MAX_CONFIDENT_GAP = 1.1, 0.7
# A group is distinct when every other card is this much farther off than its own widest gap.
_MIN_GAP_MARGIN = 0.15
_CARD_SIZE = np.array([1, 1.4])


@dataclass(frozen=True)
class CardGroup:
    cards: tuple[TrackedCard, ...]
    is_distinct: bool


def _measure_gaps(outlines: Array) -> Array:
    """The gap between each pair of `outlines`. A hand lies in a row, so other rows count as far."""
    centres = outlines.mean(1)
    axes = (outlines[:, [1, 3]] - outlines[:, :1]) / _CARD_SIZE[:, None]
    # Row i holds every outline in the frame of card i, which removes the perspective.
    local = (outlines[None] - centres[:, None, None]) @ np.linalg.pinv(axes)[:, None]
    gaps = np.maximum(np.maximum(local.min(2), -local.max(2)) - _CARD_SIZE / 2, 0)
    row_offsets = np.maximum(np.abs(local.mean(2)[..., 1]) - _CARD_SIZE[1] / 2, 0)
    distances = np.linalg.norm(gaps, axis=2) + row_offsets
    return np.asarray((distances + distances.T) / 2)


def group_cards(cards: Sequence[TrackedCard], max_size: int) -> list[CardGroup]:
    """Join the nearest cards first, into groups of at most `max_size`."""
    if not cards:
        return []
    gaps = _measure_gaps(np.array([card.outline_px for card in cards]))
    labels, widest_gaps = np.arange(len(cards)), np.zeros(len(cards))
    pairs = np.argwhere(np.triu(gaps < _MAX_GAP, 1))
    for first, second in pairs[np.argsort(gaps[*pairs.T], kind="stable")]:
        members = np.isin(labels, labels[[first, second]])
        if labels[first] != labels[second] and members.sum() <= max_size:
            labels[members], widest_gaps[members] = labels[first], gaps[first, second]
    groups = []
    for label in np.unique(labels):
        members = labels == label
        nearest_other = gaps[members][:, ~members].min(initial=np.inf)
        is_distinct = widest_gaps[label] < min(_MAX_CONFIDENT_GAP, nearest_other - _MIN_GAP_MARGIN)
        groups.append(
            CardGroup(tuple(cards[i] for i in np.flatnonzero(members).tolist()), bool(is_distinct))
        )
    return groups
