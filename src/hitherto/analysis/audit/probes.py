"""The tables under audit, the moments at which they are probed, and what each cannot know."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hitherto.analysis.audit.edits import Edit
from hitherto.analysis.audit.outputs import Output, is_absent
from hitherto.analysis.audit.sources import AuditedSources
from hitherto.analysis.audit.tables import AuditedTable
from hitherto.columns.times import NO_TIME, ORDER_ONLY, Times
from hitherto.engine.rows import Rows
from hitherto.engine.settling import settled
from hitherto.errors import ColumnError, PlanError, count_of
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Array, Ints, Mask
from hitherto.time.grid import grid_on
from hitherto.time.shifts import back, moved

_SPREAD_MOMENTS = 3
_AIMED_MOMENTS = 6

# A source's name, or None for the table of the rows that get features.
Which = str | None


@dataclass(frozen=True)
class Moment:
    """A time in the table, and the rows of each table that a prediction for it cannot know."""

    tick: int
    later: Mapping[Which, Mask]
    # Earlier rows within the horizon, or within a source's delay.
    recent: Mapping[Which, Mask]
    tied: Mask
    # Those of the tied rows whose other columns the horizon hides.
    own: Mask


class Copy(NamedTuple):
    """What the function is given in one call."""

    tables: Mapping[Which, Any]
    # How the rows that get features differ from the original ones.
    edit: Edit


class Subject:
    """A source's columns go by their full names."""

    def __init__(self, frame: Frame, roles: Roles, others: Mapping[str, Frame]) -> None:
        self.frame, self.roles = frame, roles
        read, schema = frame.read(roles.by, roles.time, grid=roles.grid)
        if not roles.grid.is_settled:
            settled(schema, roles.by, Rows(read), None)
        self.time = read.time or Times(np.arange(frame.n), ORDER_ONLY)
        if roles.horizon.is_clock and self.time.unit == ORDER_ONLY:
            raise PlanError(
                f"The horizon '{roles.horizon}' is clock time, but time= names no date or "
                "datetime column. Name one, or count the horizon in rows."
            )
        self.table = table = AuditedTable(frame, self.time, roles.time, roles.by, roles.id)
        self.sources = AuditedSources(frame, roles, others)
        self.tables: dict[Which, AuditedTable] = {None: table}
        self.tables.update(self.sources.tables.items())
        self.ticks = table.ticks
        self.times = np.unique(self.ticks[self.ticks != NO_TIME])
        if len(self.times) < (1 if self.sources.tables else 2):
            raise ColumnError(
                f"The table has {count_of(len(self.times), 'distinct time')}, so "
                "nothing in it comes later than anything else. Pass rows of several times."
            )
        # The table of each column that holds values, and its name there.
        self.columns: dict[str, tuple[Which, str]] = {
            name if which is None else f"{which}.{name}": (which, name)
            for which, each in self.tables.items()
            for name in each.ranks
        }
        # Those of the table's own columns that are not known in advance, the target first.
        self.unknown = [
            name
            for name in sorted(table.ranks, key=lambda name: name != roles.target)
            if name == roles.target or not (name in roles.known or table.is_static(name))
        ]
        self.are_events = bool(roles.time) and not grid_on(self.time).is_series
        self.whole = Edit.keeping(table, np.arange(frame.n))

    def has_gaps(self) -> bool:
        """Of a series: whether any entity skips a step."""
        table = self.table
        times = self.time.like(self.time.ticks[table.order])
        skips = moved(times, 1).coarse()[:-1] != times.coarse()[1:]
        return bool((skips & table.same_entity & (times.ticks[:-1] != NO_TIME)).any())

    def moments(self, output: Output) -> list[Moment]:
        """A few spread over the table, and others where leaks hide: at gaps and rare values."""
        spread = np.linspace(0.3, 0.85, _SPREAD_MOMENTS) * (len(self.times) - 1)
        # The last time has nothing after it, but in a source.
        times = self.times if self.sources.tables else self.times[:-1]
        # Unevenly, so that they do not all fall at the end of a day or a week.
        places = (spread.astype(int) + np.arange(_SPREAD_MOMENTS)).clip(0, len(times) - 1)
        chosen = dict.fromkeys(times[[*places, 0]].tolist())
        most = len(chosen) + _AIMED_MOMENTS
        for ticks in self._telling_times(output):
            ticks = ticks[(ticks != NO_TIME) & (ticks <= times[-1])]
            if len(ticks) and not np.isin(list(chosen), ticks).any():
                chosen[int(ticks[len(ticks) // 2])] = None
            if len(chosen) == most:
                break
        return list(map(self._moment, chosen))

    def altered(self, changes: Mapping[str, Mask] = {}, style: str = "low") -> Copy:
        """With other values at some rows of some columns."""
        tables: dict[Which, Any] = {}
        for which, table in self.tables.items():
            own = {self.columns[c][1]: r for c, r in changes.items() if self.columns[c][0] == which}
            tables[which] = table.altered(own, style, None if which else self.roles.target)
        for name, frame in self.sources.frames.items():
            if name not in tables:
                tables[name] = frame.data.copy() if frame.is_pandas else frame.data
        return Copy(tables, self.whole)

    def edited(self, edits: Mapping[Which, Edit]) -> Copy:
        """With other rows in some tables."""
        tables = {**self.altered().tables, **{which: edit.data() for which, edit in edits.items()}}
        return Copy(tables, edits.get(None, self.whole))

    def spell(self, tick: int) -> str:
        row = int((self.ticks == tick).argmax())
        return self.time.spell(row) if self.roles.time else f"row {row}"

    def _telling_times(self, output: Output) -> Iterator[Ints]:
        yield from (self.ticks[self.table.ranks[name] < 0] for name in self.unknown)
        ticks = self.ticks if output.ticks is None else output.ticks
        if len(ticks) == output.n:
            yield from sorted(_unusual_times(output.columns.values(), ticks), key=len)[:50]

    def _moment(self, tick: int) -> Moment:
        table, ticks, horizon = self.table, self.ticks, self.roles.horizon
        tied = ticks == tick
        hidden, now = np.zeros(len(ticks), bool), self.time.like(self.time.ticks[[tied.argmax()]])
        if horizon.is_clock:
            hidden = (ticks > back(now, horizon).coarse()[0]) & (ticks <= tick)
        elif horizon.rows:
            entity, at = table.entity[table.order], tied[table.order]
            lasts = np.flatnonzero(at & ~np.append(at[1:] & table.same_entity, False))
            for last in lasts.tolist():
                rows = np.arange(max(last + 1 - horizon.rows, 0), last + 1)
                hidden[table.order[rows[entity[rows] == entity[last]]]] = True
            hidden &= ticks != NO_TIME
        later: dict[Which, Mask] = {None: ticks > tick}
        recent: dict[Which, Mask] = {None: hidden & ~tied}
        for name in self.sources.tables:
            later[name], recent[name] = self.sources.hidden(name, now)
        return Moment(tick, later, recent, tied, hidden & tied)


def _unusual_times(columns: Iterable[Array], ticks: Ints) -> Iterator[Ints]:
    """For each feature that is mostly missing or mostly one value, the times when it is not."""
    for values in columns:
        absent = is_absent(values)
        for usual in (absent, values == np.sort(values)[len(values) // 2]):
            if 0.5 < usual.mean() < 1:
                yield ticks[~usual & ~absent]
