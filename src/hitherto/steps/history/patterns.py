"""Which events happen together, or one after another, in a window."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from hitherto.columns.blocks import MAX_DENSE_BYTES, Block, Gapped
from hitherto.columns.categories import Lookup, recode_lazily
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError, PlanError, shorten, warn
from hitherto.graph.binding import Bound, Context, Historic, Part, State, Training
from hitherto.graph.step import Input, Step
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.steps.arguments import check_whole, is_number
from hitherto.steps.history.apriori import mine
from hitherto.steps.history.matcher import (
    Coded,
    Matcher,
    Pattern,
    Stretch,
    as_flags,
    as_words,
    part_size,
)
from hitherto.steps.levels import (
    in_order,
    level_labels,
    level_names,
    show_level,
    tally_levels,
)
from hitherto.time.delay import Delay
from hitherto.time.queries import Queries
from hitherto.time.spans import MAX_ROWS, parse_window
from hitherto.time.windows import Window

MAX_SIZE = 50
MAX_LEVELS = 1000
_CANDIDATES_AT_ONCE = 1000


class Patterns(Step):
    """One column for each pattern of events that is frequent in the training rows' windows.

    >>> import polars as pl, hitherto as ht
    >>> moves = pl.DataFrame({"do": ["sit", "walk", "run", "sit", "walk"]})
    >>> table = ht.Plan([ht.Patterns("do", over=3, support=0.6)]).fit_transform(moves)
    >>> table["do_sit_then_do_walk_in_3"].to_list()
    [None, None, 1, 0, 1]

    An item is a level of a column; a true/false column has the one item "true". A pattern is a
    sequence of groups. A group's items hold on one row (`_with_`), and each group holds on a later
    row than the one before (`_then_`), anywhere in the window. A pattern's support is the share
    of full windows in which it occurs, and `Plan.describe` shows it.

    A row is missing until its window spans `over` rows or, in clock time, holds a row. Mining
    stops at 10,000 patterns, or 100,000 candidates of one size, and names a support that fits.

    Args:
        *categories: Columns or steps of up to 1,000 levels each, such as `Bucket` and `Direction`.
        over: The window: a number of rows, or a clock time such as `"10s"`.
        support: The least support to keep, above 0 and at most 1.
        size: The most items in a pattern, up to 50.
        give: `"flag"`, or `"count"` for the rows in the window at which an occurrence ends.
        max_gap: The most rows that may lie between two groups; 0 for the very next row.
    """

    def __init__(
        self,
        *categories: Input,
        over: int | str,
        support: float,
        size: int = 2,
        give: str = "flag",
        max_gap: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(*categories, name=name)
        self.over, self.span = over, parse_window(over)
        self.support, self.size, self.give = support, check_whole(size, "size", 1, MAX_SIZE), give
        self.max_gap = None if max_gap is None else check_whole(max_gap, "max_gap", 0, MAX_ROWS)
        if not self.inputs or len(set(self.inputs)) < len(self.inputs):
            raise PlanError("Name one or more categories to find patterns among, each once.")
        if self.span is None:
            raise PlanError("In all of history nearly every pattern occurs. Give over= a length.")
        if not (is_number(support) and 0 < support <= 1):
            raise PlanError(
                "support= is a share above 0 and at most 1, such as 0.1 for a tenth of the "
                f"windows, not {shorten(repr(support))}."
            )
        if give not in ("flag", "count"):
            raise PlanError(f"give= is 'flag' or 'count', not {shorten(repr(give))}.")

    def reaches(self, delay: Delay) -> list[Window]:
        return [Window(self.span, delay)]

    def learn(self, context: Context, training: Training) -> State:
        levels = _learn_levels(context.fields, training)
        items = _Items(levels, context.windows[0])

        def measure(candidates: list[Pattern]) -> list[float]:
            tallies = training.map(lambda part: _tally(items, candidates, self.max_gap, part))
            windows, *counts = np.sum(tallies, axis=0).tolist()
            if not windows:
                raise ColumnError(
                    f"No training row has a full window of {self.span} to find patterns in. "
                    "Fit on more rows of each entity, or shorten over=."
                )
            return [found / windows for found in counts]

        columns = [place for place, own in enumerate(levels) for _ in own]
        found = mine(columns, measure, self.support, self.size, self.max_gap is not None)
        if not found:
            warn(f"{self!r} gives no columns, since no item has that much support. Ask for less.")
        # Only frequent items are kept, under new numbers.
        kept = dict(zip((p[0][0] for p in found if len(p) == len(p[0]) == 1), count(1)))
        numbers = count(1)
        return {
            "levels": [[level for level in own if next(numbers) in kept] for own in levels],
            "patterns": [[[kept[item] for item in group] for group in p] for p in found],
            "supports": list(found.values()),
        }

    def bind(self, context: Context, state: State) -> Bound:
        items = _Items(state["levels"], context.windows[0])
        patterns = [tuple(map(tuple, pattern)) for pattern in state["patterns"]]
        matcher = Matcher(patterns, items.count, self.max_gap)
        counting = self.give == "count"

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            if len(patterns) * queries.n * (4 if counting else 1) > MAX_DENSE_BYTES:
                raise PlanError(
                    f"{len(patterns):,} patterns for {queries.n:,} rows would pass the limit of "
                    f"{MAX_DENSE_BYTES >> 30} GiB. Raise support=, or keep fewer rows with "
                    "table(max_overlap=)."
                )
            codes, full = items.encode(columns), np.empty(queries.n, bool)
            length, dtype = (
                (queries.n, np.int32) if counting else ((queries.n + 63) // 64, np.uint64)
            )
            out: Array = np.empty((len(patterns), length), dtype)

            def write(part: Queries) -> None:
                stretch = items.stretch(part, codes, counting)
                first, stop = part.start, part.start + part.n
                full[first:stop] = stretch.full
                if counting:
                    out[:, first:stop] = matcher.counts(stretch)
                else:
                    out[:, first // 64 : (stop + 63) // 64] = matcher.flags(stretch)

            queries.in_parts(write, part_size(queries, items.window))
            blocks = [out] if counting else as_flags(out, queries.n)
            missing = ~full
            return [Gapped(values, missing) for values in blocks]

        return Historic(self._fields(context.fields, state), compute)

    def _fields(self, inputs: Sequence[Field], state: State) -> list[Field]:
        names, phrases = [""], [""]
        for field, levels in zip(inputs, state["levels"], strict=True):
            names += [f"{field.name}_{name}" for name in level_names(field, levels)]
            phrases += [f"{field.name} is {label}" for label in level_labels(field, levels)]
        kind, word = (Kind.INTEGER, "count") if self.give == "count" else (Kind.FLAG, "in")
        return [
            Field(
                f"{_spell(pattern, names, '_with_', '_then_')}_{word}_{self.over}",
                kind,
                note=f"{_spell(pattern, phrases, ' while ', ', then ')}; support {support:.3g}",
            )
            for pattern, support in zip(state["patterns"], state["supports"], strict=True)
        ]


class _Items:
    """The columns' levels, numbered on from 1."""

    def __init__(self, levels: Sequence[Sequence[Any]], window: Window) -> None:
        self.window = window
        numbers = count(1)
        self._numbers = [dict(zip(own, numbers, strict=False)) for own in levels]
        self._items = [np.array([*own.values()], np.int32) for own in self._numbers]
        self.count = sum(map(len, levels))

    def encode(self, columns: Sequence[Column]) -> list[Coded]:
        return list(map(_coded, columns, self._numbers, self._items))

    def stretch(self, part: Queries, codes: Sequence[Coded], counting: bool) -> Stretch:
        return Stretch(part, self.window, codes, self.count, counting)


def _coded(column: Column, numbers: dict[Any, int], items: Codes) -> Coded:
    codes = recode_lazily(column, numbers, -1)
    if not isinstance(codes, Lookup):
        return Coded(codes, items, items)
    # Turning the table round spares a pass over the rows.
    used = np.flatnonzero(codes.table > 0)
    return Coded(codes.values, (used + codes.least).astype(codes.values.dtype), codes.table[used])


def _learn_levels(fields: Sequence[Field], training: Training) -> list[list[Any]]:
    unknown = [p for p, f in enumerate(fields) if f.levels is None and f.kind is not Kind.FLAG]
    seen = dict(zip(unknown, tally_levels(training, unknown), strict=True)) if unknown else {}
    found = []
    for place, field in enumerate(fields):
        given = [1] if field.kind is Kind.FLAG else seen.get(place, field.levels) or ()
        levels = [level for level in given if level is not None]
        fraction = next((v for v in levels if isinstance(v, float) and not v.is_integer()), None)
        if len(levels) > MAX_LEVELS or (fraction is not None and place in seen):
            holds = f"{len(levels):,} different values"
            holds = holds if fraction is None else f"numbers such as {show_level(field, fraction)}"
            raise ColumnError(
                f"{field.name!r} holds {holds}, but a category of at most {MAX_LEVELS:,} levels "
                "is needed. Wrap numbers in Bucket or Direction, or pick levels with IsIn."
            )
        found.append(levels if field.kind is Kind.FLAG else in_order(field, levels))
    return found


def _tally(items: _Items, candidates: list[Pattern], max_gap: int | None, rows: Part) -> Ints:
    """The number of full windows, then of those that hold each candidate."""
    assert rows.queries is not None
    codes = items.encode(rows.columns)
    matchers = [
        Matcher(candidates[first : first + _CANDIDATES_AT_ONCE], items.count, max_gap)
        for first in range(0, len(candidates), _CANDIDATES_AT_ONCE)
    ]

    def tally(part: Queries) -> Ints:
        stretch = items.stretch(part, codes, counting=False)
        full = as_words(stretch.full)
        found = [full[None], *(matcher.flags(stretch) & full for matcher in matchers)]
        return np.concatenate([np.bitwise_count(bits).sum(1, np.int64) for bits in found])

    counts: Ints = np.sum(
        rows.queries.in_parts(tally, part_size(rows.queries, items.window)), axis=0
    )
    return counts


def _spell(pattern: Pattern, words: Sequence[str], beside: str, after: str) -> str:
    return after.join(beside.join(words[item] for item in group) for group in pattern)
