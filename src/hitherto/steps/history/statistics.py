"""Sends each statistic of one column over one window to its kernel."""

import re
from collections.abc import Mapping

import numpy as np

from hitherto.errors import PlanError, did_you_mean, shorten
from hitherto.kernels import moments, ranks, steady
from hitherto.kernels.arrays import Bytes, Floats, Ints
from hitherto.kernels.scans import edges
from hitherto.steps.history.options import NO_TICKS
from hitherto.time.queries import Queries
from hitherto.time.windows import Window

# Those that give one of the window's values, those that only count, and those that a small state
# cannot sum up.
PICKING = ("first", "last", "mode")
COUNTING = ("count", "distinct")
_RANKED = ("median", "distinct", "mode")
_QUANTILE = re.compile(r"q(100|[0-9]{1,2}(\.[0-9]{1,9})?)")

# From this many rows on, it pays to compile kernels for just the statistics asked for.
_MANY_ROWS = 150_000
_USUAL_ROOM = 4096


def check_statistic(stat: object) -> str:
    names = (*moments.STATISTICS, *_RANKED)
    if not isinstance(stat, str) or not (stat in names or _QUANTILE.fullmatch(stat)):
        raise PlanError(
            f"There is no statistic {shorten(repr(stat))}. {did_you_mean(stat, names)} "
            "A quantile is written in percent, as in 'q90'."
        )
    return stat


class Statistics:
    """`rows` gives each statistic's row of the output."""

    def __init__(self, window: Window, rows: Mapping[str, int], min_values: int | None) -> None:
        self.window = window
        self.min_rows = window.rows if min_values is None else 0
        self.min_values = min_values or 0
        self.rows = tuple(rows.get(stat, -1) for stat in moments.STATISTICS)
        self.ranked = {stat: row for stat, row in rows.items() if stat not in moments.STATISTICS}
        self.has_moments = max(self.rows[: moments.FIRST]) >= 0
        self.has_higher = max(self.rows[moments.SKEW : moments.FIRST]) >= 0
        self.edges = [(stat == "last", rows[stat]) for stat in ("first", "last") if stat in rows]
        self.per_day = "slope" in rows and window.over is not None and window.over.is_clock
        # Whether `expanding` gives all but the ranked statistics.
        self.expands = window.is_unbounded
        self.may_be_steady = self.min_rows > 1 and not (
            self.has_higher or self.edges or self.ranked or window.max_gap
        )

    def steady_end(self, part: Queries, out: Floats) -> int | None:
        """Where the first window ends, if `write_steady` can serve, given no huge values."""
        if self.may_be_steady and out.shape[1] >= _MANY_ROWS:
            return self.window.steady_end(part)
        return None

    def write_steady(
        self, part: Queries, x: Floats, end: int, has_gaps: bool, out: Floats, present: Bytes
    ) -> None:
        """`present` is right only without gaps."""
        length = self.min_rows
        if np.diff(part.offsets).max() >= length:
            places, room = self._places(part, out), steady.room_for(length)
            steady.write_windows(
                x, end, part.n, length, has_gaps or None, places, room, out.ravel()
            )
        for row in self.rows:
            if row >= 0:
                own = out[row, part.start :], present[row, part.start // 8 :]
                steady.blank_short(part.offsets, part.splits, end, length, *own)

    def write(self, part: Queries, x: Floats, starts: Ints, ends: Ints, out: Floats) -> None:
        """All the statistics that `advance` does not give."""
        min_rows, min_values = self.min_rows, self.min_values
        if self.ranked:
            outs = {stat: out[row, part.start :] for stat, row in self.ranked.items()}
            _write_ranked((x, starts, ends, min_rows, min_values), outs)
        if self.expands:
            return
        for last, row in self.edges:
            edges(x, starts, ends, min_rows, min_values, last, out[row, part.start :])
        if self.has_moments:
            ticks, unit = (part.ticks, part.clock.per_day) if self.per_day else (NO_TICKS, 1)
            per_unit = float(unit) if self.has_higher else None
            places, flat, room = self._places(part, out), out.ravel(), _USUAL_ROOM
            while room:
                spare = np.empty(room)
                room = moments.sliding(
                    x, ticks, starts, ends, min_rows, min_values, per_unit, places, spare, flat
                )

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
            return self.rows
        if n < _MANY_ROWS:
            return tuple([row * n + start for row in self.rows])
        return tuple(None if row < 0 else np.uint64(row * n + start) for row in self.rows)


def _write_ranked(needs: tuple[Floats, Ints, Ints, int, int], outs: Mapping[str, Floats]) -> None:
    x, starts, ends, _, _ = needs
    planned = np.empty((len(starts), 4), np.int64)
    planned = planned[: ranks.plan_stretches(starts, ends, len(x), planned)]
    for room in set(planned[:, 3].tolist()):
        alike = planned[planned[:, 3] == room]
        # A few stretches at a time keep their keys and orders in the cache.
        batch = max((1 << 15) // room, 1)
        for first in range(0, len(alike), batch):
            stretches = alike[first : first + batch]
            keys = np.empty((len(stretches), room), np.int64)
            ranks.sort_keys(x, x.view(np.int64), stretches, keys)
            orders = keys.argsort(axis=1)
            for stat, out in outs.items():
                if stat in ("distinct", "mode"):
                    ranks.tallies(*needs, stat == "mode", stretches, orders, out)
                else:
                    share = 0.5 if stat == "median" else float(stat[1:]) / 100
                    ranks.quantiles(*needs, share, stretches, orders, out)
