"""Computes each seat's gains and losses from a round's cards and wagers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from engine.cards import find_excess_cards
from engine.messages import Message
from engine.money import allocate_proportionally, compute_winnings, format_amount
from engine.rules import Outcome, Rules


@dataclass(frozen=True)
class Seat:
    number: int
    cards: tuple[str, ...]
    wagers: dict[str, int]
    tokes: dict[str, int] = field(default_factory=dict)
    play_approved: bool = False  # a supervisor has set the amount of a Play of the wrong size


@dataclass(frozen=True)
class Alert:
    kind: str
    seat: int | None
    detail: str

    def to_record(self) -> dict[str, object]:
        return {"kind": self.kind, "seat": self.seat, "detail": self.detail}


@dataclass(frozen=True)
class SeatSettlement:
    """`net` is the player's gain per wager, in cents. A held seat has none yet.

    `commission` has already been deducted from `net`.
    """

    outcome: Outcome
    reason: str
    net: dict[str, int]
    toke_net: dict[str, int] = field(default_factory=dict)
    held: bool = False
    commission: dict[str, int] = field(default_factory=dict)

    @property
    def payout(self) -> int:
        return sum(gain for gain in self.net.values() if gain > 0)

    @property
    def toke_payout(self) -> int:
        return sum(gain for gain in self.toke_net.values() if gain > 0)


def has_played(rules: Rules, seat: Seat) -> bool:
    return rules.decision_wager is None or rules.decision_wager in seat.wagers


def _format_sizes(sizes: range) -> str:
    return f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else str(sizes[0])


def find_seat_error(rules: Rules, seat: Seat) -> str | None:
    """Return the reason why `seat` cannot be settled, or None."""
    if unknown := [wager for wager in (*seat.wagers, *seat.tokes) if wager not in rules.wagers]:
        return f"{unknown[0]!r} is not a wager of this game, which has {', '.join(rules.wagers)}"
    if not seat.wagers or (rules.required_wager and rules.required_wager not in seat.wagers):
        return f"there is no {rules.required_wager or 'wager'}"
    if unmatched_tokes := [wager for wager in seat.tokes if wager not in seat.wagers]:
        return f"the toke on {unmatched_tokes[0]} has no wager beside it"
    if len(seat.cards) not in rules.hand_sizes and (seat.cards or has_played(rules, seat)):
        return f"a hand has {_format_sizes(rules.hand_sizes)} cards, not {len(seat.cards)}"
    return None


def _get_hand_key(rules: Rules, cards: Sequence[str]) -> tuple[str, ...]:
    """Return a key that is equal for equal hands. Only the order of drawn cards matters."""
    initial_count = rules.hand_sizes[0] if rules.has_draws else len(cards)
    return *sorted(cards[:initial_count]), *cards[initial_count:]


def _find_procedure_error(rules: Rules, dealer: Sequence[str], cards: Sequence[str]) -> str | None:
    if not rules.has_draws:
        return None
    side = rules.get_next_draw(dealer, cards)
    return rules.find_draw_error(dealer, cards) or (side and rules.describe_missed_draw(side))


def find_round_errors(rules: Rules, dealer: Sequence[str], seats: Sequence[Seat]) -> Iterator[str]:
    """Yield each reason why the round is impossible under `rules`."""
    if len(dealer) not in rules.dealer_sizes:
        yield f"dealer: the dealer has {_format_sizes(rules.dealer_sizes)} cards, not {len(dealer)}"
    numbers = [seat.number for seat in seats]
    for seat in seats:
        if numbers.count(seat.number) > 1:
            yield f"seat {seat.number}: listed twice"
        if error := find_seat_error(rules, seat) or _find_procedure_error(
            rules, dealer, seat.cards
        ):
            yield f"seat {seat.number}: {error}"
    hand_keys = [_get_hand_key(rules, seat.cards) for seat in seats]
    for seat, key in zip(seats, hand_keys, strict=True):
        if rules.must_share_hand and key != hand_keys[0]:
            yield f"seat {seat.number}: all seats share one hand, but this one differs"
    hands = {"dealer": dealer} | {f"seat {seat.number}": seat.cards for seat in seats}
    if rules.may_share_hand and len(set(hand_keys)) == 1:
        hands = {"dealer": dealer, "the shared hand": seats[0].cards}
    for card in find_excess_cards((card for hand in hands.values() for card in hand), rules.decks):
        holders = " and ".join(name for name, hand in hands.items() if card in hand)
        yield f"{holders}: {card} appears more often than {rules.decks} deck(s) can hold"


def _has_play_mismatch(rules: Rules, seat: Seat) -> bool:
    amount = seat.wagers.get(rules.decision_wager or "")
    return amount is not None and amount != rules.get_decision_amount(seat.wagers)


def find_wager_alerts(rules: Rules, seat: Seat) -> Iterator[Alert]:
    for wager, amount in seat.wagers.items():
        limit = rules.get_limit(wager)
        if not limit.min <= amount <= limit.max:
            kind = "over_limit" if amount > limit.max else "under_limit"
            detail = Message(
                "{wager} is {amount}; the limits are {low} to {high}",
                wager=rules.get_wager_label(wager),
                amount=format_amount(amount),
                low=format_amount(limit.min),
                high=format_amount(limit.max),
            )
            yield Alert(kind, seat.number, detail)
    if rules.decision_wager and _has_play_mismatch(rules, seat):
        detail = Message(
            "{wager} is {amount}; the rules ask for {required}",
            wager=rules.get_wager_label(rules.decision_wager),
            amount=format_amount(seat.wagers[rules.decision_wager]),
            required=format_amount(rules.get_decision_amount(seat.wagers) or 0),
        )
        yield Alert("play_mismatch", seat.number, detail)


def _settle_seat(rules: Rules, dealer: Sequence[str], seat: Seat) -> SeatSettlement:
    evaluation = rules.evaluate_hand(dealer, seat.cards, has_played(rules, seat))
    if _has_play_mismatch(rules, seat) and not seat.play_approved:
        return SeatSettlement(evaluation.outcome, evaluation.reason, {}, held=True)
    net, toke_net = (
        {wager: compute_winnings(stake, evaluation.rates[wager]) for wager, stake in stakes.items()}
        for stakes in (seat.wagers, seat.tokes)
    )
    outcome = evaluation.outcome
    if rules.required_wager is None:
        # A seat that may back either side wins or loses by its wagers, not by the player's hand.
        total = sum(net.values())
        outcome = "win" if total > 0 else "lose" if total < 0 else "push"
    commission = {
        wager: compute_winnings(seat.wagers[wager], evaluation.rates[wager] + rate) - net[wager]
        for wager, rate in evaluation.commission_rates.items()
        if rate and wager in net
    }
    return SeatSettlement(outcome, evaluation.reason, net, toke_net, commission=commission)


def _adjust_payout(result: SeatSettlement, total: int) -> None:
    """Adjust the winning wagers of `result` in place so that they sum to `total`."""
    if total != result.payout:
        wins = {wager: gain for wager, gain in result.net.items() if gain > 0}
        if total > result.payout:
            wager, increase = max(wins, key=wins.__getitem__), total - result.payout
            result.net[wager] += increase
            if wager in result.commission:
                result.commission[wager] = max(result.commission[wager] - increase, 0)
        else:
            result.net.update(
                zip(wins, allocate_proportionally(total, list(wins.values())), strict=True)
            )


def settle_round(
    rules: Rules, dealer: Sequence[str], seats: Sequence[Seat]
) -> list[SeatSettlement]:
    """Settle a valid round, in the order of `seats`. The cap is applied before rounding."""
    results = [_settle_seat(rules, dealer, seat) for seat in seats]
    cap, chip = rules.payouts.cap, rules.payouts.round_up_to
    if cap and sum(claims := [result.payout for result in results]) > cap:
        for result, share in zip(results, allocate_proportionally(cap, claims), strict=True):
            _adjust_payout(result, share)
    if chip:
        for result in results:
            _adjust_payout(result, -(-result.payout // chip) * chip)
    return results


def settle_void_seat(seat: Seat, is_dead: bool = False) -> SeatSettlement:
    """Return the wagers of a void round or, with `is_dead`, of one dead hand."""
    reason = (
        Message("Dead hand: the wagers are returned")
        if is_dead
        else Message("Void: all wagers are returned")
    )
    return SeatSettlement(
        "push", reason, dict.fromkeys(seat.wagers, 0), dict.fromkeys(seat.tokes, 0)
    )


def cap_may_bind(rules: Rules, known: Sequence[SeatSettlement], unknown: Sequence[Seat]) -> bool:
    """Whether seats whose hands are still unknown could bring the round to its payout cap."""
    if not (rules.payouts.cap and unknown):
        return False
    max_rates = rules.get_max_rates()
    max_payout = sum(
        compute_winnings(stake, max_rates[wager])
        for seat in unknown
        for wager, stake in seat.wagers.items()
    )
    return max_payout + sum(result.payout for result in known) >= rules.payouts.cap
