"""Places cards in a scene and labels their visible parts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from models.tensor_layouts import RANKS, SUITS, ObjectClass
from simulator.rendering.cards import JOKER, DeckDesign, render_card_back
from simulator.rendering.raster import create_solid_image, project_texture, resize_image
from training.synthesis.backgrounds import from_hsv
from training.synthesis.card_backs import random_back_pattern
from training.synthesis.card_faces import TrainingDeck, render_face
from training.synthesis.scenes import (
    BOX_SAMPLES,
    LIMIT_PX,
    SCENE_PX,
    CardLabel,
    IndexLabel,
    ObjectLabel,
    SceneCanvas,
)
from training.synthesis.typefaces import choose_one
from vision.crops import make_index_frame
from vision.geometry import (
    Array,
    compute_jacobian,
    similarity_matrix,
    transform_points,
    vector_length,
)

# The detector learns a card that is at least this visible. Backs are counted even if overlapped.
_MIN_VISIBLE_FRACTION = {ObjectClass.FACE: 0.65, ObjectClass.BACK: 0.4, ObjectClass.CUT_CARD: 0.55}
_DETECTED_LENGTHS_PX = 26, 170


def _label_indices(
    canvas: SceneCanvas, object_id: int, deck: TrainingDeck, card: str, to_px: Array
) -> None:
    design, scene = deck.design, canvas.scene
    height, index_top = design.index_height, design.index_top
    rank_box = BOX_SAMPLES * design.rank_size + index_top + [0, design.rank_size[1] / 2]
    suit_box = BOX_SAMPLES * design.suit_size + index_top + [0, height - design.suit_size[1] / 2]
    corner = np.divide(design.size, -2)
    points = np.array([index_top, index_top + np.array([0, height]), corner, corner + 1.8, (0, 0)])
    for signs in design.corners:
        top, bottom, corner_px, tip, centre_px = transform_points(to_px, points * signs)
        centre, size = (top + bottom) / 2, vector_length(bottom - top)
        offset_px = np.abs(centre - SCENE_PX / 2).max()
        if offset_px > SCENE_PX / 2 + size / 2:
            continue
        visible = min(
            canvas.get_visible_fraction(object_id, transform_points(to_px, box * signs))
            for box in (rank_box, suit_box)
        )
        ends = np.array([top, bottom])
        if visible >= 0.4:
            across = compute_jacobian(to_px, index_top * signs)[:, 0] * height * signs[1]
            frame = make_index_frame(top, bottom, across)
            glyph = JOKER if card == JOKER else deck.glyphs[card[0]]
            is_right_hand = signs[0] != signs[1]
            scene.indices.append(
                IndexLabel(card, glyph, frame, is_right_hand, visible, corner_px, centre_px)
            )
            if 10 <= size <= 64:
                scene.objects.append(ObjectLabel(ObjectClass.INDEX, centre, size, ends))
        elif (
            canvas.get_visible_fraction(object_id, tip[None])
            and 14 <= size <= 64
            and offset_px < SCENE_PX / 2 - size / 2
        ):
            scene.objects.append(ObjectLabel(ObjectClass.COVERED_INDEX, tip, size, ends))


def _label_card(
    canvas: SceneCanvas, object_id: int, object_class: ObjectClass, card: str, frame: Array
) -> None:
    visible = canvas.get_visible_fraction(object_id, transform_points(frame, BOX_SAMPLES))
    canvas.scene.cards.append(CardLabel(object_class, card, frame, visible))
    axes = compute_jacobian(frame @ similarity_matrix(scale=0.01), (0, 0)).T * 100
    size = float(np.sqrt(abs(np.linalg.det(axes)) * 88 / 63))
    low, high = _DETECTED_LENGTHS_PX
    if visible > _MIN_VISIBLE_FRACTION[object_class] and low <= size <= high:
        centre = transform_points(frame, (0, 0))
        canvas.scene.objects.append(ObjectLabel(object_class, centre, size, centre + axes))


def _random_arrangement(
    rng: np.random.Generator, design: DeckDesign, apart_probability: float
) -> list[Array]:
    """Return each card's transform, bottom card first: single, in a row, heaped, fanned, spread."""
    kind, u = rng.random(), rng.uniform
    if rng.random() < apart_probability:
        step = design.size[0] * u(0.6, 1.35)
        return [
            similarity_matrix((n * step + rng.normal(0, 2), rng.normal(0, 3)), rng.normal(0, 0.06))
            for n in range(choose_one(rng, [1, 1, 2, 2, 3, 5]))
        ]
    if kind < 0.22:
        return [
            similarity_matrix(rng.normal(0, 24, 2), rng.normal(0, 0.7))
            for _ in range(rng.integers(2, 5))
        ]
    index_width = design.size[0] / 2 + design.index_top[0] + design.rank_size[0] / 2
    step = index_width * (u(0.75, 1.4) if rng.random() < 0.5 else u(1.3, 3.5))
    placements, placement = [], np.eye(3)
    turn, drop = (u(0.03, 0.16), 0.0) if kind < 0.54 else (0.0, choose_one(rng, [0, 0, u(-12, 22)]))
    pivot = similarity_matrix(design.index_top)
    for _ in range(rng.integers(2, 9)):
        placements.append(
            placement @ similarity_matrix(rng.normal(0, 0.8, 2), rng.normal(0, 0.025))
        )
        slip = u(0.2, 0.6) * index_width if rng.random() < 0.09 else step * u(0.85, 1.25)
        move = similarity_matrix((slip, drop), turn * u(0.6, 1.4))
        placement = placement @ pivot @ move @ np.linalg.inv(pivot)
    return placements


def _random_card(deck: TrainingDeck, rng: np.random.Generator) -> str:
    if not deck.published_name and rng.random() < 0.025:
        return JOKER
    # Other languages differ only in their letters, so their decks show those more often.
    ranks = RANKS if deck.glyphs["J"] == "J" else RANKS + "JQKA" * 2
    return choose_one(rng, ranks) + choose_one(rng, SUITS)


def _place_group(
    canvas: SceneCanvas, deck: TrainingDeck, placements: Sequence[Array], is_face_down: bool
) -> None:
    rng, u, design = canvas.rng, canvas.rng.uniform, deck.design
    resolution = float(np.clip(canvas.px_per_mm * 1.35, 0.9, 5))
    shadow = rng.normal(0, 0.45 * canvas.px_per_mm, 2), u(0.4, 1) * canvas.px_per_mm, u(0.05, 0.5)
    if is_face_down:
        border_mm = choose_one(rng, [0, u(2, 6)])
        back = render_card_back(design, random_back_pattern(rng), border_mm, resolution)
    for placement in placements:
        to_px = canvas.camera.plane_homography() @ placement
        offset_px = np.abs(transform_points(to_px, (0, 0)) - SCENE_PX / 2).max()
        is_outside = offset_px > SCENE_PX / 2 + 0.7 * design.size[1] * canvas.px_per_mm
        if is_outside or not canvas.is_in_front(placement, design.size):
            continue
        card = _random_card(deck, rng)
        if placement is placements[-1] and rng.random() < 0.025:
            plastic = from_hsv(choose_one(rng, [0, 30, 55, 55, 130, 215]), u(0.7, 1), u(0.7, 1))
            pattern = create_solid_image((2, 2), plastic)
            texture = render_card_back(replace(design, paper=plastic), pattern, 0, resolution)
            object_class = ObjectClass.CUT_CARD
        elif is_face_down:
            object_class, texture = ObjectClass.BACK, back
        else:
            object_class, texture = ObjectClass.FACE, render_face(deck, card, resolution, rng)
        # A foreshortened card would alias unless its texture is reduced along that side.
        sides_px = np.linalg.norm(compute_jacobian(to_px, (0, 0)), axis=0) * design.size
        if np.any(1.8 * sides_px < texture.shape[1::-1]):
            texture = resize_image(texture, *np.minimum(1.3 * sides_px, texture.shape[1::-1]))
        sprite = project_texture(texture, design.size, to_px, LIMIT_PX, shadow)
        object_id, frame = canvas.paint_sprite(sprite), to_px @ np.diag([*design.size, 1])
        canvas.labellers.append(partial(_label_card, canvas, object_id, object_class, card, frame))
        if object_class == ObjectClass.FACE:
            canvas.labellers.append(partial(_label_indices, canvas, object_id, deck, card, to_px))


def place_cards(
    canvas: SceneCanvas,
    deck: TrainingDeck,
    group_count: int,
    face_down_probability: float,
    apart_probability: float = 0.3,
) -> None:
    """`apart_probability` is that of a group whose cards overlap little or not at all."""
    rng = canvas.rng
    for _ in range(group_count):
        is_face_down = rng.random() < face_down_probability
        placements = _random_arrangement(
            rng, deck.design, max(apart_probability, 0.6 * is_face_down)
        )
        # A large card rarely fits in the scene, so it is mostly placed by its index.
        is_by_index = not is_face_down and canvas.px_per_mm > 1.3 and rng.random() < 0.65
        anchor = choose_one(rng, placements) @ similarity_matrix(
            deck.design.index_top * is_by_index
        )
        group = similarity_matrix(canvas.random_position(45), rng.uniform(0, 2 * np.pi))
        group = group @ np.linalg.inv(anchor)
        _place_group(canvas, deck, [group @ each for each in placements], is_face_down)


def place_cards_in_boxes(canvas: SceneCanvas, deck: TrainingDeck, boxes: Sequence[Array]) -> None:
    """Put a card, face up or face down, on some of the printed boxes."""
    rng = canvas.rng
    for box in boxes:
        if rng.random() < 0.4:
            placement = box @ similarity_matrix(rng.normal(0, 5, 2), rng.normal(0, 0.1))
            _place_group(canvas, deck, [placement], rng.random() < 0.4)
