"""Games are plug-ins: the documented example works, and no other package names a game."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

from benchmarks.rounds import play_unencoded, score_rounds
from engine import games
from engine.registry import SHIPPED_RULES, dump_rules, load_rules, parse_rules

ROOT = Path(__file__).parents[2]


@pytest.fixture
def documented_game(tmp_path, monkeypatch):
    page = (ROOT / "docs/adding-a-game.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    (tmp_path / "high_card.py").write_text(blocks["python"])
    (tmp_path / "high-card.toml").write_text(blocks["toml"])
    monkeypatch.setattr(games, "__path__", [*games.__path__, str(tmp_path)])
    monkeypatch.setitem(SHIPPED_RULES, "high-card", tmp_path / "high-card.toml")
    yield parse_rules(tomllib.loads(blocks["toml"]), "the example")
    del sys.modules["engine.games.high_card"]


def test_the_documented_game_is_played_from_pixels(documented_game):
    """It has a required wager and no decision wager."""
    edges = documented_game.compute_house_edges()
    assert [f"{float(edge):.4%}" for edge in edges.values()] == ["5.8824%"] * 2
    assert parse_rules(dump_rules(documented_game), "the dump") == documented_game
    counts = score_rounds(*play_unencoded("high-card", 2, 1, 10))
    assert counts["right"] == counts["seats"] > 0
    assert counts["sure"] >= 0.8 * counts["seats"]
    assert counts["false_alerts"] == counts["invented_rounds"] == 0


def test_baccarat_is_played_from_pixels():
    truths, found = play_unencoded("baccarat", 2, 12, 10, cheats=["wrong_draw", None])
    counts = score_rounds(truths, found)
    assert counts["caught wrong_draw"] == counts["staged wrong_draw"] == 1
    assert counts["sure_and_wrong"] == counts["false_alerts"] == counts["lost_rounds"] == 0
    for key in ("winner", "net"):
        assert [s[key] for s in found[1]["seats"]] == [s[key] for s in truths[1]["seats"]]
    assert found[1]["seats"][0]["cards"][2:] == truths[1]["seats"][0]["cards"][2:]
    assert found[1]["dealer"][2:] == truths[1]["dealer"][2:]


@pytest.mark.parametrize(
    "package", ["rounds", "dealer_ui", "surveillance", "calibration", "simulator"]
)
def test_no_other_package_names_a_game_or_a_wager(package):
    words = {"engine.games"}
    for name, path in SHIPPED_RULES.items():
        rules = load_rules(path)
        words |= {name, rules.name, *rules.wagers, *map(rules.get_wager_label, rules.wagers)}
    # These are also a round's winners in every game. "play" is also an ordinary verb.
    words = {word.lower() for word in words} - {"player", "dealer", "tie", "play"}
    pattern = re.compile(
        rf"(?i:(?<![a-z])({'|'.join(map(re.escape, words))})(?![a-z]))"
        r"""|\bPLAY\b|["']play["']|\b([Tt]he|[Aa]|no) Play\b"""
    )
    matches = [
        f"{path.relative_to(ROOT)}:{number}: {line.strip()}"
        for path in (ROOT / package).rglob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if pattern.search(line)
    ]
    assert not matches, "\n".join(matches)
