"""AMD, Grace, RAPL, Cray and Graphcore, through `joules run`, against a simulation's truth."""

import os
import signal

import pytest
from fake_node import MI100, MI300A, MI300X, RAPL_RANGE_UJ, RX6900XT, RX7600
from fake_nvml import Gpu, steps

from running import all_codes, in_total, measure, measure_around, near, obey_file_modes
from summaries import codes
from waiting import state_of, wait_until

AMD_FOLDER = "class/drm/card0/device"
AMD_POWER = f"{AMD_FOLDER}/hwmon/hwmon0/power1_average"


def test_amd_in_every_table_version(joules, node):
    loads = [node.amd(steps(200 + 10 * n, (1.5, 300)), MI300X, version=n) for n in range(10)]
    summary, channels = measure(joules)
    for number, load in enumerate(loads):
        channel = channels[f"amd:{number}"]
        assert channel["energy_j"] == near(load.true_j(summary))
        assert (channel["method"], codes(channel)) == ("counter", set())
    assert summary["energy_j"] == near(sum(load.true_j(summary) for load in loads))
    assert summary["scope"] == "accelerators"
    assert summary["complete"]


def test_amd_from_either_power_file(joules, node):
    loads = [
        node.amd(150, version=None, power_file="power1_average"),
        node.amd(250, MI300X, version=None, power_file="power1_input"),
        node.amd(350, MI300X, version=42, power_file="power1_input"),
    ]
    summary, channels = measure(joules, seconds=1)
    for load, channel in zip(loads, channels.values()):
        assert channel["energy_j"] == near(load.true_j(summary))
        assert channel["method"] == "power"
    assert codes(channels["amd:2"]) == {"metrics_unknown"}


@pytest.mark.clock_speed(2)
def test_amd_counters_that_stick_crawl_reset_or_wrap(joules, node):
    cases = [
        (lambda true_j: 5000, {"counter_stuck"}),
        (lambda true_j: min(true_j, 400), {"counter_stuck"}),
        (lambda true_j: true_j / 1000, {"counter_stuck"}),
        (lambda true_j: 30000 + true_j if true_j < 400 else true_j - 400, {"counter_reset"}),
        (lambda true_j: 65536 - 400 + true_j, set()),
    ]
    loads = [node.amd(200, MI100, counter_j=counter_j) for counter_j, _ in cases]
    summary, channels = measure(joules, seconds=5)
    for load, channel, (_, expected) in zip(loads, channels.values(), cases):
        assert channel["energy_j"] == near(load.true_j(summary)), channel["id"]
        assert expected <= codes(channel) if expected else not codes(channel), channel["id"]
    assert channels["amd:0"]["method"] == "power"
    assert channels["amd:4"]["method"] == "counter"


def test_amd_counter_that_disagrees_keeps_both_figures(joules, node):
    load = node.amd(65, counter_j=lambda true_j: true_j * 37 / 65)
    summary, channels = measure(joules)
    channel, truth_j = channels["amd:0"], load.true_j(summary)
    assert channel["integrated_power_j"] == near(truth_j)
    assert channel["counter_j"] == near(truth_j * 37 / 65)
    assert "counter_disagrees" in codes(channel)
    assert channel["uncertainty_j"] > 0.3 * truth_j


@pytest.mark.parametrize(
    ("model", "counter_j"),
    [
        (RX7600, lambda true_j: 0),
        # Near enough to the truth to pass every check, in a unit that nobody has confirmed.
        (RX6900XT, lambda true_j: 5000 + 1.05 * true_j),
        (RX6900XT, lambda true_j: 5000 + true_j * 1000 / 2**16),
    ],
    ids=["none", "5% high", "millijoules"],
)
def test_a_radeons_counter_never_moves_its_total(joules, node, model, counter_j):
    load = node.amd(200, model, counter_j=counter_j)
    summary, channels = measure(joules, seconds=2)
    assert summary["energy_j"] == pytest.approx(load.true_j(summary), rel=0.005)
    assert (channels["amd:0"]["method"], all_codes(summary)) == ("power", set())


def test_the_hotspot_bit_is_throttling_only_before_rdna3(joules, node):
    hotspot, edge = 1 << 36, 1 << 35
    for model, status in [(RX6900XT, hotspot), (RX7600, hotspot), (RX7600, hotspot | edge)]:
        node.amd(200, model, throttle_status=status)
    _, channels = measure(joules, seconds=0.6)
    assert [each["throttle"]["sw_thermal_slowdown"] for each in channels.values()] == [1, 0, 1]


def test_an_idle_gpu_is_never_throttled(joules, node, nvml):
    nvml(*(Gpu(throttle=0x4, utilisation_percent=percent) for percent in (0, 3, 8)))
    node.amd(20, RX6900XT, throttle_status=1)
    node.write(f"{AMD_FOLDER}/gpu_busy_percent", "0\n")
    summary, channels = measure(joules, seconds=0.6)
    assert [each["throttle"]["sw_power_cap"] for each in channels.values()] == [0, 0, 1, 0]
    (note,) = summary["notes"]
    assert note["text"].startswith("nvidia:2 on")


@pytest.mark.parametrize(("visible", "expected"), [(None, {"amd:1", "amd:2"}), ("0", {"amd:1"})])
def test_a_container_has_only_the_amd_gpus_of_its_render_nodes(joules, node, visible, expected):
    for watts in (100, 200, 300):
        node.amd(watts)
    for minor in (129, 130):
        node.write(node.dev / f"dri/renderD{minor}", "")
    env = {"HIP_VISIBLE_DEVICES": visible} if visible else {}
    summary, channels = measure(joules, seconds=0.6, env=env)
    assert (in_total(channels), all_codes(summary)) == (expected, set())


def test_a_user_outside_the_render_group_still_watches_every_gpu(joules, node):
    for minor in (128, 129):
        node.amd(100)
        node.write(node.dev / f"dri/renderD{minor}", "")
        (node.dev / f"dri/renderD{minor}").chmod(0)
    assert joules.json("list", preexec_fn=obey_file_modes)["gpus"] == ["amd:0", "amd:1"]
    (node.dev / "dri/renderD129").chmod(0o666)
    assert joules.json("list", preexec_fn=obey_file_modes)["gpus"] == ["amd:1"]


def test_a_card_whose_other_partitions_are_denied_is_shared(joules, node):
    node.amd(600, MI300X, version=6, partitions=8)
    for number in range(3, 9):
        (node.root / f"class/kfd/kfd/topology/nodes/{number}/properties").chmod(0)
    _, channels = measure(joules, seconds=0.6, preexec_fn=obey_file_modes)
    assert "2 of this card's 8 partitions" in channels["amd:0"]["notes"][0]["text"]


def test_a_wild_power_reading_is_dropped(joules, node):
    load = node.amd(52, version=None)
    summary, channels = measure_around(
        joules, lambda _: node.glitch(AMD_POWER, "3690000000000000000\n"), seconds=2
    )
    assert summary["energy_j"] == near(load.true_j(summary))
    assert channels["amd:0"]["peak_power_w"] == pytest.approx(52)
    assert "impossible_readings" in codes(channels["amd:0"])


@pytest.mark.clock_speed(2)
def test_amd_throttling_is_a_share_of_time(joules, node):
    node.amd(300, MI300X, version=7, throttled_share=0.5)
    node.amd(300, MI300X, version=5)
    _, channels = measure(joules, seconds=7)
    assert channels["amd:0"]["throttle"]["sw_power_cap"] == pytest.approx(0.5, abs=1 / 6)
    assert channels["amd:0"]["throttle"]["sw_thermal_slowdown"] == 0
    assert channels["amd:0"]["clock_mhz"] == pytest.approx(1700)
    assert (channels["amd:1"]["throttle"] or {}).get("sw_power_cap") is None


@pytest.mark.parametrize(("visible", "shared"), [("3", True), ("2,3", False)])
def test_an_mi250_card_counts_once(joules, node, visible, shared):
    node.mi250(300)
    card = node.mi250(500)
    summary, channels = measure(joules, env={"ROCR_VISIBLE_DEVICES": visible})
    assert summary["energy_j"] == near(card.true_j(summary))
    assert in_total(channels) == {"amd:2"}
    assert channels["amd:2"]["shared"] == shared


def test_mi300_partitions_count_once_in_kfd_order(joules, node):
    first = node.amd(600, MI300X, version=6, bus=0x80, partitions=8)
    node.amd(200, MI300X, version=6, bus=0x20, partitions=8)
    summary, channels = measure(joules, env={"HIP_VISIBLE_DEVICES": "1,2"})
    assert summary["energy_j"] == near(first.true_j(summary))
    assert in_total(channels) == {"amd:1"}
    assert channels["amd:1"]["shared"]


def test_an_mi300a_holds_its_cpu_package(joules, node):
    apu = node.amd(500, MI300A, version=6)
    node.rapl("intel-rapl:0", "package-0", 480)
    summary, channels = measure(joules)
    assert summary["energy_j"] == summary["system_energy_j"] == near(apu.true_j(summary))
    assert "includes_cpu" in codes(channels["amd:0"])


def test_a_suspended_gpu_is_unknown_rather_than_zero(joules, node):
    node.amd(100)
    node.write(f"{AMD_FOLDER}/power/runtime_status", "suspended\n")
    summary, channels = measure(joules, seconds=0.6)
    assert summary["energy_j"] is None
    assert "suspended" in str(channels["amd:0"]["notes"])


def grace_hopper(node, nvml, **options):
    nvml(*(Gpu("GH200", 100 + 50 * socket, module_w=100) for socket in range(4)))
    return [node.grace(socket, 200 + 50 * socket, **options) for socket in range(4)]


@pytest.mark.parametrize("since_linux_6_15", [False, True])
@pytest.mark.clock_speed(4)
def test_four_grace_hoppers_total_their_modules(joules, node, nvml, since_linux_6_15):
    modules = grace_hopper(node, nvml, since_linux_6_15=since_linux_6_15)
    summary, channels = measure(joules)
    assert in_total(channels) == {f"nvidia:{socket}:module" for socket in range(4)}
    assert summary["energy_j"] == near(sum(module.true_j(summary) for module in modules))
    assert summary["system_energy_j"] == summary["energy_j"]
    assert channels["nvidia:0"]["mean_power_w"] == near(100)
    assert not any(codes(channel) for channel in channels.values())


def test_one_gpu_of_four_is_charged_one_module(joules, node, nvml):
    modules = grace_hopper(node, nvml)
    summary, channels = measure(joules, seconds=1, env={"CUDA_VISIBLE_DEVICES": "2"})
    assert in_total(channels) == {"nvidia:2:module"}
    assert summary["energy_j"] == near(modules[2].true_j(summary))
    assert [channels[f"grace:{n}:module"]["shared"] for n in range(4)] == [True, True, False, True]
    assert summary["system_energy_j"] == near(sum(module.true_j(summary) for module in modules))


@pytest.mark.parametrize("rail_w", [170, 240])
def test_nvmls_module_power_outranks_the_withdrawn_rail(joules, node, nvml, rail_w):
    fake = nvml(Gpu("GH200", 100, module_w=100))
    node.grace(0, module_w=rail_w)
    summary, _ = measure(joules, seconds=1)
    truth_j = fake.true_j(summary, module=True)
    assert summary["energy_j"] == summary["system_energy_j"] == near(truth_j)
    assert not all_codes(summary)


def test_without_nvmls_module_power_the_rail_stands(joules, node, nvml):
    nvml(Gpu("GH200", 100, refused_scope=1))
    node.grace(0, module_w=200)
    assert in_total(measure(joules, seconds=1)[1]) == {"grace:0:module"}


def test_modules_are_found_by_the_drivers_answer(joules, nvml):
    nvml(Gpu("GH200", 150, name="NVIDIA Graphics Device"), Gpu(load_w=300, ignores_scope=True))
    summary, channels = measure(joules, seconds=2, env={"CUDA_DEVICE_ORDER": "PCI_BUS_ID"})
    assert set(channels) == {"nvidia:0", "nvidia:0:module", "nvidia:1"}
    assert (summary["mean_power_w"], all_codes(summary)) == (near(250 + 300), set())


def gb200_tray(node, nvml, buses=(1, 2, 3, 4)):
    """Two modules of 700 and 1,100 W. NVML shows only the GPUs on `buses`."""
    gpus_w = {1: 200, 2: 300, 3: 400, 4: 500}
    modules_w = {1: 700, 2: 700, 3: 1100, 4: 1100}
    nvml(*(Gpu("GB200", gpus_w[n], bus=n, module_w=modules_w[n] - gpus_w[n]) for n in buses))
    for bus in gpus_w:
        node.pci_device(f"0000:0{bus}:00.0", 0x10DE, numa_node=(bus - 1) // 2)


@pytest.mark.parametrize("has_module_rails", [False, True])
@pytest.mark.parametrize("options", [(), ("--devices", "all")])
@pytest.mark.clock_speed(4)
def test_a_gb200_module_counts_once_in_the_system(joules, node, nvml, has_module_rails, options):
    gb200_tray(node, nvml)
    for socket, module_w in enumerate((720, 1130)):
        node.grace(socket, module_w if has_module_rails else None)
    summary, channels = measure(joules, *options, seconds=1)
    assert summary["mean_power_w"] == near(1400)
    assert summary["system_energy_j"] == near(1800 * summary["duration_s"])
    assert in_total(channels, "in_system_total") == {"nvidia:0:module", "nvidia:2:module"}
    assert not all_codes(summary)


def test_ranks_that_each_see_one_gpu_of_a_gb200_module_count_it_once(joules, node, nvml):
    ranks = []
    for rank, bus in enumerate((3, 4)):
        gb200_tray(node, nvml, [bus])
        env = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2, "JOULES_JOB": "job"}
        ranks.append(joules.start("run", "-o", "job", "sleep", 2, env=env))
    assert [rank.wait() for rank in ranks] == [0, 0]
    summary = joules.json("report", "job")
    assert summary["mean_power_w"] == pytest.approx(900, rel=0.05)
    assert summary["system_energy_j"] == near(1100 * summary["duration_s"])


def test_other_platforms_socket_labels_are_sockets(joules, node):
    labels_w = {
        "Total Input Power in uW": 150,
        "CPU Rail Input Power in uW": 70,
        "CPU Rail Output Power in uW": 55,
        "SoC Rail Input Power in uW": 6,
        "DRAM Power in uW": 8,
        "Total CPU Energy In uJ": 900_000,
        "Chipthrot DDR Throttle (samples x1000)": 1,
    }
    for socket in range(2):
        for label, watts in labels_w.items():
            node.acpi_meter(f"{label} socket {socket}", watts)
    summary, channels = measure(joules, seconds=1)
    assert (summary["scope"], in_total(channels)) == ("cpu", {"grace:0", "grace:1"})
    assert summary["system_energy_j"] == summary["energy_j"] == near(300 * summary["duration_s"])
    assert not all_codes(summary)


def test_a_socket_with_no_number_is_not_the_node(joules, node):
    node.acpi_meter("Module Socket A", 300)
    summary, _ = measure(joules, seconds=0.6)
    assert summary["estimated"]
    assert "unknown_rail" in codes(summary)


def test_the_table_shows_the_nesting_and_what_is_shared(joules, node, nvml):
    grace_hopper(node, nvml)
    node.acpi_meter("", 2000)
    table = joules("run", "sleep", "0.6", env={"CUDA_VISIBLE_DEVICES": "2"}).stderr
    nesting = ["acpi:0*", "nvidia:2:module", "grace:2:module", "grace:2*", "grace:2:sysio*"]
    indents = [
        line.index(name) for name in nesting for line in table.splitlines() if f" {name} " in line
    ]
    assert indents == [indents[0] + 2 * depth for depth in range(5)]


def test_grace_alone_totals_its_sockets(joules, node):
    sockets = [node.grace(0, grace_w=steps(80, (1.5, 110))), node.grace(1, grace_w=120)]
    meter = node.acpi_meter("", 400)
    summary, channels = measure(joules)
    assert (summary["scope"], in_total(channels)) == ("cpu", {"grace:0", "grace:1"})
    assert summary["energy_j"] == near(sum(socket.true_j(summary) for socket in sockets))
    assert summary["system_energy_j"] == near(meter.true_j(summary))
    assert channels["acpi:0"]["shared"]


def test_rapl_across_many_wraps(joules, node):
    loads = [
        node.rapl("intel-rapl:0", "package-0", steps(100, (1.5, 150)), range_uj=80 * 10**6),
        node.rapl("intel-rapl:0:0", "dram", 20, start_uj=RAPL_RANGE_UJ - 30 * 10**6),
    ]
    node.rapl("intel-rapl:0:1", "core", 60)
    summary, channels = measure(joules, seconds=4)
    assert summary["scope"] == "cpu"
    assert summary["energy_j"] == near(sum(load.true_j(summary) for load in loads))
    assert summary["energy_by_kind_j"]["memory"] == near(loads[1].true_j(summary))
    assert channels["rapl:package-0"]["shared"]
    assert not any(codes(channel) for channel in channels.values())


def test_rapl_zones_are_listed_and_counted_once(joules, node):
    psys = node.rapl("intel-rapl:1", "psys", 10)
    package = node.rapl("intel-rapl:0", "package-0", 4)
    node.rapl("intel-rapl:0:0", "core", 1)
    node.rapl("intel-rapl-mmio:0", "package-0", 4)
    summary, channels = measure(joules)
    assert len(channels) == 4
    assert (summary["scope"], summary["energy_j"]) == ("cpu", near(package.true_j(summary)))
    assert summary["system_energy_j"] == near(psys.true_j(summary))


def test_several_psys_zones_add_up(joules, node):
    for socket, name in enumerate(("psys", "psys-1")):
        node.rapl(f"intel-rapl:{socket}", f"package-{socket}", 100)
        node.rapl(f"intel-rapl:{2 + socket}", name, 150 + 20 * socket)
    summary, _ = measure(joules, "-o", "run", seconds=2)
    assert summary["system_energy_j"] == near(320 * summary["duration_s"])
    assert "for 1 whole node" in joules("report", "run").stdout


def test_a_rapl_counter_that_never_moves_is_not_zero(joules, node):
    node.rapl("intel-rapl:0", "package-0", 0)
    summary, channels = measure(joules, seconds=2)
    assert summary["energy_j"] is None
    assert "counter_stuck" in codes(channels["rapl:package-0"])


def test_a_dram_counter_that_never_moves_leaves_the_run_complete(joules, node):
    package = node.rapl("intel-rapl:0", "package-0", 90)
    node.rapl("intel-rapl:0:0", "dram", 0)
    summary, channels = measure(joules, seconds=2)
    assert summary["energy_j"] == near(package.true_j(summary))
    assert (summary["complete"], summary["notes"]) == (True, [])
    assert in_total(channels) == {"rapl:package-0"}
    dram = channels["rapl:package-0:dram"]
    assert dram["energy_j"] is None
    assert [note["code"] for note in dram["notes"]] == ["counter_stuck"]


@pytest.mark.clock_speed(4)
def test_root_only_rapl_leaves_the_gpu_and_one_note(joules, node, nvml):
    gpu = nvml(Gpu("A100", 200))
    for package in range(2):
        folder = f"class/powercap/intel-rapl:{package}"
        node.write(f"{folder}/name", f"package-{package}\n")
        node.write(f"{folder}/energy_uj", "1\n")
        (node.root / folder / "energy_uj").chmod(0)
    summary, _ = measure(joules, preexec_fn=obey_file_modes)
    assert summary["energy_j"] == near(gpu.true_j(summary))
    (note,) = summary["notes"]
    assert "intel-rapl:0/energy_uj" in note["text"]
    assert "chmod" in note["text"]


@pytest.mark.parametrize("fault", ["refused", "missing"])
def test_a_socket_that_cannot_be_read_makes_the_total_incomplete(joules, node, fault):
    readable = node.rapl("intel-rapl:0", "package-0", 100)
    node.write("class/powercap/intel-rapl:1/name", "package-1\n")
    if fault == "refused":
        node.write("class/powercap/intel-rapl:1/energy_uj", "1\n")
        (node.root / "class/powercap/intel-rapl:1/energy_uj").chmod(0)
    summary, channels = measure(joules, seconds=2, preexec_fn=obey_file_modes)
    assert summary["energy_j"] == near(readable.true_j(summary))
    assert (summary["complete"], summary["system_complete"]) == (False, False)
    assert "intel-rapl:1/energy_uj" in channels["rapl:package-1"]["notes"][0]["text"]


def cray_blade(node):
    watts = {"": 2000, "cpu_": 200, "memory_": 150, "accel0_": 500, "accel1_": 400}
    return {prefix: node.cray(prefix, load_w) for prefix, load_w in watts.items()}


def test_cray_alone(joules, node):
    loads = cray_blade(node)
    summary, channels = measure(joules)
    assert in_total(channels) == {"cray:accel0", "cray:accel1"}
    assert summary["system_energy_j"] == near(loads[""].true_j(summary))
    for prefix, load in loads.items():
        assert channels[f"cray:{prefix[:-1] or 'node'}"]["energy_j"] == near(load.true_j(summary))


def test_cray_gives_way_to_the_devices_own_sensors(joules, node):
    loads = cray_blade(node)
    card, _ = node.mi250(480), node.mi250(390)
    package = node.rapl("intel-rapl:0", "package-0", 180)
    summary, channels = measure(joules, env={"ROCR_VISIBLE_DEVICES": "0,1"})
    assert in_total(channels) == {"amd:0"}
    assert summary["energy_j"] == near(card.true_j(summary))
    assert summary["system_energy_j"] == near(loads[""].true_j(summary))
    assert summary["energy_by_kind_j"]["cpu"] == near(package.true_j(summary))


def test_a_job_with_no_gpu_is_not_charged_crays_accelerators(joules, node):
    cray_blade(node)
    node.mi250(480)
    summary, channels = measure(joules, seconds=1, env={"ROCR_VISIBLE_DEVICES": ""})
    assert (summary["scope"], in_total(channels)) == ("cpu", {"cray:cpu", "cray:memory"})


@pytest.mark.usefixtures("gc_inventory")
def test_graphcore_boards_count_once(joules, node, tmp_path):
    boards = [node.ipu_board(220), node.ipu_board(130, "C600")]
    summary = joules.json("run", "sh", "-c", "echo $GCDA_MONITOR > seen; sleep 3")
    assert summary["energy_j"] == near(sum(board.true_j(summary) for board in boards))
    assert summary["scope"] == "accelerators"
    assert (tmp_path / "seen").read_text() == "1\n"
    runs = (node.ipu_folder / "runs").read_text().split()
    assert len(runs) <= 4 + summary["duration_s"]


@pytest.mark.usefixtures("gc_inventory")
def test_one_ipu_of_a_board_shares_it(joules, node):
    board, _ = node.ipu_board(220), node.ipu_board(150)
    summary, channels = measure(joules, "--devices", "graphcore:1", seconds=1)
    assert summary["energy_j"] == near(board.true_j(summary))
    assert channels["graphcore:0:board"]["shared"]


@pytest.mark.usefixtures("gc_inventory")
@pytest.mark.parametrize("neighbour", [os.getpid(), 2**22 + 1], ids=["here", "on another host"])
def test_only_the_jobs_own_ipus_count(joules, node, neighbour):
    own, _, _ = node.ipu_board(220), node.ipu_board(150), node.ipu_board(0)
    node.holders.update({2: neighbour, 3: neighbour})
    options = ("-o", "run", "--csv", "run.csv")
    summary, channels = measure_around(
        joules, lambda pid: node.holders.update({0: pid, 1: pid}), *options, seconds=2.5
    )
    assert in_total(channels) == {"graphcore:0:board"}
    assert summary["energy_j"] == near(own.true_j(summary))
    assert (summary["complete"], all_codes(summary)) == (True, set())
    assert channels["graphcore:2:board"]["mean_power_w"] == near(150)
    assert joules.json("report", "run")["energy_j"] == summary["energy_j"]
    assert joules.json("report", "run.csv")["mean_power_w"] == near(220)


@pytest.mark.usefixtures("gc_inventory")
def test_a_job_with_no_ipu_is_not_charged_a_neighbours(joules, node):
    node.ipu_board(150, "C600")
    package = node.rapl("intel-rapl:0", "package-0", 90)
    node.holders[0] = os.getpid()
    summary, _ = measure(joules, seconds=2)
    assert (summary["scope"], summary["energy_j"]) == ("cpu", near(package.true_j(summary)))
    assert measure(joules, "--devices", "all", seconds=1)[0]["mean_power_w"] == near(150)


@pytest.mark.usefixtures("gc_inventory")
@pytest.mark.clock_speed(2)
def test_graphcore_na_is_a_gap(joules, node):
    node.ipu_board(steps(0, (3, 100)), "C600")
    summary, channels = measure(joules, seconds=6)
    channel = channels["graphcore:0"]
    assert 0.2 < channel["coverage"] < 0.9
    assert channel["energy_j"] == near(100 * channel["coverage"] * summary["duration_s"])
    assert "GCDA_MONITOR" in str(channel["notes"])
    assert not summary["complete"]


@pytest.mark.usefixtures("gc_inventory")
def test_graphcores_command_dies_with_joules(joules, node, tmp_path):
    node.ipu_board(100)
    run = joules.start("run", "sh", "-c", "touch started; exec sleep 60")
    wait_until((tmp_path / "started").exists)
    node.write(node.ipu_folder / "hang", "")
    wait_until((node.ipu_folder / "hung").exists)
    pids = (node.ipu_folder / "hung").read_text().split()
    os.kill(run.pid, signal.SIGKILL)
    wait_until(lambda: {state_of(pid) for pid in pids} <= {None, "Z"})


@pytest.mark.parametrize("damage", ["", "\x00\xfe garbled\n", "25", None])
def test_a_damaged_file_gives_a_gap_and_a_note(joules, node, damage):
    healthy = node.amd(100)
    node.amd(100)
    node.rapl("intel-rapl:0", "package-0", 100)
    node.acpi_meter("Grace Power Socket 1", 100)
    node.cray("", 100)
    files = {
        "amd:1": [
            "class/drm/card1/device/gpu_metrics",
            "class/drm/card1/device/hwmon/hwmon0/power1_average",
        ],
        "rapl:package-0": ["class/powercap/intel-rapl:0/energy_uj"],
        "grace:1": ["class/hwmon/hwmon0/device/power1_average"],
        "cray:node": ["cray/pm_counters/energy", "cray/pm_counters/power"],
    }
    for paths in files.values():
        for path in paths:
            node.spoil(path, damage, at_s=2)
    summary, channels = measure(joules, seconds=4)
    assert channels["amd:0"]["energy_j"] == near(healthy.true_j(summary))
    assert not summary["complete"]
    good_s = node.origin_unix_s + 2 - summary["start_unix_s"]
    for name, paths in files.items():
        channel = channels[name]
        known_s = channel["coverage"] * summary["duration_s"]
        assert known_s == pytest.approx(good_s, abs=0.4), name
        assert channel["energy_j"] == pytest.approx(100 * known_s, rel=0.04), name
        assert "gap" in codes(channel)
        assert any(path in str(channel["notes"]) for path in paths)


def test_a_failed_read_keeps_its_cause_when_status_is_read_next(joules, node):
    node.amd(100, version=None)
    # At this interval every reading of power has status read after it.
    _, channels = measure_around(
        joules, lambda _: node.write(AMD_POWER, "25"), "--interval", 1000, seconds=2
    )
    assert AMD_POWER in str(channels["amd:0"]["notes"])
