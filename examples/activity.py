"""Tells sitting, walking and running apart from an accelerometer, for people it has never seen.

Run it with `python examples/activity.py`. The recordings are made up, by `make_recordings.py`.
"""

import runpy
from pathlib import Path

import polars as pl
from sklearn.ensemble import RandomForestClassifier

import hitherto as ht

record = runpy.run_path(str(Path(__file__).with_name("make_recordings.py")))["record"]
RATE = 50
WINDOW = 2 * RATE


def accuracy(features, train, test):
    plan = ht.Plan(features, by="person", target="activity").fit(train)
    seen, unseen = (plan.table(rows, max_overlap=0.5) for rows in (train, test))
    columns = plan.get_feature_names_out().tolist()
    model = RandomForestClassifier(30, min_samples_leaf=3, random_state=0)
    return model.fit(seen[columns], seen["activity"]).score(unseen[columns], unseen["activity"])


def main():
    train, test = (pl.concat(map(record, people)) for people in (range(6), range(6, 10)))
    statistics = ht.Rolling("vertical", ["mean", "std", "min", "max"], over=WINDOW)
    spectrum = ht.Spectrum("vertical", WINDOW, rate=RATE, bands={"steps": (1, 4)})
    print(f"Accuracy from statistics: {accuracy([statistics], train, test):.3f}")
    print(f"With the spectrum too:    {accuracy([statistics, spectrum], train, test):.3f}")

    level = ht.Bucket("vertical", edges=[0.4, 1.6], labels=["low", "normal", "high"], name="level")
    trend = ht.Direction("vertical", over=5, threshold=0.1, name="trend")
    patterns = ht.Patterns(level, trend, over=RATE // 2, support=0.4)
    found = ht.Plan([patterns], by="person").fit(train).describe()["learned"]
    print(f"\n{len(found)} patterns are frequent within half a second, among them:")
    print(*found.filter(found.str.contains("level is high")), sep="\n")


if __name__ == "__main__":
    main()
