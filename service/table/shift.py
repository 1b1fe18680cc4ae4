"""A table's shift: whether it is open, the limits set at it, and unacknowledged alerts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import func, select

from engine.errors import InputError
from engine.messages import Message
from engine.rules import Rules, WagerLimit
from engine.settlement import Alert
from ledger import schema
from ledger.chain import PendingEvent
from rounds.evidence import Phase
from rounds.report import RoundReport
from service.table.table_service import TableService

# Older alerts leave the dealer's screen, and stay in surveillance's queue.
MAX_PENDING_ALERTS = 99


class AlertKey(NamedTuple):
    """`ordinal` tells apart a round's alerts of one kind at one seat."""

    round_number: int
    kind: str
    seat: int | None
    ordinal: int


@dataclass(frozen=True)
class ShiftTotals:
    """The rounds since the table was opened. Void rounds add nothing to the amounts, in cents."""

    round_count: int
    wagered: int
    house_net: int
    alert_count: int


def _index_alerts(round_number: int, alerts: Iterable[Alert]) -> dict[AlertKey, Alert]:
    indexed, counts = {}, Counter[tuple[str, int | None]]()
    for alert in alerts:
        ordinal = counts[alert.kind, alert.seat]
        counts[alert.kind, alert.seat] += 1
        indexed[AlertKey(round_number, alert.kind, alert.seat, ordinal)] = alert
    return indexed


class TableShift:
    """Runs on the service's thread. Its state is the ledger's latest `shift` event.

    A table is open until it is first closed. A closed table still reads and stores its rounds.
    """

    def __init__(self, service: TableService) -> None:
        self._service = service
        event = service.ledger.get_latest_event("shift")
        state = event.details if event else {}
        self.is_open: bool = state.get("open", True)
        self._first_round: int = state.get("first_round", 1)
        self._acknowledged = {AlertKey(*key) for key in state.get("acknowledged", ())}
        rules = service.session.config.rules
        limits = {w: WagerLimit.model_validate(v) for w, v in state.get("limits", {}).items()}
        # An edited rules file or profile has replaced the limits that were set at the table.
        self._limits = {
            wager: limit
            for wager, limit in limits.items()
            if wager not in rules.wagers or limit == rules.get_limit(wager)
        }
        self._alerts: dict[AlertKey, Alert] = {}
        for record in service.recent_records:
            alerts = (Alert(a["kind"], a["seat"], a["detail"]) for a in record["alerts"])
            self._alerts |= _index_alerts(record["id"], alerts)

    @property
    def pending_alerts(self) -> dict[AlertKey, Alert]:
        return {key: alert for key, alert in self._alerts.items() if key not in self._acknowledged}

    def track_alerts(self, report: RoundReport) -> None:
        """Replace the alerts of `report`'s round: one that the round withdraws needs no tap."""
        others = [item for item in self._alerts.items() if item[0].round_number != report.number]
        # Until bets close, a wrong wager can still be put right.
        own = _index_alerts(report.number, () if report.phase == Phase.BETTING else report.alerts)
        self._alerts = dict([*others, *own.items()][-MAX_PENDING_ALERTS:])
        self._acknowledged &= self._alerts.keys()

    def acknowledge_alert(self, key: AlertKey) -> None:
        if alert := self.pending_alerts.get(key):
            self._acknowledged.add(key)
            details = {"round": key.round_number, **alert.to_record()}
            self._store_action(self._service.dealer or "", "acknowledged an alert", details)

    def open_table(self, supervisor: str) -> None:
        self.is_open, self._first_round = True, self._service.session.number
        self._store_action(supervisor, "opened the table", {})

    def close_table(self, supervisor: str) -> None:
        """Also signs the dealer out."""
        self._require_between_rounds()
        totals = self.compute_totals()
        self.is_open = False
        self._service.sign_in(None)
        self._store_action(supervisor, "closed the table", {"rounds": totals.round_count})

    def compute_totals(self) -> ShiftTotals:
        ledger, rounds = self._service.ledger, schema.rounds.c
        statement = select(
            func.count(),
            func.sum(rounds.wagered).filter(~rounds.void),
            -func.sum(rounds.net).filter(~rounds.void),
            func.sum(rounds.alerts),
        ).where(rounds.reel == ledger.station, rounds.number >= self._first_round)
        with ledger.engine.connect() as connection:
            return ShiftTotals(*(int(total or 0) for total in connection.execute(statement).one()))

    def set_limits(self, limits: Mapping[str, WagerLimit], supervisor: str, reason: str) -> None:
        self._require_between_rounds()
        rules = self._service.session.config.rules
        changes = {
            wager: {"old": rules.get_limit(wager).model_dump(), "new": limit.model_dump()}
            for wager, limit in limits.items()
        }
        self._limits |= limits
        self._store_action(supervisor, "changed the limits", changes | {"reason": reason})
        self.change_game(rules)

    def change_game(self, rules: Rules) -> None:
        """Keep the supervisor's limits, so that a dealer cannot lift them by changing the game."""
        kept = {wager: limit for wager, limit in self._limits.items() if wager in rules.wagers}
        self._service.change_game(rules.model_copy(update={"limits": rules.limits | kept}))

    def _require_between_rounds(self) -> None:
        if self._service.session.current.report.phase != Phase.BETTING:
            raise InputError(Message("End the round first"))

    def _store_action(self, user_name: str, action: str, details: Mapping[str, object]) -> None:
        state = {
            "open": self.is_open,
            "first_round": self._first_round,
            "acknowledged": sorted(self._acknowledged, key=str),
            "limits": {wager: limit.model_dump() for wager, limit in self._limits.items()},
        }
        self._service.ledger.append_events(
            PendingEvent("action", {"who": user_name, "action": action, "details": details}),
            PendingEvent("shift", state),
        )
