"""Injects one kind of cheat or dealer error into a round, and benign actions that resemble one."""

import numpy as np

from engine.procedure import SIDES, WRONG_DRAW, Side
from engine.rules import Rules
from engine.settlement import Alert, Seat
from simulator import placement
from simulator.gestures import GestureScript
from simulator.rendering.chips import ChipDesign
from simulator.scene_timeline import PlacedStack
from simulator.table_layout import ZoneGeometry
from simulator.test_assets import CHIP_VALUES, get_chip_design
from vision.profile.schema import CARDS, ZoneKey

_RED_VALUE = CHIP_VALUES["red"]
_BENIGN_TOUCH_PROBABILITY = 0.08


def list_stageable_anomalies(rules: Rules, zones: dict[ZoneKey, ZoneGeometry]) -> list[str]:
    """Return the alert kinds that can be staged with these rules, zones and chip values."""
    smallest = min(CHIP_VALUES.values())
    own_hands = ZoneKey(None, CARDS) not in zones
    possible = {
        "play_mismatch": rules.decision_wager is not None,
        "dealer_exposed_early": rules.decision_wager is not None,
        "under_limit": any(rules.get_limit(wager).min > smallest for wager in rules.main_wagers),
        "over_limit": all(
            rules.get_limit(wager).max < 15 * max(CHIP_VALUES.values()) for wager in rules.wagers
        ),
        "wrong_card_count": own_hands,
        "card_switched": own_hands,
        "duplicate_card": own_hands and rules.decks == 1,
        WRONG_DRAW: rules.has_draws,
    }
    always = [
        "capping",
        "pinching",
        "past_post",
        "overpay",
        "underpay",
        "loser_paid",
        "loser_not_collected",
        "winner_collected",
    ]
    return always + [kind for kind, is_possible in possible.items() if is_possible]


class AnomalyInjector:
    """Hooks for each step of the round script. `kind` is staged once, when first possible."""

    def __init__(
        self,
        kind: str | None,
        rules: Rules,
        script: GestureScript,
        rng: np.random.Generator,
        spare_card: str,
    ) -> None:
        self._kind, self._rules, self._rng = kind, rules, rng
        self._script, self._zones = script, script.zones
        self._spare_card = spare_card
        self.is_staged = False
        # The engine raises the alerts on limits and on the decision wager's size itself.
        self.alerts: list[Alert] = []

    def _is_pending(self, kind: str) -> bool:
        return self._kind == kind and not self.is_staged

    def _record_anomaly(self, seat: int | None) -> None:
        assert self._kind
        self.is_staged = True
        self.alerts.append(Alert(self._kind, seat, "staged"))

    def choose_stake(self, wager: str, amount: int) -> int:
        limit, is_decision = self._rules.get_limit(wager), wager == self._rules.decision_wager
        anomalies = (
            {"play_mismatch": amount + _RED_VALUE}
            if is_decision
            else {"over_limit": limit.max + 20 * _RED_VALUE}
        )
        if not is_decision and limit.min > min(CHIP_VALUES.values()):
            anomalies["under_limit"], amount = min(CHIP_VALUES.values()), max(amount, limit.min)
        if self._kind in anomalies and not self.is_staged:
            self.is_staged = True
            return anomalies[self._kind]
        return amount

    def _get_wager_stacks(self, zone: ZoneKey) -> tuple[list[PlacedStack], list[ChipDesign]]:
        """Return the stacks of the wager in `zone`, excluding its toke, and their chips."""
        centre = self._zones[zone].centre
        stacks = [
            item
            for item in self._script.items_by_zone[zone]
            if isinstance(item, PlacedStack) and np.hypot(*(item.chips[0].centre_mm - centre)) < 37
        ]
        return stacks, [chip.design for stack in stacks for chip in stack.chips]

    def act_after_deal(self, seats: list[Seat]) -> None:
        script, rng = self._script, self._rng
        start_s = script.now_s + 0.4
        for seat in seats:
            zone = ZoneKey(seat.number, next(iter(seat.wagers)))
            stacks, chips = self._get_wager_stacks(zone)
            taken = (*seat.wagers, self._rules.decision_wager)
            unused = [wager for wager in self._rules.wagers if wager not in taken]
            if self._is_pending("capping") and len(chips) < placement.MAX_STACK_CHIPS:
                chips = [*chips, chips[-1]]
            elif self._is_pending("pinching") and len(chips) > 1:
                chips = chips[:-1]
            elif self._is_pending("past_post") and unused:
                zone, stacks, chips = ZoneKey(seat.number, unused[0]), [], [get_chip_design("red")]
            elif rng.random() < _BENIGN_TOUCH_PROBABILITY:
                # The player squares the stack, or only rests an arm on it.
                squares = rng.random() < 0.5
                put = placement.place_wager(self._zones[zone], chips, rng) * squares
                script.add_player_gesture(
                    zone,
                    start_s,
                    take=stacks * squares,
                    put=put,
                    rest_s=0 if squares else rng.uniform(1, 2),
                )
                continue
            else:
                continue
            script.add_player_gesture(
                zone, start_s, take=stacks, put=placement.place_wager(self._zones[zone], chips, rng)
            )
            self._record_anomaly(seat.number)
        if script.timeline.gestures[-1].person:
            script.wait_for_all(0.4)

    def exposes_early(self) -> bool:
        if self._is_pending("dealer_exposed_early"):
            self._record_anomaly(None)
        return self._kind == "dealer_exposed_early"

    def choose_exposed_hands(self, seat: Seat, dealer: tuple[str, ...]) -> list[tuple[str, ...]]:
        """Return the hand as first exposed and, if a card is switched, as exposed again."""
        cards, full = seat.cards, len(seat.cards) == self._rules.hand_sizes[-1]
        anomalies = {
            "wrong_card_count": [(*cards, self._spare_card)],
            "duplicate_card": [(*cards[1:], dealer[0])],
            "card_switched": [cards, (*cards[1:], self._spare_card)],
        }
        if self._kind in anomalies and not self.is_staged and full and self._spare_card != cards[0]:
            self._record_anomaly(None if self._kind == "duplicate_card" else seat.number)
            return anomalies[self._kind]
        return [cards]

    def choose_draws(
        self, draws: list[tuple[Side, str]], sizes: dict[Side, int]
    ) -> list[tuple[Side, str]]:
        """Return the draws as made: one of `draws` may be missed, or an extra one added.

        `sizes` has each hand's correct final size.
        """
        if not self._is_pending(WRONG_DRAW):
            return draws
        max_sizes = {"player": self._rules.hand_sizes[-1], "dealer": self._rules.dealer_sizes[-1]}
        variants = [draws[:index] + draws[index + 1 :] for index in range(len(draws))]
        variants += [[*draws, (s, self._spare_card)] for s in SIDES if sizes[s] < max_sizes[s]]
        self._record_anomaly(None)
        return variants[self._rng.integers(len(variants))]

    def prove_wager(self, zone: ZoneKey) -> None:
        """Sometimes have the dealer split a tall stack to show its count."""
        stacks, chips = self._get_wager_stacks(zone)
        if len(stacks) == 1 and len(chips) > 5 and self._rng.random() < 0.3:
            self._script.add_dealer_gesture(
                zone,
                take=stacks,
                put=placement.place_wager(self._zones[zone], chips, self._rng, split_probability=1),
            )
            self._script.now_s += 0.3

    def choose_payments(self, seat: Seat, gains: dict[str, int]) -> dict[str, int]:
        """Return the dealer's action per wager: collect (negative), leave (0) or pay (positive)."""
        gains_on_table = {
            wager: gain
            for wager, gain in gains.items()
            if self._script.items_by_zone[ZoneKey(seat.number, wager)]
        }
        won, lost = (
            [wager for wager, gain in gains_on_table.items() if gain * sign > 0] for sign in (1, -1)
        )
        anomalies: dict[str, dict[str, int]] = {}
        if won:
            anomalies["overpay"] = {won[0]: gains[won[0]] + _RED_VALUE}
            anomalies["winner_collected"] = dict.fromkeys(gains, -1)
            if gains[won[0]] >= 2 * _RED_VALUE:
                anomalies["underpay"] = {won[0]: gains[won[0]] - _RED_VALUE}
        if lost and seat.cards:
            anomalies["loser_not_collected"] = {lost[0]: 0}
            if not won:
                anomalies["loser_paid"] = {wager: -gains[wager] for wager in lost}
        if self._kind in anomalies and not self.is_staged:
            self._record_anomaly(seat.number)
            return gains | anomalies[self._kind]
        return gains
