"""The rows of the table, and the one rule by which an energy is compared with the counter's."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

PASS, FAIL, FACT, SKIP = "pass", "FAIL", "fact", "skip"
# A plain read of the counter is up to one update old.
COUNTER_PERIOD_S = 0.1
# These say what the GPU did or is, not that a figure is in doubt.
HARMLESS_NOTES = {"throttled", "whole_gpu", "permission_denied", "windows_brief"}


class Finding(NamedTuple):
    verdict: str
    name: str
    detail: str


def judge(holds: bool, name: str, detail: str) -> Finding:
    return Finding(PASS if holds else FAIL, name, detail)


def counter_channel(channels: Iterable[dict[str, Any]], uuid: str) -> dict[str, Any]:
    """The channel that joules takes the GPU's counter to cover: on a GH200, its module."""
    by_uid = {channel["uid"]: channel for channel in channels}
    return by_uid.get(f"{uuid}:module") or by_uid[uuid]


def allowance_j(channel: dict[str, Any], peak_w: float) -> float:
    """How far joules may be from two plain reads, if its ± is honest."""
    return float(channel["uncertainty_j"] + COUNTER_PERIOD_S * peak_w)


def compare(name: str, channel: dict[str, Any], counter_j: float, share: float) -> Finding:
    """The figure must be within its own ±, and within that share of the counter's."""
    if math.isnan(counter_j):
        return Finding(SKIP, name, "this GPU has no energy counter")
    if channel["energy_j"] is None:
        return Finding(FAIL, name, f"no figure, where the counter gives {counter_j:.0f} J")
    error_j = channel["energy_j"] - counter_j
    near_j = share * counter_j + COUNTER_PERIOD_S * channel["peak_power_w"]
    return judge(
        abs(error_j) <= min(near_j, allowance_j(channel, channel["peak_power_w"])),
        name,
        f"{channel['energy_j']:.0f} ± {channel['uncertainty_j']:.0f} J; "
        f"the counter gives {counter_j:.0f} J ({100 * error_j / max(counter_j, 1):+.1f}%)",
    )


def check_notes(name: str, summary: dict[str, Any], uuid: str) -> Finding:
    holders = [summary, counter_channel(summary["channels"], uuid)]
    notes = [note for holder in holders for note in holder["notes"]]
    warnings = [
        f"{note['code']}: {note['text']}" for note in notes if note["code"] not in HARMLESS_NOTES
    ]
    detail = " ".join(warnings) or ", ".join(note["code"] for note in notes) or "none"
    return judge(summary["complete"] and not warnings, name, detail)
