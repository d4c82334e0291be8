"""`joules report` on jpwr's HDF5 files."""

import ctypes
import os
import resource
import shutil
import signal

import numpy
import pandas
import pytest
import tables
from fake_nvml import Gpu

START_S = 1767225600


def readings(rows=101):
    """A GPU at 100 W, and one that climbs by 1 W a row from 200 W. In 10 s they use 3500 J."""
    steps = numpy.arange(rows)
    columns = {"timestamps": START_S + steps / 10, "pynvml:0": 100.0, "pynvml:1": 200.0 + steps}
    return pandas.DataFrame(columns)


def save(table, path, key="jpwr", **options):
    table.to_hdf(path, key=key, **options)
    return path


def dates(table, unit="ns"):
    return pandas.to_datetime(round(table.timestamps * 1000), unit="ms").dt.as_unit(unit)


def with_gap(table):
    return table.assign(**{"pynvml:0": table["pynvml:0"].mask(table.index == 50)})


@pytest.fixture
def power(tmp_path):
    return save(readings(), tmp_path / "power.0.h5")


@pytest.fixture
def dates_stored_as_integers(monkeypatch):
    """pandas 3.1 can save dates in a compressed table only if PyTables has no type for them.

    That was so until PyTables 3.12, so this gives the files that people have from before it.
    """
    from_dtype = tables.Atom.from_dtype

    def refuse_dates(dtype, *default):
        if dtype.kind == "M":
            raise ValueError(dtype)
        return from_dtype(dtype, *default)

    monkeypatch.setattr(tables.Atom, "from_dtype", refuse_dates)


def refusal(joules, *words, **options):
    (line,) = joules("report", *words, status=1, **options).stderr.splitlines()
    return line


CHANGES = {
    "none": lambda table: table,
    "several blocks": lambda table: table.astype({"pynvml:0": "int16"}).assign(step=1),
    "float32": lambda table: table.astype({"pynvml:1": "float32"}),
    "NaN": with_gap,
    "dates": lambda table: table.assign(timestamps=dates(table)),
    "dates in ms": lambda table: table.assign(timestamps=dates(table, "ms")),
    "a zone": lambda table: table.assign(
        timestamps=dates(table, "us").dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "NaT": lambda table: table.assign(timestamps=dates(table).mask(table.index == 50)),
    "whole ns": lambda table: table.assign(timestamps=dates(table).astype("int64")),
    "times as index": lambda table: table.set_index("timestamps"),
    "dates as index": lambda table: table.assign(timestamps=dates(table)).set_index("timestamps"),
    "rows left out": lambda table: table[::2],
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("options", [{}, {"complevel": 9, "key": "df"}])
@pytest.mark.usefixtures("dates_stored_as_integers")
def test_a_table_gives_what_its_csv_gives(joules, tmp_path, change, options):
    table = CHANGES[change](readings())
    table.to_csv(tmp_path / "table.csv")
    zone = {"TZ": "EST5"}
    summary = joules.json("report", save(table, tmp_path / "power.h5", **options), env=zone)
    assert summary["energy_j"] == pytest.approx(3500, rel=0.01)
    assert summary == joules.json("report", "table.csv", env=zone)


def test_a_file_that_joules_wrote(joules, nvml, tmp_path):
    nvml(Gpu("H100", 100), Gpu("H100", 200))
    joules("jpwr", "--methods", "pynvml", "--df-out", "out", "sleep", 1)
    assert joules.json("report", "out")["mean_power_w"] == pytest.approx(300, rel=0.01)


def test_a_file_that_jpwr_wrote(joules, test_data):
    totals_wh = pandas.read_hdf(test_data / "jpwr/energy.vm.8953.h5")
    summary = joules.json("report", test_data / "jpwr/power.vm.8953.h5")
    assert summary["energy_j"] == pytest.approx(3600 * totals_wh.sum(), rel=1e-3)


def test_standard_input_leaves_nothing_behind(joules, power, tmp_path):
    (tmp_path / "scratch").mkdir()
    piped = {"input": power.read_bytes(), "text": False, "env": {"TMPDIR": "scratch"}}
    with power.open() as file:
        assert joules.json("report", "-", stdin=file) == joules.json("report", power)
    assert joules.json("report", "-", **piped) == joules.json("report", power)
    assert os.listdir(tmp_path / "scratch") == []
    piped["env"] = {"TMPDIR": "absent"}
    assert b"standard input cannot be copied" in refusal(joules, "-", **piped)


def test_a_long_file_takes_no_more_memory_and_no_disk(joules, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (24 << 20, 24 << 20))
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    path = save(readings(1_000_001).assign(**{"pynvml:1": 200.0}), tmp_path / "power.h5")
    assert path.stat().st_size > 24 << 20
    assert joules.json("report", path, preexec_fn=limit)["energy_j"] == pytest.approx(300 * 1e5)
    # A reader that gives up early has the last word.
    assert "--columns" in refusal(joules, path, "--columns", "timestamp,power.draw")


def test_a_folder_of_ranks_counts_each_run_once_in_whichever_form(joules, tmp_path):
    job = tmp_path / "job"
    job.mkdir()
    for rank in range(3):
        table = readings().assign(timestamps=lambda table, rank=rank: table.timestamps + rank)
        save(table, job / f"power.{rank}.h5")
        save(pandas.Series({"pynvml:0": 0.278, "pynvml:1": 0.694}), job / f"energy.{rank}.h5")
    assert "--add-logs" in refusal(joules, "job")
    summary = joules.json("report", "job", "--add-logs")
    assert summary["energy_j"] == pytest.approx(3 * 3500)
    assert [host["name"] for host in summary["hosts"]] == [f"job/power.{n}.h5" for n in range(3)]

    table.round(2).to_csv(job / "power.2.csv")
    both = joules.json("report", "job", "--add-logs")
    assert both["energy_j"] == pytest.approx(3 * 3500)
    assert "job/power.2.h5 is taken for the same run as job/power.2.csv" in str(both["notes"])
    assert "same run" in refusal(joules, "job/power.2.h5", job / "power.2.csv", "--add-logs")
    joules("report", "job/power.2.h5")
    (job / "power.2.csv").rename(job / "copy.csv")
    assert "count twice" in refusal(joules, "job", "--add-logs")


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (pandas.Series({"pynvml:0": 0.278}), {}, "totals, not its readings; report on the power"),
        (pandas.DataFrame({"rocm:0": [0.278]}), {}, "report on the power.*.h5"),
        (readings()["pynvml:0"], {"key": "gpu"}, "not jpwr's"),
        (readings(), {"format": "table"}, 'format "table"'),
        (readings(), {"complib": "blosc", "complevel": 5}, "compressed with blosc"),
        (readings().assign(host="node1"), {}, 'neither numbers nor dates in "host"'),
        (readings().assign(lag=pandas.Timedelta(1)), {}, 'neither numbers nor dates in "lag"'),
        (pandas.concat({0: readings()}), {}, "MultiIndex"),
        (readings().set_axis([0, 1, 2], axis=1), {}, "names are not all text"),
        (readings(0), {}, "no rows"),
        (pandas.DataFrame({"x" * 300_000: [1.0]}), {}, "256 KiB of column names"),
    ],
)
def test_what_cannot_be_read_says_why(joules, tmp_path, table, options, cause):
    save(table, tmp_path / "saved.h5", **options)
    message = refusal(joules, "saved.h5")
    assert message.startswith("joules: saved.h5 ")
    assert cause in message


def test_files_of_other_programs_and_of_several_tables(joules, tmp_path):
    with tables.open_file(tmp_path / "model.h5", "w") as file:
        file.create_array("/", "weights", numpy.ones(9))
    assert "model.h5 is HDF5 but not jpwr's" in refusal(joules, "model.h5")
    for key in "ab":
        save(readings(11), tmp_path / "many.h5", key)
    assert 'named "jpwr"' in refusal(joules, "many.h5")
    save(readings(), tmp_path / "many.h5")
    assert joules.json("report", "many.h5")["energy_j"] == pytest.approx(3500)


def check_damage_is_refused(joules, path):
    whole = path.read_bytes()
    for length in (100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        assert f"{path.name} is an HDF5 file that is cut short" in refusal(joules, path)
    # What a group holds is in an SNOD in HDF5's first layout, and in an OHDR in its second.
    group = b"SNOD" if b"SNOD" in whole else b"OHDR"
    for before, after in ((b"\r\n", b"\n"), (group, bytes(4)), (b"frame", bytes(5))):
        path.write_bytes(whole.replace(before, after))
        assert f"{path.name} is a damaged HDF5 file" in refusal(joules, path)


def test_a_file_that_is_cut_short_or_damaged(joules, power):
    check_damage_is_refused(joules, power)


def test_a_file_that_joules_wrote_and_that_is_damaged(joules, nvml, tmp_path):
    """libhdf5 1.x writes the first layout, and PyTables 3.12 the second."""
    nvml(Gpu("H100", 100))
    joules("jpwr", "--methods", "pynvml", "--df-out", "out", "sleep", 0.3)
    (path,) = tmp_path.glob("out/power.*.h5")
    check_damage_is_refused(joules, path)


def test_damage_after_many_good_rows_gives_no_figure(joules, tmp_path):
    path = save(readings(100_000), tmp_path / "power.h5", complevel=1)
    with tables.open_file(path) as file:
        values = file.root.jpwr.block0_values
        rows = values.chunkshape[0]
        last = values.chunk_info((99_999 // rows * rows, 0))
    with path.open("r+b") as file:
        file.seek(last.offset + 20)
        file.write(bytes(20))
    assert "power.h5 is a damaged HDF5 file" in refusal(joules, path)


def test_a_helper_that_is_missing_or_cannot_start_or_dies(joules, build_dir, power, tmp_path):
    joules.path = shutil.copy(joules.path, tmp_path)
    assert "power.0.h5 is HDF5, which needs the program joules-jpwr" in refusal(joules, power)
    helper = tmp_path / "joules-jpwr"
    helper.write_bytes((build_dir / helper.name).read_bytes().replace(b"libhdf5", b"LIBHDF5"))
    assert "Permission denied" in refusal(joules, power)
    helper.chmod(0o755)
    assert all(word in refusal(joules, power) for word in ("LIBHDF5", "install libhdf5"))
    helper.write_text(f"#!/bin/sh\n{build_dir / helper.name} $1 | head -50; kill -KILL $$\n")
    assert "power.0.h5: Killed" in refusal(joules, power)


def test_it_works_where_sigchld_is_ignored(joules, power):
    joules("report", power, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


def test_the_library_says_what_to_do_instead(build_dir, power):
    library = ctypes.CDLL(str(build_dir / "libjoules.so.0"))
    library.joules_error_message.restype = ctypes.c_char_p
    assert library.joules_result_load(bytes(power), None, ctypes.byref(ctypes.c_void_p())) != 0
    assert b"use 'joules report'" in library.joules_error_message()
