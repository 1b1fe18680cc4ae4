"""Settles a round's best guesses, and decides which results are sure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.cards import find_excess_cards, format_card
from engine.messages import Message
from engine.settlement import (
    Alert,
    SeatSettlement,
    cap_may_bind,
    find_seat_error,
    find_wager_alerts,
    has_played,
    settle_round,
    settle_void_seat,
)
from rounds.alerts import ImageAlert
from rounds.evidence import Phase
from rounds.report import HandReport, RoundReport, SeatReport
from rounds.review import Refund, Review, ReviewKind, WagerProblem
from rounds.seat_evidence import (
    build_hand_report,
    build_seat_report,
    is_fold_known,
    is_misplaced_decision,
)
from rounds.state import RoundState
from rounds.table_config import DEALER_ZONE

# In order of priority.
_WAGER_REVIEW_KINDS = {
    WagerProblem.UNKNOWN_OBJECT: ReviewKind.UNKNOWN_OBJECT,
    WagerProblem.HIDDEN_CHIPS: ReviewKind.HIDDEN_CHIPS,
    WagerProblem.ON_THE_RING: ReviewKind.ON_THE_RING,
    WagerProblem.UNCERTAIN: ReviewKind.UNCERTAIN_WAGER,
    WagerProblem.NOT_SEEN: ReviewKind.WAGER_NOT_SEEN,
}


def build_round_report(state: RoundState) -> RoundReport:
    config = state.config
    dead_zones = {config.get_hand_zone(seat) for seat in state.dead_seats}
    live_hands = (h for zone, h in state.hands.items() if not (zone.seat and zone in dead_zones))
    cards = [(card.card, card.sure) for hand in live_hands for card in hand.cards if card.card]
    # A card read too often is unsure everywhere: which reading is wrong is unknown.
    excess_cards = find_excess_cards((name for name, _ in cards), config.rules.decks)
    duplicate_cards = find_excess_cards((name for name, sure in cards if sure), config.rules.decks)
    hands = {
        zone: build_hand_report(state, hand, excess_cards, duplicate_cards)
        for zone, hand in state.hands.items()
    }
    seats = {n: build_seat_report(state, n, hands[config.get_hand_zone(n)]) for n in config.seats}
    active_seats = [seat for seat in seats.values() if seat.is_active]
    alerts = [
        Alert("duplicate_card", None, Message("{card} appears too often", card=format_card(card)))
        for card in duplicate_cards
    ]
    alerts += [alert for hand in state.hands.values() for alert in hand.alerts]
    alerts += state.draws.alerts
    for wager in state.wagers.values():
        alerts += () if is_misplaced_decision(state, wager) else wager.alerts
    for report in _settle_seats(state, hands[DEALER_ZONE], active_seats):
        number = report.seat.number
        alerts += _find_amount_alerts(state, report) if state.phase != Phase.BETTING else ()
        seats[number] = report
        if report.result and _is_payment_checked(state, report):
            monitor, is_finished = state.payout_monitors[number], state.is_payment_finished
            alerts += monitor.find_alerts(report.result, is_finished)
            seats[number] = replace(
                report,
                paid=monitor.get_paid_amount(report.result),
                payment=monitor.get_payment(report.result, is_finished),
            )
    return RoundReport(
        number=state.number,
        phase=state.phase,
        start_s=state.start_s,
        end_s=state.end_s,
        void=state.void,
        dealer=hands[DEALER_ZONE],
        seats=tuple(seats.values()),
        alerts=tuple(alerts),
        has_draws=config.rules.has_draws,
        next_draw=state.draws.get_next_draw() if state.is_in_progress and not state.void else None,
    )


def compute_refund(state: RoundState, report: SeatReport) -> Refund:
    """Return what undoes the chips that have been collected and paid at this seat so far."""
    number, result = report.seat.number, report.result
    monitor, is_over = state.payout_monitors[number], state.phase == Phase.OVER
    collected_amount = 0
    for wager in report.wagers:
        is_lost = (
            result.net.get(wager.zone.holds, 0) < 0 if result else number in state.folded_seats
        )
        if is_lost and (state.wagers[wager.zone].is_cleared or (is_over and result)):
            collected_amount += wager.amount + wager.toke
    if result is None:
        return Refund(collected_amount, 0)
    paid_amount = monitor.get_paid_amount(result)
    if paid_amount is None or (is_over and not (paid_amount or state.is_payment_finished)):
        paid_amount = result.payout + result.toke_payout  # the payment could not be counted
    return Refund(collected_amount, paid_amount)


def _is_payment_checked(state: RoundState, report: SeatReport) -> bool:
    has_wager_alert = any(wager.alerts for wager in state.seat_wagers[report.seat.number])
    return report.sure and not (state.void or report.is_dead or has_wager_alert)


def _find_amount_alerts(state: RoundState, report: SeatReport) -> Iterator[Alert]:
    """Alerts on limits and on the decision wager's amount, with an image of the spot."""
    required = state.config.rules.required_wager
    relevant = (w for w in report.wagers if w.amount or w.zone.holds == required)
    unsure = [state.wagers[wager.zone] for wager in relevant if not wager.sure]
    if not all(wager.is_probable for wager in unsure):
        return
    for alert in find_wager_alerts(state.config.rules, report.seat):
        label = alert.detail.arguments.get("wager") if isinstance(alert.detail, Message) else None
        wagers = state.seat_wagers[report.seat.number]
        image = next((wager.reading.image for wager in wagers if wager.label == label), None)
        detail = alert.detail
        if unsure:
            detail = Message("{detail} (count not yet confirmed)", detail=detail)
        yield ImageAlert(alert.kind, alert.seat, detail, image)


def _is_hand_known(state: RoundState, report: SeatReport) -> bool:
    """An unexposed folded hand counts as mucked only once no wager depends on it."""
    rules, number, hand_zone = state.config.rules, report.seat.number, report.hand.zone
    if has_played(rules, report.seat):
        return report.hand.sure
    if not is_fold_known(state, number):
        return False
    if report.hand.cards:
        return report.hand.sure
    side_bets = [w for w in state.list_stakes([number]) if w.zone.holds != rules.required_wager]
    is_collected = state.phase == Phase.OVER or all(wager.is_cleared for wager in side_bets)
    is_mucked = all(
        state.zones[zone].was_visible_at_showdown and zone not in state.zones_with_cards_at_showdown
        for zone in (hand_zone, *state.config.get_spots(number))
    )
    return not side_bets or state.hands[hand_zone].is_complete or (is_collected and is_mucked)


def _are_wagers_sure(report: SeatReport) -> bool:
    return all(wager.sure and wager.is_toke_sure for wager in report.wagers if wager.is_locked)


def _find_wager_review(state: RoundState, report: SeatReport) -> Review | None:
    locked = [wager for wager in report.wagers if wager.is_locked]
    unsure = [wager for wager in locked if not wager.sure]
    if not state.is_manual and any(state.zones[wager.zone].is_blind for wager in unsure):
        return Review(ReviewKind.CAMERA_FAILED)
    for problem, kind in _WAGER_REVIEW_KINDS.items():
        if names := tuple(wager.zone.holds for wager in unsure if wager.problem == problem):
            return Review(kind, names)
    names = tuple(wager.zone.holds for wager in locked if not wager.is_toke_sure)
    return Review(ReviewKind.UNCERTAIN_TOKE, names) if names else None


def _find_review(state: RoundState, report: SeatReport, dealer: HandReport) -> Review | None:
    rules, wagers, result = state.config.rules, report.seat.wagers, report.result
    if review := report.hand.review or _find_wager_review(state, report):
        return review
    if report.wagers and state.phase != Phase.BETTING:
        if rules.required_wager and rules.required_wager not in wagers:
            return Review(ReviewKind.WAGER_NOT_SEEN, (rules.required_wager,))
        if not wagers:
            return Review(ReviewKind.NO_WAGER)
    if result and result.held:
        return Review(ReviewKind.WAGER_HELD, (rules.decision_wager or "",))
    if rules.find_draw_error(dealer.names, report.hand.names):
        return Review(ReviewKind.CARD_ALERT)
    is_over = state.phase == Phase.OVER
    if not (dealer.sure or report.sure) and (result or (is_over and report.hand.cards)):
        return Review(ReviewKind.DEALER_HAND)
    if is_over and rules.has_draws and report.hand.cards and not report.winner:
        return Review(ReviewKind.CARD_ALERT if state.draws.alerts else ReviewKind.INCOMPLETE_HAND)
    is_missing = is_over and bool(report.wagers) and not _is_hand_known(state, report)
    return Review(ReviewKind.HAND_NOT_SEEN) if is_missing else None


def _return_wagers(state: RoundState, report: SeatReport) -> SeatReport:
    result = settle_void_seat(report.seat, is_dead=not state.void)
    sure = all(wager.sure for wager in report.wagers if wager.is_locked or wager.amount)
    return replace(report, result=result, sure=sure, refund=state.refunds.get(report.seat.number))


def _compute_results(
    state: RoundState, dealer: HandReport, reports: Sequence[SeatReport]
) -> dict[int, SeatSettlement]:
    rules = state.config.rules

    def is_ready(report: SeatReport) -> bool:
        if find_seat_error(rules, report.seat):
            return False
        if has_played(rules, report.seat):
            return report.winner is not None
        is_hand_ready = report.hand.is_readable or not report.hand.cards
        return is_hand_ready and (dealer.is_readable or state.phase == Phase.OVER)

    seats = [report.seat for report in reports if is_ready(report)]
    results = settle_round(rules, dealer.names, seats)
    return {seat.number: result for seat, result in zip(seats, results, strict=True)}


def _compare_hands(state: RoundState, dealer: HandReport, report: SeatReport) -> SeatReport:
    is_readable = dealer.is_readable and report.hand.is_readable
    winner = (
        state.config.rules.find_winner(dealer.names, report.hand.names) if is_readable else None
    )
    # A folded hand that is mucked has no cards to be unsure of.
    is_mucked = not report.hand.cards and bool(report.wagers) and _is_hand_known(state, report)
    is_known = is_mucked or (report.hand.sure and winner is not None)
    return replace(report, winner=winner, cards_sure=dealer.sure and is_known)


def _settle_seats(
    state: RoundState, dealer: HandReport, active_seats: Sequence[SeatReport]
) -> list[SeatReport]:
    rules = state.config.rules
    compared = [_compare_hands(state, dealer, report) for report in active_seats]
    results = _compute_results(state, dealer, [r for r in compared if not r.is_dead])
    reports = []
    for report in compared:
        if state.void or report.is_dead:
            reports.append(_return_wagers(state, report))
            continue
        result = results.get(report.seat.number)
        is_dealer_known = dealer.sure or not (dealer.cards or has_played(rules, report.seat))
        sure = (
            result is not None
            and not result.held
            and is_dealer_known
            and _is_hand_known(state, report)
            and _are_wagers_sure(report)
        )
        settled = replace(report, result=result, sure=sure)
        reports.append(replace(settled, review=_find_review(state, settled, dealer)))
    sure_results = [report.result for report in reports if report.result and report.sure]
    if not cap_may_bind(rules, sure_results, [r.seat for r in reports if not r.sure]):
        return reports
    return [
        replace(report, sure=False, review=Review(ReviewKind.PAYOUT_CAP))
        if report.sure and report.result and report.result.payout
        else report
        for report in reports
    ]
