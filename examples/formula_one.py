"""Three predictions about Formula 1 drivers, each from four tables in one plan.

    python examples/formula_one.py FOLDER

FOLDER holds results, standings, qualifying, drivers and task_* as Parquet files. The data is from
Ergast, and the tasks follow RelBench (Robinson et al., 2024).
"""

import sys
from pathlib import Path

import lightgbm as lgb
import numpy as np
import polars as pl
from sklearn.metrics import mean_absolute_error, roc_auc_score

import hitherto as ht

TASKS = {"dnf": "binary", "top3": "binary", "position": "l1"}


def driver_plan():
    form = [f"results.{name}" for name in ("grid", "positionOrder", "points", "laps", "retired")]
    standing = ["standings.points", "standings.position", "standings.wins"]
    everything = [*form, *standing, "qualifying.position"]
    return ht.Plan(
        time="date",
        by="driverId",
        target="y",
        sources={
            "results": ht.Source(time="date", columns={"retired": ht.Col("statusId") != 1}),
            "standings": ht.Source(time="date"),
            "qualifying": ht.Source(time="date"),
            "drivers": ht.Source(),
        },
        features=[
            *(ht.Rolling(x, "mean", ["90d", "1y", "all"]) for x in everything),
            *(ht.Last(x) for x in everything),
            *(ht.Ewm(x, [3, 10]) for x in everything),
            ht.Rolling("results", "count", ["90d", "1y", "all"]),
            ht.Since("results"),
            ht.Col("date") - "drivers.dob",
        ],
        output="numpy",
    )


def score(folder, task):
    """AUC or MAE on the test rows, of trees that stop early on the validation rows."""
    plan, rows = driver_plan(), pl.read_parquet(folder / f"task_{task}.parquet")
    X = plan.fit_transform(rows, sources={n: folder / f"{n}.parquet" for n in plan.sources})
    y = rows["y"].to_numpy()
    train, val, test = ((rows["split"] == part).to_numpy() for part in ("train", "val", "test"))
    settings = {"objective": TASKS[task], "learning_rate": 0.03, "num_leaves": 15, "verbose": -1}
    settings |= {"feature_fraction": 0.5, "bagging_fraction": 0.8, "bagging_freq": 1}
    guesses = [
        lgb.train(
            settings | {"seed": seed, "num_threads": 1},
            lgb.Dataset(X[train], y[train]),
            500,
            [lgb.Dataset(X[val], y[val])],
            callbacks=[lgb.early_stopping(50, verbose=False)],
        ).predict(X[test])
        for seed in range(3)
    ]
    measure = roc_auc_score if TASKS[task] == "binary" else mean_absolute_error
    return measure(y[test], np.mean(guesses, axis=0))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for task, loss in TASKS.items():
        print(
            f"{task}: {'AUC' if loss == 'binary' else 'MAE'} {score(Path(sys.argv[1]), task):.3f}"
        )
