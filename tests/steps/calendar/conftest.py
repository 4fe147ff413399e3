import numpy as np
import polars as pl
import pytest

import hitherto as ht


@pytest.fixture
def features():
    """Features of some times, given as a list or a frame, as a dict of lists."""

    def run(step, times, fit=None):
        def frame(rows):
            return rows if isinstance(rows, pl.DataFrame) else pl.DataFrame({"at": rows})

        plan = ht.Plan(step, time="at").fit(frame(times if fit is None else fit))
        return plan.transform(frame(times)).to_dict(as_series=False)

    return run


@pytest.fixture(params=[("us", None), ("ns", "America/Sao_Paulo"), ("ms", "Australia/Lord_Howe")])
def awkward(request):
    """Shuffled times from 1700 to 2250, with gaps, many of them a tick from midnight."""
    unit, zone = request.param
    per_day = 86_400 * {"ms": 10**3, "us": 10**6, "ns": 10**9}[unit]
    rng = np.random.default_rng(0)
    days = rng.integers(-98_000, 102_000, 6000)
    within = np.where(
        rng.random(6000) < 0.3, rng.integers(-1, 2, 6000), rng.integers(0, per_day, 6000)
    )
    at = pl.Series("at", days * per_day + within).cast(pl.Datetime(unit, zone))
    return pl.DataFrame(at.scatter([3, 500], None))
