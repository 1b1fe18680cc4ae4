import pytest

from vision.profile.scaling import FrameMismatchError, scale_profile
from vision.profile.schema import Profile

POSE = {
    "size_px": (1920, 1080),
    "focal_px": 4000,
    "centre_px": (950, 545),
    "rotation": (-0.8, 0, 0),
    "translation_mm": (0, 0, 2500),
    "distortion": (-0.4, 0.5),
}
TRIANGLE = (100, 100), (300, 100), (300, 200)
WITH_POSE = Profile(cameras=[{"pose": POSE}], zones=[{"holds": "dealer", "outline_mm": TRIANGLE}])


def test_a_scaled_pose_projects_to_the_scaled_pixel():
    original, halved = (
        profile.cameras[0].pose.to_pinhole().project_points((300, -200))
        for profile in (WITH_POSE, scale_profile(WITH_POSE, 0, (960, 540)))
    )
    assert halved == pytest.approx((original + 0.5) / 2 - 0.5)


def test_outlines_in_pixels_are_scaled_if_their_frame_size_is_known():
    zones = [{"holds": "dealer", "outline_px": TRIANGLE}]
    assert scale_profile(profile := Profile(zones=zones), 0, (1280, 960)) is profile
    scaled = scale_profile(Profile(cameras=[{"size_px": (640, 480)}], zones=zones), 0, (1280, 960))
    assert (scaled.cameras[0].size_px, scaled.zones[0].outline_px[0]) == ((1280, 960), (200.5,) * 2)


def test_another_aspect_ratio_is_refused():
    with pytest.raises(FrameMismatchError, match="1440x1080"):
        scale_profile(WITH_POSE, 0, (1440, 1080))


def test_keys_that_release_0_4_lacks_are_omitted_at_their_defaults():
    dumped = WITH_POSE.model_dump()
    assert set(dumped) == {"format", "name", "rules", "sizes", "chips", "cameras", "zones", "deck"}
    assert set(dumped["cameras"][0]) == {"source", "pose", "controls", "picture"}
