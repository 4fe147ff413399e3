"""Special days, and the columns that `Holidays` and `Events` make of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitherto.columns.blocks import MAX_DENSE_BYTES, Block, Dense
from hitherto.columns.columns import Categories
from hitherto.columns.fields import Field, Kind
from hitherto.columns.times import Times
from hitherto.errors import PlanError, did_you_mean, shorten
from hitherto.graph.binding import Context
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Input
from hitherto.kernels.arrays import Array, Codes, Floats, Ints
from hitherto.kernels.calendar import look_round, unpack_bits
from hitherto.steps.calendar.local_time import (
    LocalTimes,
    extent,
    fill_by_local_time,
    read_local_times,
)
from hitherto.steps.calendar.periods import ONE_DAY, Period, period_of
from hitherto.steps.levels import level_names

GIVES = ("flag", "each", "count", "name", "until", "since", "workday")
# Those that describe all the days of a row, not the day that it is stamped on.
_OF_PERIOD = GIVES[:4]
_DISTANCES = ("until", "since")
# An entry with one of these names has its column renamed. Saved plans hold those names.
_TAKEN = ("flag", "each", "until", "since", "workday")


class Entry(NamedTuple):
    """A run of special days, counted from 1970-01-01 with both ends included."""

    first: int
    last: int
    # The place of its name among the titles; after the last if it is none of them.
    column: int


@dataclass(frozen=True)
class Outputs:
    """The columns that a `Holidays` or an `Events` step was asked to give."""

    gives: tuple[str, ...]
    # The names that `each` has a column for, and that `name` has a level for.
    titles: tuple[str, ...]
    period: Period = ONE_DAY
    # A last level of `name`, if some entries have none of the titles.
    other: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        gives: tuple[str, ...],
        titles: Sequence[str],
        context: Context,
        of: Input | None,
        other: tuple[str, ...] = (),
    ) -> "Outputs":
        covers = of is None and not set(gives).isdisjoint(_OF_PERIOD)
        return cls(gives, tuple(titles), period_of(context.grid) if covers else ONE_DAY, other)

    @cached_property
    def named(self) -> int:
        """How many columns `each` has."""
        return len(self.titles) * ("each" in self.gives)

    @cached_property
    def width(self) -> int:
        return sum(self.named if give == "each" else 1 for give in self.gives)

    def blocks(self, values: Array) -> list[Block]:
        """The described values, with those of `name` as a category."""
        if "name" not in self.gives:
            return [Dense(values)]
        at = Outputs(self.gives[: self.gives.index("name")], self.titles).width
        codes = np.nan_to_num(values[at], nan=-1).astype(np.int32)
        pieces: list[Block] = [Dense(values[:at]), Categories(codes, self.titles + self.other)]
        return [*pieces[not at :], *[Dense(values[at + 1 :])] * (at + 1 < len(values))]


class SpecialDays:
    """Entries cut into stretches of days on which the same ones hold.

    Args:
        entries: In any order; they may overlap.
        columns: What to describe.
        works: Whether each day is a working day, given also whether it is in an entry.
        known: The first and last day of which anything can be said.
        sight: The most days that `until` and `since` count; further off, they are missing.
        per_day: Above 1, entries and rows count in such parts of a day, not in whole days.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        columns: Outputs,
        works: Callable[[Ints, Array], Array],
        known: tuple[float, float] = (-math.inf, math.inf),
        sight: float = math.inf,
        per_day: int = 1,
    ) -> None:
        self.columns, self.works, self.known, self.sight = columns, works, known, sight
        self.per_day = per_day
        firsts, lasts, places = np.array(entries, np.int64).reshape(-1, 3).T
        self.edges = np.unique([firsts, lasts + 1])
        starts, stops = self.edges.searchsorted([firsts, lasts + 1], "right")
        # The last row is for entries with no column of their own.
        holds = np.zeros((columns.named + 1, len(self.edges) + 1), bool)
        for place, start, stop in zip(places.clip(0, columns.named), starts, stops, strict=True):
            holds[place, start:stop] = True
        self.each = holds[:-1]
        self.flag: Array = np.any(holds, axis=0)
        if "name" in columns.gives:
            # Of several names on one day, the first.
            self.names = np.full(len(self.flag), np.nan)
            for at in np.argsort(-places, kind="stable"):
                self.names[starts[at] : stops[at]] = places[at]
        # For each stretch, where the nearest special one starts, and where the latest ended.
        opens = np.where(self.flag, np.append(-np.inf, self.edges), np.inf)
        closes = np.where(self.flag, np.append(self.edges - 1, np.inf), -np.inf)
        self.next = np.minimum.accumulate(opens[::-1])[::-1]
        self.previous = np.maximum.accumulate(closes)

    def describe(self, days: Ints) -> Floats:
        """One row per column, for rows that are stamped on these days."""
        own = self.edges.searchsorted(days, "right")
        first, last, start, end = days, days, own, own
        if self.columns.period != ONE_DAY:
            first, last = self.columns.period.days(days)
            start, end = self.edges.searchsorted([first, last], "right")
        out = np.empty((self.columns.width, len(days)))
        place = 0
        for give in self.columns.gives:
            if give == "each":
                out[place : (place := place + len(self.each))] = _any(self.each, start, end)
                continue
            if give == "flag":
                out[place] = _any(self.flag, start, end)
            elif give == "count":
                out[place] = self._days_before(last + 1) - self._days_before(first)
            elif give == "name":
                special = np.append(np.flatnonzero(self.flag), len(self.flag))
                soonest = special[special.searchsorted(start)]
                out[place] = np.where(soonest <= end, self.names.take(soonest, mode="clip"), np.nan)
            elif give == "workday":
                out[place] = self.works(days // self.per_day, self.flag[own])
            else:
                gap = self.next[own] - days if give == "until" else days - self.previous[own]
                # A part of a day is counted from the end of an event, not from its last part.
                gap -= give == "since" and self.per_day > 1
                out[place] = np.where(gap < self.sight, np.maximum(gap, 0) / self.per_day, np.nan)
            place += 1
        if math.isfinite(self.known[0]):
            out[:, (first < self.known[0]) | (last > self.known[1])] = np.nan
        return out

    def _days_before(self, days: Ints) -> Ints:
        """How many special days precede each day."""
        openings = np.append(0, self.edges)
        totals = np.append(0, (np.diff(openings) * self.flag[:-1]).cumsum())
        at = self.edges.searchsorted(days, "right")
        counts: Ints = totals[at] + (days - openings[at]) * self.flag[at]
        return counts


def _any(holds: Array, start: Ints, end: Ints) -> Array:
    """Whether each row of `holds` is true in any of the stretches from `start` to `end`."""
    found: Array = holds.take(start, axis=-1)
    if start is end:
        return found
    totals = holds.cumsum(axis=-1, dtype=np.int32)
    found |= totals.take(end, axis=-1) > totals.take(start, axis=-1)
    return found


def check_gives(give: object) -> tuple[str, ...]:
    gives = as_tuple(give, "thing to give=")
    for word in gives:
        if not isinstance(word, str) or word not in GIVES:
            raise PlanError(f"give= cannot be {shorten(repr(word))}. {did_you_mean(word, GIVES)}")
    return gives


def special_fields(stem: str, columns: Outputs, named: bool, timed: bool = False) -> list[Field]:
    """`holiday`, `holiday_easter`, `holiday_until` and so on. `name=` replaces the stem.

    With `timed`, distances are fractions of days.
    """
    start = "" if named else f"{stem}_"
    fields = []
    for give in columns.gives:
        if give == "each":
            words = level_names(Field(stem, Kind.TEXT), columns.titles, (*_TAKEN, *columns.gives))
            fields += [Field(start + word, Kind.FLAG) for word in words]
        elif give == "name":
            fields.append(Field(start + give, Kind.CATEGORY, columns.titles + columns.other))
        elif give in _DISTANCES:
            fields.append(Field(start + give, Kind.REAL if timed else Kind.INTEGER))
        else:
            name = stem if give == "flag" and not named else start + give
            fields.append(Field(name, Kind.INTEGER if give == "count" else Kind.FLAG))
    return fields


def day_range(times: Times) -> range:
    """The local days from the first time's to the last's."""
    days = read_local_times(extent(times), slice(None)).days.tolist()
    return range(min(days), max(days) + 1) if days else range(0)


def consult(
    times: Times,
    days: range,
    calendars: Sequence[SpecialDays | None],
    which: Codes | None,
    columns: Outputs,
) -> list[Block]:
    """Describe each row's day from `calendars[which[row]]`; missing where that is None."""
    # A clock change across midnight can put a later instant on an earlier day.
    first, length = days.start - 1, len(days) + 2

    def describe(special_days: SpecialDays | None, some: Ints) -> Floats:
        return (
            np.full((columns.width, len(some)), np.nan)
            if special_days is None
            else special_days.describe(some)
        )

    if len(calendars) * length < len(times):
        table = np.hstack(
            [describe(special_days, np.arange(first, first + length)) for special_days in calendars]
        )
        return columns.blocks(_spread(table, first, length, times, which))
    out = _allocate(columns.width, len(times), np.float64)

    def write(local_times: LocalTimes) -> None:
        if which is None:
            out[:, local_times.rows] = describe(calendars[0], local_times.days)
            return
        for code, special_days in enumerate(calendars):
            own = np.flatnonzero(which[local_times.rows] == code)
            out[:, local_times.rows.start + own] = describe(special_days, local_times.days[own])

    return columns.blocks(fill_by_local_time(times, out, write))


def consult_moments(times: Times, calendar: SpecialDays, columns: Outputs) -> list[Block]:
    """Describe each row's moment on the wall clock, for entries in microseconds."""
    out = _allocate(columns.width, len(times), np.float64)

    def write(local_times: LocalTimes) -> None:
        local = times.like(times.ticks[local_times.rows]).local()
        out[:, local_times.rows] = calendar.describe(times.like(local).coarse().clip(-(2**62)))

    return columns.blocks(fill_by_local_time(times, out, write))


def _spread(table: Array, first: int, length: int, times: Times, which: Codes | None) -> Array:
    """Copy to each row its day's column of a table: `length` days from `first` a calendar."""
    flags = bool(((table == 0) | (table == 1)).all())
    kind = np.uint8 if flags else np.float64 if np.isnan(table).any() else np.int32
    out, table = _allocate(len(table), len(times), kind), table.astype(kind)
    if flags:  # Eight to a byte, they share one look-up.
        table = np.packbits(table, axis=0, bitorder="little")

    def write(local_times: LocalTimes) -> None:
        places = (
            local_times.days
            if which is None
            else which[local_times.rows] * np.int64(length) + local_times.days
        )
        for place, source in enumerate(table):
            rows = out[8 * place : 8 * place + 8] if flags else out[place : place + 1]
            look_round(places, first, source, rows[0, local_times.rows])
            if flags:
                unpack_bits(rows, local_times.rows.start, local_times.rows.stop)

    return fill_by_local_time(times, out, write)


def _allocate(width: int, n: int, dtype: type[np.generic]) -> Array:
    if (size := width * n * np.dtype(dtype).itemsize) > MAX_DENSE_BYTES:
        raise PlanError(
            f"{width:,} columns of {n:,} rows would take {size / 2**30:,.0f} GiB. "
            "Use give='flag', or transform fewer rows at a time."
        )
    return np.empty((width, n), dtype)
