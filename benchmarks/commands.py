"""The other commands, at a usual size and at ten times that."""

import json
import os
import random
import tempfile
from pathlib import Path

from benchmarks.scripted import ROUND_S, build_scripted_config, generate_round
from benchmarks.search import REVIEWER
from benchmarks.timing import Figures, measure_call, measure_command
from engine.cards import DECK
from ledger.data_directory import DataDirectory
from ledger.repository import RoundRepository
from ledger.search import RoundQuery
from ledger.store import Ledger
from rounds.table_config import load_table_config
from service.table.table_service import TableService
from surveillance.evidence_export import export_evidence
from surveillance.reanalysis import reanalyse_round
from surveillance.statistics import build_charts, export_csv
from surveillance.video_import import import_footage
from widgets.application import get_application


def measure_settlement(work_directory: Path, rounds: int) -> Figures:
    wagers = {"ante": "10", "play": "10", "bonus": "5"}
    with (work_directory / "rounds.jsonl").open("w") as file:
        for _ in range(rounds):
            cards = random.sample(DECK, 28)
            seats = [
                {"seat": n, "cards": cards[7 * n : 7 * n + 7], "wagers": wagers} for n in (1, 2, 3)
            ]
            print(json.dumps({"dealer": cards[:7], "seats": seats}), file=file)
    return {
        f"settle {rounds} rounds": measure_command(
            "settle", work_directory / "rounds.jsonl", "--json"
        )[0]
    }


def measure_ledger(work_directory: Path, rounds: int) -> Figures:
    config, rng = build_scripted_config(), random.Random()
    with Ledger(DataDirectory(work_directory / f"stored-{rounds}")) as ledger:
        with TableService(ledger, config, live=False, record_video=False) as service:
            for n in range(rounds):
                for event in generate_round(config, rng, n * ROUND_S):
                    service.apply_camera_events(*event)
        repository = RoundRepository(ledger, REVIEWER)
        return {
            f"verify {rounds} rounds": measure_command("verify", ledger.directory.path)[0],
            f"reports on {rounds} rounds": measure_call(
                lambda: build_charts(repository, RoundQuery())
            )[0],
            f"CSV of {rounds} rounds": measure_call(
                lambda: export_csv(repository, RoundQuery(), work_directory / "a.csv")
            )[0],
        }


def measure_footage(work_directory: Path, rounds: int) -> Figures:
    table, seed = work_directory / f"table-{rounds}", random.randrange(10**6)
    figures = {
        f"simulate {rounds} rounds": measure_command(
            "simulate", table, "--rounds", rounds, "--seed", seed
        )[0]
    }
    with Ledger(DataDirectory(table / "data")) as ledger:
        repository, config = (
            RoundRepository(ledger, REVIEWER),
            load_table_config(table / "table.toml"),
        )
        videos = sorted(table.glob("*.mp4"))
        figures[f"import {rounds} rounds"] = measure_call(
            lambda: import_footage(repository, videos, config, 10**12)
        )[0]
        rows = repository.search_rounds(RoundQuery())
        stored_round = repository.load_round(rows[0].reel, rows[0].number)
        if rounds == 1:
            figures["re-analyse a round"] = measure_call(lambda: reanalyse_round(stored_round))[0]
            figures["export evidence"] = measure_call(
                lambda: export_evidence(stored_round, work_directory / "case.zip")
            )[0]
            figures["verify evidence"] = measure_command("verify", work_directory / "case.zip")[0]
    return figures


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    get_application()
    figures = {
        f"odds {name}": measure_command("odds", name)[0] for name in ("straights", "straight-edge")
    }
    with tempfile.TemporaryDirectory() as directory:
        for measure, usual_size in (
            (measure_settlement, 10_000),
            (measure_ledger, 40),
            (measure_footage, 1),
        ):
            for size in (usual_size, 10 * usual_size):
                figures |= measure(Path(directory), size)
    print(json.dumps({name: round(seconds, 2) for name, seconds in figures.items()}))


if __name__ == "__main__":
    main()
