"""The default layout of a table's zones, and the acceptance test's deal."""

from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from engine.rules import MAX_SEATS, Rules
from vision.geometry import Array, rectangle_corners, similarity_matrix, unit_vector
from vision.profile.schema import CARDS, DEALER, ZoneKey

DEALER_CENTRE_MM = 0, 640
CARD_ZONE_MM = rectangle_corners(270, 125)
SPOT_MM = 37 * np.array([unit_vector(angle) for angle in np.radians(np.arange(32) * 11.25)])
SEAT_ARC_RADIUS_MM = 1500
_SEAT_STEP_RAD = np.radians(11.2)
# A deck spread for inspection: a row for each suit, the first farthest from the dealer.
DECK_ROWS = tuple(tuple(rank + suit for rank in "A23456789TJQK") for suit in "shdc")


def build_layout_template(
    rules: Rules, seats: int = MAX_SEATS, shared_hand: bool = False
) -> dict[ZoneKey, tuple[Array, Array]]:
    """Return each zone's zone-to-table matrix and its outline in mm, centred on the origin.

    Seat 1 is at the dealer's left; the dealer is at the bottom of the image.
    """
    shared_hand = shared_hand or rules.must_share_hand
    boxes = {DEALER: rules.hand_boxes["dealer"]}
    if shared_hand:
        boxes[CARDS] = rules.hand_boxes["player"]
    zone_shapes = {
        ZoneKey(None, holds): (similarity_matrix(box.centre_mm), rectangle_corners(*box.size_mm))
        for holds, box in boxes.items()
    }
    for seat in range(1, seats + 1):
        angle_rad = (seat - (seats + 1) / 2) * _SEAT_STEP_RAD
        to_table = similarity_matrix((0, SEAT_ARC_RADIUS_MM + 80), angle_rad) @ similarity_matrix(
            (0, -SEAT_ARC_RADIUS_MM)
        )
        if not shared_hand:
            zone_shapes[ZoneKey(seat, CARDS)] = to_table, rectangle_corners(250, 125)
        for spec in rules.wager_specs:
            spot_to_table = to_table @ similarity_matrix(spec.spot_mm)
            zone_shapes[ZoneKey(seat, spec.name)] = spot_to_table, SPOT_MM
    return zone_shapes


def build_trial_deal(
    zones: Sequence[ZoneKey], values: Mapping[str, int]
) -> dict[ZoneKey, tuple[str, ...]]:
    """Return cards for each hand, from an ordered deck, and chip colours for each spot."""
    deck, spots = iter([card for row in DECK_ROWS for card in row]), count()
    colours = sorted(values, key=values.__getitem__)
    deal: dict[ZoneKey, tuple[str, ...]] = {}
    for zone in zones:
        if zone.for_cards:
            deal[zone] = tuple(next(deck) for _ in range(4))
        else:
            cycle, colour = divmod(next(spots), len(colours))
            deal[zone] = (colours[colour],) * (2 + (cycle + colour) % 4)
    return deal
