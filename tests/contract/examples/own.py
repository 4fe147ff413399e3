"""Steps as users write them."""

import numpy as np

import hitherto as ht


class Centre(ht.Step):
    def fit(self, x):
        present = x[~np.isnan(x)]
        return {"middle": np.median(present) if len(present) else 0.0}

    def compute(self, x, middle):
        return {"above": np.maximum(x - middle, 0), "below": np.maximum(middle - x, 0)}


class Swings(ht.Step):
    def __init__(self, x, over):
        super().__init__(x, over=over)

    def compute(self, window):
        return np.count_nonzero(np.diff(window > 0))


EXAMPLES = [Centre("x"), Swings("signal", "5h")]
