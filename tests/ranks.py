"""What the tests of many ranks share."""

import re


def as_rank(rank, count=4, job="job"):
    """The environment that Open MPI would give it."""
    return {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": count, "PMIX_NAMESPACE": job}


def lifetime_s(recording):
    """When a rank started and stopped, on the monotonic clock."""
    times = re.findall(r"^(?:start|stop) (\d+)", recording.read_text(), re.MULTILINE)
    return [int(time_ns) / 1e9 for time_ns in times]


def span_s(recordings):
    """From the first rank's start to the last rank's end."""
    times = [time_s for recording in recordings for time_s in lifetime_s(recording)]
    return min(times), max(times)
