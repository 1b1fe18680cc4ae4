"""Schedules the dealer's and players' gestures in one round, and tracks the items in each zone."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simulator.scene_timeline import Gesture, PlacedCard, SceneItem, SceneTimeline
from simulator.table_layout import DEALER_SHOULDERS_MM, ZoneGeometry
from vision.profile.schema import ZoneKey


class GestureScript:
    """Dealer gestures are sequential and advance `now_s`. Player gestures run concurrently."""

    def __init__(
        self, zones: dict[ZoneKey, ZoneGeometry], rng: np.random.Generator, start_s: float
    ) -> None:
        self.zones, self._rng = zones, rng
        self.timeline, self.now_s = SceneTimeline(), start_s
        self.items_by_zone: dict[ZoneKey, list[SceneItem]] = defaultdict(list)

    def add_dealer_gesture(
        self,
        zone: ZoneKey,
        *,
        take: bool | Sequence[SceneItem] = False,
        put: Sequence[SceneItem] = (),
        work_s: float = 0.2,
    ) -> None:
        centre = self.zones[zone].centre
        path = [item.to_table[:2, 2] for item in put if isinstance(item, PlacedCard)] or [centre]
        shoulder = DEALER_SHOULDERS_MM[int(centre[0] > 0)]
        gesture = Gesture(
            0, shoulder, path[0], path[-1], self.now_s, self._rng.uniform(0.22, 0.32), work_s
        )
        self.now_s = self._add_gesture(gesture, zone, take, put) - 0.1

    def add_player_gesture(
        self,
        zone: ZoneKey,
        start_s: float,
        *,
        take: bool | Sequence[SceneItem] = False,
        put: Sequence[SceneItem] = (),
        rest_s: float = 0,
    ) -> float:
        """Schedule a player's gesture at `start_s`, and return its end time."""
        assert zone.seat
        geometry, uniform = self.zones[zone], self._rng.uniform
        shoulder = geometry.to_table_mm((uniform(-70, 70), -380 if zone.for_cards else -620))
        gesture = Gesture(
            zone.seat,
            shoulder,
            geometry.centre,
            geometry.centre,
            start_s,
            uniform(0.22, 0.35),
            uniform(0.15, 0.3) + rest_s,
        )
        return self._add_gesture(gesture, zone, take, put)

    def wait_for_all(self, pause_s: float) -> None:
        self.now_s = (
            max([self.now_s, *(gesture.end_s for gesture in self.timeline.gestures)]) + pause_s
        )

    def _add_gesture(
        self,
        gesture: Gesture,
        zone: ZoneKey,
        take: bool | Sequence[SceneItem],
        put: Sequence[SceneItem],
    ) -> float:
        taken = self.items_by_zone[zone] * take if isinstance(take, bool) else list(take)
        self.items_by_zone[zone] = [
            *(item for item in self.items_by_zone[zone] if item not in taken),
            *put,
        ]
        return self.timeline.add_gesture(gesture, taken, list(put))
