"""Prediction, the stream in a loop, linearisation, sample rates and complex signals."""

import copy
import io
import json
import pickle

import control
import numpy as np
import pandas as pd
import pytest
from conftest import H1, record, small, two_by_two
from scipy import signal

import voltrain


def test_predictions_are_those_of_the_command_line_and_of_the_stream(model, cli, tmp_path):
    u, y = record(300, 1)
    y = np.where(np.arange(300) % 9 == 4, np.nan, y + 0.5)
    model.save(tmp_path / "m.vtm")
    pd.DataFrame({"u1": u, "y1": y}).to_csv(tmp_path / "d.csv", index=False)
    cli("predict", "m.vtm", "d.csv", "--horizon", 4, "--out", "p.npy")
    np.testing.assert_allclose(np.load(tmp_path / "p.npy")[:, :3].T, model.predict_ahead(u, y, 4))
    assert model.validate(u, y, horizon=4, skip=100).rmse < 0.07 < 0.4 < model.validate(u, y).rmse
    assert "Prediction RMSE" in model.report(u, y, horizon=4).html

    stream, stepped = model.stream(), []
    for row in range(300):
        stepped.append(stream.step(u[row]))
        assert np.isnan(stream.measure(y[row])) == np.isnan(y[row])
    np.testing.assert_allclose(stepped, model.predict_ahead([u, u], [y, y], 1).mean[1])
    for horizon in (0, -1, 1.5):
        with pytest.raises(ValueError, match="horizon is"):
            model.predict_ahead(u, y, horizon)


def test_a_prediction_starts_anew_after_a_gap_in_the_index(model):
    u, y = (pd.Series(values, np.r_[0:120, 170:250]) for values in record(200, 1))
    apart = [model.predict_ahead(u.iloc[rows], y.iloc[rows], 2).mean for rows in (slice(120), slice(120, None))]
    pd.testing.assert_series_equal(model.predict_ahead(u, y, 2).mean, pd.concat(apart))


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda stream: pickle.loads(pickle.dumps(stream))])
def test_a_copy_of_a_stream_goes_on_by_itself(model, clone):
    u, y = record(50, 1)
    stream = model.stream()
    stream.process(u[:20])
    stream.measure(y[19] + 1)
    saved, other = stream.save(), clone(stream)
    expected = other.process(u[20:])
    np.testing.assert_array_equal(stream.process(u[20:]), expected)
    other.restore(saved)
    np.testing.assert_array_equal(other.forecast(u[20:]), expected)


def test_the_jacobian_has_an_axis_for_each_axis_of_the_forecast_and_the_inputs(model, mimo):
    _, sd, slopes = model.stream().forecast(np.zeros(6), True, return_jacobian=True)
    np.testing.assert_allclose(slopes[2:, 2], H1, atol=0.02)
    assert sd.shape == (6,)
    u, stream = two_by_two(5, 1)[0], mimo.stream()
    mean, slopes = stream.forecast(u, return_jacobian=True)
    change = 1e-6 * two_by_two(5, 2)[0]
    np.testing.assert_allclose(stream.forecast(u + change) - mean, np.tensordot(slopes, change), atol=1e-10)


def test_levels_with_names_are_read_by_name(mimo):
    levels = pd.Series({"u2": 0.5, "u1": -0.25})
    for about in (levels, levels.to_frame().T):
        np.testing.assert_array_equal(mimo.linearize(about).input, [-0.25, 0.5])
        np.testing.assert_array_equal(mimo.kernel(1, about=about), mimo.kernel(1, about=[-0.25, 0.5]))
        np.testing.assert_array_equal(mimo.stream().step(about), mimo.stream().step([-0.25, 0.5]))


def test_a_linearisation_opens_in_scipy_and_python_control(cli, tmp_path):
    model = small(sample_rate=20).fit(*record(3000, 0, noise=0.01))
    linear = model.linearize(0.4)
    gain = 1 + 0.6 * 0.4 * H1.sum()
    assert control.dcgain(control.ss(*linear[:5])) == pytest.approx(gain * H1.sum(), abs=0.01)
    times, (pulse,) = signal.dimpulse(linear[:5], n=4)
    np.testing.assert_allclose([times, pulse[:, 0]], [np.arange(4) / 20, gain * H1], atol=0.01)
    with pytest.warns(voltrain.FitWarning, match="outside its training range"):
        assert model.linearize(50).warnings
    assert model.linearize(states=0).B.shape == (0, 1)
    model.save(tmp_path / "m.vtm")
    np.testing.assert_allclose(json.loads(cli("linearize", "m.vtm", "--about", 0.4))["A"], linear.A, atol=1e-9)


@pytest.mark.parametrize(
    ("index", "rate"),
    [
        (pd.date_range("2024", periods=200, freq="20ms"), 50),
        (pd.timedelta_range(0, periods=200, freq="4s"), 0.25),
        (np.arange(200) / 8, 8),
        (pd.Index(np.arange(200) * 5, name="time (ms)"), 200),
        (pd.Index(np.arange(200) * 1.0, name="sample"), None),
        (np.arange(200) + 7, None),
        (None, None),
    ],
)
def test_an_index_of_times_gives_the_sample_rate(index, rate):
    u, y = (pd.Series(values, index) for values in record(200, 0))
    assert small().fit(u, y).sample_rate_ == rate


def test_another_rate_is_refused_until_it_is_resampled(cli, tmp_path):
    frame = pd.DataFrame(dict(zip("uy", record(200, 0))), pd.date_range("2024", periods=200, freq="20ms"))
    model = small().fit(frame["u"], frame["y"])
    slow = frame[::2]
    for call in (
        model.predict,
        model.simulate,
        model.stream().forecast,
        lambda u: model.predict_ahead(u, slow["y"], 1),
    ):
        with pytest.raises(ValueError, match=r"25 Hz.*50 Hz.*resample"):
            call(slow["u"])
    with pytest.raises(ValueError, match="25 to 50 Hz"):
        small().fit([frame["u"], slow["u"]], [frame["y"], slow["y"]])
    assert len(small(sample_rate=3).fit(frame["u"], frame["y"]).predict(frame["u"])) == 200

    again = voltrain.resample(slow, 50)
    assert again.index.equals(frame.index[:199])
    np.testing.assert_allclose(again[::2], slow, atol=1e-6)
    np.testing.assert_allclose(voltrain.resample(slow["u"].to_numpy(), 50, sample_rate=25), again["u"], atol=1e-9)
    np.testing.assert_allclose(voltrain.resample(slow.to_numpy(), 50, times=slow.index.to_numpy()), again, atol=1e-9)
    slow.to_csv(tmp_path / "slow.csv")
    assert voltrain.read(tmp_path / "slow.csv").sample_rate == pytest.approx(25)
    printed = pd.read_csv(io.StringIO(cli("resample", "slow.csv", "--rate", 50)))
    np.testing.assert_allclose(printed[["u", "y"]], again, atol=1e-4)
    with pytest.raises(ValueError, match="sample_rate"):
        voltrain.resample(np.zeros(9), 50)


def test_complex_signals_are_two_channels_in_and_complex_out(cli, tmp_path):
    u, y = (channels @ [1, 1j] for channels in two_by_two(500, 0))
    model, real = small().fit(u, y), small().fit(*two_by_two(500, 0))
    mean, sd = real.predict(two_by_two(500, 0)[0], return_std=True)
    assert model.output_names_ == ["y1_re", "y1_im"]
    np.testing.assert_allclose(model.predict(u, return_std=True), [mean @ [1, 1j], np.hypot(*sd.T)])
    assert model.stream().step(u[0]) == pytest.approx(model.predict(u)[0])
    assert model.predict_ahead(u, y, 2).mean.dtype == model.stream().forecast(list(u[:3])).dtype == complex
    assert small().fit(u[:, None], y[:, None]).predict(u).shape == (500, 1)
    np.testing.assert_allclose(voltrain.resample(u, 1, sample_rate=1), u, atol=1e-8)

    frame = pd.DataFrame({"z": u, "w": y})
    named = small().fit(frame[["z"]], frame["w"])
    assert named.predict(frame).name == "w"
    np.savez(tmp_path / "d.npz", z=u, w=y)
    flags = "--method map --order 2 --memory 4 --rank 5 --prior tikhonov"
    cli("fit", "d.npz", "--input", "z", "--output", "w", "--model", "m.vtm", *flags.split())
    np.testing.assert_allclose(voltrain.load(tmp_path / "m.vtm").predict(u), named.predict(frame))
