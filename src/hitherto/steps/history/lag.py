"""Earlier values."""

from collections.abc import Sequence
from functools import partial

from hitherto.columns.blocks import Block
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_numbers, outgrows_floats, take_or_miss
from hitherto.columns.fields import NUMERIC
from hitherto.errors import ColumnError, LeakError, PlanError
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.columnwise import columnwise
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.matches import fetch
from hitherto.steps.arguments import check_flag
from hitherto.time.delay import Delay
from hitherto.time.queries import Queries
from hitherto.time.spans import Span, parse_clock, parse_span
from hitherto.time.windows import Point


class Lag(Step):
    """The value some rows or some clock time earlier.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = pl.DataFrame({"day": [date(2024, 1, d) for d in (1, 2, 5)], "sales": [10, 20, 50]})
    >>> plan = ht.Plan([ht.Lag("sales", ["1d", 1])], time="day")
    >>> plan.fit_transform(days).to_dict(as_series=False)
    {'sales_lag_1d': [None, 10.0, None], 'sales_lag_1': [None, 10.0, 20.0]}

    A clock lag is the value at exactly that time: it never slides over a gap. A row lag of the
    target counts back from before the row's ties, whose targets it cannot know.

    Args:
        x: A column or step of any type, or a list of them.
        lags: One lag or a list: integers count rows, strings are clock time.
        within: Take the nearest row that is at most this far off, such as `"5s"`.
        ties: When several rows share the lagged time, `"error"` or take the `"last"`.
        where: A flag or condition. Other rows are not there, so a lag of 1 is the previous row
            that matches.
        origin: Count from the moment the prediction is made, not from the row: a forecast's
            origin, the row's time less the horizon, or with neither the row before. A lag of 0 is
            then the newest known value. A column's own `delay` moves it back further.
    """

    def __init__(
        self,
        x: Inputs,
        lags: int | str | Sequence[int | str],
        *,
        within: str | None = None,
        ties: str = "error",
        where: Input | None = None,
        origin: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(x, where=where, name=name)
        self.lags = as_tuple(lags, "lag")
        self.spans = tuple(map(_parse_lag, self.lags))
        self.within = None if within is None else parse_clock(within, "tolerance within=")
        self.ties = check_ties(ties)
        self.origin = check_flag(origin, "origin")
        if self.within and not any(span.is_clock for span in self.spans):
            raise PlanError("within= applies to clock lags, such as '1d'; these count rows.")

    def reaches(self, delay: Delay) -> list[Point]:
        return [
            Point(span, delay, self.origin, self.within if span.is_clock else None, self.origin)
            for span in self.spans
        ]

    @columnwise
    def bind(self, context: Context, state: State) -> Bound:
        points = context.points
        inputs = context.fields
        numeric = all(field.kind in NUMERIC for field in inputs)

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            if not numeric or any(map(outgrows_floats, columns)):
                columns = list(map(as_categories, columns)) if numeric else columns
                matches = [locate(point, queries, self.ties) for point in points]
                return [take_or_miss(column, found) for column in columns for found in matches]
            return [queries.fill(len(fields), partial(write, list(map(as_numbers, columns))))]

        def write(values: list[Floats], part: Queries, out: Floats) -> None:
            own = out[:, part.start :] if part.start else out
            for row, point in enumerate(points):
                found = locate(point, part, self.ties)
                for column in values:
                    fetch(column, found, own[row])
                    row += len(points)

        fields = [
            field.renamed(f"{field.name}_{'origin_' * self.origin}lag_{lag}{context.suffix}")
            for field in inputs
            for lag in self.lags
        ]
        return Historic(fields, compute, reads=points * len(inputs))


def check_ties(ties: object) -> str:
    if ties not in ("error", "last"):
        raise PlanError(f"ties= is 'error' or 'last', not {ties!r}.")
    return str(ties)


def locate(point: Point, queries: Queries, ties: str, clock: bool = False) -> Ints:
    """The position that each row reads, or -1."""
    found, several = point.locate(queries, clock)
    if several >= 0 and ties == "error":
        moment = queries.clock.like(queries.ticks).spell(int(found[several]))
        raise ColumnError(
            f"Several rows have the time {moment}, so it is unclear which to read. "
            "If they belong to different entities, name those in by=; otherwise pass ties='last'."
        )
    return found


def _parse_lag(lag: object) -> Span:
    if (isinstance(lag, int) and lag < 0) or (isinstance(lag, str) and lag.startswith("-")):
        raise LeakError("A negative lag would read the future. Lags count backwards, from 0.")
    return parse_span(lag, "lag")
