"""The scenes that a technician lays out during calibration, and their frames."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.cards import DECK
from rounds.layout_template import DEALER_CENTRE_MM, DECK_ROWS, build_trial_deal
from rounds.table_config import DEALER_ZONE
from simulator.camera_renderer import CalibrationSheet, CameraRenderer, SceneObject
from simulator.placement import place_stack
from simulator.scene_timeline import Gesture, PlacedCard
from simulator.table_layout import DEALER_SHOULDERS_MM, ZoneGeometry
from simulator.test_assets import CHIP_VALUES, get_chip_design
from vision.geometry import Array, similarity_matrix
from vision.profile.schema import ZoneKey

FPS = 5
_SETTLE_DURATION_S = 2.0
# In the first arrangement, sheet 1 lies on the dealer's cards.
_FIRST_SHEETS_MM = (0, 200), (-640, 260), (640, 260), (-480, 590), (480, 590)
_SECOND_SHEETS_MM = (0, 430), (-330, 140), (330, 140), (-690, 470), (690, 470), (0, 110)


def _jitter_pose(
    centre_mm: Sequence[float], angle_deviation_rad: float, rng: np.random.Generator
) -> Array:
    return similarity_matrix(centre_mm + rng.normal(0, 8, 2), rng.normal(0, angle_deviation_rad))


def place_sheets(
    arrangement: int,
    rng: np.random.Generator,
    print_scale: float = 1.0,
    dealer_centre_mm: Sequence[float] = DEALER_CENTRE_MM,
) -> list[SceneObject]:
    """Place all calibration sheets in `arrangement` 0 or 1, scaled by `print_scale`."""
    centres_mm = (dealer_centre_mm, *_FIRST_SHEETS_MM) if arrangement == 0 else _SECOND_SHEETS_MM
    return [
        CalibrationSheet(
            number,
            _jitter_pose(centre, 0.12 if number > 1 else 0.03, rng)
            @ similarity_matrix(scale=print_scale),
        )
        for number, centre in enumerate(centres_mm, 1)
    ]


def place_loose_cards(rng: np.random.Generator) -> list[SceneObject]:
    """Place separate cards across the felt, for calibration without printed sheets."""
    positions_mm = [
        (x, y + abs(x) / 6) for x in (-750, -400, -90, 90, 400, 750) for y in (110, 300, 500)
    ]
    return [
        PlacedCard(DECK[n], _jitter_pose(position_mm, 1.0, rng))
        for n, position_mm in zip(rng.permutation(len(DECK)), positions_mm, strict=False)
    ]


def place_chip_samples(
    zones: dict[ZoneKey, ZoneGeometry], rng: np.random.Generator
) -> list[SceneObject]:
    """A stack of each denomination."""
    spots = [zone for key, zone in zones.items() if not key.for_cards]
    return [
        place_stack([get_chip_design(colour)] * 5, spot.to_table_mm(rng.normal(0, 4, 2)), rng)
        for colour, spot in zip(CHIP_VALUES, spots[len(spots) // 3 :], strict=False)
    ]


def _place_card_row(
    cards: Sequence[str], to_table: Array, rng: np.random.Generator
) -> list[SceneObject]:
    step = rng.uniform(23, 27)
    return [
        PlacedCard(
            card,
            to_table
            @ similarity_matrix(
                ((n - (len(cards) - 1) / 2) * step, 0) + rng.normal(0, 0.9, 2), rng.normal(0, 0.015)
            ),
        )
        for n, card in enumerate(cards)
    ]


def place_deck_spread(
    rng: np.random.Generator, rows: Sequence[Sequence[str]] = DECK_ROWS
) -> list[SceneObject]:
    x = rng.uniform(-380, -280)
    return [
        card
        for n, row in enumerate(rows)
        for card in _place_card_row(
            row, similarity_matrix((x, 220 + 115 * n), rng.normal(0, 0.015)), rng
        )
    ]


def place_trial_deal(
    zones: dict[ZoneKey, ZoneGeometry], rng: np.random.Generator
) -> list[SceneObject]:
    objects: list[SceneObject] = []
    for key, contents in build_trial_deal(list(zones), CHIP_VALUES).items():
        if key.for_cards:
            objects += _place_card_row(contents, zones[key].to_table, rng)
        else:
            chips = [get_chip_design(colour) for colour in contents]
            objects.append(place_stack(chips, zones[key].to_table_mm(rng.normal(0, 4, 2)), rng))
    return objects


def build_calibration_scenes(
    zones: dict[ZoneKey, ZoneGeometry], rng: np.random.Generator
) -> list[list[SceneObject]]:
    """The scenes, in the order of the wizard's steps."""
    return [
        [],
        place_sheets(0, rng, dealer_centre_mm=zones[DEALER_ZONE].centre.tolist()),
        place_sheets(1, rng),
        [],
        place_chip_samples(zones, rng),
        place_deck_spread(rng),
        place_deck_spread(rng),
        place_trial_deal(zones, rng),
    ]


def render_scenes(
    renderers: Sequence[CameraRenderer], scenes: Sequence[Sequence[SceneObject]]
) -> Iterator[tuple[int, int, Array]]:
    """Yield camera index, frame index and I420 image. An arm crosses between scenes."""
    frame = 0
    sweep = Gesture(
        0, DEALER_SHOULDERS_MM[1], np.array([-400, 330]), np.array([400, 330]), 0, 0.25, 0.5
    )
    for scene in scenes:
        for tick in range(round((sweep.end_s + _SETTLE_DURATION_S) * FPS)):
            time_s = tick / FPS
            for camera, renderer in enumerate(renderers):
                if tick == FPS // 2:
                    renderer.set_items(scene)
                yield camera, frame, renderer.render_frame(time_s, [sweep] * (time_s < sweep.end_s))
            frame += 1
    for renderer in renderers:
        renderer.set_items([])
