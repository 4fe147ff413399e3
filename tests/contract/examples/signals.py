import hitherto as ht

SHAPES = ["crossings", "longest_run", "abs_change", "asymmetry", "since_max", "since_min"]

EXAMPLES = [
    ht.Rolling("x", ["rms", "range"], [5, "all"]),
    ht.Rolling(["x", "amount"], [*SHAPES, "iqr", "mad"], [6, "8h", "all"]),
    ht.Rolling("colour", "entropy", [4, "all"]),
    ht.Correlation(["x", "signal"], [6, "8h", "all"], lags=[0, 2]),
    ht.Correlation(["y", "amount"], "4h", min_values=3, by="shop"),
    ht.Rocket(["signal", "amount"], 9, features=12),
    ht.Rocket("signal", "all", features=6),
    ht.Spectrum("signal", "all", ["peak", "power"], bands=[(0, 5e-5)]),
]
