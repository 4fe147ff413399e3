"""Rows that are asked for from an origin. One row may be asked for from several."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from hitherto.columns.blocks import Block, Dense, unpack
from hitherto.columns.columns import Column, take
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.engine.rows import Lookback, Rows, Subset
from hitherto.engine.sources import SourceTables, cutoff_times
from hitherto.graph.graph import Graph
from hitherto.graph.node import Keys, Node
from hitherto.kernels.arrays import Ints
from hitherto.steps.history.ewm import Ewm
from hitherto.steps.history.last import Last
from hitherto.steps.history.rolling import Rolling
from hitherto.steps.history.steps_ahead import StepsAhead
from hitherto.time.queries import Queries
from hitherto.time.windows import Point


class ForecastRows(Subset):
    """Row `rows[i]` of `whole`, which lies `steps[i]` after its origin, the row `origins[i]`.

    The origins rise. What depends on the origin alone is computed once for each; with `shares`
    false, no two rows have the same one.
    """

    def __init__(
        self, graph: Graph, whole: Rows, rows: Ints, origins: Ints, steps: Ints, shares: bool = True
    ) -> None:
        table = replace(whole.table.select(graph.own_columns), checkpoints={})
        super().__init__(table.take(rows), whole, rows)
        self.graph, self.origins, self.steps, self.shares = graph, origins, steps, shares
        self._from_origins: dict[tuple[str | None, Keys, Keys], Lookback] = {}

    @cached_property
    def origin_numbers(self) -> Ints:
        """Each row's place in `one_for_each_origin`."""
        return np.cumsum(np.diff(self.origins, prepend=self.origins[:1]) > 0)

    @cached_property
    def one_for_each_origin(self) -> "ForecastRows":
        firsts = np.flatnonzero(np.diff(self.origins, prepend=-1))
        parts = self.rows[firsts], self.origins[firsts], self.steps[firsts]
        return ForecastRows(self.graph, self.whole, *parts, shares=False)

    def some(self, places: Ints) -> "ForecastRows":
        """Those at these rising places. They share what is computed for each origin."""
        parts = self.rows[places], self.origins[places], self.steps[places]
        some = ForecastRows(self.graph, self.whole, *parts)
        some.one_for_each_origin = self.one_for_each_origin
        some.origin_numbers = self.origin_numbers[places]
        return some

    def among_own(self, node: Node) -> Lookback:
        if not node.reaches[0].delay.origin:
            return super().among_own(node)
        if (key := (None, node.keys, node.keys)) not in self._from_origins:
            events, every, places = self.whole.among_own(node)
            timeline, origins = every.timeline, self._origin_times
            positions = self.rows if places is None else places[self.rows]
            groups, order = timeline.groups_at(positions), None
            if places is not None or node.keys != self.graph.roles.by:
                order = np.lexsort((origins.ticks, groups))
                groups, positions = groups[order], positions[order]
                origins = origins.like(origins.ticks[order])
            splits = groups.searchsorted(np.arange(len(timeline.offsets)))
            time = every.clock.like(every.clock.ticks[positions])
            queries = Queries(timeline, len(groups), timeline.offsets, splits, time, positions)
            queries.origins = origins
            self._from_origins[key] = Lookback(
                events, queries, None if order is None else order.argsort()
            )
        return self._from_origins[key]

    def on_source(self, node: Node) -> Lookback:
        if not node.reaches[0].delay.origin:
            return super().on_source(node)
        if (key := (node.source, node.our_keys, node.keys)) not in self._from_origins:
            assert isinstance(self.sources, SourceTables)
            assert node.source is not None
            assert self.table.time is not None
            events, found, places = self.sources.place(_AtOrigins(self, self._origin_times), node)
            join, unit = self.graph.roles.joins[node.source], found.clock.unit
            time = cutoff_times(self.sources.schema, join, self.table.time, unit)
            time = time if places is None else time.like(time.ticks[places.argsort()])
            queries = replace(found, time=time, origins=found.time, _ends={})
            queries.given_positions = queries.seek(time.ticks, 1)
            self._from_origins[key] = Lookback(events, queries, places)
        return self._from_origins[key]

    @cached_property
    def _origin_times(self) -> Times:
        time = self.whole.table.time
        assert time is not None
        return time.like(time.ticks[self.origins])

    def _evaluate(self, node: Node) -> Sequence[Block]:
        if isinstance(node.step, StepsAhead):
            return [self.steps.astype(np.float64)]
        if not (self.shares and depends_on_origin_alone(node)):
            return super()._evaluate(node)
        blocks: list[Block] = []
        for block in self.one_for_each_origin.blocks(node):
            if type(block) is Dense:
                blocks.append(Dense(block.values.take(self.origin_numbers, axis=1)))
            else:
                blocks += [take(column, self.origin_numbers) for column in unpack([block])]
        return blocks


class _AtOrigins(Rows):
    """Rows with their own keys, but at their origins' times."""

    def __init__(self, rows: Rows, origins: Times) -> None:
        super().__init__(Table(rows.table.n, {}, origins), rows.sources)
        self._rows = rows

    def key_columns(self, keys: Keys) -> list[Column]:
        return self._rows.key_columns(keys)


def depends_on_origin_alone(node: Node) -> bool:
    """Whether a step is sure to be the same at all of an entity's rows that have one origin."""
    if not node.reaches:
        return bool(node.inputs) and all(map(depends_on_origin_alone, node.inputs))
    reach, step = node.reaches[0], node.step
    if not reach.delay.origin or node.source is not None or step.by is not None:
        return False
    if isinstance(reach, Point):
        return reach.from_origin
    if type(step) is Rolling:  # An age counts from the row.
        return not any(stat.startswith("since") for stat in step.stats)
    return type(step) in (Ewm, Last)
