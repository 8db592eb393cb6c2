"""Runs the scripts in examples/."""

import runpy

import numpy as np
from conftest import ROOT
from scipy.io import wavfile


def test_the_controller_holds_the_set_point_through_a_leak(monkeypatch):
    monkeypatch.chdir(ROOT)
    levels = np.array(runpy.run_path("examples/tank_controller.py")["levels"])
    assert np.abs(levels[60:150] - 6).max() < 0.2
    assert abs(levels[250:].mean() - 6) < 0.1


def test_the_rendered_wav_sounds_like_the_clipper(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(ROOT / "examples/clipper.py"))
    (rate, wet), (_, dry) = wavfile.read("wet.wav"), wavfile.read("dry.wav")
    assert (rate, wet.dtype) == (16_000, np.float32)
    assert np.std(wet - example["clipper"](dry.astype(float))) < 0.05 * np.std(wet)
    assert example["model"].summary_.multiply_adds <= 100
