"""One round's state, together with its entries and its cached report."""

from copy import deepcopy

from rounds.boundaries import Boundary
from rounds.entries import (
    HandEntered,
    HandKilled,
    PayoutApproved,
    RoundEnded,
    RoundStarted,
    RoundVoided,
    WagerEntered,
)
from rounds.events import EntryApplied, ObservationInterrupted, RoundOpened
from rounds.report import RoundReport
from rounds.report_builder import build_round_report, compute_refund
from rounds.state import RoundState
from rounds.table_config import DEALER_ZONE, TableConfig
from vision.profile.schema import ZoneKey
from vision.zones.tracker import ZoneObservation


def _sum_net_by_seat(report: RoundReport) -> dict[int, int]:
    return {s.seat.number: sum(s.result.net.values()) for s in report.active_seats if s.result}


def _copy_state(state: RoundState) -> RoundState:
    config = state.config
    return deepcopy(state, {id(config): config, id(config.rules): config.rules})


class TrackedRound:
    def __init__(self, config: TableConfig, opened: RoundOpened) -> None:
        self.state = RoundState(config, opened)
        self.entries: list[EntryApplied] = []
        # From the first entry on: the same round from camera observations alone.
        self._camera_only_state: RoundState | None = None
        # The round as it stood when observation resumed, in case what follows is another round.
        self._checkpoint: RoundState | None = None
        self._report: RoundReport | None = None

    @property
    def report(self) -> RoundReport:
        """The same object is returned until something changes."""
        self._report = self._report or build_round_report(self.state)
        return self._report

    @property
    def approved_payouts(self) -> set[PayoutApproved]:
        return {each.entry for each in self.entries if isinstance(each.entry, PayoutApproved)}

    @property
    def manual_zones(self) -> set[ZoneKey]:
        """The zones whose value comes from entries alone."""
        entries = (e.entry for e in self.entries if isinstance(e.entry, HandEntered | WagerEntered))
        state = self._camera_only_state or self.state
        return {
            zone
            for zone in (entry.zone for entry in entries)
            if not (state.hands[zone].cards if zone.for_cards else state.wagers[zone].sure)
        }

    def find_raised_payouts(self) -> dict[int, tuple[int, int]]:
        """For each seat whose net the entries raised: (camera-only net, entered net)."""
        if self._camera_only_state is None or self.state.void:
            return {}
        camera_only_net = _sum_net_by_seat(build_round_report(self._camera_only_state))
        return {
            seat: (camera_only_net.get(seat, 0), net)
            for seat, net in _sum_net_by_seat(self.report).items()
            if net > camera_only_net.get(seat, 0) and seat not in self.state.dead_seats
        }

    def apply_observation(self, observation: ZoneObservation) -> Boundary | None:
        state, status = self.state, self.state.zones.get(observation.zone)
        if state.is_same_round:
            self._checkpoint = None
        elif observation.reading and status and status.is_after_gap:
            self._checkpoint = self._checkpoint or _copy_state(state)
        if self._camera_only_state:
            self._camera_only_state.apply_observation(observation)
        self._report = None
        return state.apply_observation(observation)

    def expire_evidence(self, interruption: ObservationInterrupted) -> None:
        settled_seats = {seat.seat.number for seat in self.report.seats if seat.sure}
        if interruption.zones is None or DEALER_ZONE in interruption.zones:
            self._checkpoint = None
        for state in self._list_states():
            state.expire_evidence(interruption, settled_seats)
        self._report = None

    def advance_time(self, time_s: float) -> bool:
        """Advance to `time_s`. Return True if the state changed."""
        changes = [state.advance_time(time_s) for state in self._list_states()]
        self._report = None if any(changes) else self._report
        return any(changes)

    def apply_entry(self, applied: EntryApplied) -> None:
        entry = applied.entry
        self._camera_only_state = self._camera_only_state or _copy_state(self.state)
        if isinstance(entry, RoundVoided | HandKilled) and not self.state.void:
            # Chips move back from now on, so what is to be undone is fixed first.
            for seat in self.report.active_seats:
                if not seat.is_dead:
                    self.state.refunds[seat.seat.number] = compute_refund(self.state, seat)
        self.entries.append(applied)
        self.state.apply_entry(entry)
        if isinstance(entry, RoundStarted | RoundEnded):
            self._camera_only_state.apply_entry(entry)
        self._checkpoint = self._report = None

    def end_round(self, boundary: Boundary) -> None:
        if boundary.is_in_gap and self._checkpoint:
            self.state = self._checkpoint
        for state in self._list_states():
            state.end_round(boundary)
        self._checkpoint = self._report = None

    def _list_states(self) -> list[RoundState]:
        return [self.state, *filter(None, [self._camera_only_state])]
