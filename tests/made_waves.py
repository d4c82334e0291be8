"""Recordings of a square wave, as different kinds of sensor would see it."""

import random
from dataclasses import dataclass

from made_runs import stream_ns

DURATION_S = 40
LOW_W, HIGH_W = 90, 400


@dataclass
class Sensors:
    """Power is a mean over window_s, every 100 ms; None for a device with only a counter."""

    window_s: float | None
    counter_period_s: float = 0.1
    counter_step_s: float = 1
    gain: float = 1
    reset_at_s: float = 1e9
    lag_s: float = 0  # as stated
    blind_s: tuple = (0, 0)  # power cannot be read


def true_j(time_s, period_s):
    periods, into_s = divmod(time_s + 100, period_s)
    return LOW_W * time_s + (HIGH_W - LOW_W) * (periods * period_s / 2 + min(into_s, period_s / 2))


def write_square_wave(path, sensors, period_s, gpus=3, energy_j=true_j):
    """Returns each GPU's power readings."""
    noise = random.Random(1)
    power = "" if sensors.window_s is None else f"power_window_s={sensors.window_s}"
    lines = ["joules-recording 1", "origin host=node1 boot=b job=j rank=-1 ranks=0 version=0.1.0"]
    lines += [
        f"channel {gpu} id=nvidia:{gpu} uid=GPU-{gpu} kind=gpu quantities={5 if power else 4}"
        f" counter_period_s={sensors.counter_period_s} max_step_s=1.5 rated_power_w=700"
        + (f" power_period_s=0.1 power_lag_s={sensors.lag_s} {power}" if power else "")
        for gpu in range(gpus)
    ]
    lines.append(f"start {stream_ns(0)}")
    readings = [[] for _ in range(gpus)]
    for step in range(10 * DURATION_S + 3):
        time_s = step / 10 + noise.uniform(0, 0.004)
        lines.append(f"clock {stream_ns(time_s) // 1000}")
        for gpu in range(gpus):
            values = []
            if power and not sensors.blind_s[0] < time_s < sensors.blind_s[1]:
                end_s = time_s - (time_s + 0.03 * gpu) % 0.1012
                used_j = energy_j(end_s, period_s) - energy_j(end_s - sensors.window_s, period_s)
                readings[gpu].append(round(used_j / sensors.window_s + noise.uniform(-2, 2), 1))
                values.append(f"p{readings[gpu][-1]}")
            if step % round(10 * sensors.counter_step_s) == 0:
                end_s = time_s - (time_s + 0.03 * gpu) % (1.012 * sensors.counter_period_s)
                since_s = sensors.reset_at_s if end_s > sensors.reset_at_s else -50
                used_j = energy_j(end_s, period_s) - energy_j(since_s, period_s)
                values.append(f"e{sensors.gain * used_j:.3f}")
            lines += [f"0 {gpu} {' '.join(values)}"] if values else []
    path.write_text("\n".join([*lines, f"stop {stream_ns(DURATION_S)} 0 0\n"]))
    return readings
