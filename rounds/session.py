"""The sequence of rounds at one table."""

from collections.abc import Callable, Collection

from rounds.boundaries import Boundary
from rounds.corrections import describe_entry
from rounds.entries import Entry, RoundEnded
from rounds.events import (
    Authorization,
    EntryApplied,
    ObservationInterrupted,
    RoundEvent,
    RoundOpened,
    SystemReason,
    TimerElapsed,
)
from rounds.evidence import Phase
from rounds.report import RoundReport
from rounds.table_config import TableConfig
from rounds.tracked_round import TrackedRound
from vision.profile.schema import ZoneKey
from vision.zones.tracker import ZoneObservation

_NO_AUTHORIZATION = Authorization()
_PLAIN_BOUNDARY = Boundary()
# Stored times are rounded; a timeout that elapsed must also elapse on replay.
_REPLAY_TOLERANCE_S = 1e-4


class TableSession:
    """A finished round stays displayed, and can be corrected, until the next one is dealt."""

    def __init__(
        self,
        config: TableConfig,
        number: int = 1,
        on_event: Callable[[RoundEvent], object] = lambda _: None,
    ) -> None:
        """`on_event` is called with every input event, in order."""
        self.config, self.on_event = config, on_event
        self.observations: dict[ZoneKey, ZoneObservation] = {}
        self.moving_zones: set[ZoneKey] = set()
        self.blind_zones: set[ZoneKey] = set()
        self.time_s = 0.0
        self._last_unobstructed: dict[ZoneKey, ZoneObservation] = {}
        self._previous: TrackedRound | None = None
        self._finished: list[RoundReport] = []
        self._open_round(self._build_opening(number))

    @property
    def number(self) -> int:
        return self.current.state.number

    @property
    def displayed_round(self) -> TrackedRound:
        is_between_rounds = self.current.state.phase == Phase.BETTING
        return self._previous if is_between_rounds and self._previous else self.current

    @property
    def report(self) -> RoundReport:
        return self.displayed_round.report

    def get_round(self, number: int) -> TrackedRound | None:
        """The current round or the one before it, by its number."""
        rounds = filter(None, (self.current, self._previous))
        return next((tracked for tracked in rounds if tracked.state.number == number), None)

    def apply_observation(self, observation: ZoneObservation) -> None:
        if boundary := self._observe_zone(observation):
            self._end_round(boundary)

    def interrupt_observation(
        self,
        zones: Collection[ZoneKey] | None = None,
        since_s: float | None = None,
        is_brief: bool = False,
    ) -> None:
        """Expire the evidence of `zones` (default: all) until each of them is read again.

        `since_s` is the time of the last good frame, if that is earlier than now. `is_brief` keeps
        locked wagers sure, for an interruption that is known to be shorter than a round.
        """
        if zones is None or zones:
            keys = None if zones is None else tuple(sorted(zones, key=str))
            self._expire_zones(ObservationInterrupted(self.time_s, keys, since_s, is_brief))

    def advance_time(self, time_s: float) -> None:
        self._advance_timers(time_s)
        if boundary := self.current.state.find_timed_boundary():
            self._end_round(boundary)

    def apply_entry(
        self, number: int, entry: Entry, authorization: Authorization = _NO_AUTHORIZATION
    ) -> None:
        if tracked := self.get_round(number):
            applied = EntryApplied(
                self.time_s, number, entry, authorization, *describe_entry(tracked.report, entry)
            )
            self.on_event(applied)
            tracked.apply_entry(applied)
            if tracked is self._previous:
                self._finished.append(tracked.report)
            elif tracked.state.phase == Phase.OVER:
                self._open_next_round(_PLAIN_BOUNDARY)

    def replay_event(self, event: RoundEvent) -> None:
        """Apply a stored event. Boundaries are not detected again: each one is a `RoundOpened`."""
        match event:
            case RoundOpened():
                self.observations, self._last_unobstructed = {}, {}
                for observation in event.observations:
                    self._store_observation(observation)
                self.moving_zones = set(event.moving_zones)
                self.blind_zones = set(event.blind_zones)
                self._open_round(event)
            case ZoneObservation():
                self._observe_zone(event)
            case TimerElapsed(time_s):
                self._advance_timers(time_s + _REPLAY_TOLERANCE_S)
            case ObservationInterrupted():
                self._expire_zones(event)
            case EntryApplied(time_s, number, entry, authorization):
                self._advance_timers(time_s)
                self.apply_entry(number, entry, authorization)

    def copy_with_config(self, config: TableConfig) -> TableSession:
        """A session with another config and the same observations, from the undealt round on."""
        session = TableSession(config, self.number)
        session.on_event, session.time_s = self.on_event, self.time_s
        session.replay_event(self._build_opening(self.number))
        return session

    def finish_round(self) -> None:
        """End the open round, if any, because the footage has ended."""
        if self.current.state.phase != Phase.BETTING:
            self.apply_entry(
                self.number, RoundEnded(), Authorization(reason=SystemReason.FOOTAGE_ENDED)
            )

    def take_finished(self) -> list[RoundReport]:
        """Rounds that have ended, or been corrected after their end, since the last call."""
        finished, self._finished = self._finished, []
        return finished

    def _store_observation(self, observation: ZoneObservation) -> None:
        zone = observation.zone
        if observation.reading is None:
            self.moving_zones.add(zone)
            return
        self.observations[zone] = observation
        self.moving_zones.discard(zone)
        self.blind_zones.discard(zone)
        if observation.reading.is_unobstructed:
            self._last_unobstructed[zone] = observation

    def _observe_zone(self, observation: ZoneObservation) -> Boundary | None:
        self.on_event(observation)
        self._store_observation(observation)
        return self.current.apply_observation(observation)

    def _expire_zones(self, interruption: ObservationInterrupted) -> None:
        self.on_event(interruption)
        zones = self.config.zones if interruption.zones is None else interruption.zones
        self.moving_zones.update(zones)
        self.blind_zones.update(zones)
        self.current.expire_evidence(interruption)

    def _advance_timers(self, time_s: float) -> None:
        self.time_s = time_s
        if self.current.advance_time(time_s):
            self.on_event(TimerElapsed(time_s))

    def _build_opening(self, number: int, boundary: Boundary = _PLAIN_BOUNDARY) -> RoundOpened:
        # What an arm now covers is still there.
        occluded = (
            observation
            for zone, observation in self._last_unobstructed.items()
            if observation is not self.observations[zone] and zone not in boundary.dealt_zones
        )
        return RoundOpened(
            number,
            (*occluded, *self.observations.values()),
            tuple(sorted(self.moving_zones, key=str)),
            tuple(sorted(self.blind_zones, key=str)),
            boundary.dealt_zones,
            boundary.is_deal_observed,
        )

    def _open_round(self, opened: RoundOpened) -> None:
        self.on_event(opened)
        self.current = TrackedRound(self.config, opened)

    def _end_round(self, boundary: Boundary) -> None:
        self.current.end_round(boundary)
        self._open_next_round(boundary)

    def _open_next_round(self, boundary: Boundary) -> None:
        ended = self.current
        if is_round := ended.report.is_round and not boundary.is_discarded:
            self._previous = ended
            self._finished.append(ended.report)
        self._open_round(self._build_opening(ended.state.number + is_round, boundary))
