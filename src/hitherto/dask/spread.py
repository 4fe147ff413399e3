"""Lays out the tasks that evaluate a graph on a table of many partitions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import dask.dataframe as dd
import pandas as pd

from hitherto.columns.table import Table
from hitherto.dask import meeting, routing, tasks
from hitherto.dask.exchange import Later, exchange, later, shared
from hitherto.dask.shipment import Shipment
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError
from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend
from hitherto.io.frames import Frame
from hitherto.run.partition import shared_keys
from hitherto.run.relay import Leg


@dataclass(frozen=True)
class Partitions:
    """A Dask frame's partitions, with only the columns that a graph reads."""

    frames: list[Later]
    # The frame with no rows, but all its columns.
    empty: pd.DataFrame
    divisions: tuple[Any, ...]

    @classmethod
    def of(cls, ddf: Any, graph: Graph) -> "Partitions":
        if not isinstance(ddf, dd.DataFrame):
            raise ColumnError(
                f"Expected a Dask DataFrame, not {type(ddf).__name__}. "
                "For a table in memory, use the plan's own fit and transform."
            )
        frame = Frame(ddf._meta)
        used = {
            frame.find(name) for name in (*graph.given(graph.columns), *graph.roles.identifiers)
        }
        # Optimising may merge partitions, so it must come before they are counted.
        slim = ddf[[label for label in ddf.columns if str(label) in used]].optimize()
        return cls(slim.to_delayed(), ddf._meta, slim.divisions)


@dataclass
class Spread:
    """Rows go to where their history is, and the history steps' values come back."""

    shipment: Shipment
    partitions: Partitions
    # The rows that the input follows, if there may be any.
    earlier: Later | None
    sent: Later = field(init=False)

    def __post_init__(self) -> None:
        self.sent = shared(self.shipment)

    def witnesses(self, times: Later) -> list[Later]:
        frames = enumerate(self.partitions.frames)
        return [later(meeting.witnesses, self.sent, frame, at, times) for at, frame in frames]

    @cached_property
    def met(self) -> Later:
        """`earlier`, marked where the input repeats it."""
        parts = self.witnesses(later(meeting.times_of, self.earlier))
        return later(meeting.with_repeats, self.sent, parts, self.earlier)

    def on_partitions(
        self,
        nodes: Sequence[Node],
        work: Sequence[Callable[[Shipment, pd.DataFrame, Rows], Any]],
    ) -> list[Later]:
        """Each partition's `work`, given its frame and rows at which `nodes` can be evaluated."""
        frames = self.partitions.frames
        alike = defaultdict(list)
        for node in descend(nodes, past_history=False):
            if node.reads_own:
                alike[shared_keys([node])].append(node)
        outboxes = [box for same in alike.values() for box in self.on_legs(same, tasks.send_back)]
        inboxes = exchange(outboxes, len(frames)) if outboxes else [None] * len(frames)
        return [
            later(tasks.on_partition, each, self.sent, frame, inbox)
            for each, frame, inbox in zip(work, frames, inboxes, strict=True)
        ]

    def on_legs(
        self,
        history_nodes: Sequence[Node],
        work: Callable[[Shipment, tasks.Places, Leg, list[tasks.Parcel]], Any],
        whole: bool = False,
    ) -> list[Later]:
        """`work` on each share of the entities or, with no shared key, each stretch of time.

        With `whole`, no entity is split, so there is then a single stretch.
        """
        frames, sent, places = (
            self.partitions.frames,
            self.sent,
            self.shipment.places(history_nodes),
        )
        keys = shared_keys(history_nodes)
        where = count = 1 if whole and not keys else len(frames)
        if not keys and count > 1 and self.shipment.graph.roles.time:
            samples = [later(tasks.sample_times, sent, frame) for frame in frames]
            where = later(routing.cut_times, samples, self.earlier)
        outboxes = [
            later(tasks.send_partition, sent, places, frame, number, where)
            for number, frame in enumerate(frames)
        ]
        if self.earlier is not None:
            outboxes.append(later(tasks.send_history, sent, places, self.met, where))

        blank, carry, results = shared(self.blank()), None, []
        for inbox in exchange(outboxes, count):
            results.append(later(tasks.on_leg, work, sent, places, inbox, carry, blank))
            if not keys:
                carry = later(tasks.on_leg, tasks.carry_on, sent, places, inbox, carry, blank)
        return results

    def blank(self) -> Table:
        return tasks.read(self.shipment, self.partitions.empty)
