"""Training scenes at a calibrated table, from the path tracer and from the simulator's painter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from models.tensor_layouts import CHIP_COLOURS
from simulator.rendering.chips import ChipLight, draw_stack, stack_chips
from training.chips.artwork import collect_artwork
from training.chips.camera_model import CameraModel, compress_images
from training.chips.designs import get_pattern_kind
from training.chips.path_tracer import PathTracer
from training.chips.patterns import create_pattern
from training.chips.placement import draw_chip_count, draw_denominations
from training.chips.sampling import Sampler
from training.chips.scenes import SCENE_PX, draw_scene
from training.chips.surfaces import create_surface
from training.synthesis.backgrounds import printed_felt, random_felt_colour
from training.synthesis.chip_designs import random_chip_set
from vision.chips.projection import StackProjection
from vision.geometry import Array, Pinhole, unit_vector

_BATCH_SIZE = 16
_SCENES_PER_CODEC_SETTING = 4
_MIN_VISIBLE_FACE, _MIN_VISIBLE_EDGE = 0.3, 0.25
_MAX_CHIP_COUNT = 22


@dataclass(frozen=True, eq=False)
class StackLabel:
    """Chips are listed bottom first."""

    projection: StackProjection
    fronts_px: Array  # the middle of the front of each edge
    denominations: Array  # indices into the scene's `colours`
    is_covered: bool = False  # something else hides one of its edges


@dataclass(frozen=True, eq=False)
class LabelledScene:
    image: Array
    background: Array
    colours: Array  # for each denomination, the BGR of its body and its mean spot, or NaN
    names: list[int]  # for each denomination, an index into CHIP_COLOURS
    stacks: list[StackLabel]
    other_tops_px: Array  # of stacks that are too little in view to be labelled


def _label_stacks(scene: dict[str, Array], hits: Array) -> tuple[list[StackLabel], Array]:
    pixel_counts = np.bincount(hits.ravel(), minlength=len(scene["cylinders"]))
    labels, other_tops = [], []
    for group in np.flatnonzero(scene["chip_counts"]):
        count, pitch = scene["chip_counts"][group], scene["pitches"][group]
        x, y, diameter, roll, aspect_ratio = scene["frames"][group].tolist()
        top, fronts = np.array([x, y]) - 0.5, scene["fronts_px"][group, :count][::-1] - 0.5
        visible = pixel_counts[scene["cylinder_indices"][group, :count]] / diameter**2
        is_inside = 25 < top[0] < SCENE_PX - 25 and top[1] > 10 and fronts[0, 1] < SCENE_PX - 3
        is_visible = visible[0] > _MIN_VISIBLE_FACE * (np.pi / 4 * aspect_ratio + pitch)
        if not (is_inside and is_visible and count <= _MAX_CHIP_COUNT):
            other_tops.append(top)
            continue
        across, down = diameter * unit_vector(roll), diameter * unit_vector(roll + np.pi / 2)
        projection = StackProjection(top, across, down * aspect_ratio, down * pitch)
        denominations = scene["design_indices"][group, :count][::-1]
        labels.append(
            StackLabel(
                projection, fronts, denominations, bool(visible.min() < _MIN_VISIBLE_EDGE * pitch)
            )
        )
    return labels, np.reshape(other_tops, (-1, 2))


def trace_scenes(count: int, seed: int, device: torch.device) -> Iterator[LabelledScene]:
    """Yield `count` scenes, rounded up to whole batches."""
    first_seed, artwork = seed * 10**7, collect_artwork()
    torch.manual_seed(seed)
    patterns = [
        create_pattern(get_pattern_kind(i), first_seed + i) for i in range(min(32 + count, 4000))
    ]
    surfaces = np.stack(
        [
            create_surface(i % 2 == 0, artwork, first_seed + i)
            for i in range(min(2 + count // 8, 1000))
        ]
    )
    tracer = PathTracer(
        torch.from_numpy(np.stack([pattern.texels for pattern in patterns])).to(device),
        torch.from_numpy(np.pad(surfaces, [(0, 0)] * 3 + [(0, 1)]).view(np.int32)).to(device),
    )
    spot_colour_counts = [pattern.spot_colour_count for pattern in patterns]
    for start in range(first_seed, first_seed + count, _BATCH_SIZE):
        scenes = [
            draw_scene(start + i, spot_colour_counts, len(surfaces)) for i in range(_BATCH_SIZE)
        ]
        batch = {
            name: torch.from_numpy(np.stack([each[name] for each in scenes])).to(device)
            for name in scenes[0]
        }
        radiance, bare, hits = tracer.render_scenes(batch, start)
        camera = CameraModel(_BATCH_SIZE, device)
        pairs = (
            torch.stack([camera.record_images(each) for each in (radiance, bare)], 1).cpu().numpy()
        )
        for index in range(0, _BATCH_SIZE, _SCENES_PER_CODEC_SETTING):
            part = pairs[index : index + _SCENES_PER_CODEC_SETTING]
            part[:] = compress_images(
                part.reshape(-1, *part.shape[2:]), 0.9, start + index
            ).reshape(part.shape)
        recorded = camera.record_colours(batch["palette"].permute(0, 3, 1, 2) ** 2.2)
        colours = 255 * recorded.flip(1).permute(0, 2, 3, 1).cpu().numpy()
        for scene, pair, own_colours, own_hits in zip(
            scenes, pairs, colours, hits.cpu().numpy(), strict=True
        ):
            names = scene["names"][scene["names"] >= 0].tolist()
            yield LabelledScene(
                pair[0], pair[1], own_colours[: len(names)], names, *_label_stacks(scene, own_hits)
            )


def paint_scene(seed: int) -> LabelledScene:
    """One stack, drawn as the simulator draws it."""
    rng, sampler = np.random.default_rng(seed), Sampler(seed)
    by_name = {each.colour_name: each for _ in range(4) for each in random_chip_set(rng)}
    designs = [replace(each, diameter_mm=39, thickness_mm=3.3) for each in by_name.values()]
    indices = draw_denominations(draw_chip_count(sampler, 20), len(designs), sampler)
    chips = stack_chips([designs[i] for i in indices], np.zeros(2), rng, rng.uniform(0.1, 1.1))
    elevation, scale = np.radians(rng.uniform(28, 54)), rng.uniform(1.5, 1.7)
    row = (SCENE_PX + scale * chips[-1].top_mm * np.cos(elevation)) / 2
    intrinsics = np.array([[2400 * scale, 0, SCENE_PX / 2], [0, 2400 * scale, row], [0, 0, 1]])
    camera = Pinhole.from_target(intrinsics, (0, 0), 2400, elevation)
    light = ChipLight(
        rng.uniform(0, 7), rng.uniform(0.5, 1), rng.uniform(0, 0.5), rng.uniform(0.1, 0.7)
    )
    surface = printed_felt(random_felt_colour(rng), SCENE_PX, rng)
    draw_stack(chips, camera, light, (SCENE_PX, SCENE_PX)).draw_onto(image := surface.copy())
    blur_px = rng.uniform(0.4, 0.9)
    image, surface = compress_images(
        np.array([cv2.GaussianBlur(each, (0, 0), blur_px) for each in (image, surface)]), 0.5, seed
    )
    ends_px = (
        camera.project_points(chips[-1].centre_mm, chips[-1].top_mm),
        camera.project_points(chips[0].centre_mm),
    )
    fronts_px = [
        camera.project_points(chip.centre_mm + np.array([0, 19.5]), chip.top_mm - 1.65)
        for chip in chips
    ]
    label = StackLabel(
        StackProjection.from_camera(camera, *ends_px, 39, 3.3),
        np.array(fronts_px),
        np.array(indices),
    )
    colours = [
        (each.body, np.mean([spot.colour for spot in each.spots] or [(np.nan, np.nan, np.nan)], 0))
        for each in designs
    ]
    names = [CHIP_COLOURS.index(name) for name in by_name]
    return LabelledScene(image, surface, np.array(colours), names, [label], np.empty((0, 2)))
