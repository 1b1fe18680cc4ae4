"""Generates the zone observations of rounds without rendering images."""

import random
from collections.abc import Iterator

import numpy as np

from engine.cards import DECK
from engine.registry import SHIPPED_RULES, load_rules
from rounds.table_config import DEALER_ZONE, TableConfig
from vision.profile.schema import CARDS, Profile, ZoneKey
from vision.readings import CardObservation, StackObservation, ZoneReading
from vision.zones.tracker import ZoneObservation

ROUND_S = 30.0
_EMPTY, _BACKS = ZoneReading(), ZoneReading(face_down=True)


def build_scripted_config(name: str = "Table 1") -> TableConfig:
    rules = load_rules(SHIPPED_RULES["straights"])
    zones = [
        DEALER_ZONE,
        *(ZoneKey(n, holds) for n in range(1, 7) for holds in (CARDS, *rules.wagers)),
    ]
    profile = {
        "name": name,
        "chips": [{"colour": "red", "value": 5}],
        "zones": [zone._asdict() | {"outline_px": [(0, 0), (20, 0), (0, 20)]} for zone in zones],
    }
    return TableConfig(Profile.model_validate(profile), rules)


def _generate_readings(
    config: TableConfig, rng: random.Random, capped: bool
) -> Iterator[tuple[ZoneKey, ZoneReading]]:
    def make_image() -> np.ndarray:
        return np.frombuffer(rng.randbytes(24 * 24 * 3), np.uint8).reshape(24, 24, 3)

    def make_chip_reading(count: int) -> ZoneReading:
        return ZoneReading(stacks=(StackObservation(("red",) * count, True),), image=make_image())

    def make_hand_reading() -> ZoneReading:
        return ZoneReading(
            cards=tuple(CardObservation(deck.pop(), True) for _ in range(7)), image=make_image()
        )

    deck = rng.sample(DECK, len(DECK))
    bets = {seat: rng.randint(1, 9) for seat in sorted(rng.sample(config.seats, rng.randint(2, 6)))}
    yield from ((ZoneKey(seat, "ante"), make_chip_reading(count)) for seat, count in bets.items())
    yield from ((zone, _BACKS) for zone in (*map(config.get_hand_zone, bets), DEALER_ZONE))
    if capped:
        yield from (
            (ZoneKey(min(bets), "ante"), make_chip_reading(bets[min(bets)] + extra_chips))
            for extra_chips in (1, 0)
        )
    yield from ((ZoneKey(seat, "play"), make_chip_reading(count)) for seat, count in bets.items())
    yield DEALER_ZONE, make_hand_reading()
    for seat in reversed(bets):
        yield config.get_hand_zone(seat), make_hand_reading()
        # The dealer's arm is over the spots while they are paid, so no payout is judged.
        yield from ((zone, ZoneReading(is_unobstructed=False)) for zone in config.get_spots(seat))
        yield config.get_hand_zone(seat), _EMPTY
    yield DEALER_ZONE, _EMPTY


def generate_round(
    config: TableConfig, rng: random.Random, start_s: float, capped: bool = False
) -> Iterator[tuple[float, list[ZoneObservation]]]:
    """Yield (time_s, observations) for one round of `ROUND_S` seconds."""
    yield start_s, [ZoneObservation(zone, start_s, _EMPTY) for zone in config.zones]
    script = list(_generate_readings(config, rng, capped))
    for n, (zone, reading) in enumerate(script, 1):
        time_s = start_s + (ROUND_S - 2) * n / len(script)
        yield time_s, [ZoneObservation(zone, time_s, None), ZoneObservation(zone, time_s, reading)]
    yield start_s + ROUND_S - 1, []
