import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QFileDialog

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from ledger.search import RoundQuery
from rounds.inferred.audit import InferredTable
from rounds.table_config import DEALER_ZONE, load_table_config
from surveillance import video_import
from tests.support.clips import build_inferred_profile, write_empty_felt
from tests.support.services import open_repository
from vision.geometry import transform_points
from vision.profile.schema import ZoneKey


def test_zones_are_drawn_for_a_video_without_a_profile(
    open_review, ledger, qtbot, wait_until, save_as, tmp_path, monkeypatch
):
    window = open_review(repository := open_repository(ledger))
    window.pages.setCurrentWidget(page := window.import_page)
    page.import_button.click()
    assert page.status_label.text() == "Choose a video file first."
    write_empty_felt(path := tmp_path / "Pit 3.mp4")
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
    page.choose_button.click()
    page.import_button.click()
    wait_until(lambda: "No round with two hands" in page.status_label.text())
    canvas, editor, tools = page.canvas, page.canvas.editor, page.tools
    start_px = editor.zones[DEALER_ZONE].mean(0)
    start, end = (
        QPoint(*transform_points(canvas.to_screen, point).round().astype(int).tolist())
        for point in (start_px, (100, 270))
    )
    qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
    qtbot.mouseMove(canvas, end)
    qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=end)
    tools.name_selector.setCurrentText("Seat 2 cards")
    tools.add_button.click()
    tools.name_selector.setCurrentText("Seat 5 cards")
    tools.relabel_button.click()
    assert set(editor.zones) == {DEALER_ZONE, ZoneKey(1, "cards"), ZoneKey(5, "cards")}

    page.chips_field.setText("red 5")
    page.import_button.click()
    assert "has no spot for a wager" in page.status_label.text()
    page.chips_field.clear()
    profile_path = save_as("pit.toml")
    page.save_button.click()
    wait_until(profile_path.exists)
    dealer_zone = load_table_config(profile_path).profile.zones[0]
    assert dealer_zone.outline.mean(0) == pytest.approx((100, 270), abs=2)
    page.import_button.click()
    wait_until(lambda: "The video is stored" in page.status_label.text())
    assert [row.table_name for row in repository.search_rounds(RoundQuery())] == ["Pit 3 (import)"]


def test_inferred_zones_keep_their_pose_and_read_wagers_with_chips(tmp_path, monkeypatch):
    profile, rules = build_inferred_profile(), load_rules(SHIPPED_RULES["two-card"])
    monkeypatch.setattr(video_import, "infer_table", lambda *_: InferredTable([], profile, None))
    write_empty_felt(path := tmp_path / "clip.mp4")
    proposal = video_import.propose_zones([path], rules)
    config = proposal.build_config(proposal.zones_px, "Pit 3", "Red 5, green 25,")
    assert config.profile.chip_values == {"red": 500, "green": 2500}
    for zone, inferred_zone in zip(config.profile.zones, profile.zones, strict=True):
        assert zone.outline == pytest.approx(inferred_zone.outline, abs=0.1)
    assert len(proposal.build_config(proposal.zones_px, "Pit 3").zones) == 2
    with pytest.raises(InputError, match="Dealer cards is partly outside"):
        proposal.build_config({key: z + 500 for key, z in proposal.zones_px.items()}, "Pit 3")
