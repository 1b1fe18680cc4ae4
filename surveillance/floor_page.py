"""The status of every table on the floor."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import (
    QListView,
    QListWidget,
    QListWidgetItem,
)

from ledger.repository import TableHealth
from widgets import theme


class FloorStatusPage(QListWidget):
    """A tile for each table. Tables with errors or warnings come first."""

    def __init__(self, on_select: Callable[[str], object]) -> None:
        super().__init__()
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setMovement(QListView.Movement.Static)
        self.setWordWrap(True)
        self.setSpacing(4)
        self._tables: Sequence[TableHealth] = []
        self.itemClicked.connect(lambda item: on_select(self._tables[self.row(item)].name))

    def update_view(self, tables: Sequence[TableHealth]) -> None:
        tables = sorted(
            tables, key=lambda t: (not t.chain_error, not t.alarms, len(t.name), t.name)
        )
        if tables != self._tables:
            self._tables = tables
            self.clear()
            for table in tables:
                messages = [table.chain_error] if table.chain_error else table.alarms
                item = QListWidgetItem(
                    "\n".join([f"{'⚠' if messages else '✓'} {table.name}", *messages])
                )
                item.setBackground(
                    (
                        theme.ERROR
                        if table.chain_error
                        else theme.WARNING
                        if messages
                        else theme.SUCCESS
                    ).darker(330)
                )
                item.setSizeHint(QSize(180, 84))
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.addItem(item)
