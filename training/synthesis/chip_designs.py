"""Random chip set designs."""

import cv2
import numpy as np

from models.tensor_layouts import CHIP_COLOURS, CHIP_HSV
from simulator.rendering.chips import FACE_PX, ChipDesign, EdgeSpot
from simulator.rendering.raster import (
    Colour,
    create_solid_image,
    draw_polyline,
    fill_polygon,
    resize_image,
    sample_arc,
)
from training.synthesis import assets
from training.synthesis.backgrounds import from_hsv, print_mask, random_colour, word_mask
from training.synthesis.typefaces import choose_one
from vision.geometry import Array, similarity_matrix, transform_points, unit_vector

COLOUR_WEIGHTS = np.array([3, 3.5, 3, 2.5, 3, 1.5, 1, 1.3, 1, 0.5, 0.5])


def _chip_colour(name: str, rng: np.random.Generator) -> Colour:
    if name == "white" and rng.random() < 0.25:
        return from_hsv(rng.uniform(40, 62), rng.uniform(0.08, 0.22), rng.uniform(0.85, 1))  # ivory
    return from_hsv(*(rng.uniform(*span) for span in CHIP_HSV[name]))


def _random_spots(
    style: int, main: Colour, accent: Colour, rng: np.random.Generator
) -> tuple[EdgeSpot, ...]:
    width, depth = rng.uniform(0.18, 0.5), rng.uniform(0.12, 0.26)
    third = width / 3
    return [
        (EdgeSpot(0, width, main, depth),),
        (EdgeSpot(0, width, main, depth, rng.uniform(0.5, 0.9)),),
        (EdgeSpot(0, third, main, depth), EdgeSpot(2 * third, width, main, depth)),
        (EdgeSpot(0, width, main, depth), EdgeSpot(third, 2 * third, accent, depth)),
        (EdgeSpot(0, width * 0.7, main, depth), EdgeSpot(0.6, 0.68, accent, depth * 0.7)),
        (EdgeSpot(0, width * 0.7, main, 0.03),),
        (),
    ][style]


def _random_inlay(
    body: Colour, spot: Colour, repeats: int, ringed: bool, rng: np.random.Generator
) -> Array:
    """The face's print: a ring of dice, suits or dashes, and perhaps a label."""
    u, middle = rng.uniform, FACE_PX / 2
    face = create_solid_image((FACE_PX, FACE_PX), body)
    if ringed:
        mark = choose_one(
            rng,
            [
                word_mask(rng, u(8, 13), choose_one(rng, "♠♦♣♥■●●")),
                np.kron(rng.random((3, 3)) < 0.6, np.pad(np.full((3, 3), 255), (0, 1))).astype(
                    np.uint8
                ),
            ],
        )
        reach, shift = middle * u(0.76, 0.86), choose_one(rng, [0.18, 0.68, 0.68])
        for repeat in range(repeats):
            print_mask(
                face,
                mark,
                spot,
                *(middle + reach * unit_vector(2 * np.pi * (repeat + shift) / repeats)),
            )
    radius = middle * u(0.45, 0.72)
    groove = (
        from_hsv(0, 0, 0.1)
        if rng.random() < 0.2
        else (body[0] * 0.75, body[1] * 0.75, body[2] * 0.75)
    )
    draw_polyline(face, sample_arc(middle, middle, radius, radius), groove, 1)
    if rng.random() < 0.55:
        dashes, share = choose_one(rng, [repeats, 2 * repeats]), u(0.4, 1)
        for dash in range(dashes):
            draw_polyline(
                face,
                sample_arc(
                    middle,
                    middle,
                    radius + 2,
                    radius + 2,
                    360 * dash / dashes,
                    360 * (dash + share) / dashes,
                ),
                spot,
                2,
            )
    if rng.random() < 0.55:
        label = choose_one(
            rng,
            [
                from_hsv(45, u(0, 0.2), u(0.6, 1)),
                from_hsv(45, u(0, 0.2), u(0.8, 1)),
                random_colour(rng),
                body,
            ],
        )
        fill_polygon(face, sample_arc(middle, middle, radius - 2, radius - 2), label)
        if rng.random() < 0.35:
            disc = np.zeros(face.shape[:2], np.uint8)
            fill_polygon(disc, sample_arc(middle, middle, radius - 6, radius - 6), 255)
            art = resize_image(
                assets.load_court_image(choose_one(rng, assets.PUBLISHED_DECKS), "Ks"),
                FACE_PX,
                FACE_PX,
            )
            face = cv2.copyTo(cv2.addWeighted(art, 0.5, face, 0.5, 0), disc, face)
        ink = choose_one(rng, [(25, 25, 25), body, spot, random_colour(rng)])
        word = choose_one(
            rng, ["1", "5", "$5", "25", "10", "100", "500", "♠", "♥", "♣", "♦", "A", "K"]
        )
        print_mask(
            face,
            word_mask(rng, radius * u(0.4, 1.5 / max(1.5, len(word))), word),
            ink,
            middle,
            middle,
        )
        if rng.random() < 0.6:
            for n in range(10):
                where = transform_points(
                    similarity_matrix((middle, middle), n * np.pi / 5), (radius * 0.75, 0)
                )
                print_mask(
                    face, word_mask(rng, radius * 0.2, choose_one(rng, "♠♦CASINO")), ink, *where
                )
    alpha = np.where(cv2.absdiff(face, create_solid_image(face.shape, body)).any(2), 255, 0).astype(
        np.uint8
    )
    return cv2.merge([face, alpha])


def random_chip_set(rng: np.random.Generator) -> list[ChipDesign]:
    """One to four denominations of one make."""
    names = rng.choice(
        CHIP_COLOURS,
        choose_one(rng, [1, 2, 3, 4]),
        False,
        COLOUR_WEIGHTS / COLOUR_WEIGHTS.sum(),
    )
    style, repeats = (
        choose_one(rng, [0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 3, 4, 4, 5, 6, 6]),
        choose_one(rng, [3, 4, 6, 6, 6, 8, 8, 12]),
    )
    diameter, thickness = choose_one(rng, [39.0, 39.0, 40.0, 43.0]), rng.triangular(2.2, 3.3, 3.9)
    white_spots = rng.random() < 0.65
    designs = []
    for name in names.tolist():
        others = [other for other in CHIP_COLOURS if other != name]
        plain = "white" if name != "white" else choose_one(rng, ["blue", "blue", "black", "red"])
        body, accent = _chip_colour(name, rng), _chip_colour(choose_one(rng, others), rng)
        spot = _chip_colour(plain if white_spots else choose_one(rng, others), rng)
        spots = _random_spots(style, spot, accent, rng)
        # A disc with no marks at its rim could be anything.
        inlay = _random_inlay(body, spot, repeats, style >= 5 or rng.random() < 0.7, rng)
        designs.append(ChipDesign(name, body, repeats, spots, inlay, diameter, thickness))
    return designs
