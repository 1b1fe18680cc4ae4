"""Retention at the centre: of the images in the central database, and of the archive's video."""

from pathlib import Path

from sqlalchemy import Engine, select

from ledger import schema
from ledger.chain import AnyRow
from ledger.elapsed_time import get_max_trusted_gap_ms, record_uptime
from ledger.retention import Cutoffs, RetentionPolicy
from ledger.settings import get_retention
from ledger.store import Ledger
from service.floor.central_schema import heartbeats, stations


def _get_event_time_ms(engine: Engine, station: str, seq: int) -> int:
    """Return 0 if there is no such event."""
    statement = select(schema.events.c.at_ms).filter_by(station=station, seq=seq)
    with engine.connect() as connection:
        return int(connection.scalar(statement) or 0)


def apply_floor_retention(ledger: Ledger, engine: Engine, archive: Path | None) -> None:
    """`ledger` is the centre's own, `engine` the central database."""
    record_uptime(ledger, get_max_trusted_gap_ms(get_retention(ledger).keep_days))
    policy, centre_policy = RetentionPolicy(ledger, engine), RetentionPolicy(ledger)
    centre_video_cutoffs = centre_policy.find_cutoffs(ledger.station)
    centre_image_cutoffs = centre_policy.limit_image_cutoffs(ledger.station, centre_video_cutoffs)

    def extend_cutoffs(row: AnyRow, cutoffs: Cutoffs, centre_cutoffs: Cutoffs) -> Cutoffs:
        """A retired table's chain no longer ages, so the centre's chain measures its silence.

        Two clocks must agree on when it fell silent: the table's and the server's.
        """
        silent_ms = max(row.at_ms, _get_event_time_ms(engine, row.id, row.checked_seq))

        def extend_cutoff(seq: int, centre_seq: int) -> int:
            has_expired = silent_ms < _get_event_time_ms(ledger.engine, ledger.station, centre_seq)
            return int(row.checked_seq + 1 if has_expired else min(seq, row.checked_seq))

        return Cutoffs(
            extend_cutoff(cutoffs.ordinary_seq, centre_cutoffs.ordinary_seq),
            extend_cutoff(cutoffs.flagged_seq, centre_cutoffs.flagged_seq),
        )

    if archive := archive if archive and archive.is_dir() else None:
        policy.finish_interrupted_deletion(archive)
    with engine.connect() as connection:
        joined = stations.join(heartbeats, heartbeats.c.station == stations.c.id)
        rows = connection.execute(select(stations, heartbeats.c.at_ms).select_from(joined)).all()
    # A chain with an error is evidence, and its times are not verified.
    for row in (row for row in rows if not row.fault):
        cutoffs = policy.find_cutoffs(row.id)
        if archive:
            policy.delete_segments(
                row.id, extend_cutoffs(row, cutoffs, centre_video_cutoffs), archive
            )
        image_cutoffs = extend_cutoffs(row, cutoffs, centre_image_cutoffs)
        policy.delete_images(row.id, image_cutoffs, row.checked_seq)
