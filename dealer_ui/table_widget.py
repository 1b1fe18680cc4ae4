"""The table as the dealer sees it: the seats, the dealer's hand, and the seat being settled."""

from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QBoxLayout, QWidget

from dealer_ui.hand_widgets import HandStrip, count_card_slots, get_own_hand
from dealer_ui.labels import are_cards_sure, get_hand_name, get_side, get_zone_label
from dealer_ui.messages import describe_seat
from dealer_ui.seat_panel import SeatPanel
from dealer_ui.seat_widgets import SeatArc, TileContent
from dealer_ui.view_model import CorrectionHandler, TableView, has_bet_problem
from dealer_ui.wager_rows import iterate_wager_rows
from rounds.evidence import Phase
from rounds.report import HandReport, RoundReport, SeatReport
from rounds.review import PaymentStatus
from rounds.table_config import DEALER_ZONE, SHARED_ZONE, TableConfig
from widgets import theme
from widgets.controls import ScaledLabel, stretch_column, stretch_row
from widgets.localisation import tr, translate_text

# Selections besides the seat numbers.
DEALER_POSITION, SHARED_HAND_POSITION = 0, -1
_SETTLED = PaymentStatus.PAID, PaymentStatus.COLLECTED, PaymentStatus.UNKNOWN


def describe_shared_hand(view: TableView, hand: HandReport) -> tuple[str, QColor]:
    """Return whether one of the two shared hands wins, draws or stands."""
    report, rules, side = view.report, view.config.rules, get_side(hand)
    player, dealer = report.seats[0].hand, report.dealer
    if (
        report.void
        or view.hides_answers
        or any(len(h.cards) < h.sizes[0] for h in (player, dealer))
    ):
        return "", theme.TEXT
    if player.sure and dealer.sure and (winner := rules.find_winner(dealer.names, player.names)):
        if winner == "tie":
            return "= " + tr("TIE"), theme.NEUTRAL
        if winner == side:
            return "▲ " + tr("WINS"), theme.SUCCESS
    status = translate_text(rules.get_draw_status(side, dealer.names, player.names))
    if status and not are_cards_sure(report):
        return f"{status}?", theme.WARNING
    return status, theme.TEXT if report.next_draw == side else theme.MUTED


def is_dealer_hand_on_left(config: TableConfig) -> bool:
    """Whether the dealer's hand lies wholly to the left of the shared hand, seen by the dealer."""
    outlines = {zone.key: zone.outline_mm for zone in config.profile.zones}
    dealer, player = outlines[DEALER_ZONE], outlines.get(SHARED_ZONE)
    if dealer and player:
        return max(x for x, _ in dealer) <= min(x for x, _ in player)
    boxes = config.rules.hand_boxes
    return SHARED_ZONE in outlines and boxes["dealer"].centre_mm[0] < boxes["player"].centre_mm[0]


class SharedHandView(QWidget):
    """A labelled hand that belongs to no single seat. `has_status` adds a line below it."""

    def __init__(self, size: int, handler: CorrectionHandler, has_status: bool) -> None:
        super().__init__()
        self.name, self.status = ScaledLabel(), ScaledLabel()
        self.hand, self._has_status = HandStrip(size, handler.pick_card), has_status
        status = [(self.status, 4)] if has_status else []
        self.setLayout(stretch_column((self.name, 3), (self.hand, 7), *status, spacing=4))

    def update_view(self, view: TableView, hand: HandReport) -> None:
        title, name = get_zone_label(view.config.rules, hand.zone), get_hand_name(hand)
        colour = theme.WARNING if hand.review else theme.TEXT
        self.name.set_text(f"{title}: {name}" if name else title, colour)
        self.hand.update_view(hand, count_card_slots(view, hand))
        if self._has_status:
            self.status.set_text(*describe_shared_hand(view, hand))


def _has_problem(seat: SeatReport) -> bool:
    return any(map(has_bet_problem, seat.wagers))


def _list_shown_seats(report: RoundReport) -> list[SeatReport]:
    is_betting = report.phase == Phase.BETTING
    return [s for s in report.seats if s.is_active or (is_betting and _has_problem(s))]


class TableWidget(QWidget):
    def __init__(self, view: TableView, handler: CorrectionHandler, corner: QBoxLayout) -> None:
        """`corner` is placed below the dealer's hand."""
        super().__init__()
        self.view, config = view, view.config
        self.selection: int | None = None
        self._is_user_selection, self._settled_seats = False, set[int]()
        is_shared = SHARED_ZONE in config.zones
        self.seats = SeatArc(config.seats)
        self.seats.clicked.connect(self.select_seat)
        self.seat_panel = SeatPanel(config, handler)
        self.dealer = SharedHandView(config.rules.dealer_sizes[-1], handler, is_shared)
        self.player = (
            SharedHandView(config.rules.hand_sizes[-1], handler, True) if is_shared else None
        )
        # A short hand takes half the width, whether or not a shared hand is beside it.
        beside = [(self.player, 1)] if is_shared or config.rules.dealer_sizes[-1] < 4 else []
        items = [*beside, (self.dealer, 1)]
        hands = stretch_row(*(items[::-1] if is_dealer_hand_on_left(config) else items), spacing=16)
        left = stretch_column((hands, 48 if is_shared else 32), (corner, 68), spacing=10)
        lower = stretch_row((left, 36), (self.seat_panel, 64), spacing=12)
        self.setLayout(stretch_column((self.seats, 43), (lower, 57)))
        self._update_selection(view.report)
        self._update_children()

    def select_seat(self, number: int | None) -> None:
        """Show seat `number`, or DEALER_POSITION, in the seat panel."""
        self.selection, self._is_user_selection = number, True
        self._update_children()

    def update_view(self, view: TableView) -> None:
        previous, self.view = self.view, view
        previous_selection = self.selection
        if view.report.number != previous.report.number:
            self.selection, self._is_user_selection, self._settled_seats = None, False, set()
        self._update_selection(previous.report)
        has_changed = view.report != previous.report or view.approvals != previous.approvals
        if has_changed or previous_selection != self.selection:
            self._update_children()

    def _update_selection(self, previous: RoundReport) -> None:
        """Select the hand that was just exposed, or else a seat that needs attention."""
        report = self.view.report
        seats = {seat.seat.number: seat for seat in _list_shown_seats(report)}
        if report.phase != previous.phase and report.phase == Phase.OVER:
            self.selection, self._is_user_selection = None, False
        if report.phase == Phase.BETTING:
            flagged = [number for number, seat in seats.items() if _has_problem(seat)]
            if flagged or not self._is_user_selection:
                is_kept = self.selection in flagged or (
                    self._is_user_selection and report.seats == previous.seats
                )
                if not is_kept:
                    self.selection, self._is_user_selection = min(flagged, default=None), False
            return
        if self._select_unsure_shared_hand(previous):
            return
        if self.player:
            # One hand decides every seat at once, and they are settled from the last to the first.
            self._settled_seats |= {
                n for n, s in seats.items() if s.sure and s.payment and s.payment.status in _SETTLED
            }
            waiting = [n for n, s in seats.items() if s.result and n not in self._settled_seats]
            if report.next_draw and previous.dealer != report.dealer:
                self._is_user_selection = False
            if not self._is_user_selection and report.phase == Phase.SHOWDOWN:
                self.selection = max(waiting, default=None)
        elif report.number == previous.number:
            for seat, before in zip(report.seats, previous.seats, strict=True):
                is_new = seat.hand.names != before.hand.names or (seat.result and not before.result)
                if is_new and seat.hand.cards and seat.seat.number in seats:
                    self.selection, self._is_user_selection = seat.seat.number, False
        selected = seats.get(self.selection or 0)
        is_informative = selected and (selected.review or selected.result or selected.winner)
        if not self._is_user_selection and not is_informative:
            self.selection = max((n for n, seat in seats.items() if seat.review), default=None)

    def _select_unsure_shared_hand(self, previous: RoundReport) -> bool:
        report = self.view.report
        hands = {DEALER_POSITION: (report.dealer, previous.dealer)}
        if self.player:
            hands[SHARED_HAND_POSITION] = report.seats[0].hand, previous.seats[0].hand
        for position, (hand, before) in hands.items():
            if hand.review:
                if hand != before or not self._is_user_selection:
                    self.selection = position
                return True
            if self.selection == position and (before.review or not self._is_user_selection):
                self.selection, self._is_user_selection = None, False
        return False

    def _update_children(self) -> None:
        view, report = self.view, self.view.report
        contents = {
            seat.seat.number: TileContent(
                describe_seat(seat, report, view.config.rules),
                get_own_hand(view, seat) if seat.hand.cards else None,
                tuple(row for row in iterate_wager_rows(view, seat) if row.amount),
                any(alert.seat == seat.seat.number for alert in report.alerts),
            )
            for seat in _list_shown_seats(report)
        }
        for number, tile in self.seats.tiles.items():
            tile.update_view(contents.get(number), number == self.selection)
        self.dealer.update_view(view, report.dealer)
        if self.player:
            self.player.update_view(view, report.seats[0].hand)
        if self.selection is None:
            self.seat_panel.show_prompt(view)
        elif self.selection == DEALER_POSITION:
            self.seat_panel.show_hand(view, report.dealer)
        elif self.selection == SHARED_HAND_POSITION:
            self.seat_panel.show_hand(view, report.seats[0].hand)
        else:
            self.seat_panel.show_seat(view, view.get_seat(self.selection))
