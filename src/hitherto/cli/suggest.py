"""`hitherto suggest`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitherto.cli.plan_data import check_outputs
from hitherto.cli.reading import Data, with_reading_options

if TYPE_CHECKING:
    import polars as pl

    from hitherto.analysis.suggest import Suggestion


def _columns(text: str) -> Any:
    return typer.Option(metavar="COLUMNS", help=text)


Time = Annotated[list[str] | None, _columns("The time, as in date or date,hour.  [default: found]")]
By = Annotated[list[str] | None, _columns("The entity, such as a store; '' for none.")]
Known = Annotated[list[str] | None, _columns("Columns that are known in advance.")]
Ignore = Annotated[list[str] | None, _columns("Columns not to use.")]
Horizon = Annotated[
    str | None,
    typer.Option(metavar="SPAN", help="How far ahead to predict: such as 1d, or a count of rows."),
]
Budget = Annotated[str, typer.Option(metavar="TIME", help="The most time to spend searching.")]


@with_reading_options
def suggest(
    data: Data,
    *,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="What to predict.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PLAN", help="A file to write.  [default: print]"),
    ] = None,
    time: Time = None,
    by: By = None,
    horizon: Horizon = None,
    known: Known = None,
    ignore: Ignore = None,
    budget: Budget = "45s",
    task: Annotated[
        str | None,
        typer.Option(metavar="number|class", help="What the target is.  [default: found]"),
    ] = None,
    reading: dict[str, Any],
) -> None:
    """Choose features by backtest, and write them as a plan file."""
    from hitherto.io.plan_file import format_plan_file, write_plan_file

    check_outputs([output], [data])
    plan, _ = suggest_for_file(
        data, reading, target, time, by, horizon, known, ignore, budget, task
    )
    arguments = plan.get_params() | {"output": None, "dtype": None}
    if output is None:
        typer.echo(format_plan_file(arguments, plan.reading, plan.explain()), nl=False)
    else:
        write_plan_file(output, arguments, plan.reading, plan.explain())
        typer.echo(f"{plan.explain()}\nWrote {output}.")


def suggest_for_file(
    data: str,
    reading: Mapping[str, Any],
    target: str,
    time: list[str] | None = None,
    by: list[str] | None = None,
    horizon: str | None = None,
    known: list[str] | None = None,
    ignore: list[str] | None = None,
    budget: str = "45s",
    task: str | None = None,
) -> tuple["Suggestion", "pl.DataFrame"]:
    """A plan and the table that it is for, given the options as they were typed."""
    from hitherto.analysis.suggest import suggest
    from hitherto.io.frames import Frame
    from hitherto.io.read import Table, merge_options

    budget += "s" * budget.isdecimal()
    table = Table(data, merge_options({"time": _split(time) or ()}, reading))
    frame = table.read()
    frame = frame.drop(map(Frame(frame).require, _split(ignore) or ()))
    typer.echo(f"Trying features on {len(frame):,} rows, for up to {budget}.", err=True)
    plan = suggest(
        frame,
        target,
        _split(time),
        _split(by),
        int(horizon) if horizon and horizon.isdecimal() else horizon,
        _split(known) or (),
        budget,
        task=task,
    )
    plan.reading = merge_options(table.reading, reading)
    return plan, frame


def _split(values: list[str] | None) -> list[str] | None:
    if values is None:
        return None
    return [name.strip() for each in values for name in each.split(",") if name.strip()]
