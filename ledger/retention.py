"""Deletion of expired video and images. The chain keeps their hashes, and logs each deletion."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    delete,
    or_,
    select,
    text,
    tuple_,
)

from ledger import schema
from ledger.chain import AnyRow, Event, PendingEvent
from ledger.data_directory import read_cursor
from ledger.database import describe_error, upsert_rows
from ledger.elapsed_time import DAY_MS, find_cutoff_seq, get_max_trusted_gap_ms
from ledger.images import get_deleted_image_id, list_image_hashes
from ledger.settings import get_retention
from ledger.store import Ledger

log = logging.getLogger(__name__)
# A round's video includes the bets before its first card, and the payouts after its last.
PRE_ROLL_MS, POST_ROLL_MS = 30_000, 10_000
_BATCH_SIZE = 500
_INDEX_BATCH_SIZE = 100


@dataclass(frozen=True)
class Cutoffs:
    """The last events whose media have expired: of ordinary rounds, and of flagged ones."""

    ordinary_seq: int
    flagged_seq: int


class RetentionPolicy:
    """Applies the settings of `ledger` to its own media, or to a floor's in `central_engine`."""

    def __init__(self, ledger: Ledger, central_engine: Engine | None = None) -> None:
        self._ledger, self._engine = ledger, central_engine or ledger.engine
        self._settings = get_retention(ledger)
        floor_marks = ledger.get_latest_event("floor_marks")
        self._floor_marks = floor_marks.details if floor_marks else {}

    def find_cutoffs(self, station: str) -> Cutoffs:
        keep_days, flagged_days = self._settings.keep_days, self._settings.flagged_days
        max_gap_ms = get_max_trusted_gap_ms(keep_days)
        with self._engine.connect() as connection:
            return Cutoffs(
                find_cutoff_seq(connection, station, keep_days * DAY_MS, max_gap_ms),
                find_cutoff_seq(connection, station, flagged_days * DAY_MS, max_gap_ms),
            )

    def limit_image_cutoffs(self, station: str, cutoffs: Cutoffs) -> Cutoffs:
        """Release 0.4.0 kept images for good, so their retention counts from the migration."""
        statement = select(schema.image_cursors.c.migrated_seq).filter_by(station=station)
        with self._engine.connect() as connection:
            migrated_seq = connection.scalar(statement) or 0
        return Cutoffs(
            cutoffs.ordinary_seq if cutoffs.ordinary_seq > migrated_seq else 0,
            cutoffs.flagged_seq if cutoffs.flagged_seq > migrated_seq else 0,
        )

    def _has_mark(self, kind: str) -> ColumnElement[bool]:
        marks, rounds = schema.marks.c, schema.rounds.c
        is_own = (marks.reel == rounds.reel) & (marks.number == rounds.number)
        return or_(
            select(marks.on).where(marks.kind == kind, is_own, marks.on).exists(),
            *(
                (rounds.reel == reel) & rounds.number.in_(numbers[kind])
                for reel, numbers in self._floor_marks.items()
                if kind in numbers
            ),
        )

    def _is_flagged(self) -> ColumnElement[bool]:
        return schema.rounds.c.flagged | schema.rounds.c.open | self._has_mark("flag")

    def _select_expired(
        self, connection: Connection, segments: Sequence[AnyRow], flagged_seq: int
    ) -> Iterator[AnyRow]:
        """Yield the `segments` that overlap no held round and no round with an unexpired flag."""
        rounds, is_held = schema.rounds.c, self._has_mark("hold")
        for reel in {segment.reel for segment in segments}:
            candidates = [segment for segment in segments if segment.reel == reel]
            first_ms, last_ms = (
                min(s.start_ms for s in candidates),
                max(s.end_ms for s in candidates),
            )
            # Rounds do not overlap, so only the last earlier round can overlap these segments.
            starts = select(rounds.start_ms).where(rounds.reel == reel)
            earlier = starts.where(rounds.start_ms < first_ms - POST_ROLL_MS)
            since_ms = connection.scalar(earlier.order_by(rounds.start_ms.desc()).limit(1)) or 0
            marked_rounds = connection.execute(
                starts.add_columns(rounds.end_ms, is_held).where(
                    rounds.start_ms.between(since_ms, last_ms + PRE_ROLL_MS),
                    is_held | self._is_flagged(),
                )
            ).all()
            yield from (
                segment
                for segment in candidates
                if not any(
                    start_ms - PRE_ROLL_MS <= segment.end_ms
                    and segment.start_ms <= end_ms + POST_ROLL_MS
                    and (has_hold or segment.seq > flagged_seq)
                    for start_ms, end_ms, has_hold in marked_rounds
                )
            )

    def finish_interrupted_deletion(self, root: Path) -> None:
        if event := self._ledger.get_latest_event("deleted"):
            _delete_files(root, event.details["names"])

    def delete_segments(self, station: str, cutoffs: Cutoffs, root: Path) -> int:
        """Delete the expired video of `station` under `root`. Return the number of segments."""
        columns, deleted_count, after_seq = schema.segments.c, 0, 0
        statement = select(schema.segments).where(
            text("NOT deleted"), columns.station == station, columns.seq <= cutoffs.ordinary_seq
        )
        while True:
            with self._engine.connect() as connection:
                page = statement.where(columns.seq > after_seq).order_by(columns.seq)
                if not (segments := connection.execute(page.limit(_BATCH_SIZE)).all()):
                    return deleted_count
                expired = list(self._select_expired(connection, segments, cutoffs.flagged_seq))
            after_seq = segments[-1].seq
            if not expired:
                continue
            # Checked again under the write lock, so that a concurrent hold is not missed.
            with (
                self._ledger.begin_write() as (_, add_events),
                self._engine.connect() as connection,
            ):
                expired = list(self._select_expired(connection, expired, cutoffs.flagged_seq))
                names = [segment.name for segment in expired]
                body = {"segments": [(station, segment.seq) for segment in expired], "names": names}
                add_events([PendingEvent("deleted", body | self._settings.model_dump())])
            _delete_files(root, names)
            deleted_count += len(names)

    @contextmanager
    def _begin_write(self) -> Iterator[tuple[Connection, list[PendingEvent]]]:
        """Yield a transaction on the media's database, and a list of events to log with it."""
        with self._ledger.begin_write() as (local, add_events):
            is_local, events = self._engine is self._ledger.engine, list[PendingEvent]()
            with nullcontext(local) if is_local else self._engine.begin() as connection:
                yield connection, events
                add_events(events)

    def delete_images(self, station: str, cutoffs: Cutoffs, last_seq: int | None = None) -> int:
        """Delete the images that only expired rounds refer to, and return their number.

        Events after `last_seq` are ignored, because they are not verified yet.
        """
        cutoffs = self.limit_image_cutoffs(station, cutoffs)
        references, rounds, blobs = schema.image_references.c, schema.rounds.c, schema.blobs.c
        is_protected = select(rounds.number).where(
            rounds.reel == references.reel,
            rounds.number == references.number,
            self._has_mark("hold") | (self._is_flagged() & (references.seq > cutoffs.flagged_seq)),
        )
        is_own = references.station == station
        select_expired = (
            select(references.sha256, references.seq)
            .where(is_own, references.seq <= cutoffs.ordinary_seq, ~is_protected.exists())
            .order_by(references.seq)
        )
        deleted_count = after_seq = 0
        while cutoffs.ordinary_seq:
            time.sleep(0.005)  # The write lock is not fair, and dealing waits for it.
            with self._begin_write() as (connection, events):
                # An image can be shared with any later round, so all of them are indexed first.
                if _index_images(connection, station, last_seq):
                    continue
                page = select_expired.where(references.seq >= after_seq).limit(_BATCH_SIZE)
                if not (expired := connection.execute(page).all()):
                    break
                after_seq, hashes = expired[-1].seq, {row.sha256 for row in expired}
                is_expired = tuple_(references.sha256, references.seq).in_(
                    list(map(tuple, expired))
                )
                connection.execute(delete(schema.image_references).where(is_own, is_expired))
                shared = select(references.sha256).where(is_own, references.sha256.in_(hashes))
                if hashes := hashes - set(connection.scalars(shared)):
                    connection.execute(
                        delete(schema.blobs).where(
                            blobs.station == station, blobs.sha256.in_(hashes)
                        )
                    )
                    body = {"station": station, "images": sorted(map(get_deleted_image_id, hashes))}
                    events.append(PendingEvent("images_deleted", body))
                    deleted_count += len(hashes)
        return deleted_count


def _index_images(connection: Connection, station: str, last_seq: int | None) -> bool:
    """Add the references of a batch of new events. Return whether more events may follow."""
    columns, cursors = schema.events.c, schema.image_cursors.c
    after_seq = connection.scalar(select(cursors.seq).where(cursors.station == station)) or 0
    statement = select(schema.events).where(columns.station == station, columns.seq > after_seq)
    if last_seq is not None:
        statement = statement.where(columns.seq <= last_seq)
    rows = connection.execute(statement.order_by(columns.seq).limit(_INDEX_BATCH_SIZE))
    if not (events := list(map(Event.from_row, rows))):
        return False
    # One reference from each round is enough, and its last is the one that expires last.
    references = {
        (sha256, event.reel, event.number): event.seq
        for event in events
        if event.number is not None
        for sha256 in list_image_hashes(event.details)
    }
    upsert_rows(
        connection,
        schema.image_references,
        (
            {"station": station, "sha256": sha256, "seq": seq, "reel": reel, "number": number}
            for (sha256, reel, number), seq in references.items()
        ),
    )
    cursor = {"station": station, "seq": events[-1].seq}
    upsert_rows(connection, schema.image_cursors, [cursor], ["seq"])
    return len(events) == _INDEX_BATCH_SIZE


def _delete_files(root: Path, names: Iterable[str]) -> None:
    for name in names:
        try:
            (root / name).unlink(missing_ok=True)
        except OSError as error:
            log.warning("The expired recording %s was not deleted: %s", name, describe_error(error))
        with suppress(OSError):
            (root / name).parent.rmdir()


def apply_retention(ledger: Ledger) -> tuple[int, int]:
    """Delete a station's expired media. Return the numbers of segments and of images.

    On a floor, media are kept until the archive or the centre has them.
    """
    policy, directory = RetentionPolicy(ledger), ledger.directory
    policy.finish_interrupted_deletion(directory.recordings)
    video_cutoffs = image_cutoffs = cutoffs = policy.find_cutoffs(ledger.station)
    if directory.archived.exists():
        archived_seq = min(cutoffs.ordinary_seq, read_cursor(directory.archived))
        video_cutoffs = Cutoffs(archived_seq, cutoffs.flagged_seq)
    if directory.floor.exists():
        forwarded_seq = min(cutoffs.ordinary_seq, read_cursor(directory.forwarded))
        image_cutoffs = Cutoffs(forwarded_seq, cutoffs.flagged_seq)
    return (
        policy.delete_segments(ledger.station, video_cutoffs, directory.recordings),
        policy.delete_images(ledger.station, image_cutoffs),
    )
