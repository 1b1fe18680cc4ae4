"""Names the winners of an inferred round, and writes it as a round record."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations, product

from engine.cards import find_excess_cards, format_card
from engine.messages import Message
from engine.procedure import Side, Winner
from engine.round_json import Record, build_round_record, build_seat_record
from engine.rules import Rules
from engine.settlement import Alert, Seat, find_seat_error, settle_round
from rounds.inferred.assembly import InferredRound, sort_clockwise
from rounds.inferred.hands import TrackedHand


@dataclass(frozen=True)
class HandResult:
    """`review_reason` is empty if the cards of this hand and of the dealer's are sure."""

    hand: TrackedHand
    cards: tuple[str, ...]
    dealer_cards: tuple[str, ...]
    winner: Winner | None
    review_reason: str


@dataclass(frozen=True)
class SeatAssignment:
    """A seat's hand, and its wagers in cents as estimated from the chips' colours."""

    number: int
    hand: TrackedHand | None
    wagers: Mapping[str, int] = field(default_factory=dict)


def _find_hand_problem(rules: Rules, hand: TrackedHand, side: Side, excess: Sequence[str]) -> str:
    reading, sizes = hand.reading, rules.dealer_sizes if side == "dealer" else rules.hand_sizes
    if len(reading.names) not in sizes:
        return Message("{count} of {size} cards", count=len(reading.names), size=sizes[-1])
    if hand.replaced or set(excess) & set(reading.names) or not all(reading.are_confident):
        return Message("Check the marked cards")
    if not reading.is_distinct:
        return Message("Move the hands apart")
    # Without a calibrated view, a discard cannot be told from a card that was not read.
    is_short = len(reading.names) < sizes[-1] and not rules.has_draws
    return Message("Are these all the cards?") if is_short else ""


def _order_draws(
    rules: Rules, dealer: tuple[str, ...], cards: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Cards that appeared together have no known order: prefer one that follows the rules."""
    orders = product(permutations(dealer), permutations(cards)) if rules.has_draws else ()
    return next((order for order in orders if rules.find_winner(*order)), (dealer, cards))


def _find_excess_cards(rules: Rules, round_: InferredRound) -> list[str]:
    return find_excess_cards((n for hand in round_.hands for n in hand.reading.names), rules.decks)


def judge_hand(rules: Rules, round_: InferredRound, hand: TrackedHand) -> HandResult:
    excess, dealer = _find_excess_cards(rules, round_), round_.dealer
    dealer_cards, cards = _order_draws(
        rules, dealer.reading.names if dealer else (), hand.reading.names
    )
    winner = rules.find_winner(dealer_cards, cards)
    reason = _find_hand_problem(rules, hand, "player", excess)
    if dealer is None:
        reason = reason or Message("The dealer's hand was not seen")
    elif _find_hand_problem(rules, dealer, "dealer", excess):
        reason = reason or Message("Check the dealer's hand")
    elif not round_.is_dealer_confident:
        reason = reason or Message("Which hand is the dealer's?")
    elif winner is None:
        side = rules.get_next_draw(dealer_cards, cards)
        error = rules.find_draw_error(dealer_cards, cards)
        reason = reason or error or rules.describe_missed_draw(side or "player")
    return HandResult(hand, cards, dealer_cards, winner, reason)


def number_seats(round_: InferredRound) -> list[SeatAssignment]:
    """Number the hands of one round from the dealer's left."""
    dealer_px = round_.dealer.reading.centre_px if round_.dealer else None
    order = sort_clockwise([hand.reading for hand in round_.players], dealer_px)
    return [SeatAssignment(n, round_.players[index]) for n, index in enumerate(order, 1)]


def _build_seat_record(rules: Rules, round_: InferredRound, assignment: SeatAssignment) -> Record:
    seat = Seat(assignment.number, (), dict(assignment.wagers))
    dealer_cards = round_.dealer.reading.names if round_.dealer else ()
    reason, winner = "The hand was not seen", None
    if assignment.hand:
        result = judge_hand(rules, round_, assignment.hand)
        seat, dealer_cards = replace(seat, cards=result.cards), result.dealer_cards
        reason, winner = result.review_reason, result.winner
    can_settle = winner and find_seat_error(rules, seat) is None
    settlement = settle_round(rules, dealer_cards, [seat])[0] if can_settle else None
    record = build_seat_record(
        rules, seat, settlement, False, dealer=dealer_cards, cards_sure=not reason
    )
    if winner and not settlement:
        outcome = rules.evaluate_hand(dealer_cards, seat.cards, True)
        record |= {"outcome": outcome.outcome, "reason": outcome.reason}
    # With no profile the chips' values are assumed, so no seat is ever `sure`.
    wager_reason = "Wagers are estimates" if seat.wagers else "Wagers were not read"
    return record | {"doubt": reason or wager_reason, "paid": None}


def build_inferred_record(
    rules: Rules, number: int, round_: InferredRound, seats: Sequence[SeatAssignment]
) -> Record:
    seat_numbers = {seat.hand: seat.number for seat in seats}
    alerts = [
        Alert(
            "card_switched",
            seat_numbers.get(hand),
            f"{' '.join(map(format_card, hand.replaced))} was replaced by another card",
        )
        for hand in round_.hands
        if hand.replaced
    ]
    dealer_cards = round_.dealer.reading.names if round_.dealer else ()
    if round_.players:
        dealer_cards = judge_hand(rules, round_, round_.players[0]).dealer_cards
    in_hands = Counter(name for hand in round_.hands for name in hand.reading.names)
    loose = Counter({name for hand in round_.fragments for name in hand.reading.names})
    records = [_build_seat_record(rules, round_, seat) for seat in seats]
    return (
        {"id": number, "start_s": round(round_.start_s, 3), "end_s": round(round_.end_s, 3)}
        | build_round_record(dealer_cards, records, alerts)
        | {"other_cards": sorted(loose - in_hands)}
    )
