"""Finds games in `engine.games`, and loads a rule set by its shipped name or its path."""

import importlib
import inspect
import pkgutil
from pathlib import Path
from typing import Any

from engine import games
from engine.errors import InputError
from engine.rules import Rules
from engine.settings_files import read_toml, validate_model

DEFAULT_RULES = "straights"
SHIPPED_RULES = {
    path.stem: path
    for path in sorted(
        Path(__file__).with_name("rulesets").glob("*.toml"),
        key=lambda path: (path.stem != DEFAULT_RULES, path.stem),
    )
}


def _list_module_names() -> dict[str, str]:
    """Map each value of the `game` key to its module: `two-card` to `engine.games.two_card`."""
    return {
        module.name.replace("_", "-"): f"{games.__name__}.{module.name}"
        for module in pkgutil.iter_modules(games.__path__)
    }


def _find_rules_class(game: str) -> type[Rules] | None:
    """Import only the module of `game`, and return the subclass of Rules that it defines."""
    if module_name := _list_module_names().get(game):
        for _, member in inspect.getmembers(importlib.import_module(module_name), inspect.isclass):
            if member.__module__ == module_name and issubclass(member, Rules):
                return member
    return None


def resolve_rules_path(name_or_path: str, directory: Path = Path()) -> Path:
    """Resolve a shipped rule set's name, or a path relative to `directory`."""
    path = SHIPPED_RULES.get(name_or_path.strip().lower(), directory / name_or_path)
    if not path.exists():
        raise InputError(
            f"{path}: no such rules file; the shipped rule sets are {', '.join(SHIPPED_RULES)}"
        )
    return path


def parse_rules(settings: dict[str, Any], source: object) -> Rules:
    rules_class = _find_rules_class(str(settings.get("game", "")).strip().lower())
    if rules_class is None:
        game_names = filter(_find_rules_class, _list_module_names())
        raise InputError(f"{source}: game: must be one of {', '.join(game_names)}")
    fields = {key: value for key, value in settings.items() if key != "game"}
    return validate_model(rules_class, fields, source)


def dump_rules(rules: Rules) -> dict[str, Any]:
    """Return JSON-compatible values that `parse_rules` turns back into `rules`."""
    game = type(rules).__module__.rpartition(".")[2].replace("_", "-")
    return {"game": game} | rules.model_dump(mode="json", by_alias=True, exclude_none=True)


def load_rules(path: Path) -> Rules:
    return parse_rules(read_toml(path), path)


def load_table_rules(path: Path) -> Rules:
    """Load rules, rejecting a negative house edge on a wager not listed in `promotions`."""
    rules = load_rules(path)
    # The shipped rules' edges are checked by tests, and take seconds to compute.
    if path in SHIPPED_RULES.values():
        return rules
    for wager, edge in rules.compute_house_edges().items():
        if edge < 0 and wager not in rules.promotions:
            raise InputError(
                f"{path}: pays.{wager}: this wager favours the player by {float(-edge):.4%}; "
                f'change its pays, or declare it with promotions = ["{wager}"]'
            )
    return rules
