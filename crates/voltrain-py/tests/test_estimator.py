import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from conftest import model_bytes, record, respond, small, two_by_two
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import voltrain
from voltrain import Volterra


def test_the_default_fit_finds_the_system_and_its_noise():
    u, y = record(1000, 2)
    mean, sd = Volterra().fit(*record(1000, 1)).predict(u, return_std=True)
    assert np.std((mean - respond(u))[50:]) < 0.03
    assert 0.9 < np.mean(np.abs(y - mean) < 1.96 * sd) < 0.995


def test_settings_survive_clone_and_the_model_does_not(model):
    twin = clone(model)
    assert is_regressor(twin)
    assert twin.get_params() == model.get_params()
    assert repr(twin.set_params(order=3)) == "Volterra(method='map', order=3, memory=4, rank=5, prior='tikhonov')"
    assert not hasattr(twin, "n_features_in_")
    with pytest.raises(voltrain.NotFittedError) as raised:
        twin.predict([1.0])
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), NotFittedError)
    with pytest.raises(ValueError, match="no setting 'degree'"):
        twin.set_params(degree=2)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_copies_predict_the_same(model, duplicate):
    u, _ = record(50, 1)
    assert_array_equal(duplicate(model).predict(u, return_std=True), model.predict(u, return_std=True))


def test_score_is_r2(model, mimo):
    for fitted, (u, y) in [(model, record(200, 1)), (mimo, two_by_two(200, 1))]:
        assert fitted.score(u, y) == pytest.approx(r2_score(y, fitted.predict(u)), abs=1e-12)
        assert fitted.score(u, y, skip=30) == pytest.approx(r2_score(y[30:], fitted.predict(u)[30:]), abs=1e-12)


def test_a_grid_search_over_a_pipeline_finds_the_structure():
    u, y = record(900, 1)
    grid = {"volterra__order": [1, 2], "volterra__memory": np.array([2, 4])}
    search = GridSearchCV(make_pipeline(StandardScaler(), small()), grid, cv=TimeSeriesSplit(3), error_score="raise")
    search.set_params(n_jobs=2)
    assert search.fit(u[:, None], y).best_params_ == {"volterra__order": 2, "volterra__memory": 4}
    assert np.shape(search.best_estimator_.predict(u[:, None], return_std=True)) == (2, 900)


def test_a_warm_start_may_be_an_estimator_a_file_or_the_last_fit(tmp_path):
    data, settings = (
        record(300, 1),
        {"order": 3, "rank": 2, "sweeps": 1, "tolerance": 0, "precision": 1, "noise_variance": 0.01},
    )
    first = small(**settings).fit(*data)
    first.save(tmp_path / "start.vtm")
    starts = [first, tmp_path / "start.vtm", str(tmp_path / "start.vtm")]
    fits = [clone(small(**settings, warm_start=start)).fit(*data) for start in starts]
    fits.append(small(**settings, warm_start=True).fit(*data).fit(*data))
    assert len({model_bytes(fit) for fit in fits} - {model_bytes(first)}) == 1
    assert model_bytes(first) not in map(model_bytes, fits)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": 0}, "order is 0; it must be from 1 to 64"),
        ({"order": -1}, "order is -1"),
        ({"memory": 2.5}, "memory is 2.5"),
        ({"memory": True}, "memory is True"),
        ({"rank": "3"}, "rank is '3'"),
        ({"precision": float("nan")}, "precision is NaN"),
        ({"method": "best"}, "one of: auto map"),
        ({"truncation": 0.1}, "no effect with method map"),
        ({"memory": None}, "needs a value for memory"),
        ({"laguerre": 0.5}, "laguerre is 0.5"),
        ({"laguerre": (0.5, 2), "basis": np.eye(4)}, "leave one out"),
        ({"n_jobs": 0}, "n_jobs is 0"),
        ({"n_jobs": 10**6}, "n_jobs is 1000000"),
        ({"memory_limit": 10}, "of memory"),
        ({"warm_start": 3}, "warm_start is 3"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_the_model(model, settings, message):
    estimator = copy.copy(model).set_params(**settings)
    with pytest.raises(ValueError, match=message):
        estimator.fit(*record(100, 1))
    assert model_bytes(estimator) == model_bytes(model)


def test_diagnostics_are_warnings_that_point_at_the_caller(model):
    u, y = record(200, 1)
    with pytest.warns(voltrain.FitWarning, match="u2 is constant") as fitting:
        small().fit(np.column_stack([u, np.ones(200)]), y)
    with pytest.warns(voltrain.ExtrapolationWarning, match="leaves the training range") as predicting:
        model.predict([5 * u], return_std=True)
    far = np.array([0, 7, 0, 0, 0, 0, -3, 0, 0, 0, 2.0])
    for layout in far, np.repeat(far, 2)[::2]:
        with pytest.warns(voltrain.ExtrapolationWarning, match="in 3 of 11 rows.* spans -3 to 7"):
            model.predict(layout)
    assert {warning.filename for warning in [*fitting, *predicting]} == {__file__}


def test_a_model_without_bands_says_so():
    u, y = record(200, 1)
    plain = small(method="mvals", prior=None).fit(u, y)
    assert plain.simulate(u)[1:] == (None, None)
    assert np.isnan(plain.validate(u, y).nll)
    for call in [lambda: plain.predict(u, return_std=True), plain.draw, lambda: plain.partial_fit(u, y)]:
        with pytest.raises(ValueError, match="no posterior"):
            call()


def test_a_long_simulation_has_no_seams():
    fitted, (u, _) = small(prior="decay", delay=1).fit(*record(300, 1)), record(70_000, 2)
    whole = fitted.simulate(u)
    assert_allclose(whole.mean, fitted.predict(u), rtol=1e-12)
    assert_allclose(whole.sd[30_100:40_000], fitted.simulate(u[30_000:40_000]).sd[100:], rtol=1e-9)
    u[66_000] = 1e200
    with pytest.raises(ValueError, match="row 66001"):
        fitted.simulate(u)


def test_numpy_is_the_only_dependency():
    script = """
import sys
sys.modules.update(dict.fromkeys(["pandas", "sklearn", "scipy", "typing_extensions"]))
import voltrain
print(voltrain.Volterra(method="mvals", order=1, memory=1).fit([1, 2, 3, 4], [3, 5, 7, 9]).predict([2.5])[0])
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) == pytest.approx(6)
