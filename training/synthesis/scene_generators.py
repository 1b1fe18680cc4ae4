"""Scene generators, each with its own range of sizes, angles and sharpness."""

import numpy as np

from training.synthesis.backgrounds import (
    print_page,
    printed_felt,
    random_felt_colour,
    scatter_clutter,
)
from training.synthesis.card_placement import place_cards, place_cards_in_boxes
from training.synthesis.chip_designs import random_chip_set
from training.synthesis.chip_placement import StackingParameters, place_splay, place_stacks
from training.synthesis.deck_designs import random_deck
from training.synthesis.distractors import place_button, place_objects, print_layout
from training.synthesis.scenes import SCENE_PX, SceneCanvas, TrainingScene
from training.synthesis.typefaces import choose_one


def _draw_log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _create_card_canvas(rng: np.random.Generator, px_per_mm: float) -> SceneCanvas:
    """`px_per_mm` is the geometric mean over directions on the table."""
    elevation = rng.uniform(*choose_one(rng, [(50, 90)] * 6 + [(26, 50)] * 3 + [(14, 28)]))
    roll = rng.uniform(0, 7) if rng.random() < 0.5 else rng.normal(0, 0.1)
    canvas = SceneCanvas(rng, px_per_mm / np.sin(np.radians(elevation)) ** 0.5, elevation, roll)
    if rng.random() < 0.1:
        print_page(canvas.image, rng)
    if rng.random() < 0.25:
        place_objects(canvas, int(rng.integers(1, 4)))
    return canvas


def generate_index_scene(rng: np.random.Generator) -> TrainingScene:
    """Cards at the sizes at which their indices are read."""
    deck = random_deck(rng)
    index_px = _draw_log_uniform(
        rng, *choose_one(rng, [(13, 48)] * 6 + [(24, 62)] * 3 + [(48, 100)])
    )
    canvas = _create_card_canvas(rng, index_px / deck.design.index_height)
    place_cards(canvas, deck, int(rng.integers(2, 4)), 0.2 if canvas.px_per_mm < 1.6 else 0.05)
    if rng.random() < 0.06 and canvas.px_per_mm < 2.5:
        place_stacks(canvas, random_chip_set(rng), 2, StackingParameters(0.6, 0.3, 0.2))
    return canvas.finish_scene(index_px / choose_one(rng, [16, 26, 26, 36]))


def generate_whole_card_scene(rng: np.random.Generator) -> TrainingScene:
    """Cards that are small or blurred, face up and face down, often on a printed layout."""
    deck, length_px = random_deck(rng), _draw_log_uniform(rng, 30, 150)
    canvas = _create_card_canvas(rng, length_px / 88)
    if has_layout := rng.random() < 0.45:
        if rng.random() < 0.7:
            canvas.image[:] = printed_felt(random_felt_colour(rng), SCENE_PX, rng)
        place_cards_in_boxes(canvas, deck, print_layout(canvas))
    group_count = int(rng.integers(1, 4)) + (length_px < 90) + (length_px < 55) - 2 * has_layout
    place_cards(canvas, deck, group_count, 0.27, 0.75)
    if rng.random() < 0.08:
        place_button(canvas)
    if rng.random() < 0.08:
        place_stacks(canvas, random_chip_set(rng), 3, StackingParameters(0.6, 0.2, 0.2))
    return canvas.finish_scene(length_px / choose_one(rng, [42, 60, 100]))


def generate_table_card_scene(rng: np.random.Generator) -> TrainingScene:
    """Hands on felt under a fixed camera, as captured or rectified."""
    deck, index_px = random_deck(rng), _draw_log_uniform(rng, 14, 44)
    elevation = choose_one(rng, [rng.uniform(28, 90), 90])
    px_per_mm = index_px / deck.design.index_height / np.sin(np.radians(elevation)) ** 0.7
    felt = printed_felt(random_felt_colour(rng), SCENE_PX, rng)
    canvas = SceneCanvas(rng, px_per_mm, elevation, rng.uniform(0, 7), None, 0, felt)
    if rng.random() < 0.4:
        print_layout(canvas)
    place_cards(canvas, deck, int(rng.integers(1, 3)), 0.15, 0.2)
    return canvas.finish_scene(max(1, index_px / 18), is_fixed_camera=True)


def _place_chips(canvas: SceneCanvas, count: int, stacking: StackingParameters) -> None:
    designs, rng = random_chip_set(canvas.rng), canvas.rng
    if rng.random() < 0.2:
        place_button(canvas)
    if rng.random() < 0.15:
        place_objects(canvas, 2)
    if rng.random() < 0.2:
        place_splay(canvas, designs)
    else:
        place_stacks(canvas, designs, count, stacking)


def generate_chip_scene(rng: np.random.Generator) -> TrainingScene:
    """Chips from any angle and distance, on any surface."""
    is_overhead = rng.random() < 0.3
    diameter_px = _draw_log_uniform(rng, *((22, 90) if rng.random() < 0.93 else (110, 220)))
    elevation = rng.uniform(62, 90) if is_overhead else rng.triangular(3, 35, 65)
    roll = rng.uniform(0, 7) if rng.random() < 0.08 else rng.normal(0, 0.09)
    distance_mm = _draw_log_uniform(rng, 105, 650) if diameter_px > 48 else None
    canvas = SceneCanvas(rng, diameter_px / 39, elevation, roll, distance_mm, 0.45)
    if rng.random() < 0.12:
        scatter_clutter(canvas.image, rng)
    if rng.random() < 0.15 and elevation > 20:
        place_cards(canvas, random_deck(rng), 1, 0.35)
    single_probability = 0.9 if is_overhead else choose_one(rng, [0.12, 0.12, 0.7])
    stacking = StackingParameters(single_probability, 0.4, choose_one(rng, [0, 0, 0.2, 0.6]))
    _place_chips(canvas, int(rng.integers(1, 7 if diameter_px < 100 else 3)), stacking)
    return canvas.finish_scene(diameter_px / choose_one(rng, [40, 60, 120]))


def generate_table_chip_scene(rng: np.random.Generator) -> TrainingScene:
    """Wagers on a printed felt, under a fixed camera."""
    felt = printed_felt(random_felt_colour(rng), SCENE_PX, rng)
    view = rng.uniform(0.9, 2), rng.triangular(16, 42, 75), rng.normal(0, 0.04)
    canvas = SceneCanvas(rng, *view, rng.uniform(700, 2500), 0, felt)
    if rng.random() < 0.3:
        print_layout(canvas)
    single_probability = choose_one(rng, [0.1, 0.1, 0.1, 0.9])
    stacking = StackingParameters(single_probability, 0.45, rng.random(), True, 0.5)
    _place_chips(canvas, int(rng.integers(2, 6)), stacking)
    return canvas.finish_scene(1.15, is_fixed_camera=rng.random() < 0.6)


def generate_clutter_scene(rng: np.random.Generator) -> TrainingScene:
    """Clutter with no cards or chips."""
    canvas = _create_card_canvas(rng, _draw_log_uniform(rng, 0.4, 2))
    if rng.random() < 0.5:
        scatter_clutter(canvas.image, rng)
    if rng.random() < 0.25:
        print_layout(canvas)
    place_objects(canvas, int(rng.integers(1, 7)))
    return canvas.finish_scene(1.5)
