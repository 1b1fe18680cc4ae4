"""Dialogs that pick a card, an amount or a menu item."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count

from PyQt6.QtCore import QLocale
from PyQt6.QtWidgets import QAbstractButton, QBoxLayout

from dealer_ui.base_window import BACKSPACE, OverlayDialog
from engine.cards import RANKS, SUITS
from engine.money import parse_amount
from vision.geometry import Array
from vision.readings import CardObservation
from widgets import theme
from widgets.controls import (
    CardButton,
    ImageView,
    ScaledButton,
    ScaledLabel,
    connect_click,
    stretch_column,
    stretch_row,
)
from widgets.localisation import format_number, tr

type MenuItems = Mapping[str, Callable[[], object] | None]

# On a keypad a card is three digits: its rank from 02 to 14, then its suit from 1 to 4.
_CARD_CODES = {
    code: rank + suit
    for r, rank in enumerate(RANKS, 2)
    for s, suit in enumerate(SUITS, 1)
    for code in (f"{rank.lower()}{suit}", f"{r}{suit}", f"{r:02}{s}")
}
_MENU_ROW_COUNT = 5


def create_button_grid(
    buttons: Sequence[QAbstractButton], column_count: int, min_row_count: int = 0
) -> QBoxLayout:
    row_count = max(min_row_count, -(-len(buttons) // column_count))
    cells = [*buttons, *[None] * (row_count * column_count - len(buttons))]
    rows = (cells[n * column_count : (n + 1) * column_count] for n in range(row_count))
    return stretch_column(*((stretch_row(*((cell, 1) for cell in row)), 1) for row in rows))


def create_keypad(
    on_key: Callable[[str], object], keys: str = f"789456123.0{BACKSPACE}"
) -> dict[str, QAbstractButton]:
    return {
        key: connect_click(ScaledButton(localise_digits(key)), partial(on_key, key)) for key in keys
    }


def localise_digits(typed: str) -> str:
    return typed.replace(".", QLocale().decimalPoint())


def edit_text(text: str, key: str) -> str:
    return text[:-1] if key == BACKSPACE else text + key


def parse_typed_amount(typed: str) -> int | None:
    """Return cents, which may be 0, or None if `typed` is not an amount."""
    try:
        return 0 if typed and not typed.strip("0.") else parse_amount(typed)
    except ValueError:
        return None


class MenuDialog(OverlayDialog):
    """Items are chosen by click or digit. An item whose action is None is disabled."""

    def __init__(
        self,
        title: str,
        items: MenuItems,
        header: QBoxLayout | None = None,
        numbers: Sequence[int] = (),
    ) -> None:
        """`header` is shown above the items. `numbers` replace the digits 1, 2, ..., 0."""
        digits = dict(zip(items, numbers or (n % 10 for n in count(1)), strict=False))
        self.items = {name: ScaledButton(f"{digits[name]}  {name}") for name in items}
        column_count = 1 if len(items) <= _MENU_ROW_COUNT else 2
        grid = create_button_grid(
            list(self.items.values()), column_count, 0 if header else _MENU_ROW_COUNT
        )
        body = (
            stretch_column((header, 2), (grid, min(len(items), 3)), spacing=12) if header else grid
        )
        super().__init__(title, body, 0.5 if column_count == 1 else 0.8)
        for name, button in self.items.items():
            self.keys.setdefault(str(digits[name]), button)
            button.setEnabled(items[name] is not None)
            if action := items[name]:
                connect_click(button, self.hide, action)


class CardPicker(OverlayDialog):
    """Shows the camera's crop, the most probable cards and the whole deck."""

    def __init__(
        self,
        title: str,
        observation: CardObservation | None,
        on_accept: Callable[[str | None], object],
    ) -> None:
        self.candidates = [CardButton(c) for c in (observation.candidates if observation else ())]
        self.deck = {rank + suit: CardButton(rank + suit) for suit in SUITS for rank in RANKS}
        self.remove_button, self._typed = ScaledButton(tr("Not a card")), ""
        self.remove_button.setEnabled(observation is not None)
        guesses = stretch_row(
            (ImageView(observation.crop if observation else None), 3),
            *((button, 2) for button in self.candidates),
            (None, 13 - 2 * len(self.candidates)),
            (stretch_column((None, 1), (self.remove_button, 1), (None, 1)), 4),
        )
        deck_grid = create_button_grid(list(self.deck.values()), len(RANKS))
        super().__init__(title, stretch_column((guesses, 2), (deck_grid, 6), spacing=16), 0.86)
        for button in (*self.candidates, *self.deck.values()):
            connect_click(button, self.hide, partial(on_accept, button.card))
        connect_click(self.remove_button, self.hide, partial(on_accept, None))

    def handle_key(self, key: str) -> None:
        self._typed += key.lower()
        if self._typed in _CARD_CODES:
            self.deck[_CARD_CODES[self._typed]].click()
        elif not any(code.startswith(self._typed) for code in _CARD_CODES):
            self._typed = ""


class AmountPicker(OverlayDialog):
    """Starts at `amount`, so that accepting it takes one tap. `extras` are further buttons."""

    def __init__(
        self,
        title: str,
        amount: int,
        on_accept: Callable[[int], object],
        image: Array | None = None,
        extras: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        self._typed, self._amount = "", amount
        self.amount_label = ScaledLabel(format_number(amount), align=theme.CENTRE)
        keys = create_keypad(self._append_key)
        self.accept_button = ScaledButton(tr("Set"), theme.SUCCESS)
        connect_click(self.accept_button, self.hide, lambda: on_accept(self._amount))
        self.extras = {
            name: connect_click(ScaledButton(name), self.hide, action)
            for name, action in (extras or {}).items()
        }
        pad = stretch_column(
            (self.amount_label, 1),
            (create_button_grid(list(keys.values()), 3), 4),
            (stretch_row(*((b, 1) for b in (*self.extras.values(), self.accept_button))), 1),
        )
        if image is None:
            super().__init__(title, pad, 0.46)
        else:
            super().__init__(title, stretch_row((ImageView(image), 1), (pad, 1), spacing=16), 0.8)
        self.keys, self.default_button = keys, self.accept_button

    def _append_key(self, key: str) -> None:
        self._typed = edit_text(self._typed, key)
        amount = parse_typed_amount(self._typed)
        self._amount = amount or 0
        self.accept_button.setEnabled(amount is not None)
        colour = theme.MUTED if amount is None else theme.TEXT
        self.amount_label.set_text(localise_digits(self._typed), colour)
