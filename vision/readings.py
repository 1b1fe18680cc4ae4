"""The objects observed in one zone."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from vision.geometry import Array

# A value and the probability that it is exact. A sequence of them is sorted, most probable first;
# the probability that they leave is that of any other value.
type Hypothesis[Value] = tuple[Value, float]

MIN_LIKELY_PROBABILITY = 0.9
# For an observation that has flags but no hypotheses, such as a stored or an entered one.
_DEFAULT_SURE_PROBABILITY = 0.999
_DEFAULT_UNSURE_PROBABILITY = 0.6


@dataclass(frozen=True)
class CardObservation:
    """`card` is None for a joker. `outline_px` is the card index's outline in camera pixels.

    `position_mm` is the card's centre on the felt, and `angle_rad` the direction of its short
    side in the table's frame, from 0 to pi. Both are None if the camera has no pose.
    """

    card: str | None
    sure: bool
    candidates: tuple[str, ...] = field(default=(), compare=False)
    outline_px: Array | None = field(default=None, compare=False)
    crop: Array | None = field(default=None, compare=False)
    hypotheses: tuple[Hypothesis[str | None], ...] = field(default=(), compare=False)
    position_mm: Array | None = field(default=None, compare=False)
    angle_rad: float | None = field(default=None, compare=False)

    @property
    def value(self) -> str | None:
        return self.card

    @property
    def distribution(self) -> tuple[Hypothesis[str | None], ...]:
        default = _DEFAULT_SURE_PROBABILITY if self.sure else _DEFAULT_UNSURE_PROBABILITY
        return self.hypotheses or ((self.card, default),)

    @property
    def probability(self) -> float:
        return self.distribution[0][1]

    def is_vetoed(self, min_sure_probability: float) -> bool:
        """Whether something other than its probability keeps this observation from being sure."""
        return not self.sure and (self.card is None or self.probability >= min_sure_probability)

    def with_hypotheses(self, hypotheses: tuple[Hypothesis[str | None], ...], sure: bool) -> Self:
        names = dict.fromkeys([*(name for name, _ in hypotheses if name), *self.candidates])
        candidates = tuple(names)[: max(1, len(self.candidates))]
        return replace(
            self, card=hypotheses[0][0], sure=sure, candidates=candidates, hypotheses=hypotheses
        )


@dataclass(frozen=True)
class StackObservation:
    """`position_mm` is the centre of the stack's base on the felt, if the camera has a pose."""

    chips: tuple[str, ...]
    sure: bool
    outline_px: Array | None = field(default=None, compare=False)
    may_occlude: bool = False  # it could occlude other chips of the wager
    is_likely: bool = False  # not sure, but probable enough to raise an alert
    is_on_boundary: bool = False  # on the spot's outline: a wager or a toke
    hypotheses: tuple[Hypothesis[tuple[str, ...]], ...] = field(default=(), compare=False)
    position_mm: Array | None = field(default=None, compare=False)

    @property
    def is_probable(self) -> bool:
        """Whether `chips` is very probably both correct and complete."""
        return self.sure or (self.is_likely and not self.may_occlude)

    @property
    def value(self) -> tuple[str, ...]:
        return self.chips

    @property
    def distribution(self) -> tuple[Hypothesis[tuple[str, ...]], ...]:
        unsure = MIN_LIKELY_PROBABILITY if self.is_likely else _DEFAULT_UNSURE_PROBABILITY
        default = _DEFAULT_SURE_PROBABILITY if self.sure else unsure
        return self.hypotheses or ((self.chips, default),)

    @property
    def probability(self) -> float:
        return self.distribution[0][1]

    def is_vetoed(self, min_sure_probability: float) -> bool:
        """Whether something other than its probability keeps this observation from being sure."""
        return not self.sure and (
            self.may_occlude or self.is_on_boundary or self.probability >= min_sure_probability
        )

    def with_hypotheses(
        self, hypotheses: tuple[Hypothesis[tuple[str, ...]], ...], sure: bool
    ) -> Self:
        (chips, probability), sure = hypotheses[0], sure and not self.is_on_boundary
        is_likely = (self.sure or self.is_likely) and round(
            probability, 6
        ) >= MIN_LIKELY_PROBABILITY
        return replace(
            self,
            chips=chips,
            sure=sure,
            may_occlude=self.may_occlude and not sure,
            is_likely=is_likely and not sure,
            hypotheses=hypotheses,
        )


Observation = CardObservation | StackObservation


@dataclass(frozen=True)
class UnknownObject:
    """A stationary object that is not a card, a chip or an arm: a plaque, a phone, a cut card."""

    outline_px: Array | None = field(default=None, compare=False)
    area_mm2: float = field(default=0.0, compare=False)


@dataclass(frozen=True)
class ZoneReading:
    """Equality compares the objects' values and flags, not their positions or images.

    An unknown object obstructs a spot, since it may be a wager, but not a card zone.
    """

    cards: tuple[CardObservation, ...] = ()
    stacks: tuple[StackObservation, ...] = ()
    tokes: tuple[StackObservation, ...] = ()
    face_down: bool = False
    needs_spreading: bool = False  # a face-up card shows no index
    is_unobstructed: bool = True  # no arm is over the zone, and no unknown object is on a spot
    is_fully_explained: bool = False  # the cards' outlines cover all of the foreground
    image: Array | None = field(default=None, compare=False)
    unknown_objects: tuple[UnknownObject, ...] = ()
    strays: tuple[Observation, ...] = ()  # nearest to this zone, but too far to be assigned to it
    is_mirrored: bool = field(default=False, compare=False)  # judged by the cards' indices
    has_unread_cards: bool = field(default=False, compare=False)  # face-up, and none legible

    @property
    def objects(self) -> tuple[Observation, ...]:
        return *self.cards, *self.stacks, *self.tokes

    @property
    def is_uncertain(self) -> bool:
        return self.needs_spreading or not all(observation.sure for observation in self.objects)

    @property
    def may_occlude(self) -> bool:
        return any(stack.may_occlude for stack in (*self.stacks, *self.tokes))

    @property
    def is_empty(self) -> bool:
        return not (self.objects or self.face_down)

    def mark_uncertain(self) -> Self:
        return replace(
            self,
            cards=tuple(replace(card, sure=False) for card in self.cards),
            stacks=tuple(replace(stack, sure=False, is_likely=False) for stack in self.stacks),
            tokes=tuple(replace(stack, sure=False, is_likely=False) for stack in self.tokes),
            is_fully_explained=False,
        )

    def map_outlines(self, convert: Callable[[Array], Array | None]) -> Self:
        """Return this reading with `convert` applied to each `outline_px`."""

        def map_group(group: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(
                each
                if each.outline_px is None
                else replace(each, outline_px=convert(each.outline_px))
                for each in group
            )

        return replace(
            self,
            cards=map_group(self.cards),
            stacks=map_group(self.stacks),
            tokes=map_group(self.tokes),
            strays=map_group(self.strays),
            unknown_objects=map_group(self.unknown_objects),
        )

    def without_outlines(self) -> Self:
        """Drop pixel coordinates, for a reading from another camera than the zone's own."""
        return self.map_outlines(lambda _: None)
