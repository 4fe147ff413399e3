"""Which rows `Plan.table` keeps, and which row's target labels each of them."""

from typing import NamedTuple

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column
from hitherto.engine.extent import longest_extents
from hitherto.engine.rows import Rows, Subset
from hitherto.engine.thinning import thin, window_rows
from hitherto.errors import PlanError, shorten
from hitherto.graph.graph import Graph
from hitherto.kernels.arrays import Ints
from hitherto.kernels.runs import commonest


class Kept(NamedTuple):
    # Ready to be evaluated.
    rows: Rows
    # Their places in the input, and those of their labels. None stands for every row, in order.
    places: Ints | None
    label_places: Ints | None


def keep(
    graph: Graph,
    own: Rows,
    rows: Rows,
    target: Column | None,
    max_overlap: object,
    label: object,
    which: object,
) -> Kept:
    """`own` is the input alone, and `rows` the input after its history."""
    if not (isinstance(label, str) and label in ("last", "mode", "pure")):
        raise PlanError(f"label= is 'last', 'mode' or 'pure', not {shorten(repr(label))}.")
    if not (isinstance(which, str) and which in ("all", "last")):
        raise PlanError(f"rows= is 'all' or 'last', not {shorten(repr(which))}.")
    if label != "last" and target is None:
        raise PlanError(f"label={label!r} needs the target. Name it in target=, and pass it.")
    places = None
    if which == "last":
        if max_overlap is not None:
            raise PlanError("rows='last' keeps one row of each entity. Drop max_overlap.")
        places = np.sort(own.timeline(graph.roles.by).last_rows())
    elif max_overlap is not None:
        places = thin(graph, rows, max_overlap)[1]

    label_places = places
    if label != "last" and target is not None:
        places = np.arange(own.table.n) if places is None else places
        label_places, distinct = _commonest(graph, own, places, target, which == "last")
        if label == "pure":
            pure = distinct < 2
            if which == "all" and isinstance(rows, Subset):  # The history's targets are not read.
                firsts = window_rows(graph, Subset(rows.table.take(places), rows, places))[0]
                pure &= (firsts < 0) | np.isin(firsts, rows.rows)
            places, label_places = places[pure], label_places[pure]
    if places is not None:
        rows = Subset(rows.table.take(places), rows, places)
    return Kept(rows, places, label_places)


def _commonest(
    graph: Graph, own: Rows, places: Ints, target: Column, whole: bool
) -> tuple[Ints, Ints]:
    """For each row, one that has its window's commonest target, and how many targets it has."""
    if whole:
        timeline = own.timeline(graph.roles.by)
        ends = timeline.positions_of(places) + 1
        starts = timeline.offsets[timeline.groups_at(ends - 1)]
    elif extents := longest_extents(graph):
        timeline = own.timeline(extents[0].node.keys)
        firsts, lasts = window_rows(graph, Subset(own.table.take(places), own, places))
        starts, ends = timeline.positions_of(firsts), timeline.positions_of(lasts) + 1
        starts[firsts < 0] = ends[firsts < 0] = 0
    else:
        raise PlanError(
            "A label for each window needs a window, but the plan has none of limited length. "
            "Add one, or pass rows='last' to label whole recordings."
        )
    found = as_categories(timeline.arrange(target))
    edges = np.flatnonzero(np.diff(found.codes, prepend=-2, append=-2))
    runs, out = edges.searchsorted(starts, "right") - 1, np.empty((2, len(places)), np.int64)
    counts = np.zeros(len(found.levels) + 1, np.int64)
    commonest(found.codes[edges[:-1]], edges, runs, starts, ends, counts, out)
    labelled = out[0] >= 0
    label_places = places.copy()
    label_places[labelled] = timeline.rows_at(out[0, labelled])
    return label_places, out[1]
