"""`hitherto suggest`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto.cli.question import (
    Budget,
    By,
    Horizon,
    Ignore,
    Known,
    Question,
    Task,
    Time,
    plan_file_parts,
)
from hitherto.cli.reading import Data, with_reading_options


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
    task: Task = None,
    reading: dict[str, Any],
) -> None:
    """Choose features by backtest, and write them as a plan file."""
    from hitherto.io.overwriting import check_outputs
    from hitherto.io.plan_file import format_plan_file, write_plan_file

    check_outputs([output], [data])
    question = Question.typed(data, reading, target, time, by, horizon, known, ignore)
    plan = question.answer(question.frame, budget, task)
    if output is None:
        typer.echo(format_plan_file(*plan_file_parts(plan)), nl=False)
    else:
        write_plan_file(output, *plan_file_parts(plan))
        typer.echo(f"{plan.explain()}\nWrote {output}.")
