"""Derives the search tables from events."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import reduce
from operator import or_

from sqlalchemy import Connection, bindparam, delete, update

from engine.cards import DECK
from ledger import schema
from ledger.chain import Body, Event
from ledger.database import upsert_rows

MISPAY_KINDS = "overpay", "underpay", "loser_paid", "loser_not_collected", "winner_collected"
_CLEAR_STAKES = delete(schema.stakes).where(
    schema.stakes.c.reel == bindparam("r"), schema.stakes.c.number == bindparam("n")
)
_CARD_BITS = {card: 1 << n for n, card in enumerate(DECK)}


def parse_cents(text: str) -> int:
    return int(Decimal(text) * 100)


def to_card_mask(cards: Iterable[str]) -> int:
    return sum({_CARD_BITS[card] for card in cards})


def _build_round_rows(event: Event) -> tuple[Body, list[Body]]:
    body, key = event.details, Body(reel=event.reel, number=event.number)
    record, staked, net = body["record"], Counter[str](), Counter[str]()
    hands, amounts, wagered = dict.fromkeys(schema.SEATS, 0), dict.fromkeys(schema.SEATS, 0), 0
    for seat in record["seats"]:
        wagers = {wager: parse_cents(amount) for wager, amount in seat["wagers"].items()}
        hands[seat["seat"]], wagered = to_card_mask(seat["cards"]), wagered + sum(wagers.values())
        amounts[seat["seat"]] = max(sum(wagers.values()), parse_cents(seat.get("payout", "0")))
        if seat["net"] and not (record["void"] or body["open"]):
            staked.update(wagers)
            net.update({wager: parse_cents(gain) for wager, gain in seat["net"].items()})
    alert_count = len(record["alerts"]) + len(body["notices"])
    row = key | {
        "station": event.station,
        "seq": event.seq,
        "start_ms": body["start_ms"],
        "end_ms": body["end_ms"],
        "table_name": record["table"],
        "dealer": record["dealt_by"] or "",
        "game": record["game"],
        "rules": body["rules"],
        "open": body["open"],
        "void": record["void"],
        "flagged": bool(alert_count or record["corrections"] or not record["dealt_by"]),
        "seats": sum(1 << seat["seat"] for seat in record["seats"]),
        "cards": reduce(or_, hands.values(), to_card_mask(record["dealer"])),
        "amount": max(amounts.values()),
        "wagered": wagered,
        "net": net.total(),
        "alerts": alert_count,
        "mispays": sum(alert["kind"] in MISPAY_KINDS for alert in record["alerts"]),
        "corrections": len(record["corrections"]),
    }
    for number in schema.SEATS:
        row |= {f"cards_{number}": hands[number], f"amount_{number}": amounts[number]}
    stakes = [key | {"wager": name, "staked": staked[name], "net": net[name]} for name in staked]
    return row, stakes


def _build_alert_row(event: Event, alert: Body, table: str, at_ms: int) -> Body:
    return {
        "reel": event.reel,
        "number": event.number,
        "kind": alert["kind"],
        "seat": alert["seat"] or 0,
        "at_ms": at_ms,
        "table_name": table,
        "detail": alert["detail"],
    }


def _project_rounds(connection: Connection, events: Sequence[Event]) -> None:
    latest = {(event.reel, event.number): event for event in events}
    rows = [_build_round_rows(event) for event in latest.values()]
    upsert_rows(connection, schema.rounds, (row[0] for row in rows), schema.rounds.c.keys())
    connection.execute(_CLEAR_STAKES, [{"r": r, "n": n} for r, n in latest])
    upsert_rows(connection, schema.stakes, (stake for _, stakes in rows for stake in stakes))
    # The first version of an alert is kept, even if the round changes later.
    alerts = (
        _build_alert_row(event, alert, event.details["record"]["table"], event.at_ms)
        for event in reversed(events)
        for alert in (*event.details["record"]["alerts"], *event.details["notices"])
    )
    upsert_rows(connection, schema.alerts, alerts)


def project_events(connection: Connection, events: Sequence[Event]) -> None:
    def filter_by_kind(kind: str) -> list[Event]:
        return [event for event in events if event.kind == kind]

    if rounds := filter_by_kind("round"):
        _project_rounds(connection, rounds)
    reviews = (
        _build_alert_row(e, e.details, e.details["table"], e.details["raised_ms"])
        | {"reviewer": e.details["who"], "verdict": e.details["verdict"]}
        for e in filter_by_kind("reviewed")
    )
    upsert_rows(connection, schema.alerts, reviews, ("reviewer", "verdict"))
    marks = (
        {
            "kind": e.kind,
            "reel": e.reel,
            "number": e.number,
            "on": e.details["on"],
            "at_ms": e.details.get("order_ms", e.at_ms),
        }
        for e in events
        if e.kind in ("flag", "hold")
    )
    upsert_rows(connection, schema.marks, marks, ("on", "at_ms"), newer_by="at_ms")
    segments = (
        {"station": e.station, "seq": e.seq, "reel": e.reel, "stored_ms": e.at_ms, "deleted": False}
        | {k: e.details[k] for k in ("camera", "start_ms", "end_ms", "name", "sha256", "size")}
        for e in filter_by_kind("segment")
    )
    upsert_rows(connection, schema.segments, segments)
    if deleted_keys := [
        {"s": s, "q": q} for e in filter_by_kind("deleted") for s, q in e.details["segments"]
    ]:
        columns = schema.segments.c
        connection.execute(
            update(schema.segments)
            .where((columns.station == bindparam("s")) & (columns.seq == bindparam("q")))
            .values(deleted=True),
            deleted_keys,
        )
