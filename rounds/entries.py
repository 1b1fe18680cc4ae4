"""Manual entries. A round's state is computed from these and from `ZoneObservation` events."""

from dataclasses import dataclass

from vision.profile.schema import ZoneKey
from vision.readings import CardObservation


@dataclass(frozen=True)
class HandEntered:
    """A hand as the dealer entered it. `is_complete` confirms that it has no further cards."""

    zone: ZoneKey
    cards: tuple[CardObservation, ...]
    is_complete: bool


@dataclass(frozen=True)
class WagerEntered:
    """`is_approved` releases a seat that is held because this wager has an invalid amount."""

    zone: ZoneKey
    amount: int
    is_approved: bool = False


@dataclass(frozen=True)
class TokeEntered:
    zone: ZoneKey
    amount: int


@dataclass(frozen=True)
class HandKilled:
    """A supervisor declares one seat's hand dead, which returns its wagers, or restores it."""

    seat: int
    is_dead: bool = True


@dataclass(frozen=True)
class RoundVoided:
    void: bool = True


@dataclass(frozen=True)
class RoundEnded:
    """The dealer ends a round whose end the cameras did not detect."""


@dataclass(frozen=True)
class RoundStarted:
    """The dealer starts a round that the cameras cannot see."""


@dataclass(frozen=True)
class PayoutApproved:
    """A supervisor approves a seat's large payout."""

    seat: int
    payout: int


Entry = (
    HandEntered
    | WagerEntered
    | TokeEntered
    | HandKilled
    | RoundVoided
    | RoundEnded
    | RoundStarted
    | PayoutApproved
)
