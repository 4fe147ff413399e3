"""Runs every split of a backtest, and scores the model beside the baseline."""

from functools import cached_property

from hitherto.analysis.backtest import Backtest
from hitherto.analysis.baselines import naive
from hitherto.analysis.gains import gains
from hitherto.analysis.models import Learner
from hitherto.analysis.trial import Trial


class Results:
    """The trials and their scores: all that a report reads of an `Evaluation`."""

    scores: dict[str, float]
    baseline: dict[str, float]
    baseline_name: str

    def __init__(self, backtest: Backtest, learner: Learner) -> None:
        self.backtest, self.learner, self.target = backtest, learner, backtest.target
        # The baseline's guesses for each split's test rows.
        self.baseline_name, self.naive = naive(self.target, backtest.cutter, backtest.splits)
        self.trials = [
            Trial.run(backtest, learner, *each)
            for each in zip(backtest.splits, self.naive, strict=True)
        ]
        tested = [split.test for split in backtest.splits]
        self.scores = self.target.scores(tested, [trial.predicted for trial in self.trials])
        self.baseline = self.target.scores(tested, self.naive)

    @cached_property
    def gains(self) -> dict[str, float]:
        """For each of the plan's features, best first: the rise in MAE or log loss without it."""
        return gains(self.learner, self.trials)
