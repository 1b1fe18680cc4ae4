"""Hands and wagers in short, calibrated clips of one zone, without an encoder."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from engine.cards import DECK
from engine.registry import SHIPPED_RULES, load_rules
from rounds.hand_state import HandState
from rounds.table_config import DEALER_ZONE
from rounds.wager_state import ChangePolicy, WagerState
from simulator import placement
from simulator.scene_timeline import PlacedStack, SceneItem
from simulator.test_assets import CHIP_VALUES, generate_deck_design, get_chip_design
from simulator.zone_clips import ZoneClip
from vision.profile.schema import ZoneKey

ANTE = ZoneKey(1, "ante")
_PER_TABLE = 50
_CHIP_MM = 3.3
_MIN_VISIBLE_FRACTION = 0.2  # of an edge: about a pixel
# How a wager is laid: its weight, and its fewest and most chips.
_ARRANGEMENTS = {
    "one stack": (0.38, 1, 20),
    "off centre": (0.1, 1, 20),
    "leaning": (0.1, 2, 20),
    "two stacks": (0.1, 2, 30),
    "touching": (0.1, 2, 30),
    "flat": (0.04, 2, 2),
    "overlapping": (0.04, 2, 3),
    "partly hidden": (0.1, 2, 20),
    "hidden": (0.04, 2, 20),
}
_FOREIGN_BGR = {
    "yellow": (20, 215, 235), "orange": (30, 130, 240), "grey": (128, 128, 128),
    "brown": (40, 65, 110), "teal": (150, 150, 30), "sky": (235, 200, 140), "lime": (60, 200, 140),
}  # fmt: skip

Span = tuple[float, float]
# Endless trials at one table: how it was laid, whether it was read right, whether sure, and
# whether the dealer is asked to look behind a stack.
Trials = Iterator[tuple[str, bool, bool, bool]]


def iterate_hand_trials(rng: np.random.Generator, index_px: Span, elevation_deg: Span) -> Trials:
    """Seven-card hands. `index_px` is the index's height as pictured, foreshortened."""
    rules = load_rules(SHIPPED_RULES["straights"])
    deck, elevation = generate_deck_design(rng), rng.uniform(*elevation_deg)
    px_per_mm = rng.uniform(*index_px) / deck.index_height / np.sin(np.radians(elevation))
    clip = ZoneClip(DEALER_ZONE, px_per_mm, elevation, rng, deck)
    while True:
        cards = rng.choice(DECK, 7, replace=False).tolist()
        hand = HandState(DEALER_ZONE, rules.hand_sizes, rules.has_draws)
        hand.apply_reading(clip.read_items(placement.place_spread(clip.zone, cards, rules, rng)), 0)
        right = Counter(card.card for card in hand.cards) == Counter(cards)
        yield "spread", right, hand.sure, False


def _create_spot_clip(rng: np.random.Generator, edge_px: Span, elevation_deg: Span) -> ZoneClip:
    elevation = rng.uniform(*elevation_deg)
    px_per_mm = rng.uniform(*edge_px) / _CHIP_MM / np.cos(np.radians(elevation))
    clip = ZoneClip(ANTE, px_per_mm, elevation, rng)
    clip.learn_background()
    return clip


def iterate_foreign_chip_trials(
    rng: np.random.Generator, edge_px: Span, elevation_deg: Span
) -> Trials:
    """One chip of a stack, or all of it, has a body of a colour that the house does not use."""
    clip = _create_spot_clip(rng, edge_px, elevation_deg)
    while True:
        own, other = map(get_chip_design, rng.choice(list(CHIP_VALUES), 2).tolist())
        stranger = replace(other, body=_FOREIGN_BGR[rng.choice(list(_FOREIGN_BGR))])
        arrangement, count = str(rng.choice(["one stranger", "all strangers"])), rng.integers(1, 11)
        chips = [own if arrangement == "one stranger" else stranger] * int(count)
        chips[rng.integers(count)] = stranger
        laid = placement.place_wager(clip.zone, chips, rng, split_probability=0)
        yield arrangement, False, *_read_outcome(clip, laid, [])[1:]


def _draw_colours(rng: np.random.Generator, min_count: int, max_count: int) -> list[str]:
    """Chips of up to three values, usually with the highest at the bottom."""
    kinds = rng.choice(list(CHIP_VALUES), rng.integers(1, 4), replace=False)
    colours: list[str] = rng.choice(kinds, rng.integers(min_count, max_count + 1)).tolist()
    if rng.random() < 0.85:
        colours.sort(key=lambda colour: -CHIP_VALUES[colour])
    return colours


def _read_outcome(
    clip: ZoneClip, laid: list[SceneItem], colours: list[str]
) -> tuple[bool, bool, bool]:
    spot = WagerState(ANTE, "Ante", CHIP_VALUES)
    spot.apply_reading(clip.read_items(laid), ChangePolicy.ALERT)
    right = spot.amount == sum(CHIP_VALUES[colour] for colour in colours)
    return right, spot.sure, spot.reading.may_occlude


def iterate_overhang_trials(rng: np.random.Generator, edge_px: Span, elevation_deg: Span) -> Trials:
    """The upper part of a stack lies 1.5-3.5 mm nearer the camera than the rest, or farther."""
    clip = _create_spot_clip(rng, edge_px, elevation_deg)
    hiding_mm = _CHIP_MM / np.tan(clip.camera.elevation_rad(clip.zone.centre))
    while True:
        colours = _draw_colours(rng, 2, 10)
        chips = placement.place_stack([*map(get_chip_design, colours)], clip.zone.centre, rng).chips
        first_upper_index, forward_mm = (
            rng.integers(1, len(chips)),
            rng.choice([-1, 1]) * rng.uniform(1.5, 3.5),
        )
        shift = (
            chips[first_upper_index - 1].centre_mm
            - chips[first_upper_index].centre_mm
            + (rng.normal(), forward_mm)
        )
        upper = [
            replace(chip, centre_mm=chip.centre_mm + shift) for chip in chips[first_upper_index:]
        ]
        visible_fraction = 1 - forward_mm / hiding_mm
        arrangement = (
            "set back"
            if visible_fraction > 1
            else "overhanging"
            if visible_fraction > _MIN_VISIBLE_FRACTION
            else "hiding an edge"
        )
        yield (
            arrangement,
            *_read_outcome(clip, [PlacedStack([*chips[:first_upper_index], *upper])], colours),
        )


def iterate_wager_trials(rng: np.random.Generator, edge_px: Span, elevation_deg: Span) -> Trials:
    clip = _create_spot_clip(rng, edge_px, elevation_deg)
    while True:
        arrangement = str(
            rng.choice(list(_ARRANGEMENTS), p=[weight for weight, _, _ in _ARRANGEMENTS.values()])
        )
        colours = _draw_colours(rng, *_ARRANGEMENTS[arrangement][1:])
        chips = [get_chip_design(colour) for colour in colours]
        laid = (
            placement.place_wager(clip.zone, chips, rng, split_probability=0)
            if arrangement == "one stack"
            else placement.place_irregular_wager(arrangement, clip.zone, chips, rng)
        )
        yield arrangement, *_read_outcome(clip, laid, colours)


def run_trials(
    trials: Callable[[np.random.Generator, Span, Span], Trials],
    numbers: range,
    seed: int,
    px: Span,
    elevation_deg: Span,
    per_table: int = _PER_TABLE,
) -> dict[str, Counter[str]]:
    """Tallies by arrangement. Each table has its own seed, so a run can be made in parts."""
    tallies = defaultdict[str, Counter[str]](Counter)
    for first in numbers[::per_table]:
        table = trials(np.random.default_rng([seed, first // per_table]), px, elevation_deg)
        for _ in range(min(per_table, numbers.stop - first)):
            arrangement, right, sure, may_occlude = next(table)
            tallies[arrangement].update(
                count=1,
                exact=right,
                sure=sure,
                sure_and_wrong=sure > right,
                look_behind=may_occlude,
            )
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = {
        "hands": iterate_hand_trials,
        "wagers": iterate_wager_trials,
        "jutting": iterate_overhang_trials,
        "strangers": iterate_foreign_chip_trials,
    }
    parser.add_argument("what", choices=kinds)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="go on from an earlier --count")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument(
        "--px", type=float, nargs=2, help="range of index height (22 42) or chip edge (4 6)"
    )
    parser.add_argument(
        "--elevation", type=float, nargs=2, help="range in degrees (40 90 or 30 50)"
    )
    args = parser.parse_args()
    trials = kinds[args.what]
    px, elevation = ((22, 42), (40, 90)) if trials is iterate_hand_trials else ((4, 6), (30, 50))
    numbers = range(args.first, args.first + args.count)
    tallies = run_trials(trials, numbers, args.seed, args.px or px, args.elevation or elevation)
    for arrangement, tally in sorted(tallies.items()):
        print(json.dumps({"laid": arrangement} | {key: int(count) for key, count in tally.items()}))


if __name__ == "__main__":
    main()
