"""The longest run of consecutive ranks."""

from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

from engine.cards import DECK, RANK_NAMES, RANKS, get_rank_index
from engine.messages import Message

AceMode = Literal["high", "high-or-low", "wraps"]
_ACE = len(RANKS) - 1
_RANK_BITS = {card: 1 << get_rank_index(card) for card in DECK}


class Run(NamedTuple):
    """Runs compare as the game does: by length, then by final card."""

    length: int
    final: int

    @property
    def ranks(self) -> list[int]:
        return [(self.final - back) % len(RANKS) for back in reversed(range(self.length))]

    @property
    def name(self) -> str:
        return Message("{length} to the {rank}", length=self.length, rank=RANK_NAMES[self.final])


def build_rank_mask(cards: Iterable[str]) -> int:
    """Return a bit mask of the ranks in `cards`."""
    return sum(set(map(_RANK_BITS.__getitem__, cards)))


@cache
def find_longest_run(ranks: int, ace: AceMode) -> Run:
    """Return the best run in a bit mask from `build_rank_mask`."""
    # Counting down from the two leads to the ace, and on to the king only if straights wrap.
    lowest = {"high": 0, "high-or-low": -1, "wraps": -_ACE}[ace]
    best = Run(0, 0)
    for final in range(len(RANKS)):
        length = 0
        while (
            length < len(RANKS)
            and final - length >= lowest
            and ranks >> (final - length) % len(RANKS) & 1
        ):
            length += 1
        best = max(best, Run(length, final))
    return best
