"""`joules serve`, scraped on loopback."""

import contextlib
import socket
import time

import pytest
from fake_nvml import CAP, COUNTER, Gpu, hangs, lost, square, steps

from installed import copy_without, output_of
from scraping import Metrics, Server
from waiting import wait_until


def increase(first, last, name, **labels):
    return last.one(name, **labels) - first.one(name, **labels)


@pytest.mark.clock_speed(2)
def test_counters_never_fall_and_keep_to_the_truth(joules, nvml):
    fake = nvml(
        Gpu("A100", 200, reset_at_s=3, throttle=steps(CAP, (3.5, 0))),
        Gpu("A100", 200, dip_at_s=3),
        Gpu("A100", 200, freeze_at_s=3),
        Gpu("H100", square(60, 700, period_s=1.7)),
    )
    scrapes = Server(joules).scrape_for(7)
    first, last = scrapes[0], scrapes[-1]
    for name in ("energy_joules_total", "throttle_seconds_total", "sensor_measured_seconds_total"):
        assert all(len(scrape.all(name)) == len(last.all(name)) > 0 for scrape in scrapes[1:])
        for series in zip(*(scrape.all(name) for scrape in scrapes[1:])):
            assert list(series) == sorted(series)
    times_s = first.one("timestamp_seconds"), last.one("timestamp_seconds")
    for gpu in range(3):
        assert increase(
            first, last, "energy_joules_total", channel=f"nvidia:{gpu}"
        ) == pytest.approx(fake.energy_unix_j(*times_s, gpu), rel=0.02)
    capped_s = increase(
        first, last, "throttle_seconds_total", channel="nvidia:0", reason="sw_power_cap"
    )
    assert capped_s == pytest.approx(3.5 - fake.since_origin_s(times_s[0]), abs=1)
    assert last.one("sensor_note", channel="nvidia:0", code="counter_reset") == 1
    assert last.one("sensor_note", channel="nvidia:2", code="counter_stuck") == 1


@pytest.mark.clock_speed(2)
def test_labels_select_what_adds_up(joules, nvml):
    nvml(Gpu("GH200", 200, module_w=100, clock_mhz=1980, temperature_c=48))
    metrics = Server(joules).scrape_for(4)[-1]
    assert metrics.one("power_watts", kind="gpu") == pytest.approx(200, rel=0.1)
    assert sum(metrics.all("power_watts", in_total="true")) == pytest.approx(300, rel=0.1)
    assert sum(metrics.all("power_watts", in_system_total="true")) == pytest.approx(300, rel=0.1)
    assert metrics.one("clock_hertz") == 1.98e9
    assert metrics.one("temperature_celsius") == 48


@pytest.mark.parametrize("fault", [lost(1000), hangs(from_s=1000)], ids=["lost", "hung"])
@pytest.mark.clock_speed(2)
def test_a_failed_gpu_is_down_and_its_counters_stand_still(joules, nvml, fault):
    def scrape_after(earlier, seconds):
        until_s = earlier.one("timestamp_seconds") + seconds
        return wait_until(
            lambda: (now := server.scrape()).one("timestamp_seconds") > until_s and now
        )

    fake = nvml(Gpu("A100", throttle=CAP, rules=[fault]))
    server = Server(joules)
    assert server.scrape_for(2)[-1].one("sensor_up") == 1
    fake.skip_ahead(1000)
    wait_until(lambda: (now := server.scrape()).one("sensor_up") + len(now.all("clock_hertz")) == 0)
    first = scrape_after(server.scrape(), 1)
    last = scrape_after(first, 0.5)
    assert last.all("power_watts") == []
    assert increase(first, last, "energy_joules_total") == 0
    assert increase(first, last, "throttle_seconds_total", reason="sw_power_cap") == 0
    server.process.terminate()
    assert server.process.wait(30) == 0


def test_a_scrape_makes_no_driver_call(joules, nvml):
    fake = nvml(Gpu())
    server = Server(joules, "--interval", 60000)
    wait_until(lambda: fake.calls(COUNTER))
    time.sleep(0.5)
    before = fake.calls()
    for _ in range(20):
        server.scrape()
        time.sleep(0.03)
    assert fake.calls() == before


def test_clients_that_stall_or_talk_nonsense_hold_up_no_other(joules, nvml):
    nvml(*[Gpu()] * 8)
    server = Server(joules)
    request = b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"
    with contextlib.ExitStack() as stack:
        # There are more of them than the server has connections, and none reads its answers.
        for said in [b"", b"GET /met"] * 300 + [b"\xff\0\r\n" * 50, b"a" * 50000, request * 500]:
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            with contextlib.suppress(ConnectionError):
                client.sendall(said)
        assert len(server.scrape().all("sensor_up")) == 8
    assert server.request("/other")[0] == 404
    assert server.request(method="POST")[0] == 405
    assert server.request(method="HEAD") == (200, "")


def test_a_port_that_is_taken_is_explained(joules):
    server = Server(joules)
    assert "choose another" in joules("serve", "--listen", server.port, status=1).stderr


def test_it_keeps_to_loopback_by_default(joules):
    # Another program may have the port, and then the refusal names the address.
    assert "127.0.0.1:9956" in joules("serve", "--duration", 0.1, status=None).stderr


def test_the_textfile_is_always_whole(joules, nvml, tmp_path):
    nvml(*[Gpu("A100", 200)] * 8)
    path = tmp_path / "joules.prom"
    server = joules.start("serve", "--textfile", path, "--every", 0.1, "--duration", 3, umask=0o77)
    wait_until(path.exists)
    versions = set()
    while server.poll() is None:
        versions.add(Metrics(path.read_text()).one("timestamp_seconds"))
        time.sleep(0.002)
    assert len(versions) > 2
    assert (server.returncode, server.stderr.read()) == (0, "")
    assert list(tmp_path.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o644
    last = Metrics(path.read_text())
    true_j = 200 * last.one("sensor_measured_seconds_total", channel="nvidia:0")
    assert last.all("energy_joules_total") == pytest.approx([true_j] * 8, rel=0.03)


def test_only_listening_needs_the_web_library(joules, nvml, tmp_path):
    nvml(Gpu("A100", 200))
    joules.path = copy_without(joules.path, "libmicrohttpd.so", tmp_path)
    complaint = joules("serve", "--listen", "127.0.0.1:0", status=1).stderr
    assert "LIBMICROHTTPD.SO.12: cannot open" in complaint
    assert "install it (Debian: libmicrohttpd12" in complaint
    assert joules("serve", "--textfile", "joules.prom", "--duration", 1).stderr == ""
    metrics = Metrics((tmp_path / "joules.prom").read_text())
    assert metrics.one("power_watts") == pytest.approx(200, rel=0.1)


def test_the_program_that_systemd_starts(joules, nvml, build_dir):
    nvml(Gpu("A100", 200))
    server = joules.start("--listen", "127.0.0.1:0", executable=build_dir / "joules-serve")
    url = server.stderr.readline().split()[-1]
    assert 'channel="nvidia:0"' in output_of("curl", "--silent", "--noproxy", "*", url)


def test_a_textfile_that_cannot_be_written_is_refused_and_later_only_reported(joules, tmp_path):
    folder = tmp_path / "metrics"
    path = folder / "joules.prom"
    assert "folder must exist" in joules("serve", "--textfile", path, status=1).stderr
    folder.mkdir()
    assert "not a plain file" in joules("serve", "--textfile", folder, status=1).stderr
    server = joules.start("serve", "--textfile", path, "--every", 0.1)
    wait_until(path.exists)
    folder.rename(tmp_path / "moved")
    assert "cannot write" in server.stderr.readline()
    folder.mkdir()
    wait_until(path.exists)
