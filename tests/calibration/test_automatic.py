import json
import tomllib
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tomli_w

from benchmarks.calibration import compute_felt_errors_mm
from calibration.chip_sampling import measure_colour_distance
from calibration.solver.bundle_adjustment import CalibrationTarget, build_intrinsics
from calibration.solver.layout_alignment import align_layout, snap_zones, transform_to_layout_frame
from calibration.solver.orthophoto import render_orthophoto
from calibration.solver.rig import CameraRig, fit_rigid_transform, solve_rig
from calibration.solver.target_collector import TargetCollector
from engine.errors import InputError
from feltsight.commands.calibrate import run_auto
from rounds.table_config import load_table_config
from rounds.zone_editing import get_zone_outlines, transform_zones
from simulator import calibration_script
from simulator.camera_renderer import CalibrationSheet
from tests.support.rigs import SimulatedTable
from vision.charuco import TargetObservation
from vision.geometry import Pinhole, pixel_grid, similarity_matrix, transform_points
from vision.profile.schema import Camera
from vision.video.frame import Frame, load_photo
from vision.zones.rectification import create_zone_transform


@pytest.fixture(scope="module")
def table():
    table = SimulatedTable(31)
    table.background = [frame.bgr for frame in table.frames]
    table.zones = get_zone_outlines(table.profile)
    return table


def solve_from_frames(frames, card_mm=None):
    collector = TargetCollector(len(frames), card_mm)
    collector.process_frames(frames)
    collector.process_frames(frames)
    return collector.solve_cameras()


def align_rig(table, rig):
    return transform_to_layout_frame(
        rig, align_layout(render_orthophoto(rig, table.background), list(table.zones.values()))
    )


def compute_max_error_mm(table, rig):
    cameras = tuple(Camera(pose=pose) for pose in rig.poses)
    return compute_felt_errors_mm(
        table.profile.model_copy(update={"cameras": cameras}), table.profile
    ).max()


def test_auto_calibration_recovers_the_true_profile(tmp_path, capsys):
    table, logged = SimulatedTable(32, "two-card"), []
    table.session.write_setup_recording(tmp_path, "two-card")
    layout, output_path = tmp_path / "layout.toml", tmp_path / "found.toml"
    assert "pose" not in layout.read_text()
    assert "body" not in layout.read_text()
    videos = sorted(tmp_path.glob("setup-*.mp4"))
    run_auto(videos, layout, output_path, True, lambda *entry: logged.append(entry))
    assert json.loads(capsys.readouterr().out)["warnings"] == []
    found = load_table_config(output_path).profile
    assert compute_felt_errors_mm(found, table.profile).max() < 0.5
    assert compute_felt_errors_mm(found, table.profile, height_mm=66).max() < 1
    assert [camera.source for camera in found.cameras] == ["camera-1.mp4", "camera-2.mp4"]
    for chip, true in zip(found.chips, table.profile.chips, strict=True):
        assert measure_colour_distance(chip.body, true.body) < 10
    assert [action for action, _ in logged] == ["calibration_saved"]
    with pytest.raises(InputError, match="there are 2, but 1 video"):
        run_auto(videos[:1], layout, output_path, True, print)


def test_sheet_1_anchors_a_layout_that_is_not_printed(table, tmp_path, capsys):
    objects = calibration_script.place_sheets(0, table.rng)
    objects[0] = CalibrationSheet(1, similarity_matrix((0, 640)))
    photos = [tmp_path / "1.png", tmp_path / "2.png"]
    for photo, frame in zip(photos, table.set_items(objects), strict=True):
        cv2.imwrite(str(photo), frame.bgr)
    settings = table.profile.model_dump(mode="json", exclude_none=True)
    settings["zones"] = [
        {"holds": "dealer", "outline_mm": [[-60, 600], [60, 600], [60, 680], [-60, 680]]},
        {"holds": "cards", "seat": 1, "outline_mm": [[-90, 400], [90, 400], [90, 500], [-90, 500]]},
        {"holds": "ante", "seat": 1, "outline_mm": [[200, 450], [280, 450], [240, 520]]},
        {"holds": "play", "seat": 1, "outline_mm": [[-200, 450], [-280, 450], [-240, 520]]},
    ]
    (layout := tmp_path / "layout.toml").write_text(tomli_w.dumps(settings))
    run_auto(photos, layout, output_path := tmp_path / "out.toml", False, lambda *_: None)
    assert "sheet 1's first position" in capsys.readouterr().err
    assert compute_felt_errors_mm(load_table_config(output_path).profile, table.profile).max() < 1
    assert "source" not in tomllib.loads(output_path.read_text())["cameras"][0]


def test_playing_cards_that_touch_white_print_work_as_targets(table):
    frames = table.set_items(calibration_script.place_loose_cards(table.rng))
    grid = (pixel_grid((1920, 1080)) % 70 < 4).any(2)
    for n, (frame, background) in enumerate(zip(frames, table.background, strict=True)):
        is_felt = cv2.absdiff(frame.bgr, background).max(2) < 25
        is_felt = cv2.morphologyEx(is_felt.view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9)))
        frames[n] = Frame.from_bgr(n, 0, np.where((grid & is_felt)[..., None], 225, frame.bgr))
    rig = solve_from_frames(frames, (63, 88))
    assert len(rig.target_outlines_mm) >= 15
    assert compute_max_error_mm(table, align_rig(table, rig)) < 1


def test_cards_in_a_real_photo_give_a_consistent_focal_length(photos):
    focals_px = []
    for name in ("club1", "heart3"):
        frame = Frame.from_bgr(
            0, 0, load_photo(photos / "cards" / "blackjack-felt" / f"{name}.jpg")
        )
        rig = solve_from_frames([frame], (63, 88))
        assert len(rig.target_outlines_mm) >= 11
        focals_px.append(rig.poses[0].focal_px)
    assert focals_px[0] == pytest.approx(focals_px[1], rel=0.04)


@pytest.mark.parametrize("turn_rad", [0.01, -0.19, 2.4])
def test_layout_alignment_handles_any_rotation(table, turn_rad):
    rig = solve_from_frames(table.set_items(calibration_script.place_sheets(0, table.rng)))
    assert (
        compute_max_error_mm(
            table, align_rig(table, rig.transform_frame(similarity_matrix((300, -200), turn_rad)))
        )
        < 1
    )


@pytest.mark.parametrize(
    ("printed", "message"), [(0.94, r"9(4\.[01]|3\.9)%"), (1.02, r"10[12]\.\d%")]
)
def test_wrongly_scaled_sheets_are_rejected(table, printed, message):
    rig = solve_from_frames(table.set_items(calibration_script.place_sheets(0, table.rng, printed)))
    with pytest.raises(InputError, match=f"{message} of their proper size.*Actual size"):
        align_rig(table, rig)


def test_stretched_sheets_are_rejected(table):
    objects = [
        CalibrationSheet(
            s.number, s.to_table @ similarity_matrix(angle_rad=s.number) @ np.diag([1, 0.94, 1])
        )
        for s in calibration_script.place_sheets(0, table.rng)
    ]
    with pytest.raises(InputError, match="printer did not stretch"):
        solve_from_frames(table.set_items(objects))


@pytest.mark.parametrize("blur_px", [2.2, 3.5, 8])
def test_blurred_sheets_are_rejected(table, blur_px):
    sharp, other = table.set_items(calibration_script.place_sheets(0, table.rng))
    blurred = Frame.from_bgr(1, 0, cv2.GaussianBlur(other.bgr, (0, 0), blur_px))
    with pytest.raises(InputError, match=r"Camera 2 .*blurred.*ocus the camera"):
        solve_from_frames([sharp, blurred])


@pytest.mark.parametrize(
    ("positions_mm", "message"),
    [
        ([(-930, 400), (500, 300)], "Camera 1 sees only part of sheet 1. Uncover it"),
        ([(0, 640), (-500, 300)], "Camera 1 has too few targets"),
        ([(x, 350) for x in (-680, -370, -60)], "Camera 1 has targets in only one part"),
        ([(s * x, y) for s in (1, -1) for x, y in ((650, 200), (380, 100), (500, 580))], "shares"),
    ],
)
def test_insufficient_targets_are_rejected(table, positions_mm, message):
    objects = [
        CalibrationSheet(number, similarity_matrix(position_mm))
        for number, position_mm in enumerate(positions_mm, 1)
    ]
    with pytest.raises(InputError, match=message):
        solve_from_frames(table.set_items(objects))


def test_three_wide_lenses_round_a_table_are_solved_despite_a_lifted_sheet():
    rng, size = np.random.default_rng(5), (1920, 1080)
    cameras = [
        replace(
            Pinhole.from_target(build_intrinsics(1100, (975, 528)), (0, 0), 1000, elevation),
            distortion=(-0.28, 0.08),
        ).change_table_frame(similarity_matrix((x, 350), turn))
        for x, turn, elevation in ((-500, 0.3, 0.8), (0, np.pi, 1.1), (500, -1.2, 0.7))
    ]
    shape_mm, targets = 32 * (pixel_grid((6, 4)).reshape(-1, 2) - (2.5, 1.5)), []
    for n, centre in enumerate(pixel_grid((5, 2)).reshape(-1, 2) * (380, 420) + (-760, 140)):
        points_mm = transform_points(similarity_matrix(centre, rng.uniform(0, 6)), shape_mm)
        views = [
            c.project_points(points_mm, 30 * (n == 3)) + rng.normal(0, 0.1, (24, 2))
            for c in cameras
        ]
        inside = [k for k, view in enumerate(views) if np.all((view > 0) & (view < size))]
        targets.append(
            CalibrationTarget({k: TargetObservation(str(n), shape_mm, views[k]) for k in inside})
        )
    rig = solve_rig([size] * 3, targets)
    true = [pixel_grid((4, 4)).reshape(-1, 2) * 150 + (x - 225, 125) for x in (-500, 0, 500)]
    found = [
        a.unproject_to_felt(b.project_points(p))
        for a, b, p in zip(rig.cameras, cameras, true, strict=True)
    ]
    found, true = np.vstack(found), np.vstack(true)
    assert np.abs(transform_points(fit_rigid_transform(found, true), found) - true).max() < 0.6
    assert len(rig.target_outlines_mm) == len(targets) - 1


def test_zones_snap_only_to_matching_printed_outlines(table):
    poses = [camera.pose for camera in table.profile.cameras]
    orthophoto = render_orthophoto(
        CameraRig([p.to_pinhole() for p in poses], [p.size_px for p in poses]), table.background
    )
    zones, selected_keys = table.zones, [key for key in table.zones if key.seat == 2]
    for key in selected_keys:
        change = similarity_matrix((12, -9), 0.06) @ np.diag(
            [0.85, 1.1 if key.for_cards else 0.85, 1]
        )
        zones = transform_zones(zones, [key], change)
    zones[selected_keys[1]] = zones[selected_keys[1]] + (0, 170)
    found = snap_zones(orthophoto, zones, selected_keys)
    assert set(selected_keys) - set(found) == {selected_keys[1]}
    for key, outline in found.items():
        true = table.zones[key].astype(np.float32)
        assert max(abs(cv2.pointPolygonTest(true, point, True)) for point in outline.tolist()) < 1.5


def test_zone_transform_models_distortion_and_reads_only_its_bounding_box(table):
    for zone in table.profile.zones[:8]:
        view, image = create_zone_transform(table.profile, zone), table.background[zone.camera - 1]
        seen_px = (
            table.profile.cameras[zone.camera - 1].pose.to_pinhole().project_points(zone.outline)
        )
        assert view.to_camera_px(view.outline_px) == pytest.approx(seen_px)
        assert view.camera.unproject_to_felt(view.from_camera_px(seen_px)) == pytest.approx(
            zone.outline, abs=0.01
        )
        x0, y0, x1, y1 = view.box_px
        part = np.zeros_like(image)
        part[y0:y1, x0:x1] = image[y0:y1, x0:x1]
        assert np.array_equal(view.rectify_image(part), view.rectify_image(image))
        assert not np.any(np.mod(view.box_px, 2))
