"""The chips that pay one wager."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import gcd

from engine.money import split_into_chips

# A dealer sizes into a wager up to one full stack, and pays more than that in higher chips.
_MAX_MATCHED_CHIPS = 20


@dataclass(frozen=True)
class ChipBreakdown:
    """`counts` maps chip values to counts, highest first. No chips make up `remainder`."""

    counts: dict[int, int]
    remainder: int = 0


def compute_chip_breakdown(
    winnings: int, stake: int, stake_chips: Sequence[int], chip_values: Collection[int]
) -> ChipBreakdown:
    """Pay colour for colour if `winnings` is a small multiple of `stake`, else highest first.

    All amounts are in cents. `stake_chips` is ignored unless it adds up to `stake`.
    """
    if stake and sum(stake_chips) == stake and winnings % stake == 0:
        multiple = winnings // stake
        if 0 < multiple * len(stake_chips) <= _MAX_MATCHED_CHIPS:
            counts = sorted(Counter(stake_chips).items(), reverse=True)
            return ChipBreakdown({value: count * multiple for value, count in counts})
    if chip_values:
        step = gcd(*chip_values)
        for payable in range(winnings - winnings % step, 0, -step):
            if chips := split_into_chips(payable, chip_values):
                return ChipBreakdown(chips, winnings - payable)
    return ChipBreakdown({}, winnings)
