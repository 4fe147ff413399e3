"""Steps' values that were computed elsewhere, and that travel with their rows as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hitherto.columns.blocks import Block, unpack
from hitherto.columns.table import Table, stack
from hitherto.engine.rows import Rows, Subset
from hitherto.graph.node import Node
from hitherto.run.partition import ROW, numbers_of


class Precomputed(Rows):
    """Rows that take a step's values from their table, if it holds them."""

    def blocks(self, node: Node) -> Sequence[Block]:
        if node.reaches and _name(node, 0) in self.table.columns:
            return [self.table.columns[name] for name in value_names([node])]
        return super().blocks(node)


class PrecomputedSubset(Precomputed, Subset):
    pass


def value_names(nodes: Iterable[Node]) -> list[str]:
    """The columns that hold these history steps' values."""
    return [_name(node, place) for node in nodes for place in range(len(node.fields))]


def values_of(rows: Rows, nodes: Sequence[Node]) -> Table:
    """The steps' values at numbered rows, beside those numbers."""
    columns = dict(zip(value_names(nodes), unpack(rows.outputs(nodes)), strict=True))
    return Table(rows.table.n, columns | {ROW: numbers_of(rows.table)})


def with_values(table: Table, parts: Iterable[Table]) -> Table:
    """Add to a table, whose row numbers rise, the values that `values_of` gave in any parts."""
    alike: dict[frozenset[str], list[Table]] = {}
    for part in parts:
        alike.setdefault(frozenset(part.columns), []).append(part)
    columns = dict(table.columns)
    for same in alike.values():
        values = stack(*same)
        values = values.take(np.argsort(numbers_of(values), kind="stable"))
        assert np.array_equal(numbers_of(values), numbers_of(table))
        columns |= values.columns
    return replace(table, columns=columns)


def _name(node: Node, place: int) -> str:
    return f"\0{node.scope}\0{node.step.key}\0{place}"
