"""`feltsight simulate`."""

import shutil
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_table_rules, resolve_rules_path
from simulator.session import SimulatedSession


def run_simulate(
    output_directory: Path,
    rules_name: str,
    rounds: int,
    seed: int,
    fps: int,
    cheats: bool,
    setup: bool,
    irregular: bool = False,
) -> None:
    path = resolve_rules_path(rules_name)
    rules = load_table_rules(path)
    if output_directory.exists() and any(output_directory.iterdir()):
        raise InputError(
            f"{output_directory}: not empty; give a new directory, so that nothing is overwritten"
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    rules_name = (
        path.stem
        if path in SHIPPED_RULES.values()
        else Path(shutil.copy(path, output_directory / "rules.toml")).name
    )
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Rounds", total=rounds)
        session = SimulatedSession(rules, seed, cheats, real_lenses=setup, irregular=irregular)
        if setup:
            session.write_setup_recording(output_directory, rules_name)
        session.write_recording(
            output_directory, rules_name, rounds, fps, lambda: progress.advance(task)
        )
    files = f"table.toml, {'layout.toml, ' * setup}the videos and truth.jsonl"
    print(f"Wrote {files} to {output_directory}")
