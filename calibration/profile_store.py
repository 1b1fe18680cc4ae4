"""Atomic profile writes, with a history of replaced versions that can be restored."""

import hashlib
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import tomli_w

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, dump_rules, load_rules
from engine.rules import Rules
from engine.settings_files import write_atomic
from rounds.table_config import load_table_config
from vision.profile.io import encode_profile, load_profile
from vision.profile.schema import Profile
from vision.video.camera_secrets import protect_profile_text

AuditLogger = Callable[[str, dict[str, Any]], object]
_PASSED_ZONES_NAME = "passed-zones.txt"
_TIMESTAMP_FORMAT = "%Y-%m-%d_%H-%M-%S.%f"


def write_privately(path: Path, content: bytes) -> None:
    """Write atomically with mode 0600. Raise InputError on failure."""
    try:
        write_atomic(path, content, owner_only=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from error


def archive_file(
    table: Path, suffix: str, content: bytes, timestamp: datetime | None = None
) -> Path:
    """Write `content` to the history directory of `table`, and return its path."""
    directory = _get_history_directory(table)
    directory.mkdir(0o700, exist_ok=True)
    path = directory / f"{timestamp or datetime.now():{_TIMESTAMP_FORMAT}}{suffix}"
    write_privately(path, content)
    return path


def _get_history_directory(table: Path) -> Path:
    return table.with_name(f"{table.stem}.history")


def save_passed_zones(table: Path, fingerprints: set[str]) -> None:
    """Record which zones passed the test deal, so that a later visit can skip them."""
    directory = _get_history_directory(table)
    directory.mkdir(0o700, exist_ok=True)
    write_privately(directory / _PASSED_ZONES_NAME, "\n".join(sorted(fingerprints)).encode())


def load_passed_zones(table: Path) -> set[str]:
    path = _get_history_directory(table) / _PASSED_ZONES_NAME
    return set(path.read_text(errors="replace").split()) if path.is_file() else set()


def list_versions(table: Path) -> dict[Path, datetime]:
    """Return the replaced profiles with their modification times, newest first."""
    paths = sorted(
        _get_history_directory(table).glob("????-??-??_??-??-??.??????.toml"), reverse=True
    )
    return {path: datetime.strptime(path.stem, _TIMESTAMP_FORMAT) for path in paths}


def _dump_if_valid(table: Path) -> dict[str, Any]:
    try:
        return load_profile(table).model_dump(mode="json")
    except InputError:
        return {}


def _replace_profile(
    table: Path, content: bytes, action: str, details: dict[str, Any], log: AuditLogger
) -> None:
    before = _dump_if_valid(table)
    if table.exists():  # A profile from 0.4.0 holds the current passwords itself.
        protect_profile_text(table.read_bytes(), is_current=True)
    # A restored version's camera passwords may be outdated, so they replace no stored ones.
    content = protect_profile_text(content, is_current=action == "calibration_saved")
    if table.exists():
        modified_at = datetime.fromtimestamp(table.stat().st_mtime)
        archived = {path.read_bytes() for path in list_versions(table)}
        if (old := protect_profile_text(table.read_bytes(), False)) not in archived:
            is_timestamp_taken = modified_at in list_versions(table).values()
            archive_file(table, ".toml", old, None if is_timestamp_taken else modified_at)
    for version in list_versions(table):
        if (protected := protect_profile_text(old := version.read_bytes(), False)) != old:
            write_privately(version, protected)
    write_privately(table, content)
    after = _dump_if_valid(table)
    record = {
        "table": after.get("name"),
        "path": str(table.absolute()),
        "sha256": hashlib.sha256(content).hexdigest(),
        "changed": [key for key, value in after.items() if before.get(key) != value],
    }
    log(action, record | details)


def store_rules(table: Path, rules: Rules) -> str:
    """Return the name of shipped rules, or write `rules` beside `table` and return that name.

    The file name is a content hash, so an archived profile still finds its own rules.
    """
    if shipped := [name for name, path in SHIPPED_RULES.items() if load_rules(path) == rules]:
        return shipped[0]
    content = tomli_w.dumps(dump_rules(rules)).encode()
    path = table.with_name(f"rules-{hashlib.sha256(content).hexdigest()[:8]}.toml")
    write_privately(path, content)
    return path.name


def save_profile(table: Path, profile: Profile, details: dict[str, Any], log: AuditLogger) -> None:
    _replace_profile(table, encode_profile(profile), "calibration_saved", details, log)


def restore_version(table: Path, version: Path, log: AuditLogger) -> None:
    """Replace `table` with `version`. The current profile is archived, so this is reversible."""
    content = version.read_bytes()
    # Validate a copy in the table's directory, where its relative rules path resolves.
    with tempfile.NamedTemporaryFile(dir=table.parent, prefix=".") as temporary_file:
        temporary_file.write(content)
        temporary_file.flush()
        try:
            load_table_config(Path(temporary_file.name))
        except InputError as error:
            raise InputError(str(error).replace(temporary_file.name, str(version))) from error
    _replace_profile(table, content, "calibration_rolled_back", {"version": version.name}, log)
