"""Fits voltrain, SysIdentPy and jax-sysid to the same records, and prints a Markdown table of test error and CPU time.

Usage: python benches/peers.py [DATA] [--records NAME ...] [--tools NAME ...]

Install a release build and benches/requirements-peers.txt first. docs/benchmarks.md describes the folder DATA. Without
it the record is the example. Every choice that is made here is made on the training rows.
"""

import argparse
import contextlib
import io
import itertools
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax_sysid.models import Model, find_best_model
from jax_sysid.utils import standard_scale, unscale
from numpy.typing import NDArray
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares

import voltrain

Array = NDArray[np.float64]  # Signals are samples × 1.
Simulator = Callable[[Array, Array], Array]  # From all the inputs and the first outputs to all the outputs.

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
INITIAL_ROWS = 50
# For jax-sysid: the physical order, and the random starts. Its README has 10, which take long on a long record.
RECORDS = {"example": (2, 10), "cascaded-tanks": (2, 10), "silverbox": (2, 4), "wiener-hammerstein": (6, 4)}
# For SysIdentPy: the candidates, and the most rows that they are fitted to, as AIC refits for each number of terms.
DEGREES_AND_LAGS = [(1, 10), (2, 2), (2, 7), (2, 10), (3, 2), (3, 4), (3, 7)]
SEARCH_ROWS = 5_000


def load(record: str, data: Path) -> list[Array]:
    """The training input and output, then the test input and output."""
    if record == "example":
        tables = [voltrain.read(EXAMPLES / file) for file in ("two_tanks.csv", "two_tanks_test.csv")]
        return [table[[name]] for table in tables for name in ("pump", "level")]
    if record == "cascaded-tanks":
        table = voltrain.read(data / "cascaded_tanks/dataBenchmark.mat")
        return [table[[name]] for name in ("uEst", "yEst", "uVal", "yVal")]
    file, start, split, end = {
        "silverbox": ("silverbox/SNLS80mV.csv", 40_650, 105_712, 127_400),
        "wiener-hammerstein": ("wiener_hammerstein/WienerHammerBenchmark.csv", 5_200, 105_200, 184_000),
    }[record]
    table = voltrain.read(data / file)
    return [table[[name]][rows] for rows in (slice(start, split), slice(split, end)) for name in ("1", "2")]


def rmse(simulate: Simulator, u: Array, y: Array) -> float:
    """The error of a free run after the initial rows. A run that is off by 100 standard deviations has diverged."""
    error = float(np.sqrt(np.mean((simulate(u, y[:INITIAL_ROWS]) - y)[INITIAL_ROWS:] ** 2)))
    return error if error < 100 * y.std() else np.inf


def fit_voltrain(record: str, u: Array, y: Array) -> tuple[Simulator, str]:
    model = voltrain.Volterra().fit(u, y)
    return lambda u, first: model.predict(u, initial_outputs=first), "no settings"


def narx(u: Array, y: Array, degree: int, lags: int, scaled: bool, **size: Any) -> tuple[Simulator, int]:
    """A polynomial NARX model, and the number of terms that FROLS selected for it."""
    u_mean, u_sd, y_mean, y_sd = (u.mean(), u.std(), y.mean(), y.std()) if scaled else (0, 1, 0, 1)

    def inputs(u: Array) -> Array:
        """FROLS's lags start at 1. This makes lag 1 the current input, without which Silverbox is ten times worse."""
        return np.roll((u - u_mean) / u_sd, -1)

    model = FROLS(xlag=lags + 1, ylag=lags, basis_function=Polynomial(degree), estimator=LeastSquares(), **size)
    model.fit(X=inputs(u), y=(y - y_mean) / y_sd)

    def simulate(u: Array, first: Array) -> Array:
        start = len(first) - model.max_lag
        rest = model.predict(X=inputs(u)[start:], y=(first[start:] - y_mean) / y_sd)
        return np.vstack([first[:start], rest * y_sd + y_mean])

    return simulate, len(model.final_model)


def fit_sysidentpy(record: str, u: Array, y: Array) -> tuple[Simulator, str]:
    """FROLS with least squares and up to 50 terms by AIC, as in the package's Wiener-Hammerstein case study.

    It leaves the degree, lags and scaling to the user. Here a free run on the last quarter of the rows picks them.
    """
    split = 3 * len(u) // 4
    head, trials = slice(min(split, SEARCH_ROWS)), []
    for (degree, lags), scaled in itertools.product(DEGREES_AND_LAGS, (False, True)):
        simulate, terms = narx(u[head], y[head], degree, lags, scaled, info_criteria="aic", n_info_values=50)
        trials.append((rmse(simulate, u[split:], y[split:]), degree, lags, scaled, terms))
    for _, degree, lags, scaled, terms in sorted(trials):  # The best that is still stable when fitted to all the rows.
        simulate, _ = narx(u, y, degree, lags, scaled, order_selection=False, n_terms=terms)
        if rmse(simulate, u, y) < np.inf:
            break
    return simulate, f"NARX, degree {degree}, {lags} lags, {terms} terms, {'standardised' if scaled else 'unscaled'}"


def fit_jax_sysid(record: str, u: Array, y: Array) -> tuple[Simulator, str]:
    """The residual network of the README's "Training nonlinear models", with its sizes, penalties and iterations."""
    (states, starts), hidden = RECORDS[record], 5
    (us, u_mean, u_gain), (ys, y_mean, y_gain) = standard_scale(u), standard_scale(y)

    @jax.jit
    def step(x: jax.Array, u: jax.Array, params: list[jax.Array]) -> jax.Array:
        a, b, _, from_x, from_u, out, _, _, bias, offset, _, _ = params
        return a @ x + b @ u + out @ jax.nn.sigmoid(from_x @ x + from_u @ u + bias) + offset

    @jax.jit
    def output(x: jax.Array, u: jax.Array, params: list[jax.Array]) -> jax.Array:
        _, _, c, _, _, _, from_x, out, _, _, bias, offset = params
        return c @ x + out @ jax.nn.sigmoid(from_x @ x + bias) + offset

    def fit(seed: int) -> Model:
        shapes = [(states, 1), (1, states), (hidden, states), (hidden, 1), (states, hidden), (hidden, states)]
        rng, scales = np.random.default_rng(seed), [0.1, 0.1, 0.1, 0.5, 0.5, 0.5, 0.5]
        weights = [rng.normal(0, scale, shape) for scale, shape in zip(scales, [*shapes, (1, hidden)])]
        model = Model(states, 1, 1, state_fcn=step, output_fcn=output)
        model.init(params=[0.5 * np.eye(states), *weights, *map(np.zeros, (hidden, states, hidden, 1))])
        model.loss(rho_x0=1e-4, rho_th=1e-4)
        model.optimization(adam_epochs=1000, lbfgs_epochs=1000, iprint=-1)
        model.fit(ys, us)
        return model

    # In turn, because the CPU time of parallel_fit's worker processes would not be counted.
    best, _ = find_best_model([fit(seed) for seed in range(starts)], ys, us, n_jobs=1, verbose=False)

    def simulate(u: Array, first: Array, refine: bool) -> Array:
        us = (u - u_mean) * u_gain
        state = best.learn_x0(us[: len(first)], (first - y_mean) * y_gain, LBFGS_refinement=refine)
        return np.asarray(unscale(best.predict(state, us)[0], y_mean, y_gain))

    chosen = min((partial(simulate, refine=refine) for refine in (False, True)), key=lambda run: rmse(run, u, y))
    return chosen, f"residual network, {states} states given, {hidden} + {hidden} neurons, best of {starts} starts"


def main() -> None:
    tools = {"voltrain": fit_voltrain, "sysidentpy": fit_sysidentpy, "jax-sysid": fit_jax_sysid}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA", help="the folder of public records")
    parser.add_argument("--records", nargs="+", choices=RECORDS, help="default: those in DATA, or else the example")
    parser.add_argument("--tools", nargs="+", choices=tools, default=list(tools), help="default: all")
    args = parser.parse_args()
    names = args.records or (list(RECORDS)[1:] if args.data else ["example"])
    if not args.data and set(names) != {"example"}:
        parser.error("only the example can be run without DATA")
    warnings.simplefilter("ignore")
    try:
        records = {name: load(name, args.data) for name in names}
    except (OSError, ValueError) as error:
        parser.error(str(error))

    print("| record | tool | model | test RMSE | CPU seconds |\n| --- | --- | --- | --- | --- |")
    for (record, (u, y, u_test, y_test)), tool in itertools.product(records.items(), args.tools):
        with contextlib.redirect_stdout(io.StringIO()):  # jax-sysid prints its progress.
            start = time.process_time()
            simulate, model = tools[tool](record, u, y)
            seconds = time.process_time() - start
            error = rmse(simulate, u_test, y_test)
        score = f"{1e3 * error:#.3g} mV" if record in ("silverbox", "wiener-hammerstein") else f"{error:#.3g}"
        print(
            f"| {record} | {tool} | {model} | {score if error < np.inf else 'diverged'} | {seconds:.1f} |", flush=True
        )
    print(f"\nRMSE is of a free run. The first {INITIAL_ROWS} test rows set the state and are not scored.")
    print("CPU seconds are of the fit on all threads, with model selection and JIT compilation.")
    print(", ".join(f"{name} {version(name)}" for name in (*tools, "jax", "numpy", "scipy")))


if __name__ == "__main__":
    main()
