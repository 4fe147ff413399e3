"""A place in a cycle as a point on a circle."""

import numpy as np

from hitherto.columns.blocks import Block, Dense, real_block
from hitherto.columns.columns import Column, as_numbers, as_times
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.errors import PlanError, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.ranks import ranks_in
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Array, Floats
from hitherto.kernels.calendar import look_round_pairs
from hitherto.steps.arguments import is_number
from hitherto.steps.calendar.calendar import Calendar
from hitherto.steps.calendar.local_time import blank, read_local_times
from hitherto.steps.calendar.parts import PARTS, CalendarPart, circle
from hitherto.steps.calendar.waves import check_harmonics, wave_fields, write_waves

_FIXED_CYCLES = {
    tuple(p.levels): len(p.levels) for p in PARTS.values() if p.levels and not p.length
}


class Cyclic(Step):
    """Sine and cosine of a value that comes round again, so that hour 23 lies next to hour 0.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import datetime
    >>> table = pl.DataFrame({"at": [datetime(2024, 1, 1, hour) for hour in (0, 6, 12)]})
    >>> plan = ht.Plan([ht.Cyclic(ht.Calendar("hour"))], time="at")
    >>> plan.fit_transform(table).to_dict(as_series=False)
    {'hour_sin': [0.0, 1.0, 0.0], 'hour_cos': [1.0, 0.0, -1.0]}

    Harmonic k has the angle 2πk · (x − first) / period, where `first` is the first level of a
    calendar part or an ordered category, and 0 for a plain column.

    Args:
        x: A `Calendar`, an ordered category, or a column or step of numbers.
        period: The length of the cycle, which plain numbers need. A calendar part has its own:
            for `day`, `dayofyear` and `week`, the length of that row's month or year.
        harmonics: How many pairs to give. Later ones end in `_sin_2`, `_cos_2` and so on.
    """

    def __init__(
        self, x: Input, period: float | None = None, harmonics: int = 1, *, name: str | None = None
    ) -> None:
        # The length of a month or a year takes the time itself, not just its part.
        self.calendar = x if isinstance(x, Calendar) else None
        if self.calendar is not None and "year" in self.calendar.words:
            if period is None:
                raise PlanError("Years do not come round again. Use Trend(), or give period=.")
            self.calendar = None
        super().__init__(x if self.calendar is None else self.calendar.inputs[0], name=name)
        if period is not None and not (is_number(period) and 1e-100 < period < 1e100):
            advice = " For a length of time, use Seasonal." * isinstance(period, str)
            raise PlanError(f"period= is a positive number, not {shorten(repr(period))}.{advice}")
        self.period, self.harmonics = period, check_harmonics(harmonics)

    def bind(self, context: Context, state: State) -> Bound:
        if self.calendar is not None:
            return self._bind_calendar(self.calendar, context)
        inputs = context.fields
        cycles = [(field, self._period_of(field)) for field in inputs]

        def compute(columns: list[Column]) -> list[Block]:
            return [
                self._waves(_places(field, column), period)
                for (field, period), column in zip(cycles, columns, strict=True)
            ]

        return RowWise(self._fields([field.name for field in inputs]), compute)

    def _bind_calendar(self, calendar: Calendar, context: Context) -> Bound:
        stems = [field.name for field in calendar.fields(context)]
        if calendar.name is not None:
            stems = [calendar.name] if len(stems) == 1 else [f"{calendar.name}_{s}" for s in stems]
        tables = [
            (part, *lookup)
            for part in calendar.parts
            for lookup in self._tables(part, calendar.every)
        ]

        def compute(columns: list[Column]) -> list[Block]:
            times = as_times(columns[0])

            def write(rows: slice, out: Floats) -> None:
                local_times = read_local_times(times, rows)
                for place, (part, table, pairs) in enumerate(tables):
                    sines, cosines = out[2 * place], out[2 * place + 1]
                    look_round_pairs(part.places(local_times), table, pairs, sines, cosines)
                if local_times.missing:
                    blank(times, rows, out, out)

            return [real_block(2 * len(tables), len(times), write)]

        return RowWise(self._fields(stems), compute)

    def _tables(self, part: CalendarPart, every: int) -> list[tuple[Array, Floats]]:
        """For each harmonic, a part's table of points on the circle, and their sine and cosine."""
        turns, table = circle(part, every, self.period)
        waves = np.empty((2 * self.harmonics, len(turns)))
        write_waves(turns, waves)
        return [(table, pairs.T.copy()) for pairs in np.split(waves, self.harmonics)]

    def _fields(self, stems: list[str]) -> list[Field]:
        return wave_fields(stems, self.harmonics, self.name is not None)

    def _period_of(self, field: Field) -> float:
        ordered = field.kind is Kind.CATEGORY and field.levels
        if not ordered:
            field.require_numbers()
        if self.period is not None:
            return self.period
        if ordered:
            return len(ordered)
        if field.kind is Kind.INTEGER and field.levels in _FIXED_CYCLES:
            return _FIXED_CYCLES[field.levels]
        raise PlanError(
            f"The length of the cycle of {field.name!r} cannot be told from its values. "
            "Give period=, such as 24 for hours or 360 for degrees."
        )

    def _waves(self, places: Array, period: float) -> Dense:
        def write(rows: slice, out: Floats) -> None:
            write_waves(np.divide(places[rows], period, dtype=np.float64), out)

        return real_block(2 * self.harmonics, len(places), write)


def _places(field: Field, column: Column) -> Array:
    """How far each row is past the first level."""
    if field.kind in NUMERIC:
        numbers = column if isinstance(column, np.ndarray) else as_numbers(column)
        return numbers - field.levels[0] if field.kind is Kind.INTEGER and field.levels else numbers
    order = {level: rank for rank, level in enumerate(field.levels or ())}
    ranks = ranks_in(order, field, column, "has no place in its cycle")
    return np.where(ranks < 0, np.nan, ranks)
