"""Tags, and the windows' CSV file as new units and tags come."""

import csv
import os
import signal

import pytest
from fake_nvml import Gpu

from waiting import wait_until

pytestmark = pytest.mark.clock_speed(4)


@pytest.fixture(autouse=True)
def fake(nvml):
    return nvml(Gpu(load_w=100))


def read_rows(path):
    with open(path, encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert all(len(row) == len(header) for row in rows)
    return [dict(zip(header, row)) for row in rows]


def tags_of(rows):
    return [
        {key[4:]: cell for key, cell in row.items() if key.startswith("tag.") and cell}
        for row in rows
    ]


def test_tags_reach_the_result_the_rows_the_run_and_the_recording(python, joules, tmp_path):
    def program():
        import pickle

        import joules

        with joules.Monitor(windows_csv="own.csv") as monitor:
            tags = {"id": 17, "a b=": 'é, "x"', "absent": None, "empty": ""}
            with monitor.window("request", tags=tags) as first:
                first.tag(id=18, status="ok")
            monitor.begin("request", tags={"id": 19})
            second = monitor.end("request", tokens=5)
            monitor.window("request", tags={"id": 20})(lambda: None)()
            with monitor.window("request") as plain:
                pass
        results = pickle.loads(pickle.dumps([each.result() for each in (first, second, plain)]))
        assert [result.tags for result in results] == [
            {"id": 18, "a b=": 'é, "x"', "empty": "", "status": "ok"},
            {"id": 19},
            {},
        ]

    joules("run", "-o", "job", "--windows-csv", "run.csv", python.path, python.script(program))
    joules("report", "job", "--windows-csv", "replay.csv")
    for name in ("own.csv", "run.csv", "replay.csv"):
        assert tags_of(read_rows(tmp_path / name)) == [
            {"id": "18", "a b=": 'é, "x"', "status": "ok"},
            {"id": "19"},
            {"id": "20"},
            {},
        ]


def test_the_limits_of_tags_are_clear_errors(python):
    def program():
        import pytest

        import joules

        with joules.Monitor() as monitor:
            for tags, error, words in [
                (dict.fromkeys("abcdefghi", 1), joules.ArgumentError, "at most 8 tags, so not i"),
                ({"": 1}, joules.ArgumentError, "key must have 1 to 255 bytes"),
                ({"k" * 256: 1}, joules.ArgumentError, "key must have 1 to 255 bytes"),
                ({"id": "v" * 256}, joules.ArgumentError, "tag id must have at most 255 bytes"),
                ({"id": "a\0"}, joules.ArgumentError, "NUL"),
                ({1: 1}, TypeError, "strings for keys"),
                (["id"], TypeError, "must be a dict"),
            ]:
                with pytest.raises(error, match=words):
                    monitor.begin("refused", tags=tags)
            with monitor.window("full", tags=dict.fromkeys("abcdefgh", "v" * 255)) as full:
                full.tag(a="replaced")
            with pytest.raises(joules.StateError, match="has ended"):
                full.tag(a="late")
        return [note.code for note in monitor.result().notes]

    assert "window_unended" not in python.call(program)


def tag_in_turns(own_path, watched_path):
    """Each window brings a new column, once the row before it has been written."""
    import os
    import pathlib
    import signal

    import joules
    from waiting import wait_until

    monitor = joules.Monitor(windows_csv=own_path)
    for turn in range(3):
        with monitor.window('a,"b"', tags={f"key{turn}": f"x,{turn}"}) as window:
            window.add(tokens=turn)
        wait_until(lambda t=turn: pathlib.Path(watched_path).read_text().count("\n") == t + 2)
    pathlib.Path("done").write_text(" ".join(note.code for note in monitor.result().notes))
    os.kill(os.getpid(), signal.SIGSTOP)


@pytest.mark.parametrize("writer", ["library", "command"])
def test_a_file_is_widened_as_it_is_written_and_survives_a_kill(python, joules, tmp_path, writer):
    (tmp_path / "real").mkdir()
    real = tmp_path / "real/rows.csv"
    real.touch(0o640)
    (tmp_path / "rows.csv").symlink_to(real)
    if writer == "library":
        process = python.start(python.script(tag_in_turns, "rows.csv", "rows.csv"))
    else:
        script = python.script(tag_in_turns, None, "rows.csv")
        process = joules.start("run", "--windows-csv", "rows.csv", python.path, script)
    wait_until((tmp_path / "done").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    rows = read_rows(real)
    assert tags_of(rows) == [{f"key{turn}": f"x,{turn}"} for turn in range(3)]
    assert [(row["name"], row["work.tokens"]) for row in rows] == [('a,"b"', n) for n in "012"]
    assert (list(real.parent.iterdir()), real.stat().st_mode & 0o777) == ([real], 0o640)


def test_a_file_with_two_names_keeps_the_columns_of_its_first_rows(python, tmp_path):
    (tmp_path / "rows.csv").touch()
    os.link(tmp_path / "rows.csv", tmp_path / "link.csv")
    python.start(python.script(tag_in_turns, "rows.csv", "link.csv"))
    done = tmp_path / "done"
    assert "too_many_columns" in wait_until(lambda: done.exists() and done.read_text())
    assert tags_of(read_rows(tmp_path / "link.csv")) == [{"key0": "x,0"}, {}, {}]


def test_a_pipe_keeps_the_columns_of_its_first_rows(python):
    def program():
        import csv
        import os

        import joules

        reader, writer = os.pipe()
        with joules.Monitor(windows_csv=f"/dev/fd/{writer}") as monitor, open(reader) as pipe:
            with monitor.window("first", tags={"id": 1}):
                pass
            lines = [pipe.readline(), pipe.readline()]
            with monitor.window("second", tags={"late": "a,b", "id": 2}):
                pass
            lines.append(pipe.readline())
        codes = [note.code for note in monitor.result().notes]
        return [row[19:] for row in csv.reader(lines)], codes

    cells, codes = python.call(program)
    assert cells == [["tag.id"], ["1"], ["2"]]
    assert "too_many_columns" in codes


def test_a_pipe_with_no_rows_still_gets_a_header(python, joules):
    program = "import joules; joules.Monitor(windows_csv='/dev/stdout').close()"
    for done in (python("-c", program), joules("run", "--windows-csv", "-", "true")):
        assert done.stdout.startswith("name,")
        assert done.stdout.endswith(",share_j,concurrency\n")
