"""Copies of a table in which rows are dropped, added or moved in time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hitherto.analysis.audit.tables import AuditedTable
from hitherto.analysis.given import take_rows
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Array, Ints, Mask


@dataclass(frozen=True)
class Edit:
    """A change to a table's rows. New times are copied from other rows, so are always valid."""

    table: AuditedTable
    # For each row of the copy: the row whose values it has, and the one whose time.
    values: Ints
    times: Ints
    is_added: Mask

    @classmethod
    def keeping(cls, table: AuditedTable, rows: Ints) -> "Edit":
        return cls(table, rows, rows, np.zeros(len(rows), bool))

    @property
    def rows(self) -> Ints:
        """Which row of the table each is; -1 for one that is added or moved."""
        return np.where(self.is_added | (self.values != self.times), -1, self.values)

    def in_order(self) -> "Edit":
        """Sorted as the table is, which a function may count on."""
        table, ticks = self.table, self.table.ticks[self.times]
        if (table.ticks[1:] >= table.ticks[:-1]).all():
            order = ticks.argsort(kind="stable")
        elif (np.diff(table.order)[table.same_entity] > 0).all():
            order = np.lexsort((ticks, table.entity[self.values]))
        else:
            return self
        return Edit(table, self.values[order], self.times[order], self.is_added[order])

    def data(self) -> Any:
        """As the user's kind of frame."""
        frame = self.table.frame
        data = take_rows(frame, self.values)
        if not frame.is_pandas:
            return self._filled_in(frame, data)
        index = frame.data.index
        if np.array_equal(index, np.arange(frame.n)) and index.name is None:
            return self._filled_in(frame, data.reset_index(drop=True))
        # An index may hold the time or an id, so it is edited as columns are.
        names = [name or "index" for name in index.names]
        labels = Frame(index.to_frame(index=False, name=names if len(names) > 1 else names[0]))
        edited = self._filled_in(labels, take_rows(labels, self.values))
        data = self._filled_in(frame, data)
        data.index = edited.set_index(names).index.set_names(index.names)
        return data

    def _filled_in(self, frame: Frame, data: Any) -> Any:
        table = self.table
        for label in frame.data.columns:
            name, series = str(label), frame.data[label]
            if name in table.time:
                new = (
                    series.array.take(self.times) if frame.is_pandas else series.gather(self.times)
                )
            elif name in table.by or (new := self._fresh_ids(series, name in table.id)) is None:
                continue
            if frame.is_pandas:
                data[label] = new
                data[label] = data[label].astype(series.dtype)
            else:
                data = data.with_columns(pl.Series(name, new).cast(series.dtype))
        return data

    def _fresh_ids(self, series: Any, is_declared: bool) -> Array | None:
        """An added row must not share with its original what may be used to join or to dedupe."""
        if not (count := int(self.is_added.sum())):
            return None
        values = series.to_numpy()
        is_text = values.dtype == object and all(isinstance(value, str) for value in values)
        if is_text and not str(series.dtype).lower().startswith(("cat", "enum")):
            last = max(values)
            fresh = [f"{last}{place}" for place in range(count)]
        elif values.dtype.kind in "iu" and int(values.max()) + count <= np.iinfo(values.dtype).max:
            fresh = list(values.max() + np.arange(1, count + 1, dtype=values.dtype))
        else:
            return None
        if not is_declared and len(set(values.tolist())) < len(values):
            return None
        ids: Array = values[self.values]
        ids[self.is_added] = fresh
        return ids


def dropped(table: AuditedTable, rows: Mask) -> Edit:
    return Edit.keeping(table, np.flatnonzero(~rows))


def added(table: AuditedTable, *periods: Mask) -> Edit:
    """Each entity gets a row at the first and at the last time of each period."""
    ends = [
        np.flatnonzero(rows)[[table.ticks[rows].argmin(), table.ticks[rows].argmax()]]
        for rows in periods
        if rows.any()
    ]
    times, own = np.unique(ends), np.arange(table.frame.n)
    lasts = table.order[np.append(~table.same_entity, True)]
    values = np.append(own, np.tile(lasts, len(times)))
    is_added = np.arange(len(values)) >= len(own)
    return Edit(table, values, np.append(own, times.repeat(len(lasts))), is_added).in_order()


def moved(table: AuditedTable, rows: Mask) -> Edit:
    """The rows trade times, the earliest with the latest."""
    own, times = np.arange(table.frame.n), np.arange(table.frame.n)
    rising = own[rows][table.ticks[rows].argsort(kind="stable")]
    times[rising] = rising[::-1]
    return Edit(table, own, times, np.zeros(len(own), bool)).in_order()


def ties_reversed(table: AuditedTable) -> Edit:
    rows = np.empty(table.frame.n, np.int64)
    rows[table.order] = np.lexsort((-np.arange(table.frame.n), table.ticks, table.entity))
    return Edit.keeping(table, rows)
