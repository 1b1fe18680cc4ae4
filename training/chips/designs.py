"""The colours and materials of a set of chips, and of objects that are not chips."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.tensor_layouts import CHIP_COLOURS
from training.chips.patterns import PatternKind
from training.chips.sampling import Rgb, Sampler

MAX_DENOMINATIONS = 8
# Ranges of hue in degrees, saturation and value that each name covers under white light.
_HSV_RANGES: dict[str, Sequence[tuple[tuple[float, float], ...]]] = {
    "white": [((20, 250), (0, 0.08), (0.84, 0.97))] * 2 + [((35, 55), (0.08, 0.22), (0.84, 0.96))],
    "red": [((348, 368), (0.62, 0.95), (0.55, 0.92))] * 3 + [((345, 365), (0.6, 0.9), (0.4, 0.6))],
    "blue": [((205, 232), (0.55, 0.97), (0.33, 0.85))] * 2
    + [((192, 218), (0.38, 0.9), (0.6, 0.92))],
    "green": [((115, 168), (0.5, 0.97), (0.27, 0.68))] * 3
    + [((85, 182), (0.45, 0.97), (0.27, 0.8))],
    "black": [((180, 400), (0, 0.25), (0.08, 0.24))],
    "purple": [((258, 305), (0.35, 0.8), (0.3, 0.75))],
    "orange": [((17, 33), (0.7, 0.98), (0.85, 1))],
    "yellow": [((44, 60), (0.5, 0.95), (0.78, 0.98))],
    "pink": [((315, 348), (0.28, 0.65), (0.82, 0.98))],
    "grey": [((20, 250), (0, 0.1), (0.42, 0.62))],
    "brown": [((15, 32), (0.45, 0.8), (0.3, 0.52))],
}  # fmt: skip
_NAME_WEIGHTS = 10, 10, 9, 9, 9, 4, 2.5, 3, 2, 1.3, 1.2
_PATTERN_KINDS = (PatternKind.CHIP,) * 13 + (
    PatternKind.BUTTON,
    PatternKind.COIN,
    PatternKind.PLAIN,
)


def get_pattern_kind(pattern_index: int) -> PatternKind:
    return _PATTERN_KINDS[pattern_index % len(_PATTERN_KINDS)]


@dataclass(frozen=True)
class Material:
    diameter_mm: float
    thickness_mm: float
    gap_mm: float  # the slit that the chamfers of two stacked chips leave
    bevel: float  # the fraction of the half-thickness over which the edge is rounded
    gloss: float
    roughness: float
    seam: float  # how much dirt darkens the borders of the edge


@dataclass(frozen=True)
class Design:
    name_index: int
    pattern_index: int
    colours: tuple[Rgb, ...]  # one for each Slot
    spot_colour_count: int


def _draw_named_colour(name: str, sampler: Sampler) -> Rgb:
    return sampler.draw_hsv(*sampler.choice(_HSV_RANGES[name]))


def _draw_pattern_index(kind: PatternKind, pattern_count: int, sampler: Sampler) -> int:
    while get_pattern_kind(index := sampler.randrange(pattern_count)) != kind:
        pass
    return index


def _draw_tone(colour: Rgb, sampler: Sampler) -> Rgb:
    gain, lift = sampler.choice(
        [(sampler.uniform(0.55, 0.85), 0), (0.8, sampler.uniform(0.1, 0.2))]
    )
    red, green, blue = (gain * channel + lift for channel in colour)
    return red, green, blue


def draw_material(sampler: Sampler) -> Material:
    diameter_mm = sampler.choice([39, 39, 40, sampler.uniform(36, 45)])
    thickness_mm = sampler.uniform(3.1, 3.5) if sampler.flip(0.8) else sampler.uniform(2.5, 4)
    return Material(
        diameter_mm,
        thickness_mm,
        gap_mm=sampler.draw_log_uniform(0.03, 0.45),
        bevel=sampler.choice([0.01, sampler.uniform(0.05, 0.3), sampler.uniform(0.1, 0.55)]),
        gloss=sampler.choice([0, sampler.random(), sampler.random(), sampler.uniform(0.5, 1.3)]),
        roughness=sampler.draw_log_uniform(0.12, 0.6),
        seam=sampler.choice([0, 0, sampler.uniform(0, 0.5), sampler.uniform(0.3, 0.9)]),
    )


def draw_chip_set(spot_colour_counts: Sequence[int], sampler: Sampler) -> list[Design]:
    """The denominations of one house. `spot_colour_counts` describes the pattern bank."""
    count, names = sampler.choice([3, 4, 5, 5, 5, 6, 7, MAX_DENOMINATIONS]), list[str]()
    may_share_names = sampler.flip(0.15)
    while len(names) < count:
        name = sampler.draw_weighted(CHIP_COLOURS, _NAME_WEIGHTS)
        if names.count(name) <= may_share_names:
            names.append(name)
    white = _draw_named_colour("white", sampler)
    inlay = sampler.choice(
        [white] * 5 + [(0.85, 0.78, 0.6), (0.7, 0.7, 0.7), sampler.draw_colour()]
    )
    ink, accent = _draw_named_colour("black", sampler), sampler.draw_colour()
    white_probability = sampler.choice([1, 1, 0.6, 0.2])
    has_one_pattern = sampler.flip(0.7)
    pattern_index = _draw_pattern_index(PatternKind.CHIP, len(spot_colour_counts), sampler)
    designs = []
    for index, name in enumerate(names):
        is_repeat = name in names[:index]
        if not has_one_pattern or is_repeat:
            pattern_index = _draw_pattern_index(PatternKind.CHIP, len(spot_colour_counts), sampler)
        body = _draw_named_colour(name, sampler)
        others = [other for other in CHIP_COLOURS if other != name or sampler.flip(0.3)]
        spots = [_draw_named_colour(sampler.choice(others), sampler) for _ in range(3)]
        if name == "white" and sampler.flip(0.7):
            spots[0] = _draw_named_colour(sampler.choice(["blue", "blue", "black", "red"]), sampler)
        elif name != "white" and not is_repeat and sampler.flip(white_probability):
            spots[sampler.flip(0.25) and spot_colour_counts[pattern_index] > 1] = white
        colours = body, *spots, inlay, ink, accent, _draw_tone(body, sampler)
        spot_colour_count = spot_colour_counts[pattern_index]
        designs.append(Design(CHIP_COLOURS.index(name), pattern_index, colours, spot_colour_count))
    return designs


def draw_distractor(kind: PatternKind, pattern_count: int, sampler: Sampler) -> Design:
    """A button, a coin or a plain cylinder such as a cup or a finger."""
    if kind == PatternKind.COIN:
        body = sampler.draw_hsv((20, 50), (0, sampler.choice([0.1, 0.65])), (0.45, 0.85))
    elif kind == PatternKind.BUTTON:
        name = sampler.choice(["white", "white", "yellow", "yellow", "blue", *CHIP_COLOURS])
        body = _draw_named_colour(name, sampler)
    else:
        skin = sampler.draw_hsv((12, 30), (0.25, 0.6), (0.3, 0.95))
        body = sampler.choice([skin, sampler.draw_colour()])
    ink = _draw_named_colour("black" if sum(body) > 1.3 else "white", sampler)
    colours = (body,) * 5 + (ink, sampler.draw_colour(), _draw_tone(body, sampler))
    return Design(-1, _draw_pattern_index(kind, pattern_count, sampler), colours, 0)
