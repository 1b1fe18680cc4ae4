"""The values with which a game describes its wagers, layout and texts to the other packages."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Literal

Side = Literal["player", "dealer"]
Winner = Literal["player", "dealer", "tie"]
SIDES: tuple[Side, Side] = "player", "dealer"
# The kind of alert for a card drawn against the drawing rules, or a required card not drawn.
WRONG_DRAW = "wrong_draw"


class WagerRole(Enum):
    REQUIRED = auto()  # every seat in the round places it
    MAIN = auto()  # in a game with no required wager, one of the results that a seat can back
    SIDE = auto()
    DECISION = auto()  # placed after the deal; a seat that does not place it has folded


@dataclass(frozen=True)
class WagerSpec:
    """`name` is the wager's key in rules files, profiles and records.

    `spot_mm` is the spot's default offset from the seat's cards: x to the dealer's right, and y
    towards the dealer.
    """

    name: str
    label: str
    role: WagerRole
    spot_mm: tuple[float, float]


@dataclass(frozen=True)
class HandBox:
    """The default rectangle, in table coordinates, of a hand that belongs to no seat."""

    centre_mm: tuple[float, float]
    size_mm: tuple[float, float]


@dataclass(frozen=True)
class PayRow:
    """One entry of the pay table. `key` is its path under `[pays]`; `odds` is None if unset."""

    wager: str
    key: tuple[str, ...]
    condition: str
    odds: Fraction | None


@dataclass(frozen=True)
class SettingChoice:
    """A top-level key of the rules file, with its values as `dump_rules` gives them, by label."""

    key: str
    label: str
    values: Mapping[str, object]


@dataclass(frozen=True)
class DrillQuestion:
    text: str
    choices: tuple[str, ...]
    answer: str
