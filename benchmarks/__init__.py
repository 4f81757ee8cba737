"""Timings beside the peers, and simulations too long for the tests. Run each with `python -m`."""

import os

# Every timing is of one thread unless it says otherwise, for the peers too.
for _name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS":
    os.environ[_name] = "1"
