"""What kind of column each one is, and which are of no use."""

from dataclasses import dataclass

import numpy as np

from hitherto.analysis.suggest.clock import words_of
from hitherto.analysis.suggest.setting import Setting
from hitherto.core.categories import as_categories, compact
from hitherto.core.columns import Column, as_numbers, as_text, is_missing
from hitherto.core.fields import NUMERIC, Field, Kind
from hitherto.kernels.arrays import Floats, Ints

MOST_LEVELS = 100
_ID_WORDS = {"id", "uuid", "guid", "key", "index", "idx"}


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


def profiles(setting: Setting) -> list[Profile]:
    """The usable columns, those most related to the target first. Notes why others are not."""
    roles, found = setting.roles, []
    skipped = {roles.target, *roles.time}
    for name, (field, column) in setting.columns.items():
        if name in skipped:
            continue
        profile = profile_of(field, column)
        if reason := _uselessness(profile, field, setting):
            if name not in roles.by:
                setting.left_out[name] = reason
        else:
            found.append(profile)
    return sorted(found, key=lambda profile: -_relevance(profile, setting))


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


def _uselessness(profile: Profile, field: Field, setting: Setting) -> str:
    n = np.count_nonzero(profile.codes >= 0)
    if profile.levels + profile.has_gaps < 2:
        return "it is constant" if n else "it is empty"
    if profile.name in setting.roles.known and field.kind is not Kind.TIME:
        return ""
    if field.kind is Kind.TIME:
        return "it is a second time column, which may lie in the future"
    if profile.is_text:
        return ""
    is_unique = profile.levels > max(0.9 * n, 10)
    if profile.numbers is None:
        return "it is an id" if is_unique else ""
    whole = not (np.nan_to_num(profile.numbers) % 1).any()
    if whole and profile.levels > MOST_LEVELS and words_of(profile.name) & _ID_WORDS:
        return "it is an id"
    counts_rows = is_unique and whole and np.mean(np.diff(profile.numbers) == 1) > 0.9
    return "it numbers the rows" * bool(counts_rows)


def _relevance(profile: Profile, setting: Setting) -> float:
    """The share of the target's variance between the column's bins, less that due to chance."""
    target = setting.target
    bins, values = profile.bins(10)[target.present], target.values[target.present]
    counts = np.bincount(bins)
    if target.classes:
        cells = np.unique(bins * len(target.classes) + values.astype(int), return_counts=True)
        chance = np.sum((np.bincount(values.astype(int)) / len(values)) ** 2)
        agreement = np.sum(cells[1] ** 2 / counts[cells[0] // len(target.classes)]) / len(values)
        share = (agreement - chance) / (1 - chance)
    else:
        values = (values - values.mean()) / values.std()
        share = np.sum(np.bincount(bins, values) ** 2 / counts.clip(1)) / len(values)
    return float(share - np.count_nonzero(counts) / len(values))
