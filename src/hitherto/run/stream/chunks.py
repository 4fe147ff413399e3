"""A plan's table, computed chunk by chunk."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import polars as pl

from hitherto.columns.table import Table, stack
from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.labels import label_of
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.errors import PlanError
from hitherto.graph.graph import Graph
from hitherto.graph.node import descend, groupings_of
from hitherto.io.frames import Frame
from hitherto.io.inputs import can_label, read_history, read_input
from hitherto.io.labelled import labelled
from hitherto.kernels.arrays import Ints
from hitherto.plan import Plan
from hitherto.run.missing_targets import lacks_targets, last_rows, warn_of_missing_targets
from hitherto.run.partition import Keys, numbered, numbers_of, shared_keys
from hitherto.run.precomputed import Precomputed, values_of, with_values
from hitherto.run.segments import Segment
from hitherto.run.source_checks import sample_of, warn_once
from hitherto.run.stream.large_sources import LargeSources, Parts
from hitherto.run.stream.start import Start
from hitherto.run.stream.survey import Survey
from hitherto.time.timeline import timeline_of

# Carried rows are sorted again with each segment, so beyond this many, one spans several chunks.
_CHEAP_CARRY_ROWS = 100_000

Read = Callable[[], Iterable[pl.DataFrame]]


def in_chunks(
    plan: Plan,
    read: Read,
    history: Any = CARRIED,
    counted: Callable[[int], object] = lambda rows: None,
    sources: Mapping[str, Table] = {},
    large: Mapping[str, Iterable[pl.DataFrame]] = {},
    folder: Path | None = None,
) -> Iterator[pl.DataFrame]:
    """The rows of `plan.table`, for the one or more chunks that each call of `read` gives.

    Args:
        read: Gives the same chunks each time. It is called once, unless `needs_passes`.
        counted: Hears the number of rows, if a first pass finds it.
        sources: Tables in memory, in place of those that `fit` was given.
        large: The chunks of each source that is to be joined on disk.
        folder: Where to keep a temporary file.
    """
    with TemporaryFile(dir=folder) as file:
        run = _Run(plan._fitted, sources, large, file)
        if needs_passes(plan._fitted.graph, large):
            counted(run.prepare(read, history))
        yield from run.tables(read(), np.dtype(plan.dtype).name)


def needs_passes(graph: Graph, large: Mapping[str, object]) -> bool:
    """Whether the input is read more than once."""
    return bool(graph.history_nodes or large)


class _Run:
    """One run: `prepare` makes the passes that must come first, and `tables` the last."""

    def __init__(
        self,
        fitted: Fitted,
        given: Mapping[str, Table],
        large: Mapping[str, Iterable[pl.DataFrame]],
        file: IO[bytes],
    ) -> None:
        self.fitted, self.graph, self.file = fitted, fitted.graph, file
        graph, held = self.graph, fitted.sources(given).tables
        held = {name: table for name, table in held.items() if name not in large}
        self.small = SourceTables(graph, graph.schema, held, warns=False)
        self.large = LargeSources(self.small, large, file)
        # A large source's sample holds its last row, which says where labels end.
        self.sources = self.small
        if large:
            self.sources = SourceTables(graph, graph.schema, held | self.large.samples, False)
        self.has_label = False
        self.start: Start | None = None
        self.start_rows: Rows | None = None
        self.carry: Table | None = None
        # The number of each entity's last row, where that lets its rows be dropped.
        self.ends: Ints | None = None

    def read(self, frame: Frame) -> Table:
        self.has_label = can_label(self.sources, frame)
        if self.has_label:
            _require_label_in_reach(self.graph)
        return read_input(self.sources, frame, self.has_label)

    def prepare(self, read: Read, history: Any) -> int:
        """Check the input, find the rows that it follows, and join the large sources."""
        graph, nodes, ids = self.graph, self.graph.history_nodes, Parts(self.file)
        if history is not None and history is not CARRIED:
            history = read_history(self.sources, history)

        def tables() -> Iterator[Table]:
            start = 0
            for chunk in read():
                yield numbered(self.read(Frame(chunk)), start)
                start += chunk.height

        def noted(table: Table) -> Table:
            self.large.ask(table, self.has_label)
            if nodes and graph.roles.id:
                ids.add(Table(table.n, table.select(graph.roles.id).columns))
            return table

        if not nodes:
            rows = sum(noted(table).n for table in tables())
            self.large.join()
            return rows
        groupings = groupings_of(nodes)
        survey = Survey.of(groupings, map(noted, tables()))
        ids.require_distinct(graph.schema, graph.roles.id, "The input")
        if (keys := shared_keys(nodes)) and len(keys) in map(len, groupings):
            self.ends = survey.last_rows(keys)
        earlier = self.fitted.earlier(survey.ends, history)
        if earlier is not None and earlier.n:
            self.start = Start.of(graph, earlier, survey, tables)
            self.large.ask_for_history(self.start.table)
        if lacks_targets(graph, survey.ends.table):
            start = self.start
            parts = (
                last_rows(graph, t) for t in (map(start.after, tables()) if start else tables())
            )
            warn_of_missing_targets(graph, start.table if start else None, parts)
        self.large.join()
        if self.start is not None:
            self.carry = self.large.joined_history(self.start.table)
            if len(self.start.numbers):
                self.start_rows = events = Precomputed(self.carry, self.sources)
                self.carry = Segment(events, events).carry(graph, nodes)
        return survey.rows

    def tables(self, chunks: Iterable[pl.DataFrame], dtype: str) -> Iterator[pl.DataFrame]:
        graph, waiting, samples = self.graph, iter(chunks), list[Table]()
        count = start = 0
        for chunk in waiting:
            held = 0 if self.carry is None else self.carry.n
            least = held // 2 * (held > _CHEAP_CARRY_ROWS)
            frames, tables = [*map(Frame, _at_least(least, chunk, waiting))], []
            for frame in frames:
                table = self.read(frame)
                if graph.tables:
                    both = stack(*samples, sample_of(self.small, table))
                    samples = [sample_of(self.small, both)]
                tables.append(numbered(self.large.joined(count, table), start))
                count, start = count + 1, start + frame.n
            for frame, rows in zip(frames, self._evaluable(tables), strict=True):
                label = label_of(graph, rows) if self.has_label else None
                yield labelled(graph, frame, None, rows.outputs(graph.outputs), dtype, label)
                del rows
            del frames, frame, tables, table, chunk
        for sample in samples:
            warn_once(self.small, sample, self.large.samples, self.large.matched)

    def _evaluable(self, tables: Sequence[Table]) -> Iterator[Rows]:
        """Each table's rows after all those before. Once they are used, moves the carry on."""
        graph, nodes, start = self.graph, self.graph.history_nodes, self.start
        if not nodes:
            yield from (Precomputed(table, self.sources) for table in tables)
            return
        if start is not None and len(start.numbers) and any(start.holds(t).any() for t in tables):
            for table in tables:
                assert self.start_rows is not None
                early = start.holds(table)
                values = [start.values(graph, self.start_rows, numbers_of(table)[early])]
                if not early.all():
                    segment = Segment.after(self.carry, start.after(table), self.sources, nodes)
                    values.append(values_of(segment.rows, nodes))
                    self._carry_on(segment)
                yield Precomputed(with_values(table, values), self.sources)
            return
        whole = stack(*tables) if len(tables) > 1 else tables[0]
        segment = Segment.after(self.carry, whole, self.sources, nodes)
        yield from segment.parts(tables)
        self._carry_on(segment)

    def _carry_on(self, segment: Segment) -> None:
        nodes = self.graph.history_nodes
        self.carry = segment.carry(self.graph, nodes)
        if self.ends is not None:
            self.carry = _unfinished(self.carry, shared_keys(nodes), self.ends)


def _require_label_in_reach(graph: Graph) -> None:
    for node in descend(filter(None, [graph.label])):
        if node.reads_own:
            raise PlanError(
                f"A stream cannot make this label: {node.step!r} reads later rows of the input "
                "itself. Run it in memory, with plan.table or --in-memory; or declare the same "
                "file as a source, and make the label from that."
            )


def resized(frames: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """The same rows in chunks of about `size`; one empty chunk if there are none."""
    waiting, sent = iter(frames), False
    for frame in waiting:
        if frame.height < (least := max(size // 2, 1)):
            frame = pl.concat(_at_least(least, frame, waiting), rechunk=True)
        if frame.height:
            parts = -(-frame.height // size)
            yield from frame.iter_slices(-(-frame.height // parts))
        elif not sent:
            yield frame
        sent = True
        del frame  # Or it would be held while the next is made.


def _at_least(rows: int, first: pl.DataFrame, rest: Iterator[pl.DataFrame]) -> list[pl.DataFrame]:
    frames, height = [first], first.height
    while height < rows and (frame := next(rest, None)) is not None:
        frames.append(frame)
        height += frame.height
    return frames


def _unfinished(carry: Table, keys: Keys, ends: Ints) -> Table:
    """Drop the carried rows of entities that have ended, which a sorted file piles up."""
    if not len(ends):
        return carry
    timeline = timeline_of(carry, keys)
    newest = numbers_of(carry)[timeline.last_rows()]
    going_on = ends[ends.searchsorted(newest).clip(max=len(ends) - 1)] != newest
    if going_on.all():
        return carry
    positions = np.flatnonzero(going_on.repeat(np.diff(timeline.offsets)))
    return carry.take(np.sort(timeline.rows_at(positions)))
