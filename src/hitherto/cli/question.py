"""What the commands that suggest a plan share: their options, and the table that they search."""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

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
        from hitherto.reader import Table, merge_options
        from hitherto.reader.guesses import Use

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
