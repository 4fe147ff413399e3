"""Checks that a direct plan's lags reach as far as it forecasts."""

import math

from hitherto.errors import PlanError, count_of, shorten, warn
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend
from hitherto.steps.history.steps_ahead import StepsAhead
from hitherto.steps.tabular.fill import Fill
from hitherto.steps.tabular.where import Where
from hitherto.time.grid import Grid
from hitherto.time.windows import Point

_REMEDY = (
    "A Lag counts from the row, and is missing until that row is known. Count from the last known "
    "row, as in Lag({target!r}, 0, origin=True), or pass strategy='recursive'."
)


def check_lags(graph: Graph, grid: Grid, ahead: int) -> None:
    """Refuse a plan that has no response or no feature at some step; warn if it has no past."""
    target = graph.roles.target
    remedy = _REMEDY.format(target=target)

    def beyond(last: float) -> str:
        return f"past step {last:.0f}, and the forecast goes {count_of(ahead, 'step')} ahead"

    for _, operand, _ in graph.response:
        if isinstance(operand, Node) and (last := _last_step(operand, grid)) < ahead:
            response = shorten(repr(graph.roles.response), 120)
            raise PlanError(f"The response {response} is unknown {beyond(last)}. {remedy}")
    outer = descend(graph.roots, past_history=False)
    of_target = [_last_step(n, grid) for n in outer if n.reads_own and target in n.columns]
    if (last := max(of_target, default=ahead)) >= ahead:
        return
    features = (node for node in graph.outputs if not isinstance(node.step, StepsAhead))
    if not graph.response and all(_last_step(node, grid) < ahead for node in features):
        raise PlanError(f"No feature is known {beyond(last)}. {remedy}")
    warn(f"No feature reads any past of {target!r} {beyond(last)}. {remedy}")


def _last_step(node: Node, grid: Grid) -> float:
    """The furthest step at which it can have a value; infinite unless that is sure."""
    if not node.reaches:
        inputs = () if isinstance(node.step, Fill | Where) else node.inputs
        return min((_last_step(inner, grid) for inner in inputs), default=math.inf)
    if node.where is not None or node.source is not None or node.step.by is not None:
        return math.inf
    return max(
        grid.steps_in(reach.back) or math.inf
        if isinstance(reach, Point)
        and reach.delay.origin
        and not (reach.from_known or reach.within)
        else math.inf
        for reach in node.reaches
    )
