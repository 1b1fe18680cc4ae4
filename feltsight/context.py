"""Shared by the commands: the ledger, logging, the display check and a progress bar."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError

if TYPE_CHECKING:
    from ledger.store import Ledger

_MAX_LOG_BYTES, _LOG_BACKUP_COUNT = 2_000_000, 5


def has_display() -> bool:
    if not sys.platform.startswith("linux"):
        return True
    platform = os.environ.get("QT_QPA_PLATFORM")
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") or platform
    return bool(named) and platform != "offscreen"


def require_display(advice: str = "") -> None:
    if not has_display() and "QT_QPA_PLATFORM" not in os.environ:
        raise InputError(f"there is no display for this window{advice}")


def print_warning(message: object) -> None:
    print(f"feltsight: {message}", file=sys.stderr, flush=True)


@contextmanager
def open_ledger(data: Path | None, log_name: str) -> Iterator[Ledger]:
    """Open or create the ledger. Warnings are logged to `log_name`.log and standard error."""
    from ledger.data_directory import DataDirectory, create_private_directory
    from ledger.database import STORE_ERRORS, describe_error
    from ledger.store import Ledger

    os.umask(0o077)
    with Ledger(DataDirectory.from_option(data)) as ledger:
        path = create_private_directory(ledger.directory.logs) / f"{log_name}.log"
        file_handler = RotatingFileHandler(
            path, "a", _MAX_LOG_BYTES, _LOG_BACKUP_COUNT, "utf-8", delay=True
        )
        file_handler.setFormatter(
            logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
        )
        logging.basicConfig(format="feltsight: %(message)s")
        logging.getLogger().addHandler(file_handler)
        # A full disk must not turn each warning into a traceback.
        logging.raiseExceptions = False
        try:
            if ledger.directory.floor.exists():
                from ledger.users import UserStore

                UserStore(ledger).store_floor_staff()  # Release 0.4.0 did not seal the hashes.
            yield ledger
        except STORE_ERRORS as error:
            if isinstance(error, OSError):
                raise
            raise InputError(f"the ledger cannot be used: {describe_error(error)}") from error


@contextmanager
def show_progress(description: str) -> Iterator[Callable[[float, float], object]]:
    """Yield `update(completed, total)` for a progress bar, shown if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
