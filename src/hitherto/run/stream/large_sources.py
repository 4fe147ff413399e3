"""Sources that are too large for memory, joined to a stream's rows on disk."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from hitherto.columns.table import Table, stack
from hitherto.engine.identity import Identity
from hitherto.engine.sources import SourceTables
from hitherto.graph.graph import Schema
from hitherto.graph.node import Node, columns_of, descend
from hitherto.io.frames import Frame
from hitherto.io.sources import read_source
from hitherto.kernels.arrays import Ints
from hitherto.run import routing
from hitherto.run.partition import PLACE_BITS, Keys, numbered, numbers_of
from hitherto.run.precomputed import with_values
from hitherto.run.source_checks import sample_of
from hitherto.run.source_join import SourceJoin
from hitherto.run.stream.spill import Spill


class Parts:
    """A table on disk, in the parts that it came in."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.tables, self.count = file, Spill(file), 0
        self.times: list[tuple[Ints, float]] = []

    def add(self, table: Table) -> None:
        self.tables.add(self.count, table)
        self.count += 1
        if table.time is not None:
            self.times.append(routing.sample_times(table.time))

    def require_distinct(self, schema: Schema, ids: Keys, where: str) -> None:
        """Refuse an id that two parts have."""
        by_id = Spill(self.file)
        for table in self.tables if ids else ():
            own = replace(table.select(ids), time=None)
            by_id.scatter(own, routing.by_entity(schema, own, ids, self.count))
        for address in range(self.count):
            if tables := by_id.at(address):
                Identity(ids, (), False).require_distinct(stack(*tables), where)


class LargeSources:
    """Spills large sources to disk. Call `ask` on each chunk, `join`, then `joined` on each."""

    def __init__(
        self,
        small: SourceTables,
        chunks: Mapping[str, Iterable[pl.DataFrame]],
        file: IO[bytes],
    ) -> None:
        self._graph, self._file = small.graph, file
        self._nodes: list[Node] = []
        self._history: int | None = None
        self._parts = {name: Parts(file) for name in chunks}
        self._asking, self._values = Parts(file), Spill(file)
        # A few rows of each source, its last among them.
        self.samples = {name: self._read(small, name, frames) for name, frames in chunks.items()}
        # The sources that some row's keys match.
        self.matched: set[str] = set()

    def ask(self, table: Table, with_label: bool) -> None:
        """Take the next chunk of the input. Chunks count from 0."""
        graph = self._graph
        roots = [*graph.outputs, *filter(None, [graph.label] * with_label)]
        self._nodes = [node for node in descend(roots) if node.source in self._parts]
        if self._nodes:
            self._add(table)

    def ask_for_history(self, table: Table) -> None:
        """Take the rows that the input follows, as a last chunk."""
        if any(node in self._nodes for node in descend(self._graph.history_nodes)):
            self._history = self._asking.count
            self._add(table)

    def join(self) -> None:
        for join in SourceJoin.all_of(self._graph, self._nodes):
            parts, asking = self._parts[join.join.name], self._asking
            count = join.count(parts.count, asking.count)
            cuts = routing.cut_times(parts.times + asking.times, None) if join.is_by_time else None
            theirs, ours, carry = Spill(self._file), Spill(self._file), None
            for table in parts.tables:
                theirs.scatter(*join.route_source(table, count, cuts))
            for table in asking.tables:
                ours.scatter(*join.route_asking(table, count, cuts))
            blank = self.samples[join.join.name].take(np.empty(0, np.int64))
            blank = join.route_source(blank, count, cuts)[0]
            for address in range(count):
                share = join.share(stack(*theirs.at(address) or [blank]), carry)
                if tables := ours.at(address):
                    values, matches = share.answer(stack(*tables))
                    self._values.scatter(values, numbers_of(values) >> PLACE_BITS)
                    self.matched |= {join.join.name} if matches else set()
                carry = share.carry() if join.is_by_time else None
                del share

    def joined(self, number: int, table: Table) -> Table:
        """A chunk that was asked for, with its values as columns."""
        if not self._nodes:
            return table
        values = with_values(numbered(table, number << PLACE_BITS), self._values.at(number))
        return replace(table, columns=values.columns | table.columns)

    def joined_history(self, table: Table) -> Table:
        return table if self._history is None else self.joined(self._history, table)

    def _add(self, table: Table) -> None:
        own = table.select(columns_of(self._nodes))
        self._asking.add(numbered(own, self._asking.count << PLACE_BITS))

    def _read(self, small: SourceTables, name: str, frames: Iterable[pl.DataFrame]) -> Table:
        graph, parts, samples = self._graph, self._parts[name], list[Table]()
        for frame in frames:
            table = read_source(graph, name, Frame(frame), graph.schema)[0]
            table = small.with_lookups(table, graph.source_columns(name))
            parts.add(table)
            samples = [sample_of(small, stack(*samples, sample_of(small, table, name)), name)]
        parts.require_distinct(graph.schema, graph.roles.joins[name].id, f"The source {name!r}")
        return samples[0]
