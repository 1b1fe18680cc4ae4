"""The review window, used as an operator would."""

import csv
import json
import shutil
from datetime import datetime
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyQt6.QtCore import Qt

from engine.errors import InputError
from ledger.chain import to_local_datetime
from ledger.data_directory import DataDirectory
from ledger.search import RoundQuery
from ledger.store import Ledger
from ledger.verification import verify_directory
from rounds.table_config import load_table_config
from surveillance.reanalysis import list_differences, reanalyse_round
from surveillance.statistics import build_charts, export_csv
from surveillance.time_range import parse_time_range
from surveillance.video_import import import_footage
from tests.ledger.test_ledger import play_three_rounds
from tests.support.services import ScriptedService, build_table_config, open_repository
from tests.support.tables import make_chip_reading
from tests.surveillance.conftest import TIMEOUT_MS
from vision.video.file_sources import read_segments


@pytest.fixture
def recorded_ledger(filmed, tmp_path):
    with Ledger(DataDirectory(shutil.copytree(filmed / "data", tmp_path / "data"))) as ledger:
        yield ledger


def test_disputed_round_is_found_and_replayed(open_review, recorded_ledger, qtbot):
    repository = open_repository(recorded_ledger)
    window, [row] = open_review(repository), repository.search_rounds(RoundQuery())
    search_page = window.search_page
    round_page = window.round_page
    player = window.round_page.player
    qtbot.waitUntil(lambda: search_page.table.count() == 2, timeout=TIMEOUT_MS)
    search_page.table.setCurrentText("Simulated table")
    search_page.seat.setCurrentText("4")
    qtbot.keyClicks(search_page.time_field, f"{to_local_datetime(row.start_ms):%H:%M}")
    qtbot.keyClick(search_page.time_field, Qt.Key.Key_Return)

    def wait_for_position(time_s):
        qtbot.waitUntil(
            lambda: bool(player.frame_set) and abs(player.frame_set.time_s - time_s) < 0.01,
            timeout=TIMEOUT_MS,
        )

    qtbot.waitUntil(lambda: round_page.stored_round is not None, timeout=TIMEOUT_MS)
    entry = round_page.entries[round_page.timeline.selected_row]
    assert entry.text.startswith("Seat 4 cards: ")
    wait_for_position(entry.time_s)
    assert all(
        pane.image and f"{to_local_datetime(row.start_ms):%Y-%m-%d}" in pane.caption
        for pane in player.panes
    )
    assert entry.text.split(": ")[1] in [
        caption for pane in player.panes for _, caption, _ in pane.overlays
    ]
    assert round_page.seats.rows[round_page.seats.selected_row][0] == "4"
    for button, offset_s in (
        (player.next_frame_button, 0.1),
        (player.previous_frame_button, 0),
        (player.previous_frame_button, -0.1),
    ):
        button.click()
        wait_for_position(entry.time_s + offset_s)
    assert len({pane.caption[9:] for pane in player.panes}) == 1
    player.zoom_in_button.click()
    player.overlay_checkbox.click()
    assert [(pane.zoom, pane.overlays) for pane in player.panes] == [(2, [])] * 2
    round_page.timeline.select_row(0)
    wait_for_position(round_page.entries[0].time_s)
    player.play_button.click()
    qtbot.waitUntil(
        lambda: player.frame_set.time_s > round_page.entries[0].time_s + 0.3, timeout=TIMEOUT_MS
    )


def test_live_alerts_enter_the_queue_and_leave_it_when_reviewed(open_review, ledger, qtbot):
    window = open_review(open_repository(ledger))
    with Ledger(ledger.directory) as table_ledger, ScriptedService(table_ledger) as table:
        table.play_to_showdown().show_reading(1, "ante", make_chip_reading(3))
        qtbot.waitUntil(lambda: len(window.alert_page.alerts) == 1, timeout=TIMEOUT_MS)
        window.alert_page.alert_table.select_row(0)
        qtbot.waitUntil(lambda: "under way" in window.round_page.heading.text(), timeout=TIMEOUT_MS)
        assert window.round_page.entries[window.round_page.timeline.selected_row].text.startswith(
            "Capping, seat 1"
        )
        window.alert_page.confirm_button.click()
        qtbot.waitUntil(lambda: not window.alert_page.alerts, timeout=TIMEOUT_MS)
    assert [
        (a.reviewer, a.verdict)
        for a in open_repository(ledger).load_round(ledger.station, 1).alerts
    ] == [("watcher", "confirmed")]
    for page in range(window.pages.count()):
        window.pages.setCurrentIndex(page)
        assert not window.grab().isNull()
    qtbot.waitUntil(
        lambda: bool(window.log_page.log_table.rows and window.reports_page.charts[0].chart),
        timeout=TIMEOUT_MS,
    )
    assert verify_directory(ledger.directory.path).ok


def test_reanalysis_agrees_with_the_stored_round_and_names_what_differs(recorded_ledger):
    stored_round = open_repository(recorded_ledger).load_round(recorded_ledger.station, 1)
    assert reanalyse_round(stored_round) == []
    other = json.loads(json.dumps(stored_round.record))
    other["seats"][0]["wagers"] = {"tie": "5"}
    [difference] = list_differences(stored_round.record, other)
    assert difference.startswith("Seat 1 wagers: stored ")


def test_imported_footage_gives_the_same_round(filmed, ledger):
    videos, repository = sorted(filmed.glob("*.mp4")), open_repository(ledger)
    assert (
        import_footage(
            repository, videos, load_table_config(filmed / "table.toml"), 1_700_000_000_000
        )
        == 1
    )
    [record] = repository.iterate_records(
        RoundQuery(table="Simulated table (import)", to_ms=1_700_000_060_000)
    )
    assert list_differences(json.loads((filmed / "dealt.jsonl").read_text()), record) == []
    assert verify_directory(ledger.directory.path).ok


@pytest.mark.parametrize(
    ("name", "codec", "rotation"),
    [
        ("é.mp4", "libx264", 90),
        ("a.mov", "libx264", -90),
        ("a.mkv", "libx265", 0),
        ("a.mkv", "mpeg4", 0),
        ("a.avi", "mjpeg", 0),
        ("a.avi", "libx264", 0),
    ],
)
def test_rotated_variable_rate_video_is_imported_with_correct_timestamps(
    ledger, tmp_path, name, codec, rotation
):
    ticks = list(range(0, 120, 1)) if name.endswith("avi") else [n * n // 30 + n for n in range(50)]
    upright = (
        np.random.default_rng(0).integers(60, 200, (12, 120, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    stored = np.ascontiguousarray(np.rot90(upright, -rotation // 90))
    with av.open(str(tmp_path / name), "w") as video:
        stream = video.add_stream(codec, 10, {"x265-params": "log-level=none:keyint=20", "g": "20"})
        context = stream.cctx
        context.height, context.width = stored.shape[:2]
        context.pix_fmt, context.bit_rate = "yuvj420p" if codec == "mjpeg" else "yuv420p", 2_000_000
        stream.set_display_rotation(rotation)
        for tick in ticks:
            video_frame = av.VideoFrame.from_ndarray(stored, "bgr24")
            video_frame.pts, video_frame.time_base = tick, Fraction(1, 10)
            video.mux(stream.encode(video_frame))
        video.mux(stream.encode(None))
    repository = open_repository(ledger)
    assert (
        import_footage(repository, [tmp_path / name], build_table_config("two-card"), 10**12) == 0
    )
    [row] = repository.search_rounds(RoundQuery())
    frames = list(
        read_segments(0, repository.load_round(row.reel, row.number).get_video_segments()[0])
    )
    assert [frame.time_s for frame in frames] == pytest.approx(
        [tick / 10 for tick in ticks], abs=0.002
    )
    assert np.abs(frames[-1].bgr.astype(int) - upright).mean() < 12


def test_reports_and_csv(ledger, tmp_path):
    play_three_rounds(ledger, film=False)
    with ScriptedService(ledger, build_table_config(name="=1+1")) as table:
        table.service.sign_in("007")
        table.play_to_showdown().show_reading(
            1, "cards", table.session.observations[None, "dealer"].reading
        )
        table.clear_table()
    repository = open_repository(ledger)
    pace, dealers, win = build_charts(repository, RoundQuery(table="Table 7"))
    assert all(rounds_an_hour > 40 for (rounds_an_hour,) in pace.bars.values())
    assert dealers.bars == {"second (2)": (0, 50), "first (1)": (0, 0)}
    assert win.bars == {"Table 7": (-40, pytest.approx(30 * 0.019659, 1e-3))}
    assert export_csv(repository, RoundQuery(), tmp_path / "rounds.csv") == 4
    rows = list(csv.DictReader((tmp_path / "rounds.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["net"], row["due"], row["paid"]) for row in rows[:2]] == [
        ("20.00",) * 3,
        ("-20.00", "0.00", ""),
    ]
    assert (rows[-1]["table"], rows[-1]["dealer"]) == ("'=1+1", "'007")


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("21:40", "2027-01-01 21:25", "2027-01-01 21:55"),
        (" Yesterday 9.05 ", "2027-01-01 08:50", "2027-01-01 09:20"),
        ("6:10 pm", "2027-01-01 17:55", "2027-01-01 18:25"),
        ("yesterday, 12:30A.M.", "2027-01-01 00:15", "2027-01-01 00:45"),
        ("2026-12-3 12pm", "2026-12-03 11:45", "2026-12-03 12:15"),
        ("6 pm to 2 am", "2027-01-01 18:00", "2027-01-02 02:00"),
        ("23:00 to 1:00", "2027-01-01 23:00", "2027-01-02 01:00"),
        ("2026-12-30 to 2026-12-31", "2026-12-30 00:00", "2026-12-31 23:59"),
    ],
)
def test_typed_time_ranges_are_parsed(text, first, last):
    time_range = parse_time_range(text, datetime(2027, 1, 2, 3))
    assert [
        f"{to_local_datetime(ms):%Y-%m-%d %H:%M}" for ms in (time_range.from_ms, time_range.to_ms)
    ] == [
        first,
        last,
    ]


@pytest.mark.parametrize("text", ["13:00 pm", "0 am", "18", "6:10 xm"])
def test_invalid_times_are_rejected(text):
    with pytest.raises(InputError, match="is not a time"):
        parse_time_range(text)


@given(st.text("0123456789:.- toyesrdapm", max_size=24) | st.text(max_size=8))
def test_any_text_gives_a_time_range_or_an_input_error(text):
    try:
        time_range = parse_time_range(text)
    except InputError:
        return
    assert not text.strip() or time_range.from_ms <= time_range.to_ms
