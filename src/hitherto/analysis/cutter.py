"""Chooses training and test rows, so that nothing of the test is learned from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from hitherto.analysis.arrivals import arrived
from hitherto.analysis.computed_target import ComputedTarget, is_never_known
from hitherto.analysis.target import MAX_CLASSES
from hitherto.analysis.typed import rows_of_groups, tick_of
from hitherto.columns.categories import as_categories, group_codes
from hitherto.columns.columns import Column
from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError, PlanError, count_of
from hitherto.graph.graph import Graph
from hitherto.kernels.arrays import Array, Ints, Mask
from hitherto.time.delay import Delay
from hitherto.time.shifts import back
from hitherto.time.spans import Span
from hitherto.time.timeline import Timeline, timeline_of

# One part in so many is tested by default.
_PARTS = 5
_LEAST_TRAINING_ROWS = 2


class Split(NamedTuple):
    """The row numbers to train on and to test, each in rising order."""

    train: Ints
    test: Ints


class SplitOptions(Protocol):
    """The arguments of `Splits` that say which rows to test."""

    test_from: Any
    splits: int
    groups: tuple[str, ...]
    test_groups: Any
    max_overlap: float | None


@dataclass(eq=False)
class Cutter:
    """Splits one table, of which only the `usable` rows may be trained on or tested."""

    how: SplitOptions
    graph: Graph
    table: Table
    labels: Column
    usable: Mask
    # Needed only if the label is `open_ended`.
    computed: ComputedTarget | None = None

    @property
    def kind(self) -> str:
        """`"groups"`, `"time"`, `"order"` (each entity's rows as given) or `"random"`."""
        if self.how.groups:
            return "groups"
        if self.table.time is not None:
            return "time"
        asked = self.how.test_from is not None or self.how.max_overlap is not None
        return "order" if asked or self.graph.history_nodes or self._waits else "random"

    @cached_property
    def timeline(self) -> Timeline:
        return timeline_of(self.table, self.graph.roles.by)

    @cached_property
    def group_codes(self) -> Array:
        return group_codes([self.table.columns[name] for name in self.how.groups])[0]

    def first_time(self, rows: Ints) -> Times:
        assert self.table.time is not None
        return self.table.time.like(self.table.time.ticks[rows].min(keepdims=True))

    @property
    def _waits(self) -> list[Span]:
        """How long after its time a label is known, at the soonest."""
        roles = self.graph.roles
        if roles.target is None:
            return list(filter(None, [roles.horizon]))
        delay = roles.delay_of(roles.target)
        if delay.never and self.graph.tables and not roles.horizon.rows:
            # Its rows may be a source's. The label's `closings` wait for those.
            return delay.clock_spans
        return list(delay.spans)

    def splits(self, windows: tuple[Ints, Ints] | None = None) -> list[Split]:
        """`windows` are each row's first and last position on a timeline."""
        self._require_a_wait()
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
            first = tick_of(self.how.test_from, self.table.time, "test_from=")
            start = int(times[firsts].searchsorted(first))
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

    def _require_a_wait(self) -> None:
        roles = self.graph.roles
        is_safe = self.kind == "groups" or (self.kind == "random" and not roles.by)
        if not is_safe and is_never_known(self.graph):
            by = roles.arguments()["by"] or "<a column>"
            raise PlanError(
                f"The target {roles.target!r} is never at hand when predicting, so an entity's "
                "earlier labels cannot be trained on to test its later ones. Hold out whole "
                f"entities with groups={by!r}, or say in delay= when a label becomes known."
            )

    def _known(self, ticks: Ints, start: int, held: Mask) -> Mask:
        """The rows whose labels are known when the first of `held` is predicted."""
        before, test = (ticks < start) & (ticks != NO_TIME), np.flatnonzero(held & self.usable)
        known = self._older_by(self._waits, before, test)
        if self.computed is None:
            return known
        roles = self.graph.roles
        further = roles.delays.get(roles.target or "", Span())
        for source, delay, lasts in self.computed.closings:
            spans = [span + further for span in delay.spans or [Span()]]
            if source is None:
                there = self._older_by([*spans, roles.horizon + further], before, test)
            elif self.table.time is None:
                continue
            else:
                late = Delay(frozenset(filter(None, spans)))
                there = arrived(self.computed.sources, source, late, self.first_time(test))
            known &= np.append(there, False)[lasts]
        return known

    def _older_by(self, spans: list[Span], before: Mask, test: Ints) -> Mask:
        """Those of the rows `before` the test that precede it by every span."""
        time, older = self.table.time, before.copy()
        for span in spans:
            if span.is_clock:
                if time is None or time.unit == ORDER_ONLY:
                    raise PlanError(
                        f"The target is known {span} later, which is clock time. "
                        "Name a date column in time=, or count the delay in rows."
                    )
                older &= time.ticks <= back(time.like(time.ticks[test]), span).ticks.min()
            elif span.rows > 1:
                rank, offsets = self.timeline.rank[before], self.timeline.offsets
                entities = self.timeline.groups_at(rank)
                ends = offsets[:-1] + np.bincount(entities, minlength=len(offsets) - 1)
                older[before] &= rank <= ends[entities] - span.rows
        return older

    def _held_groups(self) -> Iterator[Mask]:
        if self.how.test_groups is not None:
            name = self.how.groups[0]
            yield rows_of_groups(self.how.test_groups, name, self.table.columns[name])
            return
        codes, count = self.group_codes, self.how.splits
        found, firsts = np.unique(codes[self.usable], return_index=True)
        if len(found) < max(count, 2):
            raise self._too_few(count_of(len(found), "group"))
        shuffled = np.random.default_rng(0).permutation(found[firsts.argsort()])
        for part in range(count):
            yield np.isin(codes, shuffled[part :: count if count > 1 else _PARTS])

    def _held_at_random(self) -> Iterator[Mask]:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(self.usable))
        count = self.how.splits
        if len((found := as_categories(self.labels)).levels) <= MAX_CLASSES:
            # Each class gives its share. They stand in random order, since some may be one row.
            _, firsts, codes = np.unique(found.codes[rows], return_index=True, return_inverse=True)
            rows = rows[firsts[codes].argsort(kind="stable")]
        step = count if count > 1 else _PARTS
        for part in range(count):
            held = np.zeros(self.table.n, bool)
            held[rows[step - 1 - part :: step]] = True
            yield held

    def _too_few(self, found: str) -> ColumnError:
        remedy = {
            "groups": "more groups, or fewer of them in the test",
            "random": "or fewer splits",
        }.get(self.kind, "fewer splits, or a shorter horizon or window")
        return ColumnError(
            f"Too few rows to split: the {np.count_nonzero(self.usable):,} that can be scored "
            f"give {found}. Use more rows, {remedy}."
        )


def _apart(train: Ints, test: Ints, firsts: Ints, lasts: Ints) -> Ints:
    """The training rows whose windows share no position with a test row's. -1 is no window."""
    test, size = test[lasts[test] >= 0], lasts.max() + 2
    edges = np.bincount(firsts[test], minlength=size) - np.bincount(lasts[test] + 1, minlength=size)
    covered = np.append(0, (edges.cumsum() > 0).cumsum())
    clear: Mask = (lasts[train] < 0) | (covered[lasts[train] + 1] == covered[firsts[train]])
    return train[clear]
