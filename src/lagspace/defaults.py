"""The defaults that Python and the command line share. It imports nothing, to keep --help quick."""

LEVEL = 0.05
N_RESAMPLES = 999
MAX_ORDER = 10
#: The most lags in a product that the search for terms tries.
DEGREE = 3
KERNELS = ("gaussian", "epanechnikov")
#: The lags that a reconstruction space is made of, and its radius: those of Manuca & Savit.
SPACE_LAGS, SPACE_MU = 4, 0.05
HORIZON = 10
METHODS = ("auto", "paper", "linear")
MAX_DIM = 10
LINK_LAGS = 3
