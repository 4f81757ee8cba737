"""One made-up series with three holes, laid out as agencies and instruments publish theirs."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

import lagspace as ls
from lagspace.series.calendar import places

KEPT = np.delete(np.arange(70), [9, 10, 41])
VALUES = (20 + 5 * np.random.default_rng(0).standard_normal(70)).round(2)[KEPT]


def text(freq, top, row, bottom="", start="2019-12-30"):
    dates = pd.date_range(start, periods=70, freq=freq)[KEPT]
    rows = [
        date.strftime(row).format(v=v, k=k, n=n, z=n * n % 7, d=date, c=str(v).replace(".", ","))
        for n, (k, date, v) in enumerate(zip(KEPT, dates, VALUES, strict=True))
    ]
    return top + "\n".join(rows) + "\n" + bottom


@pytest.fixture
def read(tmp_path):
    def read(content, *arguments, **options):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return ls.read(tmp_path / "data", *arguments, **options)

    return read


# The step, the lines above, a row, and the column to ask for.
LAYOUTS = {
    "buoy": ("h", "#YY  MM DD hh mm WVHT\n#yr  mo dy hr mn    m\n", "%Y %m %d %H 50 {v}", "wvht"),
    "two-digit years": ("h", "YY MM DD hh WD WVHT\n", "%y %m %d %H {z} {v}", "WVHT"),
    "stream gauge": (
        "15min",
        "# 2020\n#\nagency\tsite\tdatetime\ttz_cd\t00060\tcd\n5s\t15s\t20d\t6s\t14n\t10s\n",
        "USGS\t0164\t%Y-%m-%d %H:%M\tEST\t{v}\tP",
        "00060",
    ),
    "logger": (
        "10min",
        '"TOA5","Hut","CR1000","12"\n"TIMESTAMP","RECORD","Air"\n"TS","RN","C"\n"","","Avg"\n',
        '"%Y-%m-%d %H:%M:%S",{n},{v}',
        None,
    ),
    "array logger": ("90min", "", "101,%Y,{d.day_of_year},{d.hour}%M,{v}", 5),
    "weather service": ("h", "ID;MESS_DATUM;QN;TT;eor\n", "  44;%Y%m%d%H;   3;  {v};eor", "TT"),
    "hour and minute packed": ("30min", "START,END,NEE\n", "%Y%m%d%H%M,%Y%m%d%H%M,{v}", None),
    "packed day, then hour": ("h", "# STN,YYYYMMDD,H,T\n\n", " 26,%Y%m%d,{d.hour},{v}", "T"),
    "block of settings": (
        "D",
        "-BEGIN HEADER-\nDates: 12/30/2019 on\nLatitude 40.5\n-END HEADER-\nYEAR,MO,DY,T\n",
        "%Y,%m,%d,{v}",
        None,
    ),
    "a table above": (
        "h",
        "lat,lon\n52.5,13.4\n\ntime,temperature (°C)\n",
        "%Y-%m-%dT%H:%M,{v}",
        "temperature",
    ),
    "a like table above": ("D", "lat,lon\n52.5,13.4\nt,x\n", "{k},{v}", None),
    "station line": ("h", '7246,"DENVER",CO,-7.0\nDate,Time,T\n', "%m/%d/%Y,%H:%M,{v}", None),
    "foreign parts": ("D", "päivä;kk;vuosi;lämpö\n", "%d;%m;%Y;{c}", None),
    "unnamed parts": ("h", "", "%Y %m %d %H {v}", None),
    "unnamed day of year": ("D", "", "%Y %j {v}", None),
    "month first, unnamed": ("D", "", " %m  %d  %Y  {v}", None),
    "quarters": ("QS", "Year,Qtr,gdp\n", "%Y,{d.quarter},{v}", None),
    "spelled quarters": ("QS", '"Title","GDP"\n"CDID","ABMI"\n', '"%Y Q{d.quarter}","{v}"', None),
    "weeks": ("7D", "YEAR,WEEK,ili\n", "%G,%V,{v}", None),
    "month names": ("MS", "Year,Month,n\n", "%Y,%B,{v}", None),
    "year and month packed": ("MS", "Units: C\nDate,Value\n", "%Y%m,{v}", None),
    "decimal years": ("YS", "% Year, Anomaly, Unc.\n\n", "  %Y.5   {v}   0.{z}", "anomaly"),
    "remarks": ("MS", "Town\n yyyy  mm   tmax\n            degC\n", " %Y  %m  {v:5}", "tmax"),
    "twelve-hour clock": ("h", "", "%m/%d/%Y %I:%M:%S %p {v}", None),
    "period codes": ("MS", "Series,Year,Period,Value\n", "LNS14,%Y,M%m,{v}", None),
    "packed weeks": ("7D", "yearweek,x\n", "%G%V,{v}", None),
    "packed quarters": ("QS", "obs,x\n", "%Y.{d.quarter},{v}", None),
    "packed short days": ("D", "date,x\n", "%y%m%d,{v}", None),
    "packed clock": ("10s", "time,x\n", "%H%M%S,{v}", None),
    "packed day and clock": ("min", "", "%Y%m%d %H%M%S;{v}", None),
    "minutes and seconds": ("min", "time,x\n", "%M:%S.0,{v}", None),
    "long dates": ("D", "day,x\n", '"%A, %B %d, %Y",{v}', None),
    "clock beside the parts": ("h", "y,m,d,at,x\n", "%Y,%m,%d,%H:%M,{v}", None),
    "compact ISO": ("h", "stamp,x\n", "%Y%m%dT%H:%M:%S,{v}", None),
    "clock alone": ("25min", "Zeit;x\n", "%H:%M:%S;{c}", None),
    "durations": ("h", "t,x\n", "0 days {k:02}:00:00,{v}", None),
    "oscilloscope": ("s", "Model,TDS\nInterval,1e-6\n\nTIME,CH1\n", "{k}e-6,{v}", None),
    "increments": ("s", "X,CH1,Start,Increment,\nSequence,Volt,-6e-3,1e-5\n", "{k},{v},", "CH1"),
    "epoch seconds": ("min", "ts,x\n", "{d.value:.0f},{v}", None),
    "spreadsheet days": ("D", "Date,x\n", "438{k:02},{v}", None),
    "row numbers, then time": ("s", "n,secs,x\n", "{n},{k}.5,{v}", None),
    "start and end": ("D", "asof,date,x\n", "2024-05-01,%Y-%m-%d,{v}", None),
    "quotes": ("B", "Price,Close\nTicker,ABC\nDate,\n", "{k},{v}", "close"),
    "bars and a rule": ("D", "date | x\n-----+---\n", "%Y-%m-%d | {v}", None),
    "months in capitals": ("D", "date,x\n", "%d-%b-%Y %H:%M,{v}", None),
    "year, then a month in capitals": ("MS", "when,x\n", "%Y %b,{v}", None),
    "day of year and hour": ("h", "doy,hour,x\n", "%j,%H,{v}", "x"),
    "month and day, past a leap day": ("D", "month,day,x\n", "%m,%d,{v}", "x"),
    "hour and minute": ("25min", "hour,min,x\n", "%H,%M,{v}", "x"),
    "seconds packed": ("25min", "<DATE>,<TIME>,<CLOSE>\n", "%Y%m%d,%H%M%S,{v}", None),
    "packed short hours": ("h", "when,x\n", "%y%m%d%H,{v}", None),
    "from and to": ("h", "when,x\n", "%d.%m.%Y %H:00 - %d.%m.%Y %H:59,{v}", None),
    "ctime": ("h", "when,x\n", "%a %b %d %H:%M:%S %Y,{v}", None),
    "dashes throughout": ("25min", "when,x\n", "%Y-%m-%d-%H-%M,{v}", None),
    "dotted clock": ("h", "Date;Time;x\n", "%d/%m/%Y;%H.%M.%S;{c}", None),
    "hours alone": ("h", "when,x\n", "%m/%d/%Y %I %p,{v}", None),
    "SAS": ("h", "when,x\n", "%d%b%Y:%H:%M:%S,{v}", None),
    "Stata": ("QS", "when,x\n", "%Yq{d.quarter},{v}", None),
    "colon quarters": ("QS", "when,x\n", "%Y:{d.quarter},{v}", None),
    "colon months": ("MS", "when,x\n", "%Y:%m,{v}", None),
    "Japanese": ("h", "when,x\n", "%Y年%m月%d日%H:%M,{v}", None),
    "zone in brackets": ("h", "when,x\n", "%Y-%m-%dT%H:%M:%S+01:00[Europe/Paris],{v}", None),
    "single quotes": ("s", "'Elapsed time','II'\n'm:ss','mV'\n", "'%M:%S.000',{v}", "II"),
    "spreadsheet's hint": ("D", "sep=;\nDatum;Wert\n", "%d.%m.%y;{c}", None),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_values_in_their_places(read, name):
    freq, top, row, column = LAYOUTS[name]
    content = text(freq, top, row)
    series = read(content.upper() if "capitals" in name else content, column)
    assert series.tolist() == VALUES.tolist()
    assert places(series.index, len(series)).tolist() == KEPT.tolist()


PLAIN = text("D", "date,x,z\n", "%Y-%m-%d,{v},{z}")


def zipped(data):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("x.csv", data)
    return content.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_text(read, pack):
    pd.testing.assert_series_equal(read(pack(PLAIN.encode()), "x"), read(PLAIN, "x"))
    with pytest.raises(ValueError, match="not a readable"):
        read(pack(PLAIN.encode())[:-30])


def test_parquet(read):
    pytest.importorskip("pyarrow")
    frame = read(PLAIN, ["x", "z"])
    pd.testing.assert_frame_equal(read(frame.to_parquet(), ["x", "z"]), frame)


def test_a_list_of_columns_is_a_frame_and_trials_are_a_list(read):
    assert read(PLAIN, ["Z", 2]).columns.tolist() == ["z", "x"]
    long = "date,site,x\n" + "".join(f"2020-01-0{d},{s},{d * d}\n" for d in (1, 2, 4) for s in "ab")
    assert [trial.index.day.tolist() for trial in read(long, trial="site")] == [[1, 2, 4]] * 2


def test_options_settle_what_cannot_be_found(read):
    odd = text("D", "date,x\n", "%Y_%j,{v}")
    with pytest.raises(ValueError, match=r"(?s)Line 2.*--date-format.*keyword"):
        read(odd)
    assert read(odd, date_format="%Y_%j").index[2] == pd.Timestamp("2020-01-01")
    assert read(odd, "x", time="none").index.tolist() == list(range(67))
    apart = text("h", "a,b,x\n", "%d%m%y,%Hh,{v}", start="2020-01-12")
    assert read(apart, time=["a", "b"], date_format="%d%m%y %Hh").index[3].hour == 3
    assert read("a,b,x\n1,10,5\n2,20,3\n3,40,4\n", "x", time="b").index.tolist() == [10, 20, 40]
    assert read("400;500\n7;2\n3;9\n4;4\n", "500", header=1).tolist() == [2, 9, 4]


@pytest.mark.parametrize(
    "form", ["%d.%m.%Y %H:%M %z", "%Y-%m-%d %H:%M %Z", "%F %R,%Z", "%FT%T%z", "%F,%R,%Z"]
)
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Sydney"])
def test_the_clocks_change(read, form, zone):
    dates = pd.date_range("2021-09-25", "2021-11-12", freq="h", tz=zone)
    series = read("\n".join(f"{date:{form}},{k * k % 7}" for k, date in enumerate(dates)))
    assert set(series.index.diff()[1:]) == {pd.Timedelta(1, "h")}
    assert len(series) == len(dates)


def test_hour_24_is_the_next_midnight(read):
    for row in "2021-03-{:02},{:02}:00,{}", "202103{:02},{},{}", "{:02}.03.2021 {}:00,{}":
        rows = [row.format(d, h, h * h % 7) for d in (1, 2) for h in range(1, 25)]
        expected = pd.date_range("2021-03-01 01:00", periods=48, freq="h")
        assert read("\n".join(rows)).index.tolist() == expected.tolist()


def test_rows_that_only_count_within_a_year_gain_no_gaps(read):
    rows = [f"{2000 + k // 36},{k % 36 + 1},{k * k % 7}.5" for k in range(200)]
    assert read("\n".join(["year,dekad,x", *rows]), "x").index.tolist() == list(range(200))


def test_numbered_sites_are_not_taken_for_hours_or_months(read):
    rows = [(k // 3 + 1, k % 3 + 1, k * k % 7) for k in range(60)]
    with pytest.raises(ValueError, match=r"repeated.*--trial"):
        read("day,site,x\n" + "".join("2020-01-{:02},{},{}\n".format(*row) for row in rows), "x")
    yearly = "year,site,x\n" + "".join("20{:02},{},{}\n".format(*row) for row in rows)
    assert read(yearly, "x").attrs["time"] == []


def test_bad_cells_at_the_top_are_rows_and_not_titles(read):
    assert read("a,b\n---,1.5\n---,2.5\n3,4.5\n1,0.5\n7,3.5\n", "b").tolist()[:2] == [1.5, 2.5]
    assert len(read('t,site,x\n1,"Elm\nFord",5\n2,b,3\n3,b,9\n4,b,1\n', "x")) == 4
    assert len(read("t,x\n1,5.5\n   \n2,3.5\n3,9.5\n")) == 3


@pytest.mark.filterwarnings("error")
def test_a_mark_late_in_a_long_file_leaves_the_numbers_before_it_alone(read):
    series = read("a;b\n" + "1,5;2\n2,125;3\n" * 150_000 + "---;4\n7,5;5\n", "a", missing="---")
    assert series.value_counts().to_dict() == {1.5: 150_000, 2.125: 150_000, 7.5: 1}


def test_cells_that_only_some_rows_have(read):
    rows = text("MS", "yyyy mm rain\n", "%Y %m {v}").splitlines()
    for more, separator in (" Provisional", " "), ("\t", "\t"):
        ragged = "\n".join(rows[:40] + [row + more for row in rows[40:]])
        assert read(ragged.replace(" ", separator)).tolist() == VALUES.tolist()
    short = text("s", "Channels\t2\t\t\nX_Value\tforce\tz\tComment\n", "\t{v}\t{z}")
    assert read(short, "force").tolist() == VALUES.tolist()


def test_a_channel_headed_by_a_number_is_not_the_column_of_that_number(read):
    scope = text("s", "x-axis,1,2\nsecond,Volt,Volt\n", "{k}E-6,{v},{z}")
    assert read(scope, 1).tolist() == VALUES.tolist()


@pytest.mark.parametrize("top", ["", "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Ann\n"])
def test_months_across_with_the_year_at_the_end(read, top):
    rows = [" ".join(map(str, [1990 + k, *range(12 * k, 12 * k + 12), 77])) for k in range(5)]
    assert read(top + "\n".join(rows)).tolist() == list(range(60))


@pytest.mark.parametrize("label", ["{}", "{}-01-31"])
def test_time_across_the_columns_is_named(read, label):
    top = ",".join(["Country", *map(label.format, range(1960, 1990))])
    rows = [",".join([f"Land {k}", *map(str, VALUES[k : k + 30])]) for k in range(20)]
    with pytest.raises(ValueError, match="across the columns"):
        read("\n".join([top, *rows]), 5)


def test_a_workbook_keeps_its_numbers_and_its_errors(read):
    def book(cells):
        content = io.BytesIO()
        pd.DataFrame({"t": range(len(cells)), "x": cells}).to_excel(content, index=False)
        return content.getvalue()

    assert read(book([1.5, 2.125, "3,5"]), decimal=",").tolist() == [1.5, 2.125, 3.5]
    with pytest.raises(ValueError, match="Line 3: '#DIV/0!'"):
        read(book([1.5, "#DIV/0!", 3.5]))


@pytest.mark.parametrize("minutes", [30, 15])
def test_numbered_periods_of_the_day(read, minutes):
    dates = pd.date_range("2021-03-13", periods=300, freq=f"{minutes}min").delete(70)
    rows = [f"{d:%F},{(60 * d.hour + d.minute) // minutes + 1},{d.hour % 7}" for d in dates]
    assert read("\n".join(["day,settlement_period,x", *rows])).index.tolist() == dates.tolist()


def test_a_year_written_once_holds_until_the_next(read):
    rows = [f"{2000 + k // 12 if k % 12 == 0 else ''},{k % 12 + 1},{k * k % 7}" for k in range(40)]
    found = read("\n".join(["year,month,x", *rows]), "x").index
    assert found.tolist() == pd.date_range("2000", periods=40, freq="MS").tolist()


def test_a_water_year_that_is_not_over(read):
    rows = [f"{1990 + k}" + "".join(f"{12 * k + m:4}" for m in range(12)) for k in range(5)]
    top = "Year Oct Nov Dec Jan Feb Mar Apr May Jun Jul Aug Sep\n"
    series = read(top + "\n".join(rows)[:-8]).dropna()
    assert (series.tolist(), series["1990-01-01"]) == (list(range(58)), 3)


def test_months_and_weekdays_in_no_order_are_no_time(read):
    rows = np.random.default_rng(0).integers(1, [13, 8, 99], (200, 3))
    content = "month,day,x\n" + "\n".join(",".join(map(str, row)) for row in rows)
    assert read(content, "x").to_dict() == dict(enumerate(rows[:, 2]))
