"""--windows on logs and recordings, and joules' own table of readings read back."""

import csv
import re

import pytest
from fake_nvml import Gpu

from log_tools import START_S, energies, notes, refusal, report, save, stamp, table

# Power climbs by 10 W a second from 100 W, for 20 s.
LOG = table("timestamp, power.draw [W]", *(f"{stamp(i)}, {100 + 10 * i}" for i in range(21)))


def windows(joules, *rows, start_s=START_S):
    lines = [f"{name},{start_s + begin:.6f},{start_s + end:.6f}" for name, begin, end in rows]
    return "--windows", save(joules, table("name,start,end", *lines), "windows.csv")


def by_name(summary, key="energy_j"):
    return {window["name"]: window[key] for window in summary["windows"]}


def test_windows_in_any_order_add_up_to_the_whole(joules):
    summary = report(joules, LOG, *windows(joules, ("b", 4, 10), ("a", 10, 20), ("a", 0, 4)))
    assert by_name(summary) == pytest.approx({"a": 2980, "b": 1020})
    assert by_name(summary, "count") == {"a": 2, "b": 1}
    assert set(notes(summary)) == {"timing_assumed"}


def test_overlapping_windows_of_one_name_count_their_time_once(joules):
    summary = report(joules, LOG, *windows(joules, ("a", 0, 6), ("a", 4, 10), ("b", 2, 2)))
    assert by_name(summary, "duration_s") == pytest.approx({"a": 10, "b": 0})
    assert by_name(summary)["a"] == pytest.approx(1500, rel=0.01)


def test_the_row_of_a_window_with_a_gap_says_so(joules):
    log = table(
        "timestamp, power.draw [W]", *(f"{stamp(i % 10 + i // 10 * 60)}, 100" for i in range(20))
    )
    options = windows(joules, ("whole", 1, 5), ("holed", 5, 65))
    rows = csv.DictReader(
        joules(
            "report", save(joules, log), *options, "--windows-csv", "-", env={"TZ": "UTC"}
        ).stdout.splitlines()
    )
    assert {row["name"]: row["complete"] for row in rows} == {"whole": "true", "holed": "false"}


def test_windows_past_the_readings(joules):
    rows = [("before", -9, -5), ("across", -5, 4), ("over", 10, 30), ("after", 3600, 3610)]
    summary = report(joules, LOG, *windows(joules, *rows))
    assert by_name(summary) == pytest.approx({"across": 480, "over": 2500}, rel=0.01)
    assert re.search('2, such as "before" on line 2.*TZ', notes(summary)["windows_outside"])
    assert '2, such as "across" on line 3' in notes(summary)["windows_clipped"]


def test_windows_on_a_log_with_no_dates(joules):
    log = table("time_s,power_w", *(f"{i},100" for i in range(11)))
    assert by_name(report(joules, log, *windows(joules, ("a", 2, 5), start_s=0))) == {"a": 300}
    assert (
        "no dates" in notes(report(joules, log, *windows(joules, ("a", 2, 5))))["windows_outside"]
    )


@pytest.mark.parametrize(
    "rows",
    [
        ("name,start_ms,end_ms", "a,60000,180000"),
        ("name,start_ns,end_ns", "a,60000000000,180000000000"),
        ("name,Start (min),End (min)", "a,1,3"),
        ("name,start (US/Eastern),end (US/Eastern)", "a,60,180"),
        ("name,start,end", ",min,min", "a,1,3"),
        ("name,start,end", "a,60 s,3 min"),
    ],
)
def test_windows_in_other_units(joules, rows):
    log = table("time_s,power_w", *(f"{i},{i}" for i in range(301)))
    summary = report(joules, log, "--windows", save(joules, table(*rows), "w.csv"))
    assert by_name(summary) == pytest.approx({"a": (180**2 - 60**2) / 2}, rel=0.001)


def test_windows_whose_header_says_utc(joules):
    log = table("unix_s,power_w", *(f"{START_S + i},100" for i in range(11)))
    path = save(joules, table("name,start_utc,end_utc", f"a,{stamp(2)},{stamp(5)}"), "w.csv")
    summary = report(joules, log, "--windows", path, env={"TZ": "JST-9"})
    assert by_name(summary) == pytest.approx({"a": 300})


def test_windows_given_as_dates(joules):
    path = save(joules, f"name,start,end\nétape,{stamp(0)},{stamp(4)}\n".encode("cp1252"), "w.csv")
    assert by_name(
        report(joules, LOG, "--windows", path, "--encoding", "WINDOWS-1252")
    ) == pytest.approx({"étape": 480}, rel=0.01)


def test_a_recording_takes_windows_and_its_readings_read_back(joules, nvml):
    nvml(Gpu("H100", 300), Gpu("A100", 100))
    run = joules.json("run", "-o", "job", "--csv", "readings.csv", "sleep", "2")
    option = windows(joules, ("middle", 0.5, 1.5), start_s=run["start_unix_s"])
    (window,) = joules.json("report", "job", *option)["windows"]
    assert window["duration_s"] == pytest.approx(1, abs=1e-5)
    assert window["energy_j"] == pytest.approx(400, rel=0.02)
    again = joules.json("report", "readings.csv")
    assert again["mean_power_w"] == pytest.approx(400, rel=0.02)
    assert [c["uid"] for c in again["channels"]] == [c["uid"] for c in run["channels"]]


def test_a_cut_last_window(joules):
    text = f"name,start,end\na,{START_S},{START_S + 4}\nb,{START_S + 4},16893"
    summary = report(joules, LOG, "--windows", save(joules, text, "w.csv"))
    assert by_name(summary) == pytest.approx({"a": 480}, rel=0.01)
    assert "(3)" in notes(summary)["last_line_cut"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,start,end\na,5,4\n", "line 2: .*before the window's start"),
        ("name,start,end\na,1,2\nb,soon,4\n", 'line 3: "soon" is not a time'),
        ("name,start,end\na,1,-\n", 'line 2: "-" is not a time'),
        ("name,start,end\n,1,2\n", "line 2: .*no name"),
        ("name,start,end\na,1,5,2,5\n", "line 2: it has 5 cells"),
        ("name,start,duration\na,1,2\n", "name,start,end"),
        ("", "empty"),
        ("name,start,end,unit,work\na,1,2,t,5\na,1,2,t,lots\n", 'line 3: "lots" is not an amount'),
        ("name,start,end,unit,work\na,1,2,t,-5\n", 'line 2: "-5" is not an amount of t'),
        ("name,start,end,unit,work\na,1,2,t,5 kW\n", 'line 2: "5 kW" is not an amount'),
        ("name,start,end,unit,work\na,1,2,,5\n", "line 2: .*has no unit"),
        ("name;start;end;work.t\na;1;2;1.234\n", "line 2: .*--decimal-mark"),
        ('name,start,end,work.t\na,1,2,"1,234"\n', "line 2: .*--decimal-mark"),
        ("name,start,end,unit,work,work.t\na,1,2,t,5,6\n", "line 2: it gives both 5 and 6 t"),
        ("name,start,end,other_work\na,1,2,t=5 u=-1\n", 'line 2: "u=-1" is not work'),
        (f"name,start,end,tag.id\na,1,2,{'x' * 256}\n", "line 2: .*at most 255 bytes"),
        (f"name,start,end,tag.{'x' * 256}\na,1,2,3\n", "line 1: .*1 to 255 bytes"),
        (f"name,start,end{''.join(f',tag.{i}' for i in range(9))}\na,1,2{',1' * 9}\n", "8 tags"),
        (f"name,start,end{''.join(f',work.{i}' for i in range(9))}\na,1,2{',1' * 9}\n", "8 units"),
    ],
)
def test_a_bad_file_of_windows(joules, text, message):
    assert re.search(message, refusal(joules, LOG, "--windows", save(joules, text, "w.csv")))


def test_an_output_never_replaces_the_file_of_windows(joules):
    option, path = windows(joules, ("a", 0, 4))
    before = path.read_bytes()
    refusal(joules, LOG, option, path, "--csv", path)
    assert path.read_bytes() == before


def test_the_table_of_readings_reads_back_with_nothing_counted_twice(joules):
    header = ",timestamps,pynvml:0,gh:Module Power Socket 0,gh:Grace Power Socket 0"
    log = table(header, *(f"{i},{START_S + i},100,{200 + i},60" for i in range(11)))
    first = report(joules, log, "--csv", "readings.csv")
    again = joules.json("report", "readings.csv")
    assert (again["energy_j"], again["system_energy_j"]) == pytest.approx((2050, 2050))
    assert energies(again) == pytest.approx(energies(first))
    assert again["start_unix_s"] == START_S

    lines = (joules.folder / "readings.csv").read_text().splitlines()
    assert "sensors_undescribed" in notes(report(joules, table(lines[0], *lines[4:])))


def test_the_table_of_several_hosts_reads_back(joules):
    paths = [save(joules, LOG, "a.csv"), save(joules, LOG.replace(", 1", ", 2"), "b.csv")]
    first = joules.json("report", *paths, "--add-logs", "--csv", "readings.csv")
    again = joules.json("report", "readings.csv")
    assert [c["energy_j"] for c in again["channels"]] == pytest.approx(
        [c["energy_j"] for c in first["channels"]]
    )
    assert len({channel["host"] for channel in again["channels"]}) == 2
