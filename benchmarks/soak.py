"""Runs `deal` over real RTSP while injecting faults at random, and checks what it stored."""

import argparse
import json
import os
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import tomli_w

from benchmarks.scripted import build_scripted_config
from benchmarks.servers import PASSWORD, PostgresServer, RtspServer
from benchmarks.soak_faults import FaultInjector, SupervisedTable, wait_until
from benchmarks.soak_table import write_barcode_video
from ledger.data_directory import DataDirectory
from ledger.repository import RoundRepository
from ledger.search import RoundQuery
from ledger.store import Ledger
from ledger.users import Role, User
from ledger.verification import verify_directory

_REVIEWER = User("benchmark", Role.SURVEILLANCE)
_PROCESS_FAULTS = "kill", "hang"


def _start_floor(stack: ExitStack, data: Path) -> tuple[PostgresServer, Callable[[], dict]]:
    """Enrol the table. The function returned ingests its events, and counts what is missing."""
    from service.floor.central_schema import enrol_station, initialize_database
    from service.floor.connection import parse_server_url
    from service.floor.forwarder import Forwarder
    from service.floor.ingestion import IngestionService
    from service.floor.repository import FloorRepository

    database = stack.enter_context(PostgresServer())
    initialize_database(url := parse_server_url(f"{database.url}/floor"))
    centre = stack.enter_context(Ledger(DataDirectory(data.with_name("centre"))))
    enrol_station(url, centre, "centre", None)
    with Ledger(DataDirectory(data)) as ledger:
        enrol_station(url, ledger, "table", None)

    def compare_with_centre() -> dict:
        with Ledger(DataDirectory(data)) as ledger:
            with Forwarder(ledger):
                local = list(RoundRepository(ledger, _REVIEWER).iterate_records(RoundQuery()))
            service = IngestionService(centre)
            while service.check_events():
                pass
        repository = FloorRepository(centre, _REVIEWER, service.engine)
        central = {record["id"]: record for record in repository.iterate_records(RoundQuery())}
        service.engine.dispose()
        return {"rounds_missing_at_centre": sum(central.get(r["id"]) != r for r in local)}

    return database, compare_with_centre


def _check_data(data: Path, announced: list[dict]) -> dict[str, object]:
    with Ledger(DataDirectory(data)) as ledger:
        records = RoundRepository(ledger, _REVIEWER).iterate_records(RoundQuery())
        stored = {record["id"]: record for record in records}
        has_deleted = any(map(ledger.get_latest_event, ("deleted", "images_deleted")))
    files = (path for path in data.parent.rglob("*") if path.is_file() and path.suffix != ".yml")
    return {
        "rounds_announced": len(announced),
        "rounds_lost": sum(stored.get(record["id"]) != record for record in announced),
        "rounds_doubled": len(announced) - len({record["id"] for record in announced}),
        "verify_errors": verify_directory(data).errors,
        "media_deleted": has_deleted,
        "password_leaked": any(PASSWORD.encode() in path.read_bytes() for path in files),
    }


def run_soak(
    work_directory: Path,
    round_count: int,
    seed: int,
    rounds_per_fault: int = 10,
    simulated_table: Path | None = None,
    has_floor: bool = True,
    fault_names: list[str] | None = None,
) -> dict[str, object]:
    """Kills and hangs come in the first half only, so that the second shows memory growth."""
    rng, data = random.Random(seed), work_directory / "data"
    if simulated_table:
        videos = sorted(simulated_table.glob("camera-*.mp4"))
        arguments = ["--table", simulated_table.absolute() / "table.toml"]
    else:
        write_barcode_video((videos := [work_directory / "barcode.mp4"])[0])
        profile = build_scripted_config().profile.model_dump(mode="json", exclude_defaults=True)
        profile["zones"] = [{k: v for k, v in z.items() if v is not None} for z in profile["zones"]]
        (work_directory / "table.toml").write_text(tomli_w.dumps(profile))
        arguments = ["--scripted", "--table", work_directory / "table.toml"]
    alarms_s, recoveries_s, memory_mb = defaultdict(list), defaultdict(list), []
    with ExitStack() as stack:
        database, compare_with_centre = _start_floor(stack, data) if has_floor else (None, dict)
        (camera := RtspServer(work_directory, videos)).start()
        stack.callback(camera.stop)
        arguments += ["--data", data, *(f"--source={url}" for url in camera.urls)]
        table = SupervisedTable(work_directory, arguments)
        try:
            injector, pending = FaultInjector(table, camera, database, data, rng), []
            wait_until(table.is_healthy, "start")
            while (done := len(table.announced)) < round_count or (pending and fault_names):
                is_first_half = done < round_count / 2 or bool(fault_names)
                names = fault_names or injector.names
                pending = pending or rng.sample(names, len(names))
                if (name := pending.pop()) in _PROCESS_FAULTS and not is_first_half:
                    continue
                alarm_s, recovery_s = injector.run_fault(name)
                alarms_s[name] += [] if alarm_s is None else [alarm_s]
                recoveries_s[name].append(recovery_s)
                for _ in range(rng.randint(rounds_per_fault // 2 + 1, rounds_per_fault)):
                    count = len(table.announced)
                    wait_until(lambda count=count: len(table.announced) > count, "further round")
                memory_bytes = table.fetch_metrics().get("process_resident_memory_bytes", 0)
                memory_mb.append((table.start_count, len(table.announced), memory_bytes / 1e6))
        finally:
            table.close()
        figures = _check_data(data, table.announced) | compare_with_centre()
    fault_counts = Counter({name: len(times) for name, times in recoveries_s.items()})
    samples = [sample[1:] for sample in memory_mb if sample[0] == table.start_count]
    later = samples[len(samples) // 2 :]
    return figures | {
        "unexpected_restarts": table.start_count
        - 1
        - sum(fault_counts[n] for n in _PROCESS_FAULTS),
        "faults": dict(fault_counts),
        "max_alarm_s": {name: round(max(times), 2) for name, times in alarms_s.items() if times},
        "max_recovery_s": {name: round(max(times), 1) for name, times in recoveries_s.items()},
        "memory_mb_by_round": {
            count: round(size, 1) for count, size in samples[:: len(samples) // 8 + 1]
        },
        "memory_growth_kb_a_round": round(
            1000 * statistics.linear_regression(*zip(*later, strict=True)).slope, 1
        )
        if len(later) > 2
        else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--rounds-per-fault", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--simulated", type=Path, metavar="DIR", help="recognise what `simulate` wrote to DIR"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new directory to work in")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (work_directory := (args.keep or Path(temporary)).absolute()).mkdir(exist_ok=True)
        os.environ["XDG_CONFIG_HOME"] = temporary
        figures = run_soak(
            work_directory, args.rounds, args.seed, args.rounds_per_fault, args.simulated
        )
    print(json.dumps({"seed": args.seed} | figures))


if __name__ == "__main__":
    main()
