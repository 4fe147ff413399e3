"""Ordered levels as ranks."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.categories import any_below, level_at, recode
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError, PlanError, listing
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Inputs, Step
from hitherto.steps.arguments import check_value
from hitherto.steps.levels import as_level, show_level, with_twins

_OUTSIDE = -2


class Ordinal(Step):
    """Each value's rank in an order that you give, from 0.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"review": ["good", "bad", None]})
    >>> plan = ht.Plan([ht.Ordinal("review", ["bad", "fair", "good"])])
    >>> plan.fit_transform(table).to_dict(as_series=False)
    {'review_rank': [2, 0, None]}

    A value outside the order is an error.

    Args:
        x: A column or step of any type, or a list of them.
        order: Every level, lowest first.
    """

    def __init__(self, x: Inputs, order: Sequence[Any], *, name: str | None = None) -> None:
        super().__init__(x, name=name)
        self.order = [check_value(level, "order") for level in as_tuple(order, "level")]
        if repeated := [level for level, n in Counter(self.order).items() if n > 1]:
            raise PlanError(f"order= repeats {listing(repeated)}. Give each level once.")

    def bind(self, context: Context, state: State) -> Bound:
        inputs = context.fields
        ranks = [
            with_twins(field, {as_level(field, v): rank for rank, v in enumerate(self.order)})
            for field in inputs
        ]

        def compute(columns: list[Column]) -> list[Block]:
            return list(map(self._ranked, inputs, ranks, columns))

        return RowWise([Field(f"{field.name}_rank", Kind.INTEGER) for field in inputs], compute)

    def _ranked(self, field: Field, ranks: dict[Any, int], column: Column) -> Column:
        codes = recode(column, ranks, _OUTSIDE)
        if not any_below(codes, 0):
            return codes
        if any_below(codes, -1):
            level = show_level(field, level_at(column, int(codes.argmin())))
            raise ColumnError(
                f"{field.name!r} holds {level}, which is not in the order {listing(self.order)}. "
                "Add it to order=, or correct the value."
            )
        return np.where(codes < 0, np.nan, codes)
