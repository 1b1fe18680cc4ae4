"""Places chip stacks in a scene and labels their visible parts."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from models.tensor_layouts import ObjectClass
from simulator.rendering.chips import ChipDesign, ChipLight, PlacedChip, draw_stack, stack_chips
from simulator.rendering.raster import draw_polyline, fill_polygon, sample_arc, to_three_channels
from training.synthesis.backgrounds import random_colour
from training.synthesis.scenes import (
    BOX_SAMPLES,
    LIMIT_PX,
    SCENE_PX,
    ObjectLabel,
    SceneCanvas,
)
from training.synthesis.typefaces import choose_one
from vision.geometry import Array, similarity_matrix, unit_vector, vector_length

_RIM = sample_arc(0, 0, 1, 1)[:-1]
# Ranges of the offset between a chip and the one under it; each stack uses one.
_OFFSET_RANGES_MM = (0.03, 0.3), (0.1, 0.7), (0.1, 0.7), (0.5, 1.5)


@dataclass(frozen=True)
class StackingParameters:
    """Probabilities and offsets that describe how one scene's chips are stacked."""

    single_probability: float
    tall_probability: float
    change_probability: float  # that a chip differs from the one under it
    has_rings: bool = False
    lean_probability: float = 0.25


def _label_stack(canvas: SceneCanvas, object_id: int, chips: list[PlacedChip]) -> None:
    camera, last = canvas.camera, chips[-1]
    radius = last.design.diameter_mm / 2
    face = camera.project_points(BOX_SAMPLES * 1.8 * radius + last.centre_mm, last.top_mm)
    rim = camera.project_points(_RIM * radius + last.centre_mm, last.top_mm)
    diameter = float(np.ptp(rim[:, 0]))
    if canvas.get_visible_fraction(object_id, face) >= 0.25 and 18 <= diameter <= 104:
        top = camera.project_points(last.centre_mm, last.top_mm)
        ends = np.array([top, camera.project_points(chips[0].centre_mm)])
        canvas.scene.objects.append(ObjectLabel(ObjectClass.STACK, top, diameter, ends))


def _random_light(rng: np.random.Generator) -> ChipLight:
    u = rng.uniform
    return ChipLight(
        azimuth_rad=u(-0.5, 3.6) if rng.random() < 0.8 else u(0, 7),
        side=u(0.55, 1) if rng.random() < 0.8 else u(0.35, 1.1),
        relief=u(0, 0.55),
        seam=u(0, 0.2) if rng.random() < 0.25 else u(0.15, 0.9),
        seam_width=u(0.05, 0.27),
        sheen=u(0, 1) ** 2 * 24,
        shadow=u(0.1, 0.75),
        bevel=choose_one(rng, [0, 0, u(0, 25), u(0, 55)]),
        overhang=choose_one(rng, [0, u(0.2, 0.85), u(0.2, 0.85)]),
        glare=choose_one(rng, [0, 0, u(0, 15), u(0, 50)]),
    )


def _build_stack(
    designs: list[ChipDesign],
    height: int,
    where: Array,
    stacking: StackingParameters,
    rng: np.random.Generator,
) -> list[PlacedChip]:
    kinds, u = [choose_one(rng, designs)], rng.uniform
    while len(kinds) < height:
        kinds.append(
            choose_one(rng, designs) if rng.random() < stacking.change_probability else kinds[-1]
        )
    chips = stack_chips(kinds, where, rng, u(*choose_one(rng, _OFFSET_RANGES_MM)))
    lean = (
        unit_vector(u(0, 7))
        * u(0, min(1.3, 11 / height))
        * (rng.random() < stacking.lean_probability)
    )
    # One stack set down on another seldom lands squarely.
    joint, jut = rng.integers(1, height + 1), rng.normal(0, 2.2, 2) * (rng.random() < 0.15)
    # Edges take the colour of the room, and those near the table get less light.
    real = rng.random() < 0.65
    hue, gloom, grime = np.exp(rng.normal(0, 0.07, 3)), u(0, 0.7) * rng.random(), u(0, 0.09)
    aligned, built = rng.random() < 0.08, []
    for n, chip in enumerate(chips):
        shade = (1 - gloom * np.exp(-n / 2.5)) * np.exp(rng.normal(0, grime))
        blue, green, red = hue * shade if real else (1, 1, 1)
        built.append(
            replace(
                chip,
                centre_mm=chip.centre_mm + n * lean + jut * (n >= joint),
                rotation_rad=chips[0].rotation_rad + rng.normal(0, 0.1)
                if aligned
                else chip.rotation_rad,
                edge_tint=(blue, green, red),
            )
        )
    return built


def _draw_shadows(canvas: SceneCanvas, stacks: list[list[PlacedChip]], light: ChipLight) -> None:
    """Draw the stacks' contact shadows, cast shadows and reflections."""
    rng, u, camera = canvas.rng, canvas.rng.uniform, canvas.camera
    if rng.random() < 0.08:
        for chips in stacks:
            under = [replace(chip, base_mm=-chip.top_mm) for chip in chips[2::-1]]
            sprite = draw_stack(under, camera, replace(light, shadow=0), LIMIT_PX)
            alpha = cv2.convertScaleAbs(sprite.alpha, alpha=u(0.05, 0.2))
            replace(sprite, colour=cv2.blur(sprite.colour, (5, 7)), alpha=alpha).draw_onto(
                canvas.image
            )
    contact = np.zeros(2), u(1, 1.13), u(0.3, 2), u(0.2, 0.85)
    thrown = unit_vector(u(0, 7)) * u(0.2, 1.3), u(0.95, 1.1), u(0.4, 5), u(0.1, 0.65)
    for slant, grown, softness_mm, depth in (contact, thrown):
        if rng.random() < 0.45:
            continue
        mask = np.zeros(LIMIT_PX, np.uint8)
        for chips in stacks:
            rim = _RIM * chips[0].design.diameter_mm / 2 * grown + chips[0].centre_mm
            reach = camera.project_points(np.vstack([rim, rim + slant * min(chips[-1].top_mm, 25)]))
            fill_polygon(mask, cv2.convexHull(reach.clip(-999, 999).astype(np.float32))[:, 0], 255)
        side = 1 + 2 * round(softness_mm * canvas.px_per_mm)
        shade = 255 - cv2.convertScaleAbs(cv2.blur(mask, (side, side)), alpha=depth)
        canvas.image[:] = cv2.multiply(canvas.image, to_three_channels(shade), scale=1 / 255)


def _fits_in_image(canvas: SceneCanvas, where: Array, height_mm: float, radius_mm: float) -> bool:
    rim = _RIM[::4] * radius_mm + where
    reach = np.vstack(
        [canvas.camera.project_points(rim), canvas.camera.project_points(rim, height_mm)]
    )
    return bool(np.all((reach > 0) & (reach < SCENE_PX - 3)))


def _choose_position(canvas: SceneCanvas, height_mm: float, radius_mm: float) -> Array:
    """Choose a position at which the whole stack is in the image, if one is found."""
    for _ in range(8):
        where = canvas.random_position(radius_mm * canvas.px_per_mm * 0.6)
        if _fits_in_image(canvas, where, height_mm, radius_mm):
            break
    return where


def place_stacks(
    canvas: SceneCanvas, designs: list[ChipDesign], count: int, stacking: StackingParameters
) -> None:
    rng, u, diameter = canvas.rng, canvas.rng.uniform, designs[0].diameter_mm
    stacks: list[list[PlacedChip]] = []
    stride = (
        diameter * u(0.42, 0.85) * unit_vector(choose_one(rng, [0, np.pi]) + rng.normal(0, 0.5))
    )
    splashed = stacking.single_probability > 0.5 and rng.random() < 0.7
    for _ in range(count):
        lone, tall = (
            rng.random() < stacking.single_probability,
            rng.random() < stacking.tall_probability,
        )
        height = 1 if lone else int(rng.integers(6, 23) if tall else rng.integers(2, 7))
        height_mm = height * designs[0].thickness_mm
        where = _choose_position(canvas, height_mm, diameter / 2)
        if stacks and rng.random() < (0.7 if lone else 0.55):
            aside = choose_one(rng, [0, np.pi]) + rng.normal(
                0, 2 if lone else choose_one(rng, [0.4, 0.9])
            )
            reach = diameter * (u(0.4, 1.2) if lone else u(1.01, 1.3))
            where = choose_one(rng, stacks)[0].centre_mm + reach * unit_vector(aside)
        if stacks and splashed and rng.random() < 0.75:
            where = stacks[-1][0].centre_mm + stride + rng.normal(0, 1.5, 2)
        touched = [
            stack for stack in stacks if vector_length(stack[0].centre_mm - where) < diameter
        ]
        may_overlap = lone and all(
            len(s) == 1 and vector_length(s[0].centre_mm - where) > diameter * 0.38 for s in touched
        )
        depth_mm = (canvas.camera.plane_homography() @ np.append(where, 1))[2]
        if (touched and not may_overlap) or depth_mm < 0.6 * canvas.camera.plane_homography()[2, 2]:
            continue
        lift = min(max(stack[0].base_mm for stack in touched) + u(0.5, 3.6), 5) if touched else 0
        chips = _build_stack(designs, height, where, stacking, rng)
        stacks.append([replace(chip, base_mm=chip.base_mm + lift) for chip in chips])
    for chips in stacks[:3] if stacking.has_rings else ():
        radius = u(26, 55)
        x, y = chips[0].centre_mm + rng.normal(0, 11, 2)
        ring = sample_arc(x, y, radius, radius, power=choose_one(rng, [2, 2, 2, 8]))
        ink = choose_one(rng, [(235, 240, 240), (90, 200, 225), random_colour(rng)])
        width_px = u(1, 3.5) * canvas.px_per_mm * 0.8
        draw_polyline(canvas.image, canvas.camera.project_points(ring), ink, width_px)
    _draw_stacks(canvas, stacks, diameter)


def place_splay(canvas: SceneCanvas, designs: list[ChipDesign]) -> None:
    """Lay a row of single chips, each overlapping the one before."""
    rng, diameter = canvas.rng, designs[0].diameter_mm
    step = diameter * rng.uniform(0.25, 0.7) * unit_vector(rng.uniform(0, 7))
    count, design, stacks = int(rng.integers(3, 8)), choose_one(rng, designs), []
    start = canvas.random_position(70) - step * count / 2
    for number in range(count):
        position = start + number * step + rng.normal(0, 1.2, 2)
        if canvas.is_in_front(similarity_matrix(position), (2 * diameter, 2 * diameter)):
            design = choose_one(rng, designs) if rng.random() < 0.2 else design
            [chip] = stack_chips([design], position, rng, 0)
            stacks.append([replace(chip, base_mm=1.1 * number)])
    _draw_stacks(canvas, stacks, diameter)


def _draw_stacks(canvas: SceneCanvas, stacks: list[list[PlacedChip]], diameter: float) -> None:
    light, u, eye = _random_light(canvas.rng), canvas.rng.uniform, canvas.camera.position_mm[:2]
    _draw_shadows(canvas, stacks, light)
    for chips in sorted(
        stacks, key=lambda s: 30 * s[0].base_mm - vector_length(s[0].centre_mm - eye)
    ):
        sprite = draw_stack(chips, canvas.camera, light, LIMIT_PX)
        # A chip under another lies in its shade.
        under = any(
            s[0].base_mm > chips[0].base_mm
            and vector_length(s[0].centre_mm - chips[0].centre_mm) < diameter
            for s in stacks
        )
        shaded = cv2.convertScaleAbs(sprite.colour, alpha=min(1, u(0.65, 1.15)) if under else 1)
        object_id = canvas.paint_sprite(replace(sprite, colour=shaded))
        canvas.labellers.append(partial(_label_stack, canvas, object_id, chips))
