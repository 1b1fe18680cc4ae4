"""The input events of a `TableSession`. The ledger stores them; replaying them resumes a round."""

from dataclasses import dataclass
from enum import StrEnum

from engine.round_json import Record
from rounds.entries import Entry
from vision.profile.schema import ZoneKey
from vision.zones.tracker import ZoneObservation


@dataclass(frozen=True)
class RoundOpened:
    """The zones' latest readings when a round opens, oldest first.

    Since then, `moving_zones` have had motion, and `blind_zones` have lost their camera. The cards
    in `dealt_zones` are this round's; any others are left over. `is_deal_observed` is whether the
    first of this round's cards was seen to arrive.
    """

    number: int
    observations: tuple[ZoneObservation, ...]
    moving_zones: tuple[ZoneKey, ...]
    blind_zones: tuple[ZoneKey, ...] = ()
    dealt_zones: tuple[ZoneKey, ...] = ()
    is_deal_observed: bool = False


@dataclass(frozen=True)
class TimerElapsed:
    """A timeout changed the round's state."""

    time_s: float


@dataclass(frozen=True)
class ObservationInterrupted:
    """See `TableSession.interrupt_observation`."""

    time_s: float
    zones: tuple[ZoneKey, ...] | None = None
    since_s: float | None = None
    is_brief: bool = False


class SystemReason(StrEnum):
    """Why the program itself made an entry. The values are stored."""

    FOOTAGE_ENDED = "Watching ended"


@dataclass(frozen=True)
class Authorization:
    """The dealer who made an entry, the supervisor who approved it, and the reason."""

    dealer: str | None = None
    supervisor: str | None = None
    reason: str = ""

    @property
    def is_automatic(self) -> bool:
        return not (self.dealer or self.supervisor) and self.reason in SystemReason

    def to_record(self) -> Record:
        return {"dealer": self.dealer, "supervisor": self.supervisor, "reason": self.reason}


@dataclass(frozen=True)
class EntryApplied:
    """`subject`, `old_value` and `new_value` describe the change for the audit log."""

    time_s: float
    number: int
    entry: Entry
    authorization: Authorization
    subject: str
    old_value: str
    new_value: str


RoundEvent = RoundOpened | ZoneObservation | TimerElapsed | ObservationInterrupted | EntryApplied
