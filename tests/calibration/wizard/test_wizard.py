import subprocess
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel

from benchmarks.calibration import compute_felt_errors_mm
from calibration.profile_draft import ProfileDraft
from calibration.wizard.frame_cache import list_usb_cameras
from calibration.wizard.target_pdf import PAPERS, write_sheets
from calibration.wizard.window import WizardWindow
from engine.errors import InputError
from engine.money import format_amount
from rounds.table_config import load_table_config
from rounds.zone_editing import compute_local_frame
from simulator import calibration_script
from simulator.test_assets import CHIP_VALUES
from tests.support.rigs import SimulatedTable
from vision.charuco import SHEET_COUNT, find_sheets
from vision.geometry import transform_points
from vision.profile.schema import ZoneKey

SEAT_CARDS = ZoneKey(3, "cards")


def add_cameras(user):
    assert not user.wizard.next_button.isEnabled()
    user.page.address_field.setText("http://camera")
    user.click_button("Add address")
    user.wait_for_message("starts with rtsp://")
    for name in ("left", "right"):
        user.page.address_field.setText(f"rtsp://admin:hunter2@{name}.invalid/stream")
        user.click_button("Add address")
    user.wait_for_message("sharp and well lit")
    assert not any("hunter2" in label.text() for label in user.wizard.findChildren(QLabel))


def solve_geometry(user, table, directory):
    user.wait_for_message("has detected no sheet")
    user.file = directory / "sheets.pdf"
    user.click_button("Save the sheets")
    assert user.file.read_bytes().startswith(b"%PDF")
    user.place_objects(table, calibration_script.place_sheets(0, table.rng))
    user.wait_for_message("Measured: 6 targets")
    user.click_button("The table is empty")
    user.wait_for_message("still lies on the felt")
    user.place_objects(table, [])
    user.wait_for_message("Now clear the table")
    user.wait_until(lambda: not any(user.page._collector.visible_targets))
    user.click_button("The table is empty")


def edit_zones(user):
    user.wait_for_message("zones")
    user.wait_until(lambda: "Looking" not in user.wizard.banner.text())
    canvas, editor = user.page.canvas, user.page.editor
    first = editor.zones

    def to_screen_px(key, by_mm=(0, 0)):
        return transform_points(canvas.to_screen, editor.zones[key].mean(0) + by_mm)

    user.drag_mouse(to_screen_px(SEAT_CARDS), to_screen_px(ZoneKey(4, "cards")))
    user.wait_for_message("seat 3 cards overlaps seat 4")
    assert editor.zones is first
    user.drag_mouse(to_screen_px(SEAT_CARDS), to_screen_px(SEAT_CARDS, (0, -20)))
    assert (editor.zones[SEAT_CARDS] - first[SEAT_CARDS]).mean(0) == pytest.approx((0, -20), abs=3)
    corner = canvas.get_handles()[0][0]
    user.drag_mouse(corner, (corner + to_screen_px(SEAT_CARDS)) / 2)
    assert compute_local_frame([editor.zones[SEAT_CARDS]])[1] == pytest.approx((125, 62), abs=6)
    user.drag_mouse(canvas.get_handles()[1], to_screen_px(SEAT_CARDS, (100, -100)))
    side = np.subtract(*editor.zones[SEAT_CARDS][1::-1])
    assert np.degrees(np.arctan2(side[1], side[0])) == pytest.approx(45, abs=3)
    user.click_button("Select all")
    user.click_button("Mirror")
    assert editor.zones[ZoneKey(1, "ante")][0, 0] < editor.zones[ZoneKey(1, "play")][0, 0] < 0
    for _ in range(4):
        user.click_button("Undo")
    assert editor.zones is first
    user.drag_mouse(to_screen_px(SEAT_CARDS, (0, -150)), to_screen_px(SEAT_CARDS, (0, -150)))
    user.drag_mouse(to_screen_px(SEAT_CARDS), to_screen_px(SEAT_CARDS, (0, -25)))
    user.click_button("Snap to the print")
    user.wait_for_message("zones are seen well")
    assert editor.zones[SEAT_CARDS] == pytest.approx(first[SEAT_CARDS], abs=1.5)


def sample_chips(user, table):
    user.click_button("Learn the stacks")
    user.wait_for_message("No stack was found")
    user.place_objects(table, calibration_script.place_chip_samples(table.zones, table.rng))
    user.click_button("Learn the stacks")
    user.wait_for_message("Type what one")
    user.page.rows[0].value.setText("1,000")
    user.wait_for_message("is not an amount")
    for row in user.page.rows:
        row.value.setText(format_amount(CHIP_VALUES[row.colour.currentText()]))
    user.wait_for_message("No two look alike")


def sample_deck(user, table):
    user.click_button("Read the deck")
    user.wait_for_message("No camera sees four rows")
    user.place_objects(table, calibration_script.place_deck_spread(table.rng))
    user.click_button("Read the deck")
    user.wait_for_message("of 52 cards read surely")
    assert len(user.page.spreads[0].confirmed_cards) >= 50
    user.place_objects(table, calibration_script.place_deck_spread(table.rng))
    user.click_button("Read the deck")
    user.click_button("Adapt to this deck")
    user.wait_until(lambda: "kept" in user.wizard.banner.text().lower())
    assert (user.page.draft.deck is None) == ("Not kept" in user.wizard.banner.text())


def set_game(user):
    user.wait_for_message("Each house edge is exact")
    assert user.page.edge_labels["ante"].text() == "1.9659%"
    user.page.fields["pays", "bonus", "4"].setText("9")
    user.wait_for_message("The Bonus wager favours the player")
    assert not user.wizard.next_button.isEnabled()
    user.page.fields["pays", "bonus", "4"].setText("3:2")
    user.page.fields["limits", "ante", "max"].setText("200")
    user.wait_for_message("Each house edge is exact")


def test_wizard_calibrates_a_new_table_end_to_end(user, tmp_path):
    table = SimulatedTable(11)
    user.open_wizard(open_stream=table.stream_frames)
    for run_step in (
        lambda: add_cameras(user),
        lambda: solve_geometry(user, table, tmp_path),
        lambda: edit_zones(user),
        lambda: sample_chips(user, table),
        lambda: sample_deck(user, table),
        lambda: set_game(user),
    ):
        run_step()
        user.click_button("Next")
    path = user.file = tmp_path / "table 7.toml"
    user.page.name_field.setText("Table <7>")
    user.click_button("Save the table")
    assert "have not passed" in user.questions[-1]
    user.wait_until(lambda: user.get_marks()["Acceptance"] == "✗")
    assert "Test deal, dealer" in load_table_config(path).profile.failed_checks
    # As a technician would, lay a zone afresh if it is not read surely.
    for _ in range(4):
        user.place_objects(table, calibration_script.place_trial_deal(table.zones, table.rng))
        for _ in range(7):
            user.wait_for_sample()
        if len(user.page.deal.passed_zones) == len(table.zones):
            break
    user.wait_for_message("Every zone was read right")
    user.click_button("Save the table")
    user.wait_for_message("PASS. Saved as")

    setup = load_table_config(path)
    assert (user.get_marks()["Acceptance"], setup.profile.failed_checks) == ("✓", ())
    assert setup.profile.chip_values == CHIP_VALUES
    assert setup.rules.pays.bonus[4] == Fraction(3, 2)
    assert setup.rules.get_limit("ante").max == 20_000
    assert compute_felt_errors_mm(setup.profile, table.profile).max() < 1
    assert all(camera.reference_image is not None for camera in setup.profile.cameras)
    assert [entry[1]["acceptance"] for entry in user.logged] == ["fail", "pass"]
    page = next(tmp_path.glob("table 7.history/*-pass.html")).read_text()
    assert "PASS: all" in page
    assert "<7>" not in page
    assert "hunter2" not in page + repr(user.logged)

    # On a later visit, only a zone that has changed is tested again.
    user.wizard.close()
    user.open_wizard(path, open_stream=table.stream_frames)
    user.click_button("Game")
    user.page.fields["limits", "ante", "max"].setText("300")
    user.click_button("Acceptance")
    user.wait_for_message("no test deal is needed")
    user.click_button("Layout")
    user.page.canvas.select_zones([SEAT_CARDS])
    user.qtbot.keyClick(user.page.canvas, Qt.Key.Key_Up)
    user.click_button("Acceptance")
    assert set(table.zones) - user.page.deal.skipped_zones == {SEAT_CARDS}


def test_profile_is_restored_and_its_layout_and_chips_are_copied(user, saved_table):
    wizard = user.open_wizard(saved_table)
    user.click_button("Roll back")
    assert (
        wizard.wizard_context.draft.name == load_table_config(saved_table).profile.name == "First"
    )
    assert [action for action, _ in user.logged] == ["calibration_rolled_back"]
    assert not any("will be lost" in question for question in user.questions)
    source_draft = ProfileDraft.from_file(saved_table)
    user.click_button("Layout")
    user.page.seat_count_field.setValue(2)
    user.page.game_selector.setCurrentText("Straights")
    user.click_button("Use this template")
    assert {key.seat for key in user.page.editor.zones} == {None, 1, 2}
    user.file = saved_table
    user.click_button("Copy a table")
    assert user.page.editor.zones.keys() == source_draft.editor.zones.keys()
    user.click_button("Chips")
    user.click_button("Remove")
    assert len(wizard.wizard_context.draft.chips) == len(source_draft.chips) - 1
    user.click_button("Copy a table")
    assert set(wizard.wizard_context.draft.chips) == set(source_draft.chips)
    user.click_button("Remove")
    wizard.close()
    assert "will be lost" in user.questions[-1]


def test_a_corrupt_profile_can_be_rolled_back(user, saved_table):
    saved_table.write_text(saved_table.read_text().replace("focal_px", "focus_px"))
    assert user.open_wizard(saved_table).wizard_context.draft.name == "First"


def test_source_errors_name_the_path(user, tmp_path):
    user.open_wizard(sources=[str(tmp_path / "gone.mp4")])
    user.wait_for_message("gone.mp4: No such file")
    with pytest.raises(InputError, match="no such directory"):
        WizardWindow(tmp_path / "nowhere" / "table.toml", [], print)


def test_only_video_capture_devices_are_listed(tmp_path):
    for number, index in enumerate("010"):
        (device := tmp_path / f"video{number}").mkdir()
        (device / "index").write_text(f"{index}\n")
        (device / "name").write_text("Cam\n")
    assert list_usb_cameras(tmp_path) == {"/dev/video0": "Cam", "/dev/video2": "Cam"}


@pytest.mark.parametrize("paper", PAPERS)
def test_the_sheets_print_at_true_size(qapp, tmp_path, paper):
    write_sheets(tmp_path / "sheets.pdf", paper)
    subprocess.run(
        ["pdftoppm", "-gray", "-r", "101.6", "sheets.pdf", "p"], cwd=tmp_path, check=True
    )
    pages = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(tmp_path.glob("p-*"))]
    assert len(pages) == SHEET_COUNT
    for number, page in enumerate(pages, 1):
        (sheet,) = find_sheets(page)
        assert sheet.name == f"sheet {number}"
        assert (sheet.points_px - sheet.points_px.mean(0)) / 4 == pytest.approx(
            sheet.shape_mm, abs=0.2
        )
        # Printers cannot reach the paper's outer 5 mm.
        assert (page < 200).sum() == (page[20:-20, 20:-20] < 200).sum()
        bar = np.flatnonzero(page[len(page) // 2 + 4 * 90] < 128)
        assert np.ptp(bar) / 4 == pytest.approx(200, abs=0.5)
