"""The other tables that an audited function reads, and which of their rows a moment knows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hitherto.analysis.arrivals import arrived
from hitherto.analysis.audit.tables import AuditedTable
from hitherto.columns.times import NO_TIME, Times
from hitherto.engine.sources import SourceTables
from hitherto.errors import PlanError
from hitherto.graph.graph import Graph
from hitherto.graph.roles import Roles
from hitherto.graph.sources import Source
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_training
from hitherto.kernels.arrays import Mask
from hitherto.steps.history.rolling import Rolling
from hitherto.time.delay import NO_DELAY
from hitherto.time.spans import Span


def split_declarations(sources: Any, own: Mapping[str, Source]) -> tuple[dict[str, Source], Any]:
    """What each source is, and the tables. Those of a plan, `own`, need no declaring."""
    if not isinstance(sources, Mapping):
        return {}, sources
    declared, tables = dict(own), {}
    for name, given in sources.items():
        if isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Source):
            tables[name], declared[name] = given
        elif isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], Source):
            declared[name], tables[name] = given
        elif own:
            tables[name] = given
        else:
            raise PlanError(
                f"audit must know when the rows of {name!r} become known. Pass the table with "
                f"its declaration, as in sources={{{name!r}: (table, ht.Source(time=...))}}."
            )
    return declared, tables


class AuditedSources:
    def __init__(self, frame: Frame, roles: Roles, frames: Mapping[str, Frame]) -> None:
        self.frames = frames
        joins = [roles.joins[name] for name in frames if roles.joins[name].time]
        # Those with a time. The others hold nothing that comes later.
        self.tables: dict[str, AuditedTable] = {}
        if not joins:
            return
        # A plan that counts each source's rows has them read, checked and put on its clock.
        counts = [Rolling(j.name, "count", "all", by=None if j.delay.rows else []) for j in joins]
        roles = replace(roles, target=None)
        given = read_training(Graph(counts, roles), frame, None, frames)
        self._late = given.sources
        at_once = {
            n: replace(j, declared=replace(j.declared, delay=None)) for n, j in roles.joins.items()
        }
        graph = Graph(counts, replace(roles, horizon=Span(), joins=at_once))
        self._prompt = SourceTables(graph, given.schema, given.sources.tables)
        for join in joins:
            own, times = frames[join.name], given.sources.tables[join.name].time
            assert times is not None
            time, by, id = (
                list(filter(None, map(own.find, map(join.bare, names))))
                for names in (join.time, join.theirs, join.id)
            )
            self.tables[join.name] = AuditedTable(own, times, time, by, id)

    def hidden(self, name: str, moment: Times) -> tuple[Mask, Mask]:
        """The rows that come later than a moment, and the earlier ones that have not arrived."""
        timed = self.tables[name].ticks != NO_TIME
        past, known = (arrived(each, name, NO_DELAY, moment) for each in (self._prompt, self._late))
        return timed & ~past, past & ~known
