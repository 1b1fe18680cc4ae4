import numpy as np
import pytest

from vision.geometry import Pinhole, rectangle_corners, similarity_matrix, transform_points
from vision.scene.plane import estimate_camera


@pytest.mark.parametrize(("elevation_deg", "roll_deg"), [(45, 0), (60, 90), (88, 0)])
def test_cards_give_the_distances_on_the_felt(elevation_deg, roll_deg):
    rng = np.random.default_rng(0)
    intrinsics = np.array([[3000.0, 0, 960], [0, 3000, 540], [0, 0, 1]])
    camera = Pinhole.from_target(intrinsics, (0, 0), 2000, *np.radians([elevation_deg, roll_deg]))
    poses = [similarity_matrix(rng.uniform(-300, 300, 2), rng.uniform(0, 3)) for _ in range(20)]
    outlines_mm = [transform_points(pose, rectangle_corners(63, 88)) for pose in poses]
    outlines_px = camera.project_points(outlines_mm) + rng.normal(0, 1, (20, 4, 2))
    estimate = estimate_camera(outlines_px, (1920, 1080), (63, 88))
    square_mm = estimate.unproject_to_felt(camera.project_points(rectangle_corners(500, 500)))
    assert np.linalg.norm(square_mm - np.roll(square_mm, 1, 0), axis=1) == pytest.approx(500, 0.04)
