import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lagspace as ls
from lagspace.cli.main import main
from tests import processes

X = processes.planted(300, 0).round(6)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": X}).to_csv("x.csv")


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["result"]

    return run


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("command", "same"),
    [
        ("check --model ar:2", lambda x: ls.check(x, ls.AR(2), rng=0)),
        ("check --model x1+x3^2 --seed 3", lambda x: ls.check(x, ls.Polynomial("x1+x3^2"), rng=3)),
        ("build", lambda x: ls.build_model(x, rng=0)),
        (
            "build --max-lag 1,3 --degree 2 --no-thresholds",
            lambda x: ls.build_model(x, [1, 3], degree=2, thresholds=False, rng=0),
        ),
        ("order --max-order 4", lambda x: ls.select_order(x, 4, rng=0)),
        ("space --terms 2 --mu 0.3", lambda x: ls.optimize_space(x, 2, mu=0.3, rng=0)),
        ("forecast --horizon 2", lambda x: ls.Forecaster(2).fit(x).forecast()),
        ("forecast --horizon 2 --backtest", lambda x: ls.backtest(x, ls.Forecaster(2))),
        ("lyapunov", lambda x: ls.lyapunov(x, rng=0)),
        ("lyapunov --model ar:2", lambda x: ls.lyapunov(x, ls.AR(2))),
        ("dimension", ls.correlation_dimension),
    ],
)
def test_each_command_is_its_library_call(run, command, same):
    found = run(*command.split(), "x.csv", "--plot", "p.png", "--csv", "t.csv")
    assert found["conclusion"] == same(X).conclusion
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "Unnamed" not in Path("t.csv").read_text()


def test_predictions_drivers_and_trials(run):
    rain = processes.white(301, 1)
    table = {"x": X + 2 * rain[:-1], "=Rain": rain[1:], "run": np.arange(300) // 100}
    table["f"] = ls.AR(1).fit(table["x"]).predict(table["x"])
    pd.DataFrame(table).to_csv("t.csv", index=False)
    found = run(
        "check", "t.csv", "--predictions=f", "--exog", "=rain", "--trial=run", "--csv=out.csv"
    )
    assert ["=Rain", 1] in found["mean"]["lags"]
    assert (found["rows"], found["refitted"]) == (300 - 3 * 4, False)
    assert "'=Rain[1]" in Path("out.csv").read_text()


def test_built_terms_can_be_pasted_into_check(run):
    rain = processes.white(300, 1)
    x = np.exp(processes.ar1(300, 0, 0.6) + 1.5 * (np.roll(rain, 2) > 0.5))
    pd.DataFrame({"x": x, "Ca2+": rain}).to_csv("t.csv", index=False)
    built = run("build", "t.csv", "--exog", "Ca2+")
    assert "log(x1)" in built["terms"]
    assert "(`Ca2+`[2]>0.5)" in built["terms"]
    assert not run("check", "t.csv", "--exog", "Ca2+", "--model", built["terms"])["mean"][
        "rejected"
    ]


def test_rows_after_the_series_give_a_drivers_future(run):
    rain = processes.white(203, 1)
    flow = 2 * rain + 0.1 * processes.white(203, 2)
    pd.DataFrame({"flow": pd.Series(flow[:200]), "rain": pd.Series(rain)}).to_csv("t.csv")
    found = run("forecast", "t.csv", "--column=flow", "--exog=rain", "--horizon=4")
    np.testing.assert_allclose(found["mean"][:3], flow[200:], atol=0.4)
    widths = np.subtract(found["high"], found["low"])
    assert widths[3] > 10 * widths[2]


def test_the_report_uses_drivers_and_names_each_scale(run):
    rain = processes.white(151, 1)
    table = {"<x>": np.exp(rain[:-1] + 0.05 * processes.white(150, 2)), "rain": rain[1:]}
    pd.DataFrame(table).to_csv("t.csv", index=False)
    found = run("report", "t.csv", "--column=<x>", "--exog=rain", "--log", "--horizon=1")
    assert found["backtest"]["rmse"]["1"] < 0.1
    assert "rain" in found["forecast"]["recipes"]["1"]
    parts = {
        each.split('"')[0]: each for each in Path("t-report.html").read_text().split('h2 id="')
    }
    assert "Scale: &lt;x&gt;, as read." in parts["forecast"]
    assert "Scale: log &lt;x&gt;." in parts["backtest"]


def test_transforms_are_undone_in_forecasts(run):
    t = np.arange(247)
    x = np.exp(0.01 * t + np.sin(np.pi * t / 6) + 1e-4 * processes.white(247, 0).cumsum())
    pd.Series(x, pd.date_range("2000", periods=247, freq="MS"))[:243].drop("2010-05-01").to_csv(
        "t.csv"
    )
    found = run("forecast", "t.csv", "--log", "--difference", "--season=12", "--horizon=4")
    np.testing.assert_allclose(found["mean"], x[243:], rtol=1e-3)
    assert found["times"][0] == "2020-04-01"
    widths = np.log(np.divide(found["high"], found["low"]))
    assert 1.4 < widths[3] / widths[0] < 3  # as the root of the horizon


def test_a_season_keeps_its_phase_across_a_long_pause(run):
    days = np.r_[0:60, 2000:2060]
    x = 10 * (days % 7) + 0.1 * processes.white(120, 0)
    pd.Series(x, pd.Timestamp("2000") + pd.to_timedelta(days, "D")).to_csv("t.csv")
    found = run("forecast", "t.csv", "--season=7", "--horizon=2", "--method=linear")
    np.testing.assert_allclose(found["mean"], 10 * (np.array([2060, 2061]) % 7), atol=0.3)


def test_standard_input(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("x.csv").read_bytes())))
    assert main(["order", "-"]) == 0
    expected = f"Read x: 300 rows, 0 gaps, values from {X.min():g} to {X.max():g}."
    assert capsys.readouterr().out.startswith(expected)


def test_standard_input_is_not_overwritten(capsys, monkeypatch):
    before = Path("x.csv").read_text()
    with Path("x.csv").open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert main(["order", "-", "--csv", "x.csv"]) == 1
    assert "overwrite the data" in capsys.readouterr().err
    assert Path("x.csv").read_text() == before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "day, hour: 2020-01-01 00:00:00 to 2020-01-13 11:00:00, in steps of 1 hour."),
        (["--time", "none", "--column", "x"], "The rows were taken in file order."),
    ],
)
def test_the_first_line_says_where_the_time_came_from(capsys, options, said):
    times = pd.date_range("2020", periods=len(X), freq="h")
    pd.DataFrame({"day": times.date, "hour": times.hour, "x": X}).to_csv("t.csv", index=False)
    assert main(["order", "t.csv", "--max-order=1", *options]) == 0
    assert capsys.readouterr().out.splitlines()[0].endswith(said)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("check absent.csv", "absent.csv: No such file"),
        ("check x.csv --column y", "no column 'y'"),
        ("check x.csv --model arma", "--model takes"),
        ("check x.csv --log", "above 0"),
        ("check x.csv --plot p.gif", "'png'"),
        ("check x.csv --csv x.csv", "overwrite the data"),
        ("order x.csv --plot a.png --csv a.png", "its own name"),
        ("report x.csv -o absent/r.html", "folder that exists"),
        ("forecast x.csv --horizon 99999999", "limit"),
    ],
)
def test_errors_are_one_line(capsys, command, message):
    assert main(command.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_failed_write_keeps_the_old_file(monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    Path("t.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", fail)
    assert main(["order", "x.csv", "--csv", "t.csv"]) == 1
    assert {path.name: path.stat().st_size < 9 for path in Path().iterdir()} == {
        "t.csv": True,
        "x.csv": False,
    }


def test_the_report_keeps_text_as_text_and_survives_a_failed_part():
    pd.DataFrame({"<script>$\\x$</script>": X[:45]}).to_csv("t.csv", index=False)
    assert main(["report", "t.csv", "--seed", "5"]) == 0
    page = Path("t-report.html").read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "Not computed: x is too short" in page
    assert "No picture" not in page
    assert '<h2 id="lyapunov">Is it chaotic?</h2><p><em>Scale' in page
    assert '<h2 id="build">What is the equation?</h2><p><em>Scale' in page
    assert page.count('src="data:image/png') == page.count("src=") >= 5
    assert "lagspace report t.csv --seed 5" in page


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "lagspace", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "forecast" in done.stdout
    assert "numpy" not in done.stderr


def test_links_takes_every_column_of_values_or_those_named(run):
    rain, noise, wind = np.random.default_rng(0).normal(size=(3, 300))
    table = {"rain": rain, "flow": np.roll(rain, 2) + noise, "wind": wind, "site": "a"}
    pd.DataFrame(table, pd.date_range("2000", periods=300)).to_csv("t.csv")
    found = run("links", "t.csv", "--plot=p.png", "--csv=out.csv")
    assert (found["links"], found["channels"]) == ([["rain", 2, "flow"]], ["rain", "flow", "wind"])
    assert found["pvalue"]["rain"]["flow"] == 0.001
    assert run("links", "t.csv", "--column=wind", "--column=flow")["links"] == []


def test_stationarity_dates_a_change(run):
    pd.Series(X + 5 * (np.arange(300) >= 100), pd.Index(range(1700, 2000), name="year")).to_csv(
        "t.csv"
    )
    assert run("stationarity", "t.csv", "--plot=p.png")["changes"] == [1800]
