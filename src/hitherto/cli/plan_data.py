"""What the commands that take a plan share: loading it, reading its data, writing its table."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from hitherto.cli.sources import SourceFile, check_sources, open_source, reading_source
from hitherto.errors import count_of

if TYPE_CHECKING:
    import polars as pl

    from hitherto.io.frames import Frame
    from hitherto.io.plan_file import PlanFile
    from hitherto.plan import Plan

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN", help="A plan file, in TOML.")]
Output = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="OUT", help="A .parquet, .csv or .tsv file to write."),
]
HistoryFile = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Earlier rows of the same table: read, but not output."),
]
MaxOverlap = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        help="Keep only rows whose longest window is full and overlaps the last kept one by at "
        "most this share, such as 0.5.",
    ),
]


class Tables(NamedTuple):
    """What a plan is fitted on."""

    rows: "pl.DataFrame"
    history: "pl.DataFrame | None"
    sources: dict[str, "Frame"]


def load_plan_file(path: Path) -> tuple["Plan", "PlanFile"]:
    """An unfitted plan, checked for leaks, and all that its file says."""
    from hitherto.io.plan_file import read_plan_file
    from hitherto.plan import Plan

    written = read_plan_file(path)
    plan = Plan(**written.arguments)
    plan.reading = written.reading
    plan._resolve()
    return plan, written


def read_tables(
    plan: "Plan",
    written: "PlanFile",
    data: str | None,
    history: str | None,
    sources: Mapping[str, SourceFile],
    typed: Mapping[str, Any],
    also: Collection[str] = (),
) -> Tables:
    """Read an unfitted plan's files alike, and make its rows if the plan file has `[cutoffs]`.

    `plan.reading` becomes the options that read later data alike.

    Args:
        typed: The reading options for the data and the history.
        also: Columns of the data to read besides those that the plan names.
    """
    from hitherto.cli.cutoffs import Cutoffs
    from hitherto.io.data_files import DataFile, read_with_history, read_with_keys_alike
    from hitherto.io.frames import Frame
    from hitherto.reader.guesses import Use
    from hitherto.run.given import columns_to_compare, expected_by

    expected, earlier = expected_by(plan), None
    check_sources(expected, sources)
    cutoffs = Cutoffs.of(written.cutoffs, expected) if written.cutoffs else None
    _check_data(data, cutoffs and cutoffs.source, sources, bool(history or typed))
    more = columns_to_compare(plan, data, history, typed) if data else {}
    more |= dict.fromkeys(also, Use.LABEL)

    def read_source(name: str) -> Frame:
        with reading_source(name, sources[name]):
            options = written.source_reading.get(name)
            return open_source(expected, name, sources[name], options).frame()

    def open_data(path: Any, options: Mapping[str, Any]) -> DataFile:
        if cutoffs and cutoffs.source is None and path == data:
            options = {"time": cutoffs.time, **options}
        return expected.open(path, None, written.reading, options, more)

    def read_data(path: str) -> Frame:
        nonlocal earlier
        rows, earlier, plan.reading = read_with_history(
            open_data, path, history, typed, DataFile.read
        )
        return Frame(rows)

    # The data comes last, and so is read once: it may be standard input.
    readers: dict[str | None, Any] = {name: partial(read_source, name) for name in sources}
    if data is not None:
        readers[None] = partial(read_data, data)
    frames = read_with_keys_alike(expected, readers)
    rows = frames[None].data if cutoffs is None else cutoffs.made_from(frames[cutoffs.source])
    return Tables(rows, earlier, {name: frames[name] for name in sources})


def _check_data(
    data: str | None, made_from: str | None, sources: Collection[str], is_described: bool
) -> None:
    if made_from is None and data is None:
        raise typer.BadParameter(
            "give a table after the plan file, or let [cutoffs] in it make the rows from a source."
        )
    if made_from is not None and (data is not None or is_described or made_from not in sources):
        raise typer.BadParameter(
            f"the plan's [cutoffs] make its rows from the source {made_from!r}. Give "
            f"--source {made_from}=FILE, and no DATA, --history or reading options for DATA."
        )


def write_features(table: "pl.DataFrame", path: Path) -> None:
    from hitherto.io.write import write_table

    rows = write_table(table, path)
    typer.echo(f"Wrote {path}: {count_of(rows, 'row')} of {count_of(table.width, 'column')}.")
