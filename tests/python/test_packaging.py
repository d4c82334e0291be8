"""Each way of installing gives the package and the command, in a fresh environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_nvml import Gpu

pytestmark = pytest.mark.heavy
ROOT = Path(__file__).resolve().parents[2]
PROGRAM = """
import importlib.metadata, pathlib, sys, time
import joules, joules.compat.zeus

with joules.Monitor() as monitor, monitor.window("step") as step:
    time.sleep(0.3)
package = pathlib.Path(joules.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists()
assert (package / "include/joules.h").exists()
assert str(package / "lib") in pathlib.Path("/proc/self/maps").read_text()
assert importlib.metadata.version("joules") == joules.__version__
assert all("extra ==" in need for need in importlib.metadata.requires("joules") or [])
print(f"joules {joules.__version__}", round(step.result().mean_power_w), sep="\\n")
"""


def run(*command, **options):
    return subprocess.check_output(command, text=True, timeout=900, **options)


def copy_checkout(folder):
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


def folder(source):
    return source


def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", source)
    (built,) = source.glob("dist/joules-*-py3-none-linux_*.whl")
    return built


def sdist(source):
    run(sys.executable, "-m", "build", "--sdist", source)
    (built,) = source.glob("dist/joules-*.tar.gz")
    return built


def git(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test", "--no-gpg-sign"]):
        run("git", *identity, *words, cwd=source)
    return f"git+file://{source}"


@pytest.mark.parametrize("way", [folder, wheel, sdist, git])
def test_installing(way, tmp_path, nvml, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    source, commands = tmp_path / "source", tmp_path / "venv/bin"
    copy_checkout(source)
    run(sys.executable, "-m", "venv", commands.parent)
    run(commands / "pip", "install", "--no-cache-dir", way(source))
    shutil.rmtree(source)

    nvml(Gpu(load_w=300))
    monkeypatch.setenv("PATH", str(commands), prepend=os.pathsep)
    assert (commands / "joules").read_bytes().startswith(b"\x7fELF")
    output = run("joules", "run", "--json", "run.json", "python", "-c", PROGRAM)
    assert output == run("joules", "--version") + "300\n"
    assert "--wbproj" in run("joules", "wandb", "--help")
    assert '"name": "step"' in (tmp_path / "run.json").read_text()
    library = Path(run("joules", "run", "--nvtx", "printenv", "NVTX_INJECTION64_PATH").strip())
    assert library.is_relative_to(commands.parent.resolve())
