"""Decks and images unlike a calibrated table's: the faults that existing CCTV and webcams add."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from simulator.rendering.raster import render_text_mask
from simulator.scene_timeline import PlacedCard
from tests.vision.cards.test_cards import HAND, PLAIN, lay_cards, make_clip, render_image
from vision.cards.assembly import CONFIDENT_PROBABILITY
from vision.cards.index_classifier import DeckSettings
from vision.geometry import similarity_matrix
from vision.image_reader import read_image

APART = 75, 0


def photograph(cards, deck=PLAIN, step=APART):
    clip = make_clip(deck)
    return render_image(clip, lay_cards(clip, cards, step))


def with_letters(letters):
    glyphs = dict(zip("JQKA", letters, strict=True)) | {"T": "10"}
    return replace(PLAIN, rank_mask=lambda rank: render_text_mask(glyphs.get(rank, rank)))


def get_names(reading, is_confident=False):
    return Counter(card.card for card in reading.cards if card.is_confident >= is_confident)


@pytest.mark.parametrize("letters", ["VDRA", "BDKA", "BVHA", "BДKT"])
def test_ranks_of_other_languages_are_read(letters):
    cards = ["Jh", "Qs", "Kd", "Ac"]
    assert get_names(read_image(photograph(cards, with_letters(letters)))) == Counter(cards)


def test_lone_v_is_uncertain_until_the_language_is_known():
    image = photograph(["Qh", "8s"], with_letters("BVHA"))
    assert get_names(read_image(image), is_confident=True) == {"8s": 1}
    dutch = read_image(image, deck=DeckSettings(language="dutch"))
    assert get_names(dutch, is_confident=True) == {"Qh": 1, "8s": 1}


@pytest.mark.parametrize("letters", ["CEFG", "MNPW"])
def test_unknown_letters_are_uncertain_cards(letters):
    cards = read_image(photograph(["Jh", "Qs", "Kd", "Ac"], with_letters(letters))).cards
    assert [card.is_confident for card in cards] == [False] * 4
    assert all(card.probabilities.max() < CONFIDENT_PROBABILITY for card in cards)


def test_mirrored_image_is_noticed_and_read_in_its_own_pixels():
    image = photograph(HAND, step=(24, 0))
    plain, mirrored = read_image(image), read_image(cv2.flip(image, 1))
    assert (plain.is_mirrored, mirrored.is_mirrored) == (False, True)
    assert get_names(mirrored) == Counter(HAND)
    x_px = {card.card: card.outline[:, 0].mean() for card in plain.cards}
    for card in mirrored.cards:
        assert image.shape[1] - card.outline[:, 0].mean() == pytest.approx(x_px[card.card], abs=30)


def test_long_card_is_counted_once():
    deck = replace(PLAIN, size=(56, 100), four_corners=True, pip_spread=(9, 32), pip_size=(10, 13))
    assert get_names(read_image(photograph(["7h", "Ts"], deck))) == {"7h": 1, "Ts": 1}


def test_cards_with_illegible_indices_are_read_by_their_pips():
    cards = ["3c", "6d", "9h", "4s"]
    image = cv2.resize(photograph(cards), None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA)
    assert get_names(read_image(image)) == Counter(cards)


def test_printed_boxes_and_circles_are_not_backs():
    clip = make_clip()
    back = PlacedCard(None, similarity_matrix(clip.zone.to_table_mm((-100, 0))))
    image = render_image(clip, [back])
    cv2.rectangle(image, (300, 200), (420, 350), (235, 240, 240), 4)
    cv2.circle(image, (540, 290), 65, (235, 240, 240), 4)
    [found] = read_image(image).backs
    expected_px = clip.camera.project_points(back.to_table[:2, 2])
    assert np.linalg.norm(found.centre_px - expected_px) < 10


def test_tightly_overlapping_cards_stay_two():
    cards = ["9s", "Qc"]
    assert get_names(read_image(photograph(cards, step=(10, 0)))) == Counter(cards)
