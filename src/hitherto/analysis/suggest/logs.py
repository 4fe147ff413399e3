"""The summaries of a source's rows that are worth trying."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from hitherto.analysis.suggest.candidates import Candidate, one_hot
from hitherto.analysis.suggest.clock import words_of
from hitherto.analysis.suggest.columns import ID_WORDS, relevance
from hitherto.analysis.suggest.joined import EventLog
from hitherto.analysis.suggest.profile import Profile, profile_of
from hitherto.analysis.suggest.setting import Setting
from hitherto.columns.categories import level_at
from hitherto.columns.fields import Field, Kind
from hitherto.graph.expressions import Col
from hitherto.graph.step import Step
from hitherto.steps.history.ahead import Ahead
from hitherto.steps.history.ewm import Ewm
from hitherto.steps.history.last import Last
from hitherto.steps.history.rolling import Rolling
from hitherto.steps.history.since import Since
from hitherto.steps.history.until import Until
from hitherto.steps.tabular.fill import Fill
from hitherto.steps.tabular.log import Log
from hitherto.time.spans import parse_span

_LADDER = ["1s", "10s", "1m", "10m", "1h", "6h", "1d", "7d", "30d", "90d", "1y", "3y"]
_ROWS: list[int | str] = [3, 10, 30]
_MOST_WINDOWS, _MOST_NUMBERS, _MOST_CATEGORIES, _MOST_LEVELS = 4, 12, 6, 4
# A level that fewer rows have is not summarised apart.
_LEAST_SHARE = 0.02


class Summaries:
    """The candidates of one log: the usual ones, and finer ones for after them."""

    def __init__(self, log: EventLog, setting: Setting) -> None:
        self.log, self.name, self.windows = log, log.join.name, _windows(log)
        self.keys = {key for join in setting.roles.joins.values() for key in join.ours}
        usable = []
        for name, (field, column) in log.columns.items():
            profile = profile_of(field, column)
            if reason := _uselessness(profile, field):
                setting.left_out[name] = reason
            else:
                usable.append(profile)
        usable.sort(key=lambda p: -relevance(profile_of(*log.latest[p.name]), setting.target))
        numbers = [p for p in usable if p.numbers is not None and not self._is_code(p)]
        self.numbers = numbers[:_MOST_NUMBERS]
        self.categories = [
            p for p in usable if p.numbers is None or self._is_code(p) or 2 < p.levels <= 6
        ][:_MOST_CATEGORIES]
        kept = {profile.name for profile in (*self.numbers, *self.categories)}
        why = "other columns of its source are more related to the target"
        setting.left_out |= {p.name: why for p in usable if p.name not in kept}

    def usual(self) -> Iterator[Candidate]:
        """Counts, recency, last values, means and sums."""
        name, windows = self.name, self.windows
        yield from (Candidate(Rolling(name, "count", over), 1) for over in windows)
        yield _filled(Since(name))
        if self.log.join.declared.known:
            yield _filled(Until(name))
            yield from (Candidate(Ahead(name, "count", over), 1) for over in windows[:-1])
        for x in (profile.name for profile in self.numbers):
            yield _filled(Last(x))
            yield from (_filled(Ewm(x, halflife)) for halflife in _ROWS[:2])
            yield from (_filled(Rolling(x, "mean", over)) for over in windows)
            yield from (_filled(Rolling(x, "sum", over)) for over in windows[:-1])
            if self.log.join.declared.known:
                yield from (_filled(Ahead(x, "mean", over)) for over in windows[:2])
        for profile in self.categories:
            for is_level in self._levels(profile):
                yield _filled(Ewm(is_level, _ROWS[1]))
                for over in windows[:-1]:
                    yield _filled(Rolling(is_level, "mean", over))
                    yield Candidate(Rolling(name, "count", over, where=is_level), 1)

    def finer(self) -> Iterator[Candidate]:
        """Extremes, trends, ratios of a short window to a long one, and sums by level."""
        name, windows = self.name, self.windows
        middle, pairs = windows[-4:-1], list(pairwise(windows[:-1]))
        yield _filled(Log(Since(name), offset=1))
        for over in windows:
            yield Candidate(Log(Rolling(name, "count", over), offset=1), 1)
        for short, long in pairs:
            yield _filled(Rolling(name, "count", short) / Rolling(name, "count", long))
        for profile in self.numbers:
            x = profile.name
            for stat in ("min", "max", "std", "slope") if profile.levels > 2 else ("slope",):
                yield from (_filled(Rolling(x, stat, over)) for over in middle[:2])
            assert profile.numbers is not None
            for short, long in pairs:
                if (profile.numbers < 0).any():
                    yield _filled(Rolling(x, "mean", short) - Rolling(x, "mean", long))
                else:
                    yield _filled(Rolling(x, "sum", short) / Rolling(x, "sum", long))
        for profile in self.categories:
            yield one_hot(Last(profile.name), profile_of(*self.log.latest[profile.name]))
            yield from (Candidate(Rolling(profile.name, "distinct", over), 1) for over in middle)
            for is_level in self._levels(profile):
                yield _filled(Since(name, where=is_level))
                for x in [p.name for p in self.numbers if p is not profile][:2]:
                    yield from (_filled(Rolling(x, "sum", w, where=is_level)) for w in middle[:2])

    def _levels(self, profile: Profile) -> Iterator[Step]:
        """A condition for each of the commonest levels."""
        counts = np.bincount(profile.codes + 1)[1:]
        for code in np.argsort(-counts, kind="stable")[:_MOST_LEVELS]:
            if counts[code] >= _LEAST_SHARE * len(profile.codes):
                column, row = self.log.columns[profile.name][1], np.argmax(profile.codes == code)
                yield Col(profile.name) == level_at(column, int(row))

    def _is_code(self, profile: Profile) -> bool:
        """Numbers that only name things."""
        name = profile.name
        return name in self.keys or _is_named_id(name) or self.log.columns[name][0].is_category


def _filled(step: Step) -> Candidate:
    return Candidate(Fill(step), 1)


def _is_named_id(name: str) -> bool:
    return bool(words_of(name.partition(".")[2]) & {*ID_WORDS, "code"})


def _uselessness(profile: Profile, field: Field) -> str:
    n = np.count_nonzero(profile.codes >= 0)
    if profile.levels < 2:
        return "it is constant" if n else "it is empty"
    if field.kind is Kind.TIME:
        return "it holds times, which may lie in the future"
    if profile.is_text:
        return "it is text in a source"
    if profile.numbers is None or _is_named_id(profile.name):
        return "it is an id" * bool(profile.levels > max(0.9 * n, 10))
    is_rising = (np.diff(profile.numbers) > 0).all() and not (profile.numbers % 1).any()
    return "it numbers the rows" * bool(is_rising and n > 10)


def _windows(log: EventLog) -> list[int | str]:
    """Round lengths, from about a key's usual gap to half of all the time; and then all."""
    time = log.timeline.time
    if time is None:
        return ["all"]
    within = np.ones(max(len(time) - 1, 0), bool)
    within[log.timeline.offsets[1:-1] - 1] = False
    gaps = np.diff(time.ticks)[within]
    if not time.unit or not len(time):
        return [*_ROWS, "all"]
    whole = int(np.ptp(time.ticks)) * time.unit
    gap = np.quantile(gaps[gaps > 0], 0.4) * time.unit if gaps.any() else whole / 50
    fitting = [x for x in _LADDER if gap <= parse_span(x).usual_nanos <= whole / 2]
    if len(fitting) < 2:
        return [*fitting, *_ROWS[:2], "all"]
    places = np.linspace(0, len(fitting) - 1, _MOST_WINDOWS).round().astype(int)
    return [*(fitting[place] for place in np.unique(places)), "all"]
