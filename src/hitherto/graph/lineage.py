"""Where each output column comes from, in words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hitherto.graph.binding import Historic
from hitherto.graph.expressions import PlanTime
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node
from hitherto.time.windows import Reach


class Lineage(NamedTuple):
    # The columns whose values go in.
    sources: tuple[str, ...]
    # How far back it reads; empty for its own row alone.
    reach: str


def lineages(graph: Graph) -> dict[Node, list[Lineage]]:
    """One for each field of each node."""
    found: dict[Node, list[Lineage]] = {}
    for node in graph.nodes:
        inputs = [lineage for child in node.inputs for lineage in found[child]]
        whole = merged(inputs)
        if node.column is not None:
            whole = Lineage((node.column,), "")
        elif isinstance(node.step, PlanTime):
            time = graph.roles.joins[node.table].time if node.table else graph.roles.time
            whole = Lineage(time, "")
        elif node.alias is not None and not node.inputs:
            whole = Lineage((node.alias,), "")

        inner = [whole] * len(node.fields)
        names = [field.name for child in node.inputs for field in child.fields]
        if inputs and names == [field.name for field in node.bound.fields]:
            inner = inputs  # It treats each column on its own, as Fill does.
        if isinstance(node.bound, Historic):
            reads = node.bound.reads
            each = [[reach] for reach in reads] if reads else [node.reaches] * len(inner)
            inner = [_through(reaches, below) for reaches, below in zip(each, inner, strict=True)]
        if node.where is not None:
            condition = Lineage(found[node.where][0].sources, "")
            inner = [merged([lineage, condition]) for lineage in inner]
        found[node] = inner
    return found


def merged(parts: Iterable[Lineage]) -> Lineage:
    distinct = dict.fromkeys(parts)
    sources = dict.fromkeys(name for part in distinct for name in part.sources)
    reaches = dict.fromkeys(part.reach for part in distinct if part.reach)
    return Lineage(tuple(sources), " and ".join(reaches))


def _through(reaches: Sequence[Reach], below: Lineage) -> Lineage:
    own = " and ".join(dict.fromkeys(map(str, reaches)))
    return Lineage(below.sources, f"{own}, each reading {below.reach}" if below.reach else own)
