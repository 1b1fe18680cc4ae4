"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

RULES_HELP = (
    "straights, straight-edge, two-card, baccarat, baccarat-no-commission, "
    "or the path of a rules file."
)
Json = Annotated[
    bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")
]
RulesOption = Annotated[str, typer.Option("--rules", metavar="RULES", help=RULES_HELP)]
Table = Annotated[Path, typer.Option("--table", metavar="TABLE.toml", help="The table's profile.")]
Headless = Annotated[bool, typer.Option("--headless", help="Open no window; print the rounds.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Data = Annotated[
    Path | None,
    typer.Option("--data", metavar="DIR", help="The data directory, if not the user's default."),
]
Sources = Annotated[
    list[str] | None,
    typer.Option(help="A camera's number, an RTSP URL, a video or a photo; once for each camera."),
]
AlertImages = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save each alert's images here.")
]


def create_command_group(help_text: str) -> typer.Typer:
    return typer.Typer(
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
