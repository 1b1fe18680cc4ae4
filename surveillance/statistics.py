"""Aggregate statistics for the charts, and the CSV export."""

import codecs
import csv
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path

from sqlalchemy import Subquery, case, func, select

from engine.errors import InputError
from engine.money import format_decimal
from engine.registry import parse_rules
from engine.settings_files import open_atomic
from ledger import schema
from ledger.chain import to_local_datetime
from ledger.projection import parse_cents
from ledger.repository import RoundRepository
from ledger.search import RoundQuery
from surveillance.seat_table import compute_amount_due
from widgets.forms import ProgressCallback

_HOUR_MS = 3_600_000
_MAX_PAUSE_MS = 300_000
_MAX_BAR_COUNT = 48
_HEADINGS = (
    "table", "round", "start", "dealer", "game", "void", "dealer_cards", "seat", "cards", "wagers",
    "wagered", "outcome", "net", "due", "paid", "sure", "alerts", "corrections", "winner",
)  # fmt: skip


@dataclass(frozen=True)
class Chart:
    title: str
    series: tuple[str, ...]
    bars: dict[str, tuple[float, ...]]


@cache
def _compute_house_edges(rules_json: bytes) -> dict[str, Fraction]:
    return parse_rules(json.loads(rules_json), "the stored rules").compute_house_edges()


def select_round_durations(query: RoundQuery) -> Subquery:
    """Select the rounds that match `query`, each with its `duration_ms` of table time.

    A round lasts until the next one at its table starts, unless there is a break between them.
    """
    rounds = schema.rounds.c
    next_start_ms = func.lead(rounds.start_ms).over(
        partition_by=rounds.reel, order_by=rounds.start_ms
    )
    is_continuous = next_start_ms - rounds.end_ms <= _MAX_PAUSE_MS
    end_ms = case((is_continuous, next_start_ms), else_=rounds.end_ms)
    duration_ms = (end_ms - rounds.start_ms).label("duration_ms")
    columns = rounds.station, rounds.seq, rounds.start_ms, duration_ms
    # An import in which no round was found is stored as one with neither seats nor cards.
    is_round = (rounds.seats != 0) | (rounds.cards != 0) | rounds.void
    return select(*columns).where(*query.build_conditions(), is_round).subquery()


def compute_pace(round_count: int, duration_ms: int) -> float:
    """Return rounds an hour."""
    return round_count * _HOUR_MS / duration_ms if duration_ms else 0.0


def _build_pace_chart(repository: RoundRepository, query: RoundQuery) -> Chart:
    rounds = select_round_durations(query).c
    hour = (rounds.start_ms // _HOUR_MS).label("hour")
    sums = select(hour, func.count(), func.sum(rounds.duration_ms))
    rows = repository.fetch_rows(sums.group_by("hour").order_by("hour"))
    time_format = "%d %b %H:%M" if len(rows) <= _MAX_BAR_COUNT else "%d %b %Y"
    round_counts, durations_ms = Counter[str](), Counter[str]()
    for hour_index, round_count, duration_ms in rows:
        name = to_local_datetime(int(hour_index) * _HOUR_MS).strftime(time_format)
        round_counts[name] += round_count
        durations_ms[name] += int(duration_ms)
    bars: dict[str, tuple[float, ...]] = {
        name: (compute_pace(round_counts[name], durations_ms[name]),)
        for name in list(round_counts)[-_MAX_BAR_COUNT:]
    }
    return Chart("Rounds an hour while a table is in play", ("Rounds",), bars)


def _build_dealer_chart(repository: RoundRepository, query: RoundQuery) -> Chart:
    rounds = schema.rounds.c
    sums = select(
        rounds.dealer, func.count(), func.sum(rounds.mispays), func.sum(rounds.corrections)
    )
    rows = repository.fetch_rows(sums.where(*query.build_conditions()).group_by(rounds.dealer))
    bars = {
        f"{dealer or 'nobody'} ({count})": (
            100 * int(mispays) / count,
            100 * int(corrections) / count,
        )
        for dealer, count, mispays, corrections in rows
    }
    highest_rates = sorted(bars.items(), key=lambda bar: -sum(bar[1]))[: _MAX_BAR_COUNT // 2]
    return Chart(
        "For each 100 rounds, by dealer (rounds dealt)",
        ("Mispays", "Corrections"),
        dict(highest_rates),
    )


def _build_win_chart(repository: RoundRepository, query: RoundQuery) -> Chart:
    rounds, stakes = schema.rounds.c, schema.stakes.c
    groups = rounds.table_name, rounds.station, rounds.rules, stakes.wager
    sums = select(*groups, func.sum(stakes.staked), func.sum(stakes.net)).join_from(
        schema.rounds,
        schema.stakes,
        (stakes.reel == rounds.reel) & (stakes.number == rounds.number),
    )
    actual, expected = Counter[str](), defaultdict[str, Fraction](Fraction)
    for table, station, rules, wager, staked, net in repository.fetch_rows(
        sums.where(*query.build_conditions()).group_by(*groups)
    ):
        actual[table] -= int(net)
        # A decision wager has no edge of its own: that of the required wager covers it.
        expected[table] += int(staked) * _compute_house_edges(
            repository.read_blob(station, rules)
        ).get(wager, 0)
    lowest_tables = sorted(actual, key=lambda table: actual[table] - expected[table])[
        : _MAX_BAR_COUNT // 2
    ]
    bars = {table: (actual[table] / 100, float(expected[table]) / 100) for table in lowest_tables}
    return Chart("The house's win, by table", ("Actual", "Theoretical"), dict(bars))


def build_charts(repository: RoundRepository, query: RoundQuery) -> list[Chart]:
    return [
        build_chart(repository, query)
        for build_chart in (_build_pace_chart, _build_dealer_chart, _build_win_chart)
    ]


def _escape_cell(text: str | None) -> str:
    """Prefix an apostrophe where a spreadsheet would parse a formula, a number or a date."""
    return f"'{text}" if text and not text[0].isalpha() else text or ""


def export_csv(
    repository: RoundRepository,
    query: RoundQuery,
    path: Path,
    on_progress: ProgressCallback = lambda _: True,
) -> int:
    """Write one row per seat to `path`. Return the number of rounds."""
    repository.log_action(
        "exported rounds", file=path.name, query={k: v for k, v in vars(query).items() if v}
    )
    [(total,)] = repository.fetch_rows(
        select(func.count()).select_from(schema.rounds).where(*query.build_conditions())
    )
    count = 0
    with open_atomic(path, owner_only=True) as binary_file:
        file = codecs.getwriter("utf-8-sig")(binary_file)
        writer = csv.writer(file)
        writer.writerow(_HEADINGS)
        for record in repository.iterate_records(query):
            if not on_progress((count := count + 1) / max(total, 1)):
                raise InputError("stopped")
            table, dealer, game = (
                _escape_cell(record[key]) for key in ("table", "dealt_by", "game")
            )
            shared = [
                table,
                record["id"],
                record["start"],
                dealer,
                game,
                record["void"],
                " ".join(record["dealer"]),
            ]
            for seat in record["seats"]:
                alerts = (a["kind"] for a in record["alerts"] if a["seat"] in (None, seat["seat"]))
                wagered, net = (
                    sum(map(parse_cents, seat[part].values())) for part in ("wagers", "net")
                )
                amount_due = compute_amount_due(seat)
                amounts = ("", "") if amount_due is None else map(format_decimal, (net, amount_due))
                writer.writerow([
                        *shared, seat["seat"], " ".join(seat["cards"]),
                        "; ".join(f"{wager} {amount}" for wager, amount in seat["wagers"].items()),
                        format_decimal(wagered), seat.get("outcome"),
                        *amounts,
                        seat["paid"], seat["sure"], " ".join(alerts), len(record["corrections"]),
                        seat.get("winner"),
                    ])  # fmt: skip
    return count
