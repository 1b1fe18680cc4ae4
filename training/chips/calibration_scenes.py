"""Wagers rendered by Mitsuba. No network trains on them, so they can calibrate `sure`."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import mitsuba
import numpy as np

from simulator.rendering.chips import FACE_PX, ChipDesign, PlacedChip, stack_chips
from training.chips.camera_model import compress_images
from training.chips.placement import draw_chip_count, draw_denominations
from training.chips.sampling import Sampler
from training.synthesis.backgrounds import printed_felt, random_felt_colour
from training.synthesis.chip_designs import random_chip_set
from vision.geometry import Array, Pinhole

mi: Any = mitsuba
_WIDTH_PX, _HEIGHT_PX = 640, 480
_COLUMN_COUNT, _ROW_COUNT = 7, 4
_SAMPLE_COUNT = 24
_ANGLES = np.linspace(0, 2 * np.pi, 33)
_FELT_HALF_WIDTH_MM = 420


@dataclass(frozen=True, eq=False)
class CalibrationScene:
    """`stacks` are listed bottom first. `palette` has each name's body and spots, as recorded."""

    image: Array
    background: Array
    camera: Pinhole
    palette: dict[str, list[tuple[int, int, int]]]
    stacks: list[list[PlacedChip]]


def _to_linear(bgr: Any) -> Array:
    return np.asarray((np.asarray(bgr, np.float32)[..., ::-1] / 255) ** 2.2)


def _create_chip_triangles(chip: PlacedChip, bevel_mm: float) -> Array:
    """Rows of x, y, z and the texel's column and row in the design's atlas."""
    radius, top, base = chip.design.diameter_mm / 2, chip.top_mm, chip.base_mm
    first_row, last_row = FACE_PX + 1.5, len(chip.design.atlas) - 0.5

    def create_ring(ring_radius: float, height: float, edge_row: float | None) -> Array:
        x, y = (ring_radius * f(_ANGLES + chip.rotation_rad) for f in (np.cos, np.sin))
        u, v = (
            FACE_PX / 2 + (FACE_PX / 2 - 1) * ring_radius / radius * f(_ANGLES)
            for f in (np.cos, np.sin)
        )
        if edge_row is not None:
            u, v = _ANGLES / (2 * np.pi) * 3 * FACE_PX, 0 * v + edge_row
        return np.column_stack([x + chip.centre_mm[0], y + chip.centre_mm[1], 0 * x - height, u, v])

    face = [create_ring(0, top, None), create_ring(radius - bevel_mm, top, None)]
    edge = [
        create_ring(radius - bevel_mm, top, first_row),
        create_ring(radius, top - bevel_mm, first_row),
        create_ring(radius, base + bevel_mm, last_row),
        create_ring(radius - bevel_mm, base + 0.02, last_row),
    ]
    bands = [face, edge[:2], edge[1:3], edge[2:]]
    return np.vstack(
        [
            np.stack([a[:-1], b[:-1], b[1:], a[:-1], b[1:], a[1:]], 1).reshape(-1, 5)
            for a, b in bands
        ]
    )


def _create_texture(bgr: Array) -> dict[str, Any]:
    return {
        "type": "bitmap",
        "bitmap": mi.Bitmap(np.ascontiguousarray(0.9 * _to_linear(bgr))),
        "raw": True,
    }


def _create_chip_mesh(
    stacks: list[list[PlacedChip]], designs: list[ChipDesign], rng: np.random.Generator
) -> Any:
    atlas, bevel_mm, parts = (
        np.vstack([design.atlas for design in designs]),
        rng.uniform(0.1, 0.45),
        [],
    )
    for chip in (chip for stack in stacks for chip in stack):
        parts.append(_create_chip_triangles(chip, bevel_mm))
        parts[-1][:, 4] += designs.index(chip.design) * len(chip.design.atlas)
    vertices = np.vstack(parts)
    material = {
        "type": "principled",
        "base_color": _create_texture(atlas),
        "roughness": rng.uniform(0.35, 0.8),
        "specular": rng.uniform(0.1, 0.5),
    }
    faces = mi.TensorXu(np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3))
    positions, texture_coordinates = (
        mi.TensorXf(np.ascontiguousarray(part, np.float32))
        for part in (vertices[:, :3], vertices[:, 3:] / atlas.shape[1::-1])
    )
    mesh = mi.Mesh("chips", faces, positions, mi.TensorXf(), texture_coordinates, face_normals=True)
    mesh.set_bsdf(mi.load_dict({"type": "twosided", "material": material}))
    return mesh


def _describe_table(camera: Pinhole, rng: np.random.Generator) -> tuple[dict[str, Any], float]:
    """A Mitsuba scene with no chips, and the radiance of a white face in it. Its z points down."""
    transform, pose = mi.ScalarTransform4f, np.eye(4)
    pose[:3, :3] = camera.rotation.T * (-1, -1, 1)
    pose[:3, 3] = camera.position_mm * (1, 1, -1)
    sky, felt = rng.uniform(0.08, 0.5), printed_felt(random_felt_colour(rng), 256, rng)
    scene = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": 4},
        "sensor": {
            "type": "perspective",
            "fov": 2 * np.degrees(np.arctan(_WIDTH_PX / 2 / camera.intrinsics[0, 0])),
            "to_world": transform(pose),
            "sampler": {"type": "multijitter"},
            "film": {
                "type": "hdrfilm",
                "width": _WIDTH_PX,
                "height": _HEIGHT_PX,
                "rfilter": {"type": "box"},
            },
        },
        "sky": {"type": "constant", "radiance": sky},
        "felt": {
            "type": "rectangle",
            "to_world": transform().scale(_FELT_HALF_WIDTH_MM),
            "bsdf": {
                "type": "twosided",
                "cloth": {
                    "type": "diffuse",
                    "reflectance": _create_texture(np.tile(felt, (4, 4, 1))),
                },
            },
        },
    }
    white, radius_mm = sky, 500
    for name in "first_lamp", "second_lamp":
        centre = np.array([*rng.normal(0, 600, 2), -1900])
        distance = np.linalg.norm(centre)
        emitter = {"type": "area", "radiance": 6.0}
        scene[name] = {
            "type": "sphere",
            "center": centre.tolist(),
            "radius": radius_mm,
            "emitter": emitter,
        }
        white += 6 * (radius_mm / distance) ** 2 * -centre[2] / distance
    return scene, 0.9 * white


def render_calibration_scene(seed: int) -> CalibrationScene:
    """Rows of stacks of one house's chips, as a mounted camera records them in H.264."""
    mi.set_variant("cuda_ad_rgb", "llvm_ad_rgb", "scalar_rgb")
    rng, sampler = np.random.default_rng(seed), Sampler(seed)
    by_name = {each.colour_name: each for _ in range(5) for each in random_chip_set(rng)}
    designs = [replace(each, diameter_mm=39, thickness_mm=3.3) for each in by_name.values()]
    focal = rng.uniform(1.5, 1.9) * 2600
    intrinsics = np.array(
        [[focal, 0, (_WIDTH_PX - 1) / 2], [0, focal, (_HEIGHT_PX - 1) / 2], [0, 0, 1]]
    )
    camera = Pinhole.from_target(intrinsics, (0, 0), 2600, np.radians(rng.uniform(34, 50)))
    stacks, offset_mm = [], rng.uniform(0.15, 1)
    for row, column in np.ndindex(_ROW_COUNT, _COLUMN_COUNT):
        base_px = (column + 0.5) * _WIDTH_PX / _COLUMN_COUNT, (row + 0.7) * _HEIGHT_PX / _ROW_COUNT
        indices = draw_denominations(draw_chip_count(sampler, 14), len(designs), sampler)
        stacks.append(
            stack_chips(
                [designs[i] for i in indices], camera.unproject_to_felt(base_px), rng, offset_mm
            )
        )
    table, white = _describe_table(camera, rng)
    exposure, blur_px, noise = rng.uniform(0.6, 0.95), rng.uniform(0.5, 0.8), rng.uniform(0.5, 2.5)

    def record_image(description: dict[str, Any], sample_count: int) -> Array:
        radiance = np.array(mi.render(mi.load_dict(description), seed=seed, spp=sample_count))
        linear = cv2.GaussianBlur(radiance * (exposure / white), (0, 0), blur_px)
        levels = 255 * linear[..., ::-1].clip(0, 1) ** (1 / 2.2) + rng.normal(
            0, noise, linear.shape
        )
        return np.asarray(levels.clip(0, 255), np.uint8)

    frames = (
        record_image(table | {"chips": _create_chip_mesh(stacks, designs, rng)}, _SAMPLE_COUNT),
        record_image(table, 6),
    )
    image, background = compress_images(np.array(frames), 1, seed)
    gain = exposure ** (1 / 2.2)
    palette = {
        design.colour_name: [
            (round(gain * blue), round(gain * green), round(gain * red))
            for blue, green, red in (
                design.body,
                *dict.fromkeys(spot.colour for spot in design.spots),
            )
        ]
        for design in designs
    }
    return CalibrationScene(image, background, camera, palette, stacks)
