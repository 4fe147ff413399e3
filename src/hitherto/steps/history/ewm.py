"""Exponentially weighted means."""

from collections.abc import Sequence
from itertools import product

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field
from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.scans import weighted_means
from hitherto.steps.arguments import check_flag
from hitherto.steps.history.options import NO_TICKS
from hitherto.steps.history.scan import Scan
from hitherto.time.delay import Delay
from hitherto.time.queries import Queries
from hitherto.time.spans import parse_length
from hitherto.time.windows import Window


class Ewm(Step):
    """The mean of all known values, with weights that halve every `halflife`.

    >>> import polars as pl, hitherto as ht
    >>> plan = ht.Plan([ht.Ewm("x", halflife=1)])
    >>> plan.fit_transform(pl.DataFrame({"x": [3, 6]}))["x_ewm_1"].to_list()
    [3.0, 5.0]

    It is Σ w·x / Σ w with w = 0.5^(age / halflife), as pandas' `ewm(halflife=...).mean()`.
    Missing values are skipped, but their rows still age the others.

    Args:
        x: A numeric column or step, or a list of them.
        halflife: One or a list: integers count rows, strings are elapsed time.
        current: False leaves out the row's own value and its ties.
        by: The step's own entity columns, or `[]` for all rows; it then reads strictly earlier
            times only, with a half-life in clock time.
        where: A flag or condition. Other rows are not there, so a row window is the last so many
            that match.
    """

    def __init__(
        self,
        x: Inputs,
        halflife: int | str | Sequence[int | str],
        *,
        current: bool = True,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, by=by, where=where, name=name)
        self.halflives = as_tuple(halflife, "half-life")
        self.spans = tuple(parse_length(length, "half-life") for length in self.halflives)
        self.current = check_flag(current, "current")
        if by is not None and any(span.rows for span in self.spans):
            raise PlanError("With its own by=, the half-life must be a clock time, such as '7d'.")

    def reaches(self, delay: Delay) -> list[Window]:
        return [Window(None, delay, self.current)]

    def bind(self, context: Context, state: State) -> Bound:
        for span in self.spans:
            if span.is_clock:
                context.require_clock(f"'{span}' is clock time")
        fields = [
            Field(f"{field.name}_ewm_{halflife}{context.suffix}")
            for field, halflife in product(context.numbers(), self.halflives)
        ]

        def advance(
            track: int,
            queries: Queries,
            x: Floats,
            begins: Ints,
            states: Floats,
            ends: Ints,
            out: Floats,
        ) -> None:
            span = self.spans[track % len(self.spans)]
            ticks = queries.ticks if span.is_clock else NO_TICKS
            halflife = float(span.rows or span.usual_nanos / queries.clock.unit)
            row = out[track, queries.start :]
            weighted_means(x, ticks, queries.splits, begins, states, ends, halflife, row)

        window = context.windows[0]
        tracks = [(row // len(self.spans), [row]) for row in range(len(fields))]
        scan = Scan(self.key, window, advance, 3, tracks)

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            values = list(map(as_numbers, columns))
            return [
                queries.fill(
                    len(fields), lambda part, out: scan.write(part, values, out), whole_groups=True
                )
            ]

        return Historic(fields, compute, scan.fold)
