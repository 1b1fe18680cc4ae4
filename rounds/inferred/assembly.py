"""Divides tracked hands into rounds."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.rules import MAX_SEATS, Rules
from rounds.inferred.dealer import DealerLocation
from rounds.inferred.hands import MAX_ABSENCE_S, HandReading, TrackedHand
from vision.geometry import Array


@dataclass(eq=False)
class InferredRound:
    """`fragments` are cards that were on the felt too, but are too few to be a hand."""

    dealer: TrackedHand | None
    is_dealer_confident: bool
    players: list[TrackedHand] = field(default_factory=list)
    fragments: list[TrackedHand] = field(default_factory=list)

    @property
    def hands(self) -> list[TrackedHand]:
        return [self.dealer, *self.players] if self.dealer else self.players

    @property
    def start_s(self) -> float:
        return min(hand.start_s for hand in self.hands)

    @property
    def end_s(self) -> float:
        return max(hand.end_s for hand in self.hands)


def is_plausible(rules: Rules, hand: TrackedHand) -> bool:
    """Whether `hand` has enough cards to be a hand, even if some are not read."""
    size = len(hand.reading.names)
    return size in rules.hand_sizes or 2 * size >= min(rules.hand_sizes[0], rules.dealer_sizes[0])


def _measure_overlap_s(first: TrackedHand, second: TrackedHand | InferredRound) -> float:
    return min(first.end_s, second.end_s) - max(first.start_s, second.start_s)


def _is_part_of(rules: Rules, part: TrackedHand, whole: TrackedHand) -> bool:
    """Whether `part` is some cards of `whole`, read while these were being moved."""
    names, whole_names = Counter(part.reading.names), Counter(whole.reading.names)
    if _measure_overlap_s(part, whole) < -MAX_ABSENCE_S or part is whole:
        return False
    is_glimpse = not part.reading.confident_names and part.end_s - part.start_s < MAX_ABSENCE_S
    if is_glimpse and whole.reading.confident_names and part.reading.shares_location(whole.reading):
        return True
    is_lesser = (names.total(), part.end_s) < (whole_names.total(), whole.end_s)
    may_be_duplicate = rules.decks > 1 and names.total() in rules.hand_sizes
    return is_lesser and names <= whole_names and not may_be_duplicate


def split_periods(rules: Rules, hands: Iterable[TrackedHand]) -> Iterator[list[TrackedHand]]:
    """Yield the runs of plausible hands that overlap in time, each with its earliest first."""
    periods: list[list[TrackedHand]] = []
    end_s = -math.inf
    for hand in sorted(hands, key=lambda hand: hand.start_s):
        if is_plausible(rules, hand):
            if hand.start_s > end_s:
                periods.append([])
            periods[-1].append(hand)
            end_s = max(end_s, hand.end_s)
    for period in periods:
        yield [h for h in period if not any(_is_part_of(rules, h, other) for other in period)]


def _guess_dealer(rules: Rules, hands: Sequence[TrackedHand]) -> list[TrackedHand]:
    """With no evidence: the complete hand nearest to the bottom of the image, if it has a rival."""
    complete = [hand for hand in hands if len(hand.reading.names) in rules.dealer_sizes]
    return sorted(complete, key=lambda hand: -hand.reading.centre_px[1])[: len(hands) > 1]


def _assemble_period(
    rules: Rules, hands: Sequence[TrackedHand], location: DealerLocation | None
) -> list[InferredRound]:
    dealers = [h for h in hands if location and h.reading.shares_location(location.reading)]
    is_confident = bool(dealers and location and location.is_confident)
    dealers = dealers or _guess_dealer(rules, hands)
    rounds: dict[TrackedHand | None, list[InferredRound]] = {
        dealer: [InferredRound(dealer, is_confident)] for dealer in dealers
    }
    for hand in (hand for hand in hands if hand not in dealers):
        # A hand that is cleared late belongs to the dealer's hand that it met first.
        dealer = next((d for d in dealers if _measure_overlap_s(hand, d) >= 0), None)
        own = rounds.setdefault(dealer, [InferredRound(None, False)])
        if len(own[-1].players) == MAX_SEATS or any(
            other.reading.shares_location(hand.reading) and other.end_s <= hand.start_s
            for other in own[-1].players
        ):
            own.append(InferredRound(dealer, is_confident and dealer is not None))
        own[-1].players.append(hand)
    return sorted((r for own in rounds.values() for r in own), key=lambda r: r.start_s)


def assemble_rounds(
    rules: Rules, hands: Sequence[TrackedHand], location: DealerLocation | None
) -> list[InferredRound]:
    """The rounds of `hands`, in order. Loose cards that are still present make a round too."""
    rounds = [r for p in split_periods(rules, hands) for r in _assemble_period(rules, p, location)]
    fragments = [hand for hand in hands if not is_plausible(rules, hand)]
    loose = [hand for hand in fragments if hand.is_present]
    if loose and not any(hand.is_present for r in rounds for hand in r.hands):
        rounds.append(InferredRound(None, False, loose[:MAX_SEATS]))
    for round_ in rounds:
        # A fragment that came and went is a glimpse of a hand in motion.
        round_.fragments = [
            fragment
            for fragment in fragments
            if fragment.start_s <= round_.end_s <= fragment.end_s and fragment not in round_.players
        ]
    return rounds


def sort_clockwise(readings: Sequence[HandReading], dealer_px: Array | None) -> list[int]:
    """The indices of `readings` from the dealer's left, or else from the image's left."""
    centres = np.array([reading.centre_px for reading in readings]).reshape(-1, 2)
    if dealer_px is None or not len(centres):
        return [int(index) for index in centres[:, 0].argsort()]
    directions = (centres - dealer_px) @ np.array([1, 1j])
    return [int(index) for index in np.angle(directions * directions.mean().conj()).argsort()]
