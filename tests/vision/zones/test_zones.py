"""Assignment of objects to zones, unknown objects and backgrounds."""

import numpy as np
import pytest

from simulator.rendering.arms import ARM_SIZE_MM, SKIN_TONES, draw_arm
from simulator.rendering.flat_objects import FlatObjectKind
from simulator.rendering.raster import project_texture
from simulator.scene_timeline import PlacedCard, PlacedObject
from simulator.zone_clips import ZoneClip
from vision.geometry import similarity_matrix
from vision.profile.codecs import encode_reference_image
from vision.profile.schema import ZoneKey
from vision.video.frame import Frame
from vision.zones.assignment import ZoneAssigner, ZoneRole
from vision.zones.rectification import create_zone_transform
from vision.zones.tracker import CameraZoneTracker

HAND, ANTE = ZoneKey(1, "cards"), ZoneKey(1, "ante")
CARDS = ["2c", "5h", "9s", "Kd"]


def create_clip(zone):
    clip = ZoneClip(zone, 1.9, 45, np.random.default_rng(1))
    clip.learn_background()
    return clip


def place_cards(clip, cards, first_x_mm, pitch_mm=26):
    return [
        PlacedCard(card, clip.zone.to_table @ similarity_matrix((first_x_mm + pitch_mm * n, 0)))
        for n, card in enumerate(cards)
    ]


def read_images(profile, images):
    """Return the last reading of `images`, shown at 5 frames a second."""
    tracker = CameraZoneTracker(profile, 0)
    frames = (Frame.from_bgr(0, index / 5, image) for index, image in enumerate(images))
    return [event.reading for frame in frames for event in tracker.process_frame(frame)][-1]


def test_a_card_past_the_line_is_part_of_the_hand():
    clip = create_clip(HAND)
    reading = clip.read_items(place_cards(clip, CARDS, 66))
    assert [card.card for card in reading.cards] == CARDS
    assert reading.is_fully_explained
    expected_mm = clip.zone.to_table @ (66 + 3 * 26, 0, 1)
    assert reading.cards[-1].position_mm == pytest.approx(expected_mm[:2], abs=4)


@pytest.mark.parametrize("first_x_mm", [-40, 60])
def test_a_hand_with_a_face_down_card_on_it_is_not_complete(first_x_mm):
    clip = create_clip(HAND)
    reading = clip.read_items(place_cards(clip, [*CARDS[:3], None], first_x_mm))
    assert [card.card for card in reading.cards] == CARDS[:3]
    assert not reading.is_fully_explained


@pytest.mark.parametrize("kind", [FlatObjectKind.PHONE, FlatObjectKind.CUT_CARD])
def test_an_unknown_object_in_a_card_zone_hides_neither_cards_nor_their_absence(kind):
    clip = create_clip(HAND)
    unknown = PlacedObject(kind, clip.zone.to_table @ similarity_matrix((60, 0)))
    reading = clip.read_items([unknown])
    assert (reading.is_empty, reading.is_unobstructed, len(reading.unknown_objects)) == (1, 1, 1)
    reading = clip.read_items([unknown, *place_cards(clip, CARDS[:2], -90)])
    assert [(card.card, card.sure) for card in reading.cards] == [("2c", True), ("5h", True)]
    assert reading.is_fully_explained
    clip.read_items([])
    assert not clip.read_items([unknown, *place_cards(clip, CARDS[:2], -90)]).is_fully_explained


@pytest.mark.parametrize("kind", list(FlatObjectKind))
@pytest.mark.parametrize("is_there_from_start", [False, True])
def test_an_object_on_a_spot_is_never_learned_as_print(kind, is_there_from_start):
    clip = create_clip(ANTE)
    bare = next(clip.render_frames([]))
    covered = next(clip.render_frames([PlacedObject(kind, clip.zone.to_table)])).bgr
    camera = clip.profile.cameras[0]
    picture = encode_reference_image(bare.luma) if is_there_from_start else None
    profile = clip.profile.with_camera(0, camera.model_copy(update={"picture": picture}))
    reading = read_images(profile, [bare.bgr] * (0 if picture else 5) + [covered] * 60)
    assert reading.unknown_objects or reading.is_uncertain
    assert not reading.face_down


def test_a_resting_arm_is_neither_print_nor_an_unknown_object():
    clip = create_clip(ANTE)
    bare = next(clip.render_frames([])).bgr
    arm, covered = draw_arm(SKIN_TONES[3], (30, 28, 28), np.random.default_rng(0)), bare.copy()
    to_px = similarity_matrix((240, 240), 1, 1.5)
    project_texture(arm, ARM_SIZE_MM, to_px, bare.shape[:2], (np.zeros(2), 1, 0)).draw_onto(covered)
    reading = read_images(clip.profile, [bare] * 5 + [covered] * 60)
    assert (reading.is_unobstructed, reading.unknown_objects) == (False, ())


@pytest.mark.parametrize(
    ("distances_mm", "expected"),
    [
        ([0], [ZoneRole.MEMBER]),
        ([37], [ZoneRole.MEMBER]),
        ([43], [ZoneRole.MEMBER]),
        ([0, 38], [ZoneRole.MEMBER, ZoneRole.BOUNDARY]),
        ([0, 45], [ZoneRole.MEMBER, ZoneRole.TOKE]),
        ([42, -42], [ZoneRole.BOUNDARY, ZoneRole.BOUNDARY]),
        ([60], [ZoneRole.TOKE]),
        ([80], [ZoneRole.STRAY]),
    ],
)
def test_a_stack_is_assigned_by_its_distance_from_the_centre_of_a_spot(distances_mm, expected):
    profile = ZoneClip(ANTE, 0.5, 45, np.random.default_rng(0)).profile
    transform = create_zone_transform(profile, zone := profile.zones[0])
    bases_px = transform.camera.project_points(
        zone.outline.mean(0) + np.outer(distances_mm, (1, 0))
    )
    assert ZoneAssigner(profile, zone, transform).assign_stacks(bases_px) == expected
