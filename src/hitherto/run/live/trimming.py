"""Drops the kept rows that no later row will read, even one that arrives somewhat late."""

from dataclasses import replace

import numpy as np

from hitherto.columns.indexing import ranges, union
from hitherto.columns.table import Checkpoints, Table
from hitherto.engine.demand import rows_needed, tail
from hitherto.engine.rows import NO_SOURCES, Sources
from hitherto.engine.sources import aligned, as_cutoffs
from hitherto.graph.node import history_nodes_of
from hitherto.kernels.arrays import Ints
from hitherto.run.live.entities import Entities, row_keys
from hitherto.run.live.grouping import Grouping
from hitherto.run.partition import numbered, numbers_of
from hitherto.time.shifts import slack

# However little a plan reads, a row may be this many rows late.
LEAST_LATENESS = 32


def trimmed(
    grouping: Grouping, entities: Entities, sources: Sources, present: int | None = None
) -> Entities:
    """Leave as many recent rows as the steps read, and before them just what those need.

    A source is trimmed an entity at a time. Its rows from `present` on are not yet recent.
    """
    starts, ends = entities.offsets[:-1], entities.offsets[1:]
    recent = ends if present is None else np.array([present])
    if not (recent - starts - entities.old > LEAST_LATENESS).any():
        return entities
    table = numbered(entities.table)
    read = numbers_of(needed_later(grouping, table, entities.offsets, sources))
    cuts = recent - np.maximum(np.diff(read.searchsorted(entities.offsets)), LEAST_LATENESS)
    cutting = cuts > starts + entities.old
    if not cutting.any():
        return entities

    before = ranges(starts[cutting], cuts[cutting])
    offsets = np.append(0, (cuts - starts)[cutting].cumsum())
    needed = needed_later(grouping, table.take(before), offsets, sources)
    drop = np.zeros(table.n, bool)
    drop[before] = True
    drop[numbers_of(needed)] = False
    dropped = np.add.reduceat(drop, starts, dtype=np.int64)

    # An entity that loses nothing stays as it was, open to rows of any age.
    changed = (dropped > 0).repeat(ends - starts)
    checkpoints = {}
    for key, (rows, states) in needed.checkpoints.items():
        rows = numbers_of(needed)[rows]
        earlier = table.checkpoints.get(key, Checkpoints(rows[:0], states[:0]))
        new, stay = changed[rows], ~changed[earlier.rows]
        checkpoints[key] = Checkpoints(
            np.append(rows[new], earlier.rows[stay]),
            np.concatenate([states[new], earlier.states[stay]]),
        )
    whole = Table(table.n, entities.table.columns, table.time, checkpoints)
    dropped_ids = entities.dropped_ids
    if grouping.id and table.time is None:
        dropped_ids = dropped_ids + row_keys(whole.take(np.flatnonzero(drop)), grouping.id)
    return Entities(
        entities.keys,
        entities.offsets - np.append(0, dropped.cumsum()),
        np.where(dropped > 0, cuts - starts - dropped, entities.old),
        whole.take(np.flatnonzero(~drop)),
        dropped_ids,
    )


def needed_later(grouping: Grouping, table: Table, offsets: Ints, sources: Sources) -> Table:
    """The rows that the steps need from each entity's last time on, with their checkpoints."""
    if grouping.join is None:
        return tail(grouping.steps, grouping.rows(table, offsets, sources))
    events, schema = grouping.rows(table, offsets, NO_SOURCES), grouping.graph.schema
    needed, checkpoints = [np.array([table.n - 1])], dict[str, Checkpoints]()
    for step in grouping.steps:
        unit = 0 if table.time is None else table.time.unit
        line = aligned(schema, grouping.join, events.timeline(step.keys), unit)
        groups = len(line.offsets) - 1
        time = None if line.time is None else line.time.like(line.time.ticks.max().repeat(groups))
        queries = as_cutoffs(grouping.join, line, np.arange(groups + 1), time)
        queries = queries.at_the_earliest(slack(time, [s for r in step.reaches for s in r.spans]))
        needed += rows_needed(step, events, queries, queries.positions, checkpoints)
    kept = union(needed)

    # Steps in the source's `columns=` must go on giving the same values from the first of these.
    if inner := history_nodes_of(node for step in grouping.steps for node in step.reads):
        outer = {step.step.key for step in grouping.steps}
        folded = [c.rows.max(initial=0) + 1 for k, c in table.checkpoints.items() if k not in outer]
        stop = min(max([kept[0], *folded]) + 1, table.n)
        head = grouping.rows(numbered(table.take(np.arange(stop))), np.array([0, stop]), NO_SOURCES)
        rows = numbers_of(found := tail(inner, head))
        checkpoints |= {
            k: Checkpoints(rows[c.rows], c.states) for k, c in found.checkpoints.items()
        }
        kept = union([rows, np.arange(kept[0], table.n)])
    return replace(table, checkpoints=checkpoints).take(kept)
