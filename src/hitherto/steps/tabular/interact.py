"""Products of numbers and categories."""

import math
from collections.abc import Iterable
from itertools import count, islice, product

import numpy as np

from hitherto.columns.blocks import Block, Indicators
from hitherto.columns.categories import Lookup, recode_lazily
from hitherto.columns.columns import Column, as_numbers, is_missing
from hitherto.columns.fields import Field, Kind
from hitherto.errors import PlanError
from hitherto.graph.binding import Bound, Context, RowWise, State, Training
from hitherto.graph.formula import Formula, Term
from hitherto.graph.literals import as_tuple
from hitherto.graph.selectors import Columns
from hitherto.graph.step import Inputs, Step, as_step
from hitherto.kernels.arrays import Codes, Floats, Mask
from hitherto.kernels.indicators import cross_codes
from hitherto.kernels.threads import in_chunks
from hitherto.steps.arguments import check_flag
from hitherto.steps.calendar.calendar import Calendar
from hitherto.steps.tabular.encoding import Encoding, check_width, learn_levels
from hitherto.steps.tabular.one_hot import OneHot


class Interact(Step):
    """Every product of one column from each input, with categories one-hot encoded first.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"age": [20, 30], "kids": [1, 2], "plan": ["free", "pro"]})
    >>> plan = ht.Plan([ht.Interact("age", "kids"), ht.Interact("age", "plan")])
    >>> plan.fit_transform(table).to_dict(as_series=False)
    {'age_x_kids': [20.0, 60.0], 'age_x_plan_free': [20.0, 0.0], 'age_x_plan_pro': [0.0, 30.0]}

    Text, buckets and calendar parts are categories. To treat a column of numbers as one, or to
    pool rare levels, pass it as `OneHot(...)`. Where a number is missing, so are its products.

    Args:
        *xs: Two or more columns or steps.
        drop_first: Leave out each category's first level. A `OneHot` keeps its own setting.
    """

    def __init__(self, *xs: Inputs, drop_first: bool = False, name: str | None = None) -> None:
        self.factors = tuple(as_step(x) for each in xs for x in as_tuple(each, "column"))
        if len(self.factors) < 2 and not any(isinstance(x, Columns) for x in self.factors):
            raise PlanError("An interaction needs at least two columns or steps.")
        self.drop_first = check_flag(drop_first, "drop_first")
        # A one-hot is encoded here, from its own inputs, so that it is never spread out.
        super().__init__(*(x for factor in self.factors for x in _inputs(factor)), name=name)

    def learn(self, context: Context, training: Training) -> State:
        categories = self._categories(context)
        most = {place: max_levels for place, (max_levels, _) in categories.items()}
        return learn_levels(context, training, most)

    def bind(self, context: Context, state: State) -> Bound:
        inputs = context.fields
        encodings = {
            place: Encoding(inputs[place], learned, drop_first)
            for (place, (_, drop_first)), learned in zip(
                self._categories(context).items(), state, strict=True
            )
        }
        names = [encodings[p].names if p in encodings else [f.name] for p, f in enumerate(inputs)]
        places = self._places(context)
        width = math.prod(sum(len(names[place]) for place in own) for own in places)
        check_width(width, "This interaction", context.output)

        plain = set(range(len(inputs))) - set(encodings)
        flags = {place for place in plain if inputs[place].kind is Kind.FLAG}
        reals = plain - flags
        for place in sorted(reals):
            inputs[place].require_numbers()
        fields: list[Field] = []
        # Each product, as the places of its indicators and those of its real numbers.
        terms = []
        for term in product(*places):
            numbers = [place for place in term if place in reals]
            terms.append(([place for place in term if place not in numbers], numbers))
            kind = Kind.REAL if numbers else Kind.FLAG
            fields += [Field("_x_".join(n), kind) for n in product(*(names[p] for p in term))]

        if not encodings and not flags:
            return RowWise.of_terms(fields, [_product_of(numbers) for _, numbers in terms])
        formulas = {tuple(own): Formula([_product_of(own)]) for _, own in terms if len(own) > 1}

        def compute(columns: list[Column]) -> list[Block]:
            hot = {place: e.indicators(columns[place]) for place, e in encodings.items()}
            hot |= {place: _as_indicators(columns[place]) for place in flags}
            values: dict[tuple[int, ...], Floats] = {
                (place,): as_numbers(columns[place]) for place in reals
            }
            values |= {own: f.compute(columns)[0].values[0] for own, f in formulas.items()}
            return [
                _product([hot[place] for place in crossed], values.get(tuple(numbers)))
                for crossed, numbers in terms
            ]

        return RowWise(fields, compute)

    def _places(self, context: Context) -> list[list[int]]:
        """For each factor, the places of its columns among all the inputs'."""
        widths, places = map(len, context.inputs), count()
        return [
            list(islice(places, sum(islice(widths, len(_inputs(factor))))))
            for factor in self.factors
        ]

    def _categories(self, context: Context) -> dict[int, tuple[int | None, bool]]:
        """The place of each category, with its `max_levels` and `drop_first`."""
        fields = context.fields
        categories: dict[int, tuple[int | None, bool]] = {}
        for factor, places in zip(self.factors, self._places(context), strict=True):
            if isinstance(factor, OneHot) and factor.name is None:
                categories |= dict.fromkeys(places, (factor.max_levels, factor.drop_first))
            else:
                # A year has no fixed levels, but is a category like any other calendar part.
                own = [p for p in places if fields[p].is_category or isinstance(factor, Calendar)]
                categories |= dict.fromkeys(own, (None, self.drop_first))
        return categories


def _inputs(factor: Step) -> tuple[Step, ...]:
    return factor.inputs if isinstance(factor, OneHot) and factor.name is None else (factor,)


def _as_indicators(flag: Column) -> Indicators:
    return Indicators(recode_lazily(flag, {1: 0}, -1), 1, missing=is_missing(flag))


def _product(crossed: list[Indicators], weights: Floats | None) -> Block:
    if not crossed:
        assert weights is not None
        return weights
    codes, width = crossed[0].codes, crossed[0].width
    for other in crossed[1:]:
        codes, width = _crossed(codes, other), width * other.width
    masks = [block.missing for block in crossed if block.missing is not None]
    if weights is not None:
        masks.append(np.isnan(weights))
    missing: Mask | None = None
    for mask in masks:
        if np.count_nonzero(mask):
            missing = mask if missing is None else missing | mask
    return Indicators(codes, width, weights, missing)


def _crossed(codes: Codes | Lookup, other: Indicators) -> Codes:
    out = np.empty(len(codes), np.int32)
    in_chunks(
        lambda rows: cross_codes(codes[rows], other.codes[rows], other.width, out[rows]),
        len(out),
    )
    return out


def _product_of(places: Iterable[int]) -> Term:
    return tuple(each for place in places for each in ("*", place))[1:]
