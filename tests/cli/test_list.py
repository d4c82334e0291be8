"""`joules list`."""

import json

from fake_nvml import FORBIDDEN, Gpu

HARDWARE = {
    *("nvidia", "amd", "intel", "jetson", "grace", "graphcore"),
    *("rapl", "hsmp", "cray", "ipmi", "meter"),
}


def test_every_absent_source_has_a_reason_and_a_remedy(joules):
    listing = joules.json("list")
    absent = [source for source in listing["sources"] if not source["available"]]
    assert {source["name"] for source in absent} == HARDWARE
    assert [channel["estimated"] for channel in listing["channels"]] == [True]
    table = joules("list").stdout
    assert max(map(len, table.splitlines())) <= 80
    for source in absent:
        assert source["reason"]
        assert source["remedy"]
        assert (source["reason"] + source["remedy"]).replace(" ", "") in "".join(table.split())


def test_it_shows_every_gpu_and_which_the_job_sees(joules, nvml):
    fake = nvml(Gpu("H100"), Gpu("A100"), Gpu("P100"))
    env = {"CUDA_VISIBLE_DEVICES": f"{fake.uuid(2)},{fake.uuid(0)}"}
    listing = json.loads(joules("list", "--json", "-", env=env).stdout)
    assert listing["gpus"] == ["nvidia:2", "nvidia:0"]
    assert [
        (channel["uid"], channel["selected"], channel["readable"])
        for channel in listing["channels"]
    ] == [(fake.uuid(0), True, True), (fake.uuid(1), False, True), (fake.uuid(2), True, True)]
    rows = [line.split() for line in joules("list", env=env).stdout.splitlines()]
    assert [row[-1] for row in rows if row and row[0].startswith("nvidia:")] == ["yes", "no", "yes"]


def test_an_unreadable_gpu_is_listed_as_that(joules, nvml):
    nvml(Gpu(rules=[FORBIDDEN]))
    assert joules.json("list")["channels"][0]["readable"] is False
    assert "unreadable" in joules("list").stdout


def test_output_that_cannot_be_written_is_a_failure(joules):
    assert "No space left" in joules("list", "--json", "/dev/full", status=1).stderr
    with open("/dev/full", "w") as full:
        assert "No space left" in joules("list", stdout=full, status=1).stderr
