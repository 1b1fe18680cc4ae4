"""Turns the dealer's corrections into entries, with a supervisor's approval where one is needed."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from dealer_ui.base_window import TouchWindow
from dealer_ui.labels import get_zone_label
from dealer_ui.picker_dialogs import AmountPicker, CardPicker
from dealer_ui.shift_controller import ShiftController
from dealer_ui.shift_dialogs import ValueChange
from dealer_ui.view_model import TableView
from dealer_ui.worker import TableWorker
from engine.cards import format_card
from rounds.corrections import Approval, find_required_approval, set_card
from rounds.entries import (
    Entry,
    HandEntered,
    HandKilled,
    PayoutApproved,
    RoundStarted,
    RoundVoided,
    TokeEntered,
    WagerEntered,
)
from rounds.report import HandReport, SeatReport, WagerReport
from service.table.table_service import TableService
from widgets.localisation import format_currency, format_number, tr


def _format_cards(cards: Iterable[str | None]) -> str:
    return " ".join(format_card(card) if card else tr("joker") for card in cards) or tr("no card")


def describe_change(view: TableView, entry: Entry) -> ValueChange:
    """Return the old and new values. For a hand, only the cards that differ are listed."""
    report, rules = view.report, view.config.rules
    match entry:
        case HandEntered(zone, cards):
            hand = next(
                h for h in (report.dealer, *(s.hand for s in report.seats)) if h.zone == zone
            )
            old, new = (Counter(card.card for card in each) for each in (hand.cards, cards))
            label = get_zone_label(rules, zone)
            if old == new:
                return ValueChange(label, "", _format_cards(card.card for card in cards))
            return ValueChange(
                label, *(_format_cards(c.elements()) for c in (old - new, new - old))
            )
        case WagerEntered(zone, amount) | TokeEntered(zone, amount):
            wager = next(w for seat in report.seats for w in seat.wagers if w.zone == zone)
            label, old_amount = get_zone_label(rules, zone), wager.amount
            if isinstance(entry, TokeEntered):
                label, old_amount = tr("{wager}, toke", wager=label), wager.toke
            return ValueChange(label, format_number(old_amount), format_number(amount))
        case PayoutApproved(seat, payout):
            payment = tr("Pay {amount}", amount=format_currency(payout))
            return ValueChange(tr("Seat {seat}", seat=seat), "", payment)
        case HandKilled(seat, is_dead):
            states = tr("live hand"), tr("dead hand")
            return ValueChange(tr("Seat {seat}", seat=seat), states[not is_dead], states[is_dead])
        case RoundVoided(is_void):
            states, label = (tr("valid"), tr("void")), tr("Round {number}", number=report.number)
            return ValueChange(label, states[not is_void], states[is_void])
    return describe_manual_entry()


def describe_manual_entry() -> ValueChange:
    return ValueChange(tr("Manual entry"), tr("off"), tr("on"))


class EntryController:
    """Implements CorrectionHandler for the round that `get_view` returns when a task starts."""

    def __init__(
        self,
        window: TouchWindow,
        worker: TableWorker,
        shift: ShiftController,
        get_view: Callable[[], TableView],
    ) -> None:
        self._window, self._worker, self._shift, self._get_view = window, worker, shift, get_view

    def submit_entries(self, *entries: Entry) -> None:
        view, snapshot = self._get_view(), self._worker.snapshot
        number = snapshot.current_round_number if RoundStarted() in entries else view.report.number
        approvals = {
            index: approval
            for index, entry in enumerate(entries)
            if (
                approval := find_required_approval(
                    view.report, entry, snapshot.is_manual, view.manual_zones
                )
            )
        }
        starts_manual = any(a.kind == Approval.MANUAL_ENTRY for a in approvals.values())

        def apply_entries(supervisor: str | None, reason: str, service: TableService) -> None:
            if starts_manual:
                service.set_manual(True, supervisor, reason)
            for entry in entries:
                service.apply_entry(number, entry, supervisor, reason)

        def send_entries(supervisor: str | None = None, reason: str = "") -> None:
            self._worker.submit_action(partial(apply_entries, supervisor, reason))

        if not approvals:
            send_entries()
            return
        changes = [describe_change(view, entries[index]) for index in approvals]
        changes += [describe_manual_entry()] * starts_manual
        purpose = str(next(iter(approvals.values()))).lower()
        self._shift.request_approval(list(dict.fromkeys(changes)), purpose, send_entries)

    def start_manual_entry(self) -> None:
        def start_manual(supervisor: str, reason: str) -> None:
            self._worker.submit_action(lambda service: service.set_manual(True, supervisor, reason))

        self._shift.request_approval([describe_manual_entry()], "start manual entry", start_manual)

    def pick_card(self, hand: HandReport, index: int) -> None:
        rules = self._get_view().config.rules

        def submit_card(card: str | None) -> None:
            entry = set_card(hand, index, card)
            self.submit_entries(entry)
            # During manual entry, a hand prompts for each of its first cards in turn.
            is_short = len(entry.cards) < hand.sizes[0 if rules.has_draws else -1]
            if card and index >= len(hand.cards) and self._worker.snapshot.is_manual and is_short:
                self.pick_card(replace(hand, cards=entry.cards, sure=False), len(entry.cards))

        label = get_zone_label(rules, hand.zone)
        if index < len(hand.cards):
            title, observation = tr("{hand}: which card is this?", hand=label), hand.cards[index]
        else:
            title, observation = (
                tr("{hand}: card {number}", hand=label, number=len(hand.cards) + 1),
                None,
            )
        self._window.open_dialog(CardPicker(title, observation, submit_card))

    def pick_wager(self, seat: SeatReport, wager: WagerReport, is_toke: bool = False) -> None:
        rules, zone = self._get_view().config.rules, wager.zone
        is_held = bool(seat.result and seat.result.held)
        releases_seat = is_held and wager.sure and zone.holds == rules.decision_wager

        def submit_amount(amount: int) -> None:
            self.submit_entries(
                TokeEntered(zone, amount) if is_toke else WagerEntered(zone, amount, releases_seat)
            )

        title, extras = get_zone_label(rules, zone), {tr("None"): partial(submit_amount, 0)}
        if is_toke:
            title = tr("{wager}, toke", wager=title)
        elif wager.amount:
            extras[tr("Toke")] = partial(self.pick_wager, seat, wager, True)
        amount = wager.toke if is_toke else wager.amount
        self._window.open_dialog(AmountPicker(title, amount, submit_amount, wager.image, extras))
