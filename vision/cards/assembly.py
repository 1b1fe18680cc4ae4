"""Groups card indices into physical cards by geometry, and decides which are confident."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from models.tensor_layouts import JOKER
from vision.cards.index_classifier import IndexPrediction, combine_mirror_evidence
from vision.cards.ranks import CLASS_NAMES
from vision.crops import to_frame_coordinates
from vision.geometry import (
    Array,
    rectangle_corners,
    similarity_matrix,
    transform_points,
    vector_length,
)
from vision.probability import compute_softmax

# The tolerance is the distance of an index from the position that another index of the card
# implies, as a fraction of the card's diagonal. Perspective in a photo needs a far larger tolerance
# than a rectified zone does.
_PHOTO_TOLERANCE = 0.2
_RECTIFIED_TOLERANCE = 0.07
_MAX_SIDE_COST = 8
# The distance between the indices along a card, over that across it.
_MAX_INDEX_ASPECT_RATIO = 2.2
_MIN_CARD_SCORE = 0.38
_MIN_CONFIDENT_HEIGHT_PX = 13
_SPADE_PRIOR = 0.12
# In `CardReading.probabilities`, a confident card reaches this and an uncertain one does not.
CONFIDENT_PROBABILITY = 0.98
_MAX_UNCERTAIN_PROBABILITY = 0.9


@dataclass(frozen=True, eq=False)
class CardReading:
    """One face-up card. Positions are pixels."""

    raw_probabilities: Array  # over CLASS_NAMES, as the classifiers give them
    is_confident: bool
    outline: Array
    index_frame: Array  # of its most legible index
    indices: tuple[IndexPrediction, ...]  # empty if it was read from its pips alone
    has_legible_pips: bool = False  # its confidence does not rest on the size of its indices

    @property
    def card(self) -> str | None:
        """The most probable card, or None for a joker."""
        name = CLASS_NAMES[self.raw_probabilities.argmax()]
        return None if name == JOKER else name

    @property
    def candidates(self) -> tuple[str, ...]:
        """The four most probable cards."""
        return tuple(CLASS_NAMES[n] for n in np.argsort(-self.raw_probabilities[:-1])[:4])

    @property
    def probabilities(self) -> Array:
        """The distribution over CLASS_NAMES, consistent with `is_confident`.

        Doubts that the classifiers cannot see, such as a conflict between two indices, are spread
        evenly over the classes.
        """
        raw = self.raw_probabilities
        best = float(raw.max())
        if self.is_confident:
            weight = max(0, CONFIDENT_PROBABILITY + 1e-3 - best) / (1 - best + 1e-12)
            return np.asarray((1 - weight) * raw + weight * (raw == best))
        weight = max(0, best - _MAX_UNCERTAIN_PROBABILITY) / (best - 1 / len(raw) + 1e-12)
        return np.asarray((1 - weight) * raw + weight / len(raw))

    @property
    def mirror_log_odds(self) -> float:
        """This card's evidence that the image is mirrored."""
        return combine_mirror_evidence([index.mirror_log_odds for index in self.indices])

    @property
    def is_mirrored(self) -> bool:
        """Whether it was read as a mirror image."""
        return bool(np.linalg.det(self.index_frame) < 0)

    @property
    def position(self) -> Array:
        return self.index_frame[:2, 2]

    @property
    def height_px(self) -> float:
        """The height of its index."""
        return vector_length(self.index_frame[:2, 1])


def _compute_pair_costs(indices: Sequence[IndexPrediction], tolerance: float) -> Array:
    """Return, for each pair of indices, the negative log-likelihood that they share a card."""
    frames = np.array([index.frame for index in indices])
    centres = np.array([[*index.card_centre, 1] for index in indices])
    right_hand, inverses = (
        np.array([index.right_hand_log_odds for index in indices]),
        np.linalg.inv(frames),
    )
    # Row i holds the other indices in the frame of index i.
    (_, lean, x), (_, drop, y), _ = (inverses[:, None] @ frames).transpose(2, 3, 0, 1)
    half_width, half_length, _ = np.abs(inverses @ centres[..., None]).transpose(1, 0, 2)
    half_width, same_way_up = np.maximum(half_width, 0.6 * half_length), drop > 0
    twist = 0.3 * np.arctan2(np.abs(lean), np.abs(drop))
    costs = np.full(x.shape, np.inf)
    # Expected positions of the others, if index i is a left-hand or a right-hand index.
    for side, (across, down) in product((1, -1), ((1, 0), (1, 1), (0, 1))):
        distance = np.hypot(x / 2 - side * across * half_width, y / 2 - down * half_length)
        residual = (
            ((distance / np.hypot(half_width, half_length)) ** 2 + twist**2) / tolerance**2 / 2
        )
        other_side = side if across and down else -side
        for log_odds in (side * right_hand[:, None], other_side * right_hand):
            residual += np.minimum(np.logaddexp(0, log_odds), _MAX_SIDE_COST)
        costs = np.where(same_way_up == bool(down), costs, np.minimum(costs, residual))
    positions = frames[:, :2, 2]
    reach = 2 * np.linalg.norm(centres[:, :2] - positions, axis=1)
    far = np.linalg.norm(positions[:, None] - positions, axis=2) > reach[:, None] + reach
    costs[far | (np.abs(lean) > 1.5 * np.abs(drop))] = np.inf
    np.fill_diagonal(costs, np.inf)
    return np.asarray((costs + costs.T) / 2)


def _smooth_probabilities(card_index: IndexPrediction) -> Array:
    """Mix in a uniform distribution, for an occluded or uncertain index may be misread."""
    error_rate = min(
        0.9,
        1e-4
        + 0.3 * (1 - card_index.index_probability)
        + 0.3 * max(0, 0.85 - card_index.visible_fraction)
        + 0.3 * (1 - card_index.min_probability),
    )
    return np.asarray((1 - error_rate) * card_index.probabilities + error_rate / len(CLASS_NAMES))


def _group_indices(indices: Sequence[IndexPrediction], costs: Array) -> list[list[int]]:
    """Greedily merge the pairs that are more probably one card than two."""
    probabilities = np.array([_smooth_probabilities(index) for index in indices])
    support = 1 + np.log(len(CLASS_NAMES) * probabilities @ probabilities.T) - costs
    groups = {n: [n] for n in range(len(indices))}
    group_of = list(groups)
    for a, b in sorted(
        np.argwhere(np.triu(support > 0, 1)).tolist(), key=lambda pair: -support[*pair]
    ):
        first, second = groups[group_of[a]], groups[group_of[b]]
        between = np.ix_(first, second)
        if first is not second and costs[between].max() < 9 and support[between].mean() > -1:
            first += groups.pop(group_of[b])
            for n in second:
                group_of[n] = group_of[a]
    return list(groups.values())


def _are_card_ends(first: Sequence[IndexPrediction], second: Sequence[IndexPrediction]) -> bool:
    """Whether two pairs of indices of one name face each other like the ends of one card."""
    names = {int(index.probabilities.argmax()) for index in (*first, *second)}
    if not (len(first) == len(second) == 2 and len(names) == 1):
        return False
    ends = []
    for pair in (first, second):
        a, b = (index.position for index in pair)
        down = np.mean([index.frame[:2, 1] / index.height_px for index in pair], 0)
        ends.append(((a + b) / 2, down * vector_length(a - b)))
    (start, down), (end, up) = ends
    width_px, length_px = vector_length(down), vector_length(end - start)
    axis = (end - start) / (length_px + 1e-9)
    is_facing = min(axis @ down, -axis @ up) > 0.9 * max(width_px, vector_length(up))
    return bool(is_facing and width_px < length_px < _MAX_INDEX_ASPECT_RATIO * width_px)


def _join_card_ends(
    indices: Sequence[IndexPrediction], groups: Sequence[list[int]]
) -> list[list[int]]:
    """Merge the two ends of a four-index card that is longer than its indices predict."""
    joined: list[list[int]] = []
    for group in groups:
        for other in joined:
            if _are_card_ends([indices[n] for n in group], [indices[n] for n in other]):
                other += group
                break
        else:
            joined.append(list(group))
    return joined


def _is_reliable(card_index: IndexPrediction, min_probability: float) -> bool:
    return (
        min(card_index.min_probability, card_index.index_probability) > min_probability
        and card_index.height_px >= _MIN_CONFIDENT_HEIGHT_PX
    )


def _is_confident(indices: Sequence[IndexPrediction], best: int) -> bool:
    """Require one excellent index or two good ones, and no good index that disagrees."""
    agreeing = [card_index for card_index in indices if card_index.probabilities.argmax() == best]
    if any(
        _is_reliable(card_index, 0.8) and card_index.visible_fraction > 0.8
        for card_index in indices
        if card_index not in agreeing
    ):
        return False
    has_excellent_index = any(
        _is_reliable(c, 0.92)
        and c.probabilities[best] * c.index_probability > 0.98
        and c.visible_fraction > 0.7
        and c.detection_score > 0.35
        for c in agreeing
    )
    return has_excellent_index or sum(_is_reliable(card_index, 0.9) for card_index in agreeing) >= 2


def _apply_card_size(card_index: IndexPrediction, size_px: Array) -> IndexPrediction:
    """Replace the predicted card geometry by the known size of a rectified card."""
    across, down = card_index.frame[:2, :2].T
    handedness = np.sign(np.linalg.det(card_index.frame))
    down = down + handedness * np.array([-across[1], across[0]])
    frame = similarity_matrix(
        card_index.position, np.arctan2(-down[0], down[1]), card_index.height_px
    ) @ np.diag([handedness, 1, 1])
    side = -1 if card_index.right_hand_log_odds > 0 else 1
    inset = np.maximum(np.abs(to_frame_coordinates(frame, card_index.card_corner)), (0.22, 0.6))
    tip, centre = transform_points(
        frame, np.array([-inset, size_px / 2 / card_index.height_px - inset]) * (side, 1)
    )
    return replace(card_index, frame=frame, card_corner=tip, card_centre=centre)


def _apply_club_prior(card_index: IndexPrediction) -> IndexPrediction:
    """Reduce a club's spade probability: blur removes a club's notches, but adds none."""
    best = int(card_index.probabilities.argmax())
    if not CLASS_NAMES[best].endswith("c"):
        return card_index
    probabilities = card_index.probabilities.copy()
    probabilities[CLASS_NAMES.index(CLASS_NAMES[best][0] + "s")] *= _SPADE_PRIOR
    probabilities /= probabilities.sum()
    error_ratio = (1 - probabilities[best]) / (1 - card_index.probabilities[best] + 1e-12)
    return replace(
        card_index,
        probabilities=probabilities,
        min_probability=1 - (1 - card_index.min_probability) * error_ratio,
    )


def _estimate_outline(indices: Sequence[IndexPrediction]) -> Array:
    """Return the card's corners clockwise from top left, in the most reliable index's frame."""
    first = max(
        indices, key=lambda index: index.score_product * min(abs(index.right_hand_log_odds), 5)
    )
    centre = np.mean(
        [c.card_centre for c in indices if c is first or abs(c.right_hand_log_odds) > 2], 0
    )
    half = np.abs(
        to_frame_coordinates(first.frame, first.card_centre)
        - to_frame_coordinates(first.frame, first.card_corner)
    )
    return transform_points(
        first.frame, rectangle_corners(*2 * half) + to_frame_coordinates(first.frame, centre)
    )


def build_card(indices: list[IndexPrediction]) -> CardReading:
    indices.sort(
        key=lambda index: -index.index_probability * index.min_probability * index.visible_fraction
    )
    probabilities = compute_softmax(
        np.sum([np.log(_smooth_probabilities(index)) for index in indices], 0)
    )
    best = int(probabilities.argmax())
    return CardReading(
        raw_probabilities=probabilities,
        is_confident=bool(CLASS_NAMES[best] != JOKER and _is_confident(indices, best)),
        outline=_estimate_outline(indices),
        index_frame=indices[0].frame,
        indices=tuple(indices),
    )


def _is_credible(indices: Sequence[IndexPrediction]) -> bool:
    """Whether the indices show that a card exists, even if they cannot be read."""
    if any(
        min(c.index_probability, c.visible_fraction) > 0.97 and c.detection_score > 0.7
        for c in indices
    ):
        return True
    return bool(
        sum(
            index.score_product * np.sqrt(max(index.min_probability, index.unresolved_probability))
            for index in indices
        )
        > _MIN_CARD_SCORE
    )


def assemble_cards(
    indices: Sequence[IndexPrediction], size_px: Array | None = None
) -> list[CardReading]:
    """`size_px` is a card's width and length, if the image is rectified."""
    if not indices:
        return []
    tolerance = _PHOTO_TOLERANCE if size_px is None else _RECTIFIED_TOLERANCE
    if size_px is not None:
        indices = [_apply_club_prior(_apply_card_size(index, size_px)) for index in indices]
    costs = _compute_pair_costs(indices, tolerance)
    groups = [
        group
        for group in _group_indices(indices, costs)
        if _is_credible([indices[n] for n in group])
    ]
    if size_px is None:
        groups = _join_card_ends(indices, groups)
    cards = [build_card([indices[n] for n in group]) for group in groups]
    # Two groups that may be one card cannot both be confident.
    for a, b in combinations(range(len(cards)), 2):
        same_name = cards[a].card == cards[b].card
        if costs[np.ix_(groups[a], groups[b])].max() < (13 if same_name else 0.2):
            weaker = min(a, b, key=lambda n: (cards[n].is_confident, len(groups[n])))
            is_tied = (
                not same_name
                and cards[a].is_confident == cards[b].is_confident
                and len(groups[a]) == len(groups[b])
            )
            for n in (a, b) if is_tied else (weaker,):
                cards[n] = replace(cards[n], is_confident=False)
    # A rank with a covered suit can be classified as a joker. Drop one at a confident card's
    # corner.
    confident_groups = [
        group for group, card in zip(groups, cards, strict=True) if card.is_confident
    ]
    return [
        card
        for group, card in zip(groups, cards, strict=True)
        if card.card
        or len(group) > 1
        or all(costs[group[0], other].max() > 1 for other in confident_groups)
    ]
