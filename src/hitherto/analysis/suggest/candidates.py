"""The features worth trying: of a row's own columns, of the calendar, and their products."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hitherto.analysis.suggest.cycles import YEAR, Cycles, spell_period
from hitherto.analysis.suggest.profile import MOST_LEVELS, Profile
from hitherto.analysis.suggest.setting import Setting
from hitherto.graph.expressions import Col
from hitherto.graph.step import Input, as_step
from hitherto.steps.calendar.calendar import Calendar
from hitherto.steps.calendar.cyclic import Cyclic
from hitherto.steps.calendar.seasonal import Seasonal
from hitherto.steps.calendar.trend import Trend
from hitherto.steps.tabular.bucket import Bucket
from hitherto.steps.tabular.fill import Fill
from hitherto.steps.tabular.interact import Interact
from hitherto.steps.tabular.log import Log
from hitherto.steps.tabular.one_hot import OneHot
from hitherto.steps.tabular.present import Present
from hitherto.steps.text.tfidf import TfIdf
from hitherto.time.spans import DAY, HOUR

MOST_TERMS = 3000
_WIDEST_PRODUCT = 400


@dataclass(frozen=True)
class Candidate:
    step: Input
    # How many levels it has as a factor of a product: 1 for a number, and 0 if it is no factor.
    levels: int = 0
    # A product's own factors.
    factors: tuple["Candidate", ...] = ()
    # Whether it grows with the target or with time. A product of two would run away.
    grows: bool = False

    def __eq__(self, other: object) -> bool:
        """As steps, since a step beside a bare name would make a condition."""
        return (
            isinstance(other, Candidate)
            and as_step(self.step).key == as_step(other.step).key
            and (
                (self.levels, self.factors, self.grows)
                == (other.levels, other.factors, other.grows)
            )
        )

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.step, OneHot) or any(f.is_sparse for f in self.factors)


def plain(profile: Profile) -> Candidate:
    """A column as anyone would first give it to a model."""
    if profile.numbers is None or profile.levels < 2:
        return one_hot(profile.name, profile)
    return Candidate(Fill(profile.name) if profile.has_gaps else profile.name, 1)


def one_hot(x: Input, profile: Profile) -> Candidate:
    """Rare levels are pooled, which also gives a place to those first met later."""
    common = int(np.sum(np.bincount(profile.codes + 1)[1:] >= 5))
    most = min(max(common, 1), MOST_LEVELS)
    step = OneHot(x) if most >= profile.levels else OneHot(x, max_levels=most)
    return Candidate(step, min(most + 1, profile.levels) + profile.has_gaps)


def own_columns(profiles: list[Profile], setting: Setting) -> Iterator[Candidate]:
    for profile in profiles:
        if profile.name in setting.roles.by:
            if setting.is_timed and not setting.holds_out_entities:
                yield one_hot(profile.name, profile)
        else:
            yield plain(profile)
            if profile.numbers is not None and profile.is_category and profile.levels > 2:
                yield one_hot(profile.name, profile)
    for name in setting.dates:
        yield Candidate(Fill(Col(setting.roles.time[0]) - name), 1)


def curves(profiles: list[Profile], setting: Setting) -> Iterator[Candidate]:
    """For numbers whose effect is not a straight line."""
    for profile in profiles:
        name, values = profile.name, profile.numbers
        if profile.has_gaps:
            yield Candidate(Present(name), 1)
        if values is None or profile.levels < 5:
            continue
        x = plain(profile).step
        yield Candidate(Interact(x, x))
        if profile.levels > 12:
            buckets = 5 if len(values) < 2000 else 10
            yield Candidate(OneHot(Bucket(name, quantiles=buckets)), buckets)
        values = values[np.isfinite(values)]
        is_skewed = len(values) and values.mean() > 1.1 * np.median(values) >= 0
        if is_skewed and not setting.is_ever_negative(name):
            yield Candidate(Log(x, offset=1), 1)


def calendar(setting: Setting, cycles: Cycles) -> Iterator[Candidate]:
    """The parts that vary from row to row and come round more than once."""
    time, pace = setting.timeline.time, setting.pace
    if time is None:
        return
    yield from (Candidate(Trend(), 1, grows=True), Candidate(Trend(2)))
    if not time.unit:
        yield from (
            Candidate(Cyclic(setting.roles.time[0], round(period, 4), harmonics, name=f"cycle_{k}"))
            for k, period in enumerate(cycles.periods, 1)
            for harmonics in (1, 3)
        )
        return
    ticks = np.unique(time.ticks)
    span, step = int(np.ptp(ticks)) * time.unit, float(np.median(np.diff(ticks))) * time.unit
    # Each part, its levels, the length of one, and the span of rows that it takes to learn it.
    for part, levels, length, least in [
        ("hour", 24, HOUR, 2 * DAY),
        ("weekday", 7, DAY, 14 * DAY),
        ("month", 12, YEAR / 12, 1.2 * YEAR),
        ("minute", 60, HOUR / 60, 3 * HOUR),
        ("day", 31, DAY, 90 * DAY),
        ("week", 53, 7 * DAY, 2 * YEAR),
        ("dayofyear", 366, DAY, 2 * YEAR),
    ]:
        if span >= least and step <= length * (levels / 3 if part != "day" else 7):
            yield Candidate(OneHot(Calendar(part)), levels)
    if span >= 14 * DAY and step < 2 * DAY:
        yield Candidate(Calendar("weekend"), 1)
    lengths = {"1d": DAY, "1y": YEAR}
    for period in cycles.periods if pace.nanos else ():
        lengths[spell_period(period, pace.nanos)] = round(period * pace.nanos)
    lengths.pop("7d", None)  # The weekdays say it more plainly.
    for text, nanos in lengths.items():
        for harmonics in (1, 2, 4) if span >= 1.2 * nanos else ():
            if nanos > 2 * harmonics * step:
                yield Candidate(Seasonal(text, harmonics), 2 * (harmonics == 1))


def products(chosen: list[Candidate], others: list[Candidate]) -> Iterator[Candidate]:
    """The best features with each other, and with columns that may matter only in company."""
    atoms = [atom for each in chosen for atom in each.factors or [each] if atom.levels]
    atoms = list(dict.fromkeys(atoms))[:10]
    others = [each for each in others if each.levels and each not in atoms][:14]
    groups: list[tuple[Candidate, ...]] = [*combinations(atoms, 2)]
    groups += [(atom, other) for atom in atoms[:5] for other in others]
    pairs = [each.factors for each in chosen if len(each.factors) == 2]
    groups += [(*pair, atom) for pair in pairs[:4] for atom in atoms[:6] if atom not in pair]
    groups += combinations(others[:9], 2)
    for group in groups:
        width = np.prod([each.levels for each in group])
        if width <= _WIDEST_PRODUCT and sum(each.grows for each in group) < 2:
            factors = sorted(group, key=lambda each: (-each.levels, str(each.step)))
            yield Candidate(Interact(*(each.step for each in factors)), 0, tuple(factors))


def words(profile: Profile) -> list[Input]:
    """Ways to read a text column, the cheapest first."""
    least = 2 if profile.levels > 200 else 1
    return [
        TfIdf(profile.name, min_docs=least, max_terms=MOST_TERMS),
        TfIdf(profile.name, ngrams=2, min_docs=least, max_terms=MOST_TERMS),
    ]
