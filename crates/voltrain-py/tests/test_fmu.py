"""The FMU, under FMPy."""

import fmpy
import numpy as np
import pytest
from conftest import record, small, two_by_two
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

import voltrain


def started(path):
    description = fmpy.read_model_description(path)
    unit = fmpy.instantiate_fmu(fmpy.extract(path, f"{path}.unpacked"), description)
    unit.setupExperiment()
    unit.enterInitializationMode()
    unit.exitInitializationMode()
    return unit, description


@pytest.mark.parametrize(("bits", "tolerance"), [(64, 1e-12), (32, 1e-4)])
def test_a_step_of_the_sample_time_is_a_sample(tmp_path, bits, tolerance):
    u, y = two_by_two(500, 0)
    model = small(rank=9, sample_rate=48_000).fit(u, y, input_names=["a<b", "µ"], output_names=["µ", '"y"'])
    model.to_fmu(path := str(tmp_path / "unit.fmu"), "unit", float=bits)
    assert validate_fmu(path) == []
    unit, description = started(path)
    assert [variable.name for variable in description.modelVariables] == ["a<b", "µ", "µ_out", '"y"']
    stepped = []
    for n, row in enumerate(u):
        unit.setReal([0, 1], row)
        unit.doStep(n * 2.0833e-5, 2.0833e-5)
        stepped.append(unit.getReal([2, 3]))
    np.testing.assert_allclose(stepped, model.predict(u), atol=tolerance)


def test_other_steps_hold_the_input_and_the_state_can_be_rolled_back(tmp_path):
    u, y = record(500, 0)
    model = voltrain.Volterra(states=3, branches=1, effort="quick", sample_rate=10).fit(u, y)
    model.to_fmu(path := str(tmp_path / "unit.fmu"))
    unit, _ = started(path)
    unit.setReal([0], [0.5])
    assert unit.getReal([1]) == pytest.approx(model.predict([0.5]))
    unit.doStep(0, 0.3)
    saved = unit.deSerializeFMUstate(unit.serializeFMUstate(unit.getFMUstate()))
    for steps in ([0.2], [0.025] * 8):
        unit.setFMUstate(saved)
        unit.setReal([0], [-0.5])
        for step in steps:
            unit.doStep(0, step)
        assert unit.getReal([1])[0] == pytest.approx(model.predict([0.5] * 3 + [-0.5] * 2)[-1])
    with pytest.raises(FMICallException):
        unit.setReal([1], [0.0])

    given = np.array([(0, 0.5), (100, 0.5)], dtype=[("time", float), ("u1", float)])
    assert fmpy.simulate_fmu(path, input=given, stop_time=5)["y1"] == pytest.approx(model.predict([0.5])[0])
