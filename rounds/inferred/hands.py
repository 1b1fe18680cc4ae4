"""Follows each hand from its exposure to its removal, and keeps its best reading."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from engine.rules import Rules
from rounds.inferred.grouping import CardGroup, group_cards
from vision.geometry import Array, signed_distance, vector_length
from vision.scene.card_tracker import TrackedCard

# A hand that is lifted and put back within this time is the same hand.
MAX_ABSENCE_S = 3.0
# A hand was dealt face down if a back lay there at most this long before.
_MAX_FACE_DOWN_AGE_S = 20.0


@dataclass(frozen=True, eq=False)
class HandReading:
    """Cards in order of appearance. The arrays have one outline for each."""

    names: tuple[str, ...]
    are_confident: tuple[bool, ...]
    outlines_px: Array
    index_outlines_px: Array
    is_distinct: bool

    @classmethod
    def from_group(cls, group: CardGroup) -> HandReading:
        cards = sorted(group.cards, key=lambda card: (card.first_seen_s, card.centre_px[0]))
        return cls(
            tuple(card.card for card in cards if card.card),
            tuple(card.is_confident for card in cards),
            np.array([card.outline_px for card in cards]),
            np.array([card.index_outline_px for card in cards]),
            group.is_distinct,
        )

    @property
    def is_confident(self) -> bool:
        return self.is_distinct and all(self.are_confident)

    @property
    def confident_names(self) -> Counter[str]:
        return Counter(n for n, ok in zip(self.names, self.are_confident, strict=True) if ok)

    @property
    def centre_px(self) -> Array:
        return np.asarray(self.outlines_px.mean((0, 1)))

    @property
    def hull_px(self) -> Array:
        points = self.outlines_px.reshape(-1, 2).astype(np.float32)
        return np.asarray(cv2.convexHull(points)[:, 0])

    def covers_point(self, point_px: Array) -> bool:
        card_width_px = vector_length(self.outlines_px[0, 1] - self.outlines_px[0, 0])
        return signed_distance(self.hull_px, point_px) > -0.3 * card_width_px

    def shares_location(self, other: HandReading) -> bool:
        return self.covers_point(other.centre_px) or other.covers_point(self.centre_px)


@dataclass(eq=False)
class TrackedHand:
    """`reading` is the best so far. `replaced` holds confident cards that it contradicts."""

    reading: HandReading
    latest: HandReading
    start_s: float
    end_s: float
    was_face_down: bool
    members: tuple[TrackedCard, ...] = ()
    best_members: tuple[TrackedCard, ...] = ()
    replaced: tuple[str, ...] = ()
    is_present: bool = True

    @property
    def is_exchanged(self) -> bool:
        """Whether the hand has moved, or shows a card that `reading` lacks."""
        has_new_card = Counter(self.latest.names) - Counter(self.reading.names)
        is_moved = not self.latest.shares_location(self.reading)
        return bool(self.replaced or has_new_card or is_moved)

    def add_reading(self, group: CardGroup, reading: HandReading, max_size: int) -> None:
        known, seen = self.reading.confident_names, reading.confident_names
        is_contradiction = (known | seen).total() > max_size
        if is_contradiction and self.reading.is_confident and reading.is_confident:
            self.replaced = tuple((known - seen).elements())
        # Cards that are still in view but no longer together were never one hand.
        was_split = all(card.is_visible for card in self.best_members) and any(
            card not in group.cards and card in self.members for card in self.best_members
        )
        if was_split or _score_reading(reading) >= _score_reading(self.reading):
            self.reading, self.best_members = reading, group.cards
        self.latest, self.members, self.is_present = reading, group.cards, True


def _score_reading(reading: HandReading) -> tuple[int, int, bool]:
    return sum(reading.are_confident), len(reading.names), reading.is_distinct


def get_max_hand_size(rules: Rules) -> int:
    return max(rules.hand_sizes[-1], rules.dealer_sizes[-1])


class HandTracker:
    def __init__(self, rules: Rules) -> None:
        self._max_size = get_max_hand_size(rules)
        self.hands: list[TrackedHand] = []
        self._active: list[TrackedHand] = []
        self._recent_backs = deque[tuple[float, Array]](maxlen=200)

    @property
    def present_hands(self) -> list[TrackedHand]:
        return [hand for hand in self._active if hand.is_present]

    def advance_time(self, time_s: float, backs_px: Iterable[Array]) -> None:
        """Note that the present hands, and `backs_px`, are still there at `time_s`."""
        for hand in self._active:
            hand.end_s = time_s if hand.is_present else hand.end_s
        self._active = [hand for hand in self._active if time_s - hand.end_s <= MAX_ABSENCE_S]
        if not self._recent_backs or time_s - self._recent_backs[-1][0] > 0.5:
            self._recent_backs.extend((time_s, point) for point in backs_px)

    def update_hands(self, time_s: float, cards: Sequence[TrackedCard]) -> None:
        groups = group_cards([c for c in cards if c.is_visible and c.card], self._max_size)
        unmatched = list(self._active)
        for hand in unmatched:
            # Cards that are gone say nothing about how the rest are grouped.
            hand.members = tuple(card for card in hand.members if card in cards)
            hand.is_present = any(not card.is_visible for card in hand.members)
        for group in sorted(groups, key=lambda group: -len(group.cards)):
            reading = HandReading.from_group(group)
            if matched := self._match_hand(group, reading, unmatched):
                unmatched.remove(matched)
            else:
                matched = TrackedHand(
                    reading, reading, time_s, time_s, self._was_face_down(reading, time_s)
                )
                self.hands.append(matched)
                self._active.append(matched)
            matched.add_reading(group, reading, self._max_size)
            matched.end_s = time_s

    @staticmethod
    def _match_hand(
        group: CardGroup, reading: HandReading, hands: Sequence[TrackedHand]
    ) -> TrackedHand | None:
        def count_shared_cards(hand: TrackedHand) -> int:
            shared_count = sum(card in hand.members for card in group.cards)
            names, known = Counter(reading.names), Counter(hand.reading.names)
            same_count = (names & known).total()
            is_same = 2 * same_count > min(names.total(), known.total())
            return max(
                shared_count, same_count * (is_same and hand.reading.shares_location(reading))
            )

        best = max(hands, key=count_shared_cards, default=None)
        return best if best and count_shared_cards(best) else None

    def _was_face_down(self, reading: HandReading, time_s: float) -> bool:
        # A hand is spread beside its packet, so the margin is wide.
        reach_px = 2 * vector_length(reading.outlines_px[0, 1] - reading.outlines_px[0, 0])
        return any(
            time_s - seen_s < _MAX_FACE_DOWN_AGE_S
            and signed_distance(reading.hull_px, position_px) > -reach_px
            for seen_s, position_px in self._recent_backs
        )
