"""`feltsight demo`."""

import secrets
import sys
import tempfile
from functools import partial
from pathlib import Path

from engine.registry import load_table_rules, resolve_rules_path
from feltsight.context import has_display
from feltsight.output import announce_round
from rounds.table_config import TableConfig
from vision.profile.schema import Profile
from vision.video.file_sources import throttle_to_realtime

_DEMO_FPS = 20
_HEADLESS_DEMO_ROUNDS = 3


def run_demo(
    rules_name: str,
    rounds: int | None,
    seed: int | None,
    headless: bool,
    screenshot: Path,
    as_json: bool,
) -> None:
    from dealer_ui.app import save_demo_screenshot, show_demo
    from ledger.data_directory import DataDirectory
    from ledger.store import Ledger
    from service.table.table_service import TableService
    from simulator.session import SimulatedSession

    rules = load_table_rules(resolve_rules_path(rules_name))
    session = SimulatedSession(rules, secrets.randbelow(1_000_000) if seed is None else seed)
    config = TableConfig(Profile.model_validate(session.build_profile_settings(rules_name)), rules)
    with (
        tempfile.TemporaryDirectory() as directory,
        Ledger(DataDirectory(Path(directory))) as ledger,
        TableService(
            ledger, config, partial(announce_round, as_json), record_video=False
        ) as service,
    ):
        if has_display() and not headless:
            show_demo(service, throttle_to_realtime(session.stream_frames(rounds, _DEMO_FPS)))
        else:
            stream = session.stream_frames(rounds or _HEADLESS_DEMO_ROUNDS, _DEMO_FPS)
            save_demo_screenshot(service, stream, screenshot)
            print(f"Saved a screenshot of the dealer screen to {screenshot}", file=sys.stderr)
