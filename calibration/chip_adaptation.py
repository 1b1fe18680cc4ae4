"""Refits the profile's chip colours to wagers whose amounts a reviewer has established.

The result is colours in the profile, not weights, so it applies to any later version of the reader.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from calibration.chip_sampling import find_typical_appearance, sample_appearance
from vision.chips.stack_reading import StackReading
from vision.geometry import Array
from vision.profile.chips import ChipAppearance, Denomination
from vision.profile.schema import Profile
from vision.zones.spot_view import SpotView, create_palette

_MIN_SAMPLE_COUNT = 2
_MAX_STACK_COUNT = 4


@dataclass(frozen=True, eq=False)
class WagerExample:
    """`image` is the rectified image of `view` when the wager locked."""

    view: SpotView
    image: Array
    amount: int

    def read_stacks(self, profile: Profile) -> list[StackReading]:
        palette = create_palette(profile.chips, self.view.zone.camera)
        return self.view.read_wager(self.image, palette)


@dataclass(frozen=True)
class WagerScore:
    wagers: int
    exact: int
    sure_and_right: int
    sure_and_wrong: int

    def is_better_than(self, other: WagerScore) -> bool:
        gains = (
            self.exact - other.exact,
            self.sure_and_right - other.sure_and_right,
            other.sure_and_wrong - self.sure_and_wrong,
        )
        return min(gains) >= 0 and max(gains) > 0


def score_profile(profile: Profile, examples: Sequence[WagerExample]) -> WagerScore:
    outcomes = []
    for example in examples:
        stacks = example.read_stacks(profile)
        amount = sum(profile.chip_values[chip] for stack in stacks for chip in stack.chips)
        outcomes.append((amount == example.amount, bool(stacks) and all(s.sure for s in stacks)))
    return WagerScore(
        len(outcomes),
        sum(is_exact for is_exact, _ in outcomes),
        outcomes.count((True, True)),
        outcomes.count((False, True)),
    )


def label_chips(
    stacks: Sequence[StackReading], amount: int, chip_values: Mapping[str, int]
) -> list[tuple[str, ...]] | None:
    """The likeliest ids of the chips that were counted, given that they add up to `amount`."""
    if not 0 < len(stacks) <= _MAX_STACK_COUNT:
        return None
    # A stack of one denomination is always considered: a colour can be wrong on every chip.
    options = [
        [each for each in stack.hypotheses if len(each[0]) == len(stack.chips)]
        + [((key,) * len(stack.chips), 1e-6) for key in chip_values]
        for stack in stacks
    ]
    matches = (
        combination
        for combination in product(*options)
        if sum(chip_values[key] for chips, _ in combination for key in chips) == amount
    )
    best = max(matches, key=lambda each: math.prod(p for _, p in each), default=None)
    return [chips for chips, _ in best] if best else None


def adapt_profile(profile: Profile, examples: Sequence[WagerExample]) -> Profile:
    """Return `profile` with an appearance for each camera and denomination that tops stacks."""
    samples = defaultdict[tuple[str, int], list[ChipAppearance]](list)
    for example in examples:
        stacks = example.read_stacks(profile)
        labels = label_chips(stacks, example.amount, profile.chip_values) or []
        for stack, keys in zip(stacks, labels, strict=False):
            camera = example.view.zone.camera
            samples[keys[-1], camera].append(sample_appearance(example.image, stack, camera))

    def adapt_denomination(chip: Denomination) -> Denomination:
        appearances = {appearance.camera: appearance for appearance in chip.appearances} | {
            camera: find_typical_appearance(own)
            for (key, camera), own in samples.items()
            if key == chip.key and len(own) >= _MIN_SAMPLE_COUNT
        }
        return chip.model_copy(
            update={"appearances": tuple(appearances[n] for n in sorted(appearances))}
        )

    return profile.model_copy(update={"chips": tuple(map(adapt_denomination, profile.chips))})
