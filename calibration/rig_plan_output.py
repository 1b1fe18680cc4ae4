"""A rig plan as JSON, as mounting instructions, and as a coverage plot."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from calibration.coverage import CoverageGrade
from calibration.rig_planner import (
    DEALER_CENTRE_Y_MM,
    DEALER_EDGE_Y_MM,
    DEALER_TORSO_MM,
    RigPlan,
    compute_resolution_ratio,
    is_hidden_by_dealer,
)
from engine.round_json import Record
from vision.geometry import (
    Array,
    pixel_grid,
    rectangle_corners,
    similarity_matrix,
    transform_points,
)

_PLOT_SIZE_PX = 1400, 760
_CLOSE_UP_WIDTH_PX = 900
_BACKGROUND, _FELT, _TEXT, _MUTED = (24, 19, 14), (48, 66, 28), (247, 245, 242), (179, 163, 147)
_CAMERA_COLOURS = (255, 192, 127), (255, 150, 225), (210, 235, 120)
_GRADE_COLOURS = {CoverageGrade.GOOD: (140, 220, 79), CoverageGrade.FAIR: (46, 190, 255)}
_FAILED_COLOUR = 115, 125, 255


def build_plan_record(plan: RigPlan) -> Record:
    """x is to the dealer's right and y behind the dealer, from the middle of the dealer's edge."""
    cameras = []
    for camera in plan.cameras:
        x_mm, y_mm, height_mm = camera.pinhole.position_mm
        cameras.append(
            {
                "position_mm": [round(x_mm), round(y_mm - DEALER_EDGE_Y_MM)],
                "height_mm": round(height_mm + plan.planning_input.table_height_mm),
                "aim_mm": [round(camera.aim_mm[0]), round(camera.aim_mm[1] - DEALER_EDGE_Y_MM)],
                "tilt_deg": round(np.degrees(camera.pinhole.elevation_rad(camera.aim_mm))),
                "view_deg": round(camera.view_deg, 1),
                "focal_length_mm": round(camera.focal_length_mm, 1),
            }
        )
    zones = [
        key._asdict()
        | {
            "camera": zone.camera + 1,
            "px": round(max(zone.px, 0), 1),
            "grade": "hidden" if zone.hidden_fraction else zone.grade.name.lower(),
        }
        for key, zone in plan.coverage.items()
    ]
    return {"cameras": cameras, "zones": zones}


def _format_position(x_mm: int, y_mm: int) -> str:
    side, direction = "right" if x_mm > 0 else "left", "behind" if y_mm > 0 else "in front"
    return f"{abs(x_mm) / 10:.0f} cm {side} and {abs(y_mm) / 10:.0f} cm {direction}"


def describe_plan(plan: RigPlan) -> list[str]:
    lines = ["Measure from the middle of the dealer's edge of the table, facing the players."]
    for number, camera in enumerate(build_plan_record(plan)["cameras"], 1):
        lines.append(
            f"Camera {number}: {_format_position(*camera['position_mm'])}, "
            f"{camera['height_mm'] / 10:.0f} cm above the floor. "
            f"Aim it {camera['tilt_deg']}° down, at {_format_position(*camera['aim_mm'])}. "
            f"Lens: {camera['view_deg']:.0f}° across, "
            f'which is {camera["focal_length_mm"]} mm on a 1/2.8" sensor.'
        )
    grades = [zone.grade for zone in plan.coverage.values()]
    seat_count = max(key.seat or 0 for key in plan.zones)
    lines.append(
        f"{seat_count} seat(s), {len(grades)} zones: {grades.count(CoverageGrade.GOOD)} good, "
        f"{grades.count(CoverageGrade.FAIR)} fair, "
        f"{sum(grade < CoverageGrade.FAIR for grade in grades)} inadequate, with a dealer in place."
    )
    worst_key = min(plan.coverage, key=lambda k: compute_resolution_ratio(k, plan.coverage[k]))
    worst = plan.coverage[worst_key]
    if worst.grade < CoverageGrade.GOOD:
        state = (
            "hidden by the dealer" if worst.hidden_fraction else worst.format_resolution(worst_key)
        )
        lines.append(
            f"Worst is {worst_key}: {state}. Try another camera, more pixels or another lens."
        )
    return lines


class _Plot:
    """A view from above that fits `points_mm` into an image of `size_px`."""

    def __init__(self, size_px: tuple[int, int], points_mm: Array, title: str) -> None:
        self.image = np.full((size_px[1], size_px[0], 3), _BACKGROUND, np.uint8)
        self.scale = float((np.subtract(size_px, 130) / np.ptp(points_mm, axis=0)).min())
        centre_mm = (points_mm.min(0) + points_mm.max(0)) / 2
        self.to_px = similarity_matrix(np.divide(size_px, 2), 0, self.scale) @ similarity_matrix(
            -centre_mm
        )
        cv2.putText(
            self.image, title, (16, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _TEXT, 1, cv2.LINE_AA
        )

    def draw_polygon(
        self, points_mm: ArrayLike, colour: tuple[int, ...], fill: bool = False
    ) -> None:
        points_px = [transform_points(self.to_px, points_mm).round().astype(np.int32)]
        if fill:
            cv2.fillPoly(self.image, points_px, colour, cv2.LINE_AA)
        else:
            cv2.polylines(self.image, points_px, True, colour, 1, cv2.LINE_AA)

    def draw_text(self, centre_mm: ArrayLike, text: str, colour: tuple[int, ...]) -> None:
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)
        origin = (transform_points(self.to_px, centre_mm) + (-width / 2, height / 2)).astype(int)
        cv2.putText(
            self.image,
            text,
            origin.tolist(),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.45,
            colour,
            1,
            cv2.LINE_AA,
        )

    def draw_table(self, plan: RigPlan, felt_mm: Array) -> None:
        """Draw the felt, darker where the dealer hides it from every camera, and the dealer."""
        self.draw_polygon(felt_mm, _FELT, fill=True)
        size_px = self.image.shape[1], self.image.shape[0]
        cells_mm = transform_points(np.linalg.inv(self.to_px), pixel_grid(size_px)[::8, ::8])
        table_height_mm = plan.planning_input.table_height_mm
        is_hidden = np.all(
            [is_hidden_by_dealer(c.pinhole, cells_mm, table_height_mm) for c in plan.cameras],
            axis=0,
        )
        is_hidden = cv2.resize(is_hidden.view(np.uint8), size_px, interpolation=cv2.INTER_NEAREST)
        self.image[(is_hidden > 0) & np.all(self.image == _FELT, axis=2)] //= 2
        centre_px = transform_points(self.to_px, (0, DEALER_CENTRE_Y_MM)).astype(int).tolist()
        radii_px = [round(self.scale * radius_mm) for radius_mm in DEALER_TORSO_MM[0]]
        cv2.ellipse(self.image, centre_px, radii_px, 0, 0, 360, _MUTED, 1, cv2.LINE_AA)
        self.draw_text((0, DEALER_CENTRE_Y_MM), "Dealer", _MUTED)


def render_coverage_plot(plan: RigPlan) -> Array:
    """Return a BGR image: the zones with their resolution, beside a plan of the mounts."""
    size_mm = plan.planning_input.table_size_mm
    felt_mm = rectangle_corners(*size_mm) + (0, DEALER_EDGE_Y_MM - size_mm[1] / 2)
    width_px, height_px = _PLOT_SIZE_PX
    table_mm = np.vstack([felt_mm, [(0, DEALER_CENTRE_Y_MM + DEALER_TORSO_MM[0][1])]])
    positions_mm = [camera.pinhole.position_mm[:2] for camera in plan.cameras]
    close_up = _Plot(
        (_CLOSE_UP_WIDTH_PX, height_px),
        table_mm,
        "Pixels for a card's index or a chip's edge. Green is good, amber fair, red inadequate.",
    )
    room = _Plot(
        (width_px - _CLOSE_UP_WIDTH_PX, height_px),
        np.vstack([table_mm, positions_mm]),
        "Mounts, from above",
    )
    for plot in (close_up, room):
        plot.draw_table(plan, felt_mm)
    for key, zone in plan.coverage.items():
        outline_mm, colour = plan.zones[key], _GRADE_COLOURS.get(zone.grade, _FAILED_COLOUR)
        close_up.draw_polygon(outline_mm, colour)
        text = (
            f"{zone.px:.{0 if key.for_cards else 1}f}"
            if compute_resolution_ratio(key, zone)
            else "-"
        )
        close_up.draw_text(outline_mm.mean(0), text, colour)
        room.draw_polygon(outline_mm, _CAMERA_COLOURS[zone.camera])
    for index, (camera, position_mm) in enumerate(zip(plan.cameras, positions_mm, strict=True)):
        colour = _CAMERA_COLOURS[index]
        room.draw_polygon([position_mm, camera.aim_mm], colour)
        room.draw_polygon(position_mm + rectangle_corners(12, 12) / room.scale, colour, fill=True)
        label_mm = position_mm + (0, 20 / room.scale)
        room.draw_text(label_mm, f"Camera {index + 1}", colour)
    return np.hstack([close_up.image, room.image])


def encode_coverage_plot(plan: RigPlan) -> bytes:
    return cv2.imencode(".png", render_coverage_plot(plan))[1].tobytes()
