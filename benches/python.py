"""Times the installed Python package beside the same calls inside the Rust library, and prints a Markdown table.

Usage: python benches/python.py [SAMPLES ...]

The two sides take turns on the same record, and each keeps its shortest time. Install a release build first.
"""

import copy
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import voltrain

ROOT = Path(__file__).resolve().parents[1]
FLOOR = ["cargo", "bench", "--quiet", "--package", "voltrain-py", "--bench", "python_floor", "--"]
SECONDS_PER_ROW = 2
FEWEST_TURNS = 4


def record(samples):
    """A resonant filter, a soft saturation and noise."""
    rng, lags = np.random.default_rng(0), np.arange(20)
    u = rng.standard_normal(samples)
    filtered = np.convolve(u, 0.4 * 0.8**lags * np.cos(0.5 * lags))[:samples]
    return u, np.tanh(filtered + 0.3) + 0.02 * rng.standard_normal(samples)


def calls(u, y, path):
    """Each call by the name that python_floor.rs knows. A fit supplies the model for the calls after it."""
    fixed, model, samples = voltrain.Volterra(method="map", order=3, memory=20, rank=3), voltrain.Volterra(), u.tolist()

    def steps():
        stream = model.stream()
        for sample in samples:
            stream.step(sample)

    def read():
        table = voltrain.read(path)
        return table["u"], table["y"]

    return [
        ("fit, map", lambda: fixed.fit(u, y)),
        ("predict", lambda: fixed.predict(u)),
        ("predict with sd", lambda: fixed.predict(u, return_std=True)),
        ("fit, auto", lambda: model.fit(u, y)),
        ("predict", lambda: model.predict(u)),
        ("predict with sd", lambda: model.predict(u, return_std=True)),
        ("validate", lambda: model.validate(u, y)),
        ("report", lambda: model.report(u, y)),
        ("partial_fit", lambda: copy.copy(model).partial_fit(u, y)),
        ("predict 10 ahead", lambda: model.predict_ahead(u, y, 10)),
        ("linearize", model.linearize),
        ("resample", lambda: voltrain.resample(u, 0.3, sample_rate=1)),
        ("draw", model.draw),
        ("kernel 2 with sd", lambda: model.kernel(2, return_std=True)),
        ("stream, block", lambda: model.stream().process(u)),
        ("stream, steps", steps),
        ("pickle", lambda: pickle.loads(pickle.dumps(model))),
        ("export C", model.to_c),
        ("read CSV", read),
    ]


def shortest(name, call, floor):
    """The seconds in Python and in Rust. Short calls run several times a turn, so that both sides are warm."""

    def python():
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    def rust(repeats):
        floor.stdin.write(f"{name}\n" * repeats)
        floor.stdin.flush()
        return min(float(floor.stdout.readline()) for _ in range(repeats))

    end = time.perf_counter() + SECONDS_PER_ROW
    ours, theirs, turns = python(), rust(1), 1
    while time.perf_counter() < end or turns < FEWEST_TURNS:
        turns += 1
        repeats = min(max(int(0.02 / theirs), 1), 100)
        ours, theirs = min(ours, *(python() for _ in range(repeats))), min(theirs, rust(repeats))
    return ours, theirs


def main():
    warnings.simplefilter("ignore", voltrain.VoltrainWarning)
    print("| samples | call | Python, ms | Rust, ms | ratio |\n| --- | --- | --- | --- | --- |")
    for samples in map(int, sys.argv[1:] or [1_000, 1_000_000]):
        with tempfile.TemporaryDirectory() as folder:
            (u, y), path = record(samples), Path(folder, "record.csv")
            np.savetxt(path, np.column_stack([u, y]), "%.17g", ",", header="u,y", comments="")
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            with subprocess.Popen([*FLOOR, path], cwd=ROOT, **pipes) as floor:
                print("read CSV", file=floor.stdin, flush=True)
                floor.stdout.readline()  # The build is over.
                for name, call in calls(u, y, path):
                    ours, theirs = shortest(name, call, floor)
                    row = f"{samples:,} | {name} | {1e3 * ours:.3f} | {1e3 * theirs:.3f} | {ours / theirs:.2f}"
                    print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
