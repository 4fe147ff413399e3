"""Chooses training and test rows, so that nothing of the test is learned from."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hitherto.analysis.target import MAX_CLASSES
from hitherto.core.categories import as_categories, group_codes
from hitherto.core.columns import Column, is_missing
from hitherto.core.errors import ColumnError, PlanError, listing, shorten
from hitherto.core.literals import column_names
from hitherto.core.table import Table
from hitherto.core.timeline import Timeline, timeline_of
from hitherto.core.times import NO_TIME, ORDER_ONLY, Times
from hitherto.engine.graph import Graph
from hitherto.io.frames import Frame
from hitherto.io.series import from_polars
from hitherto.kernels.arrays import Array, Ints, Mask
from hitherto.plan import Plan

MAX_SPLITS = 1000
# One part in so many is tested by default.
_PARTS = 5
_LEAST_TRAINING_ROWS = 2


class Split(NamedTuple):
    """Rising row numbers."""

    train: Ints
    test: Ints


class Splits:
    """The splits of `evaluate`, for scikit-learn's `cv=`.

    >>> import polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": range(10), "sales": range(10)})
    >>> plan = ht.Plan([ht.Lag("sales", 3)], time="day", target="sales", horizon=3)
    >>> [(train.tolist(), test.tolist()) for train, test in ht.Splits(plan).split(days)]
    [([0, 1, 2, 3, 4, 5], [8, 9])]

    Day 8 is predicted on day 5, when the sales of days 6 and 7 are not known.

    Args:
        plan: Gives the time, entity, target and delays. It need not be fitted.
        test_from: As for `evaluate`.
        splits: As for `evaluate`.
        groups: As for `evaluate`.
        test_groups: As for `evaluate`.
        max_overlap: Says that the rows to split come from `plan.table(df, max_overlap)`, so that
            those whose windows may overlap a test row's are not trained on.
    """

    def __init__(
        self,
        plan: Plan,
        test_from: Any = None,
        splits: int = 1,
        groups: str | Sequence[str] | None = None,
        test_groups: Any = None,
        max_overlap: float | None = None,
    ) -> None:
        if not isinstance(plan, Plan):
            raise PlanError(f"Expected a Plan first, not {type(plan).__name__}.")
        if not _is_whole(splits) or not 1 <= splits <= MAX_SPLITS:
            raise PlanError(f"splits= counts from 1 to {MAX_SPLITS}, not {shorten(repr(splits))}.")
        self.plan, self.test_from, self.splits = plan, test_from, int(splits)
        self.groups, self.test_groups = column_names(groups, "groups"), test_groups
        self.max_overlap = max_overlap
        if self.groups and test_from is not None:
            raise PlanError("Split by time with test_from=, or by groups=, but not by both.")
        if test_groups is not None and (len(self.groups) != 1 or splits != 1):
            raise PlanError("test_groups= needs one column in groups=, and makes one split.")

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Each split's training and test row numbers. `X` holds the time, entity and groups."""
        if groups is not None:
            raise PlanError("Name the column of groups when making this: Splits(plan, groups=...).")
        frame, graph = Frame(X), self.plan.resolve()
        roles, target = graph.roles, graph.roles.target
        for name in (*roles.identifiers, *self.groups):
            frame.require(name)
        table, _ = frame.read([*roles.by, *self.groups], roles.time)
        if y is not None:
            frame.add(target := target or "y", y)
        labels = frame.column(target)[1] if target and frame.find(target) else np.zeros(frame.n)
        cutter = Cutter(self, graph, table, labels, ~is_missing(labels))
        return iter(cutter.splits(None if self.max_overlap is None else self._windows(cutter)))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.splits

    def _windows(self, cutter: "Cutter") -> tuple[Ints, Ints]:
        """In a thinned table, each window starts at least `1 - max_overlap` of one later."""
        share = self.max_overlap
        if not isinstance(share, Real) or not 0 <= share < 1:
            raise PlanError(f"max_overlap is a share from 0 to under 1, not {share!r}.")
        neighbours, timeline = math.ceil(round(1 / (1 - share), 9)) - 1, cutter.timeline
        firsts = timeline.offsets[timeline.groups_at(timeline.rank)]
        return np.maximum(timeline.rank - neighbours, firsts), timeline.rank


@dataclass(eq=False)
class Cutter:
    """Splits one table, of which only the `usable` rows may be trained on or tested."""

    how: Splits
    graph: Graph
    table: Table
    labels: Column
    usable: Mask

    @property
    def kind(self) -> str:
        """`"groups"`, `"time"`, `"order"` (each entity's rows as given) or `"random"`."""
        if self.how.groups:
            return "groups"
        if self.table.time is not None:
            return "time"
        in_order = self.graph.lookers or self.graph.roles.horizon or self.how.test_from is not None
        return "order" if in_order else "random"

    @cached_property
    def timeline(self) -> Timeline:
        return timeline_of(self.table, self.graph.roles.by)

    @cached_property
    def group_codes(self) -> Array:
        return group_codes([self.table.columns[name] for name in self.how.groups])[0]

    def splits(self, windows: tuple[Ints, Ints] | None = None) -> list[Split]:
        """`windows` are each row's first and last position on a timeline."""
        pairs: Iterator[tuple[Mask, Mask]]
        if self.kind == "groups":
            pairs = ((~held, held) for held in self._held_groups())
        elif self.kind == "random":
            pairs = ((~held, held) for held in self._held_at_random())
        else:
            pairs = self._in_order()
        splits = []
        for before, held in pairs:
            train, test = np.flatnonzero(before & self.usable), np.flatnonzero(held & self.usable)
            if windows is not None:
                train = _apart(train, test, *windows)
            if len(train) < _LEAST_TRAINING_ROWS or not len(test):
                raise self._too_few(f"{len(train)} to train on and {len(test)} to test")
            splits.append(Split(train, test))
        return splits

    def _in_order(self) -> Iterator[tuple[Mask, Mask]]:
        ticks = self._ticks()
        times = np.sort(ticks[self.usable & (ticks != NO_TIME)])
        firsts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
        count = self.how.splits
        if len(firsts) <= count:
            raise self._too_few(f"{len(firsts) if len(times) else 0} distinct times")
        if self.how.test_from is None:
            start = int(firsts.searchsorted(len(times) - max(len(times) // _PARTS, 1), "right")) - 1
            start = min(max(start, 1), len(firsts) - count)
        else:
            start = int(times[firsts].searchsorted(self._first_tick()))
            if not 0 < start <= len(firsts) - count:
                span = (self.table.time or Times(times, ORDER_ONLY)).like(times)
                side = "no rows to train on" if not start else "too few rows to test"
                raise ColumnError(
                    f"test_from={self.how.test_from!r} leaves {side}: those with a target run "
                    f"from {span.spell(0)} to {span.spell(len(times) - 1)}. Choose one in between."
                )
        edges = times[firsts[start + np.arange(count) * (len(firsts) - start) // count]]
        for low, high in pairwise([*edges, times[-1] + 1]):
            held = (ticks >= low) & (ticks < high)
            yield self._known(ticks, low, held), held

    def _ticks(self) -> Ints:
        """The time; or else a row's number in its entity, or how far through it the row is."""
        if self.table.time is not None:
            return self.table.time.ticks
        timeline = self.timeline
        entities = timeline.groups_at(timeline.rank)
        numbers: Ints = timeline.rank - timeline.offsets[entities]
        if self.how.test_from is not None:
            return numbers
        sizes = np.diff(timeline.offsets)
        return np.asarray(numbers * sizes.max(initial=1) // sizes[entities])

    def _known(self, ticks: Ints, start: int, held: Mask) -> Mask:
        """The rows whose labels are known when the first of `held` is predicted."""
        roles, time = self.graph.roles, self.table.time
        span = roles.horizon if roles.target is None else roles.delay_of(roles.target).longest
        known: Mask = (ticks < start) & (ticks != NO_TIME)
        if span.is_clock:
            if time is None or time.unit == ORDER_ONLY:
                raise PlanError(
                    f"The target is known {span} later, which is clock time. "
                    "Name a date column in time=, or count the delay in rows."
                )
            known &= ticks <= time.like(ticks[held & self.usable]).back(span).ticks.min()
        elif span.rows > 1:
            rank, offsets = self.timeline.rank, self.timeline.offsets
            entities = self.timeline.groups_at(rank[known])
            ends = offsets[:-1] + np.bincount(entities, minlength=len(offsets) - 1)
            known[known] = rank[known] <= ends[entities] - span.rows
        return known

    def _first_tick(self) -> int:
        time, given = self.table.time, self.how.test_from
        if time is None or time.unit == ORDER_ONLY:
            if not _is_whole(given) or abs(given) >= 2**63:
                raise PlanError(
                    "This plan's rows are counted, not timed, so test_from= takes a whole number, "
                    f"not {shorten(repr(given))}."
                )
            return int(given)
        return _tick_of(given, time)

    def _held_groups(self) -> Iterator[Mask]:
        if self.how.test_groups is not None:
            yield self._named_groups()
            return
        codes, count = self.group_codes, self.how.splits
        found, firsts = np.unique(codes[self.usable], return_index=True)
        if len(found) < max(count, 2):
            raise self._too_few(f"{len(found)} group{'s' * (len(found) != 1)}")
        shuffled = np.random.default_rng(0).permutation(found[firsts.argsort()])
        for part in range(count):
            yield np.isin(codes, shuffled[part :: count if count > 1 else _PARTS])

    def _named_groups(self) -> Mask:
        name, given = self.how.groups[0], self.how.test_groups
        found = as_categories(self.table.columns[name])
        places = {_spelled(level): place for place, level in enumerate(found.levels)}
        held = np.zeros(self.table.n, bool)
        for group in [given] if isinstance(given, str | Real) else given:
            rows = found.codes == places.get(_spelled(group), -2)
            if not rows.any():
                raise ColumnError(
                    f"test_groups= names {shorten(repr(group))}, which {name!r} never holds. "
                    f"Choose from {listing(found.levels)}."
                )
            held |= rows
        return held

    def _held_at_random(self) -> Iterator[Mask]:
        rows, count = (
            np.random.default_rng(0).permutation(np.flatnonzero(self.usable)),
            self.how.splits,
        )
        if len((found := as_categories(self.labels)).levels) <= MAX_CLASSES:
            rows = rows[found.codes[rows].argsort(kind="stable")]  # Each class gives its share.
        step = count if count > 1 else _PARTS
        for part in range(count):
            held = np.zeros(self.table.n, bool)
            held[rows[step - 1 - part :: step]] = True
            yield held

    def _too_few(self, found: str) -> ColumnError:
        return ColumnError(
            f"Too few rows to split: the {np.count_nonzero(self.usable):,} that can be scored "
            f"give {found}. Use more rows, fewer splits, or a shorter horizon or window."
        )


def _apart(train: Ints, test: Ints, firsts: Ints, lasts: Ints) -> Ints:
    """The training rows whose windows share no position with a test row's. -1 is no window."""
    test, size = test[lasts[test] >= 0], lasts.max() + 2
    edges = np.bincount(firsts[test], minlength=size) - np.bincount(lasts[test] + 1, minlength=size)
    covered = np.append(0, (edges.cumsum() > 0).cumsum())
    clear: Mask = (lasts[train] < 0) | (covered[lasts[train] + 1] == covered[firsts[train]])
    return train[clear]


def _tick_of(given: object, time: Times) -> int:
    """A time with no zone is read on the column's wall clock."""
    moment = given.astype("M8[us]").item() if isinstance(given, np.datetime64) else given
    try:
        moment = dt.datetime.fromisoformat(str(moment) if not _is_whole(moment) else "")
    except ValueError:
        raise PlanError(
            f"test_from= takes a time, such as '2024-07-01', not {shorten(repr(given))}."
        ) from None
    if moment.tzinfo is not None and time.zone is None:
        raise PlanError(f"test_from={given!r} has a time zone, but the plan's time has none.")
    naive = moment if moment.tzinfo is None else moment.astimezone(dt.UTC).replace(tzinfo=None)
    column = from_polars("test_from", pl.Series([naive]))[1]
    assert isinstance(column, Times)
    wall = instant = column.in_unit(time.unit).ticks
    for _ in range(2 * (moment.tzinfo is None)):  # The second pass allows for a clock change.
        instant = instant - (time.like(instant).local() - wall)
    return int(instant[0])


def _spelled(group: object) -> str:
    """So that 13, 13.0 and the "13" of a command line name one group."""
    return str(int(group) if isinstance(group, float) and group.is_integer() else group)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
