"""Copies of a table in which only what was unknown at some moment differs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from hitherto.analysis.audit.outputs import Output, comparable, is_absent, row_hashes
from hitherto.analysis.given import take_rows
from hitherto.columns.times import NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError, PlanError, count_of
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Array, Ints, Mask
from hitherto.time.shifts import back

_SPREAD_MOMENTS = 3
_AIMED_MOMENTS = 6


@dataclass(frozen=True)
class Moment:
    """A time in the table, and the rows that a prediction for it cannot know."""

    tick: int
    later: Mask
    # Earlier rows within the horizon.
    recent: Mask
    tied: Mask
    # Those of the tied rows whose other columns the horizon hides.
    own: Mask


class Subject:
    """The table under audit. New values come from a column's own, so that they stay valid."""

    def __init__(self, frame: Frame, roles: Roles) -> None:
        self.frame, self.roles = frame, roles
        self.time = frame.read([], roles.time)[0].time or Times(np.arange(frame.n), ORDER_ONLY)
        if roles.horizon.is_clock and self.time.unit == ORDER_ONLY:
            raise PlanError(
                f"The horizon '{roles.horizon}' is clock time, but time= names no date or "
                "datetime column. Name one, or count the horizon in rows."
            )
        self.ticks = self.time.coarse()
        self.times = np.unique(self.ticks[self.ticks != NO_TIME])
        if len(self.times) < 2:
            raise ColumnError(
                f"The table has {count_of(len(self.times), 'distinct time')}, so "
                "nothing in it comes later than anything else. Pass rows of several times."
            )
        keys = [comparable(frame, name) for name in roles.by]
        self.entity = row_hashes(keys) if keys else np.zeros(frame.n, np.int64)
        self.order = np.lexsort((self.ticks, self.entity))
        self._same_entity = np.diff(self.entity[self.order]) == 0
        self.has_ties = bool((self._same_entity & (np.diff(self.ticks[self.order]) == 0)).any())
        names = [name for name in map(str, frame.data.columns) if name not in roles.identifiers]
        # Each value's rank among the column's distinct ones, or -1 where it is missing.
        self.ranks = {name: _ranks(comparable(frame, name)) for name in names}
        self.unknown = [
            name
            for name in sorted(names, key=lambda name: name != roles.target)
            if name == roles.target or not (name in roles.known or self._is_static(name))
        ]

    def moments(self, output: Output) -> list[Moment]:
        """A few spread over the table, and others where leaks hide: at gaps and rare values."""
        spread = np.linspace(0.3, 0.85, _SPREAD_MOMENTS) * (len(self.times) - 1)
        # Unevenly, so that they do not all fall at the end of a day or a week.
        places = (spread.astype(int) + np.arange(_SPREAD_MOMENTS)).clip(0, len(self.times) - 2)
        chosen = dict.fromkeys(self.times[[*places, 0]].tolist())
        most = len(chosen) + _AIMED_MOMENTS
        for ticks in self._telling_times(output):
            ticks = ticks[(ticks != NO_TIME) & (ticks < self.times[-1])]
            if len(ticks) and not np.isin(list(chosen), ticks).any():
                chosen[int(ticks[len(ticks) // 2])] = None
            if len(chosen) == most:
                break
        return list(map(self._moment, chosen))

    def altered(self, changes: Mapping[str, Mask], style: str) -> Any:
        """A copy with other values at some rows: `"low"`, `"high"` or `"missing"` ones."""
        data = take_rows(self.frame, np.arange(self.frame.n))
        for name, rows in changes.items():
            series = self.frame.series(name)
            donors = np.arange(self.frame.n)
            donors[rows] = -1 if style == "missing" else self._donors(name, rows, style)
            if self.frame.is_pandas:
                data[series.name] = series.array.take(donors, allow_fill=True)
            else:
                data = data.with_columns(series.gather(pl.Series(donors).replace(-1, None)))
        return data

    def with_ties_reversed(self) -> Ints:
        rows = np.empty(self.frame.n, np.int64)
        rows[self.order] = np.lexsort((-np.arange(self.frame.n), self.ticks, self.entity))
        return rows

    @cached_property
    def usual_orders(self) -> list[Ints]:
        """The orders in which a function may return its rows: as given, or sorted."""
        keys = pl.DataFrame({"time": self.ticks})
        for place, name in enumerate(self.roles.by):
            values = self.frame.series(name)
            is_text = self.frame.column(name)[0].sort == "text"
            plain = list(map(str, values.to_list())) if is_text else comparable(self.frame, name)
            keys = keys.with_columns(pl.Series(f"by{place}", plain))
        by = keys.columns[1:]
        _, firsts, codes = np.unique(self.entity, return_index=True, return_inverse=True)
        keys = keys.with_columns(met=firsts[codes]).with_row_index()
        sorts = [["index"], [*by, "time"], ["time"], ["time", *by], ["met", "time"]]
        orders = [keys.sort(names, maintain_order=True)["index"].to_numpy() for names in sorts]
        orders += [order[::-1] for order in orders[1:3]]
        return [order.astype(np.int64) for order in {o.tobytes(): o for o in orders}.values()]

    def spell(self, tick: int) -> str:
        row = int((self.ticks == tick).argmax())
        return self.time.spell(row) if self.roles.time else f"row {row}"

    def _is_static(self, name: str) -> bool:
        ranks, same = self.ranks[name][self.order], self._same_entity
        return bool(same.mean() >= 0.5 and not np.diff(ranks)[same].any())

    def _telling_times(self, output: Output) -> Iterator[Ints]:
        yield from (self.ticks[self.ranks[name] < 0] for name in self.unknown)
        ticks = self.ticks if output.ticks is None else output.ticks
        if len(ticks) == output.n:
            yield from sorted(_unusual_times(output.columns.values(), ticks), key=len)[:50]

    def _moment(self, tick: int) -> Moment:
        ticks, horizon = self.ticks, self.roles.horizon
        tied = ticks == tick
        hidden = np.zeros(len(ticks), bool)
        if horizon.is_clock:
            start = back(self.time.like(self.time.ticks[tied][:1]), horizon)
            hidden = (ticks > start.coarse()[0]) & (ticks <= tick)
        elif horizon.rows:
            entity, at = self.entity[self.order], tied[self.order]
            lasts = np.flatnonzero(at & ~np.append(at[1:] & self._same_entity, False))
            for last in lasts.tolist():
                rows = np.arange(max(last + 1 - horizon.rows, 0), last + 1)
                hidden[self.order[rows[entity[rows] == entity[last]]]] = True
            hidden &= ticks != NO_TIME
        return Moment(tick, ticks > tick, hidden & ~tied, tied, hidden & tied)

    def _donors(self, name: str, rows: Mask, style: str) -> Ints:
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
        if name != self.roles.target and (np.diff(ranks[self.order])[self._same_entity] > 0).all():
            # The function may sort by a counter, so later rows must stay later.
            drawn = np.full(len(own), count - 1)
        # Among values that are low, the missing stay so: some functions drop those rows.
        return np.where((own < 0) & (style == "low"), np.flatnonzero(rows), holders[drawn])


def _ranks(values: Array) -> Ints:
    present = ~is_absent(values)
    ranks = np.full(len(values), -1)
    ranks[present] = np.unique(values[present], return_inverse=True)[1]
    return ranks


def _unusual_times(columns: Iterable[Array], ticks: Ints) -> Iterator[Ints]:
    """For each feature that is mostly missing or mostly one value, the times when it is not."""
    for values in columns:
        absent = is_absent(values)
        for usual in (absent, values == np.sort(values)[len(values) // 2]):
            if 0.5 < usual.mean() < 1:
                yield ticks[~usual & ~absent]
