"""The one-tap answers to an unsure card or wager, beside the camera's image of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QWidget

from dealer_ui.view_model import TableView, has_bet_problem
from rounds.corrections import list_likely_amounts, set_card, set_drawn_card
from rounds.entries import Entry, TokeEntered, WagerEntered
from rounds.evidence import Phase
from rounds.report import HandReport, SeatReport
from rounds.review import ReviewKind
from vision.geometry import Array
from widgets.controls import (
    CardButton,
    ImageView,
    ScaledButton,
    collapse_when_hidden,
    connect_click,
    stretch_row,
)
from widgets.localisation import format_number, tr

_MAX_CANDIDATES = 4


class CandidatePicker(QWidget):
    def __init__(self, on_entry: Callable[[Entry], object]) -> None:
        super().__init__()
        self._on_entry = on_entry
        self._entries: Sequence[Entry] = ()
        self.crop = ImageView()
        self.cards = [CardButton() for _ in range(_MAX_CANDIDATES)]
        self.amounts = [ScaledButton("") for _ in range(_MAX_CANDIDATES)]
        for buttons in (self.cards, self.amounts):
            for index, button in enumerate(buttons):
                connect_click(button, partial(self._submit_candidate, index))
        self.setLayout(
            stretch_row(
                (None, 1),
                (self.crop, 8),
                *((button, 4) for button in self.cards),
                *((button, 6) for button in self.amounts),
                (None, 1),
            )
        )
        collapse_when_hidden(*self.cards, *self.amounts)

    def _submit_candidate(self, index: int) -> None:
        self._on_entry(self._entries[index])

    def _show_candidates(
        self,
        image: Array | None,
        entries: Sequence[Entry],
        cards: Sequence[str | None] = (),
        amounts: Sequence[int] = (),
    ) -> bool:
        self.crop.set_image(image)
        self._entries = entries
        for index, (card_button, amount_button) in enumerate(
            zip(self.cards, self.amounts, strict=True)
        ):
            card_button.setVisible(index < len(cards))
            amount_button.setVisible(index < len(amounts))
        for card_button, card in zip(self.cards, cards, strict=False):
            card_button.set_card(card)
        for amount_button, amount in zip(self.amounts, amounts, strict=False):
            amount_button.set_text(format_number(amount) if amount else tr("None"))
        return True

    def ask_card(self, hand: HandReport) -> bool:
        """Return whether `hand` has a question with candidates, which is then shown."""
        for index, card in enumerate(hand.cards):
            if not card.sure and card.candidates:
                entries = [set_card(hand, index, name) for name in card.candidates]
                return self._show_candidates(card.crop, entries, card.candidates)
        if hand.review and hand.review.kind == ReviewKind.UNKNOWN_DRAW_ORDER:
            entries = [set_drawn_card(hand, index) for index in range(len(hand.cards))]
            return self._show_candidates(None, entries, [card.card for card in hand.cards])
        return False

    def ask_wager(self, view: TableView, seat: SeatReport) -> bool:
        """Return whether `seat` has an unsure wager or toke, which is then shown."""
        rules, is_betting = view.config.rules, view.report.phase == Phase.BETTING
        for wager in seat.wagers:
            if not (wager.is_locked or (is_betting and has_bet_problem(wager))):
                continue
            if not wager.sure:
                is_decision = wager.zone.holds == rules.decision_wager
                due = rules.get_decision_amount(seat.seat.wagers) if is_decision else None
                amounts = list_likely_amounts(
                    wager, set(view.list_stake_chips(wager.zone, False)), due
                )
                entries: list[Entry] = [WagerEntered(wager.zone, amount) for amount in amounts]
            elif wager.toke and not wager.is_toke_sure:
                chips = set(view.list_stake_chips(wager.zone, True))
                amounts = list_likely_amounts(replace(wager, amount=wager.toke), chips, None)
                entries = [TokeEntered(wager.zone, amount) for amount in amounts]
            else:
                continue
            return self._show_candidates(wager.image, entries, amounts=amounts)
        return False
