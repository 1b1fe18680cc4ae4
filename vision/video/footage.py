"""Arranges the files that a user gives: by camera, in sequence, and on one time axis."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from engine.errors import InputError
from vision.geometry import Array
from vision.profile.schema import Profile
from vision.video.camera_assignment import find_camera_order, group_by_view
from vision.video.file_sources import (
    VideoSegment,
    is_photo,
    open_video,
    read_duration_s,
    read_segments,
)
from vision.video.time_alignment import MAX_OFFSET_S, measure_offset

MAX_FILE_COUNT = 2000
# A container's creation time has a resolution of one second.
_METADATA_TOLERANCE_S = 1.5
# Smaller offsets are within the error of the measurement, and do not affect a round.
_MIN_OFFSET_S = 0.25


def _read_first_image(path: Path) -> Array:
    with closing(read_segments(0, [VideoSegment(path)])) as frames:
        for frame in frames:
            step = max(1, frame.luma.shape[1] // 960)
            return frame.luma[::step, ::step].copy()
    raise InputError(f"{path}: there is no frame in this video")


def _read_creation_time_s(path: Path) -> float | None:
    with open_video(path) as container:
        text = container.metadata.get("creation_time", "")
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return None


def sequence_files(paths: Sequence[Path]) -> list[VideoSegment]:
    """One camera's files in sequence, starting at 0 s.

    Creation times give the order and the gaps if they are consistent with the durations. Otherwise
    the files are contiguous, in the order given; a shell's order is corrected, so that 2 < 10.
    """
    if len(paths) == 1:
        return [VideoSegment(paths[0])]
    if list(paths) == sorted(paths):
        paths = sorted(paths, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), str(p)))
    durations_s = {path: read_duration_s(path) for path in paths}
    starts_s = {p: time_s for p in paths if (time_s := _read_creation_time_s(p)) is not None}
    by_time = sorted(starts_s, key=starts_s.__getitem__)
    gaps_s = {
        later: starts_s[later] - starts_s[earlier] - durations_s[earlier]
        for earlier, later in pairwise(by_time)
    }
    if len(by_time) < len(paths) or min(gaps_s.values()) < -_METADATA_TOLERANCE_S:
        gaps_s = {}
    segments, end_s = [], 0.0
    for path in by_time if gaps_s else paths:
        gap_s = gaps_s.get(path, 0)
        segments.append(VideoSegment(path, end_s + gap_s * (gap_s > _METADATA_TOLERANCE_S)))
        end_s = segments[-1].start_s + durations_s[path]
    return segments


def check_single_view(paths: Sequence[Path]) -> None:
    if len(paths) > 1 and len(groups := group_by_view(list(map(_read_first_image, paths)))) > 1:
        first, second = (paths[group[0]] for group in groups[:2])
        raise InputError(
            f"{first} and {second} show different views; with no profile, audit each on its own"
        )


def _assign_files(
    profile: Profile, paths: Sequence[Path], warn: Callable[[str], object]
) -> list[list[Path]]:
    camera_count = len(profile.cameras)
    if camera_count == 1:
        return [list(paths)]
    images = [_read_first_image(path) for path in paths]
    groups = (
        [[i] for i in range(len(paths))] if len(paths) == camera_count else group_by_view(images)
    )
    if len(groups) != camera_count:
        names = "; ".join(", ".join(paths[index].name for index in group) for group in groups)
        raise InputError(
            f"the table has {camera_count} cameras; the files show {len(groups)} view(s): {names}"
        )
    order = find_camera_order(profile, [images[group[0]] for group in groups])
    files = [[paths[index] for index in groups[group_index]] for group_index in order]
    if order != tuple(sorted(order)):
        names = ", ".join(f"{own[0].name} as camera {n}" for n, own in enumerate(files, 1))
        warn(f"the files are not in the profile's order: reading {names}")
    return files


def _find_offset_s(
    profile: Profile,
    cameras: Sequence[list[VideoSegment]],
    index: int,
    warn: Callable[[str], object],
) -> float:
    """When camera `index` starts, from the start of the first camera."""
    pair = [cameras[0], cameras[index]]
    offset = measure_offset(profile, (0, index), pair)
    if offset.is_evident:
        return offset.offset_s
    # Creation times come second, because many recorders write the time of the export.
    first_s, own_s = (_read_creation_time_s(files[0].path) for files in pair)
    length_s = max(files[-1].start_s + read_duration_s(files[-1].path) for files in pair)
    if first_s is not None and own_s is not None and abs(own_s - first_s) < length_s:
        return own_s - first_s if abs(own_s - first_s) > _METADATA_TOLERANCE_S else 0
    warn(
        f"cameras 1 and {index + 1} show no common motion within {MAX_OFFSET_S:.0f} s: "
        "their files are assumed to start together"
    )
    return 0


def arrange_footage(
    profile: Profile, paths: Sequence[Path], warn: Callable[[str], object] = lambda _: None
) -> list[list[VideoSegment]]:
    """Return the segments of each of the profile's cameras. The earliest starts at 0 s."""
    if not len(profile.cameras) <= len(paths) <= MAX_FILE_COUNT:
        raise InputError(
            f"the table has {len(profile.cameras)} camera(s), but {len(paths)} file(s) were given; "
            f"give at least one for each camera, and at most {MAX_FILE_COUNT:,} in all"
        )
    if any(map(is_photo, paths)):
        if len(paths) > len(profile.cameras):
            raise InputError(
                f"the table has {len(profile.cameras)} camera(s), but {len(paths)} files were "
                "given; a camera can have several videos, but only one photo"
            )
        return [[VideoSegment(path)] for [path] in _assign_files(profile, paths, warn)]
    cameras = [sequence_files(files) for files in _assign_files(profile, paths, warn)]
    offsets_s = [0.0]
    for index in range(1, len(cameras)):
        offset_s = _find_offset_s(profile, cameras, index, warn)
        offsets_s.append(offset_s if abs(offset_s) > _MIN_OFFSET_S else 0)
        if offsets_s[-1]:
            warn(
                f"camera {index + 1} starts {abs(offset_s):.1f} s "
                f"{'after' if offset_s > 0 else 'before'} camera 1; the files were aligned"
            )
    return [
        [replace(s, start_s=s.start_s + offset_s - min(offsets_s)) for s in segments]
        for segments, offset_s in zip(cameras, offsets_s, strict=True)
    ]
