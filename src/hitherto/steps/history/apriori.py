"""Grows frequent patterns one item at a time: no pattern is commoner than a part of itself."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from hitherto.errors import PlanError
from hitherto.steps.history.matcher import Pattern

MAX_PATTERNS = 10_000
# Of any one size.
MAX_CANDIDATES = 100_000


def mine(
    columns: Sequence[int],
    measure: Callable[[list[Pattern]], list[float]],
    support: float,
    size: int,
    gapped: bool,
) -> dict[Pattern, float]:
    """The patterns of up to `size` items with this much support, the smallest first.

    Item `i` belongs to column `columns[i - 1]`. `measure` gives supports, and is called once per
    size. At a limit the bar is raised, which bounds the work left and finds a support to advise.
    """
    found: dict[Pattern, float] = {}
    candidates: list[Pattern] = [((item + 1,),) for item in range(len(columns))]
    bar = support
    for grown in range(1, size + 1):
        if not candidates:
            break
        found |= zip(candidates, measure(candidates), strict=True)
        frequent = sorted((share for share in found.values() if share >= bar), reverse=True)
        if len(frequent) > MAX_PATTERNS:
            bar = _just_above(frequent[MAX_PATTERNS])
        while True:
            found = {pattern: share for pattern, share in found.items() if share >= bar}
            newest = {p: found[p] for p in candidates if p in found and grown < size}
            larger = list(islice(_grow(newest, columns, gapped), MAX_CANDIDATES + 1))
            if len(larger) <= MAX_CANDIDATES:
                break
            bar = _just_above(sorted(newest.values())[len(newest) // 4])
        candidates = sorted(larger, key=lambda pattern: (len(pattern), pattern))
        if bar > 1:
            raise _too_many(support, f"No support is high enough: try size={max(grown - 1, 1)}")
    if bar > support:
        raise _too_many(support, f"Try support={bar:g}, a smaller size")
    return found


def _grow(frequent: Collection[Pattern], columns: Sequence[int], gapped: bool) -> Iterator[Pattern]:
    """Each pattern of one more item whose parts are all frequent, once."""
    endings = defaultdict(list)
    for pattern in frequent:
        endings[_without(pattern, len(pattern) - 1, len(pattern[-1]) - 1)].append(pattern[-1])
    for pattern in frequent:
        rest = _without(pattern, 0, 0)
        for *beside, item in endings.get(rest, ()):
            options = [] if beside else [(*pattern, (item,))]
            # A column has one level on a row, and a group lists its items in order.
            if (beside or not rest) and columns[item - 1] > columns[pattern[-1][-1] - 1]:
                options.append((*pattern[:-1], (*pattern[-1], item)))
            for option in options:
                if all(part in frequent for part in _parts(option, gapped)):
                    yield option


def _parts(pattern: Pattern, gapped: bool) -> Iterator[Pattern]:
    """The patterns of one item fewer that occur wherever this one does."""
    for place, group in enumerate(pattern):
        # Without an inner group, its neighbours may be too far apart.
        if not (gapped and len(group) == 1 and 0 < place < len(pattern) - 1):
            yield from (_without(pattern, place, at) for at in range(len(group)))


def _without(pattern: Pattern, place: int, at: int) -> Pattern:
    group = pattern[place][:at] + pattern[place][at + 1 :]
    return pattern[:place] + (group,) * bool(group) + pattern[place + 1 :]


def _just_above(share: float) -> float:
    """The next share that is short to write.

    >>> _just_above(0.3141), _just_above(0.99991), _just_above(1.0)
    (0.315, 1.0, 1.001)
    """
    return (math.floor(share * 1000 + 1e-9) + 1) / 1000


def _too_many(support: float, remedy: str) -> PlanError:
    return PlanError(
        f"With support={support:g}, mining would pass its limit of {MAX_PATTERNS:,} patterns, or "
        f"of {MAX_CANDIDATES:,} candidates of one size. {remedy} or a shorter window."
    )
