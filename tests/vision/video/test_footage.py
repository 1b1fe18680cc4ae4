"""Files as recorders deliver them: in parts, in any order, and starting at different times."""

import av
import cv2
import numpy as np
import pytest

from engine.errors import InputError
from vision.geometry import Pinhole, rectangle_corners
from vision.profile.schema import Pose, Profile
from vision.video.file_sources import open_footage
from vision.video.footage import arrange_footage, sequence_files
from vision.video.frame import CameraOutage

FPS, SIZE_PX = 10, (320, 180)
INTRINSICS = np.array([[400.0, 0, 160], [0, 400, 90], [0, 0, 1]])
PINHOLES = [Pinhole.from_target(INTRINSICS, (x, 0), 1500, 1.0) for x in (-230, 230)]
OUTLINES_MM = [
    rectangle_corners(190, 120) + centre for centre in ((-480, 60), (-130, -150), (70, 140))
]
PROFILE = Profile.model_validate(
    {
        "cameras": [{"pose": Pose.from_pinhole(pinhole, SIZE_PX)} for pinhole in PINHOLES],
        "zones": [
            {"holds": "cards", "seat": seat, "outline_mm": outline.tolist()}
            for seat, outline in enumerate(OUTLINES_MM, 1)
        ],
    }
)


def render_frame(camera, frame_index):
    """A printed felt, on which an object moves to a random position at random times."""
    image, pinhole = np.full((*SIZE_PX[::-1], 3), 70, np.uint8), PINHOLES[camera]
    outlines = [pinhole.project_points(outline).astype(np.int32) for outline in OUTLINES_MM]
    cv2.polylines(image, outlines, True, (220, 220, 220))
    move_count = (np.random.default_rng(1).random(frame_index) < 0.15).sum()
    position_mm = np.random.default_rng(move_count).uniform(-180, 180, 2)
    centre_px = pinhole.project_points(position_mm).astype(int).tolist()
    return cv2.circle(image, centre_px, 12, (180, 180, 180), -1)


def write_video(path, camera, start_s, end_s, creation_time=None):
    with av.open(path, "w") as container:
        if creation_time:
            container.metadata["creation_time"] = f"2027-01-01T10:{creation_time}Z"
        stream = container.add_stream(
            "libx264", FPS, {"preset": "ultrafast"}, width=320, height=180
        )
        for index in range(start_s * FPS, end_s * FPS):
            image = render_frame(camera, index)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path


def arrange_files(*paths):
    warnings = []
    cameras = arrange_footage(PROFILE, paths, warnings.append)
    starts = [[(s.path.stem, round(s.start_s, 1)) for s in segments] for segments in cameras]
    return starts, " ".join(warnings)


@pytest.mark.parametrize(("first_s", "second_s"), [(0, 0), (0, 3), (5, 0)])
def test_files_are_aligned_by_common_motion(tmp_path, first_s, second_s):
    starts, warnings = arrange_files(
        write_video(tmp_path / "a.mp4", 0, first_s, 25, "00:00"),
        write_video(tmp_path / "b.mp4", 1, second_s, 25, "00:09"),
    )
    assert starts == [[("a", first_s)], [("b", second_s)]]
    assert ("aligned" in warnings) == (first_s != second_s)


def test_files_with_no_common_motion_are_aligned_by_creation_time(tmp_path):
    first = write_video(tmp_path / "a.mp4", 0, 0, 25, "00:00")
    starts, _ = arrange_files(first, write_video(tmp_path / "b.mp4", 1, 20, 21, "00:20"))
    assert starts == [[("a", 0)], [("b", 20)]]


def test_files_are_assigned_to_cameras_by_their_view(tmp_path):
    starts, warnings = arrange_files(
        write_video(tmp_path / "b.mp4", 1, 0, 20),
        write_video(tmp_path / "a1.mp4", 0, 0, 12),
        write_video(tmp_path / "a2.mp4", 0, 12, 20),
    )
    assert starts == [[("a1", 0), ("a2", 12)], [("b", 0)]]
    assert "a1.mp4 as camera 1, b.mp4 as camera 2" in warnings


def test_files_of_too_few_views_are_refused(tmp_path):
    paths = [write_video(tmp_path / f"{n}.mp4", 0, n, n + 1) for n in range(3)]
    with pytest.raises(InputError, match="2 cameras; the files show 1 view"):
        arrange_files(*paths)


@pytest.mark.parametrize(
    ("creation_times", "expected"),
    [
        ((None, None), [("part2", 0), ("part10", 3)]),
        (("00:00", "00:00"), [("part2", 0), ("part10", 3)]),
        (("00:00", "00:30"), [("part10", 0), ("part2", 30)]),
    ],
)
def test_parts_follow_consistent_creation_times_or_else_names(tmp_path, creation_times, expected):
    paths = [
        write_video(tmp_path / f"{name}.mp4", 0, 0, 3, creation_time)
        for name, creation_time in zip(("part10", "part2"), creation_times, strict=True)
    ]
    assert [(s.path.stem, s.start_s) for s in sequence_files(paths)] == expected


def test_a_file_that_ends_early_is_an_outage(tmp_path):
    paths = write_video(tmp_path / "a.mp4", 0, 0, 5), write_video(tmp_path / "b.mp4", 1, 0, 2)
    stream = open_footage([sequence_files([path]) for path in paths])
    outages = [str(item) for item in stream if isinstance(item, CameraOutage)]
    assert outages == ["Camera 2 is lost (its footage ends at 1.9 s)"]
