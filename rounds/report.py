"""The immutable report of a round: each seat's settlement, whether it is sure, and the alerts."""

from dataclasses import dataclass, field

from engine.money import format_decimal
from engine.procedure import Side, Winner
from engine.round_json import Record, build_round_record, build_seat_record
from engine.rules import Rules
from engine.settlement import Alert, Seat, SeatSettlement
from rounds.evidence import Phase
from rounds.review import Payment, Refund, Review, WagerProblem
from vision.geometry import Array
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation


@dataclass(frozen=True)
class HandReport:
    """`cards` are in display order; the first `scoring_card_count` form the hand called `name`."""

    zone: ZoneKey
    cards: tuple[CardObservation, ...]
    sizes: range
    scoring_card_count: int
    name: str
    is_readable: bool
    sure: bool
    needs_spreading: bool
    review: Review | None = None
    has_alert: bool = False  # a card alert stands, so only a supervisor may enter this hand

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(card.card for card in self.cards if card.card)


@dataclass(frozen=True)
class WagerReport:
    """`image` shows the spot as it was locked, or as it is while bets are open."""

    zone: ZoneKey
    amount: int
    sure: bool
    is_locked: bool
    toke: int = 0
    is_toke_sure: bool = True
    problem: WagerProblem | None = None
    image: Array | None = field(default=None, compare=False)


@dataclass(frozen=True)
class SeatReport:
    """`review` is set if the seat is unsure and the dealer can resolve it."""

    seat: Seat
    hand: HandReport
    wagers: tuple[WagerReport, ...]
    is_active: bool = False  # it takes part in the round, or may do so
    result: SeatSettlement | None = None
    sure: bool = False
    review: Review | None = None
    winner: Winner | None = None
    cards_sure: bool = False
    paid: int | None = None
    payment: Payment | None = None
    is_dead: bool = False
    refund: Refund | None = None

    @property
    def review_reason(self) -> str:
        return str(self.review or "")


@dataclass(frozen=True)
class RoundReport:
    number: int
    phase: Phase
    start_s: float
    end_s: float
    void: bool
    dealer: HandReport
    seats: tuple[SeatReport, ...]  # every seat of the table, in the round or not
    alerts: tuple[Alert, ...]
    has_draws: bool = False  # the order of a hand's cards matters
    next_draw: Side | None = None

    @property
    def active_seats(self) -> list[SeatReport]:
        return [seat for seat in self.seats if seat.is_active]

    @property
    def is_round(self) -> bool:
        """False for cards that are no deal, such as a new deck spread for inspection."""
        if any(seat.seat.wagers for seat in self.seats):
            return True
        hands = [self.dealer, *(seat.hand for seat in self.active_seats)]
        return (
            len(hands) > 1
            and all(len(hand.cards) <= hand.sizes[-1] for hand in hands)
            and any(hand.is_readable and len(hand.cards) > 1 for hand in hands)
        )

    def to_record(self, rules: Rules) -> Record:
        seats = [self._build_seat_record(rules, seat) for seat in self.active_seats]
        times = {
            "id": self.number,
            "start_s": round(self.start_s, 3),
            "end_s": round(self.end_s, 3),
        }
        return times | build_round_record(self.dealer.names, seats, self.alerts, self.void)

    def _build_seat_record(self, rules: Rules, seat: SeatReport) -> Record:
        record = build_seat_record(
            rules, seat.seat, seat.result, seat.sure, cards_sure=seat.cards_sure
        )
        record |= {
            "winner": seat.winner,
            "doubt": seat.review_reason,
            "paid": None if seat.paid is None else format_decimal(seat.paid),
        }
        if seat.is_dead:
            record["dead"] = True
        if seat.refund:
            record["refund"] = {
                "return": format_decimal(seat.refund.return_amount),
                "recover": format_decimal(seat.refund.recover_amount),
            }
        return record
