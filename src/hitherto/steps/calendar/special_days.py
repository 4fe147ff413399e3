"""Special days, and the columns that `Holidays` and `Events` make of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hitherto.columns.blocks import MAX_DENSE_BYTES, Block, Dense
from hitherto.columns.fields import Field, Kind
from hitherto.columns.times import Times
from hitherto.errors import PlanError, did_you_mean, shorten
from hitherto.graph.literals import as_tuple
from hitherto.kernels.arrays import Array, Codes, Floats, Ints
from hitherto.kernels.calendar import look_round, unpack_bits
from hitherto.steps.calendar.local_time import Wall, extent, fill_by_wall, read_wall
from hitherto.steps.levels import level_names

GIVES = ("flag", "each", "until", "since", "workday")
_COUNTS = ("until", "since")


class Entry(NamedTuple):
    """A run of special days, counted from 1970-01-01 with both ends included."""

    first: int
    last: int
    # Its place among the columns of `each`, or -1.
    column: int


@dataclass(frozen=True)
class Columns:
    """What a step was asked to give."""

    gives: tuple[str, ...]
    # How many columns `each` has.
    named: int

    @property
    def width(self) -> int:
        return sum(self.named if give == "each" else 1 for give in self.gives)


class SpecialDays:
    """Entries cut into stretches of days on which the same ones hold.

    Args:
        entries: In any order; they may overlap.
        columns: What to describe.
        works: Whether each day is a working day, given also whether it is in an entry.
        known: The first and last day of which anything can be said.
        sight: The most days that `until` and `since` count; further off, they are missing.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        columns: Columns,
        works: Callable[[Ints, Array], Array],
        known: tuple[float, float] = (-math.inf, math.inf),
        sight: float = math.inf,
    ) -> None:
        self.columns, self.works, self.known, self.sight = columns, works, known, sight
        firsts, lasts, places = np.array(entries, np.int64).reshape(-1, 3).T
        self.edges = np.unique([firsts, lasts + 1])
        starts, stops = self.edges.searchsorted([firsts, lasts + 1], "right")
        # The last row is for entries with no column of their own.
        holds = np.zeros((columns.named + 1, len(self.edges) + 1), bool)
        for place, start, stop in zip(
            np.where(columns.named, places, -1), starts, stops, strict=True
        ):
            holds[place, start:stop] = True
        self.each = holds[:-1]
        self.flag: Array = np.any(holds, axis=0)
        # For each stretch, where the nearest special one starts, and where the latest ended.
        opens = np.where(self.flag, np.append(-np.inf, self.edges), np.inf)
        closes = np.where(self.flag, np.append(self.edges - 1, np.inf), -np.inf)
        self.next = np.minimum.accumulate(opens[::-1])[::-1]
        self.previous = np.maximum.accumulate(closes)

    def describe(self, days: Ints) -> Floats:
        """One row per column."""
        stretch = self.edges.searchsorted(days, "right")
        out = np.empty((self.columns.width, len(days)))
        place = 0
        for give in self.columns.gives:
            if give == "each":
                out[place : (place := place + len(self.each))] = self.each.take(stretch, axis=1)
                continue
            if give == "flag":
                out[place] = self.flag[stretch]
            elif give == "workday":
                out[place] = self.works(days, self.flag[stretch])
            else:
                gap = (
                    self.next[stretch] - days if give == "until" else days - self.previous[stretch]
                )
                out[place] = np.where(gap < self.sight, np.maximum(gap, 0), np.nan)
            place += 1
        if math.isfinite(self.known[0]):
            out[:, (days < self.known[0]) | (days > self.known[1])] = np.nan
        return out


def check_gives(give: object) -> tuple[str, ...]:
    gives = as_tuple(give, "thing to give=")
    for word in gives:
        if not isinstance(word, str) or word not in GIVES:
            raise PlanError(f"give= cannot be {shorten(repr(word))}. {did_you_mean(word, GIVES)}")
    return gives


def diary_fields(
    stem: str, gives: Sequence[str], titles: Sequence[str], named: bool
) -> list[Field]:
    """`holiday`, `holiday_easter`, `holiday_until` and so on. `name=` replaces the stem."""
    start = "" if named else f"{stem}_"
    fields = []
    for give in gives:
        if give == "each":
            words = level_names(Field(stem, Kind.TEXT), titles, GIVES)
            fields += [Field(start + word, Kind.FLAG) for word in words]
        else:
            name = stem if give == "flag" and not named else start + give
            fields.append(Field(name, Kind.INTEGER if give in _COUNTS else Kind.FLAG))
    return fields


def day_range(times: Times) -> range:
    """The local days from the first time's to the last's."""
    days = read_wall(extent(times), slice(None)).days.tolist()
    return range(min(days), max(days) + 1) if days else range(0)


def consult(
    times: Times,
    days: range,
    diaries: Sequence[SpecialDays | None],
    which: Codes | None,
    columns: Columns,
) -> Block:
    """Describe each row's day from `diaries[which[row]]`; missing where that is None."""
    # A clock change across midnight can put a later instant on an earlier day.
    first, length = days.start - 1, len(days) + 2

    def describe(special_days: SpecialDays | None, some: Ints) -> Floats:
        return (
            np.full((columns.width, len(some)), np.nan)
            if special_days is None
            else special_days.describe(some)
        )

    if len(diaries) * length < len(times):
        table = np.hstack(
            [describe(special_days, np.arange(first, first + length)) for special_days in diaries]
        )
        return Dense(_spread(table, first, length, times, which))
    out = _room(columns.width, len(times), np.float64)

    def write(wall: Wall) -> None:
        if which is None:
            out[:, wall.rows] = describe(diaries[0], wall.days)
            return
        for code, special_days in enumerate(diaries):
            own = np.flatnonzero(which[wall.rows] == code)
            out[:, wall.rows.start + own] = describe(special_days, wall.days[own])

    return Dense(fill_by_wall(times, out, write))


def _spread(table: Array, first: int, length: int, times: Times, which: Codes | None) -> Array:
    """Copy to each row its day's column of a table: `length` days from `first` for each diary."""
    flags = bool(((table == 0) | (table == 1)).all())
    kind = np.uint8 if flags else np.float64 if np.isnan(table).any() else np.int32
    out, table = _room(len(table), len(times), kind), table.astype(kind)
    if flags:  # Eight to a byte, they share one look-up.
        table = np.packbits(table, axis=0, bitorder="little")

    def write(wall: Wall) -> None:
        places = wall.days if which is None else which[wall.rows] * np.int64(length) + wall.days
        for place, source in enumerate(table):
            rows = out[8 * place : 8 * place + 8] if flags else out[place : place + 1]
            look_round(places, first, source, rows[0, wall.rows])
            if flags:
                unpack_bits(rows, wall.rows.start, wall.rows.stop)

    return fill_by_wall(times, out, write)


def _room(width: int, n: int, dtype: type[np.generic]) -> Array:
    if (size := width * n * np.dtype(dtype).itemsize) > MAX_DENSE_BYTES:
        raise PlanError(
            f"{width:,} columns of {n:,} rows would take {size / 2**30:,.0f} GiB. "
            "Use give='flag', or transform fewer rows at a time."
        )
    return np.empty((width, n), dtype)
