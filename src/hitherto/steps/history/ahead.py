"""Statistics of what comes next."""

from collections.abc import Sequence

from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Inputs, Step
from hitherto.steps.history.statistics import statistic_named
from hitherto.steps.history.summaries import bind_statistics
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.spans import parse_length
from hitherto.time.windows import Forward


class Ahead(Step):
    """A statistic of the rows from a row's own time on, in `[t, t + over)`.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> promos = pl.DataFrame({"day": [date(2024, 1, day) for day in (3, 4, 9)]})
    >>> plan = ht.Plan(
    ...     [ht.Ahead("promos", "count", "7d")],
    ...     time="day", sources={"promos": ht.Source("day", known=True)},
    ... )
    >>> rows = pl.DataFrame({"day": [date(2024, 1, day) for day in (1, 4)]})
    >>> plan.fit_transform(rows, sources={"promos": promos}).to_dict(as_series=False)
    {'promos_count_next_7d': [2.0, 2.0]}

    As a feature it reads only a source that is `known`. In `target=` it reads any table, and
    makes a label that is delayed by `over`.

    Args:
        x: A column or step, or a list of them; or a source's name, to count its rows.
        stat: One of `Rolling`'s statistics, or a list.
        over: One window or a list: a clock time such as `"28d"`, or a number of rows.
        by: The step's own keys, or `[]` for all rows.
        where: A flag or condition. Other rows are not there.
    """

    def __init__(
        self,
        x: Inputs,
        stat: str | Sequence[str],
        over: int | str | Sequence[int | str],
        *,
        by: Inputs | None = None,
        where: Input | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, by=by, where=where, name=name)
        self.stats = tuple(statistic_named(each).name for each in as_tuple(stat, "statistic"))
        self.over = as_tuple(over, "window")
        self.spans = tuple(parse_length(length, "window") for length in self.over)
        if len(set(self.stats)) < len(self.stats) or len(set(self.spans)) < len(self.spans):
            raise PlanError("A statistic or a window is listed twice. List each once.")

    def reaches(self, delay: Delay) -> list[Forward]:
        return [Forward(span, NO_DELAY) for span in self.spans]

    def bind(self, context: Context, state: State) -> Bound:
        lengths = [f"next_{length}" for length in self.over]
        return bind_statistics(self.key, context, self.stats, context.windows, lengths, None)
