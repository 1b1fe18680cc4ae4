"""Searches in a very large ledger: a table's SQLite, or a floor's PostgreSQL."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import Engine, text

from benchmarks.servers import PostgresServer
from ledger import schema
from ledger.data_directory import DataDirectory
from ledger.repository import RoundRepository
from ledger.search import ANY_ALERT, RoundQuery
from ledger.store import Ledger
from ledger.users import Role, User

_START_MS, _ROUND_MS = 1_600_000_000_000, 60_000
REVIEWER = User("benchmark", Role.SURVEILLANCE)


def _build_noise_sql(salt: int) -> str:
    """SQL for 26 well-mixed bits."""
    first = f"((i * {7919 + 104729 * salt} + {salt}) % 1000003 + 1)"
    second = f"((i * {15485863 + 31 * salt}) % 999983 + 1)"
    return f"({first} * {second} / 7 % 67108864)"


def _build_bits_sql(salt: int) -> str:
    return f"({_build_noise_sql(salt)} * 67108864 + {_build_noise_sql(salt + 1)})"


def fill_tables(engine: Engine, rounds: int, tables: int) -> None:
    """Only the searchable tables, with alerts in 2% of rounds and corrections in 3%."""
    indexes = [index for table in schema.DERIVED_TABLES for index in table.indexes]
    amount = f"(500 + 100000000 / ({_build_noise_sql(5)} % 100000 + 1))"

    def seat_values(seat: int) -> str:
        """Seven cards, or fewer where two draws coincide."""
        draws = (_build_noise_sql(7 * seat + n + 1) for n in range(7))
        hand = " | ".join(f"(CAST(1 AS BIGINT) << CAST({draw} % 52 AS INT))" for draw in draws)
        return f"{hand}, {amount} / (1 + (i + {seat}) % 4)"

    statements = f"""
        WITH RECURSIVE n(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < {rounds - 1})
        INSERT INTO rounds (reel, number, station, seq, start_ms, end_ms, table_name, dealer, game, rules,
            open, void, flagged, seats, cards, amount, wagered, net, alerts, mispays, corrections,
            {", ".join(f"cards_{seat}, amount_{seat}" for seat in schema.SEATS)})
        SELECT 'reel' || i % {tables}, i / {tables}, 'reel' || i % {tables}, i / {tables},
            {_START_MS} + i * {_ROUND_MS} / {tables}, {_START_MS} + i * {_ROUND_MS} / {tables} + 30000,
            'Table ' || i % {tables}, 'dealer ' || (i % {tables} + i / {tables} / 40) % {3 * tables + 30},
            'Straights', 'rules', false, false, false, 30 * (1 + i % 2 * 3),
            {_build_bits_sql(1)} | {_build_bits_sql(3)}, {amount}, 9000, -200,
            CASE WHEN {_build_noise_sql(6)} % 50 = 0 THEN 1 ELSE 0 END, 0, CASE WHEN {_build_noise_sql(7)} % 33 = 0 THEN 1 ELSE 0 END,
            {", ".join(map(seat_values, schema.SEATS))}
        FROM n;
        INSERT INTO alerts (reel, number, kind, seat, at_ms, table_name, detail, reviewer)
        SELECT reel, number, CASE WHEN number % 997 = 0 THEN 'capping' ELSE 'overpay' END, 3, start_ms, table_name, '',
            CASE WHEN number % 100 > 0 THEN 'someone' END
        FROM rounds WHERE rules = 'rules' AND alerts > 0
    """  # noqa: E501
    with engine.begin() as connection:
        for index in indexes:
            index.drop(connection)
        for statement in statements.split(";"):
            connection.execute(text(statement))
        for index in indexes:
            index.create(connection)
    if engine.dialect.name == "postgresql":
        # A production server's autovacuum would have done this.
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))


def time_searches(repository: RoundRepository, rounds: int, tables: int) -> dict[str, float]:
    middle_ms = _START_MS + rounds // tables // 2 * _ROUND_MS
    hand = "2c", "3d", "4h", "9s", "9c", "Jd", "Kh"
    queries = {
        "newest": RoundQuery(),
        "dispute": RoundQuery(middle_ms, middle_ms + 1_800_000, "Table 0", seat=4),
        "dealer": RoundQuery(dealer="dealer 7"),
        "dealer_and_table": RoundQuery(table="Table 0", dealer="dealer 7", corrected=True),
        "common_amount": RoundQuery(least_amount=5000),
        "rare_amount": RoundQuery(least_amount=20_000_000, seat=4),
        "card_at_a_seat": RoundQuery(seat=4, cards=hand[:1]),
        "three_cards_at_a_seat": RoundQuery(seat=4, cards=hand[:3]),
        "any_alert": RoundQuery(alert=ANY_ALERT),
        "rare_alert": RoundQuery(alert="capping"),
        "absent_alert": RoundQuery(alert="pinching"),
        "corrected": RoundQuery(corrected=True, seat=6),
        "held": RoundQuery(marked="hold"),
        "whole_hand_at_a_seat": RoundQuery(seat=4, cards=hand),
    }
    work = {
        name: lambda query=query: repository.search_rounds(query) for name, query in queries.items()
    }
    work |= {
        "queue": repository.get_unreviewed_alerts,
        "dealers": lambda: repository.list_distinct_values("dealer"),
    }
    figures = {}
    for name, operation in work.items():
        times = []
        for _ in range(3):
            started = time.perf_counter()
            operation()
            times.append(1000 * (time.perf_counter() - started))
        figures[name] = round(statistics.median(times), 1)
    return figures


def measure_first_frames_ms(repository: RoundRepository, reel: str) -> list[float]:
    """From choosing the round, at each of its seats, to every camera's frame being painted."""
    from surveillance.round_page import RoundPage
    from widgets.application import get_application

    app, times = get_application(), []
    (view := RoundPage(repository)).resize(1000, 900)
    view.show()
    for seat in (None, *(seat["seat"] for seat in repository.load_round(reel, 1).record["seats"])):
        view.player.unload_clip()
        started = time.perf_counter()
        view.open_round(reel, 1, seat)
        while not (view.player.panes and all(pane.image for pane in view.player.panes)):
            app.processEvents()
            time.sleep(0.001)
        view.repaint()
        times.append(round(1000 * (time.perf_counter() - started)))
    view.player.unload_clip()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1_000_000)
    parser.add_argument(
        "--floor", type=int, metavar="TABLES", help="on PostgreSQL, with this many tables"
    )
    args = parser.parse_args()
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ledger = stack.enter_context(Ledger(DataDirectory(work / "data")))
        if args.floor:
            from service.floor.central_schema import enrol_station, initialize_database
            from service.floor.connection import create_postgres_engine, parse_server_url
            from service.floor.repository import FloorRepository

            initialize_database(
                url := parse_server_url(
                    f"{stack.enter_context(PostgresServer(durable=False)).url}/floor"
                )
            )
            fill_tables(create_postgres_engine(url), args.rounds, args.floor)
            repository = FloorRepository(
                ledger, REVIEWER, enrol_station(url, ledger, "desk", None).create_engine()
            )
            figures = {}
        else:
            for command in (
                ("simulate", work / "table", "--rounds", 1, "--seed", time.time_ns() % 10**6),
                (
                    "deal",
                    "--table",
                    work / "table" / "table.toml",
                    "--data",
                    work / "data",
                    "--headless",
                ),
            ):
                subprocess.run(
                    [sys.executable, "-m", "feltsight", *map(str, command)],
                    check=True,
                    stdout=subprocess.DEVNULL,
                )
            fill_tables(ledger.engine, args.rounds, 1)
            repository = RoundRepository(ledger, REVIEWER)
            figures = {"first_frame_ms": measure_first_frames_ms(repository, ledger.station)}
        searches = time_searches(repository, args.rounds, args.floor or 1)
        print(json.dumps({"rounds": args.rounds, "search_ms": searches} | figures))


if __name__ == "__main__":
    main()
