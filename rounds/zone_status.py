"""What is currently observed in one zone, without the cards that belong to no current round."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from vision.readings import CardObservation, ZoneReading

CardCounts = Counter[str | None]


def count_cards(cards: Iterable[CardObservation]) -> CardCounts:
    return Counter(card.card for card in cards)


def count_sure_cards(cards: Iterable[CardObservation]) -> CardCounts:
    return count_cards(card for card in cards if card.sure)


def subtract_cards(
    cards: Iterable[CardObservation], counts: CardCounts
) -> tuple[CardObservation, ...]:
    remaining, kept = counts.copy(), []
    for card in cards:
        remaining[card.card] -= 1
        if remaining[card.card] < 0:
            kept.append(card)
    return tuple(kept)


def has_cards(reading: ZoneReading | None) -> bool:
    return reading is not None and bool(reading.cards or reading.face_down)


def is_conclusive(reading: ZoneReading) -> bool:
    """Whether `reading` is evidence of the zone's content, and not only of an occlusion."""
    return reading.is_unobstructed or any(card.sure for card in reading.cards)


@dataclass(frozen=True)
class Leftover:
    """Cards that lay in a zone before the deal: a hand that is cleared late, or a stray card."""

    cards: CardCounts = field(default_factory=Counter)
    face_down: bool = False

    def include_reading(self, reading: ZoneReading) -> Leftover:
        return Leftover(
            self.cards | count_cards(reading.cards), self.face_down or reading.face_down
        )

    def apply_reading(self, reading: ZoneReading) -> tuple[Leftover, ZoneReading]:
        """Return the part of the leftover that may remain, and `reading` without it."""
        if not (self.cards or self.face_down):
            return self, reading
        remaining, new_cards = self.cards, subtract_cards(reading.cards, self.cards)
        if not self.cards <= count_cards(reading.cards):
            if count_sure_cards(new_cards) or len(reading.cards) > self.cards.total():
                remaining, new_cards = Counter(), reading.cards  # another hand has replaced it
            else:
                new_cards = ()  # it is partly hidden, partly removed or misread
                if reading.is_unobstructed and not reading.cards:
                    remaining = Counter()
        is_back_gone = reading.is_unobstructed and not (reading.face_down or reading.cards)
        has_new_back = reading.face_down and (bool(new_cards) or not self.face_down)
        return (
            Leftover(remaining, self.face_down and not is_back_gone),
            replace(reading, cards=new_cards, face_down=has_new_back),
        )


@dataclass
class ZoneStatus:
    raw_reading: ZoneReading | None = None
    reading: ZoneReading | None = None  # `raw_reading` without `leftover`
    leftover: Leftover = field(default_factory=Leftover)
    is_visible: bool = False  # stationary and unobstructed now
    is_blind: bool = False  # its camera failed, and has delivered no reading of it since
    is_after_gap: bool = False  # it has had no conclusive reading since an interruption
    had_gap: bool = False  # it was interrupted in this round
    was_observed: bool = False  # it has had a conclusive reading since any interruption
    is_empty: bool = False  # its last conclusive reading had no cards
    was_dealt: bool = False  # it has held cards of this round
    was_visible_at_showdown: bool = False

    def apply_reading(self, reading: ZoneReading | None) -> None:
        """`reading` is None from when motion starts in the zone."""
        self.is_visible = reading is not None and reading.is_unobstructed
        if reading is None:
            return
        self.raw_reading, self.is_blind = reading, False
        self.leftover, self.reading = self.leftover.apply_reading(reading)
        if is_conclusive(reading):
            self.was_observed, self.is_after_gap = True, False
            self.is_empty = not has_cards(self.reading)

    def set_leftover(self, leftover: Leftover) -> None:
        assert self.raw_reading
        self.leftover, self.reading = leftover.apply_reading(self.raw_reading)
        self.is_empty = not has_cards(self.reading)

    def expire_evidence(self, is_brief: bool) -> None:
        self.is_visible = self.was_observed = self.is_empty = False
        self.is_after_gap = self.had_gap = True
        self.is_blind |= not is_brief
        self.leftover = Leftover(self.leftover.cards)  # one back cannot be told from another
