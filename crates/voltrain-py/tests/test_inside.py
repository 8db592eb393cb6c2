import html

import numpy as np
import pytest
from conftest import H1, model_bytes, record, respond, small, two_by_two
from numpy.testing import assert_allclose, assert_array_equal

import voltrain


@pytest.fixture(scope="module")
def exact():
    u, _ = record(300, 0)
    return small(method="mvals", prior=None, delay=1, memory=3, rank=4).fit(u, respond(u))


def test_kernels_are_indexed_by_lag(exact):
    h2 = 0.3 * np.outer(H1, H1)
    assert exact.kernel(0) == pytest.approx(2)
    for found, expected in [
        (exact.kernel(1), H1),
        (exact.kernel(1, lags=6), [*H1, 0, 0]),
        (exact.kernel(1, lags=np.array([3, 1])), H1[[3, 1]]),
        (exact.kernel(1, about=2), H1 * (1 + 0.6 * 2 * H1.sum())),
        (exact.kernel(2), h2),
        (exact.kernel(2, diagonal=True), np.diag(h2)),
        (exact.kernel(2, fixed=[2]), h2[2]),
        (exact.kernel(3), np.zeros((4, 4, 4))),
    ]:
        assert np.shape(found) == np.shape(expected)
        assert_allclose(found, expected, atol=1e-8)


def test_kernels_of_several_signals(mimo):
    mean, sd = mimo.kernel(2, return_std=True)
    assert mean.shape == sd.shape == (2, 4, 2, 4, 2)
    assert mean[0, 0, 1, 1] == pytest.approx([0, 0.5], abs=0.03)
    assert_allclose(mimo.kernel(2, fixed=[("u2", 1)]), mean[1, 1], atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [{"order": -1}, {"order": 10**9}, {"order": 20}, {"lags": 10**12}, {"lags": 0}, {"fixed": [1]}, {"about": 1}],
)
def test_bad_kernel_requests_are_refused(mimo, options):
    with pytest.raises(ValueError, match=r"must be|limit|expected 2"):
        mimo.kernel(**{"order": 2} | options)


def test_responses_match_the_closed_form(exact):
    gain, phase, sd = exact.frequency_response(np.fft.rfftfreq(16))
    assert_allclose(gain * np.exp(1j * phase), np.fft.rfft(H1, 16), atol=1e-8)
    assert sd is None
    assert_allclose(exact.steady_state([-1, 0.5]), [respond(np.full(9, level))[-1] for level in (-1, 0.5)])
    u, _ = record(100, 1)
    linear = np.convolve(u - exact.operating_point_, H1, "valid")
    assert exact.order_contributions(u)[2] == pytest.approx(0.3 * np.mean(linear**4) ** 0.5)


def test_draws_spread_as_the_bands_say(model):
    u, _ = record(30, 1)
    draws, (mean, _, model_sd) = model.sample_y(u, 1000, seed=5), model.simulate(u)
    assert_array_equal(draws[:, 2], model.draw(7).predict(u))
    assert np.all(np.abs(draws.mean(axis=1) - mean) < 0.2 * model_sd)
    assert_allclose(draws.std(axis=1), model_sd, rtol=0.15)


def test_a_stream_equals_predict(model, mimo):
    for fitted, (u, _) in [(model, record(60, 1)), (mimo, two_by_two(60, 1))]:
        stream = fitted.stream()
        stream.process(u)
        stream.reset()
        pieces = [stream.process(u[:20]), [stream.step(sample) for sample in u[20:40]], stream.process(u[40:])]
        assert_allclose(np.concatenate(pieces), fitted.predict(u), atol=1e-12)


def test_partial_fit_fits_and_then_updates(model):
    first, (u, y) = record(600, 0), record(2000, 1)
    updated = small().partial_fit(*first)
    assert model_bytes(updated) == model_bytes(model)
    updated.partial_fit(u, y, forgetting=0.9999)
    assert updated.summary_.updated_rows == 2000
    assert updated.simulate(u).model_sd.mean() < 0.7 * model.simulate(u).model_sd.mean()

    learner = model.learner(forgetting=0.9999)
    learner.process(u[:777], y[:777])
    learner.step(u[777], y[777])
    learner.process(u[778:], y[778:])
    learner.new_record()
    assert_allclose(learner.model().simulate(u), updated.simulate(u), rtol=1e-7)
    assert model.summary_.updated_rows == 0


def test_an_update_warns_of_a_spike():
    u, y = record(600, 3)
    model = voltrain.Volterra(order=2).fit(u[:300], y[:300])
    y[450] = -999
    learner = model.learner()
    learner.process(u[300:], y[300:])
    with pytest.warns(voltrain.FitWarning, match="spike of -999.* in row 151"):
        learner.model()
    with pytest.warns(voltrain.FitWarning, match="spike"):
        model.partial_fit(u[300:], y[300:])


def test_validation_scores(model, mimo):
    u, y = record(500, 1)
    mean, sd = model.predict(u, return_std=True)
    validation, error = model.validate(u, y, skip=10), (y - mean)[10:]
    assert validation.rmse == pytest.approx(np.mean(error**2) ** 0.5)
    assert validation.coverage95 == pytest.approx(np.mean(np.abs(error) < 1.959964 * sd[10:]))
    assert validation.outputs[0].rows == 490
    assert mimo.validate(*two_by_two(200, 1)).fit_percent.shape == (2,)


def test_the_report_shows_inline_and_keeps_names_as_text(tmp_path):
    u, y = record(300, 1)
    report = small().fit(u, y, input_names=['"><script>']).report(u, y, sources="run 7")
    assert "run 7" in report.html
    assert "<script>" not in report.html
    assert html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]) == report.html
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report.html
