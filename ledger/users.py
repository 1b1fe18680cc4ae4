"""Users, roles and authentication."""

import base64
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from sqlalchemy import Connection, delete, select, text

from engine.errors import InputError
from engine.messages import Message
from ledger import schema
from ledger.chain import (
    Body,
    Event,
    PendingEvent,
    compute_sha256,
    encode_canonical_json,
    get_time_ms,
)
from ledger.database import upsert_rows
from ledger.device_key import DeviceKey, is_sealed
from ledger.store import Ledger

MAX_FAILED_ATTEMPTS = 5
LOCKOUT_MINUTES = 15
_MAX_NAME_LENGTH = 40
_PIN_DIGITS = range(4, 13)
_PASSWORD_CHARACTERS = range(8, 201)
_MAX_STAFF_NUMBER_DIGITS = 12
_BADGE_CHARACTERS = range(4, 201)
_UNKNOWN_BADGE = "(unknown badge)"
_HASHER = PasswordHasher(parallelism=1)
# Badges are compared as hashes, so these parameters must not follow the library's defaults.
_BADGE_HASHER = PasswordHasher(time_cost=3, memory_cost=65536, parallelism=1, hash_len=32)


class Role(StrEnum):
    DEALER = "dealer"
    SUPERVISOR = "supervisor"
    SURVEILLANCE = "surveillance"
    TECHNICIAN = "technician"
    ADMINISTRATOR = "administrator"

    @property
    def secret_kind(self) -> str:
        """Roles that use the touch screen have a PIN."""
        return "PIN" if self in MAY_DEAL else "password"


MAY_DEAL = Role.DEALER, Role.SUPERVISOR
MAY_OVERRIDE = (Role.SUPERVISOR,)
MAY_REVIEW = Role.SURVEILLANCE, Role.ADMINISTRATOR
MAY_CALIBRATE = Role.TECHNICIAN, Role.ADMINISTRATOR
MAY_ADMINISTER = (Role.ADMINISTRATOR,)


@dataclass(frozen=True)
class User:
    name: str
    role: Role
    staff_number: str | None = None
    has_badge: bool = False

    def require_role(self, roles: Collection[Role], purpose: str) -> None:
        if self.role not in roles:
            raise InputError(
                f"{self.name} cannot {purpose}: that takes the role {' or '.join(roles)}"
            )


def _normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _get_user_key(name: str) -> str:
    return _normalize_name(name).casefold()


def compute_fingerprint(rows: Sequence[Body]) -> str:
    """Hash the user rows. The hash is stored in the chain, so that tampering is detected."""
    return compute_sha256(
        encode_canonical_json(sorted(rows, key=lambda row: str(row["key"]))).encode()
    )


def _validate_secret(role: Role, secret: str) -> None:
    if role.secret_kind == "PIN":
        if not (secret.isascii() and secret.isdigit() and len(secret) in _PIN_DIGITS):
            raise InputError(f"a PIN is {_PIN_DIGITS[0]} to {_PIN_DIGITS[-1]} digits")
    elif len(secret) not in _PASSWORD_CHARACTERS:
        raise InputError(
            f"a password is {_PASSWORD_CHARACTERS[0]} to {_PASSWORD_CHARACTERS[-1]} characters"
        )


def select_user_rows(connection: Connection) -> list[Body]:
    """Null columns are left out, so that a row of an earlier format keeps its fingerprint."""
    rows = connection.execute(text("SELECT * FROM people ORDER BY key")).mappings()
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def _to_user(row: Body) -> User:
    return User(row["name"], Role(row["role"]), row.get("staff_number"), "badge" in row)


def _get_salt(encoded_hash: str) -> bytes:
    return base64.b64decode(encoded_hash.split("$")[-2] + "==")


class UserStore:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @property
    def is_centrally_managed(self) -> bool:
        return self._ledger.directory.floor.exists()

    @cached_property
    def _device_key(self) -> DeviceKey:
        return DeviceKey.load_or_create(self._ledger.station)

    def _get_hash(self, row: Body, column: str) -> str:
        value: str = row[column]
        return self._device_key.unseal_credential(value, row["key"]) if is_sealed(value) else value

    def get_rows(self) -> list[Body]:
        with self._ledger.engine.connect() as connection:
            return select_user_rows(connection)

    def list_users(self, roles: Collection[Role] = tuple(Role)) -> list[User]:
        return [_to_user(row) for row in self.get_rows() if row["role"] in roles]

    def save_user(
        self,
        actor: str,
        name: str,
        role: Role,
        secret: str,
        staff_number: str | None = None,
        badge: str | None = None,
    ) -> User:
        """Add a user, or replace the role and secret of one, which also ends a lockout.

        For `staff_number` and `badge`, None keeps the present value and "" removes it. An empty
        `secret` keeps the present one, unless the role changes.
        """
        self._require_local_management()
        name, rows = _normalize_name(name), self.get_rows()
        if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
            raise InputError(f"a name is 1 to {_MAX_NAME_LENGTH} printable characters")
        key = _get_user_key(name)
        others = [row for row in rows if row["key"] != key]
        row = next((row for row in rows if row["key"] == key), {})
        if secret or row.get("role") != role:
            _validate_secret(role, secret)
            row["secret"] = _HASHER.hash(unicodedata.normalize("NFC", secret))
        row |= {"key": key, "name": name, "role": role}
        if staff_number is not None:
            row["staff_number"] = staff_number.strip()
            if not re.fullmatch(f"[0-9]{{0,{_MAX_STAFF_NUMBER_DIGITS}}}", row["staff_number"]):
                raise InputError(f"a staff number is 1 to {_MAX_STAFF_NUMBER_DIGITS} digits")
        if badge is not None:
            row["badge"] = badge.strip() and self._hash_new_badge(badge, others)
        row = {column: value for column, value in row.items() if value}
        for identifier in filter(None, (key, row.get("staff_number"))):
            if owner := _find_row(others, identifier):
                raise InputError(f"{identifier} already identifies {owner['name']}")
        self._save_rows(actor, [*others, row])
        return _to_user(row)

    def _hash_badge(self, badge: str, rows: Sequence[Body]) -> tuple[str, Body | None]:
        """Return the hash of `badge`, and the row that has it.

        A badge names no user, so all badges share a salt: one hash finds the owner among hundreds.
        """
        owners = {self._get_hash(row, "badge"): row for row in rows if "badge" in row}
        salt = _get_salt(next(iter(owners))) if owners else None
        encoded_hash = _BADGE_HASHER.hash(badge.strip().casefold(), salt=salt)
        return encoded_hash, owners.get(encoded_hash)

    def _hash_new_badge(self, badge: str, others: Sequence[Body]) -> str:
        if len(badge.strip()) not in _BADGE_CHARACTERS:
            raise InputError(
                f"a badge's code is {_BADGE_CHARACTERS[0]} to {_BADGE_CHARACTERS[-1]} characters"
            )
        encoded_hash, owner = self._hash_badge(badge, others)
        if owner:
            raise InputError(f"this badge already belongs to {owner['name']}")
        return encoded_hash

    def remove_user(self, actor: str, name: str) -> None:
        self._require_local_management()
        rows = self.get_rows()
        others = [row for row in rows if row["key"] != _get_user_key(name)]
        if len(others) == len(rows):
            raise InputError(f"there is no user named {name}")
        self._save_rows(actor, others)

    def _require_local_management(self) -> None:
        if self.is_centrally_managed:
            raise InputError("this PC is enrolled in a floor: change people at the floor's centre")

    def _save_rows(self, actor: str, rows: Sequence[Body]) -> None:
        if not any(row["role"] == Role.ADMINISTRATOR for row in rows):
            raise InputError("there must be an administrator: add one first")
        self._replace_rows(actor, rows)

    def store_floor_staff(self, rows: Sequence[Body] | None = None) -> None:
        """Store `rows`, or else the present ones, with their hashes sealed by the device key."""
        present_rows = self.get_rows()
        sealed_rows = [
            row
            | {
                column: self._device_key.seal_credential(row[column], row["key"])
                for column in ("secret", "badge")
                if column in row
            }
            for row in rows or present_rows
        ]
        if compute_fingerprint(sealed_rows) != compute_fingerprint(present_rows):
            self._replace_rows("the floor's centre", sealed_rows)
            self._ledger.erase_deleted_content()

    def _replace_rows(self, actor: str, rows: Sequence[Body]) -> None:
        with self._ledger.begin_write() as (connection, add_events):
            old_rows = {row["key"]: row for row in select_user_rows(connection)}
            connection.execute(delete(schema.people))
            null_row = dict.fromkeys(schema.people.c.keys())
            upsert_rows(connection, schema.people, (null_row | row for row in rows))
            saved = {r["name"]: r["role"] for r in rows if old_rows.pop(r["key"], None) != r}
            body = {
                "who": actor,
                "saved": saved,
                "removed": [row["name"] for row in old_rows.values()],
                "fingerprint": compute_fingerprint(rows),
            }
            add_events([PendingEvent("people", body)])

    def _is_locked_out(self, name: str) -> bool:
        """`name` is a user's, or `_UNKNOWN_BADGE` for sign-in by badge."""
        columns, now_ms, window_ms = schema.events.c, get_time_ms(), LOCKOUT_MINUTES * 60_000
        # The upper limit ignores attempts that a wrong clock dated far in the future.
        recent = select(schema.events).where(
            columns.kind.in_(("login", "people")),
            columns.at_ms.between(now_ms - window_ms, now_ms + window_ms),
        )
        with self._ledger.engine.connect() as connection:
            events = sorted(map(Event.from_row, connection.execute(recent)), key=lambda e: e.seq)
        failure_count = 0
        for body in (event.details for event in events):
            is_own = body.get("badge") if name == _UNKNOWN_BADGE else body["who"] == name
            if name in body.get("saved", ()) or (is_own and body.get("outcome") == "ok"):
                failure_count = 0
            elif is_own and body.get("outcome") == "wrong":
                failure_count += 1
        return failure_count >= MAX_FAILED_ATTEMPTS

    def sign_in(self, name: str, secret: str, roles: Collection[Role], purpose: str) -> User:
        """`name` may be a staff number. Every attempt is logged.

        `purpose` finishes the sentence "... cannot".
        """
        row = _find_row(self.get_rows(), _get_user_key(name))
        outcome = "wrong"
        if row and self._is_locked_out(row["name"]):
            outcome = "locked out"
        elif row and _verify_secret(self._get_hash(row, "secret"), secret):
            outcome = "ok" if row["role"] in roles else "not allowed"
        # An unknown name is not logged: it may be a password typed in the wrong field.
        body = {"who": row["name"] if row else "(unknown)", "for": purpose, "outcome": outcome}
        self._ledger.append_events(PendingEvent("login", body))
        if outcome == "locked out":
            raise InputError(
                Message(
                    "too many wrong tries: {name} is locked out for up to {minutes} minutes",
                    name=name,
                    minutes=LOCKOUT_MINUTES,
                )
            )
        if outcome == "wrong" or not row:
            is_pin = next(iter(roles)) in MAY_DEAL
            raise InputError(Message("wrong name or PIN") if is_pin else "wrong name or password")
        (user := _to_user(row)).require_role(roles, purpose)
        return user

    def sign_in_with_badge(self, badge: str, roles: Collection[Role], purpose: str) -> User:
        """As `sign_in`. Repeated unknown badges suspend badges, but not PINs or passwords."""
        row, outcome = None, "locked out"
        if not self._is_locked_out(_UNKNOWN_BADGE):
            row = self._hash_badge(badge, self.get_rows())[1]
            outcome = "wrong" if not row else "ok" if row["role"] in roles else "not allowed"
        actor = row["name"] if row else _UNKNOWN_BADGE
        body = {"who": actor, "for": purpose, "outcome": outcome, "badge": True}
        self._ledger.append_events(PendingEvent("login", body))
        if outcome == "locked out":
            raise InputError(Message("too many unknown badges: use a staff number and PIN"))
        if not row:
            raise InputError(Message("this badge is not known"))
        (user := _to_user(row)).require_role(roles, purpose)
        return user


def _find_row(rows: Sequence[Body], identifier: str) -> Body | None:
    return next((row for row in rows if identifier in (row["key"], row.get("staff_number"))), None)


def _verify_secret(hashed: str, secret: str) -> bool:
    try:
        return _HASHER.verify(hashed, unicodedata.normalize("NFC", secret))
    except VerificationError, InvalidHashError:
        return False
