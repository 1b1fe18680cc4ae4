"""The language and the number formats of the screens at a table."""

import re
from collections.abc import Mapping
from pathlib import Path

from PyQt6.QtCore import QCoreApplication, QLocale, QTranslator

from engine.messages import Message, MessageArgument

TRANSLATION_CONTEXT = "Feltsight"
_DECIMAL_TEXT = re.compile(r"-?\d+(\.\d\d)?")
_translator: QTranslator | None = None
_currency_symbol = ""


def set_locale(name: str | None, currency: str | None, translation_directory: Path) -> None:
    """Use locale `name`, or the system's if it is None, for all text created from now on.

    Totals carry the symbol `currency`, or else that of a named locale. The system's locale gives
    no symbol, because a PC's default says nothing about the chips.
    """
    global _translator, _currency_symbol
    locale = QLocale(name) if name else QLocale.system()
    QLocale.setDefault(locale)
    _currency_symbol = currency or (locale.currencySymbol() if name else "")
    if _translator:
        QCoreApplication.removeTranslator(_translator)
    _translator = QTranslator()
    if _translator.load(locale, "feltsight", "_", str(translation_directory)):
        QCoreApplication.installTranslator(_translator)


def _to_units(cents: int) -> tuple[float, int]:
    """Return the amount in currency units, and the number of decimals that it needs."""
    return cents / 100, 2 if cents % 100 else 0


def format_number(cents: int) -> str:
    """Return an amount with the locale's separators and no currency symbol."""
    units, decimal_count = _to_units(cents)
    return QLocale().toString(units, "f", decimal_count)


def format_currency(cents: int) -> str:
    if not _currency_symbol:
        return format_number(cents)
    units, decimal_count = _to_units(cents)
    return QLocale().toCurrencyString(units, _currency_symbol, decimal_count)


def _translate_argument(value: MessageArgument) -> str | int:
    if isinstance(value, tuple):
        return ", ".join(str(_translate_argument(item)) for item in value)
    if isinstance(value, int):
        return value
    if _DECIMAL_TEXT.fullmatch(value):
        return format_number(round(float(value) * 100))
    return translate_text(value)


def _look_up(template: str) -> str:
    # Qt's API takes the source text as ASCII or as encoded bytes.
    return QCoreApplication.translate(TRANSLATION_CONTEXT, template.encode())  # type: ignore[arg-type]


def _format_template(template: str, arguments: Mapping[str, object]) -> str:
    try:
        return _look_up(template).format_map(arguments)
    except LookupError, ValueError:
        # A translation with a mistyped placeholder must not stop the screen.
        return template.format_map(arguments)


def translate_text(text: str) -> str:
    """Translate text from another package: a `Message`, or a plain string as a whole."""
    if not isinstance(text, Message):
        return _look_up(text) if text else text
    arguments = {name: _translate_argument(value) for name, value in text.arguments.items()}
    return _format_template(text.template, arguments)


def tr(template: str, /, **arguments: object) -> str:
    """Translate the string literal `template`, and insert `arguments` as they are."""
    return _format_template(template, arguments)


def capitalise_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def get_error_message(error: Exception) -> str | None:
    """Return the `Message` that `error` was raised with, which `str(error)` would flatten."""
    return next((argument for argument in error.args if isinstance(argument, Message)), None)
