"""Draws a random scene: the arrays that the path tracer renders, and their labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from training.chips import placement
from training.chips.designs import (
    MAX_DENOMINATIONS,
    Design,
    Material,
    draw_chip_set,
    draw_distractor,
    draw_material,
)
from training.chips.lighting import draw_lighting
from training.chips.patterns import PatternKind, Slot
from training.chips.placement import Cylinder
from training.chips.sampling import Sampler
from vision.geometry import Array

SCENE_PX = 144
_MAX_CHIP_COUNT = 28
MAX_CYLINDERS, MAX_GROUPS, MAX_DESIGNS = 72, 4, 12
_DISTRACTOR_KINDS = PatternKind.BUTTON, PatternKind.BUTTON, PatternKind.COIN, PatternKind.PLAIN


@dataclass(frozen=True, eq=False)
class SceneCamera:
    position_mm: Array
    to_pixels: Array  # from a direction to homogeneous pixels, in which pixel i spans [i, i + 1]

    def project(self, points_mm: Array) -> Array:
        mapped = (points_mm - self.position_mm) @ self.to_pixels.T
        return np.asarray(mapped[..., :2] / mapped[..., 2:].clip(1))

    def intersect_surface(self, x_px: float, y_px: float) -> tuple[float, float]:
        ray = np.linalg.solve(self.to_pixels, [x_px, y_px, 1])
        x, y, _ = self.position_mm - ray * self.position_mm[2] / min(ray[2], -0.02)
        return x, y


@dataclass(eq=False)
class _Layout:
    """Groups of cylinders. Each group is one stack, or one object that is not a stack."""

    designs: list[Design]
    groups: list[list[Cylinder]] = field(default_factory=list)
    is_stack: list[bool] = field(default_factory=list)

    def add_groups(self, groups: Sequence[list[Cylinder]], is_stack: bool) -> None:
        """Does nothing if `groups` would intersect what is there or exceed the capacity."""
        combined = [*self.groups, *groups]
        if len(combined) > MAX_GROUPS or sum(map(len, combined)) > MAX_CYLINDERS:
            return
        old, new = ([c for g in part for c in (g[0], g[-1])] for part in (self.groups, groups))
        if all(
            math.dist(a.centre_mm[:2], b.centre_mm[:2]) > a.radius_mm + b.radius_mm - 0.5
            for a in old
            for b in new
        ):
            self.groups += groups
            self.is_stack += [is_stack] * len(groups)


def _draw_camera(
    elevation: float, px_per_mm: float, target_mm: Array, sampler: Sampler
) -> SceneCamera:
    distance, roll = sampler.uniform(900, 3200), sampler.gauss(0, 0.02)
    forward = np.array([0, math.cos(elevation), -math.sin(elevation)])
    rotation = np.array([[1, 0, 0], [0, forward[2], -forward[1]], forward])
    cos, sin = math.cos(roll), math.sin(roll)
    intrinsics = np.eye(3)
    intrinsics[:2, :2] = px_per_mm * distance * np.array([[cos, -sin], [sin, cos]])
    intrinsics[:2, 2] = SCENE_PX / 2
    return SceneCamera(target_mm - distance * forward, intrinsics @ rotation)


def _draw_layout(
    designs: list[Design], material: Material, camera: SceneCamera, elevation: float,
    first_count: int, pattern_count: int, sampler: Sampler,
) -> _Layout:  # fmt: skip
    layout = _Layout(list(designs))
    max_offset_mm = 7 if elevation > math.radians(52) else 17
    single_probability = sampler.choice([0, 0, 0, 0.9])
    for attempt in range(sampler.choice([1, 2, 3, 5, 8])):
        x, y = sampler.gauss(0, 5), sampler.gauss(0, 3)
        if layout.groups and sampler.flip(0.55):
            x, y, _ = sampler.choice(layout.groups)[0].centre_mm
            angle = sampler.draw_angle()
            distance = material.diameter_mm * (1 + sampler.expovariate(6))
            x, y = x + distance * math.cos(angle), y + distance * math.sin(angle)
        elif attempt:
            x, y = camera.intersect_surface(*(sampler.uniform(5, SCENE_PX) for _ in "xy"))
        kind = sampler.random() if attempt else 1
        if kind < 0.13 and len(layout.designs) < MAX_DESIGNS:
            pattern_kind = sampler.choice(_DISTRACTOR_KINDS)
            group = placement.place_distractor(x, y, pattern_kind, len(layout.designs), sampler)
            layout.designs.append(draw_distractor(pattern_kind, pattern_count, sampler))
            layout.add_groups([group], is_stack=False)
        elif kind < 0.145:
            row = placement.place_rack_row(x, y, sampler.randrange(len(designs)), material, sampler)
            layout.add_groups([row], is_stack=False)
        elif kind < 0.22:
            indices = placement.draw_denominations(sampler.randint(2, 5), len(designs), sampler)
            chips = placement.place_splay(x, y, indices, material, sampler)
            layout.add_groups([[chip] for chip in chips], is_stack=True)
        else:
            count = placement.draw_chip_count(sampler, first_count + 6) if attempt else first_count
            count = 1 if attempt and sampler.flip(single_probability) else count
            indices = placement.draw_denominations(count, len(designs), sampler)
            stack = placement.place_stack(x, y, indices, material, max_offset_mm, sampler)
            layout.add_groups([stack], is_stack=True)
    return layout


def _compute_labels(group: list[Cylinder], camera: SceneCamera) -> tuple[Array, Array, float]:
    """A group's frame, the front of each edge from the top down, and the pitch in diameters.

    A frame is the top face's x, y, diameter, roll and aspect ratio.
    """
    centres = np.array([cylinder.centre_mm for cylinder in reversed(group)])
    axis, radius, height = np.array(group[-1].axis), group[-1].radius_mm, group[-1].height_mm
    near = camera.position_mm - centres[0]
    near -= axis * (near @ axis)
    near *= radius / math.hypot(*near)
    across = axis[[1, 2, 0]] * near[[2, 0, 1]] - axis[[2, 0, 1]] * near[[1, 2, 0]]
    top, base = centres[[0, -1]] + axis * height / 2
    middle = (top + base) / 2 + near
    points = camera.project(
        np.vstack(
            [top + across, top - across, top + near, top - near,
             middle, middle - axis * height, centres + near]
        )
    )  # fmt: skip
    major, minor, pitch = points[0:6:2] - points[1:6:2]
    roll = math.atan2(major[1], major[0])
    right = np.array([math.cos(roll), math.sin(roll)])
    down = np.array([-right[1], right[0]])
    diameter = math.hypot(major @ right, minor @ right)
    frame = [
        *points[2:4].mean(0),
        diameter,
        roll,
        math.hypot(major @ down, minor @ down) / diameter,
    ]
    return np.array(frame), points[6:], abs(pitch @ down) / diameter


def _create_palette(designs: Sequence[Design]) -> Array:
    """For each denomination, the RGB of its body and of its mean spot, or NaN if it has none."""
    palette = np.full((MAX_DENOMINATIONS, 2, 3), np.nan, np.float32)
    for row, design in zip(palette, designs, strict=False):
        row[0] = design.colours[Slot.BODY]
        if spots := design.colours[Slot.SPOT_1 : Slot.SPOT_1 + design.spot_colour_count]:
            row[1] = np.mean(spots, 0)
    return palette


def _pack_geometry(
    layout: _Layout, material: Material, camera: SceneCamera, sampler: Sampler
) -> dict[str, Array]:
    cylinders = np.zeros((MAX_CYLINDERS, 16), np.float32)
    groups = np.zeros((MAX_GROUPS, 8), np.float32)
    frames = np.zeros((MAX_GROUPS, 5), np.float32)
    fronts_px = np.zeros((MAX_GROUPS, _MAX_CHIP_COUNT, 2), np.float32)
    cylinder_indices = np.zeros((MAX_GROUPS, _MAX_CHIP_COUNT), np.int16)
    chip_counts, pitches = np.zeros(MAX_GROUPS, np.int64), np.zeros(MAX_GROUPS, np.float32)
    start, aligned_turn = 0, sampler.draw_angle()
    for index, group in enumerate(layout.groups):
        end, is_aligned = start + len(group), sampler.flip(0.06)
        rows = cylinders[start:end]
        rows[:] = [
            (
                *c.centre_mm, c.radius_mm, *c.axis, (c.height_mm - material.gap_mm) / 2,
                aligned_turn + sampler.gauss(0, 0.03) if is_aligned else sampler.draw_angle(),
                layout.designs[c.design_index].pattern_index, c.design_index,
                sampler.gauss(1, 0.03), material.bevel, material.gloss, material.roughness,
                material.seam,
            )
            for c in group
        ]  # fmt: skip
        extents = rows[:, 3:4] * np.sqrt(1.001 - rows[:, 4:7] ** 2) + rows[:, 7:8] * abs(
            rows[:, 4:7]
        )
        groups[index] = *(rows[:, :3] - extents).min(0), start, *(rows[:, :3] + extents).max(0), end
        frames[index], fronts, pitches[index] = _compute_labels(group, camera)
        fronts_px[index, : len(group)] = fronts
        cylinder_indices[index, : len(group)] = range(end - 1, start - 1, -1)
        chip_counts[index] = len(group) * layout.is_stack[index]
        start = end
    return {
        "cylinders": cylinders,
        "groups": groups,
        "frames": frames,
        "fronts_px": fronts_px,
        "cylinder_indices": cylinder_indices,
        "design_indices": cylinders[cylinder_indices, 10].astype(np.uint8),
        "chip_counts": chip_counts,
        "pitches": pitches,
    }


def draw_scene(
    seed: int, spot_colour_counts: Sequence[int], surface_count: int
) -> dict[str, Array]:
    """Surfaces with an even index are felt. Chips are labelled from the top down."""
    sampler = Sampler(seed)
    designs, material = draw_chip_set(spot_colour_counts, sampler), draw_material(sampler)
    elevation = math.radians(sampler.uniform(*sampler.choice([(36, 54), (22, 67)])))
    first_count = placement.draw_chip_count(sampler, 22)
    height_mm = first_count * material.thickness_mm
    extent_mm = height_mm * math.cos(elevation) + material.diameter_mm * (math.sin(elevation) + 0.3)
    px_per_mm = min(
        sampler.uniform(48, 82) / material.diameter_mm,
        0.9 * SCENE_PX / extent_mm,
    )
    camera = _draw_camera(elevation, px_per_mm, np.array([0, 0, height_mm / 2]), sampler)
    layout = _draw_layout(
        designs, material, camera, elevation, first_count, len(spot_colour_counts), sampler
    )
    colours = np.zeros((MAX_DESIGNS, len(Slot), 4), np.float32)
    colours[: len(layout.designs), :, :3] = [design.colours for design in layout.designs]
    names = np.full(MAX_DESIGNS, -1)
    names[: len(designs)] = [design.name_index for design in designs]
    is_felt = sampler.flip(0.93)
    texels_per_mm = sampler.uniform(1, 1.7) if is_felt else px_per_mm * sampler.uniform(0.6, 1.8)
    angle = sampler.draw_angle()
    surface = [
        2 * sampler.randrange(surface_count // 2) + (not is_felt),
        texels_per_mm * math.cos(angle), texels_per_mm * math.sin(angle),
        sampler.uniform(0, 400), sampler.uniform(0, 400),
        0 if is_felt else sampler.choice([0, 0, sampler.uniform(0, 1.5)]),  # gloss
        sampler.draw_log_uniform(0.03, 0.4),  # roughness
        *(math.exp(sampler.gauss(0, 0.15)) for _ in "rgb"),
    ]  # fmt: skip
    return _pack_geometry(layout, material, camera, sampler) | {
        "camera": np.array(
            [*camera.position_mm, *np.linalg.inv(camera.to_pixels).ravel()], np.float32
        ),
        "group_count": np.array([len(layout.groups)], np.float32),
        "surface": np.array(surface, np.float32),
        "lighting": draw_lighting(sampler),
        "colours": colours**2.2,
        "names": names,
        "palette": _create_palette(designs),
    }
