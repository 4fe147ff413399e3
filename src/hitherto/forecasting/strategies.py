"""The two ways to reach many steps: from the origin to each directly, or one step at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from hitherto.columns.columns import as_numbers
from hitherto.columns.indexing import ranges
from hitherto.columns.table import Table, stack
from hitherto.engine.demand import tail
from hitherto.engine.fitting import LocalTraining
from hitherto.engine.response import Response
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.forecasting.examples import Examples, Features, draw_pairs, examples_of
from hitherto.forecasting.future import held_out
from hitherto.forecasting.panel import Panel
from hitherto.forecasting.rows import ForecastRows
from hitherto.graph.binding import Context, State
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend, groupings_of
from hitherto.kernels.arrays import Floats, Ints, Mask
from hitherto.run.partition import numbered, numbers_of
from hitherto.steps.history.steps_ahead import StepsAhead

# The most that are evaluated at once, where entities do not read each other.
PART_ROWS, PART_FORECASTS = 2_000_000, 250_000
# A row is trained on from about so many origins, unless that gives few. More add little.
_DRAWS, _FEW_ROWS = 3, 30_000


class Model(Protocol):
    """A model of the response. Its *members* are forecasts of which it takes a weighted mean."""

    # The place of the feature that it takes apart from the others, and its matrices' type.
    recent: int | None
    dtype: str
    # The most origins and rows that it is trained on.
    most_origins: int
    most_rows: int
    weights: Floats

    def fit(self, examples: Examples) -> None: ...

    def predict(self, features: Features) -> tuple[Floats, Floats]:
        """A row for each member, and how large each row's error will be beside the others'."""

    def lacks_too_much(self, features: Features) -> Mask:
        """Where too many features are missing for it to predict."""


class Needed(NamedTuple):
    """Some of a panel's rows, with checkpoints for the rest, and where each entity's start."""

    table: Table
    offsets: Ints


class Prediction(NamedTuple):
    """Of each entity's next rows in turn. It is missing where there is too little past."""

    members: Floats
    doubts: Floats
    response: Response

    @classmethod
    def joined(cls, parts: list["Prediction"]) -> "Prediction":
        each = zip(*(part.response.operands for part in parts), strict=True)
        operands = [xs[0] if isinstance(xs[0], float) else np.concatenate(xs) for xs in each]
        members = np.concatenate([part.members for part in parts], axis=1)
        doubts = np.concatenate([part.doubts for part in parts])
        return cls(members, doubts, replace(parts[0].response, operands=operands))

    def take(self, rows: Ints) -> "Prediction":
        members = self.members.take(rows, axis=1)
        return Prediction(members, self.doubts[rows], self.response.take(rows))


@dataclass(frozen=True)
class Strategy:
    """Direct if the graph counts from origins, and otherwise recursive."""

    sources: SourceTables
    ahead: int

    @property
    def graph(self) -> Graph:
        return self.sources.graph

    @property
    def trained_steps(self) -> int:
        return self.ahead if self.graph.roles.forecasts else 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what the sources have cached, which holds nodes."""
        sources = self.sources
        return Strategy, (SourceTables(sources.graph, sources.schema, sources.tables), self.ahead)

    def bound_to(self, panel: Panel) -> "Strategy":
        """With steps that have learned afresh; from a sample, if they vary with the origin."""
        graph, schema = self.graph.afresh(), self.sources.schema
        sources = SourceTables(graph, schema, self.sources.tables)
        whole = Rows(panel.table, sources)
        share = PART_FORECASTS / self.trained_steps / panel.table.n
        pairs = draw_pairs(panel, self.trained_steps, share, np.random.default_rng(0))
        asked = ForecastRows(graph, whole, *pairs) if len(pairs.rows) else whole
        outer = set(descend(graph.roots, past_history=False)) if graph.roles.forecasts else set()

        def learn(node: Node, context: Context) -> State:
            rows = asked if node in outer and _varies(node) else whole
            rows = rows if node.table is None else sources.rows(node.table)
            return node.step.learn(context, LocalTraining(rows, node))

        graph.bind(schema, "numpy", learn)
        return replace(self, sources=sources)

    def examples(self, panel: Panel, model: Model, effort: float = 1.0) -> Examples | None:
        """A seeded sample of origins and steps; None if no row has a response."""
        rng, steps, found = np.random.default_rng(0), self.trained_steps, []
        share = effort * model.most_origins / panel.table.n
        total = effort * min(model.most_rows, max(_DRAWS * panel.table.n, _FEW_ROWS))
        for _, part in self._parts(panel, len(panel)):
            pairs = draw_pairs(part, steps, share, rng)
            if len(pairs.rows):
                asked = ForecastRows(self.graph, Rows(part.table, self.sources), *pairs)
                most = int(total * part.table.n / panel.table.n) + 1
                y = part.y[pairs.rows]
                found.append(examples_of(asked, y, steps, most, model.recent, model.dtype, rng))
        found = [part for part in found if len(part.response)]
        return Examples.joined(found) if found else None

    def needed(self, past: Panel) -> Needed:
        """The rows that a recursive forecast reads again at each step."""
        table = tail(self.graph.history_nodes, Rows(numbered(past.table), self.sources))
        return Needed(
            table.select(past.table.columns), numbers_of(table).searchsorted(past.offsets)
        )

    def predict(
        self, model: Model, past: Panel, future: Table, needed: Needed | None = None
    ) -> Prediction:
        """`future` holds each entity's next rows in turn. Pass `needed(past)` if it is at hand."""
        future = self.sources.with_lookups(future, self.graph.columns)
        if not self.graph.roles.forecasts:
            found = self._recursive(model, needed or self.needed(past), future)
        else:
            parts = []
            for entities, part in self._parts(past, PART_FORECASTS // self.ahead + 1):
                rows = np.arange(entities[0] * self.ahead, (entities[-1] + 1) * self.ahead)
                parts.append(self._direct(model, part, future.take(rows)))
            found = Prediction.joined(parts)
        found.members[:, (past.counts < 2).repeat(self.ahead)] = np.nan
        return found

    def predict_in_turn(
        self, model: Model, past: Panel, future: Table, needed: Needed | None = None
    ) -> Prediction:
        """As `predict`, but no entity reads another's values from after its own last row.

        Only a recursive plan could. It is run once for each time at which an entity ends.
        """
        ticks, ahead = past.time.ticks, self.ahead
        ends = ticks[past.lasts]
        if self.graph.roles.forecasts or self.keeps_entities_apart or ends.min() == ends.max():
            return self.predict(model, past, future, needed)
        parts, places = [], []
        for end in np.unique(ends):
            counts = np.add.reduceat(ticks <= end, past.firsts, dtype=np.int64)
            cut, rows, _ = held_out(self.graph, past, past.firsts + counts - 1, ahead)
            given = np.flatnonzero((counts > 0).repeat(ahead))
            own_ends = ends[given // ahead]
            chosen = np.where(own_ends <= end, rows.n + given, np.arange(rows.n))
            found = self.predict(model, cut, stack(rows, future).take(chosen))
            parts.append(found.take(np.flatnonzero(own_ends == end)))
            places.append(given[own_ends == end])
        return Prediction.joined(parts).take(np.concatenate(places).argsort())

    def _direct(self, model: Model, past: Panel, future: Table) -> Prediction:
        table, rows = self._extended(past.table, past.offsets, future)
        origins = rows[:: self.ahead].repeat(self.ahead) - 1
        asked = ForecastRows(self.graph, Rows(table, self.sources), rows, origins, rows - origins)
        features = Features.of(asked, model.recent, model.dtype)
        members, doubts = model.predict(features)
        members[:, model.lacks_too_much(features)[:: self.ahead].repeat(self.ahead)] = np.nan
        return Prediction(members, doubts, Response.at(self.graph, asked))

    def _recursive(self, model: Model, past: Needed, future: Table) -> Prediction:
        table, places = self._extended(*past, future)
        target, count = self.graph.roles.target, future.n // self.ahead
        assert target is not None
        whole, y = _Filling(table, self.sources), as_numbers(table.columns[target])
        ones, parts, is_short = np.ones(count, np.int64), [], None
        for rows in np.ascontiguousarray(places.reshape(count, self.ahead).T):
            asked = ForecastRows(self.graph, whole, rows, rows, ones, shares=False)
            features = Features.of(asked, model.recent, model.dtype)
            is_short = model.lacks_too_much(features) if is_short is None else is_short
            predicted = np.where(is_short, np.nan, model.weights @ model.predict(features)[0])
            parts.append(
                Prediction(predicted[None], np.ones(count), Response.at(self.graph, asked))
            )
            y[rows] = parts[-1].response.inverted(predicted)
            whole.forget()
        by_entity = np.arange(future.n).reshape(self.ahead, count).T.ravel()
        return Prediction.joined(parts).take(by_entity)

    def _extended(self, past: Table, offsets: Ints, future: Table) -> tuple[Table, Ints]:
        """Each entity's next rows straight after its past, so that no step sorts; and where."""
        starts = past.n + self.ahead * np.arange(len(offsets))
        edges = np.column_stack([offsets, starts])
        order = ranges(edges[:-1].ravel(), edges[1:].ravel())
        return stack(past, future).take(order), offsets[1:].repeat(self.ahead) + np.arange(future.n)

    def _parts(self, panel: Panel, most_entities: int) -> Iterator[tuple[Ints, Panel]]:
        if self.keeps_entities_apart:
            return panel.parts(PART_ROWS, most_entities)
        return iter([(np.arange(len(panel)), panel)])

    @cached_property
    def keeps_entities_apart(self) -> bool:
        return all({*self.graph.roles.by} <= {*by} for by in groupings_of(self.graph.roots))


class _Filling(Rows):
    """A table whose target is filled in as it is predicted."""

    def forget(self) -> None:
        """Drop all that was computed from values. The order of the rows stays."""
        for computed in (self._blocks, self._arranged, self._filtered, self._on_filtered):
            computed.clear()


def _varies(node: Node) -> bool:
    under = descend([node], past_history=False)
    return node.waits_for_origin or any(isinstance(inner.step, StepsAhead) for inner in under)
