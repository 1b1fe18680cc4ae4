"""Entry points that open the dealer window, on a display or offscreen."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QGuiApplication

from dealer_ui.players_window import PlayersWindow
from dealer_ui.practice_window import PracticeWindow
from dealer_ui.translations import TRANSLATION_DIRECTORY
from dealer_ui.window import DealerWindow
from dealer_ui.worker import TableWorker
from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from engine.rules import Rules
from ledger.users import UserStore
from rounds.evidence import Phase
from rounds.table_config import TableConfig
from service.table.table_service import TableService
from vision.profile.schema import Profile
from vision.video.frame import FrameStream
from widgets.application import get_application
from widgets.localisation import set_locale


def list_compatible_rules(config: TableConfig) -> list[Rules]:
    """Return the table's rules, then the other shipped rules that its zones support."""
    others = [load_rules(path) for path in SHIPPED_RULES.values()]
    compatible = [
        r
        for r in others
        if r.name != config.rules.name and not replace(config, rules=r).find_error()
    ]
    return [config.rules, *compatible]


def apply_locale(profile: Profile | None) -> None:
    """Use the language and formats of `profile`, or else the system's. Needs a QApplication."""
    locale, currency = (profile.locale, profile.currency) if profile else (None, None)
    set_locale(locale, currency, TRANSLATION_DIRECTORY)


def _open_players_window(worker: TableWorker, full_screen: bool) -> PlayersWindow:
    """Fill the second display. Without one, open an ordinary window."""
    window = PlayersWindow(lambda: worker.snapshot.view)
    others = [s for s in QGuiApplication.screens() if s is not QGuiApplication.primaryScreen()]
    if others:
        window.setScreen(others[0])
        window.move(others[0].geometry().topLeft())
    window.showFullScreen() if others and full_screen else window.show()
    return window


def _run_window(
    service: TableService,
    worker: TableWorker,
    users: UserStore | None,
    full_screen: bool,
    on_tick: Callable[[DealerWindow], bool],
    players_screen: bool = False,
) -> None:
    """Run until the window is closed or `on_tick` returns True."""
    app = get_application()
    apply_locale(service.initial_config.profile)
    window = DealerWindow(worker, users, list_compatible_rules(service.initial_config))

    def poll_worker() -> None:
        service.heartbeats.record_progress("screen")
        failed_at_start = worker.error and not service.has_received_frame
        if on_tick(window) or failed_at_start:
            app.quit()

    timer = QTimer()
    timer.timeout.connect(poll_worker)
    timer.start(30)
    players_window = _open_players_window(worker, full_screen) if players_screen else None
    window.showFullScreen() if full_screen else window.show()
    worker.start()
    app.exec()
    if players_window:
        players_window.close()
    worker.stop()
    if worker.error:
        raise worker.error


def show_table(
    service: TableService,
    stream: FrameStream,
    live: bool,
    full_screen: bool,
    players_screen: bool = False,
) -> None:
    _run_window(
        service,
        TableWorker(service, stream, live),
        UserStore(service.ledger),
        full_screen,
        lambda _: False,
        players_screen,
    )


def show_practice(games: Sequence[Rules]) -> None:
    app = get_application()
    apply_locale(None)
    window = PracticeWindow(games)
    window.show()
    app.exec()


def show_demo(service: TableService, stream: FrameStream) -> None:
    worker = TableWorker(service, stream, live=False)
    _run_window(service, worker, None, False, lambda _: worker.stream_ended.is_set())


def save_demo_screenshot(service: TableService, stream: FrameStream, path: Path) -> None:
    """Run `stream` offscreen, and save to `path` the showdown with the most settled seats."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    worker, max_settled_count, saved = TableWorker(service, stream, live=False), -1, True

    def save_if_fuller(window: DealerWindow) -> bool:
        nonlocal max_settled_count, saved
        ended, report = worker.stream_ended.is_set(), worker.snapshot.view.report
        settled_count = sum(bool(seat.sure and seat.hand.cards) for seat in report.active_seats)
        if settled_count > max_settled_count and (report.phase == Phase.SHOWDOWN or ended):
            window.poll_snapshot()
            window.update_previews()
            max_settled_count, saved = settled_count, window.grab().save(str(path))
        return ended

    _run_window(service, worker, None, False, save_if_fuller)
    if not saved:
        raise InputError(
            f"{path}: cannot write the image; name a .png file in an existing directory"
        )
