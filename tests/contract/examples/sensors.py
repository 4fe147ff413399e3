import hitherto as ht

LEVEL = ht.Bucket("x", edges=[-0.5, 0.5], labels=["low", "normal", "high"])

EXAMPLES = [
    ht.Spectrum("signal", 8),
    ht.Spectrum("x", 7, ["amplitudes", "power"], rate=7, bands=[(1, 3)], taper="hann"),
    ht.Spectrum("amount", 4),
    ht.Direction("x", 4, 0.1),
    ht.Direction("amount", "6h", 0),
    ht.Patterns("colour", "flag", over=5, support=0.3, size=3),
    ht.Patterns(LEVEL, ht.Direction("y", 3, 1), over=6, support=0.4, give="count", max_gap=1),
    ht.Patterns("colour", "amount", over="5h", support=0.3),
]
