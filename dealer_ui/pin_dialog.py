"""Authentication at the touch screen: a badge, or a staff number or name and then a PIN."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import batched

from PyQt6.QtCore import QCollator

from dealer_ui.base_window import BACKSPACE, OverlayDialog
from dealer_ui.picker_dialogs import create_button_grid, create_keypad, edit_text
from ledger.users import Role, User, UserStore
from widgets import theme
from widgets.application import run_in_background
from widgets.controls import (
    ScaledButton,
    ScaledLabel,
    connect_click,
    stretch_column,
    stretch_row,
)
from widgets.localisation import capitalise_first, tr, translate_text

_NAME_BUTTON_COUNT = 8
_MAX_INPUT_LENGTH = 200


class SignInDialog(OverlayDialog):
    """Calls `on_success` with the user's name. `purpose` is logged with each attempt.

    Input that is not a staff number is checked as a badge. If the names outnumber the buttons,
    each button holds an alphabetical range, so 512 names are three taps deep.
    """

    def __init__(
        self,
        title: str,
        users: UserStore,
        roles: Collection[Role],
        purpose: str,
        on_success: Callable[[str], object],
    ) -> None:
        self._users, self._roles, self._purpose = users, roles, purpose
        self._on_success, self._typed = on_success, ""
        collator = QCollator()
        self._candidates = sorted(users.list_users(roles), key=lambda u: collator.sortKey(u.name))
        self._selected_user: User | None = None
        self._groups: list[tuple[User, ...]] = []
        self.prompt, self.input_label, self.error_label = (
            ScaledLabel(align=theme.CENTRE) for _ in range(3)
        )
        self.name_buttons = [
            connect_click(ScaledButton(""), partial(self._select_group, index))
            for index in range(_NAME_BUTTON_COUNT)
        ]
        self.back_button = connect_click(ScaledButton(tr("◀ All names")), self._show_all_users)
        self.accept_button = connect_click(
            ScaledButton(tr("OK"), theme.SUCCESS), self._submit_input
        )
        keys = create_keypad(self.handle_key, f"789456123{BACKSPACE}0")
        pad = stretch_column(
            (self.prompt, 3),
            (self.input_label, 4),
            (self.error_label, 2),
            (create_button_grid([*keys.values(), self.accept_button], 3), 22),
        )
        names = create_button_grid([*self.name_buttons, self.back_button], 1)
        super().__init__(title, stretch_row((names, 1), (pad, 1), spacing=20), 0.8)
        self.keys, self.default_button = keys, self.accept_button
        self._show_all_users()
        if len(self._candidates) == 1 and not self._candidates[0].has_badge:
            self._select_user(self._candidates[0])

    def _show_all_users(self) -> None:
        self._show_users(self._candidates)
        self._select_user(None)

    def _show_users(self, users: Sequence[User]) -> None:
        group_size = max(1, -(-len(users) // _NAME_BUTTON_COUNT))
        self._groups = list(batched(users, group_size, strict=False))
        for index, button in enumerate(self.name_buttons):
            button.setVisible(index < len(self._groups))
        for button, group in zip(self.name_buttons, self._groups, strict=False):
            button.set_text(" … ".join(dict.fromkeys([group[0].name, group[-1].name])))
        self.back_button.setVisible(len(users) < len(self._candidates))

    def _select_group(self, index: int) -> None:
        group = self._groups[index]
        if len(group) > 1:
            self._show_users(group)
        self._select_user(group[0] if len(group) == 1 else None)

    def _select_user(self, user: User | None) -> None:
        self._selected_user = user
        self.prompt.set_text(
            tr("{name}: PIN", name=user.name) if user else tr("Badge, staff number or name")
        )
        self.error_label.set_text("")
        self._set_input("")

    def _set_input(self, text: str) -> None:
        self._typed = text[:_MAX_INPUT_LENGTH]
        # The input may be a PIN or a badge's code.
        self.input_label.set_text("●" * min(len(text), 12))

    @property
    def is_taking_text(self) -> bool:
        """A badge's code may contain hyphens."""
        return bool(self._typed) and not self._selected_user

    def handle_key(self, key: str) -> None:
        self._set_input(edit_text(self._typed, key))

    def _submit_input(self) -> None:
        typed, user = self._typed, self._selected_user
        if not typed:
            return
        if user:
            check = partial(self._users.sign_in, user.name, typed)
        elif numbered := [u for u in self._candidates if u.staff_number == typed]:
            self._show_users(numbered)
            self._select_user(numbered[0])
            return
        else:
            check = partial(self._users.sign_in_with_badge, typed)
        self.accept_button.setEnabled(False)
        self._set_input("")
        task = partial(check, self._roles, self._purpose)
        run_in_background(self, task, self._accept_user, self._show_error)

    def _accept_user(self, user: User) -> None:
        if self.isVisible():
            self.hide()
            self._on_success(user.name)

    def _show_error(self, message: str) -> None:
        self.error_label.set_text(capitalise_first(translate_text(message)), theme.ERROR)
        self.accept_button.setEnabled(True)
