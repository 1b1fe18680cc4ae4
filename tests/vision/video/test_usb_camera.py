"""USB cameras, with OpenCV's capture replaced by a model of its backends."""

import itertools
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from tests.vision.video.test_rtsp_camera import is_frame, wait_for_item
from vision.profile.schema import Camera
from vision.video.live_sources import open_live_stream
from vision.video.usb_camera import lock_usb_controls, read_usb_frames


class FakeCapture:
    """Its `ignored` properties keep their value, and `set` returns `set_result` for them."""

    def __init__(self):
        self.values, self.ignored, self.set_result, self.read_errors = {}, (), True, []

    def set(self, key, value):
        if key in self.ignored:
            return self.set_result
        self.values[key] = value
        return True

    def get(self, key):
        return self.values.get(key, 77.0)

    def read(self):
        if self.read_errors:
            raise self.read_errors.pop()
        time.sleep(0.001)
        return True, np.zeros((8, 8, 3), np.uint8)

    def getBackendName(self):
        return "V4L2"

    def isOpened(self):
        return True

    def release(self):
        pass


@pytest.fixture
def capture(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", lambda _, fake=FakeCapture(): fake)  # noqa: B008
    return cv2.VideoCapture(0)


def read_until_settled():
    frames = read_usb_frames(0, Camera(source="0", controls={"focus": 12}), time.monotonic, None)
    return list(itertools.islice(frames, 40))


def test_mjpg_is_requested_and_the_controls_are_locked(capture, caplog):
    read_until_settled()
    values = capture.values
    assert values[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    assert (values[cv2.CAP_PROP_AUTOFOCUS], values[cv2.CAP_PROP_FOCUS]) == (0, 12)
    assert (values[cv2.CAP_PROP_AUTO_WB], values[cv2.CAP_PROP_WB_TEMPERATURE]) == (0, 77)
    assert not caplog.text


def test_a_control_that_is_accepted_without_effect_is_reported(capture, caplog):
    capture.ignored = cv2.CAP_PROP_FOCUS, cv2.CAP_PROP_AUTO_WB
    read_until_settled()
    assert "Camera 1 did not lock its focus, white balance" in caplog.text


def test_a_backend_without_controls_saves_no_values(capture):
    capture.ignored, capture.set_result, capture.get = range(100), False, lambda _: 0.0
    assert lock_usb_controls("0") == ({}, ["focus", "exposure", "white_balance"])


def test_any_exception_is_an_outage_and_the_camera_is_reopened(capture):
    capture.read_errors = [cv2.error("!buf.empty()")]
    with closing(open_live_stream([Camera(source="0")])) as stream:
        assert "cv2.error" in str(next(stream))
        wait_for_item(stream, is_frame)
