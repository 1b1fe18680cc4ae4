"""Video and images expire by elapsed time, whatever the clock says."""

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine, insert

from ledger import schema
from ledger.elapsed_time import DAY_MS, find_cutoff_seq
from ledger.evidence import export_evidence, verify_evidence
from ledger.images import list_image_hashes
from ledger.retention import apply_retention
from ledger.settings import set_retention
from ledger.verification import verify_directory
from tests.ledger.test_ledger import IMAGE, execute_tampering_sql, play_three_rounds
from tests.support.clocks import FakeClock
from tests.support.services import ScriptedService, open_repository
from tests.support.tables import WINNER, make_card_reading


@pytest.fixture
def clock(monkeypatch):
    return FakeClock(monkeypatch)


def list_rounds_with_video(ledger):
    repository = open_repository(ledger)
    rounds = (repository.load_round(ledger.station, number) for number in (1, 2, 3))
    return [each.row.number for each in rounds if each.get_video_segments()[0]]


def has_images(repository, station, number):
    stored_round = repository.load_round(station, number)
    hashes = {h for event in stored_round.events for h in list_image_hashes(event.details)}
    assert hashes
    return all(map(stored_round.read_blob, hashes))


def set_hold(ledger, number, on):
    repository = open_repository(ledger)
    repository.set_mark(repository.load_round(ledger.station, number), "hold", on)


def test_flagged_rounds_are_kept_longer_and_held_rounds_indefinitely(ledger, clock, tmp_path):
    play_three_rounds(ledger)
    repository = open_repository(ledger)
    set_hold(ledger, 3, True)
    for days, expected in ((6, [1, 2, 3]), (2, [2, 3]), (54, [3])):
        clock.run_days(days, ledger)
        apply_retention(ledger)
        assert list_rounds_with_video(ledger) == expected
        assert has_images(repository, ledger.station, 2) == (2 in expected)
    set_hold(ledger, 3, False)
    set_retention(ledger, "admin", flagged_days=64)
    assert apply_retention(ledger) == (0, 0)
    clock.run_days(4, ledger)
    apply_retention(ledger)
    assert list_rounds_with_video(ledger) == []
    assert verify_directory(ledger.directory.path).ok
    export_evidence(repository.load_round(ledger.station, 2), b"%PDF", tmp_path / "case.zip")
    assert verify_evidence(tmp_path / "case.zip").ok
    assert not [n for n in zipfile.ZipFile(tmp_path / "case.zip").namelist() if "pictures/" in n]


def test_an_image_that_a_held_round_shares_is_kept_and_its_removal_is_reported(ledger, clock):
    with ScriptedService(ledger) as table:
        table.service.sign_in("dealer")
        for image in (IMAGE, IMAGE + 80, IMAGE):
            table.play_to_showdown().show_reading(
                1, "cards", make_card_reading(WINNER, image=image)
            )
            table.pay_seat(1)
            table.clear_table()
    set_hold(ledger, 3, True)
    clock.run_days(8, ledger)
    assert apply_retention(ledger) == (0, 1)
    assert [has_images(open_repository(ledger), ledger.station, n) for n in (2, 3)] == [False, True]
    assert verify_directory(ledger.directory.path).ok
    execute_tampering_sql(
        ledger.directory, "DELETE FROM blobs WHERE substr(content, 1, 1) != x'7b'"
    )
    assert "is missing" in verify_directory(ledger.directory.path).errors[0]


@pytest.mark.parametrize(("recorded_days", "later_days"), [(0, 400), (-400, 400), (400, -400)])
def test_a_clock_jump_deletes_nothing_and_raises_an_alarm(ledger, clock, recorded_days, later_days):
    clock.jump_days(recorded_days)
    play_three_rounds(ledger)
    clock.jump_days(later_days)
    with ScriptedService(ledger, live=True) as table:
        assert "The clock jumped 400 days" in table.service.alarms["clock"]
        table.play_round()
    assert apply_retention(ledger) == (0, 0)
    clock.run_days(8, ledger)
    apply_retention(ledger)
    assert list_rounds_with_video(ledger) == [2, 3]


def test_a_hold_placed_after_the_clock_went_back_takes_effect(ledger, clock):
    play_three_rounds(ledger)
    set_hold(ledger, 1, False)
    clock.jump_days(-400)
    set_hold(ledger, 1, True)
    assert open_repository(ledger).load_round(ledger.station, 1).marks == {"hold"}


_INTERVALS = st.tuples(st.integers(0, DAY_MS // 2), st.sampled_from([0, 0, 0, 9, 400, -400]))


@given(st.lists(_INTERVALS, max_size=40))
def test_an_event_never_expires_before_its_time(intervals):
    """Each interval is real elapsed time, and a jump of the clock in days."""
    real_ms, wall_ms = [0], [0]
    for elapsed_ms, jump_days in intervals:
        real_ms.append(real_ms[-1] + elapsed_ms)
        wall_ms.append(wall_ms[-1] + elapsed_ms + jump_days * DAY_MS)
    rows = [{"station": "s", "seq": n, "at_ms": at_ms} for n, at_ms in enumerate(wall_ms, 1)]
    with (engine := create_engine("sqlite://")).connect() as connection:
        schema.events.create(connection)
        connection.execute(insert(schema.events), rows)
        cutoff_seq = find_cutoff_seq(connection, "s", 2 * DAY_MS, DAY_MS)
    engine.dispose()
    expired_count = sum(real_ms[-1] - time_ms >= 2 * DAY_MS for time_ms in real_ms)
    assert cutoff_seq <= expired_count
    if real_ms == wall_ms:
        assert cutoff_seq == expired_count


def test_verification_passes_while_retention_deletes(ledger, clock):
    play_three_rounds(ledger)
    clock.run_days(8, ledger)
    counts = []
    result = verify_directory(
        ledger.directory.path, (), lambda *_: counts.append(apply_retention(ledger))
    )
    assert (counts[0][0], result.errors) == (1, [])


@pytest.mark.parametrize("starts_ahead", [False, True])
def test_repeated_jumps_of_under_a_day_do_not_add_up(ledger, clock, starts_ahead):
    play_three_rounds(ledger)
    for _ in range(9):
        clock.jump_days(0.9 * starts_ahead)
        with ScriptedService(ledger, joined=True, live=True) as table:
            clock.jump_days(-0.9 if starts_ahead else 0.9)
            table.advance_time()
    assert apply_retention(ledger) == (0, 0)
