"""The stored keys of round events. Release 0.4.0 wrote the golden file from `EVENTS`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from ledger.event_codec import EventEncoder, decode_event
from rounds.deck_check import DeckCheck
from rounds.entries import (
    HandEntered,
    HandKilled,
    PayoutApproved,
    RoundEnded,
    RoundStarted,
    RoundVoided,
    TokeEntered,
    WagerEntered,
)
from rounds.events import (
    Authorization,
    EntryApplied,
    ObservationInterrupted,
    RoundOpened,
    TimerElapsed,
)
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation, StackObservation, UnknownObject, ZoneReading
from vision.zones.tracker import ZoneObservation

GOLDEN_PATH = Path(__file__).parents[1] / "rounds" / "events-0.4.0.json"
IMAGE = np.full((8, 8, 3), 90, np.uint8)
OUTLINE = np.array([[1.0, 2.0], [30.0, 2.0], [30.0, 40.0]])
DEALER, HAND, ANTE = ZoneKey(None, "dealer"), ZoneKey(1, "cards"), ZoneKey(1, "ante")
CARDS = (
    CardObservation("Ah", True, outline_px=OUTLINE),
    CardObservation("Td", False, ("Td", "Th"), OUTLINE, IMAGE),
    CardObservation(None, False),
)
STACKS = (
    StackObservation(("red", "green"), True, OUTLINE),
    StackObservation(("red",), False, may_occlude=True),
    StackObservation(("red",), False, is_likely=True),
    StackObservation(("red",), False, is_on_boundary=True),
)
OBSERVATIONS = (
    ZoneObservation(DEALER, 1.0, ZoneReading()),
    ZoneObservation(DEALER, 1.25, ZoneReading(face_down=True)),
    ZoneObservation(ANTE, 1.5, ZoneReading(is_unobstructed=False)),
    ZoneObservation(HAND, 2.0, ZoneReading(cards=CARDS, needs_spreading=True, image=IMAGE)),
    ZoneObservation(HAND, 2.5, ZoneReading(cards=CARDS[:1], is_fully_explained=True)),
    ZoneObservation(ANTE, 3.0, ZoneReading(stacks=STACKS, tokes=STACKS[:1], image=IMAGE)),
)
ENTRIES = (
    HandEntered(HAND, CARDS, True),
    HandEntered(DEALER, (), False),
    WagerEntered(ANTE, 1250),
    WagerEntered(ANTE, 0, True),
    RoundVoided(),
    RoundVoided(False),
    PayoutApproved(2, 500000),
    RoundStarted(),
    RoundEnded(),
)
EVENTS = (
    *OBSERVATIONS,
    ZoneObservation(ANTE, 3.5, None),
    RoundOpened(7, OBSERVATIONS[3:], (ANTE, DEALER)),
    TimerElapsed(4.0),
    ObservationInterrupted(4.5),
    EntryApplied(5.0, 7, RoundEnded(), Authorization(), "round", "showdown", "ended"),
    *(
        EntryApplied(6.0, 7, e, Authorization("d", "s", "a reason"), "what", "old", "new")
        for e in ENTRIES
    ),
)


def encode_as_json(event):
    """The digests of `IMAGE` depend on the image format, so a placeholder replaces them."""
    text = json.dumps(EventEncoder().encode_event(event))
    return json.loads(re.sub("[0-9a-f]{64}", "DIGEST", text))


@pytest.fixture(scope="module")
def golden():
    return json.loads(GOLDEN_PATH.read_text())


def test_events_encode_to_the_released_keys(golden):
    assert [encode_as_json(event) for event in EVENTS] == golden["events"]


def test_released_events_decode_without_loss(golden):
    decoded = tuple(decode_event(body, 0, {"DIGEST": IMAGE}.get) for body in golden["events"])
    assert decoded == EVENTS
    # Equality ignores outlines, candidates and images, so compare those by encoding again.
    assert [encode_as_json(event) for event in decoded] == golden["events"]


@pytest.mark.parametrize(
    "event",
    [
        RoundOpened(7, OBSERVATIONS[:1], (), (ANTE,), (DEALER,), is_deal_observed=True),
        ObservationInterrupted(4.5, (ANTE, HAND), 2.25, is_brief=True),
        ZoneObservation(ANTE, 1.0, ZoneReading(unknown_objects=(UnknownObject(OUTLINE),))),
        ZoneObservation(HAND, 1.0, ZoneReading(strays=(CARDS[0], STACKS[1]))),
        EntryApplied(6.0, 7, TokeEntered(ANTE, 500), Authorization(), "what", "old", "new"),
        EntryApplied(6.0, 7, HandKilled(2), Authorization(), "what", "old", "new"),
    ],
)
def test_events_with_optional_keys_survive_a_round_trip(event):
    assert decode_event(encode_as_json(event), 0, lambda _: None) == event


def test_decoding_adds_the_time_offset(golden):
    opened = next(body for body in golden["events"] if "opened" in body)
    assert [each.time_s for each in decode_event(opened, 10, lambda _: None).observations] == [
        12,
        12.5,
        13,
    ]


def test_deck_check_record_has_the_released_keys(golden):
    record = DeckCheck(52, ("Th",), ("Ks",), ("2c",), 1).to_record()
    assert json.loads(json.dumps(record)) == golden["deck"]
