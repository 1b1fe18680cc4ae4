"""RTSP cameras on a real server: TLS, stored passwords and faults in the stream."""

import itertools
import time
from contextlib import closing

import av
import pytest

from ledger.segment_writer import SegmentWriter
from tests.vision.video.conftest import FPS, write_certificate
from vision.profile.schema import Camera
from vision.video.camera_secrets import protect_source
from vision.video.frame import Frame
from vision.video.live_sources import open_live_stream
from vision.video.rtsp_camera import resolve_certificate_path


def wait_for_item(stream, predicate):
    deadline = time.monotonic() + 30
    while not predicate(item := next(stream)):
        assert time.monotonic() < deadline, item
    return item


def is_frame(item):
    return isinstance(item, Frame)


def assert_outage(camera, expected):
    with closing(open_live_stream([camera])) as stream:
        assert not is_frame(wait_for_item(stream, lambda i: is_frame(i) or expected in str(i)))


@pytest.mark.parametrize("server", ["127.0.0.1", "IPC-factory-name"], indirect=True)
def test_a_self_signed_certificate_is_trusted_only_if_the_profile_names_it(server, tmp_path):
    [certificate], source = tmp_path.glob("*.crt"), protect_source(server.tls_urls[0])
    assert_outage(Camera(source=source), "self-signed certificate. Name its certificate or CA")
    camera = resolve_certificate_path(Camera(source=source, certificate=certificate.name), tmp_path)
    with closing(open_live_stream([camera])) as stream:
        wait_for_item(stream, is_frame)
    write_certificate(tmp_path, "other")[0].replace(tmp_path / "other.pem")
    assert_outage(Camera(source=source, certificate=str(tmp_path / "other.pem")), "not trusted")
    assert_outage(Camera(source=source, certificate=str(tmp_path / "loop.mp4")), "not a PEM file")


def test_a_timestamp_jump_and_a_corrupt_packet_lose_no_recording(server, tmp_path):
    closed = []
    writer = SegmentWriter(tmp_path, "reel", 0, 0, closed.append)
    with closing(open_live_stream([Camera(source=server.urls[0])], [writer])) as stream:
        first = wait_for_item(stream, is_frame)
        server.timestamp_offset_s = 3600
        server.corrupt_next.add(0)
        last = wait_for_item(stream, lambda item: is_frame(item) and item.time_s > first.time_s + 2)
    [path] = tmp_path.glob("reel/**/*.mp4")
    with av.open(path) as video:
        times_s = [float(p.pts * p.time_base) for p in video.demux() if p.size]
    assert len(times_s) >= FPS * (last.time_s - first.time_s) - 3
    assert max(b - a for a, b in itertools.pairwise(times_s)) < 1
