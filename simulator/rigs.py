"""Mountings of the simulated cameras."""

from dataclasses import dataclass

import numpy as np

from vision.geometry import Pinhole, similarity_matrix


@dataclass(frozen=True)
class Mounting:
    """One camera for each of `sides` (-1 is the dealer's left), mirrored about the centre line.

    The azimuth is 0 behind the dealer and 90 at the table's end. `px_per_mm` holds at `target_mm`.
    """

    sides: tuple[int, ...]
    size_px: tuple[int, int]
    target_mm: tuple[float, float]
    azimuth_deg: float
    elevation_range_deg: tuple[float, float]
    px_per_mm: float
    has_dealer_body: bool


# From behind, a dealer's body hides the dealer's cards, so those mountings are rendered without it.
MOUNTINGS = {
    "side": Mounting((-1, 1), (1920, 1080), (339, 371), 57, (38.5, 41), 1.82, True),
    "rear": Mounting((-1, 1), (1920, 1080), (330, 365), 0, (43, 46), 1.78, False),
    "rear-4k": Mounting((0,), (3840, 2160), (0, 365), 0, (43, 46), 2.1, False),
}
DEFAULT_MOUNTING = MOUNTINGS["rear"]


def mount_cameras(mounting: Mounting, rng: np.random.Generator) -> list[Pinhole]:
    """Return the cameras of `mounting`, with random distance and aiming error."""
    cameras = []
    centre_x_px, centre_y_px = np.divide(mounting.size_px, 2)
    for side in mounting.sides:
        distance_mm = rng.uniform(2300, 2600)
        focal_px = mounting.px_per_mm * distance_mm
        intrinsics = np.array([[focal_px, 0, centre_x_px], [0, focal_px, centre_y_px], [0, 0, 1]])
        target_mm = np.multiply(mounting.target_mm, (side, 1)) + rng.uniform(-6, 6, 2)
        elevation_rad = np.radians(rng.uniform(*mounting.elevation_range_deg))
        roll_rad = rng.uniform(-0.015, 0.015)
        camera = Pinhole.from_target(intrinsics, (0, 0), distance_mm, elevation_rad, roll_rad)
        to_table = similarity_matrix(target_mm, -side * np.radians(mounting.azimuth_deg))
        cameras.append(camera.change_table_frame(to_table))
    return cameras
