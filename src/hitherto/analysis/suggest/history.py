"""The lags and windows worth trying."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from hitherto.analysis.suggest.candidates import Candidate, one_hot
from hitherto.analysis.suggest.cycles import YEAR, Cycles
from hitherto.analysis.suggest.profile import Profile, profile_of
from hitherto.analysis.suggest.setting import Setting
from hitherto.graph.expressions import Col
from hitherto.graph.step import Input, Step
from hitherto.steps.history.change import Change
from hitherto.steps.history.ewm import Ewm
from hitherto.steps.history.lag import Lag
from hitherto.steps.history.rolling import Rolling
from hitherto.steps.history.since import Since
from hitherto.steps.tabular.fill import Fill
from hitherto.steps.tabular.is_in import IsIn
from hitherto.time.spans import DAY, HOUR

_MOST_COLUMNS = 12


class HistoryCandidates:
    """Proposes lags and windows. Lengths count steps of the `Pace` until they go into a step."""

    def __init__(self, setting: Setting, cycles: Cycles) -> None:
        self.setting, self.pace, self.span = setting, setting.pace, setting.pace.span
        pace = setting.pace
        self.first = self._first_lag(setting.target.name)
        lengths = [length / pace.nanos for length in (HOUR, DAY, 7 * DAY) if pace.nanos]
        # Months and years are no whole number of days, so their lags are written apart.
        longest = 27 * DAY / pace.nanos if 0 < pace.nanos <= DAY else pace.length
        found = [*lengths, *(steps for steps in cycles.periods if steps < longest), *cycles.echoes]
        fitting = [round(steps) for steps in found if 2 <= steps <= pace.length / 3]
        self.cycles: list[int] = []
        for steps in fitting:
            # The multiples of a cycle come with it.
            if steps in lengths or all(steps % own for own in self.cycles):
                self.cycles += [steps] * (steps not in self.cycles)
        # The longest short cycle, over which a mean is the series' level.
        short = [steps for steps in self.cycles if steps * pace.nanos <= 7 * DAY]
        short = short or [steps for steps in self.cycles if steps <= 24]
        self.base = max(short, default=7 if pace.nanos or pace.length < 2000 else 32)
        ladder = {3, *short, self.base, 4 * self.base, 13 * self.base}
        self.windows = sorted(steps for steps in ladder if steps <= max(pace.length / 2, 3))
        self.ties: dict[str, Any] = {"ties": "last"} if pace.ties and pace.nanos else {}

    def of_target(self) -> Iterator[Candidate]:
        setting, target = self.setting, self.setting.target
        if not setting.reads_target:
            return
        name, span = target.name, self.span
        if target.classes:
            profile = profile_of(*setting.columns[name])
            yield one_hot(Rolling(name, "last", "all"), profile)
        for y in self._target_numbers():
            yield from (_level(Ewm(y, span(steps))) for steps in [1, *self.windows])
            yield from (
                _level(Rolling(y, "mean", over)) for over in [*map(span, self.windows), "all"]
            )
            if len(target.classes) <= 2:
                yield from self._lags(y)
        if not target.classes:
            yield _level(Rolling(name, "last", "all"))
            for steps in self.windows[-3:-1]:
                for stats in ("median", "std", ["min", "max"], "slope"):
                    yield Candidate(Fill(Rolling(name, stats, span(steps))))
        if self.pace.nanos:
            yield Candidate(Fill(Since()))

    def by_other_keys(self, profiles: list[Profile]) -> Iterator[Candidate]:
        """The target's past in rows like this one: at the same hour, or in the same district."""
        setting, roles = self.setting, self.setting.roles
        if not (self.pace.nanos and setting.reads_target) or len(setting.target.classes) > 2:
            return
        hours = roles.time[1:] if len(roles.time) == 2 and self.pace.nanos < DAY else ()
        known = [p for p in profiles if p.is_category and setting.is_known(p.name)]
        keys = [*hours, *(p.name for p in known if p.name not in roles.by)][:7]
        # A key of few levels says nothing alone that its one-hot does not.
        many = [*hours, *(p.name for p in known if p.levels > 6 and p.name in keys)]
        pairs = [pair for pair in combinations(keys, 2) if set(pair) & set(many)][:6]
        groups = [(*roles.by, *own) for own in (*zip(many), *pairs)]
        if roles.by:
            groups += [(), *((key,) for key in (*roles.by, *keys[:3]) if (key,) != roles.by)]
        halflives = [self.base / 2, 4 * self.base] if self.pace.is_regular else [self.pace.length]
        for y in self._target_numbers():
            for by in groups:
                for steps in halflives:
                    yield _level(Ewm(y, self.span(steps), by=list(by)))

    def of_columns(self, profiles: list[Profile]) -> Iterator[Candidate]:
        setting, span = self.setting, self.span
        if not setting.is_ordered or (not self.pace.is_regular and not setting.roles.by):
            profiles = [p for p in profiles if not setting.is_known(p.name)]
        fixed = {*setting.roles.by, *setting.looked_up}
        others = [p for p in profiles if p.name not in fixed and not p.is_text]
        for profile in others[:_MOST_COLUMNS]:
            name, is_known = profile.name, setting.is_known(profile.name)
            if profile.numbers is None or (is_known and 2 < profile.levels <= 12):
                if not is_known:
                    yield one_hot(Rolling(name, "last", "all"), profile)
                continue
            if not is_known:
                yield Candidate(Fill(Rolling(name, "last", "all")), 1)
            for steps in self.windows[:3]:
                yield Candidate(Fill(Rolling(name, "mean", span(steps))))
            if self.pace.is_regular:
                first = self._first_lag(name)
                for steps in dict.fromkeys([first, first + 1, *self._multiples(first)]):
                    yield Candidate(Fill(self._lag(name, span(steps))))
            if profile.levels > 12:
                yield from self._moves(name)

    def _moves(self, name: str) -> Iterator[Candidate]:
        if self.pace.is_regular:
            yield Candidate(Fill(Change(name, self.span(1), **self.ties), value=0))
        for steps in self.windows[1:3]:
            yield Candidate(Fill(Rolling(name, "std", self.span(steps))), 1)

    def _first_lag(self, name: str) -> int:
        return self.pace.steps_to_cover(self.setting.roles.delay_of(name).longest)

    def _target_numbers(self) -> list[Input]:
        target = self.setting.target
        if not target.classes or target.classes == (0, 1):
            return [target.name]
        classes = target.classes[1:] if len(target.classes) == 2 else target.classes[:6]
        return [IsIn(target.name, [label]) for label in classes]

    def _multiples(self, first: int) -> list[int]:
        """Of each cycle, the first multiple that is known."""
        return [-(-first // cycle) * cycle for cycle in self.cycles]

    def _lags(self, y: Input) -> Iterator[Candidate]:
        if not self.pace.is_regular:
            return
        first, pace = self.first, self.pace
        groups = [[first], [first + 1], [first + 2]]
        for cycle, start in zip(self.cycles, self._multiples(first), strict=True):
            groups += [[start], [start + cycle], [start + first], [start - 1, start + 1]]
            groups += [[start + k * cycle for k in ks] for ks in ((2, 3), range(4, 8))]
        groups.append(list(range(first + 3, first + 7)))
        level = Ewm(y, self.span(self.base))
        taken: set[int] = set()
        for group in groups:
            group = [
                k for k in group if first <= k <= max(pace.length / 3, first) and k not in taken
            ]
            taken.update(group)
            if group:
                lags = self._lag(y, self._spans(group))
                yield Candidate(Fill(lags), int(len(group) == 1), grows=True)
                # Where the lag has no row to read, the level is a better guess than the mean.
                yield Candidate(Fill(lags - level, value=0))
        if pace.nanos and pace.length * pace.nanos > 1.5 * YEAR >= 1.5 * first * pace.nanos:
            for year in ["364d", "1y"] if pace.nanos <= 7 * DAY else ["1y"]:
                excess: Step = Col(Col(y) - level, name=f"{self.setting.target.name}_excess")
                yield Candidate(Fill(self._lag(excess, year), value=0))

    def _lag(self, x: Input, lags: int | str | list[int | str]) -> Lag:
        within: dict[str, Any] = {"within": self.pace.slack} if self.pace.slack else {}
        return Lag(x, lags, **within, **self.ties)

    def _spans(self, group: list[int]) -> int | str | list[int | str]:
        return self.span(group[0]) if len(group) == 1 else list(map(self.span, group))


def _level(step: Step) -> Candidate:
    """An estimate of the target, which a category may scale."""
    return Candidate(Fill(step), 1, grows=True)
