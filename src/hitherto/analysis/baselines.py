"""The guesses that a model must beat, which use no feature."""

from collections.abc import Iterator, Sequence

import numpy as np

from hitherto.analysis.cutter import Cutter, Split
from hitherto.analysis.target import Target
from hitherto.graph.node import descend
from hitherto.kernels.arrays import Floats
from hitherto.time.delay import NO_DELAY, Delay
from hitherto.time.grid import grid_on
from hitherto.time.queries import Queries
from hitherto.time.spans import parse_span
from hitherto.time.timeline import Timeline
from hitherto.time.windows import Point


def naive(target: Target, cutter: Cutter, splits: Sequence[Split]) -> tuple[str, list[Floats]]:
    """The guess that does best on the first training rows: its name, and it for each test."""
    typical = [target.typical(split.train) for split in splits]
    name = "the classes' shares in training" if target.classes else "the training mean"
    guesses: list[Floats] = [
        np.broadcast_to(value, (len(split.test), *value.shape))
        for value, split in zip(typical, splits, strict=True)
    ]
    graph = cutter.graph
    delay = graph.roles.delay_of(target.name)
    reads_target = target.name in graph.columns or graph.label in set(descend(graph.roots))
    # A plan that reads a held-out group's earlier labels must beat repeating them.
    sees_past = cutter.kind in ("time", "order") or reads_target
    if target.classes or delay.never or not sees_past:
        return name, guesses
    train = splits[0].train
    least = target.losses(train, typical[0]).sum()
    for other, values in repeated_values(target.values, cutter.timeline, delay):
        loss = target.losses(train, np.nan_to_num(values[train], nan=float(typical[0]))).sum()
        if loss < least:
            name, least = other, loss
            guesses = [
                np.nan_to_num(values[split.test], nan=float(value))
                for value, split in zip(typical, splits, strict=True)
            ]
    return name, guesses


def repeated_values(
    values: Floats, timeline: Timeline, delay: Delay
) -> Iterator[tuple[str, Floats]]:
    """Each row's last known value, then its last known one at the same point of each season."""
    queries = Queries.of_all(timeline)
    values, ends = values[timeline.sorted_rows()], queries.known_end(delay)

    def by_row(found: Floats) -> Floats:
        return np.append(found, np.nan)[timeline.rank]

    latest = np.maximum.accumulate(np.where(np.isnan(values), -1, queries.positions))
    found = np.append(-1, latest)[ends]
    last = np.where(found >= queries.firsts(), values[found], np.nan)
    yield "the last known value", by_row(last)
    if timeline.time is None:
        return
    grid, wait = grid_on(timeline.time), delay.longest
    for season in grid.seasons:
        steps = grid.steps_in(wait) or -(-wait.usual_nanos // grid.step.usual_nanos) or 1
        lag = grid.span_of(-(-steps // season) * season)
        found, _ = Point(parse_span(lag), NO_DELAY).locate(queries)
        seasonal = np.where((found >= 0) & (found < ends), values[found], np.nan)
        yield f"the value {lag} earlier", by_row(np.where(np.isnan(seasonal), last, seasonal))
