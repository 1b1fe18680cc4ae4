"""Headless calibration from videos of a table being set up (`calibrate --auto`)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from calibration.chip_sampling import (
    ChipSample,
    ChipSampler,
    find_typical_appearance,
    list_similarity_warnings,
)
from calibration.coverage import CoverageGrade
from calibration.layout import read_layout
from calibration.profile_draft import ProfileDraft, resolve_source
from calibration.solver.layout_alignment import (
    FULL_MATCH_FRACTION,
    align_layout,
    transform_to_layout_frame,
)
from calibration.solver.orthophoto import render_orthophoto
from calibration.solver.target_collector import TargetCollector
from engine.errors import InputError
from engine.registry import load_table_rules, resolve_rules_path
from rounds.layout_template import DEALER_CENTRE_MM
from rounds.table_config import DEALER_ZONE, TableConfig
from vision.geometry import Array, similarity_matrix
from vision.profile.codecs import encode_reference_image
from vision.profile.io import load_profile
from vision.profile.schema import MAX_CAMERAS, Camera
from vision.video.file_sources import open_file_stream
from vision.video.frame import Frame

_SAMPLE_INTERVAL_S = 0.39
_MAX_SAMPLES_PER_SCENE = 4
_MAX_SCENES = 6


@dataclass(frozen=True, eq=False)
class CalibrationResult:
    draft: ProfileDraft
    print_residual_mm: float | None  # None if the layout is not printed on the felt
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class _StaticScene:
    """One frame per camera of a stationary scene that has no calibration sheet."""

    frames: list[Frame]
    clutter: float


def _sample_frame_sets(videos: Sequence[Path]) -> Iterator[list[Frame]]:
    """Yield one frame per camera every `_SAMPLE_INTERVAL_S`."""
    latest_frames, next_sample_s = dict[int, Frame](), 0.0
    for frame in open_file_stream(videos):
        if isinstance(frame, Frame) and frame.time_s >= next_sample_s:
            latest_frames[frame.camera] = frame
            if len(latest_frames) == len(videos):
                yield [latest_frames[camera] for camera in range(len(videos))]
                latest_frames, next_sample_s = {}, frame.time_s + _SAMPLE_INTERVAL_S


def _create_thumbnails(frames: Sequence[Frame]) -> Array:
    return np.array([cv2.resize(f.luma, (240, 135), interpolation=cv2.INTER_AREA) for f in frames])


def _are_similar(a: Array, b: Array) -> bool:
    return bool(np.count_nonzero(np.abs(a.astype(int) - b) > 14) < 12)


def _scan_videos(videos: Sequence[Path], collector: TargetCollector) -> list[list[Frame]]:
    """Pass the videos to `collector`. Return the static scenes, least cluttered first."""
    scenes: list[_StaticScene] = []
    previous, sample_count = np.zeros(1), 0
    for frames in _sample_frame_sets(videos):
        thumbnail = _create_thumbnails(frames)
        previous, sample_count = (
            (previous, sample_count + 1) if _are_similar(thumbnail, previous) else (thumbnail, 1)
        )
        # Finding cards runs the detector, which is too slow to waste on scenes with motion.
        if (2 if collector.card_mm else 1) <= sample_count <= _MAX_SAMPLES_PER_SCENE:
            collector.process_frames(frames)
        if sample_count == 3 and not any(collector.visible_targets):
            felt_level = np.median(thumbnail, (1, 2), keepdims=True)
            scenes.append(_StaticScene(frames, float(np.abs(thumbnail - felt_level).mean())))
            scenes = sorted(scenes, key=lambda scene: scene.clutter)[:_MAX_SCENES]
    return [scene.frames for scene in scenes]


def _collect_targets(
    videos: Sequence[Path], card_mm: tuple[float, float]
) -> tuple[TargetCollector, list[list[Frame]]]:
    """Collect ChArUco sheets, or playing cards if the videos show no sheet."""
    collector = TargetCollector(len(videos))
    scenes = _scan_videos(videos, collector)
    if not collector.get_targets():
        card_collector = TargetCollector(len(videos), card_mm)
        _scan_videos(videos, card_collector)
        if card_collector.get_targets():
            return card_collector, scenes
    return collector, scenes


def _sample_chip_colours(draft: ProfileDraft, scenes: Sequence[Sequence[Frame]]) -> list[str]:
    """Sample the first of `scenes` that has a stack of every colour. Return warnings."""
    colours = [chip.colour for chip in draft.chips]
    if len(set(colours)) < len(colours):
        return []  # Stacks are told apart by name, so the layout's own colours are kept.
    sampler = ChipSampler(draft.build_profile(), colours)
    for frames in scenes:
        stacks: dict[str, list[ChipSample]] = {colour: [] for colour in colours}
        for sample in sampler.sample_stacks([frame.bgr for frame in frames]):
            stacks[sample.colour].append(sample)
        if all(stacks.values()):
            for index, samples in enumerate(stacks.values()):
                appearances = [sample.appearances[0] for sample in samples]
                typical = samples[appearances.index(find_typical_appearance(appearances))]
                draft.chips[index] = draft.chips[index].model_copy(update=typical.get_settings())
            return []
    return [
        "The chips' colours were not learned, so mixed stacks will more often be unsure. Film a "
        "stack of five of each denomination, each on a bet spot, or use the wizard's Chips step."
    ]


def _resolve_cameras(
    count: int, sources: Sequence[str | None], layout: Path, output_path: Path
) -> list[Camera]:
    """Return the cameras that `sources` names, or else those of the profile being replaced."""
    if any(sources):
        if len(sources) != count:
            raise InputError(
                f"{layout}: cameras: there are {len(sources)}, but {count} video(s) were given"
            )
        return [
            Camera(source=source and resolve_source(source, layout.parent)) for source in sources
        ]
    try:
        cameras = ProfileDraft.from_profile(load_profile(output_path), output_path.parent).cameras
    except InputError:
        cameras = []
    return cameras if len(cameras) == count else [Camera()] * count


def calibrate_from_videos(
    videos: Sequence[Path], layout: Path, output_path: Path
) -> CalibrationResult:
    """Writes nothing. `output_path` is only read, for its cameras' sources and controls."""
    if not 0 < len(videos) <= MAX_CAMERAS:
        raise InputError(f"give one video for each camera, 1 to {MAX_CAMERAS} in all")
    layout_profile, sources = read_layout(layout)
    if error := TableConfig(
        layout_profile, load_table_rules(resolve_rules_path(layout_profile.rules, layout.parent))
    ).find_error():
        raise InputError(f"{layout}: {error}")
    draft = ProfileDraft.from_profile(layout_profile, layout.parent)
    draft.reset_geometry()
    draft.cameras = _resolve_cameras(len(videos), sources, layout, output_path)
    collector, scenes = _collect_targets(videos, layout_profile.sizes.card_mm)
    rig, warnings = collector.solve_cameras(), []
    background_frames = scenes[0] if scenes else next(_sample_frame_sets(videos))
    alignment = align_layout(
        render_orthophoto(rig, [f.bgr for f in background_frames]),
        list(draft.editor.zones.values()),
    )
    if alignment:
        rig = transform_to_layout_frame(rig, alignment)
        if alignment.inlier_fraction < FULL_MATCH_FRACTION:
            warnings.append(
                f"Only {alignment.inlier_fraction:.0%} of the layout's outlines lie on the felt's "
                "print. Check the zones in the wizard."
            )
    elif rig.is_anchored:
        warnings.append(
            "The layout's outlines were not found on the felt, so sheet 1's first position was "
            "taken as the centre of the dealer's cards. Check the zones in the wizard."
        )
        dealer = next(zone.outline for zone in layout_profile.zones if zone.key == DEALER_ZONE)
        rig = rig.transform_frame(similarity_matrix(dealer.mean(0) - DEALER_CENTRE_MM))
    else:
        raise InputError(
            "The layout's outlines were not found on the felt, and sheet 1 was not seen. Lay it "
            "in the middle of the dealer's cards, the right way up for the dealer."
        )
    draft.rig = rig
    draft.cameras = [
        camera.model_copy(
            update={"picture": encode_reference_image(frame.luma) if scenes else None}
        )
        for camera, frame in zip(draft.cameras, background_frames, strict=True)
    ]
    if not scenes:
        warnings.append("The table was never empty, so no background image was saved.")
    if draft.chips and not draft.chips[0].body:
        warnings += _sample_chip_colours(draft, scenes)
    warnings += list_similarity_warnings(draft.chips)
    warnings += [
        f"{key}: {coverage.format_resolution(key)}. {coverage.advice}"
        for key, coverage in draft.assess_zones().items()
        if coverage.grade < CoverageGrade.FAIR
    ]
    return CalibrationResult(draft, alignment.residual_mm if alignment else None, warnings)
