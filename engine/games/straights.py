"""The games won by the longest straight."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from engine.cards import RANKS, format_card, get_rank_index
from engine.games.straight_runs import AceMode, Run, build_rank_mask, find_longest_run
from engine.messages import Message
from engine.money import Odds
from engine.procedure import DrillQuestion, PayRow, SettingChoice, WagerRole, WagerSpec
from engine.rules import LOSES, PUSHES, HandOutcome, HandRanking, Outcome, Rules
from engine.settings_files import AnyCase, SettingsModel

_ByLength = dict[int, Odds]
_COPY_OUTCOMES: dict[str, Outcome] = {"wins": "win", "pushes": "push", "loses": "lose"}
_COPY_LABELS = {"wins": Message("wins"), "pushes": Message("pushes"), "loses": Message("loses")}
_WAGERS = (
    WagerSpec("ante", Message("Ante"), WagerRole.REQUIRED, (54, 262)),
    WagerSpec("play", Message("Play"), WagerRole.DECISION, (-54, 262)),
    WagerSpec("bonus", Message("Bonus"), WagerRole.SIDE, (58, 135)),
    WagerSpec("insurance", Message("Insurance"), WagerRole.SIDE, (-58, 135)),
)


class StraightPays(SettingsModel):
    play: Odds
    ante: _ByLength
    bonus: _ByLength = Field(default_factory=dict)
    insurance: _ByLength = Field(default_factory=dict)

    @property
    def side_wagers(self) -> dict[str, _ByLength]:
        return {
            name: pays
            for name, pays in (("bonus", self.bonus), ("insurance", self.insurance))
            if pays
        }


class Straights(Rules):
    decks: Literal[1] = 1
    player_cards: int = Field(7, ge=2, le=7, strict=True)
    dealer_cards: int = Field(7, ge=2, le=10, strict=True)
    ace: Annotated[AceMode, AnyCase] = "high-or-low"
    discards: bool = False
    on_copy: Annotated[Literal["wins", "pushes", "loses"], AnyCase] = Field("wins", alias="copy")
    dealer_qualifier: int | None = Field(None, ge=1, le=10, strict=True)
    play_multiple: int = Field(1, ge=1, le=10, strict=True)
    pays: StraightPays

    @model_validator(mode="after")
    def _check_pay_lengths(self) -> Self:
        lengths = range(1, self.player_cards + 1)
        for wager, pays in {"ante": self.pays.ante, **self.pays.side_wagers}.items():
            if invalid_lengths := [length for length in pays if length not in lengths]:
                raise ValueError(
                    f"pays.{wager}: {self.player_cards} cards "
                    f"cannot make a straight of {invalid_lengths[0]}"
                )
            rates = [pays.get(length, LOSES) for length in lengths]
            if self.discards and wager != "insurance" and rates != sorted(rates):
                raise ValueError(f"pays.{wager}: with discards, a longer straight may not pay less")
        if missing := [length for length in lengths if length not in self.pays.ante]:
            raise ValueError(f"pays.ante: length {missing[0]} is missing; write 0 for a push")
        if (self.dealer_qualifier or 0) > self.dealer_cards:
            raise ValueError("dealer_qualifier: longer than the dealer's hand")
        return self

    @property
    def wager_specs(self) -> tuple[WagerSpec, ...]:
        offered = self.pays.side_wagers
        return tuple(s for s in _WAGERS if s.role != WagerRole.SIDE or s.name in offered)

    @property
    def dealer_sizes(self) -> range:
        return range(self.dealer_cards, self.dealer_cards + 1)

    @property
    def hand_sizes(self) -> range:
        return range(1 if self.discards else self.player_cards, self.player_cards + 1)

    def get_decision_amount(self, wagers: dict[str, int]) -> int:
        return wagers.get("ante", 0) * self.play_multiple

    def _find_run(self, cards: Sequence[str]) -> Run:
        return find_longest_run(build_rank_mask(cards), self.ace)

    def rank_hand(self, cards: Sequence[str]) -> HandRanking:
        run, ranks = self._find_run(cards), [get_rank_index(card) for card in cards]
        best = tuple(ranks.index(rank) for rank in run.ranks)
        rest = sorted(set(range(len(cards))) - set(best), key=ranks.__getitem__)
        return HandRanking(best, tuple(rest), run.name)

    def _get_main_rates(self, outcome: Outcome, length: int) -> tuple[Fraction, Fraction]:
        """Return the rates of the Ante and the Play against a qualifying dealer."""
        if outcome == "win":
            return self.pays.ante[length], self.pays.play
        return (PUSHES, PUSHES) if outcome == "push" else (LOSES, LOSES)

    def evaluate_hand(
        self, dealer: Sequence[str], cards: Sequence[str], played: bool
    ) -> HandOutcome:
        player_run, dealer_run = self._find_run(cards), self._find_run(dealer)
        side = {
            wager: pays.get(player_run.length, LOSES)
            for wager, pays in self.pays.side_wagers.items()
        }
        if len(cards) < self.player_cards:
            side["insurance"] = LOSES
        player_name, dealer_name = player_run.name, dealer_run.name
        if not played:
            reason = Message("Folded with {hand}", hand=player_name) if cards else Message("Folded")
            return HandOutcome("fold", reason, {"ante": LOSES, **side})
        if dealer_run.length < (self.dealer_qualifier or 0):
            reason = Message("Dealer's {hand} does not qualify", hand=dealer_name)
            return HandOutcome("win", reason, {"ante": Fraction(1), "play": PUSHES, **side})
        outcome: Outcome
        if player_run == dealer_run:
            outcome, verb = _COPY_OUTCOMES[self.on_copy], _COPY_LABELS[self.on_copy]
            reason = Message("Both have {hand}: a copy {verb}", hand=player_name, verb=verb)
        elif player_run > dealer_run:
            outcome = "win"
            reason = Message("{won} beats {lost}", won=player_name, lost=dealer_name)
        else:
            outcome = "lose"
            reason = Message("{lost} loses to {won}", lost=player_name, won=dealer_name)
        ante, play = self._get_main_rates(outcome, player_run.length)
        return HandOutcome(outcome, reason, {"ante": ante, "play": play, **side})

    def get_max_rates(self) -> dict[str, Fraction]:
        # Against a dealer who does not qualify, the Ante pays 1 whatever the pay table says.
        return super().get_max_rates() | {"ante": max(Fraction(1), *self.pays.ante.values())}

    def list_pays(self) -> list[PayRow]:
        rows = [
            PayRow(wager, (wager, str(n)), Message("Run of {length}", length=n), pays.get(n))
            for wager, pays in {"ante": self.pays.ante, **self.pays.side_wagers}.items()
            for n in range(1, self.player_cards + 1)
        ]
        rows.insert(self.player_cards, PayRow("play", ("play",), "", self.pays.play))
        return rows

    def list_setting_choices(self) -> list[SettingChoice]:
        ace_modes = {"is high": "high", "is high or low": "high-or-low", "wraps round": "wraps"}
        return [
            SettingChoice("ace", "The ace", ace_modes),
            SettingChoice("copy", "On equal hands the player", {v: v for v in _COPY_OUTCOMES}),
            SettingChoice("discards", "Players may discard", {"no": False, "yes": True}),
        ]

    def list_drill_questions(
        self, dealer: Sequence[str], cards: Sequence[str]
    ) -> list[DrillQuestion]:
        run = self._find_run(cards)
        lengths = tuple(str(n) for n in range(1, self.player_cards + 1))
        ranks = tuple(format_card(f"{rank}s")[:-1] for rank in RANKS)
        return [
            DrillQuestion(Message("How long is the straight?"), lengths, str(run.length)),
            DrillQuestion(Message("Which card ends it?"), ranks, ranks[run.final]),
        ]

    def compute_house_edges(self) -> dict[str, Fraction]:
        """The Ante's edge covers Ante and Play together, with the best choice to fold or play."""
        # NumPy takes longer to load than `settle` takes to run, and only the odds need it.
        from engine.games.straight_odds import (
            DealerHandCounter,
            count_hands_by_length,
            enumerate_holdings,
        )

        groups, dealer = (
            enumerate_holdings(self.player_cards, self.ace),
            DealerHandCounter(self.dealer_cards, self.ace),
        )
        hands, deals = comb(52, self.player_cards), comb(52 - self.player_cards, self.dealer_cards)
        qualifier = Run(self.dealer_qualifier or 1, 0)
        gain = Fraction(0)
        for group in groups:
            run = group.run
            qualifying, copy_or_better, better = (
                dealer.count_at_least(max(threshold, qualifier), group.rank_counts).astype(object)
                for threshold in (qualifier, run, Run(run.length, run.final + 1))
            )
            cases: list[tuple[Outcome, Any]] = [
                ("win", qualifying - copy_or_better),
                (_COPY_OUTCOMES[self.on_copy], copy_or_better - better),
                ("lose", better),
            ]
            scale = self.pays.ante[run.length].denominator * self.pays.play.denominator
            playing = (deals - qualifying) * scale
            for outcome, count in cases:
                ante, play = self._get_main_rates(outcome, run.length)
                playing = playing + count * int((ante + play * self.play_multiple) * scale)
            gain += Fraction(
                playing.clip(min=-deals * scale) @ group.suit_combination_counts.astype(object),
                scale,
            )
        edges = {"ante": -gain / hands / deals}
        lengths = count_hands_by_length(groups)
        for wager, pays in self.pays.side_wagers.items():
            edges[wager] = -Fraction(
                sum(n * pays.get(length, LOSES) for length, n in lengths.items()), hands
            )
        return edges
