"""Frames from a USB camera, with its automatic controls locked."""

import logging
import math
from collections.abc import Callable, Mapping

import cv2

from vision.profile.schema import Camera
from vision.video.decoding import VideoSink
from vision.video.frame import Frame, Frames

log = logging.getLogger(__name__)
_DEFAULT_SIZE_PX = 1920, 1080
_SETTLING_FRAME_COUNT = 30
# Each control's property, and the property that switches its automatic mode.
_CONTROL_PROPERTIES = {
    "focus": (cv2.CAP_PROP_FOCUS, cv2.CAP_PROP_AUTOFOCUS),
    "exposure": (cv2.CAP_PROP_EXPOSURE, cv2.CAP_PROP_AUTO_EXPOSURE),
    "white_balance": (cv2.CAP_PROP_WB_TEMPERATURE, cv2.CAP_PROP_AUTO_WB),
}
_V4L2_MANUAL_EXPOSURE = 1
_UNSUPPORTED = -1
# A driver rounds a value to its own step.
_RELATIVE_TOLERANCE = 0.05


def _open_capture(device: str) -> cv2.VideoCapture:
    return cv2.VideoCapture(int(device) if device.isdigit() else device)


def _lock_control(capture: cv2.VideoCapture, name: str, value: float) -> bool:
    """Return whether the camera accepted `value`, and reports it with its automatic mode off."""
    value_property, mode_property = _CONTROL_PROPERTIES[name]
    is_v4l2_exposure = name == "exposure" and capture.getBackendName() == "V4L2"
    manual_mode = _V4L2_MANUAL_EXPOSURE if is_v4l2_exposure else 0
    capture.set(mode_property, manual_mode)
    return (
        capture.set(value_property, value)
        and capture.get(mode_property) in (manual_mode, _UNSUPPORTED)
        and math.isclose(capture.get(value_property), value, rel_tol=_RELATIVE_TOLERANCE)
    )


def _lock_controls(
    capture: cv2.VideoCapture, saved_values: Mapping[str, float]
) -> tuple[dict[str, float], list[str]]:
    """Lock each control at its saved value, or else at its present one.

    Return the locked values, and the names of the controls that are not locked.
    """
    locked, failed = {}, []
    for name, (value_property, mode_property) in _CONTROL_PROPERTIES.items():
        value = saved_values.get(name, capture.get(value_property))
        if value == capture.get(mode_property) == _UNSUPPORTED and name == "focus":
            continue  # A fixed-focus lens has nothing to lock.
        if _lock_control(capture, name, value):
            locked[name] = value
        else:
            failed.append(name)
    return locked, failed


def describe_unlocked_controls(camera_index: int, names: list[str]) -> str:
    return (
        f"Camera {camera_index + 1} did not lock its {', '.join(names).replace('_', ' ')}. "
        "Switch the automatic mode off with the camera maker's tool, or use another camera"
    )


def lock_usb_controls(source: str) -> tuple[dict[str, float], list[str]]:
    """Lock the controls of a camera that nothing else has open. Returns as `_lock_controls`."""
    capture = _open_capture(source)
    try:
        return _lock_controls(capture, {}) if capture.isOpened() else ({}, [*_CONTROL_PROPERTIES])
    finally:
        capture.release()


def read_usb_frames(
    camera_index: int, camera: Camera, get_time_s: Callable[[], float], sink: VideoSink | None
) -> Frames:
    capture, frame_count = _open_capture(camera.source or ""), 0
    width, height = camera.pose.size_px if camera.pose else _DEFAULT_SIZE_PX
    saved_values = camera.controls.model_dump(exclude_none=True)
    try:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        while (result := capture.read())[0]:
            if frame_count == 0:
                for name, value in saved_values.items():
                    _lock_control(capture, name, value)
            # A control that the profile omits is locked once its automatic mode has settled.
            elif frame_count == _SETTLING_FRAME_COUNT and (
                failed := _lock_controls(capture, saved_values)[1]
            ):
                log.warning("%s", describe_unlocked_controls(camera_index, failed))
            frame_count += 1
            yield (frame := Frame.from_bgr(camera_index, get_time_s(), result[1]))
            if sink:
                sink.encode_frame(frame)
    finally:
        capture.release()
        if sink:
            sink.close_segment()
