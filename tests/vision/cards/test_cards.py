"""The card reader on simulated decks that no model trained on."""

from collections import Counter
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.zones import iterate_hand_trials
from engine.cards import DECK
from rounds.table_config import DEALER_ZONE
from simulator import placement
from simulator.rendering.cards import JOKER, render_card_back
from simulator.rendering.raster import (
    create_solid_image,
    crop_to_content,
    draw_polyline,
    project_texture,
    sample_arc,
)
from simulator.scene_timeline import PlacedCard
from simulator.test_assets import generate_deck_design, get_chip_design
from simulator.zone_clips import ZoneClip
from vision.cards.assembly import CardReading, assemble_cards
from vision.cards.index_classifier import remove_duplicate_indices
from vision.cards.ranks import CLASS_NAMES
from vision.geometry import similarity_matrix
from vision.image_reader import read_image

BLACK, RED = (38, 32, 30), (45, 35, 205)
PLAIN = replace(
    generate_deck_design(np.random.default_rng(4)),
    four_corners=False,
    inks={"c": BLACK, "d": RED, "h": RED, "s": BLACK},
    rank_size=(6.5, 11),
    ten_width=8,
    suit_size=(6.5, 7.5),
    pip_size=(12, 14),
    pip_spread=(12, 26),
    artwork_size=(40, 66),
    frames_every_card=False,
)
JUMBO = replace(
    PLAIN,
    rank_size=(9, 15),
    ten_width=11.5,
    suit_size=(9, 10),
    pip_size=(8.5, 10),
    pip_spread=(10, 20),
    artwork_size=(34, 56),
)
HAND = ["3c", "6d", "9h", "4s", "As", "Tc", "Qd"]


def make_clip(deck=PLAIN, px_per_mm=1.9):
    return ZoneClip(DEALER_ZONE, px_per_mm, 60, np.random.default_rng(0), deck)


def lay_cards(clip, cards, step=(24, 0), turn=0.0):
    middle = (len(cards) - 1) / 2
    return [
        PlacedCard(
            card,
            clip.zone.to_table
            @ similarity_matrix(np.multiply(step, n - middle), turn * (n - middle)),
        )
        for n, card in enumerate(cards)
    ]


def render_image(clip, items):
    return next(clip.render_frames(items)).bgr


def count_confident(cards):
    return Counter(
        card.card
        for card in cards
        if (card.is_confident if isinstance(card, CardReading) else card.sure)
    )


@pytest.mark.parametrize(
    "deck",
    [
        PLAIN,
        JUMBO,
        replace(PLAIN, four_corners=True),
        replace(JUMBO, four_corners=True),
        replace(PLAIN, inks=PLAIN.inks | {"c": (55, 125, 20), "d": (190, 90, 20)}),
    ],
    ids=["standard", "jumbo", "four corners", "jumbo four corners", "four colours"],
)
def test_every_card_of_a_deck_is_read_once(deck):
    clip, shuffled = make_clip(deck), np.random.default_rng(1).permutation(DECK).tolist()
    seen = [
        card
        for n in range(0, 52, 7)
        for card in clip.read_items(lay_cards(clip, shuffled[n : n + 7])).cards
    ]
    assert Counter(card.card for card in seen) == Counter(DECK)
    assert count_confident(seen).total() >= 51


def test_card_typeface_glyphs_are_read():
    """A flat-topped 3, a 10 with a bare 1, a Q with a crossing tail and a J with a slab."""
    paths = {
        "3": [
            [(0, 0.2), (0, 0), (1, 0), (0.4, 0.4), *sample_arc(0.5, 0.7, 0.5, 0.3, -100, 165, 3)]
        ],
        "T": [[(0, 0), (0, 1)], sample_arc(0.72, 0.5, 0.28, 0.5, power=4)],
        "Q": [
            sample_arc(0.5, 0.46, 0.45, 0.46, power=3),
            [(-0.1, 0.7), (0.4, 0.68), (0.8, 1), (1.1, 1)],
        ],
        "J": [[(0.5, 0), (1.05, 0)], [(0.78, 0), *sample_arc(0.39, 0.75, 0.39, 0.25, 0, 185)]],
    }

    def rank_mask(rank):
        sheet = np.zeros((110, 90), np.uint8)
        for path in paths[rank]:
            draw_polyline(sheet, np.array(path) * (50, 80) + 15, 255, 10)
        return crop_to_content(sheet)

    clip, cards = make_clip(replace(PLAIN, rank_mask=rank_mask)), ["3s", "Th", "Qc", "Jd", "3d"]
    assert count_confident(clip.read_items(lay_cards(clip, cards)).cards) == Counter(cards)


@pytest.mark.parametrize("degrees", range(0, 360, 45))
def test_six_nine_ace_and_four_at_any_rotation(degrees):
    clip, cards = make_clip(), ["6s", "9s", "Ah", "4h"]
    turn = similarity_matrix(clip.zone.centre, np.radians(degrees)) @ similarity_matrix(
        -clip.zone.centre
    )
    items = [PlacedCard(item.card, turn @ item.to_table) for item in lay_cards(clip, cards)]
    assert count_confident(read_image(render_image(clip, items)).cards) == Counter(cards)


@pytest.mark.parametrize(("blur_px", "min_confident_count"), [(0.8, 4), (1.4, 0), (2, 0), (3, 0)])
def test_blurred_suits_are_right_or_unsure(blur_px, min_confident_count):
    clip, cards = make_clip(), ["2c", "3s", "Ah", "2d"]
    read = count_confident(
        read_image(
            cv2.GaussianBlur(render_image(clip, lay_cards(clip, cards)), (0, 0), blur_px)
        ).cards
    )
    assert read <= Counter(cards)
    assert read.total() >= min_confident_count


@pytest.mark.parametrize(
    ("step", "turn"), [((11, 0), 0), ((6, 0), 0.15), ((13, 5), 0)], ids=["tight", "fan", "cascade"]
)
def test_tight_fans_and_cascades(step, turn):
    clip = make_clip()
    assert count_confident(clip.read_items(lay_cards(clip, HAND, step, turn)).cards) == Counter(
        HAND
    )


def _add_glare(image):
    veil = cv2.GaussianBlur(
        cv2.circle(np.zeros(image.shape), (330, 230), 90, (0.55,) * 3, -1), (0, 0), 25
    )
    return image + veil * (255 - image)


def _add_wear(image):
    rng = np.random.default_rng(2)
    for _ in range(40):
        draw_polyline(image, rng.uniform((150, 75), (570, 495), (2, 2)), (215, 220, 222), 1)
    return image * rng.uniform(0.85, 1, image.shape[:2])[..., None]


@pytest.mark.parametrize(
    "degrade",
    [
        _add_glare,
        _add_wear,
        lambda image: image * np.where(np.arange(len(image)) > 270, 0.45, 1)[:, None, None],
        lambda image: image * 0.25,
        lambda image: image * (0.5, 0.8, 1),
        lambda image: image * (1, 0.8, 0.65),
    ],
    ids=["glare", "worn", "shadow", "dim", "amber light", "blue light"],
)
def test_poor_light_and_wear(degrade):
    clip = make_clip()
    cards = read_image(degrade(render_image(clip, lay_cards(clip, HAND))).astype(np.uint8)).cards
    assert Counter(card.card for card in cards) == Counter(HAND)


@pytest.mark.parametrize("pivot", [(0, -0.22), (0, 0.3)], ids=["rank", "suit"])
@pytest.mark.parametrize("turn", [-0.5, 0.5, 0.8])
def test_rotated_duplicate_of_an_index_is_removed(pivot, turn):
    clip = make_clip(JUMBO)
    [card] = read_image(render_image(clip, lay_cards(clip, ["9d"]))).cards
    true = card.indices[0]
    frame = true.frame @ similarity_matrix(pivot, turn) @ similarity_matrix(np.negative(pivot))
    askew = replace(
        true,
        frame=frame,
        probabilities=np.roll(true.probabilities, -1),
        detection_score=true.detection_score / 2,
    )
    beside = replace(askew, frame=similarity_matrix((true.height_px / 2, 0)) @ true.frame)
    assert remove_duplicate_indices([askew, true, beside]) == [true, beside]


def test_joker_at_the_corner_of_a_confident_card_is_dropped():
    clip = make_clip(replace(PLAIN, four_corners=True))
    [card] = read_image(render_image(clip, lay_cards(clip, ["9s"]))).cards
    *plain, last = card.indices
    joker = replace(
        last, probabilities=np.eye(len(CLASS_NAMES))[CLASS_NAMES.index("joker")], min_probability=1
    )
    assert [card.card for card in assemble_cards([*plain, joker])] == ["9s"]
    assert [card.card for card in assemble_cards([joker])] == [None]


def test_print_text_and_chips_are_not_cards():
    clip, rng = make_clip(), np.random.default_rng(3)
    image = render_image(
        clip,
        [
            placement.place_stack([get_chip_design(colour)] * 3, clip.zone.to_table_mm((x, 0)), rng)
            for colour, x in (("red", -90), ("white", 90))
        ],
    )
    image[20:130] = 240
    cv2.putText(
        image, "A K Q J 10 9 pays 3 to 2", (30, 90), (20, 20, 20), cv2.FontFace("sans"), 30, 600
    )
    reading = read_image(image)
    assert (reading.cards, [stack.chips for stack in reading.stacks]) == (
        [],
        [("red",) * 3, ("white",) * 3],
    )


def test_a_joker_is_never_a_rank():
    clip = make_clip()
    assert Counter(
        card.card for card in clip.read_items(lay_cards(clip, [JOKER, "Jh", JOKER], (70, 0))).cards
    ) == {None: 2, "Jh": 1}


def test_a_cut_card_and_a_back_are_reported_as_such():
    clip, yellow = make_clip(), (30, 215, 245)
    image = render_image(
        clip, [PlacedCard(None, similarity_matrix(clip.zone.to_table_mm((-80, 0))))]
    )
    plastic = render_card_back(
        replace(PLAIN, paper=yellow), create_solid_image((2, 2), yellow), 0, 2
    )
    project_texture(
        plastic,
        PLAIN.size,
        similarity_matrix((520, 300), 0.3, 1.7),
        image.shape[:2],
        (np.zeros(2), 1, 0.3),
    ).draw_onto(image)
    reading = read_image(image)
    assert (reading.cards, len(reading.cut_cards), len(reading.backs)) == ([], 1, 1)


@pytest.mark.parametrize("four_corners", [False, True])
@pytest.mark.parametrize("step", [(22, 0), (66, 0)])
def test_identical_cards_from_a_shoe_are_two(four_corners, step):
    clip = make_clip(replace(PLAIN, four_corners=four_corners))
    items = lay_cards(clip, ["8h", "8h"], step)
    assert count_confident(clip.read_items(items).cards) == {"8h": 2}
    assert [card.card for card in read_image(render_image(clip, items)).cards] == ["8h", "8h"]


@pytest.mark.parametrize(
    "hidden_at", [(-29, 2), (-4, -3), (20, 4)], ids=["first", "middle", "last"]
)
def test_covered_index_is_detected_without_a_card_count(hidden_at):
    clip = make_clip()
    shown = lay_cards(clip, ["5c", "6d", "7h"])
    plain = clip.read_items(shown)
    assert (plain.is_fully_explained, plain.needs_spreading) == (True, False)
    shown.insert(
        round(hidden_at[0] / 24) + 1,
        PlacedCard("8s", clip.zone.to_table @ similarity_matrix(hidden_at)),
    )
    reading = clip.read_items(shown)
    assert not reading.is_fully_explained or len(reading.cards) == 4


@pytest.mark.parametrize(
    "table", [(9, 8), (7, 53), (7, 58)], ids=["pip by an edge", "pip by a frame", "shallow clubs"]
)
def test_small_spreads_are_confident_and_correct(table):
    trials = iterate_hand_trials(np.random.default_rng(table), (22, 42), (40, 90))
    _, is_right, is_sure, _ = zip(*islice(trials, 24), strict=True)
    assert all(is_right)
    assert sum(is_sure) >= 23


def test_index_below_the_minimum_height_is_uncertain():
    clip = make_clip(px_per_mm=0.72)
    cards = clip.read_items(lay_cards(clip, HAND)).cards
    assert len(cards) >= 5
    # Only the top card shows all its pips.
    assert count_confident(cards) <= Counter(HAND[-1:])
