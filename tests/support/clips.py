"""A small clip of empty felt, and a profile for it like an inferred one."""

import av
import numpy as np

from calibration.layout import create_template_zones
from calibration.solver.bundle_adjustment import build_intrinsics
from engine.registry import SHIPPED_RULES, load_rules
from vision.geometry import Pinhole
from vision.profile.schema import Pose, Profile

SIZE_PX = 480, 320


def write_empty_felt(path):
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", 5)
        stream.cctx.width, stream.cctx.height = SIZE_PX
        image = np.full((*SIZE_PX[::-1], 3), (60, 110, 30), np.uint8)
        for _ in range(10):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        video.mux(stream.encode(None))


def build_inferred_profile():
    """One seat of Two Card, with a pose and no chips."""
    camera = Pinhole.from_target(build_intrinsics(600, (240, 160)), (0, 380), 1500, 0.9)
    zones = create_template_zones(load_rules(SHIPPED_RULES["two-card"]), 1)
    return Profile(
        cameras=[{"pose": Pose.from_pinhole(camera, SIZE_PX)}],
        zones=[key._asdict() | {"outline_mm": zones[key].tolist()} for key in zones],
    )
