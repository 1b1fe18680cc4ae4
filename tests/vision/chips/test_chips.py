"""The chip readers on the simulated house's chips."""

from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.zones import ANTE
from simulator import placement
from simulator.rendering.arms import ARM_SIZE_MM, SKIN_TONES, draw_arm
from simulator.rendering.chips import stack_chips
from simulator.rendering.raster import project_texture
from simulator.scene_timeline import PlacedStack
from simulator.test_assets import get_chip_design
from simulator.zone_clips import ZoneClip
from vision.chips.wager_prediction import COUNTS, compute_count_distribution
from vision.detector import detect_objects
from vision.geometry import similarity_matrix
from vision.image_reader import read_image
from vision.zones.chip_reader import ChipZoneReader


def read_stacks(*stacks, elevation=42):
    """Each stack is its colours and its offset from the spot's centre."""
    rng = np.random.default_rng(0)
    clip = ZoneClip(ANTE, 1.9, elevation, rng)
    designs = (
        [get_chip_design(c) if isinstance(c, str) else c for c in colours] for colours, _ in stacks
    )
    return clip.read_items(
        [
            placement.place_stack(chips, clip.zone.centre + at, rng)
            for chips, (_, at) in zip(designs, stacks, strict=True)
        ],
    )


def list_results(stacks):
    return [(stack.chips, stack.sure) for stack in stacks]


@pytest.mark.parametrize(
    "chips",
    [("red",) * n for n in (1, 2, 3, 4, 5, 10, 20)]
    + [("black", "green", "green", "red", "white"), ("purple", "pink")],
)
def test_a_stack_is_counted_and_coloured(chips):
    assert list_results(read_stacks((chips, (6, -8))).stacks) == [(chips, True)]


def test_two_stacks_on_a_spot_and_a_toke_beside_it():
    reading = read_stacks(
        (("green",) * 3, (-21, 0)), (("red",) * 4, (21, 0)), (("white",), (-10, 58))
    )
    assert [stack.chips for stack in reading.stacks] == [("green",) * 3, ("red",) * 4]
    assert list_results(reading.tokes) == [(("white",), True)]


def test_payout_that_occludes_the_wager_is_counted():
    reading = read_stacks((("green",) * 3, (0, 17)), (("red",) * 6, (6, 58)))
    assert list_results(reading.tokes) == [(("red",) * 6, True)]
    assert not any(stack.sure for stack in reading.stacks)


@pytest.mark.parametrize(
    "arrangement", ["off centre", "leaning", "touching", "flat", "overlapping", "partly hidden"]
)
def test_irregular_wager_is_read(arrangement):
    rng = np.random.default_rng(1)
    clip = ZoneClip(ANTE, 1.9, 42, rng)
    chips = ["green", "red"] + ["red"] * 6 * (arrangement not in ("flat", "overlapping"))
    placed = placement.place_irregular_wager(
        arrangement, clip.zone, list(map(get_chip_design, chips)), rng
    )
    assert sorted(chip for stack in clip.read_items(placed).stacks for chip in stack.chips) == chips


def test_edge_spots_tell_two_chips_of_one_body_apart():
    rng = np.random.default_rng(0)
    clip, design = ZoneClip(ANTE, 1.9, 42, rng), get_chip_design("red")
    body, own = design.body, [spot.colour for spot in design.spots]
    image = next(
        clip.render_frames([placement.place_stack([design] * 4, clip.zone.centre, rng)])
    ).bgr
    for name, other in (("brown", "orange"), ("orange", "brown")):
        palette = {name: (body, *own), other: (body, (20, 20, 20))}
        assert [stack.chips for stack in read_image(image, palette=palette).stacks] == [(name,) * 4]


def test_overhead_reading_is_unsure():
    assert list_results(read_stacks((("red",), (0, 0)), elevation=89).stacks) == [(("red",), False)]
    assert read_stacks((("red",) * 4, (0, 0)), elevation=89).is_uncertain


def test_a_hidden_stack_is_unsure():
    reading = read_stacks((("green",) * 4, (0, -20)), (("red",) * 12, (0, 20)))
    assert reading.is_uncertain or not reading.is_unobstructed


@pytest.mark.parametrize("rear_chips", [("green",), ("black",) * 4])
def test_mostly_occluded_stack_makes_the_wager_unsure(rear_chips):
    rng = np.random.default_rng(0)
    clip = ZoneClip(ANTE, 1.9, 42, rng)
    clip.learn_background()
    stacks = (rear_chips, (0, -20)), (("red",) * (len(rear_chips) + 6), (0, 20))
    placed = [
        placement.place_stack([*map(get_chip_design, c)], clip.zone.centre + at, rng)
        for c, at in stacks
    ]
    assert clip.read_items(placed).is_uncertain


@pytest.mark.parametrize("body", [(20, 215, 235), (30, 130, 240), (60, 200, 140)])
def test_foreign_chip_is_unsure(body):
    foreign_chip = replace(get_chip_design("red"), body=body)
    assert read_stacks(([foreign_chip] * 3, (0, 0))).is_uncertain
    assert read_stacks((["red", foreign_chip, "red"], (0, 0))).is_uncertain


def add_arm(image):
    arm = draw_arm(SKIN_TONES[3], (30, 28, 28), np.random.default_rng(0))
    project_texture(
        arm,
        ARM_SIZE_MM,
        similarity_matrix((240, 240), 1, 1.5),
        image.shape[:2],
        (np.zeros(2), 1, 0),
    ).draw_onto(image)
    return image


def test_an_arm_over_a_spot_is_not_an_empty_spot():
    rng = np.random.default_rng(0)
    clip = ZoneClip(ANTE, 1.9, 42, rng)
    image, reader = (
        next(clip.render_frames([])).bgr,
        ChipZoneReader(clip.profile, clip.profile.zones[0]),
    )
    felt = np.median(image, (0, 1))
    assert reader.read_zone(image, felt).is_unobstructed
    assert not reader.read_zone(add_arm(image), felt).is_unobstructed


@pytest.mark.parametrize("seed", range(6))
def test_a_bottom_chip_that_may_be_of_the_felts_colour_is_counted(seed):
    rng = np.random.default_rng(seed)
    clip = ZoneClip(ANTE, 1.9, 42, rng)
    clip.learn_background()
    for colour in ("green", "blue", "red"):
        chips = (colour, "white", "white")
        reading = clip.read_items(
            [placement.place_stack([*map(get_chip_design, chips)], clip.zone.centre, rng)]
        )
        assert [stack.chips for stack in reading.stacks] == [chips]


@pytest.mark.parametrize("colours", [["red"], ["white", "black"], ["purple", "pink", "white"]])
def test_undetected_chips_are_found_against_the_background(colours, monkeypatch):
    rng = np.random.default_rng(0)
    clip = ZoneClip(ANTE, 1.9, 42, rng)
    clip.learn_background()
    # Of a row, only the uppermost chip is found.
    monkeypatch.setattr(
        "vision.zones.base_reader.detect_objects",
        lambda *a, **k: detect_objects(*a, **k)[: len(colours) > 1],
    )
    placed = placement.place_irregular_wager(
        "overlapping", clip.zone, [*map(get_chip_design, colours)], rng
    )
    assert sorted(stack.chips for stack in clip.read_items(placed).stacks) == sorted(zip(colours))


@pytest.mark.parametrize(
    ("height", "forward_mm", "may_occlude"), [(18, 20, True), (4, 20, False), (18, -5, False)]
)
def test_only_a_tall_stack_with_room_behind_it_may_occlude(height, forward_mm, may_occlude):
    reading = read_stacks((("red",) * height, (0, forward_mm)))
    assert list_results(reading.stacks) == [(("red",) * height, not may_occlude)]
    assert reading.may_occlude == may_occlude


@pytest.mark.parametrize(("height", "thickness_mm"), [(24, 3.3), (30, 3.3), (12, 2.8), (12, 3.8)])
@pytest.mark.parametrize("colour", ["red", "black"])
def test_a_stack_beyond_what_the_profile_expects_is_right_or_unsure(colour, height, thickness_mm):
    chip = replace(get_chip_design(colour), thickness_mm=thickness_mm)
    reading = read_stacks(([chip] * height, (0, 0)))
    assert (
        reading.is_uncertain
        or not reading.is_unobstructed
        or list_results(reading.stacks) == [((colour,) * height, True)]
    )


@pytest.mark.parametrize("height", [2, 3, 5])
@pytest.mark.parametrize("offset_mm", [-2.4, -2, -1.5, 1.5, 2.5, 3.2])
def test_aligned_spots_with_an_offset_chip_are_right_or_unsure(height, offset_mm):
    rng = np.random.default_rng(0)
    clip = ZoneClip(ANTE, 1.9, 46, rng)
    clip.learn_background()
    for turn_rad in np.linspace(0, 1, 4):
        stacked = stack_chips([get_chip_design("red")] * height, clip.zone.centre, rng, 0)
        bottom, *rest = (replace(chip, rotation_rad=turn_rad) for chip in stacked)
        overhanging = replace(bottom, centre_mm=bottom.centre_mm + np.array([0, offset_mm]))
        reading = clip.read_items([PlacedStack([overhanging, *rest])])
        assert reading.is_uncertain or list_results(reading.stacks) == [(("red",) * height, True)]


def test_chips_are_known_by_name_where_the_profile_has_no_colours():
    rng = np.random.default_rng(0)
    clip, chips = ZoneClip(ANTE, 1.9, 42, rng), ("black", "green", "green", "red", "red", "white")
    named = [chip.model_copy(update={"body": None, "spots": ()}) for chip in clip.profile.chips]
    reader = ChipZoneReader(clip.profile.model_copy(update={"chips": named}), clip.profile.zones[0])
    image = next(
        clip.render_frames(
            [placement.place_stack([*map(get_chip_design, chips)], clip.zone.centre, rng)]
        )
    ).bgr
    assert [stack.chips for stack in reader.read_zone(image, np.median(image, (0, 1))).stacks] == [
        chips
    ]


@given(st.lists(st.sampled_from([0, 0.02, 0.5, 0.9, 1]), min_size=1, max_size=8))
def test_count_distribution_matches_exhaustive_enumeration(marks):
    expected = np.zeros(len(COUNTS) + 1)
    for marked in product([False, True], repeat=len(marks)):
        runs = sum(on for on, _ in groupby(marked))
        expected[runs] += np.where(marked, marks, np.subtract(1, marks)).prod()
    assert compute_count_distribution(np.array(marks)) == pytest.approx(expected[1:])
