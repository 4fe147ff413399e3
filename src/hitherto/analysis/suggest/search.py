"""Adds the candidates that help in a backtest, best first, until none does or time is up."""

import heapq
from collections.abc import Iterable
from time import monotonic
from typing import NamedTuple

import numpy as np

from hitherto.analysis.suggest.candidates import Candidate
from hitherto.analysis.suggest.matrices import Matrices
from hitherto.analysis.suggest.ridge import Block, Ridge
from hitherto.analysis.suggest.setting import Setting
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
        self.matrices = Matrices(setting)
        y = None if setting.roles.label is None else setting.target.values
        splits = list(setting.splits().split(setting.data, y))
        self.last_train = splits[-1].train
        setting.target.require_variety(setting.target.values[self.last_train], "training row")
        response = None if setting.roles.response is None else setting.response
        self.ridge = Ridge(splits, setting.target, most_rows, response)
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
        """Try the candidates, keep those that help, and return whether any did.

        At most this `share` of the time left goes on their first scoring.
        """
        count, held = len(self._chosen), 0
        until = monotonic() + share * (self.deadline - monotonic())
        queue: list[tuple[float, int, _Made]] = []
        chosen = self.chosen
        fresh = [x for x in dict.fromkeys(candidates) if x not in chosen]
        fresh = [x for x in fresh if self.tried.get(x) != chosen]
        if self.tried and self._is_past(self.deadline):
            return False
        for place, (candidate, names, matrix) in enumerate(self.matrices.of(fresh)):
            if self.tried and self._is_past(until if queue or self._chosen else self.deadline):
                break
            if len(names) <= self.most_columns:
                made = _Made(candidate, names, self.ridge.cut(matrix))
                self.tried[candidate] = chosen if len(self._chosen) == count else self.chosen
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

    def _is_past(self, moment: float) -> bool:
        is_past = monotonic() > moment
        self.is_cut_short |= is_past
        return is_past
