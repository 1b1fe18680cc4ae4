"""Translated names of the things that a game supplies: wagers, hands and prompts."""

from engine.procedure import WRONG_DRAW, Side
from engine.rules import Rules
from rounds.evidence import Phase
from rounds.report import HandReport, RoundReport
from rounds.table_config import DEALER_ZONE
from vision.profile.schema import ZoneKey
from widgets.localisation import format_number, tr, translate_text


def get_wager_label(rules: Rules, wager: str) -> str:
    return translate_text(rules.get_wager_label(wager))


def get_side(hand: HandReport) -> Side:
    return "dealer" if hand.zone == DEALER_ZONE else "player"


def get_zone_label(rules: Rules, zone: ZoneKey) -> str:
    if not zone.seat:
        return translate_text(rules.get_hand_label("dealer" if zone == DEALER_ZONE else "player"))
    if zone.for_cards:
        return tr("Seat {seat}", seat=zone.seat)
    return tr("Seat {seat}, {wager}", seat=zone.seat, wager=get_wager_label(rules, zone.holds))


def get_hand_name(hand: HandReport) -> str:
    return translate_text(hand.name) + "?" * bool(hand.name and not hand.sure)


def get_draw_instruction(report: RoundReport, rules: Rules) -> str:
    """Return what the drawing rules require now, or an empty string."""
    if report.void:
        return ""
    hands = report.dealer, report.seats[0].hand
    has_alert = any(alert.kind == WRONG_DRAW for alert in report.alerts)
    if has_alert and any(hand.review for hand in hands):
        return tr("Wrong draw: do not pay")
    # The first cards are dealt without an instruction.
    if not report.next_draw or any(len(hand.cards) < hand.sizes[0] for hand in hands):
        return ""
    text = tr("{hand} draws", hand=translate_text(rules.get_hand_label(report.next_draw)))
    return text + "?" * (not are_cards_sure(report))


def are_cards_sure(report: RoundReport) -> bool:
    """Return whether every card of the dealer's hand and of the shared hand is sure."""
    hands = report.dealer, report.seats[0].hand
    return all(not hand.review and all(card.sure for card in hand.cards) for hand in hands)


def get_prompt(report: RoundReport, rules: Rules) -> str:
    """Return the instruction for the round's current phase."""
    is_decided = any(seat.winner and not seat.hand.zone.seat for seat in report.seats)
    if is_decided and report.phase == Phase.SHOWDOWN:
        return tr("Settle the wagers")
    return get_draw_instruction(report, rules) or translate_text(
        rules.get_prompt(report.phase.value)
    )


def format_range(minimum: int, maximum: int) -> str:
    return tr(
        "{minimum} to {maximum}", minimum=format_number(minimum), maximum=format_number(maximum)
    )
