from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

import lagspace as ls
from lagspace.series.calendar import following, places, time_line
from lagspace.series.inputs import as_recording
from lagspace.series.lags import parse_lags

N = 400
TRADING = pd.offsets.CustomBusinessDay(calendar=USFederalHolidayCalendar())


def dates(freq, start="2001-03-10", count=N, **options):
    return pd.date_range(start, periods=count, freq=freq, **options)


def undeclared(index):
    return pd.DatetimeIndex(index, freq=None)


def spots(index):
    return places(pd.Index(index), len(index)).tolist()


def late(rng, seconds):
    return pd.to_timedelta(rng.integers(0, seconds + 1, N), "s")


LABELS = {
    "row numbers": lambda rng: np.arange(N),
    "years": lambda rng: 1600 + np.arange(N),
    "years as text": lambda rng: (1600 + np.arange(N)).astype(str),
    "minutes, at any second": lambda rng: dates("min") + late(rng, 59),
    "seconds": lambda rng: 0.004 * np.arange(N),
    "rounded decimal years": lambda rng: (1980 + np.arange(N) / 12).round(2),
    "epoch seconds, late": lambda rng: 16 * 10**8 + 60 * np.arange(N) + rng.integers(0, 16, N),
    "a drifting clock": lambda rng: rng.normal(10, 0.3, N).cumsum().round(3),
    "minutes, late": lambda rng: dates("min") + late(rng, 15),
    "days, at any hour": lambda rng: dates("D") + late(rng, 86399),
    "hours through a change of the clocks": lambda rng: dates("h", tz="Europe/Paris"),
    "days through a change of the clocks": lambda rng: dates("D", tz="Europe/Paris"),
    "working days": lambda rng: dates("B"),
    "weeks": lambda rng: dates("W"),
    "half months": lambda rng: dates("SME"),
    "months": lambda rng: dates("MS"),
    "business month ends": lambda rng: dates("BME"),
    "quarters": lambda rng: dates("QS").to_period("Q"),
    "durations": lambda rng: pd.to_timedelta(np.arange(N) * 250, "ms"),
    "date objects": lambda rng: dates("D").date,
    "ISO text": lambda rng: dates("h").strftime("%Y-%m-%d %H:%M"),
    "day-first text": lambda rng: dates("D").strftime("%d/%m/%Y"),
    "month names": lambda rng: dates("MS").strftime("%b %Y"),
    "packed days": lambda rng: dates("D").strftime("%Y%m%d").astype(int),
    "packed months": lambda rng: dates("MS").strftime("%Y%m").astype(int),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", LABELS)
def test_random_holes_give_one_lag_table_under_every_label_and_through_a_file(name, seed, tmp_path):
    rng = np.random.default_rng(seed)
    x, kept = rng.standard_normal(N).round(6), rng.random(N) > 0.12
    series = pd.Series(x, pd.Index(LABELS[name](rng), name="when"), name="x")[kept]
    series.to_csv(tmp_path / "x.csv")
    expected = [[x[t], x[t - 1], x[t - 2]] for t in range(2, N) if kept[t - 2 : t + 1].all()]
    for labelled in series, ls.read(tmp_path / "x.csv"):
        recording = as_recording(labelled)
        table = recording.table(parse_lags(2), recording.times(parse_lags(2)))
        assert np.column_stack([table.target, table.past]).tolist() == expected


@pytest.mark.parametrize(
    "freq",
    [
        TRADING,
        pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"),
        pd.offsets.CustomBusinessDay(weekmask="Mon Wed Fri"),
        pd.offsets.CustomBusinessDay(weekmask="Mon Tue Wed Thu Fri Sat"),
        pd.offsets.CustomBusinessHour(calendar=USFederalHolidayCalendar()),
        *["B", "bh", "BME", "BMS", "BQE", "SMS", "SME", "ME", "YE", "WOM-3FRI", "28D", "30D"],
    ],
    ids=str,
)
def test_a_calendar_has_no_gaps_and_continues_whether_or_not_it_is_declared(freq):
    index = dates(freq, count=124)
    for known in index[:120], undeclared(index[:120]):
        assert spots(known) == list(range(120))
    assert following(index[:120], 4).equals(index[120:])
    if freq is not TRADING:  # holidays to come are known only if they are declared
        assert following(undeclared(index[:120]), 4).tolist() == index[120:].tolist()


def test_holes_under_years_leave_the_henon_map_its_coefficients():
    x = np.zeros(N)
    for t in range(2, N):
        x[t] = 1 - 1.4 * x[t - 1] ** 2 + 0.3 * x[t - 2]
    series = pd.Series(x, 1600 + np.arange(N))[np.random.default_rng(0).random(N) > 0.1]
    fitted = ls.Polynomial("x1^2 + x2").fit(series)
    np.testing.assert_allclose(fitted.to_frame().iloc[:, 0], [1, -1.4, 0.3])


def test_ten_years_of_holidays_are_no_gaps_but_a_month_away_is():
    index = undeclared(dates(TRADING, count=2500))
    assert spots(index) == list(range(2500))
    assert np.count_nonzero(np.diff(spots(index.delete(range(900, 920)))) > 1) == 1


def test_a_few_missing_days_of_a_seven_day_week_are_gaps():
    kept = np.delete(np.arange(60), [0 + 7, 1 + 7, 30])
    assert spots(dates("D")[kept]) == kept.tolist()


def test_nights_are_gaps_where_no_day_is_off():
    index = dates("h", "2001-03-10 08:00")
    kept = np.flatnonzero((index.hour >= 8) & (index.hour < 18))
    assert spots(index[kept]) == kept.tolist()


EVENTS = {
    "steady heartbeats": lambda rng: rng.normal(0.8, 0.04, N),
    "heartbeats with a late one": lambda rng: np.where(
        np.arange(N) == 9, 1.3, rng.normal(0.8, 0.04, N)
    ),
    "heartbeats that follow the breath": lambda rng: 0.8 + 0.2 * np.sin(np.arange(N)),
    "heartbeats, in samples": lambda rng: rng.normal(290, 50, N).astype(int),
    "Poisson": lambda rng: rng.exponential(1, N),
    "drips": lambda rng: rng.uniform(1, 3, N),
}


@pytest.mark.parametrize("name", EVENTS)
def test_events_are_consecutive_up_to_a_long_pause(name):
    for seed in range(10):
        intervals = EVENTS[name](np.random.default_rng(seed))
        assert spots(intervals.cumsum()) == list(range(N))
        intervals[200] = 40 * intervals.max()
        assert np.flatnonzero(np.diff(spots(intervals.cumsum())) > 1).tolist() == [199]


@pytest.mark.parametrize(
    "index",
    [
        np.random.default_rng(0).permutation(3 * N)[:N],
        np.arange(3 * N)[1::3],  # one of three interleaved trials
        np.r_[0:200, 0:200],
        np.arange(N) // 12 + 1950,
        np.arange(N)[::-1],  # what x[::-1] leaves
        [f"case {k}" for k in range(N)],
    ],
)
def test_labels_that_gain_no_gaps(index):
    assert as_recording(pd.Series(np.arange(N), index)).values.tolist() == list(range(N))


@pytest.mark.parametrize("index", [range(2000, 1940, -1), dates("D", count=60)[::-1]])
def test_time_that_runs_backwards_is_refused(index):
    with pytest.raises(ValueError, match="sort_index"):
        ls.AR(1).fit(pd.Series(np.sin(np.arange(60)), index))


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ([1990, 1995, 2005, 2010], [2015, 2020]),
        ([0.0, 0.25, 0.75, 1.0], [1.25, 1.5]),
        (pd.to_timedelta([0, 2, 6, 8], "s"), pd.to_timedelta([10, 12], "s")),
        (
            pd.period_range("2000Q1", "2001Q4", freq="Q").delete(2),
            pd.PeriodIndex(["2002Q1", "2002Q2"], freq="Q"),
        ),
        (
            pd.to_datetime([f"2020-{m}-{d}" for m in (1, 2, 3) for d in (1, 11, 21)]),
            pd.to_datetime(["2020-04-01", "2020-04-11"]),
        ),
    ],
)
def test_labels_continue_past_their_holes(index, expected):
    assert following(pd.Index(index), 2).tolist() == list(expected)


def test_a_very_long_pause_takes_no_memory_and_spoils_no_short_hole():
    index = pd.Index(np.r_[0:50, 57:100, 10**15 : 10**15 + 50])
    found, breaks = time_line(index, len(index))
    assert (found.tolist(), breaks.tolist()) == (
        [*range(50), *range(57, 100), *range(101, 151)],
        [101],
    )


def test_a_lag_steps_over_a_hole_but_not_over_a_break():
    def rows(index):
        return ls.Polynomial("x60").fit(pd.Series(np.sin(np.arange(N) ** 2), index)).rows

    events = np.random.default_rng(0).uniform(1, 3, N).cumsum()
    assert rows(np.r_[0:200, 210:410]) == N - 60 - 10
    assert rows(np.r_[0:200, 10**9 : 10**9 + 200]) == N - 120
    assert rows(events + 30 * (np.arange(N) >= 200)) == N - 120


@pytest.mark.parametrize(
    "arrange", [lambda x: x, lambda x: x.sort_index(level=1), lambda x: x.swaplevel()]
)
def test_a_multiindex_holds_trials(arrange):
    rng = np.random.default_rng(0)
    trials = {k: pd.Series(rng.standard_normal(30), dates("D", count=30)) for k in "abc"}
    trials["b"] = trials["b"].iloc[np.r_[0:9, 10:30]]
    x, listed = arrange(pd.concat(trials)), [*trials.values()]
    model = ls.AR(2).fit(x)
    assert (model.rows, str(model)) == (3 * 28 - 3, str(ls.AR(2).fit(listed)))
    expected = arrange(pd.concat(trials) * 0 + np.concatenate(model.predict(listed)))
    np.testing.assert_allclose(model.predict(x), expected)
    for driver in x.to_numpy(), x.sample(frac=1, random_state=0):
        recording = as_recording(x, {"z": driver})
        np.testing.assert_array_equal(recording.channel("z"), recording.values)


def test_a_year_and_a_month_are_one_series():
    index = dates("MS", count=40).delete(20)
    x = pd.Series(range(39), index).groupby([index.year, index.month]).mean()
    assert np.flatnonzero(np.isnan(as_recording(x).values)).tolist() == [20]


def test_a_driver_is_matched_by_date_however_that_is_spelled():
    x = pd.Series(np.arange(20.0), dates("D", count=20))
    recording = as_recording(x.set_axis(x.index.strftime("%d %b %Y")), {"z": x[5:]})
    np.testing.assert_array_equal(recording.channel("z")[4:7], [np.nan, 5, 6])
    assert recording.before(7).indexes[0].tolist() == x.index[:7].tolist()


def test_xarray_keeps_its_times():
    xr = pytest.importorskip("xarray")
    kept = np.delete(np.arange(20), 7)
    x = xr.DataArray(kept, {"time": dates("D")[kept]}, "time", name="rain")
    for exog in x[2:], x[2:].to_dataset():
        recording = as_recording(x, exog)
        assert np.flatnonzero(np.isnan(recording.channel("rain"))).tolist() == [0, 1, 7]


def test_polars_keeps_its_names():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"rain": [1.0, 2, None], "sun": [3, 1, 2]})
    assert [*as_recording(frame["sun"], frame).drivers] == ["rain", "sun"]


@pytest.mark.parametrize("share", [0.03, 0.05, 0.1])
def test_years_of_working_days_show_that_random_holes_are_no_holidays(share):
    for seed in range(10):
        kept = np.flatnonzero(np.random.default_rng(seed).random(1500) > share)
        assert spots(dates("B", count=1500)[kept]) == (kept - kept[0]).tolist()


def test_holes_among_holidays_are_gaps():
    kept = np.flatnonzero(np.random.default_rng(0).random(2500) > 0.03)
    found = np.diff(spots(dates(TRADING, count=2500)[kept]))
    assert (found[np.diff(kept) == 1] == 1).all()
    assert np.mean(found[np.diff(kept) > 1] > 1) > 0.9


def test_lunar_feasts_are_holidays():
    firsts = (354.367 * np.arange(10)[:, None] + [20, 95, 170, 240, 300]).ravel().round()
    feasts = pd.Timestamp("2001-03-10") + pd.to_timedelta(np.r_[firsts, firsts + 1], "D")
    index = dates("B", count=2400).difference(feasts)
    assert spots(index) == list(range(len(index)))


def test_a_missing_hour_beside_a_holiday_is_still_a_gap():
    index = dates(pd.offsets.CustomBusinessHour(calendar=USFederalHolidayCalendar()), count=1200)
    kept = np.flatnonzero(index != "2001-07-05 09:00")
    assert spots(index[kept]) == kept.tolist() != list(range(len(kept)))


@pytest.mark.parametrize("kind", ["intervals", "levels", "arrow"])
def test_other_containers_of_dates(kind):
    days, kept = dates("D"), np.delete(np.arange(N), [7, 90])
    if kind == "arrow":
        pytest.importorskip("pyarrow")
    index = {
        "intervals": lambda: pd.interval_range(days[0], periods=N),
        "levels": lambda: pd.MultiIndex.from_arrays([days.year, days.month, days.day]),
        "arrow": lambda: pd.Index(days.date, dtype="date32[pyarrow]"),
    }[kind]()
    values = as_recording(pd.Series(kept, index[kept])).values
    assert np.flatnonzero(np.isnan(values)).tolist() == [7, 90]


def test_no_lag_crosses_a_break_that_has_no_gap_beside_it():
    recording = replace(as_recording(np.arange(9.0)), breaks=[4])
    assert recording.times(parse_lags(2)).tolist() == [2, 3, 6, 7, 8]


def test_a_driver_with_no_values_is_blamed():
    with pytest.raises(ValueError, match="'u' has no value at any"):
        ls.Polynomial("x1 + u[1]").fit(np.sin(np.arange(N)), exog={"u": np.full(N, np.nan)})


@pytest.mark.parametrize("kind", ["late stamps", "rounded floats"])
def test_a_driver_on_another_clock_is_matched_to_its_own_step(kind):
    ours, theirs = np.arange(N) * 0.1, np.arange(N) / 10
    if kind == "late stamps":
        ours, theirs = dates("min") + late(np.random.default_rng(0), 15), dates("min")
    x = pd.Series(np.arange(N), ours)
    found = as_recording(x, {"u": x.set_axis(theirs).drop(theirs[7])}).channel("u")
    np.testing.assert_array_equal(found, x.mask(x == 7))


def test_a_month_end_is_not_matched_to_the_next_month():
    x = pd.Series(np.arange(N), dates("MS"))
    with pytest.raises(ValueError, match="share no label"):
        as_recording(x, {"u": x.set_axis(dates("ME"))})


@pytest.mark.parametrize(("lags", "period"), [([2, 4], 2), ([1, 12], 12)])
def test_a_row_needs_only_the_values_that_it_reads(lags, period):
    x = np.where(np.arange(N) % period == 1, np.nan, np.random.default_rng(0).standard_normal(N))
    rows = sum(not np.isnan(x[[t, t - lags[0], t - lags[1]]]).any() for t in range(lags[1], N))
    assert ls.AR(lags).fit(x).rows == rows > N / 3
