"""The rows that a new `Live` starts from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hitherto.engine.carried import Carried
from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.history import require_history
from hitherto.errors import ColumnError
from hitherto.io.inputs import read_history
from hitherto.io.sources import read_sources, source_frames
from hitherto.run.live.entities import Entities
from hitherto.run.live.grouping import Grouping, no_rows
from hitherto.run.live.trimming import trimmed


def carried_of(fitted: Fitted, history: Any) -> Carried | None:
    graph = fitted.graph
    is_used = history is CARRIED and graph.history_nodes and graph.roles.time
    return fitted.held().carried if is_used else None


def starting_rows(
    fitted: Fitted, groupings: Sequence[Grouping], history: Any, sources: Any
) -> Iterator[tuple[Grouping, Entities]]:
    """A source is kept whole, since rows may be asked anywhere in it, and trimmed as it grows."""
    graph, given = fitted.graph, {}
    if isinstance(sources, Mapping):
        empty = [name for name, table in sources.items() if table is None]
        source_frames(graph.roles, {name: {} for name in empty})  # Refuses an unknown name.
        given = {n: no_rows(graph, n, graph.tables[n]) for n in empty if n in graph.tables}
        sources = {name: table for name, table in sources.items() if table is not None}
    tables = fitted.sources(given | read_sources(graph, sources), warns=False)
    for name in (each.source for each in groupings if each.source):
        if name not in tables.tables:
            raise ColumnError(
                f"The plan reads the source {name!r}, but was not given its table. "
                f"Pass sources={{{name!r}: table}}. To start it empty, pass a table with no rows."
            )
    carried = carried_of(fitted, history)
    own = None if carried is None else carried.rows
    if history is not None and history is not CARRIED:
        own = read_history(tables, history)

    for grouping in groupings:
        if (source := grouping.source) is not None:
            table = tables.rows(source).table if grouping.steps else tables.tables[source]
            if table.n:
                yield grouping, grouping.entities(table)
        elif own is not None and own.n:
            require_history(grouping.steps, own)
            is_tail = carried is not None and carried.ends is not None
            yield grouping, trimmed(grouping, grouping.entities(own, is_tail), tables)
