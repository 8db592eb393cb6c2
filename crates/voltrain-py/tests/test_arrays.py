import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from conftest import model_bytes, record, respond, small, two_by_two
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import voltrain


def packed(values):
    fields = np.zeros(len(values), dtype=[("flag", "u1"), ("value", "f8")])
    fields["value"] = values
    return fields["value"]


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


FORMS = {
    **{dtype: lambda x, dtype=dtype: x.astype(dtype) for dtype in ["i1", "u2", "i8", "f2", "f4", ">f8", "g", "O"]},
    "list": lambda x: x.tolist(),
    "tuple": tuple,
    "rows": lambda x: x[:, None].tolist(),
    "column": lambda x: x[:, None],
    "strided": lambda x: np.repeat(x, 3)[::3],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "unaligned": packed,
    "read-only": read_only,
    "masked": np.ma.array,
    "series": pd.Series,
    "nullable": lambda x: pd.Series(x).astype("Int64"),
    "frame": pd.DataFrame,
    "one experiment": lambda x: [x],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_the_same_numbers_gives_the_same_model(form):
    u, y = (np.round(10 * signal + 30) for signal in record(300, 1))
    assert model_bytes(small().fit(form(u), form(y))) == model_bytes(small().fit(u, y))


@pytest.mark.parametrize("order", "CF")
def test_layout_changes_neither_the_default_fit_nor_the_arrays(order):
    u, y = two_by_two(300, 2)
    wide = np.array(np.column_stack([u, y])[::-1, ::-1], order=order)
    before, views = wide.copy(), (wide[::-1, :1:-1], wide[::-1, 1::-1])
    fits = [voltrain.Volterra(effort="quick").fit(*data) for data in [views, (u, y)]]
    assert model_bytes(fits[0]) == model_bytes(fits[1])
    assert_array_equal(wide, before)


@settings(deadline=None, derandomize=True, database=None)
@given(st.integers(1, 700), st.sampled_from([-3, -1, 1, 2]), st.sampled_from([-2, -1, 1, 3]), st.sampled_from("CF"))
def test_any_view_predicts_like_its_copy(mimo, rows, down, across, order):
    base = np.array(np.random.default_rng(rows).uniform(-0.9, 0.9, (2100, 6)), order=order)
    view = base[::down, ::across][:rows, :2]
    assert_array_equal(mimo.simulate(view), mimo.simulate(view.copy()))
    assert_array_equal(mimo.predict(view), mimo.predict(view.copy()))


def test_a_broadcast_input_is_read(model):
    assert_array_equal(model.predict(np.broadcast_to(0.5, 50)), model.predict(np.full(50, 0.5)))


def test_float64_is_not_copied(model):
    u = np.zeros((200_000, 2))[::-1, 1]
    tracemalloc.start()
    model.predict(u)
    model.predict(pd.Series(u, copy=False))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < u.nbytes / 4


def test_results_are_writable_and_outlive_their_model():
    u, y = two_by_two(301, 3)
    fitted = small().fit(u, y)
    result = fitted.predict(u)
    expected, result = result + 1, result[:, 1]
    del fitted
    gc.collect()
    small().fit(u, -y).predict(u)
    result += 1
    assert_array_equal(result, expected[:, 1])


def test_shapes_out_follow_shapes_in(model, mimo):
    u, y = record(200, 4)
    assert model.predict(u).shape == model.predict(u[:, None]).shape == (200,)
    assert small().fit(u, y[:, None]).predict(u).shape == (200, 1)
    assert [part.shape for part in mimo.predict(np.zeros((7, 2)), return_std=True)] == [(7, 2)] * 2
    means, sds = model.predict([u, u[:50]], return_std=True)
    assert [part.shape for part in means + sds] == [(200,), (50,)] * 2
    assert [len(part) for part in model.predict([[0.1, 0.2], [0.3]])] == [2, 1]


def test_experiments_do_not_share_a_history():
    us = [record(rows, rows)[0] for rows in (40, 55, 70)]
    fitted = small(method="mvals", prior=None).fit(us, [respond(u) for u in us])
    assert_allclose(fitted.predict(us[1]), respond(us[1]), atol=1e-8)


def test_pandas_keeps_its_names_and_index():
    u, y = two_by_two(400, 5)
    frame = pd.DataFrame(np.hstack([u, y]), pd.date_range("2020", periods=400, freq="s"), ["a", "b", "p", "q"])
    fitted = small().fit(frame[["a", "b"]], frame[["p", "q"]])
    assert (list(fitted.feature_names_in_), fitted.output_names_) == (["a", "b"], ["p", "q"])
    expected = pd.DataFrame(fitted.predict(u), frame.index, ["p", "q"])
    pd.testing.assert_frame_equal(fitted.predict(frame[["q", "b", "a"]]), expected)
    assert fitted.score(frame[["b", "a"]], frame[["q", "p"]]) == fitted.score(u, y)
    assert_allclose(fitted.stream().step(frame.iloc[0, ::-1]), expected.iloc[0])
    with pytest.raises(ValueError, match=r"needs \['a', 'b'\]"):
        fitted.predict(frame[["a", "p"]])
    assert small().fit(frame[["a", "b"]], frame.p).predict(frame).name == "p"


def test_numbered_names_are_names_and_a_lone_column_needs_its_own():
    u, y = two_by_two(400, 5)
    frame = pd.DataFrame(np.hstack([u, y]), columns=["u1", "u2", "y1", "y2"])
    fitted = small().fit(frame[["u1", "u2"]], frame[["y1", "y2"]])
    assert_array_equal(fitted.predict(frame[["u2", "u1"]]), fitted.predict(u))
    assert fitted.score(frame, frame[["y2", "y1"]]) == fitted.score(u, y)
    assert_array_equal(small().fit(u, y).predict(pd.DataFrame(u, columns=["a", "b"])), fitted.predict(u))
    with pytest.raises(ValueError, match=r"needs \['u1', 'u2'\]"):
        fitted.predict(frame[["u2", "y1"]])
    with pytest.raises(ValueError, match=r"needs \['pump'\]"):
        small().fit(frame.u1.rename("pump"), frame.y1).predict(frame.u2.rename("valve"))


def test_later_experiments_are_matched_by_name():
    frames = [pd.DataFrame(two_by_two(200, seed)[0], columns=["a", "b"]) for seed in (1, 2)]
    ys = [two_by_two(200, seed)[1] for seed in (1, 2)]
    swapped = [frames[0], frames[1][["b", "a"]]]
    assert model_bytes(small().fit(swapped, ys)) == model_bytes(small().fit(frames, ys))


def test_every_kind_of_gap_is_a_missing_output():
    u, y = record(300, 6)
    gap = np.arange(300) == 100
    holed = np.where(gap, np.nan, y)
    forms = [holed, np.ma.array(y, mask=gap), pd.Series(holed).astype("Float64"), np.where(gap, None, y).tolist()]
    with pytest.warns(voltrain.FitWarning, match="missing in 1 of the rows"):
        assert len({model_bytes(small().fit(u, form)) for form in forms}) == 1


U, Y = record(100, 7)


@pytest.mark.parametrize(
    ("u", "y", "message"),
    [
        (U.astype(str), Y, "real numbers"),
        (pd.Series(["on", "off"] * 50), Y, "real numbers"),
        (pd.DataFrame({"t": pd.date_range("2020", periods=100), "u": U}), Y, "datetime"),
        (pd.DataFrame({"a": U, "b": Y}).set_axis(["a", "a"], axis=1), Y, "`a` occurs twice"),
        (sparse.csr_array(U[:, None]), Y, "sparse"),
        (U, None, "y is None"),
        (U, Y[1:], "100 rows and the outputs 99"),
        (U.reshape(5, 5, 4), Y, "3 dimensions"),
        (1.0, 2.0, "0 dimensions"),
        ([], [], "no rows"),
        (np.zeros((100, 0)), Y, "no inputs"),
        (np.where(np.arange(100) == 9, np.inf, U), Y, "inf in row 9"),
        ([U, U], [Y, Y[1:]], "experiment 1"),
        ([U, U], Y, "column_stack"),
    ],
)
def test_bad_data_is_a_value_error(u, y, message):
    with pytest.raises(ValueError, match=message):
        small().fit(u, y)


def test_a_time_index_shows_lost_rows_and_must_be_in_order():
    u = np.random.default_rng(3).standard_normal(900)
    frame = pd.DataFrame({"u": u, "y": np.convolve(u, [1, 0.5, -0.3])[:900]})
    frame.index = pd.date_range("2024-03-31", periods=900, freq="10ms", tz="Europe/Paris")
    kept = frame[np.arange(900) % 60 != 30]
    with pytest.warns(voltrain.FitWarning, match="gaps.*15 in all"):
        model = voltrain.Volterra(order=1).fit(kept.u, kept.y)
    assert_allclose(model.kernel(1, lags=3), [1, 0.5, -0.3], atol=1e-3)
    shuffled = frame.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="sort_index"):
        voltrain.Volterra().fit(shuffled.u, shuffled.y)
