"""The one row that a live plan is asked about."""

from collections.abc import Mapping, Sequence

from hitherto.columns.blocks import Block, unpack
from hitherto.columns.fields import Kind
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.engine.rows import Lookback, Rows, Sources
from hitherto.graph.binding import RowWise
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node
from hitherto.io.cells import plain
from hitherto.run.live.store import Store

# What some steps have given lately, by the values of their inputs.
Results = dict[Node, dict[tuple[object, ...], Sequence[Block]]]

_MOST_RESULTS = 256
_MOST_INPUTS = 4
_REPEATING = (Kind.CATEGORY, Kind.FLAG, Kind.TEXT, Kind.TIME)


class Recall:
    """The results of row-wise steps whose inputs keep coming back."""

    def __init__(self, graph: Graph) -> None:
        row_wise = {n: n.bound for n in graph.nodes if n.inputs and isinstance(n.bound, RowWise)}
        overwritten = {
            child for n, bound in row_wise.items() if bound.overwrite for child in n.inputs
        }
        self._all: Results = {}
        self._timeless: Results = {}
        self._tick: int | None = None
        for node in row_wise.keys() - overwritten:
            if sum(len(child.fields) for child in node.inputs) <= _MOST_INPUTS:
                fields = [field for child in node.inputs for field in child.fields]
                if all(field.levels or field.kind in _REPEATING for field in fields):
                    self._all[node] = {}
                    if all(field.kind is not Kind.TIME for field in fields):
                        self._timeless[node] = self._all[node]

    def at(self, time: Times | None) -> Results:
        """Times are worth looking up only while rows share them."""
        last, self._tick = self._tick, None if time is None else time.ticks.item(0)
        return self._all if self._tick == last else self._timeless


class Asked(Rows):
    """One row, whose history is in the stores."""

    def __init__(
        self,
        table: Table,
        store_of: Mapping[Node, Store],
        sources: Sources,
        results: Results,
    ) -> None:
        super().__init__(table, sources)
        self.store_of, self.results = store_of, results
        self._seen: dict[Store, Lookback | Rows] = {}

    def among_own(self, node: Node) -> Lookback:
        if (seen := self._seen.get(store := self.store_of[node])) is None:
            seen = self._seen[store] = store.seen_from(self.table)
        return seen if isinstance(seen, Lookback) else seen.among_own(node)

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
