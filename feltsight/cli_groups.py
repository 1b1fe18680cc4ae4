"""The commands under `feltsight people` and `feltsight floor`."""

from pathlib import Path
from typing import Annotated

import typer

from feltsight.options import AlertImages, Data, Json, Table, create_command_group

people = create_command_group("Add, change, remove and list the people who may sign in.")
floor = create_command_group(
    "Many tables: a central ledger and batch audits. Needs the `floor` extra."
)
_Server = Annotated[
    str,
    typer.Argument(
        metavar="URL",
        help="postgresql://ADMIN@HOST/DATABASE; the password comes from PGPASSWORD or ~/.pgpass.",
    ),
]
_Archive = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The floor's archive, as this PC sees it.")
]


@people.command()
def add(
    name: str,
    role: Annotated[
        str, typer.Option(help="dealer, supervisor, surveillance, technician or administrator.")
    ],
    staff_number: Annotated[
        str | None, typer.Option(metavar="DIGITS", help="Works in place of the name at sign-in.")
    ] = None,
    badge: Annotated[
        bool,
        typer.Option("--badge", help="Also read a badge: presented, or piped as a second line."),
    ] = False,
    data: Data = None,
) -> None:
    """Add a person, or set a new role and PIN or password. That is asked for, or piped in."""
    from feltsight.commands.ledger import run_people_add

    run_people_add(data, name, role, staff_number, badge)


@people.command()
def remove(name: str, data: Data = None) -> None:
    """Remove a person. What they did stays on record."""
    from feltsight.commands.ledger import run_people_remove

    run_people_remove(data, name)


@people.command("list")
def list_people(data: Data = None, json: Json = False) -> None:
    """Print everyone's name and role."""
    from feltsight.commands.ledger import run_people_list

    run_people_list(data, json)


@floor.command()
def init(url: _Server, archive: _Archive = None, data: Data = None) -> None:
    """Create or upgrade the central database, with this data directory as the centre."""
    from feltsight.commands.floor import run_init

    run_init(data, url, archive)


@floor.command()
def enrol(
    url: _Server,
    archive: _Archive = None,
    desk: Annotated[bool, typer.Option("--desk", help="A surveillance desk, not a table.")] = False,
    data: Data = None,
) -> None:
    """Join this data directory to a floor, with credentials of its own."""
    from feltsight.commands.floor import run_enrol

    run_enrol(data, url, archive, desk)


@floor.command()
def watch(data: Data = None) -> None:
    """Run the centre: check each chain as it arrives, and distribute the staff list."""
    from feltsight.commands.floor import run_watch

    run_watch(data)


@floor.command()
def status(data: Data = None, json: Json = False) -> None:
    """Print each table's health. Exits non-zero if a chain fails verification."""
    from feltsight.commands.floor import run_status

    raise typer.Exit(0 if run_status(data, json) else 1)


@floor.command()
def audit(
    footage: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOOTAGE...", help="For each camera, a video or a recordings directory."
        ),
    ],
    table: Table,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, instead of this PC.")
    ] = None,
    work: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Holds finished parts, so that a run can resume."),
    ] = None,
    part_minutes: Annotated[float, typer.Option(min=0.1, max=120, help="A part's length.")] = 10,
    pictures: AlertImages = None,
    json: Json = False,
) -> None:
    """Print the rounds in long footage, read in parts on every core."""
    from feltsight.commands.floor import run_batch

    run_batch(table, footage, scheduler, work, part_minutes * 60, pictures, json)
