"""Continuous recording in short segments, each of which is sealed into the chain by its hash."""

import hashlib
import logging
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from sqlalchemy import select

from engine.settings_files import fsync_directory
from ledger import schema
from ledger.chain import PendingEvent
from ledger.database import describe_error
from ledger.segment_writer import ClosedSegment, SegmentWriter, build_segment_name
from ledger.store import Ledger

log = logging.getLogger(__name__)
_SYNC_INTERVAL_S = 0.5
# An unreadable segment is retried for this long, and then logged as lost.
_SEAL_TIMEOUT_S = 10.0


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class VideoRecorder:
    """A background thread fsyncs the open segments and seals the closed ones."""

    def __init__(self, ledger: Ledger, reel: str, camera_count: int, origin_ms: int) -> None:
        self._ledger, self.reel = ledger, reel
        self.root = ledger.directory.recordings
        self._closed_segments: queue.SimpleQueue[ClosedSegment | None] = queue.SimpleQueue()
        self.writers = [
            SegmentWriter(self.root, reel, camera, origin_ms, self._closed_segments.put)
            for camera in range(camera_count)
        ]
        self._unsealed = list(self._find_unsealed_segments())
        self._first_failures_s: dict[ClosedSegment, float] = {}
        self._synced_paths: set[Path] = set()
        self.seal_error_message: str | None = None
        self._thread = threading.Thread(target=self._run_loop, name="recorder", daemon=True)
        self._thread.start()

    def set_origin(self, origin_ms: int) -> None:
        """Date the following segments from `origin_ms`."""
        for writer in self.writers:
            writer.origin_ms = origin_ms

    @property
    def error_message(self) -> str | None:
        return next((writer.error_message for writer in self.writers if writer.error_message), None)

    def close(self) -> None:
        self._closed_segments.put(None)
        self._thread.join()

    def _list_crash_days(self, camera_directory: Path) -> set[Path]:
        """Return the day directories in which a crash can have left a segment.

        After a clock jump these are not the last ones by name.
        """
        days = sorted(path for path in camera_directory.glob("????-??-??"))
        events = (self._ledger.get_latest_event(kind) for kind in ("segment", "setup", "clock"))
        anchors = {build_segment_name("", 0, e.at_ms).split("/")[2] for e in events if e}
        indices = [len(days) - 1, *(n for n, day in enumerate(days) if day.name in anchors)]
        return {day for index in indices for day in days[max(0, index - 1) : index + 2]}

    def _find_unsealed_segments(self) -> Iterator[ClosedSegment]:
        columns = schema.segments.c
        for directory in self.root.glob(f"{self.reel}/camera-[1-9]"):
            camera = int(directory.name[-1]) - 1
            for day in sorted(self._list_crash_days(directory)):
                if not (files := {int(p.stem): p for p in day.glob("*.mp4") if p.stem.isdecimal()}):
                    continue
                sealed = select(columns.start_ms).where(
                    columns.reel == self.reel,
                    columns.start_ms.between(min(files), max(files)),
                    columns.camera == camera,
                )
                with self._ledger.engine.connect() as connection:
                    starts = sorted(set(files) - set(connection.scalars(sealed)))
                for start_ms in starts:
                    end_ms = start_ms + _probe_duration_ms(files[start_ms])
                    yield ClosedSegment(camera, start_ms, end_ms, recovered=True)

    def _run_loop(self) -> None:
        is_running, last_error_message = True, ""
        while is_running:
            with suppress(queue.Empty):
                closed = self._closed_segments.get(timeout=_SYNC_INTERVAL_S)
                is_running = closed is not None
                self._unsealed += [closed] if closed else []
            sync_error_message = self._sync_open_segments()
            try:
                self.seal_error_message = self._seal_segments() or sync_error_message
                last_error_message = ""
            except Exception as error:
                # The ledger cannot be written. The segments stay queued.
                if last_error_message != (last_error_message := describe_error(error)):
                    log.warning("A recording is not sealed yet: %s", last_error_message)

    def _sync_open_segments(self) -> str | None:
        """Return the cause of a failure, if any."""
        error_message = None
        paths = {segment.path for writer in self.writers if (segment := writer.segment)}
        for path in paths:
            try:
                _fsync_file(path)
                if path not in self._synced_paths:
                    fsync_directory(path.parent)
            except OSError as error:
                error_message = describe_error(error)
        self._synced_paths = paths
        return error_message

    def _seal_segments(self) -> str | None:
        """Return why a segment is unreadable, if one is."""
        error_message = None
        for closed in list(self._unsealed):
            name = build_segment_name(self.reel, closed.camera, closed.start_ms)
            try:
                event = self._build_segment_event(closed, name)
            except OSError as error:
                first_failure_s = self._first_failures_s.setdefault(closed, time.monotonic())
                if time.monotonic() - first_failure_s < _SEAL_TIMEOUT_S:
                    error_message = describe_error(error)
                    continue
                body = {"name": name, "error": describe_error(error)}
                event = PendingEvent("unreadable_segment", body, self.reel)
            if event:
                self._ledger.append_events(event)
            self._unsealed.remove(closed)
            self._first_failures_s.pop(closed, None)
        return error_message

    def _build_segment_event(self, closed: ClosedSegment, name: str) -> PendingEvent | None:
        """Return None, and delete the file, if not even its first fragment was written."""
        path = self.root / name
        if not (size := path.stat().st_size):
            path.unlink()
            return None
        # A read-only file can still be hashed.
        with suppress(PermissionError):
            _fsync_file(path)
        fsync_directory(path.parent)
        body = {
            "camera": closed.camera,
            "start_ms": closed.start_ms,
            "end_ms": closed.end_ms,
            "recovered": closed.recovered,
            "name": name,
            "sha256": hash_file(path),
            "size": size,
        }
        return PendingEvent("segment", body, self.reel)


def _fsync_file(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _probe_duration_ms(path: Path) -> int:
    try:
        with av.open(str(path), format="mp4") as container:
            return (container.duration or 0) // 1000
    except av.FFmpegError:
        return 0
