"""Numbers as ordered ranges."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hitherto.columns.blocks import Block, numbers_at
from hitherto.columns.columns import Categories, Column
from hitherto.columns.fields import Field, Kind
from hitherto.errors import ColumnError, PlanError, listing, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State, Training
from hitherto.graph.literals import as_tuple
from hitherto.graph.step import Inputs, Step
from hitherto.kernels.arrays import Codes, Floats
from hitherto.kernels.elementwise import find_buckets
from hitherto.kernels.threads import in_chunks
from hitherto.steps.arguments import check_number, check_value
from hitherto.steps.levels import as_held, twins
from hitherto.steps.tabular.quantiles import Quantiles, quantiles

MAX_QUANTILES = 10_000


class Bucket(Step):
    """The range that a number falls in, as an ordered category.

    >>> import polars as pl, hitherto as ht
    >>> table = pl.DataFrame({"age": [17, 18, 70]})
    >>> ht.Plan([ht.Bucket("age", edges=[18, 65])]).fit_transform(table)["age_bucket"].to_list()
    ['<18', '[18, 65)', '>=65']

    A bucket holds its lower edge but not its upper one, and the outer two have no end. Wrap it
    in `OneHot` for a column each; in NumPy and sparse output it is the bucket's rank, from 0.

    Quantiles that tie are merged. A value that fills a whole quantile, such as the zeros of a
    column of claims, keeps a bucket of its own, which ends at the next value in training.

    Args:
        x: A column or step of numbers, or a list of them.
        edges: The rising edges between buckets.
        quantiles: Instead of edges, a number of equally full buckets, or the shares of the
            training rows at which to cut, such as `[0.1, 0.9]`.
        labels: A name for each bucket: one more than there are edges.
    """

    reads_in_pieces = True

    def __init__(
        self,
        x: Inputs,
        edges: Sequence[float] | None = None,
        quantiles: int | Sequence[float] | None = None,
        labels: Sequence[str] | None = None,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(x, name=name)
        if (edges is None) == (quantiles is None):
            raise PlanError("Give either edges=, such as [18, 65], or quantiles=, such as 4.")
        self.edges = None if edges is None else _edges(edges)
        self.shares = [] if quantiles is None else _shares(quantiles)
        self.labels = (
            None if labels is None else _labels(labels, len(self.edges or self.shares) + 1)
        )

    def learn(self, context: Context, training: Training) -> State:
        fields = context.numbers()
        if self.edges is not None:
            return None
        state = list(map(_quantile_edges, quantiles(training.sample(), [0, *self.shares])))
        for field, edges in zip(fields, state, strict=True):
            if edges is None:
                raise ColumnError(
                    f"{field.name!r} has no values in the training rows to take quantiles of. "
                    "Fit on more rows, or give edges=."
                )
            if self.labels is not None and len(self.labels) != len(edges) + 1:
                left, _ = _ranges(_spelled(edges))
                raise ColumnError(
                    f"Ties in {field.name!r} leave the buckets {listing(left)}, but "
                    f"there are {len(self.labels)} labels. Leave out labels=, or give edges=."
                )
        return state

    def bind(self, context: Context, state: State) -> Bound:
        fields, cuts = [], []
        for place, field in enumerate(context.numbers()):
            edges = self.edges or state[place]
            texts = _spelled(edges, 15) if self.edges else _spelled(edges)
            levels, labels = _ranges(texts) if self.labels is None else (self.labels, None)
            note = "" if self.edges else f"edges {', '.join(texts) or 'none'}"
            fields.append(Field(f"{field.name}_bucket", Kind.CATEGORY, levels, labels, note=note))
            # A learned edge that lies between two narrow floats stands for neither.
            lowest = [
                min(twins(field, e)) if self.edges or float(as_held(field, e)) == e else e
                for e in edges
            ]
            cuts.append((np.array(lowest, np.float64), levels))

        def compute(columns: list[Column]) -> list[Block]:
            return [
                Categories(_codes(column, edges), levels)
                for column, (edges, levels) in zip(columns, cuts, strict=True)
            ]

        return RowWise(fields, compute)


def _codes(column: Column, edges: Floats) -> Codes:
    codes = np.empty(len(column), np.int32)
    in_chunks(lambda rows: find_buckets(numbers_at(column, rows), edges, codes[rows]), len(codes))
    return codes


def _quantile_edges(found: Quantiles | None) -> list[float] | None:
    """Edges at all but the first quantile, which is the least value, leaving no bucket empty."""
    if found is None:
        return None
    low, high, fraction, after = found
    # The values next to the cuts tell all there is to know of ties and empty buckets.
    ordered = np.sort(np.concatenate([low, high, after[after == after]]))
    with np.errstate(all="ignore"):
        cuts = low + (high - low) * fraction
    cuts = np.where(np.isfinite(cuts), cuts, high)
    after_ties = ordered.searchsorted(cuts[1:][cuts[1:] == cuts[:-1]], "right")
    edges = np.sort(np.append(cuts[1:], ordered[after_ties[after_ties < len(ordered)]]))
    below, firsts = np.unique(ordered.searchsorted(edges), return_index=True)
    return [float(edge) + 0.0 for edge in edges[firsts[below > 0]]]


def _ranges(texts: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Each bucket as its level and as part of a column's name."""
    if not texts:
        return ("all",), ("all",)
    first, last, inner = f"<{texts[0]}", f">={texts[-1]}", list(pairwise(texts))
    levels = (first, *(f"[{low}, {high})" for low, high in inner), last)
    return levels, (first, *(f"{low} to {high}" for low, high in inner), last)


def _spelled(edges: Sequence[float], least_digits: int = 6) -> list[str]:
    """With as few digits as tell them apart, and all those before the decimal point."""
    for digits in range(least_digits, 18):
        texts = [
            format(e + 0.0, ".0f" if 10**digits <= abs(e) < 1e15 else f".{digits}g") for e in edges
        ]
        if len(set(map(float, texts))) == len(texts):
            break
    return [text.replace("e+", "e") for text in texts]


def _rising(given: object, what: str) -> list[float]:
    values = [check_number(value, what) for value in as_tuple(given, "finite number in the list")]
    for low, high in pairwise(values):
        if high <= low:
            raise PlanError(
                f"{what}= must rise, but {high:.12g} comes after {low:.12g}. "
                "Sort them, and drop any repeat."
            )
    return values


def _edges(given: object) -> list[float]:
    """The outer buckets have no end, so infinities cut nothing."""
    return _rising([e for e in as_tuple(given, "edge") if e not in (-np.inf, np.inf)], "edges")


def _shares(quantiles: object) -> list[float]:
    if isinstance(quantiles, int) and 2 <= quantiles <= MAX_QUANTILES:
        return [k / quantiles for k in range(1, quantiles)]
    # The outer buckets have no end, so 0 and 1 cut nothing.
    shares = [share for share in _rising(quantiles, "quantiles") if share not in (0, 1)]
    if shares and shares[0] > 0 and shares[-1] < 1:
        return shares
    raise PlanError(
        f"quantiles= is a number of buckets from 2 to {MAX_QUANTILES:,}, or a list of shares "
        f"between 0 and 1, not {shorten(repr(quantiles))}."
    )


def _labels(given: object, buckets: int) -> tuple[str, ...]:
    labels = tuple(str(check_value(label, "labels")) for label in as_tuple(given, "label"))
    if len(labels) != buckets or len(set(labels)) != buckets:
        raise PlanError(
            f"There are {buckets} buckets, counting the two open ends, so labels= takes "
            f"{buckets} different names, not {listing(labels)}."
        )
    return labels
