import hitherto as ht

EXAMPLES = [
    ht.StepsAhead(),
    ht.Lag("x", [0, 2], origin=True),
    ht.Lag("colour", ["1h", "3h"], origin=True, ties="last"),
]
