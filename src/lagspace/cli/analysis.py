"""The analyses, as the options ask for them."""

import re
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

import lagspace as ls
from lagspace.cli.reading import Data
from lagspace.cli.transform import Transform
from lagspace.runtime.arguments import check_integer


class Analysis:
    """A file that has been read and transformed, with a method for each question."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.predictions = [options.predictions] if getattr(options, "predictions", None) else []
        if self.predictions and options.model:
            raise ValueError("Give --model or --predictions, not both.")
        self.data = Data(options, [*self.predictions, *getattr(options, "exog", [])])
        self.transform = Transform(self.data.column(0), options)
        self.x = self.transform.apply(self.data.column(0))
        given = {name: getattr(options, name, None) for name in ("delay", "theiler", "workers")}
        self.common = {name: value for name, value in given.items() if value is not None}
        self.seeded = {**self.common, "rng": check_integer("--seed", options.seed, least=0)}

    def __str__(self) -> str:
        return f"{self.data} {self.transform}".strip()

    def check(self) -> "ls.Check":
        options, data = self.options, self.data
        found = ls.check(
            self.x,
            self.transform.apply(data.column(1)) if self.predictions else self._model(),
            lags=options.lags,
            exog=self._drivers(),
            level=options.level,
            n_resamples=options.resamples,
            keep_outliers=options.keep_outliers,
            **self.seeded,
        )
        return replace(found, log_helps=False) if options.log else found

    def build(self) -> "ls.Build":
        options = self.options
        return ls.build_model(
            self.x,
            options.max_lag,
            exog=self._drivers(),
            degree=options.degree,
            thresholds=not options.no_thresholds,
            level=options.level,
            n_resamples=options.resamples,
            **self.seeded,
        )

    def order(self) -> "ls.OrderSelection":
        return ls.select_order(
            self.x,
            self.options.max_order,
            exog=self._drivers(),
            kernel=self.options.kernel,
            **self.seeded,
        )

    def space(self) -> "ls.Space":
        options = self.options
        terms = int(options.terms) if options.terms.isdigit() else options.terms
        return ls.optimize_space(
            self.x,
            terms,
            n_directions=options.directions,
            mu=options.mu,
            joint=options.joint,
            exog=self._drivers(),
            **self.seeded,
        )

    def forecast(self) -> "ls.Forecast":
        if np.isnan(self.transform.known[-1]):
            raise ValueError(
                "The last value follows a gap, so has no difference to forecast from. "
                "Leave out --difference."
            )
        fitted = self._forecaster().fit(self.x, self._drivers())
        return self.transform.undo(fitted.forecast(future=self.data.future(self._drivers())))

    def backtest(self) -> "ls.Backtest":
        return ls.backtest(self.x, self._forecaster(), exog=self._drivers())

    def lyapunov(self) -> "ls.Lyapunov":
        # In a report the model is on trial, so the exponent doesn't rest on it.
        model = self._model() if self.options.command == "lyapunov" else None
        return ls.lyapunov(self.x, model, level=self.options.level, **self.seeded)

    def stationarity(self) -> "ls.Stationarity":
        model = self._model() if self.options.command == "stationarity" else None
        return ls.stationarity(self.x, model, exog=self._drivers(), **self._tested())

    def links(self) -> "ls.Links":
        channels = {self.data.name: self.data.column(0), **self._drivers()}
        transformed = {name: Transform(x, self.options).apply(x) for name, x in channels.items()}
        return ls.find_links(transformed, self.options.lags, **self._tested())

    def dimension(self) -> "ls.CorrelationDimension":
        return ls.correlation_dimension(self.x, self.options.max_dim, **self.common)

    def _tested(self) -> dict[str, Any]:
        """The options of the tests that count no pairs, and so have no Theiler window."""
        shared = {name: value for name, value in self.seeded.items() if name != "theiler"}
        return {"level": self.options.level, "n_resamples": self.options.resamples, **shared}

    def _drivers(self) -> dict[str, Any]:
        columns = enumerate(self.data.companions, 1)
        return {name: self.data.column(k) for k, name in columns if k > len(self.predictions)}

    def _forecaster(self) -> "ls.Forecaster":
        return ls.Forecaster(self.options.horizon, method=self.options.method, **self.seeded)

    def _model(self) -> Any:
        text, delay = self.options.model, self.options.delay or 1
        if text is None or text.strip().casefold() == "ar":
            return None
        if found := re.fullmatch(r"\s*(ar|kernel)\s*[:(]?\s*(\d+)\)?\s*", text.casefold()):
            return (ls.AR if found[1] == "ar" else ls.KernelAR)(int(found[2]), delay=delay)
        try:
            return ls.Polynomial(text)
        except ValueError as error:
            raise ValueError(f"--model takes ar:9, kernel:3 or a polynomial. {error}") from None
