"""Seeded shifts of irregular but innocent rounds, as readings, with each round's true result."""

import random
from dataclasses import dataclass, replace

from engine.cards import DECK
from engine.settlement import Seat, settle_round
from rounds.table_config import DEALER_ZONE
from tests.support.tables import ARM, BACKS, EMPTY, ScriptedTable, make_chip_reading
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation, StackObservation, ZoneReading

IRREGULARITIES = "resting_hand", "late_hand", "stray_card", "misdeal", "burn_card", "darkness"
_CHIP_VALUE = 500


@dataclass(frozen=True)
class ExpectedRound:
    dealer: tuple[str, ...]
    seats: dict[int, tuple]  # seat number: (sorted cards, wagers, net)
    was_interrupted: bool


def show_cards(names):
    cards = tuple(CardObservation(name, True) for name in names)
    return ZoneReading(cards=cards, is_fully_explained=True)


class Shift:
    """Plays rounds on a model of the felt. A zone is reported unless it is covered or dark."""

    def __init__(self, game, seed, shares_hand=False, kinds=IRREGULARITIES, failure_rate=0.0):
        """`failure_rate` is the probability that a camera fails after any one change."""
        self.table = ScriptedTable(game, seats=(1, 2, 3), shares_hand=shares_hand)
        self.expected, self._kinds = [], kinds
        self._config, self._rules = self.table.config, self.table.config.rules
        self._rng = random.Random(seed)
        self._felt = dict.fromkeys(self._config.zones, EMPTY)
        self._covered_zone, self._is_dark = None, False
        self._late_zones, self._bets = [], {}
        self._failure_rate, self._failed_zones = failure_rate, set()

    def play_round(self):
        rng, rules = self._rng, self._rules
        self._staged = {kind for kind in self._kinds if rng.random() < 0.3}
        lying = {card.card for reading in self._felt.values() for card in reading.cards}
        self._shoe = rng.sample([card for card in DECK if card not in lying], 52 - len(lying))
        was_dark, seats = self._is_dark, sorted(rng.sample((1, 2, 3), rng.randint(1, 3)))
        zones = list(dict.fromkeys(map(self._config.get_hand_zone, seats)))
        self._place_bets(seats, zones)
        self._take_back_cards(zones)
        self._uncover_zone(probability=0.5)
        hands = self._deal_hands(zones)
        folded = [seat for seat in seats if rules.decision_wager and rng.random() < 0.3]
        self._decide_hands(seats, folded)
        self._expose_hand(DEALER_ZONE, hands[DEALER_ZONE])
        settled = {seat: self._build_seat(seat, hands, seat in folded) for seat in seats}
        results = settle_round(rules, hands[DEALER_ZONE], list(settled.values()))
        for seat, result in zip(settled.values(), results, strict=True):
            if seat.cards:
                self._expose_hand(self._config.get_hand_zone(seat.number), seat.cards)
                self._pay_seat(seat, result)
        truth = {
            seat.number: (sorted(seat.cards), seat.wagers, result.net)
            for seat, result in zip(settled.values(), results, strict=True)
        }
        self.expected.append(ExpectedRound(tuple(hands[DEALER_ZONE]), truth, was_dark))
        self._sweep_table(zones)

    def _set_zone(self, zone, reading):
        self._felt[zone] = reading
        if self._is_reported(zone):
            if self._rng.random() < 0.3:
                self.table.show_reading(*zone, ARM)
            self.table.show_reading(*zone, reading)
        self.table.advance_time(0.2)
        # An arm passes over another zone, which is then read again.
        other = self._rng.choice(self._config.zones)
        if self._is_reported(other) and self._rng.random() < 0.3:
            self.table.show_reading(*other, ARM)
            self.table.show_reading(*other, self._felt[other])
        if self._failure_rate:
            self._update_failure()

    def _is_reported(self, zone):
        return not (self._is_dark or zone == self._covered_zone or zone in self._failed_zones)

    def _update_failure(self):
        """One camera sees seat 3, the other the rest. Either or both may fail, and come back."""
        rng = self._rng
        if self._failed_zones and rng.random() < 0.12:
            zones, self._failed_zones = self._failed_zones, set()
            for zone in sorted(zones, key=lambda zone: (not zone.for_cards, str(zone))):
                self.table.show_reading(*zone, self._felt[zone])
        elif not self._failed_zones and rng.random() < self._failure_rate:
            seats = rng.choice([{3}, {None, 1, 2}, {None, 1, 2, 3}])
            self._failed_zones = {zone for zone in self._felt if zone.seat in seats}
            self.table.session.interrupt_observation(self._failed_zones)

    def _uncover_zone(self, probability=1.0):
        if self._covered_zone and self._rng.random() < probability:
            zone, self._covered_zone = self._covered_zone, None
            self._set_zone(zone, self._felt[zone])

    def _restore_light(self, probability=1.0):
        if self._is_dark and self._rng.random() < probability:
            self._is_dark = False
            for zone in sorted(self._felt, key=lambda zone: not zone.for_cards):
                is_covered = zone == self._covered_zone
                self.table.show_reading(*zone, ARM if is_covered else self._felt[zone])

    def _place_bet(self, zone):
        self._bets[zone] = self._rng.randint(1, 9) * _CHIP_VALUE
        self._set_zone(zone, make_chip_reading(self._bets[zone] // _CHIP_VALUE))

    def _place_bets(self, seats, zones):
        rng, standing, self._bets = self._rng, self._bets, {}
        unused = [z for z in self._felt if z.for_cards and z.seat and z not in zones]
        if "stray_card" in self._staged and unused and self._felt[unused[0]] == EMPTY:
            self._set_zone(unused[0], rng.choice([BACKS, show_cards([self._shoe.pop()])]))
            self._late_zones.append(unused[0])
            self.table.advance_time(4)
        spots = [ZoneKey(seat, rng.choice(self._rules.main_wagers)) for seat in seats]
        for zone in standing:
            if zone not in spots and self._felt[zone] != EMPTY:
                self._set_zone(zone, EMPTY)
        for zone in spots:
            if self._felt[zone] == EMPTY:
                self._place_bet(zone)
            else:
                self._bets[zone] = standing[zone]
        self._restore_light(probability=0.3)
        for zone in list(self._late_zones):
            if zone in (*zones, DEALER_ZONE) or rng.random() < 0.5:
                self._late_zones.remove(zone)
                self._set_zone(zone, EMPTY)
        self.table.advance_time(1)

    def _take_back_cards(self, zones):
        """Stage a misdeal or a burn card, after which one bet changes."""
        rng, dealt_zones = self._rng, [*zones, DEALER_ZONE]
        taken_back = {
            "misdeal": dealt_zones[: rng.randint(1, len(dealt_zones))],
            "burn_card": [DEALER_ZONE],
        }
        for kind in sorted(self._staged & taken_back.keys()):
            for zone in taken_back[kind]:
                is_face_up = self._rules.has_draws or (kind == "burn_card" and rng.random() < 0.5)
                self._set_zone(zone, show_cards([self._shoe.pop()]) if is_face_up else BACKS)
            self.table.advance_time(1)
            for zone in taken_back[kind]:
                self._set_zone(zone, EMPTY)
            self.table.advance_time(1)
            self._place_bet(rng.choice(sorted(self._bets)))
            self.table.advance_time(1)

    def _deal_hands(self, zones):
        rules, hands = self._rules, {zone: [] for zone in (*zones, DEALER_ZONE)}
        while rules.has_draws and (
            side := rules.get_next_draw(hands[DEALER_ZONE], hands[zones[0]])
        ):
            zone = DEALER_ZONE if side == "dealer" else zones[0]
            hands[zone].append(self._shoe.pop())
            self._set_zone(zone, show_cards(sorted(hands[zone])))
            self._uncover_zone()
            self._restore_light()
        for zone in () if rules.has_draws else hands:
            hands[zone] = [self._shoe.pop() for _ in range(self._config.get_hand_sizes(zone)[-1])]
            self._set_zone(zone, BACKS)
        self._uncover_zone()
        self._restore_light(probability=0.7)
        return hands

    def _decide_hands(self, seats, folded):
        for seat in seats if self._rules.decision_wager else ():
            hand_zone = self._config.get_hand_zone(seat)
            required_zone = ZoneKey(seat, self._rules.required_wager)
            self._set_zone(hand_zone, EMPTY)
            self._set_zone(hand_zone, BACKS)
            if seat in folded:
                self._restore_light()
                self._set_zone(required_zone, EMPTY)
                self._set_zone(hand_zone, EMPTY)
            else:
                zone = ZoneKey(seat, self._rules.decision_wager)
                self._bets[zone] = self._bets[required_zone]
                self._set_zone(zone, self._felt[required_zone])

    def _expose_hand(self, zone, names):
        self._set_zone(zone, show_cards(sorted(names)))
        self._restore_light()
        self.table.advance_time(0.6)

    def _build_seat(self, number, hands, has_folded):
        wagers = {zone.holds: amount for zone, amount in self._bets.items() if zone.seat == number}
        cards = () if has_folded else tuple(hands[self._config.get_hand_zone(number)])
        return Seat(number, cards, wagers)

    def _pay_seat(self, seat, result):
        for wager, net in result.net.items():
            zone = ZoneKey(seat.number, wager)
            payout = StackObservation(("red",) * -(-net // _CHIP_VALUE), True)
            if net:
                self._set_zone(
                    zone, replace(self._felt[zone], tokes=(payout,)) if net > 0 else EMPTY
                )

    def _sweep_table(self, zones):
        rng = self._rng
        if "darkness" in self._staged:
            self._is_dark = True
            self.table.session.interrupt_observation()
            self.table.advance_time(rng.choice([1, 10]))
        late_zone = rng.choice([*zones, DEALER_ZONE]) if "late_hand" in self._staged else None
        for zone in (*zones, DEALER_ZONE):
            if zone == DEALER_ZONE and "resting_hand" in self._staged:
                self._covered_zone = zone
                if not self._is_dark:
                    self.table.show_reading(*zone, ARM)
            if zone == late_zone:
                self._late_zones.append(zone)
            else:
                self._set_zone(zone, EMPTY)
        self.table.advance_time(0.3)
        for zone in self._bets:
            # A winner may take the payout and leave the wager for the next round.
            is_left = zone.holds in self._rules.main_wagers and rng.random() < 0.4
            self._set_zone(zone, replace(self._felt[zone], tokes=()) if is_left else EMPTY)
        self.table.advance_time(1)
