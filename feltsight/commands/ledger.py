"""`feltsight verify`, `people` and `settings`: the commands that need only a data directory."""

import getpass
import json
import sys
from pathlib import Path

from engine.errors import InputError
from feltsight.context import open_ledger, show_progress
from ledger.keys import load_public_key
from ledger.settings import set_retention
from ledger.users import Role, UserStore

# These commands rely on the file system's permissions, so it is the system's user who acts.
_LOG_NAME = "commands"


def get_system_user() -> str:
    return f"{getpass.getuser()} (command line)"


def run_verify(path: Path, keys: list[str], as_json: bool) -> bool:
    from ledger.evidence import verify_evidence
    from ledger.verification import verify_directory

    trusted_keys = [load_public_key(key) for key in keys]
    with show_progress("Checking") as advance:
        result = (
            verify_directory(path, trusted_keys, advance)
            if path.is_dir()
            else verify_evidence(path, trusted_keys)
        )
    if as_json:
        print(json.dumps(result.to_json_object()))
    elif result.ok:
        print(f"Intact: {result.round_count} round(s) and {result.segment_count} recording(s)")
        print(f"Signed by the key {result.key}")
        if result.exported_by_key not in (None, result.key):
            print(f"Exported with the key {result.exported_by_key}")
        if result.unsealed_count:
            print(
                f"{result.unsealed_count} recording(s) still open, or cut by a crash, "
                "are not sealed yet"
            )
        if not result.is_trusted:
            print("Anyone can make a key: add --key table.pub to check that it is the table's")
    for message in result.errors:
        print(f"feltsight: {message}", file=sys.stderr)
    return result.ok


def _ask_secret(kind: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    if (secret := getpass.getpass(f"New {kind}: ")) != getpass.getpass("Once more: "):
        raise InputError("the two entries differ")
    return secret


def _ask_badge() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().strip()
    return getpass.getpass("Present the badge, or press Enter for none: ")


def run_people_add(
    data: Path | None,
    name: str,
    role_name: str,
    staff_number: str | None = None,
    has_badge: bool = False,
) -> None:
    if role_name.lower() not in list(Role):
        raise InputError(f"{role_name!r} is not a role: choose from {', '.join(Role)}")
    role = Role(role_name.lower())
    with open_ledger(data, _LOG_NAME) as ledger:
        secret, badge = _ask_secret(role.secret_kind), _ask_badge() if has_badge else None
        UserStore(ledger).save_user(get_system_user(), name, role, secret, staff_number, badge)


def run_people_remove(data: Path | None, name: str) -> None:
    with open_ledger(data, _LOG_NAME) as ledger:
        UserStore(ledger).remove_user(get_system_user(), name)


def run_people_list(data: Path | None, as_json: bool) -> None:
    with open_ledger(data, _LOG_NAME) as ledger:
        for user in UserStore(ledger).list_users():
            output: dict[str, object] = {"name": user.name, "role": user.role}
            output |= {"staff_number": user.staff_number} if user.staff_number else {}
            output |= {"badge": True} if user.has_badge else {}
            number = f" ({user.staff_number})" if user.staff_number else ""
            print(json.dumps(output) if as_json else f"{user.role:<14} {user.name}{number}")


def run_settings(
    data: Path | None, keep_days: int | None, flagged_days: int | None, as_json: bool
) -> None:
    with open_ledger(data, _LOG_NAME) as ledger:
        retention = set_retention(
            ledger, get_system_user(), keep_days=keep_days, flagged_days=flagged_days
        )
        output = {
            "data": str(ledger.directory.path),
            "public_key": str(ledger.directory.public_key),
        }
        output |= retention.model_dump()
        print(
            json.dumps(output) if as_json else "\n".join(f"{k:<13} {v}" for k, v in output.items())
        )
