"""The state machine of one round: betting, deal, decisions, showdown and clearing."""

from collections.abc import Collection
from copy import copy

from engine.messages import Message
from rounds.boundaries import Boundary, BoundaryDetector
from rounds.deal_detector import DEAL_WINDOW_S, DealDetector, DealStart
from rounds.draw_monitor import DrawMonitor
from rounds.entries import (
    Entry,
    HandEntered,
    HandKilled,
    RoundEnded,
    RoundStarted,
    RoundVoided,
    TokeEntered,
    WagerEntered,
)
from rounds.events import ObservationInterrupted, RoundOpened
from rounds.evidence import Phase as Phase
from rounds.evidence import RoundEvidence
from rounds.payout_monitor import PayoutMonitor, PayoutStage
from rounds.review import Refund
from rounds.table_config import DEALER_ZONE, TableConfig
from rounds.wager_guard import WagerGuard
from rounds.wager_state import ChangePolicy
from rounds.zone_status import ZoneStatus, has_cards
from vision.profile.schema import ZoneKey
from vision.zones.tracker import ZoneObservation

# No round can end and another be dealt within a shorter interruption.
MIN_ROUND_GAP_S = 10.0


class RoundState(RoundEvidence):
    def __init__(self, config: TableConfig, opened: RoundOpened) -> None:
        super().__init__(config)
        self.number, self.void = opened.number, False
        self.start_s = self.end_s = 0.0
        self.is_payment_finished = False
        self.refunds: dict[int, Refund] = {}
        self.zones_with_cards_at_showdown: set[ZoneKey] = set()
        self.unobserved_spots: set[ZoneKey] = set()  # blind when they locked
        self.payout_monitors = {
            seat: PayoutMonitor(wagers, config.profile.chip_values)
            for seat, wagers in self.seat_wagers.items()
        }
        self.draws, self._boundaries = DrawMonitor(self), BoundaryDetector(self)
        self._deal, self._guard = DealDetector(self), WagerGuard(self, self._boundaries)
        self._was_dealer_seen_unexposed = False
        self._gap_start_s = 0.0
        self._restore_table(opened)

    @property
    def is_in_progress(self) -> bool:
        return self.phase in (Phase.DEALT, Phase.SHOWDOWN)

    def apply_entry(self, entry: Entry) -> None:
        match entry:
            case RoundStarted() if self.phase == Phase.BETTING:
                self.is_manual = True
                self._start_deal(DealStart(is_lock_observed=False, earlier_zones={}), self.end_s)
            case HandEntered(zone, cards, is_complete):
                self.hands[zone].apply_entry(cards, is_complete)
                if zone == DEALER_ZONE and cards and self.phase == Phase.DEALT:
                    self._start_showdown(self.end_s)
                self.draws.has_conflict = False
                self.draws.check_draws(self.end_s, is_settling=False)
            case WagerEntered(zone, amount, is_approved):
                self.wagers[zone].apply_entry(amount, is_approved)
            case TokeEntered(zone, amount):
                self.wagers[zone].apply_toke_entry(amount)
            case RoundVoided(is_void):
                self.void = is_void
            case HandKilled(seat, is_dead):
                (self.dead_seats.add if is_dead else self.dead_seats.discard)(seat)
            case RoundEnded() if self.phase != Phase.BETTING:
                self.phase = Phase.OVER
        if self.is_in_progress:
            self.is_deal_confirmed = self._boundaries.is_in_play = True
            self._update_progress(self.end_s)

    def apply_observation(self, observation: ZoneObservation) -> Boundary | None:
        """Return a boundary if the observation shows that the next deal has begun."""
        zone, reading, time_s = observation.zone, observation.reading, observation.time_s
        if (status := self.zones.get(zone)) is None:
            return None
        before = copy(status)
        status.apply_reading(reading)
        if reading is None:
            self._apply_motion(zone, time_s)
            return None
        apply_reading = self._apply_card_reading if zone.for_cards else self._apply_spot_reading
        if boundary := apply_reading(zone, before, time_s):
            return boundary
        if self.is_in_progress:
            self._update_progress(time_s)
        return None

    def advance_time(self, time_s: float) -> bool:
        """Advance to `time_s`. Return True if the state changed."""
        self.end_s = time_s
        changes = [hand.advance_time(time_s) for hand in self.hands.values()]
        return self.draws.advance_time(time_s) or any(changes)

    def find_timed_boundary(self) -> Boundary | None:
        is_automatic = self.is_in_progress and not self.is_manual
        return self._boundaries.check_time(self.end_s) if is_automatic else None

    def end_round(self, boundary: Boundary) -> None:
        for zone in boundary.dealt_zones:
            self.hands[zone].retract_switch()
        self.is_payment_finished |= self.phase == Phase.SHOWDOWN and not boundary.is_in_gap
        self.phase = Phase.OVER

    def expire_evidence(
        self, interruption: ObservationInterrupted, settled_seats: Collection[int] = ()
    ) -> None:
        """Handle a gap in observation, in which this round may have ended and another started."""
        zones = self.config.zones if interruption.zones is None else interruption.zones
        since_s = interruption.time_s if interruption.since_s is None else interruption.since_s
        for zone in filter(self.zones.__contains__, zones):
            self.zones[zone].expire_evidence(interruption.is_brief)
            self._deal.discard_zone(zone)
            if zone.for_cards:
                self.hands[zone].apply_reading(None, since_s)
                continue
            assert zone.seat
            if self.phase == Phase.SHOWDOWN:
                self.payout_monitors[zone.seat].expire_evidence(zone)
            if not (interruption.is_brief and self.wagers[zone].is_locked):
                self.wagers[zone].expire_evidence(since_s, zone.seat in settled_seats)
        if DEALER_ZONE in zones:
            self._was_dealer_seen_unexposed &= interruption.is_brief
            if self.is_in_progress and self.is_same_round:
                self.is_same_round, self._gap_start_s = False, since_s
        self._boundaries.start_gap()

    def _restore_table(self, opened: RoundOpened) -> None:
        """Start from the zones' latest readings. Cards in them are leftovers, or `dealt_zones`."""
        dealt = [each for each in opened.observations if each.zone in opened.dealt_zones]
        for observation in opened.observations:
            zone, reading = observation.zone, observation.reading
            if zone not in opened.dealt_zones:
                if reading and zone.for_cards:
                    self.zones[zone].leftover = self.zones[zone].leftover.include_reading(reading)
                self.apply_observation(observation)
        for zone in opened.moving_zones:
            self.apply_observation(ZoneObservation(zone, 0.0, None))
        if opened.blind_zones:
            self.expire_evidence(ObservationInterrupted(0.0, opened.blind_zones))
        for zone in self.wagers.keys() & opened.blind_zones:
            self.wagers[zone].discard_amount()
        for observation in dealt:
            self.zones[observation.zone].was_observed = opened.is_deal_observed
        if dealt and not opened.is_deal_observed:
            self.zones[DEALER_ZONE].was_observed = False
        for observation in dealt:
            self.apply_observation(observation)

    def _apply_motion(self, zone: ZoneKey, time_s: float) -> None:
        if zone.for_cards:
            self.hands[zone].apply_reading(None, time_s)
            self.draws.check_draws(time_s, is_settling=False)
        else:
            self.wagers[zone].apply_reading(None, ChangePolicy.IGNORE)
            self._monitor_payout(zone)

    def _apply_spot_reading(
        self, zone: ZoneKey, before: ZoneStatus, time_s: float
    ) -> Boundary | None:
        is_in_doubt = not (self.is_same_round or self.is_manual)
        is_resuming = is_in_doubt and before.is_after_gap and self.zones[zone].is_visible
        if is_resuming and (boundary := self._boundaries.check_wager(zone)):
            return boundary
        earlier_amount = self.wagers[zone].amount
        self._guard.check_wager(zone)
        self._monitor_payout(zone)
        if self.phase == Phase.BETTING:
            self._start_deal(self._deal.check_wager(zone, before, earlier_amount, time_s), time_s)
        return None

    def _apply_card_reading(
        self, zone: ZoneKey, before: ZoneStatus, time_s: float
    ) -> Boundary | None:
        status = self.zones[zone]
        if self.phase == Phase.BETTING:
            self._guard.may_bets_be_open = zone == DEALER_ZONE
            self._start_deal(self._deal.check_cards(zone, before, time_s), time_s)
        elif not self.is_manual and (
            boundary := self._boundaries.check_cards(zone, before, time_s)
        ):
            return boundary
        if zone == DEALER_ZONE and status.is_visible and status.reading:
            self._was_dealer_seen_unexposed |= not status.reading.cards
        self._update_hand(zone, before.was_observed, time_s)
        return None

    def _update_hand(self, zone: ZoneKey, was_arrival_observed: bool, time_s: float) -> None:
        status, reading = self.zones[zone], self.zones[zone].reading
        assert reading
        status.was_dealt |= has_cards(reading)
        if zone.seat and reading.face_down and was_arrival_observed and self.phase == Phase.DEALT:
            self.dealt_seats.add(zone.seat)
        is_exposure = zone == DEALER_ZONE or (
            self.zones[DEALER_ZONE].is_blind and len(reading.cards) > 1
        )
        if reading.cards and is_exposure and self.phase == Phase.DEALT:
            self._start_showdown(time_s)
            if undecided := self._find_undecided_seats():
                detail = Message(
                    "The dealer's cards showed before seat {seats} had folded or played",
                    seats=tuple(undecided),
                )
                self.hands[zone].flag_conflict("dealer_exposed_early", detail, reading)
        self.hands[zone].apply_reading(reading, time_s)

    def _is_round_recognised(self, time_s: float) -> bool:
        """Whether what is seen after an interruption is the round that was in progress before."""
        if self._boundaries.was_exposed_before_gap(DEALER_ZONE):
            return self.is_dealer_hand_visible
        zones = DEALER_ZONE, *(wager.zone for wager in self.list_stakes(self.config.seats))
        may_be_replaced = any(
            self.zones[zone].is_blind
            or ((reading := self.zones[zone].reading) and wager.is_replaced(reading))
            for zone, wager in self.wagers.items()
        )
        return (
            time_s - self._gap_start_s < MIN_ROUND_GAP_S
            and not any(self.zones[zone].is_after_gap for zone in zones)
            and not (self.zones[DEALER_ZONE].is_empty or may_be_replaced)
        )

    def _start_deal(self, start: DealStart | None, time_s: float) -> None:
        if start:
            self.phase, self.start_s = Phase.DEALT, time_s
            self._lock_wagers(Phase.DEALT, time_s, start.is_lock_observed)
            for zone, was_arrival_observed in start.earlier_zones.items():
                self._update_hand(zone, was_arrival_observed, time_s)

    def _start_showdown(self, time_s: float) -> None:
        self.phase = Phase.SHOWDOWN
        self._lock_wagers(Phase.SHOWDOWN, time_s, self._was_dealer_seen_unexposed)
        for zone in self.wagers:
            assert zone.seat
            if self.zones[zone].is_blind:
                self.payout_monitors[zone.seat].expire_evidence(zone)
            self._monitor_payout(zone)

    def _lock_wagers(self, phase: Phase, time_s: float, is_lock_observed: bool) -> None:
        for zone, wager in self.wagers.items():
            if self.config.rules.get_lock_phase(zone.holds) == phase.value:
                wager.lock_amount(time_s, is_lock_observed)
                if self.zones[zone].is_blind:
                    self.unobserved_spots.add(zone)

    def _monitor_payout(self, zone: ZoneKey) -> None:
        assert zone.seat
        if self.phase != Phase.SHOWDOWN or self.is_payment_finished:
            return
        status, hand_status = self.zones[zone], self.zones[self.config.get_hand_zone(zone.seat)]
        if self.is_manual:
            stage = PayoutStage.PAYING
        elif self.zones[DEALER_ZONE].is_empty or not self.is_same_round:
            stage = PayoutStage.FINISHED
        else:
            stage = PayoutStage((not self.is_dealer_hand_visible) + hand_status.is_empty)
        reading = status.reading if status.is_visible else None
        self.payout_monitors[zone.seat].apply_reading(zone, reading, stage)

    def _update_progress(self, time_s: float) -> None:
        boundaries = self._boundaries
        boundaries.update_signs(time_s)
        if not self.is_deal_confirmed and time_s - self.start_s > DEAL_WINDOW_S:
            self._guard.may_bets_be_open = True  # the first card may have been a stray one
        self.is_deal_confirmed |= (
            boundaries.has_exposure or boundaries.dealt_hand_count > 1 or self.has_decision
        )
        is_resumed = not self.is_same_round and self._is_round_recognised(time_s)
        self.is_same_round |= is_resumed
        self._guard.is_released = self.void or bool(self.draws.alerts)
        self._guard.update_deferral(is_resumed)
        if self.phase == Phase.SHOWDOWN:
            self._update_showdown(time_s)

    def _update_showdown(self, time_s: float) -> None:
        is_table_empty = self.is_dealer_zone_empty and self.are_player_zones_empty
        self.is_payment_finished = is_table_empty and not self.is_manual
        for zone, status in self.zones.items():
            status.was_visible_at_showdown |= status.is_visible
            if status.is_visible and has_cards(status.reading):
                self.zones_with_cards_at_showdown.add(zone)
        for zone, seats in self.hand_seats.items():
            is_settling = any(map(self._is_seat_settling, seats))
            self.hands[zone].is_final = is_settling and not self.config.rules.has_draws
        self.draws.check_draws(time_s, any(map(self._is_seat_settling, self.config.seats)))

    def _is_seat_settling(self, seat: int) -> bool:
        """Whether chips are being paid or collected, as opposed to tampered with or misread."""
        stakes = self.list_stakes([seat])
        if not stakes or any(wager.alerts or not wager.is_lock_observed for wager in stakes):
            return False
        is_collected = any(wager.is_cleared for wager in stakes) and seat not in self.folded_seats
        is_paid = self.payout_monitors[seat].has_payment
        return is_collected or (is_paid and not any(w.alerts for w in self.seat_wagers[seat]))

    def _find_undecided_seats(self) -> list[int]:
        """Seats observed with the required wager, no decision wager, and no cards on the felt."""
        required, decision = self.config.rules.required_wager, self.config.rules.decision_wager
        if not (required and decision and self.wagers and self._was_dealer_seen_unexposed):
            return []

        def is_undecided(seat: int) -> bool:
            zones = (self.config.get_hand_zone(seat), *self.config.get_spots(seat))
            statuses = [self.zones[zone] for zone in zones]
            if not all(s.is_visible and not has_cards(s.raw_reading) for s in statuses):
                return False
            required_reading, decision_reading = (
                self.zones[ZoneKey(seat, wager)].reading for wager in (required, decision)
            )
            assert required_reading
            assert decision_reading
            # The decision wager may stand behind the required one, or beside it.
            locked_reading = self.wagers[ZoneKey(seat, required)].reading
            has_more_stacks = len(required_reading.objects) > len(locked_reading.objects)
            may_have_played = (
                decision_reading.objects or required_reading.may_occlude or has_more_stacks
            )
            return bool(required_reading.stacks) and not may_have_played

        return list(filter(is_undecided, self.config.seats))
