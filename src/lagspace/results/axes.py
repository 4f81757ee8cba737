"""Labelled axes, with matplotlib imported only when a plot is drawn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lagspace.runtime.types import Floats
from lagspace.series.splits import evenly

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any

#: Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#777777"
MOST_DOTS = 5000


def require_matplotlib() -> None:
    """Say how to get matplotlib, if it is missing."""
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise ImportError("Plots need matplotlib: pip install matplotlib") from None


def labelled(ax: Axes | None, title: str, x: str, y: str, *, whole_x: bool = False) -> Axes:
    """`ax`, or new axes, with a title and axis labels. `whole_x` keeps x's ticks on integers."""
    require_matplotlib()
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(7, 4), layout="constrained")[1]
    ax.set_title(literal(title), loc="left", fontsize="medium", wrap=True)
    ax.set(xlabel=literal(x), ylabel=literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    if isinstance(formatter := ax.xaxis.get_major_formatter(), ScalarFormatter):
        formatter.set_useOffset(False)
    if whole_x:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def legend(ax: Axes, handles: Sequence[Any] | None = None) -> Axes:
    """Put the legend beside the axes, where it covers no data."""
    ax.legend(
        handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    return ax


def scatter(ax: Axes, x: Floats, y: Floats, **style: Any) -> None:
    """Small dots, and no more of them than can be seen."""
    shown = evenly(len(x), MOST_DOTS)
    size = 7 if len(shown) < 1000 else 4
    ax.plot(x[shown], y[shown], ".", markersize=size, alpha=0.5, markeredgewidth=0, **style)


def date_ticks(ax: Axes, times: Any) -> Axes:
    """If `times` are dates, label the x axis briefly enough not to overlap."""
    from matplotlib.dates import ConciseDateFormatter

    if times.dtype.kind == "M":
        concise: Any = ConciseDateFormatter
        ax.xaxis.set_major_formatter(concise(ax.xaxis.get_major_locator()))
    return ax


def shades(count: int) -> list[Any]:
    """Colours for curves that have an order."""
    from matplotlib import colormaps

    return [colormaps["viridis"](0.85 * k / max(count - 1, 1)) for k in range(count)]


def literal(text: str) -> str:
    """Text that matplotlib won't read as mathematics."""
    return text.replace("$", r"\$")
