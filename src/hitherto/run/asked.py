"""The one row that a live plan is asked about."""

from collections.abc import Collection, Mapping, Sequence

from hitherto.core.binding import RowWise
from hitherto.core.blocks import Block, unpack
from hitherto.core.fields import Kind
from hitherto.core.table import Table
from hitherto.engine.graph import Graph
from hitherto.engine.node import Node
from hitherto.engine.rows import Lookback, Rows
from hitherto.run.cells import plain
from hitherto.run.store import Store

# What some steps have given lately, by the values of their inputs.
Results = dict[Node, dict[tuple[object, ...], Sequence[Block]]]

_MOST_RESULTS = 256
_MOST_INPUTS = 4
_REPEATING = (Kind.CATEGORY, Kind.FLAG, Kind.TEXT, Kind.TIME)


def repeating(graph: Graph) -> list[Node]:
    """The row-wise steps whose inputs keep coming back, and whose results no step overwrites."""
    row_wise = {n: n.bound for n in graph.nodes if n.inputs and isinstance(n.bound, RowWise)}
    spare = {child for node, bound in row_wise.items() if bound.overwrite for child in node.inputs}
    return [
        node
        for node in row_wise
        if node not in spare
        and sum(len(child.fields) for child in node.inputs) <= _MOST_INPUTS
        and all(f.levels or f.kind in _REPEATING for child in node.inputs for f in child.fields)
    ]


class Asked(Rows):
    """One row, whose history is in the stores."""

    def __init__(
        self,
        table: Table,
        store_of: Mapping[Node, Store],
        cutoff_steps: Collection[Node],
        results: Results,
    ) -> None:
        super().__init__(table)
        self.store_of, self.cutoff_steps, self.results = store_of, cutoff_steps, results
        self._seen: dict[tuple[Store, bool], Lookback | Rows] = {}

    def lookback(self, node: Node) -> Lookback:
        store, cutoff = view = self.store_of[node], node in self.cutoff_steps
        if (seen := self._seen.get(view)) is None:
            seen = self._seen[view] = store.seen_from(self.table, cutoff)
        return seen if isinstance(seen, Lookback) else seen.lookback(node)

    def _evaluate(self, node: Node) -> Sequence[Block]:
        if (results := self.results.get(node)) is None:
            return Rows._evaluate(self, node)
        columns = unpack(self.outputs(node.inputs))
        if (blocks := results.get(values := tuple(map(plain, columns)))) is None:
            if len(results) >= _MOST_RESULTS:
                results.clear()
            assert isinstance(node.bound, RowWise)
            blocks = results[values] = node.bound.compute(columns)
        return blocks
