"""Finds a table's video, rounds and alerts by time, including video that is still being written."""

import glob
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select

from engine.errors import InputError
from ledger import schema
from ledger.chain import AnyRow, Event, get_time_ms
from ledger.config_snapshots import load_stored_config
from ledger.elapsed_time import DAY_MS
from ledger.repository import RoundRepository
from ledger.segment_writer import build_segment_name
from surveillance.time_range import format_timestamp
from vision.video.file_sources import VideoSegment, read_duration_s

# A segment that starts this long before a period can still reach into it.
_MAX_SEGMENT_MS = 600_000
_MAX_JOINED_GAP_S = 1.5


@dataclass(frozen=True)
class Recording:
    """The video of one table, or of one import."""

    recording_id: str
    name: str
    camera_count: int
    is_import: bool


@dataclass(frozen=True)
class RecordedFile:
    camera_index: int
    start_ms: int
    end_ms: int
    path: Path


@dataclass(frozen=True)
class RecordedPeriod:
    """What is stored for a recording between two times."""

    files: list[RecordedFile]
    rounds: Sequence[AnyRow]
    alerts: Sequence[AnyRow]


def list_recordings(repository: RoundRepository) -> list[Recording]:
    """Return the tables by name, then the imports, newest first."""
    events = schema.events.c
    latest = (
        select(events.station, func.max(events.seq).label("seq"))
        .where(events.kind == "setup")
        .group_by(events.station, events.reel)
        .subquery()
    )
    statement = select(schema.events).join(
        latest, (events.station == latest.c.station) & (events.seq == latest.c.seq)
    )
    tables, imports = [], []
    for row in repository.fetch_rows(statement.order_by(events.at_ms.desc())):
        body = Event.from_row(row).details
        config = load_stored_config(body, lambda name: repository.read_blob(row.station, name))  # noqa: B023
        count = len(config.profile.cameras)
        if row.reel == row.station:
            tables.append(Recording(row.reel, body["table"], count, False))
        else:
            name = f"{body['table']}, added {format_timestamp(row.at_ms)}"
            imports.append(Recording(row.reel, name, count, True))
    return sorted(tables, key=lambda table: (len(table.name), table.name)) + imports


def _find_unsealed_files(
    repository: RoundRepository, recording: Recording, camera_index: int, after_ms: int
) -> Iterable[RecordedFile]:
    """Yield the files that start after `after_ms`: the open segment, and any not yet sealed."""
    now_ms = get_time_ms()
    names = (
        build_segment_name(recording.recording_id, camera_index, at_ms)
        for at_ms in (max(after_ms, now_ms - DAY_MS), now_ms)
    )
    for directory in sorted({(repository.recordings_root / name).parent for name in names}):
        # A day has thousands of files and this is polled, so make paths only for the new ones.
        names_on_disk = glob.iglob("*.mp4", root_dir=directory)  # noqa: PTH207
        stems = (name.removesuffix(".mp4") for name in names_on_disk)
        for start_ms in sorted(int(s) for s in stems if s.isdecimal() and int(s) > after_ms):
            # A file has no duration until its first fragment is written.
            with suppress(InputError):
                path = directory / f"{start_ms}.mp4"
                end_ms = start_ms + round(read_duration_s(path) * 1000)
                yield RecordedFile(camera_index, start_ms, end_ms, path)


def find_latest_video_ms(repository: RoundRepository, recording: Recording) -> int | None:
    """Return the start of the newest sealed segment of `recording`."""
    segments = schema.segments.c
    statement = select(func.max(segments.start_ms)).where(segments.reel == recording.recording_id)
    [(latest_ms,)] = repository.fetch_rows(statement)
    return None if latest_ms is None else int(latest_ms)


def load_period(
    repository: RoundRepository, recording: Recording, from_ms: int, to_ms: int
) -> RecordedPeriod:
    segments, rounds, alerts = schema.segments.c, schema.rounds.c, schema.alerts.c
    earliest_ms = from_ms - _MAX_SEGMENT_MS
    segment_rows = repository.fetch_rows(
        select(schema.segments)
        .where(segments.reel == recording.recording_id)
        .where(segments.start_ms.between(earliest_ms, to_ms))
        .order_by(segments.start_ms)
    )
    files = [
        RecordedFile(row.camera, row.start_ms, row.end_ms, repository.recordings_root / row.name)
        for row in segment_rows
        if not row.deleted and row.end_ms >= from_ms
    ]
    if (find_latest_video_ms(repository, recording) or 0) <= to_ms:
        for index in range(recording.camera_count):
            starts_ms = (row.start_ms for row in segment_rows if row.camera == index)
            after_ms = max(starts_ms, default=earliest_ms)
            files += _find_unsealed_files(repository, recording, index, after_ms)
    in_period = rounds.reel == recording.recording_id, rounds.start_ms.between(earliest_ms, to_ms)
    same_round = (alerts.reel == rounds.reel) & (alerts.number == rounds.number)
    return RecordedPeriod(
        files,
        repository.fetch_rows(select(schema.rounds).where(*in_period).order_by(rounds.start_ms)),
        repository.fetch_rows(
            select(schema.alerts, rounds.start_ms, rounds.end_ms)
            .join(schema.rounds, same_round)
            .where(*in_period)
        ),
    )


def group_by_camera(
    files: Sequence[RecordedFile], camera_count: int, origin_ms: int
) -> list[list[VideoSegment]]:
    return [
        [
            VideoSegment(file.path, (file.start_ms - origin_ms) / 1000)
            for file in files
            if file.camera_index == index
        ]
        for index in range(camera_count)
    ]


def merge_periods(
    periods_ms: Iterable[tuple[int, int]], origin_ms: int
) -> list[tuple[float, float]]:
    """Return the union of `periods_ms`, in seconds after `origin_ms`."""
    merged: list[tuple[float, float]] = []
    for start_ms, end_ms in sorted(periods_ms):
        start_s, end_s = (start_ms - origin_ms) / 1000, (end_ms - origin_ms) / 1000
        if merged and start_s <= merged[-1][1] + _MAX_JOINED_GAP_S:
            merged[-1] = merged[-1][0], max(merged[-1][1], end_s)
        else:
            merged.append((start_s, end_s))
    return merged
