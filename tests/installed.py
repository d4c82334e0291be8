"""Installs the build, for tests that use it as another project would."""

import os
import shlex
import subprocess


def output_of(*command, **env):
    return subprocess.check_output(command, text=True, env={**os.environ, **env})


def install(build_dir, folder):
    """Returns the prefix. It has been moved, so a path that was fixed on installing is wrong."""
    first = folder / "first"
    for component in ("runtime", "development"):
        output_of("cmake", "--install", build_dir, "--prefix", first, "--component", component)
    return first.rename(folder / "moved")


def pkg_config(prefix, *options):
    folder = next(prefix.rglob("joules.pc")).parent
    return shlex.split(output_of("pkg-config", *options, "joules", PKG_CONFIG_PATH=folder))


def compile_against(prefix, folder, *command):
    """Runs the compiler with pkg-config's flags, and returns a program that finds the library."""
    (library_folder,) = pkg_config(prefix, "--variable=libdir")
    flags = [*pkg_config(prefix, "--cflags", "--libs"), f"-Wl,-rpath,{library_folder}"]
    subprocess.run([*command, "-o", "program", *flags], cwd=folder, check=True)
    return folder / "program"


def build_project(prefix, folder, project):
    """Builds that CMakeLists.txt, and returns the folder of its programs."""
    (folder / "CMakeLists.txt").write_text(project)
    build = folder / "build"
    output_of("cmake", "-S", folder, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", build)
    return build


def copy_without(program, name, folder):
    """A copy that cannot find the library or function, since it has that name in capitals."""
    copy = folder / program.name
    copy.write_bytes(program.read_bytes().replace(name.encode(), name.upper().encode()))
    copy.chmod(0o755)
    return copy
