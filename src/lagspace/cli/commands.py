"""One run: read, analyse, then print and save."""

import json
import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lagspace import __version__
from lagspace.cli.analysis import Analysis
from lagspace.cli.output import picture, picture_format, require_writable, spreadsheet, write_whole


def run_command(options: Namespace, arguments: Sequence[str]) -> None:
    """Run the command that the options name."""
    if options.command == "report" and options.output is None:
        options.output = (
            f"{'series' if options.file == '-' else Path(options.file).stem}-report.html"
        )
    paths = [path for name in ("plot", "csv", "output") if (path := getattr(options, name, None))]
    for path in paths:
        require_writable(path, options.file)
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise ValueError(f"Two outputs would both be {paths[0]}; give each its own name.")
    form = options.plot and picture_format(options.plot)

    # Each result says in its own words what the data couldn't decide.
    with warnings.catch_warnings(action="ignore"):
        analysis = Analysis(options)
        if not options.json:
            print(analysis, end="\n\n", flush=True)
        found: Any
        if options.command == "report":
            from lagspace.cli.report import Report

            found = Report(analysis, arguments)
            write_whole(options.output, found.page().encode(errors="replace"))
        else:
            found = getattr(
                analysis, "backtest" if getattr(options, "backtest", False) else options.command
            )()
        print(_as_json(analysis, found) if options.json else found)
        if options.plot:
            write_whole(options.plot, picture(found.plot, form))
        if getattr(options, "csv", None):
            frame = found.to_frame()
            if options.command == "check":  # one column of lags, with or without drivers
                frame.index = pd.Index(found.lags, name="lag", tupleize_cols=False)
            write_whole(options.csv, spreadsheet(frame))


def _as_json(analysis: Analysis, found: Any) -> str:
    settings = {
        name: value
        for name, value in vars(analysis.options).items()
        if name not in ("command", "file", "json")
    }
    whole = {
        "command": analysis.options.command,
        "version": __version__,
        "input": analysis.data.summary(),
        "settings": settings,
        "result": found.to_dict(),
    }
    return json.dumps(whole, indent=2, allow_nan=False)
