"""Infers where the dealer's hand lies, from hand sizes, the order of exposure and the layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from engine.rules import Rules
from rounds.inferred.hands import HandReading, TrackedHand

# One hand was exposed before another if it was read at least this much earlier.
_MIN_EXPOSURE_GAP_S = 0.4
_MIN_VOTE_FRACTION = 0.75


@dataclass(frozen=True)
class DealerLocation:
    """The dealer's hand lies where `reading` did."""

    reading: HandReading
    is_confident: bool


def find_dealer_vote(rules: Rules, hands: Sequence[TrackedHand]) -> DealerLocation | None:
    """Choose the dealer's among `hands`, which were on the felt together, earliest first.

    People who lay out cards by hand follow no procedure. So the order of exposure is conclusive
    only for hands that were dealt face down, or when the first outlasts a succession of others.
    """
    sizes = [len(hand.reading.names) for hand in hands]
    by_size = [
        hand.reading
        for hand, size in zip(hands, sizes, strict=True)
        if size in rules.dealer_sizes and size > rules.hand_sizes[-1]
    ]
    if by_size:
        return DealerLocation(by_size[0], len(by_size) == 1 and by_size[0].is_confident)
    if len(hands) < 2 or hands[1].start_s - hands[0].start_s < _MIN_EXPOSURE_GAP_S:
        return None
    first, *others = hands
    was_dealt = first.was_face_down and others[0].was_face_down
    if rules.first_exposed == "player":
        return DealerLocation(others[0].reading, was_dealt and len(others) == 1)
    outlasts_others = any(
        earlier.end_s < later.start_s < first.end_s
        and not earlier.reading.shares_location(later.reading)
        for earlier, later in pairwise(others)
    )
    return DealerLocation(first.reading, was_dealt or outlasts_others)


def elect_dealer_location(votes: Sequence[DealerLocation]) -> DealerLocation | None:
    """The location with the most `votes`. Confident votes outweigh any number of others."""
    confident = [vote for vote in votes if vote.is_confident]
    ballots: list[list[DealerLocation]] = []
    for vote in confident or votes:
        same = next((b for b in ballots if b[0].reading.shares_location(vote.reading)), None)
        if same:
            same.append(vote)
        else:
            ballots.append([vote])
    if not ballots:
        return None
    winning = max(ballots, key=len)
    is_confident = bool(confident) and len(winning) >= _MIN_VOTE_FRACTION * len(confident)
    return DealerLocation(winning[-1].reading, is_confident)
