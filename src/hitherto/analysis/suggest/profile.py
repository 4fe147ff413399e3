"""What kind of column one is: a number, a category or text."""

from dataclasses import dataclass

import numpy as np

from hitherto.columns.categories import as_categories, compact
from hitherto.columns.columns import Column, as_numbers, as_text, is_missing
from hitherto.columns.fields import NUMERIC, Field
from hitherto.kernels.arrays import Floats, Ints

MOST_LEVELS = 100


@dataclass(frozen=True)
class Profile:
    name: str
    # Each row's level, or -1; for numbers, in rising order.
    codes: Ints
    levels: int
    numbers: Floats | None
    is_category: bool
    is_text: bool = False

    @property
    def has_gaps(self) -> bool:
        return bool((self.codes < 0).any())

    def bins(self, most: int) -> Ints:
        """Its levels from 1, or else so many equally full ranges. 0 is missing."""
        if self.numbers is None or self.levels <= most:
            return self.codes + 1
        edges = np.quantile(self.codes[self.codes >= 0], np.arange(most) / most)
        return edges.searchsorted(self.codes, "right")


def profile_of(field: Field, column: Column) -> Profile:
    present = ~is_missing(column)
    if field.kind in NUMERIC:
        numbers, codes = as_numbers(column), np.full(len(column), -1)
        distinct, codes[present] = np.unique(numbers[present], return_inverse=True)
        whole = bool((distinct == np.round(distinct)).all())
        few = len(distinct) <= min(MOST_LEVELS, max(present.sum() / 30, 2))
        is_category = field.is_category or (few and (whole or len(distinct) == 2))
        return Profile(field.name, codes, len(distinct), numbers, is_category)
    found = compact(as_categories(column))
    levels, is_text = len(found.levels), False
    if field.sort == "text" and levels > min(MOST_LEVELS, present.sum() / 5):
        texts = as_text(column).drop_nulls().head(2000)
        # Scripts with no spaces between words count by their length.
        words = texts.str.count_matches(r"\S+") + texts.str.count_matches(r"[\p{Han}\p{Thai}]") / 2
        is_text = float(words.to_numpy().mean()) >= 2.5
    return Profile(field.name, found.codes.astype(np.int64), levels, None, not is_text, is_text)
