"""Samples the colours of the house's chips from a stack of each, through each camera."""

import colorsys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from engine.money import format_amount
from models.tensor_layouts import CHIP_COLOURS, CHIP_HSV
from vision.chips.colour_sampling import TO_LUMA_AND_CHROMA, sample_edge_colours, sample_pixels
from vision.chips.stack_reading import StackReading
from vision.crops import make_stack_frame
from vision.geometry import Array, unit_vector, vector_length
from vision.profile.chips import ChipAppearance, Denomination, format_hex_colour, parse_hex_colour
from vision.profile.schema import Profile, Zone
from vision.zones.spot_view import SpotView

_MIN_CHIP_COUNT = 2
_MIN_UNIFORM_FRACTION = 0.75
_MIN_DENOMINATION_DISTANCE = 16  # from `measure_chip_distance`
# Between the inlay and the rim, in radii, and at the front, away from the felt.
_RING = np.multiply.outer(
    np.linspace(0.66, 0.92, 6),
    [unit_vector(angle) for angle in np.radians(np.arange(15, 166, 1.5))],
)
_MIN_SPOT_LEVELS = 45  # the BGR distance of a spot from the body
_EDGE_SHADES = np.linspace(0.55, 1, 6)


@dataclass(frozen=True, eq=False)
class ChipSample:
    """One stack. The first appearance, the thumbnail and the outline are from its spot's camera."""

    colour: str
    appearances: tuple[ChipAppearance, ...]
    thumbnail: Array
    outline_px: Array

    @property
    def colours(self) -> tuple[str, ...]:
        return self.appearances[0].body, *self.appearances[0].spots

    def get_settings(self) -> dict[str, object]:
        """The fields of a `Denomination` that this sample sets."""
        own, *others = self.appearances
        return {"body": own.body, "spots": own.spots, "appearances": tuple(others)}


def measure_colour_distance(a: str, b: str) -> float:
    """Between two hex colours in CIELAB, with lightness halved because shadows change it."""
    pair = np.array([[parse_hex_colour(a), parse_hex_colour(b)]], np.float32) / 255
    first, second = cv2.cvtColor(pair, cv2.COLOR_BGR2Lab)[0]
    return float(np.linalg.norm((first - second) * (0.5, 1, 1)))


def measure_chip_distance(a: Sequence[str], b: Sequence[str]) -> float:
    """Between two chips, each given as its body's hex colour and then its spots'.

    Spots cover less of an edge than the body does, so their distance counts a third.
    """
    spot_distances = [
        min(measure_colour_distance(spot, other) for other in others)
        for spots, others in ((a[1:], b[1:]), (b[1:], a[1:]))
        for spot in spots
        if others
    ]
    return max(measure_colour_distance(a[0], b[0]), max(spot_distances, default=0) / 3)


def _measure_blend_distances(pixels: Array, a: Array, b: Array) -> Array:
    """How far each colour is from being a blend of `a` and `b`."""
    return np.asarray(np.linalg.norm(np.cross(pixels - a, b - a), axis=1) / np.linalg.norm(b - a))


def _sample_face(image: Array, stack: StackReading) -> list[Array]:
    """The commonest BGR colour of the top face's outer ring, and up to two others."""
    ring = stack.top + _RING * (1, stack.aspect_ratio) * stack.diameter_px / 2
    pixels = sample_pixels(image, ring)
    flat = pixels.reshape(-1, 3)
    distances = np.linalg.norm(flat[:, None] - flat, axis=2)
    colours = [np.median(flat[distances[(distances < 20).sum(1).argmax()] < 25], 0)]
    remaining = pixels[-3:].reshape(-1, 3)
    while len(colours) < 3 and len(remaining) >= 25:
        # The lens mixes spots into the body, so the purest pixels are the farthest from it.
        distances = np.linalg.norm(remaining[:, None] - np.array(colours), axis=2).min(1)
        purest = np.argsort(-distances)[: len(remaining) // 25]
        if distances[purest[-1]] < _MIN_SPOT_LEVELS:
            break
        colours.append(np.median(remaining[purest], 0))
        is_unexplained = (
            _measure_blend_distances(remaining, colours[0], colours[-1]) > _MIN_SPOT_LEVELS / 2
        )
        remaining = remaining[is_unexplained]
    return colours


def _get_nominal_colour(name: str) -> str:
    """The centre of the colour name's HSV range."""
    hue, saturation, value = np.mean(CHIP_HSV[name], axis=1)
    return format_hex_colour(
        np.array(colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value))[::-1] * 255
    )


def sample_appearance(image: Array, stack: StackReading, camera_number: int) -> ChipAppearance:
    """The top chip's colours. Its face gives them, and its edge tells which one is the body.

    An inlay or a printed rim can make another colour the commonest on the face.
    """
    colours = _sample_face(image, stack)
    if not stack.is_overhead:
        frame = make_stack_frame(stack.top, stack.base - stack.top, stack.diameter_px)
        pitch = vector_length(stack.base - stack.top) / len(stack.chips) / stack.diameter_px
        front = np.array([[0, (stack.aspect_ratio + pitch) / 2]])
        [edge] = sample_edge_colours(image, frame, front, stack.aspect_ratio, pitch)
        shaded = _EDGE_SHADES[:, None, None] * (np.array(colours) @ TO_LUMA_AND_CHROMA)
        errors = np.linalg.norm(shaded - edge, axis=2).min(0)
        errors[0] -= _MIN_SPOT_LEVELS / 3  # in doubt, the commonest colour is the body
        body_index = int(errors.argmin())
        if stack.chips[-1] in CHIP_HSV:
            # One edge may show mostly a spot, or a blend, so the colour's name must agree too.
            nominal = _get_nominal_colour(stack.chips[-1])
            body_index = min(
                (0, body_index),
                key=lambda n: measure_colour_distance(format_hex_colour(colours[n]), nominal),
            )
        colours.insert(0, colours.pop(body_index))
    body, *spots = map(format_hex_colour, colours)
    return ChipAppearance(camera=camera_number, body=body, spots=tuple(spots))


def find_typical_appearance(appearances: Sequence[ChipAppearance]) -> ChipAppearance:
    """The medoid by body colour, which one bad sample does not move."""
    return min(
        appearances, key=lambda a: sum(measure_colour_distance(a.body, b.body) for b in appearances)
    )


def _list_viewing_zones(profile: Profile, zone: Zone) -> Iterator[Zone]:
    """`zone`, and then a copy of it for each other camera whose image contains it."""
    yield zone
    for number, camera in enumerate(profile.cameras, 1):
        if number != zone.camera and camera.pose and zone.outline_mm:
            outline_px = camera.pose.to_pinhole().project_points(zone.outline)
            if np.all((outline_px > 0) & (outline_px < camera.pose.size_px)):
                yield zone.model_copy(update={"camera": number})


def _get_uniform_name(stack: StackReading) -> str | None:
    name = max(stack.chips, key=stack.chips.count)
    is_uniform = stack.chips.count(name) >= _MIN_UNIFORM_FRACTION * len(stack.chips)
    return name if is_uniform and len(stack.chips) >= _MIN_CHIP_COUNT else None


class ChipSampler:
    """Reads every bet spot of a calibrated profile."""

    def __init__(self, profile: Profile, colour_names: Sequence[str] = CHIP_COLOURS) -> None:
        self._palette: dict[str, tuple[()]] = dict.fromkeys(colour_names, ())
        self._views = [
            [SpotView(profile, each) for each in _list_viewing_zones(profile, zone)]
            for zone in profile.zones
            if not zone.key.for_cards
        ]

    def sample_stacks(self, frames: Sequence[Array]) -> list[ChipSample]:
        """A sample from each spot that holds one stack of one colour. `frames` are BGR."""
        samples = []
        for own, *others in self._views:
            if not (found := self._read_single_stack(own, frames)):
                continue
            image, stack, name = found
            appearances = [sample_appearance(image, stack, own.zone.camera)]
            appearances += [
                sample_appearance(*other[:2], view.zone.camera)
                for view in others
                if (other := self._read_single_stack(view, frames))
            ]
            side = round(1.5 * stack.diameter_px)
            thumbnail = cv2.getRectSubPix(
                image, (side, side), ((stack.top + stack.base) / 2).tolist()
            )
            outline_px = own.transform.to_camera_px(stack.outline)
            samples.append(ChipSample(name, tuple(appearances), thumbnail, outline_px))
        return samples

    def _read_single_stack(
        self, view: SpotView, frames: Sequence[Array]
    ) -> tuple[Array, StackReading, str] | None:
        image = view.transform.rectify_image(frames[view.zone.camera - 1])
        stacks = view.read_wager(image, self._palette)
        name = _get_uniform_name(stacks[0]) if len(stacks) == 1 else None
        return (image, stacks[0], name) if name else None


def list_similarity_warnings(chips: Sequence[Denomination]) -> list[str]:
    return [
        f"The {format_amount(a.value)} and {format_amount(b.value)} chips look too alike in this "
        "light, so the dealer will often be asked about them. Add white light, or change one chip."
        for a, b in combinations(chips, 2)
        if a.body
        and b.body
        and measure_chip_distance((a.body, *a.spots), (b.body, *b.spots))
        < _MIN_DENOMINATION_DISTANCE
    ]
