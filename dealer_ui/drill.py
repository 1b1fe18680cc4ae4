"""A practice drill: the questions about a dealt round, and the score of the answers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from PyQt6.QtCore import QLocale

from dealer_ui.view_model import TableView
from engine.messages import Message
from engine.procedure import SIDES, DrillQuestion
from rounds.evidence import Phase
from rounds.practice_table import VirtualTable
from rounds.report import HandReport, SeatReport
from rounds.table_config import DEALER_ZONE
from vision.readings import CardObservation
from widgets.localisation import format_currency, tr, translate_text


@dataclass(frozen=True)
class _DrillStep:
    """`card_counts` limits the dealer's and the player's visible cards, before a draw."""

    question: DrillQuestion
    card_counts: tuple[int, int] | None = None


class Drill:
    """For each seat, last first: every `question` about its hand, and then its payout."""

    def __init__(self, table: VirtualTable) -> None:
        self._table = table
        self.pending_seats: list[int] = []
        self._steps: list[_DrillStep] = []
        self._answers: list[str] = []
        self._seat_count = self._correct_hand_count = self._correct_payout_count = 0
        self._started_s = self._elapsed_s = 0.0

    @property
    def _step(self) -> _DrillStep | None:
        index = len(self._answers)
        return self._steps[index] if index < len(self._steps) else None

    @property
    def question(self) -> DrillQuestion | None:
        """The next question about the hand, or None once the payout is due."""
        return self._step.question if self._step else None

    def start_seat(self) -> int:
        """Start the next seat's questions, dealing a round if needed, and return its number."""
        table = self._table
        if not self.pending_seats:
            table.deal_drill_round()
            self.pending_seats = [seat.seat.number for seat in table.session.report.active_seats]
        number = self.pending_seats[-1]
        dealer, cards = table.dealt[DEALER_ZONE], table.dealt[table.config.get_hand_zone(number)]
        questions = table.config.rules.list_drill_questions(dealer, cards)
        self._steps = [*self._iterate_draw_steps(dealer, cards), *map(_DrillStep, questions)]
        self._answers, self._started_s = [], time.monotonic()
        return number

    def _iterate_draw_steps(self, dealer: list[str], cards: list[str]) -> Iterator[_DrillStep]:
        rules = self._table.config.rules
        choices = {side: rules.get_hand_label(side) for side in SIDES} | {None: Message("Nobody")}
        dealer_count, count = rules.dealer_sizes[0], rules.hand_sizes[0]
        while rules.has_draws and dealer_count < rules.dealer_sizes[-1]:
            side = rules.get_next_draw(dealer[:dealer_count], cards[:count])
            question = DrillQuestion(Message("Who draws?"), tuple(choices.values()), choices[side])
            yield _DrillStep(question, (dealer_count, count))
            if not side:
                break
            dealer_count, count = dealer_count + (side == "dealer"), count + (side == "player")

    def answer_question(self, choice: str) -> None:
        self._answers.append(choice)

    def answer_payout(self, amount: int) -> tuple[bool, str]:
        """Return whether all of the seat's answers were right, and the feedback to show."""
        number, report = self.pending_seats.pop(), self._table.session.report
        result = next(seat.result for seat in report.active_seats if seat.seat.number == number)
        assert result
        expected = [step.question.answer for step in self._steps]
        is_hand_correct, is_payout_correct = self._answers == expected, amount == result.payout
        self._seat_count += 1
        self._correct_hand_count += is_hand_correct
        self._correct_payout_count += is_payout_correct
        self._elapsed_s += time.monotonic() - self._started_s
        given, correct = (
            ", ".join(
                [*map(translate_text, answers), tr("pay {amount}", amount=format_currency(payout))]
            )
            for answers, payout in ((self._answers, amount), (expected, result.payout))
        )
        if is_hand_correct and is_payout_correct:
            return True, "✓ " + tr("Right: {answer}", answer=correct)
        return False, "✗ " + tr("You said {given}. It is {answer}", given=given, answer=correct)

    def format_score(self) -> str:
        if not (count := self._seat_count):
            return tr("Name the hand, then the payout")
        return tr(
            "{count} asked: hands {hands}%, payouts {payouts}%, {seconds} s each",
            count=count,
            hands=round(100 * self._correct_hand_count / count),
            payouts=round(100 * self._correct_payout_count / count),
            seconds=QLocale().toString(self._elapsed_s / count, "f", 1),
        )

    def _hide_hand(self, hand: HandReport, card_count: int | None) -> HandReport:
        cards = tuple(
            CardObservation(card, True) for card in self._table.dealt[hand.zone][:card_count]
        )
        return replace(hand, cards=cards, scoring_card_count=len(cards), name="")

    def hide_answers(self, view: TableView) -> TableView:
        """Return `view` with the pending seats' cards in deal order and without their results."""
        if not self.pending_seats:
            return view
        report, config = view.report, view.config
        dealer_count, count = (self._step and self._step.card_counts) or (None, None)
        hidden_zones = set(map(config.get_hand_zone, self.pending_seats))

        def hide_seat(seat: SeatReport) -> SeatReport:
            hand = self._hide_hand(seat.hand, count)
            return replace(seat, hand=hand, result=None, sure=False, winner=None, payment=None)

        seats = tuple(hide_seat(s) if s.hand.zone in hidden_zones else s for s in report.seats)
        dealer = (
            self._hide_hand(report.dealer, dealer_count)
            if config.rules.has_draws
            else report.dealer
        )
        report = replace(report, seats=seats, dealer=dealer, phase=Phase.SHOWDOWN)
        return replace(view, report=report, hides_answers=True)
