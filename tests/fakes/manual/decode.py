"""A memory-bound job that ends once the tuner has chosen, which takes longer on a busy machine."""

import atexit
import sys

import fake_nvml
import fake_training
import nvtx

HELD_STEPS = 270  # more than the longest trial, of 128 steps, that began again once
settings = fake_training.settings()
locks_mhz = []


def step():
    locks_mhz.append(next(settings)[0])
    if locks_mhz[-1] and locks_mhz[-HELD_STEPS:] == locks_mhz[-1:] * HELD_STEPS:
        sys.exit()
    return nvtx.annotate("step")


fake_nvml.set_busy(100)
atexit.register(fake_nvml.set_load, None)
fake_training.train(["memory", 6000], step)
