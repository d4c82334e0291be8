"""A period's figures under the names that dashboards know. An unknown figure is left out."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from joules._result import Channel, Result

    Pairs = Iterator[tuple[str, float | None]]


def numbered_gpus(result: Result) -> dict[int, Channel]:
    """By the number in the id, which is the vendor's tool's. A second vendor's GPUs follow on."""
    gpus: dict[int, Channel] = {}
    for channel in result.channels.values():
        number = channel.id.partition(":")[2]
        if channel.kind == "gpu" and number.isdigit():
            gpus[max(gpus) + 1 if int(number) in gpus else int(number)] = channel
    return gpus


def _of_gpus(period: Result, so_far: Result) -> Pairs:
    for number, gpu in numbered_gpus(period).items():
        yield f"gpu.{number}.clock.speed", gpu.clock_mhz
        for reason, share in gpu.throttle.items():
            yield f"gpu.{number}.clocks_throttle_reasons.{reason}", share
        yield f"gpu.{number}.power_w", gpu.mean_power_w
        yield f"gpu.{number}.energy_j", gpu.energy_j
        yield f"gpu.{number}.energy_so_far_j", so_far.channels[gpu.id].energy_j
        yield f"gpu.{number}.temperature_c", gpu.temperature_c
        yield f"gpu.{number}.utilisation_percent", gpu.utilisation_percent
    energy_j = period._summary["energy_by_kind_j"].get("gpu")
    if energy_j is not None:
        yield "gpu.total.power_w", energy_j / period.duration_s
    yield "gpu.total.energy_j", energy_j
    yield "gpu.total.energy_so_far_j", so_far._summary["energy_by_kind_j"].get("gpu")


def _of_job(period: Result, so_far: Result) -> Pairs:
    total = "joules.estimate" if period.estimated else "joules"
    yield f"{total}.power_w", period.mean_power_w
    yield f"{total}.energy_j", period.energy_j
    yield f"{total}.uncertainty_j", period.uncertainty_j
    yield f"{total}.energy_so_far_j", so_far.energy_j
    yield "joules.complete", float(period.complete)
    yield "joules.period_s", period.duration_s
    yield "joules.elapsed_s", so_far.duration_s


def _of_windows(run: Result) -> Pairs:
    total = "joules.estimate" if run.estimated else "joules"
    for name, window in run.windows.items():
        for unit in window.work:
            yield f"{total}.{name}.joules_per.{unit}", window.joules_per[unit]
            yield f"joules.{name}.per_second.{unit}", window.per_second[unit]


def metrics_of(period: Result, so_far: Result, run: Result) -> dict[str, float]:
    """`so_far` ends when the period does. `run` gives the windows."""
    pairs = (*_of_gpus(period, so_far), *_of_job(period, so_far), *_of_windows(run))
    return {key: value for key, value in pairs if value is not None and value == value}
