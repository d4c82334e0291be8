"""An inference server's /metrics on loopback, as vLLM, SGLang, TGI and llama.cpp write it."""

import contextlib
import http.server
import threading
from dataclasses import dataclass


@dataclass
class Counts:
    output: int = 0
    prompt: int = 0
    requests: int = 0
    running: int = 0
    steps: int = 0
    started_s: int = 1_700_000_000


def split(name, total, label):
    """Two series that add up to the total, and one of a longer name that must not be added."""
    return [
        f"# HELP {name} A count of {{things}}, such as 7.",
        f'{name}{{{label}="a",model_name="odd \\"}} 9 {{\\\\"}} {total // 3:.1f}',
        f'{name}{{{label}="b",model_name="line\\nbreak, 5",}} {total - total // 3:.15e} 1700000000',
        f"{name}_by_source {total}",
    ]


def vllm(counts):
    return [
        'python_info{implementation="CPython",version="3.12.1"} 1.0',
        'vllm:e2e_request_latency_seconds_bucket{le="+Inf"} 3.0',
        "vllm:spec_decode_efficiency NaN",
        *split("vllm:generation_tokens_total", counts.output, "engine"),
        f'vllm:generation_tokens_created{{engine="a"}} {counts.started_s:.9e}',
        *split("vllm:prompt_tokens_total", counts.prompt, "engine"),
        *split("vllm:request_success_total", counts.requests, "finished_reason"),
        *split("vllm:num_requests_running", counts.running, "engine"),
    ]


def sglang(counts):
    """Its counters appear with the first request."""
    counters = [
        *split("sglang:generation_tokens_total", counts.output, "is_streaming"),
        *split("sglang:prompt_tokens_total", counts.prompt, "is_streaming"),
        *split("sglang:num_requests_total", counts.requests, "is_streaming"),
        *split("sglang:realtime_tokens_total", counts.steps, "mode"),
    ]
    gauge = f'sglang:num_running_reqs{{tp_rank="0"}} {counts.running:.1f}'
    return [gauge, *(counters if counts.requests else [])]


def tgi(counts):
    """Its page is empty until the first request."""
    lines = [
        f'tgi_request_generated_tokens_bucket{{le="+Inf"}} {counts.requests}',
        f"tgi_request_generated_tokens_sum {counts.output}",
        f"tgi_request_generated_tokens_count {counts.requests}",
        "",
        f"tgi_request_input_length_sum {counts.prompt}",
        f"tgi_request_success {counts.requests}",
        f"tgi_batch_current_size {counts.running}",
    ]
    return lines if counts.requests else []


def llamacpp(counts):
    return [
        f"llamacpp:prompt_tokens_total {counts.prompt:g}",
        f"llamacpp:tokens_predicted_total {counts.output:g}",
        "llamacpp:tokens_predicted_seconds_total 1.5",
        "llamacpp:predicted_tokens_seconds inf",
        "llamacpp:n_busy_slots_per_decode -nan",
        f"llamacpp:requests_processing {counts.running:g}",
    ]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server = self.server
        with server.lock:
            server.asked.append((self.path, self.headers["Authorization"]))
            server.before_answer()
            status = server.status if self.path.partition("?")[0] == "/metrics" else 404
            headers = dict(server.headers)
            if server.page is llamacpp:
                headers["Process-Start-Time-Unix"] = server.counts.started_s
            body = "".join(line + server.newline for line in server.page(server.counts))
        if status == server.HANG:
            server.closing.wait()
        self.close_connection = status in (server.HANG, server.HANG_UP)
        if not self.close_connection:
            self.answer(status, headers, body.encode())

    def do_POST(self):
        self.server.serve(output=100, prompt=30)
        self.answer(200, {}, b"")

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        self.server.connections.add(self)
        with contextlib.suppress(OSError):
            super().handle()
        self.server.connections.remove(self)

    def log_message(self, *_):
        pass


class FakeServer(http.server.ThreadingHTTPServer):
    """A test sets its attributes as it goes. A POST is a request of 30 tokens, answered by 100."""

    HANG, HANG_UP = "hang", "hang up"  # in place of a status

    def __init__(self, page, tls=None, **counts):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/metrics"
        self.page, self.counts = page, Counts(**counts)
        self.status, self.headers, self.newline = 200, {}, "\n"
        self.before_answer = lambda: None
        self.connections = set()
        self.asked = []  # each GET's path and credentials
        self.lock, self.closing = threading.RLock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.05]).start()

    def serve(self, output, prompt):
        with self.lock:
            self.counts.output += output
            self.counts.steps += output
            self.counts.prompt += prompt
            self.counts.requests += 1

    def answer_count(self):
        """Of the pages whose contents are decided."""
        with self.lock:
            return len(self.asked)

    def after_answers(self, count, change):
        """Calls change() once that many more pages have been sent."""
        with self.lock:
            due = len(self.asked) + count + 1
            self.before_answer = lambda: len(self.asked) == due and change()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
