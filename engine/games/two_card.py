"""The game won by the higher of two cards."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from engine.cards import RANK_NAMES, RANKS, get_rank_index
from engine.messages import Message
from engine.money import Odds
from engine.procedure import PayRow, SettingChoice, WagerRole, WagerSpec
from engine.rules import DECKS_CHOICE, LOSES, MAX_DECKS, PUSHES, HandOutcome, HandRanking, Rules
from engine.settings_files import AnyCase, SettingsModel

_WAGERS = (
    WagerSpec("player", Message("Player"), WagerRole.MAIN, (54, 262)),
    WagerSpec("dealer", Message("Dealer"), WagerRole.MAIN, (-54, 262)),
    WagerSpec("tie", Message("Tie"), WagerRole.SIDE, (0, 135)),
)


class TwoCardPays(SettingsModel):
    player: Odds
    dealer: Odds
    tie: Odds


def _sort_ranks(cards: Sequence[str]) -> list[int]:
    return sorted(map(get_rank_index, cards), reverse=True)


class TwoCard(Rules):
    decks: int = Field(8, ge=1, le=MAX_DECKS, strict=True)
    dealer_wager_on_tie: Annotated[Literal["loses", "pushes"], AnyCase] = "loses"
    pays: TwoCardPays

    may_share_hand: ClassVar = True

    @property
    def wager_specs(self) -> tuple[WagerSpec, ...]:
        return _WAGERS

    @property
    def dealer_sizes(self) -> range:
        return range(2, 3)

    @property
    def hand_sizes(self) -> range:
        return range(2, 3)

    def rank_hand(self, cards: Sequence[str]) -> HandRanking:
        order = sorted(range(len(cards)), key=lambda n: -get_rank_index(cards[n]))
        names: list[str] = [RANK_NAMES[rank] for rank in _sort_ranks(cards)]
        name = (
            Message("{high}-{low}", high=names[0], low=names[1])
            if len(cards) == 2
            else "-".join(names)
        )
        return HandRanking(tuple(order), (), name)

    def _get_rates(self, winner: str) -> dict[str, Fraction]:
        rates = dict.fromkeys(self.wagers, LOSES) | {winner: getattr(self.pays, winner)}
        if winner == "tie" and self.dealer_wager_on_tie == "pushes":
            rates["dealer"] = PUSHES
        return rates

    def evaluate_hand(
        self, dealer: Sequence[str], cards: Sequence[str], played: bool
    ) -> HandOutcome:
        player, house = self.rank_hand(cards).name, self.rank_hand(dealer).name
        if player == house:
            reason = Message("Tie: both have {hand}", hand=player)
            return HandOutcome("push", reason, self._get_rates("tie"))
        if _sort_ranks(cards) > _sort_ranks(dealer):
            reason = Message("Player's {won} beats Dealer's {lost}", won=player, lost=house)
            return HandOutcome("win", reason, self._get_rates("player"))
        reason = Message("Dealer's {won} beats Player's {lost}", won=house, lost=player)
        return HandOutcome("lose", reason, self._get_rates("dealer"))

    def list_pays(self) -> list[PayRow]:
        return [PayRow(wager, (wager,), "", odds) for wager, odds in self.pays]

    def list_setting_choices(self) -> list[SettingChoice]:
        on_tie = {value: value for value in ("loses", "pushes")}
        return [
            SettingChoice("dealer_wager_on_tie", "On a tie the Dealer wager", on_tie),
            DECKS_CHOICE,
        ]

    @property
    def tie_probability(self) -> Fraction:
        cards_per_rank, ranks = 4 * self.decks, len(RANKS)
        pairs = ranks * comb(cards_per_rank, 2) * comb(cards_per_rank - 2, 2)
        mixed = comb(ranks, 2) * (cards_per_rank * (cards_per_rank - 1)) ** 2
        return Fraction(
            pairs + mixed, comb(cards_per_rank * ranks, 2) * comb(cards_per_rank * ranks - 2, 2)
        )

    def compute_house_edges(self) -> dict[str, Fraction]:
        tie = self.tie_probability
        probabilities = {"player": (1 - tie) / 2, "dealer": (1 - tie) / 2, "tie": tie}
        return {
            wager: -Fraction(
                sum(
                    probability * self._get_rates(winner)[wager]
                    for winner, probability in probabilities.items()
                )
            )
            for wager in self.wagers
        }
