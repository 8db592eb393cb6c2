"""A receding-horizon controller holds the simulated tanks at a set point, with a model fitted to one record.

Run it from the top of the repository: python examples/tank_controller.py
"""

import numpy as np
from scipy.optimize import least_squares

import voltrain

HORIZON = 30  # samples of 4 s
MOVE_COST = 0.5  # cm of error that a step of 1 V is worth
PUMP_RANGE = (1.0, 5.0)  # V


class Tanks:
    """The plant that made the record. The controller sees only its noisy level."""

    def __init__(self):
        self.upper = self.lower = 4.0
        self.leak = 0.0
        self.noise = np.random.default_rng(0)

    def step(self, pump):
        for _ in range(10):
            flow = 0.75 * np.sqrt(self.upper)
            self.upper = np.clip(self.upper + 0.1 * (0.55 * pump - flow), 0, 10)
            self.lower = np.clip(self.lower + 0.1 * (flow - (0.77 + self.leak) * np.sqrt(self.lower)), 0, 10)
        return self.lower + 0.05 * self.noise.standard_normal()


def plan(stream, set_point, last_pump, guess):
    """The next pump voltages that keep the forecast near the set point without moving much."""
    moves = MOVE_COST * (np.eye(HORIZON) - np.eye(HORIZON, k=-1))

    def errors(pump):
        return np.r_[stream.forecast(pump) - set_point, moves @ (pump - last_pump)]

    def slopes(pump):
        return np.vstack([stream.forecast(pump, return_jacobian=True)[1], moves])

    return least_squares(errors, guess, slopes, bounds=PUMP_RANGE, max_nfev=5).x


record = voltrain.read("examples/two_tanks.csv")
model = voltrain.Volterra(sample_rate=record.sample_rate).fit(record["pump"], record["level"])

tanks, stream = Tanks(), model.stream()
pump, levels = np.full(HORIZON, 3.0), []
for sample in range(300):
    if sample == 150:
        tanks.leak = 0.08  # which the model has never seen
    stream.step(pump[0])
    stream.measure(tanks.step(pump[0]))
    levels.append(tanks.lower)
    pump = plan(stream, 6.0, pump[0], np.r_[pump[1:], pump[-1]])

print(f"set point 6 cm: {np.mean(levels[100:150]):.2f} cm before the leak, {np.mean(levels[250:]):.2f} cm after it")
