"""Lays out the tasks that evaluate a graph on a table of many partitions."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import pandas as pd

from hitherto.columns.table import Table
from hitherto.dask import checks, source_tasks, tasks
from hitherto.dask.exchange import Later, exchange, later, shared
from hitherto.dask.partitions import Partitions
from hitherto.dask.tasks import HISTORY, Partition, Places, Sent
from hitherto.dask.worker_plan import WorkerPlan
from hitherto.engine.rows import Rows
from hitherto.graph.node import Node, descend, history_nodes_of
from hitherto.run import routing
from hitherto.run.missing_targets import reads_target
from hitherto.run.partition import detached, shared_keys
from hitherto.run.segments import Segment
from hitherto.run.source_join import Share, SourceJoin
from hitherto.time.windows import Forward


class Layout:
    """Sends rows to the task that holds their history, and the steps' values back to them.

    Args:
        tables: The partitions of the plan's own table, under None, and of each source on the
            cluster.
        table: The one of them whose rows are evaluated.
    """

    def __init__(
        self, plan: WorkerPlan, tables: Mapping[str | None, Partitions], table: str | None = None
    ) -> None:
        self.plan, self.sent, self.tables, self.table = plan, shared(plan), tables, table
        self.parts = self._parts_of(table)
        # The rows that the input follows, if there may be any.
        self.earlier: Later | None = None
        self._history: Partition | None = None
        self._repeats: Later | None = None
        self._joined: set[Node] = set()
        self._matches: defaultdict[str, list[Later]] = defaultdict(list)

    def follow(self, earlier: Later) -> None:
        """Set the history that the table's rows come after. Some of them may repeat its rows."""
        found = [later(tasks.possible_repeats, self.sent, part, earlier) for part in self.parts]
        self.earlier = later(tasks.revised_history, self.sent, found, earlier)
        self._repeats = later(tasks.repeating_rows, self.earlier)
        self._history = Partition(self.earlier, HISTORY, None)

    def on_partitions(
        self,
        nodes: Sequence[Node],
        work: Sequence[Callable[[WorkerPlan, pd.DataFrame, Rows], Any]],
        is_checked: bool = False,
    ) -> list[Later]:
        """Each partition's `work`, given its frame and rows at which `nodes` can be evaluated.

        If it `is_checked`, ids must be distinct, and a batch's warnings are given.
        """
        self._join_sources(nodes)
        alike, count = defaultdict(list), len(self.parts)
        for node in history_nodes_of(nodes):
            alike[shared_keys([node])].append(node)
        back = partial(tasks.send_values, count)
        outboxes = [box for same in alike.values() for box in self.on_segments(same, back)]
        parts = self.parts
        if outboxes:
            parts = list(map(_with_inbox, parts, exchange(outboxes, count)))
        checked: list[Later] = [None] * count
        if is_checked:
            checked = [later(len, self.id_checks())] * count
            # One partition waits for the warnings, so that the others need not wait for each other.
            checked[0] = [checked[0], self._source_warnings(), self._target_warning()]
        return [
            later(tasks.on_partition, each, self.sent, part, done)
            for each, part, done in zip(work, parts, checked, strict=True)
        ]

    def on_segments(
        self,
        history_nodes: Sequence[Node],
        work: Callable[[WorkerPlan, Places, Segment, list[Sent]], Any],
        whole: bool = False,
    ) -> list[Later]:
        """`work` on each share of the entities or, with no shared key, each stretch of time.

        With `whole`, no entity is split, so there is then a single stretch.
        """
        self._join_sources(history_nodes)
        sent, places, keys = self.sent, self.plan.places(history_nodes), shared_keys(history_nodes)
        whole |= any(isinstance(r, Forward) for node in history_nodes for r in node.reaches)
        where = count = 1 if whole and not keys else len(self.parts)
        if not keys and count > 1 and self.plan.graph.roles.time:
            where = later(routing.cut_times, self._times(self.table), self.earlier)
        outboxes = [
            later(tasks.send_partition, sent, places, p, self._repeats, where) for p in self._all()
        ]

        carry, results = None, []
        for inbox in exchange(outboxes, count):
            given = sent, places, inbox, carry, self._blank
            results.append(later(tasks.on_segment, work, *given))
            carry = None if keys else later(tasks.on_segment, tasks.carry_on, *given)
        return results

    def on_shares(
        self,
        join: SourceJoin,
        work: Callable[[WorkerPlan, Share, Table, list[Sent]], Any],
        whole: bool = False,
    ) -> list[Later]:
        """`work` on each share of a source. With `whole`, none of its entities is split."""
        sent, places, source = self.sent, self.plan.places(join.nodes), join.join.name
        theirs = self._parts_of(source)
        count = 1 if whole and not join.ours else join.count(len(theirs), len(self.parts))
        cuts = None
        if join.is_by_time and count > 1:
            cuts = later(routing.cut_times, self._times(source) + self._times(None), None)
        ours = self._all() if not whole else self.parts
        inboxes = (
            exchange(
                [
                    later(
                        source_tasks.send_to_share,
                        sent,
                        places,
                        p._replace(inboxes=()),
                        count,
                        cuts,
                    )
                    for p in parts
                ],
                count,
            )
            for parts in (theirs, ours)
        )
        carry, results = None, []
        for events, asking in zip(*inboxes, strict=True):
            given = sent, places, events, asking, carry, self._blank
            results.append(later(source_tasks.on_share, work, *given))
            if cuts is not None:
                carry = later(source_tasks.carry_on, sent, places, events, carry)
        return results

    def on_all_rows(self, node: Node, work: Callable[[WorkerPlan, Rows], Any]) -> list[Later]:
        """`work` in one task, on the keys and times of all the rows that ask of a source."""
        places = self.plan.places([node])
        found = [later(source_tasks.asking_rows, self.sent, places, part) for part in self.parts]
        return [later(source_tasks.on_stacked, work, self.sent, found)]

    def id_checks(self) -> list[Later]:
        """Tasks that fail if two partitions of a table share an id."""
        graph, results = self.plan.graph, list[Later]()
        for name in self.tables:
            own = graph.roles.id if graph.history_nodes else ()
            ids, parts = own if name is None else graph.roles.joins[name].id, self._parts_of(name)
            where = "The input" if name is None else f"The source {name!r}"
            if ids and (count := len(parts)) > 1:
                boxes = [later(checks.send_ids, self.sent, p, ids, count) for p in parts]
                inboxes = exchange(boxes, count)
                results += [later(checks.require_distinct, b, ids, where) for b in inboxes]
        return results

    def _target_warning(self) -> Later:
        if not reads_target(self.plan.graph):
            return None
        parts, sent = self._parts_of(None), self.sent
        has_gaps = later(any, [later(checks.has_gaps, sent, part) for part in parts])
        found = [later(checks.target_rows, sent, part, has_gaps, self._repeats) for part in parts]
        return later(checks.warn_of_targets, sent, self.earlier, found)

    def _source_warnings(self) -> Later:
        if not self.plan.graph.tables:
            return None
        samples = {
            name: [later(checks.sample, self.sent, part) for part in self._parts_of(name)]
            for name in (None, *self._matches)
        }
        own = samples.pop(None)
        return later(checks.warn_of_sources, self.sent, own, samples, dict(self._matches))

    def _join_sources(self, nodes: Sequence[Node]) -> None:
        """Add the tasks that send these steps' source values to the partitions and the history."""
        source_nodes = [n for n in descend(nodes) if n.source in self.plan.blanks]
        source_nodes, count = [n for n in source_nodes if n not in self._joined], len(self.parts)
        self._joined.update(source_nodes)
        outboxes = []
        for join in SourceJoin.all_of(self.plan.graph, source_nodes):
            for result in self.on_shares(join, partial(source_tasks.answer, count)):
                outboxes.append(result[0])
                self._matches[join.join.name].append(result[1])
        if outboxes:
            *inboxes, last = exchange(outboxes, count + 1)
            self.parts = list(map(_with_inbox, self.parts, inboxes))
            self._history = self._history and _with_inbox(self._history, last)

    def _all(self) -> list[Partition]:
        return [*self.parts, *filter(None, [self._history])]

    def _parts_of(self, table: str | None) -> list[Partition]:
        return [Partition(frame, at, table) for at, frame in enumerate(self.tables[table].frames)]

    def _times(self, table: str | None) -> list[Later]:
        return [later(tasks.sample_times, self.sent, part) for part in self._parts_of(table)]

    @cached_property
    def _blank(self) -> Later:
        """The table with no rows."""
        table = tasks.read(self.plan, Partition(self.tables[self.table].empty, 0, self.table))
        return shared(detached(table))


def _with_inbox(partition: Partition, inbox: Later) -> Partition:
    return partition._replace(inboxes=(*partition.inboxes, inbox))
