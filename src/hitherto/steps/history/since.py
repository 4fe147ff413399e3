"""Time since something last happened."""

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field
from hitherto.columns.table import Checkpoints
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.scans import add_days, days_since
from hitherto.steps.arguments import check_flag
from hitherto.steps.history.scan import Scan
from hitherto.time.delay import Delay
from hitherto.time.queries import Queries
from hitherto.time.spans import Span
from hitherto.time.windows import Point, Reach, Window


class Since(Step):
    """Days since `x` was last known to be true, or since the previous row.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = pl.DataFrame({"day": [date(2024, 1, d) for d in (1, 2, 5)], "promo": [0, 1, 0]})
    >>> plan = ht.Plan([ht.Since("promo"), ht.Since()], time="day")
    >>> plan.fit_transform(days).to_dict(as_series=False)
    {'days_since_promo': [None, 0.0, 3.0], 'days_since_previous': [None, 1.0, 3.0]}

    Days are elapsed 24 hours, with fractions. Any number but zero is true.

    Args:
        x: A flag or numeric column or step; a source's name, for its last row; or None, for the
            entity's previous row that is known.
        current: False leaves out the row's own value and its ties.
        by: The step's own entity columns, or `[]` for all rows; it then reads strictly earlier
            times only.
        where: A flag or condition. Other rows are not there, so a row window is the last so many
            that match.
    """

    def __init__(
        self,
        x: Inputs | None = None,
        *,
        current: bool = True,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(*([] if x is None else [x]), by=by, where=where, name=name)
        self.current = check_flag(current, "current")

    def reaches(self, delay: Delay) -> list[Reach]:
        if self.inputs or delay or not self.current or self.by is not None:
            return [Window(None, delay, self.current and bool(self.inputs))]
        return [Point(Span(rows=1), delay)]

    def bind(self, context: Context, state: State) -> Bound:
        context.require_clock("This step counts days", or_rows=False)
        names = [field.name for field in context.numbers()] if self.inputs else ["previous"]
        fields = [Field(f"days_since_{name}{context.suffix}") for name in names]
        reach = context.reaches[0]
        scan = None
        if self.inputs:
            tracks = [(row, [row]) for row in range(len(fields))]
            scan = Scan(self.key, context.windows[0], _advance, 2, tracks)

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            values = list(map(as_numbers, columns))

            def write(part: Queries, out: Floats) -> None:
                days = out[:, part.start : part.start + part.n]
                if scan is None:
                    starts, ends = reach.bounds(part)
                    days[0] = np.where(starts < ends, 0.0, np.nan)
                else:
                    ends = scan.window.ends(part)
                    scan.write(part, values, out)
                if not len(part.ticks):
                    return
                for row in days:
                    add_days(part.clock.ticks, part.ticks, ends, float(part.clock.per_day), row)

            return [queries.fill(len(fields), write, whole_groups=True)]

        def last_row(queries: Queries, columns: list[Column]) -> Checkpoints:
            starts, ends = reach.bounds(queries)
            return Checkpoints(np.where(starts < ends, ends - 1, -1), np.empty((queries.n, 0)))

        return Historic(
            fields, compute, scan.fold if scan else last_row if context.windows else None
        )


def _advance(
    track: int, queries: Queries, x: Floats, begins: Ints, states: Floats, ends: Ints, out: Floats
) -> None:
    per_day = float(queries.clock.per_day)
    days_since(
        x, queries.ticks, per_day, queries.splits, begins, states, ends, out[track, queries.start :]
    )
