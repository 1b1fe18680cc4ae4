"""The dealer window's menus."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from dealer_ui.info_dialogs import RoundHistoryDialog
from dealer_ui.picker_dialogs import MenuDialog, MenuItems
from engine.rules import Rules
from rounds.entries import Entry, HandKilled, RoundEnded, RoundVoided
from rounds.evidence import Phase
from widgets.localisation import tr

if TYPE_CHECKING:
    from dealer_ui.window import DealerWindow


def _enable_if(condition: object, action: Callable[[], object]) -> Callable[[], object] | None:
    return action if condition else None


def _submit_for_last_deal(window: DealerWindow, entry: Entry) -> None:
    window.show_bets(False)
    window.entries.submit_entries(entry)


def _open_dead_hand_menu(window: DealerWindow) -> None:
    items: dict[str, Callable[[], object]] = {}
    for seat in window.snapshot.view.report.active_seats:
        number = seat.seat.number
        name = (
            tr("Restore seat {seat}", seat=number)
            if seat.is_dead
            else tr("Seat {seat}", seat=number)
        )
        items[name] = partial(_submit_for_last_deal, window, HandKilled(number, not seat.is_dead))
    numbers = [seat.seat.number for seat in window.snapshot.view.report.active_seats]
    window.open_dialog(MenuDialog(tr("Whose hand is dead?"), items, numbers=numbers))


def _open_game_menu(window: DealerWindow) -> None:
    def change_game(rules: Rules) -> None:
        window.worker.submit_action(lambda _: window.worker.shift.change_game(rules))

    items = {rules.name: partial(change_game, rules) for rules in window.games}
    window.open_dialog(MenuDialog(tr("Which game?"), items))


def _open_table_menu(window: DealerWindow) -> None:
    snapshot, shift = window.snapshot, window.shift
    is_idle = not snapshot.is_round_under_way
    items: MenuItems = {
        tr("Sign out"): _enable_if(snapshot.dealer, shift.sign_out),
        tr("Limits"): _enable_if(is_idle and snapshot.view.config.profile.chips, shift.edit_limits),
        tr("Close table") if snapshot.is_open else tr("Open table"): (
            _enable_if(is_idle, shift.close_table) if snapshot.is_open else shift.open_table
        ),
    }
    window.open_dialog(MenuDialog(tr("Table"), items))


def open_main_menu(window: DealerWindow) -> None:
    snapshot, submit_action = window.snapshot, window.worker.submit_action
    report, records = snapshot.view.report, snapshot.recent_records
    is_dealt, is_under_way = report.phase != Phase.BETTING, snapshot.is_round_under_way
    manual: MenuItems = {tr("Manual entry"): window.entries.start_manual_entry}
    if snapshot.is_manual:
        manual = {tr("End manual entry"): partial(submit_action, lambda s: s.set_manual(False))}
    items: MenuItems = {
        tr("Last rounds"): _enable_if(
            records,
            lambda: window.open_dialog(RoundHistoryDialog(records, snapshot.view.config.rules)),
        ),
        tr("Restore round") if report.void else tr("Void round"): _enable_if(
            is_dealt, partial(_submit_for_last_deal, window, RoundVoided(not report.void))
        ),
        tr("End round"): _enable_if(
            is_under_way, partial(window.entries.submit_entries, RoundEnded())
        ),
        **manual,
        tr("Change dealer"): _enable_if(window.users, window.shift.change_dealer),
        tr("Change game"): _enable_if(
            len(window.games) > 1 and not is_under_way, partial(_open_game_menu, window)
        ),
        tr("Check deck"): partial(submit_action, lambda service: service.check_deck()),
        tr("People"): _enable_if(window.users, window.shift.edit_users),
        tr("Dead hand"): _enable_if(
            is_dealt and report.active_seats and not report.void,
            partial(_open_dead_hand_menu, window),
        ),
        tr("Table"): partial(_open_table_menu, window),
    }
    window.open_dialog(MenuDialog(tr("Menu"), items))
