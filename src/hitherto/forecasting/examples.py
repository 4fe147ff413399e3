"""What a model is given: the features of rows that are asked for from origins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hitherto.engine.response import Response
from hitherto.forecasting.panel import Panel
from hitherto.forecasting.rows import ForecastRows
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend
from hitherto.io.output import to_numpy
from hitherto.kernels.arrays import Array, Floats, Ints
from hitherto.time.grid import Grid
from hitherto.time.windows import Point


@dataclass(frozen=True)
class Features:
    # A row for each row asked for.
    matrix: Array
    steps: Ints
    # A row for each origin: the values at it and before it, newest first. It may have no columns.
    recent: Array
    # For each row of `matrix`, its row of `recent`.
    origins: Ints

    @classmethod
    def of(cls, rows: ForecastRows, recent: int | None, dtype: str) -> "Features":
        """The feature at the place `recent` is kept apart from the others."""
        others = list(rows.graph.outputs)
        apart = [] if recent is None else [others.pop(recent)]
        latest = _matrix(rows.one_for_each_origin if rows.shares else rows, apart, dtype)
        return cls(_matrix(rows, others, dtype), rows.steps, latest, rows.origin_numbers)


@dataclass(frozen=True)
class Examples:
    """Training rows."""

    features: Features
    # For each row: its response, and what an error in it costs.
    response: Floats
    sizes: Floats
    # The response at each origin and step, also of rows that were not drawn.
    paths: Array

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        if len(parts) == 1:
            return parts[0]
        each = [part.features for part in parts]
        starts = np.cumsum([0, *(len(part.paths) for part in parts)])
        features = Features(
            np.concatenate([part.matrix for part in each]),
            np.concatenate([part.steps for part in each]),
            np.concatenate([part.recent for part in each]),
            np.concatenate([part.origins + n for part, n in zip(each, starts, strict=False)]),
        )
        rest = zip(*((part.response, part.sizes, part.paths) for part in parts), strict=True)
        return cls(features, *map(np.concatenate, rest))


class Pairs(NamedTuple):
    """Rows of a panel, and the rising origins that each lies so many steps after."""

    rows: Ints
    origins: Ints
    steps: Ints


def draw_pairs(panel: Panel, ahead: int, share: float, rng: np.random.Generator) -> Pairs:
    """A share of the rows as origins, each with all of its next rows that have a target.

    A row's chance rises along its series: later ones have more past, and are more like the next.
    """
    drawn = np.arange(panel.table.n)
    if share < 1:
        along = (drawn - panel.firsts.repeat(panel.sizes)) / panel.sizes.repeat(panel.sizes)
        chances = share + min(share, 1 - share) * (2 * along - 1)
        drawn = np.flatnonzero(rng.random(len(drawn)) < chances)
    origins, steps = drawn.repeat(ahead), np.tile(np.arange(1, ahead + 1), len(drawn))
    rows = panel.find(origins, steps)
    kept = ~np.isnan(panel.values_at(rows))
    return Pairs(rows[kept], origins[kept], steps[kept])


def examples_of(
    asked: ForecastRows,
    target: Floats,
    ahead: int,
    most: int,
    recent: int | None,
    dtype: str,
    rng: np.random.Generator,
) -> Examples:
    """At most so many of the rows asked for, whose `target` is given."""
    response = Response.at(asked.graph, asked)
    values = response.of(target)
    paths = np.full((asked.one_for_each_origin.table.n, ahead), np.nan, np.float32)
    paths[asked.origin_numbers, asked.steps - 1] = values
    drawn = np.flatnonzero(~np.isnan(values))
    if len(drawn) > most:
        drawn = np.sort(rng.choice(drawn, most, replace=False, shuffle=False))
    features = Features.of(asked.some(drawn), recent, dtype)
    return Examples(features, values[drawn], sizes_of(response.take(drawn), len(drawn)), paths)


def sizes_of(response: Response, n: int) -> Floats:
    """What an error of 1 in the response costs at each row; 1 where that is unknown.

    It is the geometric mean of that error in the target's units and as a share of the target.
    """
    level = response.inverted(np.zeros(n))
    change = np.abs(response.inverted(np.ones(n)) - level)
    with np.errstate(all="ignore"):
        return np.where(change > 0, change / np.sqrt(np.abs(level) + change), 1.0)


def recent_feature(graph: Graph) -> int | None:
    """The place of the first feature made of a column's lags 0, 1, 2 and so on from the origin."""
    for place, output in enumerate(graph.outputs):
        for node in descend([output], past_history=False):
            if 0 < count_recent(node, graph.schema.grid) == len(output.fields):
                return place
    return None


def count_recent(node: Node, grid: Grid) -> int:
    """How many lags it has, if they are 0, 1 and so on from the origin; otherwise 0."""
    lags = [r.back for r in node.reaches if isinstance(r, Point) and r.from_origin]
    steps = list(map(grid.steps_in, lags))
    return len(steps) if len(steps) > 1 and steps == list(range(len(steps))) else 0


def _matrix(rows: ForecastRows, nodes: Sequence[Node], dtype: str) -> Array:
    fields = [field for node in nodes for field in node.fields]
    if not fields:
        return np.empty((rows.table.n, 0), dtype)
    matrix = to_numpy(fields, rows.outputs(nodes), dtype, rows.table.n)
    return np.where(infinite, np.nan, matrix) if (infinite := np.isinf(matrix)).any() else matrix
