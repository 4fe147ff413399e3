"""Evaluates nodes on some rows. Every kind of run goes through here.

Runs differ only in `among_own` and `on_source`: which rows are history, and where the asked
ones lie in it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hitherto.columns.blocks import Block, Dense, Gapped, Wide, unpack
from hitherto.columns.buffers import bitmaps_for, too_large
from hitherto.columns.columns import Column, as_numbers, take_or_miss
from hitherto.columns.indexing import gather, union
from hitherto.columns.table import Table
from hitherto.engine.sparse import compute_sparse, is_sparse
from hitherto.errors import HithertoError
from hitherto.graph.binding import Historic, Part
from hitherto.graph.columnwise import ColumnWise
from hitherto.graph.node import Keys, Node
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


class Sources(Protocol):
    """The other tables that a plan reads."""

    def place(self, rows: "Rows", node: Node) -> Lookback:
        """The rows as cutoffs among those of `node.source`, by the node's keys."""


class _NoSources:
    def place(self, rows: "Rows", node: Node) -> Lookback:
        raise AssertionError(f"Rows without their sources were asked for {node.step!r}.")


NO_SOURCES: Sources = _NoSources()


class Rows:
    """A table whose history is itself."""

    def __init__(self, table: Table, sources: Sources = NO_SOURCES) -> None:
        self.table, self.sources = table, sources
        self._blocks: dict[Node, Sequence[Block]] = {}
        self._arranged: dict[tuple[Node, Timeline], list[Column]] = {}
        self._timelines: dict[Keys, Timeline] = {}
        self._filtered: dict[tuple[Timeline, Node], Timeline] = {}
        self._queries: dict[Timeline, Queries] = {}
        self._on_filtered: dict[tuple[Queries, Node], Queries] = {}
        self._placed: dict[tuple[str | None, Keys, Keys], Lookback] = {}

    def outputs(self, nodes: Sequence[Node]) -> list[Block]:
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
            except MemoryError:
                refusal = too_large(len(node.fields), self.table.n)
                refusal.blame(node.step)
                raise refusal from None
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

    def key_columns(self, keys: Keys) -> list[Column]:
        columns = ([self.table.columns[k]] if isinstance(k, str) else self.blocks(k) for k in keys)
        return unpack(block for blocks in columns for block in blocks)

    def timeline(self, keys: Keys) -> Timeline:
        if keys not in self._timelines:
            table, columns = self.table, {str(k): c for k, c in enumerate(self.key_columns(keys))}
            keyed = Table(table.n, columns, table.time, table.checkpoints)
            self._timelines[keys] = timeline_of(keyed, list(columns))
        return self._timelines[keys]

    def filtered(self, timeline: Timeline, where: Node) -> Timeline:
        """The rows of a timeline of this table that meet a condition."""
        if (timeline, where) not in self._filtered:
            (flags,) = unpack(self.blocks(where))
            kept = timeline.arrange(
                np.equal(flags if type(flags) is np.ndarray else as_numbers(flags), 1)
            )
            assert isinstance(kept, np.ndarray)
            self._filtered[timeline, where] = timeline.filtered(kept)
        return self._filtered[timeline, where]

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
        """How a history step sees these rows."""
        found = self.among_own(node) if node.source is None else self.on_source(node)
        if node.where is None:
            return found
        if (key := (found.queries, node.where)) not in self._on_filtered:
            timeline = found.events.filtered(found.queries.timeline, node.where)
            self._on_filtered[key] = found.queries.on_filtered(timeline)
        return found._replace(queries=self._on_filtered[key])

    def among_own(self, node: Node) -> Lookback:
        """These rows among all those of their own table, before any `where=`."""
        timeline = self.timeline(node.keys)
        if timeline not in self._queries:
            self._queries[timeline] = Queries.of_all(timeline)
        # Not kept whole: a cycle through `self` would hold the outputs until the next collection.
        return Lookback(
            self, self._queries[timeline], None if timeline.order is None else timeline.rank
        )

    def on_source(self, node: Node) -> Lookback:
        """These rows as cutoffs among a source's, before any `where=`."""
        if (key := (node.source, node.our_keys, node.keys)) not in self._placed:
            self._placed[key] = self.sources.place(self, node)
        return self._placed[key]

    def _evaluate(self, node: Node) -> Sequence[Block]:
        bound = node.bound
        if isinstance(bound, Historic):
            events, queries, places = self.lookback(node)
            if isinstance(bound, ColumnWise) and is_sparse(given := events.outputs(node.inputs)):
                return [compute_sparse(bound, node.reaches, queries, given, places)]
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
        if node.alias is not None:  # A source's rows, to be counted or timed.
            return [np.ones(self.table.n, np.uint8)]
        assert self.table.time is not None
        return [self.table.time]


class Subset(Rows):
    """Some rows of a larger whole, which is their history."""

    def __init__(self, table: Table, whole: Rows, rows: Ints) -> None:
        super().__init__(table, whole.sources)
        self.whole, self.rows = whole, rows
        self._lookbacks: dict[Queries, Lookback] = {}

    def among_own(self, node: Node) -> Lookback:
        events, queries, places = self.whole.among_own(node)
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
