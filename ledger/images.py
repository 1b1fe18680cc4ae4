"""The stored form of the images that events refer to."""

from collections.abc import Iterator

import cv2

from ledger.chain import Body
from vision.geometry import Array

# A zone's image is an index to the video, which holds the same view at full quality.
_PREVIEW_SCALE = 0.5
_PREVIEW_QUALITY = 30
_DETAIL_QUALITY = 75
_MIN_PREVIEW_SIDE_PX = 96
_DELETED_ID_LENGTH = 16


def encode_stored_image(image: Array, is_preview: bool = False) -> bytes:
    """Encode as WebP: downscaled if `is_preview`, and otherwise at full size."""
    if is_preview and min(image.shape[:2]) * _PREVIEW_SCALE >= _MIN_PREVIEW_SIDE_PX:
        image = cv2.resize(
            image, None, fx=_PREVIEW_SCALE, fy=_PREVIEW_SCALE, interpolation=cv2.INTER_AREA
        )
    quality = _PREVIEW_QUALITY if is_preview else _DETAIL_QUALITY
    return cv2.imencode(".webp", image, [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()


def get_image_suffix(content: bytes) -> str:
    """Release 0.4.0 stored JPEG."""
    return ".webp" if content.startswith(b"RIFF") else ".jpg"


def get_deleted_image_id(sha256: str) -> str:
    """Return what an `images_deleted` event lists for the image with this hash."""
    return sha256[:_DELETED_ID_LENGTH]


def list_image_hashes(body: Body) -> set[str]:
    """Return the hashes of the images that an event's `body` refers to."""

    def iterate_hashes(value: object) -> Iterator[str]:
        if isinstance(value, dict):
            yield from (value[key] for key in ("picture", "crop") if value.get(key))
            value = list(value.values())
        for item in value if isinstance(value, list) else ():
            if isinstance(item, dict | list):
                yield from iterate_hashes(item)

    alert_hashes = (name for pair in body.get("alert_pictures", ()) for name in pair if name)
    return {*iterate_hashes(body), *alert_hashes}
