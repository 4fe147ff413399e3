"""What several history steps share."""

import numpy as np

# Tells a kernel to count rows.
NO_TICKS = np.empty(0, np.int64)
