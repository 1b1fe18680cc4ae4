"""Many tables forward to a real PostgreSQL that crashes midway, while a review window watches."""

import argparse
import heapq
import json
import logging
import multiprocessing
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sqlalchemy import func, select, text

from benchmarks.scripted import ROUND_S, build_scripted_config, generate_round
from benchmarks.search import REVIEWER
from benchmarks.servers import PostgresServer
from ledger import schema
from ledger.chain import PendingEvent, compute_sha256, get_time_ms
from ledger.data_directory import DataDirectory
from ledger.repository import RoundRepository
from ledger.store import Ledger
from service.floor.central_schema import enrol_station, initialize_database, stations
from service.floor.connection import create_postgres_engine, parse_server_url
from service.floor.forwarder import Forwarder
from service.floor.repository import FloorRepository
from service.table.table_service import TableService

_TEMPLATE_COUNT, _ALERT_PROBABILITY, _PROCESS_COUNT, _OUTAGE_S = 12, 0.05, 4, 3
# After the restart the tables have a backlog; alerts raised before it is gone are counted apart.
_BACKLOG_S = 10


def play_templates(directory: Path) -> list[list[PendingEvent]]:
    """Return the events of rounds stored by a TableService. The first has an alert."""
    config, rng = build_scripted_config(), random.Random()
    with Ledger(DataDirectory(directory)) as ledger:
        with TableService(ledger, config, live=False, record_video=False) as service:
            for n in range(_TEMPLATE_COUNT):
                for moment in generate_round(config, rng, n * ROUND_S, capped=n == 0):
                    service.apply_camera_events(*moment)
        repository, rounds = RoundRepository(ledger, REVIEWER), []
        for number in range(1, _TEMPLATE_COUNT + 1):
            rounds.append([])
            for event in (stored_round := repository.load_round(ledger.station, number)).events:
                blobs = {
                    name: stored_round.read_blob(name) for name in event.details.get("blobs", ())
                }
                rounds[-1].append(PendingEvent(event.kind, event.details, blobs=blobs))
    return rounds


def _instantiate_template(
    template: list[PendingEvent], ledger: Ledger, number: int
) -> list[PendingEvent]:
    pending_events, at_ms, salt = [], get_time_ms(), os.urandom(8)
    for pending_event in template:
        body = pending_event.body
        if pending_event.kind == "round":
            record = body["record"] | {"id": number, "table": ledger.directory.path.name}
            body = body | {"record": record, "start_ms": at_ms - 3000, "end_ms": at_ms}
        blobs = {
            compute_sha256(content + salt): content + salt
            for content in pending_event.blobs.values()
        }
        pending_events.append(
            replace(
                pending_event,
                body=body,
                reel=ledger.station,
                number=number,
                blobs=blobs,
                at_ms=at_ms,
            )
        )
    return pending_events


def _run_tables(
    directories: list[Path],
    templates: list[list[PendingEvent]],
    round_s: float,
    seconds: float,
    barrier,
) -> None:
    """Each table has its own ledger, key, login and forwarder."""
    logging.disable()
    with ExitStack() as stack:
        ledgers = [
            stack.enter_context(Ledger(DataDirectory(directory))) for directory in directories
        ]
        for ledger in ledgers:
            ledger.log_action("benchmark", "opened")
            stack.enter_context(Forwarder(ledger))
        barrier.wait()
        time.sleep(8)
        start = time.monotonic()
        due = [(start + random.uniform(0, round_s), n, 1) for n in range(len(ledgers))]
        heapq.heapify(due)
        while due[0][0] < start + seconds:
            at, n, number = due[0]
            heapq.heapreplace(due, (at + round_s, n, number + 1))
            time.sleep(max(0, at - time.monotonic()))
            template = (
                templates[0]
                if random.random() < _ALERT_PROBABILITY
                else random.choice(templates[1:])
            )
            ledgers[n].append_events(*_instantiate_template(template, ledgers[n], number))
        barrier.wait()


def _count_finished_rounds(engine) -> Counter[tuple[str, int]]:
    own = schema.events.c
    ended = select(own.reel, own.number).where(
        own.kind == "round", own.body.contains('"open":false')
    )
    with engine.connect() as connection:
        return Counter(map(tuple, connection.execute(ended)))


def run_benchmark(
    work_directory: Path, server: PostgresServer, tables: int, round_s: float, seconds: float
) -> dict[str, object]:
    from surveillance.window import ReviewWindow
    from widgets.application import get_application

    initialize_database(url := parse_server_url(f"{server.url}/floor"))
    directories = [work_directory / f"Table {n}" for n in range(1, tables + 1)]
    for directory in (work_directory / "centre", *directories):
        with Ledger(DataDirectory(directory)) as ledger:
            enrol_station(url, ledger, "centre" if directory.name == "centre" else "table", None)
    desk, templates = (
        Ledger(DataDirectory(work_directory / "desk")),
        play_templates(work_directory / "templates"),
    )
    app, repository = (
        get_application(),
        FloorRepository(desk, REVIEWER, enrol_station(url, desk, "desk", None).create_engine()),
    )
    (window := ReviewWindow(repository)).show()
    watch = [
        sys.executable,
        "-m",
        "feltsight",
        "floor",
        "watch",
        "--data",
        work_directory / "centre",
    ]
    centre, processes = subprocess.Popen(watch), multiprocessing.get_context("spawn")
    barrier = processes.Barrier(_PROCESS_COUNT + 1)
    dealers = [
        processes.Process(
            target=_run_tables,
            args=(directories[n::_PROCESS_COUNT], templates, round_s, seconds, barrier),
            daemon=True,
        )
        for n in range(_PROCESS_COUNT)
    ]
    seen: dict[object, tuple[float, float]] = {}

    def poll_window(until) -> None:
        while not until():
            app.processEvents()
            for alert in window.alert_page.alerts:
                seen.setdefault((alert.reel, alert.number), (alert.at_ms / 1000, time.time()))
            time.sleep(0.02)

    try:
        for dealer in dealers:
            dealer.start()
        barrier.wait(600)
        start = time.time() + 8
        poll_window(lambda: time.time() > start + seconds / 2)
        down = time.time()
        server.stop()
        time.sleep(_OUTAGE_S)
        server.start()
        up = time.time()
        poll_window(
            lambda: (
                barrier.n_waiting == _PROCESS_COUNT
                or not all(dealer.is_alive() for dealer in dealers)
            )
        )
        dealt_s, rest = time.time() - start, time.time() + 3
        poll_window(lambda: time.time() > rest)
        barrier.wait(60)
        poll_window(lambda: not any(dealer.is_alive() for dealer in dealers))
        admin, deadline = create_postgres_engine(url), time.time() + 120
        with admin.connect() as connection:
            unchecked = select(func.count()).where(
                schema.events.c.station == stations.c.id,
                schema.events.c.seq > stations.c.checked_seq,
            )
            while connection.scalar(unchecked) and time.time() < deadline:
                time.sleep(0.5)
            searchable = set(
                map(tuple, connection.execute(select(schema.rounds.c.reel, schema.rounds.c.number)))
            )
            size = connection.scalar(text("SELECT pg_database_size('floor')"))
    finally:
        centre.terminate()
        centre.wait()
        window.close()
    dealt, central = Counter(), _count_finished_rounds(admin)
    for directory in directories:
        with Ledger(DataDirectory(directory)) as ledger:
            dealt += _count_finished_rounds(ledger.engine)
    steady = sorted(
        shown - raised
        for raised, shown in seen.values()
        if shown < down or raised > up + _BACKLOG_S
    )
    held = [
        shown - max(up, raised)
        for raised, shown in seen.values()
        if shown >= down and raised <= up + _BACKLOG_S
    ]
    return {
        "tables": tables,
        "rounds": dealt.total(),
        "rounds_a_second": round(dealt.total() / dealt_s, 1),
        "lost": sum(not (central[key] and key in searchable) for key in dealt),
        "doubled": (central - dealt).total(),
        "chain_faults": sum(bool(table.chain_error) for table in repository.get_table_health()),
        "alerts": len(seen),
        "alert_s": round(steady[-1], 2) if steady else None,
        "alert_median_s": round(steady[len(steady) // 2], 2) if steady else None,
        "alert_after_restart_s": round(max(held), 2) if held else None,
        "outage_s": round(up - down, 1),
        "database_kb_a_round": round(size / dealt.total() / 1000),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument(
        "--round-seconds", type=float, default=6, help="ten times 60 rounds an hour"
    )
    parser.add_argument("--seconds", type=float, default=72)
    args = parser.parse_args()
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with (
        tempfile.TemporaryDirectory() as work_directory,
        PostgresServer(args.tables + 50) as server,
    ):
        figures = run_benchmark(
            Path(work_directory), server, args.tables, args.round_seconds, args.seconds
        )
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
