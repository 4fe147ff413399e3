"""Made-up tables and their evaluations, with names that are hard to set."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

import hitherto as ht
from tests.analysis.churn import churn_plan, shop

ODD = "<b>a</b> &amp; </script><img src=x.png> %{y} $x$"
PHRASE = 'mean of the "net" amount of the customer\'s orders over the 7 days ending 24 h earlier'
UNBROKEN = "W" * 150
REASONS = [ODD, PHRASE, UNBROKEN, *(f"Flight Attendant Complaints {k}" for k in range(7))]
# Words whose stems are no words, by the class whose texts hold them.
PLANTED = {
    "business": ["companies", "economy", "currencies"],
    "sport": ["injuries", "trophy", "referee"],
    "tech": ["mobile", "computing", "technology"],
}


@cache
def hours():
    """A daily wave of amplitude 10 that peaks at 15:00, and a tone of a quarter cycle a row."""
    random, t = np.random.default_rng(0), np.arange(24 * 20)
    kind = random.choice([ODD, "plain"], len(t))
    y = 10 * np.cos((t - 15) * np.pi / 12) + 4 * (kind == ODD) + random.normal(0, 0.1, len(t))
    return pl.DataFrame(
        {
            "at": [datetime(2024, 1, 1) + timedelta(hours=int(hour)) for hour in t],
            ODD: kind,
            "tone": np.sin(t * np.pi / 2),
            "gappy": np.where(t % 4, t % 5, np.nan),
            "note": random.choice(["rain and wind", "sun and heat"], len(t)),
            "y": y,
            "mood": np.where(y > 5, ODD, np.where(y > -2, "fair", "low")),
        }
    )


def full_plan(target):
    features = [
        "gappy",
        ht.OneHot(ODD, drop_first=True),
        ht.Interact(ht.Calendar("weekend"), ODD),
        ht.Cyclic(ht.Calendar("hour")),
        ht.Trend(),
        ht.Seasonal("1d"),
        ht.Lag("tone", "1d"),
        ht.Rolling("tone", "mean", over="2d"),
        ht.Spectrum("tone", 8, rate=100),
        ht.Patterns(ODD, over=3, support=0.3),
        ht.Topics("note", 2, sweeps=5),
        ht.Words("note"),
    ]
    return ht.Plan(features, "at", None, target, "6h", [ODD, "gappy", "note"])


def articles(rows=300):
    """Each text has twelve words that any class may use, and two of its own class's."""
    random = np.random.default_rng(0)
    common, kinds = [f"filler{k}" for k in range(80)], random.choice(list(PLANTED), rows)
    texts = [" ".join([*random.choice(common, 12), *random.choice(PLANTED[k], 2)]) for k in kinds]
    return pl.DataFrame({"text": texts, "kind": kinds})


def regression():
    frame = hours().with_columns(
        pl.col("y").alias(PHRASE) * 1e4, pl.col("gappy").alias(UNBROKEN), shop=pl.col(ODD)
    )
    features = [
        UNBROKEN,
        ht.OneHot(ODD),
        ht.Interact(ht.Calendar("weekend"), ODD),
        ht.Cyclic(ht.Calendar("hour")),
        ht.Lag(PHRASE, "1d"),
        ht.Spectrum("tone", 8, rate=100),
    ]
    return ht.evaluate(ht.Plan(features, "at", "shop", PHRASE, "6h", [ODD, UNBROKEN]), frame)


@cache
def ten_classes():
    random, rows = np.random.default_rng(0), 1000
    codes = random.integers(0, 10, rows)
    frame = pl.DataFrame(
        {
            "day": pl.datetime_range(datetime(2024, 1, 1), datetime(2027, 1, 1), eager=True)[:rows],
            PHRASE: np.array(REASONS)[codes],
            "size": codes + random.normal(0, 1, rows),
            "airline": random.choice([ODD, "Virgin America", UNBROKEN], rows),
            "text": [f"word{code} other{random.integers(9)}" for code in codes],
        }
    )
    features = ["size", ht.OneHot("airline"), ht.Words("text"), ht.Rolling("size", "max", "7d")]
    return ht.evaluate(ht.Plan(features, "day", target=PHRASE), frame)


@cache
def several_tables():
    rows, tables = shop()
    promos = rows.select(day=pl.col("date").unique().gather_every(3) + timedelta(3))
    orders = tables["orders"].with_columns(pl.when(pl.col("amount") > 9).then("amount").alias(ODD))
    plan = churn_plan(horizon="1d")
    plan.sources["promos"] = ht.Source("day", on=[], known=True)
    plan.features += [
        ht.Last(f"orders.{ODD}"),
        ht.Ahead("promos", "count", "7d"),
        ht.Until("promos"),
        ht.Spectrum("orders.amount", 8, rate=1),
        ht.Patterns("orders.kind", over=3, support=0.6),
    ]
    return ht.evaluate(plan, rows, sources=tables | {"orders": orders, "promos": promos})


def text():
    frame = articles().with_columns(pl.col("text") + f" {UNBROKEN} {ODD}")
    features = [ht.TfIdf("text", ngrams=2), ht.Topics("text", 4, sweeps=10)]
    return ht.evaluate(ht.Plan(features, target="kind"), frame)
