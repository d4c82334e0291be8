"""--tokens-from, against a fake server."""

import base64
import contextlib
import json
import os
import shlex
import shutil
import signal
import ssl
import subprocess
from pathlib import Path

import pytest
from fake_nvml import Gpu
from fake_server import Counts, FakeServer, llamacpp, sglang, tgi, vllm

from installed import copy_without
from running import measure_around
from summaries import codes, notes_of
from waiting import state_of, wait_until

USED = {"output": 5000, "prompt": 9000, "requests": 40, "steps": 5000}
ONE_REQUEST = {"output_tokens": 100, "prompt_tokens": 30, "requests": 1}
TOKENS = {"output_tokens": 100, "prompt_tokens": 30}
OUR_CODES = {"tokens_unknown", "tokens_uncertain", "server_restarted"}


@pytest.fixture
def start_server():
    servers = []

    def start(page=vllm, **options):
        servers.append(FakeServer(page, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(start_server):
    return start_server(**USED)


def request(server):
    return ["curl", "-qfsSk", "--noproxy", "*", "-d", "", server.url]


def outcome(summary):
    """The window's work, and the notes about it."""
    (window,) = summary["windows"]
    assert (window["name"], window["count"]) == ("serving", 1)
    notes = {code: text for code, text in notes_of(summary).items() if code in OUR_CODES}
    return window["work"], notes


def measure(joules, server, url=None, **options):
    words = ["--tokens-from", url or server.url, "--", *request(server)]
    return outcome(joules.json("run", *words, **options))


def measure_during(joules, server, *events):
    def happen(_):
        for event in events:
            event()

    return outcome(measure_around(joules, happen, "--tokens-from", server.url, seconds=0)[0])


def serve_one(server):
    return lambda: server.serve(output=100, prompt=30)


def setting(holder, **values):
    return lambda: vars(holder).update(values)


def next_poll(server):
    def wait():
        before = server.answer_count()
        wait_until(lambda: server.answer_count() > before)

    return wait


def children_of(pid):
    found = set()
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{pid}\n" in path.read_text(errors="replace"):
                found.add(path.parent.name)
    return found


def start_waiting(joules, server, **options):
    """A run whose command waits for a line, and its joules-tokens."""
    words = ["--tokens-from", server.url, "--json", "out.json", "sh", "-c", "echo $$; read line"]
    run = joules.start("run", *words, stdin=subprocess.PIPE, **options)
    command = run.stdout.readline().strip()
    (sibling,) = children_of(run.pid) - {command}
    return run, int(sibling)


def written(joules):
    return outcome(json.loads((joules.folder / "out.json").read_text()))


@pytest.mark.parametrize("counts", [USED, {}], ids=["used", "fresh"])
@pytest.mark.parametrize("page", [vllm, sglang, tgi, llamacpp])
def test_each_server_is_counted(joules, start_server, page, counts):
    work, notes = measure(joules, start_server(page, **counts))
    assert list(work.items()) == list((TOKENS if page is llamacpp else ONE_REQUEST).items())
    assert notes == {}


@pytest.mark.parametrize("page", [vllm, sglang, llamacpp])
def test_underscores_and_carriage_returns(joules, start_server, page):
    server = start_server(lambda counts: [line.replace(":", "_") for line in page(counts)], **USED)
    server.newline = "\r\n"
    assert measure(joules, server) == (TOKENS if page is llamacpp else ONE_REQUEST, {})


def test_the_window_is_the_run_and_replays(joules, nvml, server):
    nvml(Gpu(load_w=300))
    server.counts.running = 1  # so that the window's end is told as late as it can be
    script = f"sleep 2; {shlex.join(request(server))}"
    live = joules.json("run", "-o", "job", "--tokens-from", server.url, "sh", "-c", script)
    (window,) = live["windows"]
    assert window["duration_s"] == pytest.approx(live["duration_s"])
    assert window["energy_j"] == pytest.approx(live["energy_j"], rel=0.001)
    per_token_j = 300 * live["duration_s"] / 100
    assert window["joules_per"]["output_tokens"] == pytest.approx(per_token_j, rel=0.02)
    replayed = joules.json("report", "job")
    assert (replayed["windows"], replayed["notes"]) == (live["windows"], live["notes"])


def test_bench_counts_each_run_by_itself(joules, nvml, server):
    nvml(Gpu(load_w=300))
    options = ["--runs", 3, "--window", "serving", "--tokens-from", server.url]
    result = joules.json("bench", *options, "--", *request(server))
    (point,) = result["points"]
    assert (point["runs"], point["work"]) == (3, ONE_REQUEST)
    assert not codes(result) & OUR_CODES


def test_counters_that_move_after_the_reply_are_awaited(joules, start_server):
    server = start_server(tgi, **USED)

    def finish():
        server.serve(output=100, prompt=30)
        server.counts.running = 0

    events = [serve_one(server), setting(server.counts, running=1), next_poll(server)]
    work, notes = measure_during(joules, server, *events, lambda: server.after_answers(2, finish))
    assert (work["output_tokens"], notes) == (200, {})


def test_counters_that_rise_in_steps_are_awaited_without_a_gauge(joules, server):
    def step():
        if server.counts.requests < USED["requests"] + 4:
            server.serve(output=100, prompt=30)

    work, notes = measure_during(joules, server, setting(server, before_answer=step))
    assert (work["output_tokens"], notes) == (400, {})


def test_a_first_count_is_awaited_without_a_gauge(joules, server):
    def late():
        server.after_answers(3, serve_one(server))

    assert measure_during(joules, server, late) == (ONE_REQUEST, {})


def test_requests_in_flight_at_the_start(joules, start_server):
    server = start_server(running=2, **USED)
    events = [serve_one(server), setting(server.counts, running=0)]
    work, notes = measure_during(joules, server, *events)
    assert work == ONE_REQUEST
    assert "running at the start" in notes["tokens_uncertain"]


def test_a_gauge_that_is_late_to_fall_at_the_start_is_no_request(joules, start_server):
    server = start_server(running=1, **USED)
    server.after_answers(1, setting(server.counts, running=0))
    assert measure(joules, server) == (ONE_REQUEST, {})


def test_requests_in_flight_at_the_end(joules, server):
    events = [serve_one(server), setting(server.counts, running=1)]
    work, notes = measure_during(joules, server, *events)
    assert work == ONE_REQUEST
    assert "running at the end" in notes["tokens_uncertain"]


def test_tokens_that_keep_coming_after_the_end_are_left_out(joules, server):
    def keep_working():
        server.counts.running = 1
        server.after_answers(3, serve_one(server))

    work, notes = measure_during(joules, server, serve_one(server), keep_working)
    assert (work, set(notes)) == (ONE_REQUEST, {"tokens_uncertain"})


def test_requests_that_llama_cpp_drops(joules, start_server):
    server = start_server(llamacpp, **USED)
    begin, drop = (setting(server.counts, running=count) for count in (1, 0))
    polls = [next_poll(server)] * 2  # the second shows that the first was read
    work, notes = measure_during(joules, server, serve_one(server), begin, *polls, drop)
    assert work == TOKENS
    assert "too low" in notes["tokens_uncertain"]


def test_the_stale_gauge_of_sglang_is_believed_only_while_it_takes_steps(joules, start_server):
    server = start_server(sglang, running=3, **USED)
    assert measure(joules, server) == (ONE_REQUEST, {})
    server.before_answer = lambda: setattr(server.counts, "steps", server.counts.steps + 1)
    note = measure(joules, server)[1]["tokens_uncertain"]
    assert "at the start" in note
    assert "at the end" in note


@pytest.mark.parametrize(
    ("page", "output", "is_coarse"),
    [(llamacpp, 900, True), (llamacpp, 1100, False), (vllm, 9, False)],
)
def test_rounded_counters(joules, start_server, page, output, is_coarse):
    """Six digits leave each reading of two million up to 5 off."""
    server = start_server(page, output=2_000_000)
    work, notes = measure_during(joules, server, lambda: server.serve(output, prompt=30))
    assert work["output_tokens"] == output
    assert ["rounds" in text for text in notes.values()] == [True] * is_coarse


def test_no_tokens_at_all(joules, server):
    work, notes = measure_during(joules, server)
    assert work == dict.fromkeys(ONE_REQUEST, 0)
    assert "counted no output tokens" in notes["tokens_uncertain"]


def test_a_prompt_with_no_output(joules, server):
    work, notes = measure_during(joules, server, lambda: server.serve(output=0, prompt=30))
    assert work == {**ONE_REQUEST, "output_tokens": 0}
    assert "counted no output tokens" in notes["tokens_uncertain"]


def test_a_restart_that_only_a_poll_can_see(joules, start_server):
    server = start_server(tgi, **USED)
    fresh, overtaken = Counts(), Counts(output=6000, prompt=9900, requests=50)

    def restart():
        server.counts = fresh
        wait_until(lambda: not server.connections)  # joules has seen enough
        server.counts = overtaken

    work, notes = measure_during(joules, server, restart)
    assert (work, set(notes)) == ({}, {"server_restarted"})


def with_process_start(counts):
    return [*tgi(counts), f"process_start_time_seconds {counts.started_s}"]


@pytest.mark.parametrize("page", [vllm, llamacpp, with_process_start])
def test_a_restart_after_which_no_counter_is_lower(joules, start_server, page):
    server = start_server(page, **USED)
    events = [setting(server.counts, started_s=1_700_000_060), serve_one(server)]
    work, notes = measure_during(joules, server, *events)
    assert (work, set(notes)) == ({}, {"server_restarted"})


@pytest.mark.parametrize("status", [500, FakeServer.HANG, FakeServer.HANG_UP])
def test_a_failed_poll_in_the_middle_loses_nothing(joules, server, status):
    events = [setting(server, status=status), next_poll(server), setting(server, status=200)]
    assert measure_during(joules, server, *events, serve_one(server)) == (ONE_REQUEST, {})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"status": FakeServer.HANG}, "did not answer within 2 s"),
        ({"status": FakeServer.HANG_UP}, "that the server is up"),
        ({"status": 503}, "status 503. Wait"),
        ({"status": 501}, "llama.cpp with --metrics"),
        ({"status": 401}, "a user and password"),
        ({"page": lambda _: ["<html>", "Hello"]}, "ends in /metrics"),
        ({"page": lambda _: ["vllm:generation_tokens_total NaN"]}, "no token counter"),
        ({"page": lambda _: ["#" * 2**24]}, "over 16 MiB"),
    ],
)
@pytest.mark.parametrize("when", ["start", "end"])
def test_a_server_that_fails_costs_only_the_work(joules, server, when, change, cause):
    fail = setting(server, **change)
    if when == "start":
        fail()
    work, notes = measure_during(joules, server, serve_one(server), fail)
    assert (work, set(notes)) == ({}, {"tokens_unknown"})
    assert f"at the {when}" in notes["tokens_unknown"]
    assert cause in notes["tokens_unknown"]


def test_a_server_that_is_down_leaves_the_energy_and_the_status(joules, nvml, server):
    nvml(Gpu(load_w=300))
    server.close()
    summary = joules.json(
        "run", "--tokens-from", server.url, "sh", "-c", "sleep 1; exit 7", status=7
    )
    work, notes = outcome(summary)
    assert (work, set(notes)) == ({}, {"tokens_unknown"})
    assert summary["energy_j"] == pytest.approx(300 * summary["duration_s"], rel=0.02)


def test_metrics_of_something_else(joules, start_server):
    work, notes = measure(joules, start_server(lambda _: ["node_load1 0.5"]))
    assert work == {}
    assert "--enable-metrics" in notes["tokens_unknown"]


def test_no_path_is_guessed(joules, server):
    work, notes = measure(joules, server, server.url.removesuffix("/metrics"))
    assert (work, server.asked) == ({}, [("/", None)])
    assert "status 404" in notes["tokens_unknown"]
    assert "/metrics" in notes["tokens_unknown"]


def test_a_redirect_is_not_followed(joules, start_server, server):
    other = start_server()
    server.status, server.headers = 307, {"Location": other.url}
    work, notes = measure(joules, server)
    assert (work, other.asked) == ({}, [])
    assert "no redirect" in notes["tokens_unknown"]


def test_no_proxy_is_used(joules, start_server, server):
    proxy = start_server()
    env = dict.fromkeys(["http_proxy", "all_proxy", "ALL_PROXY"], proxy.url.removesuffix("metrics"))
    assert measure(joules, server, env={**env, "no_proxy": "", "NO_PROXY": ""}) == (ONE_REQUEST, {})
    assert proxy.asked == []


def test_https_needs_a_trusted_certificate(joules, start_server, tmp_path):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=server "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out server.pem"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem", tmp_path / "key.pem")
    server = start_server(tls=tls)
    assert "CURL_CA_BUNDLE" in measure(joules, server)[1]["tokens_unknown"]
    assert measure(joules, server, env={"CURL_CA_BUNDLE": "server.pem"}) == (ONE_REQUEST, {})


@pytest.mark.parametrize("command", [["run"], ["bench", "--runs", 2]], ids=["run", "bench"])
def test_credentials_go_only_to_the_server(joules, nvml, server, tmp_path, command):
    nvml(Gpu())
    server.status = 403
    url = server.url.replace("//", "//me:hunter2@") + "?key=hunter2"
    result = joules(*command, "-o", "job", "--html", "page.html", "--tokens-from", url, "true")
    credentials = "Basic " + base64.b64encode(b"me:hunter2").decode()
    assert set(server.asked) == {("/metrics?key=hunter2", credentials)}
    files = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert sum("password" in text for text in files) >= 2
    assert not any("hunter2" in text for text in [*files, result.stdout, result.stderr])


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:{port}/metrics",
        "ftp://127.0.0.1:{port}/metrics",
        "file:///dev/null",
        "http://",
        "http:///127.0.0.1:{port}/metrics",
        "http://me:hunter2@127.0.0.1:port/metrics",
    ],
)
def test_a_malformed_url_is_refused(joules, server, tmp_path, url):
    url = url.format(port=server.server_port)
    complaint = joules("run", "--tokens-from", url, "touch", "ran", status=125).stderr
    assert "as in http://localhost:8000/metrics" in complaint
    assert "hunter2" not in complaint
    assert (list(tmp_path.iterdir()), server.asked) == ([], [])


def test_a_missing_program_or_library_gets_a_remedy(joules, build_dir, server, tmp_path):
    joules.path = shutil.copy(joules.path, tmp_path)
    words = ["run", "--tokens-from", server.url, "true"]
    assert "joules-tokens beside joules; install joules again" in joules(*words, status=125).stderr
    copy_without(build_dir / "joules-tokens", "libcurl.so", tmp_path)
    complaint = joules(*words, status=125).stderr
    assert "needs libcurl; install it" in complaint
    assert "LIBCURL.SO.4: cannot open" in complaint


def test_a_libcurl_that_cannot_parse_urls_will_do(joules, build_dir, server, tmp_path):
    joules.path = shutil.copy(joules.path, tmp_path)
    copy_without(build_dir / "joules-tokens", "curl_url", tmp_path)
    assert measure(joules, server) == (ONE_REQUEST, {})
    assert "malformed" in joules("run", "--tokens-from", "http://", "true", status=125).stderr


def test_a_command_that_cannot_start_leaves_no_recording(joules, server, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/no/such/shell\n")
    script.chmod(0o755)
    result = joules("run", "-o", "job", "--tokens-from", server.url, script, status=None)
    assert result.returncode in (126, 127)
    assert list(tmp_path.glob("job/*")) == []


def test_ctrl_c_keeps_the_count(joules, server):
    run, sibling = start_waiting(joules, server)
    server.serve(output=100, prompt=30)
    os.kill(sibling, signal.SIGTERM)  # as a scheduler signals every process of a job
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait(30) == -signal.SIGINT
    assert written(joules) == (ONE_REQUEST, {})
    assert state_of(sibling) is None


def test_the_sibling_dies_with_joules(joules, server):
    run, sibling = start_waiting(joules, server)
    os.kill(sibling, signal.SIGSTOP)  # so that it cannot end by itself
    run.kill()
    assert wait_until(lambda: state_of(sibling) in (None, "Z"))


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGKILL, "ended early"), (signal.SIGSTOP, "gave no answer")]
)
def test_a_sibling_that_fails_costs_only_the_work(joules, server, number, cause):
    run, sibling = start_waiting(joules, server)
    os.kill(sibling, number)
    run.communicate("\n", timeout=30)
    work, notes = written(joules)
    assert (run.returncode, work, state_of(sibling)) == (0, {}, None)
    assert cause in notes["tokens_unknown"]


def test_no_descriptor_strays(joules, server, tmp_path):
    listing = ["ls", "/proc/self/fd"]
    alone = joules("run", *listing).stdout
    assert joules("run", "--tokens-from", server.url, *listing).stdout == alone
    with (tmp_path / "inherited").open("w") as file:
        _, sibling = start_waiting(joules, server, pass_fds=[file.fileno()])
    held = {path.resolve().name for path in Path(f"/proc/{sibling}/fd").iterdir()}
    assert "null" in held
    assert "inherited" not in held
