"""The translated texts, symbols and colours that describe a seat's state."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from PyQt6.QtGui import QColor

from dealer_ui.labels import get_wager_label
from dealer_ui.view_model import has_bet_problem
from engine.rules import Outcome, Rules
from engine.settlement import Alert, SeatSettlement
from rounds.evidence import Phase
from rounds.report import RoundReport, SeatReport, WagerReport
from rounds.review import Payment, PaymentStatus, Refund, Review, ReviewKind, WagerProblem
from widgets import theme
from widgets.localisation import (
    capitalise_first,
    format_currency,
    format_number,
    tr,
    translate_text,
)

_OUTCOME_BY_WINNER: dict[str, Outcome] = {"player": "win", "dealer": "lose", "tie": "push"}
_STACK_REVIEW_KINDS = (
    ReviewKind.UNCERTAIN_WAGER,
    ReviewKind.UNCERTAIN_TOKE,
    ReviewKind.HIDDEN_CHIPS,
    ReviewKind.ON_THE_RING,
)


@dataclass(frozen=True)
class Advice:
    """Why a reading is unsure or a wager is wrong, and what the dealer does about it."""

    cause: str = ""
    cure: str = ""


@dataclass(frozen=True)
class StatusMessage:
    outcome: str = ""
    total: str = ""
    reason: str = ""
    advice: Advice | None = None
    outcome_colour: QColor | None = None
    payment: str = ""
    payment_colour: QColor | None = None

    @property
    def colour(self) -> QColor | None:
        """A wrong payment overrides the outcome's colour."""
        return theme.ERROR if self.payment_colour == theme.ERROR else self.outcome_colour


def describe_outcome(outcome: str) -> tuple[str, str, QColor]:
    """Return the outcome's symbol, word and colour."""
    return {
        "win": ("▲", tr("WIN"), theme.SUCCESS),
        "lose": ("▼", tr("LOSE"), theme.ERROR),
        "push": ("=", tr("PUSH"), theme.NEUTRAL),
        "fold": ("×", tr("FOLD"), theme.MUTED),
    }[outcome]


def format_alert(alert: Alert) -> str:
    detail = translate_text(alert.detail)
    return tr("Seat {seat}: {text}", seat=alert.seat, text=detail) if alert.seat else detail


def describe_review(review: Review, rules: Rules, stakes: Collection[str] = ()) -> Advice:
    """`stakes` names the seat's spots on which chips were read."""
    wager = ", ".join(get_wager_label(rules, name) for name in review.wagers)
    match review.kind:
        case ReviewKind.TOO_MANY_CARDS:
            return Advice(tr("The hand has too many cards"), tr("Count the cards"))
        case ReviewKind.JOKER:
            return Advice(tr("A joker is showing"), tr("Call the supervisor"))
        case ReviewKind.SPREAD_CARDS:
            return Advice(tr("A card's corner is hidden"), tr("Spread the cards"))
        case ReviewKind.FACE_DOWN_CARD:
            return Advice(tr("A card is face down"), tr("Turn it over"))
        case ReviewKind.UNCERTAIN_CARDS:
            return Advice(tr("A marked card is hard to read"), tr("Move it, or tap its name"))
        case ReviewKind.INCOMPLETE_HAND:
            return Advice(tr("Another card could be hidden"), tr("Spread evenly, or confirm"))
        case ReviewKind.UNKNOWN_DRAW_ORDER:
            return Advice(tr("The order of the cards was not seen"), tr("Tap the last card drawn"))
        case ReviewKind.CARD_ALERT:
            return Advice(tr("These cards have an alert"), tr("Call the supervisor"))
        case ReviewKind.HAND_NOT_SEEN:
            return Advice(tr("The hand was not seen"), tr("Enter it, or confirm"))
        case ReviewKind.DEALER_HAND:
            return Advice(tr("The other hand is unsure"), tr("Check the dealer's hand"))
        case ReviewKind.UNCERTAIN_WAGER if not set(review.wagers) <= set(stakes):
            return Advice(
                tr("The spot was not seen clearly"), tr("Check the {wager} spot", wager=wager)
            )
        case ReviewKind.UNCERTAIN_WAGER:
            return Advice(tr("The chips are hard to count"), tr("Square the {wager}", wager=wager))
        case ReviewKind.UNCERTAIN_TOKE:
            cure = tr("Square the toke on {wager}", wager=wager)
            return Advice(tr("The chips are hard to count"), cure)
        case ReviewKind.HIDDEN_CHIPS:
            cure = tr("Set the {wager} stacks side by side", wager=wager)
            return Advice(tr("One stack could hide another"), cure)
        case ReviewKind.ON_THE_RING:
            cure = tr("Move the {wager} inside its ring", wager=wager)
            return Advice(tr("Chips stand on the ring"), cure)
        case ReviewKind.UNKNOWN_OBJECT:
            cure = tr("Check the {wager} spot", wager=wager)
            return Advice(tr("Something that is not a chip lies there"), cure)
        case ReviewKind.WAGER_NOT_SEEN:
            cure = tr("Enter the {wager}", wager=wager)
            return Advice(tr("No {wager} was seen", wager=wager), cure)
        case ReviewKind.NO_WAGER:
            return Advice(tr("No wager was seen"), tr("Enter the wager"))
        case ReviewKind.CAMERA_FAILED:
            return Advice(tr("The camera failed"), tr("Check the felt, and confirm"))
        case ReviewKind.WAGER_HELD:
            cure = tr("Supervisor: set the {wager}", wager=wager)
            return Advice(tr("The {wager} is the wrong size", wager=wager), cure)
        case ReviewKind.PAYOUT_CAP:
            return Advice(tr("The payout cap may apply"), tr("Turn over the other hands"))
        case ReviewKind.NOT_STORED:
            return Advice(tr("The result is not stored"), tr("Call the supervisor"))
        case _:
            return Advice(cure=str(review))


def describe_wager_problem(wager: WagerReport, rules: Rules) -> Advice:
    name = wager.zone.holds
    label, limit = get_wager_label(rules, name), rules.get_limit(name)
    match wager.problem:
        case WagerProblem.OVER_LIMIT:
            cure = tr("{wager}: maximum {amount}", wager=label, amount=format_number(limit.max))
            return Advice(tr("The wager is above the limit"), cure)
        case WagerProblem.UNDER_LIMIT:
            cure = tr("{wager}: minimum {amount}", wager=label, amount=format_number(limit.min))
            return Advice(tr("The wager is below the limit"), cure)
        case WagerProblem.MISSING_REQUIRED:
            cure = tr("Ask for the {wager}", wager=label)
            return Advice(tr("No {wager} was seen", wager=label), cure)
        case WagerProblem.UNKNOWN_OBJECT:
            kind = ReviewKind.UNKNOWN_OBJECT
        case WagerProblem.HIDDEN_CHIPS:
            kind = ReviewKind.HIDDEN_CHIPS
        case WagerProblem.ON_THE_RING:
            kind = ReviewKind.ON_THE_RING
        case _:
            kind = ReviewKind.UNCERTAIN_WAGER
    return describe_review(Review(kind, (name,)), rules, [name])


def _describe_payment(seat: SeatReport, rules: Rules) -> tuple[str, QColor | None]:
    match seat.payment:
        case Payment(PaymentStatus.PAID):
            return "✓ " + tr("Paid"), theme.SUCCESS
        case Payment(PaymentStatus.COLLECTED):
            return "✓ " + tr("Collected"), theme.MUTED
        case Payment(PaymentStatus.SHORT, difference):
            return tr("{amount} short", amount=format_currency(difference)), theme.ERROR
        case Payment(PaymentStatus.OVER, difference):
            return tr("{amount} over", amount=format_currency(difference)), theme.ERROR
        case Payment(PaymentStatus.NOT_COLLECTED) if seat.result and seat.result.payout:
            lost = (
                get_wager_label(rules, name) for name, gain in seat.result.net.items() if gain < 0
            )
            return tr("{wager} not collected", wager=", ".join(lost)), theme.WARNING
        case Payment(PaymentStatus.NOT_COLLECTED):
            return tr("Not collected"), theme.WARNING
        case Payment(PaymentStatus.UNKNOWN):
            return tr("Payment not counted"), theme.MUTED
    return "", None


def _format_refund(refund: Refund | None) -> str:
    parts = []
    if refund and refund.return_amount:
        parts.append(tr("return {amount}", amount=format_currency(refund.return_amount)))
    if refund and refund.recover_amount:
        parts.append(tr("recover {amount}", amount=format_currency(refund.recover_amount)))
    return capitalise_first(", ".join(parts)) or tr("No action")


def _format_total(result: SeatSettlement) -> str:
    if result.payout:
        return tr("Pay {amount}", amount=format_currency(result.payout))
    loss = -sum(gain for gain in result.net.values() if gain < 0)
    return tr("Take {amount}", amount=format_currency(loss)) if loss else ""


def _describe_bets(seat: SeatReport, rules: Rules) -> StatusMessage:
    stake = sum(wager.amount for wager in seat.wagers)
    is_uncertain = any(wager.amount and not wager.sure for wager in seat.wagers)
    total = format_currency(stake) + "?" * is_uncertain if stake else ""
    # An unsure reading comes first: it may be the cause of the other problems.
    if wager := min(filter(has_bet_problem, seat.wagers), key=lambda w: w.sure, default=None):
        advice = describe_wager_problem(wager, rules)
        return StatusMessage("? " + tr("CHECK"), total, advice=advice, outcome_colour=theme.WARNING)
    return StatusMessage(total=total)


def describe_seat(seat: SeatReport, report: RoundReport, rules: Rules) -> StatusMessage:
    """Only a sure result has its outcome's colour and no question mark."""
    if report.phase == Phase.BETTING:
        return _describe_bets(seat, rules)
    result, advice = (
        seat.result,
        describe_review(seat.review, rules, seat.seat.wagers) if seat.review else None,
    )
    is_collected = report.phase == Phase.OVER or (result and result.outcome == "fold")
    if advice and is_collected and seat.review and seat.review.kind in _STACK_REVIEW_KINDS:
        # The chips may have left the felt, so they cannot be squared.
        advice = replace(advice, cure=tr("Tap the amount, or confirm"))
    if report.void or seat.is_dead:
        word, total = tr("VOID") if report.void else tr("DEAD"), _format_refund(seat.refund)
        reason = tr("Every wager goes back to the player")
        if seat.sure or not seat.wagers:
            return StatusMessage(f"∅ {word}", total, reason, None, theme.NEUTRAL)
        return StatusMessage(f"? {word}", f"{total}?", reason, advice, theme.WARNING)
    if result and result.held:
        return StatusMessage("! " + tr("HELD"), advice=advice, outcome_colour=theme.WARNING)
    if result:
        outcome, total, is_sure = result.outcome, _format_total(result), seat.sure
        reason = capitalise_first(translate_text(result.reason))
    elif seat.winner and not seat.wagers:
        # The table reads no chips, so the hand's name replaces the amount.
        outcome, reason, is_sure = _OUTCOME_BY_WINNER[seat.winner], "", seat.cards_sure
        total = capitalise_first(translate_text(seat.hand.name))
    elif advice:
        return StatusMessage("? " + tr("CHECK"), advice=advice, outcome_colour=theme.WARNING)
    else:
        return StatusMessage()
    symbol, word, colour = describe_outcome(outcome)
    status = StatusMessage(f"{symbol} {word}", total, reason, None, colour)
    if is_sure:
        payment, payment_colour = _describe_payment(seat, rules)
        return replace(status, payment=payment, payment_colour=payment_colour)
    if outcome == "fold" and not advice:
        return replace(status, total="", reason=tr("Folded; turn the hand over if it is tucked"))
    return StatusMessage(f"? {word}", total and f"{total}?", reason, advice, theme.WARNING)
