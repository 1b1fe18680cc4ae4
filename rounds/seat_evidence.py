"""Derives what is known of each hand and wager from a round's state, before any settlement."""

from collections.abc import Collection
from dataclasses import replace

from engine.rules import Rules
from engine.settlement import Seat
from rounds.evidence import Phase
from rounds.hand_state import Cards, HandState
from rounds.report import HandReport, SeatReport, WagerReport
from rounds.review import Review, ReviewKind, WagerProblem
from rounds.state import RoundState
from rounds.wager_state import WagerState, sum_chip_values
from vision.profile.schema import ZoneKey


def build_hand_report(
    state: RoundState,
    hand: HandState,
    excess_cards: Collection[str],
    duplicate_cards: Collection[str],
) -> HandReport:
    """`excess_cards` were read too often; `duplicate_cards` were read too often as sure."""
    cards = [replace(c, sure=False) if c.card in excess_cards else c for c in hand.cards]
    named = [card for card in cards if card.card]
    ranking = state.config.rules.rank_hand(hand.names)
    ordered = (
        *(named[index] for index in (*ranking.best, *ranking.rest)),
        *(card for card in cards if not card.card),
    )
    has_conflict = hand.has_conflict or state.draws.has_conflict
    sure = hand.sure and not has_conflict and all(card.sure for card in cards)
    kind = None if sure or not cards else _find_hand_problem(state, hand, ordered, has_conflict)
    return HandReport(
        zone=hand.zone,
        cards=ordered,
        sizes=hand.sizes,
        scoring_card_count=len(ranking.best) if hand.is_readable else 0,
        name=ranking.name if hand.is_readable else "",
        is_readable=hand.is_readable,
        sure=sure,
        needs_spreading=hand.needs_spreading,
        review=kind and Review(kind),
        has_alert=has_conflict or any(name in duplicate_cards for name in hand.names),
    )


def _find_hand_problem(
    state: RoundState, hand: HandState, cards: Cards, has_conflict: bool
) -> ReviewKind | None:
    is_confident = all(card.sure for card in cards)
    is_being_dealt = state.config.rules.has_draws and state.phase != Phase.OVER and is_confident
    problems = {
        ReviewKind.TOO_MANY_CARDS: len(cards) > hand.sizes[-1],
        ReviewKind.JOKER: not all(card.card for card in cards),
        ReviewKind.CARD_ALERT: has_conflict,
        ReviewKind.FACE_DOWN_CARD: hand.has_face_down_card,
        ReviewKind.SPREAD_CARDS: hand.needs_spreading or not (hand.is_readable or is_being_dealt),
        ReviewKind.UNCERTAIN_CARDS: not is_confident,
        ReviewKind.UNKNOWN_DRAW_ORDER: not hand.is_order_known,
        ReviewKind.INCOMPLETE_HAND: hand.is_readable,
    }
    return next((kind for kind, applies in problems.items() if applies), None)


def _find_wager_problem(wager: WagerState) -> WagerProblem | None:
    if wager.has_unknown_object:
        return WagerProblem.UNKNOWN_OBJECT
    if wager.sure or not (wager.amount or wager.is_locked):
        return WagerProblem.ON_THE_RING if wager.adjacent_amount else None
    if wager.reading.may_occlude:
        return WagerProblem.HIDDEN_CHIPS
    is_on_boundary = any(stack.is_on_boundary for stack in wager.reading.stacks)
    return WagerProblem.ON_THE_RING if is_on_boundary else WagerProblem.UNCERTAIN


def _build_wager_report(rules: Rules, wager: WagerState) -> WagerReport:
    problem = _find_wager_problem(wager)
    sure, limit = wager.sure and not problem, rules.get_limit(wager.zone.holds)
    if sure and wager.amount and not limit.min <= wager.amount <= limit.max:
        problem = WagerProblem.OVER_LIMIT if wager.amount > limit.max else WagerProblem.UNDER_LIMIT
    return WagerReport(
        zone=wager.zone,
        amount=wager.amount,
        sure=sure,
        is_locked=wager.is_locked,
        toke=wager.toke if wager.amount else 0,
        is_toke_sure=wager.is_toke_sure or not wager.amount,
        problem=problem,
        image=wager.reading.image,
    )


def is_fold_known(state: RoundState, seat: int) -> bool:
    """An empty decision spot alone is no fold: the chips may stand out of the camera's sight."""
    config, hand_zone = state.config, state.config.get_hand_zone(seat)
    if (
        state.wagers[ZoneKey(seat, config.rules.decision_wager or "")].is_entered
        or seat in state.folded_seats
        or state.zones_with_cards_at_showdown.intersection(config.get_spots(seat))
    ):
        return True
    is_box_empty = (
        state.zones[hand_zone].was_visible_at_showdown
        and hand_zone not in state.zones_with_cards_at_showdown
    )
    return not state.hands[hand_zone].cards and (is_box_empty or state.is_payment_finished)


def _resolve_decision(state: RoundState, seat: int, reports: dict[str, WagerReport]) -> None:
    """Update `reports` with what the decision wager, the required one and the hand say together."""
    rules, is_exposed = (
        state.config.rules,
        bool(state.hands[state.config.get_hand_zone(seat)].cards),
    )
    if not (rules.decision_wager in reports and rules.required_wager in reports):
        return
    assert rules.decision_wager
    assert rules.required_wager
    names = rules.decision_wager, rules.required_wager
    decision, required = (state.wagers[ZoneKey(seat, name)] for name in names)
    expected = rules.get_decision_amount({name: each.amount for name, each in reports.items()})
    report = reports[rules.decision_wager]
    if decision.amount and decision.amount == expected:
        # Stacks of the same chips are misread alike, so only different chips corroborate.
        chips = [sorted(c for s in w.reading.stacks for c in s.chips) for w in (decision, required)]
        for source, target in (decision, required), (required, decision):
            is_independent = source.sure and not source.is_entered and chips[0] != chips[1]
            if is_independent and target.is_probable and not target.sure:
                name = target.zone.holds
                reports[name] = replace(reports[name], sure=True, problem=None)
    elif decision.amount or not required.amount or is_fold_known(state, seat):
        if decision.adjacent_amount and decision.sure:
            reports[rules.decision_wager] = replace(report, sure=True, problem=None)
    elif decision.adjacent_amount == expected:
        # The required amount lies beside the ring, and the hand is played: that is the wager.
        sure = decision.sure and decision.is_toke_sure and is_exposed
        problem = None if sure else WagerProblem.ON_THE_RING
        reports[rules.decision_wager] = replace(report, amount=expected, sure=sure, problem=problem)
    elif decision.is_locked and is_exposed and report.sure:
        reports[rules.decision_wager] = replace(report, sure=False, problem=WagerProblem.NOT_SEEN)


def is_misplaced_decision(state: RoundState, wager: WagerState) -> bool:
    """Whether what was added to `wager` is the decision wager, set down on the wrong spot."""
    rules, changed = state.config.rules, wager.changed_reading
    decision = state.wagers.get(ZoneKey(wager.zone.seat, rules.decision_wager or ""))
    if not (changed and decision and wager.zone.seat) or decision is wager:
        return False
    if decision.amount and not decision.is_entered:
        return False
    stakes = {each.zone.holds: each.amount for each in state.list_stakes([wager.zone.seat])}
    added = sum_chip_values(changed.stacks, state.config.profile.chip_values) - wager.amount
    is_new_stack = len(changed.stacks) > len(wager.reading.stacks) > 0
    return is_new_stack and added == rules.get_decision_amount(stakes)


def _is_seat_active(state: RoundState, number: int, reports: Collection[WagerReport]) -> bool:
    hand_zone, wagers = state.config.get_hand_zone(number), state.seat_wagers[number]
    card_count = len(state.hands[hand_zone].cards)
    if not wagers:
        return card_count > 1
    if any(report.amount for report in reports):
        return True
    if all(wager.is_entered for wager in wagers):
        return False
    may_have_wager = any(
        wager.has_unknown_object
        or wager.adjacent_amount
        or (wager.zone in state.unobserved_spots and wager.is_unread and not state.is_manual)
        for wager in wagers
    )
    if hand_zone.seat:
        is_entered = state.hands[hand_zone].is_entered
        return may_have_wager or card_count > (not is_entered) or number in state.dealt_seats
    # A shared hand on which no wager was read is reported at the first seat.
    is_unclaimed = card_count > 1 and not state.list_stakes(state.config.seats)
    return may_have_wager or (is_unclaimed and number == state.config.seats[0])


def build_seat_report(state: RoundState, number: int, hand: HandReport) -> SeatReport:
    rules, wagers = state.config.rules, state.seat_wagers[number]
    reports = {wager.zone.holds: _build_wager_report(rules, wager) for wager in wagers}
    _resolve_decision(state, number, reports)
    amounts = {name: report.amount for name, report in reports.items() if report.amount}
    tokes = {name: report.toke for name, report in reports.items() if report.toke}
    required = reports.get(rules.required_wager or "")
    if amounts and required and not (required.amount or required.problem):
        reports[required.zone.holds] = replace(required, problem=WagerProblem.MISSING_REQUIRED)
    return SeatReport(
        seat=Seat(number, hand.names, amounts, tokes, any(wager.is_approved for wager in wagers)),
        hand=hand,
        wagers=tuple(reports.values()),
        is_active=_is_seat_active(state, number, reports.values()),
        is_dead=number in state.dead_seats,
    )
