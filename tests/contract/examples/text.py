import hitherto as ht
from tests.steps.text.make_model import TINY

EXAMPLES = [
    ht.Words("note"),
    ht.Words("note", ngrams=2, binary=True, max_terms=15, stop_words=["sun"]),
    ht.TfIdf("note", min_docs=2),
    ht.TfIdf(ht.Lag("note", [1, 2]), idf="log", norm="l1", max_terms=4),
    ht.Topics("note", 3, sweeps=20),
    ht.Rolling(ht.Topics("note", 2, sweeps=10), "mean", over="6h"),
    ht.Rolling(ht.Words("colour"), "sum", over=3),
    ht.Words("colour", chars=2, binary=True),
    ht.TfIdf("note", chars=(3, 5), stop_words=False, max_terms=12),
    ht.Embed("note", TINY),
    ht.Embed(ht.Lag("note", [1, 2]), TINY, pooling="max", max_tokens=5),
]
