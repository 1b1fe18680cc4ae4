"""One simulated camera. It caches the static image and redraws only changed regions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from simulator.people_renderer import PeopleRenderer, split_i420_planes
from simulator.rendering.cards import DeckDesign, render_card_back, render_card_face
from simulator.rendering.chips import ChipLight, draw_stack
from simulator.rendering.flat_objects import render_flat_object
from simulator.rendering.raster import Sprite, colourise_mask, project_texture
from simulator.scene_timeline import Gesture, PlacedObject, PlacedStack, SceneItem
from simulator.table_layout import FELT_CENTRE_MM, FELT_MM
from vision.charuco import CELL_MM, render_sheet_cells
from vision.geometry import (
    Array,
    Pinhole,
    pixel_grid,
    rectangle_corners,
    similarity_matrix,
    vector_length,
)

_PRINT_PX_PER_MM = 2.6
_BLUR_MARGIN_PX = 6
_NOISE_LEVELS = 2.2
_MAX_NOISE_LEVELS = 15
_DARK_LUMA = 19
_FLAT_SHADOW = np.array([-0.6, 0.8]), 1, 0.3


@dataclass(frozen=True, eq=False)
class SceneAssets:
    """Textures shared by all cameras. `arms` has a BGRA arm for each person."""

    felt: Array
    deck: DeckDesign
    back: Array
    arms: Sequence[Array]


@dataclass(frozen=True, eq=False)
class CalibrationSheet:
    """A calibration sheet on A4 paper."""

    number: int
    to_table: Array

    def render_sprite(self, camera: Pinhole, size_px: tuple[int, int]) -> Sprite:
        cells, oversampling = (
            np.pad(render_sheet_cells(self.number), ((6,), (9,)), constant_values=255),
            12,
        )
        ink = cv2.GaussianBlur(
            255 - cells.repeat(oversampling, 0).repeat(oversampling, 1), (0, 0), 0.9
        )
        texture = cv2.cvtColor(
            colourise_mask(ink, (236, 236, 234), (42, 40, 40)), cv2.COLOR_BGR2BGRA
        )
        size_mm = cells.shape[1] * CELL_MM, cells.shape[0] * CELL_MM
        return project_texture(
            texture, size_mm, camera.plane_homography() @ self.to_table, size_px, _FLAT_SHADOW
        )


SceneObject = SceneItem | CalibrationSheet


class CameraRenderer:
    def __init__(
        self,
        camera: Pinhole,
        size_px: tuple[int, int],
        assets: SceneAssets,
        rng: np.random.Generator,
    ) -> None:
        self._camera, self._size_px, self._assets, self._rng = camera, size_px, assets, rng
        # Objects are drawn on an undistorted canvas, which is then remapped by the lens model.
        self._distortion_map: Array | None = None
        self._margin_px = 0
        if any(camera.distortion):
            grid = pixel_grid(size_px)
            ideal = camera.undistort_points(grid)
            self._margin_px = int(np.abs(ideal - grid).max()) + 4
            self._distortion_map = (ideal + self._margin_px).astype(np.float32)
        self._canvas_size_px = size_px[0] + 2 * self._margin_px, size_px[1] + 2 * self._margin_px
        self._canvas_camera = replace(
            camera.ideal, intrinsics=similarity_matrix((self._margin_px,) * 2) @ camera.intrinsics
        )
        to_px = self._canvas_camera.plane_homography() @ similarity_matrix(
            FELT_CENTRE_MM - np.divide(FELT_MM, 2)
        )
        self._felt = cv2.warpPerspective(
            assets.felt, to_px, self._canvas_size_px, borderMode=cv2.BORDER_REPLICATE
        )
        lamp = rng.uniform(0.25, 0.75, 2)
        x, y = np.meshgrid(np.linspace(0, 1, 32) - lamp[0], np.linspace(0, 1, 18) - lamp[1])
        light = rng.uniform(0.88, 1.04) * (1 - rng.uniform(0.3, 0.55) * (x * x + 0.6 * y * y))
        cast = np.exp(np.array([-1, 0, 1]) * rng.uniform(-0.03, 0.07))
        self._light = cv2.resize(
            cv2.convertScaleAbs(light[..., None] * cast, alpha=200), self._size_px
        )
        self._blur_px = rng.uniform(0.6, 0.9)
        self._chip_light = ChipLight(
            azimuth_rad=rng.uniform(0.6, 2.5),
            side=rng.uniform(0.72, 0.9),
            seam=rng.uniform(0.3, 0.55),
        )
        noise = rng.standard_normal((size_px[1] + 512, size_px[0]), np.float32) * _NOISE_LEVELS
        # Stored modulo 256: luma is within 16 to 235, so adding it never wraps around.
        noise = noise.round().clip(-_MAX_NOISE_LEVELS, _MAX_NOISE_LEVELS)
        self._noise = noise.astype(np.int8).view(np.uint8)
        self._sprites: dict[SceneObject, Sprite] = {}
        self._people = PeopleRenderer(camera, size_px, assets.arms)
        self._static_image = np.empty((self._size_px[1] * 3 // 2, self._size_px[0]), np.uint8)
        self._redraw_region(0, 0, *self._size_px)

    def add_item(self, item: SceneItem) -> None:
        sprite = self._sprites[item] = self._render_sprite(item)
        self._redraw_under(sprite)

    def set_items(self, items: Sequence[SceneObject]) -> None:
        """Replace all objects on the table with `items`."""
        self._sprites = {item: self._render_sprite(item) for item in items}
        self._redraw_region(0, 0, *self._size_px)

    def _render_sprite(self, item: SceneObject) -> Sprite:
        if isinstance(item, CalibrationSheet):
            return item.render_sprite(self._canvas_camera, self._canvas_size_px)
        if isinstance(item, PlacedStack):
            return draw_stack(
                item.chips, self._canvas_camera, self._chip_light, self._canvas_size_px
            )
        deck = self._assets.deck
        if isinstance(item, PlacedObject):
            texture, size_mm = render_flat_object(item.kind)
        elif item.card:
            texture, size_mm = render_card_face(deck, item.card, _PRINT_PX_PER_MM), deck.size
        else:
            texture = render_card_back(deck, self._assets.back, 3.5, _PRINT_PX_PER_MM)
            size_mm = deck.size
        to_px = self._canvas_camera.plane_homography() @ item.to_table
        return project_texture(texture, size_mm, to_px, self._canvas_size_px, _FLAT_SHADOW)

    def remove_item(self, item: SceneItem) -> None:
        sprite = self._sprites.pop(item)
        self._redraw_under(sprite)

    def render_frame(
        self, time_s: float, gestures: Sequence[Gesture], has_dealer_body: bool = False
    ) -> Array:
        """Return the I420 image at `time_s`, with an arm for each of the active `gestures`."""
        image = self._static_image.copy()
        self._people.draw_arms(image, time_s, gestures)
        if has_dealer_body:
            self._people.draw_dealer_body(image, time_s)
        return self._add_noise(image)

    def render_dark_frame(self) -> Array:
        """Return the I420 image with the lights off."""
        image = np.full_like(self._static_image, 128)
        image[: self._size_px[1]] = _DARK_LUMA
        return self._add_noise(image)

    def _add_noise(self, image: Array) -> Array:
        offset, height = int(self._rng.integers(512)), self._size_px[1]
        image[:height] += self._noise[offset : offset + height]
        return image

    def _get_draw_order(self, item: SceneObject) -> float:
        """Return a sort key: cards in insertion order, then stacks from farthest to nearest."""
        return (
            -np.inf
            if not isinstance(item, PlacedStack)
            else -vector_length(item.chips[0].centre_mm - self._camera.position_mm[:2])
        )

    def _redraw_under(self, sprite: Sprite) -> None:
        size = np.array(sprite.alpha.shape[::-1])
        centre = np.array([sprite.x, sprite.y]) + size / 2 - self._margin_px
        corners = self._camera.distort_points(centre + rectangle_corners(*size)).round().astype(int)
        self._redraw_region(*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist())

    def _render_canvas_region(self, left: int, top: int, right: int, bottom: int) -> Array:
        """Render a region of the undistorted canvas."""
        patch = self._felt[top:bottom, left:right].copy()
        for item in sorted(self._sprites, key=self._get_draw_order):
            self._sprites[item].draw_onto(patch, left, top)
        return patch

    def _render_distorted_region(self, left: int, top: int, right: int, bottom: int) -> Array:
        if self._distortion_map is None:
            return self._render_canvas_region(left, top, right, bottom)
        x, y = cv2.split(self._distortion_map[top:bottom, left:right])
        x0, y0 = int(x.min()) - 2, int(y.min()) - 2
        patch = self._render_canvas_region(x0, y0, int(x.max()) + 4, int(y.max()) + 4)
        return cv2.remap(patch, x - x0, y - y0, cv2.INTER_CUBIC)

    def _redraw_region(self, x: int, y: int, width: int, height: int) -> None:
        def expand_box(margin: int) -> list[int]:
            box = (
                np.array([x - margin, y - margin, x + width + margin, y + height + margin]) // 2 * 2
            )
            return list(np.clip(box, 0, self._size_px * 2).tolist())

        left, top, right, bottom = expand_box(2 * _BLUR_MARGIN_PX)
        x0, y0, x1, y1 = expand_box(_BLUR_MARGIN_PX)
        if x1 <= x0 or y1 <= y0:
            return
        patch = self._render_distorted_region(left, top, right, bottom)
        patch = cv2.GaussianBlur(
            cv2.multiply(patch, self._light[top:bottom, left:right], scale=1 / 200),
            (0, 0),
            self._blur_px,
        )
        new_planes = split_i420_planes(
            cv2.cvtColor(patch[y0 - top : y1 - top, x0 - left : x1 - left], cv2.COLOR_BGR2YUV_I420)
        )
        for plane, part, step in zip(
            split_i420_planes(self._static_image), new_planes, (1, 2, 2), strict=True
        ):
            plane[y0 // step : y1 // step, x0 // step : x1 // step] = part
