"""Imperfect records, and models with states, behave as they do on the command line."""

import numpy as np
import pandas as pd
import pytest
from conftest import record, respond
from numpy.testing import assert_allclose

import voltrain
from voltrain import Volterra


def error(model, system=respond):
    u = record(1000, 99)[0]
    return np.std((model.predict(u) - system(u))[50:-50])


def test_gaps_are_taken_from_a_time_index():
    u, y = record(1500, 1)
    kept = np.arange(1500) % 100 < 97
    frame = pd.DataFrame({"u": u, "y": y}, index=pd.date_range("2020-01-01", periods=1500, freq="s"))[kept]
    with pytest.warns(voltrain.FitWarning, match="gap"):
        model = Volterra(effort="quick").fit(frame["u"], frame["y"])
    assert error(model) < 0.03


def test_a_spike_is_left_out_of_a_fit_and_of_an_update():
    u, y = record(1000, 2)
    y[500] = -999
    with pytest.warns(voltrain.FitWarning, match="spike"):
        model = Volterra(effort="quick").fit(u, y)
    u, y = record(300, 3)
    y[200] = -999
    with pytest.warns(voltrain.FitWarning, match="spike"):
        model.partial_fit(u, y)
    assert error(model) < 0.03


def test_an_early_output_is_found():
    u, y = record(1200, 4)
    with pytest.warns(voltrain.FitWarning, match="leads"):
        model = Volterra(effort="quick").fit(u[:-8], y[8:])
    assert error(model, lambda u: np.roll(respond(u), -8)) < 0.03


def test_initial_outputs_set_the_level_of_an_integrator():
    rng = np.random.default_rng(5)
    u, fresh = rng.uniform(-1, 1, (2, 800))
    model = Volterra(method="statespace", states=1, branches=0)
    model.fit(u, 0.1 * np.cumsum(u) + 0.005 * rng.standard_normal(800))
    truth = 1 + 0.1 * np.cumsum(fresh[:300])
    assert_allclose(model.predict(fresh[:300], initial_outputs=truth[:20]), truth, atol=0.05)
    assert model.score(fresh[:300], truth, initial_rows=20) > 0.99
