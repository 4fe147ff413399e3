"""`hitherto apply`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitherto.cli.plan_data import HistoryFile, MaxOverlap, Output, write_features
from hitherto.cli.reading import Data, with_reading_options
from hitherto.cli.sources import (
    Sources,
    check_sources,
    in_command_words,
    open_source,
    parse_sources,
    paths_of,
    read_source_files,
    reading_source,
)
from hitherto.errors import FileError, count_of

if TYPE_CHECKING:
    import polars as pl

# Smaller input is read whole, so that its rows may come in any order.
STREAM_BYTES = 100 * 2**20


@with_reading_options
def apply(
    fitted: Annotated[
        Path, typer.Argument(metavar="FITTED", help="A fitted plan, from `build --save`.")
    ],
    data: Data,
    *,
    output: Output,
    source: Sources = None,
    history: HistoryFile = None,
    no_history: Annotated[
        bool, typer.Option("--no-history", help="The input has no past: start every window afresh.")
    ] = False,
    max_overlap: MaxOverlap = None,
    streamed: Annotated[
        bool | None,
        typer.Option(
            "--stream/--in-memory",
            help="Work in chunks, which needs each entity's rows in time order, or on the whole "
            "table.  [default: stream over 100 MB]",
            show_default=False,
        ),
    ] = None,
    reading: dict[str, Any],
) -> None:
    """Write the features of a new table with a fitted plan."""
    from hitherto.engine.fitted import CARRIED
    from hitherto.io.data_files import DataFile, read_with_history
    from hitherto.io.overwriting import check_outputs, size_of
    from hitherto.io.write import check_output
    from hitherto.plan import Plan
    from hitherto.run.given import columns_to_compare, expected_by
    from hitherto.run.load import load_plan_or_live
    from hitherto.run.stream import SourceBatches, Stream

    if history and no_history:
        raise typer.BadParameter("it cannot go with --history.", param_hint="--no-history")
    if streamed and max_overlap is not None:
        raise typer.BadParameter(
            "it needs the whole table, not --stream.", param_hint="--max-overlap"
        )
    check_output(output)
    given = parse_sources(source)
    check_outputs([output], [fitted, data, history, *paths_of(given)])
    if not isinstance(plan := load_plan_or_live(fitted), Plan):
        raise FileError(f"{fitted} holds a Live, which serves single rows. Save its plan instead.")

    def take(file: DataFile) -> "Stream | pl.DataFrame":
        size = size_of(data) + sum(map(size_of, paths_of(given)))
        if streamed or (streamed is None and size > STREAM_BYTES and max_overlap is None):
            return Stream(plan, file)
        return file.read()

    default = None if no_history else CARRIED
    expected, also = expected_by(plan), columns_to_compare(plan, data, history or default, reading)
    with in_command_words():
        check_sources(expected, given)
        taken, read, _ = read_with_history(
            lambda path, typed: expected.open(path, None, plan.reading, typed, also),
            data,
            history,
            reading,
            take,
        )
        earlier = read if history else default
        if not isinstance(taken, Stream):
            sources = read_source_files(plan, given)
            write_features(plan.table(taken, max_overlap, history=earlier, sources=sources), output)
            return
        batches = {}
        for name, file in given.items():
            with reading_source(name, file):
                batches[name] = SourceBatches(open_source(expected, name, file).batches())
        rows = taken.write(output, earlier, batches)
    typer.echo(f"Wrote {output}: {count_of(rows, 'row')}.")
