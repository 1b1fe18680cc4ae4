"""Clickable widgets for a hand's cards and for a wager."""

from collections.abc import Callable, Mapping
from functools import partial

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPaintEvent
from PyQt6.QtWidgets import QWidget

from dealer_ui.labels import get_side
from dealer_ui.payout_chips import draw_chip_breakdown
from dealer_ui.view_model import TableView
from dealer_ui.wager_rows import WagerRow
from rounds.evidence import Phase
from rounds.report import HandReport, SeatReport
from widgets import theme
from widgets.controls import CardButton, TouchButton, connect_click, stretch_row, to_qimage
from widgets.localisation import format_number, tr
from widgets.theme import create_painter, draw_image, draw_panel, draw_paragraph, draw_text

_REFERENCE_HEIGHT_PX = 800


def get_own_hand(view: TableView, seat: SeatReport) -> HandReport | None:
    """Return the hand to show with `seat`: none if it is shared, or decides nothing."""
    is_in_play = not (view.report.phase == Phase.BETTING or view.report.void or seat.is_dead)
    return seat.hand if is_in_play and seat.hand.zone.seat else None


def count_card_slots(view: TableView, hand: HandReport) -> int:
    """Return how many cards `hand` is expected to show by now."""
    report, rules = view.report, view.config.rules
    if report.phase == Phase.BETTING or (hand.zone.seat and report.phase == Phase.DEALT):
        return 0
    if rules.has_draws:
        return max(hand.sizes[0], len(hand.cards) + (report.next_draw == get_side(hand)))
    return hand.sizes[-1]


class HandStrip(QWidget):
    def __init__(self, size: int, on_click: Callable[[HandReport, int], object]) -> None:
        super().__init__()
        self._on_click = on_click
        self._hand: HandReport | None = None
        # One more button than `size`, so that an excess card can be seen and removed.
        self.cards = [
            connect_click(CardButton(), partial(self._on_card_clicked, index))
            for index in range(size + 1)
        ]
        self.setLayout(stretch_row(*((card, 1) for card in self.cards), spacing=4))

    def _on_card_clicked(self, index: int) -> None:
        if self._hand:
            self._on_click(self._hand, index)

    def update_view(self, hand: HandReport, slot_count: int) -> None:
        """Show the hand's cards, and empty slots up to `slot_count`."""
        self._hand = hand
        for index, button in enumerate(self.cards):
            if index < len(hand.cards):
                card, is_counted = hand.cards[index], index < hand.scoring_card_count
                button.set_card(card.card, is_counted=is_counted, is_uncertain=not card.sure)
            else:
                is_uncertain = bool(hand.cards) and not hand.sure
                button.set_card(None, is_counted=False, is_uncertain=is_uncertain)
            button.setVisible(index < max(len(hand.cards), slot_count))


class WagerButton(TouchButton):
    """A wager or toke: its amount, what to do with it, and the chips that pay it."""

    def __init__(self, chip_colours: Mapping[int, QColor]) -> None:
        super().__init__()
        self._chip_colours = chip_colours
        self.row: WagerRow | None = None

    def set_row(self, row: WagerRow | None) -> None:
        self.row = row
        self.setText(f"{row.label} {row.amount}".strip() if row else "")
        self.setVisible(row is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not (row := self.row):
            return
        rect, window = QRectF(self.rect()), self.window()
        scale = window.height() / _REFERENCE_HEIGHT_PX if window else 1
        lines = [(row.action, row.action_colour, 36)]
        if row.commission:
            text = tr("after {amount} commission", amount=format_number(row.commission))
            lines.append((text, theme.TEXT, 22))
        with create_painter(self) as painter:
            border = theme.WARNING if row.is_flagged else None if row.amount else theme.RAISED
            draw_panel(painter, rect, theme.RAISED if row.amount else None, border)
            rect.adjust(8 * scale, 6 * scale, -8 * scale, -8 * scale)
            # Without chips to show, a long title has room for a second line.
            line_count = 1 if row.chips or rect.height() < 100 * scale else 2
            title = QRectF(rect.left(), rect.top(), rect.width(), 27 * line_count * scale)
            colour = row.amount_colour if row.amount else theme.MUTED
            draw_paragraph(painter, title, self.text(), colour, theme.CENTRE, 0.78 / line_count)
            rect.setTop(title.bottom())
            for text, colour, height in lines:
                line = QRectF(rect.left(), rect.top(), rect.width(), height * scale)
                draw_text(painter, line, text, colour)
                rect.setTop(line.bottom())
            if row.chips:
                draw_chip_breakdown(painter, rect, row.chips, self._chip_colours)
            elif row.is_flagged and row.wager.image is not None and rect.height() > 40 * scale:
                draw_image(painter, rect, to_qimage(row.wager.image))
