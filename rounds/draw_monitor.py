"""Checks the drawn cards against the drawing rules, in a game that has any."""

from engine.procedure import WRONG_DRAW, Side
from rounds.alerts import ImageAlert
from rounds.evidence import RoundEvidence
from rounds.hand_state import HandState
from rounds.table_config import DEALER_ZONE
from vision.profile.schema import ZoneKey

# A card that is due and has not arrived after this long on a still table is reported as missed.
_DRAW_TIMEOUT_S = 10.0


class DrawMonitor:
    def __init__(self, evidence: RoundEvidence) -> None:
        self._evidence, self._rules = evidence, evidence.config.rules
        self.alerts: list[ImageAlert] = []
        self.has_conflict = False  # a card was drawn wrongly, and no entry has resolved it
        self._due_since_s: float | None = None

    def get_next_draw(self) -> Side | None:
        """The side that is due a card, if the cards so far are sure and were drawn correctly."""
        for dealer, player in self._list_pairs():
            is_known = all(card.sure for card in (*dealer.cards, *player.cards))
            is_known &= dealer.is_order_known and player.is_order_known
            if is_known and not self._rules.find_draw_error(dealer.names, player.names):
                return self._rules.get_next_draw(dealer.names, player.names)
        return None

    def check_draws(self, time_s: float, is_settling: bool) -> None:
        """Call after each reading. `is_settling` once chips are paid or collected."""
        due_since_s, self._due_since_s = self._due_since_s, None
        for dealer, player in self._list_pairs():
            if self.alerts or not (dealer.is_confirmed and player.is_confirmed):
                continue
            if detail := self._rules.find_draw_error(dealer.names, player.names):
                # An occluded hand may hold the card that makes the other hand's draw correct.
                if all(self._is_current(hand) for hand in (dealer, player)):
                    self._raise_alert(detail, dealer, player)
                    self.has_conflict = True
            elif side := self._rules.get_next_draw(dealer.names, player.names):
                hand = dealer if side == "dealer" else player
                is_cleared = all(self._evidence.zones[h.zone].is_empty for h in (dealer, player))
                if not self._is_current(hand):
                    continue
                if is_settling or is_cleared:
                    self._raise_alert(self._rules.describe_missed_draw(side), dealer, player)
                else:
                    self._due_since_s = time_s if due_since_s is None else due_since_s

    def advance_time(self, time_s: float) -> bool:
        """Advance to `time_s`. Return True if that raised an alert."""
        if self._due_since_s is None or time_s - self._due_since_s < _DRAW_TIMEOUT_S:
            return False
        self.check_draws(time_s, is_settling=True)
        return True

    def _list_pairs(self) -> list[tuple[HandState, HandState]]:
        hands = self._evidence.hands
        zones: list[ZoneKey] = list(self._evidence.hand_seats) if self._rules.has_draws else []
        return [(hands[DEALER_ZONE], hands[zone]) for zone in zones]

    def _is_current(self, hand: HandState) -> bool:
        """Whether the zone of `hand` can hold no card that has not been read."""
        status = self._evidence.zones[hand.zone]
        if len(hand.cards) == hand.sizes[-1] or (hand.is_entered and not status.was_observed):
            return True
        reading = status.reading
        is_plain = reading is not None and not (reading.face_down or reading.strays)
        return status.is_visible and is_plain and not (status.is_empty and status.had_gap)

    def _raise_alert(self, detail: str, dealer: HandState, player: HandState) -> None:
        self.alerts.append(ImageAlert(WRONG_DRAW, None, detail, player.image, dealer.image))
