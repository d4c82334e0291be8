"""The man page and bash completion, and that the manual keeps up with the commands."""

import re
import shlex
import subprocess

import pytest
from fake_nvml import Gpu

from manual import PAGES, ROOT, whole_text

REFERENCE = ROOT / "docs/reference"
MAX_WORDS = 21_000


@pytest.fixture
def options(joules):
    """Every option of every command that is built."""
    commands = re.findall(r"^  ([a-z]+) (?!.*not installed)", joules("--help").stdout, re.M)
    found = {
        command: re.findall(r"^ {2,6}(?:-., )?(--[-a-z]+)", joules(command, "--help").stdout, re.M)
        for command in commands
    }
    assert "--json" in found["run"]
    return found


def test_the_man_page_is_sound_and_has_every_option(options, build_dir):
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", build_dir / "joules.1"]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    for name, flags in options.items():
        assert f"joules {name}" in page.stdout
        for flag in flags:
            assert re.search(rf"^ +(-., )?{flag}\b", page.stdout, re.M)


def test_the_manual_stays_short():
    """As `wc -w` counts. To add something, find what can go."""
    assert len(whole_text().split()) <= MAX_WORDS


def test_the_docs_have_every_option(options):
    manual = whole_text()
    flags = {flag for flags in options.values() for flag in flags}
    assert [flag for flag in sorted(flags) if not re.search(rf"{flag}\b(?!-)", manual)] == []


def test_the_table_of_commands_has_them_all(joules):
    commands = re.findall(r"^  ([a-z]+) ", joules("--help").stdout, re.M)
    listed = re.findall(r"^\| \[`joules ([a-z]+)`", (REFERENCE / "commands.md").read_text(), re.M)
    assert sorted(listed) == sorted(commands)


def test_the_docs_have_every_note_code():
    table = (ROOT / "src/model/note_codes.def").read_text()
    codes = set(re.findall(r'^NOTE_CODE\(\w+, "(\w+)"', table, re.M))
    assert "counter_stuck" in codes
    assert codes - set(re.findall(r"`(\w+)`", (REFERENCE / "notes.md").read_text())) == set()


def test_the_docs_have_every_key_and_column_of_a_run(joules, nvml, tmp_path):
    nvml(Gpu())
    files = ("--csv", "a.csv", "--windows-csv", "b.csv")
    summary = joules.json("run", *files, "sh", "-c", "joules mark begin a; joules mark end a")
    (host,), (channel,), (window,) = (summary[key] for key in ("hosts", "channels", "windows"))
    keys = {*summary, *host, *channel, *channel["throttle"], *window}
    for name in files[1::2]:
        keys.update((tmp_path / name).read_text().splitlines()[0].split(","))
    assert keys - set(re.findall(r"`(\w+)`", (REFERENCE / "output.md").read_text())) == set()


def test_the_architecture_has_every_folder():
    listed = re.findall(r"`src/(\w+)/`", (REFERENCE / "architecture.md").read_text())
    assert set(listed) == {path.name for path in ROOT.glob("src/*/")}


def test_the_docs_use_only_options_that_exist(options):
    for page in PAGES:
        for command, rest in re.findall(r"joules ([a-z]+) ([^`|;#\n]*)", page.read_text()):
            used = re.findall(r"(?<!\S)--[a-z][-a-z]*", rest.split(" -- ")[0])
            if command in options and command != "jpwr":
                assert set(used) <= set(options[command]), f"{page.name}: joules {command} {rest}"


def test_the_pages_that_the_code_names_exist():
    found = subprocess.check_output(["git", "grep", "-ohE", r"docs/[a-z/-]+\.md"], cwd=ROOT)
    assert [name for name in set(found.decode().split()) if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("joules ru", ["run"]),
        ("joules run --js", ["--json"]),
        ("joules run -o out --interval 5 --meas", ["--measured-only"]),
        ("joules run --sources gra", ["grace", "graphcore"]),
        ("joules run --tune energy-", ["energy-delay"]),
        ("joules bench --param n=1,2 --cl", ["--clocks"]),
        ("joules run -q -- sha256su", ["sha256sum"]),
        ("joules run python --js", []),
        ("joules mark b", ["begin"]),
    ],
)
def test_completion(joules, line, offers):
    script = f"""
        source {shlex.quote(str(ROOT / "share/joules.bash"))}
        COMP_WORDS=({line}); COMP_CWORD={len(line.split()) - 1}
        _joules; echo "${{COMPREPLY[@]}}"
    """
    assert sorted(set(subprocess.check_output(["bash", "-c", script], text=True).split())) == offers
