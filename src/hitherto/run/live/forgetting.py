"""When an entity has been idle for so long that no step can see it any more."""

import time
from collections.abc import Sequence

import numpy as np

from hitherto.columns.fields import Kind
from hitherto.columns.times import DAY, MICROS, NO_TIME, Times
from hitherto.errors import HistoryError, PlanError
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node
from hitherto.run.live.state import Forget
from hitherto.time.spans import Span, parse_clock
from hitherto.time.windows import Forward, Point, Reach

# Idle entities are looked for this many times in each `forget`.
_SWEEPS = 16


class Forgetting:
    """All times and lengths are in microseconds."""

    def __init__(self, graph: Graph, forget: str) -> None:
        schema, span = graph.schema, parse_clock(forget, "span forget=")
        if schema.time is None or schema.time.kind is not Kind.TIME:
            raise PlanError("forget= is clock time, so the plan needs dates, or a unit=.")
        paths = {
            node: _longest_path(node, forget)
            for node in (*graph.history_nodes, *graph.source_nodes)
        }
        for node, path in paths.items():
            if _nanos(path) > span.usual_nanos:
                raise PlanError(
                    f"forget={forget!r} would drop rows that {node.step!r} reads, "
                    f"{sum(path, Span())} back. Make it at least that long."
                )
        reach = max(map(_nanos, paths.values()), default=0)
        # Months, working days and local days are at times longer than usual.
        margin = 0
        if any(s.months or s.workdays for path in paths.values() for s in path):
            margin = reach // 4 + 7 * DAY
        elif any(field.is_date for field in schema.times.values()) or schema.is_daily:
            margin = 2 * DAY
        elif schema.time.zone and reach >= DAY:
            margin = DAY // 12
        self.reach = (reach + margin) // MICROS
        # Rows may come a little late, even if `forget` is exactly as long as a window.
        self.idle = max(span.usual_nanos, reach + margin + reach // 10) // MICROS
        self.is_dated, self.swept = schema.grid.is_dated, NO_TIME

    def due(self, now: Times) -> Forget | None:
        """Which entities to drop, if it is time to look for them again."""
        latest = int(now.coarse()[0])
        if self.is_dated:  # One row with a wrong year must not make every entity idle.
            latest = min(latest, time.time_ns() // MICROS)
        before = max(latest - self.idle, NO_TIME)
        return Forget(before, self.reach) if before >= self.swept + self.idle // _SWEEPS else None


def require_remembered(asked: Times, complete_from: int) -> None:
    if NO_TIME < asked.coarse().item(0) < complete_from:
        edge = Times(np.array([complete_from]), MICROS, asked.zone, asked.grid)
        raise HistoryError(
            f"The features of a row at {asked.spell(0)} could need rows that forget= has "
            f"dropped. They can be given from {edge.spell(0)} on."
        )


def _longest_path(node: Node, forget: str) -> list[Span]:
    """The spans that add up to the furthest that a step reads back."""
    own = [_spans(reach) for reach in node.reaches]
    if None in own:
        raise PlanError(
            f"forget={forget!r} would drop rows that {node.step!r} reads, since it goes back any "
            "length of time. Give it a window in clock time, or leave forget= out."
        )
    below = [_longest_path(inner, forget) for inner in node.reads]
    return max(filter(None, own), key=_nanos, default=[]) + max(below, key=_nanos, default=[])


def _spans(reach: Reach) -> list[Span] | None:
    """None if it is not bounded in clock time."""
    if isinstance(reach, Forward):
        return []
    if isinstance(reach, Point):
        if reach.from_known and not reach.delay.spans:
            return None
        spans = [reach.back, reach.within or Span(), reach.delay.longest * reach.from_known]
    elif reach.over is None:
        return None
    else:
        spans = [reach.over, reach.delay.longest]
    return None if reach.delay.rows or any(span.rows for span in spans) else spans


def _nanos(spans: Sequence[Span]) -> int:
    return sum(span.usual_nanos for span in spans)
