"""The base class of the wizard's pages, and the state and worker thread that they share."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import ClassVar

from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QLayout, QPushButton, QWidget

from calibration.acceptance import DECK_SUBJECT, AcceptanceCheck, recall_failure
from calibration.image_quality import QualityMetric, measure_quality
from calibration.profile_draft import ProfileDraft
from calibration.profile_store import AuditLogger
from calibration.wizard.camera_previews import CameraPreviews
from calibration.wizard.frame_cache import FrameCache, StreamOpener
from engine.errors import InputError
from vision.video.frame import Frame
from widgets import theme
from widgets.forms import create_button, create_panel, create_row

log = logging.getLogger(__name__)
# A job runs on the worker thread and returns a callback for the GUI thread.
UiCallback = Callable[[], object]
_PANEL_PX = 390


class WizardContext:
    def __init__(
        self,
        draft: ProfileDraft,
        table: Path | None,
        audit_logger: AuditLogger,
        open_stream: StreamOpener,
    ) -> None:
        self.draft, self.table, self.log = draft, table, audit_logger
        self.deck_check: AcceptanceCheck | None = recall_failure(draft, DECK_SUBJECT)
        self._saved_state: tuple[object, ...] = ()
        self._open_stream, self._pool = open_stream, ThreadPoolExecutor(1, "calibration")
        self._jobs: list[tuple[WizardPage, Future[UiCallback]]] = []
        self.frame_cache = FrameCache(draft.cameras, open_stream)

    def _snapshot_state(self) -> tuple[object, ...]:
        draft = self.draft
        settings = draft.name, list(draft.cameras), draft.sizes, list(draft.chips), draft.deck
        zones = {key: outline.tolist() for key, outline in draft.editor.zones.items()}
        return *settings, draft.rig, zones, draft.rules

    def mark_saved(self) -> None:
        self._saved_state = self._snapshot_state()

    @property
    def has_unsaved_changes(self) -> bool:
        return self._snapshot_state() != self._saved_state

    def reconnect_cameras(self) -> None:
        self.frame_cache.stop_reading()
        self.frame_cache = FrameCache(self.draft.cameras, self._open_stream)

    def measure_cameras(self, frames: Sequence[Frame]) -> list[list[QualityMetric]]:
        return [
            measure_quality(frame.luma, self.frame_cache.get_thumbnails(frame.camera))
            for frame in frames
        ]

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit_job(self, page: WizardPage, job: Callable[[], UiCallback]) -> None:
        self._jobs.append((page, self._pool.submit(job)))

    def finish_jobs(self) -> None:
        while self._jobs and self._jobs[0][1].done():
            page, job = self._jobs.pop(0)
            page.run_guarded(partial(_run_callback, job))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self.frame_cache.stop_reading()


def _run_callback(job: Future[UiCallback]) -> None:
    job.result()()


class WizardPage(QWidget):
    """One page. `message` is its status line."""

    title: ClassVar[str]
    instruction: ClassVar[str]
    frame_interval_s: ClassVar[float] = 0.4

    def __init__(self, wizard_context: WizardContext) -> None:
        super().__init__()
        self.wizard_context = wizard_context
        self.draft = wizard_context.draft
        self.previews = CameraPreviews()
        self.message, self.message_colour = "", theme.TEXT

    def set_controls(self, controls: QLayout, main: QWidget | None = None) -> None:
        side = create_panel(controls)
        side.setFixedWidth(_PANEL_PX)
        self.setLayout(create_row(main or self.previews, side))

    @property
    def is_complete(self) -> bool:
        """Whether the step has been done, whatever its result."""
        raise NotImplementedError

    @property
    def has_failed(self) -> bool:
        return False

    @property
    def can_continue(self) -> bool:
        """An optional step overrides this."""
        return self.is_complete

    def on_enter(self) -> None:
        """The page is about to be shown."""

    def on_leave(self) -> None:
        """Another page is about to be shown."""

    def process_frames(self, frames: Sequence[Frame]) -> UiCallback:
        """Called on the worker thread with one frame per camera, while the page is visible."""
        return lambda: None

    def show_message(self, message: str, colour: QColor = theme.TEXT) -> None:
        self.message, self.message_colour = message, colour

    def run_guarded(self, action: Callable[[], object]) -> None:
        """Run `action`, and show any exception on the page. The draft is kept."""
        try:
            action()
        except InputError as error:
            self.show_message(str(error), theme.WARNING)
        except OSError as error:
            self.show_message(f"{error.filename}: {error.strerror}", theme.ERROR)
        except Exception as error:
            log.exception("a calibration step failed")
            self.show_message(f"That failed ({type(error).__name__}). Try it again.", theme.ERROR)

    def create_button(
        self, caption: str, action: Callable[[], object], role: str = ""
    ) -> QPushButton:
        return create_button(caption, partial(self.run_guarded, action), role)

    def require_frames(self) -> list[Frame]:
        if not (frames := self.wizard_context.frame_cache.get_frames()):
            raise InputError("Not every camera delivers frames. See the Cameras step.")
        return frames
