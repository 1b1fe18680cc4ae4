"""Cameras that fail: over a real RTSP server, and in their image content."""

import signal
import time
from contextlib import closing

import cv2
import pytest

from benchmarks.servers import PASSWORD
from engine.cards import DECK
from engine.registry import SHIPPED_RULES, load_rules
from ledger.chain import get_time_ms
from ledger.verification import verify_directory
from rounds.table_config import TableConfig
from service.table.table_service import TableService
from simulator.scene_timeline import PlacedCard
from simulator.session import SimulatedSession
from tests.support.services import build_table_config, open_repository
from vision.geometry import similarity_matrix
from vision.profile.schema import Camera, Profile
from vision.video.file_sources import VideoSegment, read_segments
from vision.video.frame import CameraOutage, Frame
from vision.video.live_sources import open_live_stream

FPS = 10


def test_a_stream_that_stalls_dies_and_returns(server, ledger, caplog, capfd):
    setup = build_table_config("two-card", cameras=[{"source": server.urls[0]}])
    with (
        TableService(ledger, setup) as service,
        closing(
            open_live_stream(
                setup.profile.cameras, service.video_sinks, service.started_monotonic_s
            )
        ) as stream,
    ):

        def wait_for_state(lost, frames=1):
            """The times of the last frame and of the change."""
            deadline, last_s = time.monotonic() + 40, service.session.time_s
            while frames:
                assert time.monotonic() < deadline, service.alarms
                service.process_frame(frame := next(stream))
                last_s = frame.time_s if isinstance(frame, Frame) else last_s
                frames -= ("camera 1" in service.alarms) == lost == isinstance(frame, CameraOutage)
            return last_s, frame.time_s

        wait_for_state(False, 10)
        server.process.send_signal(signal.SIGSTOP)
        last_s, alarm_s = wait_for_state(True)
        assert alarm_s - last_s < 2
        server.process.send_signal(signal.SIGCONT)
        wait_for_state(False, 10)
        server.stop()
        wait_for_state(True)
        server.start()
        wait_for_state(False, 10)
    alarms = [
        e.details["alarm"]
        for e in open_repository(ledger).get_audit_log(0, get_time_ms())
        if e.details.get("subject") == "camera 1"
    ]
    assert (alarms[0], alarms.count(None) >= 2) == (None, True)
    segments = sorted(ledger.directory.recordings.rglob("*.mp4"))
    assert len(segments) >= 2
    assert sum(1 for path in segments for _ in read_segments(0, [VideoSegment(path)])) >= 25
    assert verify_directory(ledger.directory.path).ok
    assert PASSWORD not in caplog.text + str(capfd.readouterr())
    assert not [
        p for p in ledger.directory.path.rglob("*.*") if PASSWORD.encode() in p.read_bytes()
    ]


def test_a_wrong_password_is_reported_and_not_shown(server):
    with closing(
        open_live_stream([Camera(source=server.urls[0].replace(PASSWORD, "wrong"))])
    ) as stream:
        assert "401 Unauthorized" in (message := str(next(stream)))
    assert "wrong" not in message


@pytest.fixture(scope="module")
def rig():
    rules = load_rules(SHIPPED_RULES["two-card"])
    session = SimulatedSession(rules, 13)
    return session, TableConfig(
        Profile.model_validate(session.build_profile_settings("two-card")), rules
    )


def make_translation(pixels):
    return lambda image, _: cv2.warpAffine(
        image,
        similarity_matrix((pixels, 0))[:2],
        image.shape[1::-1],
        borderMode=cv2.BORDER_REPLICATE,
    )


def test_a_small_shift_is_followed_and_logged(rig, ledger):
    session, setup = rig
    with TableService(ledger, setup, record_video=False) as service:
        for n in range(4 * FPS):
            image = Frame.from_i420(0, 0, session.renderers[0].render_frame(0, ())).bgr
            service.process_frame(
                Frame.from_bgr(0, n / FPS, make_translation(6 * (n > FPS))(image, None))
            )
        assert not service.alarms
    assert "followed a camera's shift" in [
        e.details.get("action") for e in open_repository(ledger).get_audit_log(0, get_time_ms())
    ]


def test_a_spread_deck_is_no_round_and_is_checked_for_missing_and_doubled_cards(rig, ledger):
    session, setup = rig
    deck = ["Ks" if card == "Th" else card for card in DECK]
    spread = [
        PlacedCard(card, similarity_matrix((-270 + 22 * (n % 26), 500 + 125 * (n // 26))))
        for n, card in enumerate(deck)
    ]
    with TableService(ledger, setup, record_video=False) as service:
        for n in range(4 * FPS):
            for camera, film in enumerate(session.renderers):
                if n == FPS:
                    film.set_items(spread)
                service.process_frame(Frame.from_i420(camera, n / FPS, film.render_frame(0, ())))
        service.finish_round()
        assert (
            service.deck_check.missing,
            service.deck_check.duplicates,
            list(service.recent_records),
        ) == (
            ("Th",),
            ("Ks",),
            [],
        )
    for film in session.renderers:
        film.set_items([])
