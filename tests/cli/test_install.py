"""The installed command and library, used as another project would use them."""

import os
import re
import shlex
import subprocess

import pytest

PROGRAM = """
#include <joules.h>
#include <stdio.h>

int main(void)
{
    joules_monitor *monitor;
    if (joules_monitor_open(NULL, &monitor) != JOULES_OK)
        return 1;
    joules_monitor_close(monitor);
    return printf("joules %s\\n", joules_version()) < 0;
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(joules 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user joules::joules)
"""
C_LIBRARY = r"lib(c|m|pthread|dl)\.so|ld-linux"


def output_of(*command, **env):
    return subprocess.check_output(command, text=True, env={**os.environ, **env})


@pytest.fixture
def prefix(build_dir, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for component in ("runtime", "development"):
        output_of("cmake", "--install", build_dir, "--prefix", "first", "--component", component)
    (tmp_path / "user.c").write_text(PROGRAM)
    return (tmp_path / "first").rename(tmp_path / "moved")


@pytest.fixture
def library(prefix):
    return next(prefix.rglob("libjoules.so"))


def test_a_program_builds_by_pkg_config(prefix, library):
    folder = library.parent
    flags = output_of(
        "pkg-config", "--cflags", "--libs", "joules", PKG_CONFIG_PATH=folder / "pkgconfig"
    )
    output_of("cc", "-std=c99", "-pedantic-errors", "user.c", "-o", "user", *shlex.split(flags))
    path = f"{folder}:{os.environ['LD_LIBRARY_PATH']}"
    version = output_of(prefix / "bin/joules", "--version")
    assert output_of("./user", LD_LIBRARY_PATH=path) == version


def test_a_program_builds_by_find_package(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    output_of("cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "build")
    assert output_of("build/user") == output_of(prefix / "bin/joules", "--version")


def test_the_library_exports_the_header_and_nothing_else(prefix, library):
    header = (prefix / "include/joules.h").read_text()
    declared = set(re.findall(r"^JOULES_API [^(]*?(\w+)\(", header, re.MULTILINE))
    symbols = output_of("nm", "--dynamic", "--defined-only", library)
    assert set(re.findall(r" [^A] (\w+)", symbols)) == declared
    assert "[libjoules.so.0]" in output_of("readelf", "--dynamic", library)


def test_nothing_but_the_c_library_is_linked(prefix, library):
    for path in (library, prefix / "bin/joules"):
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", path))
        assert needed
        assert [name for name in needed if not re.match(C_LIBRARY, name)] == []
