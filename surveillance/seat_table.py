"""A round's hands, wagers, results and payments as table rows."""

from dataclasses import dataclass
from html import escape

from engine.cards import format_card
from engine.money import format_decimal
from engine.round_json import Record
from engine.rules import Rules
from ledger.projection import parse_cents
from widgets import theme
from widgets.forms import TextTable

SEAT_HEADINGS = "Seat", "Cards", "Wagers", "Net", "Due", "Paid", "Result"


@dataclass(frozen=True)
class SeatRow:
    """`cells` follow `SEAT_HEADINGS`. The dealer's row has no `seat`."""

    seat: int | None
    cells: tuple[str, ...]
    is_uncertain: bool = False
    is_mispaid: bool = False
    is_correction: bool = False


def format_cards(cards: list[str]) -> str:
    return " ".join(map(format_card, cards))


def format_difference(cents: int) -> str:
    """Describe the amount by which a payment exceeds what was due."""
    return f"{format_decimal(abs(cents))} {'over' if cents > 0 else 'short'}"


def compute_amount_due(seat: Record) -> int | None:
    """Return the cents due to `seat`, including toke winnings, or None if it is unsettled."""
    tokes = sum(max(0, parse_cents(gain)) for gain in seat.get("toke_net", {}).values())
    return parse_cents(seat["payout"]) + tokes if seat["net"] else None


def _describe_result(rules: Rules, seat: Record) -> tuple[str, bool]:
    """Return the seat's result and whether it is sure. Without wagers, the result is the winner."""
    if "outcome" in seat:
        commission = sum(map(parse_cents, seat.get("commission", {}).values()))
        suffix = f", less {format_decimal(commission)} commission" if commission else ""
        if refund := seat.get("refund"):
            suffix += f" (return {refund['return']}, recover {refund['recover']})"
        return f"{seat['outcome'].upper()}: {seat['reason']}{suffix}", seat["sure"]
    if winner := seat.get("winner"):
        text = "Equal hands" if winner == "tie" else f"{rules.get_hand_label(winner)} wins"
        return (f"{text}; not settled", False) if seat["wagers"] else (text, seat["cards_sure"])
    return "Not settled", False


def _build_rows(rules: Rules, record: Record) -> dict[int | None, SeatRow]:
    dealer_cells = rules.get_hand_label("dealer"), format_cards(record["dealer"]), "", "", "", ""
    rows: dict[int | None, SeatRow] = {
        None: SeatRow(None, (*dealer_cells, record["dealer_straight"]["name"]))
    }
    for seat in record["seats"]:
        due = compute_amount_due(seat)
        paid = None if seat["paid"] is None else parse_cents(seat["paid"])
        difference = 0 if due is None or paid is None or "refund" in seat else paid - due
        result, is_confident = _describe_result(rules, seat)
        paid_text = "not counted" * bool(seat["wagers"]) if paid is None else format_decimal(paid)
        wagers = ((rules.get_wager_label(w), seat["wagers"].get(w)) for w in rules.wagers)
        cells = (
            str(seat["seat"]),
            format_cards(seat["cards"]),
            ", ".join(f"{label} {amount}" for label, amount in wagers if amount),
            format_decimal(sum(map(parse_cents, seat["net"].values()))) if seat["net"] else "",
            "" if due is None else format_decimal(due),
            f"{paid_text} ({format_difference(difference)})" if difference else paid_text,
            result if is_confident else f"UNSURE. {result}",
        )
        rows[seat["seat"]] = SeatRow(seat["seat"], cells, not is_confident, bool(difference))
    return rows


def build_seat_rows(rules: Rules, record: Record, corrected: Record | None = None) -> list[SeatRow]:
    """Return the rows of `record`, each followed by its row in `corrected` if that differs."""
    original_rows = _build_rows(rules, record)
    corrected_rows = _build_rows(rules, corrected) if corrected else original_rows
    rows = []
    for seat in sorted(original_rows | corrected_rows, key=lambda seat: seat or 0):
        if original := original_rows.get(seat):
            rows.append(original)
        new = corrected_rows.get(seat) or SeatRow(seat, (str(seat), *[""] * 5, "Not in the round"))
        if not original or new.cells != original.cells:
            cells = f"{new.cells[0]} corrected", *new.cells[1:]
            rows.append(SeatRow(seat, cells, new.is_uncertain, new.is_mispaid, True))
    return rows


class SeatTable(TextTable):
    def __init__(self) -> None:
        super().__init__(*SEAT_HEADINGS)
        self.seat_rows: list[SeatRow] = []

    def show_record(self, rules: Rules, record: Record, corrected: Record | None) -> None:
        self.seat_rows = build_seat_rows(rules, record, corrected)
        colours = (
            theme.NEUTRAL
            if row.is_correction
            else theme.ERROR
            if row.is_mispaid
            else theme.WARNING
            if row.is_uncertain
            else None
            for row in self.seat_rows
        )
        self.set_rows((row.cells for row in self.seat_rows), colours)
        for index, row in enumerate(self.seat_rows):
            if item := self.topLevelItem(index):
                item.setToolTip(len(row.cells) - 1, f"<p>{escape(row.cells[-1])}</p>")
