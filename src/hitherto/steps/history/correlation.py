"""How closely signals move together in a window."""

from collections.abc import Sequence
from itertools import combinations, product

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import Field
from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Inputs
from hitherto.kernels.arrays import Floats
from hitherto.kernels.correlations import correlations
from hitherto.steps.arguments import check_whole
from hitherto.steps.history.options import WindowStep
from hitherto.time.queries import PART_ROWS, Queries
from hitherto.time.spans import MAX_ROWS

MAX_COLUMNS = 100_000


class Correlation(WindowStep):
    """Rolling correlation: Pearson's r of `x[t]` and `y[t - lag]`, over the pairs in a window.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"x": [1, 2, 3, 2], "y": [2, 4, 6, 6]})
    >>> ht.Plan([ht.Correlation(["x", "y"], 3)]).fit_transform(table)["x_y_corr_3"].to_list()
    [None, None, 1.0, 0.5]

    At lag 0 there is a column for each pair of inputs. At any other lag there is one for each
    ordered pair, such as `x_y_lag_2_corr_48`, in which `y` is the earlier, and one for each input
    with itself, its autocorrelation.

    Both values of a pair lie inside the window, and a pair that lacks one is skipped. The result is
    missing if fewer than two pairs are left, if either side is flat, or if a value is infinite.

    Args:
        xs: Numeric columns or steps. One is enough if there is a lag.
        over: One window or a list: a number of rows, a clock time such as `"7d"`, or `"all"`.
        lags: A number of rows, or a list.
        min_values: Give a result wherever this many pairs are present, and only there.
        current: As for `Rolling`, and so are `max_gap`, `by` and `where`.
    """

    def __init__(
        self,
        xs: Inputs,
        over: int | str | Sequence[int | str],
        lags: int | Sequence[int] = 0,
        *,
        min_values: int | None = None,
        current: bool = True,
        max_gap: str | None = None,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(xs, over, min_values, current, max_gap, by, where, name)
        self.lags = tuple(check_whole(lag, "lags", 0, MAX_ROWS) for lag in as_tuple(lags, "lag"))
        if len(set(self.lags)) < len(self.lags):
            raise PlanError("A lag is listed twice. List each once.")
        lag, pairs = max(self.lags), max(min_values or 0, 2)
        for span in self.spans:
            if span is not None and 0 < span.rows < lag + pairs:
                raise PlanError(
                    f"A window of {span} never holds {pairs} pairs at a lag of {lag}. "
                    f"Give over= as {lag + pairs} rows or more."
                )

    def bind(self, context: Context, state: State) -> Bound:
        names, windows = [field.name for field in context.numbers()], context.windows
        pairs = self._pairs(len(names))
        fields = [
            Field(f"{names[x]}_{names[y]}{f'_lag_{lag}' * (lag > 0)}_corr_{over}{context.suffix}")
            for x, y, lag in pairs
            for over in self.over
        ]
        # Each part first sums a whole window, so parts are far longer than that.
        size = max(PART_ROWS, *(8 * window.rows for window in windows))
        whole_groups = any(window.is_unbounded for window in windows)

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            values = list(map(as_numbers, columns))

            def write(part: Queries, out: Floats) -> None:
                for place, window in enumerate(windows):
                    starts, ends = window.bounds(part)
                    needs = (window.rows, 0) if self.min_values is None else (0, self.min_values)
                    for (x, y, lag), own in zip(pairs, out[place :: len(windows)], strict=True):
                        own = own[part.start :]
                        correlations(values[x], values[y], lag, starts, ends, *needs, own)

            return [queries.fill(len(fields), write, size, whole_groups)]

        return Historic(fields, compute, reads=windows * len(pairs))

    def _pairs(self, inputs: int) -> list[tuple[int, int, int]]:
        """Each column's two inputs and its lag."""
        count = sum(inputs**2 if lag else inputs * (inputs - 1) // 2 for lag in self.lags)
        if not count:
            raise PlanError(
                "A correlation needs two inputs, as in Correlation(['x', 'y'], 48). "
                "For one input's autocorrelation, give lags=."
            )
        if (count := count * len(self.over)) > MAX_COLUMNS:
            raise PlanError(
                f"{inputs:,} inputs would give {count:,} correlations, and the limit is "
                f"{MAX_COLUMNS:,}. Give fewer inputs, lags or windows."
            )
        places = range(inputs)
        return [
            (x, y, lag)
            for lag in self.lags
            for x, y in (product(places, places) if lag else combinations(places, 2))
        ]
