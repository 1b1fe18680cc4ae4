"""Stores another recorder's video and its rounds, with a profile or with zones drawn on a frame."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.rules import Rules
from engine.settings_files import validate_model
from ledger.chain import get_time_ms
from ledger.repository import RoundRepository
from ledger.round_writer import RoundWriter
from ledger.video_recorder import VideoRecorder, hash_file
from rounds.inferred.audit import infer_table
from rounds.pipeline import Pipeline
from rounds.session import TableSession
from rounds.table_config import TableConfig
from rounds.zone_editing import Zones, add_zone, format_zone_name, list_zone_keys
from vision.geometry import Array
from vision.profile.schema import CARDS, Pose, Profile
from vision.scene.camera_motion import stabilise_frames
from vision.video.file_sources import VideoSegment, open_footage, read_duration_s, read_segments
from vision.video.footage import arrange_footage, sequence_files
from vision.video.frame import CameraOutage, Frame
from widgets.forms import ProgressCallback

_MAX_NAME_LENGTH = 50
# Of a round's duration: a time at which its cards are usually face up.
_SHOWDOWN_FRACTION = 0.7


def _get_end_s(segments: Sequence[VideoSegment]) -> float:
    return segments[-1].start_s + read_duration_s(segments[-1].path)


def format_import_name(table_name: str) -> str:
    return f"{table_name[:_MAX_NAME_LENGTH]} (import)"


def read_image_at(segments: Sequence[VideoSegment], time_s: float) -> Array:
    """Return the BGR frame of one camera's `segments` at `time_s`, or else their last frame."""
    frame = None
    with closing(read_segments(0, segments, time_s)) as frames:
        for frame in frames:
            if frame.time_s >= time_s:
                break
    if frame is None:
        raise InputError(f"{segments[0].path}: there is no frame in this video")
    return frame.bgr


@dataclass(frozen=True, eq=False)
class ZoneProposal:
    """Zones in pixels for one camera's video. `pose` is None if no round was found to give one."""

    segments: Sequence[VideoSegment]
    duration_s: float
    rules: Rules
    pose: Pose | None
    zones_px: Zones
    round_count: int
    image: Array
    image_time_s: float

    def build_config(self, zones_px: Zones, name: str, chips_text: str = "") -> TableConfig:
        """`chips_text` is like "red 5, green 25". Without it, no wager is read."""
        pairs = (part.split(maxsplit=1) for part in chips_text.split(",") if part.strip())
        chips = [dict(zip(("colour", "value"), pair, strict=False)) for pair in pairs]
        camera, zones = self.pose.to_pinhole() if self.pose else None, []
        for key, outline_px in zones_px.items():
            if np.any((outline_px < -1) | (outline_px > self.image.shape[1::-1])):
                zone_name = format_zone_name(self.rules, key)
                raise InputError(f"{zone_name} is partly outside the image. Move or shrink it.")
            if camera:
                outline = {"outline_mm": camera.unproject_to_felt(outline_px).round(1).tolist()}
            else:
                outline = {"outline_px": outline_px.round(1).tolist()}
            zones += [key._asdict() | outline] * (key.for_cards or bool(chips))
        cameras = [{"pose": self.pose} if self.pose else {"size_px": self.image.shape[1::-1]}]
        settings = {
            "name": name[:_MAX_NAME_LENGTH],
            "chips": chips,
            "zones": zones,
            "cameras": cameras,
        }
        config = TableConfig(validate_model(Profile, settings, "Check the form"), self.rules)
        if error := config.find_error():
            raise InputError(f"These zones do not suit {self.rules.name} ({error}).")
        return config


def propose_zones(
    paths: Sequence[Path], rules: Rules, on_progress: ProgressCallback = lambda _: True
) -> ZoneProposal:
    """Infer the zones of one camera's files. If that fails, propose two to drag into place."""
    segments = sequence_files(paths)
    duration_s = _get_end_s(segments)

    def report_progress(time_s: float) -> None:
        if not on_progress(time_s / max(duration_s, 1)):
            raise InputError("stopped")

    table, time_s = infer_table(segments, rules, report_progress), duration_s / 2
    if table.rounds:
        busiest = max(table.rounds, key=lambda record: len(record["seats"]))
        time_s = busiest["start_s"] + _SHOWDOWN_FRACTION * (busiest["end_s"] - busiest["start_s"])
    image = read_image_at(segments, time_s)
    bounds_px = np.array([(0, 0), image.shape[1::-1]], float)
    pose, zones_px = table.profile.cameras[0].pose if table.profile else None, {}
    if pose and table.profile:
        camera = pose.to_pinhole()
        zones_px = {
            z.key: camera.project_points(z.outline).clip(*bounds_px) for z in table.profile.zones
        }
    else:
        dealer_key, *other_keys = list_zone_keys(rules)
        for key in dealer_key, next(key for key in other_keys if key.holds == CARDS):
            zones_px = dict(add_zone(zones_px, key, bounds_px))
    return ZoneProposal(
        segments, duration_s, rules, pose, zones_px, len(table.rounds), image, time_s
    )


def import_footage(
    repository: RoundRepository,
    videos: Sequence[Path],
    config: TableConfig,
    start_ms: int,
    on_progress: ProgressCallback = lambda _: True,
    warn: Callable[[str], object] = lambda _: None,
    may_move: bool = False,
) -> int:
    """Store `videos` as a new recording, and return the number of rounds.

    With `may_move`, the one camera may be hand-held, and its zones apply to its first frame.
    """
    cameras, ledger = arrange_footage(config.profile, videos, warn), repository.ledger
    duration_s, recording_id = max(map(_get_end_s, cameras)), f"{ledger.station}-{get_time_ms()}"
    name = format_import_name(config.profile.name)
    config = replace(config, profile=config.profile.model_copy(update={"name": name}))
    hashes = {path.name: hash_file(path) for path in videos}
    repository.log_action("imported footage", reel=recording_id, files=hashes)
    writer = RoundWriter(ledger, recording_id, start_ms)
    writer.set_config(config)
    pipeline, round_count = Pipeline(session := TableSession(config, 1, writer.on_event)), 0
    with (
        closing(VideoRecorder(ledger, recording_id, len(cameras), start_ms)) as recorder,
        closing(open_footage(cameras, recorder.writers)) as stream,
    ):
        frames: Iterable[Frame | CameraOutage] = itertools.takewhile(
            lambda frame: on_progress(frame.time_s / max(duration_s, 1)), stream
        )
        if may_move:
            frames = stabilise_frames(frame for frame in frames if isinstance(frame, Frame))
        for frame in frames:
            pipeline.process_frame(frame)
            writer.record_changes(session)
            if writer.is_flush_due(frame.time_s):
                round_count += len(writer.flush_events(frame.time_s))
            if recorder.error_message:
                raise InputError(f"the video could not be stored: {recorder.error_message}")
    session.finish_round()
    writer.record_changes(session)
    if not (round_count := round_count + len(writer.flush_events(session.time_s))):
        writer.add_unread_round(session)
        writer.flush_events(session.time_s)
    return round_count
