"""Which columns are of use, and in what order to try them."""

import numpy as np

from hitherto.analysis.suggest.clock import words_of
from hitherto.analysis.suggest.profile import MOST_LEVELS, Profile, profile_of
from hitherto.analysis.suggest.setting import Setting
from hitherto.analysis.target import Target
from hitherto.columns.fields import Field, Kind

ID_WORDS = {"id", "uuid", "guid", "key", "index", "idx"}


def profiles(setting: Setting) -> list[Profile]:
    """The usable columns, those most related to the target first. Notes why others are not."""
    roles, found = setting.roles, []
    skipped = {roles.target, *roles.time}
    for name, (field, column) in setting.columns.items():
        if name in skipped or name in setting.dates:
            continue
        profile = profile_of(field, column)
        if reason := _uselessness(profile, field, setting):
            if name not in roles.by:
                setting.left_out[name] = reason
        else:
            found.append(profile)
    return sorted(found, key=lambda profile: -relevance(profile, setting.target))


def _uselessness(profile: Profile, field: Field, setting: Setting) -> str:
    n = np.count_nonzero(profile.codes >= 0)
    if setting.roles.delay_of(profile.name).never:
        return "it is never at hand"
    if profile.name in setting.untimed_parts:
        return "the target is made from it, and nothing says when it is known"
    if profile.levels + profile.has_gaps < 2:
        return "it is constant" if n else "it is empty"
    if profile.name in setting.roles.known and field.kind is not Kind.TIME:
        return ""
    if field.kind is Kind.TIME:
        return "it holds times, which may lie in the future"
    if profile.is_text:
        return ""
    is_unique = profile.levels > max(0.9 * n, 10)
    if profile.numbers is None:
        return "it is an id" if is_unique else ""
    whole = not (np.nan_to_num(profile.numbers) % 1).any()
    if whole and profile.levels > MOST_LEVELS and words_of(profile.name) & ID_WORDS:
        return "it is an id"
    counts_rows = is_unique and whole and np.mean(np.diff(profile.numbers) == 1) > 0.9
    return "it numbers the rows" * bool(counts_rows)


def relevance(profile: Profile, target: Target) -> float:
    """The share of the target's variance between the column's bins, less that due to chance."""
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
