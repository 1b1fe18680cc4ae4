"""The shift report (by table) and the dealer report (by dealer), as HTML."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from html import escape
from typing import NamedTuple

from sqlalchemy import func, select

from engine.errors import InputError
from engine.money import format_decimal
from engine.round_json import Record
from ledger import schema
from ledger.chain import Event, get_time_ms
from ledger.projection import MISPAY_KINDS, parse_cents
from ledger.repository import RoundRepository
from ledger.search import RoundQuery
from surveillance.documents import render_sections, render_table
from surveillance.seat_table import compute_amount_due, format_difference
from surveillance.statistics import compute_pace, select_round_durations
from surveillance.time_range import format_timestamp
from surveillance.timeline import format_alert_kind

MAX_ROUND_COUNT = 100_000
_MAX_LISTED_ROWS = 500
_NO_NAME = "nobody"


class ReportKind(StrEnum):
    SHIFT = "Shift report"
    DEALER = "Dealer report"


class Mispay(NamedTuple):
    """`amount` is the player's gain in cents, or None if the chips could not be counted."""

    seat: int
    kind: str
    amount: int | None
    detail: str


@dataclass
class RoundTotals:
    """Sums over some rounds. Amounts are cents, and void rounds add nothing to them."""

    round_count: int = 0
    duration_ms: int = 0
    wagered: int = 0
    house_win: int = 0
    void_count: int = 0
    override_count: int = 0
    mispays: list[Mispay] = field(default_factory=list)


@dataclass
class SeatTotals:
    round_count: int = 0
    duration_ms: int = 0
    wagered_round_count: int = 0
    wagered: int = 0
    net: int = 0


def _sum_cents(amounts: dict[str, str]) -> int:
    return sum(map(parse_cents, amounts.values()))


def _compute_mispay_amount(kind: str, detail: str, seat: Record) -> int | None:
    due = compute_amount_due(seat)
    if due is None:
        return None
    net = {wager: parse_cents(gain) for wager, gain in seat["net"].items()}
    if kind == "loser_not_collected":
        # Each uncollected wager has an alert of its own, which names it only in its text.
        losers = [wager for wager, gain in net.items() if gain < 0]
        named = [wager for wager in losers if wager.replace("_", " ") in detail.lower()]
        return -net[max(named, key=len)] if named else None
    if kind == "winner_collected":
        return -due - sum(parse_cents(seat["wagers"][w]) for w, gain in net.items() if gain > 0)
    return None if seat["paid"] is None else parse_cents(seat["paid"]) - due


def find_mispays(record: Record) -> Iterator[Mispay]:
    seats = {seat["seat"]: seat for seat in record["seats"]}
    for alert in record["alerts"]:
        if alert["kind"] in MISPAY_KINDS:
            seat = seats.get(alert["seat"])
            amount = _compute_mispay_amount(alert["kind"], alert["detail"], seat) if seat else None
            yield Mispay(alert["seat"], alert["kind"], amount, alert["detail"])


def _format_duration(duration_ms: int) -> str:
    minutes, seconds = divmod(round(duration_ms / 1000), 60)
    return (
        f"{minutes // 60} h {minutes % 60:02d} min"
        if minutes >= 60
        else f"{minutes} min {seconds:02d} s"
    )


def _format_mispay_amount(amount: int | None) -> str:
    return "not counted" if amount is None else format_difference(amount)


def _format_totals(name: str, totals: RoundTotals) -> list[object]:
    amounts = [mispay.amount or 0 for mispay in totals.mispays]
    return [
        name,
        totals.round_count,
        _format_duration(totals.duration_ms),
        f"{compute_pace(totals.round_count, totals.duration_ms):.1f}",
        format_decimal(totals.wagered),
        format_decimal(totals.house_win),
        len(totals.mispays),
        format_decimal(sum(amount for amount in amounts if amount > 0)),
        format_decimal(-sum(amount for amount in amounts if amount < 0)),
        totals.void_count,
        totals.override_count,
    ]


class ShiftReport:
    """Accumulates rounds. `kind` selects whether they are grouped by table or by dealer."""

    def __init__(self, kind: ReportKind) -> None:
        self.kind = kind
        self.overall = RoundTotals()
        self.groups = defaultdict[str, RoundTotals](RoundTotals)
        self.seats = defaultdict[tuple[str, int], SeatTotals](SeatTotals)
        self._mispay_rows: list[list[object]] = []
        self._override_rows: list[list[object]] = []
        self._supervisor_counts = defaultdict[str, Counter[str]](Counter)

    def add_round(self, record: Record, start_ms: int, duration_ms: int) -> None:
        table, dealer, is_void = record["table"], record["dealt_by"] or _NO_NAME, record["void"]
        identity = [format_timestamp(start_ms), table, record["id"], dealer]
        mispays = list(find_mispays(record))
        overrides = [entry for entry in record["corrections"] if entry["supervisor"]]
        settled_seats = [] if is_void else record["seats"]
        for totals in self.overall, self.groups[table if self.kind == ReportKind.SHIFT else dealer]:
            totals.round_count += 1
            totals.duration_ms += duration_ms
            totals.wagered += sum(_sum_cents(seat["wagers"]) for seat in settled_seats)
            totals.house_win -= sum(_sum_cents(seat["net"]) for seat in settled_seats)
            totals.void_count += is_void
            totals.override_count += len(overrides)
            totals.mispays += mispays
        for seat in record["seats"]:
            seat_totals = self.seats[table, seat["seat"]]
            seat_totals.round_count += 1
            seat_totals.duration_ms += duration_ms
            if seat["wagers"] and not is_void:
                seat_totals.wagered_round_count += 1
                seat_totals.wagered += _sum_cents(seat["wagers"])
                seat_totals.net += _sum_cents(seat["net"])
        self._mispay_rows += [
            [
                *identity,
                m.seat,
                format_alert_kind(m.kind),
                _format_mispay_amount(m.amount),
                m.detail,
            ]
            for m in mispays
        ]
        for entry in overrides:
            change = f"{entry['what'].capitalize()}: {entry['old']} → {entry['new']}"
            self._override_rows.append([entry["supervisor"], *identity, change, entry["reason"]])
            column = "Voids" if entry["new"] == "void" else "Other overrides"
            self._supervisor_counts[entry["supervisor"]][column] += 1

    def _render_sections(self) -> dict[str, str]:
        group_heading = "Table" if self.kind == ReportKind.SHIFT else "Dealer"
        group_rows = [_format_totals(*group) for group in sorted(self.groups.items())]
        group_rows += [_format_totals("All", self.overall)] * (len(group_rows) > 1)
        seat_rows = [
            [
                *key,
                seat.round_count,
                _format_duration(seat.duration_ms),
                format_decimal(round(seat.wagered / max(seat.wagered_round_count, 1))),
                format_decimal(seat.net),
            ]
            for key, seat in sorted(self.seats.items())
        ]
        identity, count_columns = ("Time", "Table", "Round", "Dealer"), ("Voids", "Other overrides")
        supervisor_rows = [
            [name, *(counts[column] for column in count_columns)]
            for name, counts in sorted(self._supervisor_counts.items())
        ]
        lists = {
            "Mispays": (self._mispay_rows, (*identity, "Seat", "Kind", "Amount", "Seen")),
            "Supervisors": (supervisor_rows, ("Supervisor", *count_columns)),
            "Voids and overrides": (
                sorted(self._override_rows, key=lambda row: str(row[0])),
                ("Supervisor", *identity, "Change", "Reason"),
            ),
        }
        group_headings = (
            group_heading, "Rounds", "In play", "Rounds an hour", "Wagered", "House win", "Mispays",
            "Over", "Short", "Voids", "Overrides",
        )  # fmt: skip
        sections = {f"{group_heading}s": render_table(group_rows, group_headings)}
        for heading, (rows, headings) in lists.items():
            note = f" (the first {_MAX_LISTED_ROWS} of {len(rows):,})" * (
                len(rows) > _MAX_LISTED_ROWS
            )
            sections[heading + note] = render_table(rows[:_MAX_LISTED_ROWS], headings)
        seat_headings = "Table", "Seat", "Rounds", "Time played", "Average wager", "Player's net"
        return sections | {"Seats": render_table(seat_rows, seat_headings)}

    def render_html(self, query: RoundQuery, author: str) -> str:
        now_ms = get_time_ms()
        period = (
            f"{format_timestamp(query.from_ms or 0)} to {format_timestamp(query.to_ms or now_ms)}"
        )
        filters = [name or _NO_NAME for name in (query.table, query.dealer) if name is not None]
        return (
            f"<h1>{self.kind}</h1><p>{escape(' · '.join([period, *filters]))}<br>"
            f"Made {format_timestamp(now_ms)} by {escape(author)}, from the rounds as they were "
            f"recorded at the table.</p>{render_sections(self._render_sections())}"
        )


def build_shift_report(
    repository: RoundRepository, query: RoundQuery, kind: ReportKind
) -> ShiftReport:
    """Raise InputError if more than `MAX_ROUND_COUNT` rounds match `query`."""
    counted = select(func.count()).select_from(schema.rounds).where(*query.build_conditions())
    if (round_count := repository.fetch_rows(counted)[0][0]) > MAX_ROUND_COUNT:
        raise InputError(
            f"{round_count:,} rounds match, and a report has a maximum of {MAX_ROUND_COUNT:,}. "
            "Choose a shorter time, or one table."
        )
    rounds, events, report = select_round_durations(query), schema.events.c, ShiftReport(kind)
    statement = (
        select(schema.events, rounds.c.start_ms, rounds.c.duration_ms)
        .join(rounds, (events.station == rounds.c.station) & (events.seq == rounds.c.seq))
        .order_by(rounds.c.start_ms)
    )
    with repository.engine.connect() as connection:
        rows = connection.execution_options(yield_per=500).execute(statement)
        for *event_columns, start_ms, duration_ms in rows:
            report.add_round(Event(*event_columns).details["record"], start_ms, duration_ms)
    return report
