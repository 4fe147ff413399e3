import hitherto as ht

RED = ht.Col("colour") == "red"

EXAMPLES = [
    ht.Last(["x", "colour"]),
    ht.Last("joined") - "joined",
    ht.Last("x", within="2h", by="shop"),
    ht.Last("y", where=RED),
    ht.Rolling("x", ["count", "sum", "median"], [2, "6h", "all"], where=RED),
    ht.Rolling("x", "mean", [2, "all"], where=ht.Lag("x", 2) > 0),
    ht.Rolling("x", "mean", ["1d", "all"], by=["entity", ht.Calendar("weekday")]),
    ht.Ewm("x", [2, "3h"], where="flag"),
    ht.Lag("x", [1, "2h"], where="flag", ties="last"),
    ht.Since(where=RED),
    ht.Ahead("schedule.x", ["count", "max"], [2, "5h"]),
    ht.Until("schedule", where=ht.Col("schedule.colour") == "red"),
    ht.Lag(ht.Rolling("schedule.x", "sum", "4h"), 1),
]
