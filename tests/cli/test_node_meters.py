"""HSMP, BMCs, the meter command, and meters that cannot be right."""

import base64
import csv
import http.server
import json
import os
import platform
import re
import ssl
import subprocess
import threading

import pytest
from fake_node import IPMI_FOLDER, MI300A
from fake_nvml import Gpu, steps

from manual import whole_text
from running import all_codes, by_id, in_total, measure, measure_around, near, obey_file_modes
from summaries import codes

ACPI_POWER = "class/hwmon/hwmon0/device/power1_average"
ACPI_UNKNOWN = "4294967295000\n"


@pytest.fixture
def on_path(monkeypatch):
    return lambda tool: monkeypatch.setenv("PATH", str(IPMI_FOLDER / tool), prepend=os.pathsep)


def test_hsmp_needs_no_root(joules, node):
    loads = [node.hsmp(steps(120, (1.5, 200))), node.hsmp(140)]
    node.write("class/powercap/intel-rapl:0/name", "package-0\n")
    node.write("class/powercap/intel-rapl:0/energy_uj", "1\n")
    (node.root / "class/powercap/intel-rapl:0/energy_uj").chmod(0)
    summary, _ = measure(joules, preexec_fn=obey_file_modes)
    assert summary["energy_j"] == near(sum(load.true_j(summary) for load in loads))
    assert (summary["scope"], all_codes(summary)) == ("cpu", set())


def test_hsmp_counts_once_beside_other_sensors_of_its_socket(joules, node):
    node.hsmp(120)
    node.cray("cpu_", 130)
    assert in_total(measure(joules, seconds=1)[1]) == {"hsmp:0"}
    node.rapl("intel-rapl:0", "package-0", 118)
    assert in_total(measure(joules, seconds=1)[1], "in_system_total") == {"rapl:package-0"}


def test_an_mi300a_holds_its_hsmp_socket(joules, node):
    node.amd(500, MI300A, version=6)
    node.hsmp(500)
    assert in_total(measure(joules, seconds=1)[1], "in_system_total") == {"amd:0"}


def test_an_hsmp_socket_that_fails_makes_the_total_incomplete(joules, node):
    node.hsmp(120), node.hsmp(0)
    summary, _ = measure(joules, seconds=1)
    assert (summary["mean_power_w"], summary["complete"]) == (near(120), False)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has HSMP's header")
def test_hsmp_through_its_device_file(joules, node, build_dir):
    node.write("class/misc/hsmp/dev", "10:120\n")
    node.write(node.dev / "hsmp", "120500\n90250\n")
    env = {"LD_PRELOAD": build_dir / "tests/fakes/hsmp/libfake_hsmp.so"}
    summary, channels = measure(joules, seconds=1, env=env)
    assert in_total(channels) == {"hsmp:0", "hsmp:1"}
    assert summary["mean_power_w"] == pytest.approx(210.75)
    assert (
        "dev/hsmp gives no power" in joules("run", "--sources", "hsmp", "true", status=125).stderr
    )


@pytest.mark.parametrize("tool", ["ipmitool", "ipmi-dcmi"])
@pytest.mark.clock_speed(2)
def test_a_bmc_is_the_system_and_is_asked_once_a_second(joules, node, nvml, on_path, tool):
    on_path(tool)
    gpu, bmc = nvml(Gpu(load_w=300)), node.bmc(steps(900, (3, 1000)), tool)
    summary, channels = measure(joules, seconds=6)
    assert summary["energy_j"] == near(gpu.true_j(summary))
    assert summary["system_energy_j"] == near(bmc.true_j(summary))
    assert (channels["nvidia:0"]["parent"], all_codes(summary)) == ("ipmi:node", set())
    assert len((node.bmc_folder / "runs").read_text().split()) <= 4 + summary["duration_s"]


def test_a_bmcs_uncertainty_and_calibration_say_that_it_is_coarse(joules, node, on_path):
    on_path("ipmitool")
    node.bmc(1044)
    table = joules("run", "-o", "run", "--html", "run.html", "sleep", 2).stderr
    assert "10 to 12% below" in " ".join(table.split())
    assert "10 to 12% below" in (joules.folder / "run.html").read_text()
    summary = joules.json("report", "run")
    assert summary["scope"] == "node"
    # Half of a step of 36 W, and the last update, which may not have come yet.
    assert summary["uncertainty_j"] > 18 * summary["duration_s"] + 0.5 * 1044


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("Instantaneous power reading: 0 Watts\n", "0 W, which is no reading"),
        ("Instantaneous power reading: 65535 Watts\n", "65535 W, which is no reading"),
        ("Instantaneous power reading: 25", "no power reading"),
        ("Current Power : 300 Watts\nPower Measurement : Not Available\n", "not measuring"),
        ("Instantaneous power reading: 9 Watts\nPower reading state is: deactivated\n", "not meas"),
    ],
)
def test_a_bmc_with_no_reading_is_absent(joules, node, on_path, answer, cause):
    on_path("ipmitool")
    node.bmc(100)
    node.write(node.bmc_folder / "answer", answer)
    assert measure(joules, seconds=0)[0]["estimated"]
    assert cause in joules("run", "--sources", "ipmi", "true", status=125).stderr


def test_a_bmc_is_not_looked_for_where_the_kernel_has_none(joules, node, on_path):
    on_path("ipmi-dcmi")
    node.write(node.bmc_folder / "failure", "could not find inband device\n")
    joules("list")
    assert not (node.bmc_folder / "runs").exists()
    assert "inband device" in joules("list", "--sources", "ipmi", status=1).stderr


@pytest.mark.clock_speed(2)
def test_the_meter_command_outranks_other_meters(joules, node):
    load = node.gauge("wall", steps(400, (3, 440)), per_w=1)
    node.acpi_meter("", 350)
    summary, channels = measure(joules, "--meter-command", f"cat {node.root}/wall", seconds=6)
    assert (summary["scope"], in_total(channels)) == ("node", {"meter:node"})
    assert summary["energy_j"] == near(load.true_j(summary))
    assert not all_codes(summary)


@pytest.mark.parametrize(
    "printed", ["412.5", " 412.5 W\\r\\n", "\\n412.5W", "4.125e2 Watts\\n\\n", "+412.50"]
)
def test_ways_to_print_watts(joules, printed):
    command = f"echo 'warning: 3 retries' >&2; printf '{printed}'"
    summary, _ = measure(joules, "--meter-command", command, seconds=0.6)
    assert (summary["mean_power_w"], all_codes(summary)) == (pytest.approx(412.5), set())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo 412,5", 'printed "412,5"'),
        ("echo 0.41 kW", 'printed "0.41 kW"'),
        ("echo 200; echo 212", 'printed "200" and more'),
        ("echo null", 'printed "null"'),
        ("echo -5", "-5 W, which is no reading"),
        ("echo 400; echo refused >&2; exit 1", "failed: refused"),
        ("{ echo refused >&2; false; } | cat", "failed: refused"),
    ],
)
def test_anything_else_is_no_reading_and_the_job_still_runs(joules, command, cause):
    summary = joules.json("run", "--meter-command", command, "sh", "-c", "exit 3", status=3)
    assert (summary["energy_j"], summary["estimated"]) == (None, False)
    assert any(cause in note["text"] for note in summary["channels"][0]["notes"])


def test_a_meter_command_that_does_not_exist_is_refused(joules, tmp_path):
    refusal = joules("run", "--meter-command", "no-such-meter", "touch", "ran", status=125).stderr
    assert "no-such-meter" in refusal
    assert not (tmp_path / "ran").exists()


def test_a_slow_meter_command_is_not_hung(joules):
    summary, _ = measure(joules, "--meter-command", "sleep 1.3; echo 500")
    assert (summary["mean_power_w"], summary["complete"]) == (near(500), True)
    assert not all_codes(summary)


def test_every_command_that_samples_takes_the_meter(joules):
    meter = ("--meter-command", "echo 500")
    assert "meter:node" in joules("list", *meter).stdout
    assert ",meter:node,node,false,500," in joules("watch", "--duration", 1, *meter).stdout
    joules("serve", "--textfile", "metrics", "--duration", 1, *meter)
    assert "meter:node" in (joules.folder / "metrics").read_text()
    assert "10 to 12%" in " ".join(joules("bench", "-r", 2, *meter, "sleep", 0.2).stdout.split())


def test_a_programs_windows_are_on_the_runs_meter(joules, python):
    def program():
        import time

        import joules

        with joules.Monitor() as monitor, monitor.window("step"):
            time.sleep(1)

    summary = joules.json("run", "--meter-command", "echo 500", python.path, python.script(program))
    assert summary["windows"][0]["mean_power_w"] == near(500)
    assert not codes(summary)


def test_the_run_keeps_its_meter_through_a_slow_read(joules, python, tmp_path):
    def program():
        import os
        import pathlib
        import time

        import joules

        os.environ["METER_W"] = "9"
        with joules.Monitor():
            pathlib.Path("slow").touch()
            time.sleep(4)

    command = "if rm slow 2>/dev/null; then sleep 0.8; fi; echo ${METER_W:-500}"
    summary = joules.json("run", "--meter-command", command, python.path, python.script(program))
    assert not (tmp_path / "slow").exists()
    assert summary["mean_power_w"] == pytest.approx(500)


def test_the_library_has_its_own_meter_in_the_folder_where_it_opened(joules, python, tmp_path):
    def program():
        import os
        import time

        import joules

        with joules.Monitor(meter_command="cat watts") as monitor:
            os.chdir("/")
            time.sleep(2.5)
        result = monitor.result()
        assert (round(result.mean_power_w), result.complete, result.notes) == (500, True, [])

    (tmp_path / "watts").write_text("500\n")
    summary = joules.json("run", "--meter-command", "echo 80", python.path, python.script(program))
    assert summary["mean_power_w"] == near(80)


def test_a_meter_command_that_prints_milliwatts(joules):
    summary, channels = measure(joules, "--meter-command", "echo 412500", seconds=0.6)
    assert summary["energy_j"] is None
    assert "impossible_readings" in codes(channels["meter:node"])


class Redfish(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        resources = {
            "/redfish/v1/Chassis/1/EnvironmentMetrics": {"PowerWatts": {"Reading": 374.5}},
            "/redfish/v1/Chassis/1/Power": {"PowerControl": [{"PowerConsumedWatts": 374.5}]},
        }
        account = "Basic " + base64.b64encode(b"reader:secret").decode()
        status = 404 if self.path not in resources else 200
        self.send_response(status if self.headers["Authorization"] == account else 401)
        body = json.dumps(resources.get(self.path)).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def bmc_address(tmp_path):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bmc "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out bmc.pem",
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "bmc.pem", tmp_path / "key.pem")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Redfish) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("is_older", [False, True])
def test_the_manuals_recipe_for_redfish(examples, joules, tmp_path, bmc_address, is_older):
    (recipe,) = examples
    if is_older:
        advice = re.search(r"On an older BMC.*?\.$", whole_text(), re.S | re.M)[0]
        for newer, older in re.findall(r"`(\S+)`\swith\s`(\S+)`", advice):
            assert newer in recipe
            recipe = recipe.replace(newer, older)
        assert "EnvironmentMetrics" not in recipe
    recipe = recipe.replace("-- ./app", "--json out.json -- sleep 2")
    env = {**os.environ, "BMC": bmc_address, "no_proxy": "127.0.0.1"}
    for password in ("secret", "wrong"):
        (tmp_path / "bmc.netrc").write_text(f"default login reader password {password}\n")
        subprocess.run(["sh", "-ec", recipe], cwd=tmp_path, env=env, check=True)
        summary = json.loads((tmp_path / "out.json").read_text())
        assert summary["mean_power_w"] == (near(374.5) if password == "secret" else None)
    assert "401" in str(summary["channels"][0]["notes"])


def test_a_meter_that_says_unknown_from_the_start_is_absent(joules, node):
    node.acpi_meter("", 400)
    node.write(ACPI_POWER, ACPI_UNKNOWN)
    package = node.rapl("intel-rapl:0", "package-0", 90)
    summary, _ = measure(joules, seconds=2)
    assert summary["system_energy_j"] == near(package.true_j(summary))
    assert "which means unknown" in " ".join(joules("list").stdout.split())


def test_a_meter_that_says_unknown_later_has_a_gap(joules, node):
    node.acpi_meter("", 400)
    summary, channels = measure_around(
        joules, lambda _: node.write(ACPI_POWER, ACPI_UNKNOWN), seconds=2
    )
    assert channels["acpi:0"]["peak_power_w"] == pytest.approx(400)
    assert not summary["complete"]
    assert "which means unknown" in str(channels["acpi:0"]["notes"])


@pytest.mark.parametrize(("meter_w", "is_low"), [(250, True), (760, False)])
def test_a_meter_that_reads_less_than_its_contents(joules, node, nvml, meter_w, is_low):
    """760 W for 800 W is within the two sides' calibration."""
    nvml(Gpu(load_w=600))
    node.rapl("intel-rapl:0", "package-0", 200)
    node.rapl("intel-rapl:0:0", "core", 150)
    node.acpi_meter("", meter_w)
    summary, channels = measure(joules, "-o", "run", seconds=2)
    assert summary["system_energy_j"] == near((800 if is_low else 760) * summary["duration_s"])
    assert codes(channels["acpi:0"]) == ({"reads_low"} if is_low else set())
    assert by_id(joules.json("report", "run")) == channels


@pytest.mark.clock_speed(2)
def test_windows_leave_out_a_module_that_reads_low(joules, node, nvml):
    nvml(Gpu(load_w=600))
    node.acpi_meter("Module Power Socket 0", 200)
    script = "joules mark begin a; sleep 1; joules mark end a"
    summary = joules.json("run", "--windows-csv", "rows.csv", "sh", "-c", script)
    (row,) = csv.DictReader((joules.folder / "rows.csv").read_text().splitlines())
    assert summary["windows"][0]["mean_power_w"] == near(600)
    assert float(row["mean_power_w"]) == near(600)
    doctor = joules.json("doctor")
    assert doctor["verdict"] == "faulty"
    assert by_id(doctor)["grace:0:module"]["faults"][0]["code"] == "reads_low"


def test_a_rail_that_is_not_known_does_not_discredit_its_socket(joules, node):
    node.acpi_meter("Total Power in uW socket 0", 150)
    node.acpi_meter("CPU Rail Power in uW socket 0", 70)
    node.acpi_meter("Board Power in uW socket 0", 600)
    summary, channels = measure(joules, seconds=2)
    assert (in_total(channels), all_codes(summary)) == ({"grace:0"}, {"unknown_rail"})


def test_crays_cpu_is_not_added_to_the_module_that_holds_it(joules, node, nvml):
    nvml(Gpu("GH200", 100, module_w=320))
    node.cray("", 460), node.cray("cpu_", 300)
    summary, channels = measure(joules)
    assert (in_total(channels, "in_system_total"), all_codes(summary)) == ({"cray:node"}, set())
