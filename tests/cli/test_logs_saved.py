"""A file as people save it gives the same result as the clean one."""

import re

import pytest

from log_tools import START_S, energies, moment, notes, refusal, report, save, stamp, table

HEADER = ["timestamp", "index", "utilization.gpu [%]", "power.draw [W]"]
# GPU 0 climbs from 100 W to 105 W, and GPU 1 is 100 W above it.
ROWS = [
    [stamp(step / 2), str(gpu), "50 %", f"{100 * (gpu + 1) + step / 4:.2f} W"]
    for step in range(21)
    for gpu in (0, 1)
]
ENERGIES = {"nvidia:0": 1025, "nvidia:1": 2025}
WINDOWS = [
    ["name", "start", "end"],
    ["late", f"{START_S + 6}.50", f"{START_S + 8}.50"],
    ["early", f"{START_S + 1}.50", f"{START_S + 2}.50"],
]


def write(rows, separator=",", spell=str):
    return table(*(separator.join(map(spell, row)) for row in rows))


def decimal_comma(cell):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", cell)


def insert(rows, line):
    return write(rows[:2]) + line + write(rows[2:])


SAVED = {
    "clean": write,
    "spaces": lambda rows: write(rows, " , "),
    "crlf": lambda rows: write(rows).replace("\n", "\r\n"),
    "cr": lambda rows: write(rows).replace("\n", "\r"),
    "bom": lambda rows: write(rows).encode("utf-8-sig"),
    "powershell": lambda rows: write(rows).replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda rows: ("\ufeff" + write(rows)).encode("utf-16-be"),
    "utf-32": lambda rows: write(rows).encode("utf-32"),
    "latin-1 title": lambda rows: ("Mesures d'été, salle à 20 °C\n" + write(rows)).encode(
        "latin-1"
    ),
    "tabs": lambda rows: write(rows, "\t"),
    "semicolons": lambda rows: write(rows, ";"),
    "decimal commas": lambda rows: write(rows, ";", decimal_comma),
    "quotes": lambda rows: write(rows, ",", lambda cell: f'"{cell}"'),
    "quoted decimal commas": lambda rows: write(rows, ",", lambda c: f'"{decimal_comma(c)}"'),
    "capitals in the header": lambda rows: write(rows[:1]).upper() + write(rows[1:]),
    "title": lambda rows: "Power log of run 7, start to end\n\n" + write(rows),
    "padded title": lambda rows: "GPU power,,,\nExported,2024-01-02,,\n,,,\n" + write(rows),
    "sep line": lambda rows: "sep=;\n" + write(rows, ";"),
    "code fence": lambda rows: "```csv\n" + write(rows) + "```\n",
    "markdown": lambda rows: write(
        [["", *row, ""] for row in [rows[0], ["---"] * 3, *rows[1:]]], "|"
    ),
    "blank lines": lambda rows: write(rows).replace("\n", "\n\n  \n"),
    "comment": lambda rows: insert(rows, "# power was capped at 300 W from here\n"),
    "repeated header": lambda rows: insert(rows, write(rows[:1])),
    "trailing separator": lambda rows: write([[*row, ""] for row in rows]) + ",,,\n",
    "reversed columns": lambda rows: write([row[::-1] for row in rows]),
    "row numbers": lambda rows: write([[str(i or ""), *row] for i, row in enumerate(rows)]),
    "row numbers last": lambda rows: write([[*row, str(i or "")] for i, row in enumerate(rows)]),
    "no final line end": lambda rows: write(rows).rstrip(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_log(joules, way):
    summary = report(joules, SAVED[way]([HEADER, *ROWS]))
    assert energies(summary) == pytest.approx(ENERGIES)
    assert (summary["start_unix_s"], summary["duration_s"]) == (START_S, 10)
    assert set(notes(summary)) == {"timing_assumed"}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_of_windows(joules, way):
    windows = save(joules, SAVED[way](WINDOWS), "windows.csv")
    summary = report(joules, write([HEADER, *ROWS]), "--windows", windows)
    found = {window["name"]: window["energy_j"] for window in summary["windows"]}
    assert found == pytest.approx({"early": 302, "late": 615}, rel=1e-4)
    assert set(notes(summary)) == {"timing_assumed"}


def test_utf16_with_no_byte_order_mark_must_be_named(joules):
    log = write([HEADER, *ROWS]).encode("utf-16-le")
    assert re.search("no byte order mark.*--encoding UTF-16LE", refusal(joules, log))
    windows = save(joules, write(WINDOWS).encode("utf-16-le"), "windows.csv")
    summary = report(joules, log, "--encoding", "utf-16le", "--windows", windows)
    assert energies(summary) == pytest.approx(ENERGIES)
    assert (summary["start_unix_s"], summary["duration_s"]) == (START_S, 10)
    found = {window["name"]: window["energy_j"] for window in summary["windows"]}
    assert found == pytest.approx({"early": 302, "late": 615}, rel=1e-4)
    assert set(notes(summary)) == {"timing_assumed"}


def test_units_in_latin1(joules):
    rows = (f"{second};40 °C;100\xa0000\xa0000" for second in range(11))
    log = table("time_s;temperature;Power (µW)", *rows)
    assert report(joules, log.encode("latin-1"))["energy_j"] == pytest.approx(1000)


@pytest.mark.parametrize(
    ("encoding", "options", "name"),
    [
        ("cp1252", [], "n\ufffdud"),
        ("cp1252", ["--encoding", "WINDOWS-1252"], "nœud"),
        ("utf-16", ["--encoding", "WINDOWS-1252"], "nœud"),
        ("utf-8-sig", ["--encoding", "WINDOWS-1252"], "nœud"),
    ],
)
def test_a_name_with_an_accent(joules, encoding, options, name):
    log = write([[*HEADER, "hostname"], *([*row, "nœud"] for row in ROWS)]).encode(encoding)
    summary = report(joules, log, *options)
    assert energies(summary) == pytest.approx(ENERGIES)
    assert summary["hosts"][0]["name"] == name


def test_text_that_triples_in_length_is_read_to_its_end(joules):
    log = table("time_s,power,remark", *(f"{second},100 W,{'€' * 999}" for second in range(2001)))
    summary = report(joules, log.encode("cp1252"), "--encoding", "WINDOWS-1252")
    assert summary["energy_j"] == pytest.approx(100 * 2000)


def test_an_unknown_encoding_is_refused(joules):
    assert "iconv -l" in refusal(joules, write([HEADER, *ROWS]), "--encoding", "morse")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_a_long_log_with_a_bad_sequence_and_a_cut_last_character(joules, encoding):
    rows = [f"{second},100 W,🔋" for second in range(100_001)]
    rows[90_000] = "90000,100 W,\ud83d"
    log = (table("time_s,power,remark", *rows) + "🔋").encode(encoding, "surrogatepass")[:-1]
    assert report(joules, log)["energy_j"] == pytest.approx(100 * 100_000)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S.%f+00:00",
        "%d.%m.%Y %H:%M:%S.%f",
        "%d/%m/%y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%d %b %Y %H:%M:%S.%f",
        '"%B %d, %Y %H:%M:%S.%f"',
    ],
)
def test_date_spellings(joules, spelling):
    rows = [[moment(i // 2 / 2).strftime(spelling), *row[1:]] for i, row in enumerate(ROWS)]
    summary = report(joules, write([HEADER, *rows]))
    assert energies(summary) == pytest.approx(ENERGIES)
    assert summary["start_unix_s"] == START_S


def test_a_spreadsheet_that_kept_only_minutes_and_seconds(joules):
    summary = report(joules, write([HEADER, *([row[0][14:21], *row[1:]] for row in ROWS)]))
    assert energies(summary) == pytest.approx(ENERGIES)
    assert summary["start_unix_s"] is None


def test_a_spreadsheet_that_dropped_the_seconds(joules):
    rows = [f"{stamp(second)[:16]},0,100" for second in range(200)]
    assert "lost their seconds" in refusal(joules, table("timestamp,index,power.draw", *rows))


def test_a_date_that_reads_both_ways(joules):
    log = table("time,power_w", "01/02/2024 00:00:00,100", "01/02/2024 00:00:05,100")
    assert re.search("line 2: .*01/02/2024.*--date-order", refusal(joules, log))
    assert report(joules, log, "--date-order", "mdy")["start_unix_s"] == 1704153600
    assert report(joules, log, "--date-order", "dmy")["start_unix_s"] == 1706745600


def test_a_comma_that_reads_both_ways(joules):
    log = table("time_s,power_w", '0,"1,250"', '4,"1,250"')
    assert re.search("line 2: .*1,250.*--decimal-mark", refusal(joules, log))
    assert report(joules, log, "--decimal-mark", "comma")["energy_j"] == pytest.approx(5)
    assert report(joules, log, "--decimal-mark", "point")["energy_j"] == pytest.approx(5000)


def test_thousands_are_settled_by_another_cell(joules):
    log = table("time_s;power_w", "0;1.250", "4;1.250,0")
    assert report(joules, log)["energy_j"] == pytest.approx(5000)


def test_decimal_commas_between_commas(joules):
    assert "decimal commas" in refusal(joules, table("time_s,power_w", "0,100,5", "1,100,5"))


@pytest.mark.parametrize(
    ("start_s", "local"),
    [
        (1711846798, ["03/31 01:59:58", "03/31 01:59:59", "03/31 03:00:00", "03/31 03:00:01"]),
        (1729990798, ["10/27 02:59:58", "10/27 02:59:59", "10/27 02:00:00", "10/27 02:00:01"]),
        (1729994398, ["10/27 02:59:58", "10/27 02:59:59", "10/27 03:00:00", "10/27 03:00:01"]),
    ],
)
def test_summer_time(joules, start_s, local):
    log = table("timestamp, power.draw [W]", *(f"2024/{time}.000, 100.00 W" for time in local))
    summary = report(joules, log, env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"})
    assert (summary["start_unix_s"], summary["duration_s"]) == (start_s, 3)
    assert summary["energy_j"] == pytest.approx(300)
    assert set(notes(summary)) == {"timing_assumed"}


@pytest.mark.parametrize("unit", ["", " W"])
@pytest.mark.parametrize("padding", ["", "\0" * 500])
def test_a_last_line_cut_anywhere_is_never_misread(joules, unit, padding):
    whole = table("timestamp, power.draw [W]", *(f"{stamp(i)}, 250.1{unit}" for i in range(5)))
    last = f"{stamp(5)}, 250.1{unit}"
    for length in range(1, len(last) - len(unit)):
        summary = report(joules, whole + last[:length] + padding)
        assert summary["energy_j"] == pytest.approx(4 * 250.1), last[:length]
        assert "(7)" in notes(summary)["last_line_cut"]


def test_a_line_cut_where_logging_began_again(joules):
    log = write([HEADER, *ROWS[:20]]) + write(ROWS[20:21])[:-7] + write([HEADER, *ROWS[22:]])
    summary = report(joules, log)
    assert energies(summary) == pytest.approx(ENERGIES)
    assert "line 22" in notes(summary)["lines_skipped"]


def test_standard_input(joules):
    summary = joules.json("report", "-", input=write([HEADER, *ROWS]))
    assert energies(summary) == pytest.approx(ENERGIES)
