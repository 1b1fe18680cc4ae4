"""Dialogs that change no round: an alert, the round history and the deck check."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from dealer_ui.base_window import OverlayDialog
from dealer_ui.labels import get_wager_label
from dealer_ui.messages import describe_outcome, format_alert
from engine.cards import DECK, RANKS, SUITS, format_card
from engine.procedure import WRONG_DRAW
from engine.round_json import Record
from engine.rules import MAX_SEATS, Rules
from engine.settlement import Alert
from rounds.alerts import ImageAlert
from rounds.deck_check import DeckCheck
from widgets import theme
from widgets.controls import (
    ImageView,
    ScaledButton,
    ScaledLabel,
    connect_click,
    draw_card,
    stretch_column,
    stretch_row,
)
from widgets.localisation import (
    capitalise_first,
    format_currency,
    format_number,
    tr,
    translate_text,
)
from widgets.theme import create_painter, draw_text, get_subrect

_MAX_HISTORY_CARDS = 10
_MAX_LISTED_CARDS = 8


class AlertDialog(OverlayDialog):
    """One alert, with the camera's images from before and after."""

    def __init__(
        self, round_number: int, alert: Alert, on_acknowledge: Callable[[], object]
    ) -> None:
        images = {}
        if isinstance(alert, ImageAlert):
            images = {tr("Before"): alert.before, tr("After"): alert.after}
        self.images = {
            name: ImageView(image) for name, image in images.items() if image is not None
        }
        # A wrong draw's images are of the two hands at one time.
        has_captions = len(self.images) > 1 and alert.kind != WRONG_DRAW
        panes = (
            stretch_column(
                (ScaledLabel(name * has_captions, theme.MUTED, theme.CENTRE), 1),
                (view, 10),
            )
            for name, view in self.images.items()
        )
        self.acknowledge_button = ScaledButton(tr("Acknowledge"), theme.WARNING)
        connect_click(self.acknowledge_button, self.hide, on_acknowledge)
        body = stretch_column(
            (ScaledLabel(format_alert(alert), theme.ERROR), 2),
            (stretch_row(*((pane, 1) for pane in panes), (None, 0)), 14),
            (self.acknowledge_button, 3),
            spacing=12,
        )
        super().__init__(tr("Alert in round {number}", number=round_number), body, 0.86)
        self.default_button = self.acknowledge_button


def _to_cents(amount: str) -> int:
    return int(Decimal(amount) * 100)


class _PastRoundView(QWidget):
    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._rules = rules
        self.record: Record | None = None

    def _describe_seat(self, seat: Record) -> tuple[str, str]:
        """Return the seat's result and its wagers."""
        parts = [
            " ".join(describe_outcome(seat["outcome"])[:2])
            if "outcome" in seat
            else tr("Not settled")
        ]
        if payout := _to_cents(seat.get("payout", "0")):
            parts.append(tr("due {amount}", amount=format_currency(payout)))
        if not seat["sure"]:
            parts.append(tr("unsure"))
        wagers = (
            f"{get_wager_label(self._rules, name)} {format_number(_to_cents(amount))}"
            for name, amount in seat["wagers"].items()
        )
        return "   ".join(parts), "   ".join(wagers)

    def _draw_row(
        self,
        painter: QPainter,
        index: int,
        name: str,
        cards: Sequence[str],
        hand: Record,
        texts: tuple[str, str],
    ) -> None:
        row = get_subrect(QRectF(self.rect()), 0, index / (MAX_SEATS + 1), 1, 0.135)
        draw_text(painter, get_subrect(row, 0, 0.25, 0.09, 0.5), name, theme.TEXT, theme.LEFT)
        for position, card in enumerate(cards[:_MAX_HISTORY_CARDS]):
            rect = get_subrect(row, 0.1 + 0.042 * position, 0, 0.04, 1)
            draw_card(painter, rect, card, position < len(hand["cards"]), False)
        draw_text(
            painter, get_subrect(row, 0.53, 0.05, 0.47, 0.5), texts[0], theme.TEXT, theme.LEFT
        )
        draw_text(
            painter,
            get_subrect(row, 0.53, 0.55, 0.47, 0.4),
            texts[1],
            theme.MUTED,
            theme.LEFT,
            False,
        )

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not (record := self.record):
            return
        with create_painter(self) as painter:
            label, hand = (
                translate_text(self._rules.get_hand_label("dealer")),
                record["dealer_straight"],
            )
            texts = capitalise_first(translate_text(hand["name"])), ""
            self._draw_row(painter, 0, label, record["dealer"], hand, texts)
            for index, seat in enumerate(record["seats"], 1):
                label = tr("Seat {seat}", seat=seat["seat"])
                self._draw_row(
                    painter,
                    index,
                    label,
                    seat["cards"],
                    seat["straight"],
                    self._describe_seat(seat),
                )


class RoundHistoryDialog(OverlayDialog):
    """Past rounds, read-only and without the colours of a live result."""

    def __init__(self, records: Sequence[Record], rules: Rules) -> None:
        self._records, self._index = list(records), len(records) - 1
        self.round = _PastRoundView(rules)
        self.earlier_button = connect_click(
            ScaledButton(tr("◀ Earlier")), partial(self._step_round, -1)
        )
        self.later_button = connect_click(ScaledButton(tr("Later ▶")), partial(self._step_round, 1))
        buttons = stretch_row((self.earlier_button, 1), (self.later_button, 1))
        super().__init__("", stretch_column((self.round, 8), (buttons, 1)), 0.9)
        self.keys = {"4": self.earlier_button, "6": self.later_button}
        self._step_round(0)

    def _step_round(self, offset: int) -> None:
        self._index += offset
        self.round.record = record = self._records[self._index]
        self.round.update()
        title = tr(
            "PAST ROUND {number} at {time}: do not pay",
            number=record["id"],
            time=record["start"][11:16],
        )
        self.title.set_text(f"{title}  ·  {tr('VOID')}" if record["void"] else title, theme.WARNING)
        self.earlier_button.setEnabled(self._index > 0)
        self.later_button.setEnabled(self._index < len(self._records) - 1)


class _DeckView(QWidget):
    def __init__(self, check: DeckCheck) -> None:
        super().__init__()
        self._check = check

    def paintEvent(self, event: QPaintEvent | None) -> None:
        check = self._check
        with create_painter(self) as painter:
            for card in DECK:
                left, top = RANKS.index(card[0]) / len(RANKS), SUITS.index(card[1]) / len(SUITS)
                rect = get_subrect(QRectF(self.rect()), left, top, 0.072, 0.24)
                is_flagged, is_missing = (
                    card in check.duplicates + check.uncertain,
                    card in check.missing,
                )
                draw_card(
                    painter,
                    rect,
                    None if is_missing else card,
                    is_flagged,
                    is_flagged or is_missing,
                )


def _summarise_cards(cards: Sequence[str]) -> str:
    return " ".join(map(format_card, cards)) if len(cards) <= _MAX_LISTED_CARDS else str(len(cards))


def format_deck_check(check: DeckCheck) -> str:
    if check.is_complete:
        return tr("All 52 cards are there, once each")
    lists = {
        tr("Missing"): check.missing,
        tr("Doubled"): check.duplicates,
        tr("Unsure"): check.uncertain,
    }
    parts = [f"{name}: {_summarise_cards(cards)}" for name, cards in lists.items() if cards]
    if check.joker_count:
        parts.append(tr("Jokers: {count}", count=check.joker_count))
    return "   ".join(parts)


class DeckCheckDialog(OverlayDialog):
    def __init__(self, check: DeckCheck) -> None:
        colour = theme.SUCCESS if check.is_complete else theme.WARNING
        self.summary_label = ScaledLabel(format_deck_check(check), colour)
        body = stretch_column((self.summary_label, 1), (_DeckView(check), 9))
        super().__init__(tr("Deck check: {count} cards", count=check.card_count), body, 0.86)
        self.default_button = self.close_button
