"""Calibrated hypotheses, denomination ids, and stacks that are not squarely on their spot."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.zones import ANTE
from models.runtime import read_manifest
from simulator import placement
from simulator.scene_timeline import PlacedStack
from simulator.test_assets import get_chip_design
from simulator.zone_clips import ZoneClip
from vision.chips.confidence import CALIBRATION_PATH
from vision.chips.stack_estimation import list_hypotheses
from vision.chips.wager_prediction import COUNTS
from vision.image_reader import read_image
from vision.profile.chips import Denomination
from vision.profile.schema import Profile
from vision.zones.chip_reader import ChipZoneReader


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def clip(rng):
    return ZoneClip(ANTE, 1.7, 45, rng)


def place_chips(clip, rng, colours, offset_mm=(0, 0)):
    designs = [*map(get_chip_design, colours)]
    return placement.place_stack(designs, clip.zone.centre + offset_mm, rng)


def test_calibrator_was_fitted_to_the_shipped_networks():
    checksums = json.loads(CALIBRATION_PATH.read_bytes())["models"]
    assert checksums == {name: read_manifest(name)["sha256"] for name in ("wager", "edges")}


@given(st.integers(0, 999), st.integers(1, 6), st.floats(0.01, 1), st.floats(0.01, 1))
def test_hypotheses_are_distinct_sorted_and_sum_to_at_most_one(seed, count, counted, classified):
    rng = np.random.default_rng(seed)
    counts, chips = rng.dirichlet(np.ones(len(COUNTS))), rng.dirichlet(np.ones(4), count)
    values, probabilities = zip(*list_hypotheses(counts, chips, (counted, classified)), strict=True)
    assert values[0] == tuple(chips.argmax(1))
    assert len(set(values)) == len(values)
    assert list(probabilities) == sorted(probabilities, reverse=True)
    assert sum(probabilities) <= 1 + 1e-9


def test_denominations_that_share_a_colour_are_told_apart_by_id(clip, rng):
    settings = clip.profile.model_dump(mode="json")
    for chip in settings["chips"]:
        if chip["colour"] == "pink":
            chip.update(colour="red", id="Light Red")
    profile = Profile.model_validate(settings)
    image = next(clip.render_frames([place_chips(clip, rng, ["pink", "red", "red"])])).bgr
    reading = ChipZoneReader(profile, profile.zones[0]).read_zone(image, np.median(image, (0, 1)))
    assert [stack.chips for stack in reading.stacks] == [("light red", "red", "red")]
    assert profile.chip_values["light red"] == clip.profile.chip_values["pink"]


def test_new_denomination_fields_are_omitted_at_their_defaults():
    chip = Denomination(colour="red", value="5")
    assert set(chip.model_dump()) == {"colour", "value", "body", "spots"}
    with pytest.raises(ValueError, match="needs `body`"):
        Denomination(colour="red", value="5", id="promo")


def test_single_stack_on_the_ring_is_the_wager(clip, rng):
    clip.learn_background()
    reading = clip.read_items([place_chips(clip, rng, ["red"] * 2, (40, 0))])
    [stack] = reading.stacks
    assert (stack.chips, stack.sure) == (("red", "red"), True)
    assert stack.position_mm == pytest.approx(clip.zone.centre + np.array([40, 0]), abs=3)


@pytest.mark.parametrize("colour", ["green", "red", "black"])
def test_oblique_overhang_is_counted_or_unsure(clip, rng, colour):
    clip.learn_background()
    shifted = [
        replace(chip, centre_mm=clip.zone.centre + np.array([2.2, 2.7]) * (index >= 2))
        for index, chip in enumerate(place_chips(clip, rng, [colour] * 4).chips)
    ]
    [stack] = clip.read_items([PlacedStack(shifted)]).stacks
    assert stack.chips == (colour,) * 4 or not stack.sure


def test_colour_is_not_sure_in_a_monochrome_photo(clip, rng):
    image = next(clip.render_frames([place_chips(clip, rng, ["black"] * 4)])).bgr
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    assert [len(stack.chips) for stack in read_image(grey).stacks if not stack.sure] == [4]
