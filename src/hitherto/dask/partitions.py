"""The Dask frames that a run is given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import dask.dataframe as dd
import pandas as pd

from hitherto.dask.exchange import Later
from hitherto.errors import ColumnError
from hitherto.graph.graph import Graph
from hitherto.io.frames import Frame
from hitherto.io.sources import declared_tables


@dataclass(frozen=True)
class Partitions:
    """A Dask frame's partitions, with only the columns that are read."""

    frames: list[Later]
    # The frame with no rows, but all its columns.
    empty: pd.DataFrame
    divisions: tuple[Any, ...]

    @classmethod
    def of(cls, ddf: Any, names: Iterable[str] | None) -> "Partitions":
        """With the named columns, or with None, all."""
        frame = Frame(require_dask(ddf)._meta)
        used = set(frame.names if names is None else map(frame.find, names))
        # Optimising may merge partitions, so it must come before they are counted.
        slim = ddf[[label for label in ddf.columns if str(label) in used]].optimize()
        return cls(slim.to_delayed(), ddf._meta, slim.divisions)


def require_dask(ddf: Any) -> Any:
    if not isinstance(ddf, dd.DataFrame):
        raise ColumnError(
            f"Expected a Dask DataFrame, not {type(ddf).__name__}. "
            "For a table in memory, use the plan's own fit and transform."
        )
    return ddf


def own_columns(graph: Graph) -> list[str]:
    """What is read of the plan's own table, but for its label's columns."""
    return [*graph.given(graph.columns), *graph.roles.identifiers]


def sort_sources(graph: Graph, sources: Any) -> tuple[dict[str, Any], dict[Any, Partitions]]:
    """The sources to read in memory, and those that stay on the cluster: Dask frames with a time.

    A graph with no steps is that of a plan whose `Columns` are yet to be settled.
    """
    small, large = {}, {}
    for name, table in declared_tables(graph.roles, sources).items():
        join = graph.roles.joins[name]
        if not isinstance(table, dd.DataFrame):
            small[name] = table
        elif join.is_lookup:
            small[name] = table.compute()
        elif not graph.steps:
            large[name] = Partitions.of(table, None)
        elif name in graph.tables:
            large[name] = Partitions.of(table, map(join.bare, [*graph.tables[name], *join.time]))
    return small, large


def in_memory(table: Any) -> Any:
    return table.compute() if isinstance(table, dd.DataFrame) else table
