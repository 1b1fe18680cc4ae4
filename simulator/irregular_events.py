"""Stages events that are irregular but innocent, in random combinations. None is an alert."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np

from engine.rules import MAX_SEATS, Rules
from engine.settlement import Seat
from rounds.table_config import DEALER_ZONE, SHARED_ZONE
from simulator import placement
from simulator.gestures import GestureScript
from simulator.rendering.flat_objects import PLAQUE_VALUE, FlatObjectKind
from simulator.scene_timeline import Gesture, PlacedCard, PlacedObject, PlacedStack, SceneItem
from simulator.table_layout import DEALER_SHOULDERS_MM, ZoneGeometry, choose_camera_index
from vision.geometry import Array, Pinhole, similarity_matrix, unit_vector, vector_length
from vision.profile.schema import CARDS, ZoneKey

_CHIP_PITCH_MM = 42


class Irregularity(StrEnum):
    RESTING_HAND = auto()
    LATE_CLEAR = auto()
    CUT_CARD = auto()
    PHONE = auto()
    STRAY_CARD = auto()
    WAGER_ON_RING = auto()
    WAGER_BEHIND_ANOTHER = auto()
    CARD_PAST_LINE = auto()
    CARD_FACE_DOWN = auto()
    MISDEAL = auto()
    BURN_CARD = auto()
    PLAQUE = auto()
    DARKNESS = auto()
    RESTART = auto()


@dataclass(frozen=True)
class CarriedItems:
    """Items that stay in `zone` for `round_count` more rounds, and go before the next deal."""

    kind: Irregularity
    zone: ZoneKey
    items: Sequence[SceneItem]
    round_count: int


@dataclass(frozen=True)
class VideoInterruption:
    """The frames in this interval are dark (DARKNESS) or missing (RESTART)."""

    kind: Irregularity
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Carryover:
    """What one round passes to the next."""

    leftovers: Sequence[CarriedItems] = ()
    resting_hand_mm: Array | None = None
    interruption: VideoInterruption | None = None


def choose_irregularities(
    rules: Rules, zones: dict[ZoneKey, ZoneGeometry], rng: np.random.Generator
) -> set[Irregularity]:
    """Return one to three of the kinds that can occur with these rules and zones."""
    kinds = set(Irregularity)
    if SHARED_ZONE in zones:
        kinds -= {Irregularity.PHONE, Irregularity.STRAY_CARD}
        kinds -= {Irregularity.CARD_PAST_LINE, Irregularity.CARD_FACE_DOWN}
    if not rules.decision_wager:
        kinds -= {Irregularity.WAGER_ON_RING, Irregularity.WAGER_BEHIND_ANOTHER}
    if not rules.side_wagers:
        kinds -= {Irregularity.PLAQUE}
    return set(map(Irregularity, rng.choice(sorted(kinds), rng.integers(1, 4), replace=False)))


class IrregularEvents:
    """Hooks for each step of the round script. Each of `kinds` is staged once, if possible.

    With no kinds and an empty carryover, the hooks draw no random numbers and change nothing.
    """

    def __init__(
        self,
        kinds: set[Irregularity],
        carryover: Carryover,
        cameras: Sequence[Pinhole],
        rules: Rules,
        script: GestureScript,
        rng: np.random.Generator,
    ) -> None:
        self._pending, self._carryover, self._cameras = set(kinds), carryover, cameras
        self._rules, self._script, self._zones, self._rng = rules, script, script.zones, rng
        self._start_s = script.now_s
        self._leftovers = [
            replace(leftover, round_count=leftover.round_count - 1)
            for leftover in carryover.leftovers
            if leftover.round_count
        ]
        self._hand_lift_s = self._sweep_s = 0.0
        self.interruption: VideoInterruption | None = None
        self.payout_positions_mm: dict[ZoneKey, Array] = {}
        # The kinds staged in this round, or still in effect from an earlier one.
        self.staged = {leftover.kind for leftover in carryover.leftovers}
        if carryover.interruption:
            self.staged.add(carryover.interruption.kind)
        occupied = {leftover.zone.seat for leftover in self._leftovers}
        self.free_seats = [seat for seat in range(1, MAX_SEATS + 1) if seat not in occupied]
        self._unused_seat: int | None = None
        if kinds & {Irregularity.PHONE, Irregularity.STRAY_CARD} and len(self.free_seats) > 2:
            self._unused_seat = self.free_seats.pop(rng.integers(len(self.free_seats)))

    def _start(self, *kinds: Irregularity) -> Irregularity | None:
        """Mark the first pending one of `kinds` as staged, and return it."""
        kind = next((kind for kind in kinds if kind in self._pending), None)
        if kind:
            self._pending.remove(kind)
            self.staged.add(kind)
        return kind

    def remove_cards_on_table(self, shoe: list[str]) -> None:
        for leftover in self._carryover.leftovers:
            for item in leftover.items:
                if isinstance(item, PlacedCard) and item.card in shoe:
                    shoe.remove(item.card)

    def _jitter_pose(self, zone: ZoneKey, offset_mm: Array | float, deviation_rad: float) -> Array:
        shift_mm = self._rng.normal(0, 4, 2) + offset_mm
        rotation_rad = self._rng.normal(0, deviation_rad)
        return np.asarray(self._zones[zone].to_table @ similarity_matrix(shift_mm, rotation_rad))

    def _leave_item(self, kind: Irregularity, zone: ZoneKey, item: SceneItem) -> None:
        self._script.add_dealer_gesture(zone, put=[item])
        self._script.items_by_zone[zone].remove(item)
        self._leftovers.append(CarriedItems(kind, zone, [item], int(self._rng.integers(2))))

    def act_before_bets(
        self, seat_numbers: Sequence[int], shoe: Iterator[str]
    ) -> dict[ZoneKey, int]:
        """Put objects in the card boxes. Return the amounts of the wagers made with plaques."""
        rng, script = self._rng, self._script
        if self._unused_seat and (kind := self._start(Irregularity.PHONE, Irregularity.STRAY_CARD)):
            zone = ZoneKey(self._unused_seat, CARDS)
            pose = self._jitter_pose(zone, rng.uniform(-1, 1, 2) * (60, 8), 0.6)
            if kind == Irregularity.PHONE:
                self._leave_item(kind, zone, PlacedObject(FlatObjectKind.PHONE, pose))
            else:
                card = next(shoe) if rng.random() < 0.5 else None
                self._leave_item(kind, zone, PlacedCard(card, pose))
        has_cut_card = any(old.kind == Irregularity.CUT_CARD for old in self._carryover.leftovers)
        if not has_cut_card and (kind := self._start(Irregularity.CUT_CARD)):
            edge_mm = self._zones[DEALER_ZONE].shape[:, 0].max() - rng.uniform(15, 45)
            pose = self._jitter_pose(
                DEALER_ZONE, np.array([rng.choice([-1, 1]) * edge_mm, 0]), 0.15
            )
            self._leave_item(kind, DEALER_ZONE, PlacedObject(FlatObjectKind.CUT_CARD, pose))
        if not self._start(Irregularity.PLAQUE):
            return {}
        zone = ZoneKey(int(rng.choice(seat_numbers)), str(rng.choice(self._rules.side_wagers)))
        plaque = PlacedObject(FlatObjectKind.PLAQUE, self._jitter_pose(zone, 0, 0.4))
        script.add_player_gesture(zone, script.now_s, put=[plaque])
        script.wait_for_all(rng.uniform(6, 8))
        return {zone: PLAQUE_VALUE}

    def act_before_deal(
        self,
        seats: list[Seat],
        hand_zones: Sequence[ZoneKey],
        shoe: Iterator[str],
        change_bet: Callable[[Seat], Seat],
    ) -> list[Seat]:
        """Clear late items. After a misdeal or a burn card, one seat changes its bet."""
        rng, script, seats = self._rng, self._script, list(seats)
        for leftover in self._carryover.leftovers:
            if not leftover.round_count:
                script.add_dealer_gesture(leftover.zone, take=leftover.items)
                script.wait_for_all(rng.uniform(0.3, 1.5))
        while kind := self._start(Irregularity.MISDEAL, Irregularity.BURN_CARD):
            if kind == Irregularity.MISDEAL:
                zones = hand_zones[: int(rng.integers(1, len(hand_zones) + 1))]
                for zone in zones:
                    packet = placement.place_face_down_packet(self._zones[zone].to_table, rng)
                    script.add_dealer_gesture(zone, put=packet, work_s=0.12)
            else:
                zones, card = [DEALER_ZONE], next(shoe) if rng.random() < 0.3 else None
                burn_card = PlacedCard(card, self._jitter_pose(DEALER_ZONE, 0, 0.2))
                script.add_dealer_gesture(DEALER_ZONE, put=[burn_card])
            script.wait_for_all(rng.uniform(0.4, 1.5))
            for zone in zones:
                script.add_dealer_gesture(zone, take=True, work_s=0.1)
            script.wait_for_all(rng.uniform(0.8, 2))
            index = int(rng.integers(len(seats)))
            seats[index] = change_bet(seats[index])
            script.wait_for_all(rng.uniform(0.8, 2))
        self._hand_lift_s = script.now_s - 0.3
        return seats

    def wait_for_video(self) -> None:
        """Hold play after the deal until an interruption ends, so that the hands can be seen."""
        if interruption := self._carryover.interruption:
            self._script.now_s = max(self._script.now_s, interruption.end_s + 1.5)

    def choose_decision_position_mm(self, zone: ZoneKey, outward_sign: int) -> Array | None:
        """Return an irregular position for the decision wager of `zone`, or None."""
        rng, geometry = self._rng, self._zones[zone]
        if self._start(Irregularity.WAGER_ON_RING):
            direction = unit_vector(rng.uniform(-np.pi / 2, np.pi / 2)) * (outward_sign, 1)
            position_mm = geometry.to_table_mm(direction * rng.uniform(30, 45))
            self.payout_positions_mm[zone] = position_mm + np.array([0, _CHIP_PITCH_MM])
            return position_mm
        items = self._script.items_by_zone[ZoneKey(zone.seat, self._rules.main_wagers[0])]
        front = items[0] if items else None
        if isinstance(front, PlacedStack) and self._start(Irregularity.WAGER_BEHIND_ANOTHER):
            camera = self._cameras[choose_camera_index(geometry, len(self._cameras))]
            front_mm = front.chips[0].centre_mm
            behind = front_mm - camera.position_mm[:2]
            behind /= vector_length(behind)
            across = behind[::-1] * (1, -1)
            across *= -np.sign(across[1]) or 1  # away from the payouts on the dealer's side
            position_mm = front_mm + _CHIP_PITCH_MM * behind + rng.normal(0, 6) * across
            self.payout_positions_mm[zone] = position_mm + _CHIP_PITCH_MM * across
            return np.asarray(position_mm)
        return None

    def disturb_spread(self, zone: ZoneKey, spread: list[PlacedCard]) -> list[PlacedCard]:
        """Move an end card of a seat's `spread` past the box's line, or turn one face down."""
        rng, geometry, spread = self._rng, self._zones[zone], list(spread)
        if zone.seat and self._start(Irregularity.CARD_PAST_LINE):
            end_index, sign = (0, -1) if rng.random() < 0.5 else (len(spread) - 1, 1)
            to_zone = np.linalg.inv(geometry.to_table)
            target_mm = sign * (geometry.shape[:, 0].max() + rng.uniform(-5, 12))
            shift_mm = target_mm - (to_zone @ spread[end_index].to_table)[0, 2]
            shift = geometry.to_table @ similarity_matrix((shift_mm, 0)) @ to_zone
            moves_all = len(spread) > 3 and rng.random() < 0.5
            for index in range(len(spread)) if moves_all else [end_index]:
                spread[index] = replace(spread[index], to_table=shift @ spread[index].to_table)
        elif zone.seat and self._start(Irregularity.CARD_FACE_DOWN):
            index = int(rng.choice([len(spread) - 1, rng.integers(len(spread))]))
            spread[index] = replace(spread[index], card=None)
        return spread

    def clear_hand(self, zone: ZoneKey, work_s: float) -> None:
        """Collect the hand in `zone`, or leave it until the next deal or the one after."""
        script = self._script
        is_late = Irregularity.LATE_CLEAR in self._pending and self._rng.random() < 0.5
        if is_late and (kind := self._start(Irregularity.LATE_CLEAR)):
            round_count = int(self._rng.integers(2)) if zone.seat else 0
            self._leftovers.append(
                CarriedItems(kind, zone, script.items_by_zone.pop(zone), round_count)
            )
        else:
            script.add_dealer_gesture(zone, take=True, work_s=work_s)

    def act_before_sweep(self) -> None:
        """Start an interruption of the video that ends in the next round."""
        if kind := self._start(Irregularity.DARKNESS, Irregularity.RESTART):
            self._script.wait_for_all(1)
            now_s = self._script.now_s
            self.interruption = VideoInterruption(kind, now_s, now_s + self._rng.uniform(8, 14))
        self._sweep_s = self._script.now_s

    def _rest_hand(self, position_mm: Array, arrival_s: float, end_s: float) -> None:
        reach_s, shoulder_mm = 0.25, DEALER_SHOULDERS_MM[0]
        self._script.timeline.gestures.append(
            Gesture(
                0,
                shoulder_mm,
                position_mm,
                position_mm,
                arrival_s - reach_s,
                reach_s,
                end_s - arrival_s,
            )
        )

    def finish_round(self) -> Carryover:
        """Add the resting hand, which no other gesture waits for, and return the carryover."""
        if self._carryover.resting_hand_mm is not None:
            self.staged.add(Irregularity.RESTING_HAND)
            self._rest_hand(self._carryover.resting_hand_mm, self._start_s - 2, self._hand_lift_s)
        position_mm = None
        if self._start(Irregularity.RESTING_HAND):
            position_mm = self._zones[DEALER_ZONE].to_table_mm(self._rng.normal(0, (30, 10)))
            self._rest_hand(position_mm, self._sweep_s + 0.4, self._script.now_s + 1)
        return Carryover(self._leftovers, position_mm, self.interruption)
