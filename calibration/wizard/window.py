"""The wizard's window: page navigation, opening a table and restoring earlier versions."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSize, QTimer
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QApplication, QInputDialog, QMessageBox, QStackedWidget, QWidget

from calibration.profile_draft import ProfileDraft, resolve_source
from calibration.profile_store import AuditLogger, list_versions, restore_version
from calibration.wizard.base_page import WizardContext, WizardPage
from calibration.wizard.frame_cache import StreamOpener
from calibration.wizard.pages.acceptance import AcceptancePage
from calibration.wizard.pages.cameras import CamerasPage
from calibration.wizard.pages.chips import ChipsPage
from calibration.wizard.pages.deck import DeckPage
from calibration.wizard.pages.game import GamePage
from calibration.wizard.pages.geometry import GeometryPage
from calibration.wizard.pages.layout import LayoutPage
from calibration.wizard.playback_bar import PlaybackBar
from engine.errors import InputError
from vision.profile.schema import MAX_CAMERAS, Camera
from vision.video.live_sources import open_live_stream
from widgets import theme
from widgets.forms import (
    STYLE,
    ask_open_path,
    create_button,
    create_column,
    create_group,
    create_label,
    create_row,
    set_label_text,
)

_PAGE_CLASSES = CamerasPage, GeometryPage, LayoutPage, ChipsPage, DeckPage, GamePage, AcceptancePage
_DEFAULT_SIZE = QSize(1340, 800)
_TICK_MS = 100


def _load_draft(table: Path | None, sources: Sequence[str]) -> ProfileDraft:
    """Load `table` if it exists. `sources` replace its cameras' sources, in order."""
    if len(sources) > MAX_CAMERAS:
        raise InputError(f"a table has a maximum of {MAX_CAMERAS} cameras")
    if table and not table.absolute().parent.is_dir():
        raise InputError(f"{table.parent}: no such directory")
    draft = ProfileDraft.from_file(table) if table and table.exists() else ProfileDraft()
    sources = [resolve_source(source, Path()) for source in sources]
    if len(sources) == len(draft.cameras):
        pairs = zip(draft.cameras, sources, strict=True)
        draft.cameras = [camera.model_copy(update={"source": source}) for camera, source in pairs]
    elif sources:
        draft.cameras = [Camera(source=source) for source in sources]
        draft.reset_geometry()
    return draft


class WizardWindow(QWidget):
    def __init__(
        self,
        table: Path | None,
        sources: Sequence[str],
        log: AuditLogger,
        open_stream: StreamOpener = open_live_stream,
    ) -> None:
        super().__init__()
        self._log, self._open_stream, self._sources = log, open_stream, sources
        self.setStyleSheet(STYLE)
        screen = self.screen()
        self.resize(screen.availableSize().boundedTo(_DEFAULT_SIZE) if screen else _DEFAULT_SIZE)
        self._title = create_label(role="title")
        self._instruction = create_label(role="lead")
        self.banner = create_label()
        self.banner.setObjectName("banner")
        self.banner.setMinimumHeight(62)
        self._page_stack = QStackedWidget()
        self.tabs = [
            create_button("", partial(self.go_to_page, n), "step")
            for n in range(len(_PAGE_CLASSES))
        ]
        for tab in self.tabs:
            tab.setCheckable(True)
        self.back_button = create_button("Back", lambda: self.go_to_page(self._page_index - 1))
        self.next_button = create_button("Next", self._go_to_next_page, "main")
        self.next_button.setMinimumWidth(110)
        self.playback_bar = PlaybackBar(lambda: self.wizard_context.frame_cache)
        self._history_button = create_button(
            "Roll back…", lambda: self.current_page.run_guarded(self._roll_back)
        )
        side = create_group(
            create_column(
                create_label("Set up a table", "heading"),
                *self.tabs,
                None,
                create_button(
                    "Open a table…", lambda: self.current_page.run_guarded(self._open_table)
                ),
                self._history_button,
            )
        )
        side.setFixedWidth(180)
        footer = create_row(self.banner, self.back_button, self.next_button)
        footer.setStretch(0, 1)
        main = create_column(
            self._title, self._instruction, self._page_stack, self.playback_bar, footer
        )
        main.setStretch(2, 1)
        root_layout = create_row(side, main)
        root_layout.setContentsMargins(14, 14, 14, 14)
        root_layout.setSpacing(18)
        self.setLayout(root_layout)
        self._create_pages(table, self._load_initial_draft(table))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._on_timer)
        self._timer.start(_TICK_MS)

    def _load_initial_draft(self, table: Path | None) -> ProfileDraft:
        """Offer to restore an earlier version if `table` is invalid."""
        if table and table.exists():
            try:
                ProfileDraft.from_file(table)
            except InputError as error:
                if not list_versions(table) or not self._pick_version(table, f"{error}\n\n"):
                    raise
        return _load_draft(table, self._sources)

    def _create_pages(self, table: Path | None, draft: ProfileDraft) -> None:
        self.wizard_context = WizardContext(draft, table, self._log, self._open_stream)
        self.pages: list[WizardPage] = [
            page_class(self.wizard_context) for page_class in _PAGE_CLASSES
        ]
        for wizard_page in self.pages:
            self._page_stack.addWidget(wizard_page)
        self._page_index, self._last_sample_s = 0, 0.0
        self.wizard_context.mark_saved()
        # Every page of an already calibrated table is reachable.
        self._max_visited_index = len(_PAGE_CLASSES) - 1 if draft.rig else 0
        self.setWindowTitle(f"Feltsight set-up: {table.name if table else 'a new table'}")
        self._show_current_page()

    def _replace_draft(self, table: Path, draft: ProfileDraft) -> None:
        self.wizard_context.close()
        for wizard_page in self.pages:
            self._page_stack.removeWidget(wizard_page)
            wizard_page.deleteLater()
        self._create_pages(table, draft)

    @property
    def current_page(self) -> WizardPage:
        return self.pages[self._page_index]

    def _can_reach(self, page_index: int) -> bool:
        earlier = self.pages[:page_index]
        return page_index <= self._page_index or (
            page_index <= self._max_visited_index + 1
            and all(wizard_page.can_continue for wizard_page in earlier)
        )

    def go_to_page(self, page_index: int) -> None:
        if page_index != self._page_index and self._can_reach(page_index):
            self.current_page.run_guarded(self.current_page.on_leave)
            self._page_index = page_index
            self._max_visited_index = max(page_index, self._max_visited_index)
            self.current_page.run_guarded(self.current_page.on_enter)
        self._show_current_page()

    def _go_to_next_page(self) -> None:
        if self.current_page is self.pages[-1]:
            self.close()
        else:
            self.go_to_page(self._page_index + 1)

    def _show_current_page(self) -> None:
        self._page_stack.setCurrentWidget(self.current_page)
        self._title.setText(f"{self._page_index + 1}. {self.current_page.title}")
        self._instruction.setText(self.current_page.instruction)
        self._update_view()

    def _on_timer(self) -> None:
        wizard_context, wizard_page = self.wizard_context, self.current_page
        wizard_context.finish_jobs()
        is_due = (
            not wizard_context.is_busy
            and time.monotonic() - self._last_sample_s > wizard_page.frame_interval_s
        )
        if is_due and (frames := wizard_context.frame_cache.get_frames()):
            self._last_sample_s = time.monotonic()
            wizard_context.submit_job(wizard_page, partial(wizard_page.process_frames, frames))
        self._update_view()

    def _update_view(self) -> None:
        wizard_context, wizard_page = self.wizard_context, self.current_page
        if wizard_page.previews.isVisible():
            wizard_page.previews.set_frames(wizard_context.frame_cache.latest_frames)
        if camera_error := next(filter(None, wizard_context.frame_cache.errors), ""):
            set_label_text(self.banner, camera_error, theme.ERROR)
        else:
            set_label_text(self.banner, wizard_page.message, wizard_page.message_colour)
        for n, (tab, page) in enumerate(zip(self.tabs, self.pages, strict=True)):
            is_done = page.is_complete and n <= self._max_visited_index
            tab.setText(f"{n + 1}  {page.title}" + ("  ✗" if page.has_failed else "  ✓" * is_done))
            tab.setChecked(page is wizard_page)
            tab.setEnabled(self._can_reach(n))
        self.back_button.setEnabled(self._page_index > 0)
        can_continue = wizard_page.can_continue
        caption = "Skip" if can_continue and not wizard_page.is_complete else "Next"
        self.next_button.setText("Close" if wizard_page is self.pages[-1] else caption)
        self.next_button.setEnabled(can_continue and self._can_reach(self._page_index + 1))
        self._history_button.setEnabled(wizard_context.table is not None)
        self.playback_bar.update_view()

    def _confirm_discard(self) -> bool:
        question = "Unsaved changes will be lost. Continue?"
        return not self.wizard_context.has_unsaved_changes or (
            QMessageBox.question(self, "Not saved", question) == QMessageBox.StandardButton.Yes
        )

    def _open_table(self) -> None:
        if (table := ask_open_path(self, "Open a table")) and self._confirm_discard():
            draft, self._sources = _load_draft(table, ()), ()
            self._replace_draft(table, draft)

    def _pick_version(self, table: Path, preamble: str = "") -> bool:
        choices = {
            f"{n}. Saved {timestamp:%Y-%m-%d at %H:%M:%S}": path
            for n, (path, timestamp) in enumerate(list_versions(table).items(), 1)
        }
        if not choices:
            raise InputError("This table has no earlier version yet.")
        choice, is_accepted = QInputDialog.getItem(
            self, "Roll back", f"{preamble}Put this earlier version back in use:", choices, 0, False
        )
        if is_accepted:
            restore_version(table, choices[choice], self._log)
        return bool(is_accepted)

    def _roll_back(self) -> None:
        if (
            (table := self.wizard_context.table)
            and self._confirm_discard()
            and self._pick_version(table)
        ):
            self._replace_draft(table, _load_draft(table, self._sources))
            QMessageBox.information(
                self, "Rolled back", "The earlier version is the table's profile again."
            )

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if self._confirm_discard():
            self._timer.stop()
            self.wizard_context.close()
        elif event:
            event.ignore()


def run_wizard(table: Path | None, sources: Sequence[str], log: AuditLogger) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    wizard = WizardWindow(table, sources, log)
    wizard.show()
    app.exec()
