"""Some windows over one column, as the kernels of statistics take them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hitherto.kernels import moments, ranks
from hitherto.kernels.arrays import Floats, Ints
from hitherto.steps.history.options import NO_TICKS
from hitherto.time.queries import Queries

_USUAL_CAPACITY = 4096


@dataclass
class Windowed:
    """The windows `x[starts[i]:ends[i]]`, with the work that their statistics share."""

    x: Floats
    starts: Ints
    ends: Ints
    # A window with fewer rows, or fewer present values, gives a missing value.
    min_rows: int = 0
    min_values: int = 0
    # The rows that the windows belong to, if time is counted in days rather than in rows.
    timed: Queries | None = None

    @property
    def arguments(self) -> tuple[Floats, Ints, Ints, int, int]:
        """What the kernels that skip missing values take first."""
        return self.x, self.starts, self.ends, self.min_rows, self.min_values

    @cached_property
    def sorted_stretches(self) -> list[tuple[Ints, Ints]]:
        return ranks.sort_stretches(self.x, self.starts, self.ends)

    @cached_property
    def present(self) -> tuple["Windowed", Ints, Ints]:
        """The windows that hold enough, with missing values left out.

        Then each one's place among these windows, and each of their values' position in `x`.
        """
        first, stop = (self.starts.min(), self.ends.max()) if len(self.starts) else (0, 0)
        held = ~np.isnan(x := self.x[first:stop])
        positions, starts, ends = np.flatnonzero(held), self.starts - first, self.ends - first
        if len(positions) < len(x):
            before = np.append(0, held.cumsum())
            x, starts, ends = x[positions], before[starts], before[ends]
        enough = ends - starts >= max(self.min_values, 1)
        rows = np.flatnonzero(enough & (self.ends - self.starts >= self.min_rows))
        x.flags.writeable = False
        return Windowed(x, starts[rows], ends[rows]), rows, positions + first

    def by_rank(self, kernel: Callable[..., None], *arguments: Any) -> Floats:
        """Run a kernel whose last arguments are stretches, their orders and its output."""
        out = np.empty(len(self.starts))
        for stretches, orders in self.sorted_stretches:
            kernel(*arguments, stretches, orders, out)
        return out

    def write_moments(self, places: moments.Places, higher: bool, out: Floats) -> None:
        """Write to the flat `out`. Skew, kurtosis and slope need `higher`."""
        ticks, unit = NO_TICKS, 1
        if self.timed is not None:
            ticks, unit = self.timed.ticks, self.timed.clock.per_day
        per_unit, capacity = float(unit) if higher else None, _USUAL_CAPACITY
        while capacity:
            capacity = moments.sliding(
                *self.arguments, ticks, per_unit, places, np.empty(capacity), out
            )

    def of_moments(self, *outputs: int) -> Floats:
        """A row for each of these outputs of the moments kernel."""
        out = np.empty((len(outputs), n := len(self.starts)))
        places = [outputs.index(k) * n if k in outputs else -1 for k in range(moments.OUTPUTS)]
        self.write_moments(tuple(places), max(outputs) >= moments.SKEW, out.ravel())
        return out
