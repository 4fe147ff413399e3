"""Steps with code of their own for long tables, which no other example reaches."""

import hitherto as ht

EXAMPLES = [ht.Rolling(["x", "signal"], ["mean", "std", "max"], 3)]
