"""Ledger events, their hash chain and their signatures."""

import hashlib
import json
import time
from collections.abc import Mapping
from compression import zstd
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from sqlalchemy import Row

from ledger.keys import is_signed_by

_MAX_BODY_BYTES = 100_000_000
Body = dict[str, Any]
AnyRow = Row[*tuple[Any, ...]]


def get_time_ms() -> int:
    return time.time_ns() // 1_000_000


def to_local_datetime(at_ms: int) -> datetime:
    return datetime.fromtimestamp(at_ms / 1000).astimezone()


encode_canonical_json = json.JSONEncoder(
    separators=(",", ":"), sort_keys=True, check_circular=False
).encode


def _compute_digest(header: tuple[object, ...], body: str, previous: bytes) -> bytes:
    return hashlib.sha256(previous + f"{encode_canonical_json(header)}\n{body}".encode()).digest()


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class PendingEvent:
    """An event that is not stored yet. `reel` and `number` identify its round, if any."""

    kind: str
    body: Body
    reel: str | None = None
    number: int | None = None
    blobs: Mapping[str, bytes] = field(default_factory=dict)  # by their SHA-256
    at_ms: int = field(default_factory=get_time_ms)


@dataclass(frozen=True)
class ChainHead:
    """The sequence number and digest of the last event of a chain."""

    seq: int = 0
    digest: bytes = bytes(32)


@dataclass(frozen=True)
class Event:
    station: str
    seq: int
    at_ms: int
    kind: str
    reel: str | None
    number: int | None
    body: str
    previous: bytes
    signature: bytes

    @classmethod
    def from_row(cls, row: AnyRow) -> Self:
        event = cls(*row)
        if isinstance(body := event.body, bytes):
            # A body that does not decompress stays as it is, and fails verification.
            with suppress(zstd.ZstdError, UnicodeError):
                text = zstd.ZstdDecompressor().decompress(body, _MAX_BODY_BYTES).decode()
                return replace(event, body=text)
        return event

    @classmethod
    def sign_next(
        cls,
        previous_head: ChainHead,
        pending_event: PendingEvent,
        station: str,
        key: Ed25519PrivateKey,
    ) -> Self:
        body = encode_canonical_json(
            pending_event.body
            | ({"blobs": sorted(pending_event.blobs)} if pending_event.blobs else {})
        )
        header = (
            station,
            previous_head.seq + 1,
            pending_event.at_ms,
            pending_event.kind,
            pending_event.reel,
            pending_event.number,
        )
        return cls(
            *header,
            body,
            previous_head.digest,
            key.sign(_compute_digest(header, body, previous_head.digest)),
        )

    @cached_property
    def head(self) -> ChainHead:
        header = self.station, self.seq, self.at_ms, self.kind, self.reel, self.number
        return ChainHead(self.seq, _compute_digest(header, self.body, self.previous))

    @cached_property
    def details(self) -> Body:
        return dict(json.loads(self.body))

    @property
    def row(self) -> Body:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def compressed_row(self) -> Body:
        """For SQLite; PostgreSQL compresses by itself. Results and the log stay readable there."""
        if self.kind in ("opened", "steps") or (
            self.kind == "round" and '"open":true' in self.body
        ):
            return self.row | {"body": zstd.compress(self.body.encode(), 9)}
        return self.row

    def is_signed(self, key: Ed25519PublicKey) -> bool:
        try:
            return is_signed_by(key, self.signature, self.head.digest)
        except TypeError, UnicodeError:
            return False

    def find_chain_error(self, previous_head: ChainHead, key: Ed25519PublicKey) -> str | None:
        """Return why this event cannot follow `previous_head`, or None if it can."""
        if not self.is_signed(key):
            return f"{self} was changed or moved, or is not signed by this key"
        if self.seq != previous_head.seq + 1:
            return f"events {previous_head.seq + 1} to {self.seq - 1} are missing, before {self}"
        return (
            None
            if self.previous == previous_head.digest
            else f"the events before {self} were rewritten"
        )

    def __str__(self) -> str:
        round_suffix = "" if self.number is None else f", round {self.number}"
        return f"event {self.seq} ({self.kind}{round_suffix})"
