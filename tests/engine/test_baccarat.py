"""Baccarat against an independent statement of its drawing rules, and its published edges."""

import json
from itertools import product

import pytest

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from engine.round_json import settle_line

BACCARAT = load_rules(SHIPPED_RULES["baccarat"])
NO_COMMISSION = load_rules(SHIPPED_RULES["baccarat-no-commission"])
CARD_BY_VALUE = [f"{rank}s" for rank in "KA23456789"]
# The tableau. Row: the Banker's total. Column: the Player's third card 0-9, then "Player stood".
TABLEAU = [
    "DDDDDDDDDDD",
    "DDDDDDDDDDD",
    "DDDDDDDDDDD",
    "DDDDDDDD-DD",
    "--DDDDDD--D",
    "----DDDD--D",
    "------DD---",
    "-----------",
]


def deal_by_tableau(player, banker, player_third, banker_third):
    if {sum(player) % 10, sum(banker) % 10} & {8, 9}:
        return player, banker
    player_draws = sum(player) % 10 not in (6, 7)
    banker_draws = TABLEAU[sum(banker) % 10][player_third if player_draws else -1] == "D"
    return player + (player_third,) * player_draws, banker + (banker_third,) * banker_draws


def to_cards(values):
    return [CARD_BY_VALUE[value] for value in values]


def settle_seat(rules, banker, player, /, **wagers):
    seat = {"seat": 1, "cards": player.split(), "wagers": wagers}
    line = json.dumps({"dealer": banker.split(), "seats": [seat]})
    return settle_line(rules, line, "here")["seats"][0]


def test_draws_match_the_tableau_for_every_combination_of_values():
    for a, b, c, d, third in product(range(10), repeat=5):
        expected = deal_by_tableau((a, b), (c, d), third, 0)
        hands = {"player": to_cards((a, b)), "dealer": to_cards((c, d))}
        while side := BACCARAT.get_next_draw(hands["dealer"], hands["player"]):
            hands[side].append(CARD_BY_VALUE[third if side == "player" else 0])
        assert tuple(hands.values()) == tuple(map(to_cards, expected))


def test_settlement_matches_the_tableau_for_every_pair_of_totals_and_third_cards():
    for player_total, banker_total, *thirds in product(range(10), repeat=4):
        initial = ((player_total - 7) % 10, 7), (4, (banker_total - 4) % 10)
        player, banker = deal_by_tableau(*initial, *thirds)
        lead = sum(player) % 10 - sum(banker) % 10
        winner = "player" if lead > 0 else "dealer" if lead < 0 else "tie"
        percents = {"player": [100, -100, -100], "dealer": [-100, 95, -100], "tie": [0, 0, 800]}
        rates = BACCARAT.evaluate_hand(to_cards(banker), to_cards(player), True).rates
        assert [rates[wager] * 100 for wager in ("player", "banker", "tie")] == percents[winner]
        # Of the four ways to draw or stand, only the tableau's has a winner.
        for player_size, banker_size in product((2, 3), repeat=2):
            hands = (*initial[1], thirds[1])[:banker_size], (*initial[0], thirds[0])[:player_size]
            expected = winner if hands == (banker, player) else None
            assert BACCARAT.find_winner(*map(to_cards, hands)) == expected


def test_house_edges_match_the_published_ones():
    def format_edges(rules):
        return [f"{float(edge):.4%}" for edge in rules.compute_house_edges().values()]

    assert format_edges(BACCARAT) == ["1.2351%", "1.0579%", "14.3596%", "10.3614%", "10.3614%"]
    assert format_edges(NO_COMMISSION)[1] == "1.4581%"


@pytest.mark.parametrize(
    ("rules", "banker", "net", "commission"),
    [
        (BACCARAT, "Kd 6d", "23.75", {"banker": "1.25"}),
        (NO_COMMISSION, "Kd 6d", "12.50", None),
        (NO_COMMISSION, "Kd 7d", "25.00", None),
    ],
)
def test_commission(rules, banker, net, commission):
    seat = settle_seat(rules, banker, "2c 2h As", banker=25)
    assert (seat["net"], seat.get("commission")) == ({"banker": net}, commission)
    assert (seat["winner"], seat["outcome"], seat["cards_sure"]) == ("dealer", "win", True)


def test_rounding_a_payout_up_reduces_the_commission(edited_rules):
    rules = edited_rules("baccarat", ("# round_up_to", "round_up_to"))
    seat = settle_seat(rules, "Kd 7d", "2c 4h", banker=25)
    assert (seat["net"], seat["commission"]) == ({"banker": "24.00"}, {"banker": "1.00"})


def test_a_pair_is_the_first_two_cards_by_rank():
    seat = settle_seat(BACCARAT, "Kd Qd Kh", "2c 2h As", player_pair=5, banker_pair=5)
    assert seat["net"] == {"player_pair": "55.00", "banker_pair": "-5.00"}


@pytest.mark.parametrize(
    ("banker", "player", "message"),
    [
        ("Kd 7d", "2c 3h", "Player must draw another card"),
        ("Kd 3d", "2c 3h 9s", "Banker must draw another card"),
        ("Kd 3d 4c", "2c 3h 8s", "Banker drew, but must stand on 3"),
        ("Kd 8d", "2c 3h 2s", "Player drew, but must stand on 5"),
        ("Kd 3d 4c", "2c 3h", "Banker drew, but Player must draw first"),
    ],
)
def test_settle_refuses_a_wrong_draw(banker, player, message):
    with pytest.raises(InputError, match=message):
        settle_seat(BACCARAT, banker, player, player=5)


def test_seats_must_share_one_hand():
    seats = [
        {"seat": number, "cards": cards.split(), "wagers": {"player": 5}}
        for number, cards in ((1, "2c 3h As"), (2, "As 3h 2c"))
    ]
    with pytest.raises(InputError, match="seat 2: all seats share one hand"):
        settle_line(BACCARAT, json.dumps({"dealer": ["Kd", "7d"], "seats": seats}), "here")


@pytest.mark.parametrize(
    ("banker", "player", "expected"),
    [
        ("Kd 3d", "2c 3h", ["Draws", "Waits"]),
        ("Kd 3d", "2c 3h 9s", ["Stands", "Draws"]),
        ("Kd 9d", "2c 3h", ["Stands", "Stands"]),
        ("Kd", "2c 3h", ["", ""]),
    ],
)
def test_draw_status(banker, player, expected):
    sides = "player", "dealer"
    assert [BACCARAT.get_draw_status(s, banker.split(), player.split()) for s in sides] == expected
