"""Writes the recordings that the ranks of a job would leave, with a known true energy."""

from __future__ import annotations

import functools
import random
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

STEP_US = 100_000
STEPS_PER_S = 10
UNIX_OFFSET_S = 1_800_000_000
TOKENS_PER_WINDOW = 1000
CHANNEL = (
    "name={model} kind=gpu quantities=1021 throttle_reasons=255 power_period_s=0.1 "
    "power_window_s=0.1 counter_period_s=0.1 rated_power_w=700 max_step_s=1.5"
)


@dataclass(frozen=True)
class Device:
    """Its power wanders by up to `noise_w` around `power_w`, and evens out within each second."""

    power_w: float = 300
    noise_w: float = 0
    clock_mhz: int = 1700
    throttle: int = 0
    utilisation_percent: int = 90
    model: str = "H100"
    window_s: float = 0.8  # its rank spends this much of each second in a window "step"


def _powers_w(device, seconds, seed):
    generator = random.Random(seed)
    for _ in range(seconds * STEPS_PER_S // 2 + 1):
        offset_w = generator.uniform(-device.noise_w, device.noise_w)
        yield from (device.power_w + offset_w, device.power_w - offset_w)


@functools.lru_cache(maxsize=32)
def _body(devices, rank, seconds, start_s):
    """Rank 0 polls every device. The others keep the spare reading of each second."""
    powers = [_powers_w(device, seconds, seed) for seed, device in enumerate(devices)]
    lines = [f"start {start_s * 10**9}"]
    last_us = 0
    for step in range(seconds * STEPS_PER_S + 1):
        second, tenth = divmod(step, STEPS_PER_S)
        time_us = start_s * 10**6 + step * STEP_US
        if step % (10 * STEPS_PER_S) == 0:
            lines.append(f"clock {time_us}")
            last_us = time_us
        for index, device in enumerate(devices):
            values = f"p{next(powers[index]):.3f}"
            if tenth == 0:
                values += (
                    f" e{5000 + device.power_w * second} c{device.clock_mhz} m1593 t60"
                    f" u{device.utilisation_percent} b2048 l700 r{device.throttle}"
                )
            if rank == 0 or tenth == 0:
                lines.append(f"{time_us - last_us} {index} {values}")
                last_us = time_us
        if tenth == 0 and second < seconds:
            window = f"step {1 << rank:x} {time_us * 1000}"
            length_ns = round(devices[rank].window_s * 1e9)
            lines += [f"begin {window}", f"end {window} {length_ns} tokens={TOKENS_PER_WINDOW}"]
    return "\n".join([*lines, f"stop {(start_s + seconds) * 10**9} 0 0", ""])


def write_host(
    folder,
    number,
    devices,
    *,
    host_count=1,
    seconds=10,
    uptime_s=1000,
    skew_s=0,
    job="job",
    command=("train",),
    ranked=True,
):
    """One rank for each device, each seeing them all. Returns their paths."""
    Path(folder).mkdir(exist_ok=True)
    host = f"node{number}"
    channels = "".join(
        f"channel {index} id=nvidia:{index} uid=GPU-{host}-{index} "
        f"{CHANNEL.format(model=device.model)}\n"
        for index, device in enumerate(devices)
    )
    offset_ns = (UNIX_OFFSET_S + skew_s - uptime_s) * 10**9
    words = " ".join(f"arg={quote(word)}" for word in command)
    paths = []
    for local_rank in range(len(devices) if ranked else 1):
        rank, count = number * len(devices) + local_rank, host_count * len(devices)
        place = f"rank={rank} ranks={count}" if ranked else "rank=-1 ranks=0"
        paths.append(Path(folder, f"{quote(job)}-{host}-rank{rank}.joules"))
        paths[-1].write_text(
            f"joules-recording 1\norigin host={host} boot={host} job={quote(job)} {place} "
            f"unix_offset_ns={offset_ns} {words}\n{channels}"
            + _body(tuple(devices), local_rank, seconds, uptime_s)
        )
    return paths
