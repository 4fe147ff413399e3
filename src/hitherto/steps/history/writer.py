"""Sends each statistic of one column over one window to its kernel."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hitherto.kernels import moments, steady
from hitherto.kernels.arrays import Bytes, Floats, Ints
from hitherto.steps.history.statistics import Statistic
from hitherto.steps.history.windowed import Windowed
from hitherto.time.queries import Queries
from hitherto.time.spans import Span
from hitherto.time.windows import Window

# From this many rows on, it pays to compile kernels for just the statistics asked for.
_MANY_ROWS = 150_000


class AnyWindow(Protocol):
    """All that statistics need of a window. Only a `Window` keeps a running state for "all"."""

    @property
    def over(self) -> Span | None: ...

    def bounds(self, queries: Queries) -> tuple[Ints, Ints]: ...


class Writer:
    """`rows` gives each statistic's row of the output."""

    def __init__(
        self,
        window: AnyWindow,
        statistics: Sequence[Statistic],
        rows: Sequence[int],
        min_values: int | None,
    ) -> None:
        self.window, self.rows = window, rows
        self.length = 0 if window.over is None else window.over.rows
        self.min_rows = self.length if min_values is None else 0
        self.min_values = min_values or 0
        self.in_days = any(s.timed for s in statistics) and bool(window.over and not self.length)
        # Whether `advance` gives the statistics that have a state.
        self.expands = isinstance(window, Window) and window.is_unbounded
        # The row of each output of the moments kernels, or -1; and the other kernels' rows.
        outputs, self.kernels = [-1] * moments.OUTPUTS, []
        for statistic, row in zip(statistics, rows, strict=True):
            if statistic.state is not None and (self.expands or statistic.kernel is None):
                outputs[statistic.state] = row
            elif statistic.kernel is not None:
                self.kernels.append((statistic.kernel, row))
        self.outputs = tuple(outputs)
        self.slides = max(outputs) >= 0 and not self.expands
        self.only_counts = [statistic.name for statistic in statistics] == ["count"]
        self.has_higher = max(outputs[moments.SKEW : moments.FIRST]) >= 0

    def steady_end(self, part: Queries, out: Floats) -> int | None:
        """Where the first window ends, if `write_steady` can serve, given no huge values."""
        if self.min_rows < 2 or self.has_higher or self.kernels or out.shape[1] < _MANY_ROWS:
            return None
        window = self.window
        return (
            window.steady_end(part) if isinstance(window, Window) and not window.max_gap else None
        )

    def write_steady(
        self, part: Queries, x: Floats, end: int, has_gaps: bool, out: Floats, present: Bytes
    ) -> None:
        """`present` is right only without gaps."""
        length = self.min_rows
        if np.diff(part.offsets).max() >= length:
            places, scratch = self._places(part, out), steady.scratch_for(length)
            steady.write_windows(
                x, end, part.n, length, has_gaps or None, places, scratch, out.ravel()
            )
        for row in self.rows:
            own = out[row, part.start :], present[row, part.start // 8 :]
            steady.blank_short(part.offsets, part.splits, end, length, *own)

    def write(self, part: Queries, x: Floats, starts: Ints, ends: Ints, out: Floats) -> None:
        """All the statistics that `advance` does not give."""
        if self.only_counts and part.n > 1 and not np.isnan(x[starts.min() : ends.max()]).any():
            counts, least = ends - starts, max(self.min_rows, self.min_values)
            out[self.rows[0], part.start :][: part.n] = np.where(counts < least, np.nan, counts)
            return
        timed = part if self.in_days else None
        windows = Windowed(x, starts, ends, self.min_rows, self.min_values, timed)
        for kernel, row in self.kernels:
            out[row, part.start : part.start + part.n] = kernel(windows)
        if self.slides:
            windows.write_moments(self._places(part, out), self.has_higher, out.ravel())

    def advance(
        self, queries: Queries, x: Floats, begins: Ints, states: Floats, ends: Ints, out: Floats
    ) -> None:
        per_unit, places = 1.0 if self.has_higher else None, self._places(queries, out)
        moments.expanding(
            x, queries.splits, begins, states, ends, self.min_values, per_unit, places, out.ravel()
        )

    def _places(self, part: Queries, out: Floats) -> moments.Places:
        n, start = out.shape[1], part.start
        if n == 1:
            return self.outputs
        if n < _MANY_ROWS:
            return tuple([row * n + start for row in self.outputs])
        return tuple(None if row < 0 else np.uint64(row * n + start) for row in self.outputs)
