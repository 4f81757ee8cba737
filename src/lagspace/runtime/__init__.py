"""Workers, seeds, progress and the choice of instruction set."""

import numpy as np

# glibc returns freed memory to the system until it has seen a large block freed. Without one,
# each batch of replicates faults its pages in afresh, which doubles the time. This touches none.
np.empty(30 * 2**20, np.uint8)
