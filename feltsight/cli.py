"""The commands and their options. Each imports what it needs when it runs, to start quickly."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import InputError
from feltsight import cli_groups
from feltsight.options import (
    RULES_HELP,
    AlertImages,
    Data,
    Headless,
    Json,
    RulesOption,
    Seed,
    Sources,
    Table,
    create_command_group,
)

app = create_command_group("A camera-based dealer assistant for casino tables.")
app.add_typer(cli_groups.people, name="people")
app.add_typer(cli_groups.floor, name="floor")


@app.command()
def demo(
    rules: RulesOption = "straights",
    rounds: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many rounds. Without a display: 3.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The same seed plays the same rounds.")
    ] = None,
    headless: Headless = False,
    screenshot: Annotated[
        Path, typer.Option(help="Path of the screenshot that is saved when there is no display.")
    ] = Path("feltsight-demo.png"),
    json: Json = False,
) -> None:
    """Play a simulated table through the real pipeline into the dealer screen."""
    from feltsight.commands.demo import run_demo

    run_demo(rules, rounds, seed, headless, screenshot, json)


@app.command()
def deal(
    table: Table,
    source: Sources = None,
    data: Data = None,
    headless: Headless = False,
    windowed: Annotated[bool, typer.Option("--windowed", help="Do not fill the screen.")] = False,
    players_screen: Annotated[
        bool, typer.Option("--players-screen", help="Show players the results on a second display.")
    ] = False,
    metrics: Annotated[
        str | None,
        typer.Option(
            metavar="[HOST:]PORT", help="Serve /metrics and /health; on 127.0.0.1 by default."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Watch, record and store a table, and show the dealer each result."""
    from feltsight.commands.deal import run_deal

    run_deal(table, source or [], data, headless, windowed, json, metrics, players_screen)


@app.command()
def review(
    data: Data = None,
    local: Annotated[
        bool, typer.Option("--local", help="This data directory's own rounds, not its floor's.")
    ] = False,
) -> None:
    """Find, replay and export rounds."""
    from feltsight.commands.gui import run_review

    run_review(data, local)


@app.command()
def calibrate(
    videos: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[VIDEO]...", help="With --auto: one for each camera."),
    ] = None,
    auto: Annotated[
        bool, typer.Option("--auto", help="Solve from footage, with no window.")
    ] = False,
    layout: Annotated[
        Path | None, typer.Option(metavar="LAYOUT.toml", help="With --auto: the table's layout.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            "--table",
            metavar="TABLE.toml",
            help="The profile to make or change; with --plan, a .png for the coverage plot.",
        ),
    ] = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Plan mounts and lenses, before anything is mounted.")
    ] = False,
    felt_mm: Annotated[
        str, typer.Option(metavar="WIDTHxDEPTH", help="With --plan: the felt, such as 1800x900.")
    ] = "",
    ceiling_mm: Annotated[
        int | None, typer.Option(help="With --plan: the ceiling's height above the floor.")
    ] = None,
    table_height_mm: Annotated[
        int, typer.Option(help="With --plan: the felt's height above the floor.")
    ] = 760,
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WxH[:DEG[-DEG]]",
            help="With --plan: each camera, and its lens's horizontal angle if that is given. "
            "The default is two 1920x1080.",
        ),
    ] = None,
    rules: RulesOption = "straights",
    source: Sources = None,
    data: Data = None,
    json: Json = False,
) -> None:
    """Set a table up, step by step."""
    from feltsight.commands.gui import run_auto_calibrate, run_calibrate

    if plan:
        from feltsight.commands.calibrate import run_plan

        run_plan(rules, felt_mm, ceiling_mm, table_height_mm, camera or [], table, json)
    elif auto:
        run_auto_calibrate(data, videos or [], layout, table, json)
    else:
        run_calibrate(data, table, [*(source or ()), *map(str, videos or ())])


@app.command()
def adapt(
    table: Annotated[Path, typer.Option(metavar="TABLE.toml", help="The profile to adapt.")],
    roll_back: Annotated[
        bool, typer.Option("--roll-back", help="Restore the profile's previous version.")
    ] = False,
    data: Data = None,
    json: Json = False,
) -> None:
    """Refit a table's chip colours to the rounds that reviewers have corrected."""
    from feltsight.commands.adapt import run_adapt, run_roll_back

    if roll_back:
        run_roll_back(table, data)
    else:
        run_adapt(table, data, json)


@app.command()
def practice(rules: RulesOption = "straights") -> None:
    """Play or drill at a virtual table, with play money and no camera."""
    from feltsight.commands.gui import run_practice

    run_practice(rules)


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(help="A data directory or an evidence file.")],
    key: Annotated[
        list[str] | None,
        typer.Option(metavar="PUBLIC_KEY", help="A table.pub, or its 64 digits, that you trust."),
    ] = None,
    json: Json = False,
) -> None:
    """Check that nothing was altered, and name the key that signed it."""
    from feltsight.commands.ledger import run_verify

    raise typer.Exit(0 if run_verify(path, key or [], json) else 1)


@app.command()
def settings(
    keep_days: Annotated[int | None, typer.Option(help="How long video is kept.")] = None,
    flagged_days: Annotated[int | None, typer.Option(help="The same, for flagged rounds.")] = None,
    data: Data = None,
    json: Json = False,
) -> None:
    """Print where the data directory is, and print or change its retention."""
    from feltsight.commands.ledger import run_settings

    run_settings(data, keep_days, flagged_days, json)


@app.command()
def watch(
    source: Annotated[
        str, typer.Argument(help="A camera's number, an RTSP URL, a video or a photo.")
    ] = "0",
    rules: RulesOption = "straights",
    headless: Headless = False,
    json: Json = False,
) -> None:
    """Name the winner in any camera, video or photo, with no set-up. Stores nothing."""
    from feltsight.commands.watch import run_watch

    run_watch(source, rules, headless, json)


@app.command()
def audit(
    videos: Annotated[
        list[Path], typer.Argument(metavar="VIDEO...", help="One or more for each camera.")
    ],
    table: Annotated[
        Path | None, typer.Option(metavar="TABLE.toml", help="The table's profile.")
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option("--rules", metavar="RULES", help=f"With no profile, the game: {RULES_HELP}"),
    ] = None,
    save_table: Annotated[
        Path | None,
        typer.Option(metavar="TABLE.toml", help="With --rules: save the inferred profile."),
    ] = None,
    pictures: AlertImages = None,
    json: Json = False,
) -> None:
    """Print the rounds in recorded footage, with a profile or with the game's rules alone."""
    from feltsight.commands.audit import run_audit, run_inferred_audit

    if table and not (rules or save_table):
        run_audit(table, videos, pictures, json)
    elif rules and not (table or pictures):
        run_inferred_audit(rules, videos, save_table, json)
    else:
        raise InputError(
            "give --table TABLE.toml [--pictures DIR], or else, for one camera with no profile, "
            "--rules RULES [--save-table TABLE.toml]"
        )


@app.command()
def read(
    photos: Annotated[list[str], typer.Argument(metavar="PHOTO...")],
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save annotated copies here.")
    ] = None,
    json: Json = False,
) -> None:
    """Print the cards and chips in any photos."""
    from feltsight.commands.read import run_read

    run_read(photos, annotate, json)


@app.command()
def settle(
    rounds: Annotated[Path, typer.Argument(metavar="ROUNDS.jsonl", help="One round a line.")],
    rules: RulesOption = "straights",
    json: Json = False,
) -> None:
    """Settle typed rounds."""
    from engine.registry import load_rules, resolve_rules_path
    from engine.round_json import settle_file
    from feltsight.output import print_round

    for number, record in enumerate(settle_file(load_rules(resolve_rules_path(rules)), rounds), 1):
        print_round(record, number, json)


@app.command()
def odds(rules: Annotated[str, typer.Argument(help=RULES_HELP)], json: Json = False) -> None:
    """Print each wager's exact house edge."""
    from engine.registry import load_rules, resolve_rules_path
    from feltsight.output import print_odds

    print_odds(load_rules(resolve_rules_path(rules)), json)


@app.command()
def simulate(
    out: Annotated[Path, typer.Argument(help="A new or empty directory.")],
    rules: RulesOption = "straights",
    rounds: Annotated[int, typer.Option(min=1, max=10_000)] = 3,
    seed: Seed = 0,
    fps: Annotated[int, typer.Option(min=10, max=60, help="Frames a second.")] = 30,
    cheats: Annotated[
        bool,
        typer.Option(
            "--cheats", help="Stage a cheat or a mistake in every round, each kind in turn."
        ),
    ] = False,
    setup: Annotated[
        bool,
        typer.Option("--setup", help="Also render a technician setting the table up."),
    ] = False,
    irregular: Annotated[
        bool,
        typer.Option(
            "--irregular", help="Stage misdeals, stray objects, darkness and such, at random."
        ),
    ] = False,
) -> None:
    """Write a simulated table's profile, videos and truth."""
    from feltsight.commands.simulate import run_simulate

    run_simulate(out, rules, rounds, seed, fps, cheats, setup, irregular)


@app.command()
def train(
    out: Annotated[
        Path, typer.Argument(help="The directory for the ONNX files; `models` in a checkout.")
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(help="A model to train, by its file name without .onnx."),
    ] = None,
    work: Annotated[
        Path, typer.Option(help="Checkpoints; a stopped run resumes from them.")
    ] = Path("runs"),
    seed: Seed = 0,
    share: Annotated[
        float, typer.Option(min=0.0001, max=10, help="Scale the scenes and steps.")
    ] = 1.0,
    minutes: Annotated[
        float | None, typer.Option(min=0.1, help="Shorten the schedule to end within this time.")
    ] = None,
) -> None:
    """Train the models from scratch. Needs the `train` extra."""
    from feltsight.commands.train import run_train

    run_train(out, only or [], work, seed, share, minutes)


def main() -> None:
    # The matrices are small, so more OpenBLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="feltsight")
    except InputError as error:
        sys.exit(f"feltsight: {error}")
    except ModuleNotFoundError as error:
        if error.name not in ("psycopg", "dask", "distributed"):
            raise
        sys.exit(f"feltsight: a floor needs {error.name}: run pip install '.[floor]' in a checkout")
    except OSError as error:
        sys.exit(
            f"feltsight: {error.filename}: {error.strerror}"
            if error.filename
            else f"feltsight: {error}"
        )
