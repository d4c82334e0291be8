"""What every test gets: the built command, and an environment that hides this machine."""

import contextlib
import inspect
import json
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from fake_clock import speed_up
from fake_node import STAND_IN_FOLDER, FakeNode
from fake_nvml import FakeNvml

import manual
from bench_tools import SETTING_OPTIONS, check_only_fakes_are_reachable

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("JOULES_BUILD_DIR", ROOT / "build")).resolve()
DATA = os.environ.get("JOULES_TEST_DATA")
TORCH_ENV = Path(os.environ.get("JOULES_TORCH_ENV", Path.home() / ".cache/joules/torch"))
TIMEOUT_S = 90

LAUNCHER_PREFIXES = ("SLURM_", "OMPI_", "PMI_", "PMIX_", "PALS_", "MPI_LOCAL", "TORCHELASTIC_")
STRAY_NAMES = {
    *("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "GROUP_RANK"),
    *("CUDA_DEVICE_ORDER", "GPU_DEVICE_ORDINAL", "NO_COLOR", "FAKE_NVML_DIR"),
    *("ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY", "ONEAPI_DEVICE_SELECTOR"),
}
OWN_TREES = []  # the sysfs trees that the running test has made
KEPT_NAMES = {"JOULES_BUILD_DIR", "JOULES_TEST_DATA"}


def pytest_configure():
    """A background job or nohup starts with signals ignored, which commands would inherit."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGTSTP):
        if signal.getsignal(number) == signal.SIG_IGN:
            is_interrupt = number == signal.SIGINT
            signal.signal(number, signal.default_int_handler if is_interrupt else signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def is_stray(name):
    return name not in KEPT_NAMES and (
        name in STRAY_NAMES
        or name.startswith(("JOULES_", *LAUNCHER_PREFIXES))
        or name.endswith("_VISIBLE_DEVICES")
    )


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No child process can reach a real sensor, or take itself for part of the caller's job."""
    for name in [name for name in os.environ if is_stray(name)]:
        monkeypatch.delenv(name)
    OWN_TREES[:] = [tmp_path_factory.mktemp("empty_sysfs")]
    monkeypatch.setenv("JOULES_SYSFS_ROOT", str(OWN_TREES[0]))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "tests/fakes/nvml"), prepend=os.pathsep)
    monkeypatch.setenv("TZ", "UTC")


@pytest.fixture(autouse=True)
def clock(request, monkeypatch):
    """A test marked clock_speed(N) runs on a clock N times as fast, with its fakes and children."""
    marker = request.node.get_closest_marker("clock_speed")
    if marker and marker.args[0] != 1:
        speed_up(monkeypatch, marker.args[0])


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


@pytest.fixture(scope="session")
def test_data():
    """The folder of real recordings, which the repository does not hold."""
    if not DATA or not Path(DATA).is_dir():
        pytest.skip("JOULES_TEST_DATA does not name the folder of real recordings")
    return Path(DATA).resolve()


@pytest.fixture
def examples(request):
    """The text of the manual's blocks that are marked test=NAME, with this test's name."""
    blocks = [block for page in manual.PAGES for block in manual.blocks_of(page)]
    return [block.text for block in blocks if block.marks.get("test") == request.node.originalname]


class Runner:
    """Runs the built command in the test's own folder. `env` adds to the test's environment."""

    def __init__(self, path, folder):
        self.path = path
        self.folder = folder
        self._started = []

    def __call__(self, *args, status=0, input=None, timeout=TIMEOUT_S, **options):
        """Runs it to the end and checks its exit status, unless `status` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*args, **options)
        stdout, stderr = process.communicate(input, timeout)
        assert status in (None, process.returncode), f"status {process.returncode}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, command, *args, **options):
        """What the command writes with --json."""
        path = self.folder / f"summary-{len(self._started)}.json"
        self(command, "--json", path, *args, **options)
        return json.loads(path.read_bytes())

    def start(self, *args, env=None, **options):
        """Starts it in a session of its own, which is killed when the test ends."""
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "cwd": self.folder,
            "start_new_session": True,
            "env": {**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        }
        words = [arg if isinstance(arg, bytes) else str(arg) for arg in (self.path, *args)]
        if any(SETTING_OPTIONS.search(os.fsdecode(word)) for word in words):
            check_only_fakes_are_reachable(BUILD / "joules", defaults["env"], OWN_TREES)
        self._started.append(subprocess.Popen(words, **{**defaults, **options}))
        return self._started[-1]

    def close(self):
        for process in self._started:
            # Until it is reaped, its group's id cannot have gone to anyone else.
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()
            with process:
                pass


@pytest.fixture
def joules(tmp_path, monkeypatch):
    """The command. It is also first on PATH, for scripts that call `joules mark`."""
    path = BUILD / "joules"
    assert path.exists(), f"{path} is missing: run scripts/test, or set JOULES_BUILD_DIR"
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)
    runner = Runner(path, tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def nvml(monkeypatch, tmp_path_factory):
    """nvml(Gpu(...), ...) gives this test's child processes those fake GPUs."""

    def install(*gpus, **options):
        fake = FakeNvml(tmp_path_factory.mktemp("nvml"), *gpus, **options)
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        return fake

    return install


@pytest.fixture
def node(monkeypatch):
    """An empty FakeNode, which this test's child processes take for the machine."""
    # Files are replaced a hundred times a second, which a disk makes slow.
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    ) as folder:
        fake = FakeNode(folder)
        OWN_TREES.append(fake.root)
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake
        fake.close()


@pytest.fixture
def amdgpu(node, monkeypatch):
    """The same, with a driver that answers writes to the clocks of node.amd_clocks()."""
    library = BUILD / "tests/fakes/amdgpu/libfake_amdgpu.so"
    monkeypatch.setenv("LD_PRELOAD", str(library), prepend=os.pathsep)
    return node


@pytest.fixture
def gc_inventory(monkeypatch):
    """Puts the stand-in for Graphcore's command on the PATH."""
    monkeypatch.setenv("PATH", str(STAND_IN_FOLDER), prepend=os.pathsep)


class PythonRunner(Runner):
    """Runs a Python that imports joules from this tree, and fake_nvml."""

    def script(self, program, *args):
        """A file that calls the function `program` and writes what it returns to NAME.json."""
        path = self.folder / f"program_{len(list(self.folder.glob('program_*.py')))}.py"
        path.write_text(
            f"{textwrap.dedent(inspect.getsource(program))}\n"
            "if __name__ == '__main__':\n"
            f"    returned = {program.__name__}(*{args!r})\n"
            "    import json\n"
            f"    with open({str(path.with_suffix('.json'))!r}, 'w') as file:\n"
            "        json.dump(returned, file)\n"
        )
        return path

    def call(self, program, *args, **options):
        """Calls the function in a new process. It sees no name from outside its own body."""
        path = self.script(program, *args)
        self(path, **options)
        return json.loads(path.with_suffix(".json").read_text())


def python_runner(executable, folder, monkeypatch):
    paths = [ROOT / "python", ROOT / "tests", ROOT / "tests/fakes"]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, paths)))
    monkeypatch.setenv("JOULES_LIBRARY", str(BUILD / "libjoules.so.0"))
    return contextlib.closing(PythonRunner(executable, folder))


@pytest.fixture
def python(tmp_path, monkeypatch):
    """The loader reads its path at start-up, so a test that needs fake GPUs needs a new process."""
    with python_runner(Path(sys.executable), tmp_path, monkeypatch) as runner:
        yield runner


@pytest.fixture
def torch_python(tmp_path, monkeypatch):
    """The same with PyTorch and transformers, for tests marked heavy. torchrun is beside it."""
    path = TORCH_ENV / "bin/python"
    assert path.exists(), f"{path} is missing: run scripts/test --all, or set JOULES_TORCH_ENV"
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    with python_runner(path, tmp_path, monkeypatch) as runner:
        yield runner
