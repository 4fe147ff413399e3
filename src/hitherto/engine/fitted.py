"""A fitted graph, which decides for each call which rows are its history."""

from dataclasses import dataclass
from enum import Enum

from hitherto.columns.table import Table, stack
from hitherto.engine.carried import Carried
from hitherto.engine.cutoffs import Cutoffs
from hitherto.engine.history import AbsentColumnError, History, absent_columns, follow, log_readers
from hitherto.engine.rows import Rows
from hitherto.errors import HistoryError, listing, warn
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

    # For the steps to which input rows are events.
    carried: Carried | None = None
    # For the steps to which they are cutoffs: the events given to `fit`.
    log: Table | None = None


@dataclass(frozen=True)
class Fitted:
    graph: Graph
    # Whether the training rows were cutoffs in a log of events.
    on_cutoffs: bool = False
    # None for a plan that was saved without its rows.
    memory: Memory | None = None

    def rows(self, table: Table, history: Table | Default | None = CARRIED) -> Rows:
        """The input, ready to be evaluated against its history."""
        rows = Rows(table)
        found = self.history(rows, history, is_whole=True)
        try:
            return found.around(follow(self.graph, found.followers, rows, found.earlier))
        except AbsentColumnError:
            if not isinstance(history, Table) or self.on_cutoffs:
                raise
        # Rows that would read each other's absent values can only be cutoffs.
        _warn_beyond_history(self.graph, table, history)
        readers = log_readers(self.graph, table, history, False)
        others = [node for node in self.graph.history_nodes if node not in readers]
        return Cutoffs(follow(self.graph, others, rows, history), Rows(history), readers)

    def history(
        self, rows: Rows, history: Table | Default | None = CARRIED, is_whole: bool = False
    ) -> History:
        """Settle the input's history. Unless `is_whole`, each entity's first row will do."""
        graph, table = self.graph, rows.table
        if not graph.history_nodes:
            return History()
        if history is CARRIED and table.time is None:
            history = self.held().log if self.on_cutoffs else None
        if history is None:
            return History(graph.history_nodes)

        earlier = given = self.held().log if history is CARRIED else history
        # Tomorrow's rows lack what is not in yet, but are events, as they are after carried rows.
        are_events = not self.on_cutoffs and all(
            map(graph.roles.delay_of, absent_columns(graph.history_nodes, table))
        )
        readers = []
        if given is not None and not are_events:
            readers = log_readers(graph, table, given, self.on_cutoffs)
        others = [node for node in graph.history_nodes if node not in readers]
        if others:
            if history is CARRIED or (self.on_cutoffs and readers and table.time is not None):
                carried = self.held().carried
                earlier = given if carried is None else carried.before(others, rows, is_whole)
            elif self.on_cutoffs and readers:
                earlier = None
        log = Rows(given) if readers and given is not None else None
        return History(others, earlier, readers, log)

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


def _warn_beyond_history(graph: Graph, table: Table, history: Table) -> None:
    target = graph.roles.target
    if (
        target not in absent_columns(graph.history_nodes, table)
        or table.time is None
        or not history.n
    ):
        return
    time = stack(history.select(()), table.select(())).time
    assert time is not None
    if (last := int(time.ticks.argmax())) >= history.n:
        warn(
            f"The input runs to {time.spell(last)}, further than the horizon past the history, "
            f"and lacks {target!r}. Its rows read the history alone, so their windows are not "
            "full. To forecast that far, fit a plan with a longer horizon."
        )
