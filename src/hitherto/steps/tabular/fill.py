"""Values in place of missing ones."""

import math
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeGuard

import numpy as np

from hitherto.columns.blocks import Block, Dense, unpack
from hitherto.columns.buffers import output_rows
from hitherto.columns.columns import Categories, Column, Text, is_missing
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.masked import Masked
from hitherto.columns.times import NO_TIME, Times
from hitherto.errors import ColumnError, PlanError, did_you_mean, shorten
from hitherto.graph.binding import Bound, Context, Historic, RowWise, State, Training
from hitherto.graph.expressions import Col
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Inputs, Step
from hitherto.kernels.arrays import Floats
from hitherto.kernels.threads import in_chunks
from hitherto.steps.arguments import check_value
from hitherto.steps.levels import as_level, spell_level
from hitherto.steps.tabular.last_known import LastKnown
from hitherto.steps.tabular.operands import choose, either_field, paired_places
from hitherto.steps.tabular.quantiles import Quantiles, quantiles
from hitherto.steps.tabular.statistics import means
from hitherto.time.delay import Delay
from hitherto.time.queries import Queries
from hitherto.time.spans import parse_length
from hitherto.time.windows import Window

_WAYS = ("mean", "median", "last")


class Fill(Step):
    """Its inputs under their own names, with something in place of each missing value.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"age": [20, None, 40], "city": ["Oslo", None, "Lima"]})
    >>> plan = ht.Plan([ht.Fill("age"), ht.Fill("city", how="last")])
    >>> plan.fit_transform(table).to_dict(as_series=False)
    {'age': [20.0, 30.0, 40.0], 'city': ['Oslo', 'Oslo', 'Lima']}

    A filled column is known no sooner than its input.

    Args:
        *xs: Columns or steps.
        how: The `"mean"` or `"median"` of the training rows, or the entity's `"last"` value.
        value: A number, string or date to use instead, or a step to fall back on, such as
            `Col("estimate")`. With `how="last"`, it fills the rows that have no last value.
        within: With `how="last"`, carry a value no further than this: clock time such as `"1h"`,
            or a number of rows. A value exactly that old is still used.
    """

    keeps_delay = True
    reads_in_pieces = True

    def __init__(
        self,
        *xs: Inputs,
        how: str = "mean",
        value: Any = None,
        within: int | str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(*as_tuple(xs, "column"), name=name)
        if not isinstance(how, str) or how not in _WAYS:
            raise PlanError(
                f"how= cannot be {shorten(repr(how))}. {did_you_mean(how, _WAYS)} "
                "For a constant, use value=."
            )
        if how == "median" and value is not None:
            raise PlanError("Give how='median' or value=, not both.")
        if within is not None and how != "last":
            raise PlanError("within= limits how far a value is carried, so it needs how='last'.")
        self.how = how
        self.within = None if within is None else parse_length(within, "limit within=")
        self.value = value
        if isinstance(value, Step):
            # The fallback is read at the row itself, so carrying is a step of its own below it.
            first = Fill(*xs, how=how, within=within) if how == "last" else Col(self.inputs)
            self.inputs = (first, value)
        elif value is not None:
            check_value(value, "value")

    def reaches(self, delay: Delay) -> list[Window]:
        if self.how != "last" or isinstance(self.value, Step):
            return []
        own = Window(self.within, delay)
        # The window that leaves the row out reaches back to exactly `within`.
        return [own] if self.within is None else [own, replace(own, current=False)]

    def learn(self, context: Context, training: Training) -> State:
        if self.how == "last" or self.value is not None:
            return None
        for field in context.fields:
            if field.kind not in NUMERIC:
                raise ColumnError(
                    f"{field.name!r} holds {field.sort}, with no {self.how}. "
                    "Fill it with value=, or with how='last'."
                )
        if self.how == "mean":
            fills = means(training)
        else:
            fills = list(map(_median, quantiles(training.sample(), [0.5])))
        for field, fill in zip(context.fields, fills, strict=True):
            if math.isnan(fill):
                raise ColumnError(
                    f"{field.name!r} has no {self.how} in the training rows: it is all missing, "
                    "or holds both infinities. Fit on more rows, or fill it with value=."
                )
        return fills

    def bind(self, context: Context, state: State) -> Bound:
        if isinstance(self.value, Step):
            return _falling_back(context, paired_places(context, self.inputs))
        fields = [field.renamed(field.name) for field in context.fields]
        fills: list[Any] = []
        if self.value is not None:
            fills = [as_level(field, self.value) for field in fields]
            fields = list(map(_admitting, fields, fills))
        elif self.how != "last":
            fills = state
            fields = [
                Field(field.name, note=f"{self.how} {fill:.6g}", bits=field.bits)
                for field, fill in zip(fields, fills, strict=True)
            ]
        if self.how != "last":
            return RowWise(fields, lambda columns: _filled(columns, fills), partial(_refill, fills))
        last = LastKnown(self.key, context.fields, context.windows[-1])

        def compute(queries: Queries, columns: list[Column]) -> list[Block]:
            blocks = last.compute(queries, columns)
            return _filled(unpack(blocks), fills) if fills else blocks

        return Historic(fields, compute, last.fold)


def _falling_back(context: Context, places: list[tuple[int, int]]) -> RowWise:
    inputs, width = context.fields, len(context.inputs[0])
    if len(places) != width:
        raise PlanError(
            f"value= gives {len(places)} columns to fill {width}. Give one, or one for each."
        )
    return RowWise(
        [either_field(inputs[x].name, inputs[x], inputs[other]) for x, other in places],
        lambda columns: [
            choose(columns[x], columns[other], ~is_missing(columns[x])) for x, other in places
        ],
    )


def _median(found: Quantiles | None) -> float:
    if found is None:
        return math.nan
    low, high = found.low.item(), found.high.item()
    return (low if low == high else low / 2 + high / 2) + 0.0  # Which zero came first is chance.


def _admitting(field: Field, fill: Any) -> Field:
    """The field, widened so that it can hold the value."""
    whole = isinstance(fill, int) and abs(fill) < 2**31
    if (field.kind is Kind.FLAG and fill not in (0, 1)) or (
        field.kind is Kind.INTEGER and not whole
    ):
        field = replace(field, kind=Kind.REAL)
    if field.levels is not None and fill not in field.levels:
        labels = field.labels and (*field.labels, spell_level(field, fill))
        field = replace(field, levels=(*field.levels, fill), labels=labels)
    return field


def _filled(columns: list[Column], fills: list[Any]) -> list[Block]:
    reals = [Masked.of(column) for column in columns if _is_real(column)]
    if reals and len(reals) == len(columns):
        return [_write(reals, fills, output_rows(len(reals), len(reals[0])))]
    return list(map(_filled_column, columns, fills))


def _refill(fills: list[Any], blocks: list[Dense]) -> list[Block]:
    """In place, or `Fill` around the other steps would hold the whole output twice."""
    left = iter(fills)
    return [
        _write(list(map(Masked.of, block.values)), list(islice(left, block.width)), block.values)
        for block in blocks
    ]


def _write(columns: list[Masked], fills: list[float], out: Floats) -> Dense:
    def write(rows: slice) -> None:
        for place, column in enumerate(columns):
            column.at(rows, out[place, rows], float(fills[place]))

    in_chunks(write, out.shape[1])
    return Dense(out, complete=True)


def _is_real(column: Column) -> TypeGuard[Floats | Masked]:
    return isinstance(column, Masked) or (
        isinstance(column, np.ndarray) and column.dtype == np.float64
    )


def _filled_column(column: Column, fill: Any) -> Block:
    if isinstance(column, Text):
        return Text(column.series.fill_null(fill)) if column.series.has_nulls() else column
    if isinstance(column, Times):
        if abs(tick := fill // column.unit) >= 2**63:
            raise ColumnError(
                "Times in nanoseconds reach only from 1677 to 2262, so the column cannot hold "
                "value=. Give a nearer date, or convert the column to microseconds."
            )
        return column.like(np.where(column.ticks == NO_TIME, tick, column.ticks))
    if isinstance(column, Categories):
        levels = column.levels if fill in column.levels else [*column.levels, fill]
        code = np.int32(levels.index(fill))
        return Categories(np.where(column.codes < 0, code, column.codes), levels)
    return _filled([column], [fill])[0] if _is_real(column) else column
