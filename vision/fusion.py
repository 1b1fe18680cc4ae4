"""Combines readings of one zone, over frames and over cameras, with one accumulator an object.

An accumulator sums weighted log-likelihoods over the object's hypotheses. Frames of one camera
share their viewpoint and its errors, so together they weigh no more than one frame. Cameras share
the lighting and the network, so all but the most confident are tempered.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from vision.geometry import vector_length
from vision.readings import (
    MIN_LIKELY_PROBABILITY,
    CardObservation,
    Observation,
    StackObservation,
    ZoneReading,
)

_OTHER_CAMERA_WEIGHT = 0.5
# Under half of the smallest distance between two cards of a spread or two overlapping chips.
_MAX_ASSOCIATION_MM = 9.0
_MIN_PROBABILITY = 1e-6
_MAX_HYPOTHESIS_COUNT = 5


class EvidenceAccumulator:
    """The weighted observations of one card or stack."""

    def __init__(self) -> None:
        self.evidence: list[tuple[Observation, float]] = []

    def add_observation(self, observation: Observation, weight: float) -> None:
        self.evidence.append((observation, weight))

    @property
    def total_weight(self) -> float:
        return sum(weight for _, weight in self.evidence)

    def compute_posterior(self) -> list[tuple[Any, float]]:
        """Return each value that an observation lists, most probable first.

        The probabilities sum to less than 1: the rest is that of a value that none lists.
        """
        distributions = [(dict[Any, float](each.distribution), w) for each, w in self.evidence]
        values = list(dict.fromkeys(value for listed, _ in distributions for value in listed))
        unlisted = object()
        scores: dict[Hashable, float] = dict.fromkeys([*values, unlisted], 0.0)
        for listed, weight in distributions:
            remainder = (1 - sum(listed.values())) / (len(scores) - len(listed))
            for value in scores:
                probability = max(listed.get(value, remainder), _MIN_PROBABILITY)
                scores[value] += weight * math.log(probability)
        total = sum(map(math.exp, scores.values()))
        posterior = [(value, math.exp(scores[value]) / total) for value in values]
        return sorted(posterior, key=lambda hypothesis: -hypothesis[1])


def _measure_distance(a: Observation, b: Observation) -> float:
    """Return the distance in mm; without positions, 0 for equal values and the maximum if not."""
    if type(a) is not type(b):
        return math.inf
    if a.position_mm is None or b.position_mm is None:
        return 0.0 if a.value == b.value else _MAX_ASSOCIATION_MM
    # An equal value supports a match, so a rough position is tolerated.
    return vector_length(a.position_mm - b.position_mm) / (2 if a.value == b.value else 1)


def _associate_objects(
    objects: Sequence[Observation], others: Sequence[Observation]
) -> dict[int, Observation]:
    """Match `others` to indices of `objects`, one to one, nearest pairs first."""
    pairs = sorted(
        (_measure_distance(a, b), index, other_index)
        for index, a in enumerate(objects)
        for other_index, b in enumerate(others)
    )
    matches: dict[int, int] = {}
    for distance, index, other_index in pairs:
        is_free = index not in matches and other_index not in matches.values()
        if is_free and distance <= _MAX_ASSOCIATION_MM:
            matches[index] = other_index
    return {index: others[other_index] for index, other_index in matches.items()}


def _fuse_object[T: (CardObservation, StackObservation)](
    template: T, accumulator: EvidenceAccumulator, min_sure_probability: float, min_support: float
) -> T:
    """The result is sure only if observations that weigh `min_support` allow its value to be."""
    if len(accumulator.evidence) == 1 and accumulator.total_weight >= min_support:
        return template
    posterior = accumulator.compute_posterior()
    value, probability = posterior[0]
    supporters = [
        (observation, weight)
        for observation, weight in accumulator.evidence
        if observation.value == value and not observation.is_vetoed(min_sure_probability)
    ]
    is_supported = sum(weight for _, weight in supporters) >= min_support
    is_sure = is_supported and probability >= min_sure_probability
    return template.with_hypotheses(tuple(posterior[:_MAX_HYPOTHESIS_COUNT]), is_sure)


def _fuse_readings(
    template: ZoneReading,
    weighted_readings: Sequence[tuple[ZoneReading, float]],
    min_sure_probability: float,
    min_support: float,
) -> ZoneReading:
    objects = template.objects
    accumulators = {id(observation): EvidenceAccumulator() for observation in objects}
    for reading, weight in weighted_readings:
        for index, observation in _associate_objects(objects, reading.objects).items():
            accumulators[id(objects[index])].add_observation(observation, weight)

    def fuse_objects[T: (CardObservation, StackObservation)](group: Sequence[T]) -> tuple[T, ...]:
        fused = (
            _fuse_object(each, accumulators[id(each)], min_sure_probability, min_support)
            for each in group
        )
        return tuple(sorted(fused, key=lambda observation: observation.value or ""))

    return replace(
        template,
        cards=fuse_objects(template.cards),
        stacks=fuse_objects(template.stacks),
        tokes=fuse_objects(template.tokes),
    )


def _get_structure(reading: ZoneReading) -> Hashable:
    counts = len(reading.cards), len(reading.stacks), len(reading.tokes)
    return *counts, reading.face_down, reading.needs_spreading, reading.is_unobstructed


def fuse_frames(
    weighted_readings: Sequence[tuple[ZoneReading, float]], min_sure_probability: float
) -> ZoneReading:
    """Combine one camera's readings of a stationary zone, oldest first, with relative weights.

    The objects are those that most of the weight agrees on; without a majority none is sure.
    """
    total_weight = sum(weight for _, weight in weighted_readings)
    readings = [(reading, weight / total_weight) for reading, weight in weighted_readings]
    votes = Counter[Hashable]()
    for reading, weight in weighted_readings:
        votes[_get_structure(reading)] += round(weight)
    template = max(
        (reading for reading, _ in reversed(readings)),
        key=lambda reading: (votes[_get_structure(reading)], len(reading.objects)),
    )
    fused = _fuse_readings(template, readings, min_sure_probability, min_support=0.5)
    has_majority = 2 * votes[_get_structure(template)] > total_weight
    return fused if has_majority else fused.mark_uncertain()


def fuse_cameras(
    primary: ZoneReading, others: Sequence[ZoneReading], min_sure_probability: float
) -> ZoneReading:
    """Combine simultaneous readings of one zone. The result has the `primary` camera's image.

    An object that only another camera sees is included without an outline. A camera that is sure
    of the whole zone and lacks an object contradicts it, so that nothing is sure.
    """
    others = [reading for reading in others if reading.is_unobstructed]
    if not others or not primary.is_unobstructed:
        return primary
    template = primary
    for reading in others:
        # To outweigh a camera that is sure of the whole zone, an object must be likely.
        min_probability = 0.5 if template.is_uncertain else MIN_LIKELY_PROBABILITY
        object_count = sum(each.probability >= min_probability for each in reading.objects)
        if object_count > len(template.objects) or (
            template.needs_spreading and not reading.is_uncertain
        ):
            template = replace(reading.without_outlines(), image=primary.image)
    readings = sorted(
        [primary, *others],
        key=lambda reading: -math.prod(each.probability for each in reading.objects),
    )
    weights = [1.0] + [_OTHER_CAMERA_WEIGHT] * len(others)
    fused = _fuse_readings(
        template,
        list(zip(readings, weights, strict=True)),
        min_sure_probability,
        min_support=_OTHER_CAMERA_WEIGHT,
    )
    is_contradicted = any(
        not reading.is_uncertain and len(reading.objects) < len(template.objects)
        for reading in readings
    )
    return fused.mark_uncertain() if is_contradicted else fused
