"""Baccarat (punto banco). The Banker's hand is the dealer's, and all seats share the Player's."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product
from math import perm
from typing import ClassVar

from pydantic import Field

from engine.cards import RANKS, SUITS
from engine.messages import Message
from engine.money import Odds
from engine.procedure import HandBox, PayRow, SettingChoice, Side, WagerRole, WagerSpec
from engine.rules import (
    DECKS_CHOICE,
    LOSES,
    MAX_DECKS,
    PUSHES,
    HandOutcome,
    HandRanking,
    Outcome,
    Rules,
)
from engine.settings_files import SettingsModel

_VALUES = dict.fromkeys("TJQK", 0) | {rank: value for value, rank in enumerate("A23456789", 1)}
_MIN_NATURAL = 8
_MAX_DRAWING_TOTAL = 5
# By the Banker's total: the values of the Player's third card on which the Banker draws.
_BANKER_DRAWS_ON = {
    **dict.fromkeys((0, 1, 2), range(10)),
    3: (0, 1, 2, 3, 4, 5, 6, 7, 9),
    4: range(2, 8),
    5: range(4, 8),
    6: range(6, 8),
}
_WAGERS = (
    WagerSpec("player", Message("Player"), WagerRole.MAIN, (54, 262)),
    WagerSpec("banker", Message("Banker"), WagerRole.MAIN, (-54, 262)),
    WagerSpec("tie", Message("Tie"), WagerRole.SIDE, (0, 135)),
    WagerSpec("player_pair", Message("Player pair"), WagerRole.SIDE, (58, 20)),
    WagerSpec("banker_pair", Message("Banker pair"), WagerRole.SIDE, (-58, 20)),
)


class BaccaratPays(SettingsModel):
    """A side wager that is left out is not offered. `banker_six` replaces `banker` on a 6."""

    player: Odds
    banker: Odds
    banker_six: Odds | None = None
    tie: Odds | None = None
    player_pair: Odds | None = None
    banker_pair: Odds | None = None


def _get_values(cards: Sequence[str]) -> list[int]:
    return [_VALUES[card[0]] for card in cards]


def _choose_draw(banker: Sequence[int], player: Sequence[int]) -> Side | None:
    """Apply the drawing rules to the values of the cards dealt so far."""
    if len(player) < 2 or len(banker) < 2:
        return "player" if len(player) <= len(banker) else "dealer"
    banker_total, player_total = sum(banker[:2]) % 10, sum(player[:2]) % 10
    if max(banker_total, player_total) >= _MIN_NATURAL:
        return None
    if player_total > _MAX_DRAWING_TOTAL:
        banker_draws = banker_total <= _MAX_DRAWING_TOTAL
    elif len(player) == 2:
        return "player"
    else:
        banker_draws = player[2] in _BANKER_DRAWS_ON.get(banker_total, ())
    return "dealer" if banker_draws and len(banker) == 2 else None


@cache
def _compute_total_probabilities(decks: int) -> dict[tuple[int, int], Fraction]:
    """Return the probability of each final (Banker, Player) pair of totals from a full shoe."""
    ranks_per_value = Counter(_VALUES.values())
    shoe = [ranks_per_value[value] * len(SUITS) * decks for value in range(10)]
    shoe_size = sum(shoe)
    sequence_counts = Counter[tuple[int, int]]()  # of ordered sequences of six cards

    def count_draws(banker: tuple[int, ...], player: tuple[int, ...], count: int) -> None:
        dealt, side = banker + player, _choose_draw(banker, player)
        if side is None:
            unused_count = perm(shoe_size - len(dealt), 6 - len(dealt))
            sequence_counts[sum(banker) % 10, sum(player) % 10] += count * unused_count
            return
        for value, available in enumerate(shoe):
            next_count = count * (available - dealt.count(value))
            if side == "player":
                count_draws(banker, (*player, value), next_count)
            else:
                count_draws((*banker, value), player, next_count)

    for banker, player in product(combinations_with_replacement(range(10), 2), repeat=2):
        dealt, count = banker + player, len(set(banker)) * len(set(player))
        for index, value in enumerate(dealt):
            count *= shoe[value] - dealt[:index].count(value)
        count_draws(banker, player, count)
    return {totals: Fraction(n, perm(shoe_size, 6)) for totals, n in sequence_counts.items()}


class Baccarat(Rules):
    decks: int = Field(8, ge=1, le=MAX_DECKS, strict=True)
    commission_percent: Decimal = Field(Decimal(5), ge=0, le=50, decimal_places=2)
    pays: BaccaratPays

    may_share_hand: ClassVar = True
    must_share_hand: ClassVar = True
    has_draws: ClassVar = True
    first_exposed: ClassVar = "player"
    hand_labels: ClassVar = {"player": Message("Player"), "dealer": Message("Banker")}
    hand_boxes: ClassVar = {
        "player": HandBox((155, 545), (280, 125)),
        "dealer": HandBox((-155, 545), (280, 125)),
    }

    @property
    def wager_specs(self) -> tuple[WagerSpec, ...]:
        return tuple(spec for spec in _WAGERS if getattr(self.pays, spec.name) is not None)

    @property
    def dealer_sizes(self) -> range:
        return range(2, 4)

    @property
    def hand_sizes(self) -> range:
        return range(2, 4)

    def get_next_draw(self, dealer: Sequence[str], cards: Sequence[str]) -> Side | None:
        return _choose_draw(_get_values(dealer), _get_values(cards))

    def rank_hand(self, cards: Sequence[str]) -> HandRanking:
        total = sum(_get_values(cards)) % 10
        is_natural = len(cards) == 2 and total >= _MIN_NATURAL
        name = Message("natural {total}", total=total) if is_natural else str(total)
        return HandRanking(tuple(range(len(cards))), (), name)

    def _get_total_rates(
        self, banker_total: int, player_total: int
    ) -> tuple[dict[str, Fraction], dict[str, Fraction]]:
        """Return the rates of the wagers that the totals decide, and the commission rates."""
        if banker_total == player_total:
            return {"player": PUSHES, "banker": PUSHES, "tie": self.pays.tie or PUSHES}, {}
        rates = dict.fromkeys(("player", "banker", "tie"), LOSES)
        if player_total > banker_total:
            return rates | {"player": self.pays.player}, {}
        six_odds = self.pays.banker_six if banker_total == 6 else None
        odds = self.pays.banker if six_odds is None else six_odds
        commission = odds * Fraction(self.commission_percent) / 100
        return rates | {"banker": odds - commission}, {"banker": commission}

    def evaluate_hand(
        self, dealer: Sequence[str], cards: Sequence[str], played: bool
    ) -> HandOutcome:
        banker_total, player_total = sum(_get_values(dealer)) % 10, sum(_get_values(cards)) % 10
        rates, commission_rates = self._get_total_rates(banker_total, player_total)
        for wager, hand in (("player_pair", cards), ("banker_pair", dealer)):
            is_pair = hand[0][0] == hand[1][0]
            rates[wager] = (getattr(self.pays, wager) or PUSHES) if is_pair else LOSES
        player, banker = self.rank_hand(cards).name, self.rank_hand(dealer).name
        outcome: Outcome
        if player_total == banker_total:
            outcome, reason = "push", Message("Tie: both have {hand}", hand=player)
        elif player_total > banker_total:
            outcome = "win"
            reason = Message("Player's {won} beats Banker's {lost}", won=player, lost=banker)
        else:
            outcome = "lose"
            reason = Message("Banker's {won} beats Player's {lost}", won=banker, lost=player)
        return HandOutcome(outcome, reason, rates, commission_rates)

    def list_pays(self) -> list[PayRow]:
        percent = f"{self.commission_percent.normalize():f}"
        commission = Message("less {percent}%", percent=percent) if self.commission_percent else ""
        conditions = {"banker": commission}
        rows = [
            PayRow(wager, (wager,), conditions.get(wager, ""), getattr(self.pays, wager))
            for wager in self.wagers
        ]
        six = PayRow("banker", ("banker_six",), Message("winning with 6"), self.pays.banker_six)
        return [*rows[:2], six, *rows[2:]]

    def list_setting_choices(self) -> list[SettingChoice]:
        percents = sorted({self.commission_percent, *map(Decimal, ("0", "2.5", "4", "5"))})
        values = {f"{percent}%": str(percent) for percent in percents}
        return [SettingChoice("commission_percent", "Commission on Banker", values), DECKS_CHOICE]

    def compute_house_edges(self) -> dict[str, Fraction]:
        gains = dict.fromkeys(("player", "banker", "tie"), Fraction(0))
        for totals, probability in _compute_total_probabilities(self.decks).items():
            for wager, rate in self._get_total_rates(*totals)[0].items():
                gains[wager] += probability * rate
        cards_per_rank = len(SUITS) * self.decks
        pair_probability = Fraction(cards_per_rank - 1, cards_per_rank * len(RANKS) - 1)
        for wager in ("player_pair", "banker_pair"):
            gains[wager] = pair_probability * ((getattr(self.pays, wager) or PUSHES) + 1) - 1
        return {wager: -gains[wager] for wager in self.wagers}
