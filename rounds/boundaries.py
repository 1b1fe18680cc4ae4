"""Decides where one round ends and the next begins. No single sign is enough.

A round ends when two of these three hold for `_CLEAR_DURATION_S`: the dealer's hand is gone, the
players' hands are gone, the wagers are gone. It ends at once when cards of another deal appear
together with one more sign. A deal that is taken back before anything is exposed or settled is
replaced by the next deal, under the same round number.
"""

from dataclasses import dataclass

from rounds.deal_detector import DEAL_WINDOW_S
from rounds.evidence import Phase, RoundEvidence
from rounds.table_config import DEALER_ZONE
from rounds.zone_status import ZoneStatus, count_cards, count_sure_cards, has_cards, is_conclusive
from vision.profile.schema import ZoneKey
from vision.readings import ZoneReading

_CLEAR_DURATION_S = 0.5
# Before the showdown an empty felt may only mean that everyone is holding their cards.
_ABANDON_TIMEOUT_S = 20.0
_MIN_SIGN_COUNT = 2


@dataclass(frozen=True)
class Boundary:
    is_discarded: bool = False  # the deal was taken back, and is not a round
    is_in_gap: bool = False  # the round ended during an interruption
    dealt_zones: tuple[ZoneKey, ...] = ()  # these hold cards of the next round
    is_deal_observed: bool = False  # the first of those cards was seen to arrive


class BoundaryDetector:
    def __init__(self, evidence: RoundEvidence) -> None:
        self._evidence = evidence
        self.is_withdrawn = False  # every card is gone, and no hand was exposed
        self.is_in_play = False  # a hand was shown, chips were taken, or an entry or alert was made
        self._new_deal_zones: dict[ZoneKey, float] = {}  # when their cards were first seen
        self._emptied_zones: set[ZoneKey] = set()
        self._replaced_spots: set[ZoneKey] = set()
        self._zones_after_gap: set[ZoneKey] = set()
        self._exposed_before_gap: set[ZoneKey] = set()
        self._were_players_finished = self._was_dealer_emptied_in_gap = False
        self._signs_since_s: float | None = None
        self._timeout_s = 0.0

    @property
    def has_exposure(self) -> bool:
        """A single card that is face up may be a burn card, or a card that flashed."""
        evidence = self._evidence
        zones = (DEALER_ZONE, *evidence.list_player_zones())
        is_showdown = evidence.phase == Phase.SHOWDOWN or not evidence.config.rules.decision_wager
        return is_showdown and any(len(evidence.hands[zone].cards) > 1 for zone in zones)

    @property
    def dealt_hand_count(self) -> int:
        return len(self._list_dealt())

    def was_exposed_before_gap(self, zone: ZoneKey) -> bool:
        return zone in self._exposed_before_gap

    def check_cards(self, zone: ZoneKey, before: ZoneStatus, time_s: float) -> Boundary | None:
        """Call before a new reading reaches the hand. `before` is the zone's earlier status."""
        evidence, reading = self._evidence, self._evidence.zones[zone].reading
        assert reading
        is_after_gap = before.is_after_gap and is_conclusive(reading) and not evidence.is_same_round
        if is_after_gap:
            self._zones_after_gap.add(zone)
        if zone == DEALER_ZONE and (boundary := self._check_dealer_after_gap(before, reading)):
            return boundary
        if not has_cards(reading):
            if evidence.zones[zone].is_empty:
                self._new_deal_zones.pop(zone, None)
            return None
        if self.is_withdrawn and self._is_redeal(reading):
            return self._build_withdrawn_boundary((zone,))
        if zone in self._new_deal_zones or not self._is_new_deal(zone, reading, is_after_gap):
            return None
        self._new_deal_zones[zone] = time_s
        if not is_after_gap and self._count_signs() < _MIN_SIGN_COUNT:
            return None
        is_timely = time_s - min(self._new_deal_zones.values()) <= DEAL_WINDOW_S
        has_arrival = not self._emptied_zones.isdisjoint(self._new_deal_zones)
        may_have_begun_in_gap = is_after_gap or any(
            (other := evidence.zones[each].reading) and other.face_down
            for each in self._zones_after_gap - {zone}
        )
        return Boundary(
            is_discarded=not (evidence.is_deal_confirmed or evidence.zones[DEALER_ZONE].had_gap),
            is_in_gap=is_after_gap or self._was_dealer_emptied_in_gap,
            dealt_zones=self._list_dealt_zones(is_after_gap),
            is_deal_observed=is_timely and has_arrival and not may_have_begun_in_gap,
        )

    def _check_dealer_after_gap(self, before: ZoneStatus, reading: ZoneReading) -> Boundary | None:
        """The dealer's box is empty after a gap if the round ended, or while the hand is turned."""
        if not is_conclusive(reading):
            return None
        was_emptied = self._was_dealer_emptied_in_gap
        self._was_dealer_emptied_in_gap = not has_cards(reading) and (
            before.is_after_gap or was_emptied
        )
        if self._was_dealer_emptied_in_gap and DEALER_ZONE in self._exposed_before_gap:
            return Boundary(is_in_gap=True, dealt_zones=self._list_dealt_zones(True))
        if was_emptied and before.was_dealt and reading.face_down and not reading.cards:
            dealt_zones = {*self._list_dealt_zones(True), DEALER_ZONE}
            return Boundary(is_in_gap=True, dealt_zones=tuple(sorted(dealt_zones, key=str)))
        return None

    def check_wager(self, zone: ZoneKey) -> Boundary | None:
        """Call with a spot's first unobstructed reading after an interruption."""
        evidence, wager = self._evidence, self._evidence.wagers[zone]
        is_payout_possible = wager.amount and evidence.hands[DEALER_ZONE].cards
        reading = evidence.zones[zone].reading
        if is_payout_possible or not (reading and wager.is_replaced(reading)):
            return None
        self._replaced_spots.add(zone)
        stakes = {wager.zone for wager in evidence.list_stakes(evidence.config.seats)}
        if len(self._replaced_spots) < _MIN_SIGN_COUNT and stakes != self._replaced_spots:
            return None
        return Boundary(is_in_gap=True, dealt_zones=self._list_dealt_zones(True))

    def update_signs(self, time_s: float) -> None:
        """Call after each reading has been applied."""
        evidence = self._evidence
        for zone, seats in evidence.hand_seats.items():
            # Before the showdown, players pick their cards up and put them down again.
            is_finished = self.has_exposure or all(map(evidence.is_seat_cleared, seats))
            if (
                evidence.zones[zone].is_empty
                and is_finished
                and not evidence.is_awaiting_hand(zone)
            ):
                self._emptied_zones.add(zone)
        self.is_in_play |= any(len(evidence.hands[zone].cards) > 1 for zone in evidence.hand_seats)
        observed = [z for z in evidence.list_player_zones() if not evidence.zones[z].is_blind]
        self._were_players_finished = self.has_exposure and self._emptied_zones >= set(observed)
        statuses = [evidence.zones[zone] for zone in self._list_dealt()]
        are_cards_gone = bool(statuses) and all(status.is_empty for status in statuses)
        self.is_withdrawn = are_cards_gone and not self.has_exposure
        timeout_s = self._get_timeout_s()
        if timeout_s is None or timeout_s != self._timeout_s or self._signs_since_s is None:
            self._signs_since_s = None if timeout_s is None else time_s
        self._timeout_s = timeout_s or 0.0

    def check_time(self, time_s: float) -> Boundary | None:
        if self._signs_since_s is None or time_s - self._signs_since_s < self._timeout_s:
            return None
        if self.is_withdrawn and len(self._list_dealt()) < _MIN_SIGN_COUNT:
            return self._build_withdrawn_boundary(())
        return Boundary(is_in_gap=self._was_dealer_emptied_in_gap)

    def _list_dealt(self) -> list[ZoneKey]:
        zones = (DEALER_ZONE, *self._evidence.list_player_zones())
        return [zone for zone in zones if self._evidence.zones[zone].was_dealt]

    def _get_timeout_s(self) -> float | None:
        """How long the present signs must last to end the round; None if they cannot."""
        evidence, dealer = self._evidence, self._evidence.zones[DEALER_ZONE]
        are_wagers_gone = evidence.are_wagers_cleared
        if dealer.is_after_gap:
            is_idle = are_wagers_gone and evidence.are_player_zones_empty
            return _ABANDON_TIMEOUT_S if is_idle else None
        if not self.has_exposure:
            if not (self.is_withdrawn and evidence.is_dealer_zone_empty):
                return None
            is_burn_card = self._list_dealt() == [DEALER_ZONE]
            is_over = (
                self._was_dealer_emptied_in_gap
                or (self.is_in_play and (are_wagers_gone or evidence.phase == Phase.SHOWDOWN))
                or (is_burn_card and not self.is_in_play)
            )
            return _CLEAR_DURATION_S if is_over else _ABANDON_TIMEOUT_S
        is_awaiting = any(map(evidence.is_awaiting_hand, evidence.hand_seats))
        shows_cards = bool(dealer.reading and dealer.reading.cards)
        is_unobstructed = bool(dealer.reading and dealer.reading.is_unobstructed)
        # A hand that was exposed early may be turned face down again, and play goes on.
        is_dealer_gone = (
            is_unobstructed and not shows_cards and (dealer.is_empty or not is_awaiting)
        )
        is_dealer_read = evidence.hands[DEALER_ZONE].is_confirmed or not shows_cards
        sign_count = is_dealer_gone + evidence.are_player_zones_empty + are_wagers_gone
        return _CLEAR_DURATION_S if is_dealer_read and sign_count >= _MIN_SIGN_COUNT else None

    def _is_redeal(self, reading: ZoneReading) -> bool:
        """A hand that returns face up was only lifted to be turned over."""
        evidence = self._evidence
        was_face_up = any(hand.cards for hand in evidence.hands.values())
        if evidence.config.rules.has_draws and (was_face_up or len(reading.cards) <= 1):
            return True
        # Where players pick their cards up, only the dealer's box shows that all were taken back.
        is_taken_back = evidence.zones[DEALER_ZONE].was_dealt or (
            evidence.is_dealer_zone_empty and not evidence.config.rules.decision_wager
        )
        return is_taken_back and not reading.cards

    def _build_withdrawn_boundary(self, dealt_zones: tuple[ZoneKey, ...]) -> Boundary:
        evidence, is_in_gap = self._evidence, self._was_dealer_emptied_in_gap
        may_have_folded = evidence.config.rules.decision_wager and evidence.are_wagers_cleared
        is_round = is_in_gap or (
            evidence.is_deal_confirmed and (self.is_in_play or may_have_folded)
        )
        return Boundary(not is_round, is_in_gap, dealt_zones, is_deal_observed=True)

    def _is_new_deal(self, zone: ZoneKey, reading: ZoneReading, is_after_gap: bool) -> bool:
        """Whether the cards in `reading` cannot be this round's, unless they were switched."""
        evidence, hand = self._evidence, self._evidence.hands[zone]
        if not reading.cards:
            was_exposed = is_after_gap and len(hand.cards) > 1 and evidence.phase == Phase.SHOWDOWN
            return zone in self._emptied_zones or (
                was_exposed and not evidence.is_dealer_hand_visible
            )
        if zone != DEALER_ZONE and evidence.is_dealer_hand_visible:
            # With draws, the first card of a deal arrives face up.
            is_first_card = evidence.config.rules.has_draws and len(reading.cards) == 1
            return is_first_card and zone in self._emptied_zones and hand.is_other_hand(reading)
        if is_after_gap and evidence.config.rules.has_draws:
            missing_cards = count_sure_cards(hand.cards) - count_cards(reading.cards)
            return bool(missing_cards and hand.find_unexpected_cards(reading))
        # Two hands can share cards by chance, but so does a hand in which one card was switched.
        return hand.is_other_hand(reading, len(reading.cards) // 2 if is_after_gap else 0)

    def _count_signs(self) -> int:
        evidence, dealer = self._evidence, self._evidence.zones[DEALER_ZONE]
        readings = [evidence.zones[zone].reading for zone in self._new_deal_zones]
        other_hand_count = sum(bool(reading and reading.cards) for reading in readings)
        is_dealer_gone = dealer.is_empty or bool(
            self.has_exposure and dealer.is_visible and dealer.reading and not dealer.reading.cards
        )
        return (
            other_hand_count
            + (other_hand_count < len(readings))  # new backs, in any number of zones
            + (is_dealer_gone or dealer.is_blind)
            + self._were_players_finished
            + evidence.are_wagers_cleared
        )

    def _list_dealt_zones(self, is_after_gap: bool) -> tuple[ZoneKey, ...]:
        """Return the zones whose current cards are not those that this round exposed there."""

        def is_dealt(zone: ZoneKey) -> bool:
            status, hand = self._evidence.zones[zone], self._evidence.hands[zone]
            if status.is_after_gap or not (status.reading and has_cards(status.reading)):
                return False
            was_exposed = zone in self._exposed_before_gap and status.reading.cards
            is_new = is_after_gap and zone in self._zones_after_gap and not was_exposed
            has_new_cards = bool(hand.cards and hand.find_unexpected_cards(status.reading))
            return is_new or has_new_cards or zone in self._new_deal_zones

        return tuple(filter(is_dealt, self._evidence.hands))

    def start_gap(self) -> None:
        self._zones_after_gap.clear()
        self._replaced_spots.clear()
        self._exposed_before_gap = {z for z, hand in self._evidence.hands.items() if hand.cards}
        self._signs_since_s = None
