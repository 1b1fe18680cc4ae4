"""`feltsight read`."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from engine.errors import InputError
from vision.geometry import Array, rectangle_corners, transform_points
from vision.image_reader import ImageReading, read_image
from vision.video.frame import load_photo, save_image

_SURE, _UNSURE, _OTHER = (90, 200, 60), (20, 170, 255), (230, 160, 60)


def _format_chips(chips: Sequence[str]) -> str:
    return " + ".join(f"{len(list(run))} {colour}" for colour, run in itertools.groupby(chips))


def _to_record(name: str, reading: ImageReading) -> dict[str, Any]:
    return {
        "image": name,
        "cards": [
            {
                "card": card.card,
                "sure": card.is_confident,
                "joker": card.card is None,
                "at_px": card.position.round().astype(int).tolist(),
            }
            for card in reading.cards
        ],
        "stacks": [
            {
                "chips": list(stack.chips),
                "sure": stack.sure,
                "at_px": stack.top.round().astype(int).tolist(),
            }
            for stack in reading.stacks
        ],
        "face_down": len(reading.backs),
        "cut_cards": len(reading.cut_cards),
        "needs_spreading": bool(reading.covered),
    }


def _describe_reading(name: str, reading: ImageReading) -> str:
    parts = {
        "cards": " ".join(
            card.card + "?" * (not card.is_confident) if card.card else "joker"
            for card in reading.cards
        ),
        "chips": ", ".join(
            _format_chips(stack.chips) + "?" * (not stack.sure) for stack in reading.stacks
        ),
        "face down": len(reading.backs),
        "cut cards": len(reading.cut_cards),
        "note": "a card's index is covered; spread the cards" * bool(reading.covered),
    }
    return "\n".join(
        [
            name,
            *(
                [f"  {key}: {value}" for key, value in parts.items() if value]
                or ["  no cards or chips"]
            ),
        ]
    )


def _draw_annotations(image: Array, reading: ImageReading) -> Array:
    marks = [
        (
            transform_points(card.index_frame, rectangle_corners(0.65, 1.2)),
            card.card or "joker",
            _SURE if card.is_confident else _UNSURE,
        )
        for card in reading.cards
    ]
    marks += [
        (stack.outline, _format_chips(stack.chips), _SURE if stack.sure else _UNSURE)
        for stack in reading.stacks
    ]
    for detections, text, colour in (
        (reading.backs, "face down", _OTHER),
        (reading.cut_cards, "cut card", _OTHER),
        (reading.covered, "covered", _UNSURE),
    ):
        marks += [
            (
                rectangle_corners(detection.size_px / 2, detection.size_px / 2)
                + detection.centre_px,
                text,
                colour,
            )
            for detection in detections
        ]
    size, font = max(13, max(image.shape) // 80), cv2.FontFace("sans")
    for outline, text, colour in marks:
        points = outline.round().astype(np.int32)
        cv2.polylines(image, [points], True, colour, max(1, size // 9), cv2.LINE_AA)
        caption, (x, y) = text + "?" * (colour == _UNSURE), points.min(0).tolist()
        origin = x, max(size, y - 4)
        cv2.rectangle(
            image, cv2.getTextSize(image.shape[1::-1], caption, origin, font, size, 600), colour, -1
        )
        cv2.putText(image, caption, origin, (0, 0, 0), font, size, 600)
    return image


def run_read(photos: Sequence[str], annotate: Path | None, as_json: bool) -> None:
    """A photo that cannot be opened is reported at the end, and does not stop the others."""
    errors = []
    for name in photos:
        try:
            image = load_photo(Path(name))
        except InputError as error:
            errors.append(str(error))
            continue
        reading = read_image(image)
        print(
            json.dumps(_to_record(name, reading)) if as_json else _describe_reading(name, reading),
            flush=True,
        )
        if annotate:
            save_image(annotate, f"{Path(name).stem}-read", _draw_annotations(image, reading))
    if errors:
        raise InputError("\n".join(errors))
