"""What the commands that take a plan share: loading it, reading its data, writing its table."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitherto.errors import count_of

if TYPE_CHECKING:
    import polars as pl

    from hitherto.plan import Plan

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN", help="A plan file, in TOML.")]
Output = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="OUT", help="A .parquet, .csv or .tsv file to write."),
]
History = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Earlier rows, or a log of events: read, but not output."),
]
MaxOverlap = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        help="Keep only rows whose longest window is full and overlaps the last kept one by at "
        "most this share, such as 0.5.",
    ),
]


def load_plan_file(path: Path) -> "Plan":
    """An unfitted plan, checked for leaks, with the file's `[read]` table as its `reading`."""
    from hitherto.io.plan_file import read_plan_file
    from hitherto.plan import Plan

    written = read_plan_file(path)
    plan = Plan(**written.arguments)
    plan.reading = written.reading
    plan.resolve()
    return plan


def read_data(
    plan: "Plan", data: str, history: str | None, typed: Mapping[str, Any]
) -> tuple["pl.DataFrame", "pl.DataFrame | None", dict[str, Any]]:
    """A table and its history, read alike, and the options that read later files alike."""
    from hitherto.run.stream.source import Source, read_alike

    return read_alike(plan, data, history, typed, Source.read)


def write_features(table: "pl.DataFrame", path: Path) -> None:
    from hitherto.io.write import write_table

    rows = write_table(table, path)
    typer.echo(f"Wrote {path}: {count_of(rows, 'row')} of {count_of(table.width, 'column')}.")
