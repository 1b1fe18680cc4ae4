"""A card is a two-character string of rank and suit, such as `Th` for the ten of hearts."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import PlainValidator

from engine.messages import Message

RANKS = "23456789TJQKA"
SUITS = "cdhs"
SUIT_SYMBOLS = dict(zip(SUITS, "♣♦♥♠", strict=True))
RANK_NAMES = (
    Message("two"), Message("three"), Message("four"), Message("five"), Message("six"),
    Message("seven"), Message("eight"), Message("nine"), Message("ten"), Message("jack"),
    Message("queen"), Message("king"), Message("ace"),
)  # fmt: skip
DECK = tuple(rank + suit for rank in RANKS for suit in SUITS)

_SPELLINGS = {
    (rank + suit).lower(): card
    for card in DECK
    for rank in (card[0], card[0].replace("T", "10"))
    for suit in (card[1], SUIT_SYMBOLS[card[1]])
}


def parse_card(text: object) -> str:
    card = _SPELLINGS.get(text.strip().lower()) if isinstance(text, str) else None
    if card is None:
        raise ValueError(f"{text!r} is not a card: write a rank and a suit, such as Th or 10h")
    return card


Card = Annotated[str, PlainValidator(parse_card)]


def get_rank_index(card: str) -> int:
    """0 for a two, up to 12 for an ace."""
    return RANKS.index(card[0])


def format_card(card: str) -> str:
    """Format `card` for display: `10♥`."""
    return card[0].replace("T", "10") + SUIT_SYMBOLS[card[1]]


def find_excess_cards(cards: Iterable[str], decks: int) -> list[str]:
    """Return the cards that occur more than `decks` times."""
    return [card for card, count in Counter(cards).items() if count > decks]
