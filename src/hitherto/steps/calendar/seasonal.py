"""Smooth waves of time."""

from collections.abc import Sequence

import numpy as np

from hitherto.columns.blocks import Block, real_block
from hitherto.columns.columns import Column, as_times
from hitherto.columns.times import NANOS
from hitherto.errors import ColumnError, PlanError
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Floats
from hitherto.kernels.calendar import turns_of
from hitherto.steps.calendar.local_time import prefix, require_clock, time_input
from hitherto.steps.calendar.waves import check_harmonics, wave_fields, write_waves
from hitherto.time.spans import DAY, parse_length


class Seasonal(Step):
    """Sine and cosine of continuous local time, for a season of any length and phase.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import datetime
    >>> table = pl.DataFrame({"at": [datetime(2024, 1, 1, hour) for hour in (0, 6, 12)]})
    >>> ht.Plan([ht.Seasonal("1d")], time="at").fit_transform(table).to_dict(as_series=False)
    {'seasonal_1d_sin': [0.0, 1.0, 0.0], 'seasonal_1d_cos': [1.0, 0.0, -1.0]}

    Harmonic k has the angle 2πk · t / period, with t the time on the local clock since the start
    of 1970-01-01. A linear model given both columns finds the wave's height and phase.

    Args:
        period: A clock time or a list of them. `"1y"` is 365.2425 days and `"1mo"` a twelfth of it.
        harmonics: How many pairs per period. Later ones end in `_sin_2`, `_cos_2` and so on.
        of: A column of dates or datetimes to read in place of the plan's time.
    """

    def __init__(
        self,
        period: str | Sequence[str],
        harmonics: int = 1,
        *,
        of: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(time_input(of), name=name)
        self.periods = as_tuple(period, "period")
        self.nanos = tuple(map(_period_nanos, self.periods))
        self.harmonics, self.of = check_harmonics(harmonics), of

    def bind(self, context: Context, state: State) -> Bound:
        time, width = require_clock(context.inputs[0]), 2 * self.harmonics
        for period, nanos in zip(self.periods, self.nanos, strict=True):
            if time.is_date and DAY % nanos == 0:
                raise ColumnError(
                    f"{time.name!r} holds whole days, so a period of {period!r} would never vary. "
                    "Give a longer period, or a time that includes the time of day."
                )

        def compute(columns: list[Column]) -> list[Block]:
            times = as_times(columns[0])
            if any(nanos % times.unit for nanos in self.nanos):
                times = times.in_unit(NANOS)

            def write(rows: slice, out: Floats) -> None:
                local = times.like(times.ticks[rows]).local()
                turns = np.empty(len(local))
                for place, nanos in enumerate(self.nanos):
                    turns_of(local, nanos // times.unit, turns)
                    write_waves(turns, out[place * width : (place + 1) * width])

            return [real_block(len(self.nanos) * width, len(times), write)]

        stems = [f"{prefix(self.of, time)}seasonal_{period}" for period in self.periods]
        return RowWise(wave_fields(stems, self.harmonics, self.name is not None), compute)


def _period_nanos(period: object) -> int:
    if isinstance(period, int | float):
        raise PlanError(
            f"The period is a clock time such as '1y' or '7d', not {period!r}. "
            "For a cycle in a column of numbers, use Cyclic with period=."
        )
    return parse_length(period, "period").usual_nanos
