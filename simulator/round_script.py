"""Scripts one round, with any staged anomaly and irregular events, and records its ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched

import numpy as np

from engine.cards import DECK
from engine.money import format_decimal
from engine.procedure import SIDES, Side
from engine.round_json import Record, build_settled_record
from engine.rules import MAX_SEATS, Rules
from engine.settlement import Seat, SeatSettlement, has_played, settle_round
from rounds.table_config import DEALER_ZONE, SHARED_ZONE
from simulator import placement
from simulator.anomalies import AnomalyInjector
from simulator.gestures import GestureScript
from simulator.irregular_events import Carryover, IrregularEvents, Irregularity
from simulator.scene_timeline import PlacedCard, SceneItem
from simulator.table_layout import ZoneGeometry
from simulator.test_assets import CHIP_VALUES, choose_chips
from vision.geometry import Pinhole, similarity_matrix
from vision.profile.schema import CARDS, ZoneKey

_MAIN_BETS = (
    500, 500, 750, 1000, 1000, 1000, 1200, 1500, 1500, 2000, 2500, 2500, 3000, 3500, 4000, 5000,
    5000, 6000, 7500, 10_000, 13_000, 25_000, 50_000,
)  # fmt: skip
_SIDE_BETS = (100, 200, 250, 300, 500, 500, 500, 1000, 2500)
_ZONES_BY_SIDE: dict[Side, ZoneKey] = {"player": SHARED_ZONE, "dealer": DEALER_ZONE}


@dataclass(frozen=True)
class RoundPlan:
    start_s: float
    player_count: int
    anomaly: str | None = None
    irregularities: set[Irregularity] = field(default_factory=set)
    carryover: Carryover = field(default_factory=Carryover)
    cameras: Sequence[Pinhole] = ()  # needed only to hide one wager behind another


class RoundScript:
    """After construction, `script` holds the gestures and `truth` the round's record."""

    def __init__(
        self,
        rules: Rules,
        layout: dict[ZoneKey, ZoneGeometry],
        rng: np.random.Generator,
        plan: RoundPlan,
    ) -> None:
        self._rules, self._zones, self._rng = rules, layout, rng
        self.script = script = GestureScript(layout, rng, plan.start_s + 0.6)
        self._events = events = IrregularEvents(
            plan.irregularities, plan.carryover, plan.cameras, rules, script, rng
        )
        self._tucked: dict[int, tuple[ZoneKey, list[SceneItem]]] = {}
        self._paid: dict[int, int] = {}
        self._draws: list[tuple[Side, str]] = []
        shuffled = rng.permutation(DECK * rules.decks).tolist()
        events.remove_cards_on_table(shuffled)
        shoe = iter(shuffled)
        # Cards that are still on the table are missing from the shoe, and each event may take one.
        card_count = len(shuffled) - rules.dealer_sizes[-1] - 1 - len(plan.irregularities)
        player_count = min(
            plan.player_count, len(events.free_seats), card_count // rules.hand_sizes[-1]
        )
        numbers = sorted(rng.choice(events.free_seats, player_count, replace=False).tolist())
        hands = self._deal_hands(numbers, shoe)
        self._dealer = hands.pop(DEALER_ZONE)
        self.anomalies = AnomalyInjector(plan.anomaly, rules, script, rng, spare_card=next(shoe))
        plaques = events.act_before_bets(numbers, shoe)
        seats = [self._place_bets(n, hands[self._get_hand_zone(n)], plaques) for n in numbers]
        script.wait_for_all(0.4)
        hand_zones = [*hands, DEALER_ZONE]
        seats = events.act_before_deal(seats, hand_zones, shoe, self._change_bet)
        dealt_s = script.now_s
        for zone in hand_zones:
            packet = placement.place_face_down_packet(layout[zone].to_table, rng)
            script.add_dealer_gesture(zone, put=packet, work_s=0.12)
        events.wait_for_video()
        self.anomalies.act_after_deal(seats)
        if rules.decision_wager:
            seats = self._play_decisions(seats, rules.decision_wager)
        self._play_showdown(seats)
        self.truth: Record = {"start_s": round(dealt_s, 3), "end_s": round(script.now_s, 3)}
        self.truth |= build_settled_record(rules, self._dealer, seats)
        self.truth["alerts"] += [alert.to_record() for alert in self.anomalies.alerts]
        for seat in self.truth["seats"]:
            seat["paid"] = format_decimal(self._paid.get(seat["seat"], 0))
        script.now_s += 1.0
        self.carryover = events.finish_round()
        if events.staged:
            self.truth["irregular"] = sorted(map(str, events.staged))

    def _deal_hands(
        self, numbers: list[int], shoe: Iterator[str]
    ) -> dict[ZoneKey, tuple[str, ...]]:
        """Return each complete hand, and record the draws that complete it in `_draws`."""
        rules, size_index = self._rules, 0 if self._rules.has_draws else -1
        sizes = {DEALER_ZONE: rules.dealer_sizes[size_index]}
        sizes |= dict.fromkeys(map(self._get_hand_zone, numbers), rules.hand_sizes[size_index])
        hands = {zone: tuple(next(shoe) for _ in range(size)) for zone, size in sizes.items()}
        while rules.has_draws and (
            side := rules.get_next_draw(hands[DEALER_ZONE], hands[SHARED_ZONE])
        ):
            card = next(shoe)
            self._draws.append((side, card))
            hands[_ZONES_BY_SIDE[side]] += (card,)
        return hands

    def _get_outward_sign(self, wager: str) -> int:
        """Return the sign of the x direction that points away from the seat's centre line."""
        spec = next(spec for spec in self._rules.wager_specs if spec.name == wager)
        return -1 if spec.spot_mm[0] < 0 else 1

    def _get_hand_zone(self, seat: int) -> ZoneKey:
        return SHARED_ZONE if SHARED_ZONE in self._zones else ZoneKey(seat, CARDS)

    def _place_wager(self, zone: ZoneKey, amount: int) -> list[SceneItem]:
        return placement.place_wager(
            self._zones[zone], placement.choose_wager_chips(amount, self._rng), self._rng
        )

    def _change_bet(self, seat: Seat) -> Seat:
        """Replace the seat's main wager, and any toke, with another amount."""
        main = next(iter(seat.wagers))
        amount = int(self._rng.choice([bet for bet in _MAIN_BETS if bet != seat.wagers[main]]))
        zone = ZoneKey(seat.number, main)
        chips = self._place_wager(zone, amount)
        self.script.add_player_gesture(zone, self.script.now_s, take=True, put=chips)
        return replace(seat, wagers=seat.wagers | {main: amount}, tokes={})

    def _place_bets(self, number: int, cards: tuple[str, ...], plaques: dict[ZoneKey, int]) -> Seat:
        rng, rules = self._rng, self._rules
        placed = {zone.holds: amount for zone, amount in plaques.items() if zone.seat == number}
        main = rules.required_wager or str(rng.choice(rules.main_wagers))
        sides = [wager for wager in rules.side_wagers if wager not in placed]
        wagers = {main: self.anomalies.choose_stake(main, int(rng.choice(_MAIN_BETS)))}
        wagers |= {wager: int(rng.choice(_SIDE_BETS)) for wager in sides if rng.random() < 0.35}
        tokes = {main: int(rng.choice([100, 200, 500]))} if rng.random() < 0.08 else {}
        time_s = self.script.now_s + rng.uniform(0, 0.8)
        for wager, amount in wagers.items():
            zone = ZoneKey(number, wager)
            if rng.random() < 0.06:
                # A bet that the player replaces before the deal.
                time_s = (
                    self.script.add_player_gesture(
                        zone, time_s, put=self._place_wager(zone, int(rng.choice(_MAIN_BETS)))
                    )
                    + 0.5
                )
            chips = self._place_wager(zone, amount)
            if wager in tokes:
                beside = self._zones[zone].to_table_mm(
                    (-self._get_outward_sign(wager) * 26, 52) + rng.normal(0, 2, 2)
                )
                chips.append(placement.place_stack(choose_chips(tokes[wager]), beside, rng))
            time_s = self.script.add_player_gesture(zone, time_s, take=True, put=chips)
        return Seat(number, cards, wagers | placed, tokes)

    def _place_decision_wager(self, zone: ZoneKey, amount: int) -> list[SceneItem]:
        outward_sign = self._get_outward_sign(zone.holds)
        position_mm = self._events.choose_decision_position_mm(zone, outward_sign)
        if position_mm is None:
            return self._place_wager(zone, amount)
        return [placement.place_stack(choose_chips(amount), position_mm, self._rng)]

    def _play_decisions(self, dealt: list[Seat], decision_wager: str) -> list[Seat]:
        script, rng, rules, seats = self.script, self._rng, self._rules, []
        picked_up_s = [
            script.add_player_gesture(
                self._get_hand_zone(s.number), script.now_s + rng.uniform(0, 0.5), take=True
            )
            for s in dealt
        ]
        if self.anomalies.exposes_early():
            script.wait_for_all(0.3)
            self._expose_hand(DEALER_ZONE, self._dealer)
        for seat, time_s in zip(dealt, picked_up_s, strict=True):
            zone, best = self._get_hand_zone(seat.number), rules.rank_hand(seat.cards).best
            time_s = max(time_s, script.now_s) + rng.uniform(0.3, 1)
            side_bets = [ZoneKey(seat.number, w) for w in seat.wagers if w != rules.required_wager]
            plays = (len(best) > 2 or rng.random() < 0.55) and not self.anomalies.exposes_early()
            if not plays and side_bets and (len(best) == 1 or rng.random() < 0.5):
                tucked_cards = placement.place_face_down_packet(
                    self._zones[side_bets[0]].to_table @ similarity_matrix((0, -26)), rng
                )
                self._tucked[seat.number] = side_bets[0], tucked_cards
                script.add_player_gesture(side_bets[0], time_s, put=tucked_cards)
                seats.append(seat)
                continue
            time_s = script.add_player_gesture(
                zone, time_s, put=placement.place_face_down_packet(self._zones[zone].to_table, rng)
            )
            if plays:
                spot = ZoneKey(seat.number, decision_wager)
                required = rules.get_decision_amount(seat.wagers) or 0
                amount = self.anomalies.choose_stake(decision_wager, required)
                script.add_player_gesture(
                    spot, time_s, put=self._place_decision_wager(spot, amount)
                )
                discards = len(best) in rules.hand_sizes and len(best) > 1 and rng.random() < 0.4
                cards = tuple(seat.cards[n] for n in best) if discards else seat.cards
                seats.append(
                    replace(seat, cards=cards, wagers=seat.wagers | {decision_wager: amount})
                )
            else:
                seats.append(replace(seat, cards=()))
        script.wait_for_all(0.3)
        for seat in reversed(seats):
            if not has_played(rules, seat):
                for wager in list(seat.wagers)[: 1 if seat.cards else None]:
                    script.add_dealer_gesture(ZoneKey(seat.number, wager), take=True, work_s=0.1)
                if not seat.cards:
                    script.add_dealer_gesture(
                        self._get_hand_zone(seat.number), take=True, work_s=0.1
                    )
        return seats

    def _expose_hand(self, zone: ZoneKey, cards: tuple[str, ...]) -> None:
        laid = placement.place_spread(self._zones[zone], cards, self._rules, self._rng)
        self._lay_cards(zone, self._events.disturb_spread(zone, laid), replaces=True)

    def _lay_cards(self, zone: ZoneKey, cards: list[PlacedCard], replaces: bool) -> None:
        work_s = 0.15 + 0.06 * len(cards)
        self.script.add_dealer_gesture(zone, take=replaces, put=cards, work_s=work_s)
        self.script.now_s += self._rng.uniform(0.7, 1.2)

    def _list_sides_by_exposure(self) -> list[Side]:
        return sorted(SIDES, key=lambda side: side != self._rules.first_exposed)

    def _expose_with_draws(self, cards: tuple[str, ...]) -> None:
        """Expose both hands' initial cards, then deal each draw face up."""
        initial_cards: dict[Side, tuple[str, ...]] = {
            "player": cards[: self._rules.hand_sizes[0]],
            "dealer": self._dealer[: self._rules.dealer_sizes[0]],
        }
        poses = {}
        for side in self._list_sides_by_exposure():
            zone, hand = _ZONES_BY_SIDE[side], initial_cards[side]
            poses[side] = placement.place_hand_in_order(self._zones[zone], len(hand), self._rng)
            laid = [PlacedCard(card, next(poses[side])) for card in hand]
            self._lay_cards(zone, laid, replaces=True)
        sizes: dict[Side, int] = {"player": len(cards), "dealer": len(self._dealer)}
        for side, card in self.anomalies.choose_draws(self._draws, sizes):
            drawn = PlacedCard(card, next(poses[side]))
            self._lay_cards(_ZONES_BY_SIDE[side], [drawn], replaces=False)

    def _pay_seat(self, seat: Seat, result: SeatSettlement) -> None:
        gains = {wager: gain + result.toke_net.get(wager, 0) for wager, gain in result.net.items()}
        for wager, gain in self.anomalies.choose_payments(seat, gains).items():
            zone = ZoneKey(seat.number, wager)
            if gain < 0 and self.script.items_by_zone[zone]:
                self.script.add_dealer_gesture(zone, take=True, work_s=0.1)
            elif gain > 0:
                self.anomalies.prove_wager(zone)
                self._place_payout(zone, gain)

    def _place_payout(self, zone: ZoneKey, amount: int) -> None:
        assert zone.seat
        chips, geometry = choose_chips(amount), self._zones[zone]
        offset_mm = np.array([self._get_outward_sign(zone.holds) * 44, 44])
        first_mm = geometry.to_table_mm(offset_mm)
        shift_mm = self._events.payout_positions_mm.get(zone, first_mm) - first_mm
        stacks = [
            placement.place_stack(
                part,
                geometry.to_table_mm(offset_mm + np.array([0, 40 * index])) + shift_mm,
                self._rng,
            )
            for index, part in enumerate(batched(chips, placement.MAX_STACK_CHIPS, strict=False))
        ]
        self.script.add_dealer_gesture(zone, put=stacks)
        value = sum(CHIP_VALUES[chip.colour_name] for chip in chips)
        self._paid[zone.seat] = self._paid.get(zone.seat, 0) + value

    def _play_showdown(self, seats: list[Seat]) -> None:
        script = self.script
        script.now_s += 0.3
        if self._rules.has_draws:
            self._expose_with_draws(seats[0].cards)
        else:
            for side in self._list_sides_by_exposure():
                if (zone := _ZONES_BY_SIDE[side]) in self._zones:
                    self._expose_hand(zone, self._dealer if side == "dealer" else seats[0].cards)
        for seat, result in reversed(
            list(zip(seats, settle_round(self._rules, self._dealer, seats), strict=True))
        ):
            zone = self._get_hand_zone(seat.number)
            if seat.number in self._tucked:
                spot, tucked_cards = self._tucked[seat.number]
                script.add_dealer_gesture(spot, take=tucked_cards)
            if seat.cards and zone.seat:
                for cards in self.anomalies.choose_exposed_hands(seat, self._dealer):
                    self._expose_hand(zone, cards)
            self._pay_seat(seat, result)
            if seat.cards and zone.seat:
                self._events.clear_hand(zone, work_s=0.15)
        self._events.act_before_sweep()
        for zone in (SHARED_ZONE, DEALER_ZONE):
            if script.items_by_zone[zone]:
                self._events.clear_hand(zone, work_s=0.2)
        free_s = dict.fromkeys(range(1, MAX_SEATS + 1), script.now_s + 0.5)
        for zone in [zone for zone, items in script.items_by_zone.items() if items]:
            assert zone.seat
            free_s[zone.seat] = script.add_player_gesture(zone, free_s[zone.seat], take=True) - 0.2
        script.wait_for_all(0)
