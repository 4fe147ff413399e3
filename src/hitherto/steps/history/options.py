"""What several history steps share."""

from collections.abc import Sequence

import numpy as np

from hitherto.errors import PlanError
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input, Inputs, Step
from hitherto.kernels.arrays import Ints
from hitherto.steps.arguments import check_flag, check_whole
from hitherto.time.delay import Delay
from hitherto.time.spans import MAX_ROWS, parse_clock, parse_window
from hitherto.time.windows import Window

# Tells a kernel to count rows.
NO_TICKS = np.empty(0, np.int64)
# Windows over "all" may add up to this many rows; or to more, if they read each only so often.
_MOST_ROWS_READ = 20_000_000
_MOST_READINGS = 16


def refuse_rereading(starts: Ints, ends: Ints, most_rows: int) -> None:
    """For a step that reads each "all" window afresh, whose cost can be quadratic."""
    if (longest := int((ends - starts).max(initial=0))) > most_rows:
        raise PlanError(
            f"With over='all', a window would hold {longest:,} rows, and the limit is "
            f"{most_rows:,}. Give over= a length, or name the recording in the plan's by=."
        )
    if (total := int((ends - starts).sum())) <= _MOST_ROWS_READ:
        return
    # Windows that share a start are one entity's, and the longest holds the others.
    firsts = np.flatnonzero(np.diff(starts, prepend=-1))
    if total > _MOST_READINGS * np.maximum.reduceat(ends - starts, firsts).sum():
        raise PlanError(
            f"With over='all', each of {len(starts):,} rows reads its whole past again: "
            f"{total:,} rows in all, and the limit is {_MOST_ROWS_READ:,}. Ask for one row a "
            "recording with table(df, rows='last'), or give over= a length."
        )


class WindowStep(Step):
    """A step that takes the window options which `Rolling` describes."""

    def __init__(
        self,
        x: Inputs,
        over: int | str | Sequence[int | str],
        min_values: int | None,
        current: bool,
        max_gap: str | None,
        by: Inputs | None,
        where: Input | None,
        name: str | None,
    ) -> None:
        super().__init__(x, by=by, where=where, name=name)
        self.over = as_tuple(over, "window")
        self.spans = tuple(map(parse_window, self.over))
        if min_values is not None:
            check_whole(min_values, "min_values", 0, MAX_ROWS)
        self.min_values = min_values
        self.current = check_flag(current, "current")
        self.max_gap = None if max_gap is None else parse_clock(max_gap, "pause max_gap=")
        if len(set(self.spans)) < len(self.spans):
            raise PlanError("A window is listed twice. List each once.")
        for span in self.spans:
            if span is not None and 0 < span.rows < (self.min_values or 0):
                raise PlanError(
                    f"A window of {span} never holds {min_values} values. Ask for fewer."
                )

    def reaches(self, delay: Delay) -> list[Window]:
        return [Window(span, delay, self.current, self.max_gap) for span in self.spans]
