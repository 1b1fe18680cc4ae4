"""Places cards and chips with random offsets and rotations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from engine.rules import Rules
from simulator.rendering.chips import ChipDesign, stack_chips
from simulator.scene_timeline import PlacedCard, PlacedStack, SceneItem
from simulator.table_layout import ZoneGeometry
from simulator.test_assets import CHIP_VALUES, choose_chips, get_chip_design
from vision.geometry import Array, similarity_matrix, unit_vector

MAX_STACK_CHIPS = 20
# Two stacks on a spot: ranges of the distance in mm, and of the angle to the view in degrees.
_PAIRS = {
    "two stacks": ((42, 46), (65, 115)),
    "touching": ((39.5, 40.5), (70, 110)),
    "partly hidden": ((40, 44), (35, 60)),
    "hidden": ((40, 44), (0, 15)),
}


def place_stack(
    designs: Sequence[ChipDesign], centre_mm: Array, rng: np.random.Generator
) -> PlacedStack:
    return PlacedStack(stack_chips(designs, centre_mm, rng, rng.uniform(0.1, 0.6)))


def choose_wager_chips(amount: int, rng: np.random.Generator) -> list[ChipDesign]:
    """Return chips worth `amount`: the minimum number, or sometimes all red."""
    reds, odd = divmod(amount, CHIP_VALUES["red"])
    all_red = not odd and reds <= MAX_STACK_CHIPS and rng.random() < 0.3
    return [get_chip_design("red")] * reds if all_red else choose_chips(amount)


def place_wager(
    zone: ZoneGeometry,
    chips: Sequence[ChipDesign],
    rng: np.random.Generator,
    split_probability: float = 0.15,
) -> list[SceneItem]:
    """Place `chips` in one stack or, with `split_probability`, in two adjacent stacks."""
    if len(chips) > 3 and rng.random() < split_probability:
        halves = (chips[: len(chips) // 2], -21), (chips[len(chips) // 2 :], 21)
        return [
            place_stack(part, zone.to_table_mm((x, rng.normal(0, 3))), rng) for part, x in halves
        ]
    return [place_stack(chips, zone.to_table_mm(np.clip(rng.normal(0, 6, 2), -14, 14)), rng)]


def place_irregular_wager(
    arrangement: str, zone: ZoneGeometry, chips: Sequence[ChipDesign], rng: np.random.Generator
) -> list[SceneItem]:
    """`arrangement` is off centre, leaning, flat, overlapping or in _PAIRS; the camera is at +y."""
    centre, side = zone.centre + np.clip(rng.normal(0, 3, 2), -6, 6), rng.choice([-1, 1])
    if arrangement == "off centre":
        return [
            place_stack(
                chips, zone.centre + rng.uniform(14, 28) * unit_vector(rng.uniform(0, 7)), rng
            )
        ]
    if arrangement == "leaning":
        lean = min(1, 8 / len(chips)) * rng.uniform(0.5, 1) * unit_vector(rng.uniform(0, 7))
        piled = enumerate(place_stack(chips, centre, rng).chips)
        return [
            PlacedStack([replace(chip, centre_mm=chip.centre_mm + n * lean) for n, chip in piled])
        ]
    if arrangement in ("flat", "overlapping"):
        flat = arrangement == "flat"
        step = (
            side
            * rng.uniform(*((40, 44) if flat else (20, 27)))
            * unit_vector(rng.uniform(-0.4, 0.4))
        )
        laid = [
            replace(chip, centre_mm=centre + (n - (len(chips) - 1) / 2) * step, base_mm=0)
            for n, chip in enumerate(place_stack(chips, centre, rng).chips)
        ]
        propped = [replace(chip, base_mm=laid[0].top_mm) for chip in laid[1:]]
        return (
            [PlacedStack([chip]) for chip in laid] if flat else [PlacedStack([laid[0], *propped])]
        )
    apart_mm, degrees = (rng.uniform(*span) for span in _PAIRS[arrangement])
    half = apart_mm / 2 * unit_vector(np.radians(90 + side * degrees))
    behind = int(
        rng.integers(max(1, len(chips) - MAX_STACK_CHIPS), min(MAX_STACK_CHIPS + 1, len(chips)))
    )
    return [
        place_stack(chips[:behind], centre - half, rng),
        place_stack(chips[behind:], centre + half, rng),
    ]


def place_face_down_packet(to_table: Array, rng: np.random.Generator) -> list[SceneItem]:
    hand_to_table = to_table @ similarity_matrix(rng.normal(0, (12, 3)), rng.normal(0, 0.12))
    return [
        PlacedCard(
            None, hand_to_table @ similarity_matrix(rng.normal(0, 1, 2), rng.normal(0, 0.03))
        )
        for _ in range(2)
    ]


def place_spread(
    zone: ZoneGeometry, cards: Sequence[str], rules: Rules, rng: np.random.Generator
) -> list[PlacedCard]:
    """Place overlapping cards, often sorted, sometimes with the scoring cards moved forward."""
    ranking = rules.rank_hand(cards)
    order = [*ranking.best, *ranking.rest] if rng.random() < 0.6 else list(range(len(cards)))
    step, bend, slide = rng.uniform(19, 25), rng.uniform(0, 0.03), rng.choice([0, 0, 0, -11])
    hand_to_table = zone.to_table @ similarity_matrix(rng.normal(0, (3, 3)), rng.normal(0, 0.03))
    laid: list[PlacedCard] = []
    for position, n in enumerate(order):
        along = position - (len(cards) - 1) / 2
        forward = along**2 * bend * step / 2 + slide * (n in ranking.best)
        offset = np.array([along * step, forward]) + rng.normal(0, 0.9, 2)
        laid.append(
            PlacedCard(
                cards[n],
                hand_to_table @ similarity_matrix(offset, along * bend + rng.normal(0, 0.015)),
            )
        )
    return laid


def place_hand_in_order(
    zone: ZoneGeometry, initial_count: int, rng: np.random.Generator
) -> Iterator[Array]:
    """Yield a pose for each card: the initial cards in a row, then each draw crosswise or apart."""
    side = 1 if zone.centre[0] >= 0 else -1
    pitch_mm = rng.uniform(65, 69) if rng.random() < 0.6 else rng.uniform(24, 40)
    pitch_mm /= max(1, initial_count - 1)
    is_crosswise = rng.random() < 0.7
    hand_to_table = zone.to_table @ similarity_matrix(rng.normal(0, 3, 2), rng.normal(0, 0.03))
    for index in count():
        if index < initial_count:
            x_mm, angle_rad = -side * 50 + (index - (initial_count - 1) / 2) * pitch_mm, 0.0
        else:
            x_mm, angle_rad = side * 80 + (index - initial_count) * 22, is_crosswise * np.pi / 2
        offset_mm = np.array([x_mm, 0]) + rng.normal(0, 1.2, 2)
        yield hand_to_table @ similarity_matrix(offset_mm, angle_rad + rng.normal(0, 0.03))
