"""The first format."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0001", None


def upgrade() -> None:
    op.create_table(
        "alerts",
        sa.Column("reel", sa.Text()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("kind", sa.Text()),
        sa.Column("seat", sa.Integer()),
        sa.Column("at_ms", sa.BigInteger()),
        sa.Column("table_name", sa.Text()),
        sa.Column("detail", sa.Text()),
        sa.Column("reviewer", sa.Text()),
        sa.Column("verdict", sa.Text()),
        sa.PrimaryKeyConstraint("reel", "number", "kind", "seat"),
    )
    op.create_index("alerts_by_kind", "alerts", ["kind"])
    op.create_index(
        "alerts_waiting",
        "alerts",
        ["at_ms"],
        sqlite_where=sa.text("reviewer IS NULL"),
        postgresql_where=sa.text("reviewer IS NULL"),
    )
    op.create_table(
        "blobs",
        sa.Column("station", sa.Text()),
        sa.Column("sha256", sa.Text()),
        sa.Column("content", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("station", "sha256"),
    )
    op.create_table(
        "events",
        sa.Column("station", sa.Text()),
        sa.Column("seq", sa.BigInteger()),
        sa.Column("at_ms", sa.BigInteger()),
        sa.Column("kind", sa.Text()),
        sa.Column("reel", sa.Text()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("body", sa.Text()),
        sa.Column("previous", sa.LargeBinary()),
        sa.Column("signature", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("station", "seq"),
    )
    op.create_index("events_by_kind", "events", ["kind", "station", "seq"])
    op.create_index("events_by_round", "events", ["reel", "number"])
    op.create_index("events_by_time", "events", ["kind", "at_ms"])
    op.create_table(
        "marks",
        sa.Column("kind", sa.Text()),
        sa.Column("reel", sa.Text()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("on", sa.Boolean()),
        sa.Column("at_ms", sa.BigInteger()),
        sa.PrimaryKeyConstraint("kind", "reel", "number"),
    )
    op.create_table(
        "people",
        sa.Column("key", sa.Text()),
        sa.Column("name", sa.Text()),
        sa.Column("role", sa.Text()),
        sa.Column("secret", sa.Text()),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "rounds",
        sa.Column("reel", sa.Text()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("station", sa.Text()),
        sa.Column("seq", sa.BigInteger()),
        sa.Column("start_ms", sa.BigInteger()),
        sa.Column("end_ms", sa.BigInteger()),
        sa.Column("table_name", sa.Text()),
        sa.Column("dealer", sa.Text()),
        sa.Column("game", sa.Text()),
        sa.Column("rules", sa.Text()),
        sa.Column("open", sa.Boolean()),
        sa.Column("void", sa.Boolean()),
        sa.Column("flagged", sa.Boolean()),
        sa.Column("seats", sa.Integer()),
        sa.Column("cards", sa.BigInteger()),
        sa.Column("amount", sa.BigInteger()),
        sa.Column("wagered", sa.BigInteger()),
        sa.Column("net", sa.BigInteger()),
        sa.Column("alerts", sa.Integer()),
        sa.Column("mispays", sa.Integer()),
        sa.Column("corrections", sa.Integer()),
        sa.Column("cards_1", sa.BigInteger()),
        sa.Column("cards_2", sa.BigInteger()),
        sa.Column("cards_3", sa.BigInteger()),
        sa.Column("cards_4", sa.BigInteger()),
        sa.Column("cards_5", sa.BigInteger()),
        sa.Column("cards_6", sa.BigInteger()),
        sa.Column("amount_1", sa.BigInteger()),
        sa.Column("amount_2", sa.BigInteger()),
        sa.Column("amount_3", sa.BigInteger()),
        sa.Column("amount_4", sa.BigInteger()),
        sa.Column("amount_5", sa.BigInteger()),
        sa.Column("amount_6", sa.BigInteger()),
        sa.PrimaryKeyConstraint("reel", "number"),
    )
    op.create_index("rounds_by_amount", "rounds", ["amount"])
    op.create_index(
        "rounds_by_dealer",
        "rounds",
        [
            "dealer",
            "start_ms",
            "table_name",
            "seats",
            "amount",
            "cards",
            "alerts",
            "corrections",
            "cards_1",
            "cards_2",
            "cards_3",
            "cards_4",
            "cards_5",
            "cards_6",
        ],
    )
    op.create_index("rounds_by_reel", "rounds", ["reel", "start_ms"])
    op.create_index(
        "rounds_by_table",
        "rounds",
        [
            "table_name",
            "start_ms",
            "dealer",
            "seats",
            "amount",
            "cards",
            "alerts",
            "corrections",
            "cards_1",
            "cards_2",
            "cards_3",
            "cards_4",
            "cards_5",
            "cards_6",
        ],
    )
    op.create_index(
        "rounds_by_time",
        "rounds",
        [
            "start_ms",
            "seats",
            "amount",
            "cards",
            "alerts",
            "corrections",
            "cards_1",
            "cards_2",
            "cards_3",
            "cards_4",
            "cards_5",
            "cards_6",
        ],
    )
    op.create_index(
        "rounds_with_alerts",
        "rounds",
        ["start_ms"],
        sqlite_where=sa.text("alerts > 0"),
        postgresql_where=sa.text("alerts > 0"),
    )
    op.create_index(
        "rounds_with_corrections",
        "rounds",
        ["start_ms"],
        sqlite_where=sa.text("corrections > 0"),
        postgresql_where=sa.text("corrections > 0"),
    )
    op.create_table(
        "segments",
        sa.Column("station", sa.Text()),
        sa.Column("seq", sa.BigInteger()),
        sa.Column("reel", sa.Text()),
        sa.Column("camera", sa.Integer()),
        sa.Column("start_ms", sa.BigInteger()),
        sa.Column("end_ms", sa.BigInteger()),
        sa.Column("stored_ms", sa.BigInteger()),
        sa.Column("name", sa.Text()),
        sa.Column("sha256", sa.Text()),
        sa.Column("size", sa.BigInteger()),
        sa.Column("deleted", sa.Boolean()),
        sa.PrimaryKeyConstraint("station", "seq"),
    )
    op.create_index("segments_by_time", "segments", ["reel", "start_ms"])
    op.create_index(
        "segments_kept",
        "segments",
        ["stored_ms"],
        sqlite_where=sa.text("NOT deleted"),
        postgresql_where=sa.text("NOT deleted"),
    )
    op.create_table(
        "stakes",
        sa.Column("reel", sa.Text()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("wager", sa.Text()),
        sa.Column("staked", sa.BigInteger()),
        sa.Column("net", sa.BigInteger()),
        sa.PrimaryKeyConstraint("reel", "number", "wager"),
    )
    # On PostgreSQL, privileges do this.
    if op.get_bind().dialect.name == "sqlite":
        for table in ("events", "blobs"):
            for change in ("UPDATE", "DELETE"):
                op.execute(
                    f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
                )
