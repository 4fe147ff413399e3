"""Statistics of windows."""

from collections.abc import Callable, Sequence

from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, State
from hitherto.graph.columnwise import columnwise
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Inputs
from hitherto.kernels.arrays import Floats, Ints
from hitherto.steps.history.options import WindowStep
from hitherto.steps.history.statistics import add_statistic, statistic_named
from hitherto.steps.history.summaries import bind_statistics


class Rolling(WindowStep):
    """Statistics of the known values in a window of rows, of clock time, or of all history.

    >>> import polars as pl, hitherto as ht
    >>> plan = ht.Plan([ht.Rolling("x", ["mean", "max"], over=2)])
    >>> plan.fit_transform(pl.DataFrame({"x": [1, 5, 3]})).to_dict(as_series=False)
    {'x_mean_2': [None, 3.0, 4.0], 'x_max_2': [None, 5.0, 5.0]}

    | Statistic | Meaning; missing values are skipped |
    |---|---|
    | `count sum mean min max` | |
    | `range rms` | The greatest less the least; the root of the mean square. |
    | `var std` | Divided by n − 1. |
    | `skew kurt` | Corrected for bias, with a normal's kurtosis 0, as in pandas. |
    | `median`, `q90`, `q2.5` | Any percentile, interpolated linearly. |
    | `iqr mad` | `q75` less `q25`; the median distance from the median, unscaled. |
    | `slope` | Least squares: per day in a clock window, otherwise per row. |
    | `first last` | Also of categories. |
    | `distinct mode` | Also of categories. Of tied modes, the least. |
    | `entropy` | −Σp ln p over the shares of the distinct values. Also of categories. |
    | `crossings` | How often the values go from above the window's mean to not above, or back. |
    | `longest_run` | The most values in a row that are above the window's mean. |
    | `abs_change` | The mean size of the changes from one value to the next. |
    | `asymmetry` | The `skew` of those changes: positive for quick rises and slow falls. |
    | `since_max since_min` | The age of the latest greatest or least value. |

    A row window is missing until it spans `over` rows. A clock window is missing until it holds
    a value, but its `count`, `distinct` and `sum` are 0. An age is in days before the row in a
    clock window, and otherwise in rows before the window's last.

    Args:
        x: A column or step, or a list of them.
        stats: One statistic or a list.
        over: One window or a list: a number of rows, a clock time such as `"7d"`, or `"all"`.
        min_values: Give a result wherever this many values are present, and only there.
        current: False leaves out the row's own value; and in clock time or `"all"`, its ties.
        max_gap: Start the window afresh after a pause longer than this.
        by: The step's own entity columns, or `[]` for all rows. It then reads strictly earlier
            times only, in clock windows or `"all"`.
        where: A flag or condition. Other rows are not there, so a row window is the last so many
            that match.
    """

    def __init__(
        self,
        x: Inputs,
        stats: str | Sequence[str],
        over: int | str | Sequence[int | str],
        *,
        min_values: int | None = None,
        current: bool = True,
        max_gap: str | None = None,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, over, min_values, current, max_gap, by, where, name)
        self.stats = tuple(statistic_named(stat).name for stat in as_tuple(stats, "statistic"))
        if len(set(self.stats)) < len(self.stats):
            raise PlanError("A statistic is listed twice. List each once.")

    @columnwise
    def bind(self, context: Context, state: State) -> Bound:
        windows = context.windows
        return bind_statistics(self.key, context, self.stats, windows, self.over, self.min_values)

    @staticmethod
    def add_statistic(
        name: str,
        function: Callable[[Floats], float],
        kernel: Callable[[Floats, Ints, Ints], Floats] | None = None,
    ) -> None:
        """Add a statistic of your own, which every `Rolling` then takes by name.

        >>> import polars as pl, hitherto as ht
        >>> ht.Rolling.add_statistic("product", lambda values: values.prod())
        >>> plan = ht.Plan([ht.Rolling("x", "product", 2)])
        >>> plan.fit_transform(pl.DataFrame({"x": [1, 5, 3]}))["x_product_2"].to_list()
        [None, 5.0, 15.0]

        Args:
            name: A word that no built-in statistic has. Adding it again replaces it.
            function: Takes one window's present values, oldest first, and returns a number. A
                window that holds none gives a missing value.
            kernel: The same for many windows at once, and used in its place. It takes `x`,
                `starts` and `ends`, and returns a number for each `x[starts[i]:ends[i]]`. No value
                is missing and no window is empty. It may be called on several threads at once.
        """
        add_statistic(name, function, kernel)
