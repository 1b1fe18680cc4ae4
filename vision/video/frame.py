"""Video frames with lazy colour conversion, and image file input and output."""

import itertools
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from engine.errors import InputError
from engine.messages import Message
from vision.geometry import Array

MAX_PHOTO_BYTES = 200_000_000
_MAX_HEIF_PIXELS = 210_000_000


Box = tuple[int, int, int, int]  # left, top, right and bottom, all even


@cache
def _yuv_to_bgr_matrix(high_definition: bool, full_range: bool) -> Array:
    """The 3x4 matrix from Y, U and V, by BT.709 or BT.601."""
    red, blue = (0.2126, 0.0722) if high_definition else (0.299, 0.114)
    to_yuv = np.array([[blue, 1 - blue - red, red]] * 3)
    to_yuv[1:] = (np.eye(3)[[0, 2]] - to_yuv[1:]) / [[2 - 2 * blue], [2 - 2 * red]]
    matrix = np.linalg.inv(to_yuv) * (1 if full_range else 255 / np.array([219, 224, 224]))
    return np.column_stack([matrix, -matrix @ [0 if full_range else 16, 128, 128]])


def downscale_image(image: Array, max_width_px: int) -> Array:
    """Downscale by area averaging, in halvings, which OpenCV does fastest."""
    while image.shape[1] >= 2 * max_width_px and image.shape[0] > 1:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * height, : 2 * width]
        image = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    if image.shape[1] <= max_width_px:
        return image
    height = max(1, round(image.shape[0] * max_width_px / image.shape[1]))
    return cv2.resize(image, (max_width_px, height), interpolation=cv2.INTER_LINEAR)


@dataclass(frozen=True, eq=False)
class Frame:
    """`camera` is a zero-based index; `time_s` is measured from the start of the stream."""

    camera: int
    time_s: float
    luma: Array
    _colour_planes: Sequence[Array]  # U and V at half size, or one BGR image
    _to_bgr: Array | None = None  # None for a BGR image
    follows_gap: bool = False  # a timestamp jump before this frame was removed from `time_s`

    @property
    def size_px(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]

    @cached_property
    def bgr(self) -> Array:
        return self._convert_region(slice(0, None, 1), slice(0, None, 1))

    def crop_bgr(self, box: Box) -> Array:
        left, top, right, bottom = box
        return self._convert_region(slice(top, bottom, 1), slice(left, right, 1))

    def subsample_bgr(self, step: int) -> Array:
        """Return every `step`th pixel in both axes as BGR; `step` must be even."""
        return self._convert_region(slice(0, None, step), slice(0, None, step))

    def downscale_bgr(self, max_width_px: int) -> Array:
        planes = [downscale_image(plane, max_width_px) for plane in self._colour_planes]
        if self._to_bgr is None:
            return planes[0]
        return self._merge_planes(downscale_image(self.luma, max_width_px), planes)

    def with_height(self, height_px: int, *, crop: bool) -> Self:
        """Return this frame with `height_px` rows: its first if `crop`, else resampled."""

        def convert_plane(plane: Array) -> Array:
            row_count = round(len(plane) * height_px / len(self.luma))
            return plane[:row_count] if crop else cv2.resize(plane, (plane.shape[1], row_count))

        colour_planes = list(map(convert_plane, self._colour_planes))
        return replace(self, luma=convert_plane(self.luma), _colour_planes=colour_planes)

    def _convert_region(self, *slices: slice) -> Array:
        if self._to_bgr is None:
            return self._colour_planes[0][slices]
        halved = tuple(
            slice(s.start // 2, s.stop and s.stop // 2, max(1, s.step // 2)) for s in slices
        )
        chroma = [plane[halved] for plane in self._colour_planes]
        return self._merge_planes(self.luma[slices], chroma)

    def _merge_planes(self, luma: Array, chroma: Sequence[Array]) -> Array:
        assert self._to_bgr is not None
        size_px = luma.shape[::-1]
        chroma = [cv2.resize(plane, size_px, interpolation=cv2.INTER_NEAREST) for plane in chroma]
        return cv2.transform(cv2.merge([luma, *chroma]), self._to_bgr)

    @classmethod
    def from_bgr(cls, camera: int, time_s: float, image: Array) -> Self:
        return cls(camera, time_s, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), [image])

    @classmethod
    def from_yuv(
        cls,
        camera: int,
        time_s: float,
        planes: Sequence[Array],
        high_definition: bool = False,
        full_range: bool = False,
    ) -> Self:
        """`planes` is Y, U and V, with 4:2:0 subsampling."""
        matrix = _yuv_to_bgr_matrix(high_definition, full_range)
        return cls(camera, time_s, planes[0], planes[1:], matrix)

    @classmethod
    def from_i420(cls, camera: int, time_s: float, planes: Array) -> Self:
        height = len(planes) * 2 // 3
        chroma = planes[height:].reshape(2, height // 2, -1)
        return cls.from_yuv(camera, time_s, [planes[:height], *chroma])


@dataclass(frozen=True)
class CameraOutage:
    """A live camera has stopped delivering frames."""

    camera: int
    time_s: float
    cause: str

    def __str__(self) -> str:
        return Message(
            "Camera {number} is lost ({cause})", number=self.camera + 1, cause=self.cause
        )


Frames = Generator[Frame]
FrameStream = Generator[Frame | CameraOutage]


def _decode_heif(path: Path) -> Array | None:
    """Return the primary image, rotated as its container says, or None if it is not HEIF."""
    import pillow_heif

    try:
        photo = pillow_heif.open_heif(path, bgr_mode=True, remove_stride=True)
        if photo.size[0] * photo.size[1] > _MAX_HEIF_PIXELS:
            raise InputError(f"{path}: a HEIC photo may have {_MAX_HEIF_PIXELS:,} pixels at most")
        pixels = np.asarray(photo)
    except ValueError, EOFError, SyntaxError, RuntimeError:
        return None
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels[..., :3].copy()


def load_photo(path: Path) -> Array:
    """Return the image at `path` as BGR, with its EXIF orientation applied."""
    try:
        if path.stat().st_size > MAX_PHOTO_BYTES:
            raise InputError(f"{path}: a photo may be {MAX_PHOTO_BYTES:,} bytes at most")
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except cv2.error as error:
        raise InputError(f"{path}: the image is empty or has too many pixels") from error
    if image is None and (image := _decode_heif(path)) is None:
        raise InputError(
            f"{path}: not an image, or damaged; JPEG, HEIC, PNG, WebP, TIFF and BMP can be read"
        )
    return image


def save_image(directory: Path, stem: str, image: Array) -> None:
    """Write `image` to `directory` as `stem`.jpg, with a numeric suffix if that exists."""
    directory.mkdir(parents=True, exist_ok=True)
    paths = (directory / f"{stem}{f'-{n}' if n > 1 else ''}.jpg" for n in itertools.count(1))
    next(path for path in paths if not path.exists()).write_bytes(
        cv2.imencode(".jpg", image)[1].tobytes()
    )
