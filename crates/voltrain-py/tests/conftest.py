import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import voltrain

ROOT = Path(__file__).resolve().parents[3]
H1 = np.array([0.0, 1.0, -0.5, 0.25])


def respond(u):
    """Kernels H1 and 0.3·H1·H1ᵀ about the constant 2."""
    linear = np.convolve(u, H1)[: len(u)]
    return 2 + linear + 0.3 * linear**2


def record(rows, seed, noise=0.05):
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, rows)
    return u, respond(u) + noise * rng.standard_normal(rows)


def two_by_two(rows, seed):
    (a, p), (b, q) = record(rows, seed), record(rows, seed + 100)
    return np.column_stack([a, b]), np.column_stack([p + b, q + a * np.roll(b, 1)])


def small(**settings):
    return voltrain.Volterra(**{"method": "map", "order": 2, "memory": 4, "rank": 5, "prior": "tikhonov"} | settings)


def model_bytes(model):
    return model._model.__reduce__()[1][0]


@pytest.fixture(scope="session")
def model():
    return small().fit(*record(600, 0))


@pytest.fixture(scope="session")
def mimo():
    return small(rank=9).fit(*two_by_two(1500, 0))


@pytest.fixture
def cli(tmp_path):
    binary = os.environ.get("VOLTRAIN_BINARY")
    manifest = ROOT / "Cargo.toml"
    command = [binary] if binary else ["cargo", "run", "-qr", "--manifest-path", manifest, "-p", "voltrain-cli", "--"]

    def run(*arguments):
        done = subprocess.run([*command, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
