"""Builds entries from the dealer's input, describes them, and finds the approval each needs."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from engine.money import format_amount
from rounds.entries import (
    Entry,
    HandEntered,
    HandKilled,
    PayoutApproved,
    RoundEnded,
    RoundStarted,
    RoundVoided,
    TokeEntered,
    WagerEntered,
)
from rounds.report import HandReport, RoundReport, SeatReport, WagerReport
from rounds.review import Review, ReviewKind
from rounds.zone_status import count_cards, count_sure_cards
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation


class Approval(StrEnum):
    """What a supervisor is asked to allow. Each value is the English text."""

    MANUAL_ENTRY = "Start manual entry"
    VOID_ROUND = "Void the round"
    RESTORE_ROUND = "Restore the round"
    KILL_HAND = "Declare {subject} dead"
    RESTORE_HAND = "Restore {subject}"
    LARGE_PAYOUT = "Sign for {old_value}: {subject}"
    SET_WAGER = "Set {subject}"
    OVERRIDE = "Override {subject}"
    CARD_ALERT = "Resolve the alert on {subject}"


@dataclass(frozen=True)
class RequiredApproval:
    """`subject`, `old_value` and `new_value` are those of `describe_entry`."""

    kind: Approval
    entry: Entry
    subject: str
    old_value: str
    new_value: str

    def __str__(self) -> str:
        return self.kind.format(subject=self.subject, old_value=self.old_value)


def set_card(hand: HandReport, card_position: int, card: str | None) -> HandEntered:
    """Replace the card at `card_position`, or append past the last. None deletes the card."""
    cards = list(hand.cards)
    cards[card_position : card_position + 1] = [CardObservation(card, sure=True)] if card else []
    return HandEntered(
        hand.zone, tuple(cards), is_complete=hand.sure and len(cards) == len(hand.cards)
    )


def confirm_hand(hand: HandReport) -> HandEntered:
    return HandEntered(
        hand.zone, tuple(replace(card, sure=True) for card in hand.cards), is_complete=True
    )


def set_drawn_card(hand: HandReport, card_position: int) -> HandEntered:
    """Confirm `hand`, with the card at `card_position` as the one that was drawn last."""
    cards = list(hand.cards)
    cards.append(cards.pop(card_position))
    return confirm_hand(replace(hand, cards=tuple(cards)))


def confirm_seat(seat: SeatReport) -> list[Entry]:
    """Confirm the displayed estimates. A hand with missing cards cannot be confirmed."""
    is_dismissed = seat.review is not None and not seat.seat.wagers
    entries: list[Entry] = [
        WagerEntered(wager.zone, wager.amount)
        for wager in seat.wagers
        if is_dismissed or (wager.is_locked and not wager.sure)
    ]
    entries += (
        TokeEntered(w.zone, w.toke) for w in seat.wagers if w.is_locked and not w.is_toke_sure
    )
    is_mucked = seat.result and seat.review == Review(ReviewKind.HAND_NOT_SEEN)
    if is_mucked or (seat.hand.is_readable and not seat.hand.sure):
        entries.append(confirm_hand(seat.hand))
    return entries


def list_likely_amounts(
    wager: WagerReport, chips: Iterable[int], required_amount: int | None
) -> list[int]:
    """Candidate amounts: the estimate, `required_amount`, then miscounts by one of `chips`."""
    miscounts = (wager.amount + sign * chip for chip in sorted(chips) for sign in (1, -1))
    amounts = dict.fromkeys(
        [wager.amount, *([required_amount] if required_amount else []), *miscounts, 0]
    )
    return [amount for amount in amounts if amount >= 0][:4]


def _find_hand(report: RoundReport, zone: ZoneKey) -> HandReport:
    return next(h for h in (report.dealer, *(s.hand for s in report.seats)) if h.zone == zone)


def _find_wager(report: RoundReport, zone: ZoneKey) -> WagerReport:
    return next(wager for seat in report.seats for wager in seat.wagers if wager.zone == zone)


def _format_cards(cards: Iterable[CardObservation]) -> str:
    return " ".join((c.card or "joker") + "?" * (not c.sure) for c in cards) or "no cards"


def describe_entry(report: RoundReport, entry: Entry) -> tuple[str, str, str]:
    """Return the subject, old value and new value. A question mark marks an unsure value."""
    match entry:
        case HandEntered(zone, cards):
            return str(zone), _format_cards(_find_hand(report, zone).cards), _format_cards(cards)
        case WagerEntered(zone, amount):
            old = _find_wager(report, zone)
            return (
                str(zone),
                format_amount(old.amount) + "?" * (not old.sure),
                format_amount(amount),
            )
        case TokeEntered(zone, amount):
            old = _find_wager(report, zone)
            old_value = format_amount(old.toke) + "?" * (not old.is_toke_sure)
            return f"{zone} toke", old_value, format_amount(amount)
        case HandKilled(seat, is_dead):
            was_dead = any(each.is_dead for each in report.seats if each.seat.number == seat)
            return (
                f"seat {seat} hand",
                "dead" if was_dead else "live",
                "dead" if is_dead else "live",
            )
        case PayoutApproved(seat, payout):
            return f"seat {seat} payout", format_amount(payout), "signed"
        case RoundVoided(void):
            return "round", "void" if report.void else "standing", "void" if void else "standing"
        case RoundStarted():
            return "round", report.phase.value, "begun by hand"
        case RoundEnded():
            return "round", report.phase.value, "ended"


def find_required_approval(
    report: RoundReport, entry: Entry, is_manual: bool, manual_zones: Collection[ZoneKey]
) -> RequiredApproval | None:
    """Return the supervisor approval that `entry` requires, or None.

    If `is_manual`, the dealer may fill empty hands and change `manual_zones` without approval.
    """
    kind = _find_approval_kind(report, entry, is_manual, manual_zones)
    return RequiredApproval(kind, entry, *describe_entry(report, entry)) if kind else None


def _find_approval_kind(
    report: RoundReport, entry: Entry, is_manual: bool, manual_zones: Collection[ZoneKey]
) -> Approval | None:
    kind = None
    match entry:
        case RoundVoided(is_void):
            kind = Approval.VOID_ROUND if is_void else Approval.RESTORE_ROUND
        case HandKilled(_, is_dead):
            kind = Approval.KILL_HAND if is_dead else Approval.RESTORE_HAND
        case PayoutApproved():
            kind = Approval.LARGE_PAYOUT
        case RoundStarted() if not is_manual:
            kind = Approval.MANUAL_ENTRY
        case WagerEntered(is_approved=True):
            kind = Approval.SET_WAGER
        case HandEntered(zone) if _find_hand(report, zone).has_alert and zone not in manual_zones:
            kind = Approval.CARD_ALERT
        case HandEntered(zone) | WagerEntered(zone) | TokeEntered(zone) if (
            is_manual and zone in manual_zones
        ):
            pass
        case WagerEntered(zone, amount):
            old = _find_wager(report, zone)
            kind = Approval.OVERRIDE if old.sure and amount != old.amount else None
        case TokeEntered(zone, amount):
            old = _find_wager(report, zone)
            kind = (
                Approval.OVERRIDE if old.sure and old.is_toke_sure and amount != old.toke else None
            )
        case HandEntered(zone, cards):
            hand = _find_hand(report, zone)
            removed_cards = count_sure_cards(hand.cards) - count_cards(cards)
            is_reordered = (
                hand.sure
                and not removed_cards
                and report.has_draws
                and (hand.names != tuple(card.card for card in cards))
            )
            is_extended = hand.sure and len(cards) > len(hand.cards)
            if removed_cards or (
                (is_extended or is_reordered) and not _is_due(report, zone, cards)
            ):
                kind = Approval.OVERRIDE
            elif cards and not (hand.cards or is_manual):
                kind = Approval.MANUAL_ENTRY
    return kind


def _is_due(report: RoundReport, zone: ZoneKey, cards: Sequence[CardObservation]) -> bool:
    """Whether `cards` only add the card that the drawing rules call for."""
    side, hand = "dealer" if zone == report.dealer.zone else "player", _find_hand(report, zone)
    return report.next_draw == side and tuple(card.card for card in cards[:-1]) == hand.names
