"""Orders the cards of a hand as they were dealt, for games whose rules draw cards."""

import math
from collections.abc import Sequence

from rounds.zone_status import count_cards, subtract_cards
from vision.readings import CardObservation


def _get_angle_rad(card: CardObservation) -> float | None:
    """The angle on the felt, or in the image if the camera has no pose."""
    if card.angle_rad is not None or card.outline_px is None:
        return card.angle_rad
    x, y = card.outline_px[1] - card.outline_px[0]
    return math.atan2(y, x)


def _is_crosswise(first: CardObservation, second: CardObservation) -> bool:
    """Whether the cards are nearer to perpendicular than to parallel."""
    first_rad, second_rad = _get_angle_rad(first), _get_angle_rad(second)
    if first_rad is None or second_rad is None:
        return False
    return math.cos(2 * (first_rad - second_rad)) < 0


def find_crosswise_cards(cards: Sequence[CardObservation]) -> list[CardObservation]:
    """Return the cards that lie crosswise to every other card."""
    return [
        card
        for card in cards
        if len(cards) > 1 and all(other is card or _is_crosswise(card, other) for other in cards)
    ]


def sort_by_arrival(
    cards: Sequence[CardObservation], earlier_cards: Sequence[CardObservation]
) -> tuple[CardObservation, ...]:
    """Return `cards` with those of `earlier_cards` first, in their order, then the new ones."""
    new_cards = subtract_cards(cards, count_cards(earlier_cards))
    names = [card.card for card in earlier_cards]
    known_cards = (card for card in cards if all(card is not new for new in new_cards))
    return *sorted(known_cards, key=lambda card: names.index(card.card)), *new_cards
