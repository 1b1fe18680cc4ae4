"""Estimates the wagers in a view with no profile, from the stacks at each showdown."""

import bisect
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from models.tensor_layouts import ObjectClass
from rounds.inferred.layout import MAX_STACK_ERROR_MM, InferredLayout
from vision.geometry import Array, transform_points
from vision.image_reader import read_image
from vision.profile.schema import ZoneKey
from vision.video.frame import Frame

# The usual values of casino chips, in cents. Each casino has its own.
_USUAL_CHIP_VALUES = {
    "white": 100, "blue": 100, "pink": 250, "red": 500, "green": 2500,
    "black": 10_000, "purple": 50_000, "orange": 100_000, "yellow": 100_000,
}  # fmt: skip
# After the first hand is exposed, and before any is paid.
_SAMPLE_DELAYS_S = 0.0, 0.8
_MAX_START_ERROR_S = 3.0


@dataclass(frozen=True, eq=False)
class LocatedStack:
    """`position_px` is the stack's base in the reference view."""

    position_px: Array
    chips: tuple[str, ...]


class StackSampler:
    def __init__(self) -> None:
        self._start_times_s: list[float] = []
        self._stacks: list[list[LocatedStack]] = []
        self._due_times_s: list[float] = []
        self._was_showdown = False

    def process_frame(self, frame: Frame, to_reference: Array, is_showdown: bool) -> None:
        if is_showdown and not self._was_showdown:
            self._start_times_s.append(frame.time_s)
            self._stacks.append([])
            self._due_times_s = [frame.time_s + delay_s for delay_s in _SAMPLE_DELAYS_S]
        self._was_showdown = is_showdown
        if self._due_times_s and frame.time_s >= self._due_times_s[0]:
            del self._due_times_s[0]
            reading = read_image(
                frame.bgr, detection_filter=lambda d: d.object_class == ObjectClass.STACK
            )
            stacks = [
                LocatedStack(transform_points(to_reference, stack.base), stack.chips)
                for stack in reading.stacks
            ]
            # An arm hides some stacks in one sample, so keep the sample that shows the most.
            self._stacks[-1] = max(self._stacks[-1], stacks, key=len)

    def get_stacks(self, start_s: float) -> list[LocatedStack]:
        """The stacks at the showdown that began at about `start_s`, if it was sampled."""
        index = bisect.bisect(self._start_times_s, start_s - _MAX_START_ERROR_S)
        is_near = any(
            t < start_s + _MAX_START_ERROR_S for t in self._start_times_s[index : index + 1]
        )
        return self._stacks[index] if is_near else []


def estimate_wagers(layout: InferredLayout, stacks: Iterable[LocatedStack]) -> Counter[ZoneKey]:
    spots = {key: outline.mean(0) for key, outline in layout.zones.items() if not key.for_cards}
    amounts = Counter[ZoneKey]()
    for stack in stacks if spots else ():
        position_mm = layout.camera.unproject_to_felt(stack.position_px)
        distances_mm = np.linalg.norm(np.array(list(spots.values())) - position_mm, axis=1)
        if distances_mm.min() < MAX_STACK_ERROR_MM:
            key = list(spots)[int(distances_mm.argmin())]
            amounts[key] += sum(_USUAL_CHIP_VALUES.get(colour, 0) for colour in stack.chips)
    return +amounts
