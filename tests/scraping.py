"""Starts `joules serve` on a free port of loopback, and reads Prometheus' text format."""

import http.client
import re
import time


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = []
        for line in text.splitlines():
            if not line.startswith("#"):
                name, labels, value = re.fullmatch(r"joules_(\w+)(\{.*\})? (\S+)", line).groups()
                labels = dict(re.findall(r'(\w+)="(.*?)"', labels or ""))
                self.samples.append((name, labels, float(value)))

    def all(self, name, /, **labels):
        return [value for own, has, value in self.samples if own == name and has | labels == has]

    def one(self, name, /, **labels):
        (value,) = self.all(name, **labels)
        return value


class Server:
    def __init__(self, joules, *options):
        self.process = joules.start("serve", "--listen", "127.0.0.1:0", *options)
        line = self.process.stderr.readline()
        self.port = int(re.fullmatch(r".* http://127\.0\.0\.1:(\d+)/metrics\n", line)[1])

    def request(self, path="/metrics", method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def scrape(self):
        status, text = self.request()
        assert status == 200
        return Metrics(text)

    def scrape_for(self, duration_s):
        """Scrapes again and again, until the server has measured for that long."""
        scrapes = [self.scrape()]
        while max(scrapes[-1].all("sensor_measured_seconds_total")) < duration_s:
            time.sleep(0.05)
            scrapes.append(self.scrape())
        return scrapes
