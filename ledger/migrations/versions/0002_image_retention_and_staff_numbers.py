"""Images expire, and users have a staff number and a badge."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("people", sa.Column("staff_number", sa.Text()))
    op.add_column("people", sa.Column("badge", sa.Text()))
    op.create_table(
        "image_references",
        sa.Column("station", sa.Text()),
        sa.Column("sha256", sa.Text()),
        sa.Column("seq", sa.BigInteger()),
        sa.Column("reel", sa.Text()),
        sa.Column("number", sa.BigInteger()),
        sa.PrimaryKeyConstraint("station", "sha256", "seq"),
    )
    op.create_index("image_references_by_seq", "image_references", ["station", "seq"])
    op.create_table(
        "image_cursors",
        sa.Column("station", sa.Text()),
        sa.Column("seq", sa.BigInteger()),
        sa.Column("migrated_seq", sa.BigInteger()),
        sa.PrimaryKeyConstraint("station"),
    )
    op.execute(
        "INSERT INTO image_cursors (station, seq, migrated_seq) "
        "SELECT station, 0, max(seq) FROM events GROUP BY station"
    )
    is_retained = sa.text("NOT deleted")
    op.drop_index("segments_kept", "segments")
    op.create_index(
        "segments_retained",
        "segments",
        ["station", "seq"],
        sqlite_where=is_retained,
        postgresql_where=is_retained,
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TRIGGER IF EXISTS blobs_no_delete")
