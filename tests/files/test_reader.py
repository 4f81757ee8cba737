import io

import numpy as np
import pandas as pd
import pytest

from lagspace.cli.arguments import build_parser
from lagspace.cli.reading import Data
from lagspace.series.calendar import places

VALUES = [1.5, -2.25, 30.0, 4.125, 0.5, 1234.5, 7.75, 8.0, 2.5, 3.5, 6.25, 9.5, 1.25, 5.5]
DATES = pd.date_range("2020-01-06", periods=len(VALUES))


def lines(form, header=None, dates="%Y-%m-%d"):
    rows = [
        form.format(v=v, d=d.strftime(dates), k=k)
        for k, (d, v) in enumerate(zip(DATES, VALUES, strict=True))
    ]
    return "\n".join([header, *rows] if header else rows) + "\n"


CLEAN = lines("{d},{v}", "date,flow")


@pytest.fixture
def load(tmp_path):
    def load(content, *arguments):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Data(build_parser().parse_args(["order", str(path), *arguments]))

    return load


def saved(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


SAME = {
    "clean": CLEAN,
    "no header": lines("{d},{v}"),
    "one column": lines("{v}", "flow"),
    "bare": lines("{v}"),
    "tabs": lines("{d}\t{v}", "date\tflow"),
    "aligned": lines("  {k:3} {v:10}", "  n   flow"),
    "aligned with clock times": lines("{d}  {v:9}", "date                 flow", "%Y-%m-%d %H:%M"),
    "decimal commas": german(lines("{d};{v}", "date;flow")),
    "one column of decimal commas": german(lines("{v}", "flow")),
    "quoted decimal commas": lines('{k},"{v}"', "n,flow").replace(".", ","),
    "thousands": lines('{d},"{v:,}"', "date,flow"),
    "german thousands": german(lines("{d};{v:,}", "date;flow")),
    "title and footer": "River flow, 2020\n\n" + CLEAN + "\nSource: gauge 12\n",
    "comments": "# made in 2020\n"
    + CLEAN.replace("\n2020-01-09", "\n# checked, 3 times\n2020-01-09"),
    "totals": CLEAN + "Total,1312\nMean,93.7\n",
    "totals under names": lines("a{k},{v}", "name,x") + "Total,1312\n",
    "every row a mean": lines("mean,{v}", "kind,x"),
    "units": CLEAN.replace("flow\n", "flow\n,m3/s\n"),
    "savetxt": lines("{k:.18e} {v:.18e}", "# t flow"),
    "pandas index": lines("{k},{d},{v}", ",date,flow"),
    "R row names": lines('"{k}" {v}', '"flow"'),
    "windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "utf-16": lines("{d}\t{v}", "date\tflow").encode("utf-16"),
    "windows-1252": CLEAN.replace("flow", "débit °C").encode("cp1252"),
    "empty rows and columns": lines("{d},{v},,", "date,flow,,") + ",,,\n,,,\n",
    "blank line": CLEAN.replace("\n2020-01-09", "\n\n2020-01-09"),
    "newest first": "\n".join(["date,flow", *CLEAN.splitlines()[:0:-1]]),
    "day first": lines("{d},{v}", "date,flow", "%d/%m/%Y"),
    "month first": lines("{d},{v}", "date,flow", "%m/%d/%y"),
    "dotted dates": lines("{d};{v}", "Datum;flow", "%d.%m.%Y"),
    "month names": lines('"{d}",{v}', "when,flow", "%b %d, %Y"),
    "packed dates": lines("{d},{v}", "date,flow", "%Y%m%d"),
    "date in three columns": lines("{d},{v}", "Year,Month,Day,flow", "%Y,%m,%d"),
    "instrument preamble": "Rate,100\nGain,2\n\n" + CLEAN,
    "comma after each row": lines("{d},{v},", "date,flow"),
    "numbers for names": lines("{k},{v}", "Time (s),1"),
    "index before the dates": "\n".join(
        [",date,flow", *(f"{k},{row}" for k, row in enumerate(CLEAN.splitlines()[:0:-1]))]
    ),
    "a value named like a time": lines("{d},{v}", "date,T"),
    "npy": saved(lambda to: np.save(to, VALUES)),
    "xlsx": saved(pd.DataFrame({"flow": VALUES}, DATES.rename("date")).to_excel),
}


@pytest.mark.parametrize("name", SAME)
def test_each_way_of_saving_gives_the_same_series(load, name):
    data = load(SAME[name])
    assert data.column(0).tolist() == VALUES
    assert data.summary()["gaps"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("4.125", "4.1x"), r"Line 5: '4.1x' in flow is not a number"),
        ("# a\n# b\n" + CLEAN.replace("4.125", "#DIV/0!"), "Line 7"),
        (lines("{v}", "flow").replace("1.5", "inf", 1), "Line 2: 'inf'"),
        (lines("{v}", "flow").replace("1.5", "about 1.5", 1), "Line 2: 'about"),
        (lines("{v}", "flow") + "oops\n", "Line 16: 'oops'"),
        (CLEAN.replace("4.125", "4,125"), "line 5"),
        (CLEAN.replace("5.5", "5,5"), "line 15"),
        (CLEAN.replace("1234.5", "-999"), "--missing=-999"),
        (CLEAN.replace("01-09", "01-08"), "Line 5: the time 2020-01-08.* is repeated"),
        (lines("{k},{v},{v}", "t,a,b"), r"--column: 2 \('a'\), 3 \('b'\)"),
        (lines("{k} {v} 2").replace("4.125", ""), "Line 4 has a cell missing"),
        ("0,346\n1,5\n0,25\n3,1\n", "--separator , or --decimal ,"),
        ('t,n\n1,"1,250"\n2,"3,500"\n3,"2,125"\n', "decimals or for thousands"),
        ("date,x\n01/02/2020,1\n03/04/2020,5\n05/09/2020,2\n", "--dates dmy"),
        ("t,x\n1,5\n2,3\n3,9\n1,4\n2,8\n", "Line 5: time goes back.*--trial"),
        (lines("{d},{v},{v}", "date,HR,T"), "Choose the series"),
        (CLEAN.replace("5.5", "5.5,provisional"), "line 15"),
        (CLEAN.replace("1.5", "1.5,provisional", 1), "Line 2 has 3 cells"),
        (lines("{v}", "flow") + "12.5 mV\n", "Line 16: '12.5 mV'"),
        ("t\tx\n1\t1.019\n2\t980\n3\t1.096\n", "decimals or for thousands"),
        (saved(lambda to: np.save(to, np.float32([*VALUES[6:], -99.99]))), "--missing=-99.99"),
        ("", "no numbers"),
        (bytes(range(256)), "not text"),
        (b"PK\x03\x04broken", "not a readable xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_named(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_a_blank_line_in_one_column_is_a_gap(load):
    np.testing.assert_array_equal(load("x\n1\n5\n\n2\n9\n").column(0), [1, 5, np.nan, 2, 9])


def test_a_missing_year_is_a_gap(load):
    series = load("year,x\n1990,1\n1991,5\n1992,3\n1994,2\n1995,9\n").column(0)
    assert series.index.tolist() == [1990, 1991, 1992, 1994, 1995]
    assert places(series.index, 5).tolist() == [0, 1, 2, 4, 5]


def test_a_padded_sentinel(load):
    rows = [
        f"1818;01;{d:02};1818.{d:03};{v:4}; -1.0;   0;1" for d, v in enumerate([5, -1, 65, 7], 1)
    ]
    series = load("\n".join(rows), "--column=5", "--missing=-1").column(0)
    np.testing.assert_array_equal(series, [5, np.nan, 65, 7])
    assert series.index[-1] == pd.Timestamp("1818-01-04")


def test_a_header_in_comments_over_aligned_columns(load):
    rows = [
        f"1958  {month:2}   {300 + month**2 % 7:.2f}   {month % 5 * 2:5}" for month in range(1, 13)
    ]
    content = "\n".join(["# Some notes, 2018", "#", "#          average   #days", *rows])
    assert load(content, "--column", "AVERAGE").column(0).tolist()[:3] == [301, 304, 302]


def test_a_year_by_month_table(load):
    rows = [
        " ".join(map(str, [year, *range(k, k + 12)])) for k, year in enumerate((1950, 1951, 1952))
    ]
    series = load("\n".join([" 1950 1952", *rows, " -99.99", " An index"])).column(0)
    assert (len(series), series["1951-02-01"]) == (36, 2)


def test_trials(load):
    data = load("t,x,run\n1,5,a\n2,3,a\n3,9,a\n1,4,b\n2,8,b\n", "--trial", "run")
    assert [trial.tolist() for trial in data.column(0)] == [[5, 3, 9], [4, 8]]


@pytest.mark.parametrize(
    ("start", "freq", "form"),
    [
        ("2010-01-01", "MS", "%b-%y"),
        ("1960-01-01", "YS", "%d-%b-%y"),
        ("2021-01-01", "D", "%y-%m-%d"),
        ("2021-05-01", "D", "%d %b %Y"),
        ("2021-01-01", "MS", "%YM%m"),
        ("2021-01-04", "7D", "%G-W%V"),
        ("2021-01-20", "h", "%m/%d/%Y %I:%M %p"),
        ("2021-01-01", "h", "%Y%m%d%H"),
        ("2021-03-01", "B", "%Y-%m-%d 00:00:00+01:00"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_spellings_of_dates(load, start, freq, form, step):
    dates = pd.date_range(start, periods=40, freq=freq)
    rows = [f"{date.strftime(form)},{k * k % 7}" for k, date in enumerate(dates)]
    data = load("\n".join(["date,x", *rows[::step]]))
    assert data.column(0).to_dict() == {date: k * k % 7 for k, date in enumerate(dates)}
    assert data.summary()["gaps"] == 0


@pytest.mark.parametrize(
    ("start", "freq", "form"), [("2021", "MS", "%Y.%m"), ("8:00", "10min", "%H%M")]
)
def test_a_code_that_rolls_over_has_no_gaps(load, start, freq, form):
    codes = pd.date_range(start, periods=40, freq=freq).strftime(form)
    rows = [f"{code},{k * k % 7}" for k, code in enumerate(codes)]
    assert load("\n".join(["time,x", *rows])).summary()["gaps"] == 0
