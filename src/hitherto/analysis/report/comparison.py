"""Whether a model beats its baseline, by how much, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from hitherto.kernels.arrays import Array, Floats

# A change in the loss of less than this share is called none.
_NO_CHANGE = 0.005
_BLOCKS, _FEWEST_BLOCKS = 20, 3


@dataclass(frozen=True)
class Comparison:
    """`cut` is the share of the baseline's loss that the model saves, with its 95% interval."""

    cut: float
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, losses: Floats, baseline: Floats, along: Array) -> "Comparison":
        """Compare two losses for each row. `along` is the row's time, group or number.

        Neighbours' errors are alike, so the interval comes from the sums over 20 runs of `along`:
        it is Student's t on the standard error of a ratio.

        >>> found = Comparison.of(np.array([1.0, 2, 3] * 20), np.full(60, 4.0), np.arange(60))
        >>> found.cut, found.interval
        (0.5, (0.5, 0.5))
        """
        from scipy.special import stdtrit

        if not (total := baseline.sum()):
            return cls(-np.inf if losses.any() else 0.0, None)
        ratio = float(losses.sum() / total)
        places, codes = np.unique(along, return_inverse=True)
        if (count := min(len(places), _BLOCKS)) < _FEWEST_BLOCKS:
            return cls(1 - ratio, None)
        sums = np.bincount(codes * count // len(places), losses - ratio * baseline)
        margin = float(stdtrit(count - 1, 0.975) * np.sqrt(count * sums.var(ddof=1)) / total)
        return cls(1 - ratio, (1 - ratio - margin, min(1 - ratio + margin, 1)))

    @property
    def mood(self) -> str:
        low, high = self.interval or (self.cut, self.cut)
        if abs(self.cut) <= _NO_CHANGE or low <= 0 <= high:
            return "even"
        return "bad" if self.cut < 0 else "good" if self.interval else "even"

    def verdict(self, loss: str) -> str:
        """One sentence. `loss` is what was compared, such as "error"."""
        if abs(self.cut) <= _NO_CHANGE:
            return f"No better than the baseline: the same {loss}."
        if self.mood == "even":
            word = "better" if self.cut > 0 else "worse"
            return f"Not clearly {word} than the baseline: {_change(self.cut)} {loss}."
        word = "Better" if self.cut > 0 else "Worse"
        return f"{word} than the baseline: {_change(self.cut)} {loss}."

    def evidence(self, baseline: str) -> str:
        """What the baseline is, and the interval."""
        guess = f"The baseline guesses {baseline}."
        if np.isinf(self.cut):
            return f"{guess} It is exact on every test row."
        if self.interval is None:
            return f"{guess} The test has too few rows, times or groups to rule out chance."
        low, high = map(_change, self.interval)
        return f"{guess} Allowing for chance, the figure is from {low} to {high} (95% interval)."


def _change(cut: float) -> str:
    if np.isinf(cut):
        return "more"
    size = min(cut, 0.99) if cut > 0 else -cut
    return f"{size:,.{int(size < 0.0095)}%} {'less' if cut > 0 else 'more'}"
