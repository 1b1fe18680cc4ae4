"""Exact counts of hands by their longest run, with the player's cards removed from the deck."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.cards import RANKS
from engine.games.straight_runs import AceMode, Run, find_longest_run

_RANK_SETS = np.arange(1 << len(RANKS))
_RANK_SET_MEMBERS = _RANK_SETS[:, None] >> np.arange(len(RANKS)) & 1


@dataclass(frozen=True, eq=False)
class RunHoldings:
    """All rank multisets whose longest run is `run`."""

    run: Run
    rank_counts: NDArray[Any]  # cards of each rank, a row for each holding
    suit_combination_counts: NDArray[Any]  # suit assignments for each row


def enumerate_holdings(size: int, ace: AceMode) -> list[RunHoldings]:
    hands = np.array(list(combinations_with_replacement(range(len(RANKS)), size)), np.int8)
    counts = (hands[..., None] == np.arange(len(RANKS))).sum(1)
    counts = counts[counts.max(1) <= 4]
    ways = np.array([comb(4, n) for n in range(5)], np.int64)[counts].prod(1)
    rows: dict[Run, list[int]] = {}
    for row, ranks in enumerate(((counts > 0) @ (1 << np.arange(len(RANKS)))).tolist()):
        rows.setdefault(find_longest_run(ranks, ace), []).append(row)
    return [RunHoldings(run, counts[chosen], ways[chosen]) for run, chosen in rows.items()]


def count_hands_by_length(groups: list[RunHoldings]) -> Counter[int]:
    totals = Counter[int]()
    for group in groups:
        totals[group.run.length] += int(group.suit_combination_counts.sum())
    return totals


class DealerHandCounter:
    """Counts the dealer's hands that reach a given run."""

    def __init__(self, size: int, ace: AceMode) -> None:
        self._binomials = np.array([comb(n, size) for n in range(53)], np.int64)
        self._runs = np.array([find_longest_run(ranks, ace) for ranks in _RANK_SETS.tolist()])

    def count_at_least(self, run: Run, removed: NDArray[Any]) -> NDArray[Any]:
        """For each row of removed cards, count the remaining hands worth at least `run`.

        The number of hands within a set of ranks is a binomial coefficient, so inclusion-exclusion
        gives the count as a weighted sum over sets, most of whose weights are zero.
        """
        length, final = self._runs.T
        reaches = (length > run.length) | ((length == run.length) & (final >= run.final))
        weights = reaches.astype(np.int64)
        for bit in range(len(RANKS)):
            halves = weights.reshape(-1, 2, 1 << bit)
            halves[:, 0] -= halves[:, 1]
        used = np.flatnonzero(weights)
        return np.asarray(
            self._binomials[(4 - removed) @ _RANK_SET_MEMBERS[used].T] @ weights[used]
        )
