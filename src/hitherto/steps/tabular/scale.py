"""Standardised numbers."""

import math

from hitherto.columns.fields import Field
from hitherto.errors import ColumnError
from hitherto.graph.binding import Bound, Context, RowWise, State, Training
from hitherto.graph.formula import Term
from hitherto.graph.step import Inputs, Step
from hitherto.steps.tabular.statistics import means_and_stds


class Scale(Step):
    """Standardised values: (x - mean) / std, both from the training rows.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"age": [20, 40, None]})
    >>> ht.Plan([ht.Scale("age")]).fit_transform(table).to_dict(as_series=False)
    {'age_scaled': [-1.0, 1.0, None]}

    The standard deviation divides by n, as scikit-learn's does. A constant column is only centred.

    Args:
        x: A column or step of numbers, or a list of them.
    """

    reads_in_pieces = True

    def __init__(self, x: Inputs, *, name: str | None = None) -> None:
        super().__init__(x, name=name)

    def learn(self, context: Context, training: Training) -> State:
        state = []
        for field, (mean, std) in zip(context.numbers(), means_and_stds(training), strict=True):
            if not math.isfinite(mean + std):
                raise ColumnError(
                    f"{field.name!r} has no finite mean and spread in the training rows: it is "
                    "all missing, or holds an infinity. Fill or remove those values first."
                )
            state.append({"mean": mean, "std": std})
        return state

    def bind(self, context: Context, state: State) -> Bound:
        terms: list[Term] = [
            (place, "-", float(learned["mean"]), "/", float(learned["std"]) or 1.0)
            for place, learned in enumerate(state)
        ]
        fields = [
            Field(f"{field.name}_scaled", note="mean {mean:.6g}, std {std:.6g}".format(**learned))
            for field, learned in zip(context.numbers(), state, strict=True)
        ]
        return RowWise.of_terms(fields, terms)
