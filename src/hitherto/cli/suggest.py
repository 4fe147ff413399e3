"""`hitherto suggest`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto.cli.question import (
    Budget,
    By,
    Delay,
    Horizon,
    Ignore,
    Known,
    Question,
    Task,
    Time,
)
from hitherto.cli.reading import Data, with_reading_options
from hitherto.cli.sources import Sources, in_command_words, parse_sources, paths_of


@with_reading_options
def suggest(
    data: Data,
    *,
    target: Annotated[
        str, typer.Option(metavar="COLUMN", help="What to predict: a column, or a label's step.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PLAN", help="A file to write.  [default: print]"),
    ] = None,
    source: Sources = None,
    time: Time = None,
    by: By = None,
    horizon: Horizon = None,
    delay: Delay = None,
    known: Known = None,
    ignore: Ignore = None,
    budget: Budget = "45s",
    task: Task = None,
    reading: dict[str, Any],
) -> None:
    """Choose features by backtest, and write them as a plan file."""
    from hitherto.io.overwriting import check_outputs
    from hitherto.io.plan_writing import format_plan_file, write_plan_file

    given = parse_sources(source)
    check_outputs([output], [data, *paths_of(given)])
    with in_command_words():
        named = (target, time, by, horizon, known, ignore, delay)
        question = Question.typed(data, reading, *named, given)
        plan = question.answer(question.frame, budget, task)
    if output is None:
        typer.echo(format_plan_file(*question.plan_file_parts(plan)), nl=False)
    else:
        write_plan_file(output, *question.plan_file_parts(plan))
        typer.echo(f"{plan.explain()}\nWrote {output}.")
