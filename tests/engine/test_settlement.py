import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.cards import DECK, RANKS
from engine.games.straight_runs import build_rank_mask, find_longest_run
from engine.money import allocate_proportionally, split_into_chips
from engine.registry import SHIPPED_RULES, load_rules
from engine.round_json import build_settled_record
from engine.settlement import Seat, settle_round

RULES = {name: load_rules(path) for name, path in SHIPPED_RULES.items()}
PAIRS = "2c 3d 7h 7s 9c Jd Kh"  # 2 to the three
FIVE = "3c 4d 5h 6s 7c Jc Kc"
TEN = {"ante": 1000, "play": 1000}


def settle_seat(rules, dealer, cards, wagers, **more):
    return settle_round(rules, dealer.split(), [Seat(1, tuple(cards.split()), wagers, **more)])[0]


@pytest.mark.parametrize(
    ("ace", "ranks", "name"),
    [
        ("high-or-low", "QKA2359", "3 to the ace"),
        ("high-or-low", "A2379JJ", "3 to the three"),
        ("high-or-low", "2468TQA", "2 to the two"),
        ("high-or-low", "3579JAA", "1 to the ace"),
        ("high-or-low", "234789K", "3 to the nine"),
        ("high", "A2379JJ", "2 to the three"),
        ("wraps", "JQKA238", "6 to the three"),
        ("wraps", "KA2789J", "3 to the nine"),
    ],
)
def test_longest_straight(ace, ranks, name):
    assert find_longest_run(build_rank_mask(rank + "c" for rank in ranks), ace).name == name


@given(
    st.sets(st.sampled_from(RANKS), min_size=1, max_size=10),
    st.sampled_from(["high", "high-or-low", "wraps"]),
)
def test_longest_straight_matches_brute_force(ranks, ace):
    order = {"high": RANKS, "high-or-low": "A" + RANKS, "wraps": RANKS * 2}[ace]
    runs = [order[a:b] for b in range(len(order) + 1) for a in range(b) if set(order[a:b]) <= ranks]
    assert find_longest_run(build_rank_mask(r + "s" for r in ranks), ace) == max(
        (len(s), RANKS.index(s[-1])) for s in runs
    )


@pytest.mark.parametrize(
    ("name", "dealer", "cards", "wagers", "outcome", "net"),
    [
        (
            "straights",
            PAIRS,
            FIVE,
            TEN | {"bonus": 500, "insurance": 100},
            "win",
            [3000, 1000, 3000, -100],
        ),
        ("straights", PAIRS, "2d 3h 5c 5d 9d Js Ks", TEN, "win", [0, 1000]),
        ("straights", FIVE, PAIRS, TEN, "lose", [-1000, -1000]),
        ("straights", PAIRS, FIVE, {"ante": 1000, "bonus": 250}, "fold", [-1000, 1500]),
        ("straights", PAIRS, "", {"ante": 1000, "insurance": 500}, "fold", [-1000, -500]),
        (
            "straights",
            PAIRS,
            "2d 4c 6c 8c Tc Qc Qd",
            TEN | {"insurance": 100},
            "lose",
            [-1000, -1000, 2500],
        ),
        (
            "straight-edge",
            PAIRS + " Ks",
            "Jc Qc Kc Ac 2d 3c",
            TEN | {"bonus": 100},
            "win",
            [5000, 1000, 2000],
        ),
        (
            "straight-edge",
            PAIRS + " Ks",
            "2d 4c 6c 8c Tc Qc",
            TEN | {"insurance": 100},
            "lose",
            [-1000, -1000, -100],
        ),
        ("two-card", "Kc Kd", "Ac 2d", {"player": 1000, "tie": 100}, "win", [1000, -100]),
        ("two-card", "Kc 9d", "Kc 8d", {"dealer": 1000}, "win", [1000]),
        (
            "two-card",
            "Kc 9d",
            "9s Kh",
            {"player": 1000, "dealer": 1000, "tie": 100},
            "win",
            [-1000, -1000, 8500],
        ),
    ],
)
def test_known_hands(name, dealer, cards, wagers, outcome, net):
    settled = settle_seat(RULES[name], dealer, cards, wagers)
    assert (settled.outcome, list(settled.net.values())) == (outcome, net)


def test_the_reason_names_both_hands():
    assert (
        settle_seat(RULES["straights"], FIVE, "5c 6d 7h 8s 9d Qc Qd", TEN).reason
        == "5 to the nine beats 5 to the seven"
    )


@pytest.mark.parametrize(
    ("copy", "net"), [("wins", [3000, 1000]), ("pushes", [0, 0]), ("loses", [-1000, -1000])]
)
def test_a_copy(edited_rules, copy, net):
    rules = edited_rules("straights", ('copy = "wins"', f'copy = "{copy}"'))
    assert list(settle_seat(rules, FIVE, "3d 4h 5s 6c 7d Jd Kd", TEN).net.values()) == net


def test_below_the_qualifier_the_ante_pays_one_and_the_play_pushes(edited_rules):
    rules = edited_rules("straights", ("# dealer_qualifier", "dealer_qualifier"))
    assert settle_seat(rules, PAIRS, FIVE, TEN).net == {"ante": 1000, "play": 0}
    assert settle_seat(rules, PAIRS, FIVE, {"ante": 1000}).net == {"ante": -1000}


def test_a_play_of_the_wrong_size_is_held_until_approved():
    wagers = {"ante": 1000, "play": 2000}
    record = build_settled_record(
        RULES["straights"], PAIRS.split(), [Seat(1, tuple(FIVE.split()), wagers)]
    )
    assert (record["seats"][0]["net"], record["seats"][0]["sure"]) == ({}, False)
    assert [alert["kind"] for alert in record["alerts"]] == ["play_mismatch"]
    assert (
        settle_seat(RULES["straights"], PAIRS, FIVE, wagers, play_approved=True).net["play"] == 2000
    )


def test_a_wager_outside_the_limits_is_paid_in_full_and_flagged():
    seat = Seat(1, ("Ac", "Ad"), {"player": 400_000, "tie": 50})
    record = build_settled_record(RULES["two-card"], ["2c", "3c"], [seat])
    assert record["seats"][0]["net"] == {"player": "4000.00", "tie": "-0.50"}
    assert record["seats"][0]["needs_signature"]
    assert [alert["kind"] for alert in record["alerts"]] == ["over_limit", "under_limit"]


def test_the_cap_is_shared_pro_rata_and_tokes_are_outside_it(edited_rules):
    rules = edited_rules("two-card", ("# cap = 50000", "cap = 4000"))
    seats = [
        Seat(n, ("Ac", "Ad"), {"player": stake}, {"player": 500})
        for n, stake in ((1, 600_000), (2, 200_000))
    ]
    results = settle_round(rules, ["2c", "3c"], seats)
    assert [(r.payout, r.toke_net["player"]) for r in results] == [(300_000, 500), (100_000, 500)]


def test_rounding_is_of_the_seats_total(edited_rules):
    rules = edited_rules("straights", ("# round_up_to", "round_up_to"))
    assert (
        settle_seat(rules, PAIRS, "2d 3h 4c 5d 9d Js Ks", {"ante": 750, "play": 750}).payout == 1500
    )
    assert (
        settle_seat(rules, PAIRS, "2d 3h 5c 5d 9d Js Ks", {"ante": 750, "play": 750}).payout == 800
    )


@given(st.integers(0, 10**9), st.lists(st.integers(1, 10**9), min_size=1, max_size=6))
def test_allocation_preserves_the_total_and_is_proportional_to_one_cent(total, claims):
    shares = allocate_proportionally(total, claims)
    assert sum(shares) == total
    assert all(
        abs(share * sum(claims) - total * claim) < sum(claims)
        for share, claim in zip(shares, claims, strict=True)
    )


@given(
    st.sampled_from(["straights", "straight-edge"]), st.permutations(DECK), st.integers(1, 10**6)
)
def test_order_and_suits_never_matter_and_money_scales(name, deck, stake):
    rules = RULES[name]
    dealer, cards = deck[: rules.dealer_cards], deck[-7:]
    one = settle_seat(rules, " ".join(dealer), " ".join(cards), dict.fromkeys(rules.wagers, 1))
    recoloured = [card[0] + "dhsc"["cdhs".index(card[1])] for card in reversed(cards)]
    many = settle_seat(
        rules, " ".join(reversed(dealer)), " ".join(recoloured), dict.fromkeys(rules.wagers, stake)
    )
    assert many.net == {wager: gain * stake for wager, gain in one.net.items()}
    ranking = rules.rank_hand(cards)
    assert sorted(ranking.best + ranking.rest) == list(range(7))
    assert rules.rank_hand([cards[n] for n in ranking.best]).name == ranking.name


@given(
    st.integers(0, 400),
    st.sets(st.sampled_from([100, 200, 250, 500, 2000, 2500, 10_000]), min_size=1),
)
def test_split_into_chips_finds_a_solution_whenever_one_exists(halves, chips):
    amount, payable = 50 * halves, {0}
    for total in range(50, amount + 1, 50):
        if any(total - chip in payable for chip in chips):
            payable.add(total)
    counts = split_into_chips(amount, chips)
    assert (counts is not None) == (amount in payable)
    assert counts is None or sum(chip * count for chip, count in counts.items()) == amount
