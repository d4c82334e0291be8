"""Results and runs in a notebook."""

import re

import pytest
from fake_nvml import Gpu

from made_jobs import write_run
from made_runs import write_recording

MEASURE = """
import time, joules
with joules.Monitor(output="job") as monitor:
    with monitor.window("<i>step</i>") as step:
        time.sleep({seconds})
        step.add(tokens=100)
run = joules.load("job")
run
"""
LEAVE_OPEN = """
live = joules.Monitor(output="live", windows_csv="rows.csv")
with live.window("cell"):
    time.sleep(0.3)
live
"""


def html_of(path):
    import joules

    return joules.load(path)._repr_html_()


def rows_of(html):
    return [re.findall(r">([^<]*)</td>", row) for row in re.findall(r"<tr><td.*?</tr>", html)]


@pytest.mark.heavy
def test_cells_show_tables_and_charts_and_can_be_run_twice(python, nvml, tmp_path):
    def program(cells):
        from nbclient import NotebookClient
        from nbformat import v4

        notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, cells)))
        NotebookClient(notebook, kernel_name="python3").execute()
        return [cell.outputs for cell in notebook.cells]

    nvml(Gpu(load_w=300))
    cells = [MEASURE.format(seconds=0.5), MEASURE.format(seconds=1.5), LEAVE_OPEN, LEAVE_OPEN]
    cells += ["monitor", "step.result()", "run.plot()", "run.power()", "run.result().duration_s"]
    cells += ["live.close(); live.windows().name.tolist()"]
    own = {"JUPYTER_RUNTIME_DIR": tmp_path, "IPYTHONDIR": tmp_path}
    outputs = python.call(program, cells, env=own)
    first, second, _, live, closed, step, plot, power, duration, names = (
        cell[-1]["data"] for cell in outputs
    )
    assert [len(cell) for cell in outputs] == [1, 2, 1, 1, 1, 1, 1, 1, 1, 1]
    assert "last of 2 runs" in outputs[1][0]["text"]
    for shown in (first, second, closed):
        window, channel = rows_of(shown["text/html"])
        assert (window[0], channel[0]) == ("&lt;i&gt;step&lt;/i&gt;", "nvidia:0")
        assert float(window[6]) == pytest.approx(300, rel=0.03)
        assert "J/tokens" in window[7]
        assert 'src="data:image/png;base64,iVBOR' in shown["text/html"]
    assert rows_of(live["text/html"])[0][:3] == ["cell", "", "1"]
    assert "J/tokens" in step["text/html"]
    assert plot["image/png"].startswith("iVBOR")
    assert "<table" in power["text/html"]
    assert float(duration["text/plain"]) >= 1.5
    assert names["text/plain"] == "['cell']"


def test_a_large_run_shows_in_a_screenful(python, tmp_path):
    windows = [(f"w{i}", i / 10, (i + 1) / 10) for i in range(25)]
    write_run(tmp_path / "job", 0, 3, range(22), windows=windows)
    html = python.call(html_of, "job")
    assert len(rows_of(html)) == 40
    assert re.findall(r"And \d[^.]*", html) == ["And 5 more window names", "And 2 more channels"]


@pytest.mark.parametrize(("hours", "has_chart"), [(3.9, True), (4.1, False)])
def test_a_long_run_is_not_read_again_just_to_be_shown(python, tmp_path, hours, has_chart):
    path = write_recording(
        tmp_path / "a.joules",
        lambda *_: (100, 1, 40, 0),
        gpus=2,
        duration_s=hours * 3600,
        step_s=60,
    )
    html = python.call(html_of, str(path))
    assert ("<img" in html, "plot()" in html) == (has_chart, not has_chart)
