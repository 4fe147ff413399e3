"""Which rows of a source had arrived when a prediction was made."""

from functools import reduce
from operator import or_

import numpy as np

from hitherto.columns.times import Times
from hitherto.engine.sources import SourceTables, aligned, as_cutoffs, cutoff_times
from hitherto.graph.node import Node
from hitherto.kernels.arrays import Mask
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.spans import Span


def delay_of_reads(node: Node) -> Delay:
    """Of all that a node computes from, within the table that it reads."""
    return reduce(or_, (inner.delay for inner in node.reads), NO_DELAY)


def arrived(sources: SourceTables, name: str, delay: Delay, moment: Times) -> Mask:
    """The source's rows whose values, which have this delay in it, a row at `moment` may read."""
    join, events = sources.graph.roles.joins[name], sources.rows(name)
    table, is_planned = events.table, join.declared.known
    wait = join.delay + (Span() if is_planned else sources.graph.roles.horizon)
    spans = frozenset(filter(None, [wait + span for span in delay.spans or [Span()]]))
    if table.time is None or not table.n or (is_planned and not spans):
        return np.ones(table.n, bool)
    moment = cutoff_times(sources.schema, join, moment, table.time.unit)
    keys = tuple(key for key in join.theirs if key in table.columns)
    timeline = aligned(sources.schema, join, events.timeline(keys), moment.unit)
    count = len(timeline.offsets) - 1
    each = as_cutoffs(join, timeline, np.arange(count + 1), moment.like(moment.ticks.repeat(count)))
    ends = each.known_end(Delay(spans, strict=not is_planned)).repeat(np.diff(timeline.offsets))
    return np.append(np.arange(len(ends)) < ends, False)[timeline.rank]
