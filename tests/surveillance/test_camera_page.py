import time

import cv2
import pytest
from PyQt6.QtCore import QPoint, Qt

from ledger.chain import get_time_ms, to_local_datetime
from ledger.store import Ledger
from tests.support.services import ScriptedService, open_repository
from tests.support.tables import make_chip_reading


def open_camera_page(open_review, ledger):
    window = open_review(open_repository(ledger))
    window.pages.setCurrentWidget(window.camera_page)
    return window, window.camera_page, window.camera_page.player


def test_video_is_browsed_by_time_and_played_in_reverse(
    open_review, ledger, qtbot, wait_until, save_as
):
    with ScriptedService(ledger, records_video=True) as table:
        table.play_round()
        for _ in range(50):
            table.advance_time(0.5)
        table.play_to_showdown().show_reading(1, "ante", make_chip_reading(3))
        table.clear_table()
    window, page, player = open_camera_page(open_review, ledger)
    row = open_repository(ledger).load_round(ledger.station, 2).row
    wait_until(lambda: player.clip)
    previous_clip_origin_ms = player.clip.origin_ms
    qtbot.keyClicks(
        page.time_field, f"today {to_local_datetime(row.start_ms - 15_000):%I:%M:%S %p}"
    )
    qtbot.keyClick(page.time_field, Qt.Key.Key_Return)
    wait_until(lambda: player.frame_set and player.clip.origin_ms != previous_clip_origin_ms)
    bar = player.timeline_bar
    assert not page.live_button.isChecked()
    assert [marker.label for marker in bar.markers if not marker.is_alert] == ["1", "2"]
    assert any(m.is_alert and m.text.startswith("Capping, seat 1") for m in bar.markers)

    bar.show_period(-20, 40)
    qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=QPoint(round(bar.to_x(3)), 20))
    wait_until(lambda: player.frame_set.time_s == pytest.approx(3, abs=0.1))
    player.speed_selector.setCurrentText("8×")
    player.reverse_button.click()
    frame_times_s = []
    while not frame_times_s or frame_times_s[-1] > -6:
        qtbot.wait(20)
        assert player.frame_set.images[0]
        frame_times_s.append(player.frame_set.frame_times_s[0])
    player.reverse_button.click()
    assert frame_times_s == sorted(frame_times_s, reverse=True)

    path = save_as("still.png")
    player.still_button.click()
    wait_until(lambda: page.status_label.text() == "Saved still.png.")
    assert cv2.imread(str(path)).shape == (48, 64, 3)
    log = open_repository(ledger).get_audit_log(0, get_time_ms())
    assert {"viewed video", "exported still"} <= {event.details.get("action") for event in log}

    player.seek_to(17)
    wait_until(page.round_button.isEnabled)
    page.round_button.click()
    wait_until(lambda: "round 2" in window.round_page.heading.text())


def test_live_view_follows_the_open_segment(open_review, ledger, qtbot):
    with (
        Ledger(ledger.directory) as table_ledger,
        ScriptedService(table_ledger, records_video=True) as table,
    ):
        _, page, player = open_camera_page(open_review, ledger)
        frame_times_s, deadline_s = set(), time.monotonic() + 30
        while len(frame_times_s) < 12 and time.monotonic() < deadline_s:
            table.advance_time(0.1)
            qtbot.wait(100)
            if player.frame_set and player.frame_set.images[0]:
                frame_times_s.add(player.frame_set.frame_times_s[0])
        assert len(frame_times_s) == 12
        assert page.status_label.text().startswith("● Live")
        player.previous_frame_button.click()
        assert not page.live_button.isChecked()
