"""Maps the glyphs that indices show, in any supported language, to ranks and cards."""

import numpy as np

from models.tensor_layouts import GLYPHS, JOKER, RANK_LETTERS, RANKS, SUITS, UNKNOWN_GLYPH
from vision.geometry import Array
from vision.probability import compute_softmax

CLASS_NAMES = (*(rank + suit for rank in RANKS for suit in SUITS), JOKER)
# The probability that a confident glyph is misread, or is from another deck on the table.
_GLYPH_ERROR_RATE = 0.003
_FOREIGN_LOG_PRIOR = -1.5
_UNKNOWN_LOG_PRIOR = -2.0


def get_rank_glyphs(language: str) -> dict[str, str]:
    """Return the glyph of each of RANKS in a language of RANK_LETTERS."""
    return dict(zip(RANKS, (*"23456789", "10", *RANK_LETTERS[language]), strict=True))


def _build_glyph_ranks() -> Array:
    """Return each glyph's distribution over RANKS and the joker, if the language is unknown."""
    matrix = np.zeros((len(GLYPHS), len(RANKS) + 1))
    for language in RANK_LETTERS:
        for rank, glyph in get_rank_glyphs(language).items():
            matrix[GLYPHS.index(glyph), RANKS.index(rank)] = 1
    matrix[GLYPHS.index(JOKER), -1] = matrix[GLYPHS.index(UNKNOWN_GLYPH), :-1] = 1
    return np.asarray(matrix / matrix.sum(1, keepdims=True))


_GLYPH_RANKS = _build_glyph_ranks()


def get_glyph_log_priors(language: str | None) -> Array:
    """Return offsets to the glyph logits: training has far more foreign letters than tables do."""
    usual = {*get_rank_glyphs("english").values(), *RANK_LETTERS[language or "english"], JOKER}
    priors = np.array([0 if glyph in usual else _FOREIGN_LOG_PRIOR for glyph in GLYPHS])
    priors[GLYPHS.index(UNKNOWN_GLYPH)] = _UNKNOWN_LOG_PRIOR
    return priors


def _compute_language_log_likelihood(language: str, glyph_probabilities: Array) -> float:
    possible = {*get_rank_glyphs(language).values(), "A", JOKER}
    matches = glyph_probabilities[:, [GLYPHS.index(glyph) for glyph in possible]].sum(1)
    return float(np.log(matches + _GLYPH_ERROR_RATE).sum())


def resolve_glyph_ranks(language: str | None, glyph_probabilities: Array) -> Array:
    """Return each glyph's distribution over RANKS and the joker.

    Only V is ambiguous: it is a French jack and a Dutch queen. `language` settles it, or else the
    other letters among `glyph_probabilities`, which has a row for each index in the image.
    """
    languages = "french", "dutch"
    if language in languages:
        weights = np.array([each == language for each in languages], float)
    else:
        scores = [_compute_language_log_likelihood(each, glyph_probabilities) for each in languages]
        weights = compute_softmax(np.array(scores))
    matrix = _GLYPH_RANKS.copy()
    matrix[GLYPHS.index("V"), [RANKS.index("J"), RANKS.index("Q")]] = weights
    return matrix


def combine_rank_and_suit(ranks: Array, suits: Array) -> Array:
    """Return rows over CLASS_NAMES, from rows over RANKS and the joker, and rows over SUITS."""
    cards = ranks[:, :-1, None] * suits[:, None]
    return np.column_stack([cards.reshape(len(ranks), len(CLASS_NAMES) - 1), ranks[:, -1]])
