"""A loaded run's curves and windows, from the library into pandas."""

from __future__ import annotations

from ctypes import POINTER, byref, c_double
from io import BytesIO
from typing import Any

from joules._extras import import_extra
from joules._held import HeldWindows

POINT_MEMBERS = ("unix_s", "duration_s", "power_w")  # of joules_power_point
TEXT_COLUMNS = ("name", "host", "unit", "other_work")


def power_frame(held: HeldWindows) -> Any:
    pandas = import_extra("pandas", "power()")
    numpy = import_extra("numpy", "power()")
    channels = held.summary()["channels"]
    curves = []
    for index in range(len(channels)):
        points = POINTER(c_double)()
        shape = (held.power_curve(index, byref(points)), len(POINT_MEMBERS))
        curves.append(numpy.ctypeslib.as_array(points, shape) if points else numpy.empty(shape))
    cells = numpy.concatenate([numpy.empty((0, len(POINT_MEMBERS))), *curves])
    frame = pandas.DataFrame(cells, columns=POINT_MEMBERS, copy=False)
    lengths = list(map(len, curves))
    for column, key in (("host", "host"), ("channel", "id"), ("in_total", "in_total")):
        frame[column] = pandas.Series([each[key] for each in channels]).repeat(lengths).array
    return frame[["unix_s", "host", "channel", "power_w", "duration_s", "in_total"]]


def window_frame(held: HeldWindows) -> Any:
    pandas = import_extra("pandas", "windows()")
    table = held.windows_csv()
    columns = pandas.read_csv(BytesIO(table), nrows=0).columns
    kinds = dict.fromkeys(columns, "float64")
    # A window named "NA" or tagged "007" stays so.
    kinds.update((name, "str") for name in columns if name.startswith("tag."))
    kinds.update(
        dict.fromkeys(TEXT_COLUMNS, "str"), count="int64", estimated="bool", complete="bool"
    )
    return pandas.read_csv(BytesIO(table), dtype=kinds, keep_default_na=False, na_values="")
