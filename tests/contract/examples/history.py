import hitherto as ht

MOMENTS = ["count", "sum", "mean", "min", "max", "var", "std", "skew", "kurt", "slope"]

EXAMPLES = [
    ht.Col("x", name="renamed"),
    (ht.Col("x") + 1) * "y" / (2 - ht.Col("amount")),
    ht.Lag("x", [1, 3]),
    ht.Lag("x", ["2h", "1d"], ties="last"),
    ht.Lag("colour", "150m", within="40m", ties="last"),
    ht.Change("x", [2, "3h"], ties="last"),
    ht.Rolling("x", [*MOMENTS, "first", "last"], [5, "6h", "1d", "all"]),
    ht.Rolling("y", ["median", "q90"], [4, "5h", "all"], min_values=2, current=False),
    ht.Rolling("colour", ["count", "distinct", "mode", "first", "last"], [4, "6h", "all"]),
    ht.Rolling("x", "mean", [3, "all"], max_gap="1h"),
    ht.Rolling("amount", ["sum", "mean"], ["3h", "all"], by="shop"),
    ht.Rolling(ht.Lag(ht.Rolling("x", "sum", "all"), "3h", ties="last"), "max", "4h"),
    ht.Rolling(ht.Rolling("x", "mean", "2h", by=[]), "mean", "all"),
    ht.Ewm("x", [3, "4h"]),
    ht.Ewm(ht.Change("y", 1), "2h", by="shop"),
    ht.Since(),
    ht.Since(by="shop"),
    ht.Since("flag"),
]
