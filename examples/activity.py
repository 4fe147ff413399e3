"""Tells sitting, walking and running apart from an accelerometer, for people it has never seen.

Run it with `python examples/activity.py`. The recordings are simulated: everyone has their own
pace and vigour, so how hard the sensor shakes says less than how fast.
"""

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier

import hitherto as ht

RATE = 50
WINDOW = 2 * RATE
# Steps per second, and the shaking that they cause.
ACTIVITIES = {"sit": (0.3, 0.15), "walk": (1.8, 0.5), "run": (2.9, 0.7)}


def record(person):
    """Thirty spells of twenty seconds."""
    rng = np.random.default_rng(person)
    activity = rng.choice(list(ACTIVITIES), 30).repeat(20 * RATE)
    pace, shaking = np.array([ACTIVITIES[name] for name in activity]).T
    phase = 2 * np.pi * np.cumsum(pace * rng.uniform(0.9, 1.1)) / RATE
    vertical = shaking * rng.uniform(0.6, 1.6) * np.sin(phase) + rng.normal(1, 0.2, len(phase))
    return pl.DataFrame({"person": person, "vertical": vertical, "activity": activity})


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
