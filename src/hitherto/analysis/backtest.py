"""A table read once, on whose splits a plan is fitted without touching the user's own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitherto.analysis.arrivals import arrived, delay_of_reads
from hitherto.analysis.computed_target import ComputedTarget
from hitherto.analysis.cutter import Cutter, Split
from hitherto.analysis.splits import Splits
from hitherto.analysis.target import Target
from hitherto.columns.columns import Column, take_or_miss
from hitherto.columns.matching import shared_codes
from hitherto.columns.table import Table
from hitherto.columns.times import ORDER_ONLY
from hitherto.engine.extent import longest_extents
from hitherto.engine.fitting import LocalTraining
from hitherto.engine.history import follow
from hitherto.engine.labels import label_of
from hitherto.engine.rows import Rows, Subset
from hitherto.engine.sources import SourceTables
from hitherto.engine.thinning import thin, window_rows
from hitherto.errors import PlanError
from hitherto.graph.binding import Context, State
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node, descend
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Ints, Mask
from hitherto.plan import Plan
from hitherto.time.delay import Delay


@dataclass(frozen=True)
class Fold:
    """A plan fitted on a split's training rows, and both sides ready to be evaluated."""

    graph: Graph
    train: Rows
    test: Rows


class Backtest:
    """A table and its splits. Every row is history to later ones, even if no split uses it."""

    def __init__(self, how: Splits, df: Any, history: Any = None, task: str | None = None) -> None:
        self.plan = Plan(**how.plan.get_params())
        frame = Frame(df)
        given = self.plan._read_training(frame, history=history, sources=how.sources).settled()
        self.graph = graph = given.graph
        if graph.roles.target is None:
            raise PlanError("The plan has no target to predict. Name one in target=.")
        self.roles, self.schema, self.tables = graph.roles, given.schema, given.sources.tables
        table, self.history = given.rows.table, given.history
        # Placing all the rows gives the warnings about a source, which no split then repeats.
        plain = (n for n in graph.nodes if n.source and len(n.by) == len(n.our_keys))
        for node in {node.source: node for node in plain}.values():
            given.rows.on_source(node)
        self.computed = None if graph.label is None else ComputedTarget(given)
        if self.computed is None:
            frame.require(graph.roles.target)
            field, labels = frame.column(graph.roles.target)
        else:
            field, labels = self.computed.field, self.computed.column
        if graph.roles.response is not None:
            if task == "class":
                raise PlanError(
                    "response= is a formula of a number, but the target is to be predicted as a "
                    "class. Leave response= out, or predict a number."
                )
            task = "number"
        self.target = Target.read(field, labels, task)
        fields = {}
        for name in how.groups:
            fields[name], table.columns[name] = frame.column(name)
        if self.history is not None:
            self.history.columns |= Frame(history).read(fields, (), Schema(fields, None))[0].columns
        # A pandas frame may be changed in place while its report is still to be drawn.
        self.table = table.take(np.arange(table.n)) if frame.is_pandas else table

        usable, windows = self.target.present, None
        if how.max_overlap is not None:
            kept, windows = self._thinned(graph, how.max_overlap)
            usable &= np.bincount(kept, minlength=table.n) > 0
        self.cutter = Cutter(how, graph, self.table, labels, usable, self.computed)
        self.splits = self.cutter.splits(windows)
        for split in self.splits:
            self.target.require_variety(self.target.values[split.train], "training row")

    def fold(self, split: Split) -> Fold:
        graph = self.graph.afresh()
        sources = self._sources(graph)
        seen = whole = self.surround(graph, sources)
        if self.cutter.kind == "groups":
            seen = self._without_labels(graph, whole, split.test)
        train = Subset(seen.table.take(split.train), seen, split.train)
        featured, learned_from = set(descend(graph.roots)), dict[tuple[str, Delay], Rows]()

        def learn(node: Node, context: Context) -> State:
            rows: Rows = train
            if node.table is not None:
                if (key := (node.table, delay_of_reads(node))) not in learned_from:
                    events = sources.rows(node.table)
                    kept = np.flatnonzero(self._for_training(sources, *key, split))
                    learned_from[key] = Subset(events.table.take(kept), events, kept)
                rows = learned_from[key]
            elif node not in featured:  # Only the label has it, and that reads no history.
                rows = Rows(self.table, sources)
            return node.step.learn(context, LocalTraining(rows, node))

        graph.bind(self.schema, "sparse", learn)
        return Fold(graph, train, Subset(self.table.take(split.test), whole, split.test))

    def surround(self, graph: Graph, sources: SourceTables | None = None) -> Rows:
        """The table's rows, seeing `history=` and the sources."""
        rows = Rows(self.table, sources or self._sources(graph))
        return follow(graph, rows, self.history, self.schema)

    def _sources(self, graph: Graph) -> SourceTables:
        return SourceTables(graph, self.schema, self.tables, warns=False)

    def _for_training(self, sources: SourceTables, name: str, delay: Delay, split: Split) -> Mask:
        """The rows of a source that the steps on it learn from."""
        if self.cutter.kind == "time":
            return arrived(sources, name, delay, self.cutter.first_time(split.test))
        join, theirs = self.roles.joins[name], sources.rows(name).table
        ours = self.table.select(join.ours).take(split.train)
        if (
            join.ours
            and len(ours.columns) == len(join.ours)
            and theirs.columns.keys() >= {*join.theirs}
        ):
            return _are_among(theirs.select(join.theirs), ours)
        return np.ones(theirs.n, bool)

    def _thinned(self, graph: Graph, max_overlap: float) -> tuple[Ints, tuple[Ints, Ints] | None]:
        """The kept rows, and for each row the first and last position in its window."""
        time = self.table.time
        clocked = (s for n in graph.nodes for r in n.reaches for s in r.spans if s.is_clock)
        if (time is None or time.unit == ORDER_ONLY) and (span := next(clocked, None)):
            raise PlanError(f"'{span}' is clock time. Name a date column in time=, or count rows.")
        rows, kept = thin(graph, self.surround(graph), max_overlap)
        if not (extents := longest_extents(graph)) or not len(kept):
            return kept, None
        timeline = rows.among_own(extents[0].node).queries.timeline
        firsts, lasts = np.full((2, self.table.n), -1)
        for positions, ends in zip((firsts, lasts), window_rows(graph, rows), strict=True):
            positions[kept[ends >= 0]] = timeline.positions_of(ends[ends >= 0])
        return kept, (firsts, lasts)

    def _without_labels(self, graph: Graph, whole: Rows, test: Ints) -> Rows:
        """Windows may cross groups, and must not carry held-out labels into training."""
        groups = self.cutter.how.groups
        held = self.table.select(groups).take(test)
        # The target's column, or those that its step is made from.
        names = {self.target.name, *graph.label_columns} & {*graph.history_columns}
        names = {name for name in names if self.roles.delay_of(name).strict}
        reads_label = graph.label in set(descend(graph.roots))
        if not (names or reads_label):
            return whole

        def masked(table: Table) -> Table:
            if not table.columns.keys() >= {*groups}:
                return table
            hidden = _are_among(table.select(groups), held)
            columns = {n: _hide(c, hidden) for n, c in table.select(names).columns.items()}
            return replace(table, columns=table.columns | columns)

        history = self.history and masked(self.history)
        seen = follow(graph, Rows(masked(self.table), whole.sources), history, self.schema)
        if reads_label:
            assert self.computed is not None
            assert graph.label is not None
            events, own = (
                (seen.whole, seen.rows) if isinstance(seen, Subset) else (seen, slice(None))
            )
            # The labels of history rows are hidden too, unless it is known whose they are.
            hidden = np.ones(events.table.n, bool)
            if events.table.columns.keys() >= {*groups}:
                hidden = _are_among(events.table.select(groups), held)
            hidden[own] = _are_among(self.table.select(groups), held)
            events.know({graph.label: [_hide(label_of(self.computed.graph, events), hidden)]})
        return seen


def _are_among(keys: Table, others: Table) -> Mask:
    ours, theirs, _ = shared_codes(list(keys.columns.values()), list(others.columns.values()))
    return np.isin(ours, theirs)


def _hide(column: Column, hidden: Mask) -> Column:
    return take_or_miss(column, np.where(hidden, -1, np.arange(len(hidden))))
