"""`hitherto suggest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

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
Task = Annotated[
    str | None, typer.Option(metavar="number|class", help="What the target is.  [default: found]")
]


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
    from hitherto.io.plan_file import format_plan_file, write_plan_file

    check_outputs([output], [data])
    question = Question.typed(data, reading, target, time, by, horizon, known, ignore)
    plan = question.answer(question.frame, budget, task)
    if output is None:
        typer.echo(format_plan_file(*plan_file_parts(plan)), nl=False)
    else:
        write_plan_file(output, *plan_file_parts(plan))
        typer.echo(f"{plan.explain()}\nWrote {output}.")


class Question(NamedTuple):
    """A table to suggest a plan for, how it was read, and the roles that were named."""

    frame: "pl.DataFrame"
    reading: dict[str, Any]
    roles: dict[str, Any]

    @classmethod
    def typed(
        cls,
        data: str,
        reading: dict[str, Any],
        target: str,
        time: list[str] | None,
        by: list[str] | None,
        horizon: str | None,
        known: list[str] | None,
        ignore: list[str] | None,
    ) -> "Question":
        from hitherto.io.frames import Frame
        from hitherto.io.read import Table, merge_options
        from hitherto.io.read.guesses import Use

        roles = {
            "target": target,
            "time": listed(time),
            "by": listed(by),
            "horizon": counted(horizon),
            "known": listed(known) or (),
        }
        options = merge_options({"time": roles["time"] or ()}, reading)
        table = Table(data, options, uses=dict.fromkeys(listed(by) or (), Use.LABEL))
        frame = table.read()
        frame = frame.drop(map(Frame(frame).require, listed(ignore) or ()))
        return cls(frame, merge_options(table.reading, reading), roles)

    def answer(self, rows: "pl.DataFrame", budget: str, task: str | None) -> "Suggestion":
        from hitherto.analysis.suggest import suggest

        which = "rows" if rows is self.frame else "training rows"
        limit = budget + "s" * budget.isdecimal()
        typer.echo(f"Trying features on {len(rows):,} {which}, for up to {limit}.", err=True)
        plan = suggest(rows, **self.roles, budget=budget, task=task)
        plan.reading = self.reading
        return plan


def plan_file_parts(plan: "Suggestion") -> tuple[dict[str, Any], dict[str, Any], str]:
    """A plan file's arguments, reading options and opening comment."""
    return plan.get_params() | {"output": None, "dtype": None}, plan.reading, plan.explain()


def listed(values: list[str] | None) -> list[str] | None:
    """The names in an option that may be repeated, or hold commas."""
    return values and [name for name in map(str.strip, ",".join(values).split(",")) if name]


def counted(text: str | None) -> int | str | None:
    """A count of rows if it is one, else as typed."""
    return int(text) if text and text.isdecimal() else text
