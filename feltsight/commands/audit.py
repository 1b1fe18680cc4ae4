"""`feltsight audit`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import tomli_w

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules, resolve_rules_path
from engine.settings_files import write_atomic
from feltsight.context import print_warning, show_progress
from feltsight.output import announce_round
from rounds.alerts import ImageAlert
from rounds.inferred.audit import infer_table
from rounds.pipeline import CameraEventCallback, iterate_rounds
from rounds.report import RoundReport
from rounds.table_config import TableConfig, load_table_config
from vision.monitoring.events import CameraShifted, CameraStatusChanged
from vision.monitoring.intervals import UnreadableIntervals
from vision.video.file_sources import VideoSegment, open_footage, read_duration_s
from vision.video.footage import arrange_footage, check_single_view, sequence_files
from vision.video.frame import FrameStream, save_image


def check_source_count(table: Path, config: TableConfig, sources: Sequence[object]) -> None:
    if len(sources) != (camera_count := len(config.profile.cameras)):
        raise InputError(
            f"{table}: this table has {camera_count} camera(s), "
            f"but {len(sources)} source(s) were given"
        )


def warn_of_camera_event(event: CameraStatusChanged | CameraShifted) -> None:
    message = f"Camera {event.camera + 1} shifted slightly; its zones were moved to match"
    if isinstance(event, CameraStatusChanged):
        message = event.fault or f"Camera {event.camera + 1} has recovered"
    print_warning(f"at {event.time_s:.1f} s: {message}")


@contextmanager
def report_camera_events() -> Iterator[CameraEventCallback]:
    """Yield a callback that warns of each event. On exit, list the intervals that were not read."""
    unreadable = UnreadableIntervals()

    def on_camera_event(event: CameraStatusChanged | CameraShifted) -> None:
        warn_of_camera_event(event)
        unreadable.add_event(event)

    yield on_camera_event
    for interval in unreadable.intervals:
        end = "the end" if interval.end_s is None else f"{interval.end_s:.1f} s"
        print_warning(f"not read from {interval.start_s:.1f} s to {end}: {interval.cause}")


def _save_alert_images(report: RoundReport, directory: Path) -> None:
    for alert in report.alerts:
        if isinstance(alert, ImageAlert):
            stem = (
                f"round-{report.number}{f'-seat-{alert.seat}' if alert.seat else ''}-{alert.kind}"
            )
            for stage, image in (("before", alert.before), ("after", alert.after)):
                if image is not None:
                    save_image(directory, f"{stem}-{stage}", image)


def print_rounds(
    config: TableConfig, reports: Iterable[RoundReport], image_directory: Path | None, as_json: bool
) -> None:
    report = None
    for report in reports:
        announce_round(as_json, report.to_record(config.rules))
        if image_directory:
            _save_alert_images(report, image_directory)
    if report is None:
        print_warning("no round was found; check that the footage is of this profile's table")


def _read_end_s(segments: Sequence[VideoSegment]) -> float:
    """The end time for a progress bar, or 0 if the last file does not state its duration."""
    with suppress(InputError):
        return segments[-1].start_s + read_duration_s(segments[-1].path)
    return 0


def run_audit(
    table: Path, videos: Sequence[Path], image_directory: Path | None, as_json: bool
) -> None:
    config = load_table_config(table)
    cameras = arrange_footage(config.profile, videos, print_warning)
    length_s = max(map(_read_end_s, cameras))

    def stream_with_progress() -> FrameStream:
        with closing(open_footage(cameras)) as stream, show_progress("Footage") as advance:
            for frame in stream:
                advance(frame.time_s, max(length_s, frame.time_s))
                yield frame

    with closing(stream_with_progress()) as stream, report_camera_events() as on_camera_event:
        print_rounds(
            config, iterate_rounds(config, stream, on_camera_event), image_directory, as_json
        )


def run_inferred_audit(
    rules_name: str, videos: Sequence[Path], profile_path: Path | None, as_json: bool
) -> None:
    rules_path = resolve_rules_path(rules_name)
    rules = load_rules(rules_path)
    if profile_path and (profile_path.exists() or not profile_path.parent.is_dir()):
        raise InputError(f"{profile_path}: give a new file's name, in a directory that exists")
    check_single_view(videos)
    segments = sequence_files(videos)
    length_s = _read_end_s(segments)
    with show_progress("Footage") as advance:
        table = infer_table(segments, rules, lambda time_s: advance(time_s, max(length_s, time_s)))
    for record in table.rounds:
        announce_round(as_json, record)
    if not table.rounds:
        print_warning("no face-up card was found")
    if profile_path:
        if table.profile is None:
            raise InputError(
                f"{profile_path} was not written: no round shows the dealer's hand and a player's"
            )
        is_shipped = rules_path in SHIPPED_RULES.values()
        settings = table.profile.model_dump(mode="json", exclude_defaults=True)
        settings["rules"] = rules_path.stem if is_shipped else str(rules_path.resolve())
        settings["cameras"][0]["source"] = str(segments[0].path.resolve())
        write_atomic(profile_path, tomli_w.dumps(settings).encode())
