"""A plan's longest windows, followed down through nested steps to the rows that they read."""

from dataclasses import dataclass, replace

import numpy as np

from hitherto.columns.times import Times
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.queries import Queries
from hitherto.time.shifts import back, fixed_ticks
from hitherto.time.spans import Span
from hitherto.time.windows import Reach, Window


@dataclass(frozen=True)
class Extent:
    """One path from a history step down to a column. Lags move a window; windows widen it."""

    # The outermost step.
    node: Node
    # From the outside in, all of them bounded.
    reaches: tuple[Reach, ...]
    # Whether its length is measured in clock time, or else in rows.
    clock: bool

    @property
    def rank(self) -> tuple[int, int]:
        """Its usual length, then how far back it starts. The length is 0 if it is no window."""
        windows = [self._size(r.over) for r in self.reaches if isinstance(r, Window) and r.over]
        length = sum(windows) if self.clock else sum(n - 1 for n in windows if n) + any(windows)
        moves = [r.delay.longest if isinstance(r, Window) else r.back for r in self.reaches]
        return length, sum(map(self._size, moves)) + sum(r.delay.strict for r in self.reaches)

    def is_rigid(self, queries: Queries) -> bool:
        """Whether every row is asked for, and it lies equally far back from each."""
        if queries.cutoffs or queries.given_positions is not None:
            return False
        spans = [span for reach in self.reaches for span in reach.spans]
        if self.clock:
            return all(fixed_ticks(queries.clock, span) is not None for span in spans)
        tied = queries.timeline.ties and any(reach.delay for reach in self.reaches)
        return not (tied or any(span.is_clock for span in spans))

    def positions(self, queries: Queries) -> tuple[Ints, Ints, Mask]:
        """Where each row's window starts and ends, and whether it is full."""
        oldest = newest = queries
        full = np.full(queries.n, queries.timeline.offsets[-1] > 0)
        for depth, reach in enumerate(self.reaches):
            starts, ends = reach.bounds(oldest)
            if not isinstance(reach, Window) or reach.rows:
                full &= ends - starts >= (reach.rows if isinstance(reach, Window) else 1)
            if depth:
                ends = reach.bounds(newest)[1]
            if depth + 1 == len(self.reaches) or not queries.timeline.offsets[-1]:
                break
            oldest, newest = _rows_at(queries, starts), _rows_at(queries, ends - 1)
        return starts, ends, full

    def ticks(self, queries: Queries) -> tuple[Ints, Ints, Mask]:
        """When each row's window starts and ends, and whether its entity had begun by then."""
        start = end = queries.clock
        for reach in self.reaches:
            if isinstance(reach, Window):
                start, end = (_back(t, reach.delay.longest) for t in (start, end))
                start = _back(start, reach.over or Span())
            else:
                start, end = _back(start, reach.back), _back(end, reach.back)
        begun = np.full(len(queries.offsets) - 1, np.iinfo(np.int64).max)
        peopled = queries.offsets[:-1] < queries.offsets[1:]
        begun[peopled] = queries.ticks[queries.offsets[:-1][peopled]]
        full = np.empty(queries.n, bool)
        np.less_equal(begun.repeat(np.diff(queries.splits)), start.ticks, out=full)
        return start.ticks, end.ticks, full

    def _size(self, span: Span) -> int:
        return span.usual_nanos if self.clock else span.rows


def longest_extents(graph: Graph) -> list[Extent]:
    """The longest window that counts rows, then the longest in clock time, of those there are."""
    found = []
    for clock in (False, True):
        longest: dict[Node, Extent] = {}
        for node in graph.nodes:
            if node.table or node.source or node.keys != node.by:
                continue
            inner = [longest[child] for child in node.inputs if child in longest]
            bounded = [r for r in node.reaches if not isinstance(r, Window) or r.over]
            below = [e.reaches for e in inner if e.node.by == node.by]
            options = [
                Extent(node, (reach, *rest), clock) for reach in bounded for rest in below or [()]
            ]
            if options := options + inner:
                longest[node] = max(options, key=lambda extent: extent.rank)
        windows = [longest[n] for n in graph.outputs if n in longest and longest[n].rank[0]]
        if windows:
            found.append(max(windows, key=lambda extent: extent.rank))
    return found


def longest_on_a_source(graph: Graph) -> list[Extent]:
    """The longest window that looks back on a source, in clock time if any does."""
    extents = [
        Extent(node, (reach,), reach.over.is_clock)
        for node in descend(graph.outputs, past_history=False)
        for reach in node.reaches
        if node.source and node.our_keys == node.by and type(reach) is Window and reach.over
    ]
    return sorted(extents, key=lambda extent: (extent.clock, extent.rank))[-1:]


def _back(time: Times, span: Span) -> Times:
    return back(time, span) if span.is_clock else time


def _rows_at(queries: Queries, positions: Ints) -> Queries:
    """The timeline's own rows at these positions, one in place of each row asked for."""
    positions = positions.clip(0, queries.timeline.offsets[-1] - 1)
    time = None if queries.time is None else queries.time.like(queries.ticks[positions])
    return replace(queries, time=time, given_positions=positions, cutoffs=False, _ends={})
