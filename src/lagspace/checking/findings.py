"""What a check found, as plain figures."""

from dataclasses import field

from lagspace.checking.patterns import Pattern
from lagspace.models.model import Model
from lagspace.results.result import result
from lagspace.runtime.types import Floats, LagLike


@result
class Interaction:
    """Two lags that predict the residual together, though neither does alone."""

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
    evidence: dict[LagLike, float]
    pvalues: dict[LagLike, float]
    #: By lag: for the mean, the share of the residual variance that the lag explains; for
    #: dependence, the ratio of the largest typical error to the smallest along the lag.
    effect: dict[LagLike, float]
    #: The evidence that the strongest lag must pass.
    threshold: float
    rows: int
    interactions: list[Interaction] = field(default_factory=list)
    #: A wrong offset or slope, a trend or a season.
    patterns: list[Pattern] = field(default_factory=list)


@result
class Findings:
    """The figures of a `Check`, from which its words and pictures are made."""

    #: Could a better model predict the value?
    mean: Verdict
    #: Is the residual anything but independent noise?
    dependence: Verdict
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
    remarks: list[str] = field(repr=False)
    residuals: Floats = field(repr=False)
    #: The tested lags beside the residuals, (row, lag).
    past: Floats = field(repr=False)
