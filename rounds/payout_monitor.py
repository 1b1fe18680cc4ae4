"""Compares the chips added at a seat during the showdown with the payout that is due."""

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum

from engine.messages import Message
from engine.money import format_amount, split_into_chips
from engine.settlement import SeatSettlement
from rounds.alerts import ImageAlert
from rounds.review import Payment, PaymentStatus
from rounds.wager_state import WagerState, count_chips, sum_chip_values
from vision.geometry import Array
from vision.profile.schema import ZoneKey
from vision.readings import ZoneReading


class PayoutStage(IntEnum):
    """How surely added chips are a payout, and not a bet for the next round."""

    PAYING = 0  # both hands lie there
    CLEARING = 1  # one hand does: only chips beside the spot are surely a payout
    FINISHED = 2  # added chips can complete a payout, but cannot overpay it


class _SpotMonitor:
    """The amounts added at one spot. A likely amount counts only sure and likely stacks."""

    def __init__(self, wager: WagerState, chip_values: Mapping[str, int]) -> None:
        self.wager, self._chip_values = wager, chip_values
        self.max_sure_amount = self.max_likely_amount = 0
        self.current_amount = 0  # likely, visible now, and surely of this round
        self.is_occupied = self.is_visible = False
        self.image: Array | None = None
        self._has_uncertain_addition = self._has_probable_addition = False
        self._stage_when_hidden = PayoutStage.PAYING
        self._is_closed = False

    @property
    def is_counted(self) -> bool:
        """False while only uncertain readings show added chips."""
        return self.max_sure_amount > 0 or not self._has_uncertain_addition

    @property
    def is_estimated(self) -> bool:
        """Whether `max_likely_amount` very probably is the whole added amount."""
        return self.is_counted or self._has_probable_addition

    def apply_reading(self, reading: ZoneReading | None, stage: PayoutStage) -> None:
        self.current_amount, wager = 0, self.wager
        if self._is_closed:
            return
        # The arm that paid can hide the spot until the cards have gone.
        self._stage_when_hidden = stage if self.is_visible else self._stage_when_hidden
        self.is_visible = reading is not None and reading.is_unobstructed
        if reading is None or not self.is_visible:
            return
        stage = min(stage, self._stage_when_hidden)
        spot_amount = sum_chip_values(reading.stacks, self._chip_values)
        # A different value with the same chip count is a colour misread under a shadow.
        if spot_amount and count_chips(reading.stacks) == count_chips(wager.reading.stacks):
            spot_amount = wager.amount
        is_standing = bool(wager.amount) and not wager.is_cleared
        self.is_occupied = is_standing and (
            stage == PayoutStage.PAYING or spot_amount == wager.amount
        )
        if stage == PayoutStage.FINISHED and not is_standing:
            self._is_closed = True
            return
        added = spot_amount - wager.amount + sum_chip_values(reading.tokes, self._chip_values)
        added -= wager.toke
        likely_amount = max(added - self._sum_unlikely_chips(reading, spot_amount), 0)
        is_beside = spot_amount in (0, wager.amount)
        if stage == PayoutStage.PAYING or (stage == PayoutStage.CLEARING and is_beside):
            self.current_amount = likely_amount
        if likely_amount > self.max_likely_amount or not self.max_likely_amount:
            self.max_likely_amount, self.image = likely_amount, reading.image
        # The wager's stack was counted when it locked; only the new stacks must be sure.
        new_stacks = (*reading.tokes, *(reading.stacks if spot_amount != wager.amount else ()))
        if all(stack.sure for stack in new_stacks):
            self.max_sure_amount = max(self.max_sure_amount, added)
        elif added > 0:
            self._has_uncertain_addition = True
            self._has_probable_addition |= all(stack.is_probable for stack in new_stacks)

    def expire_evidence(self) -> None:
        self.current_amount, self.is_visible = 0, False
        self._stage_when_hidden = PayoutStage.FINISHED

    def _sum_unlikely_chips(self, reading: ZoneReading, spot_amount: int) -> int:
        on_spot, beside = (
            sum_chip_values((s for s in stacks if not (s.sure or s.is_likely)), self._chip_values)
            for stacks in (reading.stacks, reading.tokes)
        )
        if spot_amount >= self.wager.amount:
            # The wager is still present, so its uncertainty does not reduce the amount beside it.
            on_spot = min(on_spot, spot_amount - self.wager.amount)
        return on_spot + beside


class PayoutMonitor:
    """Bounds what one seat was paid.

    Chips can be slid from one spot to another, or picked up before the next spot is paid. So the
    lower bound is the most that was visible at one time, and the upper bound is the sum of each
    spot's maximum.
    """

    def __init__(self, wagers: Sequence[WagerState], chip_values: Mapping[str, int]) -> None:
        self._spots = {wager.zone: _SpotMonitor(wager, chip_values) for wager in wagers}
        self._denominations = list(chip_values.values())
        self._lower_bound = 0
        self._has_gap = False  # part of the payment may have gone unobserved

    @property
    def has_payment(self) -> bool:
        return self._lower_bound > 0

    def apply_reading(self, zone: ZoneKey, reading: ZoneReading | None, stage: PayoutStage) -> None:
        self._spots[zone].apply_reading(reading, stage)
        visible_amount = sum(spot.current_amount for spot in self._spots.values())
        self._lower_bound = max(self._lower_bound, visible_amount)

    def expire_evidence(self, zone: ZoneKey) -> None:
        self._has_gap = True
        self._spots[zone].expire_evidence()

    def get_paid_amount(self, result: SeatSettlement) -> int | None:
        """The seat's total, tokes included, or None if not all of it could be counted."""
        spots, due = self._spots.values(), result.payout + result.toke_payout
        upper_bound = sum(spot.max_sure_amount for spot in spots)
        if not all(spot.is_counted for spot in spots) or (self._has_gap and upper_bound < due):
            return None
        return min(upper_bound, max(due, self._lower_bound))

    def get_payment(self, result: SeatSettlement, is_finished: bool) -> Payment:
        due, paid = result.payout + result.toke_payout, self.get_paid_amount(result)
        tolerance = self._get_tolerance(due)
        if self._lower_bound > due + tolerance:
            return Payment(PaymentStatus.OVER, self._lower_bound - due)
        if shortfall := self._get_shortfall(result):
            is_pending = shortfall == due and not is_finished
            status = PaymentStatus.PENDING if is_pending else PaymentStatus.SHORT
            return Payment(status, 0 if is_pending else shortfall)
        if any(spot.is_occupied for spot in self._list_losers(result)):
            return Payment(PaymentStatus.NOT_COLLECTED)
        if paid is None or (is_finished and paid < due - tolerance):
            return Payment(PaymentStatus.UNKNOWN)
        if paid < due - tolerance:
            return Payment(PaymentStatus.PENDING)
        return Payment(PaymentStatus.PAID if due else PaymentStatus.COLLECTED)

    def find_alerts(self, result: SeatSettlement, is_finished: bool) -> Iterator[ImageAlert]:
        """`is_finished` once the cards are cleared; before that, only overpayment counts."""
        due, paid = result.payout + result.toke_payout, self.get_paid_amount(result)
        spots, losers = list(self._spots.values()), self._list_losers(result)

        def create_alert(kind: str, detail: str, spot: _SpotMonitor) -> ImageAlert:
            wager = spot.wager
            return ImageAlert(kind, wager.zone.seat, detail, wager.reading.image, spot.image)

        def describe_payment(amount: int) -> str:
            values = {"paid": format_amount(amount), "due": format_amount(due)}
            if amount == paid:
                return Message("{paid} was put down, and {due} was due", **values)
            if amount > due:
                return Message("At least {paid} was put down, and {due} was due", **values)
            return Message("About {paid} was put down, and {due} was due", **values)

        if self._lower_bound > due + self._get_tolerance(due):
            paid_losers = [spot for spot in losers if spot.max_likely_amount]
            yield create_alert(
                "loser_paid" if paid_losers or not due else "overpay",
                describe_payment(self._lower_bound),
                max(paid_losers or spots, key=lambda spot: spot.max_likely_amount),
            )
        elif is_finished and (shortfall := self._get_shortfall(result)):
            winner = max(spots, key=lambda spot: _get_net_amount(result, spot))
            if paid != 0 or winner.is_occupied:
                yield create_alert("underpay", describe_payment(due - shortfall), winner)
            else:
                detail = Message("The wager was removed, and {due} was due", due=format_amount(due))
                yield create_alert("winner_collected", detail, winner)
        for spot in losers if is_finished and not self._has_gap else ():
            if spot.is_visible and spot.is_occupied and not spot.max_likely_amount:
                detail = Message("{wager} lost, and was still on its spot", wager=spot.wager.label)
                yield create_alert("loser_not_collected", detail, spot)

    def _get_tolerance(self, due: int) -> int:
        """An amount that the chips cannot represent may be rounded to the smallest chip."""
        is_payable = split_into_chips(due, self._denominations) is not None
        return 0 if is_payable else min(self._denominations)

    def _list_losers(self, result: SeatSettlement) -> list[_SpotMonitor]:
        return [spot for spot in self._spots.values() if _get_net_amount(result, spot) < 0]

    def _get_shortfall(self, result: SeatSettlement) -> int:
        """By how much the payment is very probably too small; 0 if it is not, or is unknown."""
        spots, due = self._spots.values(), result.payout + result.toke_payout
        is_observed = not self._has_gap and all(
            spot.is_estimated
            and (spot.is_visible or spot.max_sure_amount or _get_net_amount(result, spot) <= 0)
            for spot in spots
        )
        shortfall = due - sum(spot.max_likely_amount for spot in spots)
        return shortfall if is_observed and shortfall > self._get_tolerance(due) else 0


def _get_net_amount(result: SeatSettlement, spot: _SpotMonitor) -> int:
    return result.net.get(spot.wager.zone.holds, 0)
