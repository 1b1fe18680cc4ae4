"""Analyses a stored round again with the current models."""

import itertools
from contextlib import closing

from engine.errors import InputError
from engine.round_json import Record
from ledger.repository import StoredRound
from rounds.pipeline import iterate_rounds
from surveillance.seat_table import format_cards
from vision.video.file_sources import (
    merge_streams,
    read_segments,
)
from vision.video.frame import CameraOutage, Frame
from widgets.forms import ProgressCallback


def list_differences(stored: Record, reanalysed: Record | None) -> list[str]:
    if reanalysed is None:
        return ["No round was found in the video."]

    def summarise_record(record: Record) -> dict[str, str]:
        summary = {"Dealer's cards": format_cards(sorted(record["dealer"]))}
        summary["Alerts"] = ", ".join(
            sorted(f"{a['kind']} {a['seat'] or ''}".strip() for a in record["alerts"])
        )
        for seat in record["seats"]:
            name = f"Seat {seat['seat']}"
            summary[f"{name} cards"] = format_cards(sorted(seat["cards"]))
            summary[f"{name} reading"] = "sure" if seat["sure"] else "unsure"
            summary[f"{name} paid"] = seat["paid"] or ""
            for key in ("wagers", "tokes", "net"):
                summary[f"{name} {key}"] = ", ".join(
                    f"{k} {v}" for k, v in sorted(seat[key].items())
                )
        return summary

    stored_summary, new_summary = summarise_record(stored), summarise_record(reanalysed)
    return [
        f"{name}: stored {stored_summary.get(name) or 'none'}; "
        f"now {new_summary.get(name) or 'none'}"
        for name in sorted(stored_summary | new_summary)
        if stored_summary.get(name, "") != new_summary.get(name, "")
    ]


def reanalyse_round(
    stored_round: StoredRound, on_progress: ProgressCallback = lambda _: True
) -> list[str]:
    """Return how the current models' result differs from the stored round. Stores no result."""
    cameras, (first_s, last_s) = stored_round.get_video_segments(), stored_round.span_s
    if not all(cameras):
        raise InputError("this round's video is missing for at least one camera")
    length_s = (stored_round.row.end_ms - stored_round.start_ms) / 1000

    def should_process(frame: Frame | CameraOutage) -> bool:
        if not on_progress((frame.time_s - first_s) / (last_s - first_s)):
            raise InputError("stopped")
        return frame.time_s <= last_s

    def compute_overlap_s(record: Record) -> float:
        return float(min(record["end_s"], length_s) - max(record["start_s"], 0))

    with closing(
        merge_streams([read_segments(n, segments, first_s) for n, segments in enumerate(cameras)])
    ) as stream:
        records = [
            r.to_record(stored_round.config.rules)
            for r in iterate_rounds(
                stored_round.config, itertools.takewhile(should_process, stream)
            )
        ]
    stored_round.repository.log_action(
        "re-analysed", round=stored_round.title, reel=stored_round.row.reel
    )
    return list_differences(
        stored_round.record,
        max((r for r in records if compute_overlap_s(r) > 0), key=compute_overlap_s, default=None),
    )
