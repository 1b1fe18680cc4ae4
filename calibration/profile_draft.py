"""A mutable, possibly incomplete table profile."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from calibration.coverage import CoverageGrade, ZoneCoverage, assess_coverage
from calibration.profile_store import AuditLogger, save_profile, store_rules
from calibration.solver.rig import CameraRig
from engine.errors import InputError
from engine.registry import (
    DEFAULT_RULES,
    SHIPPED_RULES,
    load_rules,
    load_table_rules,
    resolve_rules_path,
)
from engine.rules import Rules
from engine.settings_files import validate_model
from rounds.table_config import TableConfig
from rounds.zone_editing import LayoutEditor, Zones
from vision.geometry import Array
from vision.profile.chips import Denomination
from vision.profile.deck import Deck
from vision.profile.io import load_profile
from vision.profile.schema import Camera, Profile, Sizes, ZoneKey
from vision.video.live_sources import is_live
from vision.video.rtsp_camera import resolve_certificate_path

_EDITED_KEYS = {"name", "rules", "sizes", "chips", "cameras", "zones", "deck", "failed_checks"}


def resolve_source(source: str, directory: Path) -> str:
    """Return a live source or URL unchanged, and a file path made absolute."""
    return source if is_live(source) or "://" in source else str((directory / source).absolute())


@dataclass(eq=False)
class ProfileDraft:
    """The camera poses are in `rig`. File sources are absolute paths."""

    name: str = "Table"
    cameras: list[Camera] = field(default_factory=list)
    rig: CameraRig | None = None
    editor: LayoutEditor = field(default_factory=lambda: LayoutEditor({}))
    sizes: Sizes = field(default_factory=Sizes)
    chips: list[Denomination] = field(default_factory=list)
    deck: Deck | None = None
    rules: Rules = field(default_factory=lambda: load_rules(SHIPPED_RULES[DEFAULT_RULES]))
    rules_file: Path | None = None  # referenced by the profile while it equals `rules`
    failed_checks: tuple[str, ...] = ()  # when it was last saved
    other_settings: dict[str, Any] = field(default_factory=dict)  # kept, but not edited here
    # A zone keeps its camera, which may have been chosen with a dealer in place.
    assigned_cameras: dict[ZoneKey, int] = field(default_factory=dict)
    obstruction_masks: list[Array] = field(default_factory=list)  # one for each camera, or none

    @classmethod
    def from_profile(cls, profile: Profile, directory: Path) -> Self:
        """Zones are copied only if every camera has a pose."""
        poses = [camera.pose for camera in profile.cameras if camera.pose]
        has_poses = len(poses) == len(profile.cameras)
        path = resolve_rules_path(profile.rules, directory)
        return cls(
            profile.name,
            [
                resolve_certificate_path(camera, directory).model_copy(
                    update={"source": camera.source and resolve_source(camera.source, directory)}
                )
                for camera in profile.cameras
            ],
            CameraRig([p.to_pinhole() for p in poses], [p.size_px for p in poses])
            if has_poses
            else None,
            LayoutEditor({zone.key: zone.outline for zone in profile.zones if has_poses}),
            profile.sizes,
            list(profile.chips),
            profile.deck,
            load_rules(path),
            None if path in SHIPPED_RULES.values() else path,
            profile.failed_checks,
            profile.model_dump(exclude=_EDITED_KEYS, exclude_defaults=True),
            {zone.key: zone.camera - 1 for zone in profile.zones},
        )

    @classmethod
    def from_file(cls, table: Path) -> Self:
        return cls.from_profile(load_profile(table), table.parent)

    def reset_geometry(self) -> None:
        """Discard everything that depends on where the cameras are."""
        self.rig, self.assigned_cameras, self.obstruction_masks = None, {}, []

    def assess_zones(self, zones: Zones | None = None) -> dict[ZoneKey, ZoneCoverage]:
        if self.rig is None:
            raise InputError("The cameras are not measured yet: do the Geometry step.")
        zones = zones or self.editor.zones
        return {
            key: assess_coverage(
                self.rig,
                key,
                outline,
                self.sizes,
                self.obstruction_masks,
                self.assigned_cameras.get(key),
            )
            for key, outline in zones.items()
        }

    def _build_settings(self) -> dict[str, Any]:
        coverage = self.assess_zones()
        assert self.rig
        if not coverage:
            raise InputError("There are no zones yet: do the Layout step.")
        for key, zone_coverage in coverage.items():
            if zone_coverage.grade == CoverageGrade.UNSEEN:
                raise InputError(f"No camera sees all of the zone {key}. {zone_coverage.advice}")
        return {
            **self.other_settings,
            "name": self.name,
            "sizes": self.sizes,
            "chips": self.chips,
            "deck": self.deck,
            "cameras": [
                camera.model_copy(update={"pose": pose})
                for camera, pose in zip(self.cameras, self.rig.poses, strict=True)
            ],
            "zones": [
                key._asdict()
                | {"camera": coverage[key].camera + 1, "outline_mm": outline.round(1).tolist()}
                for key, outline in self.editor.zones.items()
            ],
        }

    def build_profile(self) -> Profile:
        """Return a profile that zones can be read with. InputError names the missing step."""
        return validate_model(Profile, self._build_settings(), "This table")

    def find_zones_error(self) -> str:
        error = TableConfig(self.build_profile(), self.rules).find_error()
        return f"The layout does not suit {self.rules.name} ({error})." if error else ""

    def build_final_profile(self) -> Profile:
        if error := self.find_zones_error():
            raise InputError(error)
        return self.build_profile()

    def save_to_file(
        self,
        table: Path,
        details: dict[str, Any],
        log: AuditLogger,
        failed_checks: tuple[str, ...] = (),
    ) -> None:
        profile, directory = self.build_final_profile(), table.absolute().parent
        file_rules = self.rules_file and self.rules_file.exists() and load_rules(self.rules_file)
        rules = (
            os.path.relpath(self.rules_file, directory)
            if self.rules_file and file_rules == self.rules
            else store_rules(table, self.rules)
        )
        load_table_rules(resolve_rules_path(rules, directory))
        for camera_index, camera in enumerate(profile.cameras):
            if (
                camera.source
                and Path(camera.source).is_relative_to(directory)
                and not is_live(camera.source)
            ):
                relative_path = os.path.relpath(camera.source, directory)
                profile = profile.with_camera(
                    camera_index, camera.model_copy(update={"source": relative_path})
                )
        profile = profile.model_copy(update={"rules": rules, "failed_checks": failed_checks})
        save_profile(table, profile, details, log)
        self.failed_checks = failed_checks
