"""Simulated runs, written as recordings, whose power is known exactly."""

import math
import random
from urllib.parse import quote

START_UNIX_S = 1767614400
START_S = 1000  # on the host's own clock
LAG_S = 0.1  # of a sensor that updates every 100 ms, as a mean over that time
SW_POWER_CAP, SW_THERMAL_SLOWDOWN = 4, 32


def write_recording(
    path,
    state,
    *,
    gpus,
    duration_s,
    step_s,
    host="node1",
    windows=(),
    command=("python", "train.py"),
    extra_lines=(),
):
    """state(gpu, time_s) gives watts, MHz, degrees and throttle bits, or None for no reading.

    A window is (name, begin_s, end_s) and perhaps a dict of work. An extra line is (time_s, text).
    """
    lines = [
        "joules-recording 1",
        f"origin host={quote(host)} boot={path.stem} job=simulated rank=-1 ranks=0"
        f" unix_offset_ns={(START_UNIX_S - START_S) * 10**9}"
        + "".join(f" arg={quote(word)}" for word in command),
        *(
            f"channel {gpu} id=nvidia:{gpu} uid=GPU-{path.stem}-{gpu} name=Simulated%20GPU kind=gpu"
            f" quantities=553 throttle_reasons=255 rated_power_w=700 max_step_s={3 * step_s}"
            f" power_period_s={LAG_S} power_window_s={LAG_S}"
            for gpu in range(gpus)
        ),
        f"start {START_S * 10**9}",
    ]
    everyone = f"{(1 << gpus) - 1:x}"
    marks = list(extra_lines)
    for name, begin_s, end_s, *work in windows:
        words = f"{quote(name)} {everyone} {round((START_S + begin_s) * 1e9)}"
        counts = "".join(
            f" {quote(unit)}={amount}" for each in work for unit, amount in each.items()
        )
        marks.append((begin_s, f"begin {words}"))
        marks.append((end_s, f"end {words} {round((end_s - begin_s) * 1e9)}{counts}"))
    marks.sort(key=lambda mark: mark[0])
    marks.reverse()
    for step in range(-1, round(duration_s / step_s) + 2):
        time_s = step * step_s
        lines.append(f"clock {round((START_S + time_s + LAG_S) * 1e6)}")
        for gpu in range(gpus):
            if reading := state(gpu, time_s):
                lines.append("0 {} p{:.1f} c{:.0f} t{:.0f} r{}".format(gpu, *reading))
        while marks and marks[-1][0] <= time_s:
            lines.append(marks.pop()[1])
    lines.append(f"stop {round((START_S + duration_s) * 1e9)} 0 0")
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def stream_ns(time_s):
    """A time in a made run, as its recording has it."""
    return round((START_S + time_s) * 1e9)


def use_line(begin_s, end_s, channel=0, **keys):
    """An extra line: who used a channel."""
    times = f"end_ns={stream_ns(end_s)} length_ns={stream_ns(end_s) - stream_ns(begin_s)}"
    return end_s, f"use {channel} {times} " + " ".join(f"{key}={keys[key]}" for key in keys)


def short_run(folder):
    """A minute of training on four GPUs. GPU 2 overheats and is throttled from 27 s to 42 s."""
    noise = random.Random(1)
    degrees = [38.0] * 4
    epochs = [(6 + 17 * i, 19 + 17 * i) for i in range(3)]

    def state(gpu, time_s):
        throttled = gpu == 2 and 27 <= time_s < 42
        watts = 95
        if any(begin <= time_s < end for begin, end in epochs):
            watts = 430 if throttled else 640 - 22 * gpu + 14 * math.sin(5 * time_s)
        elif any(end <= time_s < end + 3 for _, end in epochs):
            watts = 340 - 14 * gpu
        degrees[gpu] += (30 + watts * (0.095 if gpu == 2 else 0.07) - degrees[gpu]) / 60
        clock_mhz = 1230 if throttled else 1980 - (watts > 500) * 15 * (9 + gpu)
        return watts + noise.gauss(0, 3), clock_mhz, degrees[gpu], SW_THERMAL_SLOWDOWN * throttled

    windows = [
        ("load data", 0.5, 5.5),
        *(("train", begin, end, {"tokens": 4_200_000}) for begin, end in epochs),
        *(("validate", end, end + 3) for _, end in epochs),
    ]
    command = ("python", "train.py", "--epochs", "3")
    return write_recording(
        folder / "short.joules",
        state,
        gpus=4,
        duration_s=60,
        step_s=0.1,
        windows=windows,
        command=command,
    )


def day_run(folder):
    """A day on four GPUs. GPU 1 reads 905 W once, at 50,000 s, and GPU 3 misses the 19th hour."""
    noise = random.Random(2)

    def state(gpu, time_s):
        if gpu == 3 and 64_800 < time_s < 68_400:
            return None
        capped = gpu == 0 and 30_000 < time_s < 41_000
        watts = (560 if capped else 620 - 25 * gpu) if time_s % 7200 < 6900 else 130
        watts = 905 if (gpu, time_s) == (1, 50_000) else watts + noise.uniform(-25, 25)
        degrees = 30 + watts / 15 + 4 * math.sin(time_s / 13_751)
        return (
            watts,
            1500 if capped else 1800 + noise.choice((0, 15, 30)),
            degrees,
            SW_POWER_CAP * capped,
        )

    windows = [
        *(("step", at, at + 1.5) for at in range(0, 86_400, 2) if at % 7200 < 6900),
        *(("checkpoint", at, at + 300) for at in range(6900, 86_400, 7200)),
    ]
    return write_recording(
        folder / "day.joules", state, gpus=4, duration_s=86_400, step_s=1, windows=windows
    )


def cluster_run(folder, hosts=1000, gpus=4, duration_s=3000):
    """Each GPU of the middle host reads 880 W once, at 990 s. The next host idles from 1,500 s."""
    noise = random.Random(3)
    for host in range(hosts):
        level_w = noise.gauss(590, 18)

        def state(gpu, time_s, host=host, level_w=level_w):
            busy = time_s > 120 and time_s % 900 < 780 and (host != hosts // 2 + 1 or time_s < 1500)
            capped = busy and host % 7 == 3 and time_s > 1800
            watts = (level_w - 90 * capped if busy else 110) + noise.uniform(-15, 15)
            watts = 880 if (host, time_s) == (hosts // 2, 990) else watts
            return watts, 1500 if capped else 1830, 30 + watts / 14, SW_POWER_CAP * capped

        windows = [
            ("solve", max(at, 120), min(at + 780, duration_s)) for at in range(0, duration_s, 900)
        ]
        name = f"node{host:04}"
        write_recording(
            folder / f"{name}.joules",
            state,
            gpus=gpus,
            duration_s=duration_s,
            step_s=30,
            host=name,
            windows=windows,
            command=("./simulate", "--grid", "4096"),
        )
    return folder


# Each with the way that it is shown to people.
AWKWARD_NAMES = [
    *(
        (name.encode(), name)
        for name in (
            "</script><b id=x>",
            "<!--<script>",
            '" hidden x="',
            "&lt;%s%n",
            "=1+1",
            " @SUM(A1)",
            'a,b;"c"',
            "訓練 🔥",
        )
    ),
    (b"\x1b[2J\x07", r"\x1b[2J\x07"),
    (b"a\nb\r", r"a\nb\x0d"),
    ("\u202eab\u009b".encode(), r"\u202eab\u009b"),
    (b"caf\xe9", r"caf\xe9"),
]


def awkward_run(folder, name):
    """The host, the command, a window and its unit all have this name, in bytes."""
    return write_recording(
        folder / "run.joules",
        lambda gpu, time_s: (100, 1500, 60, 0),
        gpus=1,
        duration_s=3,
        step_s=0.1,
        host=name,
        command=[name],
        windows=[(name, 1, 2, {name: 5})],
    )
