"""Data files, and agreement with the command line."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, model_bytes
from numpy.testing import assert_allclose, assert_array_equal

import voltrain

TRAIN, TEST = ROOT / "examples/two_tanks.csv", ROOT / "examples/two_tanks_test.csv"
COLUMNS = ["--input", "pump", "--output", "level"]


def frame(path):
    return pd.DataFrame(dict(voltrain.read(path)))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"seed": 7, "effort": "quick", "max_rank": 2, "delay": 1},
        {"method": "map", "order": 3, "memory": 40, "rank": (2, 3), "laguerre": (0.8, 5), "core": 1, "seed": 1},
        {"method": "bamvals", "order": 2, "memory": 9, "rank": 3, "precision": 2, "noise_variance": 0.1, "seed": 2},
        {"method": "map", "order": 2, "memory": 9, "rank": 2, "prior": "tikhonov"},
        {"method": "mvals", "order": 3, "memory": 5, "rank": 2, "sweeps": 3, "tolerance": 0, "seed": 3},
        {"method": "mvmals", "order": 3, "memory": 4, "truncation": 0.001},
    ],
    ids=str,
)
def test_the_same_seed_gives_the_same_model_file(cli, tmp_path, settings):
    flags = [
        f"--{name.replace('_', '-')}={str(value).strip('()').replace(' ', '')}" for name, value in settings.items()
    ]
    cli("fit", TRAIN, *COLUMNS, "--model", "cli.vtm", *flags)
    data = frame(TRAIN).set_index("time")
    voltrain.Volterra(**settings).fit(data.pump, data.level).save(tmp_path / "python.vtm")
    assert (tmp_path / "python.vtm").read_bytes() == (tmp_path / "cli.vtm").read_bytes()


def test_model_files_pass_both_ways(cli, tmp_path):
    train, test = frame(TRAIN), frame(TEST)
    model = voltrain.Volterra(effort="quick").fit(train[["pump"]], train.level)
    model.save(tmp_path / "m.vtm")

    def table(*arguments):
        return pd.DataFrame(np.genfromtxt(cli(*arguments).splitlines(), delimiter=",", names=True))

    simulated = table("simulate", "m.vtm", TEST)
    assert_array_equal(model.simulate(test), simulated[["level_mean", "level_sd", "level_model_sd"]].T)
    kernel = table("kernels", "m.vtm", "--order", 1, "--about", 3)
    assert_allclose(
        model.kernel(1, about=3, lags=kernel.lag1.astype(int).tolist(), return_std=True), kernel[["mean", "sd"]].T
    )
    assert model.validate(test, test).to_dict() == json.loads(cli("validate", "m.vtm", TEST, "--json"))
    assert model.to_c("tanks") == cli("export", "m.vtm", "--format", "c", "--prefix", "tanks")
    assert model.to_json() == cli("export", "m.vtm", "--format", "json")
    assert model.linear().validate(test, test, skip=model.warm_up_).rmse == pytest.approx(
        model.validate(test, test).outputs[0].linear.rmse
    )

    cli("update", "m.vtm", TEST, "--model", "new.vtm", "--forgetting", 0.999)
    loaded = voltrain.load(tmp_path / "new.vtm")
    assert model_bytes(loaded) == model_bytes(model.partial_fit(test, test, forgetting=0.999))
    assert loaded.predict(test).name == "level"


def test_a_long_simulation_equals_the_command_line_to_the_bit(cli, tmp_path):
    train = frame(TRAIN)
    model = voltrain.Volterra(effort="quick", order=2).fit(train.pump, train.level)
    model.save(tmp_path / "m.vtm")
    u = np.resize(train.pump, 30_001)
    np.savez(tmp_path / "long.npz", pump=u)
    cli("simulate", "m.vtm", "long.npz", "--out", "out.csv")
    expected = voltrain.read(tmp_path / "out.csv")[["level_mean", "level_sd", "level_model_sd"]]
    assert_array_equal(model.simulate(u), expected.T)


def test_bad_model_files(model, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.vtm"):
        voltrain.load(tmp_path / "none.vtm")
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "none" / "m.vtm")
    with pytest.raises(ValueError, match="not a voltrain model"):
        voltrain.load(TRAIN)
    (tmp_path / "cut.vtm").write_bytes(model_bytes(model)[:-1])
    with pytest.raises(ValueError, match="cut"):
        voltrain.load(tmp_path / "cut.vtm")


def test_text_as_instruments_save_it(tmp_path):
    path = tmp_path / "run.csv"
    path.write_text("Bench run 7\nTime;Drive;Level\n(s);(V);(m)\n0;0,5;1,25\n1;0,75;\n2;1;2,25\n3;1x;2\n")
    with pytest.warns(voltrain.DataWarning, match=r"run\.csv"):
        table, start = voltrain.read(path), voltrain.read(path, rows=":3", delimiter=";", decimal="comma")
    assert table.units == {"Time": "s", "Drive": "V", "Level": "m"}
    assert_array_equal(start[["drive", "3"]], [[0.5, 1.25], [0.75, np.nan], [1, 2.25]])
    assert table.describe()[2].missing == 1
    with pytest.raises(ValueError, match="line 7"):
        table["Drive"]
    with pytest.raises(KeyError, match="the columns are"):
        table["speed"]
    with pytest.raises(ValueError, match="`dash` is not"):
        voltrain.read(path, delimiter="dash")
    with pytest.raises(FileNotFoundError):
        voltrain.read(tmp_path / "none.csv")


def test_a_matrix_keeps_its_channels(tmp_path):
    u = np.arange(20.0).reshape(10, 2)
    np.savez(tmp_path / "run.npz", u=u, y=u[:, 0])
    table = voltrain.read(tmp_path / "run.npz")
    assert_array_equal(table["u"], u)
    assert_array_equal(table["y"], u[:, 0])
