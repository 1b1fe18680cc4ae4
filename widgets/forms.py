"""Standard-size controls, layouts and dialogs for the keyboard-and-mouse windows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QDoubleSpinBox,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QProgressDialog,
    QPushButton,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from widgets import theme
from widgets.application import run_in_background, show_error

# Receives the completed fraction, from 0 to 1, and returns False to cancel the task.
type ProgressCallback = Callable[[float], bool]
# None is stretchable empty space.
type LayoutItem = QWidget | QLayout | None

_PROGRESS_STEPS = 1000
_PROGRESS_INTERVAL_MS = 100
STYLE = f"""
QWidget {{ color: {theme.TEXT.name()}; font-size: 14px; }}
QLabel[role="title"] {{ font-size: 26px; font-weight: bold; }}
QLabel[role="lead"] {{ font-size: 16px; }}
QLabel[role="heading"] {{ font-weight: bold; color: {theme.NEUTRAL.name()}; padding-top: 6px; }}
QLabel[role="note"] {{ color: {theme.MUTED.name()}; font-size: 13px; }}
#panel, #banner {{ background: {theme.PANEL.name()}; border-radius: 8px; }}
#banner {{ padding: 10px 14px; font-size: 15px; }}
QScrollArea, QScrollArea > QWidget > QWidget {{ background: transparent; }}
QPushButton {{
    background: {theme.RAISED.name()}; border: 0; border-radius: 6px; padding: 8px 12px;
}}
QPushButton:hover, QPushButton:focus {{ background: {theme.RAISED.lighter(130).name()}; }}
QPushButton[role="main"] {{
    background: {theme.NEUTRAL.name()}; color: {theme.BACKGROUND.name()}; font-weight: bold;
}}
QPushButton[role="step"] {{ background: none; text-align: left; padding: 12px; font-size: 16px; }}
QPushButton[role="step"]:checked {{ background: {theme.RAISED.name()}; font-weight: bold; }}
QPushButton:disabled {{ color: {theme.MUTED.darker(140).name()}; }}
QPushButton[role="main"]:disabled {{ background: {theme.RAISED.name()}; }}
QLineEdit, QListWidget {{
    background: {theme.BACKGROUND.name()}; border: 1px solid {theme.RAISED.lighter(130).name()};
    border-radius: 4px; padding: 4px;
}}
QRadioButton::indicator, QCheckBox::indicator {{
    width: 12px; height: 12px; border: 2px solid {theme.MUTED.name()}; border-radius: 8px;
}}
QCheckBox::indicator {{ border-radius: 3px; }}
QRadioButton::indicator:checked, QCheckBox::indicator:checked {{
    background: {theme.NEUTRAL.name()};
}}
QComboBox, QAbstractSpinBox {{ min-height: 26px; }}
QProgressBar {{
    background: {theme.RAISED.name()}; border: 0; border-radius: 4px; max-height: 8px;
}}
"""


def create_label(text: str = "", role: str = "", wrap: bool = True) -> QLabel:
    """Return a label that never interprets `text` as markup. `role` selects a rule in STYLE."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    label.setProperty("role", role)
    return label


def set_label_text(label: QLabel, text: str, colour: QColor = theme.TEXT) -> None:
    label.setText(text)
    if (style := f"color: {colour.name()}") != label.styleSheet():
        label.setStyleSheet(style)


def create_button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setProperty("role", role)
    button.clicked.connect(lambda: action())
    return button


def create_millimetre_field(minimum: float, maximum: float, value: float) -> QDoubleSpinBox:
    field = QDoubleSpinBox()
    field.setRange(minimum, maximum)
    field.setDecimals(1)
    field.setSingleStep(0.1)
    field.setSuffix(" mm")
    field.setValue(value)
    field.setKeyboardTracking(False)
    return field


def _fill_layout(
    layout: QBoxLayout, items: Iterable[LayoutItem], stretched: QWidget | None = None
) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(8)
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item, item is stretched)
        elif item is None:
            layout.addStretch(1)
        else:
            layout.addLayout(item)
    return layout


def create_row(*items: LayoutItem, stretched: QWidget | None = None) -> QBoxLayout:
    """Lay out `items` horizontally at their own sizes. `stretched` takes the spare width."""
    return _fill_layout(QHBoxLayout(), items, stretched)


def create_column(*items: LayoutItem) -> QBoxLayout:
    return _fill_layout(QVBoxLayout(), items)


def create_group(layout: QLayout) -> QWidget:
    """Wrap `layout` in a widget, so that its controls can be shown and hidden together."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def create_panel(layout: QLayout) -> QFrame:
    """Wrap `layout` in a filled frame that scrolls if the window is too short."""
    layout.setContentsMargins(14, 10, 14, 14)
    scroll_area, frame = QScrollArea(), QFrame()
    scroll_area.setWidget(create_group(layout))
    scroll_area.setWidgetResizable(True)
    scroll_area.setFrameShape(QFrame.Shape.NoFrame)
    frame.setObjectName("panel")
    frame.setLayout(create_column(scroll_area))
    return frame


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def ask_open_path(
    parent: QWidget, title: str, file_filter: str = "Settings (*.toml)"
) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, "", file_filter)[0]
    return Path(name) if name else None


def ask_save_path(parent: QWidget, title: str, suggested_name: str) -> Path | None:
    """Characters of `suggested_name` that a file system may reject become underscores."""
    safe_name = "".join(c if c.isalnum() or c in "-." else "_" for c in suggested_name)
    name = QFileDialog.getSaveFileName(parent, title, safe_name, f"*{Path(safe_name).suffix}")[0]
    return Path(name) if name else None


class TextTable(QTreeWidget):
    """A table of plain-text rows, selected one row at a time."""

    def __init__(self, *headings: str) -> None:
        super().__init__()
        self.setHeaderLabels(headings)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAlternatingRowColors(True)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        if header := self.header():
            header.setResizeContentsPrecision(30)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.rows: list[list[str]] = []

    def set_rows(
        self, rows: Iterable[Sequence[object]], colours: Iterable[QColor | None] = ()
    ) -> None:
        self.rows = [[str(cell) for cell in row] for row in rows]
        items = [QTreeWidgetItem(row) for row in self.rows]
        for item, colour in zip(items, colours, strict=False):
            for column in range(self.columnCount()) if colour else ():
                item.setData(column, Qt.ItemDataRole.ForegroundRole, colour)
        self.blockSignals(True)
        self.clear()
        self.addTopLevelItems(items)
        self.blockSignals(False)

    @property
    def selected_row(self) -> int | None:
        return row if (row := self.currentIndex().row()) >= 0 else None

    def select_row(self, row: int, block_signals: bool = False) -> None:
        self.blockSignals(block_signals)
        self.setCurrentItem(self.topLevelItem(row))
        self.blockSignals(False)


def run_or_show_error[Result](
    parent: QWidget, task: Callable[[], Result], on_success: Callable[[Result], object]
) -> None:
    """Run `task` in the background, and show a message box if it raises."""
    run_in_background(parent, task, on_success, partial(show_error, parent))


def run_with_progress[Result](
    parent: QWidget,
    title: str,
    task: Callable[[ProgressCallback], Result],
    on_success: Callable[[Result], object],
) -> None:
    """Run `task` in the background behind a progress dialog that can cancel it."""
    dialog = QProgressDialog(title, "Stop", 0, _PROGRESS_STEPS, parent)
    fraction, is_cancelled = 0.0, False

    def report_progress(new_fraction: float) -> bool:
        nonlocal fraction
        fraction = new_fraction
        return not is_cancelled

    def update_dialog() -> None:
        nonlocal is_cancelled
        if not (is_cancelled := dialog.wasCanceled()):
            # The dialog resets itself at its maximum value.
            dialog.setValue(min(_PROGRESS_STEPS - 1, max(0, round(_PROGRESS_STEPS * fraction))))

    def close_dialog(callback: Callable[[], object]) -> None:
        timer.stop()
        dialog.hide()
        dialog.deleteLater()
        callback()

    timer = QTimer(dialog)
    timer.timeout.connect(update_dialog)
    timer.start(_PROGRESS_INTERVAL_MS)
    dialog.show()
    run_in_background(
        parent,
        lambda: task(report_progress),
        lambda result: close_dialog(lambda: on_success(result)),
        lambda message: close_dialog(lambda: None if is_cancelled else show_error(parent, message)),
    )
