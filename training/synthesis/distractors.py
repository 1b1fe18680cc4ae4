"""Things on a table that are neither cards nor chips: its printed layout, and other objects."""

import cv2
import numpy as np

from simulator.rendering.chips import FACE_PX, ChipDesign, ChipLight, draw_stack, stack_chips
from simulator.rendering.raster import (
    Colour,
    create_solid_image,
    draw_polyline,
    fill_polygon,
    project_texture,
    resize_image,
    sample_arc,
)
from training.synthesis import assets
from training.synthesis.backgrounds import from_hsv, print_mask, random_colour, word_mask
from training.synthesis.scenes import LIMIT_PX, SceneCanvas
from training.synthesis.typefaces import choose_one
from vision.geometry import Array, rectangle_corners, similarity_matrix, transform_points

_NO_SHADOW = np.zeros(2), 0.0, 0.0
_BUTTON_TEXTS = (
    "DEALER", "DEALER", "BIG BLIND", "SMALL BLIND", "LITTLE BLIND", "ALL IN", "ON", "OFF", "KILL",
    "BANKER", "PLAYER", "NO BET", "BUY", "MISSED BLIND", "YOUR TURN",
)  # fmt: skip


def _random_ink(rng: np.random.Generator) -> Colour:
    white, gold = (225, 232, 235), (90, 195, 225)
    return choose_one(rng, [white, white, white, gold, gold, (25, 25, 25), random_colour(rng)])


def _print_emblem(canvas: SceneCanvas, to_px: Array, width_mm: float) -> None:
    """Print a suit symbol, a word or a logo on the felt."""
    rng = canvas.rng
    if rng.random() < 0.25:
        texture = choose_one(rng, assets.load_objects())
    else:
        mask = word_mask(rng, 40, choose_one(rng, "♠♥♣♦") if rng.random() < 0.5 else None)
        ink = choose_one(rng, [(35, 30, 30), (40, 35, 190), _random_ink(rng)])
        texture = cv2.merge([create_solid_image(mask.shape, ink), mask])
    size_mm = np.multiply(texture.shape[1::-1], width_mm / max(texture.shape[:2]))
    texture = resize_image(texture, *np.minimum(size_mm * canvas.px_per_mm * 1.3, 200))
    project_texture(texture, tuple(size_mm), to_px, LIMIT_PX, _NO_SHADOW).draw_onto(canvas.image)


def print_layout(canvas: SceneCanvas) -> list[Array]:
    """Print a row of card boxes or betting circles. Return each one's transform to the table."""
    rng, u = canvas.rng, canvas.rng.uniform
    is_round, ink = rng.random() < 0.3, _random_ink(rng)
    width, height = np.array([63, 88]) * u(0.9, 1.3) * (1, u(0.9, 1.05))
    height = width if is_round else height
    outline = sample_arc(0, 0, width / 2, height / 2, power=2 if is_round else u(8, 40))
    if not is_round and rng.random() < 0.5:
        outline = rectangle_corners(width, height)[[0, 1, 2, 3, 0]]
    line_px, is_double = u(0.8, 4) * canvas.px_per_mm, rng.random() < 0.2
    tint, has_emblem = u(0.6, 1.4) if rng.random() < 0.12 else None, rng.random() < 0.55
    step = similarity_matrix((width * u(1.05, 1.6), 0), rng.normal(0, 0.12))
    placement = similarity_matrix(canvas.random_position(30), u(0, 7)) @ np.linalg.inv(step)
    placements = []
    for _ in range(rng.integers(2, 6)):
        if canvas.is_in_front(placement, (width, height)):
            to_px = canvas.camera.plane_homography() @ placement
            if tint:
                blue, green, red = canvas.image[::32, ::32].mean((0, 1)) * tint
                fill_polygon(canvas.image, transform_points(to_px, outline), (blue, green, red))
            for scale in (1, 0.86)[: 1 + is_double]:
                draw_polyline(canvas.image, transform_points(to_px, outline * scale), ink, line_px)
            if has_emblem:
                _print_emblem(canvas, to_px, width * u(0.4, 0.85))
            canvas.add_distractor(to_px, (width, width * 1.4 if is_round else height))
            placements.append(placement)
        placement = placement @ step
    return placements


def _draw_slab(rng: np.random.Generator) -> tuple[Array, tuple[float, float]]:
    """Return the BGRA texture and size of a phone, a note, a vent or a cigarette box."""
    u, kind = rng.uniform, rng.random()
    size = u(50, 80), u(110, 165)
    if kind < 0.35:
        image = create_solid_image((96, 48), from_hsv(u(0, 360), u(0, 0.3), u(0.02, 0.2)))
        cv2.rectangle(image, (0, 0), (47, 95), random_colour(rng), int(rng.integers(1, 4)))
    elif kind < 0.6:
        size = u(50, 110), u(60, 130)
        image = create_solid_image((96, 64), from_hsv(50, u(0, 0.15), u(0.75, 1)))
        for y in range(10, 90, int(rng.integers(8, 30))):
            print_mask(image, word_mask(rng, u(3, 7), "INSURANCE"), (60, 50, 50), u(25, 40), y)
    elif kind < 0.8:
        size = u(70, 120), u(120, 200)
        image = create_solid_image((96, 64), (u(10, 70),) * 3)
        image[:: rng.integers(5, 18)] = u(0, 150)
    else:
        photo = choose_one(rng, assets.load_photographs())
        left, top = rng.integers(0, 300, 2).tolist()
        image = photo[top : top + 288 : 3, left : left + 192 : 3].copy()
    alpha: Array = np.zeros(image.shape[:2], np.uint8)
    half_size = alpha.shape[1] / 2, alpha.shape[0] / 2
    fill_polygon(alpha, sample_arc(*half_size, *half_size, power=u(8, 40)), 255)
    return cv2.merge([image, alpha]), size


def place_objects(canvas: SceneCanvas, count: int) -> None:
    """Lay photographed objects, coins and card-sized slabs on the table."""
    rng, u = canvas.rng, canvas.rng.uniform
    for _ in range(count):
        kind = rng.random()
        if kind < 0.25:
            texture, size = _draw_slab(rng)
        else:
            is_coin = kind < 0.35
            texture = choose_one(rng, assets.load_coins() if is_coin else assets.load_objects())
            extent_mm = u(18, 32) if is_coin else u(30, 190) / canvas.px_per_mm
            scale = extent_mm / max(texture.shape[:2])
            size = texture.shape[1] * scale, texture.shape[0] * scale
            if (shrink := 1.3 * scale * canvas.px_per_mm) < 1:
                texture = resize_image(texture, *np.multiply(texture.shape[1::-1], shrink))
        placement = similarity_matrix(canvas.random_position(), u(0, 7))
        if canvas.is_in_front(placement, size):
            to_px = canvas.camera.plane_homography() @ placement
            shadow = rng.normal(0, 2, 2), u(1, 4), u(0, 0.5)
            canvas.paint_sprite(project_texture(texture, size, to_px, LIMIT_PX, shadow))
            canvas.add_distractor(to_px, size)


def place_button(canvas: SceneCanvas) -> None:
    """Stand a dealer button or a lammer on the table: a lettered disc without edge spots."""
    rng, u = canvas.rng, canvas.rng.uniform
    white, yellow = from_hsv(45, u(0, 0.15), u(0.85, 1)), from_hsv(u(40, 58), u(0.6, 1), u(0.8, 1))
    blue = from_hsv(u(210, 270), u(0.6, 1), u(0.4, 0.8))
    body = choose_one(rng, [white, white, yellow, blue, random_colour(rng)])
    ink = (25, 25, 25) if np.mean(body) > 110 else (240, 240, 240)
    mask, lines = np.zeros((FACE_PX, FACE_PX, 3), np.uint8), choose_one(rng, _BUTTON_TEXTS).split()
    height, middle = u(20, 32), FACE_PX / 2
    for number, line in enumerate(lines):
        text = word_mask(rng, height, line)
        text = resize_image(text, min(text.shape[1], u(80, 108) - 8 * len(lines)), height)
        y = middle + 1.2 * height * (number - (len(lines) - 1) / 2)
        print_mask(mask, text, (255, 255, 255), middle, y)
    if rng.random() < 0.35:
        draw_polyline(mask, sample_arc(middle, middle, 57, 57), (255, 255, 255), 2)
    inlay = cv2.merge([create_solid_image(mask.shape, ink), mask[..., 0].copy()])
    design = ChipDesign("", body, 1, (), inlay, u(32, 70), u(3, 9))
    position = canvas.random_position()
    if canvas.is_in_front(similarity_matrix(position), (100, 100)):
        button = stack_chips([design], position, rng, 0)
        canvas.paint_sprite(draw_stack(button, canvas.camera, ChipLight(seam=0), LIMIT_PX))
