"""Fits a correction of the index classifier's last layer to one casino's deck."""

import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from models.runtime import load_model, read_manifest
from models.tensor_layouts import GLYPHS, RANK_LETTERS, SUITS, IndexOutput
from vision.cards.index_classifier import DeckSettings
from vision.cards.ranks import get_glyph_log_priors, get_rank_glyphs
from vision.crops import MIRROR, ImagePyramid
from vision.geometry import Array, similarity_matrix
from vision.probability import compute_sigmoid, compute_softmax
from vision.profile.codecs import decode_array
from vision.profile.deck import SAMPLE_SHAPE, Deck

log = logging.getLogger(__name__)

_CROPS_PER_INDEX = 8
_NEGATIVES_PER_INDEX = 2
_MAX_ITERATIONS = 100
_WEIGHT_DECAY = 5e-4
_SAMPLE_FRAME = similarity_matrix((47.5, 44), 0, 32)
_WIDTH = IndexOutput.MIRRORED + 1
_FLAGS = slice(IndexOutput.IS_INDEX, _WIDTH)


def crop_sample(image: Array, frame: Array) -> Array:
    """Return the upright index at `frame` with its surroundings, as a profile stores it."""
    to_image = frame @ np.linalg.inv(_SAMPLE_FRAME)
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, SAMPLE_SHAPE[::-1]
    return cv2.warpAffine(image, to_image[:2], size, None, flags, cv2.BORDER_REPLICATE)


def _augment_image(image: Array, rng: np.random.Generator) -> Iterator[ImagePyramid]:
    """Yield the image, then blurred and dimmed copies of it."""
    yield ImagePyramid(image)
    for blur in ((0.5, 0.9), (0.9, 1.3)):
        soft = cv2.GaussianBlur(image, (0, 0), blur[0], sigmaY=blur[1])
        yield ImagePyramid(cv2.convertScaleAbs(soft, alpha=rng.uniform(0.7, 1.05)))


def _classify_crops(crops: Sequence[Array]) -> tuple[Array, Array]:
    """Return the logits that a correction changes, and the features followed by a constant 1."""
    outputs, features = load_model("index").run_in_batches(np.stack(crops))
    return outputs[:, :_WIDTH], np.pad(features, ((0, 0), (0, 1)), constant_values=1)


def _compute_probabilities(logits: Array) -> Array:
    classes = [compute_softmax(logits[:, head]) for head in (IndexOutput.GLYPH, IndexOutput.SUIT)]
    return np.hstack([*classes, compute_sigmoid(logits[:, _FLAGS])])


def _minimise_loss(logits: Array, features: Array, targets: Array) -> Array:
    """Minimise the L2-regularised cross-entropy of `logits + features @ matrix`."""
    from scipy.optimize import minimize

    shape = features.shape[1], logits.shape[1]

    def compute_loss(parameters: Array) -> tuple[float, Array]:
        matrix = parameters.reshape(shape).astype(np.float32)
        probabilities = _compute_probabilities(logits + features @ matrix)
        likelihood = np.sum(targets * np.log(probabilities + 1e-7), dtype=float) + np.sum(
            (1 - targets[:, _FLAGS]) * np.log(1 - probabilities[:, _FLAGS] + 1e-7), dtype=float
        )
        loss = -likelihood / len(targets)
        gradient = features.T @ (probabilities - targets) / len(targets) + _WEIGHT_DECAY * matrix
        return loss + _WEIGHT_DECAY / 2 * parameters @ parameters, gradient.ravel().astype(float)

    start = np.zeros(shape).ravel()
    result = minimize(
        compute_loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _MAX_ITERATIONS}
    )
    return np.asarray(result.x.reshape(shape))


def _choose_glyph(rank: str, glyph_logits: Array, language: str | None) -> int:
    """Return the glyph that a rank's samples should read as: the nearest that means this rank."""
    glyphs = {get_rank_glyphs(each)[rank] for each in RANK_LETTERS}
    if language not in ("french", "dutch") or get_rank_glyphs(language)[rank] != "V":
        glyphs.discard("V")
    return max(sorted(map(GLYPHS.index, glyphs)), key=lambda n: glyph_logits[:, n].mean())


def fit_correction(deck: Deck) -> Array:
    """Return `DeckSettings.correction` for the samples of `deck`."""
    rng = np.random.default_rng(0)
    crops, others, cards = [], [], []
    for image, card in deck.decode_samples():
        for pyramid in _augment_image(image, rng):
            for _ in range(_CROPS_PER_INDEX):
                jitter = rng.normal(0, 0.025, 2), rng.normal(0, 0.05), rng.uniform(0.9, 1.12)
                crops.append(pyramid.crop_index(_SAMPLE_FRAME @ similarity_matrix(*jitter)))
                cards.append(card)
            # What these read as must not change: pips and edges below the index, and its mirror.
            others.append(pyramid.crop_index(_SAMPLE_FRAME @ MIRROR))
            for _ in range(_NEGATIVES_PER_INDEX):
                offset = rng.uniform((-0.5, 0.8), (1, 1.6)), np.pi * rng.integers(2)
                others.append(pyramid.crop_index(_SAMPLE_FRAME @ similarity_matrix(*offset)))
    logits, features = _classify_crops(crops + others)
    logits[:, IndexOutput.GLYPH] += get_glyph_log_priors(deck.ranks)
    targets = _compute_probabilities(logits)
    targets[: len(crops)] = 0
    targets[: len(crops), IndexOutput.IS_INDEX] = 1
    targets[range(len(crops)), [IndexOutput.SUIT.start + SUITS.index(c[1]) for c in cards]] = 1
    for rank in {card[0] for card in cards}:
        rows = [n for n, card in enumerate(cards) if card[0] == rank]
        targets[rows, _choose_glyph(rank, logits[rows], deck.ranks)] = 1
    # Normalised features make the regularisation independent of the weights.
    scale = np.sqrt(np.mean(features**2))
    features = features / scale
    return np.asarray(_minimise_loss(logits, features, targets) / scale, np.float32)


def _decode_current_correction(deck: Deck) -> Array | None:
    """Return the stored correction, if it was fitted to the installed weights."""
    numbers, shape = (
        decode_array(deck.correction, "<f4"),
        (IndexOutput.FEATURES + 1, _WIDTH),
    )
    is_current = deck.model == read_manifest("index")["sha256"] and numbers.size == np.prod(shape)
    return numbers.reshape(shape) if is_current else None


def find_deck_error(deck: Deck | None) -> str | None:
    """Describe why a profile's adaptation can be neither applied nor refitted, if so."""
    if (
        deck
        and deck.correction
        and not deck.sample_cards
        and _decode_current_correction(deck) is None
    ):
        return (
            "The deck adaptation is not in use: it was fitted to an earlier card model, and has no "
            "samples to refit from. Run the wizard's Deck step again."
        )
    return None


@lru_cache(4)
def load_deck_settings(deck: Deck | None) -> DeckSettings:
    """Return what `read_cards` takes as `deck`. After an upgrade, refit it from its samples."""
    if deck is None:
        return DeckSettings()
    if error := find_deck_error(deck):
        log.warning("%s", error)
    correction = _decode_current_correction(deck)
    if correction is None and deck.sample_cards:
        correction = fit_correction(deck)
    return DeckSettings(correction, deck.ranks)
