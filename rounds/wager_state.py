"""The state of one wager: it tracks its spot's readings until it is locked."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import Enum, auto

from engine.messages import Message
from engine.money import format_amount
from rounds.alerts import ImageAlert
from vision.profile.schema import ZoneKey
from vision.readings import StackObservation, ZoneReading


def sum_chip_values(stacks: Iterable[StackObservation], chip_values: Mapping[str, int]) -> int:
    return sum(chip_values[colour] for stack in stacks for colour in stack.chips)


def count_chips(stacks: Iterable[StackObservation]) -> int:
    return sum(len(stack.chips) for stack in stacks)


def _is_confident(reading: ZoneReading) -> bool:
    return reading.is_unobstructed and all(stack.sure for stack in reading.stacks)


def _is_probable(reading: ZoneReading) -> bool:
    return reading.is_unobstructed and all(
        stack.is_probable and not stack.is_on_boundary for stack in reading.stacks
    )


def _is_probable_repeat(reading: ZoneReading, earlier: ZoneReading) -> bool:
    """Whether `reading` very probably shows the chips that `earlier` surely showed."""
    chips, earlier_chips = (
        [[stack.chips for stack in stacks] for stacks in (each.stacks, each.tokes)]
        for each in (reading, earlier)
    )
    is_probable = _is_probable(reading) and all(stack.is_probable for stack in reading.tokes)
    return is_probable and chips == earlier_chips and not earlier.is_uncertain


class Visibility(Enum):
    """When the current amount was unobstructed, relative to the time that the wager locked."""

    NOT_BEFORE = auto()
    ONLY_BEFORE = auto()
    THROUGHOUT = auto()


class ChangePolicy(Enum):
    """How a locked wager treats a reading of another amount."""

    IGNORE = auto()  # its seat is being settled, or is finished
    DEFER = auto()  # it is not yet known whether the round is in progress
    REVIEW = auto()  # bets may have been open, so the wager becomes unsure
    ALERT = auto()
    ALERT_UNLESS_REMOVED = auto()  # the dealer may collect the whole wager


class WagerState:
    def __init__(self, zone: ZoneKey, label: str, chip_values: Mapping[str, int]) -> None:
        self.zone, self.label, self._chip_values = zone, label, chip_values
        self.amount = self.toke = 0
        self.reading = ZoneReading()  # as it was locked
        self.is_locked = self.is_entered = self.is_approved = False
        self.is_toke_sure = True
        self.is_cleared = False  # seen empty since it locked
        self.is_expired = False  # its camera failed, and it has not been confirmed since
        self.is_unread = True  # it has had no unobstructed reading since it locked
        self.has_unknown_object = False
        self.alerts: list[ImageAlert] = []
        self.changed_reading: ZoneReading | None = None  # the cause of the first alert
        self._is_amount_sure = self._is_toke_entered = False
        self._visibility = Visibility.NOT_BEFORE
        self._locked_s = 0.0

    @property
    def sure(self) -> bool:
        return self._is_amount_sure and not self.is_expired

    @property
    def is_lock_observed(self) -> bool:
        """Whether `amount`, sure or not, was read unobstructed when the wager locked."""
        return self._visibility == Visibility.THROUGHOUT and not self.is_expired

    @property
    def is_probable(self) -> bool:
        """Whether the wager is locked and `amount` is very probably correct."""
        return self.is_locked and self.is_lock_observed and _is_probable(self.reading)

    @property
    def adjacent_amount(self) -> int:
        """The chips beside an empty spot: a misplaced wager, or no wager at all."""
        return 0 if self.amount or self.is_entered else self.toke

    def apply_entry(self, amount: int, is_approved: bool) -> None:
        if amount and self.adjacent_amount:
            self.toke, self.is_toke_sure = 0, True
        self.amount, self.is_approved = amount, is_approved
        self._is_amount_sure = self.is_entered = True
        self.is_expired = self.is_unread = self.has_unknown_object = False

    def apply_toke_entry(self, amount: int) -> None:
        self.toke, self.is_toke_sure, self._is_toke_entered = amount, True, True

    def lock_amount(self, time_s: float, is_lock_observed: bool) -> None:
        """`is_lock_observed` is False if observation started after the wager had locked."""
        if not self.is_locked:
            self.is_locked, self._locked_s = True, time_s
            if not is_lock_observed:
                self._visibility = Visibility.NOT_BEFORE
            self._is_amount_sure = self.is_entered or (self.sure and self.is_lock_observed)

    def expire_evidence(self, since_s: float, is_settled: bool) -> None:
        """The spot is unobserved from `since_s`. A wager that `is_settled` stays sure."""
        if self.is_entered:
            return
        if not self.is_locked or self._locked_s > since_s:
            self.mark_uncertain()
            self.is_unread = True
        elif not is_settled:
            self.is_expired = True

    def mark_uncertain(self) -> None:
        self._is_amount_sure, self._visibility = self.is_entered, Visibility.NOT_BEFORE

    def retract_removal(self, reading: ZoneReading) -> None:
        """Undo `is_cleared` and its alert if `reading` shows the same wager back on its spot."""
        amount = sum_chip_values(reading.stacks, self._chip_values)
        if self.is_cleared and amount == self.amount and _is_probable(reading):
            self.is_cleared = False
            if self.changed_reading and not self.changed_reading.stacks:
                self.alerts, self.changed_reading = [], None

    def discard_amount(self) -> None:
        """Forget a reading that predates this round."""
        self.amount, self.toke, self.reading = 0, 0, ZoneReading()

    def is_replaced(self, reading: ZoneReading) -> bool:
        """Whether `reading` surely shows another wager than the one that was locked."""
        amount = sum_chip_values(reading.stacks, self._chip_values)
        is_certain = self.is_locked and self._is_amount_sure and _is_confident(reading)
        return is_certain and amount not in (0, self.amount, self._get_read_amount())

    def apply_reading(
        self, reading: ZoneReading | None, policy: ChangePolicy, is_same_round: bool = True
    ) -> None:
        """`is_same_round` is False while a new round may have begun during an interruption."""
        if not self.is_locked:
            self._track_reading(reading)
        elif reading is not None:
            self._check_reading(reading, policy, is_same_round)

    def _get_read_amount(self) -> int:
        return sum_chip_values(self.reading.stacks, self._chip_values)

    def _track_reading(self, reading: ZoneReading | None) -> None:
        if self.is_lock_observed:
            self._visibility = Visibility.ONLY_BEFORE
        if reading is None:
            self.is_unread = True
            return
        amount = sum_chip_values(reading.stacks, self._chip_values)
        self.is_unread = not reading.is_unobstructed
        if self.is_entered and amount == self._get_read_amount():
            return
        if self._is_amount_sure and _is_probable_repeat(reading, self.reading):
            reading = replace(reading, stacks=self.reading.stacks, tokes=self.reading.tokes)
        if reading.unknown_objects or reading.is_unobstructed:
            self.has_unknown_object = bool(reading.unknown_objects)
        if reading.is_unobstructed or amount > self.amount or reading.unknown_objects:
            self._is_toke_entered &= reading.tokes == self.reading.tokes
            self._accept_reading(reading)
            self._is_amount_sure, self.is_entered = _is_confident(reading), False
            is_visible = reading.is_unobstructed
            self._visibility = Visibility.THROUGHOUT if is_visible else Visibility.NOT_BEFORE

    def _accept_reading(self, reading: ZoneReading) -> None:
        self.amount, self.reading = sum_chip_values(reading.stacks, self._chip_values), reading
        self._accept_toke(reading)

    def _accept_toke(self, reading: ZoneReading) -> None:
        if not self._is_toke_entered:
            self.toke = sum_chip_values(reading.tokes, self._chip_values)
            self.is_toke_sure = all(stack.sure for stack in reading.tokes)

    def _check_reading(
        self, reading: ZoneReading, policy: ChangePolicy, is_same_round: bool
    ) -> None:
        amount = sum_chip_values(reading.stacks, self._chip_values)
        is_confident = _is_confident(reading)
        self.is_cleared |= is_confident and not amount
        if self.is_expired:
            if not is_same_round:
                return
            if amount == self.amount and reading.is_unobstructed:
                self.is_expired = False
        is_unknown = self.is_unread and not (self.amount or self._is_amount_sure or self.is_cleared)
        if amount and is_unknown:
            self._replace_amount(reading)  # it was hidden when it locked, and must not be dropped
        if policy in (ChangePolicy.IGNORE, ChangePolicy.DEFER):
            # The dealer may have squared an unsure stack. Other chips beside it may be its payout.
            is_same = (amount, sum_chip_values(reading.tokes, self._chip_values)) == (
                self.amount,
                self.toke,
            )
            is_collected = policy == ChangePolicy.IGNORE and self.is_cleared
            if not is_same or is_collected:
                return
        self.is_unread &= not reading.is_unobstructed
        if amount != self.amount and policy == ChangePolicy.REVIEW:
            # A wager that is gone may have been collected, so its amount remains the best guess.
            if amount:
                self._replace_amount(reading)
            else:
                self.mark_uncertain()
        elif amount != self.amount and self._has_changed(reading, amount):
            if amount or policy == ChangePolicy.ALERT:
                self._flag_change(amount, reading)
        elif amount == self.amount:
            self._confirm_amount(reading)
        elif amount and not self._is_amount_sure and (is_confident or not self.amount):
            self._replace_amount(reading)
        self.has_unknown_object |= bool(reading.unknown_objects) and not self._is_amount_sure

    def _confirm_amount(self, reading: ZoneReading) -> None:
        """The wager was occluded or uncertain when it locked, but is the same before and after."""
        if reading.is_unobstructed and not (self._is_amount_sure and self.is_toke_sure):
            self._accept_toke(reading)
        if not self._is_amount_sure:
            self.reading = reading
            if reading.is_unobstructed and self._visibility != Visibility.NOT_BEFORE:
                self._is_amount_sure = _is_confident(reading)
                self._visibility = Visibility.THROUGHOUT

    def _replace_amount(self, reading: ZoneReading) -> None:
        if not self.is_entered:
            self._accept_reading(reading)
            self.mark_uncertain()
            self.is_expired = self.is_cleared = False

    def _has_changed(self, reading: ZoneReading, amount: int) -> bool:
        """Whether a different amount is a real change, not a misreading now or at the lock."""
        if self.is_entered and amount == self._get_read_amount():
            return False  # the entry overruled this very reading
        if self._is_amount_sure == (is_confident := _is_confident(reading)):
            return is_confident
        is_locked_probable = self._visibility == Visibility.THROUGHOUT and _is_probable(
            self.reading
        )
        return (
            (is_locked_probable or self.is_entered)
            and self._get_read_amount() == self.amount
            and _is_probable(reading)
            and count_chips(reading.stacks) != count_chips(self.reading.stacks)
        )

    def _flag_change(self, amount: int, reading: ZoneReading) -> None:
        if self.alerts:
            return
        kind = "pinching" if amount < self.amount else "capping" if self.amount else "past_post"
        values = {
            "wager": self.label,
            "old": format_amount(self.amount),
            "new": format_amount(amount),
        }
        detail = (
            Message("{wager} was {old} when it closed, and then {new}", **values)
            if self._is_amount_sure and _is_confident(reading)
            else Message("{wager} seemed to be {old} when it closed, and then {new}", **values)
        )
        self.changed_reading = reading
        self.alerts.append(
            ImageAlert(kind, self.zone.seat, detail, self.reading.image, reading.image)
        )
