"""Time until something next happens."""

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.step import Input, Inputs, Step
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.queries import Queries
from hitherto.time.windows import Forward


class Until(Step):
    """Days until `x` is next true, from a row's own time on; missing if it never is.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> promos = pl.DataFrame({"day": [date(2024, 1, day) for day in (3, 9)]})
    >>> plan = ht.Plan(
    ...     [ht.Until("promos")], time="day", sources={"promos": ht.Source("day", known=True)}
    ... )
    >>> rows = pl.DataFrame({"day": [date(2024, 1, day) for day in (1, 3, 4)]})
    >>> plan.fit_transform(rows, sources={"promos": promos}).to_dict(as_series=False)
    {'days_until_promos': [2.0, 0.0, 5.0]}

    As a feature it reads only a source that is `known`. In `target=` it reads any table.

    Args:
        x: A flag or numeric column or step, of which any number but zero is true; or a source's
            name, for its next row.
        by: The step's own keys, or `[]` for all rows.
        where: A flag or condition. Other rows are not there.
    """

    def __init__(
        self,
        x: Inputs,
        *,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, by=by, where=where, name=name)

    def reaches(self, delay: Delay) -> list[Forward]:
        return [Forward(None, NO_DELAY)]

    def bind(self, context: Context, state: State) -> Bound:
        context.require_clock("This step counts days", or_rows=False)
        fields = [Field(f"days_until_{field.name}{context.suffix}") for field in context.numbers()]

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            starts, stops = context.windows[0].bounds(queries)
            blocks: list[Block] = []
            for column in columns:
                true = np.append(np.flatnonzero(np.abs(as_numbers(column)) > 0), len(column))
                found, days = true[true.searchsorted(starts)], np.full(queries.n, np.nan)
                rows = np.flatnonzero(found < stops)
                ticks = queries.ticks[found[rows]] - queries.clock.ticks[rows]
                days[rows] = ticks / queries.clock.per_day
                blocks.append(days)
            return blocks

        return Historic(fields, compute)
