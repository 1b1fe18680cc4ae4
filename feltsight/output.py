"""Prints rounds and odds to standard output, as text or JSON."""

import json
import sys

from engine.round_json import Record
from engine.rules import Rules

_OUTCOMES_BY_WINNER = {"player": "win", "dealer": "lose", "tie": "tie"}


def _format_seat_lines(seat: Record) -> list[str]:
    """A seat without wagers is described by its cards alone."""
    outcome = "held" if seat.get("held") else seat.get("outcome", "open")
    is_sure = seat["sure"]
    if not seat["wagers"]:
        outcome = _OUTCOMES_BY_WINNER.get(seat.get("winner") or "", outcome)
        is_sure = seat.get("cards_sure", False) and not seat.get("doubt")
    wagers = ", ".join(
        f"{wager} {amount}"
        + (f" ({'' if net[0] == '-' else '+'}{net})" if (net := seat["net"].get(wager)) else "")
        for wager, amount in seat["wagers"].items()
    )
    pay = f"  pay {seat['payout']}" if seat.get("payout", "0.00") != "0.00" else ""
    notes = [
        seat.get("reason"),
        *(f"commission {amount}" for amount in seat.get("commission", {}).values()),
        None if is_sure else f"UNSURE {seat.get('doubt', '')}".strip(),
        "supervisor signs" * seat.get("needs_signature", False),
    ]
    cards, remarks = " ".join(seat["cards"]) or "no cards", "; ".join(filter(None, notes))
    heading = f"  Seat {seat['seat']}  {outcome.upper():<4}  {cards:<21} {remarks}".rstrip()
    return [heading, f"{'':16}{wagers}{pay}"] if wagers else [heading]


def print_round(record: Record, number: int, as_json: bool) -> None:
    if as_json:
        print(json.dumps(record))
        return
    dealer = " ".join(record["dealer"]) or "not seen"
    lines = [f"Round {number}{' (void)' * record['void']}  dealer {dealer}"]
    lines += [line for seat in record["seats"] for line in _format_seat_lines(seat)]
    if other_cards := record.get("other_cards"):
        lines.append(f"  Other cards: {' '.join(other_cards)}")
    for alert in record["alerts"]:
        where = f"seat {alert['seat']}, " if alert["seat"] else ""
        lines.append(f"  Alert: {where}{alert['kind']}: {alert['detail']}")
    print("\n".join(lines))


def announce_round(as_json: bool, record: Record) -> None:
    print_round(record, record["id"], as_json)
    sys.stdout.flush()


def print_odds(rules: Rules, as_json: bool) -> None:
    edges = rules.compute_house_edges()
    percents = {wager: float(round(edge * 100, 4)) for wager, edge in edges.items()}
    if as_json:
        print(
            json.dumps(
                {
                    "house_edge_percent": percents,
                    "house_edge": {wager: str(edge) for wager, edge in edges.items()},
                }
            )
        )
        return
    name_width = max(10, *map(len, percents))
    print(f"House edge of {rules.name}")
    for wager, percent in percents.items():
        note = (
            ""
            if edges[wager] >= 0
            else "  promotion"
            if wager in rules.promotions
            else "  favours the player: a table will not open"
        )
        print(f"  {wager:<{name_width}}{percent:9.4f}%{note}")
