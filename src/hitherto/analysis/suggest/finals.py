"""Compares whole lists of features with the default model itself."""

from time import monotonic

from hitherto.analysis.evaluate import Evaluation, evaluate
from hitherto.analysis.suggest.setting import Setting
from hitherto.errors import HithertoError
from hitherto.graph.step import Input, Step, as_step

# A list must lower the loss by this share to replace the best so far.
_MARGIN = 0.002


class Finals:
    """For what the quick backtest only approximates, classes, or cannot hold, words."""

    def __init__(self, setting: Setting, deadline: float) -> None:
        self.setting, self.deadline = setting, deadline
        self.features: list[Input] = []
        self.is_cut_short = False
        self._best: Evaluation | None = None
        self._slowest = 0.0
        self._tried: list[list[Step]] = []

    def enter(self, features: list[Input]) -> bool:
        """Whether these are now the best."""
        start = monotonic()
        steps = list(map(as_step, features))
        if not steps or steps in self._tried:
            return False
        if start + 1.5 * self._slowest > self.deadline:
            self.is_cut_short = True
            return False
        self._tried.append(steps)
        setting, loss = self.setting, self.setting.target.loss_name
        try:
            task = "class" if setting.target.classes else "number"
            result = evaluate(
                setting.plan(features), setting.data, **setting.splitting(), task=task
            )
        except HithertoError:  # Such as a class that only the test rows have.
            return False
        finally:
            self._slowest = max(self._slowest, monotonic() - start)
        if self._best and result.scores[loss] >= (1 - _MARGIN) * self._best.scores[loss]:
            return False
        self._best, self.features = result, features
        return True
