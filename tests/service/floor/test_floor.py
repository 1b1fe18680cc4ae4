"""Tables, a centre and a desk, on a real PostgreSQL."""

import itertools
import json
import shutil
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from sqlalchemy import func, select, text
from sqlalchemy.exc import ProgrammingError

from benchmarks.servers import PASSWORD, POSTGRES, PostgresServer
from engine.errors import InputError
from ledger import schema
from ledger.chain import Event, PendingEvent
from ledger.data_directory import DataDirectory
from ledger.evidence import export_evidence, verify_evidence
from ledger.retention import apply_retention
from ledger.search import RoundQuery
from ledger.settings import set_retention
from ledger.store import Ledger
from ledger.users import MAY_DEAL, Role, UserStore
from service.floor.central_schema import enrol_station, initialize_database, staff_lists
from service.floor.connection import ConnectionSettings, parse_server_url
from service.floor.forwarder import Forwarder
from service.floor.ingestion import IngestionService
from service.floor.repository import FloorRepository, get_floor_health
from service.floor.retention import apply_floor_retention
from surveillance.statistics import build_charts
from surveillance.window import ReviewWindow
from tests.ledger.test_ledger import play_three_rounds
from tests.ledger.test_retention import has_images
from tests.support.clocks import FakeClock
from tests.support.services import SURVEILLANCE_USER, ScriptedService, build_table_config
from tests.support.tables import WINNER, make_chip_reading

pytestmark = pytest.mark.skipif(not POSTGRES, reason="PostgreSQL is not installed")
_NAMES = itertools.count()


@pytest.fixture(scope="module")
def server():
    with PostgresServer(durable=False) as running:
        yield running


def wait_until(condition):
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class FloorFixture:
    def __init__(self, server, directory, stack):
        self.database, self._directory, self._stack = f"floor{next(_NAMES)}", directory, stack
        self.url, self.archive = (
            parse_server_url(f"{server.url}/{self.database}"),
            directory / "archive",
        )
        self.archive.mkdir()
        initialize_database(self.url)
        self.centre = IngestionService(self.enrol_station("centre", "centre"))
        self.desk = self.enrol_station("desk", "desk")
        self.repository = FloorRepository(
            self.desk,
            SURVEILLANCE_USER,
            ConnectionSettings.load_from(self.desk.directory).create_engine(),
            self.archive,
        )
        stack.callback(self.repository.engine.dispose)
        stack.callback(self.centre.engine.dispose)

    def enrol_station(self, name, kind="table"):
        ledger = self._stack.enter_context(Ledger(DataDirectory(self._directory / name)))
        enrol_station(self.url, ledger, kind, self.archive)
        return ledger

    def forward_events(self, *ledgers):
        for ledger in ledgers:
            with Forwarder(ledger):
                pass
        while self.centre.check_events():
            pass
        self.centre.check_heads()

    def get_chain_errors(self):
        return [
            table.chain_error
            for table in get_floor_health(self.repository.engine)
            if table.chain_error
        ]

    @contextmanager
    def run_ingestion(self):
        (
            thread := threading.Thread(
                target=self.centre.run_loop, args=(stop_event := threading.Event(),)
            )
        ).start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()


@pytest.fixture
def floor(server, tmp_path):
    with ExitStack() as stack:
        yield FloorFixture(server, tmp_path, stack)


def test_all_tables_are_in_one_search_with_their_video_and_evidence(floor, tmp_path):
    seven, eight = floor.enrol_station("seven"), floor.enrol_station("eight")
    play_three_rounds(seven)
    with ScriptedService(eight, build_table_config(name="Table 8")) as table:
        table.play_round()
    floor.forward_events(seven, eight)
    repository = floor.repository
    assert repository.list_distinct_values("table_name") == ["Table 7", "Table 8"]
    for query, count in (
        (RoundQuery(), 4),
        (RoundQuery(alert="capping", seat=1, cards=("Kd",)), 1),
        (RoundQuery(corrected=True), 1),
        (RoundQuery(seat=1, cards=tuple(WINNER.split())), 2),
        (RoundQuery(seat=1, cards=tuple(WINNER.split()[:5])), 2),
    ):
        assert len(repository.search_rounds(query)) == count
    assert build_charts(repository, RoundQuery())[2].bars["Table 7"][0] == -40
    stored_round = repository.load_round(seven.station, 2)
    assert stored_round.get_video_segments()[0]
    export_evidence(stored_round, b"%PDF", tmp_path / "case.zip")
    assert verify_evidence(
        tmp_path / "case.zip", [seven.key.public_key(), floor.desk.key.public_key()]
    ).ok
    assert not verify_evidence(tmp_path / "case.zip", [seven.key.public_key()]).ok


def test_events_are_forwarded_exactly_once_after_an_outage(floor, server):
    ledger = floor.enrol_station("table")
    with floor.run_ingestion(), Forwarder(ledger), ScriptedService(ledger) as table:
        table.play_round()
        wait_until(lambda: floor.repository.search_rounds(RoundQuery()))
        server.stop()
        table.play_round()
        table.play_round()
        server.start()
        wait_until(
            lambda: sum(not row.open for row in floor.repository.search_rounds(RoundQuery())) == 3
        )
    floor.forward_events(ledger)
    own = select(schema.events).where(schema.events.c.station == ledger.station).order_by("seq")
    with ledger.engine.connect() as local:
        assert floor.repository.fetch_rows(own) == [
            tuple(Event.from_row(r).row.values()) for r in local.execute(own)
        ]
    assert floor.get_chain_errors() == []


def test_a_table_can_only_append_its_own_and_a_desk_can_alter_nothing(floor):
    mine, theirs = floor.enrol_station("mine"), floor.enrol_station("theirs")
    play_three_rounds(theirs, film=False)
    floor.forward_events(theirs)
    forbidden = [
        f"INSERT INTO events (station, seq) VALUES ('{theirs.station}', 9999)",
        f"INSERT INTO heartbeats (station) VALUES ('{floor.centre._ledger.station}')",
        "UPDATE events SET body = ''",
        "DELETE FROM events",
        "TRUNCATE events",
        "DELETE FROM blobs",
        "UPDATE rounds SET net = 0",
        "DELETE FROM alerts",
        "UPDATE stations SET fault = NULL",
        "INSERT INTO people (key) VALUES ('me')",
        "UPDATE device_keys SET public_key = ''",
        "DELETE FROM staff_lists",
        "DROP TABLE events",
    ]
    for ledger, statement in itertools.product((mine, floor.desk), forbidden):
        engine = ConnectionSettings.load_from(ledger.directory).create_engine()
        with (
            engine.connect() as connection,
            pytest.raises(ProgrammingError, match=r"denied|security|owner"),
        ):
            connection.execute(text(statement))
        engine.dispose()
    with (
        engine := ConnectionSettings.load_from(mine.directory).create_engine()
    ).connect() as connection:
        assert connection.scalar(select(func.count()).select_from(schema.events)) == 0
    engine.dispose()


@pytest.mark.parametrize(("more", "fault"), [(0, "cut short"), (1, "rewritten"), (2, "rewritten")])
def test_the_centre_detects_a_rewritten_or_truncated_chain(floor, tmp_path, more, fault):
    ledger = floor.enrol_station("table")
    ledger.log_action("someone", "began")
    ledger.engine.dispose()
    earlier = shutil.copytree(ledger.directory.path, tmp_path / "earlier")
    ledger.log_action("someone", "did something")
    floor.forward_events(ledger)
    assert floor.get_chain_errors() == []
    with Ledger(DataDirectory(earlier)) as restored:
        for _ in range(more):
            restored.log_action("someone", "did something else")
        floor.forward_events(restored)
    [found] = floor.get_chain_errors()
    assert fault in found


@pytest.mark.parametrize(
    ("draft", "fault"),
    [
        (PendingEvent("hold", {"on": False}, "0" * 16, 1), "about another table"),
        (
            PendingEvent(
                "segment",
                {
                    "name": "../../x.mp4",
                    **dict.fromkeys(("camera", "start_ms", "end_ms", "sha256", "size"), 0),
                },
            ),
            "outside its own",
        ),
        (PendingEvent("setup", {}, "own"), "malformed"),
    ],
)
def test_one_tables_bad_event_stops_that_table_alone(floor, draft, fault):
    bad, good = floor.enrol_station("bad"), floor.enrol_station("good")
    bad.append_events(
        PendingEvent(
            draft.kind, draft.body, bad.station if draft.reel == "own" else draft.reel, draft.number
        )
    )
    play_three_rounds(good, film=False)
    floor.forward_events(bad, good)
    assert fault in floor.get_chain_errors()[0]
    assert len(floor.repository.search_rounds(RoundQuery())) == 3


def test_staff_work_offline_and_a_copy_of_a_tables_directory_reveals_no_hash(
    floor, server, tmp_path, monkeypatch
):
    staff, ledger = UserStore(floor.centre._ledger), floor.enrol_station("table")
    staff.save_user("setup", "admin", Role.ADMINISTRATOR, "long enough")
    staff.save_user("admin", "dealer", Role.DEALER, "4321", "77", "04A1B2")
    floor.centre.publish_staff()
    floor.forward_events(ledger)
    server.stop()
    try:
        assert UserStore(ledger).sign_in("77", "4321", MAY_DEAL, "deal").name == "dealer"
        assert UserStore(ledger).sign_in_with_badge("04a1b2", MAY_DEAL, "deal").name == "dealer"
        with pytest.raises(InputError, match="at the floor's centre"):
            UserStore(ledger).save_user("me", "me", Role.SUPERVISOR, "1234")
    finally:
        server.start()
    assert not [p for p in ledger.directory.path.iterdir() if b"argon2" in p.read_bytes()]
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another-pc"))
    with pytest.raises(InputError, match="enrolled on another PC"):
        UserStore(ledger).sign_in("dealer", "4321", MAY_DEAL, "deal")
    with pytest.raises(InputError, match="not the enrolled one"):
        Forwarder(ledger).fetch_users_and_marks()
    with (engine := ConnectionSettings.load_from(ledger.directory).create_engine()).begin() as own:
        assert not own.execute(select(schema.people)).all()
        [content] = own.scalars(select(staff_lists.c.content))
        assert b"argon2" not in content
    engine.dispose()
    enrol_station(floor.url, ledger, "table", floor.archive)
    floor.centre.publish_staff()
    floor.forward_events(ledger)
    assert UserStore(ledger).sign_in("dealer", "4321", MAY_DEAL, "deal")


def test_media_are_kept_until_the_floor_has_them_and_a_desks_hold_reaches_both_copies(
    floor, monkeypatch
):
    def list_central_video():
        rounds = (floor.repository.load_round(ledger.station, n) for n in (1, 2, 3))
        return [each.row.number for each in rounds if each.get_video_segments()[0]]

    def set_hold(on):
        floor.repository.set_mark(floor.repository.load_round(ledger.station, 2), "hold", on)
        floor.forward_events(floor.desk)

    ledger, centre, clock = (
        floor.enrol_station("table"),
        floor.centre._ledger,
        FakeClock(monkeypatch),
    )
    for station in (ledger, centre):
        set_retention(station, "admin", flagged_days=8)
    play_three_rounds(ledger)
    clock.run_days(9, ledger)
    assert apply_retention(ledger) == (0, 0)
    floor.forward_events(ledger)
    floor.repository.add_annotation(floor.repository.load_round(ledger.station, 3), seat=2)
    set_hold(True)
    floor.forward_events(ledger)
    assert apply_retention(ledger)[0] > 0
    floor.forward_events(ledger)
    assert list_central_video() == [1, 2, 3]
    apply_floor_retention(centre, floor.centre.engine, floor.archive)
    floor.forward_events(centre)
    assert (list_central_video(), has_images(floor.repository, ledger.station, 2)) == ([2], True)
    assert len(list(ledger.directory.recordings.rglob("*.mp4"))) == len(
        list(floor.archive.rglob("*.mp4"))
    )
    set_hold(False)
    apply_floor_retention(centre, floor.centre.engine, floor.archive)
    assert (list_central_video(), has_images(floor.repository, ledger.station, 2)) == ([], False)
    assert floor.get_chain_errors() == []


def test_a_retired_tables_video_expires_by_the_centres_time_but_not_by_its_clock(
    floor, monkeypatch
):
    ledger, centre, clock = (
        floor.enrol_station("table"),
        floor.centre._ledger,
        FakeClock(monkeypatch),
    )
    play_three_rounds(ledger)
    floor.forward_events(ledger)
    for advance, expected in (
        (clock.jump_days, True),
        (lambda d: clock.run_days(d, centre), False),
    ):
        advance(10)
        apply_floor_retention(centre, floor.centre.engine, floor.archive)
        assert (
            bool(floor.repository.load_round(ledger.station, 1).get_video_segments()[0]) == expected
        )


def test_sessions_cut_off_before_commit_block_neither_a_table_nor_the_centre(floor):
    ledger = floor.enrol_station("table")
    with ScriptedService(ledger) as table:
        table.play_round()
    cut_off = Forwarder(ledger)
    abandoned = cut_off._engine.connect(), floor.centre.engine.connect()
    cut_off._send_batch(abandoned[0], [])
    abandoned[1].execute(select(func.pg_advisory_xact_lock(1)))
    with floor.run_ingestion(), Forwarder(ledger):
        wait_until(lambda: floor.repository.search_rounds(RoundQuery()))
    for connection in abandoned:
        connection.invalidate()


def test_an_unreadable_segment_does_not_block_the_archive(floor):
    play_three_rounds(ledger := floor.enrol_station("table"))
    first, *others = sorted(ledger.directory.recordings.rglob("*.mp4"))
    first.unlink()
    first.mkdir()
    floor.forward_events(ledger)
    assert sorted(p.name for p in floor.archive.rglob("*.mp4")) == [p.name for p in others]


def test_the_review_window_shows_floor_status_and_live_alerts(floor, qtbot):
    ledger = floor.enrol_station("table")
    qtbot.addWidget(window := ReviewWindow(floor.repository))
    with (
        floor.run_ingestion(),
        Forwarder(floor.desk),
        Forwarder(ledger, lambda: ["Camera 2 is dark"]),
        ScriptedService(ledger) as table,
    ):
        table.play_to_showdown().show_reading(1, "ante", make_chip_reading(3))
        qtbot.waitUntil(lambda: len(window.alert_page.alerts) == 1, timeout=30_000)
        assert "⚠ Table\nCamera 2 is dark" in [
            window.floor_page.item(n).text() for n in range(window.floor_page.count())
        ]
        window.alert_page.alert_table.select_row(0)
        window.alert_page.acknowledge_button.click()
        qtbot.waitUntil(lambda: not floor.repository.get_unreviewed_alerts(), timeout=30_000)
    window.close()


def test_a_backup_is_restored_and_the_tables_send_what_it_lacks(floor, server):
    ledger, address = floor.enrol_station("table"), f"{server.url}/{floor.database}"
    with ScriptedService(ledger) as table:
        table.play_round()
        floor.forward_events(ledger)
        server.run_program("pg_dump", "--format=custom", "--file=floor.dump", address)
        table.play_round()
        floor.forward_events(ledger)
    server.run_program(
        "dropdb", "--force", f"--maintenance-db={server.url}/postgres", floor.database
    )
    server.run_program("pg_restore", "--create", f"--dbname={server.url}/postgres", "floor.dump")
    assert len(floor.repository.search_rounds(RoundQuery())) == 1
    floor.forward_events(ledger)
    assert (len(floor.repository.search_rounds(RoundQuery())), floor.get_chain_errors()) == (2, [])


def test_another_machine_is_reached_only_by_verified_tls():
    for address, mode in (
        ("db.test/floor", "verify-full"),
        ("192.0.2.1/floor", "verify-full"),
        ("localhost/floor", None),
        ("localhost/floor?hostaddr=192.0.2.1", "verify-full"),
        ("db.test/floor?sslmode=require", "require"),
    ):
        assert parse_server_url(f"postgresql://me@{address}").query.get("sslmode") == mode


def test_the_commands_initialize_a_floor(server, feltsight, tmp_path):
    url, centre, table = f"{server.url}/by_command", tmp_path / "centre", tmp_path / "table"
    assert (
        "floor init"
        in feltsight("floor", "enrol", f"{server.url}/postgres", "--data", table, ok=False).stderr
    )
    feltsight("floor", "init", url, "--data", centre)
    feltsight("floor", "enrol", url, "--data", table)
    status = feltsight("floor", "status", "--data", centre, "--json").stdout.splitlines()
    assert [json.loads(line)["troubles"] for line in status] == [["Not heard from"]] * 2
    assert " ".join(json.loads(status[0])) == "name station troubles fault"
    assert PASSWORD not in (table / "floor.toml").read_text()
    wrong = feltsight(
        "floor", "init", url.replace(PASSWORD, "mistyped"), "--data", centre, ok=False
    ).stderr
    assert ("authentication failed" in wrong, "mistyped" in wrong) == (True, False)
