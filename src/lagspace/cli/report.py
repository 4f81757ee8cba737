"""The whole analysis as one self-contained page."""

import base64
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from importlib.metadata import version
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from lagspace.cli.analysis import Analysis
from lagspace.cli.output import picture
from lagspace.results.axes import BLUE, Axes, date_ticks, labelled

PARTS = {
    "stationarity": "Is it stationary?",
    "order": "How many lags matter?",
    "check": "Does the model miss something?",
    "build": "What is the equation?",
    "space": "Which coordinates predict best?",
    "lyapunov": "Is it chaotic?",
    "forecast": "What comes next?",
    "backtest": "How good are the forecasts?",
}
#: A longer series is also shown close up.
CLOSE_UP = 1500


class Report:
    """Every part of the analysis: its result, or the reason why it has none."""

    def __init__(self, analysis: Analysis, arguments: Sequence[str]) -> None:
        self.analysis, self.arguments = analysis, arguments
        self.results: dict[str, Any] = {}
        self.failures: dict[str, str] = {}
        for step, (name, question) in enumerate(PARTS.items(), 1):
            print(f"[{step}/{len(PARTS)}] {question}", file=sys.stderr, flush=True)
            try:
                self.results[name] = getattr(analysis, name)()
            except (ValueError, MemoryError) as error:
                self.failures[name] = f"Not computed: {error or 'there is not enough memory.'}"

    def conclusion(self, name: str) -> str:
        """A part's first line, with its scale if there is more than one."""
        if name in self.failures:
            return self.failures[name]
        scale = f" {self.scale(name)}" if str(self.analysis.transform) else ""
        return f"{self.results[name].conclusion}{scale}"

    def scale(self, name: str) -> str:
        """What a part's figures are of. Only forecasts are turned back to the series' own scale."""
        series, transform = self.analysis.data.name, self.analysis.transform
        own = name == "forecast" or not str(transform)
        return f"Scale: {f'{series}, as read' if own else transform.scale(series)}."

    def __str__(self) -> str:
        lines = [f"{question}\n  {self.conclusion(name)}" for name, question in PARTS.items()]
        return "\n".join([*lines, f"\nWrote {self.analysis.options.output}"])

    def to_dict(self) -> dict[str, Any]:
        """Each part's result as plain values, or its failure."""
        return {
            name: self.results[name].to_dict()
            if name in self.results
            else {"error": self.failures[name]}
            for name in PARTS
        }

    def plot(self, ax: Axes, *, start: int = 0, stop: int | None = None) -> Axes:
        """The series as it was read."""
        data = self.analysis.data
        trials = [trial.iloc[start:stop, 0] for trial in data.trials]
        title = "The series" if stop is None else f"Close up: {len(trials[0]):,} values"
        ax = labelled(ax, title, str(trials[0].index.name or "sample"), data.name)
        for trial in trials:
            color = BLUE if len(trials) == 1 else None
            ax.plot(
                trial.index,
                trial.to_numpy(),
                color=color,
                linewidth=np.clip(800 / len(trial), 0.3, 1),
            )
        return date_ticks(ax, trials[0].index)

    def page(self) -> str:
        """The HTML. Everything that comes from the file or the options is escaped."""
        analysis = self.analysis
        views: list[Callable[..., Any]] = [self.plot]
        if len(analysis.data.trials[0]) > 2 * CLOSE_UP:
            views.append(partial(self.plot, stop=CLOSE_UP))
        settings = {
            name: value for name, value in vars(analysis.options).items() if value not in (None, [])
        }
        settings["versions"] = ", ".join(
            f"{name} {version(name)}" for name in ("lagspace", "numpy", "scipy", "pandas")
        )
        return Template((files(__package__) / "report.html").read_text("utf-8")).substitute(
            title=escape(analysis.data.name),
            conclusions="".join(
                f'<dt><a href="#{name}">{question}</a></dt><dd>{escape(self.conclusion(name))}</dd>'
                for name, question in PARTS.items()
            ),
            read=escape(str(analysis)),
            series="".join(_image(view, "The series") for view in views),
            parts="".join(map(self._section, PARTS)),
            command=escape(shlex.join(["lagspace", *self.arguments])),
            settings="".join(
                f"<tr><th>{name}</th><td>{escape(str(value))}</td></tr>"
                for name, value in settings.items()
            ),
        )

    def _section(self, name: str) -> str:
        heading = f'<h2 id="{name}">{PARTS[name]}</h2>'
        if name in self.failures:
            return f"{heading}<p>{escape(self.failures[name])}</p>"
        found = self.results[name]
        views = [found.plot]
        if name == "check":
            views = [] if found.exact else [found.plot, found.plot_residuals]
        heading += f"<p><em>{escape(self.scale(name))}</em></p>"
        return heading + str(found._repr_html_("".join(_image(v, PARTS[name]) for v in views)))


def _image(draw: Callable[..., Any], description: str) -> str:
    try:
        content = base64.b64encode(picture(draw)).decode()
    except (ImportError, ValueError) as error:
        return f"<p><em>No picture: {escape(str(error))}</em></p>"
    return f'<img alt="Plot: {description}" src="data:image/png;base64,{content}">'
