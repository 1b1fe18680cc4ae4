"""The displayable part of a round. It holds no card before the procedure exposes it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from engine.rules import Rules
from rounds.entries import Entry, PayoutApproved
from rounds.evidence import Phase
from rounds.report import HandReport, RoundReport, SeatReport, WagerReport
from rounds.review import PaymentStatus, Refund, WagerProblem
from rounds.session import TableSession
from rounds.table_config import TableConfig
from rounds.tracked_round import TrackedRound
from vision.profile.schema import ZoneKey
from vision.readings import ZoneReading

_CARD_ALERTS = "duplicate_card", "wrong_card_count", "card_switched"
# How long a finished round stays on show if the chips on the felt do not change.
RESULT_DISPLAY_S = 5.0
_UNRESOLVED_DISPLAY_S = 30.0


class CorrectionHandler(Protocol):
    def pick_card(self, hand: HandReport, index: int) -> None: ...

    def pick_wager(self, seat: SeatReport, wager: WagerReport, is_toke: bool = False) -> None: ...

    def submit_entries(self, *entries: Entry) -> None: ...


@dataclass(frozen=True, eq=False)
class TableView:
    """`readings` cover stationary zones; `wager_readings` show each wager when it was locked."""

    config: TableConfig
    report: RoundReport
    readings: Mapping[ZoneKey, ZoneReading] = field(default_factory=dict)
    wager_readings: Mapping[ZoneKey, ZoneReading] = field(default_factory=dict)
    approvals: Collection[PayoutApproved] = ()
    manual_zones: Collection[ZoneKey] = ()
    hides_answers: bool = False  # in a practice drill

    def get_missing_approval(self, seat: SeatReport) -> PayoutApproved | None:
        """Return the supervisor approval that a sure payout still needs, if any."""
        payout = seat.result.payout if seat.result and seat.sure else 0
        expected = PayoutApproved(seat.seat.number, payout)
        is_large = payout > self.config.rules.payouts.supervisor_above
        return expected if is_large and expected not in self.approvals else None

    def list_stake_chips(self, zone: ZoneKey, is_toke: bool) -> list[int]:
        """Return the value of each chip that was read in a wager or its toke."""
        reading, values = (
            self.wager_readings.get(zone, ZoneReading()),
            self.config.profile.chip_values,
        )
        stacks = reading.tokes if is_toke else reading.stacks
        return [values[chip] for stack in stacks for chip in stack.chips if chip in values]

    def get_seat(self, number: int) -> SeatReport:
        return next(seat for seat in self.report.seats if seat.seat.number == number)


def has_bet_problem(wager: WagerReport) -> bool:
    """Before the deal, an empty spot that is merely covered by an arm is no problem."""
    return wager.problem is not None and (
        wager.problem != WagerProblem.UNCERTAIN or wager.amount > 0
    )


def _conceal_hand(seat: SeatReport) -> SeatReport:
    hand = replace(
        seat.hand,
        cards=(),
        scoring_card_count=0,
        name="",
        is_readable=False,
        sure=False,
        review=None,
    )
    return replace(seat, hand=hand, review=None if seat.hand.review else seat.review)


def conceal_cards(
    report: RoundReport, rules: Rules, manual_zones: Collection[ZoneKey]
) -> RoundReport:
    """While players decide, remove their cards and the alerts that name cards."""
    if not rules.decision_wager or report.phase != Phase.DEALT:
        return report
    return replace(
        report,
        seats=tuple(s if s.hand.zone in manual_zones else _conceal_hand(s) for s in report.seats),
        alerts=tuple(alert for alert in report.alerts if alert.kind not in _CARD_ALERTS),
    )


def build_table_view(
    session: TableSession, tracked: TrackedRound, report: RoundReport
) -> TableView:
    rules = session.config.rules
    is_exposed = not rules.decision_wager or session.current.report.phase == Phase.SHOWDOWN
    readings = {
        zone: reading
        for zone, observation in session.observations.items()
        if (reading := observation.reading)
        and zone not in session.moving_zones
        and reading.is_unobstructed
        and (is_exposed or not reading.cards)
    }
    return TableView(
        session.config,
        conceal_cards(report, rules, tracked.manual_zones),
        readings,
        {zone: wager.reading for zone, wager in tracked.state.wagers.items()},
        tracked.approved_payouts,
        tracked.manual_zones,
    )


def _is_unresolved(seat: SeatReport) -> bool:
    is_short = seat.payment is not None and seat.payment.status == PaymentStatus.SHORT
    return bool(is_short or seat.review or seat.refund not in (None, Refund(0, 0)))


class RoundSelector:
    """Between rounds, chooses between the finished round and the next round's bets.

    The bets are shown once one is placed, or once chips have stayed on the felt for a while.
    Chips added at an unresolved seat may be its payout or refund, so they are no new bet. The
    dealer's own choice holds until the next deal.
    """

    def __init__(self) -> None:
        self.shows_bets = self._is_pinned = False
        self._round_number: int | None = None
        self._amounts: dict[ZoneKey, int] = {}
        self._since_s = 0.0

    def pin_view(self, shows_bets: bool) -> None:
        self.shows_bets, self._is_pinned = shows_bets, True

    def select_view(
        self, result: TableView, bets: TableView | None, time_s: float, is_in_use: bool
    ) -> TableView:
        """`is_in_use` is true while the dealer works on the displayed round."""
        if not bets:
            self._round_number, self.shows_bets, self._is_pinned = None, False, False
            return result
        amounts = {w.zone: w.amount for s in bets.report.seats for w in s.wagers if w.amount}
        if self._round_number != bets.report.number:
            self._round_number, is_in_use = bets.report.number, True
            self.shows_bets = self._is_pinned = False
        if is_in_use:
            self._amounts, self._since_s = amounts, time_s
        elif amounts and not self._is_pinned:
            unresolved = {s.seat.number for s in result.report.active_seats if _is_unresolved(s)}
            changed = {zone.seat for zone, _ in amounts.items() - self._amounts.items()}
            timeout_s = _UNRESOLVED_DISPLAY_S if unresolved else RESULT_DISPLAY_S
            self.shows_bets |= bool(changed - unresolved) or time_s - self._since_s >= timeout_s
        return bets if self.shows_bets else result
