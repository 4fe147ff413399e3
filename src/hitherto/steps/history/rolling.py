"""Statistics of windows."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hitherto.columns.blocks import Block, Dense
from hitherto.columns.buffers import bitmaps_for, output_rows
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Categories, Column, as_numbers, outgrows_floats
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.table import Checkpoints
from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, Historic, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels.arrays import Bytes, Floats
from hitherto.kernels.bitmaps import mark_present
from hitherto.kernels.moments import STATE_WIDTH
from hitherto.kernels.steady import survey
from hitherto.kernels.threads import even_size
from hitherto.steps.arguments import check_flag, check_whole
from hitherto.steps.history.scan import Scan
from hitherto.steps.history.statistics import COUNTING, PICKING, Statistics, check_statistic
from hitherto.time.delay import Delay
from hitherto.time.queries import PART_ROWS, Queries
from hitherto.time.spans import MAX_ROWS, parse_clock, parse_window
from hitherto.time.windows import Window


class Rolling(Step):
    """Statistics of the known values in a window of rows, of clock time, or of all history.

    >>> import polars as pl, hitherto as ht
    >>> plan = ht.Plan([ht.Rolling("x", ["mean", "max"], over=2)])
    >>> plan.fit_transform(pl.DataFrame({"x": [1, 5, 3]})).to_dict(as_series=False)
    {'x_mean_2': [None, 3.0, 4.0], 'x_max_2': [None, 5.0, 5.0]}

    | Statistic | Meaning; missing values are skipped |
    |---|---|
    | `count sum mean min max` | |
    | `var std` | Divided by n − 1. |
    | `skew kurt` | Corrected for bias, with a normal's kurtosis 0, as in pandas. |
    | `median`, `q90`, `q2.5` | Any percentile, interpolated linearly. |
    | `slope` | Least squares: per day in a clock window, otherwise per row. |
    | `first last` | Also of categories. |
    | `distinct mode` | Also of categories. Of tied modes, the least. |

    A row window is missing until it spans `over` rows. A clock window is missing until it holds
    a value, but its `count`, `distinct` and `sum` are 0.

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
        super().__init__(x, by=by, where=where, name=name)
        self.stats = tuple(map(check_statistic, as_tuple(stats, "statistic")))
        self.over = as_tuple(over, "window")
        self.spans = tuple(map(parse_window, self.over))
        if min_values is not None:
            check_whole(min_values, "min_values", 0, MAX_ROWS)
        self.min_values = min_values
        self.current = check_flag(current, "current")
        self.max_gap = None if max_gap is None else parse_clock(max_gap, "pause max_gap=")
        if len(set(self.stats)) < len(self.stats) or len(set(self.spans)) < len(self.spans):
            raise PlanError("A statistic or a window is listed twice. List each once.")
        for span in self.spans:
            if span is not None and 0 < span.rows < (self.min_values or 0):
                raise PlanError(
                    f"A window of {span} never holds {min_values} values. Ask for fewer."
                )

    def reaches(self, delay: Delay) -> list[Window]:
        current = self.current and self.by is None
        return [Window(span, delay, current, self.max_gap) for span in self.spans]

    def bind(self, context: Context, state: State) -> Bound:
        fields = [
            self._field(field, stat, f"{over}{context.suffix}")
            for field in context.fields
            for stat in self.stats
            for over in self.over
        ]
        windows = _Windows(self, context)
        each = len(fields) // len(context.fields)
        picks = [stat in PICKING for _ in context.fields for stat in self.stats for _ in self.over]
        # These statistics only tell values apart, so ids too large for a float can go by rank.
        compares = not windows.folds and {*self.stats} <= {*PICKING, *COUNTING}
        as_ranks = partial(_as_ranks, compares)

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            if windows.numeric and not (compares and any(map(outgrows_floats, columns))):
                return [windows.compute(queries, list(map(as_numbers, columns)))]
            values, levels = zip(*map(as_ranks, context.fields, columns), strict=True)
            return [
                Categories(np.nan_to_num(row, nan=-1).astype(np.int32), own)
                if picks[place] and (own := levels[place // each]) is not None
                else row
                for place, row in enumerate(windows.compute(queries, values).values)
            ]

        def fold(queries: Queries, columns: list[Column]) -> Checkpoints:
            assert windows.scan is not None
            return windows.scan.fold(
                queries, [x for x, _ in map(as_ranks, context.fields, columns)]
            )

        reads = context.windows * (len(fields) // len(self.over))
        return Historic(fields, compute, fold if windows.folds else None, reads)

    def _field(self, source: Field, stat: str, over: int | str) -> Field:
        name = f"{source.name}_{stat}_{over}"
        if stat in PICKING and source.kind is not Kind.TIME:
            return source.renamed(name)
        if stat not in COUNTING:
            source.require_numbers()
        return Field(name, bits=source.bits if stat in ("min", "max", "median", "mean") else 64)


class _Windows:
    """Every column over every window, written into one block."""

    def __init__(self, step: Rolling, context: Context) -> None:
        windows = context.windows
        shape = (len(context.fields), len(step.stats), len(windows))
        rows = np.arange(math.prod(shape)).reshape(shape)
        self.width = rows.size
        self.numeric = all(field.kind in NUMERIC for field in context.fields)
        # For each window, each column's statistics and their rows.
        self.jobs = [
            [
                (Statistics(window, dict(zip(step.stats, own, strict=True)), step.min_values), own)
                for own in rows[:, :, place].tolist()
            ]
            for place, window in enumerate(windows)
        ]
        self.longest = max(window.rows for window in windows)
        self.expanding = next((jobs for jobs in self.jobs if jobs[0][0].expands), None)
        self.scan, self.folds = None, False
        if jobs := self.expanding:
            self.jobs.remove(jobs)
            self.scan = Scan(
                step.key,
                jobs[0][0].window,
                lambda track, *rest: jobs[track][0].advance(*rest),
                STATE_WIDTH,
                [(column, own) for column, (_, own) in enumerate(jobs)],
            )
            # A category's rank holds within one batch only, so no state can keep it.
            self.folds = not jobs[0][0].ranked and (self.numeric or not jobs[0][0].edges)

    def compute(self, queries: Queries, values: Sequence[Floats]) -> Dense:
        out, present = output_rows(self.width, queries.n), None
        if queries.n > PART_ROWS:
            present = bitmaps_for(out)
        if self.jobs:
            queries.in_parts(
                partial(self._write_bounded, values, out, present), self._part_rows(queries.n)
            )
        if not self.expanding:
            return Dense(out, present)
        queries.in_parts(partial(self._write_expanding, values, out), whole_groups=True)
        return Dense(out)

    def _part_rows(self, n: int) -> int:
        """Equal parts in sixteens, so that threads finish together. Each warms up a window."""
        parts = 16 * (n // (64 * PART_ROWS) + 1)
        return max(even_size(n, PART_ROWS), 8 * self.longest, 8 * (n // (8 * parts) + 1))

    def _write_bounded(
        self, values: Sequence[Floats], out: Floats, present: Bytes | None, part: Queries
    ) -> None:
        surveys: dict[int, tuple[bool, bool]] = {}
        for jobs in self.jobs:
            bounds, end = None, None if present is None else jobs[0][0].steady_end(part, out)
            for column, (statistics, rows) in enumerate(jobs):
                x, is_tame, has_gaps = values[column], False, True
                if end is not None:
                    if column not in surveys:
                        read = slice(max(end - self.longest, 0), max(end + part.n - 1, 0))
                        surveys[column] = survey(x[read])
                    is_tame, has_gaps = surveys[column]
                if is_tame and end is not None and present is not None:
                    statistics.write_steady(part, x, end, has_gaps, out, present)
                else:
                    starts, ends = bounds = bounds or statistics.window.bounds(part)
                    statistics.write(part, x, starts, ends, out)
                if present is not None and not self.expanding and (has_gaps or not is_tame):
                    stop = part.start + part.n
                    for row in rows:
                        mark_present(out[row : row + 1], part.start, stop, present[row : row + 1])

    def _write_expanding(self, values: Sequence[Floats], out: Floats, part: Queries) -> None:
        assert self.expanding is not None
        assert self.scan is not None
        self.scan.write(part, values, out)
        for x, (statistics, _) in zip(values, self.expanding, strict=True):
            if statistics.ranked:
                statistics.write(part, x, *statistics.window.bounds(part), out)


def _as_ranks(compares: bool, field: Field, column: Column) -> tuple[Floats, Sequence[Any] | None]:
    """A column as numbers that sort as its levels do, and their levels unless they are its own."""
    if field.kind in NUMERIC and not (compares and outgrows_floats(column)):
        return as_numbers(column), None
    found = as_categories(column)
    declared = {level: place for place, level in enumerate(field.levels or ())}
    levels = sorted(found.levels, key=lambda level: (declared.get(level, len(declared)), level))
    rank = {level: place for place, level in enumerate(levels)}
    return np.array([*map(rank.get, found.levels), np.nan])[found.codes], levels
