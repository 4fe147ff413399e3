"""Adds the candidates that help in a backtest, best first, until none does or time is up."""

import heapq
from collections.abc import Iterable
from time import monotonic
from typing import NamedTuple

import numpy as np

from hitherto.analysis.suggest.candidates import Candidate
from hitherto.analysis.suggest.ridge import Block, Ridge
from hitherto.analysis.suggest.setting import Setting
from hitherto.columns.fields import Kind
from hitherto.errors import HithertoError
from hitherto.kernels.arrays import Floats

# A feature must take this share off the loss, and a little more for each of its columns.
_LEAST_GAIN, _GAIN_PER_COLUMN = 1e-3, 2e-5
# Its gain must also be so many standard errors, over this many stretches of the test rows.
_SURENESS, _STRETCHES = 1.5, 24
_MOST_COLUMNS, _MOST_CELLS = 800, 1 << 28
# So many values of candidates may wait their turn in memory.
_HELD_VALUES = 1 << 25


class _Made(NamedTuple):
    candidate: Candidate
    names: frozenset[str]
    block: Block


class Search:
    def __init__(self, setting: Setting, most_rows: int, deadline: float) -> None:
        self.setting, self.deadline = setting, deadline
        splits = list(setting.splits().split(setting.data))
        for split in splits[-1:]:
            setting.target.require_variety(setting.target.values[split.train], "training row")
        self.ridge = Ridge(splits, setting.target, most_rows)
        self.most_columns = min(_MOST_COLUMNS, max(_MOST_CELLS // setting.whole.n, 60))
        # Each candidate that was scored, and the features that it was last tried beside.
        self.tried: dict[Candidate, list[Candidate]] = {}
        self.is_cut_short = False
        self._chosen: list[_Made] = []
        self._least_loss = 1e-6 * self.ridge.losses.mean()
        # Neighbouring rows err alike, so a gain is judged over stretches of them.
        tested, time = self.ridge.tested, setting.timeline.time
        when = tested if time is None else time.ticks[setting.timeline.rank[tested]]
        count = _STRETCHES if setting.is_ordered else len(tested)
        self._stretches = np.unique(
            np.sort(when).searchsorted(when) * count // len(when), return_inverse=True
        )[1]

    @property
    def chosen(self) -> list[Candidate]:
        return [made.candidate for made in self._chosen]

    def extend(self, candidates: Iterable[Candidate], share: float) -> bool:
        """Whether any helped. At most this `share` of the time left goes on a first look."""
        count, held = len(self._chosen), 0
        until = monotonic() + share * (self.deadline - monotonic())
        queue: list[tuple[float, int, _Made]] = []
        for place, candidate in enumerate(dict.fromkeys(candidates)):
            if self.tried and self._is_past(until if queue or self._chosen else self.deadline):
                break
            if candidate in self.chosen or self.tried.get(candidate) == self.chosen:
                continue
            if made := self._make(candidate):
                self.tried[candidate] = self.chosen
                if gain := self._gain(made):
                    heapq.heappush(queue, (-gain, place, made))
                    held += sum(part.size for part in made.block)
            if held > _HELD_VALUES:
                self._admit(queue)
                held = 0
        self._admit(queue)
        return len(self._chosen) > count

    def prune(self) -> None:
        """Drop what later features have made needless, and put the rest in order of worth."""
        place = 0
        while place < len(self._chosen) > 1 and not self._is_past(self.deadline):
            gain = self.ridge.losses_without(place).mean() - self.ridge.losses.mean()
            if gain < self._price(self._chosen[place]) / 2:
                self.ridge.remove(place)
                del self._chosen[place]
            else:
                place += 1

    def _admit(self, queue: list[tuple[float, int, _Made]]) -> None:
        """Gains mostly shrink as features are added, so only the leader is scored again."""
        while queue and not (self._chosen and self._is_past(self.deadline)):
            _, place, made = heapq.heappop(queue)
            if not (gain := self._gain(made)):
                continue
            if queue and gain < -0.9 * queue[0][0]:
                heapq.heappush(queue, (-gain, place, made))
            else:
                self.ridge.add(made.block)
                self._chosen.append(made)
        queue.clear()

    def _gain(self, made: _Made) -> float:
        """The fall in loss beyond the feature's price; 0 if it is small or may be luck."""
        if self.ridge.width + len(made.names) > self.most_columns:
            return 0
        if any(made.names & own.names for own in self._chosen):
            return 0
        falls: Floats = self.ridge.losses - self.ridge.losses_with(made.block)
        gain = float(falls.mean())
        sums = np.bincount(self._stretches, falls - gain)
        error = np.sqrt(np.sum(sums**2)) / len(falls)
        return max(gain - self._price(made), 0) if gain > _SURENESS * error else 0

    def _price(self, made: _Made) -> float:
        share = _LEAST_GAIN + _GAIN_PER_COLUMN * len(made.names)
        return float(max(share * self.ridge.losses.mean(), self._least_loss))

    def _make(self, candidate: Candidate) -> _Made | None:
        """The candidate's columns, scaled as the default model would; None if it has none."""
        plan = self.setting.plan([candidate.step], "sparse" if candidate.is_sparse else "numpy")
        try:
            matrix = plan.fit_transform(self.setting.data)
        except HithertoError:  # Such as a lag that no row has, which therefore has no mean.
            return None
        fields = plan.fitted.graph.fields
        names = frozenset(field.name.replace(" ", "_") for field in fields)
        if not 0 < len(names) <= self.most_columns or names & set(self.setting.roles.labels):
            return None
        is_real = np.array([field.kind is not Kind.FLAG for field in fields])
        with np.errstate(all="ignore"):
            if candidate.is_sparse:
                values, columns, n = matrix.data, matrix.indices, matrix.shape[0]
                means, squares = (np.bincount(columns, values**k, len(fields)) / n for k in (1, 2))
                spreads = np.sqrt(squares - means**2)
                values /= np.where(is_real & (spreads > 0), spreads, 1)[columns]
            else:
                means, spreads = matrix.mean(axis=0), matrix.std(axis=0)
                varies = spreads > 1e-12 * np.abs(means)
                values = matrix = (matrix - means) / np.where(is_real & varies, spreads, 1)
        if not np.isfinite(values).all():
            return None
        return _Made(candidate, names, self.ridge.cut(matrix))

    def _is_past(self, moment: float) -> bool:
        is_past = monotonic() > moment
        self.is_cut_short |= is_past
        return is_past
