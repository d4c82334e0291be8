"""The columns of work and tags: read by --windows, and written by --windows-csv."""

import csv

import pytest

from log_tools import START_S, notes, report, save, table

LOG = table("time_s,power_w", *(f"{i},100" for i in range(21)))


def with_windows(joules, *lines, options=(), log=LOG):
    """The summary, and the rows of --windows-csv, which are checked to be as wide as its header."""
    path = save(joules, table(*lines), "windows.csv")
    summary = report(joules, log, "--windows", path, "--windows-csv", "rows.csv", *options)
    with open(joules.folder / "rows.csv", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert {len(row) for row in rows} == {len(header)}
    return summary, [dict(zip(header, row)) for row in rows]


def work_of(summary):
    return {window["name"]: window["work"] for window in summary["windows"]}


def test_each_unit_and_tag_has_its_columns(joules):
    summary, rows = with_windows(
        joules,
        "tag.start,label,from,to,Unit,Work,work.images,tag.id",
        "cold,a,0,4,tokens,800,,17",
        ",a,2,6,tokens,400,8,18",
        ",b,10,12,tokens,,,",
    )
    assert work_of(summary) == {"a": {"tokens": 1200, "images": 8}, "b": {}}
    assert summary["windows"][0]["joules_per"]["tokens"] == pytest.approx(600 / 1200)
    assert [dict(list(row.items())[19:]) for row in rows] == [
        dict(
            zip(
                (
                    "work.tokens",
                    "joules_per.tokens",
                    "tag.start",
                    "tag.id",
                    "work.images",
                    "joules_per.images",
                ),
                cells,
            )
        )
        for cells in (
            ("800", "0.5", "cold", "17", "", ""),
            ("400", "1", "", "18", "8", "50"),
            ("",) * 6,
        )
    ]


def test_written_rows_read_back_the_same(joules):
    log = table("unix_s,power_w", *(f"{START_S + i},100" for i in range(21)))
    first, rows = with_windows(
        joules,
        'name,start,end,work.=t,work.output tokens,work.k=v,"tag.a,""b""",tag.path',
        f'a,{START_S},{START_S + 4},1.234,2.5e18,3,"=1,""x""",1|2|3',
        f"a,{START_S + 2},{START_S + 6},,0.125,,-5,4|5|6",
        log=log,
    )
    assert work_of(first) == {"a": {"=t": 1.234, "output tokens": 2.5e18, "k=v": 3}}
    assert [row['tag.a,"b"'] for row in rows] == ['\'=1,"x"', "'-5"]
    written = (joules.folder / "rows.csv").read_text().splitlines()
    again, rows_again = with_windows(joules, *written, log=log)
    assert (again["windows"], rows_again) == (first["windows"], rows)

    # Without the columns of single units, as earlier releases wrote it.
    older = [",".join(list(cells)[:17]) for cells in (rows[0], *map(dict.values, rows))]
    assert work_of(with_windows(joules, *older, log=log)[0]) == work_of(first)


@pytest.mark.parametrize(
    ("lines", "options", "amount"),
    [
        (("name;start;end;work.t", "a;0;1,5;1.234"), (), 1234),
        (("name;start;end;work.t", "a;0;1.5;1.234"), (), 1.234),
        (("name;start;end;work.t", "a;0;2;1,234"), ("--decimal-mark", "comma"), 1.234),
        (("name,start,end,work.t", 'a,0,1.5,"1,234"'), (), 1234),
    ],
)
def test_amounts_follow_the_files_decimal_mark(joules, lines, options, amount):
    assert work_of(with_windows(joules, *lines, options=options)[0]) == {"a": {"t": amount}}


@pytest.mark.parametrize("heading", ["unit", "work"])
def test_either_heading_alone_is_the_users_own(joules, heading):
    assert work_of(with_windows(joules, f"name,start,end,{heading}", "a,0,1,hard")[0]) == {"a": {}}


def test_work_counts_once_over_several_hosts(joules):
    other = save(joules, LOG.replace(",100", ",200"), "other.csv")
    summary, rows = with_windows(
        joules, "name,start,end,work.t,tag.id", "a,0,10,500,7", options=(other, "--add-logs")
    )
    assert summary["windows"][0]["joules_per"] == {"t": pytest.approx(3000 / 500)}
    assert [(row["work.t"], row["tag.id"]) for row in rows] == [("500", "7"), ("", "7")]


def test_a_clipped_window_keeps_its_work_and_a_cut_row_is_dropped(joules):
    path = save(joules, "name,start,end,unit,work\na,10,30,t,5\nb,1,2,to", "windows.csv")
    summary = report(joules, LOG, "--windows", path)
    assert work_of(summary) == {"a": {"t": 5}}
    assert "work of theirs counts in full" in notes(summary)["windows_clipped"]
    assert "(3)" in notes(summary)["last_line_cut"]


def test_a_column_that_comes_after_a_megabyte_of_rows_reaches_a_pipe(joules):
    lines = [f"{'a' * 50},{i / 2000},{(i + 1) / 2000}," for i in range(20000)]
    path = save(joules, table("name,start,end,tag.id", *lines, "a,19,20,last"), "windows.csv")
    out = joules("report", save(joules, LOG), "--windows", path, "--windows-csv", "-").stdout
    assert len(out) > 1.5 * 2**20
    rows = csv.DictReader(out.splitlines())
    assert [row["tag.id"] for row in rows] == [""] * 20000 + ["last"]


def test_only_so_many_keys_get_columns(joules):
    header = "name,start,end" + "".join(f",work.{i}" for i in range(33))
    lines = [f"a,{i / 2},{i / 2 + 0.5}{',' * i},5" for i in range(33)]
    summary, rows = with_windows(joules, header, *lines)
    assert (len(work_of(summary)["a"]), list(rows[0])[-1]) == (33, "joules_per.31")
    assert (rows[-1]["unit"], rows[-1]["work"]) == ("32", "5")
    assert "first 32 units and tags" in notes(summary)["too_many_columns"]
