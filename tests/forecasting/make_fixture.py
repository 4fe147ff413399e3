"""Saves a small forecaster and its forecast, which every later release must give again.

python -m tests.forecasting.make_fixture NAME
"""

import sys
from pathlib import Path

import numpy as np

import hitherto as ht
from hitherto.forecasting import default_model
from tests.forecasting.panels import shops, split

FIXTURES = Path(__file__).parent / "fixtures"

if __name__ == "__main__":
    path = FIXTURES / f"{sys.argv[1]}.json"
    if path.exists():
        sys.exit(f"{path} exists, and must not change. Choose another name.")
    default_model.TREES = 4
    past, later = split(shops(sizes=(10, 1000), days=143, absent=0.02), 140)
    forecaster = ht.Forecaster.default(past, "sales", 3, by="shop", known="promo").fit(past)
    forecaster.model_.weights = np.array([0.5, 0.3, 0.2])  # So that each part shows.
    forecaster.save(path)
    found = forecaster.predict(later, [0.1]).join(later["shop", "day", "promo"], ["shop", "day"])
    found.sort("shop", "day").write_csv(path.with_suffix(".csv"))
