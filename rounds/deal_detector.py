"""Decides which cards start a round. A stray card, or one in an unused box, does not."""

import math
from dataclasses import dataclass

from rounds.evidence import RoundEvidence
from rounds.table_config import DEALER_ZONE
from rounds.zone_status import Leftover, ZoneStatus, has_cards
from vision.profile.schema import ZoneKey

# The cards of one deal reach the next box within this time.
DEAL_WINDOW_S = 3.0


@dataclass(frozen=True)
class _IdleCards:
    time_s: float
    earlier_leftover: Leftover
    was_arrival_observed: bool


@dataclass(frozen=True)
class DealStart:
    """`earlier_zones` already hold cards of this deal: for each, whether their arrival was seen."""

    is_lock_observed: bool
    earlier_zones: dict[ZoneKey, bool]


class DealDetector:
    """Call its methods while bets are open. `before` is the zone's status before its reading."""

    def __init__(self, evidence: RoundEvidence) -> None:
        self._evidence = evidence
        self._idle_cards: dict[ZoneKey, _IdleCards] = {}
        self._last_bet_s = -math.inf

    def check_cards(self, zone: ZoneKey, before: ZoneStatus, time_s: float) -> DealStart | None:
        """Cards that do not start the round become the zone's leftover."""
        status, dealer = self._evidence.zones[zone], self._evidence.zones[DEALER_ZONE]
        assert status.raw_reading
        if not has_cards(status.reading):
            if status.is_visible and not has_cards(status.raw_reading):
                self._idle_cards.pop(zone, None)
            return None
        if self._is_first_card(zone):
            return DealStart(before.was_observed and dealer.was_observed, self._adopt_cards(time_s))
        idle = self._idle_cards.get(zone)
        leftover = idle.earlier_leftover if idle else status.leftover
        self._idle_cards[zone] = _IdleCards(time_s, leftover, before.was_observed)
        status.set_leftover(status.leftover.include_reading(status.raw_reading))
        return None

    def check_wager(
        self, zone: ZoneKey, before: ZoneStatus, earlier_amount: int, time_s: float
    ) -> DealStart | None:
        """When watching starts in the middle of a round, its cards are read before its wagers."""
        assert zone.seat
        amount = self._evidence.wagers[zone].amount
        hand_zones = DEALER_ZONE, self._evidence.config.get_hand_zone(zone.seat)
        if before.was_observed:
            self._last_bet_s = self._last_bet_s if amount == earlier_amount else time_s
        elif amount and any(hand_zone in self._idle_cards for hand_zone in hand_zones):
            return DealStart(False, self._adopt_cards(time_s, hand_zones))
        return None

    def discard_zone(self, zone: ZoneKey) -> None:
        self._idle_cards.pop(zone, None)

    def _is_lone_dealer_card(self, zone: ZoneKey) -> bool:
        """One face-up card in the dealer's box before the deal is a burn card."""
        reading = self._evidence.zones[zone].raw_reading
        is_lone = reading is not None and len(reading.cards) == 1
        return is_lone and zone == DEALER_ZONE and not self._evidence.config.rules.has_draws

    def _is_first_card(self, zone: ZoneKey) -> bool:
        evidence, reading = self._evidence, self._evidence.zones[zone].reading
        assert reading
        if self._is_lone_dealer_card(zone) and not reading.face_down:
            return False
        if not evidence.wagers or (zone.seat is None and len(reading.cards) > 1):
            return True
        return any(
            wager.amount or wager.has_unknown_object or evidence.zones[wager.zone].is_blind
            for seat in evidence.hand_seats.get(zone, evidence.config.seats)
            for wager in evidence.seat_wagers[seat]
        )

    def _adopt_cards(self, time_s: float, zones: tuple[ZoneKey, ...] = ()) -> dict[ZoneKey, bool]:
        """Count the idle cards that belong to the deal, and those in `zones`, as this round's."""
        adopted = {}
        for zone, idle in self._idle_cards.items():
            status = self._evidence.zones[zone]
            is_hand = bool(status.raw_reading and len(status.raw_reading.cards) > 1)
            is_recent = idle.time_s >= max(time_s - DEAL_WINDOW_S, self._last_bet_s)
            is_dealt = zone in zones or (is_recent and (is_hand or idle.was_arrival_observed))
            if is_dealt and not self._is_lone_dealer_card(zone):
                status.set_leftover(idle.earlier_leftover)
                adopted[zone] = idle.was_arrival_observed
        return adopted
