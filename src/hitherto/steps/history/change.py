"""Differences over time."""

from collections.abc import Sequence

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.columnwise import columnwise
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Inputs, Step
from hitherto.kernels.arrays import Floats
from hitherto.kernels.matches import fetch_changes
from hitherto.steps.history.lag import check_ties, locate
from hitherto.time.delay import Delay
from hitherto.time.queries import Queries
from hitherto.time.spans import Span, parse_length
from hitherto.time.windows import Point


class Change(Step):
    """How much the newest known value has changed: `x(t - delay) - x(t - delay - over)`.

    >>> import polars as pl, hitherto as ht
    >>> plan = ht.Plan([ht.Change("x", 1)])
    >>> plan.fit_transform(pl.DataFrame({"x": [1, 5, 3]}))["x_change_1"].to_list()
    [None, 4.0, -2.0]

    In clock time both values are read at exactly those times, as in `Lag`. For a target with no
    horizon, and at cutoffs, the newest known value is that of the last earlier row.

    Args:
        x: A numeric column or step, or a list of them.
        over: One length or a list: integers count rows, strings are clock time.
        ties: When several rows share a time, `"error"` or take the `"last"`.
    """

    def __init__(
        self,
        x: Inputs,
        over: int | str | Sequence[int | str],
        *,
        ties: str = "error",
        name: str | None = None,
    ) -> None:
        super().__init__(x, name=name)
        self.over = as_tuple(over, "length")
        self.spans = tuple(parse_length(length, "length over=") for length in self.over)
        self.ties = check_ties(ties)

    def reaches(self, delay: Delay) -> list[Point]:
        return [Point(span, delay, from_known=True) for span in (*self.spans, Span())]

    @columnwise
    def bind(self, context: Context, state: State) -> Bound:
        *earlier, newest = context.points
        names = [f"{field.name}_change_{over}" for field in context.numbers() for over in self.over]

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            values = list(map(as_numbers, columns))

            def write(part: Queries, out: Floats) -> None:
                for place, point in enumerate(earlier):
                    by_clock = point.back.is_clock and bool(point.delay.spans)
                    now = locate(newest, part, self.ties, by_clock)
                    then = locate(point, part, self.ties)
                    for column, x in enumerate(values):
                        fetch_changes(
                            x, now, then, out[column * len(earlier) + place, part.start :]
                        )

            return [queries.fill(len(names), write)]

        return Historic(list(map(Field, names)), compute, reads=earlier * len(context.fields))
