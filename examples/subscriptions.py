"""Who will subscribe? Buckets, one-hots, an ordinal and three kinds of interaction.

Run it with `python examples/subscriptions.py`. The customers are made up on the spot.
"""

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import hitherto as ht

REVIEWS = ["awful", "poor", "fair", "good", "excellent"]


def make_customers(n=20_000):
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, n)
    income = rng.lognormal(10.7, 0.5, n).round(-2)
    visits = rng.poisson(6, n)
    payment = rng.choice(["card", "invoice", "wallet"], n, p=[0.5, 0.2, 0.3])
    device = rng.choice(["desktop", "phone"], n)
    stars = rng.integers(5, size=n)
    log_odds = (
        -2.0
        + 0.8 * (income >= 60_000)
        + 0.3 * stars
        - 0.01 * (age - 48) * (visits - 6)
        - 0.04 * (age - 48) * (payment == "wallet")
        + 1.2 * np.where(device == "phone", 1, -1) * (payment == "invoice")
    )
    return pl.DataFrame(
        {
            "age": age,
            "income": np.where(rng.random(n) < 0.1, np.nan, income),  # Some do not say.
            "visits": visits,
            "payment": payment,
            "device": device,
            "review": np.array(REVIEWS)[stars],
            "subscribed": rng.logistic(size=n) < log_odds,
        }
    )


age, visits = ht.Scale("age"), ht.Scale("visits")
main_effects = [
    age,
    visits,
    ht.OneHot(ht.Bucket("income", edges=[30_000, 60_000, 100_000]), drop_first=True),
    ht.OneHot("payment", "device", drop_first=True),
    ht.Ordinal("review", REVIEWS),
]
interactions = [
    ht.Interact(age, visits),  # number by number
    ht.Interact(age, "payment", drop_first=True),  # number by category
    ht.Interact("payment", "device", drop_first=True),  # category by category
]

customers = make_customers()
train, test = customers[:15_000], customers[15_000:]
for title, features in [
    ("Main effects", main_effects),
    ("With interactions", main_effects + interactions),
]:
    plan, regression = ht.Plan(features, target="subscribed"), LogisticRegression()
    model = make_pipeline(plan, regression).fit(train, train["subscribed"])
    chances = model.predict_proba(test)[:, 1]
    print(f"{title}: AUC {roc_auc_score(test['subscribed'], chances):.3f}")

print("\nChange in the log odds of subscribing:")
for column, weight in zip(plan.get_feature_names_out(), regression.coef_[0], strict=True):
    print(f"{weight:+6.2f}  {column}")
