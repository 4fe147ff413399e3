"""`hitherto inspect`."""

from typing import Annotated, Any

import typer

from hitherto.cli.reading import Data, with_reading_options


@with_reading_options
def inspect(
    data: Data,
    *,
    time: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The time column. Repeat it for a time in parts."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The entity, within which gaps and repeats are found."),
    ] = None,
    reading: dict[str, Any],
) -> None:
    """Show how a table is read and what it holds."""
    from hitherto.cli.summary import summarize
    from hitherto.cli.time_facts import time_facts
    from hitherto.reader import TableReader
    from hitherto.reader.guesses import Use

    table = TableReader(data, {**reading, "time": time}, uses=dict.fromkeys(by or (), Use.LABEL))
    frame, entity = table.read(), by or [*filter(None, [table.options.file_column])]
    typer.echo(summarize(table, frame, time_facts(frame, table.options.time, entity)))
