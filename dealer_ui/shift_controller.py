"""The tasks around the rounds: signing in and out, approvals, limits, opening and closing."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from PyQt6.QtWidgets import QDialog, QVBoxLayout

from dealer_ui.base_window import TouchWindow
from dealer_ui.labels import format_range, get_wager_label
from dealer_ui.picker_dialogs import AmountPicker, MenuDialog
from dealer_ui.pin_dialog import SignInDialog
from dealer_ui.shift_dialogs import ApprovalDialog, LimitsDialog, ValueChange, create_change_rows
from dealer_ui.worker import TableWorker
from engine.messages import Message
from engine.money import format_amount
from engine.rules import WagerLimit
from ledger.users import MAY_ADMINISTER, MAY_DEAL, MAY_OVERRIDE, Role, UserStore
from service.table.shift import ShiftTotals
from widgets.application import run_in_background
from widgets.localisation import capitalise_first, format_currency, tr, translate_text
from widgets.login import LoginDialog, UserEditor

# Each edited wager's minimum and maximum, in cents.
type Bounds = dict[str, tuple[int, int]]


class ShiftController:
    """If `users` is None, as in the demo, nobody is authenticated."""

    def __init__(
        self,
        window: TouchWindow,
        worker: TableWorker,
        users: UserStore | None,
        show_message: Callable[[str], object],
    ) -> None:
        self._window, self._worker, self._users = window, worker, users
        self._show_message = show_message

    def _show_error(self, message: str) -> None:
        self._show_message(capitalise_first(translate_text(message)))

    def _authenticate_user(
        self, title: str, roles: Collection[Role], purpose: str, on_success: Callable[[str], object]
    ) -> None:
        if self._users is None:
            on_success("Demo")
        elif self._users.list_users(roles):
            self._window.open_dialog(SignInDialog(title, self._users, roles, purpose, on_success))
        else:
            self._show_message(tr("Nobody has this role yet: add someone under Menu, People"))

    def request_approval(
        self,
        changes: Sequence[ValueChange],
        purpose: str,
        on_approval: Callable[[str, str], object],
    ) -> None:
        """Call `on_approval` with the supervisor's name and the reason. `purpose` is logged."""

        def authenticate_supervisor(reason: str) -> None:
            title = tr("Supervisor: {change}", change=changes[0])
            self._authenticate_user(
                title, MAY_OVERRIDE, purpose, lambda name: on_approval(name, reason)
            )

        self._window.open_dialog(ApprovalDialog(changes, authenticate_supervisor))

    def _set_dealer(self, name: str | None) -> None:
        self._worker.submit_action(lambda service: service.sign_in(name))

    def change_dealer(self) -> None:
        self._authenticate_user(tr("Who is dealing?"), MAY_DEAL, "deal", self._set_dealer)

    def sign_out(self) -> None:
        self._set_dealer(None)

    def sign_in_with_badge(self, badge: str) -> None:
        if self._users:
            task = partial(self._users.sign_in_with_badge, badge, MAY_DEAL, "deal")
            run_in_background(
                self._window, task, lambda user: self._set_dealer(user.name), self._show_error
            )

    def open_table(self) -> None:
        def submit_opening(supervisor: str) -> None:
            self._worker.submit_action(lambda _: self._worker.shift.open_table(supervisor))

        self._authenticate_user(
            tr("Supervisor: open the table"), MAY_OVERRIDE, "open the table", submit_opening
        )

    def close_table(self) -> None:
        title = tr("Supervisor: close the table")

        def submit_closing(supervisor: str) -> None:
            self._worker.submit_action(lambda _: self._worker.shift.close_table(supervisor))

        def show_totals(totals: ShiftTotals) -> None:
            rows = [
                ValueChange(tr("Rounds"), "", str(totals.round_count)),
                ValueChange(tr("Wagered"), "", format_currency(totals.wagered)),
                ValueChange(tr("House win"), "", format_currency(totals.house_net)),
                ValueChange(tr("Alerts"), "", str(totals.alert_count)),
            ]
            action = partial(
                self._authenticate_user, title, MAY_OVERRIDE, "close the table", submit_closing
            )
            items = {tr("Close table"): action}
            self._window.open_dialog(
                MenuDialog(tr("Since the table opened"), items, create_change_rows(rows))
            )

        run_in_background(
            self._window, self._worker.shift.compute_totals, show_totals, self._show_error
        )

    def edit_limits(self, edited: Bounds | None = None) -> None:
        rules = self._worker.snapshot.view.config.rules
        limits = {wager: rules.get_limit(wager) for wager in rules.wagers}
        current = {wager: (limit.min, limit.max) for wager, limit in limits.items()}
        bounds = current | (edited or {})
        changed = {wager: pair for wager, pair in bounds.items() if pair != current[wager]}

        def pick_bound(wager: str, index: int) -> None:
            def set_bound(amount: int) -> None:
                minimum, maximum = bounds[wager]
                self.edit_limits(
                    changed | {wager: (minimum, amount) if index else (amount, maximum)}
                )

            title = f"{get_wager_label(rules, wager)}: {(tr('Minimum'), tr('Maximum'))[index]}"
            self._window.open_dialog(AmountPicker(title, bounds[wager][index], set_bound))

        def save_limits() -> None:
            changes = [
                ValueChange(
                    get_wager_label(rules, wager),
                    format_range(*current[wager]),
                    format_range(*pair),
                )
                for wager, pair in changed.items()
            ]
            self.request_approval(
                changes, "change the limits", partial(self._submit_limits, changed)
            )

        rows = {
            wager: (get_wager_label(rules, wager), low, high)
            for wager, (low, high) in bounds.items()
        }
        self._window.open_dialog(LimitsDialog(rows, pick_bound, save_limits if changed else None))

    def _submit_limits(self, bounds: Bounds, supervisor: str, reason: str) -> None:
        limits = {
            wager: WagerLimit.model_validate(
                {"min": format_amount(low), "max": format_amount(high)}
            )
            for wager, (low, high) in bounds.items()
        }
        self._worker.submit_action(
            lambda _: self._worker.shift.set_limits(limits, supervisor, reason)
        )

    def edit_users(self) -> None:
        users = self._users
        assert users
        login = LoginDialog(users, MAY_ADMINISTER, Message("change people"), self._window)

        def open_editor() -> None:
            assert login.user
            dialog = QDialog(self._window)
            dialog.setWindowTitle(tr("People"))
            QVBoxLayout(dialog).addWidget(UserEditor(users, login.user))
            dialog.open()

        login.accepted.connect(open_editor)
        login.open()
