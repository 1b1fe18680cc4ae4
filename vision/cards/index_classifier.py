"""Classifies each detected card index from several crops, so that no single crop decides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.runtime import load_model
from models.tensor_layouts import GLYPHS, IndexOutput
from vision.cards.ranks import combine_rank_and_suit, get_glyph_log_priors, resolve_glyph_ranks
from vision.crops import MIRROR, ImagePyramid, make_index_frame, to_frame_coordinates
from vision.detector import Detection, suppress_non_maxima
from vision.foreground import compute_whiteness
from vision.geometry import Array, similarity_matrix, transform_points, vector_length
from vision.probability import compute_sigmoid, compute_softmax

_MIN_REALIGN_PROBABILITY = 0.05
_MIN_INDEX_PROBABILITY = 0.3
_HALF_TURN = similarity_matrix(angle_rad=np.pi)
_AUGMENTATIONS = (
    similarity_matrix((0.02, 0.02), 0.05, 1.08),
    similarity_matrix((-0.02, -0.02), -0.05, 0.93),
)
# An index above this probability in both the detected and the aligned crop needs no augmentations.
_EARLY_EXIT_PROBABILITY = 0.995
# Log-odds that an image is mirrored before its indices are seen, and the most that one can add.
_MIRROR_PRIOR_LOG_ODDS = -4.0
_MAX_MIRROR_EVIDENCE = 9.0
_RANK_AND_SUIT = np.s_[13:45, 19:29]  # of a crop
_MIN_INK_FRACTION = 0.17
# Centres of the rank and the suit, and the distance within which two are the same mark, in index
# heights.
_MARK_CENTRES, _SAME_MARK_DISTANCE = np.array([[0, -0.22], [0, 0.3]]), 0.16


@dataclass(frozen=True, eq=False)
class DeckSettings:
    """What is known of the casino's deck."""

    correction: Array | None = None  # `[features, 1] @ correction` is added to the first logits
    language: str | None = None  # a key of RANK_LETTERS


@dataclass(frozen=True, eq=False)
class IndexPrediction:
    """One printed index. Positions are pixels."""

    frame: Array  # its determinant is negative in a mirrored image
    probabilities: Array  # over CLASS_NAMES, given that this is an index
    min_probability: float  # of the most probable class, minimum over the crops
    index_probability: float  # probability that this is an index
    detection_score: float
    visible_fraction: float
    right_hand_log_odds: float  # that the upright card has this index at its top right
    card_corner: Array
    card_centre: Array
    glyph: str  # the most probable of GLYPHS
    unresolved_probability: float  # that its glyph is unknown, or ambiguous between languages
    mirror_log_odds: float  # its own evidence that the image is mirrored

    @property
    def position(self) -> Array:
        return self.frame[:2, 2]

    @property
    def score_product(self) -> float:
        """The quality of the reading. An unresolved glyph is still evidence of a card."""
        legibility = max(self.probabilities.max(), self.unresolved_probability)
        return float(self.index_probability * legibility * self.detection_score)

    @property
    def height_px(self) -> float:
        return vector_length(self.frame[:2, 1])


@dataclass(frozen=True)
class _Classifier:
    pyramid: ImagePyramid
    deck: DeckSettings

    def __call__(self, frames: Array) -> Array:
        """Return the model's output for each of `frames`, shaped (count, 3, 3)."""
        if not len(frames):
            return np.empty((0, IndexOutput.WIDTH))
        crops = np.stack([self.pyramid.crop_index(frame) for frame in frames])
        outputs, features = load_model("index").run_in_batches(crops)
        if (matrix := self.deck.correction) is not None:
            outputs[:, : matrix.shape[1]] += features @ matrix[:-1] + matrix[-1]
        outputs[:, IndexOutput.GLYPH] += get_glyph_log_priors(self.deck.language)
        return outputs.astype(float)


def _get_index_probability(outputs: Array) -> Array:
    return compute_sigmoid(outputs[..., IndexOutput.IS_INDEX])


def _get_points_px(frame: Array, output: Array) -> Array:
    """Return the classifier's five points in pixels; the third is a vector."""
    points = transform_points(frame, output[IndexOutput.POINTS].reshape(5, 2))
    points[2] -= frame[:2, 2]
    return points


def _get_glyph_probabilities(outputs: Array) -> Array:
    return compute_softmax(outputs[..., IndexOutput.GLYPH])


def _get_class_probabilities(outputs: Array, glyph_ranks: Array) -> Array:
    ranks = _get_glyph_probabilities(outputs) @ glyph_ranks
    return combine_rank_and_suit(ranks, compute_softmax(outputs[:, IndexOutput.SUIT]))


def _get_mirror_evidence(outputs: Array) -> Array:
    """Return the log-likelihood ratio that each crop is mirrored, or 0 if it is no index."""
    prior = IndexOutput.MIRRORED_PRIOR
    ratios = outputs[:, IndexOutput.MIRRORED] - np.log(prior / (1 - prior))
    weights = np.maximum(2 * _get_index_probability(outputs) - 1, 0)
    return np.asarray(weights * np.clip(ratios, -_MAX_MIRROR_EVIDENCE, _MAX_MIRROR_EVIDENCE))


def combine_mirror_evidence(evidence: Sequence[float] | Array) -> float:
    """Sum the indices' evidence, tempered because they share a deck and a camera."""
    return float(np.sum(evidence) / np.sqrt(max(1, int(np.count_nonzero(evidence)))))


def get_initial_frame(detection: Detection) -> Array:
    """Take the position and size from the box, and the direction from the keypoints."""
    down = detection.keypoints_px[1] - detection.keypoints_px[0]
    half = down / (vector_length(down) + 1e-6) * detection.size_px / 2 + 1e-6
    return make_index_frame(detection.centre_px - half, detection.centre_px + half)


def _align_detections(
    classify: _Classifier, detections: Sequence[Detection]
) -> tuple[Array, Array, Array]:
    """Return the aligned frame, the first output and the score of each distinct candidate."""
    frames = np.reshape([get_initial_frame(detection) for detection in detections], (-1, 3, 3))
    outputs, scores = classify(frames), np.array([detection.score for detection in detections])
    # The detector's direction is sometimes reversed, and the classifier rejects such crops.
    retries = np.flatnonzero((_get_index_probability(outputs) < 0.5) & (scores > 0.25))
    turned = frames[retries] @ _HALF_TURN
    for n, frame, output in zip(retries, turned, classify(turned), strict=True):
        if _get_index_probability(output) > 0.5:
            frames[n], outputs[n] = frame, output
    probabilities = _get_index_probability(outputs)
    candidates = np.flatnonzero(probabilities > _MIN_REALIGN_PROBABILITY)
    for n in candidates:
        frames[n] = make_index_frame(*_get_points_px(frames[n], outputs[n])[:3])
    narrowest = np.linalg.norm(frames[:, :2, :2], axis=1).min(1)
    order = candidates[np.argsort(-(probabilities + scores)[candidates])]
    kept = suppress_non_maxima(frames[:, :2, 2], 0.2 * narrowest, order)
    return frames[kept], outputs[kept], scores[kept]


def _is_settled(first: Array, second: Array) -> bool:
    """Whether two outputs agree on a glyph and a suit beyond doubt."""
    both = np.array([first, second])
    glyph = _get_glyph_probabilities(both).min(0).max()
    suit = compute_softmax(both[:, IndexOutput.SUIT]).min(0).max()
    return bool(glyph * suit * _get_index_probability(both).min() > _EARLY_EXIT_PROBABILITY)


def classify_indices(
    pyramid: ImagePyramid, detections: Sequence[Detection], deck: DeckSettings | None = None
) -> list[IndexPrediction]:
    """Classify detections of indices, the right way round if the image is mirrored."""
    deck = deck or DeckSettings()
    classify = _Classifier(pyramid, deck)
    frames, firsts, scores = _align_detections(classify, detections)
    seconds = opposites = classify(frames)
    evidence, doubt = _get_mirror_evidence(seconds), 0.0
    if combine_mirror_evidence(evidence) > 0:
        opposites = classify(frames @ MIRROR)
        evidence = (evidence - _get_mirror_evidence(opposites)) / 2
        log_odds = _MIRROR_PRIOR_LOG_ODDS + combine_mirror_evidence(evidence)
        doubt = float(compute_sigmoid(np.array(-abs(log_odds))))
        if log_odds > 0:
            frames, seconds, opposites = frames @ MIRROR, opposites, seconds
    is_index = _get_index_probability(seconds) > 0.9
    glyph_ranks = resolve_glyph_ranks(deck.language, _get_glyph_probabilities(seconds[is_index]))
    opposite_views = _get_class_probabilities(opposites, glyph_ranks)
    indices = []
    for n, frame in enumerate(frames):
        views, outputs = frame[None], seconds[n, None]
        if not _is_settled(firsts[n], seconds[n]):
            views = np.array([frame, *(frame @ change for change in _AUGMENTATIONS)])
            outputs = np.vstack([outputs, classify(views[1:])])
        if (index_probability := _get_index_probability(outputs).mean()) <= _MIN_INDEX_PROBABILITY:
            continue
        # While it is in doubt whether the image is mirrored, the opposite reading is possible too.
        by_view = (1 - doubt) * _get_class_probabilities(outputs, glyph_ranks)
        by_view += doubt * opposite_views[n]
        probabilities = compute_softmax(np.log(by_view + 1e-12).mean(0))
        points = np.mean([_get_points_px(*view) for view in zip(views, outputs, strict=True)], 0)
        glyphs = _get_glyph_probabilities(outputs).mean(0)
        indices.append(
            IndexPrediction(
                frame=make_index_frame(*points[:3]),
                probabilities=probabilities,
                min_probability=float(by_view[:, probabilities.argmax()].min()),
                index_probability=float(index_probability),
                detection_score=scores[n],
                visible_fraction=float(compute_sigmoid(outputs[:, IndexOutput.VISIBLE]).mean()),
                right_hand_log_odds=float(outputs[:, IndexOutput.RIGHT_HAND].mean()),
                card_corner=points[3],
                card_centre=points[4],
                glyph=GLYPHS[glyphs.argmax()],
                unresolved_probability=float(glyphs @ np.minimum(2 - 2 * glyph_ranks.max(1), 1)),
                mirror_log_odds=float(evidence[n]),
            )
        )
    return remove_duplicate_indices(indices)


def _is_duplicate(card_index: IndexPrediction, better: IndexPrediction) -> bool:
    """Whether an index is an offset, rotated or oversized duplicate of a better one."""
    if (
        vector_length(card_index.position - better.position)
        > card_index.height_px + better.height_px
    ):
        return False
    # In a rotated frame, one card's rank and a pip of the next card resemble an index.
    shifts = (
        to_frame_coordinates(better.frame, transform_points(card_index.frame, _MARK_CENTRES))
        - _MARK_CENTRES
    )
    if np.linalg.norm(shifts, axis=1).min() < _SAME_MARK_DISTANCE:
        return True
    sideways, down = np.abs(to_frame_coordinates(better.frame, card_index.position))
    same_name = card_index.probabilities.argmax() == better.probabilities.argmax()
    if sideways < (0.28 if same_name or card_index.min_probability < 0.6 else 0.16) and down < 0.55:
        return True
    return card_index.height_px > 1.45 * better.height_px and bool(
        np.all(np.abs(to_frame_coordinates(card_index.frame, better.position)) < (0.35, 0.6))
    )


def remove_duplicate_indices(indices: Sequence[IndexPrediction]) -> list[IndexPrediction]:
    kept: list[IndexPrediction] = []
    for card_index in sorted(indices, key=lambda card_index: -card_index.score_product):
        if not any(_is_duplicate(card_index, better) for better in kept):
            kept.append(card_index)
    return kept


def has_rank_ink(pyramid: ImagePyramid, card_index: IndexPrediction) -> bool:
    """Whether there is ink where the rank should be. A pip beside a card's edge has none."""
    if min(card_index.index_probability, card_index.visible_fraction) > 0.99:
        return True
    index = compute_whiteness(pyramid.crop_index(card_index.frame)[_RANK_AND_SUIT]).astype(float)
    ink, paper = np.percentile(index, (5, 90))
    inked = np.clip((paper - index) / (paper - ink + 1), 0, 1)
    return bool(inked[: len(index) // 2 - 1].mean() > _MIN_INK_FRACTION)
