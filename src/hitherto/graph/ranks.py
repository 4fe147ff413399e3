"""Ordered levels as their ranks."""

from collections.abc import Mapping
from typing import Any

from hitherto.columns.categories import level_at, recode
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field
from hitherto.errors import ColumnError
from hitherto.kernels.arrays import Codes

_UNSEEN = -2


def ranks_in(order: Mapping[Any, int], field: Field, column: Column, fault: str) -> Codes:
    """Each row's rank in `order`, or -1 if missing. `fault` says why another level is refused."""
    ranks = recode(column, order, _UNSEEN)
    if len(ranks) and ranks.min() == _UNSEEN:
        raise ColumnError(
            f"{field.name!r} holds {level_at(column, int(ranks.argmin()))!r}, which {fault}. "
            "Fit again with that level declared."
        )
    return ranks
