"""`hitherto apply`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitherto.cli.plan_data import History, MaxOverlap, Output, write_features
from hitherto.cli.reading import Data, with_reading_options
from hitherto.errors import FileError, HistoryError, count_of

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
    history: History = None,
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
    from hitherto.io.overwriting import check_outputs
    from hitherto.io.write import check_output
    from hitherto.plan import Plan
    from hitherto.run.load import load
    from hitherto.run.stream import Stream
    from hitherto.run.stream.source import Source, read_alike

    if history and no_history:
        raise typer.BadParameter("it cannot go with --history.", param_hint="--no-history")
    if streamed and max_overlap is not None:
        raise typer.BadParameter(
            "it needs the whole table, not --stream.", param_hint="--max-overlap"
        )
    check_output(output)
    check_outputs([output], [fitted, data, history])
    if not isinstance(plan := load(fitted), Plan):
        raise FileError(f"{fitted} holds a Live, which serves single rows. Save its plan instead.")

    def take(source: Source) -> "Stream | pl.DataFrame":
        is_big = sum(file.stat().st_size for file in source.files) > STREAM_BYTES
        if streamed or (streamed is None and is_big and max_overlap is None):
            return Stream(source)
        return source.read()

    taken, given, _ = read_alike(plan, data, history, reading, take)
    earlier = given if history or no_history else CARRIED
    try:
        if not isinstance(taken, Stream):
            write_features(plan.table(taken, max_overlap, history=earlier), output)
            return
        rows = taken.write(output, earlier)
    except HistoryError as error:
        raise HistoryError(_in_options(str(error))) from error
    typer.echo(f"Wrote {output}: {count_of(rows, 'row')}.")


def _in_options(message: str) -> str:
    """A remedy as it is typed here, not in Python."""
    message = message.removesuffix(" save(path, history=True) keeps them in the file.")
    return message.replace("history=None", "--no-history").replace("history=", "--history")
