"""Why a seat, hand or wager is unsure, as enums that a screen can translate."""

from dataclasses import dataclass
from enum import Enum, auto


class ReviewKind(Enum):
    """Each value is the English instruction that is shown and stored as a seat's `doubt`."""

    TOO_MANY_CARDS = "Too many cards"
    JOKER = "A joker is showing"
    SPREAD_CARDS = "Spread the cards"
    FACE_DOWN_CARD = "Turn over the face-down card"
    UNCERTAIN_CARDS = "Check the marked cards"
    INCOMPLETE_HAND = "Are these all the cards?"
    UNKNOWN_DRAW_ORDER = "Which card was drawn last?"
    CARD_ALERT = "Supervisor: check the cards"
    HAND_NOT_SEEN = "The hand was not seen"
    DEALER_HAND = "Check the dealer's hand"
    UNCERTAIN_WAGER = "Check {wagers}"
    UNCERTAIN_TOKE = "Check the toke on {wagers}"
    HIDDEN_CHIPS = "Look behind {wagers}"
    ON_THE_RING = "Move {wagers} inside its ring"
    UNKNOWN_OBJECT = "Check the object on {wagers}"
    WAGER_NOT_SEEN = "No {wagers} was seen"
    NO_WAGER = "No wager was seen"
    CAMERA_FAILED = "The camera failed: check the seat"
    WAGER_HELD = "Supervisor: set the {wagers}"
    PAYOUT_CAP = "Wait: the payout cap may apply"
    NOT_STORED = "Not stored"


@dataclass(frozen=True)
class Review:
    """`wagers` has the names of the wagers that `kind` refers to."""

    kind: ReviewKind
    wagers: tuple[str, ...] = ()

    def __str__(self) -> str:
        names = (wager.replace("_", " ").capitalize() for wager in self.wagers)
        return self.kind.value.format(wagers=", ".join(names))


class WagerProblem(Enum):
    """What is wrong with one wager, also while bets are open."""

    UNKNOWN_OBJECT = auto()
    HIDDEN_CHIPS = auto()
    ON_THE_RING = auto()
    UNCERTAIN = auto()
    NOT_SEEN = auto()  # the hand was played, but its decision wager is not on its spot
    OVER_LIMIT = auto()
    UNDER_LIMIT = auto()
    MISSING_REQUIRED = auto()  # set on the required wager of a seat that has only side bets


class PaymentStatus(Enum):
    PENDING = auto()  # nothing has been paid yet
    PAID = auto()
    SHORT = auto()
    OVER = auto()
    NOT_COLLECTED = auto()  # a losing wager is still on its spot
    COLLECTED = auto()  # nothing is due, and no losing wager remains
    UNKNOWN = auto()  # the chips could not be counted


@dataclass(frozen=True)
class Payment:
    """`difference` is the positive amount in cents by which the payment is SHORT or OVER."""

    status: PaymentStatus
    difference: int = 0


@dataclass(frozen=True)
class Refund:
    """What undoes a seat's settlement, in cents: collected wagers, and winnings already paid."""

    return_amount: int
    recover_amount: int
