"""How many cycles a jet engine has left, from its 21 sensors.

    python examples/turbofan.py FOLDER

FOLDER holds train_FD001.txt, test_FD001.txt and RUL_FD001.txt, from NASA's C-MAPSS simulation
(Saxena et al., 2008). As is usual for it, remaining life is capped at 125 cycles.
"""

import sys

import polars as pl
from lightgbm import LGBMRegressor
from sklearn.metrics import root_mean_squared_error

import hitherto as ht

folder = sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__)
names = ["unit", "cycle", "altitude", "mach", "throttle", *(f"s{k}" for k in range(1, 22))]
train, test = (ht.read(f"{folder}/{part}_FD001.txt", names=names) for part in ("train", "test"))
train = train.with_columns(rul=(pl.col("cycle").max().over("unit") - pl.col("cycle")).clip(0, 125))
truth = ht.read(f"{folder}/RUL_FD001.txt", names=["rul"])["rul"].clip(0, 125)

sensors = ht.Columns("s*")
drift = ht.Ewm(sensors, 5) - ht.Rolling(sensors, "mean", "all")
features = ["cycle", ht.Ewm(sensors, 5), drift, ht.Rolling(sensors, "slope", [30, "all"])]
# A running engine's remaining life is never known, so no feature may read its earlier values.
plan = ht.Plan(features, time="cycle", by="unit", target="rul", delay={"rul": "never"})
model = LGBMRegressor(
    n_estimators=300, learning_rate=0.03, colsample_bytree=0.5, n_jobs=1, verbose=-1
)
model.fit(plan.fit_transform(train), train["rul"])

# The test's engines are new ones with the same numbers, each scored at its last cycle.
last = plan.table(test, rows="last", history=None)[plan.get_feature_names_out()]
rmse = root_mean_squared_error(truth, model.predict(last))
print(f"RMSE on the official test: {rmse:.2f}")
