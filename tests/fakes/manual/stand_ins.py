"""The names that the manual's Python takes for granted. Their work loads the fake GPUs."""

import random
import time
from types import SimpleNamespace

import fake_nvml

_noise = random.Random(1)


def _work(watts, seconds):
    fake_nvml.set_load(watts)
    time.sleep(seconds * _noise.gauss(1, 0.08))


def train(batch=None):
    _work(600, 0.12)
    return 4096


def model(batch):
    _work(420, 0.04)
    return SimpleNamespace(backward=lambda: _work(600, 0.07))


optimizer = SimpleNamespace(step=lambda: _work(250, 0.025))
loader = [SimpleNamespace(numel=lambda: 4096)] * 80
