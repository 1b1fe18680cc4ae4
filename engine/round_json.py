"""A round as one line of JSON: the format of `settle`, `audit`, `deal` and the simulator."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, StrictBool, field_validator

from engine.cards import Card
from engine.errors import InputError
from engine.money import Amount, format_amount, format_decimal
from engine.rules import MAX_SEATS, Rules, WagerName
from engine.settings_files import check_nesting_depth, validate_model
from engine.settlement import (
    Alert,
    Seat,
    SeatSettlement,
    cap_may_bind,
    find_round_errors,
    find_wager_alerts,
    settle_round,
    settle_void_seat,
)

MAX_LINE_CHARACTERS = 100_000
Record = dict[str, Any]


class _SeatInput(BaseModel):
    seat: int = Field(ge=1, le=MAX_SEATS)
    cards: tuple[Card, ...]
    wagers: dict[WagerName, Amount]
    tokes: dict[WagerName, Amount] = Field(default_factory=dict)
    play_approved: StrictBool = False
    dead: StrictBool = False
    sure: StrictBool = True
    cards_sure: StrictBool | None = None  # the default is `sure`

    @field_validator("seat", mode="before")
    @classmethod
    def _reject_boolean(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("must be a seat number")
        return value


class _RoundInput(BaseModel):
    dealer: tuple[Card, ...]
    seats: tuple[_SeatInput, ...] = Field(max_length=MAX_SEATS)
    void: StrictBool = False


def build_seat_record(
    rules: Rules,
    seat: Seat,
    result: SeatSettlement | None,
    sure: bool,
    *,
    dealer: Sequence[str] = (),
    cards_sure: bool = False,
) -> Record:
    """A seat that cannot be settled yet has no result, and an empty `net`."""
    record: Record = {
        "seat": seat.number,
        "cards": list(seat.cards),
        "wagers": {wager: format_amount(amount) for wager, amount in seat.wagers.items()},
        "tokes": {wager: format_amount(amount) for wager, amount in seat.tokes.items()},
        "net": {},
        "sure": sure,
        "winner": rules.find_winner(dealer, seat.cards),
        "cards_sure": cards_sure,
    }
    if seat.play_approved:
        record["play_approved"] = True
    if result:
        record |= {
            "net": {wager: format_decimal(gain) for wager, gain in result.net.items()},
            "toke_net": {wager: format_decimal(gain) for wager, gain in result.toke_net.items()},
            "outcome": result.outcome,
            "reason": result.reason,
            "payout": format_decimal(result.payout),
            "held": result.held,
            "needs_signature": result.payout > rules.payouts.supervisor_above,
        }
        if result.commission:
            record["commission"] = {w: format_decimal(c) for w, c in result.commission.items()}
    return record


def build_round_record(
    dealer: Sequence[str], seats: list[Record], alerts: Iterable[Alert], void: bool = False
) -> Record:
    return {
        "dealer": list(dealer),
        "seats": seats,
        "alerts": [alert.to_record() for alert in alerts],
        "void": void,
    }


def build_settled_record(
    rules: Rules,
    dealer: Sequence[str],
    seats: Sequence[Seat],
    void: bool = False,
    dead_seats: Collection[int] = (),
) -> Record:
    """The record of a round whose cards and wagers are known."""
    live_seats = [] if void else [seat for seat in seats if seat.number not in dead_seats]
    live_results = iter(settle_round(rules, dealer, live_seats))
    results = [
        next(live_results) if seat in live_seats else settle_void_seat(seat, is_dead=not void)
        for seat in seats
    ]
    pairs = list(zip(seats, results, strict=True))
    is_cap_pending = cap_may_bind(rules, results, [seat for seat, result in pairs if result.held])
    records = [
        build_seat_record(
            rules,
            seat,
            result,
            not (result.held or (is_cap_pending and result.payout)),
            dealer=dealer,
            cards_sure=True,
        )
        for seat, result in pairs
    ]
    return build_round_record(
        dealer, records, (alert for seat in seats for alert in find_wager_alerts(rules, seat)), void
    )


def _build_unique_key_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise ValueError(f"a key appears twice among {', '.join(key for key, _ in pairs)}")
    return fields


_DECODER = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=_build_unique_key_dict)


def _sort_wagers(rules: Rules, stakes: dict[str, int]) -> dict[str, int]:
    """Sort in the order of `rules.wagers`, so that rounding is independent of key order."""
    return {wager: stakes[wager] for wager in rules.wagers if wager in stakes} | stakes


def settle_line(rules: Rules, line: str, source: str) -> Record:
    check_nesting_depth(line, source)
    try:
        round_input = validate_model(_RoundInput, _DECODER.decode(line), source)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, column {error.colno}: not JSON ({error.msg}); write one round a line"
        ) from error
    except ValueError as error:
        raise InputError(f"{source}: {error}") from error
    seats = [
        Seat(
            s.seat,
            s.cards,
            _sort_wagers(rules, s.wagers),
            _sort_wagers(rules, s.tokes),
            s.play_approved,
        )
        for s in round_input.seats
    ]
    dead_seats = {s.seat for s in round_input.seats if s.dead}
    live_seats = [seat for seat in seats if seat.number not in dead_seats]
    if not round_input.void and (
        error_message := next(find_round_errors(rules, round_input.dealer, live_seats), None)
    ):
        raise InputError(f"{source}: {error_message}")
    record = build_settled_record(rules, round_input.dealer, seats, round_input.void, dead_seats)
    for seat_input, settled in zip(round_input.seats, record["seats"], strict=True):
        settled["sure"] &= seat_input.sure
        if seat_input.dead:
            settled["dead"] = True
        cards_sure = seat_input.cards_sure
        settled["cards_sure"] = seat_input.sure if cards_sure is None else cards_sure
    return record


def settle_file(rules: Rules, path: Path) -> Iterator[Record]:
    """Settle each line in turn, raising InputError at the first invalid one."""
    is_empty = True
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line_number, line in enumerate(
                iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1
            ):
                source = f"{path}, line {line_number}"
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{source}: longer than {MAX_LINE_CHARACTERS:,} characters")
                if line.strip():
                    is_empty = False
                    yield settle_line(rules, line, source)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    if is_empty:
        raise InputError(f"{path}: there is no round in this file")
