"""The QApplication singleton, and background tasks that keep the GUI thread responsive."""

import logging
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import TypeVar

from PyQt6.QtCore import QObject, Qt, QTimer
from PyQt6.QtWidgets import QApplication, QMessageBox, QWidget

from engine.errors import InputError
from ledger.database import STORE_ERRORS, describe_error
from widgets.localisation import get_error_message
from widgets.theme import apply_theme

log = logging.getLogger(__name__)
Result = TypeVar("Result")
_POLL_MS = 5


@cache
def get_application() -> QApplication:
    app = QApplication(["feltsight"])
    apply_theme(app)
    # PyQt aborts the process on an exception in a slot, unless sys.excepthook is set.
    sys.excepthook = lambda *exc_info: log.error(
        "unhandled exception in a Qt slot", exc_info=exc_info
    )
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: app.exit())
    # Python runs signal handlers only between bytecodes, so call into it periodically.
    heartbeat = QTimer(app)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(200)
    return app


def show_error(parent: QWidget, message: str) -> None:
    box = QMessageBox(QMessageBox.Icon.Warning, "Feltsight", message, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def run_in_background[Result](
    owner: QObject,
    task: Callable[[], Result],
    on_success: Callable[[Result], object],
    on_error: Callable[[str], object],
) -> None:
    """Run `task` on a thread, then call `on_success` or `on_error` on the GUI thread.

    Neither is called if `owner` has been deleted.
    """
    future: Future[Result] = Future()

    def run_task() -> None:
        try:
            future.set_result(task())
        except Exception as error:
            if not isinstance(error, (InputError, *STORE_ERRORS)):
                log.exception("background work failed")
            future.set_exception(error)

    def poll_future() -> None:
        if future.done():
            timer.stop()
            timer.deleteLater()
            if isinstance(error := future.exception(), Exception):
                on_error(get_error_message(error) or describe_error(error))
            else:
                on_success(future.result())

    timer = QTimer(owner)
    timer.timeout.connect(poll_future)
    timer.start(_POLL_MS)
    threading.Thread(target=run_task, daemon=True).start()
