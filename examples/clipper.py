"""Fits a cheap model to a simulated diode clipper, and renders a WAV file through it.

Run it anywhere: python examples/clipper.py. It writes dry.wav, wet.wav and clipper.c.
"""

from pathlib import Path

import numpy as np

import voltrain

RATE = 16_000  # Hz


def clipper(dry):
    """A resistor into a capacitor, with two diodes across it: v' = (dry - v) / RC - diodes(v), by backward Euler."""
    v, wet = 0.0, []
    for target in dry:
        before = v
        for _ in range(20):
            v -= (v - before - 0.5 * (target - v) + 0.002 * np.sinh(v / 0.08)) / (1.5 + 0.025 * np.cosh(v / 0.08))
        wet.append(v)
    return np.array(wet)


# Training needs every level and frequency that will be played: noise that swells.
random = np.random.default_rng(0)
noise = np.convolve(random.standard_normal(6000), np.ones(4) / 4, "same") * np.linspace(0.1, 1.5, 6000)
measured = clipper(noise) + 0.002 * random.standard_normal(6000)
model = voltrain.Volterra(max_cost=100, sample_rate=RATE).fit(noise, measured)

time = np.arange(RATE // 2) / RATE
chord = sum(np.sin(2 * np.pi * hertz * time) for hertz in (110, 165, 220)) * 0.5 * np.exp(-4 * time)
voltrain.write_wav("dry.wav", chord, RATE)

dry = voltrain.read("dry.wav")
wet = model.predict(dry["audio"])
voltrain.write_wav("wet.wav", wet, dry.sample_rate)
Path("clipper.c").write_text(model.to_c("clipper", float=32))

error = np.std(wet - clipper(chord)) / np.std(wet)
print(f"{model.summary_.multiply_adds} multiply-adds a sample; the error is {error:.1%} of the signal")
