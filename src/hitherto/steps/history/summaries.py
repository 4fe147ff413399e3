"""Computes some statistics of every input column over every window, as one block."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hitherto.columns.blocks import Block, Dense
from hitherto.columns.buffers import bitmaps_for, output_rows
from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Categories, Column, as_numbers, is_missing, outgrows_floats
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.table import Checkpoints
from hitherto.graph.binding import Context, Historic
from hitherto.kernels.arrays import Bytes, Floats
from hitherto.kernels.bitmaps import mark_present
from hitherto.kernels.moments import STATE_WIDTH
from hitherto.kernels.steady import survey
from hitherto.kernels.threads import even_size
from hitherto.steps.history.scan import Scan
from hitherto.steps.history.statistics import Statistic, statistic_named
from hitherto.steps.history.writer import AnyWindow, Writer
from hitherto.time.queries import PART_ROWS, Queries
from hitherto.time.windows import Window


def bind_statistics(
    key: str,
    context: Context,
    stats: Sequence[str],
    windows: Sequence[AnyWindow],
    labels: Sequence[object],
    min_values: int | None = None,
) -> Historic:
    """The step with this `key`, made ready. `labels` stand for the windows in column names.

    Columns come by input, then statistic, then window.
    """
    statistics = list(map(statistic_named, stats))
    fields = [
        _field(field, statistic, f"{label}{context.suffix}")
        for field in context.fields
        for statistic in statistics
        for label in labels
    ]
    numeric = all(field.kind in NUMERIC for field in context.fields)
    summaries = _Summaries(key, len(context.fields), statistics, windows, min_values)
    # A category's rank holds within one batch only, so no state can keep it.
    folds = summaries.scan is not None and all(
        each.state is not None and (numeric or not each.picks) for each in statistics
    )
    each = len(statistics) * len(windows)
    picks = [statistic.picks for statistic in statistics for _ in windows] * len(context.fields)
    # Where statistics only tell values apart, ids too large for a float can go by rank.
    compares = not folds and all(statistic.compares for statistic in statistics)
    as_ranks = _as_presence if list(stats) == ["count"] else partial(_as_ranks, compares)

    def compute(queries: Queries, columns: list[Column]) -> list[Block]:
        if numeric and not (compares and any(map(outgrows_floats, columns))):
            return [summaries.compute(queries, list(map(as_numbers, columns)))]
        values, levels = zip(*map(as_ranks, context.fields, columns), strict=True)
        return [
            Categories(np.nan_to_num(row, nan=-1).astype(np.int32), own)
            if picks[place] and (own := levels[place // each]) is not None
            else row
            for place, row in enumerate(summaries.compute(queries, values).values)
        ]

    def fold(queries: Queries, columns: list[Column]) -> Checkpoints:
        assert summaries.scan is not None
        return summaries.scan.fold(queries, [x for x, _ in map(as_ranks, context.fields, columns)])

    reads = context.reaches * (len(fields) // len(windows))
    return Historic(fields, compute, fold if folds else None, reads)


def _field(source: Field, statistic: Statistic, label: str) -> Field:
    name = f"{source.name}_{statistic.name}_{label}"
    if statistic.picks and source.kind is not Kind.TIME:
        return source.renamed(name)
    if statistic.picks or not statistic.compares:
        source.require_numbers()
    return Field(name, bits=source.bits if statistic.between else 64)


class _Summaries:
    def __init__(
        self,
        key: str,
        columns: int,
        statistics: Sequence[Statistic],
        windows: Sequence[AnyWindow],
        min_values: int | None,
    ) -> None:
        shape = (columns, len(statistics), len(windows))
        rows = np.arange(math.prod(shape)).reshape(shape)
        self.width = rows.size
        # For each window, a writer for each column.
        writers = [
            [Writer(window, statistics, own, min_values) for own in rows[:, :, place].tolist()]
            for place, window in enumerate(windows)
        ]
        self.longest = max(own[0].length for own in writers)
        self.bounded = [own for own in writers if not own[0].expands]
        self.expanding = next((own for own in writers if own[0].expands), [])
        self.scan = None
        if own := self.expanding:
            window = own[0].window
            assert isinstance(window, Window)
            tracks = [(column, writer.rows) for column, writer in enumerate(own)]
            self.scan = Scan(
                key, window, lambda track, *rest: own[track].advance(*rest), STATE_WIDTH, tracks
            )

    def compute(self, queries: Queries, values: Sequence[Floats]) -> Dense:
        out, present = output_rows(self.width, queries.n), None
        if queries.n > PART_ROWS:
            present = bitmaps_for(out)
        if self.bounded:
            queries.in_parts(
                partial(self._write_bounded, values, out, present), self._part_rows(queries.n)
            )
        if not self.expanding:
            return Dense(out, present)
        queries.in_parts(partial(self._write_expanding, values, out), whole_groups=True)
        return Dense(out)

    def _part_rows(self, n: int) -> int:
        """Equal parts in sixteens, so that threads finish together. Each warms up a window."""
        parts = 16 * (n // (64 * PART_ROWS) + 1)
        return max(even_size(n, PART_ROWS), 8 * self.longest, 8 * (n // (8 * parts) + 1))

    def _write_bounded(
        self, values: Sequence[Floats], out: Floats, present: Bytes | None, part: Queries
    ) -> None:
        surveys: dict[int, tuple[bool, bool]] = {}
        for writers in self.bounded:
            bounds, end = None, None if present is None else writers[0].steady_end(part, out)
            for column, writer in enumerate(writers):
                x, is_tame, has_gaps = values[column], False, True
                if end is not None:
                    if column not in surveys:
                        read = slice(max(end - self.longest, 0), max(end + part.n - 1, 0))
                        surveys[column] = survey(x[read])
                    is_tame, has_gaps = surveys[column]
                if is_tame and end is not None and present is not None:
                    writer.write_steady(part, x, end, has_gaps, out, present)
                else:
                    starts, ends = bounds = bounds or writer.window.bounds(part)
                    writer.write(part, x, starts, ends, out)
                if present is not None and not self.expanding and (has_gaps or not is_tame):
                    stop = part.start + part.n
                    for row in writer.rows:
                        mark_present(out[row : row + 1], part.start, stop, present[row : row + 1])

    def _write_expanding(self, values: Sequence[Floats], out: Floats, part: Queries) -> None:
        assert self.scan is not None
        self.scan.write(part, values, out)
        for x, writer in zip(values, self.expanding, strict=True):
            if writer.kernels:
                writer.write(part, x, *writer.window.bounds(part), out)


def _as_presence(field: Field, column: Column) -> tuple[Floats, None]:
    """Numbers that are missing where the column is, which is all that a count reads."""
    if field.kind in NUMERIC:
        return as_numbers(column), None
    return np.where(is_missing(column), np.nan, 0.0), None


def _as_ranks(compares: bool, field: Field, column: Column) -> tuple[Floats, Sequence[Any] | None]:
    """A column as numbers that sort as its levels do, and their levels unless they are its own."""
    if field.kind in NUMERIC and not (compares and outgrows_floats(column)):
        return as_numbers(column), None
    found = as_categories(column)
    declared = {level: place for place, level in enumerate(field.levels or ())}
    levels = sorted(found.levels, key=lambda level: (declared.get(level, len(declared)), level))
    rank = {level: place for place, level in enumerate(levels)}
    return np.array([*map(rank.get, found.levels), np.nan])[found.codes], levels
