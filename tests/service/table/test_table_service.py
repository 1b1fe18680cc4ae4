"""TableService: durability, recovery, recording and authorization."""

import json
import shutil
from collections import namedtuple

import av
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from benchmarks.kills import kill_repeatedly
from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from ledger.data_directory import DataDirectory
from ledger.search import RoundQuery
from ledger.store import Ledger
from ledger.verification import verify_directory
from rounds.corrections import set_card
from rounds.entries import RoundStarted, RoundVoided, WagerEntered
from rounds.state import Phase
from service.table import table_service
from tests.support.clocks import FakeClock
from tests.support.services import ScriptedService, build_table_config, open_repository
from tests.support.tables import (
    ARM,
    BACKS,
    DEALER_HAND,
    EMPTY,
    WINNER,
    make_card_reading,
    make_chip_reading,
)
from vision.profile.schema import ZoneKey

DiskUsage = namedtuple("Usage", "total used free")


def test_a_sure_result_is_in_the_ledger_before_its_round_ends(ledger):
    with ScriptedService(ledger) as table:
        table.play_to_showdown().show_reading(1, "cards", make_card_reading(WINNER))
        [seat] = open_repository(ledger).load_round(ledger.station, 1).record["seats"]
        assert (seat["sure"], seat["payout"], table.stored) == (True, "20.00", [])


def test_a_restart_resumes_the_round_and_settles_it_once(ledger):
    with ScriptedService(ledger, live=True) as table:
        table.service.sign_in("dealer")
        table.play_to_showdown(seats=(1, 2)).show_reading(
            2, "cards", make_card_reading("2d 5d 7c 9h Jc Kd Ks")
        )
        before = table.session.report
    with ScriptedService(ledger, joined=True, live=True) as table:
        assert table.session.report.phase == Phase.SHOWDOWN
        assert [(s.seat, s.result, s.sure) for s in table.session.report.seats] == [
            (s.seat, s.result, s.sure) for s in before.seats
        ]
        table.show_reading(None, "dealer", make_card_reading(DEALER_HAND))
        table.show_reading(1, "cards", make_card_reading(WINNER))
        table.clear_table()
        assert [
            (r["id"], r["dealt_by"], [s["sure"] for s in r["seats"]]) for r in table.stored
        ] == [(1, "dealer", [True, True])]
    with ScriptedService(ledger) as table:
        assert (
            table.play_round()["id"],
            [record["id"] for record in table.service.recent_records],
        ) == (
            2,
            [1, 2],
        )
    assert verify_directory(ledger.directory.path).round_count == 2


def test_after_a_long_outage_the_rounds_wagers_are_unsure(ledger, monkeypatch):
    with ScriptedService(ledger, live=True) as table:
        table.play_to_showdown()
    FakeClock(monkeypatch).offset_ms = 60_000
    with ScriptedService(ledger, joined=True, live=True) as table:
        table.show_reading(1, "cards", make_card_reading(WINNER))
        assert (table.get_seat().sure, table.get_seat().review_reason[:10]) == (False, "The camera")


def test_a_round_left_open_under_another_profile_ends_in_its_stored_state(ledger):
    with ScriptedService(ledger) as table:
        table.play_to_showdown().show_reading(1, "cards", make_card_reading(WINNER))
    with ScriptedService(ledger, build_table_config(name="Renamed")) as table:
        assert ([r["seats"][0]["payout"] for r in table.stored], table.session.number) == (
            ["20.00"],
            2,
        )


_READINGS = {
    True: st.sampled_from(
        [
            None,
            EMPTY,
            BACKS,
            ARM,
            make_card_reading(DEALER_HAND),
            make_card_reading(WINNER),
            make_card_reading(WINNER + "?"),
        ]
    ),
    False: st.sampled_from(
        [
            None,
            EMPTY,
            ARM,
            make_chip_reading(2),
            make_chip_reading(3),
            make_chip_reading(2, sure=False),
        ]
    ),
}
_OBSERVATIONS = st.sampled_from(build_table_config(seats=(1,)).zones).flatmap(
    lambda z: st.tuples(st.just(z), _READINGS[z.for_cards])
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(_OBSERVATIONS, max_size=12))
def test_replay_reproduces_the_round_for_any_observations(tmp_path_factory, observations):
    with Ledger(DataDirectory(tmp_path_factory.mktemp("replay"))) as ledger:
        with ScriptedService(ledger, live=True) as table:
            table.play_to_showdown()
            for zone, reading in observations:
                table.show_reading(*zone, reading)
            before = table.session.current.report
        with ScriptedService(ledger, joined=True, live=True) as table:
            after = table.session.current.report
    if before.phase != Phase.BETTING and any(seat.seat.wagers for seat in before.seats):
        assert [(s.seat, s.result, s.sure) for s in after.seats] == [
            (s.seat, s.result, s.sure) for s in before.seats
        ]


def test_a_failing_store_alarms_shows_nothing_as_sure_and_loses_nothing(ledger, monkeypatch):
    def raise_disk_full(*_):
        raise OperationalError("", None, OSError("database or disk is full"))

    monkeypatch.setattr(table_service, "_RETRY_INTERVAL_S", 0)
    with ScriptedService(ledger) as table:
        event.listen(ledger.engine, "commit", raise_disk_full)
        table.play_to_showdown().show_reading(1, "cards", make_card_reading(WINNER))
        assert table.service.alarms == {
            "ledger": "Rounds are not being stored: database or disk is full"
        }
        assert (
            table.service.report.seats[0].sure,
            table.service.report.seats[0].review_reason,
        ) == (
            False,
            "Not stored",
        )
        table.clear_table()
        assert not table.stored
        event.remove(ledger.engine, "commit", raise_disk_full)
        table.advance_time()
        assert (table.service.alarms, len(table.stored)) == ({}, 1)
    assert verify_directory(ledger.directory.path).round_count == 1


def test_a_full_disk_stops_the_video_but_not_the_rounds(ledger, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: DiskUsage(10**12, 10**12, 10**8))
    with ScriptedService(ledger, records_video=True) as table:
        assert "retention asks for 7" in table.service.shortfall
        table.play_round()
        assert table.service.alarms["recording"] == "Not recording: the disk is full"
        assert "will be full" in table.service.alarms["disk"]
        monkeypatch.undo()
        table.advance_time(3)
        table.advance_time()
        assert "recording" not in table.service.alarms


def test_a_second_process_on_the_same_directory_is_refused(ledger):
    with ScriptedService(ledger), pytest.raises(InputError, match="another Feltsight is dealing"):
        ScriptedService(ledger)


def test_overrides_voids_and_manual_entry_need_a_supervisor(ledger):
    with ScriptedService(ledger) as table:
        with pytest.raises(InputError, match="supervisor"):
            table.apply_entries(RoundStarted())
        table.play_to_showdown().show_reading(1, "cards", make_card_reading(WINNER))
        for entry in (
            set_card(table.get_seat().hand, 6, "9d"),
            WagerEntered(ZoneKey(1, "bonus"), 500),
            RoundVoided(),
        ):
            with pytest.raises(InputError, match="supervisor"):
                table.apply_entries(entry)
        assert not table.session.current.entries
        table.apply_entries(RoundVoided(), supervisor="boss")
        table.clear_table()
    assert [(c["supervisor"], c["reason"], c["new"]) for c in table.stored[0]["corrections"]] == [
        ("boss", "a reason", "void")
    ]


@pytest.mark.parametrize(("amount", "queued"), [(1000, False), (500, False), (2500, True)])
def test_an_entry_that_raises_a_payout_is_queued_though_made_before_the_result(
    ledger, amount, queued
):
    with ScriptedService(ledger) as table:
        table.show_reading(1, "bonus", make_chip_reading(2, sure=False))
        table.play_to_showdown()
        table.apply_entries(WagerEntered(ZoneKey(1, "bonus"), amount))
        table.show_reading(1, "cards", make_card_reading(WINNER))
    assert [alert.kind for alert in open_repository(ledger).get_unreviewed_alerts()] == [
        "raised_payout"
    ] * queued


def test_the_game_changes_only_between_rounds_and_survives_a_restart(ledger):
    edge = load_rules(SHIPPED_RULES["straight-edge"])
    with ScriptedService(ledger) as table:
        table.play_to_showdown()
        with pytest.raises(InputError, match="between rounds"):
            table.service.change_game(edge)
        table.clear_table()
        with pytest.raises(InputError, match="not laid out"):
            table.service.change_game(load_rules(SHIPPED_RULES["two-card"]))
        table.service.change_game(edge)
        assert table.play_round(dealer=DEALER_HAND + " Ks")["game"] == edge.name
    with ScriptedService(ledger) as table:
        assert table.session.config.rules == edge


def test_a_cameras_password_is_stored_nowhere(ledger):
    camera = {"source": "rtsp://admin:hunter2@camera.test/live?token=hunter2"}
    with ScriptedService(ledger, build_table_config(cameras=[camera])) as table:
        table.play_round()
    assert not [p for p in ledger.directory.path.iterdir() if b"hunter2" in p.read_bytes()]
    assert open_repository(ledger).search_rounds(RoundQuery())[0].flagged


def read_packets(paths):
    for path in paths:
        with av.open(path) as video:
            yield from (bytes(packet) for packet in video.demux() if packet.size)


def test_deal_stores_the_round_and_copies_each_cameras_stream_losslessly(filmed):
    dealt, truth = (
        json.loads((filmed / name).read_text()) for name in ("dealt.jsonl", "truth.jsonl")
    )
    assert [(s["net"], s["sure"]) for s in dealt["seats"]] == [
        (s["net"], True) for s in truth["seats"]
    ]
    for camera in ("camera-1", "camera-2"):
        segments = sorted((filmed / "data").glob(f"recordings/*/{camera}/*/*.mp4"))
        assert len(segments) > 2
        assert list(read_packets(segments)) == list(read_packets([filmed / f"{camera}.mp4"]))
    assert verify_directory(filmed / "data").round_count == 1


def test_kills_lose_nothing_that_was_stored(tmp_path):
    counts = kill_repeatedly(tmp_path, kills=4, seed=1)
    assert (counts["verified"], counts["rounds_lost"], counts["rounds_doubled"]) == (4, 0, 0)
    assert counts["most_video_lost_s"] <= 2
    assert counts["rounds_shown"] > 0


def test_manual_entry_ends_with_its_round_when_the_cameras_are_healthy(ledger):
    with ScriptedService(ledger) as table:
        table.service.set_manual(True, "boss", "a reason")
        table.play_round()
        assert not table.service.is_manual


def test_a_non_empty_directory_keeps_its_permissions(tmp_path):
    (tmp_path / "other").touch()
    tmp_path.chmod(0o755)
    with Ledger(DataDirectory(tmp_path)) as ledger:
        assert (
            tmp_path.stat().st_mode & 0o777,
            ledger.directory.ledger.stat().st_mode & 0o777,
        ) == (
            0o755,
            0o600,
        )
