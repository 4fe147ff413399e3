"""The time steps."""

import hitherto as ht

EVERYTHING = ["flag", "each", "count", "name", "until", "since", "workday"]

EXAMPLES = [
    ht.Calendar("hour", "weekday", "week", "year", "weekend"),
    ht.Calendar("day", "month", of="joined", every=2),
    ht.Cyclic(ht.Calendar("hour", "day"), harmonics=2),
    ht.Cyclic("x", period=3),
    ht.Calendar("year", "quarter", year_starts=4),
    ht.Events({"night": ("2024-03-30 22:30", "2024-03-31 06:00")}, give=EVERYTHING),
    ht.Trend(3),
    ht.Seasonal(["1d", "1y"]),
    ht.Holidays("DE", "BY", give=EVERYTHING),
    ht.Holidays(ht.Col("country"), give=["each", "until"], of="joined"),
    ht.Events({"sale": ("2024-03-30", "2024-03-31"), "fair": "2024-03-31"}, give=EVERYTHING),
]
