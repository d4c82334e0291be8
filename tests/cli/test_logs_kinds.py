"""Each kind of log, with nothing counted twice and nothing guessed silently."""

import re

import pytest

from log_tools import START_S, energies, moment, notes, refusal, report, stamp, table


def steady(header, *devices, time=stamp):
    """Ten seconds in which each device's row repeats, after the time."""
    return table(header, *(f"{time(second)},{row}" for second in range(11) for row in devices))


def unix(second):
    return START_S + second


def test_draw_average_and_instant_are_one_gpu(joules):
    header = "timestamp, power.draw [W], power.draw.average [W], power.draw.instant [W]"
    assert energies(report(joules, steady(header, "100, 100, 100"))) == pytest.approx(
        {"nvidia:0": 1000}
    )


def test_a_column_that_the_driver_does_not_fill(joules):
    header = "timestamp, power.draw, power.draw.average, power.draw.instant, power.limit"
    summary = report(joules, steady(header, "100, [N/A], [N/A], 300"))
    assert summary["energy_j"] == pytest.approx(1000)
    assert summary["complete"]


@pytest.mark.parametrize(
    ("column", "keys"),
    [("uuid", ["GPU-1a", "GPU-2b"]), ("pci.bus_id", ["00000000:07:00.0", "00000000:0F:00.0"])],
)
def test_gpus_told_apart_by_identity(joules, column, keys):
    rows = [f"Tesla T4, {keys[0]}, 30.00 W", f"Tesla T4, {keys[1]}, 60.00 W"]
    log = steady(f"timestamp, name, {column}, power.draw [W]", *rows)
    for content in (log, log.split("\n", 1)[1]):
        channels = report(joules, content)["channels"]
        assert {c["uid"]: c["energy_j"] for c in channels} == pytest.approx(
            dict(zip(keys, [300, 600]))
        )
        assert {channel["name"] for channel in channels} == {"Tesla T4"}


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("clocks_throttle_reasons.active", "0x0000000000000004"),
        ("clocks_event_reasons.sw_power_cap", "Active"),
    ],
)
def test_clocks_and_throttling(joules, column, cell):
    header = f"timestamp, clocks.current.sm [MHz], {column}, power.draw [W]"
    (channel,) = report(joules, steady(header, f"1410 MHz, {cell}, 100 W"))["channels"]
    assert channel["clock_mhz"] == pytest.approx(1410)
    assert channel["throttle"]["sw_power_cap"] == pytest.approx(1)


def test_no_header_with_a_limit_beside_the_power(joules):
    log = table(*(f"{stamp(i)}, 300.00 W, {100 + i}.00 W" for i in range(11)))
    summary = report(joules, log)
    assert summary["energy_j"] == pytest.approx(1050)
    assert "Column 3" in notes(summary)["columns_guessed"]


def test_a_module_contains_its_gpu(joules):
    header = "timestamp, index, power.draw [W], module.power.draw.average [W]"
    summary = report(joules, steady(header, "0, 100, 200", "1, 150, 300"))
    assert summary["energy_j"] == pytest.approx(5000)


def test_dmon_through_midnight(joules):
    header = ["#Time        gpu    pwr  gtemp   pclk", "#HH:MM:SS    Idx      W      C    MHz"]
    times = ["23:59:58", "23:59:59", "00:00:00", "00:00:01"]
    rows = [f" {time}  {gpu}  {100 + gpu}  -  1410" for time in times for gpu in (0, 1)]
    summary = report(joules, table(*header, *rows[:4], *header, *rows[4:]))
    assert energies(summary) == pytest.approx({"nvidia:0": 300, "nvidia:1": 303})
    assert set(notes(summary)) == {"timing_assumed"}


def test_dmon_without_its_power_column_is_not_read_as_power(joules):
    rows = [f" 20240102 03:04:0{i}  0  95  40  0  0" for i in range(5)]
    assert "--columns" in refusal(joules, table(*rows))


ROCM_HEADER = "device,Max Graphics Package Power (W),Average Graphics Package Power (W)"
ROCM_LINES = [ROCM_HEADER, "card0,560.0,90.0", "card1,560.0,120.0"]


@pytest.mark.parametrize(
    ("block", "options"),
    [
        (lambda second: [*ROCM_LINES, ""], ["--log-step", 1000]),
        (lambda second: [f"{unix(second)},{line}" for line in ROCM_LINES], []),
        (lambda second: [moment(second).strftime("%a %b %d %H:%M:%S UTC %Y"), *ROCM_LINES], []),
    ],
)
def test_rocm_smi_in_a_loop(joules, block, options):
    summary = report(joules, table(*(line for i in range(11) for line in block(i))), *options)
    assert energies(summary) == pytest.approx({"amd:0": 900, "amd:1": 1200})
    assert "lines_skipped" not in notes(summary)


def test_amd_smi_monitor(joules):
    header = "'CTRL' + 'C' to stop watching output:\n"
    header += "timestamp,gpu,power_usage,max_power,hotspot_temperature,gfx_clk"
    log = steady(header, "0,140,750,41,132", "1,600,750,70,2100", time=unix)
    assert energies(report(joules, log)) == pytest.approx({"amd:0": 1400, "amd:1": 6000})


def test_jpwr_on_grace_hopper_counts_each_module_once(joules):
    rails = [
        f"gh:{rail} Power Socket {i}"
        for i in (0, 1)
        for rail in ("Module", "Grace", "CPU", "SysIO")
    ]
    header = ",".join(["", "timestamps", "pynvml:0", "pynvml:1", *rails])
    rows = [f"{i},{unix(i)}.5,100,110,200,60,40,1,220,70,50,2" for i in range(11)]
    summary = report(joules, table(header, *rows))
    assert (summary["energy_j"], summary["system_energy_j"]) == pytest.approx((4200, 4200))
    assert summary["energy_by_kind_j"] == pytest.approx({"module": 4200, "gpu": 2100, "cpu": 1300})


def jetson_logs(rails_w):
    """With a column for each rail, in two spellings, and with a row for each."""
    cells = [1000 * power_w for power_w in rails_w.values()]
    for name in ("{}_mW", "Power {} (mW)"):
        yield steady(",".join(["time", *map(name.format, rails_w)]), ",".join(map(str, cells)))
    yield steady("time,rail,mW", *(f"{rail},{cell}" for rail, cell in zip(rails_w, cells)))


@pytest.mark.parametrize(
    "rails_w",
    [
        {"VDD_IN": 10, "VDD_CPU_GPU_CV": 4, "VDD_SOC": 2},
        {"POM_5V_GPU": 3, "POM_5V_IN": 10, "POM_5V_CPU": 2},
        {"VDD_SYS_GPU": 3, "VDD_SYS_SOC": 1, "VDD_4V0_WIFI": 1, "VDD_IN": 10, "VDD_SYS_DDR": 2},
    ],
    ids=["Orin Nano", "Nano", "TX2"],
)
def test_a_jetsons_input_contains_its_rails(joules, rails_w):
    for log in jetson_logs(rails_w):
        summary = report(joules, log)
        assert (summary["energy_j"], summary["system_energy_j"]) == pytest.approx((100, 100))
        assert [c["id"] for c in summary["channels"] if not c["parent"]] == ["jetson:0:module"]
        assert len(summary["channels"]) == len(rails_w)
        assert set(notes(summary)) == {"timing_assumed"}


@pytest.mark.parametrize(
    ("rails_w", "system_j"),
    [
        ({"VDD_GPU_SOC": 16, "VDD_CPU_CV": 6, "VIN_SYS_5V0": 8, "VDDQ_VDD2_1V8AO": 3}, 300),
        ({"VDD_GPU": 12, "VDD_CPU_SOC_MSS": 10, "VIN_SYS_5V0": 8, "VIN": 36}, 360),
    ],
    ids=["AGX Orin", "Thor, with its carrier board"],
)
def test_a_jetson_with_no_input_rail_adds_up_the_others(joules, rails_w, system_j):
    for log in jetson_logs(rails_w):
        summary = report(joules, log)
        assert (summary["energy_j"], summary["system_energy_j"]) == pytest.approx((300, system_j))
        assert "rails_added" in notes(summary)


def test_an_unknown_name_among_devices_rows_is_not_silently_the_node(joules):
    summary = report(joules, steady("time,rail,mW", "GPU,9000", "CPU,4000", "SYS5V,2000"))
    assert summary["energy_j"] == pytest.approx(90)
    assert "sys" in notes(summary)["node_assumed"]


@pytest.mark.parametrize(
    ("header", "row", "is_assumed"),
    [
        ("time,power_w", "100", True),
        ("time,power_w,gpu_power_w", "100,40", True),
        ("time,node_w", "100", False),
        ("time,gpu_w", "100", False),
        ("time,hostname,power_w", "node1,100", False),
    ],
)
def test_power_of_no_stated_kind_is_not_silently_a_node(joules, header, row, is_assumed):
    log = steady(header, row)
    assert ("node_assumed" in notes(report(joules, log))) == is_assumed
    paragraph = joules("report", "-q", "--markdown", "-", "-", input=log).stdout.splitlines()[0]
    assert ("had to be assumed" in paragraph) == is_assumed


def test_each_time_keeps_its_own_unit(joules):
    log = table("time,power_w", "0 ms,100", "500 ms,100", "1.5 s,100", "2000 ms,100", "3 s,100")
    summary = report(joules, log)
    assert (summary["duration_s"], summary["energy_j"]) == pytest.approx((3, 300))
    assert "rows_out_of_order" not in notes(summary)


@pytest.mark.parametrize("rail", ["SYS5V", "VDD_3V3_SYS"])
def test_a_rail_called_sys_is_not_the_system(joules, rail):
    summary = report(joules, steady(f"time,GPU_mW,CPU_mW,{rail}_mW", "9000,4000,2000"))
    assert summary["system_energy_j"] == pytest.approx(130)
    assert rail in notes(summary)["column_ignored"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Time,Power (W)", "100"),
        ("Zeit,Leistung [kW]", "0.1"),
        ("timestamp,power_mw,power_limit_mw", "100000,300000"),
        ("timestamp,power", "100 W"),
        ("timestamp,power_w_h100", "100"),
        ("timestamp,power_w,power_kw", "100,0.1"),
        ("time,power\n,W", "100"),
        ("timestamp,psu1_w,psu2_w", "40,60"),
        ("timestamp,gpu0_w,gpu1_w,gpu_total_w", "40,60,100"),
        ("timestamp,gpu0_w,gpu1_w,total_w", "40,60,100"),
        ("timestamp,gpu_power_w,gpu_memory_power_w", "100,20"),
        ("timestamp,package_w,core_w,dram_w", "90,50,10"),
        ("timestamp,gpu,power_w", "NVIDIA GeForce GTX 1650,100"),
    ],
)
def test_any_table_with_units(joules, header, row):
    assert report(joules, steady(header, row))["energy_j"] == pytest.approx(1000)


def test_cells_with_spaces_in_a_table_of_spaces(joules):
    log = table("time power", *(f"{stamp(i)} 100 W" for i in range(11)))
    assert report(joules, log)["energy_j"] == pytest.approx(1000)
    dcgmi = table(
        "#Entity  POWER  TMPTR", "ID  W  C", *["GPU 0  100.5  40", "GPU 1  200.5  50"] * 11
    )
    summary = report(joules, dcgmi, "--log-step", 1000)
    assert energies(summary) == pytest.approx({"nvidia:0": 1005, "nvidia:1": 2005})


@pytest.mark.parametrize(
    ("names", "units", "cells"),
    [
        ("POWER  PMLMT", "", "100.0  300.0"),
        ("GPUTL  POWER  POWINST", "W  W", "90  100.0  100.0"),
        ("TMPTR  POWER  TOTEC  GPUTL  FBUSD", "C  W  mJ", "40  99.0  {mj}  90  12"),
        ("TOTEC", "mJ", "{mj}"),
    ],
)
def test_dcgmi_gives_units_for_only_some_columns(joules, names, units, cells):
    rows = [f"GPU 3  {cells.format(mj=5_000_000 + 100_000 * i)}" for i in range(11)]
    log = table(f"#Entity  {names}", f"ID  {units}", *rows)
    assert report(joules, log, "--log-step", 1000)["energy_j"] == pytest.approx(1000)


def test_dcgmi_counts_a_gpu_with_mig_instances_once(joules):
    lines = ["#Entity  POWER", "ID  W", "GPU 0  100.0", "GPU-I 1  100.0", "GPU-CI 2  100.0"]
    summary = report(joules, table(*(f"{unix(i)}.5 {line}" for i in range(11) for line in lines)))
    assert energies(summary) == pytest.approx({"nvidia:0": 1000})
    assert "lines_skipped" not in notes(summary)


def test_amd_smi_monitor_as_text(joules):
    header = " TIMESTAMP  GPU  POWER  GPU_T  GFX_CLK  ENC%  VRAM_USAGE  PCIE_BW"
    rows = [
        "0  300 W  60 \u00b0C  1500 MHz  N/A  2.0/192.0 GB  N/A Mb/s",
        "1   20 W  40 \u00b0C   800 MHz  0 %  0.5/  8.0 GB   12 Mb/s",
    ]
    log = table(header, *(f"{unix(i)}  {row}" for i in range(11) for row in rows))
    assert energies(report(joules, log)) == pytest.approx({"amd:0": 3000, "amd:1": 200})


def test_amd_smi_monitor_with_power_alone(joules):
    log = steady("timestamp,gpu,xcp,power_usage,max_power", "0,0,100,750", time=unix)
    assert energies(report(joules, log)) == pytest.approx({"amd:0": 1000})


@pytest.mark.parametrize("blank", ["N/A", "0x0"])
def test_cards_with_no_unique_id_stay_apart(joules, blank):
    header = "timestamp,device,Unique ID,Average Graphics Package Power (W)"
    log = steady(header, "card0,0x1f2e,100", f"card1,{blank},200", f"card2,{blank},300")
    assert energies(report(joules, log)) == pytest.approx(
        {"amd:0": 1000, "amd:1": 2000, "amd:2": 3000}
    )


def test_the_tiles_of_a_gpu_add_up(joules):
    log = steady("Timestamp, DeviceId, TileId, GPU Power (W)", "0, 0, 100", "0, 1, 120")
    summary = report(joules, log)
    assert energies(summary) == pytest.approx({"gpu:0:tile0": 1000, "gpu:0:tile1": 1200})
    assert summary["energy_j"] == pytest.approx(2200)


def test_numbered_power_limits_are_not_sensors(joules):
    header = "timestamp,Processor Power_0(Watt),Package PL1_0(Watt),Platform PsysPL2_0(Watt)"
    assert energies(report(joules, steady(header, "10,20,39"))) == pytest.approx({"cpu:0": 100})


def test_sensors_and_outlets_named_in_the_rows(joules):
    rows = ["CPU Package,40", "CPU Cores,30", "CPU Platform,70"]
    summary = report(joules, steady("timestamp,Sensor_Name,Watts", *rows))
    assert (summary["energy_j"], summary["system_energy_j"]) == pytest.approx((400, 700))
    summary = report(joules, steady("sec,outlet,power_w", "left,40", "right,30", time=str))
    assert summary["energy_by_kind_j"] == pytest.approx({"node": 700})


@pytest.mark.parametrize(
    ("name", "cell", "prefix"),
    [
        ("Power (MW)", "0.002", "mega"),
        ("Power\n,(MW)", "0.002", "mega"),
        ("power_MW_avg", "0.002", "mega"),
        ("power.draw [MW]", "0.002", "mega"),
        ("power", "0.002 MW", "mega"),
        ("power_kw", "0.002MW", "mega"),
        ("POWER (MW)", "2000000", "milli"),
        ("POWER\n,(MW)", "2000000", "milli"),
        ("PowerMw", "2000000", "milli"),
        ("Power (mW)", "2000000", None),
        ("POWER (mW)", "2000000", None),
        ("power_mw", "2000000", None),
        ("POWER (MW)", "2000000 mW", None),
        ("power_megawatts", "0.002", None),
        ("Power (M W)", "0.002", "mega"),
        ("power_m_w", "2000000", "milli"),
        ("Power (k W)", "2", "kilo"),
        ("PowerMilliWatts", "2000000", None),
        ("kilo-watts", "2", None),
    ],
)
def test_megawatts_and_milliwatts(joules, name, cell, prefix):
    summary = report(joules, steady(f"timestamp,{name}", cell))
    assert summary["energy_j"] == pytest.approx(20_000)
    assert re.findall(r"read as (\w+)", notes(summary).get("unit_assumed", "")) == (
        [prefix] if prefix else []
    )


@pytest.mark.parametrize(
    "name",
    [
        "power_5m_w",
        "Avg power 5m (W)",
        "Power Tesla K40m [W]",
        "Server 2U (W)",
        "Power phase U [W]",
        "CPU power i7-8650U (W)",
        "Power rack K (W)",
        "Power (W) hour avg",
        "Power (W) second GPU",
        "power_W_us",
    ],
)
def test_words_beside_a_unit_do_not_change_it(joules, name):
    summary = report(joules, steady(f"timestamp,{name}", "100"))
    assert summary["energy_j"] == pytest.approx(1000)
    assert "unit_assumed" not in notes(summary)


def test_columns_settle_a_capital_m(joules):
    log = steady("TIMESTAMP,POWER (MW)", "0.002")
    assert "power_MW" in notes(report(joules, log))["unit_assumed"]
    summary = report(joules, log, "--columns", "timestamp,power_MW")
    assert summary["energy_j"] == pytest.approx(20_000)


def test_milliwatts_in_capitals_in_the_cells_give_no_figure(joules):
    summary = report(joules, steady("TIMESTAMP,POWER", "4500 MW"))
    assert summary["energy_j"] is None
    assert "in its cells" in notes(summary)["unit_assumed"]


@pytest.mark.parametrize(
    "energy_wh",
    [
        lambda second: (second + 30) // 36,
        lambda second: (100 + second / 1000) / 3600,
        lambda second: 100 * second,
    ],
    ids=["whole watt-hours", "energy of each row", "in another unit"],
)
def test_an_energy_column_that_is_worse_than_the_power_beside_it(joules, energy_wh):
    rows = [f"{stamp(i)},100,{energy_wh(i)}" for i in range(61)]
    summary = report(joules, table("timestamp,power_w,energy_wh", *rows))
    assert summary["energy_j"] == pytest.approx(6000)
    assert "energy column" in notes(summary)["column_ignored"]


@pytest.mark.parametrize("other", ["gpu_power_p95_w", "GPU 8-pin #1 Input Power [W]"])
def test_percentiles_and_connectors_number_no_gpu(joules, other):
    summary = report(joules, steady(f"timestamp,gpu_power_w,{other}", "100,80"))
    assert summary["energy_j"] == pytest.approx(1000)


def test_the_time_that_each_step_took_is_not_the_clock(joules):
    rows = [f"{unix(i // 2)},{i % 2},{400 + i % 3},50" for i in range(22)]
    summary = report(joules, table("timestamp,gpu,time_ms,power_w", *rows))
    assert summary["energy_j"] == pytest.approx(1000)


def test_codecarbon_totals_are_not_readings(joules):
    header = "timestamp,duration,emissions,gpu_power,energy_consumed"
    assert "CodeCarbon" in refusal(joules, steady(header, "50,0.001,170,0.002"))


def test_a_cpu_column_beside_every_gpu_counts_once(joules):
    header = "timestamp,gpu,cpu_power_w,gpu_power_w,process_power_w"
    summary = report(joules, steady(header, "0,50,100,7", "1,50,200,7"))
    assert (summary["energy_j"], summary["system_energy_j"]) == pytest.approx((3000, 3500))
    assert "process_power_w" in notes(summary)["column_ignored"]


def test_devices_named_in_the_rows(joules):
    log = steady("timestamp,domain,power_w", "package-0,40", "core,30", "dram,5", "psys,70")
    summary = report(joules, log)
    assert (summary["energy_j"], summary["system_energy_j"]) == pytest.approx((450, 700))


def test_several_hosts(joules):
    summary = report(joules, steady("timestamp,hostname,index,power.draw", "a,0,100", "b,0,200"))
    assert energies(summary) == pytest.approx({"a/nvidia:0": 1000, "b/nvidia:0": 2000})


@pytest.mark.parametrize("rows", [5, 500])
def test_row_numbers_are_not_gpus(joules, rows):
    log = table("index,time_s,power_w", *(f"{i},{i},100" for i in range(rows)))
    assert report(joules, log)["energy_j"] == pytest.approx(100 * (rows - 1))


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("energy_j", lambda i: 5000 + 100 * i),
        ("total_energy_mj", lambda i: 100000 * i),
        ("Energy (Wh)", lambda i: i / 36),
        ("Energy (kW h)", lambda i: i / 36e3),
        ("energy_k_wh", lambda i: i / 36e3),
        ("energy_u_j", lambda i: 1e8 * i),
        ("watt_hours", lambda i: i / 36),
        ("energy_watt_seconds", lambda i: 100 * i),
        ("Energy (MWh)", lambda i: i / 36e6),
        ("energy", lambda i: f"{i / 1e4} MJ"),
        ("delta_energy_j", lambda i: 100),
    ],
)
def test_energy_columns(joules, column, cell):
    log = table(f"elapsed_ms,{column}", *(f"{1000 * i},{cell(i)}" for i in range(11)))
    summary = report(joules, log)
    assert summary["energy_j"] == pytest.approx(1000, rel=1e-3)
    assert summary["channels"][0]["method"] == "counter"


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (steady("timestamp,temperature.gpu", "40"), "line 1: no column .* power.*--columns"),
        (steady("timestamp,power", "100"), 'line 1: .*"power".* no unit.*--columns'),
        (steady("time,power_w", "100", time=str), 'line 2: .*"time".* no unit.*--columns'),
        (steady("time,power_w", "100", time=lambda i: f"day {i}"), "line 2: .*not a time"),
        (steady("timestamp,left_w,right_w", "1,2"), "left_w.*right_w.*--columns"),
        (steady("timestamp,gpu_w,GPU Board Power (W)", "1,2"), "same thing.*--columns"),
        (steady("timestamp,gpu,power_w", "97,100"), '"97".*index.*--columns'),
        (steady("timestamp,energy_j", "100"), "running total.*delta_energy_j"),
        (steady("timestamp,power.draw", "[N/A]"), "no row has a number"),
        (steady("timestamp,power.draw", "0,100"), "line 2: it has 3 cells.*--columns"),
        (table("index, power.draw [W]", "0, 10 W", "0, 20 W"), "2 readings.*--log-step"),
        (table(*(f"{stamp(i)}, {i} W, {2 * i} W" for i in range(5))), "several.*--columns"),
        (table("timestamp,power.draw", f"{stamp(0)},100"), "one moment"),
        (table("timestamp,power.draw"), "no rows"),
        (table("timestamp,power.draw", f"{stamp(0)},100", f"{stamp(0.002)},200"), "one moment"),
        (table('{"time": 1, "power_w": 100}') * 3, "JSON"),
        (table("Power Draw : 100.00 W", "Power Limit : 300.00 W") * 3, "not a table"),
        ("", "empty"),
        (b"\x1f\x8b\x08\x00", "zcat"),
    ],
)
def test_what_cannot_be_read_names_the_cause_and_the_remedy(joules, log, message):
    assert re.search(message, refusal(joules, log))


def test_columns_overrule_a_header(joules):
    log = steady("time,power", "100000", time=str)
    assert report(joules, log, "--columns", "time_s,power_mw")["energy_j"] == pytest.approx(1000)
    assert "names 3" in refusal(joules, log, "--columns", "time_s,index,power_mw")


def test_a_second_header_with_other_columns(joules):
    log = steady("timestamp,temperature.gpu,power.draw", "40,100")
    log += steady("timestamp,power.draw,temperature.gpu", "100,40", time=lambda i: stamp(11 + i))
    assert "line 13: this header names other columns" in refusal(joules, log)


def test_the_timing_is_said_and_can_be_given(joules):
    # An H100's power.draw shows a step 0.55 s late, so 0.55 s more of the run was at 300 W.
    rows = [f"{stamp(i / 10)}, NVIDIA H100, {100 if i < 50 else 300}" for i in range(100)]
    log = table("timestamp, name, power.draw [W]", *rows)
    summary = report(joules, log)
    assert summary["energy_j"] == pytest.approx(1980 + 0.55 * 200, rel=1e-3)
    assert "mean over 1000 ms" in notes(summary)["timing_assumed"]
    summary = report(joules, log, "--sensor-timing", "100/100")
    assert summary["energy_j"] == pytest.approx(1980 + 0.1 * 200, rel=1e-3)
    assert "timing_assumed" not in notes(summary)
