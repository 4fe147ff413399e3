import hitherto as ht

COLOURS = ["red", "green", "blue"]

EXAMPLES = [
    ht.OneHot("colour", "amount", "flag"),
    ht.OneHot("colour", ht.Calendar("weekday"), drop_first=True, max_levels=2),
    ht.OneHot(ht.Lag("colour", 1), ht.Bucket("x", quantiles=3)),
    ht.Interact("x", "y", "amount"),
    ht.Interact("x", "colour", "flag"),
    ht.Interact(ht.Calendar("weekend"), ht.OneHot("amount", max_levels=2), drop_first=True),
    ht.Fill("x", "flag", "amount"),
    ht.Fill(ht.Lag("x", [1, 2]), ht.Rolling("y", "mean", "3h"), how="median"),
    ht.Fill("colour", "note", value="none"),
    ht.Fill("x", "flag", how="last"),
    ht.Fill("colour", ht.Lag("x", 2), how="last"),
    ht.Rolling(ht.Fill(ht.Change("x", 1), how="last", value=0), "sum", "4h"),
    ht.Log(["y", "amount"], offset=1),
    ht.Scale(["x", "amount"]),
    ht.Bucket("x", [-1, 0, 1]),
    ht.Bucket("y", quantiles=4, labels=["a", "b", "c", "d"]),
    ht.Present(["x", "colour", "note", "amount"]),
    ht.IsIn("colour", ["red", None]),
    ht.IsIn(ht.Calendar("weekday"), ["sat", "sun"]),
    ht.Ordinal("colour", COLOURS),
    (ht.Col("x") > 0) & ~(ht.Col("colour") == "red") | "flag",
    ht.Lag(["x", "y"], 1) <= ht.Col("amount"),
    ht.Col("colour") != ht.Lag("colour", 1),
    (ht.Calendar("weekday") == "sat") | (ht.Col("time") >= "2024-03-31T03:00"),
    ht.Bucket("y", [10, 20], labels=["low", "mid", "high"]) >= "mid",
    abs(ht.Col("x")) ** 1.5 + (-2) ** ht.Col("amount"),
    (ht.Col("time") - "joined") / 7,
]
