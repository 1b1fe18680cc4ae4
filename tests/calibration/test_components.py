import os
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np
import pytest
import tomli_w

from calibration import profile_store
from calibration.chip_sampling import list_similarity_warnings
from calibration.coverage import CoverageGrade, assess_coverage
from calibration.deck_sampling import adapt_to_deck, capture_spread
from calibration.image_quality import downscale_for_flicker, measure_quality
from calibration.layout import create_template_zones, read_layout
from calibration.profile_draft import ProfileDraft
from calibration.solver.bundle_adjustment import build_intrinsics
from calibration.solver.rig import CameraRig
from engine.errors import InputError
from engine.registry import SHIPPED_RULES, dump_rules, load_rules, parse_rules
from rounds.layout_template import DECK_ROWS, SPOT_MM
from rounds.table_config import load_table_config
from rounds.zone_editing import LayoutEditor, find_layout_error, mirror_zones
from simulator import calibration_script
from tests.support.rigs import SimulatedTable
from vision.geometry import Pinhole
from vision.profile.chips import Denomination
from vision.profile.io import load_profile
from vision.profile.schema import Camera, Sizes, ZoneKey


@pytest.fixture(scope="module")
def table():
    table = SimulatedTable(41)
    table.background = table.frames[0].luma
    return table


@pytest.fixture
def draft(table, tmp_path):
    return ProfileDraft.from_profile(table.profile, tmp_path)


@pytest.mark.parametrize(
    ("degrade", "expected_names"),
    [
        (lambda luma, n: luma, []),
        (lambda luma, n: cv2.GaussianBlur(luma, (0, 0), 2.5), ["Focus"]),
        (lambda luma, n: luma // 3, ["Exposure"]),
        (lambda luma, n: cv2.circle(luma.copy(), (900, 500), 130, 255, -1), ["Glare"]),
        (
            lambda luma, n: luma * (1 + 0.08 * np.sin(np.arange(1080) / 60 + 2 * n))[:, None],
            ["Flicker"],
        ),
        (lambda luma, n: cv2.circle(luma.copy(), (200 * n, 500), 250, 150, -1), []),
    ],
)
def test_each_quality_metric_detects_only_its_degradation(table, degrade, expected_names):
    lumas = [degrade(table.background, n).astype(np.uint8) for n in range(6)]
    found = measure_quality(lumas[-1], [downscale_for_flicker(luma) for luma in lumas])
    assert [metric.name for metric in found if metric.advice] == expected_names


@pytest.mark.parametrize(
    ("distance_mm", "degrees", "x_mm", "advice"),
    [
        (2400, 45, 0, ""),
        (3600, 45, 0, "Move camera 1 about 110 cm closer"),
        (2400, 85, 0, "Lower camera 1"),
        (2400, 15, 0, "Raise camera 1"),
        (2400, 45, 700, "Turn camera 1 right by about 6°"),
    ],
)
def test_coverage_advises_how_to_move_a_camera(distance_mm, degrees, x_mm, advice):
    camera = Pinhole.from_target(
        build_intrinsics(4300, (960, 540)), (0, 0), distance_mm, np.radians(degrees)
    )
    coverage = assess_coverage(
        CameraRig([camera], [(1920, 1080)]), ZoneKey(1, "ante"), SPOT_MM + (x_mm, 0), Sizes()
    )
    assert coverage.advice.startswith(advice)
    assert (coverage.grade == CoverageGrade.GOOD) == (not advice) == (not coverage.advice)


@pytest.mark.parametrize("name", SHIPPED_RULES)
@pytest.mark.parametrize("seats", range(1, 7))
def test_every_template_is_valid_for_its_rules(draft, name, seats):
    draft.rules = load_rules(SHIPPED_RULES[name])
    for shared in {False, draft.rules.may_share_hand}:
        draft.editor = LayoutEditor(zones := create_template_zones(draft.rules, seats, shared))
        assert not find_layout_error(zones)
        assert not draft.find_zones_error()
        again = mirror_zones(mirror_zones(zones, zones), zones)
        assert all(again[key] == pytest.approx(zones[key]) for key in zones)


def test_similar_chip_colours_raise_a_warning(table):
    assert not list_similarity_warnings(table.profile.chips)
    similar_chip = Denomination(colour="orange", value=20, body="#c8321e")
    (warning,) = list_similarity_warnings([*table.profile.chips, similar_chip])
    assert "5 and 20 chips" in warning


def test_deck_adaptation_trains_on_one_spread_and_validates_on_another():
    table = SimulatedTable(42)
    del table.session.renderers[1:]
    profile = table.profile.model_copy(update={"zones": table.profile.zones[:16]})

    def lay_and_read_deck(rows=DECK_ROWS):
        frames = table.set_items(calibration_script.place_deck_spread(table.rng, rows))
        return capture_spread(profile, [frames[0].bgr] * 2)

    swapped = [list(row) for row in DECK_ROWS]
    swapped[1][3:5] = swapped[1][4], swapped[1][3]
    with pytest.raises(InputError, match="5♥ seems to lie where the 4♥ should"):
        lay_and_read_deck(swapped)
    table.change_ranks(J="N", Q="F", K="E")
    spreads = [lay_and_read_deck(), lay_and_read_deck()]
    assert spreads[0].is_repeat_of(spreads[0])
    assert not spreads[1].is_repeat_of(spreads[0])
    result = adapt_to_deck(spreads, None)
    assert result.is_improvement
    assert len(result.after.confirmed_cards) >= len(result.before.confirmed_cards) + 5
    assert [card.card for card in result.after.readings.values()] == list(chain(*DECK_ROWS))
    assert not result.after.confident_error_count
    assert not replace(result, before=result.after).is_improvement


def test_history_is_owner_only_and_restores_the_rules(draft, tmp_path):
    path, logged = tmp_path / "täble.toml", []
    draft.rules = load_rules(SHIPPED_RULES["two-card"])
    draft.editor = LayoutEditor(create_template_zones(draft.rules, 2))
    draft.cameras[0] = Camera(source="rtsp://admin:hunter2@camera.invalid/1")
    for maximum in ("200", "300"):
        draft.rules = parse_rules(
            dump_rules(draft.rules) | {"limits": {"tie": {"max": maximum}}}, ""
        )
        draft.save_to_file(path, {}, lambda *entry: logged.append(entry))
    (first,) = profile_store.list_versions(path)
    profile_store.restore_version(path, first, lambda *entry: logged.append(entry))
    assert load_table_config(path).rules.get_limit("tie").max == 20_000
    assert len(profile_store.list_versions(path)) == 2
    assert [details["changed"] for _, details in logged[1:]] == [["rules"], ["rules"]]
    assert "hunter2" not in repr(logged)
    assert all(file.stat().st_mode & 0o077 == 0 for file in (path, first, first.parent))


def test_failed_save_leaves_the_profile_unchanged(draft, tmp_path, monkeypatch):
    draft.save_to_file(path := tmp_path / "table.toml", {}, print)
    before, draft.name = path.read_bytes(), "Other"

    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        draft.save_to_file(path, {}, pytest.fail)
    assert path.read_bytes() == before
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: s["cameras"][1]["pose"].update(distortion=[0]), r"cameras\[2\].pose.distortion"),
        (lambda s: s["cameras"][0].update(picture="AAAA"), r"cameras\[1\].picture: damaged"),
        (lambda s: s["cameras"][0].update(picture="é"), r"cameras\[1\].picture: damaged"),
        (lambda s: s["cameras"][0].update(controls={"iris": 1}), "controls.iris: unknown"),
        (lambda s: s["chips"][2].update(spots=["white"]), r"chips\[3\].spots\[1\]"),
        (lambda s: s.update(deck={"model": "", "correction": "AA=="}), "deck.correction: damaged"),
    ],
)
def test_profile_error_names_the_invalid_key(table, tmp_path, edit, message):
    edit(settings := table.profile.model_dump(mode="json", exclude_none=True))
    (path := tmp_path / "table.toml").write_text(tomli_w.dumps(settings))
    with pytest.raises(InputError, match=message):
        load_profile(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: s["zones"][2].update(outline_mm=s["zones"][3]["outline_mm"]), "ante overlaps"),
        (lambda s: s["zones"][0].update(outline_px=[]), r"zones\[1\]: .* need outline_mm"),
        (lambda s: s.update(cameras=3), "cameras: must be"),
        (lambda s: s.update(zones="all"), "zones: "),
    ],
)
def test_invalid_layout_is_rejected(table, tmp_path, edit, message):
    edit(settings := table.profile.model_dump(mode="json", exclude_none=True))
    (path := tmp_path / "layout.toml").write_text(tomli_w.dumps(settings))
    with pytest.raises(InputError, match=message):
        read_layout(path)
