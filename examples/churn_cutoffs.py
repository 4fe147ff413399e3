"""Churn: one row per user and cutoff date, with features from a log of earlier events."""

from datetime import date

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import hitherto as ht

# Each user buys at their own pace until the day they leave.
rng, users = np.random.default_rng(0), 1000
last_day = rng.integers(60, 700, users)
user = np.arange(users).repeat(rng.integers(20, 200, users))
day = rng.integers(0, 365, len(user))
events = pl.DataFrame(
    {"user": user, "date": np.datetime64("2024-01-01") + day, "amount": rng.gamma(2, 20, len(user))}
).filter(day < last_day[user])


def labels(cutoff):
    """Whether each user is gone 30 days after the cutoff."""
    gone = last_day < (cutoff - date(2024, 1, 1)).days + 30
    return pl.DataFrame({"user": range(users), "date": cutoff, "churned": gone})


plan = ht.Plan(
    time="date",
    by="user",
    target="churned",
    features=[
        ht.Rolling("amount", "count", over=["30d", "90d"]),
        ht.Fill(ht.Since(), ht.Ewm("amount", halflife="30d")),
    ],
)
train, test = labels(date(2024, 6, 1)), labels(date(2024, 10, 1))
# The labels have no `amount`, so they are cutoffs: each reads strictly earlier events.
model = LogisticRegression(max_iter=1000).fit(
    plan.fit_transform(train, history=events), train["churned"]
)
risk = model.predict_proba(plan.transform(test, history=events))[:, 1]
print(f"AUC four months later: {roc_auc_score(test['churned'], risk):.3f}")
