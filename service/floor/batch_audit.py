"""Audits long footage on Dask.

Each worker produces the camera events of one chunk: every camera over one time interval. The
events are applied to one session in order, so a chunk boundary cannot lose or duplicate a round.
"""

import base64
import heapq
import itertools
import json
import logging
import math
import os
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, as_completed

from engine.errors import InputError
from ledger.chain import Body, compute_sha256, encode_canonical_json
from ledger.config_snapshots import get_software_versions
from ledger.data_directory import create_private_directory, write_private_file
from ledger.event_codec import EventEncoder, decode_event, decode_image
from rounds.pipeline import CameraEventCallback, apply_camera_events
from rounds.report import RoundReport
from rounds.session import TableSession
from rounds.table_config import TableConfig
from vision.monitoring.events import CameraEvent, CameraShifted, CameraStatusChanged, FrameGap
from vision.monitoring.table_processor import TableProcessor
from vision.profile.schema import Profile, ZoneKey
from vision.video.file_sources import VideoSegment, read_duration_s, read_segments
from vision.video.frame import Frames
from vision.zones.tracker import ZoneObservation

# Footage processed before each chunk, to accumulate evidence on what already lies on the felt.
LEAD_IN_S = 60.0
# Footage processed before that, from the very start: it is every chunk's reference and background.
_OPENING_S = 1.0


@dataclass(frozen=True)
class AuditChunk:
    """`segments` has each camera's files for the interval, and `first_segments` its first file."""

    profile: str
    segments: tuple[tuple[VideoSegment, ...], ...]
    first_segments: tuple[VideoSegment, ...]
    start_s: float
    end_s: float

    @property
    def cache_key(self) -> str:
        """A hash of every input that can affect the chunk's events."""
        files = [
            [
                (str(s.path), s.start_s, (stat := s.path.stat()).st_size, stat.st_mtime_ns)
                for s in own
            ]
            for own in self.segments
        ]
        inputs = [self.profile, get_software_versions(), files, self.start_s, self.end_s]
        return compute_sha256(encode_canonical_json(inputs).encode())[:32]


def list_camera_segments(paths: Sequence[Path]) -> list[list[VideoSegment]]:
    """Each of `paths` is a video, or a directory of recordings named by their start times."""
    if not any(path.is_dir() for path in paths):
        return [[VideoSegment(path.resolve())] for path in paths]
    cameras = [
        sorted(
            (int(file.stem), file.resolve())
            for file in path.rglob("*.mp4")
            if file.stem.isdecimal() and file.stat().st_size > 1000
        )
        for path in paths
    ]
    for path, files in zip(paths, cameras, strict=True):
        if not files or len({file.parent.parent for _, file in files}) > 1:
            raise InputError(
                f"{path}: give each camera's own directory of recordings, or a video for each"
            )
    origin_ms = min(files[0][0] for files in cameras)
    return [
        [VideoSegment(file, (ms - origin_ms) / 1000) for ms, file in files] for files in cameras
    ]


def split_into_chunks(
    profile: Profile, cameras: Sequence[Sequence[VideoSegment]], chunk_duration_s: float
) -> list[AuditChunk]:
    """Return a chunk for each interval of `chunk_duration_s`, in order."""
    without_sources = tuple(c.model_copy(update={"source": None}) for c in profile.cameras)
    settings = profile.model_copy(update={"cameras": without_sources}).model_dump_json()
    length_s = max(
        segments[-1].start_s + read_duration_s(segments[-1].path) for segments in cameras
    )
    count, chunks = max(1, math.ceil(length_s / chunk_duration_s)), []
    start_times_s = [[segment.start_s for segment in segments] for segments in cameras]
    first_segments = tuple(segments[0] for segments in cameras)
    for index in range(count):
        start_s = index * chunk_duration_s
        end_s = start_s + chunk_duration_s if index + 1 < count else 1e12
        selected = tuple(
            tuple(segments[max(0, bisect(times, start_s - LEAD_IN_S) - 1) : bisect(times, end_s)])
            for segments, times in zip(cameras, start_times_s, strict=True)
        )
        chunks.append(AuditChunk(settings, selected, first_segments, start_s, end_s))
    return chunks


def encode_status_event(event: CameraStatusChanged | FrameGap | CameraShifted) -> Body:
    """Serialise `event` for a chunk's work file. The keys do not depend on Python names."""
    common = {"camera": event.camera, "time_s": event.time_s}
    match event:
        case CameraStatusChanged(fault=fault, since_s=since_s, zones=zones):
            return {"Condition": common | {"fault": fault, "since_s": since_s, "zones": zones}}
        case CameraShifted():
            return {"Shift": common | {"moved_px": event.moved_px}}
        case FrameGap():
            return {"Gap": common | {"zones": event.zones}}


def decode_status_event(body: Body) -> CameraStatusChanged | FrameGap | CameraShifted | None:
    """Invert `encode_status_event`; return None if `body` is a zone observation."""
    if fields := body.get("Shift"):
        return CameraShifted(fields["camera"], fields["time_s"], fields["moved_px"])
    if not (fields := body.get("Condition") or body.get("Gap")):
        return None
    camera, time_s = fields["camera"], fields["time_s"]
    zones = tuple(ZoneKey(*zone) for zone in fields["zones"])
    if "Gap" in body:
        return FrameGap(camera, time_s, zones)
    return CameraStatusChanged(camera, time_s, fields["fault"], fields["since_s"], zones)


def _read_camera(chunk: AuditChunk, camera: int) -> Frames:
    """Yield the opening of the footage, then the chunk's lead-in and the chunk itself."""
    first_segment, last_s = chunk.first_segments[camera], -math.inf
    if (lead_in_s := chunk.start_s - LEAD_IN_S) > first_segment.start_s + _OPENING_S:
        with closing(read_segments(camera, [first_segment])) as frames:
            last_s = first_segment.start_s + _OPENING_S
            yield from itertools.takewhile(lambda frame: frame.time_s <= last_s, frames)
    with closing(read_segments(camera, chunk.segments[camera], lead_in_s)) as frames:
        for frame in itertools.takewhile(lambda frame: frame.time_s < chunk.end_s, frames):
            if frame.time_s > last_s:
                yield frame


def process_chunk(chunk: AuditChunk) -> bytes:
    """Run on a worker: serialise the zones' initial state and each frame's events."""
    processor, encoder = TableProcessor(Profile.model_validate_json(chunk.profile)), EventEncoder()
    initial_state: dict[ZoneKey, ZoneObservation] = {}
    frames: list[tuple[float, list[Body]]] = []
    streams = [_read_camera(chunk, camera) for camera in range(len(chunk.segments))]
    for frame in heapq.merge(*streams, key=lambda frame: frame.time_s):
        events = list(processor.process_frame(frame))
        if frame.time_s < chunk.start_s and chunk.start_s:
            initial_state |= {e.zone: e for e in events if isinstance(e, ZoneObservation)}
        else:
            encoded_events = [
                encoder.encode_event(e)
                if isinstance(e, ZoneObservation)
                else encode_status_event(e)
                for e in events
            ]
            frames.append((frame.time_s, encoded_events))
    initial_events = [
        encoder.encode_event(observation) | {"t": chunk.start_s}
        for observation in initial_state.values()
    ]
    images = {name: base64.b64encode(jpeg).decode() for name, jpeg in encoder.take_blobs().items()}
    return json.dumps({"standing": initial_events, "frames": frames, "pictures": images}).encode()


def _apply_chunk(
    session: TableSession, data: bytes, on_camera_event: CameraEventCallback
) -> Iterator[RoundReport]:
    """Apply the result of `process_chunk` to `session`, and yield the rounds that end."""
    stored = json.loads(data)

    def decode_camera_event(body: Body) -> CameraEvent:
        if status_event := decode_status_event(body):
            return status_event
        event = decode_event(
            body, 0, lambda name: decode_image(base64.b64decode(stored["pictures"][name]))
        )
        assert isinstance(event, ZoneObservation)
        return event

    if stored["frames"]:
        initial_events = map(decode_camera_event, stored["standing"])
        changes = [event for event in initial_events if _is_state_changed(session, event)]
        apply_camera_events(session, session.time_s, changes, on_camera_event)
    for time_s, bodies in stored["frames"]:
        apply_camera_events(session, time_s, map(decode_camera_event, bodies), on_camera_event)
        yield from session.take_finished()


def _is_state_changed(session: TableSession, observation: CameraEvent) -> bool:
    """Whether a zone's state at a chunk's start differs from the previous chunk's end."""
    assert isinstance(observation, ZoneObservation)
    known = (
        None
        if observation.zone in session.moving_zones or observation.zone not in session.observations
        else session.observations[observation.zone].reading
    )
    return observation.reading != known


def _disable_opencv_threads() -> None:
    cv2.setNumThreads(0)


@contextmanager
def _connect_cluster(scheduler: str | None) -> Iterator[Client]:
    if scheduler:
        with Client(scheduler, timeout=15) as client:
            yield client
        return
    os.environ["FELTSIGHT_THREADS"] = "1"
    with (
        LocalCluster(
            n_workers=CPU_COUNT, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
            worker_dashboard_address=None, silence_logs=logging.ERROR,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):  # fmt: skip
        client.run(_disable_opencv_threads)
        yield client


def run_batch_audit(
    config: TableConfig,
    chunks: Sequence[AuditChunk],
    work_directory: Path,
    scheduler: str | None = None,
    on_camera_event: CameraEventCallback = lambda _: None,
    progress: Callable[[int, int], object] = lambda *_: None,
) -> Iterator[RoundReport]:
    """Yield each round in order. Results in `work_directory` let an interrupted run resume."""
    directory = create_private_directory(work_directory)
    paths = [directory / f"{chunk.cache_key}.json" for chunk in chunks]
    missing = [index for index, path in enumerate(paths) if not path.exists()]
    session, done_count = TableSession(config), len(paths) - len(missing)
    progress(done_count, len(paths))
    with _connect_cluster(scheduler) as client:
        index_by_future = {
            client.submit(process_chunk, chunks[index], priority=-index, pure=False): index
            for index in missing
        }
        completed_futures = as_completed(index_by_future)
        for path in paths:
            while not path.exists():
                index = index_by_future.pop(future := next(completed_futures))
                try:
                    write_private_file(paths[index], future.result())
                except KilledWorker as error:
                    raise InputError(
                        f"workers keep exiting on the footage from {chunks[index].start_s:.0f} s"
                    ) from error
                future.release()
                progress(done_count := done_count + 1, len(paths))
            yield from _apply_chunk(session, path.read_bytes(), on_camera_event)
    session.finish_round()
    yield from session.take_finished()
    for path in paths:
        path.unlink(missing_ok=True)
