"""Base64 codecs for the arrays and images that a profile stores."""

import base64

import cv2
import numpy as np

from vision.geometry import Array

REFERENCE_WIDTH_PX = 960


def encode_array(array: Array, dtype: str) -> str:
    return base64.b64encode(array.astype(dtype).tobytes()).decode()


def decode_array(text: str, dtype: str) -> Array:
    """Return a flat array, which is empty if `text` is not valid base64 for `dtype`."""
    try:
        return np.frombuffer(base64.b64decode(text), dtype)
    except ValueError:
        return np.empty(0, dtype)


def downscale_reference(luma: Array) -> Array:
    """Downscale `luma` to the size of a calibration image."""
    scale = min(1, REFERENCE_WIDTH_PX / luma.shape[1])
    return cv2.resize(luma, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def encode_reference_image(luma: Array) -> str:
    """Encode `luma` as a camera's `picture` value: a downscaled JPEG in base64."""
    jpeg = cv2.imencode(".jpg", downscale_reference(luma), [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return encode_array(jpeg, "u1")


def decode_reference_image(text: str) -> Array | None:
    """Return the luma plane of a camera's `picture` value, or None if it is damaged."""
    try:
        return cv2.imdecode(decode_array(text, "u1"), cv2.IMREAD_GRAYSCALE)
    except cv2.error:
        return None
