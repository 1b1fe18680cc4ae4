"""Draws arms and the dealer's body over an I420 image.

Each is rendered once, at quarter resolution to mimic blur. Frames only translate it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from simulator.rendering.arms import ARM_SIZE_MM
from simulator.rendering.dealer_body import compute_sway_mm, draw_body
from simulator.rendering.raster import Sprite, project_texture
from simulator.scene_timeline import Gesture
from vision.geometry import Array, Pinhole, similarity_matrix

_ARM_HEIGHT_MM = 30
_PALM_MM = 100
_SLEEVE_MM = 500
_MARGIN_PX = 300
_MIN_LUMA = 16
_HAIR = 30, 38, 52
# The point of the torso whose motion in the image the whole body follows.
_CHEST_Y_MM, _CHEST_HEIGHT_MM = 900, 250


def split_i420_planes(i420: Array) -> list[Array]:
    height, width = len(i420) * 2 // 3, i420.shape[1]
    return [i420[:height], *i420[height:].reshape(2, height // 2, width // 2)]


class _MovingSprite:
    """A quarter-resolution sprite as full-resolution Y, U and V planes, each with its mask."""

    def __init__(self, downscaled: Sprite, anchor_px: Array) -> None:
        height, width = downscaled.alpha.shape
        half_size = cv2.resize(downscaled.colour, (width * 2, height * 2))
        yuv = split_i420_planes(cv2.cvtColor(half_size, cv2.COLOR_BGR2YUV_I420))
        full, half = (
            (cv2.resize(downscaled.alpha, (width * n, height * n)) > 127).view(np.uint8)
            for n in (4, 2)
        )
        self._planes = [
            (cv2.resize(plane, mask.shape[::-1]), mask)
            for plane, mask in zip(yuv, (full, half, half), strict=True)
        ]
        self._offset_px = np.array([downscaled.x, downscaled.y]) * 4 - _MARGIN_PX - anchor_px
        self._luma_gain = (
            cv2.resize(255 - downscaled.shadow, full.shape[::-1])
            if downscaled.shadow.any()
            else None
        )

    def draw_onto(self, image: Array, anchor_px: Array) -> None:
        x, y = ((self._offset_px + anchor_px) // 2 * 2).astype(int).tolist()
        planes = zip(split_i420_planes(image), self._planes, (1, 2, 2), strict=True)
        for plane, (colour, mask), step in planes:
            sprite = Sprite(x // step, y // step, colour, mask, mask)
            rows, columns, *slices = sprite.compute_overlap(plane.shape)
            if (destination := plane[rows, columns]).size:
                if step == 1 and self._luma_gain is not None:
                    cv2.multiply(destination, self._luma_gain[*slices], destination, 1 / 255)
                    np.maximum(destination, _MIN_LUMA, out=destination)
                cv2.copyTo(colour[*slices], mask[*slices], destination)


class PeopleRenderer:
    def __init__(self, camera: Pinhole, size_px: tuple[int, int], arms: Sequence[Array]) -> None:
        self._camera, self._arm_textures = camera, arms
        to_canvas = similarity_matrix((_MARGIN_PX / 4,) * 2, scale=0.25)
        self._canvas_camera = replace(camera.ideal, intrinsics=to_canvas @ camera.intrinsics)
        self._canvas_size_px = (
            (size_px[0] + 2 * _MARGIN_PX) // 4,
            (size_px[1] + 2 * _MARGIN_PX) // 4,
        )
        self._arms: dict[Gesture, _MovingSprite] = {}

    def draw_arms(self, image: Array, time_s: float, gestures: Sequence[Gesture]) -> None:
        self._arms = {g: self._arms.get(g) or self._render_arm(g) for g in gestures}
        for gesture, arm in self._arms.items():
            hand_mm = gesture.get_hand_position_mm(time_s)
            arm.draw_onto(image, self._camera.project_points(hand_mm, _ARM_HEIGHT_MM))

    def draw_dealer_body(self, image: Array, time_s: float) -> None:
        self._body.draw_onto(image, self._project_chest(compute_sway_mm(time_s)))

    def _project_chest(self, sway_mm: float) -> Array:
        return self._camera.ideal.project_points((sway_mm, _CHEST_Y_MM), _CHEST_HEIGHT_MM)

    @cached_property
    def _body(self) -> _MovingSprite:
        sleeve = self._arm_textures[0][-1]
        blue, green, red = sleeve[len(sleeve) // 2, :3].tolist()
        body = draw_body(self._canvas_camera, (blue, green, red), _HAIR, self._canvas_size_px)
        return _MovingSprite(body, self._project_chest(0))

    def _render_arm(self, gesture: Gesture) -> _MovingSprite:
        texture = cv2.copyMakeBorder(
            self._arm_textures[gesture.person], 0, _SLEEVE_MM, 0, 0, cv2.BORDER_REPLICATE
        )
        size_mm = ARM_SIZE_MM[0], ARM_SIZE_MM[1] + _SLEEVE_MM
        angle_rad = np.arctan2(gesture.heading[0], -gesture.heading[1])
        to_canvas = (
            self._canvas_camera.plane_homography(_ARM_HEIGHT_MM)
            @ similarity_matrix(gesture.first_mm, angle_rad)
            @ similarity_matrix((0, size_mm[1] / 2 - _PALM_MM))
        )
        shadow = np.array([-2, 6]), 4, 0.4
        arm = project_texture(texture[::2, ::2], size_mm, to_canvas, self._canvas_size_px, shadow)
        return _MovingSprite(
            arm, self._camera.ideal.project_points(gesture.first_mm, _ARM_HEIGHT_MM)
        )
