"""History steps that treat each input column apart, and so can keep sparse input sparse."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from typing import TypeVar

from hitherto.columns.fields import NUMERIC
from hitherto.graph.binding import Bound, Context, Historic, State

S = TypeVar("S")

# Fewer columns than this take little room even when dense.
_MANY_COLUMNS = 16


@dataclass(frozen=True)
class ColumnWise(Historic):
    """A history step that can be given a few of its input columns at a time."""

    # The same step, made ready for so many of them.
    narrowed: Callable[[int], Historic] = field(kw_only=True)


def columnwise(bind: Callable[[S, Context, State], Bound]) -> Callable[[S, Context, State], Bound]:
    """Marks the `bind` of a step whose outputs come by input column, and read only that column."""

    @wraps(bind)
    def bind_or_narrow(step: S, context: Context, state: State) -> Bound:
        whole, fields = bind(step, context, state), context.fields
        if context.output != "sparse" or len(fields) < _MANY_COLUMNS:
            return whole
        assert isinstance(whole, Historic)
        # A checkpoint holds all the columns. Over all history, few results stay zero anyway.
        if whole.fold or any(each.kind not in NUMERIC for each in fields):
            return whole

        @cache
        def narrowed(columns: int) -> Historic:
            bound = bind(step, replace(context, inputs=(fields[:columns],)), state)
            assert isinstance(bound, Historic)
            return bound

        return ColumnWise(whole.fields, whole.compute, reads=whole.reads, narrowed=narrowed)

    return bind_or_narrow
