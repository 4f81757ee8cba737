import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import lagspace as ls
from lagspace.runtime import workers as scheduling
from tests import processes

X = processes.planted(600, 0)
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


def everything(workers):
    options = {"rng": 7, "workers": workers}
    check = ls.check(X, ls.AR(2), n_resamples=199, **options)
    paper = ls.Forecaster(20, method="paper", n_paths=3, mu=0.5)
    return [
        ls.significance(X, ls.AR(2), "xi1", n_resamples=200, **options)[
            "xi1"
        ].null_distribution.tolist(),
        check.mean.pvalues,
        check.dependence.pvalues,
        ls.bds(X, n_resamples=199, **options).pvalue,
        ls.select_order(X, 3, **options).cv,
        ls.optimize_space(X, 2, n_directions=1, **options).coefficients.tolist(),
        ls.backtest(X, paper, **options).rmse,
        ls.backtest(X, ls.Forecaster(8), **options).rmse,
    ]


@pytest.fixture(scope="module")
def expected():
    return everything(1)


@pytest.mark.parametrize("threads", [2, 4])
def test_threads_change_nothing(expected, threads):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    assert everything(threads) == expected
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_a_process_pool_changes_nothing(expected):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert everything(pool.map) == expected


@pytest.mark.usefixtures("instruction_set")
def test_arrays_may_arrive_at_any_address():
    def shifted(function, tasks):
        buffers = []
        message = pickle.dumps((function, tasks), 5, buffer_callback=buffers.append)
        odd = [memoryview(bytearray(b" " + each.raw()))[1:] for each in buffers]
        return map(*pickle.loads(message, buffers=odd))

    assert everything(shifted) == everything(1)


def die_once(marker, x, fitted):
    if marker and multiprocessing.parent_process() and not marker.exists():
        marker.touch()
        os._exit(1)
    return x[-1]


def test_dask_changes_nothing_even_if_a_worker_is_lost(expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        remote = client.get_executor(pure=False).map
        assert everything(remote) == expected
        lost, alone = (
            ls.significance(
                X, ls.AR(2), {"last": partial(die_once, marker)}, rng=0, workers=workers
            )
            for marker, workers in [(tmp_path / "died", remote), (None, 1)]
        )
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(lost["last"].null_distribution, alone["last"].null_distribution)


def test_a_map_gets_few_jobs_however_many_replicates():
    jobs = []

    def spy(function, tasks):
        jobs.extend(tasks)
        return map(function, tasks)

    ls.significance(X, ls.AR(2), "rho1", n_resamples=5000, workers=spy)
    assert 1 < len(jobs) <= scheduling.REMOTE_JOBS


def test_calls_from_several_threads_at_once(expected):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(everything, [1, 2, 1])) == [expected] * 3


@POSIX
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child(expected):
    ls.check(X, n_resamples=199, workers=2)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(everything, 2).result(120) == expected


@POSIX
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "call",
    [
        "count_pairs(np.random.default_rng(0).normal(size=(10**6, 4)), 1,",
        "check(x[:60_000], n_resamples=10**5,",
        "select_order(x, max_rows=None,",
        "optimize_space(x, ls.Polynomial(lags=4, degree=3), max_rows=None,",
        "backtest(x, ls.Forecaster(2000),",
    ],
)
def test_ctrl_c_is_prompt(call, threads):
    script = (
        "import signal, numpy as np, scipy.optimize, scipy.fft, lagspace as ls\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "x = ls.datasets.henon_sum(100_000, rng=0); ls.check, ls.backtest; print(flush=True)\n"
        f"try: ls.{call} workers={threads})\n"
        "except KeyboardInterrupt: print('stopped', flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        time.sleep(0.7)
        child.send_signal(signal.SIGINT)
        sent = time.monotonic()
        assert child.stdout.readline().strip() == b"stopped"
        assert time.monotonic() - sent < 5  # loose, for a busy machine; each call takes far longer


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_shows_only_on_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr(scheduling, "SECONDS_BEFORE_BAR", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert scheduling.run(abs, [-1, -2, -3], label="Working") == [1, 2, 3]
    assert ("Working" in capsys.readouterr().err) == terminal


@pytest.mark.parametrize(
    "call",
    [
        lambda: ls.AR(10**9),
        lambda: ls.check(range(10**12)),
        lambda: ls.delta(X, range(1, 10**12)),
        lambda: ls.Polynomial(lags=100, degree=10),
        lambda: ls.check(X, n_resamples=10**12),
        lambda: ls.significance(X, ls.AR(1), "delta999999999"),
        lambda: ls.select_order(X, 10**9),
        lambda: ls.select_lags(X, 900),
        lambda: ls.Forecaster(10**9),
        lambda: ls.Forecaster(method="paper", n_paths=10**12),
        lambda: ls.bds(X, 10**9),
        lambda: ls.correlation_sum(X, [10**8], 1),
        lambda: ls.datasets.henon(10**12),
        lambda: ls.sample_entropy(np.broadcast_to(1.0, 10**10)),
    ],
)
def test_absurd_sizes_are_refused(call):
    with pytest.raises(ValueError, match="limit"):
        call()
