"""Whether a value is going up or down."""

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Categories, Column, as_numbers
from hitherto.columns.fields import Field, Kind
from hitherto.errors import PlanError, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Floats
from hitherto.kernels.signs import signs
from hitherto.kernels.threads import in_chunks
from hitherto.steps.arguments import is_number
from hitherto.steps.history.rolling import Rolling
from hitherto.time.spans import DAY, Span, parse_window

LEVELS = ("decreasing", "stable", "increasing")
# A slope on the threshold must be stable however its sums were rounded, which varies by run.
_ROUNDING = 1e-9


class Direction(Step):
    """A category, `decreasing`, `stable` or `increasing`, by the slope over a window.

    >>> import polars as pl, hitherto as ht
    >>> plan = ht.Plan([ht.Direction("x", over=2, threshold=1)])
    >>> plan.fit_transform(pl.DataFrame({"x": [5, 8, 9, 4]}))["x_direction_2"].to_list()
    [None, 'increasing', 'stable', 'decreasing']

    The slope is that of `Rolling(x, "slope", over)`, and the direction is missing where it is.

    Args:
        x: A numeric column or step.
        over: The window: two or more rows, a clock time such as `"7d"`, or `"all"`.
        threshold: The steepest slope that is still stable, either way: per day in a clock window,
            otherwise per row.
    """

    def __init__(
        self, x: Input, over: int | str, threshold: float, *, name: str | None = None
    ) -> None:
        span = parse_window(over) or Span(rows=1000)
        if span.rows == 1:
            raise PlanError("One row has no slope. Give over= as 2 or more rows.")
        if not (is_number(threshold) and 0 <= threshold < 1e300):
            raise PlanError(f"threshold= is a slope of 0 or more, not {shorten(repr(threshold))}.")
        super().__init__(Rolling(x, ["slope", "std"], over), name=name)
        self.over, self.threshold = over, threshold
        self._length = span.rows or span.usual_nanos / DAY

    def bind(self, context: Context, state: State) -> Bound:
        def compute(columns: list[Column]) -> list[Block]:
            numbers = list(map(as_numbers, columns))
            return list(map(self._classify, numbers[::2], numbers[1::2]))

        stems = (field.name.removesuffix(f"_slope_{self.over}") for field in context.fields[::2])
        fields = [Field(f"{stem}_direction_{self.over}", Kind.CATEGORY, LEVELS) for stem in stems]
        return RowWise(fields, compute)

    def _classify(self, slopes: Floats, spreads: Floats) -> Categories:
        codes = np.empty(len(slopes), np.int32)
        limit, leeway = self.threshold * (1 + _ROUNDING), _ROUNDING / self._length
        in_chunks(
            lambda rows: signs(slopes[rows], spreads[rows], limit, leeway, codes[rows]), len(codes)
        )
        return Categories(codes, LEVELS)
