"""The simulated table at real size: its zones, its printed felt, and the cameras over it."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from engine.money import format_amount
from engine.rules import Rules
from rounds.layout_template import SEAT_ARC_RADIUS_MM, build_layout_template
from simulator.rendering.raster import (
    Colour,
    create_solid_image,
    draw_polyline,
    fill_polygon,
    render_text_mask,
    resize_image,
    sample_arc,
    to_three_channels,
)
from simulator.test_assets import CHIP_VALUES, get_chip_design
from vision.geometry import Array, Pinhole, similarity_matrix, transform_points, vector_length
from vision.profile.chips import format_hex_colour
from vision.profile.schema import DEALER, Pose, ZoneKey

FELT_MM = 2400, 1500
FELT_CENTRE_MM = 0, 380
DEALER_SHOULDERS_MM = np.array([[-230, 1050], [230, 1050]])


@dataclass(frozen=True, eq=False)
class ZoneGeometry:
    """A zone's outline in mm, centred on the origin, and its zone-to-table matrix."""

    to_table: Array
    shape: Array
    caption: str

    @property
    def centre(self) -> Array:
        return self.to_table[:2, 2]

    def to_table_mm(self, offset_mm: Any) -> Array:
        return transform_points(self.to_table, offset_mm)


def build_zone_layout(rules: Rules, shared_hand: bool) -> dict[ZoneKey, ZoneGeometry]:
    def get_caption(key: ZoneKey) -> str:
        if not key.for_cards:
            return rules.get_wager_label(key.holds).upper()
        if key.seat:
            return str(key.seat)
        return rules.get_hand_label("dealer" if key.holds == DEALER else "player").upper()

    zones = build_layout_template(rules, shared_hand=shared_hand)
    return {key: ZoneGeometry(*zone, get_caption(key)) for key, zone in zones.items()}


def render_felt(
    zones: dict[ZoneKey, ZoneGeometry], title: str, colour: Colour, rng: np.random.Generator
) -> Array:
    """Render the felt and the rail at 1 px/mm."""
    width, height = FELT_MM
    to_px = similarity_matrix(np.divide(FELT_MM, 2) - FELT_CENTRE_MM)
    ink = np.zeros((height, width), np.uint8)

    def draw_text(text: str, to_table: Array, height_mm: float, max_width_mm: float) -> None:
        mask = render_text_mask(text, 500, 40)
        mask = resize_image(
            mask, min(max_width_mm, mask.shape[1] * height_mm / mask.shape[0]), height_mm
        )
        zone = to_px @ to_table @ similarity_matrix(np.divide(mask.shape[::-1], -2), 0)
        cv2.warpAffine(mask, zone[:2], (width, height), ink, borderMode=cv2.BORDER_TRANSPARENT)

    for key, zone in zones.items():
        outline = transform_points(to_px, zone.to_table_mm(zone.shape))
        draw_polyline(ink, np.vstack([outline, outline[:1]]), 255, 2)
        draw_text(
            zone.caption,
            zone.to_table @ similarity_matrix(angle_rad=np.pi),
            18 if key.for_cards else 10,
            150 if key.for_cards else 58,
        )
    draw_text(title.upper(), similarity_matrix((-330, 640), np.pi), 26, 300)
    draw_text("ODDS ARE TO 1", similarity_matrix((330, 640), np.pi), 26, 300)
    felt = cv2.blendLinear(
        create_solid_image(ink.shape, (120, 205, 225)),
        create_solid_image(ink.shape, colour),
        alpha := ink.astype(np.float32) / 300,
        1 - alpha,
    )
    rail = np.full(ink.shape, 255, np.uint8)
    fill_polygon(
        rail,
        transform_points(
            to_px,
            np.vstack(
                [
                    sample_arc(
                        0,
                        SEAT_ARC_RADIUS_MM + 80,
                        SEAT_ARC_RADIUS_MM + 110,
                        SEAT_ARC_RADIUS_MM + 110,
                        232,
                        308,
                    ),
                    [[990, 780], [-990, 780]],
                ]
            ),
        ),
        0,
    )
    felt = cv2.copyTo(create_solid_image(ink.shape, (28, 34, 52)), rail, felt)
    texture = cv2.resize(
        rng.integers(120, 137, (height // 2, width // 2), np.uint8), (width, height)
    )
    return cv2.multiply(felt, to_three_channels(texture), scale=1 / 128)


def choose_camera_index(zone: ZoneGeometry, camera_count: int) -> int:
    """Return the index of the camera on the zone's side of the table."""
    return camera_count - 1 if zone.centre[0] > 0 else 0


def add_lens_distortion(camera: Pinhole, rng: np.random.Generator) -> Pinhole:
    """Offset the principal point, and add up to 8% barrel or 1.5% pincushion distortion."""
    intrinsics = camera.intrinsics.copy()
    intrinsics[:2, 2] += rng.uniform(-15, 15, 2)
    corner = (vector_length(camera.intrinsics[:2, 2]) / intrinsics[0, 0]) ** 2
    k1 = rng.uniform(-0.08, 0.015) / corner
    k2 = -k1 * rng.uniform(0, 0.25) / corner
    return replace(camera, intrinsics=intrinsics, distortion=(round(k1, 5), round(k2, 5)))


def build_layout_settings(profile: dict[str, Any]) -> dict[str, Any]:
    """Return `profile` without the results of calibration: camera poses and chip colours."""
    return profile | {
        "chips": [{key: chip[key] for key in ("colour", "value")} for chip in profile["chips"]],
        "cameras": [{"source": camera["source"]} for camera in profile["cameras"]],
        "zones": [{k: v for k, v in zone.items() if k != "camera"} for zone in profile["zones"]],
    }


def build_profile_settings(
    zones: dict[ZoneKey, ZoneGeometry], cameras: list[Pinhole], size_px: tuple[int, int], rules: str
) -> dict[str, Any]:
    """Return the contents of the table's profile file."""
    return {
        "format": 1,
        "name": "Simulated table",
        "rules": rules,
        "chips": [
            {
                "colour": colour,
                "value": format_amount(cents),
                "body": format_hex_colour(get_chip_design(colour).body),
                "spots": [format_hex_colour(spot.colour) for spot in get_chip_design(colour).spots],
            }
            for colour, cents in CHIP_VALUES.items()
        ],
        "cameras": [
            {
                "source": f"camera-{number}.mp4",
                "pose": Pose.from_pinhole(camera, size_px).model_dump(exclude_defaults=True),
            }
            for number, camera in enumerate(cameras, 1)
        ],
        "zones": [
            ({"seat": key.seat} if key.seat else {})
            | {
                "holds": key.holds,
                "camera": choose_camera_index(zone, len(cameras)) + 1,
                "outline_mm": zone.to_table_mm(zone.shape).round(1).tolist(),
            }
            for key, zone in zones.items()
        ],
    }
