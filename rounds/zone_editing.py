"""Edits to a table's zone outlines: adding, naming, transforming, validation and undo."""

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations

import cv2
import numpy as np

from engine.errors import InputError
from engine.rules import MAX_SEATS, Rules
from rounds.layout_template import CARD_ZONE_MM, SPOT_MM
from rounds.table_config import DEALER_ZONE, SHARED_ZONE
from vision.geometry import Array, pixel_grid, similarity_matrix, transform_points, vector_length
from vision.profile.schema import CARDS, Profile, ZoneKey

Zones = Mapping[ZoneKey, Array]
_MIN_ZONE_SIZE_MM, _MAX_ZONE_SIZE_MM = 45, 900
_MAX_UNDO_DEPTH = 200


def get_zone_outlines(profile: Profile) -> Zones:
    return {zone.key: zone.outline for zone in profile.zones}


def _do_outlines_overlap(a: Array, b: Array) -> bool:
    low, high = np.maximum(a.min(0), b.min(0)), np.minimum(a.max(0), b.max(0))
    if np.any(high - low < 1):
        return False
    scale = min(1, 400 / (high - low).max())
    masks = np.zeros((2, *np.ceil(scale * (high - low))[::-1].astype(int)), np.uint8)
    for mask, outline in zip(masks, (a, b), strict=True):
        cv2.fillPoly(mask, [(scale * (outline - low)).round().astype(np.int32)], (1,))
    # Zones may share a border.
    return bool(cv2.erode(masks[0] & masks[1], np.ones((3, 3), np.uint8), borderValue=(0,)).any())


def find_overlap(zones: Zones) -> tuple[ZoneKey, ZoneKey] | None:
    return next(
        ((a, b) for a, b in combinations(zones, 2) if _do_outlines_overlap(zones[a], zones[b])),
        None,
    )


def describe_overlap(zones: Zones) -> str:
    return "{} overlaps {}".format(*pair) if (pair := find_overlap(zones)) else ""


def is_round(outline: Array) -> bool:
    return len(outline) > 8


def compute_local_frame(outlines: Iterable[Array]) -> tuple[Array, Array]:
    """Return the local-to-table matrix centred on `outlines`, and their size in that frame.

    The axes follow the first side of a single zone, and the table's axes for several.
    """
    first, *others = outlines = list(outlines)
    side = (1, 0) if others or is_round(first) else first[1] - first[0]
    rotation = similarity_matrix(angle_rad=np.arctan2(side[1], side[0]))
    points = transform_points(rotation.T, np.vstack(outlines))
    return rotation @ similarity_matrix((points.min(0) + points.max(0)) / 2), np.ptp(points, axis=0)


def transform_zones(zones: Zones, selected_keys: Iterable[ZoneKey], change: Array) -> Zones:
    """Apply the 3x3 matrix `change` to `selected_keys`, in their local frame."""
    selected = {key: zones[key] for key in selected_keys}
    to_table = compute_local_frame(selected.values())[0]
    matrix = to_table @ change @ np.linalg.inv(to_table)
    return {
        **zones,
        **{key: transform_points(matrix, outline) for key, outline in selected.items()},
    }


def mirror_zones(zones: Zones, selected_keys: Iterable[ZoneKey]) -> Zones:
    """Mirror `selected_keys` in x. Fully selected seats are renumbered from the left."""
    selected = set(selected_keys)
    x_mm = np.vstack([zones[key] for key in selected])[:, 0]
    flip = similarity_matrix((x_mm.min() + x_mm.max(), 0)) @ np.diag([-1, 1, 1])
    seats = sorted(
        {k.seat for k in selected if k.seat} - {k.seat for k in zones if k not in selected}
    )
    seat_mapping = dict(zip(seats, reversed(seats), strict=True))
    result = {}
    for key, outline in zones.items():
        if key in selected:
            # Keep the corners clockwise, starting from the same side.
            outline = np.roll(transform_points(flip, outline)[::-1], 2, 0)
            key = key._replace(seat=seat_mapping.get(key.seat or 0, key.seat))
        result[key] = outline
    return result


def list_zone_keys(rules: Rules) -> list[ZoneKey]:
    """Return every zone that a table with `rules` can have."""
    keys = [DEALER_ZONE, *[SHARED_ZONE] * rules.may_share_hand]
    kinds = rules.wagers if rules.must_share_hand else (CARDS, *rules.wagers)
    return keys + [ZoneKey(seat, kind) for seat in range(1, MAX_SEATS + 1) for kind in kinds]


def format_zone_name(rules: Rules, key: ZoneKey) -> str:
    """Return the name of a zone in the game's own labels, such as "Seat 2 cards"."""
    if key.seat is None:
        return f"{rules.get_hand_label('dealer' if key == DEALER_ZONE else 'player')} cards"
    return f"Seat {key.seat} {CARDS if key.for_cards else rules.get_wager_label(key.holds)}"


def _create_default_outline(zones: Zones, key: ZoneKey, bounds: Array) -> Array:
    """Return an outline centred on the origin: that of a similar zone, or a standard shape."""
    peers = sorted(zones, key=lambda other: abs((other.seat or 0) - (key.seat or 0)))
    if peer := next((other for other in peers if other.for_cards == key.for_cards), None):
        return np.asarray(zones[peer] - zones[peer].mean(0))
    shape, other_shape = (CARD_ZONE_MM, SPOT_MM) if key.for_cards else (SPOT_MM, CARD_ZONE_MM)
    if peers:
        scale = compute_local_frame([zones[peers[0]]])[1].min() / np.ptp(other_shape, axis=0).min()
    else:
        scale = np.ptp(bounds, axis=0).min() / 3 / np.ptp(CARD_ZONE_MM)
    return np.asarray(scale * shape)


def add_zone(zones: Zones, key: ZoneKey, bounds: Array) -> Zones:
    """Add `key` at the free position nearest its seat, between the two corners in `bounds`."""
    if key in zones:
        raise InputError("That zone exists already. Drag it, or choose another name.")
    outline = _create_default_outline(zones, key, bounds)
    neighbours = [zone.mean(0) for other, zone in zones.items() if other.seat == key.seat]
    anchor = np.mean(neighbours, 0) if neighbours else bounds.mean(0)
    low, high = bounds[0] - outline.min(0), bounds[1] - outline.max(0)
    centres = (low + pixel_grid((40, 40)) / 39 * (high - low)).reshape(-1, 2)
    for centre in sorted(centres, key=lambda centre: vector_length(centre - anchor)):
        if not any(_do_outlines_overlap(1.1 * outline + centre, zone) for zone in zones.values()):
            return {**zones, key: outline + centre}
    raise InputError("There is no free space for another zone. Make the others smaller.")


def relabel_zone(zones: Zones, old_key: ZoneKey, new_key: ZoneKey) -> Zones:
    """Give the zone `old_key` the name `new_key`. If that is in use, the two swap names."""
    names = {old_key: new_key, new_key: old_key}
    return {names.get(key, key): outline for key, outline in zones.items()}


def find_layout_error(zones: Zones) -> str:
    for key, outline in zones.items():
        size_mm = compute_local_frame([outline])[1]
        if size_mm.min() < _MIN_ZONE_SIZE_MM or size_mm.max() > _MAX_ZONE_SIZE_MM:
            return f"{key} must be between {_MIN_ZONE_SIZE_MM} and {_MAX_ZONE_SIZE_MM} mm across"
    return describe_overlap(zones)


class LayoutEditor:
    """Zones with undo and redo. An edit for which `find_error` returns text is rejected."""

    def __init__(
        self, zones: Zones, find_error: Callable[[Zones], str] = find_layout_error
    ) -> None:
        self.find_error = find_error
        self.reset_zones(zones)

    def reset_zones(self, zones: Zones) -> None:
        """Start again from `zones`, with no history."""
        self.zones = zones
        self._undo_stack: list[Zones] = []
        self._redo_stack: list[Zones] = []

    def apply_edit(self, zones: Zones) -> str:
        """Replace the zones and return "", or return the validation error."""
        # A layout that is already invalid, such as an inferred one, may need several edits.
        if not (error := "" if self.find_error(self.zones) else self.find_error(zones)):
            self._undo_stack = [*self._undo_stack[-_MAX_UNDO_DEPTH:], self.zones]
            self.zones, self._redo_stack = zones, []
        return error

    def undo_edit(self) -> None:
        if self._undo_stack and self._undo_stack[-1]:
            self._redo_stack.append(self.zones)
            self.zones = self._undo_stack.pop()

    def redo_edit(self) -> None:
        if self._redo_stack:
            self._undo_stack.append(self.zones)
            self.zones = self._redo_stack.pop()
