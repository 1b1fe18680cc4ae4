"""The ledger's tables, the same on a table's SQLite and on a floor's PostgreSQL.

`events` and `blobs` are the record. The tables after `people` are search indexes that can be
rebuilt from it. The column `reel` is a recording ID: a table's own station ID, or an import's.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)
from sqlalchemy.types import TypeEngine

from engine.rules import MAX_SEATS

REVISION = "0002"
SEATS = range(1, MAX_SEATS + 1)
metadata = MetaData()


def _define_table(name: str, key_column_count: int, /, **columns: type[TypeEngine[Any]]) -> Table:
    """The first `key_column_count` columns are the primary key."""
    return Table(
        name,
        metadata,
        *(
            Column(column, kind, primary_key=n < key_column_count, autoincrement=False)
            for n, (column, kind) in enumerate(columns.items())
        ),
    )


events = _define_table(
    "events", 2, station=Text, seq=BigInteger, at_ms=BigInteger, kind=Text, reel=Text,
    number=BigInteger, body=Text, previous=LargeBinary, signature=LargeBinary,
)  # fmt: skip
blobs = _define_table("blobs", 2, station=Text, sha256=Text, content=LargeBinary)
people = _define_table(
    "people", 1, key=Text, name=Text, role=Text, secret=Text, staff_number=Text, badge=Text
)
# `seats` has a bit for each seat, and `cards` one for each card.
rounds = _define_table(
    "rounds", 2, reel=Text, number=BigInteger, station=Text, seq=BigInteger, start_ms=BigInteger,
    end_ms=BigInteger, table_name=Text, dealer=Text, game=Text, rules=Text, open=Boolean,
    void=Boolean, flagged=Boolean, seats=Integer, cards=BigInteger, amount=BigInteger,
    wagered=BigInteger, net=BigInteger, alerts=Integer, mispays=Integer, corrections=Integer,
    **{f"{part}_{seat}": BigInteger for part in ("cards", "amount") for seat in SEATS},
)  # fmt: skip
stakes = _define_table(
    "stakes", 3, reel=Text, number=BigInteger, wager=Text, staked=BigInteger, net=BigInteger
)
alerts = _define_table(
    "alerts", 4, reel=Text, number=BigInteger, kind=Text, seat=Integer, at_ms=BigInteger,
    table_name=Text, detail=Text, reviewer=Text, verdict=Text,
)  # fmt: skip
marks = _define_table(
    "marks", 3, kind=Text, reel=Text, number=BigInteger, on=Boolean, at_ms=BigInteger
)
segments = _define_table(
    "segments", 2, station=Text, seq=BigInteger, reel=Text, camera=Integer, start_ms=BigInteger,
    end_ms=BigInteger, stored_ms=BigInteger, name=Text, sha256=Text, size=BigInteger,
    deleted=Boolean,
)  # fmt: skip
DERIVED_TABLES = rounds, stakes, alerts, marks, segments
# Retention's own index of the rounds that refer to each image, and the last event that it has read.
# `migrated_seq` is the last event that was stored before images could expire.
image_references = _define_table(
    "image_references", 3, station=Text, sha256=Text, seq=BigInteger, reel=Text, number=BigInteger
)
image_cursors = _define_table(
    "image_cursors", 1, station=Text, seq=BigInteger, migrated_seq=BigInteger
)

Index("image_references_by_seq", image_references.c.station, image_references.c.seq)
Index("events_by_round", events.c.reel, events.c.number)
Index("events_by_kind", events.c.kind, events.c.station, events.c.seq)
Index("events_by_time", events.c.kind, events.c.at_ms)
# Covering indexes: a search filters on these columns without reading the table.
_FILTER_COLUMNS = [rounds.c[name] for name in ("seats", "amount", "cards", "alerts", "corrections")]
_FILTER_COLUMNS += [rounds.c[f"cards_{seat}"] for seat in SEATS]
Index("rounds_by_time", rounds.c.start_ms, *_FILTER_COLUMNS)
Index("rounds_by_table", rounds.c.table_name, rounds.c.start_ms, rounds.c.dealer, *_FILTER_COLUMNS)
Index("rounds_by_dealer", rounds.c.dealer, rounds.c.start_ms, rounds.c.table_name, *_FILTER_COLUMNS)
Index("rounds_by_amount", rounds.c.amount)
Index("rounds_by_reel", rounds.c.reel, rounds.c.start_ms)
for _name in ("alerts", "corrections"):
    _is_positive = text(f"{_name} > 0")
    Index(
        f"rounds_with_{_name}",
        rounds.c.start_ms,
        sqlite_where=_is_positive,
        postgresql_where=_is_positive,
    )
_is_unreviewed, _is_retained = text("reviewer IS NULL"), text("NOT deleted")
Index("alerts_by_kind", alerts.c.kind)
Index(
    "alerts_waiting", alerts.c.at_ms, sqlite_where=_is_unreviewed, postgresql_where=_is_unreviewed
)
Index("segments_by_time", segments.c.reel, segments.c.start_ms)
Index(
    "segments_retained",
    segments.c.station,
    segments.c.seq,
    sqlite_where=_is_retained,
    postgresql_where=_is_retained,
)
