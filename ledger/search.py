"""Round search. The queries are the same for one table and for a floor."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, select, text, tuple_

from ledger import schema
from ledger.projection import to_card_mask

ANY_ALERT = "*"
NO_DEALER = ""
# Fewer cards match so many rounds that reading the newest ones is faster.
_MIN_INDEXED_CARD_COUNT = 4


def build_card_count_sql(seat: int) -> str:
    """Return the PostgreSQL expression that the floor's index of hands starts with."""
    return f"bit_count(CAST(cards_{seat:d} AS bit(64)))"


@dataclass(frozen=True)
class RoundQuery:
    """With a `seat`, the amount and the cards must be that seat's."""

    from_ms: int | None = None
    to_ms: int | None = None
    table: str | None = None
    dealer: str | None = None
    seat: int | None = None
    least_amount: int | None = None  # a seat's wagers together, or its payout
    cards: tuple[str, ...] = ()
    alert: str | None = None  # a kind, or ANY
    corrected: bool = False
    marked: str | None = None  # "flag" or "hold"

    def build_conditions(self) -> list[ColumnElement[bool]]:
        rounds, alerts, marks = schema.rounds.c, schema.alerts.c, schema.marks.c
        conditions: list[Any] = []
        if self.from_ms is not None:
            conditions.append(rounds.start_ms >= self.from_ms)
        if self.to_ms is not None:
            conditions.append(rounds.start_ms <= self.to_ms)
        if self.table is not None:
            conditions.append(rounds.table_name == self.table)
        if self.dealer is not None:
            conditions.append(rounds.dealer == self.dealer)
        if self.seat:
            conditions.append(rounds.seats.bitwise_and(1 << self.seat) != 0)
        if self.least_amount:
            conditions.append(rounds.amount >= self.least_amount)
            if self.seat:
                conditions.append(rounds[f"amount_{self.seat}"] >= self.least_amount)
        if bits := to_card_mask(self.cards):
            hand = rounds[f"cards_{self.seat}" if self.seat else "cards"]
            conditions.append(hand.bitwise_and(bits) == bits)
        # As SQL text, because the query planner matches a partial index only to a literal.
        if self.alert:
            conditions.append(text("alerts > 0"))
            if self.alert != ANY_ALERT:
                own = alerts.reel == rounds.reel, alerts.number == rounds.number
                conditions.append(
                    select(alerts.kind).where(*own, alerts.kind == self.alert).exists()
                )
        if self.corrected:
            conditions.append(text("corrections > 0"))
        if self.marked:
            marked = select(marks.reel, marks.number).where(marks.kind == self.marked, marks.on)
            conditions.append(tuple_(rounds.reel, rounds.number).in_(marked))
        return conditions

    def select_newest(self, limit: int | None, has_hand_index: bool = False) -> Select[Any]:
        statement = select(schema.rounds).where(*self.build_conditions())
        mask = to_card_mask(self.cards)
        if has_hand_index and self.seat and mask.bit_count() >= _MIN_INDEXED_CARD_COUNT:
            # Implied by the conditions, but in a form that the index can answer: a hand that has
            # these cards is either exactly these cards, or larger.
            count, size = build_card_count_sql(self.seat), mask.bit_count()
            statement = statement.where(
                text(f"({count} = {size} AND cards_{self.seat:d} = {mask} OR {count} > {size})")
            )
        return statement.order_by(schema.rounds.c.start_ms.desc()).limit(limit)
