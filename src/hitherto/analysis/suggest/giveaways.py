"""Finds the columns that restate the target, and so cannot be known before it."""

import numpy as np

from hitherto.analysis.suggest.profile import Profile
from hitherto.analysis.suggest.setting import Setting
from hitherto.analysis.target import Target
from hitherto.errors import listing
from hitherto.kernels.arrays import Floats, Ints, Mask

# A formula that leaves less of the target's variance than this is its definition, not a model.
_EXACT = 1e-4
_MOST_ROWS = 20_000
_MOST_TERMS = 200


def give_aways(profiles: list[Profile], setting: Setting) -> dict[str, str]:
    """Why each is one. Columns that the user declared known are trusted."""
    roles, target = setting.roles, setting.target
    suspects = [
        profile
        for profile in profiles
        if setting.is_known(profile.name) and profile.name not in (*roles.known, *roles.by)
    ]
    found = {}
    for profile in suspects:
        test = _tells_class if target.classes else _tells_number
        if reason := test(profile, target):
            found[profile.name] = reason
    if not target.classes:
        numbers = {p.name: p.numbers for p in suspects if p.numbers is not None}
        for in_logs in (False, True):
            while formula := _formula(numbers, setting, in_logs):
                found |= dict.fromkeys(*formula)
                numbers = {name: x for name, x in numbers.items() if name not in formula[0]}
    return {name: f"it gives the target away: {reason}" for name, reason in found.items()}


def _tells_class(profile: Profile, target: Target) -> str:
    codes, labels = profile.codes[target.present], target.values[target.present].astype(np.intp)
    commonest = np.bincount(codes + 1).argmax() - 1
    conditions = {"it is filled in": codes >= 0, "it is missing": codes < 0}
    # A zero or a "none" may stand for a missing value, in a column that has several others.
    if commonest >= 0 and profile.levels > 2 and np.mean(codes == commonest) > 0.3:
        conditions["it departs from its usual value"] = (codes != commonest) & (codes >= 0)
    for condition, rows in conditions.items():
        if (label := _sole_class(labels, rows)) is not None:
            return f"{condition} only where {target.name!r} is {target.classes[label]!r}"
    if profile.is_text:
        return ""
    # Each row is told the class of its neighbour in the column's order.
    shuffled = np.random.default_rng(0).permutation(len(codes))
    order = shuffled[codes[shuffled].argsort(kind="stable")]
    neighbours = np.diff(codes[order]) == 0 if profile.numbers is None else np.full(1, True)
    breaks = np.count_nonzero((np.diff(labels[order]) != 0) & neighbours)
    by_chance = np.mean(neighbours) * len(labels) * (1 - np.sum(_shares(labels) ** 2))
    allowed = (len(target.classes) - 1) * (profile.numbers is not None) + 0.01 * by_chance
    is_sure = by_chance >= 10 * len(target.classes) and np.mean(neighbours) > 0.5
    return f"its value settles {target.name!r}" if is_sure and breaks <= allowed else ""


def _sole_class(labels: Ints, rows: Mask) -> int | None:
    """The class that these rows all have, if they are much of it and that is no accident."""
    if not rows.any():
        return None
    counts = np.bincount(labels[rows])
    label = int(counts.argmax())
    share, strays = _shares(labels)[label], rows.sum() - counts[label]
    expected_strays = rows.sum() * (1 - share)
    is_pure = expected_strays >= 15 and strays <= 0.01 * expected_strays
    return label if is_pure and counts[label] >= 0.3 * share * len(labels) else None


def _shares(labels: Ints) -> Floats:
    return np.bincount(labels) / len(labels)


def _tells_number(profile: Profile, target: Target) -> str:
    """A rising or falling function of the target, be it a curve or a set of bands."""
    kept = target.present & (profile.codes >= 0)
    codes, values = profile.codes[kept], target.values[kept]
    if profile.is_text or profile.levels < 2 or len(values) < 50:
        return ""
    if profile.numbers is not None and profile.levels > 20:
        own = np.unique(values, return_inverse=True)[1]
        ranks = [np.sort(x).searchsorted(x) for x in (codes, own)]
        # Two series that only drift together share their ranks, but not their steps.
        steps = np.mean(np.diff(ranks[0]) ** 2) / 2
        spread = min(float(np.var(ranks[0])), steps)
        if min(np.var(ranks[0] - ranks[1]), np.var(ranks[0] + ranks[1])) < 5 * _EXACT * spread:
            return f"it rises or falls exactly with {target.name!r}"
    order = np.lexsort((codes, values))
    edges = np.flatnonzero(np.diff(codes[order]))
    if not 0 < len(edges) < min(profile.levels, len(values) / 10):
        return ""
    # Bands abut. The levels of a strong effect lie apart, or else they overlap.
    gaps, distinct = np.diff(values[order]), len(np.unique(values))
    abut = gaps[edges].min() > 0 and gaps[edges].max() < 0.02 * np.ptp(values)
    is_banded = abut and distinct > 2 * profile.levels and np.mean(np.diff(codes) != 0) > 0.01
    return f"its levels are ranges of {target.name!r}" * bool(is_banded)


def _formula(
    numbers: dict[str, Floats], setting: Setting, in_logs: bool
) -> tuple[list[str], str] | None:
    """The fewest columns of which the target is a weighted sum, or a product of powers."""
    target = setting.target
    columns: dict[str, Floats] = {}
    rows = np.flatnonzero(target.present)[-_MOST_ROWS:]
    with np.errstate(all="ignore"):
        y = np.log(target.values[rows]) if in_logs else target.values[rows]
        usable = np.isfinite(y)
        for name, values in list(numbers.items())[: min(_MOST_TERMS, len(rows) // 4)]:
            x = np.log(values[rows]) if in_logs else values[rows]
            both = usable & np.isfinite(x)
            if both.sum() >= max(len(rows) / 10, min(len(rows), 4 * len(columns) + 20)):
                columns[name], usable = x, both
    y = y[usable]
    columns = {name: x[usable] for name, x in columns.items() if np.ptp(x[usable])}
    if not columns or not np.ptp(y):
        return None
    X = np.column_stack([*columns.values(), y])
    scales = X.std(axis=0)
    X = (X - X.mean(axis=0)) / scales
    gram = X.T @ X / len(y)
    # Yesterday's price explains today's level, but not its step.
    limit = _EXACT * (min(1, np.var(np.diff(X[:, -1])) / 2) if setting.is_timed else 1)

    def fit(terms: list[int]) -> tuple[Floats, float]:
        weights = np.linalg.solve(
            gram[np.ix_(terms, terms)] + 1e-11 * np.eye(len(terms)), gram[terms, -1]
        )
        return weights, 1 - weights @ gram[terms, -1]

    terms = list(range(len(columns)))
    if fit(terms)[1] > limit:
        return None
    for term in terms[::-1]:
        if (fewer := [t for t in terms if t != term]) and fit(fewer)[1] <= limit:
            terms = fewer
    names = [name for place, name in enumerate(columns) if place in terms]
    weights = fit(terms)[0] * scales[-1] / scales[terms]
    offset = y.mean() - sum(w * columns[x].mean() for w, x in zip(weights, names, strict=True))
    if np.allclose(np.abs(weights), 1, atol=0.005) and abs(offset) < 0.01 * scales[-1]:
        signs = ("/", "*") if in_logs else ("-", "+")
        ordered = sorted(zip(weights < 0, names, strict=True))
        text = " ".join(f"{signs[not negative]} {name}" for negative, name in ordered)
        return names, f"{text.removeprefix(signs[1]).strip()} = {target.name}"
    return names, f"{target.name!r} follows exactly from {listing(names, 6)}"
