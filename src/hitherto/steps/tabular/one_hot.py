"""Categories as columns of zeros and ones."""

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field, Kind
from hitherto.graph.binding import Bound, Context, RowWise, State, Training
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Inputs, Step
from hitherto.steps.arguments import check_flag, check_whole
from hitherto.steps.tabular.encoding import Encoding, learn_levels


class OneHot(Step):
    """One column per level: 1 where the row has that level, else 0.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"pay": ["cash", "card", "cash"]})
    >>> ht.Plan([ht.OneHot("pay")]).fit_transform(table).to_dict(as_series=False)
    {'pay_card': [0, 1, 0], 'pay_cash': [1, 0, 1]}

    The levels are those of the training rows, sorted. A calendar part, a bucket or an Enum has
    all its levels, in its own order. If training had missing values, `missing` is a level too.

    A level that training lacked goes to `other` if there is one. Otherwise it gives all zeros
    and a warning, or an error if zeros would mean the dropped level.

    Args:
        *xs: Columns or steps, of any type.
        drop_first: Leave out the first level, which a linear model's intercept then stands for.
        max_levels: Keep this many of the commonest levels, and pool the rest into `other`.
    """

    def __init__(
        self,
        *xs: Inputs,
        drop_first: bool = False,
        max_levels: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(*as_tuple(xs, "column"), name=name)
        self.drop_first = check_flag(drop_first, "drop_first")
        self.max_levels = None if max_levels is None else check_whole(max_levels, "max_levels", 1)

    def learn(self, context: Context, training: Training) -> State:
        places = range(len(context.fields))
        return learn_levels(context, training, dict.fromkeys(places, self.max_levels))

    def bind(self, context: Context, state: State) -> Bound:
        encodings = [
            Encoding(field, learned, self.drop_first)
            for field, learned in zip(context.fields, state, strict=True)
        ]

        def compute(columns: list[Column]) -> list[Block]:
            return list(map(Encoding.indicators, encodings, columns))

        fields = [
            Field(name, Kind.FLAG, note=note)
            for encoding in encodings
            for name, note in zip(encoding.names, encoding.notes, strict=True)
        ]
        return RowWise(fields, compute)
