"""Reads stacks under a calibrated camera: verifies each proposal, then counts and classifies it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from models.runtime import Model, load_model
from vision.chips.colour_classifier import Palette
from vision.chips.edge_prediction import predict_edges
from vision.chips.occlusion import MIN_SEPARATION, measure_separation
from vision.chips.projection import StackProjection
from vision.chips.stack_estimation import StackEstimate, estimate_stack
from vision.chips.stack_reading import StackReading
from vision.chips.wager_prediction import WagerPrediction, encode_palette, predict_wagers
from vision.geometry import Array, vector_length

# The wager network's logits that a proposal is the top of a stack.
_MIN_EXAMINED_LOGIT = -4.0
_MIN_DOUBTFUL_LOGIT = -2.0
_CONCLUSIVE_LOGIT = 5.3  # of a count
_SAME_STACK_DISTANCE, _DOUBT_DISTANCE = 0.2, 1.2  # in diameters


def _is_same_stack(a: StackReading, b: StackReading) -> bool:
    same_top = vector_length(a.top - b.top) < _SAME_STACK_DISTANCE * a.diameter_px
    return same_top or measure_separation(a, b) < 1.5 * _SAME_STACK_DISTANCE


def _apply_neighbour_evidence(
    stack: StackReading, stacks: Sequence[StackReading], doubtful: Sequence[StackReading]
) -> StackReading:
    """Correct `stack`, or mark it unsure, according to its neighbours."""
    if len(stack.chips) == 2 and any(
        other is not stack
        and len(other.chips) <= 2
        and measure_separation(stack, other) < MIN_SEPARATION
        for other in stacks
    ):
        # In an overlapping row, the edge that shows under a chip is most likely its neighbour's.
        return replace(stack, chips=stack.chips[1:], sure=False, hypotheses=())
    # A narrowly rejected proposal may be a chip that this one partly covers.
    if any(measure_separation(stack, candidate) < _DOUBT_DISTANCE for candidate in doubtful):
        return replace(stack, sure=False)
    return stack


class CalibratedStackReader:
    def __init__(
        self,
        palette: Palette,
        get_projection: Callable[[Array, Array], StackProjection],
        models: tuple[Model, Model] | None = None,
    ) -> None:
        """`get_projection` takes a stack's top and its base, in pixels.

        `models` replace the shipped wager and edge networks.
        """
        self._wager_model, self._edge_model = models or (load_model("wager"), load_model("edges"))
        self._palette, self._encoded_palette = palette, encode_palette(palette)
        self._get_projection = get_projection

    def read_stacks(
        self,
        image: Array,
        background: Array | None,
        proposals: Sequence[Array],
        known: Sequence[StackReading] = (),
    ) -> list[StackReading]:
        """The `known` stacks and any others at `proposals`, each of which is a top and a base."""
        stacks, doubtful = list(known), []
        for stack, stack_logit, *_ in self.estimate_stacks(image, background, proposals, known):
            if stack_logit > 0 and not any(_is_same_stack(stack, other) for other in stacks):
                stacks.append(stack)
            elif stack_logit > _MIN_DOUBTFUL_LOGIT:
                doubtful.append(stack)
        return [_apply_neighbour_evidence(stack, stacks, doubtful) for stack in stacks]

    def estimate_stacks(
        self,
        image: Array,
        background: Array | None,
        proposals: Sequence[Array],
        known: Sequence[StackReading] = (),
    ) -> list[StackEstimate]:
        """An estimate for each distinct proposal that may be a stack and is not in `known`."""
        predict = partial(
            predict_wagers, self._wager_model, image, background, self._encoded_palette
        )
        first_predictions, tops = [], [stack.top for stack in known]
        projections = [self._get_projection(*proposal) for proposal in proposals]
        for first in sorted(predict(projections), key=lambda first: -first.stack_logit):
            radius_px = _SAME_STACK_DISTANCE * first.projection.diameter_px
            if first.stack_logit > _MIN_EXAMINED_LOGIT and all(
                vector_length(first.top - top) > radius_px for top in tops
            ):
                first_predictions.append(first)
                tops.append(first.top)
        mirrored = [
            self._align_projection(first).mirror_horizontally() for first in first_predictions
        ]
        pairs = zip(first_predictions, predict(mirrored), strict=True)
        return [self._refine_estimate(pair, image, background) for pair in pairs]

    def _refine_estimate(
        self, predictions: Sequence[WagerPrediction], image: Array, background: Array | None
    ) -> StackEstimate:
        """Count the edges in one crop, and in two more unless the first is conclusive."""
        upright = self._align_projection(predictions[-1])
        predict = partial(
            predict_edges,
            self._edge_model,
            image,
            background,
            np.mean([each.foot for each in predictions], 0),
        )
        estimate = estimate_stack(predictions, edges := predict([upright]), image, self._palette)
        is_conclusive = (
            estimate.stack.sure and estimate.count_features.count_logit > _CONCLUSIVE_LOGIT
        )
        if is_conclusive or estimate.stack_logit < _MIN_DOUBTFUL_LOGIT:
            return estimate
        augmented = predict(
            [upright.mirror_horizontally().scale_pitch(0.93), upright.scale_pitch(1.07)]
        )
        return estimate_stack(predictions, edges + augmented, image, self._palette)

    def _align_projection(self, prediction: WagerPrediction) -> StackProjection:
        """Centred on the stack and sheared as it leans. The pitch stays calibration's own."""
        projection = self._get_projection(prediction.top, prediction.base)
        across, down = projection.from_px(prediction.base + projection.near / 2)
        return replace(projection, down=projection.down + across / max(down, 4) * projection.across)
