"""--markdown on run, report and bench. test_compare_outputs.py has that of compare."""

import re

import pytest
from fake_nvml import Gpu, lost

import large_runs
from bench_tools import by_limit
from made_jobs import write_run
from made_runs import AWKWARD_NAMES, awkward_run, use_line, write_recording
from markdown_data import Markdown

TABLE = {"table", "thead", "tbody", "tr", "th", "td"}
OUR_MARKUP = {"paragraph", "inline", "text", "code_inline", "strong", "heading", *TABLE}
MARKED_UP = ["a|b", "a\\|b\\", "*a* _b_ ~~c~~", "`a` ``b`", "[a](b) ![c](d)", "1. a", "<b>a</b>"]


@pytest.fixture
def write(joules):
    def run(command, *args, **options):
        return Markdown(joules(command, "--markdown", "-", *args, **options).stdout)

    return run


def record(path, state=lambda gpu, time_s: (450, 1500, 60, 0), *, gpus=4, edit=("", ""), **options):
    """100 s."""
    write_recording(path, state, gpus=gpus, duration_s=100, step_s=0.1, **options)
    path.write_text(path.read_text().replace(*edit))
    return path


def figure(pattern, text):
    """The number at the # in the pattern."""
    match = re.search(pattern.replace("#", r"([\d.,]+)"), text)
    assert match, f"{pattern} is not in: {text}"
    return float(match[1].replace(",", ""))


def test_a_training_on_two_hosts(write, tmp_path):
    """8 GPUs at 450 W for 100 s use 360 kJ, which is 0.1 kWh."""
    for host in "ab":
        record(
            tmp_path / f"job/{host}.joules",
            host=host,
            windows=[("train", 10, 60, {"tokens": 45_000}), ("forward", 20, 30)],
            edit=("name=Simulated%20GPU", "name=NVIDIA%20H100 driver=550.54.15"),
        )
    factors = ("--carbon-intensity", 400, "--pue", 1.5, "--price", 0.2)
    page = write("report", "job", *factors, "--work", "flop=1.8e16", "--idle-power", 600)
    text = page.paragraph
    assert text.startswith("The command python train.py was monitored for 100.00 s on 8 × NVIDIA")
    for pattern, expected in {
        r"8 GPUs on 2 hosts was # ± [\d.]+ kJ": 360,
        r"\(# kWh\)": 0.1,
        r"1.8e\+16 flop, at # ± \S+ GFLOPS/W": 50,
        r'"train" took 180.0 ± \S+ kJ for 90,000 tokens, at # ± \S+ J each': 2,
        r"\(# per joule\)": 0.5,
        r"idle draw of 600 W was #": 300,
        r"PUE of 1.5, the total becomes # ± \S+ kWh": 0.15,
        r"400 g CO2e per kWh, that corresponds to # ± \S+ g": 60,
        r"price of 0.2 per kWh, it costs #": 0.03,
    }.items():
        assert figure(pattern, text) == expected
    for words in (
        "leaves out the CPUs, main memory, the rest",
        "power readings, integrated over time (driver 550.54.15)",
        "95% interval",
        "does not include the sensors' calibration",
    ):
        assert words in text
    assert "Note that" not in text
    assert "incomplete" not in page.source
    assert page.values["Hardware"] == "8 × NVIDIA H100 on 2 hosts"
    assert page.values["Started"] == "2026-01-05 (UTC)"
    assert [(row["Window"], row["Within"], row["Share"]) for row in page.table("Window")] == [
        ("train", "", "50%"),
        ("forward", "train", "10%"),
        ("(no window)", "", "50%"),
    ]


def test_no_factor_is_invented(write, tmp_path):
    path = record(tmp_path / "run.joules")
    assert not re.search("CO2|PUE|[Cc]ost|price", write("report", path).source)
    page = write("report", path, "--carbon-intensity", 400)
    assert figure("the total corresponds to #", page.paragraph) == 20
    assert not re.search("PUE|[Cc]ost|price", page.source)


def test_a_live_run_gives_what_its_recording_does(joules, write, nvml):
    nvml(Gpu("H100"), Gpu("P100"), driver="570.86.10")
    page = write("run", "-o", "job", "--label", "model=7b", "sh", "-c", "sleep 1; exit 3", status=3)
    assert write("report", "job").source == page.source
    assert "It failed (exit status 3)." in page.paragraph
    assert "counters where they could be used, and otherwise integrated power" in page.paragraph
    assert re.fullmatch("1 × .*H100.* and 1 × .*P100.*", page.values["Hardware"])
    assert page.values["Software"] == joules("--version").stdout.strip()
    assert (page.values["Driver"], page.values["Labels"]) == ("570.86.10", "model=7b")


def test_an_estimate_is_called_one(write):
    options = ("--sources", "estimate", "--work", "tokens=5", "--carbon-intensity", 400)
    page = write("run", *options, "sleep", "0.6")
    for words in ("The estimated energy", "at an estimated", "the estimate corresponds", "a model"):
        assert words in page.paragraph
    assert "calibration" not in page.paragraph
    assert "Energy" not in page.values


def test_unknown_energy_gives_no_figure(write, nvml):
    nvml(Gpu(rules=[lost(from_s=-1)]))
    page = write("run", "--carbon-intensity", 400, "--work", "tokens=5", "sleep", "0.3")
    assert "The energy is unknown" in page.paragraph
    assert not re.search(r"±|kWh|\bJ\b|CO2", page.paragraph)
    assert page.values["Energy"] == "unknown"


def test_a_gap_is_in_the_paragraph_and_the_tables(write, tmp_path):
    def state(gpu, time_s):
        return None if gpu == 0 and time_s > 50 else (450, 1500, 60, 0)

    path = record(tmp_path / "run.joules", state, windows=[("train", 40, 80, {"tokens": 5})])
    page = write("report", path)
    assert "The data are incomplete" in page.paragraph
    assert figure(r"incomplete: a device was measured for #%", page.paragraph) == 25
    assert page.values["Energy"].endswith("incomplete")
    assert page.table("Window")[0]["Remarks"].startswith("incomplete")
    assert any(re.match("Note: nvidia:0: There is no usable", text) for text in page.paragraphs)


def test_a_neighbour_and_the_jobs_share(write, tmp_path):
    use = {"own": 25, "other": 75, "own_holders": 1, "other_holders": 1}
    lines = [use_line(second, second + 1, **use) for second in range(100)]
    text = write("report", record(tmp_path / "run.joules", gpus=1, extra_lines=lines)).paragraph
    assert figure("The job's share, going by its use of the devices, was #", text) == 11.25
    assert "other processes used the devices too" in text


@pytest.mark.parametrize(("channel", "is_told"), [(0, True), (1, False)])
def test_only_a_warning_on_the_total_is_in_the_paragraph(write, tmp_path, channel, is_told):
    path = record(
        tmp_path / "run.joules",
        gpus=2,
        extra_lines=[(1, f"note {channel} power_stuck Stuck.")],
        edit=("-1 name=Simulated%20GPU kind=gpu", "-1 kind=cpu"),
    )
    page = write("report", path)
    assert ("looked stuck" in page.paragraph) == is_told
    assert f"Note: nvidia:{channel}: Stuck." in page.paragraphs


@pytest.mark.parametrize(
    ("scope", "left_out", "has_gpu"),
    [
        ("accelerators", "the CPUs, main memory, the rest of the machine", True),
        ("cpu", "the accelerators, main memory, the rest of the machine", False),
        ("system", "main memory, the rest of the machine", True),
    ],
)
def test_each_scope_says_what_it_leaves_out(write, nvml, node, scope, left_out, has_gpu):
    nvml(Gpu())
    node.rapl("intel-rapl:0", "package-0", 90)
    page = write("run", "--scope", scope, "sleep", "0.6")
    assert f"and leaves out {left_out}" in page.paragraph
    assert ("H100" in page.paragraph) == has_gpu


def test_a_nodes_meter_holds_each_gpu_once(write, nvml, node):
    nvml(Gpu())
    node.cray("", 900)
    node.cray("accel0_", 300)
    page = write("run", "--scope", "system", "sleep", "0.6")
    assert "leaves out what lies outside a node" in page.paragraph
    assert re.fullmatch("1 × [^×]*H100[^×]*", page.values["Hardware"])


def test_a_rail_is_not_named_as_hardware(write, node):
    node.jetson([("VDD_GPU_SOC", 10), ("VDD_CPU_CV", 4), ("VIN_SYS_5V0", 2)])
    text = write("run", "sleep", "0.6").paragraph
    assert "for 1 module" in text
    assert "VDD" not in text


def test_a_sum_of_runs_by_other_releases(write, tmp_path):
    write_run(tmp_path / "runs", 0, 10, (0, 1), version="0.0.9", described={0: "driver=535"})
    write_run(
        tmp_path / "runs", 20, 30, (2,), version="0.0.9", described={2: "driver=550"}, status=2
    )
    page = write("report", "runs", "--sum")
    assert "20.00 s in all, over 2 runs, on 3 × H100. At least one run failed" in page.paragraph
    assert "recording by joules 0.0.9, using the hardware's energy counters" in page.paragraph
    assert page.values["Driver"] == "535 and 550"
    assert [row["Remarks"] for row in page.table("Part")] == ["", "failed"]


def test_a_real_log_is_not_said_to_be_measured_by_joules(write, test_data):
    page = write("report", test_data / "logs/nvsmi_stuck_sensor_unknown_error.csv")
    assert page.paragraph.startswith("The log covers")
    assert "from a log" in page.paragraph
    assert "a power sensor looked stuck, so the figure is unreliable" in page.paragraph
    assert "Hardware" not in page.values


@pytest.mark.parametrize(
    "make", [large_runs.eventful_hosts, large_runs.names, large_runs.units_of_one_name]
)
def test_it_stays_short(write, tmp_path, make):
    assert len(write("report", *make(tmp_path, 1000)).source) < 6000


def test_many_models_are_counted_but_not_all_named(write, tmp_path):
    for host in range(7):
        record(
            tmp_path / f"job/{host}.joules", gpus=2, host=f"n{host}", edit=("Simulated", f"M{host}")
        )
    assert write("report", "job").values["Hardware"].endswith("2 × M3 GPU and 6 more on 7 hosts")


@pytest.mark.parametrize(("name", "shown"), [*AWKWARD_NAMES, *((each, each) for each in MARKED_UP)])
def test_names_stay_text(write, tmp_path, name, shown):
    page = write("report", awkward_run(tmp_path, name))
    assert page.markup <= OUR_MARKUP - {"strong", "heading"}
    assert page.codes in ([shown], [f"'{shown}'"])
    assert f'The phase "{shown}" took' in page.paragraph
    row = page.table("Window")[0]
    assert row["Window"] == shown.strip()
    assert row["Work"].startswith(f"5 {shown}: ")


@pytest.mark.parametrize("name", MARKED_UP)
def test_labels_and_notes_stay_text(write, tmp_path, name):
    note = "note -1 read_failed " + name.replace(" ", "%20")
    page = write("report", write_run(tmp_path, 0, 2, labels={name: name}, lines=[note]))
    assert page.markup <= OUR_MARKUP
    assert page.values["Labels"] == f"{name}={name}"
    assert page.paragraphs[1:] == [f"Note: {name}"]


@pytest.mark.clock_speed(4)
def test_repeats(write, nvml):
    nvml(Gpu(load_w=300))
    page = write("bench", "-r", 3, "-o", "runs", "sleep", "2")
    assert write("report", "runs").source == page.source
    text = page.paragraph
    assert text.startswith("The command sleep 2 was run 3 times on 1 × NVIDIA H100")
    energy_j, time_s = figure(r"for 1 GPU was # ± \S+ J", text), figure(r"kWh\) in #", text)
    assert energy_j == pytest.approx(300 * time_s, rel=0.03)
    for words in ("the mean of 3 runs", "scatter between runs", "calibration", "leaves out"):
        assert words in text
    assert [row["Runs"] for row in page.table("Runs")] == ["3"]


@pytest.mark.clock_speed(4)
def test_a_sweep_of_limits(write, nvml):
    job = by_limit(nvml(Gpu()), {200: 3, 400: 2.5})
    page = write("bench", "--power-limits", "200,400", "--window", "work", "-r", 2, *job)
    text = page.paragraph
    assert "to compare 2 limits" in text
    assert figure('window "work" alone at 200 W was #', text) == pytest.approx(600, rel=0.15)
    assert "200 W uses" in text
    assert [row["Limit"] for row in page.table("Runs")] == ["200 W", "400 W"]
    assert len(page.table("Goal")) == 3


def test_variants_stay_text_and_one_run_claims_no_interval(write, nvml):
    nvml(Gpu())
    page = write("bench", "--param", "x=a|b,*c*", "-r", 1, "sh", "-c", "sleep 0.2", "{x}")
    assert page.markup <= OUR_MARKUP
    assert [row["Variant"] for row in page.table("Runs")] == ["x=a|b", "x=*c*"]
    assert "a single run cannot show what is chance" in page.paragraph
    assert "95%" not in page.paragraph


def test_a_bench_with_no_run_that_counts(write, nvml):
    nvml(Gpu())
    page = write("bench", "false", status=1)
    assert "No run counts, so there is no result." in page.paragraph
    assert page.tables == []
