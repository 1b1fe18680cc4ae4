"""The PDF report in an evidence file."""

from html import escape

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QTextDocument

from ledger import keys
from ledger.chain import get_time_ms, to_local_datetime
from ledger.repository import StoredRound
from surveillance.annotations import get_latest_record, list_annotations
from surveillance.documents import encode_pdf, render_sections, render_table
from surveillance.seat_table import SEAT_HEADINGS, build_seat_rows
from surveillance.time_range import format_timestamp
from surveillance.timeline import TimelineEntry, build_timeline
from widgets.controls import to_qimage

_IMAGE_WIDTH_PX = 200


def _render_images(
    stored_round: StoredRound, entries: list[TimelineEntry], document: QTextDocument
) -> str:
    cells = []
    for entry in entries:
        for name in entry.image_names:
            if (pixels := stored_round.load_image(name)) is None:
                continue  # It has expired with the video.
            image = to_qimage(pixels)
            document.addResource(QTextDocument.ResourceType.ImageResource.value, QUrl(name), image)
            width = _IMAGE_WIDTH_PX * min(1, image.width() / max(1, image.height()) * 0.6)
            at_ms = stored_round.start_ms + round(entry.time_s * 1000)
            caption = f"{format_timestamp(at_ms)[11:]} {entry.text}"
            image_tag = f'<img src="{escape(name)}" width="{width:.0f}">'
            cells.append(f'<td width="33%">{image_tag}<br>{escape(caption)}</td>')
    rows = "".join(f"<tr>{''.join(cells[n : n + 3])}</tr>" for n in range(0, len(cells), 3))
    return f'<table width="100%" cellpadding="4">{rows}</table>'


def render_report_pdf(stored_round: StoredRound) -> bytes:
    record = stored_round.record
    body = stored_round.final_event.details
    document = QTextDocument()
    entries = build_timeline(stored_round)
    repository = stored_round.repository
    summary = {
        "From": f"{format_timestamp(stored_round.start_ms)} "
        f"(UTC{to_local_datetime(stored_round.start_ms):%z})",
        "To": format_timestamp(stored_round.row.end_ms)
        + " (the round had not ended)" * stored_round.row.open,
        "Game": record["game"] + ", void" * record["void"],
        "Dealer": record["dealt_by"] or "nobody was signed in",
        "Exported": f"{format_timestamp(get_time_ms())} by {repository.user.name}",
        "Table's key": keys.encode_key_hex(repository.get_table_key(stored_round.row.station)),
    }
    versions = {"Feltsight": body["release"], "Profile": body["profile"], "Rules": body["rules"]}
    clips = [
        (
            s.camera + 1,
            format_timestamp(s.start_ms),
            s.sha256 if stored_round.get_segment_path(s).exists() else "no longer kept",
        )
        for s in stored_round.segments
    ]
    seat_rows = build_seat_rows(stored_round.config.rules, record, get_latest_record(stored_round))
    sections = {
        "Result": render_table((row.cells for row in seat_rows), SEAT_HEADINGS),
        "Corrections by reviewers": render_table(
            (format_timestamp(a.at_ms), a.reviewer, a.format_changes(), a.reason)
            for a in list_annotations(stored_round)
        ),
        "Alerts and entries at the table": render_table(
            (format_timestamp(stored_round.start_ms + round(entry.time_s * 1000))[11:], entry.text)
            for entry in entries
            if entry.is_notable
        ),
        "Notes": render_table(
            (format_timestamp(n.at_ms), n.details["who"], n.details["text"])
            for n in stored_round.notes
        ),
        "What happened": render_table((f"{entry.time_s:+.1f} s", entry.text) for entry in entries),
        "What the cameras read": _render_images(stored_round, entries, document),
        "Clips": render_table(clips, ("Camera", "From", "SHA-256")),
        "Versions in force": render_table((versions | body["models"]).items()),
    }
    document.setHtml(
        f"<h1>{escape(stored_round.title)}</h1>{render_table(summary.items())}"
        f"{render_sections(sections)}"
        "<p>To check this file: <tt>feltsight verify FILE --key table.pub</tt></p>"
    )
    return encode_pdf(document, stored_round.title)
