"""The timeline of a scene: items added and removed, and the gestures that move them."""

from dataclasses import dataclass, field

import numpy as np

from simulator.rendering.chips import PlacedChip
from simulator.rendering.flat_objects import FlatObjectKind
from vision.geometry import Array, vector_length


@dataclass(frozen=True, eq=False)
class PlacedCard:
    card: str | None  # None if it is face down
    to_table: Array


@dataclass(frozen=True, eq=False)
class PlacedStack:
    chips: list[PlacedChip]


@dataclass(frozen=True, eq=False)
class PlacedObject:
    kind: FlatObjectKind
    to_table: Array


SceneItem = PlacedCard | PlacedStack | PlacedObject


@dataclass(frozen=True, eq=False)
class Gesture:
    """An arm reaches to `first_mm`, moves on to `last_mm` while it works, and draws back."""

    person: int  # 0 is the dealer, and a player has the seat's number
    shoulder_mm: Array
    first_mm: Array
    last_mm: Array
    start_s: float
    reach_s: float
    work_s: float

    @property
    def arrival_s(self) -> float:
        return self.start_s + self.reach_s

    @property
    def end_s(self) -> float:
        return self.arrival_s + self.work_s + self.reach_s

    @property
    def heading(self) -> Array:
        return np.asarray(
            (self.first_mm - self.shoulder_mm) / vector_length(self.first_mm - self.shoulder_mm)
        )

    def get_hand_position_mm(self, time_s: float) -> Array:
        work_fraction = np.clip((time_s - self.arrival_s) / self.work_s, 0, 1)
        reach_fraction = np.clip(
            min(time_s - self.start_s, self.end_s - time_s) / self.reach_s, 0, 1
        )
        working = self.first_mm + work_fraction * (self.last_mm - self.first_mm)
        return np.asarray(
            self.shoulder_mm
            + (working - self.shoulder_mm)
            * reach_fraction
            * reach_fraction
            * (3 - 2 * reach_fraction)
        )


@dataclass(frozen=True)
class SceneChange:
    time_s: float
    item: SceneItem
    is_present: bool


@dataclass
class SceneTimeline:
    gestures: list[Gesture] = field(default_factory=list)
    changes: list[SceneChange] = field(default_factory=list)

    def add_gesture(self, gesture: Gesture, take: list[SceneItem], put: list[SceneItem]) -> float:
        """Remove `take` on arrival, add `put` in turn during `work_s`, and return the end time."""
        self.gestures.append(gesture)
        self.changes += [SceneChange(gesture.arrival_s, item, False) for item in take]
        for number, item in enumerate(put, 1):
            self.changes.append(
                SceneChange(
                    gesture.arrival_s + gesture.work_s * number / (len(put) + 1), item, True
                )
            )
        return gesture.end_s
