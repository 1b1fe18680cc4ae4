"""`feltsight review`, `calibrate` and `practice`: each opens a window, after any login."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules, load_table_rules, resolve_rules_path
from feltsight.context import open_ledger, require_display


def run_review(data: Path | None, local: bool) -> None:
    from ledger.repository import RoundRepository
    from ledger.users import MAY_REVIEW, UserStore
    from surveillance.window import ReviewWindow
    from widgets.application import get_application
    from widgets.login import prompt_for_login

    require_display()
    with open_ledger(data, "review") as ledger, ExitStack() as stack:
        app, directory, floor = get_application(), ledger.directory, None
        if not local and (directory.floor.exists() or directory.centre.exists()):
            from service.floor.repository import open_floor_repository

            floor = stack.enter_context(open_floor_repository(ledger))
        if user := prompt_for_login(UserStore(ledger), MAY_REVIEW, "review"):
            window = ReviewWindow(floor(user) if floor else RoundRepository(ledger, user))
            window.show()
            app.exec()
            window.close()


def run_calibrate(data: Path | None, table: Path | None, sources: list[str]) -> None:
    from feltsight.commands.calibrate import show_wizard
    from ledger.users import MAY_CALIBRATE, UserStore
    from widgets.application import get_application
    from widgets.login import prompt_for_login

    require_display("; `calibrate --auto` needs none")
    with open_ledger(data, "calibrate") as ledger:
        get_application()
        if user := prompt_for_login(UserStore(ledger), MAY_CALIBRATE, "calibrate"):
            show_wizard(table, sources, partial(ledger.log_action, user.name))


def run_auto_calibrate(
    data: Path | None,
    videos: list[Path],
    layout: Path | None,
    output_path: Path | None,
    as_json: bool,
) -> None:
    from feltsight.commands.calibrate import run_auto
    from feltsight.commands.ledger import get_system_user

    if not (videos and layout and output_path):
        raise InputError(
            "--auto needs a video for each camera, --layout LAYOUT.toml and -o TABLE.toml"
        )
    with open_ledger(data, "calibrate") as ledger:
        run_auto(
            videos, layout, output_path, as_json, partial(ledger.log_action, get_system_user())
        )


def run_practice(rules_name: str) -> None:
    from dealer_ui.app import show_practice

    first = load_table_rules(resolve_rules_path(rules_name))
    require_display()
    others = [load_rules(path) for path in SHIPPED_RULES.values()]
    show_practice([first, *(rules for rules in others if rules.name != first.name)])
