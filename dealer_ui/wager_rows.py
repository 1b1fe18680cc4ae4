"""What is shown of each wager and toke at a seat."""

from collections.abc import Iterator
from dataclasses import dataclass

from PyQt6.QtGui import QColor

from dealer_ui.chip_breakdown import ChipBreakdown, compute_chip_breakdown
from dealer_ui.labels import get_wager_label
from dealer_ui.view_model import TableView, has_bet_problem
from rounds.evidence import Phase
from rounds.report import SeatReport, WagerReport
from widgets import theme
from widgets.localisation import format_number, tr


@dataclass(frozen=True)
class WagerRow:
    """`action` is in words and `short_action` in symbols. Only a payable win has `chips`."""

    wager: WagerReport
    is_toke: bool
    label: str
    amount: str
    is_flagged: bool
    action: str
    short_action: str
    action_colour: QColor
    commission: int
    chips: ChipBreakdown | None

    @property
    def amount_colour(self) -> QColor:
        return theme.WARNING if self.is_flagged else theme.TEXT


def _describe_gain(gain: int | None, is_sure: bool) -> tuple[str, str, QColor]:
    if gain is None:
        return "", "", theme.MUTED
    number = format_number(abs(gain))
    if gain > 0:
        action, symbols, colour = tr("pay {amount}", amount=number), f"+{number}", theme.SUCCESS
    elif gain < 0:
        action, symbols, colour = tr("take"), f"-{number}", theme.ERROR
    else:
        action, symbols, colour = tr("push"), "=", theme.NEUTRAL
    return (action, symbols, colour) if is_sure else (f"{action}?", f"{symbols}?", theme.WARNING)


def _build_row(view: TableView, seat: SeatReport, wager: WagerReport, is_toke: bool) -> WagerRow:
    name, is_betting = wager.zone.holds, view.report.phase == Phase.BETTING
    label = get_wager_label(view.config.rules, name)
    if is_toke:
        stake, is_uncertain = wager.toke, not wager.is_toke_sure
    else:
        stake = wager.amount
        is_uncertain = not wager.sure and (wager.is_locked or bool(stake))
    is_cancelled = view.report.void or seat.is_dead
    result = seat.result if (seat.sure or seat.review) and not is_cancelled else None
    gain = (result.toke_net if is_toke else result.net).get(name) if result else None
    chips = None
    if gain and gain > 0 and seat.sure and not view.get_missing_approval(seat):
        stake_chips = view.list_stake_chips(wager.zone, is_toke)
        chip_values = view.config.profile.chip_values.values()
        chips = compute_chip_breakdown(gain, stake, stake_chips, chip_values)
    return WagerRow(
        wager,
        is_toke,
        tr("Toke") if is_toke else label,
        (format_number(stake) if stake or is_uncertain else "") + "?" * is_uncertain,
        is_uncertain or (is_betting and not is_toke and has_bet_problem(wager)),
        *_describe_gain(gain, seat.sure),
        result.commission.get(name, 0) if result and not is_toke else 0,
        chips,
    )


def iterate_wager_rows(view: TableView, seat: SeatReport) -> Iterator[WagerRow]:
    """Yield a row for each of the seat's spots, followed by one for its toke if it has any."""
    for wager in seat.wagers:
        yield _build_row(view, seat, wager, is_toke=False)
        if wager.toke:
            yield _build_row(view, seat, wager, is_toke=True)
