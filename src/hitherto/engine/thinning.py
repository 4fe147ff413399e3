"""Keeps only the rows whose windows overlap little, so that no others are computed."""

from numbers import Real

import numpy as np

from hitherto.columns.indexing import gather, ranges
from hitherto.engine.extent import Extent, longest_extents, longest_on_a_source
from hitherto.engine.rows import Rows, Subset
from hitherto.errors import PlanError, shorten, warn
from hitherto.graph.graph import Graph
from hitherto.kernels.arrays import Ints
from hitherto.kernels.spacing import keep_apart, keep_pace
from hitherto.time.queries import Queries

# 0.57 * 100 is 56.99999999999999, yet 57 rows in 100 are meant to pass.
_ROUNDING = 1 + 1e-14


def thin(graph: Graph, rows: Rows, max_overlap: object) -> tuple[Rows, Ints]:
    """The kept rows, ready to be evaluated, and their rising places among `rows`.

    A row is kept if its longest window is full and at most `max_overlap` of it lies in that of
    its entity's last kept row. A clock window is measured in time, and is full once it starts no
    earlier than the entity does. Where a plan has both kinds, the longest of each must pass.
    """
    share = _parse_share(max_overlap) * _ROUNDING
    extents = longest_extents(graph) or longest_on_a_source(graph)
    if not extents:
        warn("max_overlap keeps every row, since the plan has no window of limited length.")
        return rows, np.arange(rows.table.n)
    node = extents[0].node
    _, queries, places = rows.on_source(node) if node.source else rows.among_own(node)
    if len(extents) == 1 and queries.n and extents[0].is_rigid(queries):
        kept = (_at_a_pace if extents[0].clock else _at_a_stride)(extents[0], queries, share)
    else:
        kept = np.concatenate(
            queries.in_parts(lambda part: _one_by_one(extents, part, share), whole_groups=True)
        )
    if places is not None:
        chosen = np.zeros(queries.n + 1, bool)  # The last is for rows with no time.
        chosen[kept] = True
        kept = np.flatnonzero(gather(chosen, places))
    return Subset(rows.table.take(kept), rows, kept), kept


def window_rows(graph: Graph, rows: Rows) -> tuple[Ints, Ints]:
    """The first and the last row in each row's longest window; -1 where it is empty.

    They are rows of the table that the windows read: the input itself, if it has no history.
    `rows` may be those that `thin` returns.
    """
    firsts, lasts = np.full((2, rows.table.n), -1)
    if extents := longest_extents(graph):
        _, queries, places = rows.among_own(extents[0].node)
        starts, ends, _ = zip(*(extent.positions(queries) for extent in extents), strict=True)
        start, end = np.min(starts, axis=0), np.max(ends, axis=0)
        places = np.arange(queries.n) if places is None else places
        held = np.append(start < end, False)[places]
        firsts[held] = queries.timeline.rows_at(start[places[held]])
        lasts[held] = queries.timeline.rows_at(end[places[held]] - 1)
    return firsts, lasts


def _one_by_one(extents: list[Extent], part: Queries, share: float) -> Ints:
    measures = [e.ticks(part) if e.clock else e.positions(part) for e in extents]
    starts, ends, full = (
        np.stack(arrays) if len(arrays) > 1 else arrays[0][None]
        for arrays in zip(*measures, strict=True)
    )
    kept = np.empty(part.n, np.int64)
    count = keep_apart(starts, ends, np.logical_and.reduce(full), part.splits, share, kept)
    return kept[:count] + part.start


def _at_a_stride(extent: Extent, queries: Queries, share: float) -> Ints:
    """What `_one_by_one` would keep of a rigid window, without visiting the other rows."""
    sizes = np.diff(queries.offsets)
    probe = queries.offsets[[sizes.argmax() + 1]] - 1
    (start,), (end,), (full,) = extent.positions(queries.pick(probe))
    if not full:
        return np.empty(0, np.int64)
    lead, stride = probe[0] - start, max(end - start - int(share * (end - start)), 1)
    counts = np.maximum((sizes - lead + stride - 1) // stride, 0)
    kept = ranges(np.zeros_like(counts), counts) * stride
    kept += (queries.offsets[:-1] + lead).repeat(counts)
    return kept


def _at_a_pace(extent: Extent, queries: Queries, share: float) -> Ints:
    """Likewise in clock time, with one look at each row's time."""
    ticks, kept = queries.ticks, np.empty(queries.n, np.int64)
    (start,), (end,), _ = extent.ticks(queries.pick(np.array([0])))
    pace = end - start - int(share * (end - start))
    return kept[: keep_pace(ticks, queries.offsets, ticks[0] - start, pace, kept)]


def _parse_share(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise PlanError(
            f"max_overlap is a share from 0 to 1, such as 0.5 for half, not {shorten(repr(value))}."
        )
    return float(value)
