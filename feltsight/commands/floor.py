"""`feltsight floor`."""

import json
import signal
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from engine.errors import InputError
from feltsight.commands.ledger import get_system_user
from feltsight.context import open_ledger, print_warning, show_progress

_STAFF_LIST_TIMEOUT_S = 3.0


def run_init(data: Path | None, url: str, archive: Path | None) -> None:
    from service.floor.central_schema import enrol_station, initialize_database
    from service.floor.connection import parse_server_url

    server = parse_server_url(url)
    with open_ledger(data, "floor") as ledger:
        initialize_database(server)
        enrol_station(server, ledger, "centre", archive)
        ledger.log_action(get_system_user(), "set up the floor", {"database": server.database})
    print("The central ledger is ready. Add people here, and keep `feltsight floor watch` running.")


def run_enrol(data: Path | None, url: str, archive: Path | None, desk: bool) -> None:
    from service.floor.central_schema import enrol_station
    from service.floor.connection import parse_server_url
    from service.floor.forwarder import Forwarder

    server = parse_server_url(url)
    with open_ledger(data, "floor") as ledger:
        settings = enrol_station(server, ledger, "desk" if desk else "table", archive)
        ledger.log_action(get_system_user(), "enrolled in a floor", {"database": server.database})
        forwarder, deadline_s = Forwarder(ledger), time.monotonic() + _STAFF_LIST_TIMEOUT_S
        while not forwarder.fetch_users_and_marks():
            if time.monotonic() > deadline_s:
                print_warning("the staff list will follow once `floor watch` runs at the centre")
                break
            time.sleep(0.3)
        print(f"Enrolled {ledger.directory.path} as the {settings.kind} {ledger.station}")
    if not archive:
        print_warning("without --archive, no video passes between this PC and the floor")


def run_watch(data: Path | None) -> None:
    from service.floor.forwarder import Forwarder
    from service.floor.ingestion import IngestionService

    stop_event = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop_event.set())
    with open_ledger(data, "floor") as ledger:
        if not ledger.directory.centre.exists():
            raise InputError(
                f"{ledger.directory.path}: not a floor's centre; "
                "`feltsight floor init` makes it one"
            )
        with Forwarder(ledger):
            IngestionService(ledger).run_loop(stop_event)


def run_status(data: Path | None, as_json: bool) -> bool:
    from service.floor.connection import ConnectionSettings
    from service.floor.repository import get_floor_health

    with open_ledger(data, "floor") as ledger:
        if (settings := ConnectionSettings.load_from(ledger.directory)).kind == "table":
            raise InputError("a table cannot see the floor: run this at a desk or at the centre")
        tables = sorted(get_floor_health(settings.create_engine()), key=lambda table: table.name)
    for table in tables:
        state = (
            f"FAULT: {table.chain_error}"
            if table.chain_error
            else "; ".join(table.alarms) or "well"
        )
        output = {
            "name": table.name,
            "station": table.station,
            "troubles": table.alarms,
            "fault": table.chain_error,
        }
        print(json.dumps(output) if as_json else f"{table.name:<24} {table.station}  {state}")
    return not any(table.chain_error for table in tables)


def run_batch(
    table: Path,
    footage: Sequence[Path],
    scheduler: str | None,
    work_directory: Path | None,
    part_s: float,
    image_directory: Path | None,
    as_json: bool,
) -> None:
    from feltsight.commands.audit import check_source_count, print_rounds, report_camera_events
    from rounds.table_config import load_table_config
    from service.floor.batch_audit import list_camera_segments, run_batch_audit, split_into_chunks
    from vision.video.footage import arrange_footage

    config = load_table_config(table)
    if any(path.is_dir() for path in footage):
        check_source_count(table, config, footage)
        cameras = list_camera_segments(footage)
    else:
        paths = [path.resolve() for path in footage]
        cameras = arrange_footage(config.profile, paths, print_warning)
    chunks = split_into_chunks(config.profile, cameras, part_s)
    work_directory = (
        work_directory or platformdirs.user_cache_path("feltsight", appauthor=False) / "audit"
    )
    with report_camera_events() as on_camera_event, show_progress("Parts") as advance:
        print_rounds(
            config,
            run_batch_audit(config, chunks, work_directory, scheduler, on_camera_event, advance),
            image_directory,
            as_json,
        )
