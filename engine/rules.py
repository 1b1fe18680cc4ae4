"""The interface of a game, and the settings that all games share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from engine.messages import Message
from engine.money import Amount
from engine.procedure import (
    DrillQuestion,
    HandBox,
    PayRow,
    SettingChoice,
    Side,
    WagerRole,
    WagerSpec,
    Winner,
)
from engine.settings_files import AnyCase, SettingsModel

MAX_SEATS = 6
MAX_DECKS = 8
LOSES = Fraction(-1)
PUSHES = Fraction(0)
Outcome = Literal["win", "lose", "push", "fold"]
WagerName = Annotated[str, AnyCase]
DECKS_CHOICE = SettingChoice("decks", "Decks", {str(n): n for n in range(1, MAX_DECKS + 1)})
_WINNERS: dict[Outcome, Winner] = {"win": "player", "lose": "dealer", "push": "tie"}


@dataclass(frozen=True)
class HandOutcome:
    """The result of the player's hand. `rates` is the gain per unit staked on each wager.

    `commission_rates` is the amount per unit staked that was already deducted from a rate.
    """

    outcome: Outcome
    reason: str
    rates: dict[str, Fraction]
    commission_rates: dict[str, Fraction] = field(default_factory=dict)


@dataclass(frozen=True)
class HandRanking:
    """A hand's display order: `best` indexes the scoring cards and `rest` the others."""

    best: tuple[int, ...]
    rest: tuple[int, ...]
    name: str


class WagerLimit(SettingsModel):
    min: Amount = 100
    max: Amount = 50_000

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min > self.max:
            raise ValueError("min is above max")
        return self


class PayoutSettings(SettingsModel):
    cap: Amount | None = None
    round_up_to: Amount | None = None
    supervisor_above: Amount = 300_000


class Rules(SettingsModel):
    """A game is a subclass in a module of `engine.games`; its fields are its rules file's keys."""

    name: str = Field(min_length=1, max_length=60)
    decks: int = Field(1, ge=1, le=MAX_DECKS, strict=True)
    limits: dict[WagerName, WagerLimit] = Field(default_factory=dict)
    payouts: PayoutSettings = PayoutSettings()
    promotions: tuple[WagerName, ...] = ()

    # Whether all seats may, or must, share one player hand.
    may_share_hand: ClassVar[bool] = False
    must_share_hand: ClassVar[bool] = False
    # If True, `get_next_draw` decides each hand's size, and cards are kept in the order dealt.
    # If False, a hand below the maximum size is the result of discards.
    has_draws: ClassVar[bool] = False
    # The side whose hand is turned over first.
    first_exposed: ClassVar[Side] = "dealer"
    hand_labels: ClassVar[Mapping[Side, str]] = {
        "player": Message("Player"),
        "dealer": Message("Dealer"),
    }
    hand_boxes: ClassVar[Mapping[Side, HandBox]] = {
        "player": HandBox((0, 490), (200, 125)),
        "dealer": HandBox((0, 640), (270, 125)),
    }

    @property
    @abstractmethod
    def wager_specs(self) -> tuple[WagerSpec, ...]:
        """The wagers on offer, with at most one REQUIRED and one DECISION."""

    @property
    @abstractmethod
    def dealer_sizes(self) -> range:
        """The possible numbers of cards in the dealer's complete hand."""

    @property
    @abstractmethod
    def hand_sizes(self) -> range:
        """The possible numbers of cards in a player's complete, exposed hand."""

    @abstractmethod
    def rank_hand(self, cards: Sequence[str]) -> HandRanking:
        """Order and name `cards`, which may be empty or of an invalid size."""

    @abstractmethod
    def evaluate_hand(
        self, dealer: Sequence[str], cards: Sequence[str], played: bool
    ) -> HandOutcome:
        """Compare complete hands. `played` is False if the seat folded; `cards` may be empty."""

    @abstractmethod
    def list_pays(self) -> list[PayRow]:
        """Return every entry that the pay table can have for the wagers on offer."""

    @abstractmethod
    def compute_house_edges(self) -> dict[str, Fraction]:
        """Return the house's exact gain per unit of each wager, except a decision wager."""

    def get_next_draw(self, dealer: Sequence[str], cards: Sequence[str]) -> Side | None:
        """Return the side that takes the next card, or None if both hands are complete."""
        if len(cards) < self.hand_sizes[0]:
            return "player"
        return "dealer" if len(dealer) < self.dealer_sizes[0] else None

    def get_decision_amount(self, wagers: dict[str, int]) -> int | None:
        """Return the amount of the decision wager that `wagers` require, if there is one."""
        return None

    def get_max_rates(self) -> dict[str, Fraction]:
        """Return an upper bound of the gain per unit staked on each wager."""
        pays = self.list_pays()
        return {
            wager: max(row.odds or PUSHES for row in pays if row.wager == wager)
            for wager in self.wagers
        }

    def get_prompt(self, phase: str) -> str:
        """Return the dealer's instruction in the phase "betting", "dealt" or "showdown"."""
        if phase == "dealt":
            return Message("Fold or play") if self.decision_wager else Message("No more bets")
        return Message("Turn over the hands") if phase == "showdown" else Message("Place your bets")

    def list_setting_choices(self) -> list[SettingChoice]:
        """Return the settings that the calibration wizard offers besides limits and pays."""
        return []

    def list_drill_questions(
        self, dealer: Sequence[str], cards: Sequence[str]
    ) -> list[DrillQuestion]:
        """Return what a practice drill asks about complete hands, before the payout."""
        choices = self.hand_labels["player"], self.hand_labels["dealer"], Message("Tie")
        winner_index = ("player", "dealer", "tie").index(self.find_winner(dealer, cards))
        return [DrillQuestion(Message("Who wins?"), choices, choices[winner_index])]

    # The members below derive from those above. A game does not override them.

    @cached_property
    def wagers(self) -> tuple[str, ...]:
        return self._select_wagers(*WagerRole)

    @cached_property
    def required_wager(self) -> str | None:
        return next(iter(self._select_wagers(WagerRole.REQUIRED)), None)

    @cached_property
    def decision_wager(self) -> str | None:
        return next(iter(self._select_wagers(WagerRole.DECISION)), None)

    @property
    def main_wagers(self) -> tuple[str, ...]:
        return self._select_wagers(WagerRole.REQUIRED, WagerRole.MAIN)

    @property
    def side_wagers(self) -> tuple[str, ...]:
        return self._select_wagers(WagerRole.SIDE)

    @property
    def decision_labels(self) -> tuple[str, str]:
        """The labels for placing the decision wager and for folding."""
        return self.get_wager_label(self.decision_wager or ""), Message("Fold")

    def _select_wagers(self, *roles: WagerRole) -> tuple[str, ...]:
        return tuple(spec.name for spec in self.wager_specs if spec.role in roles)

    def get_wager_label(self, wager: str) -> str:
        return next((spec.label for spec in self.wager_specs if spec.name == wager), wager)

    def get_hand_label(self, side: Side) -> str:
        return self.hand_labels[side]

    def get_limit(self, wager: str) -> WagerLimit:
        return self.limits.get(wager) or WagerLimit()

    def get_lock_phase(self, wager: str) -> Literal["dealt", "showdown"]:
        """Return the phase from whose start `wager` may no longer be placed or changed."""
        return "showdown" if wager == self.decision_wager else "dealt"

    def get_draw_status(self, side: Side, dealer: Sequence[str], cards: Sequence[str]) -> str:
        """Return whether `side` draws, stands or waits; "" if the hands do not determine it."""
        is_dealt = len(dealer) in self.dealer_sizes and len(cards) in self.hand_sizes
        if not (self.has_draws and is_dealt) or self.find_draw_error(dealer, cards):
            return ""
        next_side = self.get_next_draw(dealer, cards)
        if next_side == side:
            return Message("Draws")
        return Message("Waits") if next_side == "player" else Message("Stands")

    def find_draw_error(self, dealer: Sequence[str], cards: Sequence[str]) -> str | None:
        """Describe a card drawn against the rules. A draw that is still pending is no error."""
        hands: dict[Side, Sequence[str]] = {"player": cards, "dealer": dealer}
        counts: dict[Side, int] = {"player": self.hand_sizes[0], "dealer": self.dealer_sizes[0]}
        if not self.has_draws or any(len(hands[side]) < counts[side] for side in hands):
            return None
        # Replay the draws for as long as the hands hold the cards that the rules call for.
        while (
            next_side := self.get_next_draw(dealer[: counts["dealer"]], cards[: counts["player"]])
        ) and counts[next_side] < len(hands[next_side]):
            counts[next_side] += 1
        extra_side = next((side for side in hands if len(hands[side]) > counts[side]), None)
        if extra_side is None:
            return None
        label = self.hand_labels[extra_side]
        if next_side:
            return Message(
                "{hand} drew, but {other} must draw first",
                hand=label,
                other=self.hand_labels[next_side],
            )
        standing_hand = self.rank_hand(hands[extra_side][: counts[extra_side]])
        return Message(
            "{hand} drew, but must stand on {value}", hand=label, value=standing_hand.name
        )

    def describe_missed_draw(self, side: Side) -> str:
        return Message("{hand} must draw another card", hand=self.hand_labels[side])

    def find_winner(self, dealer: Sequence[str], cards: Sequence[str]) -> Winner | None:
        """Return whose cards win, or None if a hand is missing, incomplete or wrongly drawn."""
        if (
            len(dealer) not in self.dealer_sizes
            or len(cards) not in self.hand_sizes
            or self.get_next_draw(dealer, cards)
            or self.find_draw_error(dealer, cards)
        ):
            return None
        return _WINNERS[self.evaluate_hand(dealer, cards, True).outcome]

    @model_validator(mode="after")
    def _check_wager_names(self) -> Self:
        for setting, names in (("limits", self.limits), ("promotions", self.promotions)):
            for name in names:
                if name not in self.wagers:
                    raise ValueError(f"{setting}: {name!r} is not one of {', '.join(self.wagers)}")
        return self
