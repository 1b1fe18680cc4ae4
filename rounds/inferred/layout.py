"""Infers a table's layout: the camera's pose, the seats and their spots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from engine.rules import MAX_SEATS, Rules
from rounds.inferred.assembly import InferredRound
from rounds.inferred.hands import HandReading, TrackedHand
from rounds.layout_template import build_layout_template
from rounds.table_config import DEALER_ZONE, SHARED_ZONE
from vision.geometry import Array, Pinhole, similarity_matrix, transform_points
from vision.profile.schema import CARDS, Sizes, ZoneKey
from vision.scene.plane import estimate_camera

# The game's default layout is assumed only if the hands lie this near its boxes' centres.
_MAX_HAND_ERROR_MM = 90
# The same for a stack and a spot's centre, and for this fraction of the stacks.
MAX_STACK_ERROR_MM, _MIN_STACK_FRACTION = 45, 0.6
_BOX_MARGIN_MM = 15


@dataclass(frozen=True, eq=False)
class InferredLayout:
    """`zones` has outlines in table millimetres. `hand_zones` has each player's hand's zone."""

    camera: Pinhole
    zones: dict[ZoneKey, Array]
    hand_zones: dict[TrackedHand, ZoneKey]


def _cluster_locations(hands: Iterable[TrackedHand]) -> list[list[TrackedHand]]:
    locations: list[list[TrackedHand]] = []
    for hand in hands:
        same = next(
            (own for own in locations if own[0].reading.shares_location(hand.reading)), None
        )
        if same:
            same.append(hand)
        else:
            locations.append([hand])
    return sorted(locations, key=len, reverse=True)[:MAX_SEATS]


def _locate_mm(camera: Pinhole, readings: Iterable[HandReading]) -> Array:
    return np.asarray(np.median(camera.unproject_to_felt([r.centre_px for r in readings]), axis=0))


def _enclose_mm(camera: Pinhole, readings: Iterable[HandReading]) -> Array:
    points_mm = camera.unproject_to_felt(np.vstack([reading.hull_px for reading in readings]))
    centre, size, angle = cv2.minAreaRect(points_mm.astype(np.float32))
    return np.asarray(cv2.boxPoints((centre, np.add(size, 2 * _BOX_MARGIN_MM).tolist(), angle)))


def _face_dealer(camera: Pinhole, dealers: Sequence[HandReading], players_mm: Array) -> Pinhole:
    """Put the origin at the dealer's hand, with its row along x and the players towards -y."""
    outlines_mm = camera.unproject_to_felt(np.vstack([reading.outlines_px for reading in dealers]))
    # Cards may lie either way up, so their directions are averaged modulo half a turn.
    angle_rad = np.angle((((outlines_mm[:, 1] - outlines_mm[:, 0]) @ [1, 1j]) ** 2).sum()) / 2
    shift = similarity_matrix(-_locate_mm(camera, dealers))
    to_table = similarity_matrix(angle_rad=-angle_rad) @ shift
    if transform_points(to_table, players_mm)[:, 1].mean() > 0:
        to_table = similarity_matrix(angle_rad=np.pi) @ to_table
    return camera.change_table_frame(to_table)


def _measure_distances(points: Array, targets: Array) -> Array:
    return np.asarray(np.linalg.norm(points[:, None] - targets, axis=2))


def _register_points(points_mm: Sequence[Array], targets_mm: Sequence[Array]) -> Array:
    """The similarity that best moves each set of points onto its nearest targets (ICP)."""
    matrix = np.eye(3)
    for max_error_mm in (120, 90, 70, 55, 45, 45):
        sources, matches = [], []
        for points, targets in zip(points_mm, targets_mm, strict=True):
            distances = _measure_distances(transform_points(matrix, points), targets)
            is_near = distances.min(1) < max_error_mm
            sources += list(points[is_near] @ [1, 1j])
            matches += list(targets[distances.argmin(1)[is_near]] @ [1, 1j])
        if len(sources) >= 2:
            design = np.column_stack([sources, np.ones(len(sources))])
            factor, shift = np.linalg.lstsq(design, np.array(matches))[0]
            matrix = similarity_matrix((shift.real, shift.imag), np.angle(factor), abs(factor))
    return matrix


def _fit_template(
    rules: Rules, camera: Pinhole, locations: Sequence[list[TrackedHand]], stacks_px: Array
) -> tuple[dict[ZoneKey, Array], list[ZoneKey]] | None:
    """The default layout's zones, and each location's zone, if that layout explains the view."""
    is_shared = rules.may_share_hand and len(locations) == 1
    template = build_layout_template(rules, shared_hand=is_shared)
    to_origin = np.linalg.inv(template[DEALER_ZONE][0])
    zones = {
        key: transform_points(to_origin @ m, outline) for key, (m, outline) in template.items()
    }
    boxes, spots = [key for key in zones if key.for_cards], [k for k in zones if not k.for_cards]
    box_centres, spot_centres = (
        np.array([zones[k].mean(0) for k in keys]) for keys in (boxes, spots)
    )
    hands_mm = np.array(
        [(0, 0), *(_locate_mm(camera, (h.reading for h in own)) for own in locations)]
    )
    stacks_mm = camera.unproject_to_felt(stacks_px)
    matrix = _register_points([hands_mm, stacks_mm], [box_centres, spot_centres])
    distances = _measure_distances(transform_points(matrix, hands_mm), box_centres)
    matched = [boxes[index] for index in distances.argmin(1)]
    if distances.min(1).max() > _MAX_HAND_ERROR_MM or len(set(matched)) < len(matched):
        return None
    errors_mm = _measure_distances(transform_points(matrix, stacks_mm), spot_centres).min(1)
    errors_mm = errors_mm[errors_mm < 3 * MAX_STACK_ERROR_MM]
    if not len(errors_mm) or np.mean(errors_mm < MAX_STACK_ERROR_MM) < _MIN_STACK_FRACTION:
        zones = {key: zones[key] for key in boxes}
    return {key: transform_points(np.linalg.inv(matrix), z) for key, z in zones.items()}, matched[
        1:
    ]


def _keep_visible_seats(
    camera: Pinhole, zones: dict[ZoneKey, Array], size_px: tuple[int, int]
) -> dict[ZoneKey, Array]:
    points_px = {key: camera.project_points(outline) for key, outline in zones.items()}
    cut_off = {key.seat for key, px in points_px.items() if np.any((px < 0) | (px > size_px))}
    return {key: zone for key, zone in zones.items() if not key.seat or key.seat not in cut_off}


def infer_layout(
    rules: Rules, rounds: Sequence[InferredRound], stacks_px: Array, size_px: tuple[int, int]
) -> InferredLayout | None:
    """`stacks_px` holds the stacks at each showdown. None if no round has two hands."""
    dealers = [round_.dealer.reading for round_ in rounds if round_.dealer]
    locations = _cluster_locations(hand for r in rounds if r.dealer for hand in r.players)
    if not locations:
        return None
    readings = [hand.reading for round_ in rounds for hand in round_.hands]
    readings = [reading for reading in readings if reading.is_confident] or readings
    camera = estimate_camera(np.vstack([r.outlines_px for r in readings]), size_px, Sizes().card_mm)
    players_mm = np.array([_locate_mm(camera, (h.reading for h in own)) for own in locations])
    camera = _face_dealer(camera, dealers, players_mm)
    zones: dict[ZoneKey, Array] = {}
    if fitted := _fit_template(rules, camera, locations, stacks_px):
        zones, keys = _keep_visible_seats(camera, fitted[0], size_px), fitted[1]
    else:
        locations.sort(
            key=lambda own: np.arctan2(*(_locate_mm(camera, [own[0].reading]) * [1, -1]))
        )
        keys = [ZoneKey(seat, CARDS) for seat in range(1, len(locations) + 1)]
    if keys == [SHARED_ZONE] and not any(key.seat for key in zones) and not rules.must_share_hand:
        zones, keys = {}, [ZoneKey(1, CARDS)]
    zones.setdefault(DEALER_ZONE, _enclose_mm(camera, dealers))
    hand_zones: dict[TrackedHand, ZoneKey] = {}
    for key, hands in zip(keys, locations, strict=True):
        zones.setdefault(key, _enclose_mm(camera, (hand.reading for hand in hands)))
        hand_zones |= dict.fromkeys(hands, key)
    # A box may extend beyond the image, although the cards in it do not.
    for key, outline in zones.items():
        zones[key] = camera.unproject_to_felt(
            camera.project_points(outline).clip(2, np.subtract(size_px, 2))
        )
    return InferredLayout(camera, zones, hand_zones)
