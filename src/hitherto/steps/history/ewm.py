"""Exponentially weighted means."""

from collections.abc import Sequence
from itertools import product

from hitherto.core.binding import Bound, Context, Historic, State
from hitherto.core.blocks import Block
from hitherto.core.columns import Column, as_numbers
from hitherto.core.delay import Delay
from hitherto.core.errors import PlanError
from hitherto.core.fields import Field
from hitherto.core.literals import as_tuple
from hitherto.core.past import Past
from hitherto.core.reach import Window
from hitherto.core.spans import parse_length
from hitherto.core.step import Inputs, Step
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.scans import weighted_means
from hitherto.steps.arguments import check_flag
from hitherto.steps.history.options import NO_TICKS, entity_suffix
from hitherto.steps.history.scan import Scan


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
    """

    def __init__(
        self,
        x: Inputs,
        halflife: int | str | Sequence[int | str],
        *,
        current: bool = True,
        by: str | Sequence[str] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, by=by, name=name)
        self.halflives = as_tuple(halflife, "half-life")
        self.spans = tuple(parse_length(length, "half-life") for length in self.halflives)
        self.current = check_flag(current, "current")
        if by is not None and any(span.rows for span in self.spans):
            raise PlanError("With its own by=, the half-life must be a clock time, such as '7d'.")

    def reaches(self, delay: Delay) -> list[Window]:
        return [Window(None, delay, self.current and self.by is None)]

    def bind(self, context: Context, state: State) -> Bound:
        for span in self.spans:
            if span.is_clock:
                context.require_clock(f"'{span}' is clock time")
        fields = [
            Field(f"{field.name}_ewm_{halflife}{entity_suffix(self.by)}")
            for field, halflife in product(context.numbers(), self.halflives)
        ]

        def advance(
            track: int, past: Past, x: Floats, begins: Ints, states: Floats, ends: Ints, out: Floats
        ) -> None:
            span = self.spans[track % len(self.spans)]
            ticks = past.ticks if span.is_clock else NO_TICKS
            halflife = float(span.rows or span.usual_nanos / past.clock.unit)
            row = out[track, past.start :]
            weighted_means(x, ticks, past.splits, begins, states, ends, halflife, row)

        window = context.windows[0]
        tracks = [(row // len(self.spans), [row]) for row in range(len(fields))]
        scan = Scan(self.key, window, advance, 3, tracks)

        def compute(past: Past, columns: list[Column]) -> list[Block]:
            values = list(map(as_numbers, columns))
            return [
                past.fill(
                    len(fields), lambda part, out: scan.write(part, values, out), whole_groups=True
                )
            ]

        return Historic(fields, compute, scan.fold)
