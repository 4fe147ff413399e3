"""Evaluates nodes on some rows. Every kind of run goes through here.

Runs differ only in `Rows.lookback`: which rows are history, and where the asked ones lie in it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hitherto.columns.blocks import CACHED_ROWS, Block, Dense, Gapped, Wide, unpack
from hitherto.columns.buffers import bitmaps_for
from hitherto.columns.columns import Column, take_or_miss
from hitherto.columns.indexing import gather, union
from hitherto.columns.table import Table
from hitherto.errors import HithertoError
from hitherto.graph.binding import Historic, Part, RowWise
from hitherto.graph.formula import Formula, moved
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Bytes, Floats, Ints
from hitherto.kernels.bitmaps import fetch_and_mark
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks
from hitherto.time.grid import Grid
from hitherto.time.queries import Queries
from hitherto.time.timeline import Timeline, timeline_of


class Lookback(NamedTuple):
    """How a history step sees the rows asked for."""

    # The rows that it reads.
    events: "Rows"
    queries: Queries
    # Each asked row's place in `queries`, or -1 if it has no time; None if they are in that order.
    places: Ints | None


class Rows:
    """A table whose history is itself."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._blocks: dict[Node, Sequence[Block]] = {}
        self._arranged: dict[tuple[Node, Timeline], list[Column]] = {}
        self._timelines: dict[tuple[str, ...], Timeline] = {}
        self._pasts: dict[Timeline, Queries] = {}

    def outputs(self, nodes: Sequence[Node]) -> list[Block]:
        if self.table.n > CACHED_ROWS:
            self._share_a_pass(nodes)
        blocks: list[Block] = []
        for node in nodes:
            blocks += self.blocks(node)
        return blocks

    def blocks(self, node: Node) -> Sequence[Block]:
        """A node's values at these rows, in their order."""
        if node.column is not None:
            return [self.table.columns[node.column]]
        blocks = self._blocks.get(node)
        if blocks is None:
            try:
                blocks = self._blocks[node] = self._evaluate(node)
            except HithertoError as error:
                error.blame(node.step)
                raise
            for child in node.inputs:
                if child.uses == 1:
                    self._blocks.pop(child, None)
        return blocks

    def know(self, values: Mapping[Node, Sequence[Block]]) -> None:
        """Take these nodes' values as given: they were computed elsewhere."""
        self._blocks.update(values)

    def part(self, node: Node) -> Part:
        """What a node computes from."""
        if not node.reaches:
            return Part(unpack(self.outputs(node.inputs)), None)
        events, queries, _ = self.lookback(node)
        return Part(events.arranged(node.inputs, queries.timeline), queries)

    def arranged(self, nodes: Sequence[Node], timeline: Timeline) -> list[Column]:
        """The nodes' columns by position on a timeline of this table."""
        columns = []
        for node in nodes:
            if node.column is not None and timeline.order is None:
                columns.append(self.table.columns[node.column])
                continue
            if (node, timeline) not in self._arranged:
                ordered = map(timeline.arrange, unpack(self.blocks(node)))
                self._arranged[node, timeline] = list(ordered)
            columns += self._arranged[node, timeline]
        return columns

    def timeline(self, by: tuple[str, ...]) -> Timeline:
        if by not in self._timelines:
            self._timelines[by] = timeline_of(self.table, by)
        return self._timelines[by]

    def put_on(self, grid: Grid) -> None:
        """Have the table's times carry a grid that was settled after they were read."""
        for time in (self.table.time, *(line.time for line in self._timelines.values())):
            if time is not None:
                time.grid = grid

    def end_rows(self, groupings: Sequence[tuple[str, ...]]) -> Ints:
        """Each entity's first and last row, under each grouping."""
        timelines = map(self.timeline, groupings)
        return union([rows for line in timelines for rows in (line.first_rows(), line.last_rows())])

    def lookback(self, node: Node) -> Lookback:
        timeline = self.timeline(node.by)
        if timeline not in self._pasts:
            self._pasts[timeline] = Queries.of_all(timeline)
        # Not kept whole: a cycle through `self` would hold the outputs until the next collection.
        return Lookback(
            self, self._pasts[timeline], None if timeline.order is None else timeline.rank
        )

    def _share_a_pass(self, nodes: Sequence[Node]) -> None:
        """Evaluate together those of these nodes that are arithmetic on the table's columns."""
        formulas = {
            node: node.bound.formula
            for node in nodes
            if isinstance(node.bound, RowWise) and node.bound.formula and node.fields
            if node not in self._blocks and all(child.column is not None for child in node.inputs)
        }
        if len(formulas) < 2:
            return
        places: dict[Node, int] = {}
        terms = []
        for node, formula in formulas.items():
            own = [places.setdefault(child, len(places)) for child in node.inputs]
            terms += [moved(term, own) for term in formula.terms]
        (whole,) = Formula(terms).compute(unpack(self.outputs(list(places))))
        first = 0
        for node in formulas:
            self._blocks[node] = [whole.columns(slice(first, first := first + len(node.fields)))]

    def _evaluate(self, node: Node) -> Sequence[Block]:
        bound = node.bound
        if isinstance(bound, Historic):
            events, queries, places = self.lookback(node)
            blocks = bound.compute(queries, events.arranged(node.inputs, queries.timeline))
            if places is None:
                return blocks
            return [piece for block in blocks for piece in _in_input_order(block, places)]
        if node.inputs:
            inputs = self.outputs(node.inputs)
            if bound.overwrite and inputs and type(inputs[0]) is Dense:
                spare = [block for block in inputs if isinstance(block, Dense) and block.is_real]
                if len(spare) == len(inputs) and all(child.uses == 1 for child in node.inputs):
                    return bound.overwrite(spare)
            return bound.compute(unpack(inputs))
        assert self.table.time is not None
        return [self.table.time]


class Subset(Rows):
    """Some rows of a larger whole, which is their history."""

    def __init__(self, table: Table, whole: Rows, rows: Ints) -> None:
        super().__init__(table)
        self.whole, self.rows = whole, rows
        self._lookbacks: dict[Queries, Lookback] = {}

    def lookback(self, node: Node) -> Lookback:
        events, queries, places = self.whole.lookback(node)
        if queries not in self._lookbacks:
            wanted = self.rows if places is None else gather(places, self.rows)
            if len(wanted) and (wanted[0] < 0 or (wanted[1:] < wanted[:-1]).any()):
                asked = np.zeros(queries.n + 1, bool)
                asked[wanted] = True
                places = np.append(np.cumsum(asked[:-1]) - 1, -1)[wanted]
                wanted = np.flatnonzero(asked[:-1])
            else:
                places = None
            self._lookbacks[queries] = Lookback(events, queries.pick(wanted), places)
        return self._lookbacks[queries]


def _in_input_order(block: Block, places: Ints) -> list[Block]:
    if not isinstance(block, Wide):
        return [take_or_miss(block, places)]
    if isinstance(block, Gapped):
        return [block.take(places)]
    values, n = block.dense(), len(places)
    if n <= CHUNK_ROWS or values.shape[1] != n or values.dtype != np.float64 or not len(values):
        if (places < 0).any():
            return [take_or_miss(column, places) for column in values]
        return [Dense(values.take(places, axis=1))]
    # Each column moves into the one before it, so that the output is never held twice.
    first, present = np.empty((1, n)), bitmaps_for(values)
    for source, goal, bits in zip(values, [first[0], *values], present, strict=False):
        _fetch(source, places, goal, bits)
    return (
        [Dense(first, present[:1]), Dense(values[:-1], present[1:])]
        if len(values) > 1
        else [Dense(first, present)]
    )


def _fetch(values: Floats, places: Ints, out: Floats, bits: Bytes) -> None:
    in_chunks(
        lambda part: fetch_and_mark(values, places, part.start, part.stop, out, bits), len(out)
    )
