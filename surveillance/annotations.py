"""A reviewer's corrections to a stored round, and the round settled again with them.

An annotation is a signed event in the reviewer's own chain. The round's events never change.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import select

from engine.cards import find_excess_cards, parse_card
from engine.errors import InputError
from engine.money import format_amount, parse_amount
from engine.round_json import Record, build_seat_record
from engine.rules import Rules
from engine.settlement import Seat, find_seat_error, settle_round, settle_void_seat
from ledger import schema
from ledger.chain import Event
from ledger.repository import StoredRound
from rounds.table_config import DEALER_ZONE, TableConfig
from rounds.zone_editing import format_zone_name
from vision.profile.schema import ZoneKey

# The text of each hand and wager of a round: card names, an amount, or "" for none.
RoundValues = Mapping[ZoneKey, str]
_MAX_REASON_LENGTH = 4000


@dataclass(frozen=True)
class RoundAnnotation:
    """`record` includes every earlier annotation; `changes` lists only this one's."""

    at_ms: int
    reviewer: str
    reason: str
    changes: list[Record]
    record: Record

    def format_changes(self) -> str:
        return "; ".join(
            f"{change['what']}: {change['old'] or 'none'} → {change['new'] or 'none'}"
            for change in self.changes
        )


def list_annotations(stored_round: StoredRound) -> list[RoundAnnotation]:
    """Return the annotations of `stored_round`, oldest first."""
    events = sorted(
        (e for e in stored_round.events if e.kind == "annotation"), key=lambda e: e.at_ms
    )
    return [
        RoundAnnotation(
            e.at_ms, *(e.details[key] for key in ("who", "reason", "changes", "record"))
        )
        for e in events
    ]


def include_own_events(stored_round: StoredRound) -> StoredRound:
    """Add this desk's notes, marks and annotations that have not yet reached the floor's centre."""
    repository, row, events = stored_round.repository, stored_round.row, schema.events.c
    if not repository.is_floor:
        return stored_round
    known = {(event.station, event.seq) for event in stored_round.events}
    statement = select(schema.events).where(events.reel == row.reel, events.number == row.number)
    with repository.ledger.engine.connect() as connection:
        own_events = [*map(Event.from_row, connection.execute(statement.order_by(events.seq)))]
    pending = [event for event in own_events if (event.station, event.seq) not in known]
    marks = dict.fromkeys(stored_round.marks, True)
    marks |= {e.kind: e.details["on"] for e in pending if e.kind in ("flag", "hold")}
    set_marks = {kind for kind, is_set in marks.items() if is_set}
    return replace(stored_round, events=stored_round.events + pending, marks=set_marks)


def reload_round(stored_round: StoredRound) -> StoredRound:
    row = stored_round.row
    return include_own_events(stored_round.repository.load_round(row.reel, row.number))


def get_latest_record(stored_round: StoredRound) -> Record:
    annotations = list_annotations(stored_round)
    return annotations[-1].record if annotations else stored_round.record


def extract_values(config: TableConfig, record: Record) -> dict[ZoneKey, str]:
    """Return a value for every hand and wager that the table has, also at empty seats."""
    seats = {seat["seat"]: seat for seat in record["seats"]}
    values = {DEALER_ZONE: " ".join(record["dealer"])}
    for number in config.seats:
        seat, hand_zone = seats.get(number, {}), config.get_hand_zone(number)
        values[hand_zone] = values.get(hand_zone) or " ".join(seat.get("cards", ()))
        for wager in config.rules.wagers:
            values[ZoneKey(number, wager)] = seat.get("wagers", {}).get(wager, "")
    return values


def normalise_values(rules: Rules, values: RoundValues) -> dict[ZoneKey, str]:
    """Return typed `values` in their stored spelling. InputError names an invalid one."""
    normalised = {}
    for key, text in values.items():
        try:
            if key.for_cards:
                cards = [parse_card(name) for name in re.findall(r"[^\s,]+", text)]
                sizes = rules.dealer_sizes if key == DEALER_ZONE else rules.hand_sizes
                if len(cards) > sizes[-1]:
                    raise ValueError(f"a hand has a maximum of {sizes[-1]} cards")
                normalised[key] = " ".join(cards)
            else:
                is_absent = text.strip() in ("", "0")
                normalised[key] = "" if is_absent else format_amount(parse_amount(text))
        except ValueError as error:
            raise InputError(f"{format_zone_name(rules, key)}: {error}") from error
    cards = [card for key in normalised if key.for_cards for card in normalised[key].split()]
    for card in find_excess_cards(cards, rules.decks):
        raise InputError(f"{card} appears more often than {rules.decks} deck(s) can hold")
    return normalised


def _build_seats(config: TableConfig, record: Record, values: RoundValues) -> Iterator[Seat]:
    stored_seats = {seat["seat"]: seat for seat in record["seats"]}
    for number in config.seats:
        hand_zone, stored = config.get_hand_zone(number), stored_seats.get(number, {})
        texts = {wager: values[ZoneKey(number, wager)] for wager in config.rules.wagers}
        wagers = {wager: parse_amount(text) for wager, text in texts.items() if text}
        tokes = {
            w: parse_amount(text) for w, text in stored.get("tokes", {}).items() if w in wagers
        }
        cards = tuple(values[hand_zone].split())
        has_own_hand = hand_zone.seat is not None or (bool(stored) and not stored["wagers"])
        if wagers or (cards and has_own_hand):
            yield Seat(number, cards, wagers, tokes, stored.get("play_approved", False))


def resettle_round(config: TableConfig, record: Record, values: RoundValues) -> Record:
    """Return `record` settled with the normalised `values`. An incomplete seat stays unsettled.

    A seat with a changed value becomes sure. What was seen to be paid is kept.
    """
    rules, dealer = config.rules, values[DEALER_ZONE].split()
    previous_values, seats = extract_values(config, record), [*_build_seats(config, record, values)]
    changed = {key for key in values if values[key] != previous_values[key]}
    stored_seats, seat_records = {seat["seat"]: seat for seat in record["seats"]}, []
    results = {
        seat.number: settle_void_seat(seat)
        for seat in seats
        if record["void"] or stored_seats.get(seat.number, {}).get("dead")
    }
    complete = [
        seat
        for seat in seats
        if seat.number not in results
        and len(dealer) in rules.dealer_sizes
        and not find_seat_error(rules, seat)
        and (not rules.has_draws or rules.find_winner(dealer, seat.cards))
    ]
    settlements = settle_round(rules, dealer, complete)
    results |= {seat.number: s for seat, s in zip(complete, settlements, strict=True)}
    for seat in seats:
        stored, result = stored_seats.get(seat.number, {}), results.get(seat.number)
        is_edited = any(key.seat in (None, seat.number) for key in changed)
        is_confident = is_edited or stored["sure"]
        seat_record = build_seat_record(
            rules,
            seat,
            result,
            is_confident and result is not None and not result.held,
            dealer=dealer,
            cards_sure=is_edited or stored.get("cards_sure", is_confident),
        )
        observed = {key: stored[key] for key in ("paid", "refund") if key in stored}
        if stored.get("dead"):
            observed |= {key: stored[key] for key in ("dead", "reason") if key in stored}
        seat_records.append(seat_record | {"paid": None} | observed)
    ranking = rules.rank_hand(dealer)
    dealer_hand = {"name": ranking.name, "cards": [dealer[n] for n in ranking.best]}
    return record | {"dealer": dealer, "dealer_straight": dealer_hand, "seats": seat_records}


def sign_annotation(stored_round: StoredRound, values: RoundValues, reason: str) -> None:
    """Store `values`, as typed, as an annotation by the repository's user."""
    repository, config = stored_round.repository, stored_round.config
    if stored_round.row.open:
        raise InputError("This round is still under way; correct it once it has ended.")
    record = get_latest_record(stored_round)
    if get_latest_record(reload_round(stored_round)) != record:
        raise InputError("This round was corrected meanwhile. Open it again.")
    old_values, values = extract_values(config, record), normalise_values(config.rules, values)
    changes = [
        {"what": format_zone_name(config.rules, key), "old": old_values[key], "new": text}
        for key, text in values.items()
        if text != old_values[key]
    ]
    if not changes:
        raise InputError("No card or wager was changed.")
    if not 0 < len(reason.strip()) <= _MAX_REASON_LENGTH:
        raise InputError(f"Give a reason of 1 to {_MAX_REASON_LENGTH:,} characters.")
    repository.add_annotation(
        stored_round,
        reason=reason.strip(),
        changes=changes,
        record=resettle_round(config, record, values),
        original_seq=stored_round.row.seq,
    )
