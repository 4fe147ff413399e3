"""The latest known value."""

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_numbers, is_missing, outgrows_floats, take_or_miss
from hitherto.columns.fields import NUMERIC
from hitherto.columns.table import Checkpoints
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.matches import fetch
from hitherto.steps.arguments import check_flag
from hitherto.time.delay import Delay
from hitherto.time.queries import Queries
from hitherto.time.spans import parse_clock
from hitherto.time.windows import Window


class Last(Step):
    """The latest known value that is present: a point-in-time, or as-of, join.

    >>> import polars as pl, hitherto as ht
    >>> weather = pl.DataFrame({"hour": [1, 2, 3], "temp": [5.0, 7.0, None]})
    >>> plan = ht.Plan([ht.Last("weather.temp")], time="t", sources={"weather": ht.Source("hour")})
    >>> plan.fit_transform(pl.DataFrame({"t": [1, 2, 4]}), sources={"weather": weather}).rows()
    [(None,), (5.0,), (7.0,)]

    Of rows with one time, the last in their table counts.

    Args:
        x: A column or step of any type, of the plan's own table or of a source, or a list.
        within: Take no value that is older than this, counting from the newest known moment.
        current: False leaves out the row's own value and its ties.
        by: The step's own entity columns or row-wise steps, or `[]` for all rows. In the plan's
            own table it then reads strictly earlier times only.
        where: A flag or condition. Other rows are not there.
    """

    def __init__(
        self,
        x: Inputs,
        within: str | None = None,
        *,
        current: bool = True,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, by=by, where=where, name=name)
        self.within = None if within is None else parse_clock(within, "limit within=")
        self.current = check_flag(current, "current")

    def reaches(self, delay: Delay) -> list[Window]:
        return [Window(self.within, delay, self.current, closed=True)]

    def bind(self, context: Context, state: State) -> Bound:
        (window,) = context.windows
        fields = [field.renamed(f"{field.name}_last{context.suffix}") for field in context.fields]
        numeric = all(field.kind in NUMERIC for field in fields)

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            present = list(map(_last_present, columns))
            if numeric and not any(map(outgrows_floats, columns)):
                values = list(map(as_numbers, columns))

                def write(part: Queries, out: Floats) -> None:
                    bounds = window.bounds(part)
                    for x, last, row in zip(values, present, out, strict=True):
                        fetch(x, _find(last, *bounds), row[part.start :])

                return [queries.fill(len(fields), write)]
            bounds = window.bounds(queries)
            return [
                take_or_miss(as_categories(x) if field.kind in NUMERIC else x, _find(last, *bounds))
                for field, x, last in zip(fields, columns, present, strict=True)
            ]

        def fold(queries: Queries, columns: list[Column]) -> Checkpoints:
            """The rows from the oldest of the last values on are all that is needed."""
            starts, ends = window.bounds(queries)
            oldest = np.where(starts < ends, ends - 1, -1)
            for column in columns:
                found = _find(_last_present(column), starts, ends)
                oldest = np.where(found < 0, oldest, np.minimum(found, oldest))
            return Checkpoints(oldest, np.empty((queries.n, 0)))

        return Historic(fields, compute, fold)


def _last_present(column: Column) -> Ints | None:
    """For each end of a window, the last position before it with a value; None if all have one."""
    if not (missing := is_missing(column)).any():
        return None
    return np.maximum.accumulate(np.append(-1, np.where(missing, -1, np.arange(len(missing)))))


def _find(last_present: Ints | None, starts: Ints, ends: Ints) -> Ints:
    found = ends - 1 if last_present is None else last_present[ends]
    return np.where(found < starts, -1, found)
