"""Runs the examples of docs/python.md in order, as one script. Set VOLTRAIN_WRITE_FIGURE to keep its figure."""

import os
import re
import shutil
import subprocess
import sys

from conftest import ROOT

CHECKS = """
assert validation.rmse < 0.2 and 0.85 < validation.coverage95 <= 1
assert h2.shape == (30, 30) and draws.shape == (1500, 20)
assert search.best_params_["order"] > 1
alone = [fit_device(path).to_json() for path in paths]
assert [model.to_json() for model in models] == alone and alone[0] != alone[1]
"""


def test_the_examples_run(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = "\n".join([*blocks, CHECKS])
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"MPLBACKEND": "svg"}, check=True)
    if os.environ.get("VOLTRAIN_WRITE_FIGURE"):
        shutil.copy(tmp_path / "python.svg", ROOT / "docs/figures")


def test_the_stub_matches_the_native_module(tmp_path):
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "voltrain._native"], cwd=tmp_path, check=True)
