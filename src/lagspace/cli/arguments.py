"""The commands and their options. Nothing heavy is imported, so that --help is quick."""

import argparse
from typing import NoReturn

from lagspace import __version__, defaults


class Help(argparse.ArgumentDefaultsHelpFormatter):
    def _get_help_string(self, action: argparse.Action) -> str | None:
        """The default is shown wherever it is a value."""
        return super()._get_help_string(action) if action.default else action.help


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, without the usage block."""
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def lags(text: str) -> int | list[int]:
    """A number K, for lags 1 to K, or a list such as 1,2,12."""
    return [int(each) for each in text.split(",") if each.strip()] if "," in text else int(text)


def separator(text: str) -> str:
    """One character, "tab" or "space"."""
    named = {"tab": "\t", r"\t": "\t", "space": r"\s+", " ": r"\s+"}
    if text not in named and len(text) != 1:
        raise ValueError(text)
    return named.get(text, text)


def build_parser() -> Parser:
    """The parser for every command."""
    parser = Parser(
        prog="lagspace",
        description="Check models, choose lags and forecast a nonlinear time series.",
    )
    parser.add_argument("--version", action="version", version=f"lagspace {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose, groups in [
        ("check", "does a model miss something, and at which lag?", [_check, _drivers, _verdict]),
        ("build", "what is the equation?", [_build, _drivers, _verdict]),
        ("order", "how many lags matter?", [_order, _drivers]),
        ("space", "which coordinates predict best?", [_space, _drivers]),
        ("forecast", "what comes next?", [_forecast, _drivers]),
        ("links", "who drives whom?", [_links, _verdict]),
        ("stationarity", "does it change, and when?", [_stationarity, _drivers, _verdict]),
        ("lyapunov", "is it chaotic?", [_lyapunov]),
        ("dimension", "the correlation dimension and entropy", [_dimension]),
        (
            "report",
            "the whole analysis as one HTML page",
            [_check, _build, _drivers, _verdict, _order, _space, _forecast],
        ),
    ]:
        command = commands.add_parser(
            name, help=purpose, description=purpose[0].upper() + purpose[1:], formatter_class=Help
        )
        for add_group in (*groups, _input):
            add_group(command)
        _output(command, is_report=name == "report")
    return parser


def _check(command: Parser) -> None:
    add = command.add_argument_group("model check").add_argument
    add("--model", help="ar:9, kernel:3, or terms such as 'x1^2 + x2' (default: an AR by AIC)")
    add("--predictions", metavar="COLUMN", help="check these one-step predictions instead")
    add("--lags", type=lags, help="how many lags to test, or a list such as 1,2,12")
    add("--keep-outliers", action="store_true", help="don't treat lone wild values as gaps")


def _build(command: Parser) -> None:
    add = command.add_argument_group("equation").add_argument
    add("--max-lag", type=lags, metavar="LAGS", help="how many lags to search, or a list of them")
    add("--degree", type=int, default=defaults.DEGREE, metavar="N", help="the most in a product")
    add("--no-thresholds", action="store_true", help="search only products and powers")


def _drivers(command: Parser) -> None:
    add = command.add_argument_group("drivers").add_argument
    add("--exog", metavar="COLUMN", action="append", default=[], help="a driver (repeatable)")


def _verdict(command: Parser) -> None:
    add = command.add_argument_group("verdict").add_argument
    add("--level", type=float, default=defaults.LEVEL, help="the false-alarm rate")
    add("--resamples", type=int, default=defaults.N_RESAMPLES, metavar="N", help="replicates")


def _order(command: Parser) -> None:
    add = command.add_argument_group("order").add_argument
    add("--max-order", type=int, default=defaults.MAX_ORDER, metavar="N", help="the most lags")
    add("--kernel", choices=defaults.KERNELS, default=defaults.KERNELS[0])


def _space(command: Parser) -> None:
    add = command.add_argument_group("space").add_argument
    add("--terms", default=str(defaults.SPACE_LAGS), help="how many lags, or terms: 'x1 + x1^2'")
    add("--directions", type=int, metavar="N", help="how many (default: as many as help)")
    add("--mu", type=float, help="the radius, in standard deviations (default: by the length)")
    add("--joint", action="store_true", help="optimise the directions together")


def _forecast(command: Parser) -> None:
    add = command.add_argument_group("forecast").add_argument
    add("--horizon", type=int, default=defaults.HORIZON, metavar="N", help="steps ahead")
    add("--method", choices=defaults.METHODS, default=defaults.METHODS[0])
    if command.prog.endswith("forecast"):
        add("--backtest", action="store_true", help="score forecasts of the last 30%% instead")


def _lyapunov(command: Parser) -> None:
    add = command.add_argument_group("exponent").add_argument
    add("--model", help="ar:9, kernel:3, or terms such as 'x1^2 + x2' (default: a smooth fit)")
    add("--level", type=float, default=defaults.LEVEL, help="1 less the interval's confidence")


def _links(command: Parser) -> None:
    add = command.add_argument_group("links").add_argument
    add("--lags", type=lags, default=defaults.LINK_LAGS, help="how many to try, or a list of them")


def _stationarity(command: Parser) -> None:
    add = command.add_argument_group("model").add_argument
    add("--model", help="ar:9, kernel:3, or terms such as 'x1^2 + x2' (default: found by search)")


def _dimension(command: Parser) -> None:
    add = command.add_argument_group("dimension").add_argument
    add("--max-dim", type=int, default=defaults.MAX_DIM, metavar="N", help="the largest embedding")


def _input(command: Parser) -> None:
    command.add_argument("file", metavar="FILE", help="text, xlsx, Parquet, npy or - for stdin")
    add = command.add_argument_group("input").add_argument
    if command.prog.endswith("links"):
        add("--column", action="append", help="a channel (repeatable; default: all)")
    else:
        add("--column", help="the series, by name or by number from 1")
    add(
        "--time",
        metavar="COLUMN",
        action="append",
        help="a column that gives the time (repeatable), or none for file order (default: found)",
    )
    add(
        "--missing",
        metavar="MARK",
        action="append",
        default=[],
        help="a mark for a gap (repeatable)",
    )
    add("--trial", metavar="COLUMN", help="a column that names separate runs")
    add("--header", type=int, metavar="LINE", help="the line of names, or 0 (default: found)")
    add("--separator", type=separator, help="a character, tab or space (default: found)")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or , (default: found)")
    add("--dates", choices=["dmy", "mdy", "ymd"], help="how to read 01/02/2024 (default: found)")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y (default: found)")
    add("--sheet", help="the sheet of a workbook")
    add("--log", action="store_true", help="take natural logs")
    add("--difference", action="store_true", help="then take differences")
    add("--season", type=int, metavar="PERIOD", help="then remove each phase's mean")
    add("--delay", type=int, metavar="N", help="the spacing of the lags")
    if not command.prog.endswith(("links", "stationarity")):  # they count no pairs
        add("--theiler", type=int, metavar="N", help="ignore neighbours this close in time")


def _output(command: Parser, *, is_report: bool) -> None:
    add = command.add_argument_group("output").add_argument
    if is_report:
        add("-o", "--output", metavar="FILE", help="the page (default: NAME-report.html, here)")
    add("--json", action="store_true", help="print JSON instead of text")
    add("--plot", metavar="FILE", help="save a picture: png, svg or pdf")
    if not is_report:
        add("--csv", metavar="FILE", help="save the table")
    add("--seed", type=int, default=0, help="for the random numbers (default: 0)")
    add("--workers", type=int, default=-1, metavar="N", help="threads; -1 for all cores")
