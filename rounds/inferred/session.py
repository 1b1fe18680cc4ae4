"""Frames in, inferred rounds out, for one view with no profile."""

from collections import deque
from dataclasses import replace

from engine.rules import Rules
from rounds.inferred.assembly import InferredRound, assemble_rounds, is_plausible, split_periods
from rounds.inferred.dealer import DealerLocation, elect_dealer_location, find_dealer_vote
from rounds.inferred.hands import MAX_ABSENCE_S, HandTracker, TrackedHand
from vision.geometry import Array
from vision.scene.scene_tracker import SceneTracker
from vision.video.frame import Frame

_MAX_REMEMBERED_VOTES = 20
_REPEAT_INTERVAL_S = 0.1


class InferredSession:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.scene, self._tracker = rules, SceneTracker(), HandTracker(rules)
        self._past_votes = deque[DealerLocation](maxlen=_MAX_REMEMBERED_VOTES)
        self._chosen_dealer: DealerLocation | None = None
        self._time_s = 0.0

    @property
    def is_showdown(self) -> bool:
        return any(is_plausible(self.rules, hand) for hand in self._tracker.present_hands)

    def process_frame(self, frame: Frame) -> bool:
        """Return whether any part of the frame was read."""
        self._time_s = max(self._time_s, frame.time_s)
        self._tracker.advance_time(self._time_s, self.scene.backs_px)
        if was_read := self.scene.process_frame(frame):
            self._tracker.update_hands(frame.time_s, self.scene.cards)
        return was_read

    def confirm_last_frame(self, frame: Frame) -> bool:
        """Finish reading the last frame of a source, if analysis lagged behind it."""
        repeats = (replace(frame, time_s=self._time_s + _REPEAT_INTERVAL_S) for _ in range(3))
        return sum(map(self.process_frame, repeats)) > 0

    def choose_dealer(self, point_px: Array) -> None:
        """From now on, the dealer's hand is at the hand under a point of the reference view."""
        for hand in self._tracker.present_hands:
            if hand.latest.covers_point(point_px):
                self._chosen_dealer = DealerLocation(hand.latest, True)

    def _collect_votes(self, hands: list[TrackedHand]) -> list[DealerLocation]:
        periods = split_periods(self.rules, hands)
        return [vote for period in periods if (vote := find_dealer_vote(self.rules, period))]

    def _locate_dealer(self) -> DealerLocation | None:
        votes = [*self._past_votes, *self._collect_votes(self._tracker.hands)]
        return self._chosen_dealer or elect_dealer_location(votes)

    def get_rounds(self) -> list[InferredRound]:
        """Every round that has not been taken, finished or not."""
        return assemble_rounds(self.rules, self._tracker.hands, self._locate_dealer())

    def get_current_round(self) -> InferredRound | None:
        """The hands on the felt. One whose cards were exchanged is shown as it is now."""
        hands = [
            replace(hand, reading=hand.latest, replaced=()) if hand.is_exchanged else hand
            for hand in self._tracker.present_hands
        ]
        rounds = assemble_rounds(self.rules, hands, self._locate_dealer())
        return rounds[-1] if rounds else None

    def take_finished_rounds(self) -> list[InferredRound]:
        """Remove and return the rounds whose hands have all left the felt."""
        gone = {hand for hand in self._tracker.hands if self._time_s - hand.end_s > MAX_ABSENCE_S}
        if not gone:
            return []
        rounds = self.get_rounds()
        needed = {hand for r in rounds if not gone.issuperset(r.hands) for hand in r.hands}
        finished = [r for r in rounds if needed.isdisjoint(r.hands)]
        self._past_votes += self._collect_votes([hand for r in finished for hand in r.hands])
        self._tracker.hands = [h for h in self._tracker.hands if h in needed or h not in gone]
        return finished
