import polars as pl
import pytest

import hitherto as ht


@pytest.fixture
def features(flavour):
    """A step's output as lists, in each kind of frame: for its training rows, or for `then`."""

    def run(step, table, then=None, **settings):
        plan = ht.Plan([step], **settings)
        found = plan.fit_transform(flavour(pl.DataFrame(table)))
        if then is not None:
            found = plan.transform(flavour(pl.DataFrame(then)))
        found = found if isinstance(found, pl.DataFrame) else pl.from_pandas(found)
        return found.to_dict(as_series=False)

    return run
