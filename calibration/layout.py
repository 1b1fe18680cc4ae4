"""Sources of zone outlines: the game's template, and layout files."""

from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.rules import Rules
from engine.settings_files import read_toml, validate_model
from rounds.layout_template import build_layout_template
from rounds.zone_editing import Zones, describe_overlap, get_zone_outlines
from vision.geometry import transform_points
from vision.profile.schema import Profile

_PLACEHOLDER_POSE = {
    "size_px": (1, 1), "focal_px": 1, "centre_px": (0, 0),
    "rotation": (0, 0, 0), "translation_mm": (0, 0, 1000),
}  # fmt: skip


def create_template_zones(rules: Rules, seats: int, shared_hand: bool = False) -> Zones:
    return {
        key: transform_points(*placement)
        for key, placement in build_layout_template(rules, seats, shared_hand).items()
    }


def read_layout(path: Path) -> tuple[Profile, list[str | None]]:
    """Load a layout file or a profile. Also return the camera sources that a layout names.

    The returned profile has one placeholder camera.
    """
    settings: dict[str, Any] = read_toml(path)
    cameras, zones = settings.get("cameras", []), settings.get("zones")
    if not isinstance(cameras, list) or not all(isinstance(camera, dict) for camera in cameras):
        raise InputError(f"{path}: cameras: must be a list of tables")
    for number, zone in enumerate(zones if isinstance(zones, list) else [], 1):
        if isinstance(zone, dict):
            zone.pop("camera", None)
            if "outline_px" in zone:
                raise InputError(f"{path}: zones[{number}]: a layout's zones need outline_mm")
    layout = validate_model(Profile, settings | {"cameras": [{"pose": _PLACEHOLDER_POSE}]}, path)
    if error := describe_overlap(get_zone_outlines(layout)):
        raise InputError(f"{path}: zones: {error}")
    sources = [None if "pose" in camera else camera.get("source") for camera in cameras]
    return layout, [None if source is None else str(source) for source in sources]
