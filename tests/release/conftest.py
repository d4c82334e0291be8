"""The systems on which scripts/check-dist tries the wheels and archives, and their installation."""

import os
import platform
import shutil
import sys
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import pytest

from installed import output_of

ROOT = Path(__file__).resolve().parents[2]
DIST = Path(os.environ["JOULES_DIST_DIR"])
OLD_SYSTEMS = Path(os.environ["JOULES_OLD_SYSTEMS"])
ZIG = metadata.distribution("ziglang").locate_file("ziglang/zig")


@dataclass
class System:
    processor: str
    glibc: str
    python: Path
    compiler: list
    launcher: list = field(default_factory=list)

    def run(self, *command, **env):
        return output_of(*self.launcher, *command, **env)

    def compile(self, output, *words):
        output_of(*self.compiler, "-O1", "-D_GNU_SOURCE", f"-I{ROOT}/src", "-o", output, *words)
        return output


def old_system(processor):
    folder = OLD_SYSTEMS / processor
    compiler = [ZIG, "cc", "-target", f"{processor}-linux-gnu.2.28"]
    launcher = [f"qemu-{processor}", "-L", folder / f"{processor}-conda-linux-gnu/sysroot"]
    return System(processor, "2.28", folder / "bin/python", compiler, launcher)


SYSTEMS = {
    "here": System(platform.machine(), platform.libc_ver()[1], Path(sys.executable), ["cc"]),
    "old_x86_64": old_system("x86_64"),
    "old_aarch64": old_system("aarch64"),
}


# A worker for each system, so that each installs only once.
@pytest.fixture(
    scope="session",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in SYSTEMS],
)
def system(request):
    return SYSTEMS[request.param]


@pytest.fixture(scope="session")
def driver_folder(system, tmp_path_factory):
    """Holds the fake NVML, built for that system."""
    folder = tmp_path_factory.mktemp("driver")
    sources = [path for path in ROOT.glob("tests/fakes/nvml/*.c") if path.stem != "workload"]
    system.compile(folder / "libnvidia-ml.so.1", "-shared", "-fPIC", *sources, "-lm", "-pthread")
    return folder


@pytest.fixture(scope="session")
def wheel_prefix(system, tmp_path_factory):
    """That system's own pip chooses the wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    options = ["--isolated", "--no-index", "--no-compile", "--ignore-installed", "--quiet"]
    system.run(
        system.python, "-m", "pip", "install", *options, "-f", DIST, "--prefix", folder, "joules"
    )
    return folder


@pytest.fixture(scope="session")
def archive_prefix(system, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (archive,) = DIST.glob(f"joules-*-linux-{system.processor}.tar.gz")
    shutil.unpack_archive(archive, folder)
    (unpacked,) = folder.iterdir()
    return unpacked.rename(folder / "moved")


@pytest.fixture(params=["wheel", "archive"])
def prefix(request, system):
    return request.getfixturevalue(f"{request.param}_prefix")
