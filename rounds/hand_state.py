"""The state of one hand, accumulated from its zone's readings during a round."""

from collections import Counter
from dataclasses import replace

from engine.cards import format_card
from engine.messages import Message
from rounds.alerts import ImageAlert
from rounds.draw_order import find_crosswise_cards, sort_by_arrival
from rounds.zone_status import CardCounts, count_cards, count_sure_cards, subtract_cards
from vision.geometry import Array
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation, ZoneReading

CARD_SWITCHED = "card_switched"
# The dealer may still be holding cards of a short hand, so it must be stationary this long.
SHORT_HAND_SETTLE_S = 0.4

Cards = tuple[CardObservation, ...]


def _format_cards(counts: CardCounts) -> str:
    return " ".join(format_card(name) for name in counts.elements() if name)


class HandState:
    """Once confirmed, by readings or by an entry, cards are never replaced by a reading."""

    def __init__(self, zone: ZoneKey, sizes: range, has_draws: bool) -> None:
        """With `has_draws`, the rules decide the hand's size; otherwise a player's discards do."""
        self.zone, self.sizes, self._has_draws = zone, sizes, has_draws
        self.cards: Cards = ()
        self.is_complete = False  # the zone holds no more cards than these
        self.is_entered = self.needs_spreading = self.has_face_down_card = False
        self.is_order_known = True
        self.has_conflict = False  # an alert stands, and only an entry can resolve it
        self.is_final = False  # its seat is being settled, so it may no longer grow
        self.alerts: list[ImageAlert] = []
        self.image: Array | None = None
        self._confirmed: Cards = ()
        self._overruled: CardCounts = Counter()  # read by the camera, and rejected by an entry
        self._conflicting: CardCounts = Counter()
        self._short_since_s: float | None = None

    @property
    def is_readable(self) -> bool:
        return len(self.cards) in self.sizes and all(card.card for card in self.cards)

    @property
    def is_confirmed(self) -> bool:
        is_known = self.is_readable and self.is_complete and self.is_order_known
        return is_known and all(card.sure for card in self.cards)

    @property
    def sure(self) -> bool:
        return self.is_confirmed and not self.has_conflict

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(card.card for card in self.cards if card.card)

    def apply_entry(self, cards: Cards, is_complete: bool) -> None:
        self._overruled |= count_cards(self.cards) | self._conflicting
        self.cards, self._confirmed = cards, ()
        self.is_complete = is_complete or len(cards) == self.sizes[-1] or self._has_draws
        self.is_entered = self.is_order_known = True
        self.needs_spreading = self.has_face_down_card = self.has_conflict = False
        self._short_since_s = None
        self._update_confirmed()

    def advance_time(self, time_s: float) -> bool:
        """Advance to `time_s`. Return True if that confirmed a short hand."""
        if self._short_since_s is None or time_s - self._short_since_s < SHORT_HAND_SETTLE_S:
            return False
        self.is_complete, self._short_since_s = True, None
        self._update_confirmed()
        return True

    def apply_reading(self, reading: ZoneReading | None, time_s: float) -> None:
        self._short_since_s = None
        if reading is None:
            return
        if not reading.cards:
            self.image = self.image if self.cards else reading.image
            return
        max_size, is_confident = self.sizes[-1], all(card.sure for card in reading.cards)
        if is_confident and len(reading.cards) > max_size:
            if count_cards(reading.cards) - self._get_expected_counts():
                detail = Message(
                    "{count} cards are showing; a hand has {size}",
                    count=len(reading.cards),
                    size=max_size,
                )
                self.flag_conflict("wrong_card_count", detail, reading)
            if not (self._confirmed or self.is_entered):
                self._accept_cards(reading.cards, reading, time_s)
        elif self._confirmed:
            self._compare_reading(reading, time_s)
        elif self.is_entered:
            # A reading may complete a partial entry, but never overrides an entered card.
            sizes = self.sizes if self._has_draws else [max_size]
            is_full = is_confident and len(reading.cards) in sizes
            if is_full and count_sure_cards(self.cards) <= count_cards(reading.cards):
                self._accept_cards(reading.cards, reading, time_s)
        elif self.is_other_hand(reading):
            self._flag_switch(reading)
        else:
            self._merge_reading(reading, time_s)

    def find_unexpected_cards(self, reading: ZoneReading) -> CardCounts:
        """Return the sure cards of `reading` that neither this hand nor an entry explains."""
        return count_sure_cards(reading.cards) - self._get_expected_counts()

    def is_other_hand(self, reading: ZoneReading, shared_card_limit: int = 0) -> bool:
        """Whether `reading` shows another hand, having at most `shared_card_limit` of its cards."""
        is_whole = self.is_confirmed or self._has_draws or len(self.cards) == self.sizes[-1]
        known = count_sure_cards(self.cards)
        shared_count = (known & count_cards(reading.cards)).total()
        return (
            self.is_readable
            and is_whole
            and shared_count <= min(shared_card_limit, known.total() - 1)
            and 2 * self.find_unexpected_cards(reading).total() >= len(reading.cards) > 0
        )

    def flag_conflict(self, kind: str, detail: str, reading: ZoneReading) -> None:
        """Raise an alert, and keep the hand unsure until an entry confirms it."""
        if not self.has_conflict:
            self.alerts.append(ImageAlert(kind, self.zone.seat, detail, self.image, reading.image))
        self.has_conflict = True
        self._conflicting |= count_cards(reading.cards)

    def retract_switch(self) -> None:
        """Withdraw a standing `card_switched` alert whose cards proved to be the next round's."""
        if self.has_conflict and self.alerts[-1].kind == CARD_SWITCHED:
            self.alerts.pop()
            self.has_conflict = False

    def _get_expected_counts(self) -> CardCounts:
        return count_cards(self.cards) | self._overruled

    def _flag_switch(self, reading: ZoneReading) -> None:
        unexpected, known = self.find_unexpected_cards(reading), count_cards(self.cards)
        detail = Message(
            "{new} is showing, which was not in {old}",
            new=_format_cards(unexpected),
            old=_format_cards(known),
        )
        self.flag_conflict(CARD_SWITCHED, detail, reading)

    def _score_cards(self, cards: Cards) -> tuple[int, int]:
        return sum(card.sure for card in cards), -abs(len(cards) - self.sizes[-1])

    def _merge_reading(self, reading: ZoneReading, time_s: float) -> None:
        """Keep the better of the unconfirmed hand and `reading`, or both if they agree."""
        observed, sure_counts = count_cards(reading.cards), count_sure_cards(self.cards)
        if observed == count_cards(self.cards):
            cards = tuple(
                replace(card, sure=True) if sure_counts[card.card] == observed[card.card] else card
                for card in reading.cards
            )
            self._accept_cards(cards, reading, time_s)
        elif self._score_cards(reading.cards) >= self._score_cards(self.cards):
            self._accept_cards(reading.cards, reading, time_s)

    def _compare_reading(self, reading: ZoneReading, time_s: float) -> None:
        """Keep confirmed cards through occlusion and removal. A short hand may gain cards."""
        confirmed = self._confirmed
        is_closed = self.is_final or (self.is_entered and not self._has_draws)
        free_count = 0 if is_closed else self.sizes[-1] - len(confirmed)
        new_cards = subtract_cards(reading.cards, count_cards(confirmed) | self._overruled)
        new_sure_count = count_sure_cards(new_cards).total()
        growth = len(reading.cards) - len(confirmed)
        is_partial = reading.needs_spreading or not reading.is_unobstructed
        if new_sure_count > (free_count if is_partial else min(free_count, max(growth, 0))):
            self._flag_switch(reading)
        elif not free_count or (growth > 0 and not new_cards):
            return
        elif 0 < growth <= free_count:
            # More new cards than `growth` means that a confirmed card is misread and unsure.
            added = sorted(new_cards, key=lambda card: not card.sure)[:growth]
            cards = (*confirmed, *added)
            is_same = count_cards(cards) == count_cards(self.cards)
            if is_same or self._score_cards(cards) >= self._score_cards(self.cards):
                self._accept_cards(cards, reading, time_s)
        elif growth > 0 or new_sure_count or reading.needs_spreading:
            self.is_complete, self.needs_spreading = False, True
        elif reading.face_down and not self._has_draws:
            self.is_complete, self.has_face_down_card = False, True
        elif not (self.is_confirmed or growth or new_cards or is_partial):
            # Without draws, the extra card that was seen may have been removed unread.
            is_restorable = self._has_draws or len(self.cards) == len(confirmed)
            if is_restorable:
                self._accept_cards(confirmed, reading, time_s)

    def _accept_cards(self, cards: Cards, reading: ZoneReading, time_s: float) -> None:
        self.cards = self._order_cards(cards, reading) if self._has_draws else cards
        self.needs_spreading, self.image = reading.needs_spreading, reading.image
        is_short = len(cards) < self.sizes[-1]
        self.has_face_down_card = is_short and reading.face_down and not self._has_draws
        self.is_complete = not reading.needs_spreading
        if is_short and self._has_draws:
            # A crosswise card is a drawn one, so an initial card has not been read.
            self.is_complete &= reading.is_unobstructed and not find_crosswise_cards(reading.cards)
        elif is_short:
            self.is_complete = False
            if len(cards) in self.sizes and reading.is_fully_explained and not reading.face_down:
                self._short_since_s = time_s
        self._update_confirmed()

    def _order_cards(self, cards: Cards, reading: ZoneReading) -> Cards:
        """A drawn card is the one that lies crosswise, or else the one that arrived last."""
        initial_count, ordered = self.sizes[0], sort_by_arrival(cards, self.cards)
        if len(cards) <= initial_count:
            self.is_order_known = True
        elif len(crosswise := find_crosswise_cards(reading.cards)) == 1:
            initial = subtract_cards(ordered, count_cards(crosswise))
            if len(initial) < len(ordered):
                self.is_order_known = True
                return *initial, *subtract_cards(ordered, count_cards(initial))
        else:
            has_same_start = count_cards(ordered[:initial_count]) == count_cards(
                self.cards[:initial_count]
            )
            was_known = (
                self.is_complete if len(self.cards) == initial_count else self.is_order_known
            )
            self.is_order_known = has_same_start and was_known
        return ordered

    def _update_confirmed(self) -> None:
        if self.is_confirmed:
            self._confirmed = self.cards
