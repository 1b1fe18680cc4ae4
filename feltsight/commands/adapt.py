"""`feltsight adapt`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

from sqlalchemy import select

from calibration.chip_adaptation import WagerExample, adapt_profile, score_profile
from calibration.profile_store import list_versions, restore_version, save_profile
from engine.errors import InputError
from engine.money import parse_amount
from feltsight.commands.ledger import get_system_user
from feltsight.context import open_ledger
from ledger import schema
from ledger.event_codec import decode_event
from ledger.repository import RoundRepository, StoredRound
from ledger.users import Role, User
from rounds.session import TableSession
from surveillance.annotations import extract_values, get_latest_record
from vision.profile.io import load_profile
from vision.zones.spot_view import SpotView

_MAX_ROUND_COUNT = 300
# One round in so many is held back from the fit, to measure it.
_HOLDOUT_INTERVAL = 3


def _list_reviewed_rounds(repository: RoundRepository, table_name: str) -> list[StoredRound]:
    """Return the table's newest rounds that a reviewer has corrected and signed."""
    events, rounds = schema.events.c, schema.rounds.c
    is_annotated = select(events.seq).where(
        events.reel == rounds.reel, events.number == rounds.number, events.kind == "annotation"
    )
    statement = select(rounds.reel, rounds.number).where(
        rounds.table_name == table_name, is_annotated.exists()
    )
    rows = repository.fetch_rows(statement.order_by(rounds.start_ms.desc()).limit(_MAX_ROUND_COUNT))
    return [repository.load_round(row.reel, row.number) for row in rows]


def _iterate_examples(stored_round: StoredRound) -> Iterator[WagerExample]:
    """Yield each wager's image as it was locked, with the amount that the reviewer signed."""
    config, load_image = stored_round.config, cache(stored_round.load_image)
    session = TableSession(config)
    for body, offset_s in stored_round.iterate_encoded_events():
        session.replay_event(decode_event(body, offset_s, load_image))
    tracked = session.get_round(stored_round.row.number)
    amounts = extract_values(config, get_latest_record(stored_round))
    for zone in config.profile.zones:
        wager = tracked.state.wagers.get(zone.key) if tracked else None
        if wager and wager.reading.image is not None and amounts.get(zone.key):
            view = SpotView(config.profile, zone)
            if wager.reading.image.shape[1::-1] == view.transform.size_px:
                yield WagerExample(view, wager.reading.image, parse_amount(amounts[zone.key]))


def run_adapt(table: Path, data: Path | None, as_json: bool) -> None:
    """Replace the profile only if the held-back wagers are read better with the new colours."""
    profile = load_profile(table)
    with open_ledger(data, "calibrate") as ledger:
        repository = RoundRepository(ledger, User(get_system_user(), Role.SURVEILLANCE))
        stored_rounds = _list_reviewed_rounds(repository, profile.name)
        rounds = [examples for each in stored_rounds if (examples := [*_iterate_examples(each)])]
        if len(rounds) < _HOLDOUT_INTERVAL or not profile.chips:
            raise InputError(
                f"{table}: adapting needs a profile with chips, and {_HOLDOUT_INTERVAL} rounds "
                f"of wagers corrected in `feltsight review`; {profile.name} has {len(rounds)}"
            )
        held_back = [example for examples in rounds[::_HOLDOUT_INTERVAL] for example in examples]
        fitted = [
            example for examples in rounds for example in examples if example not in held_back
        ]
        adapted = adapt_profile(profile, fitted)
        before, after = (score_profile(each, held_back) for each in (profile, adapted))
        scores = {"before": asdict(before), "after": asdict(after)}
        if is_saved := after.is_better_than(before):
            log = partial(ledger.log_action, get_system_user())
            save_profile(table, adapted, {"by": "adapt", "rounds": len(rounds)} | scores, log)
    if as_json:
        print(json.dumps({"table": str(table), "rounds": len(rounds), "saved": is_saved} | scores))
        return
    print(f"Fitted to {len(fitted)} wagers. Of {len(held_back)} wagers that were held back:")
    for label, score in ("Before", before), ("After", after):
        print(
            f"  {label}: {score.exact} exact, {score.sure_and_right} sure and right, "
            f"{score.sure_and_wrong} sure and wrong"
        )
    print(
        f"Wrote {table}. Undo with --roll-back."
        if is_saved
        else f"No gain, so {table} is unchanged."
    )


def run_roll_back(table: Path, data: Path | None) -> None:
    """Restore the newest earlier version of the profile that differs from it."""
    current = table.read_bytes() if table.is_file() else b""
    version = next((path for path in list_versions(table) if path.read_bytes() != current), None)
    if version is None:
        raise InputError(f"{table}: there is no earlier version to restore")
    with open_ledger(data, "calibrate") as ledger:
        restore_version(table, version, partial(ledger.log_action, get_system_user()))
    print(f"Restored {table} from {version}")
