"""The optional screen for players: the dealer's hand, each seat's result and the pay table."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from PyQt6.QtCore import QRectF, Qt, QTimer
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from dealer_ui.labels import format_range, get_hand_name, get_wager_label, get_zone_label
from dealer_ui.messages import describe_seat
from dealer_ui.table_widget import describe_shared_hand, is_dealer_hand_on_left
from dealer_ui.view_model import TableView
from engine.rules import MAX_SEATS, Rules
from rounds.evidence import Phase
from rounds.report import HandReport, SeatReport
from rounds.table_config import SHARED_ZONE
from widgets import theme
from widgets.controls import draw_card
from widgets.localisation import capitalise_first, format_currency, tr, translate_text
from widgets.theme import create_painter, draw_panel, draw_paragraph, draw_text, get_subrect

_POLL_INTERVAL_MS = 50
_MIN_PAY_LINE_COUNT = 14


@dataclass(frozen=True)
class PublicHand:
    title: str
    cards: tuple[str, ...]
    scoring_card_count: int
    status: str


@dataclass(frozen=True)
class PublicSeat:
    outcome: str = ""
    winnings: str = ""
    hand_name: str = ""
    colour: QColor | None = None


def _may_show_cards(view: TableView) -> bool:
    """A dealer's hand that was exposed early stays hidden until a seat's hand is turned up."""
    report = view.report
    is_early = any(alert.kind == "dealer_exposed_early" for alert in report.alerts)
    is_deciding = is_early and not any(seat.hand.cards for seat in report.seats)
    return report.phase in (Phase.SHOWDOWN, Phase.OVER) and not is_deciding


def _build_public_hand(view: TableView, hand: HandReport) -> PublicHand:
    title = get_zone_label(view.config.rules, hand.zone)
    if not _may_show_cards(view) or hand.review or not all(card.sure for card in hand.cards):
        return PublicHand(title, (), 0, "")
    status = describe_shared_hand(view, hand) if SHARED_ZONE in view.config.zones else None
    return PublicHand(
        f"{title}: {get_hand_name(hand)}" if hand.name else title,
        hand.names,
        hand.scoring_card_count,
        status[0] if status and status[1] != theme.WARNING else "",
    )


def _build_public_seat(view: TableView, seat: SeatReport) -> PublicSeat:
    """Players see a result only once it is sure, and never a payment or an alert."""
    is_sure = seat.sure if seat.wagers else seat.cards_sure
    if not is_sure or not seat.is_active or not _may_show_cards(view):
        return PublicSeat()
    status = describe_seat(seat, view.report, view.config.rules)
    payout = seat.result.payout if seat.result and not view.get_missing_approval(seat) else 0
    return PublicSeat(
        status.outcome,
        format_currency(payout) if payout else "",
        capitalise_first(get_hand_name(seat.hand)) if seat.hand.zone.seat else "",
        status.outcome_colour,
    )


def _format_odds(odds: Fraction) -> str:
    return f"{odds.numerator}:{odds.denominator}" if odds else tr("push")


def list_pay_lines(rules: Rules, has_limits: bool) -> list[tuple[str, str, bool]]:
    """Return each line's left and right text, and whether it is a wager's heading."""
    lines = []
    for wager, rows in groupby(rules.list_pays(), lambda row: row.wager):
        limit = rules.get_limit(wager)
        shows_limits = has_limits and wager != rules.decision_wager
        limits = format_range(limit.min, limit.max) if shows_limits else ""
        lines.append((get_wager_label(rules, wager), limits, True))
        paying = [(translate_text(row.condition), row.odds) for row in rows if row.odds is not None]
        lines += [
            (capitalise_first(text) or tr("Pays"), _format_odds(odds), False)
            for text, odds in paying
        ]
    return lines


class PlayersWindow(QWidget):
    """Takes no input. Seats and hands are in the players' order, the reverse of the dealer's."""

    def __init__(self, get_view: Callable[[], TableView]) -> None:
        super().__init__()
        self._get_view = get_view
        self._view: TableView | None = None
        self.hands: list[PublicHand] = []
        self.seats: dict[int, PublicSeat] = {}
        self.pay_lines: list[tuple[str, str, bool]] = []
        self.setWindowTitle(tr("Feltsight: players"))
        # The keypad and the badge reader must keep typing into the dealer's window.
        self.setWindowFlag(Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.resize(1280, 800)
        timer = QTimer(self)
        timer.timeout.connect(self.poll_view)
        timer.start(_POLL_INTERVAL_MS)
        self.poll_view()

    def poll_view(self) -> None:
        if (view := self._get_view()) is self._view:
            return
        self._view, report, config = view, view.report, view.config
        shared = [report.seats[0].hand] if SHARED_ZONE in config.zones else []
        hands = (
            [*shared, report.dealer] if is_dealer_hand_on_left(config) else [report.dealer, *shared]
        )
        content = (
            [_build_public_hand(view, hand) for hand in hands],
            {s.seat.number: _build_public_seat(view, s) for s in reversed(report.seats)},
            list_pay_lines(config.rules, bool(config.profile.chips)),
        )
        if content != (self.hands, self.seats, self.pay_lines):
            self.hands, self.seats, self.pay_lines = content
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._view:
            return
        rect = QRectF(self.rect())
        with create_painter(self) as painter:
            painter.fillRect(rect, theme.BACKGROUND)
            title = self._view.config.rules.name
            draw_text(painter, get_subrect(rect, 0.02, 0.02, 0.64, 0.08), title, theme.MUTED)
            width = 0.64 / len(self.hands)
            for index, hand in enumerate(self.hands):
                self._draw_hand(
                    painter, get_subrect(rect, 0.02 + index * width, 0.14, width, 0.5), hand
                )
            width = 0.96 / MAX_SEATS
            left = 0.5 - width * len(self.seats) / 2
            for index, (number, seat) in enumerate(self.seats.items()):
                tile = get_subrect(rect, left + index * width + 0.003, 0.72, width - 0.006, 0.26)
                self._draw_seat(painter, tile, number, seat)
            self._draw_pay_table(painter, get_subrect(rect, 0.68, 0.02, 0.3, 0.68))

    def _draw_hand(self, painter: QPainter, rect: QRectF, hand: PublicHand) -> None:
        draw_text(painter, get_subrect(rect, 0.03, 0, 0.94, 0.18), hand.title, theme.TEXT)
        count = len(hand.cards)
        width = min(0.96 / max(count, 1), 0.3 * rect.height() / rect.width())
        for index, card in enumerate(hand.cards):
            slot = get_subrect(rect, 0.5 + (index - count / 2) * width, 0.24, width * 0.96, 0.48)
            draw_card(painter, slot, card, index < hand.scoring_card_count, False)
        draw_text(painter, get_subrect(rect, 0.03, 0.78, 0.94, 0.18), hand.status, theme.TEXT)

    def _draw_seat(self, painter: QPainter, rect: QRectF, number: int, seat: PublicSeat) -> None:
        colour = seat.colour or theme.MUTED
        draw_panel(painter, rect, theme.PANEL, seat.colour)
        draw_text(
            painter,
            get_subrect(rect, 0.06, 0.05, 0.88, 0.17),
            tr("Seat {seat}", seat=number),
            theme.MUTED,
        )
        draw_text(painter, get_subrect(rect, 0.06, 0.24, 0.88, 0.22), seat.outcome, colour)
        draw_text(painter, get_subrect(rect, 0.06, 0.47, 0.88, 0.24), seat.winnings, colour)
        draw_paragraph(
            painter,
            get_subrect(rect, 0.06, 0.72, 0.88, 0.22),
            seat.hand_name,
            theme.TEXT,
            theme.CENTRE,
        )

    def _draw_pay_table(self, painter: QPainter, rect: QRectF) -> None:
        draw_panel(painter, rect, theme.PANEL)
        height = 0.94 / max(len(self.pay_lines), _MIN_PAY_LINE_COUNT)
        for index, (left, right, is_heading) in enumerate(self.pay_lines):
            line = get_subrect(rect, 0.05, 0.03 + index * height, 0.9, height * 0.9)
            colour = theme.NEUTRAL if is_heading else theme.TEXT
            left_rect = (
                get_subrect(line, 0, 0, 0.5, 1)
                if is_heading
                else get_subrect(line, 0.04, 0, 0.74, 1)
            )
            right_rect = (
                get_subrect(line, 0.5, 0, 0.5, 1)
                if is_heading
                else get_subrect(line, 0.8, 0, 0.2, 1)
            )
            draw_text(painter, left_rect, left, colour, theme.LEFT, is_heading)
            draw_text(painter, right_rect, right, colour, theme.RIGHT, not is_heading)
