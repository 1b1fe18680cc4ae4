"""Stored data, and detection of any modification."""

import json
import shutil
import sqlite3
import stat
import zipfile
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.money import parse_odds
from engine.registry import SHIPPED_RULES, dump_rules, load_rules, parse_rules
from ledger import schema
from ledger.data_directory import DataDirectory
from ledger.event_codec import EventEncoder, decode_event
from ledger.evidence import export_evidence, verify_evidence
from ledger.search import ANY_ALERT, NO_DEALER, RoundQuery
from ledger.store import Ledger
from ledger.users import MAY_REVIEW, UserStore
from ledger.verification import verify_directory
from rounds.corrections import set_card
from tests.conftest import ROOT
from tests.support.services import ScriptedService, build_table_config, open_repository
from tests.support.tables import WINNER, make_card_reading, make_chip_reading
from vision.profile.schema import ZoneKey
from vision.readings import StackObservation, ZoneReading
from vision.zones.tracker import ZoneObservation

LOSING_HAND = "2d 5d 7c 9h Jc Kd Ks"
IMAGE = np.full((40, 40, 3), 90, np.uint8)


@given(st.lists(st.tuples(*[st.booleans()] * 3), max_size=3))
def test_stack_observations_round_trip(flags):
    stacks = tuple(StackObservation(("red", "white"), sure, None, *more) for sure, *more in flags)
    seen = ZoneObservation(
        ZoneKey(1, "ante"), 2.5, ZoneReading(stacks=stacks[1:], tokes=stacks[:1])
    )
    assert (
        decode_event(json.loads(json.dumps(EventEncoder().encode_event(seen))), 0, lambda _: None)
        == seen
    )


def play_three_rounds(ledger, film=True):
    """A clean win, a capped loss by another dealer, and a corrected card at seat 2."""
    with ScriptedService(ledger, build_table_config(name="Table 7"), records_video=film) as table:
        table.service.sign_in("first")
        table.play_round()
        table.advance_time(70)
        table.service.sign_in("second")
        table.play_to_showdown(play=2)
        table.show_reading(1, "ante", make_chip_reading(3, image=IMAGE))
        table.show_reading(1, "cards", make_card_reading(LOSING_HAND, image=IMAGE + 1))
        table.clear_table()
        table.advance_time(70)
        table.play_to_showdown(seats=(2,))
        table.show_reading(2, "cards", make_card_reading(WINNER + "?"))
        table.apply_entries(set_card(table.get_seat(2).hand, 6, "9d"))
        table.pay_seat(2)
        table.clear_table()
    return table.stored


@pytest.fixture(scope="module")
def populated_path(tmp_path_factory):
    with Ledger(DataDirectory(tmp_path_factory.mktemp("played") / "data")) as ledger:
        UserStore(ledger).save_user("setup", "admin", MAY_REVIEW[1], "long enough")
        play_three_rounds(ledger)
    return ledger.directory.path


@pytest.fixture
def directory(populated_path, tmp_path):
    return DataDirectory(shutil.copytree(populated_path, tmp_path / "copy"))


def execute_tampering_sql(directory, *statements):
    with closing(sqlite3.connect(directory.ledger)) as database, database:
        for (trigger,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            database.execute(f"DROP TRIGGER {trigger}")
        for statement in statements:
            assert database.execute(statement).rowcount


def test_a_round_is_stored_with_its_events_config_and_images(directory):
    with Ledger(directory) as ledger:
        repository = open_repository(ledger)
        capped, corrected = (repository.load_round(ledger.station, number) for number in (2, 3))
        assert capped.record["seats"][0]["net"] == {"ante": "-10.00", "play": "-10.00"}
        assert capped.record["dealer_straight"] == {
            "name": "3 to the four",
            "cards": ["2c", "3d", "4h"],
        }
        assert (
            capped.load_image(capped.final_event.details["alert_pictures"][0][1]).shape
            == IMAGE.shape
        )
        assert capped.config.rules == load_rules(SHIPPED_RULES["straights"])
        assert set(capped.final_event.details["models"]) == {
            f"{name}.onnx"
            for name in ("card", "edges", "index", "locator", "outline", "stack", "wager")
        }
        [change] = corrected.record["corrections"]
        assert (change["dealer"], change["old"][-3:], change["new"][-2:]) == ("second", "Ah?", "9d")
        assert {(a.number, a.kind) for a in repository.get_unreviewed_alerts()} == {
            (2, "capping"),
            (3, "raised_payout"),
        }


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        (RoundQuery(), [3, 2, 1]),
        (RoundQuery(table="Table 7", dealer="second"), [3, 2]),
        (RoundQuery(table="Table 8"), []),
        (RoundQuery(dealer=NO_DEALER), []),
        (RoundQuery(seat=2), [3]),
        (RoundQuery(least_amount=2100), [3]),
        (RoundQuery(cards=("Kd", "2c")), [2]),
        (RoundQuery(seat=1, cards=("2c",)), []),
        (RoundQuery(alert=ANY_ALERT), [3, 2]),
        (RoundQuery(alert="capping"), [2]),
        (RoundQuery(corrected=True), [3]),
        (RoundQuery(marked="hold"), []),
    ],
)
def test_rounds_are_found(directory, query, numbers):
    with Ledger(directory) as ledger:
        assert [row.number for row in open_repository(ledger).search_rounds(query)] == numbers


def test_an_unmodified_directory_verifies_and_is_private(populated_path, feltsight):
    result = json.loads(
        feltsight("verify", populated_path, "--key", populated_path / "table.pub", "--json").stdout
    )
    assert (result["ok"], result["rounds"], result["trusted"]) == (True, 3, True)
    assert result["segments"] > 1
    assert " ".join(result) == "ok key trusted rounds segments unsealed exported_by_key faults"
    assert not [
        p
        for p in (populated_path, *populated_path.rglob("*"))
        if stat.S_IMODE(p.stat().st_mode) & 0o077
    ]
    assert (
        "not a key that was given"
        in feltsight("verify", populated_path, "--key", "ab" * 32, ok=False).stderr
    )


def test_segment_event_keys_are_stable(directory):
    with Ledger(directory) as ledger:
        keys = " ".join(ledger.get_latest_event("segment").details)
    assert keys == "camera end_ms name recovered sha256 size start_ms"


def test_the_chain_is_append_only(directory):
    with (
        closing(sqlite3.connect(directory.ledger)) as database,
        pytest.raises(sqlite3.Error, match="append-only"),
    ):
        database.execute("DELETE FROM events")


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (
            ["UPDATE events SET body = replace(body, 'Kd', 'Kc') WHERE number = 2"],
            "round 2) was changed",
        ),
        (["UPDATE events SET at_ms = at_ms + 1 WHERE seq = 4"], "event 4"),
        (["UPDATE events SET signature = zeroblob(64) WHERE seq = 4"], "event 4"),
        (["UPDATE events SET body = x'ff' WHERE seq = 4"], "event 4"),
        (["DELETE FROM events WHERE number = 2"], "are missing, before"),
        (
            [
                "UPDATE events SET seq = -seq WHERE seq IN (5, 6)",
                "UPDATE events SET seq = 11 + seq WHERE seq < 0",
            ],
            "changed or moved",
        ),
        (["DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)"], "missing from the end"),
        (["DELETE FROM rounds WHERE number = 1"], "round 1 was removed"),
        (["UPDATE rounds SET dealer = 'other' WHERE number = 3"], "round 3 was changed"),
        (["UPDATE alerts SET reviewer = 'nobody'"], "`alerts`"),
        (["UPDATE segments SET deleted = 1"], "`segments`"),
        (["UPDATE blobs SET content = x'00'"], "image or setting"),
        (["UPDATE people SET role = 'supervisor'"], "their roles"),
    ],
)
def test_a_change_to_the_database_is_reported(directory, statements, expected):
    execute_tampering_sql(directory, *statements)
    assert expected in " ".join(verify_directory(directory.path).errors)


def test_a_change_to_any_file_is_reported(directory):
    first, second = sorted(directory.recordings.rglob("*.mp4"))[:2]
    for path in (first, directory.head, directory.public_key, directory.private_key):
        original = path.read_bytes()
        path.write_bytes(original[:70] + bytes([original[70] ^ 1]) + original[71:])
        assert not verify_directory(directory.path).ok, path
        path.write_bytes(original)
    first.rename(first.with_name("1.mp4"))
    second.write_bytes(b"")
    faults = " ".join(verify_directory(directory.path).errors)
    assert f"{first.name} is missing" in faults
    assert f"{second.name} was changed" in faults
    assert "/1.mp4 is not in the ledger" in faults
    directory.ledger.write_bytes(b"not a database")
    assert "damaged" in verify_directory(directory.path).errors[0]


def test_appending_does_not_hide_truncation(directory):
    execute_tampering_sql(directory, "DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)")
    with Ledger(directory) as ledger:
        ledger.log_action("someone", "carried on")
        ledger.log_action("someone", "carried on")
    assert "had been cut short" in verify_directory(directory.path).errors[0]


@pytest.fixture(scope="module")
def evidence(populated_path, tmp_path_factory):
    copy = shutil.copytree(populated_path, tmp_path_factory.mktemp("evidence") / "data")
    with Ledger(DataDirectory(copy)) as ledger:
        export_evidence(
            open_repository(ledger).load_round(ledger.station, 2),
            b"%PDF report",
            copy.parent / "case.zip",
        )
    return copy.parent / "case.zip"


def test_evidence_holds_the_original_clips_and_verifies_against_the_tables_key(
    evidence, populated_path, feltsight
):
    assert json.loads(
        feltsight("verify", evidence, "--key", populated_path / "table.pub", "--json").stdout
    )["ok"]
    feltsight("verify", evidence, "--key", "ab" * 32, ok=False)
    recorded = {path.read_bytes() for path in populated_path.rglob("*.mp4")}
    with zipfile.ZipFile(evidence) as archive:
        clips = {archive.read(name) for name in archive.namelist() if name.startswith("clips/")}
        assert json.loads(archive.read("round.json"))["alerts"][0]["kind"] == "capping"
    assert clips
    assert clips <= recorded


@given(st.data())
def test_any_changed_byte_of_evidence_is_found(evidence, data):
    content = bytearray(evidence.read_bytes())
    at = data.draw(
        st.integers(0, len(content) - 1) | st.integers(len(content) - 900, len(content) - 1)
    )
    content[at] ^= data.draw(st.integers(1, 255))
    (changed := evidence.with_name("changed.zip")).write_bytes(content)
    assert not verify_evidence(changed).ok


def test_a_changed_clip_is_reported_and_cannot_be_exported(evidence, directory, tmp_path):
    content = evidence.read_bytes().replace(b"ftyp", b"ftyq", 1)
    (tmp_path / "changed.zip").write_bytes(content)
    assert verify_evidence(tmp_path / "changed.zip").errors[0].startswith("clips/camera-1")
    for path in directory.recordings.rglob("*.mp4"):
        path.write_bytes(b"other")
    with (
        Ledger(directory) as ledger,
        pytest.raises(InputError, match="changed since it was recorded"),
    ):
        export_evidence(
            open_repository(ledger).load_round(ledger.station, 2), b"", tmp_path / "none.zip"
        )
    assert not list(tmp_path.glob("none*"))


def test_the_migrations_make_the_schema(ledger):
    with ledger.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_ledger_from_a_newer_release_is_refused_untouched(directory):
    execute_tampering_sql(directory, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Feltsight"):
        Ledger(directory)


def test_a_data_directory_and_evidence_of_format_1_open_and_verify(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "released" / "format-1.zip", tmp_path)
    assert verify_evidence(tmp_path / "case.zip").ok
    with Ledger(DataDirectory(tmp_path / "data")) as ledger:
        UserStore(ledger).sign_in("admin", "long enough", MAY_REVIEW, "review")
        stored_round = open_repository(ledger).load_round(ledger.station, 2)
        assert (stored_round.record["alerts"][0]["kind"], stored_round.config.profile.name) == (
            "capping",
            "Table 7",
        )
        assert stored_round.round_events
        assert stored_round.get_video_segments()[0]
        with ScriptedService(ledger, build_table_config(name="Table 7")) as table:
            assert table.session.report.number == 4
            assert table.get_seat().seat.wagers == {"ante": 1000, "play": 1000}
    assert verify_directory(tmp_path / "data").ok


@given(st.from_regex(r"[0-9]{1,7}(\.[0-9]{1,6})?(:[1-9][0-9]{0,3})?", fullmatch=True))
def test_stored_rules_keep_their_odds_exactly(odds):
    settings = dump_rules(load_rules(SHIPPED_RULES["two-card"]))
    settings["pays"]["tie"] = odds
    stored = json.loads(json.dumps(dump_rules(parse_rules(settings, "typed"))))
    assert parse_rules(stored, "stored").pays.tie == parse_odds(odds)
