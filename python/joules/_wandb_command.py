"""joules-wandb, which `joules wandb` hands over to."""

from __future__ import annotations

import argparse
import contextlib
import os
import select
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import joules
from joules._logger import LEAST_EVERY_S, MOST_EVERY_S


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"joules: {message}\nSee 'joules wandb --help'.\n")

    def format_help(self) -> str:
        return super().format_help().replace("usage:", "Usage:", 1)


def number_in(least: float, most: float, unit: str) -> Callable[[str], float]:
    def parse(word: str) -> float:
        with contextlib.suppress(ValueError):
            if least <= float(word) <= most:
                return float(word)
        raise argparse.ArgumentTypeError(
            f"takes a number of {unit} from {least:.10g} to {most:.10g}, not {word!r}"
        )

    return parse


def parse_options() -> argparse.Namespace:
    parser = Parser(
        prog="joules wandb",
        usage="%(prog)s --wbname NAME --wbproj PROJECT [options]",
        description="Logs each GPU's mean clock, throttling, power and energy to a new Weights & "
        "Biases run, and prints them, until it is stopped.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--wbname", metavar="NAME", required=True, help="The run's name.")
    add("--wbproj", metavar="PROJECT", required=True, help="Its project.")
    add("--wbgroup", metavar="GROUP", help="Its group.")
    every = number_in(LEAST_EVERY_S, MOST_EVERY_S, "seconds")
    add("--every", metavar="S", type=every, default=30, help="Seconds per row. The default is 30.")
    add(
        "--duration", metavar="S", type=number_in(0.1, 1e9, "seconds"), help="Stop after S seconds."
    )
    add("--sources", metavar="LIST", help="As for 'joules run'.")
    add("--devices", metavar="LIST", help="As for 'joules run'.")
    add("--meter-command", metavar="CMD", help="As for 'joules run'.")
    interval = number_in(1, 60000, "milliseconds")
    add("--interval", metavar="MS", type=interval, help="The sampling period. The default is 100.")
    return parser.parse_args()


def complain(message: object, *where: object) -> None:
    with contextlib.suppress(OSError):
        print(f"joules: {message}", file=sys.stderr)


def figure(metrics: dict[str, float], key: str, unit: str) -> str:
    return f"{metrics[key]:,.0f} {unit}" if key in metrics else f"- {unit}"


def describe_throttling(metrics: dict[str, float], gpu: str) -> str:
    prefix = f"{gpu}.clocks_throttle_reasons."
    shares = {key[len(prefix) :]: share for key, share in metrics.items() if key.startswith(prefix)}
    active = [f"{reason} {share:.0%}" for reason, share in shares.items() if share > 0]
    return ", ".join(active) or ("not throttled" if shares else "throttling unknown")


def describe(metrics: dict[str, float]) -> Iterator[str]:
    total = "joules.estimate" if "joules.estimate.energy_j" in metrics else "joules"
    yield (
        f"At {metrics['joules.elapsed_s']:.1f} s, over {metrics['joules.period_s']:.1f} s: "
        f"{figure(metrics, f'{total}.power_w', 'W')}, {figure(metrics, f'{total}.energy_j', 'J')}"
        + " (estimate)" * (total != "joules")
        + " (incomplete)" * (not metrics["joules.complete"])
    )
    for gpu in dict.fromkeys(".".join(key.split(".")[:2]) for key in metrics):
        if gpu.startswith("gpu.") and gpu != "gpu.total":
            yield (
                f"  {gpu:<6} {figure(metrics, f'{gpu}.power_w', 'W'):>7}"
                f" {figure(metrics, f'{gpu}.energy_j', 'J'):>9}"
                f" {figure(metrics, f'{gpu}.clock.speed', 'MHz'):>10}"
                f"  {describe_throttling(metrics, gpu)}"
            )


def print_period(metrics: dict[str, float]) -> None:
    """Unbuffered, and a closed pipe costs only these lines."""
    with contextlib.suppress(OSError):
        os.write(1, "".join(f"{line}\n" for line in describe(metrics)).encode())


def catch_ending_signals() -> int:
    """Returns a descriptor that becomes readable when one comes."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    return reader


def log_until_stopped(monitor: joules.Monitor, run: Any, options: argparse.Namespace) -> bool:
    def log(metrics: dict[str, float]) -> None:
        try:
            run.log(metrics)
        finally:
            print_period(metrics)

    signals = catch_ending_signals()
    with joules.Logger(monitor, log, every_s=options.every) as logger:
        complain(f"logging {', '.join(monitor.channels)} every {options.every:g} s")
        select.select([signals], [], [], options.duration)
        monitor.close()
    for note in monitor.result().notes:
        complain(note)
    # Ctrl-C may now cut a slow upload short.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return logger.failures == 0


def measure(wandb: Any, options: argparse.Namespace) -> bool:
    with joules.Monitor(
        sources=options.sources,
        devices=options.devices,
        meter_command=options.meter_command,
        interval_ms=options.interval,
    ) as monitor:
        settings = wandb.Settings(x_disable_stats=True, console="off")
        with wandb.init(
            name=options.wbname, project=options.wbproj, group=options.wbgroup, settings=settings
        ) as run:
            return log_until_stopped(monitor, run, options)


def main() -> int:
    options = parse_options()
    warnings.showwarning = complain  # type: ignore[assignment]
    try:
        import wandb
    except ImportError as error:
        complain(f"'wandb' needs the W&B client ({error}); install it with: pip install wandb")
        return 1
    try:
        return 0 if measure(wandb, options) else 1
    except (joules.Error, wandb.Error) as error:
        complain(error)
    except KeyboardInterrupt:
        complain("interrupted")
    return 1


if __name__ == "__main__":
    sys.exit(main())
