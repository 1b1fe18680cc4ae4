"""What release 0.4.0 (commit 6a0b238) wrote opens, verifies and goes on.

`0.4.0.zip` has a data directory with three finished rounds and an open one, an evidence file, two
profiles, and a floor: a dump of its database, its centre, and a table with an unsent event.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.servers import POSTGRES, PostgresServer
from calibration.profile_store import list_versions, restore_version, save_profile
from ledger import database
from ledger.data_directory import DataDirectory
from ledger.evidence import export_evidence, verify_evidence
from ledger.retention import apply_retention
from ledger.search import RoundQuery
from ledger.settings import set_retention
from ledger.store import Ledger
from ledger.users import MAY_DEAL, MAY_REVIEW, UserStore
from ledger.verification import verify_directory
from rounds.table_config import load_table_config
from service.floor.central_schema import initialize_database
from service.floor.connection import parse_server_url
from service.floor.forwarder import Forwarder
from service.floor.ingestion import IngestionService
from service.floor.repository import FloorRepository, get_floor_health
from service.floor.retention import apply_floor_retention
from tests.conftest import ROOT
from tests.ledger.test_retention import has_images, set_hold
from tests.support.clocks import FakeClock
from tests.support.services import SURVEILLANCE_USER, ScriptedService, open_repository
from tests.support.tables import DEALER_HAND, WINNER, make_card_reading
from vision.profile.io import load_profile
from vision.video.camera_secrets import resolve_secret_reference


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    shutil.unpack_archive(Path(__file__).with_name("0.4.0.zip"), tmp_path / "released")
    return tmp_path / "released"


def list_files_containing(directory, content):
    return [p.name for p in directory.rglob("*") if p.is_file() and content in p.read_bytes()]


def test_a_data_directory_and_its_evidence_open_and_the_open_round_goes_on(released):
    assert verify_evidence(released / "case.zip").ok
    result = verify_directory(released / "data")
    assert (result.errors, result.round_count, result.segment_count) == ([], 3, 4)
    with Ledger(DataDirectory(released / "data")) as ledger:
        UserStore(ledger).sign_in("admin", "long enough", MAY_REVIEW, "review")
        capped, corrected = (open_repository(ledger).load_round(ledger.station, n) for n in (2, 3))
        assert (capped.record["alerts"][0]["kind"], capped.marks) == ("capping", {"hold"})
        assert capped.load_image(capped.final_event.details["alert_pictures"][0][1]) is not None
        assert capped.round_events
        assert capped.get_video_segments()[0]
        assert corrected.record["corrections"][0]["dealer"] == "second"
        export_evidence(capped, b"%PDF", released / "again.zip")
        config = load_table_config(released / "table.toml")
        with ScriptedService(ledger, config, joined=True) as table:
            assert table.get_seat().seat.wagers == {"ante": 1000, "play": 1000}
            table.show_reading(None, "dealer", make_card_reading(DEALER_HAND))
            table.show_reading(1, "cards", make_card_reading(WINNER))
            table.clear_table()
            table.play_round()
        assert [(r["id"], r["seats"][0]["payout"]) for r in table.stored] == [
            (4, "20.00"),
            (5, "20.00"),
        ]
    assert verify_evidence(released / "again.zip").ok
    assert verify_directory(released / "data").ok


def test_the_retention_of_old_images_counts_from_the_migration(released, monkeypatch):
    clock, directory = FakeClock(monkeypatch), DataDirectory(released / "data")
    with monkeypatch.context() as patch:
        patch.setattr(database, "REVISION", "0001")
        with Ledger(directory) as unmigrated:
            set_retention(unmigrated, "admin", flagged_days=8)
            set_hold(unmigrated, 2, False)
            clock.run_days(10, unmigrated)
    with Ledger(directory) as ledger:
        for days, expected in ((1, True), (6, True), (4, False)):
            clock.run_days(days, ledger)
            apply_retention(ledger)
            assert has_images(open_repository(ledger), ledger.station, 2) == expected
    assert verify_directory(directory.path).ok


@pytest.mark.parametrize("has_journal", [False, True])
def test_a_read_only_backup_verifies(released, has_journal):
    backup = released / "data"
    if has_journal:
        with Ledger(DataDirectory(backup)) as ledger:
            ledger.log_action("admin", "copied a running table")
            backup = shutil.copytree(
                backup, released / "copy", ignore=lambda *_: ["ledger.sqlite-shm"]
            )
    for path in (backup, *backup.rglob("*")):
        path.chmod(0o500)
    # In a user namespace of its own, root too is bound by the permissions.
    prefix = ["unshare", "--user"] if os.geteuid() == 0 else []
    if prefix and subprocess.run([*prefix, "true"], check=False).returncode:
        pytest.skip("root ignores the permissions")
    command = [*prefix, sys.executable, "-m", "feltsight", "verify", backup]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert "Intact: 3 round(s)" in done.stdout, done.stderr


def test_saving_a_profile_removes_the_camera_passwords_from_it_and_its_history(released):
    table = released / "rtsp.toml"
    url = (profile := load_profile(table)).cameras[0].source
    assert list_files_containing(released, b"Reno2026")
    save_profile(table, profile, {}, lambda *_: None)
    restore_version(table, list(list_versions(table))[-1], lambda *_: None)
    assert resolve_secret_reference(load_profile(table).cameras[0].source) == url
    assert list_files_containing(released.parent, b"Reno2026") == []
    assert list_files_containing(released.parent, b"2027xyz") == ["camera-secrets.toml"]


@pytest.mark.skipif(not POSTGRES, reason="PostgreSQL is not installed")
def test_a_floor_is_migrated_and_its_tables_lose_the_bare_hashes(released, monkeypatch):
    floor = released / "floor"
    assert list_files_containing(floor / "table", b"$argon2id$")
    with PostgresServer(durable=False) as server:
        for name in ("roles.sql", "floor.dump"):
            Path(shutil.copy(floor / name, server.directory)).chmod(0o644)
        server.run_program("psql", "--file=roles.sql", f"{server.url}/postgres")
        server.run_program(
            "pg_restore", "--create", f"--dbname={server.url}/postgres", "floor.dump"
        )
        for path in floor.glob("*/*.toml"):
            path.write_text(re.sub(r"(?<=127.0.0.1:)\d+", str(server.port), path.read_text()))
        clock = FakeClock(monkeypatch)
        with Ledger(DataDirectory(floor / "table")) as table:
            clock.run_days(10, table)
            with Forwarder(table):
                pass
            table.log_action("admin", "sent after the migration")
        initialize_database(parse_server_url(f"{server.url}/released"))
        with (
            Ledger(DataDirectory(floor / "centre")) as centre,
            Ledger(DataDirectory(floor / "table")) as table,
        ):
            service = IngestionService(centre)
            UserStore(centre).remove_user("admin", "second")
            with Forwarder(table) as forwarder:
                forwarder.fetch_users_and_marks()
            assert UserStore(table).sign_in("second", "4321", MAY_DEAL, "deal")
            assert list_files_containing(floor / "table", b"$argon2id$") == []
            service.publish_staff()
            with Forwarder(table):
                pass
            assert [user.name for user in UserStore(table).list_users()] == ["admin"]
            service.check_events()
            repository = FloorRepository(centre, SURVEILLANCE_USER, service.engine)
            assert len(repository.search_rounds(RoundQuery())) == 3
            actions = [
                event.details.get("action") for event in repository.get_events(table.station)
            ]
            assert {"not forwarded yet", "sent after the migration"} < set(actions)
            assert not any(station.chain_error for station in get_floor_health(service.engine))
            set_retention(centre, "admin", flagged_days=8)
            for days, expected in ((0, True), (10, False)):
                clock.run_days(days, table)
                with Forwarder(table):
                    pass
                service.check_events()
                apply_floor_retention(centre, service.engine, None)
                assert has_images(repository, table.station, 2) == expected
            service.engine.dispose()
    assert verify_directory(floor / "table").ok
