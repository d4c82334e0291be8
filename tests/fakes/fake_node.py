"""A node's sysfs tree and IPUs, with readings that advance and a known true energy."""

import contextlib
import math
import os
import struct
import tarfile
import threading
import time
from pathlib import Path

from fake_nvml import as_schedule

STEP_S = 0.01
SENSOR_NICE = -15  # real sensors do not fall behind on a busy machine
RAPL_RANGE_UJ = 262143328850
MI100, MI210, MI250, MI300A, MI300X = 0x738C, 0x740F, 0x740C, 0x74A0, 0x74A1
RX6900XT, RX7600 = 0x73BF, 0x7480
STAND_IN_FOLDER = Path(__file__).resolve().parent / "graphcore"
IPMI_FOLDER = Path(__file__).resolve().parent / "ipmi"  # has a folder for each tool
IPMI_ANSWERS = {
    "ipmitool": "\n    Instantaneous power reading:  {:16} Watts\n"
    "    Average power reading over sample period: 1 Watts\n"
    "    Power reading state is:                   activated\n",
    "ipmi-dcmi": "Current Power                        : {} Watts\n"
    "Average Power over sampling duration : 1 watts\n"
    "Power Measurement                    : Active\n",
}

# Of gpu_metrics 1.N: the offsets of power, of energy and of the residency counters.
AMD_OFFSETS = {
    0: (34, 36, None),
    **dict.fromkeys((1, 2, 3), (22, 24, None)),
    4: (10, 24, None),
    5: (10, 88, None),
    6: (10, 16, 32),
    **dict.fromkeys((7, 8), (10, 24, 40)),
}


def amd_table(version, power_w, energy_units, residency, throttle_status=None):
    if version == 9:
        fields = [(3, 2, "H", power_w), (7, 6, "Q", energy_units)]
        fields += [(9 + i, 4, "I", ticks) for i, ticks in enumerate(residency)]
        records = b"".join(
            struct.pack(f"<Q{code}", kind << 20 | name << 10 | 1, value)
            for name, kind, code, value in fields
        )
        return struct.pack("<HBBI", 8 + len(records), 1, 9, len(fields)) + records
    table = bytearray(struct.pack("<HBB", 400, 1, version).ljust(400, b"\xff"))
    power_at, energy_at, residency_at = AMD_OFFSETS.get(version, (200, 208, None))
    struct.pack_into("<H", table, power_at, power_w)
    struct.pack_into("<I" if version == 0 else "<Q", table, energy_at, energy_units)
    if throttle_status is not None:
        struct.pack_into("<Q", table, 112, throttle_status)
    if residency_at:
        struct.pack_into("<6I", table, residency_at, *residency)
    return bytes(table)


def set_nice(nice):
    """Of the calling thread, if it is allowed. What it starts does not inherit a negative one."""
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, nice)
        os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))


class Load:
    """What one sensor truly draws. Times are seconds since the node was made."""

    def __init__(self, node, watts):
        self.node = node
        self.schedule = as_schedule(watts)

    def energy_j(self, time_s):
        return self.schedule.integral(0, time_s, math.inf)

    def power_w(self, time_s):
        return self.schedule.integral(time_s, time_s + 1e-4, math.inf) / 1e-4

    def true_j(self, summary):
        """Over the time that a summary covers."""
        start_s = summary["start_unix_s"] - self.node.origin_unix_s
        return self.energy_j(start_s + summary["duration_s"]) - self.energy_j(start_s)


class FakeNode:
    """A process sees it if `env` is in its environment. Each sensor's method returns its Load."""

    def __init__(self, folder):
        self.root = Path(folder) / "sys"
        self.ipu_folder = Path(folder) / "ipu"
        self.dev = Path(folder) / "dev"
        self.bmc_folder = Path(folder) / "bmc"
        self.env = {
            "JOULES_SYSFS_ROOT": str(self.root),
            "FAKE_IPU_DIR": str(self.ipu_folder),
            "FAKE_BMC_DIR": str(self.bmc_folder),
        }
        self.dev.mkdir()
        self.holders = {}  # the process that is attached to each IPU, by its id
        self.origin_unix_s = time.time()
        self._origin_s = time.monotonic()
        self._files = {}
        self._contents = {}
        self._ipus = []
        self._counts = {"card": 0, "hwmon": 0, "kfd": 0}
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._advance)
        self._thread.start()
        # While the test's thread waits for a core, it may hold the GIL that the sensors need.
        self._usual_nice = os.getpriority(os.PRIO_PROCESS, 0)
        set_nice(SENSOR_NICE)

    def close(self):
        set_nice(self._usual_nice)
        self._stopping.set()
        self._thread.join()

    def now_s(self):
        return time.monotonic() - self._origin_s

    def write(self, path, content):
        """Sets a file to text, bytes or a function of time. None removes it."""
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self._files.pop(path, None)
            if callable(content):
                self._files[path] = content
            self._replace(path, content(self.now_s()) if callable(content) else content)

    def unpack(self, archive):
        """Takes on the tree of a real machine's sys.tar.gz."""
        with tarfile.open(archive) as tree:
            # Debian 12's Python has no filters.
            tree.extraction_filter = getattr(tarfile, "tar_filter", None)
            tree.extractall(self.root.parent)

    def counter(self, path, watts, start_uj=10**9):
        """A file of microjoules."""
        load = Load(self, watts)
        self.write(path, lambda t: f"{start_uj + round(load.energy_j(t) * 1e6)}\n")
        return load

    def gauge(self, path, watts, per_w=1e6):
        """A file of power, in microwatts by default."""
        load = Load(self, watts)
        self.write(path, lambda t: f"{round(load.power_w(t) * per_w)}\n")
        return load

    def pci_device(self, address, vendor, kind=0x030200, **files):
        """A device on the bus. A file's name has "__" for "/"."""
        files = {"vendor": f"{vendor:#x}", "device": "0x1020", "class": f"{kind:#08x}", **files}
        for name, text in files.items():
            self.write(f"bus/pci/devices/{address}/{name.replace('__', '/')}", f"{text}\n")

    def spoil(self, path, content, at_s):
        """As write(), but only from at_s on."""
        working = self._files[self.root / path]
        self.write(path, lambda t: working(t) if t < at_s else content)

    def glitch(self, path, text):
        """The file's next read, and that one alone, gives the text. Waits for that read."""
        path = self.root / path
        pipe, working = path.with_name(".pipe"), path.with_name(".working")
        with self._lock:
            advancing = self._files.pop(path)
        os.mkfifo(pipe)
        os.link(path, working)
        os.replace(pipe, path)
        with open(path, "w") as file:
            os.replace(working, path)
            file.write(text)
        self.write(path, advancing)

    def rapl(self, zone, name, watts, range_uj=RAPL_RANGE_UJ, start_uj=10**9):
        """`zone` is the folder's name, such as intel-rapl:0:1."""
        load, folder = Load(self, watts), f"class/powercap/{zone}"
        self.write(f"{folder}/name", f"{name}\n")
        self.write(f"{folder}/max_energy_range_uj", f"{range_uj}\n")
        self.write(
            f"{folder}/energy_uj",
            lambda t: f"{(start_uj + round(load.energy_j(t) * 1e6)) % range_uj}\n",
        )
        return load

    def acpi_meter(self, label, watts, since_linux_6_15=False):
        folder = f"class/hwmon/hwmon{self._next('hwmon')}" + ("" if since_linux_6_15 else "/device")
        self.write(f"{folder}/name", "power_meter\n")
        self.write(f"{folder}/power1_oem_info", f"{label}\n")
        self.write(f"{folder}/power1_average_interval", "50\n" if label else "500\n")
        return self.gauge(f"{folder}/power1_average", watts)

    def grace(self, socket, module_w=None, grace_w=80, **options):
        """All of a socket's rails. Returns the widest."""
        self.acpi_meter(f"CPU Power Socket {socket}", 50, **options)
        self.acpi_meter(f"SysIO Power Socket {socket}", 1, **options)
        widest = self.acpi_meter(f"Grace Power Socket {socket}", grace_w, **options)
        if module_w is not None:
            widest = self.acpi_meter(f"Module Power Socket {socket}", module_w, **options)
        return widest

    def cray(self, prefix, watts):
        """`prefix` is empty for the node, or such as cpu_ or accel0_. It scans at 10 Hz."""
        load, folder = Load(self, watts), "cray/pm_counters"

        def line(value, unit):
            def text(time_s):
                scan_s = math.floor(time_s * 10) / 10
                return f"{round(value(scan_s))} {unit} {round(scan_s * 1e6)} us\n"

            return text

        self.write(f"{folder}/raw_scan_hz", "10\n")
        self.write(f"{folder}/{prefix}energy", line(lambda t: 10**7 + load.energy_j(t), "J"))
        self.write(f"{folder}/{prefix}power", line(load.power_w, "W"))
        return load

    def amd(
        self,
        watts,
        model=MI210,
        version=3,
        power_file="power1_average",
        bus=None,
        partitions=1,
        counter_j=lambda true_j: 5000 + true_j,
        throttled_share=0,
        throttle_status=None,
    ):
        """One PCI device. `version` is gpu_metrics' 1.N, or None. HIP sees them in this order."""
        load, card = Load(self, watts), self._next("card")
        folder, bus = f"class/drm/card{card}/device", bus or 0x10 + card
        self.write(f"{folder}/vendor", "0x1002\n")
        self.write(f"{folder}/device", f"{model:#x}\n")
        self.write(f"{folder}/uevent", f"DRIVER=amdgpu\nPCI_SLOT_NAME=0000:{bus:02x}:00.0\n")
        self.write(f"{folder}/power/runtime_status", "active\n")
        self.write(f"{folder}/gpu_busy_percent", "90\n")
        self.write(f"{folder}/hwmon/hwmon0/freq1_input", "1700000000\n")
        self.write(f"{folder}/hwmon/hwmon0/temp2_input", "60000\n")
        self.write(
            f"{folder}/hwmon/hwmon0/{power_file}", lambda t: f"{round(load.power_w(t) * 1e6)}\n"
        )
        if partitions > 1:
            self.write(f"{folder}/current_compute_partition", {2: "DPX\n", 8: "CPX\n"}[partitions])
        for function in range(partitions):
            number = self._next("kfd")
            self.write(
                f"class/kfd/kfd/topology/nodes/{1 + number}/properties",
                f"simd_count 440\nlocation_id {bus << 8 | function}\ndomain 0\n"
                f"drm_render_minor {128 + number}\n",
            )

        def table(time_s):
            units = round(counter_j(load.energy_j(time_s)) * 2**16)
            units %= 2**32 if model == MI100 or version == 0 else 2**64
            ticks = round(time_s * 1000)
            residency = (ticks, 0, round(ticks * throttled_share), 0, 0, 0)
            return amd_table(
                version, round(load.power_w(time_s)), units, residency, throttle_status
            )

        if version is not None:
            self.write(f"{folder}/gpu_metrics", table)
        return load

    def amd_limit(self, card, watts, min_w, max_w):
        """Gives a card a power limit, which its draw ignores. Returns the file that holds it."""
        path = f"class/drm/card{card}/device/hwmon/hwmon0/power1_cap"
        for suffix, value in (("", watts), ("_min", min_w), ("_max", max_w)):
            self.write(path + suffix, f"{round(value * 1e6)}\n")
        return self.root / path

    def amd_clocks(self, card, level="auto", ceiling_mhz=2100):
        """Clocks of 500 to 2100 MHz, for amdgpu/. Returns what reads the level and the range."""
        folder = f"class/drm/card{card}/device"
        self.write(f"{folder}/overdrive", f"{level} 500 2100 500 {ceiling_mhz} 0 0\n")
        self.write(f"{folder}/power_dpm_force_performance_level", f"{level}\n")
        self.write(f"{folder}/pp_od_clk_voltage", f"OD_SCLK:\n0: 500Mhz\n1: {ceiling_mhz}Mhz\n")

        def read():
            words = (self.root / folder / "overdrive").read_text().split()
            return words[0], int(words[3]), int(words[4])

        return read

    def mi250(self, watts):
        """A card of two dies, of which the first reports for both."""
        load = self.amd(watts, MI250)
        self.amd(0, MI250, counter_j=lambda _: 0)
        return load

    def intel(self, watts, driver="i915", package_w=None, tiles_w=()):
        """A card. With xe it may have a package's counter, and with i915 those of its tiles."""
        card = self._next("card")
        folder = f"class/drm/card{card}/device"
        self.write(f"{folder}/vendor", "0x8086\n")
        self.write(f"{folder}/device", "0x0bd6\n")
        self.write(
            f"{folder}/uevent", f"DRIVER={driver}\nPCI_SLOT_NAME=0000:{0x10 + card:x}:00.0\n"
        )
        self.write(f"{folder}/power/runtime_status", "active\n")
        self.write(f"{folder}/drm/renderD{128 + card}/dev", f"226:{128 + card}\n")
        self.write(f"{folder}/hwmon/hwmon0/name", f"{driver}\n")
        if package_w is not None:
            self.counter(f"{folder}/hwmon/hwmon0/energy2_input", package_w)
        for tile, tile_w in enumerate(tiles_w):
            self.write(f"{folder}/hwmon/hwmon{1 + tile}/name", f"i915_gt{tile}\n")
            self.counter(f"{folder}/hwmon/hwmon{1 + tile}/energy1_input", tile_w)
        # It passes 2^18 J, where the register wraps, within the first second or two.
        return self.counter(f"{folder}/hwmon/hwmon0/energy1_input", watts, (2**18 - 100) * 10**6)

    def jetson(self, rails_w, old_driver=False):
        """Pairs of a label and its watts, three to a chip. Returns each one's load by its label."""
        loads = {}
        for index, (label, watts) in enumerate(rails_w):
            chip, number = divmod(index, 3)
            if old_driver:
                folder = f"bus/i2c/drivers/ina3221x/0-004{chip}/iio:device{chip}"
                self.write(f"{folder}/rail_name_{number}", f"{label}\n")
                loads[label] = self.gauge(f"{folder}/in_power{number}_input", watts, 1e3)
                continue
            folder = f"bus/i2c/drivers/ina3221/1-004{chip}/hwmon/hwmon{chip}"
            self.write(f"{folder}/update_interval", "10\n")
            self.write(f"{folder}/in7_label", "sum of shunt voltages\n")
            self.write(f"{folder}/in{number + 1}_label", f"{label}\n")
            self.write(f"{folder}/in{number + 1}_input", "1000\n")
            loads[label] = self.gauge(f"{folder}/curr{number + 1}_input", watts, 1e3)
        return loads

    def hsmp(self, watts):
        folder = f"class/hwmon/hwmon{self._next('hwmon')}"
        self.write(f"{folder}/name", "amd_hsmp_hwmon\n")
        return self.gauge(f"{folder}/power1_input", watts)

    def bmc(self, watts, tool="ipmitool"):
        """It updates once a second, in whole watts. Put IPMI_FOLDER / tool on the PATH."""
        load, answer = Load(self, watts), IPMI_ANSWERS[tool]
        self.write("class/ipmi/ipmi0/dev", "240:0\n")
        self.write(self.bmc_folder / "answer", lambda t: answer.format(round(load.power_w(t // 1))))
        return load

    def ipu_board(self, watts, board_type="M2000"):
        """Its power is N/A while the load is 0. Put STAND_IN_FOLDER on the PATH."""
        load, serial = Load(self, watts), f"0024.{len(self._ipus):04}.8203321"
        indices = (0,) if board_type == "C600" else (1, 0)
        self._ipus += [(load, board_type, serial, index) for index in indices]
        self.write(self.ipu_folder / "inventory", self._inventory)
        return load

    def _inventory(self, time_s):
        lines = []
        for number, (load, board_type, serial, index) in enumerate(list(self._ipus)):
            board_w, alone = load.power_w(time_s), board_type == "C600"
            attributes = {
                "id": number,
                "target": "PCIe" if alone else "Fabric",
                "board ipu index": index,
                "board serial number": serial,
                "board type": board_type,
                "clock": "1330MHz",
                "ipu power": f"{0.4 * board_w:.1f} W" if board_w and not alone else "N/A",
                "total board power": f"{board_w:.1f} W" if board_w else "N/A",
            }
            if number in self.holders:
                attributes["user process id"] = self.holders[number]
            lines += ["Device:", *(f"  {key}: {value}" for key, value in attributes.items())]
        return "\n".join(lines) + "\n"

    def _next(self, counter):
        self._counts[counter] += 1
        return self._counts[counter] - 1

    def _replace(self, path, content):
        """In one step, as a reader of sysfs never sees half a value."""
        if self._contents.get(path, ...) == content:
            return
        self._contents[path] = content
        if content is None:
            path.unlink(missing_ok=True)
            return
        draft = path.with_name(".draft")
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(draft, path)

    def _advance(self):
        set_nice(SENSOR_NICE)
        while not self._stopping.is_set():
            time.sleep(STEP_S)  # which follows a fast clock, as the event's wait would not
            with self._lock:
                for path, content in self._files.items():
                    self._replace(path, content(self.now_s()))
