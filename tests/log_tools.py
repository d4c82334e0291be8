"""Writes logs with a known energy, and reports on them."""

from datetime import datetime, timedelta, timezone

START_S = 1689329426  # 2023-07-14 10:10:26 UTC


def moment(offset_s, start_s=START_S):
    return datetime.fromtimestamp(start_s, timezone.utc) + timedelta(seconds=offset_s)


def stamp(offset_s, start_s=START_S):
    """As nvidia-smi writes it."""
    return moment(offset_s, start_s).strftime("%Y/%m/%d %H:%M:%S.%f")[:-3]


def table(*rows):
    return "".join(f"{row}\n" for row in rows)


def save(joules, content, name="log.csv"):
    path = joules.folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def report(joules, content, *options, **keywords):
    return joules.json("report", save(joules, content), *options, **keywords)


def refusal(joules, content, *options, **keywords):
    return joules("report", save(joules, content), *options, status=1, **keywords).stderr


def energies(summary):
    return {channel["id"]: channel["energy_j"] for channel in summary["channels"]}


def notes(summary):
    """The text of the run's and its channels' notes, by code."""
    owners = [summary, *summary["channels"]]
    return {note["code"]: note["text"] for owner in owners for note in owner["notes"]}
