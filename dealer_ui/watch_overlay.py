"""Draws the hands of a view with no profile, and their results, over its image."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from engine.cards import format_card
from engine.rules import Rules
from rounds.inferred.assembly import InferredRound
from rounds.inferred.hands import TrackedHand
from rounds.inferred.results import HandResult, judge_hand, number_seats
from vision.geometry import Array
from widgets import theme

type ToWidget = Callable[[Array], Array]
_COLOURS = {"player": theme.SUCCESS, "dealer": theme.ERROR, "tie": theme.NEUTRAL}
# It must stand out on white cards.
_STRAIGHT_COLOUR = QColor("#0a84ff")
_VERDICTS = {"player": "wins", "dealer": "loses", "tie": "ties"}


def _get_seat_results(rules: Rules, round_: InferredRound) -> list[tuple[str, HandResult]]:
    seats, label = number_seats(round_), rules.get_hand_label("player")
    return [
        (
            f"{label} {seat.number}" if len(seats) > 1 else label,
            judge_hand(rules, round_, seat.hand),
        )
        for seat in seats
        if seat.hand
    ]


def describe_round(rules: Rules, round_: InferredRound | None) -> tuple[str, QColor]:
    """The status line: who wins, or else what to do."""
    dealer = rules.get_hand_label("dealer")
    if round_ is None or not (round_.dealer and round_.players):
        sizes = rules.dealer_sizes[-1], rules.hand_sizes[-1]
        if rules.has_draws:
            sizes = rules.dealer_sizes[0], rules.hand_sizes[0]
        advice = f"{sizes[0]} cards for the {dealer.lower()} and, apart, {sizes[1]} for a player"
        return f"Lay out {advice}", theme.MUTED
    results = _get_seat_results(rules, round_)
    winners = [name for name, result in results if result.winner == "player"]
    outcomes = {result.winner for _, result in results}
    verdict = f"{', '.join(winners)} win{'s' * (len(winners) == 1)}" if winners else "Tie"
    verdict = f"{dealer} wins" if outcomes == {"dealer"} else verdict
    reasons = [f"{name}: {r.review_reason}" for name, r in results if r.review_reason]
    if reasons and not round_.is_dealer_confident and None not in outcomes:
        return f"{verdict}? Click the {dealer.lower()}'s hand to be sure", theme.WARNING
    if reasons:
        return reasons[0], theme.WARNING
    return verdict, theme.SUCCESS if winners else theme.TEXT


def _draw_outline(painter: QPainter, points: Array, pen: QPen) -> None:
    painter.setPen(pen)
    painter.setBrush(QColor(0, 0, 0, 0))
    painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))


def _draw_hand(
    painter: QPainter,
    bounds: QRectF,
    to_widget: ToWidget,
    rules: Rules,
    hand: TrackedHand,
    title: str,
    colour: QColor,
) -> None:
    reading, line_px = hand.reading, max(22.0, bounds.height() / 26)
    ranking = rules.rank_hand(reading.names)
    is_complete = len(reading.names) in {*rules.hand_sizes, *rules.dealer_sizes}
    best = ranking.best if is_complete else ()
    for index, outline in enumerate(to_widget(reading.index_outlines_px)):
        if not reading.are_confident[index]:
            _draw_outline(painter, outline, QPen(theme.WARNING, line_px / 10, Qt.PenStyle.DotLine))
        elif index in best:
            _draw_outline(painter, outline, QPen(_STRAIGHT_COLOUR, line_px / 8))
    hull = to_widget(reading.hull_px)
    order = (*ranking.best, *ranking.rest)
    cell_px = 1.45 * line_px
    panel = QRectF(0, 0, max(len(order) * cell_px, 6 * line_px) + line_px / 2, 2.2 * line_px)
    below_px = hull[:, 1].max() + 4
    is_below = below_px + panel.height() < bounds.bottom()
    left = np.clip(
        hull[:, 0].mean() - panel.width() / 2, bounds.left(), bounds.right() - panel.width()
    )
    panel.moveTo(
        float(left), float(below_px if is_below else hull[:, 1].min() - 4 - panel.height())
    )
    theme.draw_panel(painter, panel, theme.PANEL, colour)
    heading = f"{title} · {ranking.name}" if is_complete else title
    theme.draw_text(painter, theme.get_subrect(panel, 0.04, 0.06, 0.92, 0.44), heading, colour)
    for position, index in enumerate(order):
        x_px = panel.center().x() + (position - len(order) / 2) * cell_px
        is_confident = reading.are_confident[index]
        theme.draw_text(
            painter,
            QRectF(x_px + 2, panel.center().y(), cell_px - 4, 0.9 * line_px),
            format_card(reading.names[index]) + "?" * (not is_confident),
            theme.WARNING if not is_confident else theme.TEXT if index in best else theme.MUTED,
            bold=index in best,
        )


def draw_round(
    painter: QPainter, bounds: QRectF, to_widget: ToWidget, rules: Rules, round_: InferredRound
) -> None:
    """`to_widget` maps points of the reference view into `bounds`."""
    hands = [(hand, "Loose cards", theme.MUTED) for hand in round_.fragments]
    if round_.dealer:
        title = rules.get_hand_label("dealer") + "?" * (not round_.is_dealer_confident)
        hands.append(
            (round_.dealer, title, theme.TEXT if round_.is_dealer_confident else theme.WARNING)
        )
    for name, result in _get_seat_results(rules, round_):
        if result.winner is None:
            hands.append((result.hand, name, theme.NEUTRAL))
        elif result.review_reason:
            hands.append((result.hand, f"{name} {_VERDICTS[result.winner]}?", theme.WARNING))
        else:
            title = f"{name} {_VERDICTS[result.winner]}"
            hands.append((result.hand, title, _COLOURS[result.winner]))
    for hand, title, colour in hands:
        _draw_hand(painter, bounds, to_widget, rules, hand, title, colour)
