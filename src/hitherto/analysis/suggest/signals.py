"""The shapes of a signal that are worth trying, which often tell more than its level does."""

from collections.abc import Iterator
from itertools import combinations

from hitherto.analysis.suggest.candidates import Candidate
from hitherto.analysis.suggest.profile import Profile
from hitherto.analysis.suggest.setting import Setting
from hitherto.steps.history.correlation import Correlation
from hitherto.steps.history.rolling import Rolling
from hitherto.steps.history.spectrum import Spectrum
from hitherto.steps.tabular.fill import Fill

_STATISTICS = (
    *("std", "range", "iqr", "mad", "rms", "abs_change", "crossings"),
    *("asymmetry", "longest_run", "slope"),
)
_MOST_CHANNELS, _MOST_PAIRED = 12, 6
_LAGS = (2, 6)


def shapes(profiles: list[Profile], setting: Setting) -> Iterator[Candidate]:
    """Over a short and a long window of rows, the more telling of the two first."""
    if not setting.is_signal:
        return
    keys = setting.roles.by
    channels = [p.name for p in profiles if p.numbers is not None and p.levels > 12]
    channels = [name for name in channels if name not in keys][:_MOST_CHANNELS]
    for over in [rows for rows in (128, 32) if rows <= setting.pace.length / 3]:
        for pair in combinations(channels[:_MOST_PAIRED], 2):
            yield Candidate(Fill(Correlation(list(pair), over), value=0))
            yield from (Candidate(Fill(Correlation(list(pair), over, k), value=0)) for k in _LAGS)
        for x in channels:
            yield Candidate(Fill(Spectrum(x, over)))
            yield from (Candidate(Fill(Correlation(x, over, k), value=0)) for k in (1, *_LAGS))
            yield from (Candidate(Fill(Rolling(x, stat, over))) for stat in _STATISTICS)
            yield Candidate(Fill(Rolling(x, ["min", "max"], over)))
