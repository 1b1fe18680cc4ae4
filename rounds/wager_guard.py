"""Decides what a change on a spot means, from how far the round has progressed."""

from rounds.boundaries import BoundaryDetector
from rounds.evidence import Phase, RoundEvidence
from rounds.table_config import DEALER_ZONE
from rounds.wager_state import ChangePolicy
from vision.profile.schema import ZoneKey


class WagerGuard:
    def __init__(self, evidence: RoundEvidence, boundaries: BoundaryDetector) -> None:
        self._evidence, self._boundaries = evidence, boundaries
        self.may_bets_be_open = False  # the cards so far may have been a burn card or a misdeal
        self.is_released = False  # play has stopped for the whole table
        self._is_deferring = True
        self._spots_to_review: set[ZoneKey] = set()
        self._card_counts_at_removal: dict[ZoneKey, int] = {}  # of the face-up cards

    @property
    def _is_withdrawn(self) -> bool:
        """Face-down cards can be missed, but a player who has decided has been dealt some."""
        return self._boundaries.is_withdrawn and not self._evidence.has_decision

    def check_wager(self, zone: ZoneKey) -> None:
        """Apply the latest reading of the spot `zone` to its wager."""
        assert zone.seat
        evidence, boundaries = self._evidence, self._boundaries
        wager, status = evidence.wagers[zone], evidence.zones[zone]
        card_count = sum(len(hand.cards) for hand in evidence.hands.values())
        # A wager that is back before another card is shown was only lifted, or misread.
        if status.reading and self._card_counts_at_removal.get(zone) == card_count:
            wager.retract_removal(status.reading)
        was_cleared, earlier_amount = wager.is_cleared, wager.amount
        wager.apply_reading(status.reading, self._get_policy(zone), evidence.is_same_round)
        if evidence.phase == Phase.DEALT and not (wager.is_locked or earlier_amount):
            evidence.has_decision |= wager.sure and wager.amount > 0
        if status.is_visible and not self._is_deferring:
            self._spots_to_review.discard(zone)
        is_removed = bool(wager.amount) and wager.is_cleared and not was_cleared
        if is_removed and wager.alerts:
            self._card_counts_at_removal[zone] = card_count
        if is_removed and self._is_withdrawn:
            wager.mark_uncertain()  # it was collected after a fold, or taken back after a misdeal
            return
        is_required = zone.holds == evidence.config.rules.required_wager
        hand = evidence.hands[evidence.config.get_hand_zone(zone.seat)]
        if is_removed and is_required and not hand.cards:
            evidence.folded_seats.add(zone.seat)
        if evidence.is_deal_confirmed and not self._is_withdrawn:
            boundaries.is_in_play |= is_removed or evidence.has_decision or bool(wager.alerts)

    def update_deferral(self, is_resumed: bool) -> None:
        """Changes are deferred while the round may be over, and checked if it proves not to be."""
        evidence, dealer = self._evidence, self._evidence.zones[DEALER_ZONE]
        is_withdrawn, was_deferring = self._is_withdrawn, self._is_deferring
        is_dealer_gone = evidence.phase == Phase.SHOWDOWN and dealer.is_empty
        self.may_bets_be_open |= is_withdrawn and not dealer.was_dealt
        self._is_deferring = not evidence.is_manual and (
            is_withdrawn or is_dealer_gone or not evidence.is_deal_confirmed
        )
        if self._is_deferring or not (was_deferring or is_resumed):
            return
        for zone, wager in evidence.wagers.items():
            if wager.is_locked and self.may_bets_be_open and not wager.is_entered:
                wager.is_expired = True
                self._spots_to_review.add(zone)
            if wager.is_locked and evidence.zones[zone].is_visible:
                self.check_wager(zone)
        self.may_bets_be_open = False

    def _get_policy(self, zone: ZoneKey) -> ChangePolicy:
        """Until a seat's hand can be settled, its wagers must stay as they are."""
        evidence, seat, wager = self._evidence, zone.seat, self._evidence.wagers[zone]
        assert seat
        if self._is_deferring:
            return ChangePolicy.DEFER
        if zone in self._spots_to_review:
            return ChangePolicy.REVIEW
        is_finished = (wager.is_cleared and wager.amount) or evidence.is_seat_cleared(seat)
        is_released = self.is_released or evidence.are_wagers_cleared
        if is_finished or is_released or seat in evidence.dead_seats:
            return ChangePolicy.IGNORE
        hand_zone = evidence.config.get_hand_zone(seat)
        is_playing = evidence.list_stakes([seat]) or seat in evidence.dealt_seats
        is_settling = (hand_zone.seat and not is_playing) or evidence.is_hand_resolved(hand_zone)
        if is_settling and evidence.zones[zone].was_visible_at_showdown:
            return ChangePolicy.IGNORE
        if not evidence.is_same_round:
            return ChangePolicy.REVIEW
        decision = evidence.wagers.get(ZoneKey(seat, evidence.config.rules.decision_wager or ""))
        can_fold = decision is not None and not decision.amount
        if not can_fold and self._is_result_pending(hand_zone):
            return ChangePolicy.ALERT
        return ChangePolicy.ALERT_UNLESS_REMOVED

    def _is_result_pending(self, hand_zone: ZoneKey) -> bool:
        """Whether the hand surely has no result yet, as opposed to one that could not be read."""
        evidence = self._evidence
        if evidence.phase == Phase.DEALT and not evidence.is_hand_resolved(hand_zone):
            return True

        def is_unexposed(zone: ZoneKey) -> bool:
            status, hand = evidence.zones[zone], evidence.hands[zone]
            if not (status.is_visible and status.reading):
                return False
            if evidence.config.rules.has_draws:
                return len(hand.cards) < hand.sizes[0] and status.reading.is_fully_explained
            return status.reading.face_down and not hand.cards

        return is_unexposed(hand_zone) or is_unexposed(DEALER_ZONE)
