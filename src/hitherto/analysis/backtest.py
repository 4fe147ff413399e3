"""A table read once, on whose splits a plan is fitted without touching the user's own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitherto.analysis.cutter import Cutter, Split
from hitherto.analysis.splits import Splits
from hitherto.analysis.target import Target
from hitherto.columns.categories import group_codes
from hitherto.columns.columns import take_or_miss
from hitherto.columns.table import Table, stack
from hitherto.columns.times import ORDER_ONLY
from hitherto.engine.extent import longest_extents
from hitherto.engine.fitting import LocalTraining
from hitherto.engine.history import follow
from hitherto.engine.rows import Rows, Subset
from hitherto.engine.thinning import thin, window_rows
from hitherto.errors import PlanError
from hitherto.graph.binding import Context, State
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Floats, Ints
from hitherto.plan import Plan
from hitherto.time.queries import Queries


@dataclass(frozen=True)
class Fold:
    """A plan fitted on a split's training rows, and both sides ready to be evaluated."""

    graph: Graph
    train: Rows
    test: Rows


class Backtest:
    """Every row is history to later ones, whether it is trained on, tested or neither."""

    def __init__(self, how: Splits, df: Any, history: Any = None, task: str | None = None) -> None:
        self.plan = Plan(**how.plan.get_params())
        frame = Frame(df)
        given = self.plan.read_training(frame, history=history).settled()
        self.graph = graph = given.graph
        if graph.roles.target is None:
            raise PlanError("The plan has no target to predict. Name one in target=.")
        self.roles, self.schema = graph.roles, given.schema
        table, self.history = given.rows.table, given.history
        frame.require(graph.roles.target)
        field, labels = frame.column(graph.roles.target)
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
        self.cutter = Cutter(how, graph, self.table, labels, usable)
        self.splits = self.cutter.splits(windows)
        for split in self.splits:
            self.target.require_variety(self.target.values[split.train], "training row")

    def fold(self, split: Split) -> Fold:
        graph = self.graph.afresh()
        seen = whole = self.surround(graph)
        if self.cutter.kind == "groups" and self.target.name in graph.columns:
            seen = self.surround(graph, hidden=split.test)
        train = Subset(seen.table.take(split.train), seen, split.train)

        def learn(node: Node, context: Context) -> State:
            return node.step.learn(context, LocalTraining(train, node))

        graph.bind(self.schema, "sparse", learn)
        return Fold(graph, train, Subset(self.table.take(split.test), whole, split.test))

    def surround(self, graph: Graph, hidden: Ints | None = None) -> Rows:
        """The table's rows, seeing `history=`, but no label of the `hidden` rows' groups."""
        table, history = self.table, self.history
        if hidden is not None:
            table = self._without_labels(table, hidden)
            history = history and self._without_labels(history, hidden)
        return follow(graph, Rows(table), history, self.schema)

    def naive(self) -> tuple[str, list[Floats]]:
        """What a guess with no features is called, and what it is for each split's test rows."""
        target = self.target
        typical = [target.typical(split.train) for split in self.splits]
        guesses = [
            np.broadcast_to(value, (len(split.test), *value.shape))
            for value, split in zip(typical, self.splits, strict=True)
        ]
        if target.classes:
            return "the classes' shares in training", guesses
        # A plan that reads a held-out group's earlier labels must beat repeating them.
        if self.cutter.kind in ("time", "order") or target.name in self.cutter.graph.columns:
            last, train = self._last_known(), self.splits[0].train
            repeated = np.nan_to_num(last[train], nan=float(typical[0]))
            if target.losses(train, repeated).sum() < target.losses(train, typical[0]).sum():
                return "the last known value", [
                    np.nan_to_num(last[split.test], nan=float(value))
                    for value, split in zip(typical, self.splits, strict=True)
                ]
        return "the training mean", guesses

    def _last_known(self) -> Floats:
        timeline = self.cutter.timeline
        past = Queries.of_all(timeline)
        values = self.target.values[timeline.rows_at(past.positions)]
        latest = np.maximum.accumulate(np.where(np.isnan(values), -1, past.positions))
        found = np.append(-1, latest)[past.known_end(self.roles.delay_of(self.target.name))]
        by_position = np.where(found >= past.firsts(), values[found], np.nan)
        return np.append(by_position, np.nan)[timeline.rank]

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

    def _without_labels(self, table: Table, held: Ints) -> Table:
        """Windows may cross groups, and must not carry held-out labels into training."""
        groups, name = self.cutter.how.groups, self.target.name
        if not table.columns.keys() >= {*groups, name}:
            return table
        both = stack(table.select(groups), self.table.select(groups).take(held))
        codes = group_codes(list(both.columns.values()))[0]
        rows = np.where(np.isin(codes[: table.n], codes[table.n :]), -1, np.arange(table.n))
        return replace(
            table, columns=table.columns | {name: take_or_miss(table.columns[name], rows)}
        )
