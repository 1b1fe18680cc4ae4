"""Amounts are integers in cents, and odds are fractions."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import gcd
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

_AMOUNT = re.compile(r"([0-9]{1,12})(?:\.([0-9]{1,2}))?")
_ODDS = re.compile(r"([0-9]{1,7}(?:\.[0-9]{1,6})?)(?:\s*(?::|/|to)\s*([1-9][0-9]{0,3}))?")
_ODDS_SCALE = 10**6


def parse_amount(value: object) -> int:
    match = (
        _AMOUNT.fullmatch(str(value).strip()) if isinstance(value, str | int | Decimal) else None
    )
    cents = int(match[1] + (match[2] or "").ljust(2, "0")) if match else 0
    if not cents:
        raise ValueError(
            f"{str(value)!r} is not an amount: write a number above zero, with at most 12 digits "
            "and two decimals and no separators, such as 10 or 2.50"
        )
    return cents


def parse_odds(value: object) -> Fraction:
    match = _ODDS.fullmatch(str(value).strip())
    if not match:
        raise ValueError(
            f'{str(value)!r} is not odds: write 0 for a push, or such as 3, 1.5 or "3:2"'
        )
    return Fraction(match[1]) / int(match[2] or 1)


@lru_cache(4096)
def format_decimal(cents: int) -> str:
    """Format `cents` with two decimal places: `-10.00`."""
    return f"{'-' if cents < 0 else ''}{abs(cents) // 100}.{abs(cents) % 100:02}"


@lru_cache(4096)
def format_amount(cents: int) -> str:
    """Format `cents`, omitting a zero fractional part: `10`, `2.50`."""
    return format_decimal(cents).removesuffix(".00")


def _format_odds(odds: Fraction) -> str:
    """Format `odds` so that `parse_odds` returns the same value."""
    divisor = (odds * _ODDS_SCALE).denominator
    return f"{Decimal(int(odds * divisor * _ODDS_SCALE)) / _ODDS_SCALE:f}:{divisor}"


Amount = Annotated[int, PlainValidator(parse_amount), PlainSerializer(format_amount)]
Odds = Annotated[Fraction, PlainValidator(parse_odds), PlainSerializer(_format_odds)]


def compute_winnings(stake: int, odds: Fraction) -> int:
    """Return `stake` times `odds` in cents, rounded up in the player's favour."""
    return -(-stake * odds.numerator // odds.denominator)


def allocate_proportionally(total: int, claims: Sequence[int]) -> list[int]:
    """Split `total` in proportion to `claims`, by the largest remainder method."""
    claim_total = sum(claims)
    shares = [total * claim // claim_total for claim in claims]
    by_remainder = sorted(range(len(claims)), key=lambda n: -(total * claims[n] % claim_total))
    for n in by_remainder[: total - sum(shares)]:
        shares[n] += 1
    return shares


def split_into_chips(amount: int, chip_values: Iterable[int]) -> dict[int, int] | None:
    """Return a count per chip value that sums to `amount`, highest value first, or None."""
    highest, *lower = sorted(chip_values, reverse=True)
    max_count = amount // highest
    if not lower:
        return None if amount % highest else {highest: max_count} if max_count else {}
    # Fewer high chips may leave a payable remainder; remainders modulo `step` are periodic.
    step = gcd(*lower)
    for count in range(max_count, max(-1, max_count - max(step // gcd(step, highest), 3) - 1), -1):
        remainder = amount - count * highest
        if (
            remainder % step == 0
            and (lower_counts := split_into_chips(remainder, lower)) is not None
        ):
            return ({highest: count} if count else {}) | lower_counts
    return None
