"""What the commands that suggest a plan share: their options, and the table that they search."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from hitherto.cli.sources import SourceFile, reading_source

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
Delay = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[COLUMN=]SPAN",
        help="How late a column is known, or `never`; with no column, the target. Repeatable.",
    ),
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
    sources: dict[str, "pl.DataFrame"]
    source_reading: dict[str, dict[str, Any]]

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
        delay: list[str] | None,
        sources: Mapping[str, SourceFile],
    ) -> "Question":
        from hitherto.io.frames import Frame
        from hitherto.io.plan_file import parse_role
        from hitherto.reader import merge_options

        roles: dict[str, Any] = {
            "target": (label := parse_role(target)),
            "time": listed(time),
            "by": listed(by),
            "horizon": counted(horizon),
            "known": listed(known) or (),
        }
        if delay:
            name = label if isinstance(label, str) else label.name or "target"
            pairs = (each.rpartition("=") for each in delay)
            roles["delay"] = {column or name: counted(span) for column, _, span in pairs}
        options = merge_options({"time": roles["time"] or ()}, reading)
        frames, settled = _read_alike(
            {**sources, None: SourceFile(data, options)}, listed(by) or []
        )
        frame = frames[None].drop(map(Frame(frames[None]).require, listed(ignore) or ()))
        return cls(
            frame,
            merge_options(settled[None], reading),
            roles,
            {name: frames[name] for name in sources},
            {name: merge_options(settled[name], file.reading) for name, file in sources.items()},
        )

    def answer(self, rows: "pl.DataFrame", budget: str, task: str | None) -> "Suggestion":
        from hitherto.analysis.suggest import suggest

        which = "rows" if rows is self.frame else "training rows"
        limit = budget + "s" * budget.isdecimal()
        typer.echo(f"Trying features on {len(rows):,} {which}, for up to {limit}.", err=True)
        plan = suggest(rows, **self.roles, sources=self.sources or None, budget=budget, task=task)
        plan.reading = self.reading
        return plan

    def plan_file_parts(self, plan: "Suggestion") -> tuple[Any, ...]:
        """The arguments of `format_plan_file`."""
        arguments = plan.get_params() | {"output": None, "dtype": None}
        return arguments, self.reading, plan.explain(), self.source_reading


def _read_alike(
    files: Mapping[Any, SourceFile], by: list[str]
) -> tuple[dict[Any, "pl.DataFrame"], dict[Any, dict[str, Any]]]:
    """Each whole table and its settled options. None names the data.

    No keys are declared yet, so whole numbers are text where another table has text of that name.
    """
    import polars as pl

    from hitherto.columns.names import name_key
    from hitherto.reader import TableReader, merge_options
    from hitherto.reader.guesses import Use

    frames, settled = {}, {}

    def read(name: str | None, text: list[str]) -> None:
        file = files[name]
        with nullcontext() if name is None else reading_source(name, file):
            options = merge_options(file.reading, {"text": text})
            table = TableReader(file.path, options, uses=dict.fromkeys(by, Use.LABEL))
            frames[name], settled[name] = table.read(), table.reading

    for name in files:
        read(name, [])
    texts = {name_key(c.name) for f in frames.values() for c in f if c.dtype == pl.String}
    for name, frame in frames.items():
        if keys := [c.name for c in frame if c.dtype.is_integer() and name_key(c.name) in texts]:
            read(name, keys)
    return frames, settled


def listed(values: list[str] | None) -> list[str] | None:
    """Split an option's values into names. It may be repeated, or hold commas."""
    return values and [name for name in map(str.strip, ",".join(values).split(",")) if name]


def counted(text: str | None) -> int | str | None:
    """An option's text as an integer if it is all digits, and else as typed."""
    return int(text) if text and text.isdecimal() else text
