import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision.fusion import fuse_cameras, fuse_frames
from vision.readings import CardObservation, StackObservation, ZoneReading

MIN_SURE = 0.99


def create_stack(count, probability=0.999, x_mm=0.0, may_occlude=False):
    chips = ("red",) * count
    return StackObservation(
        chips,
        sure=probability >= MIN_SURE and not may_occlude,
        outline_px=np.zeros((4, 2)),
        may_occlude=may_occlude,
        hypotheses=((chips, probability), ((*chips, "red"), 0.9 * (1 - probability))),
        position_mm=np.array([x_mm, 0]),
    )


def create_wager(*stacks):
    return ZoneReading(stacks=stacks)


def fuse_equal_frames(readings):
    return fuse_frames([(reading, 1) for reading in readings], MIN_SURE)


@pytest.mark.parametrize("group", ["stacks", "tokes"])
def test_frames_that_disagree_on_a_count_are_not_sure(group):
    readings = [ZoneReading(**{group: (create_stack(count),)}) for count in (4, 3, 5, 9)]
    (stack,) = fuse_equal_frames(readings).objects
    assert not stack.is_probable


@given(st.floats(0.55, 0.98), st.integers(2, 20))
def test_repeating_a_frame_adds_no_evidence(probability, frame_count):
    (stack,) = fuse_equal_frames([create_wager(create_stack(3, probability))] * frame_count).stacks
    assert (stack.sure, stack.probability) == (False, pytest.approx(probability))


def test_an_object_that_only_some_frames_show_leaves_nothing_sure():
    one, two = (
        create_wager(create_stack(3)),
        create_wager(create_stack(3), create_stack(1, x_mm=40)),
    )
    fused = fuse_equal_frames([two, one])
    assert [stack.sure for stack in fused.stacks] == [False, False]


def test_objects_are_matched_by_position_and_not_by_order():
    left, right = create_stack(2, x_mm=-20), create_stack(5, x_mm=20)
    fused = fuse_equal_frames([create_wager(left, right), create_wager(right, left)])
    assert [(len(stack.chips), stack.sure) for stack in fused.stacks] == [(2, True), (5, True)]


def test_cards_without_positions_are_matched_by_value():
    hand = ZoneReading(cards=(CardObservation("2c", True), CardObservation("Kh", True)))
    assert fuse_equal_frames([hand, hand]) == hand


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (create_stack(3, 0.98), create_stack(3, 0.98), (3, True)),
        (create_stack(3, 0.8), create_stack(3, 0.8), (3, False)),
        (create_stack(3, 0.6), create_stack(4, 0.9999), (4, True)),
        (create_stack(3), create_stack(3, 0.55), (3, True)),
        (create_stack(3), create_stack(4), (3, False)),
        (create_stack(3, may_occlude=True), create_stack(3), (3, True)),
        (create_stack(3, may_occlude=True), create_stack(3, may_occlude=True), (3, False)),
    ],
)
def test_two_cameras_add_their_evidence(first, second, expected):
    (stack,) = fuse_cameras(create_wager(first), [create_wager(second)], MIN_SURE).stacks
    assert (len(stack.chips), stack.sure) == expected


def test_a_second_camera_reveals_a_hidden_stack():
    front, hidden = create_stack(9, may_occlude=True), create_stack(1, x_mm=40)
    fused = fuse_cameras(create_wager(front), [create_wager(create_stack(9), hidden)], MIN_SURE)
    assert [(len(stack.chips), stack.sure) for stack in fused.stacks] == [(1, True), (9, True)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_stack_on_a_spot_that_another_camera_sees_empty_is_not_sure(order):
    primary, other = [create_wager(create_stack(3)), create_wager()][::order]
    assert [stack.sure for stack in fuse_cameras(primary, [other], MIN_SURE).stacks] == [False]


def test_a_doubtful_stack_does_not_outweigh_a_camera_that_sees_the_spot_empty():
    assert fuse_cameras(create_wager(), [create_wager(create_stack(1, 0.65))], MIN_SURE).is_empty


def test_an_obstructed_camera_adds_nothing():
    wager = create_wager(create_stack(3))
    assert fuse_cameras(wager, [ZoneReading(is_unobstructed=False)], MIN_SURE) is wager
