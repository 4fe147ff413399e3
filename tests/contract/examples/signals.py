import hitherto as ht

SHAPES = ["crossings", "longest_run", "abs_change", "asymmetry", "since_max", "since_min"]

EXAMPLES = [
    ht.Rolling("x", ["rms", "range"], [5, "all"]),
    ht.Rolling(["x", "amount"], [*SHAPES, "iqr", "mad"], [6, "8h", "all"]),
    ht.Rolling("colour", "entropy", [4, "all"]),
]
