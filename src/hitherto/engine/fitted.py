"""A fitted graph, and the rows that it holds for later calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from hitherto.columns.table import Table
from hitherto.engine.carried import Carried
from hitherto.engine.history import follow
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.errors import HistoryError, listing
from hitherto.graph.graph import Graph
from hitherto.graph.lineage import lineages, merged


class Default(Enum):
    """The default of `history=`, since None means no history at all."""

    CARRIED = "carried"

    def __repr__(self) -> str:
        return "<the rows carried from fit>"


CARRIED = Default.CARRIED


@dataclass(frozen=True)
class Memory:
    """The rows of data that a fitted plan holds."""

    carried: Carried | None = None
    # The sources given to `fit`, as they were read.
    tables: Mapping[str, Table] = field(default_factory=dict)


@dataclass(frozen=True)
class Fitted:
    graph: Graph
    # None for a plan that was saved without its rows.
    memory: Memory | None = None

    def sources(self, given: Mapping[str, Table] = {}, warns: bool = True) -> SourceTables:
        """The tables given to `fit`, but for those `given` now."""
        held = {} if self.memory is None else self.memory.tables
        return SourceTables(self.graph, self.graph.schema, {**held, **given}, warns)

    def rows(self, rows: Rows, history: Table | Default | None = CARRIED) -> Rows:
        """The input, ready to be evaluated after its history."""
        return follow(self.graph, rows, self.earlier(rows, history, is_whole=True))

    def earlier(
        self, rows: Rows, history: Table | Default | None = CARRIED, is_whole: bool = False
    ) -> Table | None:
        """The rows that the input follows. Unless `is_whole`, each entity's first row will do."""
        if not isinstance(history, Default):
            return history
        if not self.graph.history_nodes or rows.table.time is None:
            return None
        carried = self.held().carried
        return None if carried is None else carried.before(self.graph.history_nodes, rows, is_whole)

    def held(self) -> Memory:
        """The rows kept by `fit`, which the caller cannot do without."""
        if self.memory is None:
            found = lineages(self.graph)
            needs = {
                f"{listing(sources) or 'the time'} over {reach}": None
                for node in self.graph.history_nodes
                for sources, reach in [merged(found[node])]
            }
            raise HistoryError(
                "This plan was saved without its rows, and reads earlier ones: "
                f"{'; '.join(list(needs)[:8])}. Pass them as history=, or history=None if the "
                "input has no past. save(path, history=True) keeps them in the file."
            )
        return self.memory
