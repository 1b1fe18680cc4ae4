import numpy as np
import pytest
from pydantic import ValidationError

from vision.cards.deck_adaptation import find_deck_error, fit_correction, load_deck_settings
from vision.profile.codecs import encode_array
from vision.profile.deck import SAMPLE_SHAPE, Deck

# As release 0.4.0 wrote it.
RELEASED = {"model": "0" * 64, "correction": encode_array(np.ones((257, 19)), "<f4")}


@pytest.fixture(scope="module")
def adapted():
    images = np.random.default_rng(0).integers(0, 255, (2, *SAMPLE_SHAPE, 3), np.uint8)
    deck = Deck(ranks="dutch").with_samples(list(zip(images, ["Jh", "Qs"], strict=True)))
    return deck.with_correction(fit_correction(deck))


def test_adaptation_for_other_weights_is_refitted_from_its_samples(adapted):
    outdated = Deck.model_validate(adapted.model_dump() | RELEASED)
    settings = load_deck_settings(outdated)
    assert settings.correction == pytest.approx(load_deck_settings(adapted).correction, abs=1e-5)
    assert (settings.language, find_deck_error(outdated)) == ("dutch", None)


def test_adaptation_without_samples_is_reported_and_dumped_unchanged(caplog):
    deck = Deck.model_validate(RELEASED)
    assert load_deck_settings(deck).correction is None
    assert "Deck step" in find_deck_error(deck)
    assert caplog.messages == [find_deck_error(deck)]
    assert deck.model_dump() == RELEASED


@pytest.mark.parametrize(
    "change",
    [
        {"correction": "AAAA"},
        {"correction": ""},
        {"sample_cards": "Jh"},
        {"sample_cards": "Jh Xx"},
        {"sample_images": "AAAA"},
        {"sample_images": ""},
    ],
)
def test_damaged_table_is_rejected(adapted, change):
    with pytest.raises(ValidationError, match="damaged"):
        Deck.model_validate(adapted.model_dump() | change)
