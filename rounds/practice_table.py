"""A virtual table: the real round and engine, with cards from a secure shuffle and play money."""

import random
import secrets

from engine.cards import DECK
from engine.errors import InputError
from engine.messages import Message
from engine.money import format_amount
from engine.procedure import Side
from engine.rules import MAX_SEATS, Rules
from rounds.entries import (
    Entry,
    HandEntered,
    PayoutApproved,
    RoundEnded,
    RoundStarted,
    WagerEntered,
)
from rounds.evidence import Phase
from rounds.session import TableSession
from rounds.table_config import DEALER_ZONE, SHARED_ZONE, TableConfig
from vision.profile.schema import CARDS, Profile, ZoneKey
from vision.readings import CardObservation

INITIAL_BANKROLL = 100_000
_CHIPS = {
    "gray": "0.25",
    "blue": "0.50",
    "white": 1,
    "red": 5,
    "green": 25,
    "black": 100,
    "purple": 500,
}
_DRILL_BETS = 500, 1000, 1500, 2500, 3500, 5000, 7500, 10_000


def _create_virtual_config(rules: Rules) -> TableConfig:
    seats = range(1, MAX_SEATS + 1)
    hands = [SHARED_ZONE] if rules.may_share_hand else [ZoneKey(n, CARDS) for n in seats]
    zones = [DEALER_ZONE, *hands, *(ZoneKey(n, wager) for n in seats for wager in rules.wagers)]
    placeholder_outline = {"outline_px": [(0, 0), (20, 0), (0, 20)]}
    profile = {
        "name": "Practice",
        "chips": [{"colour": colour, "value": value} for colour, value in _CHIPS.items()],
        "zones": [zone._asdict() | placeholder_outline for zone in zones],
    }
    return TableConfig(Profile.model_validate(profile), rules)


class VirtualTable:
    """After `deal_cards`, the round waits for each `undecided` seat, then for each `next_draw`."""

    def __init__(
        self, rules: Rules, bankroll: int = INITIAL_BANKROLL, rng: random.Random | None = None
    ) -> None:
        self.config, self.bankroll = _create_virtual_config(rules), bankroll
        self._rules, self._rng = rules, rng or secrets.SystemRandom()
        self.bets: dict[ZoneKey, int] = {}
        self.dealt: dict[ZoneKey, list[str]] = {}
        self.undecided: list[int] = []
        self.next_draw: Side | None = None
        self._shoe: list[str] = []
        self.session = TableSession(self.config)
        self.start_round()

    @property
    def is_betting(self) -> bool:
        return self.session.report.phase == Phase.BETTING

    def _apply_entry(self, entry: Entry) -> None:
        self.session.apply_entry(self.session.number, entry)

    def _expose_hand(self, zone: ZoneKey) -> None:
        cards = tuple(CardObservation(card, True) for card in self.dealt[zone])
        self._apply_entry(HandEntered(zone, cards, True))

    def _group_bets_by_seat(self) -> dict[int, dict[str, int]]:
        seats: dict[int, dict[str, int]] = {}
        for (seat, wager), amount in sorted(self.bets.items()):
            if seat and amount:
                seats.setdefault(seat, {})[wager] = amount
        return seats

    def start_round(self) -> None:
        """Start a round with the previous round's bets."""
        self.session = TableSession(self.config, self.session.number)
        for zone in self.config.zones:
            if not zone.for_cards:
                self._apply_entry(WagerEntered(zone, self.bets.get(zone, 0)))

    def place_bet(self, zone: ZoneKey, amount: int) -> None:
        rules = self._rules
        if not self.is_betting:
            raise InputError(Message("Bets are closed"))
        if zone.holds == rules.decision_wager:
            label = rules.get_wager_label(zone.holds)
            raise InputError(Message("The {wager} is placed for you", wager=label))
        limit = rules.get_limit(zone.holds)
        if amount and not limit.min <= amount <= limit.max:
            low, high = format_amount(limit.min), format_amount(limit.max)
            raise InputError(Message("The limits are {low} to {high}", low=low, high=high))
        self.bets[zone] = amount
        self._apply_entry(WagerEntered(zone, amount))

    def deal_cards(self) -> None:
        rules, seats = self._rules, self._group_bets_by_seat()
        if not seats:
            raise InputError(Message("Tap a seat and a wager to bet"))
        if (required := rules.required_wager) and any(required not in w for w in seats.values()):
            label = rules.get_wager_label(required)
            raise InputError(Message("Every seat needs its {wager}", wager=label))
        at_risk = sum(sum(w.values()) + (rules.get_decision_amount(w) or 0) for w in seats.values())
        if at_risk > self.bankroll:
            amount = format_amount(at_risk)
            raise InputError(Message("These bets need {amount} of play money", amount=amount))
        self._shoe = list(DECK * rules.decks)
        self._rng.shuffle(self._shoe)
        self.dealt = {}
        for zone in dict.fromkeys([DEALER_ZONE, *map(self.config.get_hand_zone, seats)]):
            card_count = self.config.get_hand_sizes(zone)[0 if rules.has_draws else -1]
            self.dealt[zone] = [self._shoe.pop() for _ in range(card_count)]
        self._apply_entry(RoundStarted())
        self.undecided = list(seats) if rules.decision_wager else []
        self._advance_round()

    def apply_decision(self, is_playing: bool) -> None:
        """Decide for the first undecided seat. A folded hand is tucked and keeps its side bets."""
        seat, rules = self.undecided.pop(0), self._rules
        if is_playing and rules.decision_wager:
            amount = rules.get_decision_amount(self._group_bets_by_seat()[seat]) or 0
            self._apply_entry(WagerEntered(ZoneKey(seat, rules.decision_wager), amount))
        self._advance_round()

    def draw_card(self) -> None:
        """Deal one card to the side named by `next_draw`."""
        zone = DEALER_ZONE if self.next_draw == "dealer" else SHARED_ZONE
        self.dealt[zone].append(self._shoe.pop())
        self._advance_round()

    def _advance_round(self) -> None:
        if self.undecided:
            self._expose_hand(self.config.get_hand_zone(self.undecided[0]))
            return
        for zone in self.dealt:
            self._expose_hand(zone)
        if SHARED_ZONE in self.dealt:
            self.next_draw = self._rules.get_next_draw(
                self.dealt[DEALER_ZONE], self.dealt[SHARED_ZONE]
            )
        if self.next_draw:
            return
        for seat in self.session.report.active_seats:
            if seat.result:
                self.bankroll += sum(seat.result.net.values())
                self._apply_entry(PayoutApproved(seat.seat.number, seat.result.payout))
        self._apply_entry(RoundEnded())

    def deal_drill_round(self) -> None:
        """Deal random bets to random seats, none of which folds. The bankroll is unchanged."""
        rng, rules, saved = self._rng, self._rules, (self.bankroll, self.bets)
        self.bets = {}
        for seat in rng.sample(self.config.seats, 1 if rules.may_share_hand else rng.randint(3, 6)):
            main = rng.choice(rules.main_wagers)
            for wager in (main, *(w for w in rules.side_wagers if rng.random() < 0.4)):
                limit = rules.get_limit(wager)
                amount = rng.choice(_DRILL_BETS) // (1 if wager == main else 5)
                self.bets[ZoneKey(seat, wager)] = min(max(amount, limit.min), limit.max)
        self.start_round()
        self.bankroll = 10**15
        self.deal_cards()
        while self.undecided:
            self.apply_decision(True)
        while self.next_draw:
            self.draw_card()
        self.bankroll, self.bets = saved
