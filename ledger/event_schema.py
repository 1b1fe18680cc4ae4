"""The stored JSON form of round events.

The field names of these models are the ledger's keys: never rename one. A field that has a default
is omitted at that default, so a new key needs one.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Discriminator, PlainSerializer, Tag, TypeAdapter

from ledger.chain import Body
from vision.profile.schema import ZoneKey

_Seconds = Annotated[float, PlainSerializer(lambda time_s: round(time_s, 6))]
Outline = list[list[int]] | None
_Probability = float | None  # that the reading is exact


class StoredCard(BaseModel):
    card: str | None
    sure: bool
    outline: Outline
    p: _Probability = None
    angle: float | None = None


class StoredUncertainCard(StoredCard):
    likeliest: tuple[str, ...]
    crop: str | None


StoredCards = tuple[StoredUncertainCard | StoredCard, ...]


class StoredStack(BaseModel):
    chips: tuple[str, ...]
    sure: bool
    outline: Outline
    may_hide: bool = False
    likely: bool = False
    on_the_line: bool = False
    p: _Probability = None


class StoredMotion(BaseModel):
    moved: ZoneKey
    t: _Seconds


class StoredReading(BaseModel):
    seen: ZoneKey
    t: _Seconds
    cards: StoredCards = ()
    stacks: tuple[StoredStack, ...] = ()
    tokes: tuple[StoredStack, ...] = ()
    picture: str | None = None
    face_down: bool = False
    needs_spreading: bool = False
    clear: bool = True
    accounted: bool = False
    unknown: tuple[Outline, ...] = ()
    stray_cards: StoredCards = ()
    stray_stacks: tuple[StoredStack, ...] = ()


class StoredOpening(BaseModel):
    opened: int
    felt: tuple[StoredReading | StoredMotion, ...]
    moving: tuple[ZoneKey, ...]
    blind: tuple[ZoneKey, ...] = ()
    dealt: tuple[ZoneKey, ...] = ()
    deal_seen: bool = False


class StoredTimer(BaseModel):
    waited: Literal[True]
    t: _Seconds


class StoredInterruption(BaseModel):
    interrupted: Literal[True]
    t: _Seconds
    zones: tuple[ZoneKey, ...] | None = None
    since: _Seconds | None = None
    brief: bool = False


class StoredHand(BaseModel):
    zone: ZoneKey
    cards: StoredCards
    whole: bool


class StoredWager(BaseModel):
    zone: ZoneKey
    amount: int
    approved: bool


class StoredToke(BaseModel):
    zone: ZoneKey
    toke: int


class StoredDeadHand(BaseModel):
    seat: int
    dead: bool


class StoredVoid(BaseModel):
    void: bool


class StoredApproval(BaseModel):
    seat: int
    payout: int


class NoValues(BaseModel, extra="forbid"):
    pass


EntryKind = Literal["hand", "wager", "toke", "dead", "void", "sign", "begin", "end"]
EntryValues = (
    StoredHand | StoredWager | StoredToke | StoredDeadHand | StoredVoid | StoredApproval | NoValues
)


class StoredEntry(BaseModel):
    entered: EntryKind
    t: _Seconds
    number: int
    values: EntryValues
    what: str
    old: str
    new: str
    dealer: str | None
    supervisor: str | None
    reason: str


def _get_event_tag(body: Body) -> str | None:
    """The type of a stored event is the one of these keys that it has."""
    tags = "moved", "seen", "opened", "waited", "interrupted", "entered"
    return next((tag for tag in tags if tag in body), None)


StoredEvent = (
    Annotated[StoredMotion, Tag("moved")]
    | Annotated[StoredReading, Tag("seen")]
    | Annotated[StoredOpening, Tag("opened")]
    | Annotated[StoredTimer, Tag("waited")]
    | Annotated[StoredInterruption, Tag("interrupted")]
    | Annotated[StoredEntry, Tag("entered")]
)
EVENT_ADAPTER: TypeAdapter[StoredEvent] = TypeAdapter(
    Annotated[StoredEvent, Discriminator(_get_event_tag)]
)
