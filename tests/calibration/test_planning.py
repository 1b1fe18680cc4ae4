import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from calibration.coverage import CoverageGrade, assess_coverage
from calibration.rig_planner import CameraSpec, PlanningInput, is_hidden_by_dealer, plan_rig
from calibration.solver.bundle_adjustment import build_intrinsics
from calibration.solver.orthophoto import render_orthophoto
from calibration.solver.rig import CameraRig
from calibration.template_fitting import TemplateOptions, fit_template_to_view
from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from feltsight.commands.calibrate import run_plan
from rounds.table_config import DEALER_ZONE
from rounds.zone_editing import find_layout_error
from vision.geometry import Pinhole
from vision.profile.schema import Sizes

RULES = load_rules(SHIPPED_RULES["straights"])


def test_two_1080p_cameras_cover_a_standard_table(tmp_path, capsys):
    run_plan("straights", "1800x900", 2700, 760, [], tmp_path / "plan.png", True)
    plan = json.loads(capsys.readouterr().out)
    left, right = plan["cameras"]
    assert left["position_mm"][0] < -900 < 900 < right["position_mm"][0]
    assert left["height_mm"] <= 2700
    assert [zone["grade"] for zone in plan["zones"]] == ["good"] * 31
    assert cv2.imread(str(tmp_path / "plan.png")).std() > 10


def test_fixed_wide_lens_is_reported_as_inadequate():
    plan = plan_rig(PlanningInput(RULES, (900, 800), 2400, [CameraSpec.parse_text("1280x720:78")]))
    assert plan.cameras[0].view_deg == pytest.approx(78)
    assert {zone.grade for zone in plan.coverage.values()} == {CoverageGrade.SHORT}


def test_dealer_hides_the_table_from_directly_behind():
    camera = Pinhole.from_target(np.eye(3), (0, 350), 2400, np.radians(45))
    assert is_hidden_by_dealer(camera, np.array([[0, 640], [800, 300]]), 760).tolist() == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ceiling_mm": 270}, "ceiling"),
        ({"table_size_mm": (18, 9)}, "felt"),
        ({"cameras": []}, "1 to 3"),
    ],
)
def test_implausible_plan_input_is_rejected(changes, message):
    with pytest.raises(InputError, match=message):
        replace(PlanningInput(RULES, (1800, 900), 2700, [CameraSpec((1920, 1080))]), **changes)


@pytest.mark.parametrize(("distance_mm", "has_spots"), [(1100, True), (650, False)])
def test_template_is_fitted_to_the_visible_felt(distance_mm, has_spots):
    intrinsics, size_px = build_intrinsics(700, (320, 180)), (640, 360)
    rig = CameraRig([Pinhole.from_target(intrinsics, (100, 300), distance_mm, 0.9)], [size_px])
    image = np.full((360, 640, 3), (60, 110, 30), np.uint8)
    image[:, :60] = 30, 40, 70  # the rail
    options = TemplateOptions(RULES, 6, has_spots=has_spots)
    zones = fit_template_to_view(options, rig, render_orthophoto(rig, [image]))
    assert DEALER_ZONE in zones
    assert 2 <= max(key.seat or 0 for key in zones) < 6
    assert not find_layout_error(zones)
    for key, outline in zones.items():
        assert assess_coverage(rig, key, outline, Sizes()).grade > CoverageGrade.UNSEEN
        assert rig.cameras[0].project_points(outline)[:, 0].min() > 60
