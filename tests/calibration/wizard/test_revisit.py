"""The wizard's optional paths: skipped steps, recordings, a dealer in place, and planning."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from calibration.profile_draft import ProfileDraft
from calibration.wizard.pages import geometry
from calibration.wizard.planner_dialog import PlannerDialog
from rounds.inferred.audit import InferredTable
from rounds.table_config import load_table_config
from tests.support.clips import build_inferred_profile, write_empty_felt
from tests.support.rigs import SimulatedTable
from vision.profile.io import encode_profile
from vision.profile.schema import ZoneKey
from vision.video.frame import Frame

SOURCES = ["rtsp://left.invalid/1", "rtsp://right.invalid/1"]


@pytest.fixture(scope="module")
def table():
    return SimulatedTable(13, "baccarat")


@pytest.fixture
def profile_path(table, tmp_path):
    """Like an inferred profile, it has poses and zones but no sources and no chips."""
    cameras = [camera.model_copy(update={"source": None}) for camera in table.profile.cameras]
    changes = {"cameras": tuple(cameras), "chips": (), "locale": "es"}
    (path := tmp_path / "table.toml").write_bytes(
        encode_profile(table.profile.model_copy(update=changes))
    )
    return path


def test_baccarat_table_is_saved_without_chips_or_a_deck_check(user, table, profile_path):
    user.open_wizard(profile_path, open_stream=table.stream_frames)
    for number, source in enumerate(SOURCES, 1):
        user.wait_for_message(f"for camera {number}")
        user.page.address_field.setText(source)
        user.click_button("Add address")
    user.click_button("Chips")
    user.click_button("Skip")
    user.click_button("Skip")
    user.wait_for_message("Each house edge is exact")
    assert user.page.edge_labels["banker"].text() == "1.0579%"
    user.page.fields["pays", "tie"].setText("7")
    user.click_button("Next")
    assert [line.split(":")[0] for line in user.list_checklist()] == [
        "○  Banker cards",
        "○  Player cards",
    ]
    user.click_button("Save the table")
    user.wait_for_message("FAIL. Saved as")
    marks = user.get_marks()
    assert [marks[step] for step in ("Layout", "Chips", "Deck", "Acceptance")] == ["✓", "", "", "✗"]
    config = load_table_config(profile_path)
    assert (config.profile.chips, config.profile.locale, config.rules.pays.tie) == ((), "es", 7)
    assert config.profile.cameras[0].pose == table.profile.cameras[0].pose


def test_zone_is_added_and_a_dealer_in_place_is_noticed(user, table, profile_path):
    user.open_wizard(profile_path, SOURCES, open_stream=table.stream_frames)
    user.click_button("Layout")
    page, key = user.page, ZoneKey(2, "tie")
    user.wait_until(lambda: page.canvas.bounds[1, 0] > 100)
    original_centre_mm = page.editor.zones[key].mean(0)
    page.canvas.select_zones([key])
    user.click_button("Remove")
    page.tools.name_selector.setCurrentText("Seat 2 Tie")
    user.click_button("Add zone")
    assert page.editor.zones[key].mean(0) == pytest.approx(original_centre_mm, abs=250)
    user.click_button("Add zone")
    user.wait_for_message("exists already")
    user.click_button("Undo")
    user.click_button("Undo")

    shared_key = min(page.editor.zones, key=lambda key: abs(page.editor.zones[key][:, 0]).max())

    def check_with_person(camera_indices):
        page._dealer_check_timer.setInterval(60_000)
        user.place_objects(table, [])
        user.click_button("dealer in place")
        frames = list(table.frames)
        for index in camera_indices:
            centre_px = page.draft.rig.cameras[index].project_points(
                page.editor.zones[shared_key].mean(0)
            )
            image = cv2.circle(
                frames[index].bgr.copy(), centre_px.astype(int).tolist(), 150, (35, 30, 30), -1
            )
            frames[index] = Frame.from_bgr(index, 0, image)
        table.frames = frames
        user.wait_until(lambda: page.wizard_context.frame_cache.latest_frames == frames)
        page._dealer_check_timer.start(0)
        user.wait_until(lambda: not page._dealer_check_timer.isActive())
        return page.draft.assess_zones()[shared_key]

    first_camera_index = page.draft.assess_zones()[shared_key].camera
    coverage = check_with_person([first_camera_index])
    assert (coverage.camera, coverage.hidden_fraction) == (1 - first_camera_index, 0)
    assert check_with_person([0, 1]).hidden_fraction > 0.3
    user.wait_for_message("The dealer hides")
    page.draft.save_to_file(profile_path, {}, lambda *_: None, ("Dealer in place",))
    assert ProfileDraft.from_file(profile_path).failed_checks == ("Dealer in place",)


def test_recording_is_scrubbed(user, tmp_path):
    with av.open(str(path := tmp_path / "clip.mp4"), "w") as video:
        stream = video.add_stream("libx264", 10, {"g": "20"})
        stream.cctx.width, stream.cctx.height = 64, 48
        for index in range(100):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 2 * index, np.uint8), "bgr24")
            frame.pts, frame.time_base = index, Fraction(1, 10)
            video.mux(stream.encode(frame))
        video.mux(stream.encode(None))
    wizard = user.open_wizard(sources=[str(path)])
    cache, bar = wizard.wizard_context.frame_cache, wizard.playback_bar
    user.wait_until(lambda: bar.isVisible() and all(cache.latest_frames))
    for position_ms in (7500, 3100):
        bar.slider.setValue(position_ms)
        user.qtbot.wait(200)
        user.wait_until(lambda ms=position_ms: round(cache.latest_frames[0].time_s * 1000) == ms)
    user.click_button("Play")
    user.wait_until(lambda: 3300 < bar.slider.value() < 7000)


def test_geometry_is_inferred_from_a_recording_of_play(user, tmp_path, monkeypatch):
    write_empty_felt(path := tmp_path / "clip.mp4")
    user.open_wizard(sources=[str(path)])
    user.click_button("Next")
    user.page.game_selector.setCurrentText("Two Card")
    user.click_button("Infer from its cards")
    user.wait_for_message("No round with two hands")
    inferred_table = InferredTable([], build_inferred_profile(), None)
    monkeypatch.setattr(geometry, "infer_table", lambda *_: inferred_table)
    user.click_button("Infer from its cards")
    user.wait_for_message("inferred from play")
    user.click_button("Next")
    assert list(user.page.editor.zones) == [zone.key for zone in inferred_table.profile.zones]
    user.wait_until(user.wizard.next_button.isEnabled)


def test_rig_is_planned_in_the_window(user, tmp_path):
    wizard = user.open_wizard()
    user.click_button("Plan a rig")
    dialog = wizard.findChild(PlannerDialog)
    dialog.cameras_field.setText("4K")
    dialog.plan_button.click()
    assert "is not a camera" in dialog.result_label.text()
    dialog.cameras_field.setText("3840x2160")
    dialog.width_field.setValue(700)
    dialog.plan_button.click()
    user.file = tmp_path / "plan.png"
    user.click_button("Save the plot")
    assert "0 inadequate" in dialog.result_label.text()
    user.wait_until(user.file.exists)
