"""Slow change over the whole span."""

import numpy as np

from hitherto.columns.blocks import Block, real_block
from hitherto.columns.columns import Column, as_times
from hitherto.columns.fields import Field, Kind
from hitherto.columns.times import MICROS, NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError
from hitherto.graph.binding import Bound, Context, RowWise, State, Training
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Floats
from hitherto.kernels.calendar import next_legendre, rescale
from hitherto.steps.arguments import check_whole
from hitherto.steps.calendar.local_time import extent, prefix, require_clock, time_input

MAX_DEGREE = 30


class Trend(Step):
    """Polynomials of time that are orthogonal on the training span.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = pl.DataFrame({"day": [date(2024, 1, d) for d in (1, 2, 3, 4)]})
    >>> plan = ht.Plan([ht.Trend(2)], time="day").fit(days[:3])
    >>> plan.transform(days).to_dict(as_series=False)
    {'trend': [-1.0, 0.0, 1.0, 2.0], 'trend_2': [1.0, -0.5, 1.0, 5.5]}

    They are Legendre's, of an x that runs from −1 at the first training time to 1 at the last:
    x, (3x² − 1) / 2, and so on. Past the span, high degrees grow fast. The plan's time may be
    plain numbers.

    Args:
        degree: The highest power; there is one column for each from 1.
        of: A column of dates or datetimes to read in place of the plan's time.
    """

    def __init__(
        self, degree: int = 1, *, of: Input | None = None, name: str | None = None
    ) -> None:
        super().__init__(time_input(of), name=name)
        self.degree, self.of = check_whole(degree, "degree", 1, MAX_DEGREE), of

    def learn(self, context: Context, training: Training) -> State:
        """The first and last time, in nanoseconds unless they are plain integers."""
        time = self._time(context)
        extents = training.map(lambda part: extent(as_times(part.columns[0])))
        ends = {tick * (found.unit or 1) for found in extents for tick in found.ticks.tolist()}
        if len(ends) < 2:
            raise ColumnError(
                f"A trend needs two different times to train on, but {time.name!r} holds "
                f"{'just one' if ends else 'none'}. Fit on more rows."
            )
        return {"first": min(ends), "last": max(ends)}

    def bind(self, context: Context, state: State) -> Bound:
        time, first, last = self._time(context), state["first"], state["last"]
        middle, half = (first + last) / 2, (last - first) / 2

        def compute(columns: list[Column]) -> list[Block]:
            times = as_times(columns[0])
            unit = times.unit or 1
            origin = min(max(int(middle) // unit, NO_TIME), -(NO_TIME + 1))
            shift = (first + last - 2 * origin * unit) / (2 * unit)

            def write(rows: slice, out: Floats) -> None:
                rescale(times.ticks[rows], origin, shift, half / unit, out[0])
                for k in range(1, self.degree):
                    next_legendre(k + 1, out[0], out[k - 1], out[k - 2], out[k])

            return [real_block(self.degree, len(times), write)]

        unit = MICROS if time.kind is Kind.TIME else ORDER_ONLY
        ends = np.array([first // (unit or 1), last // (unit or 1)])
        span = Times(ends, unit, time.zone, context.grid if self.of is None else None)
        note = f"from {span.spell(0)} to {span.spell(1)}"
        stem, degrees = f"{prefix(self.of, time)}trend", range(1, self.degree + 1)
        names = [str(k) if self.name else stem + f"_{k}" * (k > 1) for k in degrees]
        return RowWise([Field(name, note=note) for name in names], compute)

    def _time(self, context: Context) -> Field:
        return context.fields[0] if self.of is None else require_clock(context.inputs[0])
