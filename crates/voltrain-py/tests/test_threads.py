import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import model_bytes, record, small

import voltrain


def fit_and_simulate(n_jobs):
    u, y = record(3000, 1)
    fitted = voltrain.Volterra(effort="quick", n_jobs=n_jobs).fit(u, y)
    return model_bytes(fitted), fitted.simulate(u).sd.tobytes()


@pytest.fixture(scope="module")
def expected():
    return fit_and_simulate(None)


def test_neither_the_thread_count_nor_other_fits_change_the_result(expected):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(fit_and_simulate, [1, 3, -1, -2])) == {expected}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_forked_child_fits_after_its_parent(expected, n_jobs):
    fit_and_simulate(n_jobs)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_and_simulate, [n_jobs]).get(timeout=300) == expected


def test_ctrl_c_stops_an_endless_fit():
    # The timer is a Python thread, so it fires only if the fit lets go of the GIL.
    estimator = small(order=4, sweeps=10**9, tolerance=0, precision=1, noise_variance=0.01)
    data = record(2000, 1)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(*data)
    signal.signal(signal.SIGINT, previous)
    assert not hasattr(estimator, "summary_")
    assert estimator.set_params(sweeps=2).fit(*data).summary_.sweeps == 2


@pytest.mark.parametrize("call", ["validate", "report", "partial_fit"])
def test_ctrl_c_stops_the_use_of_endless_data(call):
    estimator = small(order=3, memory=30, rank=8, sweeps=1, precision=1, noise_variance=0.01).fit(*record(3000, 1))
    before = model_bytes(estimator)
    u, y = record(20_000, 2)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(estimator, call)([u] * 5000, [y] * 5000)
    signal.signal(signal.SIGINT, previous)
    assert model_bytes(estimator) == before


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_the_thread_limit_of_a_joblib_worker_is_kept():
    script = """if True:
        import os, numpy, voltrain
        count = lambda: len(os.listdir("/proc/self/task"))
        before, u = count(), numpy.sin(numpy.arange(3000.0) ** 2)
        voltrain.Volterra(effort="quick").fit(u, u * u).predict(u)
        print(count() - before)"""
    limits = {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "8"}
    started = subprocess.check_output([sys.executable, "-c", script], env=os.environ | limits)
    # The thread that watched for Ctrl-C may still be ending.
    assert int(started) <= 2


def test_progress_is_shown_only_on_request(capfd):
    small().fit(*record(200, 1))
    assert capfd.readouterr() == ("", "")
    voltrain.Volterra(verbose=True).fit(*record(5000, 1))
    out, err = capfd.readouterr()
    lines = err.split("\r")[1:]
    assert (out, lines[-1].strip()) == ("", "voltrain: 100% done")
    assert len(lines) > 2
