"""Adds the columns of lookups to the rows whose keys they match."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, outgrows_floats, take_or_miss
from hitherto.columns.fields import NUMERIC, Field
from hitherto.columns.matching import find_keys, spell_keys
from hitherto.columns.table import Table
from hitherto.errors import ColumnError, warn
from hitherto.graph.graph import Graph
from hitherto.graph.sources import Join
from hitherto.kernels.arrays import Ints

T = TypeVar("T")


def attach(
    graph: Graph,
    fields: Mapping[str, Field],
    table: Table,
    columns: Iterable[str],
    tables: Mapping[str, Table],
    warns: bool = True,
) -> Table:
    """The table with those of `columns` that lookups give. One whose keys it lacks is skipped."""
    for name, wanted in graph.lookups(columns).items():
        join = graph.roles.joins[name]
        if table.columns.keys() >= set(join.ours):
            lookup = require_table(tables, name)
            ours = [table.columns[key] for key in join.ours]
            theirs = [lookup.columns[key] for key in join.theirs]
            rows = find_keys(ours, theirs)
            if warns and table.n and rows.max() < 0:
                warn_of_no_match(join, join.ours, ours, theirs)
            added = {c: _taken(fields[c], lookup.columns[c], rows) for c in wanted}
            table = replace(table, columns=table.columns | added)
    return table


def require_table(tables: Mapping[str, T], name: str) -> T:
    if name not in tables:
        raise ColumnError(
            f"The plan reads the source {name!r}, but was not given its table. "
            f"Pass sources={{{name!r}: table}}."
        )
    return tables[name]


def warn_of_no_match(
    join: Join, names: Iterable[str], ours: list[Column], theirs: list[Column]
) -> None:
    names = list(names)
    found = f"such as {spell_keys(names, theirs, 0)}" if len(theirs[0]) else "of which it has none"
    warn(
        f"No row's key, such as {spell_keys(names, ours, 0)}, is among those of the source "
        f"{join.name!r}, {found}. Check that both tables spell their keys alike."
    )


def _taken(field: Field, column: Column, rows: Ints) -> Column:
    """A missing value would turn large ids into floats."""
    is_large = field.kind in NUMERIC and outgrows_floats(column)
    return take_or_miss(as_categories(column) if is_large else column, rows)
