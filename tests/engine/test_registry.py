"""Finding games, and the stored form of their rules."""

import hashlib
import json

import pytest

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, dump_rules, load_rules, parse_rules


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("straight-edge", "f99ed3a53b393366"),
        ("straights", "20c7bd92c393661e"),
        ("two-card", "f791736c95985d4f"),
    ],
)
def test_rules_are_stored_as_release_0_4_0_stored_them(name, expected):
    text = json.dumps(dump_rules(load_rules(SHIPPED_RULES[name])), sort_keys=True)
    assert hashlib.sha256(text.encode()).hexdigest().startswith(expected)


@pytest.mark.parametrize("name", SHIPPED_RULES)
def test_dumped_rules_parse_to_the_same_rules_and_contain_every_choice(name):
    rules = load_rules(SHIPPED_RULES[name])
    settings = dump_rules(rules)
    assert parse_rules(json.loads(json.dumps(settings)), "the dump") == rules
    assert all(settings[c.key] in c.values.values() for c in rules.list_setting_choices())


@pytest.mark.parametrize("game", ["", "poker", "straight-odds", "os", "..registry", 5])
def test_an_unknown_game_is_refused(game):
    with pytest.raises(InputError, match=r"game: must be one of baccarat, straights, two-card$"):
        parse_rules({"game": game}, "house.toml")
