"""The review window."""

from collections.abc import Sequence

from PyQt6.QtCore import QSize, QTimer
from PyQt6.QtWidgets import QApplication, QSplitter, QTabWidget, QVBoxLayout, QWidget

from ledger.chain import AnyRow
from ledger.repository import CENTRE_NAME, RoundRepository, TableHealth
from ledger.users import MAY_ADMINISTER
from surveillance.admin_page import AdminPage
from surveillance.alert_page import AlertQueuePage
from surveillance.camera_page import CameraPage
from surveillance.floor_page import FloorStatusPage
from surveillance.import_page import ImportPage
from surveillance.log_page import AuditLogPage
from surveillance.reports_page import ReportsPage
from surveillance.round_page import RoundPage
from surveillance.search_page import SearchPage
from surveillance.shift_report import ReportKind
from surveillance.shift_report_page import ShiftReportPage
from widgets import theme
from widgets.application import run_in_background
from widgets.forms import create_label

_DEFAULT_SIZE = QSize(1500, 920)
_POLL_MS = 300
_NAME_REFRESH_INTERVAL_MS = 60_000
_STYLE = f"""
    QTabWidget::pane {{ border: 1px solid {theme.RAISED.name()}; }}
    QTabBar::tab {{ padding: 6px 16px; background: {theme.PANEL.name()}; }}
    QTabBar::tab:selected {{ background: {theme.RAISED.lighter(130).name()}; }}
    QCheckBox::indicator:unchecked {{ border: 1px solid {theme.MUTED.name()}; }}
    QTreeView::item {{ padding: 1px 5px; }}
"""


class ReviewWindow(QWidget):
    def __init__(self, repository: RoundRepository) -> None:
        super().__init__()
        self._repository = repository
        self.setWindowTitle(f"Feltsight review: {repository.user.name}")
        screen = self.screen()
        self.resize(screen.availableSize().boundedTo(_DEFAULT_SIZE) if screen else _DEFAULT_SIZE)
        self.setStyleSheet(_STYLE)
        self.round_page, self.warning_label = RoundPage(repository), create_label()
        self.search_page = SearchPage(repository, self.round_page)
        self.alert_page = AlertQueuePage(repository, self.round_page)
        self.reports_page = ReportsPage(repository, self.search_page.build_query)
        self.log_page = AuditLogPage(repository)
        self.import_page = ImportPage(repository, self._show_import)
        self.floor_page = FloorStatusPage(self._search_table)
        self.camera_page = CameraPage(repository, self._open_round)
        self.shift_report_pages = {kind: ShiftReportPage(repository, kind) for kind in ReportKind}
        self.report_tabs = QTabWidget()
        self.report_tabs.addTab(self.reports_page, "Charts")
        for kind, report_page in self.shift_report_pages.items():
            self.report_tabs.addTab(report_page, kind)
        self.lists, self.pages, rounds = QTabWidget(), QTabWidget(), QSplitter()
        self.lists.addTab(self.search_page, "Search")
        self.lists.addTab(self.alert_page, "Alerts")
        rounds.addWidget(self.lists)
        rounds.addWidget(self.round_page)
        rounds.setSizes([3200, 6800])
        pages: dict[str, QWidget] = {"Rounds": rounds, "Cameras": self.camera_page}
        pages |= {"Floor": self.floor_page} if repository.is_floor else {}
        pages |= {"Reports": self.report_tabs, "Import": self.import_page, "Log": self.log_page}
        if repository.user.role in MAY_ADMINISTER:
            pages["Administration"] = AdminPage(repository)
        for name, page in pages.items():
            self.pages.addTab(page, name)
        layout = QVBoxLayout(self)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self.warning_label)
        self.warning_label.hide()
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._poll_status)
        (name_timer := QTimer(self)).timeout.connect(self.search_page.refresh_names)
        name_timer.start(_NAME_REFRESH_INTERVAL_MS)
        self._refresh_search()
        self._poll_status()
        self.search_page.time_field.setFocus()

    def _refresh_search(self) -> None:
        self.search_page.refresh_names()
        self.search_page.run_search()

    def _show_import(self, table_name: str) -> None:
        if table_name:
            self.search_page.time_field.clear()
            self._search_table(table_name)
        self._refresh_search()

    def _open_round(self, recording_id: str, number: int) -> None:
        self.pages.setCurrentIndex(0)
        self.round_page.open_round(recording_id, number)

    def _search_table(self, name: str) -> None:
        if self.search_page.table.findData(name) < 0:
            self.search_page.table.addItem(name, name)
        self.search_page.table.setCurrentIndex(self.search_page.table.findData(name))
        self.search_page.run_search()
        self.pages.setCurrentIndex(0)
        self.lists.setCurrentWidget(self.search_page)

    def _poll_status(self) -> None:
        run_in_background(
            self,
            lambda: (self._repository.get_unreviewed_alerts(), self._repository.get_table_health()),
            self._show_status,
            self._show_warning,
        )

    def _show_status(self, status: tuple[Sequence[AnyRow], list[TableHealth]]) -> None:
        if self.alert_page.update_view(status[0]):
            QApplication.alert(self)
        count_text = f" ({len(self.alert_page.alerts)})" if self.alert_page.alerts else ""
        self.lists.setTabText(1, f"Alerts{count_text}")
        self.pages.setTabText(0, f"Rounds{count_text and ' ⚠'}{count_text}")
        self.floor_page.update_view(status[1])
        unhealthy_tables = [table for table in status[1] if table.chain_error or table.alarms]
        self.pages.setTabText(
            self.pages.indexOf(self.floor_page),
            f"Floor ⚠ ({len(unhealthy_tables)})" if unhealthy_tables else "Floor",
        )
        is_centre_unhealthy = any(table.name == CENTRE_NAME for table in unhealthy_tables)
        self._show_warning(
            "the floor's ingestion service is not healthy; is `feltsight floor watch` running?"
            * is_centre_unhealthy
        )

    def _show_warning(self, message: str) -> None:
        self.warning_label.setText(f"⚠ New alerts may not show: {message}")
        self.warning_label.setVisible(bool(message))
        if self._timer.isSingleShot():
            self._timer.start(_POLL_MS)

    def closeEvent(self, event: object) -> None:
        self._timer.stop()
        self._timer.setSingleShot(False)
        self.round_page.player.unload_clip()
        self.camera_page.player.unload_clip()
