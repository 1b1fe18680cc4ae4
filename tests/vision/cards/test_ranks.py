import numpy as np
import pytest

from models.tensor_layouts import GLYPHS, RANKS
from vision.cards.ranks import resolve_glyph_ranks


def get_rank_probabilities(glyph, language=None, other_glyphs=""):
    in_image = np.eye(len(GLYPHS))[[GLYPHS.index(each) for each in (glyph, *other_glyphs)]]
    row = resolve_glyph_ranks(language, in_image)[GLYPHS.index(glyph)]
    return dict(zip(RANKS, row, strict=False))


@pytest.mark.parametrize(("glyph", "rank"), list(zip("BDДHR1T", "JQQKKAA", strict=True)))
def test_unambiguous_letter_has_one_rank(glyph, rank):
    assert get_rank_probabilities(glyph)[rank] == 1


@pytest.mark.parametrize(
    ("language", "other_glyphs", "jack_probability"),
    [
        (None, "", 0.5),
        ("english", "7A", 0.5),
        (None, "RH", 0.5),
        ("french", "", 1),
        ("dutch", "R", 0),
        (None, "D9", 1),
        (None, "H", 0),
    ],
)
def test_v_is_settled_by_the_language_or_by_other_letters(language, other_glyphs, jack_probability):
    ranks = get_rank_probabilities("V", language, other_glyphs)
    assert (ranks["J"], ranks["Q"]) == pytest.approx(
        (jack_probability, 1 - jack_probability), abs=0.005
    )


def test_unknown_glyph_favours_no_rank():
    assert len(set(get_rank_probabilities("?").values())) == 1
