"""Fits a graph, and decides for each later call which rows are its history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

import numpy as np

from hitherto.core.binding import Context, Part, State
from hitherto.core.columns import Column, missing_of
from hitherto.core.errors import ColumnError, HistoryError, listing, warn
from hitherto.core.reach import Window
from hitherto.core.spans import DAY
from hitherto.core.table import Table, stack
from hitherto.engine.carried import Carried
from hitherto.engine.cutoffs import Cutoffs
from hitherto.engine.demand import rows_read
from hitherto.engine.graph import Graph, Schema
from hitherto.engine.joining import join
from hitherto.engine.lineage import lineages, merged
from hitherto.engine.node import Node, descend, sources_of
from hitherto.engine.rows import Rows, Subset
from hitherto.kernels.arrays import Ints, Mask

T = TypeVar("T")


class Default(Enum):
    """The default of `history=`, since None means no history at all."""

    CARRIED = "carried"

    def __repr__(self) -> str:
        return "<the rows carried from fit>"


CARRIED = Default.CARRIED


class AbsentColumnError(ColumnError):
    """Input rows would read, from each other, a column that they lack."""


@dataclass(frozen=True)
class Memory:
    """The rows of data that a fitted plan holds."""

    # For the steps to which input rows are events.
    carried: Carried | None = None
    # For the steps to which they are cutoffs: the events given to `fit`.
    log: Table | None = None


@dataclass(frozen=True)
class History:
    """What each history step reads besides the input."""

    # The steps to which input rows are events, and the rows that those follow.
    followers: Sequence[Node] = ()
    earlier: Table | None = None
    # The steps to which they are cutoffs, and the events that those read.
    readers: Sequence[Node] = ()
    log: Rows | None = None

    @classmethod
    def of_training(
        cls, graph: Graph, table: Table, history: Table | None, is_log: bool
    ) -> "History":
        """`is_log` says that the input lacks some of the history's columns, the target aside."""
        readers = [] if history is None else log_readers(graph, table, history, is_log)
        followers = [node for node in graph.lookers if node not in readers]
        earlier = None if readers and _lacking(followers, history) else history
        log = Rows(_copy(history)) if readers and history is not None else None
        return cls(followers, earlier, readers, log)

    def around(self, rows: Rows) -> Rows:
        """Rows that already see what the followers need, made to see the log too."""
        return rows if self.log is None else Cutoffs(rows, self.log, self.readers)

    def learning_from_log(self, graph: Graph) -> set[Node]:
        """What lies under a cutoff's history step, and so is computed on the events alone."""
        under = set(descend(child for node in self.readers for child in node.inputs))
        return under - set(descend(graph.outputs, past_history=False))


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
        others = [node for node in self.graph.lookers if node not in readers]
        return Cutoffs(follow(self.graph, others, rows, history), Rows(history), readers)

    def history(
        self, rows: Rows, history: Table | Default | None = CARRIED, is_whole: bool = False
    ) -> History:
        """Settle the input's history. Unless `is_whole`, each entity's first row will do."""
        graph, table = self.graph, rows.table
        if not graph.lookers:
            return History()
        if history is CARRIED and table.time is None:
            history = self.held().log if self.on_cutoffs else None
        if history is None:
            return History(graph.lookers)

        earlier = given = self.held().log if history is CARRIED else history
        # Tomorrow's rows lack what is not in yet, but are events, as they are after carried rows.
        are_events = not self.on_cutoffs and all(
            map(graph.roles.delay_of, _lacking(graph.lookers, table))
        )
        readers = []
        if given is not None and not are_events:
            readers = log_readers(graph, table, given, self.on_cutoffs)
        others = [node for node in graph.lookers if node not in readers]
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
                for node in self.graph.lookers
                for sources, reach in [merged(found[node])]
            }
            raise HistoryError(
                "This plan was saved without its rows, and reads earlier ones: "
                f"{'; '.join(list(needs)[:8])}. Pass them as history=, or history=None if the "
                "input has no past. save(path, history=True) keeps them in the file."
            )
        return self.memory


def fit(
    graph: Graph, schema: Schema, output: str, table: Table, history: Table | None, is_log: bool
) -> tuple[Fitted, Rows]:
    """Bind the graph to these training rows; also gives them, ready to be evaluated."""
    found = History.of_training(graph, table, history, is_log)
    others, log, on_log = found.followers, found.log, found.learning_from_log(graph)
    events = follow(graph, others, Rows(table), found.earlier, schema)
    rows = found.around(events)

    def learn(node: Node, context: Context) -> State:
        source = log if log is not None and node in on_log else rows
        return node.step.learn(context, LocalTraining(source, node))

    graph.bind(schema, output, learn)
    if schema.time is not None and schema.time.is_date:
        _warn_of_spans_within_a_day(graph)
    carried = None
    if others and table.time is not None:
        if isinstance(events, Subset):
            carried = Carried(events.whole.table)
        else:
            carried = Carried.of(others, events, graph.roles.by)
    return Fitted(graph, log is not None, Memory(carried, None if log is None else log.table)), rows


@dataclass(frozen=True)
class LocalTraining:
    rows: Rows
    node: Node

    def map(self, tally: Callable[[Part], T]) -> list[T]:
        return [tally(self.rows.part(self.node))]

    def sample(self) -> list[Column]:
        return self.rows.part(self.node).columns


def log_readers(graph: Graph, table: Table, history: Table, is_log: bool) -> list[Node]:
    """The history steps to which the input rows are cutoffs, not events.

    A step that reads a column which the rows lack is one. If that column is no mere target, the
    history is a log of another kind of row, and so is every step that could be: all that the log
    can serve if the plan was fitted that way (`is_log`), else those that only count or time rows.
    """
    identifiers = set(graph.roles.identifiers)
    values = {node: node.sources - node.own_sources - identifiers for node in graph.lookers}
    lacking = set(_lacking(graph.lookers, table))
    served = [node for node in graph.lookers if not _lacking([node], history)]
    if lacking - {graph.roles.target} or (is_log and not any(values[node] for node in served)):
        return [node for node in served if is_log or values[node] & lacking or not values[node]]
    return [node for node in served if values[node] & lacking]


def follow(
    graph: Graph,
    lookers: Sequence[Node],
    rows: Rows,
    earlier: Table | None,
    schema: Schema | None = None,
) -> Rows:
    """The input as events that follow `earlier`."""
    if not lookers:
        return rows
    table, absent = rows.table, _lacking(lookers, rows.table)
    require_history(lookers, earlier)
    if earlier is not None and earlier.n:
        names = [*sources_of(lookers), *graph.roles.by]
        by = tuple(name for name in graph.roles.by if name in table.columns)
        events, asked = join(earlier.select(names), table.select(names), by)
        rows, first_new = Subset(table, events, asked), earlier.n
    elif absent:
        fields = (schema or graph.schema).columns
        blanks = {name: missing_of(fields[name], table.n) for name in absent}
        rows = events = Rows(Table(table.n, table.columns | blanks, table.time))
        asked, first_new = np.arange(table.n), 0
    if absent:
        refuse_unknown(lookers, events, asked, absent, slice(first_new, None))
    return rows


def require_history(lookers: Sequence[Node], earlier: Table | None) -> None:
    if earlier is not None and (lacking := _lacking(lookers, earlier)):
        raise ColumnError(f"The history lacks {listing(lacking)}, which the plan reads from it.")


def refuse_unknown(
    lookers: Sequence[Node], events: Rows, asked: Ints, absent: Sequence[str], own: slice | Mask
) -> None:
    """Refuse if the asked rows read an absent column at any of the input's `own` rows."""
    read = rows_read(lookers, events, asked)
    for name in absent:
        if read[name][own].any():
            step = next(node.step for node in lookers if name in node.sources)
            raise AbsentColumnError(
                f"The input lacks {name!r}, which {step!r} needs from the input's own rows. "
                "Add the column, or pass only rows within the horizon of the history."
            )


def _warn_of_spans_within_a_day(graph: Graph) -> None:
    for node in graph.nodes:
        for reach in node.reaches:
            span = reach.over if isinstance(reach, Window) else reach.back
            if span is not None and 0 < span.usual_nanos < DAY:
                warn(
                    f"{node.step!r} reaches back {span}, so on a column of dates it finds no "
                    "earlier day. Months are written 'mo'; 'm' is minutes."
                )


def _warn_beyond_history(graph: Graph, table: Table, history: Table) -> None:
    target = graph.roles.target
    if target not in _lacking(graph.lookers, table) or table.time is None or not history.n:
        return
    time = stack(history.select(()), table.select(())).time
    assert time is not None
    if (last := int(time.ticks.argmax())) >= history.n:
        warn(
            f"The input runs to {time.spell(last)}, further than the horizon past the history, "
            f"and lacks {target!r}. Its rows read the history alone, so their windows are not "
            "full. To forecast that far, fit a plan with a longer horizon."
        )


def _lacking(nodes: Sequence[Node], table: Table | None) -> list[str]:
    return [name for name in sources_of(nodes) if table is None or name not in table.columns]


def _copy(table: Table) -> Table:
    """The caller's frame may change after `fit` returns."""
    return table.take(np.arange(table.n))
