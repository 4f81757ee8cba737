"""What a check found, as plain figures."""

from dataclasses import field

from lagspace.checking.patterns import Pattern
from lagspace.models.model import Model
from lagspace.results.result import result
from lagspace.runtime.types import Floats, LagLike

#: A fault that explains less of the residual variance than this is negligible.
NEGLIGIBLE_EFFECT = 0.005


@result
class Interaction:
    """Two lags that predict the residual together, beyond what each does alone."""

    lags: tuple[LagLike, LagLike]
    pvalue: float
    #: The share of the residual variance that they explain.
    effect: float


@result
class Verdict:
    """The answer to one of the two questions."""

    #: For the whole question, allowing for every lag and radius tried.
    pvalue: float
    rejected: bool
    #: The lags that are flagged, in the order tested. A driver's is ("name", k).
    lags: list[LagLike]
    #: By lag: the statistic in standard deviations of its replicates, and its adjusted p-value.
    #: For the mean, these and the effects allow for the faults that were named first, and a lag
    #: of an interaction has that interaction's.
    evidence: dict[LagLike, float]
    pvalues: dict[LagLike, float]
    #: By lag: for the mean, the share of the residual variance that the lag explains; for
    #: dependence, the ratio of the largest typical error to the smallest along the lag.
    effect: dict[LagLike, float]
    #: The evidence that the strongest lag must pass.
    threshold: float
    rows: int
    interactions: list[Interaction] = field(default_factory=list)
    #: A wrong offset or slope, a trend, a season, a change, or a difference between trials.
    patterns: list[Pattern] = field(default_factory=list)


@result
class Findings:
    """The figures of a `Check`, from which its words and pictures are made."""

    #: Could a better model predict the value?
    mean: Verdict
    #: Is the residual anything but independent noise?
    dependence: Verdict
    #: If the mean is rejected: terms to add, best first, as `Polynomial` reads them; and the share
    #: of the residual variance that each would remove if it alone were added.
    suggestions: list[str]
    gains: list[float]
    name: str
    #: The fitted model, or None if only its predictions were given.
    model: Model | None
    #: Whether the model was fitted again to each replicate.
    refitted: bool
    #: Whether the residuals are only round-off, which leaves nothing to test.
    exact: bool
    #: The lags that were tested.
    lags: tuple[LagLike, ...]
    level: float
    n_resamples: int
    #: The rows that were used, and that `max_rows` chose them from.
    rows: int
    available_rows: int
    #: The root mean square one-step error; leave-one-out for a refitted model.
    rmse: float
    #: The step that the data was rounded to and dithered by, or 0.
    dither: float
    #: How many lone wild values were treated as gaps.
    outliers: int
    #: The lags at which ξ could not be tested.
    without_xi: list[LagLike]
    #: What dominates the series itself: "a trend", "a cycle", both or neither.
    features: list[str]
    #: How many rows differ from the median, which for sparse data is the number of events.
    events: int
    #: How many of the first given predictions were left out as guesses.
    start_up: int
    #: For a KernelAR, the share of its squared error that was set aside as smoothing bias.
    smoothing_bias: float | None
    remarks: list[str] = field(repr=False)
    #: The lengths of the seasons or cycles that the default lags were made to reach.
    seasons: list[int] = field(repr=False)
    #: Whether the series is of amounts whose errors grow with their level.
    log_helps: bool = field(repr=False)
    #: The errors behind `rmse`.
    errors: Floats = field(repr=False)
    residuals: Floats = field(repr=False)
    #: The tested lags beside the residuals, (row, lag).
    past: Floats = field(repr=False)
