import numpy as np
import pandas as pd
import pytest

import lagspace as ls
from lagspace.series.calendar import following
from lagspace.series.inputs import align, as_recording
from lagspace.series.lags import SERIES, Lag, consecutive, describe_lags, parse_lags
from tests import processes


def test_one_gap_costs_three_rows_at_two_lags():
    x = np.sin(np.arange(100.0))
    whole = ls.AR(2).fit(x)
    x[50] = np.nan
    broken = ls.AR(2).fit(x)
    assert whole.rows - broken.rows == 3
    assert np.flatnonzero(np.isnan(broken.predict(x))).tolist() == [0, 1, 51, 52]


def test_a_row_needs_only_the_values_that_it_reads():
    x = [0, 1, 2, 3, np.nan, 5, 6, 7, 8, 9]
    assert as_recording(x).times([Lag(SERIES, 3)]).tolist() == [3, 5, 6, 8, 9]
    assert as_recording([x[:4], x[5:]]).times([Lag(SERIES, 3)]).tolist() == [3, 8, 9]


@pytest.mark.parametrize(("delay", "share"), [(1, 0.5), (1, 0.2), (2, 0.5), (3, 0.3)])
def test_the_affordable_lags_are_the_most_that_keep_the_share(delay, share):
    recording = as_recording([processes.with_gaps(processes.white(101, k), k) for k in range(3)])
    kept = [len(recording.times(consecutive(k, delay), 0)) for k in range(100)]
    assert recording.affordable(delay, share) == np.sum(np.array(kept) >= share * kept[0]) - 1


def test_no_row_spans_two_trials():
    recording = as_recording([[1, 2, 3], np.array([10, 20, 30, 40])])
    table = recording.table(consecutive(2), recording.times(consecutive(2)))
    assert table.target.tolist() == [3, 30, 40]
    assert table.past.tolist() == [[2, 1], [20, 10], [30, 20]]


def test_a_theiler_window_stays_within_a_trial():
    found = ls.conditional_probability([np.arange(5), np.arange(5)], radius=100, theiler=50)
    assert found.pairs == 25


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x, gap: np.ma.array(x, mask=gap),
        lambda x, gap: pd.Series(x, dtype="Int64").mask(gap),
        lambda x, gap: [None if missing else v for v, missing in zip(x, gap, strict=True)],
        lambda x, gap: pd.Series(x, pd.date_range("2000", periods=len(x)))[~gap],
    ],
)
def test_every_kind_of_gap_is_the_same(spoil):
    x, gap = np.arange(20) ** 2, np.arange(20) == 7
    np.testing.assert_array_equal(as_recording(spoil(x, gap)).values, np.where(gap, np.nan, x))


@pytest.mark.parametrize("freq", ["D", "W", "MS", "ME", "QE", "YS", "h", "15min"])
@pytest.mark.parametrize("tz", [None, "Europe/Paris"])
def test_missing_dates_are_gaps_and_the_index_continues(freq, tz):
    dates = pd.date_range("2001-03-10", periods=63, freq=freq, tz=tz)
    kept = dates[:60].delete([20, 21])
    assert np.flatnonzero(np.isnan(as_recording(pd.Series(range(58), kept)).values)).tolist() == [
        20,
        21,
    ]
    assert following(kept, 3).tolist() == dates[60:].tolist()


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2000", periods=400),
        pd.date_range("2000", periods=400).date,
        pd.to_timedelta(np.arange(400), "s"),
        pd.to_datetime(10 * np.arange(400) + (np.arange(400) % 9 == 4), unit="s"),  # with jitter
    ],
)
def test_dropping_most_rows_is_the_same_as_masking_them(index):
    x = pd.Series(processes.with_gaps(processes.ar2(400, 0), 0, 0.55), index)
    assert ls.AR(1).fit(x.dropna()).rows == ls.AR(1).fit(x.to_numpy()).rows


def test_a_driver_with_no_values_is_named():
    with pytest.raises(ValueError, match="driver 'rain' has no value"):
        ls.check(processes.ar2(99, 0), exog={"rain": np.full(99, np.nan)})


def test_events_at_irregular_times_have_no_gaps():
    times = pd.to_datetime(np.random.default_rng(0).uniform(1, 9, 50).cumsum(), unit="s")
    assert len(as_recording(pd.Series(range(50), times)).values) == 50


def test_dates_out_of_order_are_refused():
    with pytest.raises(ValueError, match="sort_index"):
        as_recording(pd.Series(range(9), pd.date_range("2000", periods=9)[::-1]))


def test_pandas_objects_align_by_index():
    x = pd.Series([1.0, 2, 4], [10, 11, 12])
    np.testing.assert_array_equal(
        align(pd.Series([7, 5], [12, 11]), as_recording(x), "z"), [np.nan, 5, 7]
    )
    with pytest.raises(ValueError, match="share no label"):
        align(pd.Series([1, 2, 3]), as_recording(x), "z")
    with pytest.raises(ValueError, match="as long as x"):
        align([1, 2], as_recording(x), "z")


def test_lags():
    def public(*arguments, **options):
        return [lag.public for lag in parse_lags(*arguments, **options)]

    assert public(3, delay=5) == [5, 10, 15]
    assert public([0, 2], drivers=["z"]) == [2, ("z", 0), ("z", 2)]
    assert public([("z", 1), 3, 2]) == [("z", 1), 3, 2]
    assert describe_lags([1, 2, 3, 7, ("z", 2)]) == "lags 1-3 and 7, and lag 2 of z"
    with pytest.raises(ValueError, match="at least 1, not 0"):
        parse_lags([0, 1])


CALLS = {
    "delta": lambda x, **o: ls.delta(x, 2, **o),
    "significance": lambda x, **o: ls.significance(x, ls.AR(2), "rho2", n_resamples=9, **o),
    "check": lambda x, **o: ls.check(x, n_resamples=19, **o),
    "select_order": lambda x, **o: ls.select_order(x, 2, **o),
    "select_lags": lambda x, **o: ls.select_lags(x, 2, **o),
    "optimize_space": lambda x, **o: ls.optimize_space(x, 2, **o),
    "bds": lambda x, **o: ls.bds(x, 3, n_resamples=9, **o),
    "sample_entropy": ls.sample_entropy,
    "correlation_dimension": lambda x, **o: ls.correlation_dimension(x, 3, **o),
    "false_neighbors": lambda x, **o: ls.false_neighbors(x, 2, **o),
    "lyapunov": ls.lyapunov,
    "multiscale_entropy": ls.multiscale_entropy,
    "select_delay": lambda x, **o: ls.select_delay(x),
    "forecast": lambda x, **o: ls.Forecaster(2, **o).fit(x).forecast(),
    "backtest": lambda x, **o: ls.backtest(x, ls.Forecaster(2, **o)),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("options", [{}, {"delay": 2, "theiler": 3}])
def test_every_short_length_gives_a_result_or_the_length_needed(name, options):
    x = processes.ar2(40, 0)
    for n in range(41):
        try:
            outcome = str(CALLS[name](x[:n], **options))
        except ValueError as error:
            outcome = "too short" in str(error) and "need" in str(error)
        assert outcome, n


@pytest.mark.parametrize("name", CALLS)
def test_a_constant_series_is_named(name):
    with pytest.raises(ValueError, match=r"is constant \(0.1"):
        CALLS[name]([0.1] * 50)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CALLS)
def test_gaps_and_trials_work_everywhere_and_leave_the_input_alone(name):
    trials = [processes.with_gaps(processes.noisy_henon(150, k), k, 0.02) for k in range(3)]
    copies = [trial.copy() for trial in trials]
    assert "nan" not in str(CALLS[name](trials)).splitlines()[0]
    np.testing.assert_array_equal(trials, copies)
