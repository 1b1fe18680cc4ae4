"""Each mounting's coverage of the default layouts, with a dealer standing at the table."""

import argparse
import json

import cv2
import numpy as np

from engine.registry import SHIPPED_RULES, load_rules
from simulator.rendering.dealer_body import MAX_SWAY_MM, project_body
from simulator.rigs import MOUNTINGS, Mounting, mount_cameras
from simulator.table_layout import ZoneGeometry, build_zone_layout, choose_camera_index
from vision.geometry import Pinhole, compute_jacobian, vector_length

_INDEX_MM, _CHIP_THICKNESS_MM, _MAX_STACK_HEIGHT_MM = 20, 3.3, 66


def is_zone_visible(
    camera: Pinhole, size_px: tuple[int, int], zone: ZoneGeometry, height_mm: float
) -> bool:
    """Whether all of `zone`, up to `height_mm`, is in the image and clear of the dealer's sway."""
    outline_mm = zone.to_table_mm(zone.shape)
    points_px = np.vstack([camera.project_points(outline_mm, h) for h in (0, height_mm)])
    hull_px = cv2.convexHull(points_px.astype(np.float32))
    is_occluded = any(
        cv2.intersectConvexConvex(hull_px, part)[0] > 0
        for sway_mm in (-MAX_SWAY_MM, 0, MAX_SWAY_MM)
        for part in project_body(camera, sway_mm)
    )
    return bool(((points_px >= 0) & (points_px < size_px)).all()) and not is_occluded


def measure_coverage(mounting: Mounting, seed_count: int) -> dict[str, float]:
    """Count the zones that their own camera, or both, see whole, over every shipped layout."""
    layouts = [
        build_zone_layout(rules, rules.may_share_hand)
        for rules in map(load_rules, SHIPPED_RULES.values())
    ]
    zones = {tuple(z.centre): (k, z) for layout in layouts for k, z in layout.items()}.values()
    visible_count = two_view_count = 0
    index_px, edge_px = [], []
    for seed in range(seed_count):
        cameras = mount_cameras(mounting, np.random.default_rng(seed))
        for key, zone in zones:
            height_mm = 0 if key.for_cards else _MAX_STACK_HEIGHT_MM
            views = [is_zone_visible(c, mounting.size_px, zone, height_mm) for c in cameras]
            camera_index = choose_camera_index(zone, len(cameras))
            visible_count += views[camera_index]
            two_view_count += sum(views) > 1
            camera = cameras[camera_index]
            if key.for_cards:
                jacobian = compute_jacobian(camera.plane_homography(), zone.centre)
                index_px.append(_INDEX_MM * float(np.linalg.norm(jacobian, -2)))
            else:
                top_px = camera.project_points(zone.centre, _CHIP_THICKNESS_MM)
                edge_px.append(vector_length(top_px - camera.project_points(zone.centre)))
    return {
        "zones": len(zones) * seed_count,
        "visible": visible_count,
        "visible_to_two_cameras": two_view_count,
        "min_index_px": round(min(index_px), 1),
        "min_chip_edge_px": round(min(edge_px), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="how many aiming errors to try")
    seed_count = parser.parse_args().seeds
    for name, mounting in MOUNTINGS.items():
        print(json.dumps({"mounting": name} | measure_coverage(mounting, seed_count)))


if __name__ == "__main__":
    main()
