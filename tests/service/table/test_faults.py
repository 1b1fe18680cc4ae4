"""A table goes on through faults of its clock, its disk and its own code, and says so."""

import json
import socket
import time
from datetime import datetime
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from sqlalchemy import event

from benchmarks.servers import find_free_port
from engine.errors import InputError
from ledger import video_recorder
from ledger.verification import verify_directory
from rounds.pipeline import Pipeline
from service.table import watchdog
from service.table.metrics import parse_listen_address, serve_metrics
from service.table.recovery import RecoveryState
from tests.support.clocks import FakeClock
from tests.support.services import ScriptedService, build_table_config, open_repository
from vision.video.frame import CameraOutage, Frame


def raise_error(*_):
    raise ZeroDivisionError


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("step_s", [5, 3600, -100])
def test_rounds_and_recordings_follow_a_clock_step(ledger, monkeypatch, step_s):
    clock = FakeClock(monkeypatch)
    with ScriptedService(ledger, live=True, records_video=True) as table:
        origin_s = time.time_ns() / 1e9
        table.play_round()
        for _ in range(100):
            table.advance_time()
        clock.offset_ms = step_s * 1000
        table.advance_time()
        assert ("clock" in table.service.alarms) == (step_s != 5)
        stepped_ms = (origin_s + step_s + table.time_s) * 1000
        record = table.play_round()
        expected_s = origin_s + step_s + record["start_s"]
        assert datetime.fromisoformat(record["start"]).timestamp() == pytest.approx(
            expected_s, abs=2
        )
        assert verify_directory(ledger.directory.path).ok
    first, second = (open_repository(ledger).load_round(ledger.station, n) for n in (1, 2))
    [own] = [s for s in second.segments if s.start_ms <= second.start_ms < s.end_ms]
    assert own.start_ms > stepped_ms - 2000
    assert (
        first.segments[0].seq
        < own.seq
        == max(s.seq for s in second.segments if s.start_ms <= second.start_ms)
    )


def test_the_clock_alarm_ends_when_the_jump_is_undone(ledger, monkeypatch):
    clock = FakeClock(monkeypatch)
    with ScriptedService(ledger, live=True) as table:
        for days, expected in ((400, ["clock"]), (-400, [])):
            clock.jump_days(days)
            table.advance_time()
            assert list(table.service.alarms) == expected


def test_a_dealer_is_signed_out_by_a_long_outage_but_keeps_the_open_round(ledger, monkeypatch):
    with ScriptedService(ledger, live=True) as table:
        table.service.sign_in("first")
        table.play_to_showdown()
    FakeClock(monkeypatch).offset_ms = 600_000
    with ScriptedService(ledger, joined=True, live=True) as table:
        table.clear_table()
        table.play_round()
    assert [record["dealt_by"] for record in table.stored] == ["first", None]


def test_an_exception_in_recognition_alarms_and_the_round_goes_on(ledger, monkeypatch):
    frame = Frame.from_bgr(0, 0, np.zeros((8, 8, 3), np.uint8))
    with ScriptedService(ledger, live=True) as table:
        table.play_to_showdown()
        with monkeypatch.context() as patch:
            patch.setattr(Pipeline, "detect_events", raise_error)
            table.service.process_frame(Frame.from_bgr(0, table.time_s, frame.bgr))
        assert "ZeroDivisionError" in table.service.alarms["recognition"]
        table.advance_time(3)
        assert not table.service.alarms
        table.clear_table()
    assert [(r["id"], r["seats"][0]["sure"]) for r in table.stored] == [(1, False)]


def test_a_round_that_cannot_be_replayed_does_not_stop_the_table(ledger, monkeypatch):
    with ScriptedService(ledger) as table:
        table.play_to_showdown()
    monkeypatch.setattr(RecoveryState, "replay_open_round", raise_error)
    with ScriptedService(ledger, joined=True) as table:
        assert "recognition" in table.service.alarms
        table.clear_table()
        assert table.play_round()["id"] == 2
    assert open_repository(ledger).load_round(ledger.station, 1).row.open


def test_an_unreadable_segment_alarms_and_blocks_no_other(ledger, monkeypatch):
    with ScriptedService(ledger, records_video=True) as table:
        path = table.service.video_sinks[0].segment.path
        path.unlink()
        path.mkdir()
        for _ in range(22):
            table.advance_time()
        wait_until(lambda: table.advance_time(0.01) or "recording" in table.service.alarms)
        wait_until(lambda: ledger.get_latest_event("segment"))
        monkeypatch.setattr(video_recorder, "_SEAL_TIMEOUT_S", 0)
        wait_until(lambda: table.advance_time(0.01) or "recording" not in table.service.alarms)
    result = verify_directory(ledger.directory.path)
    assert (result.errors, result.unsealed_count) == ([], 1)


def test_stopping_with_rounds_unstored_is_an_error(ledger):
    def limit_size(connection):
        connection.exec_driver_sql("PRAGMA max_page_count=1")

    table = ScriptedService(ledger)
    event.listen(ledger.engine, "begin", limit_size)
    for _ in range(2):
        table.play_to_showdown()
        table.clear_table()
    with pytest.raises(InputError, match="not being stored: database or disk is full"):
        table.__exit__()


def test_metrics_and_health_follow_the_alarms(ledger):
    address, opener = parse_listen_address(str(find_free_port())), build_opener(ProxyHandler({}))
    url = f"http://127.0.0.1:{address[1]}"
    with ScriptedService(ledger) as table, serve_metrics(address, table.service):
        table.play_round()
        assert json.load(opener.open(f"{url}/health"))["ok"]
        table.service.process_frame(CameraOutage(0, table.time_s, "no answer"))
        lines = opener.open(f"{url}/metrics").read().decode().splitlines()
        assert {'feltsight_alarm{subject="camera 1"} 1.0', "feltsight_rounds_total 1.0"} < set(
            lines
        )
        with pytest.raises(HTTPError, match="503") as raised:
            opener.open(f"{url}/health")
        assert "no answer" in json.load(raised.value)["alarms"]["camera 1"]
        with pytest.raises(InputError, match="in use"), serve_metrics(address, table.service):
            pass
    with pytest.raises(InputError, match="expected PORT or HOST:PORT"):
        parse_listen_address("70000")


def test_the_watchdog_is_fed_only_while_every_loop_makes_progress(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setenv("WATCHDOG_USEC", "40000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        systemd.settimeout(30)
        with watchdog.feed_watchdog(watchdog.Heartbeats("recognition")):
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            monkeypatch.setattr(watchdog, "_STALL_TIMEOUT_S", 0)
            systemd.settimeout(0.2)
            with pytest.raises(TimeoutError):
                [systemd.recv(99) for _ in range(50)]


def test_a_failed_acceptance_is_shown_and_logged(ledger):
    with ScriptedService(ledger, build_table_config(failed_checks=["seat 1 ante"])) as table:
        [notice] = table.service.notices
    assert "failed 1 of its acceptance checks: seat 1 ante" in notice
    assert ledger.get_latest_event("alarm").details["alarm"] == notice
