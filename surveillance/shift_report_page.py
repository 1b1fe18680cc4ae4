"""The page that previews, prints and saves a shift report or a dealer report."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QTextDocument
from PyQt6.QtPrintSupport import QPrintDialog, QPrinter
from PyQt6.QtWidgets import QComboBox, QLineEdit, QTextBrowser, QWidget

from engine.errors import InputError
from engine.settings_files import write_atomic
from ledger.chain import get_time_ms
from ledger.repository import RoundRepository
from ledger.search import RoundQuery
from surveillance.documents import encode_pdf, print_document
from surveillance.search_page import load_name_choices
from surveillance.shift_report import ReportKind, build_shift_report
from surveillance.time_range import parse_time_range
from widgets.application import run_in_background
from widgets.forms import (
    ask_save_path,
    create_button,
    create_column,
    create_label,
    create_row,
    run_or_show_error,
)

_DEFAULT_SHIFT_MS = 8 * 3_600_000


class ShiftReportPage(QWidget):
    def __init__(self, repository: RoundRepository, kind: ReportKind) -> None:
        super().__init__()
        self._repository, self._kind = repository, kind
        self._html, self._query = "", RoundQuery()
        self.time_field, self.status_label = QLineEdit(), create_label()
        self.time_field.setPlaceholderText("The last 8 hours, or: 6 pm to 2 am, yesterday")
        self.table_selector, self.dealer_selector = QComboBox(), QComboBox()
        self.preview = QTextBrowser()
        self.preview.setStyleSheet(
            "QTextBrowser { background: white; color: black; padding: 12px }"
        )
        self.preview.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.print_button = create_button("Print…", self._print_report)
        self.save_button = create_button("Save PDF…", self._save_pdf)
        self.time_field.returnPressed.connect(self.reload_report)
        for selector in (self.table_selector, self.dealer_selector):
            selector.activated.connect(self.reload_report)
            selector.setMinimumWidth(170)
        filters = create_row(
            create_label("Time", wrap=False),
            self.time_field,
            create_label("Table", wrap=False),
            self.table_selector,
            create_label("Dealer", wrap=False),
            self.dealer_selector,
            create_button("Show", self.reload_report),
            self.print_button,
            self.save_button,
            stretched=self.time_field,
        )
        layout = create_column(filters, self.preview, self.status_label)
        layout.setContentsMargins(8, 8, 8, 8)
        self.setLayout(layout)

    def showEvent(self, event: object) -> None:
        load_name_choices(self, self._repository, self.table_selector, self.dealer_selector)
        self.reload_report()

    def _show_report(self, html: str, status: str = "") -> None:
        self._html = html
        self.preview.setHtml(html)
        self.status_label.setText(status)
        for button in (self.print_button, self.save_button):
            button.setEnabled(bool(html))

    def reload_report(self) -> None:
        try:
            time_range = parse_time_range(self.time_field.text())
        except InputError as error:
            self._show_report("", str(error))
            return
        # A single time is the start of a shift.
        from_ms = time_range.centre_ms or time_range.from_ms or get_time_ms() - _DEFAULT_SHIFT_MS
        to_ms = from_ms + _DEFAULT_SHIFT_MS if time_range.centre_ms else time_range.to_ms
        table, dealer = self.table_selector.currentData(), self.dealer_selector.currentData()
        self._query = query = RoundQuery(from_ms, to_ms, table, dealer)

        def render_report() -> str:
            report = build_shift_report(self._repository, query, self._kind)
            return report.render_html(query, self._repository.user.name)

        def show_result(html: str, status: str = "") -> None:
            if self._query is query:
                self._show_report(html, status)

        self._show_report("", "Adding up…")
        run_in_background(self, render_report, show_result, lambda error: show_result("", error))

    def _create_document(self) -> QTextDocument:
        document = QTextDocument()
        document.setHtml(self._html)
        return document

    def _log_output(self, destination: str) -> None:
        query = {name: value for name, value in vars(self._query).items() if value}
        self._repository.log_action(f"exported {self._kind.lower()}", to=destination, query=query)

    def _print_report(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        if QPrintDialog(printer, self).exec():
            print_document(self._create_document(), printer)
            destination = printer.outputFileName() or printer.printerName()
            run_or_show_error(
                self,
                lambda: self._log_output(destination),
                lambda _: self.status_label.setText(f"Printed to {destination}."),
            )

    def _save_pdf(self) -> None:
        def write_pdf(path: Path) -> str:
            write_atomic(path, encode_pdf(self._create_document(), self._kind), owner_only=True)
            self._log_output(path.name)
            return f"Saved {path.name}."

        if path := ask_save_path(self, f"Save the {self._kind.lower()}", f"{self._kind}.pdf"):
            run_or_show_error(self, lambda: write_pdf(path), self.status_label.setText)
