"""Chips as solid cylinders, ray-cast through a camera."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from simulator.rendering.raster import (
    Colour,
    Sprite,
    cast_shadow,
    compute_bounding_box,
    create_solid_image,
    fill_polygon,
    resize_image,
    sample_arc,
    to_three_channels,
)
from vision.geometry import Array, Pinhole, similarity_matrix, transform_points

FACE_PX = 128
_EDGE_ROWS = 16


@dataclass(frozen=True)
class EdgeSpot:
    """An edge spot. `start` and `end` are fractions of one repeat, `depth` of the radius."""

    start: float
    end: float
    colour: Colour
    depth: float = 0.2
    height: float = 1.0


@dataclass(frozen=True, eq=False)
class ChipDesign:
    colour_name: str
    body: Colour
    repeats: int
    spots: tuple[EdgeSpot, ...]
    inlay: Array | None = None  # BGRA, FACE_PX square, printed over the face
    diameter_mm: float = 39.0
    thickness_mm: float = 3.3

    @cached_property
    def atlas(self) -> Array:
        """The texture of the face, with the unrolled edge below it."""
        radius = FACE_PX / 2
        face, edge = (
            create_solid_image((FACE_PX, FACE_PX), self.body),
            create_solid_image((_EDGE_ROWS, 720), self.body),
        )
        for repeat in range(self.repeats):
            for spot in self.spots:
                start, end = ((repeat + at) * 360 / self.repeats for at in (spot.start, spot.end))
                inner = radius * (1 - spot.depth)
                outer = sample_arc(radius, radius, radius + 3, radius + 3, start, end)
                fill_polygon(
                    face,
                    np.vstack([outer, sample_arc(radius, radius, inner, inner, end, start)]),
                    spot.colour,
                )
                inset = round(_EDGE_ROWS * (1 - spot.height) / 2)
                edge[inset : _EDGE_ROWS - inset, round(start * 2) : round(end * 2)] = spot.colour
        if self.inlay is not None:
            alpha = self.inlay[..., 3]
            Sprite(0, 0, self.inlay[..., :3].copy(), alpha, np.zeros_like(alpha)).draw_onto(face)
        face = cv2.copyMakeBorder(face, 0, 1, 0, 2 * FACE_PX, cv2.BORDER_REPLICATE)
        return np.vstack([face, resize_image(edge, 3 * FACE_PX, _EDGE_ROWS)])


@dataclass(frozen=True, eq=False)
class PlacedChip:
    design: ChipDesign
    centre_mm: Array
    base_mm: float
    rotation_rad: float
    edge_tint: Colour = (1, 1, 1)  # gain for dirt, reflected light and ambient occlusion

    @property
    def top_mm(self) -> float:
        return self.base_mm + self.design.thickness_mm

    @property
    def to_table(self) -> Array:
        return similarity_matrix(self.centre_mm, self.rotation_rad, self.design.diameter_mm / 2)

    def project_silhouette(self, camera: Pinhole) -> Array:
        rim = _CIRCLE * self.design.diameter_mm / 2 + self.centre_mm
        return np.vstack(
            [camera.project_points(rim, self.base_mm), camera.project_points(rim, self.top_mm)]
        )


@dataclass(frozen=True)
class ChipLight:
    azimuth_rad: float = 1.0
    side: float = 0.8  # edge brightness relative to the top face
    relief: float = 0.2  # darkening of an edge that faces away from the light
    seam: float = 0.45  # darkening of the joint between two chips
    seam_width: float = 0.14
    sheen: float = 6.0
    shadow: float = 0.4
    bevel: float = 0.0  # highlight on the upper corner of an edge
    overhang: float = 0.0  # darkening under an overhanging chip
    glare: float = 0.0  # levels added to the whole top face


_CIRCLE = sample_arc(0, 0, 1, 1)[::2]


def stack_chips(
    designs: Sequence[ChipDesign],
    centre_mm: Array,
    rng: np.random.Generator,
    offset_deviation_mm: float,
) -> list[PlacedChip]:
    """Stack chips, bottom first, each with a random rotation and offset."""
    chips: list[PlacedChip] = []
    drift = np.zeros(2)
    for design in designs:
        drift = 0.7 * drift + rng.normal(0, offset_deviation_mm, 2)
        base = chips[-1].top_mm if chips else 0.0
        chips.append(PlacedChip(design, centre_mm + drift, base, rng.uniform(0, 2 * np.pi)))
    return chips


def _cast_rays(
    chip: PlacedChip, pixels: Array, camera: Pinhole, to_px: Array
) -> tuple[Array, Array, Array]:
    """Return indices of the rays that hit, hit points in radii, and edge depth (-1: top face)."""
    (x, y), (base_x, base_y) = (
        cv2.perspectiveTransform(
            pixels[None], np.linalg.inv(to_px @ camera.plane_homography(height) @ chip.to_table)
        )[0].T
        for height in (chip.top_mm, chip.base_mm)
    )
    dx, dy = base_x - x, base_y - y
    a, b, c = dx * dx + dy * dy + 1e-9, x * dx + y * dy, x * x + y * y - 1
    reach = b * b - a * c
    down = np.where(c <= 0, 0, (-b - np.sqrt(np.maximum(reach, 0))) / a)
    hit = np.flatnonzero((c <= 0) | ((reach >= 0) & (down >= 0) & (down <= 1)))
    down = down[hit]
    points = np.stack([x[hit] + down * dx[hit], y[hit] + down * dy[hit]])
    return hit, points, np.where(c[hit] <= 0, -1, down)


def _shade_pixels(
    chip: PlacedChip, points: Array, down: Array, light: ChipLight, above: PlacedChip | None
) -> Array:
    (x, y), on_face, half = points, down < 0, (FACE_PX - 1) / 2
    angle = cv2.phase(x, y).ravel()
    u = np.where(on_face, x * half + half, angle * np.float32((3 * FACE_PX - 1) / (2 * np.pi)))
    v = np.where(on_face, y * half + half, FACE_PX + 1 + down * (_EDGE_ROWS - 1))
    # cv2.remap limits each dimension of a map to 32,767, so reshape to 64 columns.
    map_u, map_v = (np.resize(coordinates, (len(u) // 64 + 1, 64)) for coordinates in (u, v))
    printed = cv2.remap(
        chip.design.atlas, map_u, map_v, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    ).reshape(-1, 3)[: len(u)]
    facing = np.cos(angle + np.float32(chip.rotation_rad - light.azimuth_rad))
    joint = np.maximum(1 - np.minimum(1.6 * down, 1 - down) / np.float32(2 * light.seam_width), 0)
    edge_shade = light.side * (1 + light.relief * (facing - 1) / 2) * (1 - light.seam * joint)
    shade = np.where(on_face, np.float32(1 - light.seam / 2 if above else 1), edge_shade)
    if above and light.overhang:
        over_x, over_y = transform_points(np.linalg.inv(chip.to_table), above.centre_mm).tolist()
        clear = np.hypot(x - over_x, y - over_y) - 1
        reach = np.where(on_face, 0.6 - 14 * clear, -16 * clear - 0.7 * down)
        shade = np.where(on_face, 1, shade) * (1 - light.overhang * reach.clip(0, 1))
    gloss = np.where(
        on_face,
        np.maximum(1 + x, 0) * light.sheen + light.glare * shade,
        np.maximum(facing, 0) * (1 - joint) * light.sheen
        + light.bevel * np.maximum(1 - 4 * down, 0) * (1.5 + facing) * shade,
    )
    tint = np.where(on_face, 1, np.array(chip.edge_tint, np.float32)[:, None])
    return np.asarray(np.minimum(printed.T * (shade * tint) + gloss + 0.5, 255).T)


def draw_stack(
    chips: Sequence[PlacedChip], camera: Pinhole, light: ChipLight, limit_px: tuple[int, int]
) -> Sprite:
    """Render `chips`, given bottom first, as seen by `camera`."""
    outlines = [chip.project_silhouette(camera) for chip in chips]
    diameter_px = float(np.ptp(outlines[0], axis=0).max())
    x, y, width, height = compute_bounding_box(np.vstack(outlines), 2 + diameter_px / 5, limit_px)
    oversampling = 2 if diameter_px < 115 else 1
    to_oversampled = similarity_matrix(
        ((oversampling - 1) / 2,) * 2, scale=oversampling
    ) @ similarity_matrix((-x, -y))
    canvas = np.zeros((height * oversampling, width * oversampling, 3), np.uint8)
    solid = np.zeros(canvas.shape[:2], np.uint8)
    # From the top down, so that occluded pixels are skipped.
    for chip, above, outline in [*zip(chips, [*chips[1:], None], outlines, strict=True)][::-1]:
        points = transform_points(to_oversampled, outline)
        left, top = np.maximum(points.min(0).astype(int) - 2, 0)
        right, bottom = np.maximum(points.max(0).astype(int) + 3, 0)
        rows, columns = np.nonzero(solid[top:bottom, left:right] == 0)
        if not len(rows):
            continue
        pixels = np.column_stack([columns + left, rows + top])
        hit, *where = _cast_rays(chip, pixels.astype(np.float32), camera, to_oversampled)
        if len(hit):
            columns, rows = pixels[hit].T
            canvas[rows, columns] = _shade_pixels(chip, where[0], where[1], light, above)
            solid[rows, columns] = 255
    alpha = resize_image(solid, width, height)
    colour = cv2.divide(resize_image(canvas, width, height), to_three_channels(alpha), scale=255)
    footprint = np.zeros_like(alpha)
    fill_polygon(footprint, outlines[0][: len(_CIRCLE)] - (x, y), 255)
    away = -np.array([np.cos(light.azimuth_rad), np.sin(light.azimuth_rad)])
    offset = away * diameter_px * min(0.02 + 0.008 * len(chips), 0.1)
    return Sprite(
        x, y, colour, alpha, cast_shadow(footprint, offset, diameter_px / 14, light.shadow)
    )
