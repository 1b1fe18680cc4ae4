"""Parsing of valid and invalid rounds, rules and profiles."""

import json
from contextlib import suppress

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from engine.cards import DECK, format_card, parse_card
from engine.errors import InputError
from engine.money import format_amount, format_decimal, parse_amount
from engine.registry import SHIPPED_RULES, load_rules
from engine.round_json import settle_file, settle_line
from rounds.table_config import load_table_config
from tests.support.tables import build_profile_settings

STRAIGHTS = load_rules(SHIPPED_RULES["straights"])
ROUND = (
    '{"dealer": ["2c", "3d", "4h", "9s", "9c", "Jd", "Kh"], "seats": [{"seat": 1, '
    '"cards": ["5c", "6d", "7h", "8s", "Qc", "Td", "Ah"], "wagers": {"ante": "10", "play": "10"}}]}'
)


@given(
    st.sampled_from(DECK), st.sampled_from([str, str.upper, str.lower, format_card, " {} ".format])
)
def test_parse_card_accepts_every_spelling(card, spell):
    assert parse_card(spell(card)) == parse_card(spell(card).replace("T", "10")) == card


@given(st.integers(1, 10**14 - 1))
def test_amounts_round_trip(cents):
    assert parse_amount(format_decimal(cents)) == parse_amount(format_amount(cents)) == cents


@pytest.mark.parametrize(
    "amount",
    ["0", "-5", "1.005", "1,000", "NaN", "1e3", "", "\u0661\u0660", "9" * 13, True, None, 1.5],
)
def test_bad_amounts(amount):
    with pytest.raises(ValueError, match="is not an amount"):
        parse_amount(amount)


def test_bom_crlf_and_letter_case_do_not_change_the_result(tmp_path):
    path = tmp_path / "journée.jsonl"
    typed = ROUND.replace("Td", "10D").replace(
        '"ante": "10", "play": "10"', '"play": 10, "Ante": 10.0'
    )
    path.write_bytes(f"\ufeff{typed}\r\n\r\n  \r\n{ROUND}".encode())
    first, second = settle_file(STRAIGHTS, path)
    assert json.dumps(first) == json.dumps(second)
    assert first["seats"][0]["net"] == {"ante": "10.00", "play": "10.00"}


def test_a_file_without_rounds_is_an_error(tmp_path):
    (tmp_path / "rounds.jsonl").write_text("\n")
    with pytest.raises(InputError, match="there is no round"):
        list(settle_file(STRAIGHTS, tmp_path / "rounds.jsonl"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Qc"', '"Kh"', "dealer and seat 1: Kh appears more often"),
        ('"Qc", ', "", "seat 1: a hand has 7 cards, not 6"),
        ('"2c", ', "", "dealer: the dealer has 7 cards, not 6"),
        ("Qc", "Zc", r"seats\[1\].cards\[5\]: 'Zc' is not a card"),
        ('"ante": "10"', '"ante": "-1"', r"seats\[1\].wagers.ante: '-1' is not an amount"),
        ('"ante"', '"anti"', "seat 1: 'anti' is not a wager"),
        ('"ante": "10", ', "", "seat 1: there is no ante"),
        ('"play"', '"ANTE"', "a key appears twice"),
        ('"seat": 1', '"seat": 7', r"seats\[1\].seat: .*6"),
        ("}]}", "}]", "not JSON"),
        ('"10"', "[" * 20_000, "nested more than 32 levels"),
        ("{", " " * 200_000 + "{", "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_round_names_the_file_the_line_and_the_cause(tmp_path, old, new, message):
    path = tmp_path / "rounds.jsonl"
    path.write_text(f"{ROUND}\n{ROUND.replace(old, new)}\n")
    with pytest.raises(InputError, match=f"rounds.jsonl, line 2.*{message}"):
        list(settle_file(STRAIGHTS, path))


@given(
    st.integers(0, len(ROUND)), st.integers(0, 6), st.text('{}[]",:0123456789.e-AKhn ', max_size=4)
)
def test_a_damaged_round_is_refused_or_settles_the_same_way_twice(at, cut, text):
    with suppress(InputError):
        record = settle_line(STRAIGHTS, ROUND[:at] + text + ROUND[at + cut :], "here")
        assert settle_line(STRAIGHTS, json.dumps(record), "here") == record


def test_one_deck_can_share_a_hand_but_not_deal_a_card_twice(edited_rules):
    rules = edited_rules("two-card", ("decks = 8", "decks = 1"))

    def build_line(second):
        seats = [
            {"seat": n, "cards": cards, "wagers": {"player": 5}}
            for n, cards in ((1, ["Ac", "2d"]), (2, second))
        ]
        return json.dumps({"dealer": ["Kc", "Kd"], "seats": seats})

    assert [
        seat["net"] for seat in settle_line(rules, build_line(["2d", "Ac"]), "here")["seats"]
    ] == [{"player": "5.00"}] * 2
    with pytest.raises(InputError, match="seat 1 and seat 2: Ac"):
        settle_line(rules, build_line(["Ac", "3d"]), "here")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("discards", "discard", "discard: unknown setting"),
        ('"high-or-low" ', '"low" ', "ace: .*wraps"),
        ("5 = 3,", "5 = -3,", "pays.ante.5: '-3' is not odds"),
        ("5 = 3,", "", "pays.ante: length 5 is missing"),
        ("7 = 100", "8 = 100", "pays.bonus: 7 cards cannot make a straight of 8"),
        ("ante = { min = 1,", "ante = { min = 600,", "limits.ante: min is above max"),
        ("bonus = { min", "bonsu = { min", "limits: 'bonsu' is not one of"),
        ('game = "straights"', "", "game: must be"),
        ("[pays]", "[pays", "not valid TOML.*line"),
    ],
)
def test_a_bad_rule_names_the_file_the_key_and_the_cause(edited_rules, old, new, message):
    with pytest.raises(InputError, match=f"house.toml: {message}"):
        edited_rules("straights", (old, new))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda p: p["zones"].pop(0), "zones: there is none for dealer"),
        (lambda p: p["zones"].pop(3), "zones: there is none for seat 1 play"),
        (lambda p: p["zones"].append(p["zones"][1]), "zones: seat 1 cards is listed twice"),
        (lambda p: p["zones"][2].update(holds="tie"), r"zones\[3\].holds: 'tie' is not one of"),
        (lambda p: p["zones"][2].pop("seat"), r"zones\[3\].seat: missing"),
        (lambda p: p["zones"][2].update(camera=2), r"zones\[3\].camera: there is no camera 2"),
        (
            lambda p: p["zones"][2].update(outline_px=[[0, 0], [1, 1], [2, 2]]),
            r"zones\[3\]: the outline encloses",
        ),
        (lambda p: p["chips"][0].update(colour="teal"), r"chips\[1\].colour: 'teal' is not one of"),
        (lambda p: p.update(format=2), "format"),
    ],
)
def test_a_bad_profile_names_the_key(tmp_path, corrupt, message):
    profile = build_profile_settings("straights")
    corrupt(profile)
    (tmp_path / "table.toml").write_text(tomli_w.dumps(profile))
    with pytest.raises(InputError, match=f"table.toml: {message}"):
        load_table_config(tmp_path / "table.toml")


def test_a_dead_hand_has_its_wagers_returned():
    line = ROUND.replace('"Qc", ', "").replace('"seat": 1,', '"seat": 1, "dead": true,')
    (seat,) = settle_line(STRAIGHTS, line, "here")["seats"]
    assert (seat["net"], seat["dead"]) == ({"ante": "0.00", "play": "0.00"}, True)
