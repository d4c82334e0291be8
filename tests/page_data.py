"""Reads an HTML page's text and its charts' data, with no browser."""

import json
from html.parser import HTMLParser


class Page(HTMLParser):
    """`charts` maps a title to its series by name. `texts` is every run of visible text."""

    def __init__(self, path):
        super().__init__()
        self.charts, self.texts, self.tags, self.attributes = {}, [], set(), set()
        self._tag = self._chart = None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self._tag = "data" if ("type", "application/json") in attributes else tag
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_endtag(self, tag):
        self._tag = None

    def handle_data(self, data):
        if self._tag == "data":
            series = json.loads(data)
            self._chart[series["name"]] = series
        elif self._tag == "h3":
            self._chart = self.charts[data] = {}
        elif self._tag not in ("script", "style") and data.strip():
            self.texts.append(data.strip())


def at(series, key, time_s):
    return series[key][int(time_s / series["step"])]


def peak(series):
    return max(value for value in series["high"] if value is not None)


def area_j(series, duration_s):
    step_s = series["step"]
    return sum(
        (watts or 0) * min(step_s, duration_s - i * step_s)
        for i, watts in enumerate(series["mean"])
    )
