"""One table under audit, and copies of it with other values."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hitherto.analysis.audit.outputs import comparable, is_absent, row_hashes
from hitherto.analysis.given import take_rows
from hitherto.columns.times import Times
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Array, Ints, Mask


class AuditedTable:
    """New values come from a column's own, so that they stay valid.

    Args:
        times: The time of each row.
        time: The columns that hold it. These, `by` and `id` are as the frame spells them.
    """

    def __init__(
        self, frame: Frame, times: Times, time: Sequence[str], by: Sequence[str], id: Sequence[str]
    ) -> None:
        self.frame, self.times, self.ticks = frame, times, times.coarse()
        self.time, self.by, self.id = time, by, id
        keys = [comparable(frame, name) for name in by]
        hashes = row_hashes(keys) if keys else np.zeros(frame.n, np.int64)
        _, firsts, codes = np.unique(hashes, return_index=True, return_inverse=True)
        # The first row of each row's entity.
        self.entity: Ints = firsts[codes]
        self.order = np.lexsort((self.ticks, self.entity))
        self.same_entity = np.diff(self.entity[self.order]) == 0
        self.has_ties = bool((self.same_entity & (np.diff(self.ticks[self.order]) == 0)).any())
        names = [name for name in map(str, frame.data.columns) if name not in (*time, *by, *id)]
        # Each value's rank among the column's distinct ones, or -1 where it is missing.
        self.ranks = {name: _ranks(comparable(frame, name)) for name in names}

    @cached_property
    def first_rows(self) -> Ints:
        """The earliest row of each entity."""
        return self.order.compress(np.append(True, ~self.same_entity)[: self.frame.n])

    def altered(self, changes: Mapping[str, Mask], style: str, target: str | None = None) -> Any:
        """A copy with other values at some rows: `"low"`, `"high"` or `"missing"` ones."""
        data = take_rows(self.frame, np.arange(self.frame.n))
        for name, rows in changes.items():
            series = self.frame.series(name)
            donors = np.arange(self.frame.n)
            donors[rows] = -1 if style == "missing" else self._donors(name, rows, style, target)
            if self.frame.is_pandas:
                data[series.name] = series.array.take(donors, allow_fill=True)
            else:
                data = data.with_columns(series.gather(pl.Series(donors).replace(-1, None)))
        return data

    def is_static(self, name: str) -> bool:
        ranks, same = self.ranks[name][self.order], self.same_entity
        return bool(len(same) and same.mean() >= 0.5 and not np.diff(ranks)[same].any())

    def _donors(self, name: str, rows: Mask, style: str, target: str | None) -> Ints:
        """For each of the rows, another row whose value differs."""
        ranks = self.ranks[name]
        distinct, holders = np.unique(ranks, return_index=True)
        holders, own = holders[distinct >= 0], ranks[rows]
        if (count := len(holders)) == 0:
            return np.flatnonzero(rows)
        half = max(count // 2, 1)
        drawn = np.random.default_rng(count).integers(half, size=len(own))
        if style == "high":
            drawn = count - 1 - drawn
        drawn = np.where(drawn == own, (own + 1) % count, drawn)
        if name != target and (np.diff(ranks[self.order])[self.same_entity] > 0).all():
            # The function may sort by a counter, so later rows must stay later.
            drawn = np.full(len(own), count - 1)
        # Among values that are low, the missing stay so: some functions drop those rows.
        return np.where((own < 0) & (style == "low"), np.flatnonzero(rows), holders[drawn])


def _ranks(values: Array) -> Ints:
    present = ~is_absent(values)
    ranks = np.full(len(values), -1)
    ranks[present] = np.unique(values[present], return_inverse=True)[1]
    return ranks
