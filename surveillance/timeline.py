"""A stored round's readings, entries, results and alerts as lines of text in time order."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.cards import format_card
from engine.money import format_amount
from ledger.event_codec import decode_event
from ledger.repository import StoredRound
from rounds.events import EntryApplied, ObservationInterrupted, RoundOpened
from rounds.wager_state import sum_chip_values
from rounds.zone_editing import format_zone_name
from vision.profile.schema import ZoneKey
from vision.readings import ZoneReading
from vision.zones.tracker import ZoneObservation


@dataclass(frozen=True)
class TimelineEntry:
    """One line of a round's timeline, with the blob names of its images."""

    time_s: float
    text: str
    seat: int | None = None
    is_notable: bool = False
    image_names: tuple[str, ...] = ()


def format_alert_kind(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def format_alert(kind: str, seat: int | None, detail: str) -> str:
    return f"{format_alert_kind(kind)}{f', seat {seat}' if seat else ''}: {detail}"


def format_reading(reading: ZoneReading, chip_values: dict[str, int]) -> str:
    parts = [
        (format_card(c.card) if c.card else "joker") + "?" * (not c.sure) for c in reading.cards
    ]
    for stacks, suffix in ((reading.stacks, ""), (reading.tokes, " beside")):
        if stacks:
            question_mark = "?" * (not all(stack.sure for stack in stacks))
            parts.append(
                f"{format_amount(sum_chip_values(stacks, chip_values))}{question_mark}{suffix}"
            )
    separator = " " if reading.cards else ", "
    return separator.join(parts + ["face down"] * reading.face_down)


def _iterate_event_entries(stored_round: StoredRound) -> Iterator[TimelineEntry]:
    last: dict[ZoneKey, str] = {}
    for outer, shift_s in stored_round.iterate_encoded_events():
        for body in outer.get("felt", [outer]):
            event = decode_event(body, shift_s, lambda _: None)
            if (
                isinstance(event, ZoneObservation)
                and event.reading
                and event.reading.is_unobstructed
            ):
                text = format_reading(event.reading, stored_round.config.profile.chip_values)
                if text != last.get(event.zone, ""):
                    last[event.zone], image_names = text, tuple(filter(None, [body.get("picture")]))
                    name = format_zone_name(stored_round.config.rules, event.zone)
                    description = f"{name}: {text or 'cleared'}"
                    yield TimelineEntry(
                        event.time_s, description, event.zone.seat, image_names=image_names
                    )
            elif isinstance(event, ObservationInterrupted):
                yield TimelineEntry(event.time_s, "Watching was interrupted", is_notable=True)
            elif isinstance(event, EntryApplied):
                authorization = event.authorization
                approval_text = (
                    f", allowed by {authorization.supervisor}: {authorization.reason}"
                    if authorization.supervisor
                    else ""
                )
                change = f"{event.subject.capitalize()}: {event.old_value} → {event.new_value}"
                seat = getattr(getattr(event.entry, "zone", event.entry), "seat", None)
                yield TimelineEntry(
                    event.time_s,
                    f"{change} (by {authorization.dealer or 'nobody'}{approval_text})",
                    seat,
                    True,
                )


def _iterate_result_entries(stored_round: StoredRound) -> Iterator[TimelineEntry]:
    emitted: set[object] = set()
    for body in (event.details for event in stored_round.events if event.kind == "round"):
        # Sort 1 ms after the reading that caused the event.
        time_s, record = (body["end_ms"] + 1 - stored_round.start_ms) / 1000, body["record"]
        image_names = body["alert_pictures"] + [[]] * len(body["notices"])
        for alert, pair in zip([*record["alerts"], *body["notices"]], image_names, strict=True):
            if (key := (alert["kind"], alert["seat"])) not in emitted:
                emitted.add(key)
                text = format_alert(alert["kind"], alert["seat"], alert["detail"])
                yield TimelineEntry(time_s, text, alert["seat"], True, tuple(filter(None, pair)))
        for seat in record["seats"]:
            if (
                seat["sure"]
                and "outcome" in seat
                and (text := f"Seat {seat['seat']} shown: {seat['outcome']}, pay {seat['payout']}")
                not in emitted
            ):
                emitted.add(text)
                yield TimelineEntry(time_s, text, seat["seat"])


def build_timeline(stored_round: StoredRound) -> list[TimelineEntry]:
    first_card_entry = TimelineEntry(0, "First card: bets close")
    return sorted(
        [
            first_card_entry,
            *_iterate_event_entries(stored_round),
            *_iterate_result_entries(stored_round),
        ],
        key=lambda entry: entry.time_s,
    )


def get_readings_at(stored_round: StoredRound, time_s: float) -> dict[ZoneKey, ZoneReading]:
    """Return each zone's current reading at `time_s`."""
    readings: dict[ZoneKey, ZoneReading | None] = {}
    for event in stored_round.round_events:
        for observation in event.observations if isinstance(event, RoundOpened) else [event]:
            if isinstance(observation, ZoneObservation) and observation.time_s <= time_s:
                readings[observation.zone] = observation.reading
    return {zone: reading for zone, reading in readings.items() if reading}
