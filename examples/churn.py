"""Churn: from a log of orders and a table of customers to a report, `churn.html`.

Run it with `python examples/churn.py`. The data is made up, by `make_orders.py`.
"""

import runpy
from pathlib import Path

import hitherto as ht

orders, customers = runpy.run_path(str(Path(__file__).with_name("make_orders.py")))["make_orders"]()

# Every two weeks, ask of each customer who ordered lately: will they order in the next four?
rows = ht.cutoffs(orders, time="placed", by="customer", every="14d", active="60d")
plan = ht.Plan(
    time="placed",
    by="customer",
    sources={"orders": ht.Source(time="placed"), "customers": ht.Source()},
    target=ht.Col(ht.Ahead("orders", "count", "28d") == 0, name="churned"),
    features=[
        ht.Rolling("orders", "count", ["14d", "90d"]),
        ht.Rolling("orders.amount", "mean", ["30d", "all"]),
        ht.Rolling("orders.amount", "sum", "30d", where=ht.Col("orders.kind") == "food"),
        ht.Since("orders"),
        ht.Col("placed") - "customers.joined",
        ht.OneHot("customers.plan"),
    ],
)
result = ht.evaluate(plan, rows, sources={"orders": orders, "customers": customers})
result.to_html("churn.html")
print(f"AUC on the last fifth: {result.scores['auc']:.3f}. The report is churn.html.")
