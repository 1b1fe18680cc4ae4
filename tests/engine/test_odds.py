from fractions import Fraction
from itertools import combinations

import pytest

from engine.cards import DECK
from engine.errors import InputError
from engine.games.straight_odds import count_hands_by_length, enumerate_holdings
from engine.registry import SHIPPED_RULES, load_rules, load_table_rules

EVEN_MONEY = "4 = 1, 5 = 1, 6 = 1, 7 = 1"
STRAIGHTS_EVEN = (
    "1 = 0, 2 = 0, 3 = 0, 4 = 1, 5 = 3, 6 = 5, 7 = 20",
    f"1 = 1, 2 = 1, 3 = 1, {EVEN_MONEY}",
)


def compute_edge_percents(rules):
    return {
        wager: f"{float(edge) * 100:.4f}" for wager, edge in rules.compute_house_edges().items()
    }


@pytest.mark.parametrize(
    ("size", "ace", "counts"),
    [
        (7, "high-or-low", [4676360, 55922280, 48404224, 18327424, 5221376, 1101824, 131072]),
        (7, "wraps", [4676360, 52485992, 48239360, 20189312, 6436352, 1544192, 212992]),
        (7, "high", [6471184, 59034848, 45663744, 16790784, 4726272, 983040, 114688]),
        (
            8,
            "wraps",
            [10233457, 208397033, 284405628, 157036880, 64150528, 21818368, 5644288, 851968],
        ),
    ],
)
def test_hands_by_longest_straight(size, ace, counts):
    assert count_hands_by_length(enumerate_holdings(size, ace)) == dict(enumerate(counts, 1))


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("straights", {"ante": "1.9659", "bonus": "4.3922", "insurance": "9.1185"}),
        ("straight-edge", {"ante": "3.0569", "bonus": "5.4445", "insurance": "9.1185"}),
        ("two-card", {"player": "1.0781", "dealer": "1.0781", "tie": "7.2804"}),
    ],
)
def test_shipped_edges(name, edges):
    assert compute_edge_percents(load_rules(SHIPPED_RULES[name])) == edges


@pytest.mark.parametrize(
    ("copy", "edge"), [("wins", "-15.3988"), ("pushes", "-12.5633"), ("loses", "-9.7959")]
)
def test_straights_at_even_money_favours_the_player(edited_rules, copy, edge):
    rules = edited_rules("straights", STRAIGHTS_EVEN, ('copy = "wins"', f'copy = "{copy}"'))
    assert compute_edge_percents(rules)["ante"] == edge


def test_straight_edge_at_even_money(edited_rules):
    rules = edited_rules("straight-edge", ("4 = 1, 5 = 3, 6 = 5, 7 = 10", EVEN_MONEY))
    assert compute_edge_percents(rules)["ante"] == "17.8073"


@pytest.mark.parametrize(
    ("decks", "probability"), [(1, "29/4165"), (6, "10511/993023"), (8, "42501/3942085")]
)
def test_tie_probability(edited_rules, decks, probability):
    assert edited_rules("two-card", ("decks = 8", f"decks = {decks}")).tie_probability == Fraction(
        probability
    )


def test_a_pushing_dealer_wager_has_no_edge(edited_rules):
    rules = edited_rules("two-card", ('tie = "loses"', 'tie = "pushes"'))
    assert rules.compute_house_edges()["dealer"] == 0


def test_house_edge_matches_exhaustive_settlement(edited_rules):
    """A game small enough to enumerate, with a qualifier, a double Play and odds of 3 to 2."""
    rules = edited_rules(
        "straights",
        ("_cards = 7", "_cards = 2"),
        ("# dealer_qualifier = 3", "dealer_qualifier = 2"),
        ("play_multiple = 1", "play_multiple = 2"),
        (STRAIGHTS_EVEN[0], '1 = 0, 2 = "3:2"'),
        ("4 = 2, 5 = 6, 6 = 20, 7 = 100", "2 = 5"),
    )
    hands = {}
    for hand in combinations(DECK, 2):
        hands.setdefault((hand[0][0], hand[1][0]), []).append(hand)
    gain = 0
    for equivalent_hands in hands.values():
        rest = [card for card in DECK if card not in equivalent_hands[0]]
        rates = [
            rules.evaluate_hand(dealer, equivalent_hands[0], True).rates
            for dealer in combinations(rest, 2)
        ]
        gain += len(equivalent_hands) * max(
            -1, sum(rate["ante"] + 2 * rate["play"] for rate in rates) / len(rates)
        )
    assert rules.compute_house_edges()["ante"] == -gain / 1326


def test_a_negative_edge_requires_a_promotion(edited_rules):
    with pytest.raises(
        InputError, match=r"house.toml: pays.ante: .*favours the player by 15.3988%"
    ):
        edited_rules("straights", STRAIGHTS_EVEN, load=load_table_rules)
    promoted = edited_rules(
        "straights",
        STRAIGHTS_EVEN,
        ("promotions = []", 'promotions = ["ante"]'),
        load=load_table_rules,
    )
    assert promoted.promotions == ("ante",)
