"""HTML tables and PDF output for the printable reports."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from PyQt6.QtCore import QBuffer, QIODevice
from PyQt6.QtGui import QFont, QPagedPaintDevice, QPageSize, QPdfWriter, QTextDocument

_TABLE_ATTRIBUTES = 'width="100%" border="0.5" cellpadding="3" style="border-collapse: collapse"'


def render_table(rows: Iterable[Sequence[object]], headings: Sequence[str] = ()) -> str:
    """Return an HTML table in which every cell is text. `headings` repeat on each page."""
    head = "".join(f'<th align="left" bgcolor="#e4e8ec">{name}</th>' for name in headings)
    lines = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table {_TABLE_ATTRIBUTES}>{head and f'<thead><tr>{head}</tr></thead>'}{body}</table>"


def render_sections(tables: Mapping[str, str]) -> str:
    """Return each of `tables` under its heading, or "None." if it has no rows."""
    return "".join(
        f"<h3>{escape(heading)}</h3>{html if '<td' in html else '<p>None.</p>'}"
        for heading, html in tables.items()
    )


def print_document(document: QTextDocument, device: QPagedPaintDevice) -> None:
    document.setDefaultFont(QFont("sans-serif", 8))
    document.print(device)


def encode_pdf(document: QTextDocument, title: str) -> bytes:
    (buffer := QBuffer()).open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setTitle(title)
    print_document(document, writer)
    return buffer.data().data()
