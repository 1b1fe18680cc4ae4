"""Drawing primitives shared by the renderers. Colours are BGR, 0 to 255."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from vision.geometry import Array, rectangle_corners, similarity_matrix, transform_points

Colour = tuple[float, float, float]
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Sprite:
    """An image patch with opacity, placed at (x, y). `shadow` darkens the background."""

    x: int
    y: int
    colour: Array
    alpha: Array
    shadow: Array

    def compute_overlap(self, shape: tuple[int, ...], x: int = 0, y: int = 0) -> tuple[slice, ...]:
        """Return the overlap's row and column slices in a canvas at (x, y), then in the sprite."""
        height, width = self.alpha.shape
        left, top = self.x - x, self.y - y
        x0, y0 = max(left, 0), max(top, 0)
        x1, y1 = max(min(left + width, shape[1]), x0), max(min(top + height, shape[0]), y0)
        return slice(y0, y1), slice(x0, x1), slice(y0 - top, y1 - top), slice(x0 - left, x1 - left)

    def draw_onto(self, canvas: Array, x: int = 0, y: int = 0) -> None:
        rows, columns, own_rows, own_columns = self.compute_overlap(canvas.shape, x, y)
        destination = canvas[rows, columns]
        if destination.size:
            own = own_rows, own_columns
            shaded = cv2.multiply(
                destination, to_three_channels(255 - self.shadow[own]), scale=1 / 255
            )
            alpha = self.alpha[own].astype(np.float32) / 255
            destination[:] = cv2.blendLinear(self.colour[own], shaded, alpha, 1 - alpha)


def to_three_channels(plane: Array) -> Array:
    return cv2.merge([plane] * 3)


def create_solid_image(shape: tuple[int, ...], colour: Colour) -> Array:
    return cv2.rectangle(np.empty((*shape[:2], 3), np.uint8), (0, 0), shape[1::-1], colour, -1)


def colourise_mask(mask: Array, paper: Colour, ink: Colour) -> Array:
    """Map `mask` values 0 to 255 linearly to colours from `paper` to `ink`."""
    ramp = np.linspace(paper, ink, 256).clip(0, 255).astype(np.uint8)
    return cv2.LUT(to_three_channels(mask), ramp[None])


def fill_polygon(image: Array, outline: Array, colour: Colour | float) -> None:
    points = np.round(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(image, [points], colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_polyline(image: Array, path: Array, colour: Colour | float, width_px: float) -> None:
    points = np.round(path * 2**_SUBPIXEL_BITS).astype(np.int32)
    width = max(1, round(width_px))
    cv2.polylines(image, [points], False, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)


@lru_cache(256)
def _sample_unit_arc(start: float, end: float, power: float) -> Array:
    angles = np.radians(np.linspace(start, end, 33))
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(np.sign(circle) * np.abs(circle) ** (2 / power))


def sample_arc(
    x: float, y: float, rx: float, ry: float, start: float = 0, end: float = 360, power: float = 2
) -> Array:
    """Points on a superellipse between two angles in degrees, clockwise from the right."""
    return np.asarray(_sample_unit_arc(start, end, power) * [rx, ry] + [x, y])


def crop_to_content(mask: Array) -> Array:
    x, y, width, height = cv2.boundingRect((mask > 60).astype(np.uint8))
    return mask[y : y + height, x : x + width]


def resize_image(image: Array, width: float, height: float) -> Array:
    size = max(1, round(width)), max(1, round(height))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def stamp_mask(plane: Array, mask: Array, x: float, y: float) -> None:
    """Merge `mask` into `plane` by maximum, centred on (x, y) and clamped to its bounds."""
    mask = mask[: plane.shape[0], : plane.shape[1]]
    height, width = mask.shape
    left = min(max(round(x - width / 2), 0), plane.shape[1] - width)
    top = min(max(round(y - height / 2), 0), plane.shape[0] - height)
    destination = plane[top : top + height, left : left + width]
    np.maximum(destination, mask, out=destination)


def render_text_mask(text: str, weight: int = 500, height_px: int = 64) -> Array:
    """A mask of text in OpenCV's built-in typeface, which no training deck uses for its ranks."""
    image = np.zeros((height_px * 2, height_px * (len(text) + 1)), np.uint8)
    origin = height_px // 4, height_px * 5 // 4
    cv2.putText(image, text, origin, (255,), cv2.FontFace("sans"), height_px, weight)
    return crop_to_content(image)


def compute_bounding_box(
    points_px: Array, margin_px: float, limit_px: tuple[int, int]
) -> tuple[int, ...]:
    """Return x, y, width and height around `points_px`, clipped to 8 px beyond `limit_px`."""
    low = np.clip(np.floor(points_px.min(0) - margin_px), -8, limit_px)
    high = np.clip(np.ceil(points_px.max(0) + margin_px), low + 1, np.add(limit_px, 8))
    return (*low.astype(int).tolist(), *(high - low).astype(int).tolist())


def cast_shadow(alpha: Array, offset_px: Array, softness_px: float, depth: float) -> Array:
    moved = cv2.warpAffine(alpha, similarity_matrix(offset_px)[:2], alpha.shape[::-1])
    size = 2 * round(softness_px) + 1
    return cv2.convertScaleAbs(cv2.blur(moved, (size, size)), alpha=depth)


def project_texture(
    texture: Array,
    size_mm: tuple[float, float],
    to_px: Array,
    limit_px: tuple[int, int],
    shadow: tuple[Array, float, float],
) -> Sprite:
    """Warp a BGRA `texture`, centred on the origin of the plane that `to_px` maps to the image."""
    offset_px, softness_px, _ = shadow
    margin = 2 + softness_px + float(np.abs(offset_px).max())
    x, y, width, height = compute_bounding_box(
        transform_points(to_px, rectangle_corners(*size_mm)), margin, limit_px
    )
    step = np.divide(size_mm, texture.shape[1::-1])
    from_texture = similarity_matrix((step - size_mm) / 2) @ np.diag([*step, 1])
    patch = cv2.warpPerspective(
        cv2.copyMakeBorder(texture, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(150, 150, 150, 0)),
        similarity_matrix((-x, -y)) @ to_px @ from_texture @ similarity_matrix((-1, -1)),
        (width, height),
        borderMode=cv2.BORDER_REPLICATE,
    )
    alpha = cv2.extractChannel(patch, 3)
    return Sprite(x, y, cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR), alpha, cast_shadow(alpha, *shadow))
