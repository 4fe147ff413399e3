"""Compares whole lists of features with the model itself."""

from time import monotonic
from typing import Any

from hitherto.analysis.evaluate import Evaluation, evaluate
from hitherto.analysis.suggest.setting import Setting
from hitherto.errors import HithertoError
from hitherto.graph.step import Input, Step, as_step

# A list must lower the loss by this share to replace the best so far. For the user's model, a
# shorter one may raise it by as much.
_MARGIN = 0.002
# The user's model may be slow, so it is fitted on no more splits than this.
_MODEL_SPLITS = 2


class Finals:
    """Scores lists of features with `evaluate`, where the ridge backtest is not exact enough.

    That is so for classes, for words, and for a model of the user's.
    """

    def __init__(self, setting: Setting, deadline: float, model: Any = None) -> None:
        self.setting, self.deadline, self.model = setting, deadline, model
        self.features: list[Input] = []
        self.is_cut_short = False
        # Why the latest list that could not be scored could not.
        self.error: HithertoError | None = None
        self._least = float("inf")
        self._slowest = 0.0
        self._only_last = False
        self._latest: tuple[list[Step], Evaluation] | None = None

    def is_past(self, wait: float = 0) -> bool:
        is_past = monotonic() + wait > self.deadline
        self.is_cut_short |= is_past
        return is_past

    def score(self, features: list[Input]) -> Evaluation | None:
        """Backtest a list of features. None if there is no time for it, or if it fails."""
        start, steps, setting = monotonic(), list(map(as_step, features)), self.setting
        if self._latest and self._latest[0] == steps:
            return self._latest[1]
        # The user's model is always fitted once, so that a fault in it shows.
        is_owed = self.model is not None and not self._slowest
        if not steps or (not is_owed and self.is_past(1.5 * self._slowest)):
            return None
        how = setting.splitting(self._only_last)
        if self.model is not None:
            how["splits"] = min(how["splits"], _MODEL_SPLITS)
        how |= {"model": self.model, "task": "class" if setting.target.classes else "number"}
        try:
            result = evaluate(setting.plan(features), setting.data, sources=setting.tables, **how)
        except HithertoError as error:  # Such as a class that only the test rows have.
            self.error = error
            if self._latest or self._only_last:
                return None
            # A source that starts late has no mean to fill with in the early splits.
            self._only_last = True
            return self.score(features)
        finally:
            self._slowest = max(self._slowest, monotonic() - start)
        self._latest = steps, result
        return result

    def enter(self, features: list[Input]) -> bool:
        """Score these features, and return whether they are now the best."""
        if (result := self.score(features)) is None:
            return False
        loss = result.scores[self.setting.target.loss_name]
        is_shorter = self.model is not None and len(features) < len(self.features)
        if loss >= (1 + _MARGIN if is_shorter else 1 - _MARGIN) * self._least:
            return False
        self._least, self.features = min(loss, self._least), features
        return True
