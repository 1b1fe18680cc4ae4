"""Arranges cylinders on a surface: stacks, splays, heaps, and objects that are not chips.

Coordinates are millimetres, with z up. The camera is on the side of negative y.
"""

import math
from dataclasses import dataclass

from training.chips.designs import Material
from training.chips.patterns import PatternKind
from training.chips.sampling import Sampler

type Vector = tuple[float, float, float]
_UP = 0.0, 0.0, 1.0


@dataclass(frozen=True)
class Cylinder:
    centre_mm: Vector
    axis: Vector
    radius_mm: float
    height_mm: float
    design_index: int


def draw_chip_count(sampler: Sampler, max_count: int) -> int:
    low, high = sampler.draw_weighted(
        [(1, 1), (2, 6), (5, 12), (10, 21), (20, 28)], [14, 42, 28, 13, 3]
    )
    return sampler.randint(min(low, max_count), min(high, max_count))


def draw_denominations(chip_count: int, denomination_count: int, sampler: Sampler) -> list[int]:
    """Design indices, bottom first: one colour, runs, a shuffle, or one odd chip."""
    change_probability = sampler.draw_weighted([0, 0.25, 0.9], [48, 36, 16])
    indices = [sampler.randrange(denomination_count)]
    for _ in range(chip_count - 1):
        is_changed = sampler.flip(change_probability)
        indices.append(sampler.randrange(denomination_count) if is_changed else indices[-1])
    if sampler.flip(0.2):
        position = 0 if sampler.flip(0.6) else sampler.randrange(chip_count)
        indices[position] = sampler.randrange(denomination_count)
    return indices


def place_stack(
    x: float, y: float, design_indices: list[int], material: Material, max_offset_mm: float,
    sampler: Sampler,
) -> list[Cylinder]:  # fmt: skip
    """A stack, bottom first. Overhangs and riffles offset chips by up to `max_offset_mm`."""
    count = len(design_indices)
    scatter_mm = sampler.draw_weighted([0.08, 0.3, 0.6, 1, 1.7], [17, 28, 29, 19, 7])
    memory = sampler.choice([0, 0.7, 1])
    lean_x, lean_y = (sampler.gauss(0, 0.25) * sampler.flip(0.3) for _ in "xy")
    # Indices of the chips that are displaced together.
    shifted = sampler.draw_weighted(
        [
            range(0),
            range(sampler.randint(1, count), count),
            range(start := sampler.randint(1, count), start + 1),
            range(1, count if count < 11 and max_offset_mm > 10 else 0, 2),
        ],
        [76, 16, 5, 3],
    )
    shift_mm = sampler.draw_log_uniform(6 if shifted.step == 2 else 2, max_offset_mm)
    angle = sampler.gauss(-math.pi / 2, 0.5) if sampler.flip(0.45) else sampler.draw_angle()
    if shift_mm > 8:
        angle = sampler.gauss(sampler.choice([0, math.pi]), 0.5)
    chips, drift_x, drift_y = [], 0.0, 0.0
    for index, design_index in enumerate(design_indices):
        drift_x = memory * drift_x + sampler.gauss(lean_x, scatter_mm * (1 - 0.3 * memory))
        drift_y = memory * drift_y + sampler.gauss(lean_y, scatter_mm * (1 - 0.3 * memory))
        offset_mm = shift_mm * (index in shifted)
        centre = (
            x + drift_x + offset_mm * math.cos(angle),
            y + drift_y + offset_mm * math.sin(angle),
            (index + 0.5) * material.thickness_mm,
        )
        chips.append(
            Cylinder(centre, _UP, material.diameter_mm / 2, material.thickness_mm, design_index)
        )
    return chips


def place_splay(
    x: float, y: float, design_indices: list[int], material: Material, sampler: Sampler
) -> list[Cylinder]:
    """A row in which each chip leans on the one before it."""
    radius, thickness = material.diameter_mm / 2, material.thickness_mm
    step = material.diameter_mm * sampler.uniform(0.55 if len(design_indices) < 3 else 0.25, 0.92)
    angle = (
        sampler.gauss(sampler.choice([0, math.pi]), 0.3)
        if sampler.flip(0.5)
        else sampler.draw_angle()
    )
    curvature, chips = sampler.choice([0.05, 0.05, 0.6]), []
    x, y = (
        p - step * len(design_indices) / 2 * f(angle) for p, f in ((x, math.cos), (y, math.sin))
    )
    is_level = step > radius and sampler.flip(0.25)  # as when chips rest on several others
    for index, design_index in enumerate(design_indices):
        tilt = math.asin(thickness / step) * min(1, index / 2 if step < radius else index)
        tilt *= not is_level
        axis = math.sin(tilt) * math.cos(angle), math.sin(tilt) * math.sin(angle), math.cos(tilt)
        height = radius * math.sin(tilt) + thickness / 2 + (index == 1 and step < radius) * 1.0
        height += is_level * min(index, 1.0 + index / 20) * thickness
        chips.append(Cylinder((x, y, height), axis, radius, thickness, design_index))
        angle += sampler.gauss(0, curvature)
        x, y = x + step * math.cos(angle), y + step * math.sin(angle)
    return chips


def place_rack_row(
    x: float, y: float, design_index: int, material: Material, sampler: Sampler
) -> list[Cylinder]:
    """Chips that stand on their edges, as in a rack. They are not a wager."""
    angle, radius = sampler.draw_angle(), material.diameter_mm / 2
    axis, count = (math.cos(angle), math.sin(angle), 0.0), sampler.randint(8, 20)
    distances = ((index - count / 2) * material.thickness_mm for index in range(count))
    return [
        Cylinder(
            (x + d * axis[0], y + d * axis[1], radius),
            axis,
            radius,
            material.thickness_mm,
            design_index,
        )
        for d in distances
    ]


def place_distractor(
    x: float, y: float, kind: PatternKind, design_index: int, sampler: Sampler
) -> list[Cylinder]:
    if kind == PatternKind.PLAIN and sampler.flip(0.45):  # fingers or a pen
        angle, radius = sampler.draw_angle(), sampler.uniform(4, 10)
        axis = math.cos(angle) * 0.96, math.sin(angle) * 0.96, 0.28
        offsets = [2.1 * radius * index for index in range(sampler.randint(1, 4))]
        return [
            Cylinder(
                (x - d * axis[1], y + d * axis[0], 22),
                axis,
                radius,
                sampler.uniform(60, 110),
                design_index,
            )
            for d in offsets
        ]
    radii, heights = {
        PatternKind.BUTTON: ((14, 36), (2.5, 9)),
        PatternKind.COIN: ((9, 16), (1.4, 2.6)),
        PatternKind.PLAIN: ((10, 38), (10, 100)),
    }[kind]
    radius, height = sampler.uniform(*radii), sampler.draw_log_uniform(*heights)
    count = sampler.choice([1, 1, 2, 5]) if kind == PatternKind.COIN else 1
    return [
        Cylinder(
            (x + sampler.gauss(0, 0.5), y, (index + 0.5) * height),
            _UP,
            radius,
            height,
            design_index,
        )
        for index in range(count)
    ]
