"""Collects stationary sheets or cards from the cameras as calibration targets."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from calibration.image_quality import estimate_blur_px
from calibration.solver.bundle_adjustment import CalibrationTarget
from calibration.solver.card_targets import find_card_targets
from calibration.solver.rig import CameraRig, solve_rig
from engine.errors import InputError
from vision.charuco import TargetObservation, find_sheets
from vision.geometry import Array
from vision.video.frame import Frame

_STATIONARY_PX = 0.7
_MAX_BLUR_PX = 1.6
_MAX_AVERAGED_OBSERVATIONS = 12
_MAX_TARGETS = 60
_MIN_CORNERS = 10


@dataclass(eq=False)
class _TargetTrack:
    """One camera's observations of one target at one position."""

    camera: int
    observations: list[TargetObservation]
    sample_indices: set[int] = field(default_factory=set)

    def matches_observation(self, camera: int, observation: TargetObservation) -> bool:
        first = self.observations[0]
        if (camera, observation.name) != (self.camera, first.name):
            return False
        distances_px = np.linalg.norm(first.points_px - observation.points_px, axis=1)
        distances_px = distances_px[first.detected_mask & observation.detected_mask]
        return len(distances_px) > 0 and bool(np.median(distances_px) < _STATIONARY_PX)

    def compute_median(self) -> TargetObservation:
        points = np.array([observation.points_px for observation in self.observations])
        medians, visible = points[0].copy(), self.observations[0].detected_mask
        medians[visible] = np.nanmedian(points[:, visible], 0)
        return replace(self.observations[0], points_px=medians)


def _find_sheet_error(observation: TargetObservation, luma: Array) -> str:
    """Return why the observed sheet is unusable and the remedy, or ""."""
    points_px = observation.points_px[observation.detected_mask].astype(np.float32)
    if len(points_px) > 3:
        x, y, width, height = cv2.boundingRect(points_px)
        blur = estimate_blur_px(luma[max(y - 8, 0) : y + height + 8, max(x - 8, 0) : x + width + 8])
        if blur is None or blur > _MAX_BLUR_PX * max(1, luma.shape[1] / 1920):
            return f"{observation.name} blurred. Focus the camera, and let the sheet lie still."
    if len(points_px) < _MIN_CORNERS:
        return f"only part of {observation.name}. Uncover it, and slide all of it into the image."
    return ""


class TargetCollector:
    """Detects playing cards of size `card_mm`, or ChArUco sheets if that is None."""

    def __init__(self, camera_count: int, card_mm: tuple[float, float] | None = None) -> None:
        self.card_mm = card_mm
        self.visible_targets: list[list[TargetObservation]] = [[] for _ in range(camera_count)]
        self._errors: list[str] = [""] * camera_count
        self._sizes_px: list[tuple[int, int]] = []
        self._tracks: list[_TargetTrack] = []
        self._sample_index = 0

    def process_frames(self, frames: Sequence[Frame]) -> None:
        """Process simultaneous `frames`, one per camera."""
        self._sample_index += 1
        sizes_px = [(frame.luma.shape[1], frame.luma.shape[0]) for frame in frames]
        if sizes_px != self._sizes_px:
            self._sizes_px, self._tracks = sizes_px, []
        self._tracks = [
            s
            for s in self._tracks
            if len(s.sample_indices) > 1 or self._sample_index - 1 in s.sample_indices
        ]
        for camera, frame in enumerate(frames):
            self.visible_targets[camera] = (
                find_card_targets(frame.bgr, self.card_mm)
                if self.card_mm
                else find_sheets(frame.luma)
            )
            for observation in self.visible_targets[camera]:
                self._add_observation(camera, observation, frame.luma)

    def _add_observation(self, camera: int, observation: TargetObservation, luma: Array) -> None:
        track = next(
            (track for track in self._tracks if track.matches_observation(camera, observation)),
            None,
        )
        if track is None:
            if not self.card_mm and (sheet_error := _find_sheet_error(observation, luma)):
                self._errors[camera] = f"Camera {camera + 1} sees {sheet_error}"
                return
            self._tracks.append(track := _TargetTrack(camera, []))
        if len(track.observations) < _MAX_AVERAGED_OBSERVATIONS:
            track.observations.append(observation)
        track.sample_indices.add(self._sample_index)

    def _group_tracks(self) -> list[list[_TargetTrack]]:
        """Group the tracks of one target that different cameras observed at the same time."""
        groups: list[list[_TargetTrack]] = []
        for track in (track for track in self._tracks if len(track.sample_indices) > 1):
            for group in groups:
                if (
                    group[0].observations[0].name == track.observations[0].name
                    and all(other.camera != track.camera for other in group)
                    and any(len(other.sample_indices & track.sample_indices) > 1 for other in group)
                ):
                    group.append(track)
                    break
            else:
                groups.append([track])
        return groups[:_MAX_TARGETS]

    @property
    def progress(self) -> int:
        """A counter that changes when a target or a view of one is added."""
        return sum(len(group) ** 2 for group in self._group_tracks())

    def get_targets(self) -> list[CalibrationTarget]:
        return [
            CalibrationTarget({track.camera: track.compute_median() for track in group})
            for group in self._group_tracks()
        ]

    def solve_cameras(self) -> CameraRig:
        """Raise InputError with a remedy if the rig cannot be solved."""
        targets = self.get_targets()
        target_counts = [
            sum(n in target.observations for target in targets) for n in range(len(self._errors))
        ]
        for camera, sheet_error in enumerate(self._errors):
            if not target_counts[camera]:
                raise InputError(
                    sheet_error
                    or f"Camera {camera + 1} has detected no "
                    + (
                        "card. Lay cards face up and well apart, and check its focus."
                        if self.card_mm
                        else "sheet. Lay the sheets flat in its view. If they are there, they "
                        "are too blurred or too small: focus the camera, or bring it closer."
                    )
                )
        try:
            return solve_rig(self._sizes_px, targets)
        except InputError as error:
            sheet_error = self._errors[int(np.argmin(target_counts))]
            raise InputError(f"{error} {sheet_error}".strip()) from error
