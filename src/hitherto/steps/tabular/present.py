"""Flags for the values that are there."""

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column, is_missing
from hitherto.columns.fields import Field, Kind
from hitherto.graph.binding import Bound, Context, RowWise, State
from hitherto.graph.step import Inputs, Step


class Present(Step):
    """1 where a value is there, and 0 where it is missing.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"phone": ["555 0100", None]})
    >>> ht.Plan([ht.Present("phone")]).fit_transform(table).to_dict(as_series=False)
    {'phone_present': [1, 0]}

    Args:
        x: A column or step of any type, or a list of them.
    """

    reads_in_pieces = True

    def __init__(self, x: Inputs, *, name: str | None = None) -> None:
        super().__init__(x, name=name)

    def bind(self, context: Context, state: State) -> Bound:
        def compute(columns: list[Column]) -> list[Block]:
            return [np.logical_not(is_missing(column)).view(np.uint8) for column in columns]

        fields = [Field(f"{field.name}_present", Kind.FLAG) for field in context.fields]
        return RowWise(fields, compute)
