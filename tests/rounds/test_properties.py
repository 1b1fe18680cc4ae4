"""Properties of the round that hold for any sequence of events."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.event_codec import EventEncoder, decode_event
from rounds.events import RoundOpened
from rounds.session import TableSession
from tests.rounds.shifts import IRREGULARITIES, Shift
from tests.support.tables import (
    ARM,
    BACKS,
    DEALER_HAND,
    EMPTY,
    WINNER,
    ScriptedTable,
    make_card_reading,
    make_chip_reading,
)

TABLES = [
    ("straights", False),
    ("straight-edge", False),
    ("two-card", False),
    ("two-card", True),
    ("baccarat", True),
]


def summarise_seat(seat):
    return sorted(seat.seat.cards), seat.seat.wagers, seat.result and seat.result.net


def check_shift(game, shares_hand, seed, kinds=IRREGULARITIES):
    """Return how many seats of uninterrupted rounds are sure, and how many there are."""
    shift = Shift(game, seed, shares_hand, kinds)
    for _ in range(4):
        shift.play_round()
    shift.table.session.finish_round()
    reports = shift.table.session.take_finished()
    assert [sorted(report.dealer.names) for report in reports] == [
        sorted(expected.dealer) for expected in shift.expected
    ]
    sure_flags = []
    for report, expected in zip(reports, shift.expected, strict=True):
        seats = {seat.seat.number: seat for seat in report.active_seats}
        assert (seats.keys() >= expected.seats.keys(), report.alerts) == (True, ())
        for number, seat in seats.items():
            assert not seat.sure or summarise_seat(seat) == expected.seats.get(number)
        sure_flags += [] if expected.was_interrupted else [seat.sure for seat in seats.values()]
    return sum(sure_flags), len(sure_flags)


@pytest.mark.parametrize(("game", "shares_hand"), TABLES)
def test_every_deal_yields_exactly_one_round_and_no_sure_wrong_seat(game, shares_hand):
    counts = [check_shift(game, shares_hand, seed) for seed in range(10)]
    sure_count, seat_count = map(sum, zip(*counts, strict=True))
    assert sure_count >= 0.8 * seat_count  # a bet that changes after a misdeal may be a question


@pytest.mark.parametrize(("game", "shares_hand"), TABLES)
def test_regular_rounds_need_no_entry(game, shares_hand):
    sure_count, seat_count = check_shift(game, shares_hand, seed=0, kinds=())
    assert sure_count == seat_count


def check_shift_with_failures(game, shares_hand, seed):
    shift = Shift(game, seed, shares_hand, kinds=(), failure_rate=0.04)
    for _ in range(4):
        shift.play_round()
    shift.table.session.finish_round()
    reports = shift.table.session.take_finished()
    for report in reports:
        assert report.alerts == ()
        for seat in (seat for seat in report.active_seats if seat.sure):
            assert summarise_seat(seat) in [
                expected.seats.get(seat.seat.number)
                for expected in shift.expected
                if sorted(report.dealer.names) in ([], sorted(expected.dealer))
            ]
    dealer_hands = Counter(
        frozenset(r.dealer.names) for r in reports if any(s.winner for s in r.seats)
    )
    assert dealer_hands <= Counter(frozenset(expected.dealer) for expected in shift.expected)


@pytest.mark.parametrize(("game", "shares_hand"), TABLES)
def test_camera_failure_at_any_time_gives_no_sure_wrong_seat_and_no_alert(game, shares_hand):
    for seed in range(8):
        check_shift_with_failures(game, shares_hand, seed)


OTHER_HANDS = "2d 4c 6c 8c Tc Qh Qs", "3c 3h 5d 7d 9d Jh Ks"
CARD_READINGS = [
    None, EMPTY, BACKS, ARM, make_card_reading(WINNER + "?"), make_card_reading("5c 6d"),
    *map(make_card_reading, (DEALER_HAND, WINNER, WINNER.replace("Qd", "9d"), *OTHER_HANDS)),
]  # fmt: skip
CHIP_READINGS = [None, EMPTY, ARM, *map(make_chip_reading, (2, 3)), make_chip_reading(4, False)]
ACTIONS = st.lists(
    st.tuples(
        st.sampled_from([(None, "dealer"), (1, "cards"), (2, "cards")]),
        st.sampled_from(CARD_READINGS),
    )
    | st.tuples(
        st.sampled_from([(1, "ante"), (1, "play"), (2, "ante")]), st.sampled_from(CHIP_READINGS)
    )
    | st.sampled_from([0.6, 25.0, "interrupt"]),
    max_size=25,
)


def apply_action(table, action):
    if action == "interrupt":
        table.session.interrupt_observation()
    elif isinstance(action, float):
        table.advance_time(action)
    else:
        table.show_reading(*action[0], action[1])


@settings(derandomize=True, max_examples=150)
@given(ACTIONS)
def test_settled_seat_never_changes_without_an_entry(actions):
    table = ScriptedTable().play_to_showdown(seats=(1, 2))
    table.show_reading(1, "cards", make_card_reading(WINNER))
    settled, finished_numbers = {}, []
    for action in (0.05, *actions):
        apply_action(table, action)
        finished = table.session.take_finished()
        finished_numbers += [report.number for report in finished]
        for report in (*finished, table.session.current.report):
            for seat in report.seats:
                key = report.number, seat.seat.number
                summary = summarise_seat(seat), seat.seat.cards and report.dealer.names
                if key in settled and not seat.sure:
                    assert report.alerts or seat.review
                if seat.sure and seat.seat.cards:
                    settled.setdefault(key, summary)
                assert settled.get(key, summary) == summary
    assert (1, 1) in settled
    assert finished_numbers == sorted(set(finished_numbers))


@settings(derandomize=True, max_examples=60)
@given(ACTIONS)
def test_stored_events_since_the_opening_reproduce_the_round(actions):
    events, table = [], ScriptedTable(joined=True)
    table.session = TableSession(table.config, on_event=events.append)
    table.clear_table()
    table.play_to_showdown(seats=(1, 2))
    for action in actions:
        apply_action(table, action)
    start = max(index for index, event in enumerate(events) if isinstance(event, RoundOpened))
    replayed = TableSession(table.config)
    for event in events[start:]:
        body = json.loads(json.dumps(EventEncoder().encode_event(event)))
        replayed.replay_event(decode_event(body, 0, lambda _: None))
    original, report = table.session.current.report, replayed.current.report
    assert (report.phase, report.seats, report.alerts) == (
        original.phase,
        original.seats,
        original.alerts,
    )
