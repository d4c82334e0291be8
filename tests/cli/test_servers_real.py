"""--tokens-from with the real llama-server, whose replies say what it should count."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from fake_nvml import Gpu

from summaries import codes
from waiting import wait_until

pytestmark = pytest.mark.heavy

FOLDER = Path(os.environ.get("JOULES_LLAMA_DIR", Path.home() / ".cache/joules/llama"))
SLOTS = 4


@pytest.fixture
def llama_url(joules, tmp_path):
    program = shutil.which("llama-server", path=f"{FOLDER / 'bin'}:{os.environ['PATH']}")
    model = FOLDER / "model.gguf"
    assert program, "llama-server is missing: run scripts/test --all"
    assert model.exists(), f"{model} is missing: run scripts/test --all"
    runner = type(joules)(program, tmp_path)
    log = tmp_path / "llama.log"
    options = ["--host", "127.0.0.1", "--port", 0, "--metrics", "-c", 2048, "-np", SLOTS, "-t", 1]
    try:
        with log.open("w") as output:
            runner.start("-m", model, *options, stdout=output, stderr=output)
        ready = r"listening on (http://127[.\d]+:\d+)"
        yield wait_until(lambda: re.search(ready, log.read_text(errors="replace")), 120)[1]
    finally:
        runner.close()


def generate_load(url, concurrency):
    import json
    import urllib.request
    from concurrent.futures import ThreadPoolExecutor

    def ask(number):
        question = {"role": "user", "content": f"Name {number + 2} rivers."}
        body = {"messages": [question], "max_tokens": 4 + number, "ignore_eos": True}
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)["usage"]

    with ThreadPoolExecutor(concurrency) as pool:
        return list(pool.map(ask, range(6)))


def test_the_counts_are_those_of_its_replies(joules, python, nvml, llama_url):
    nvml(Gpu(load_w=300))
    for concurrency in (1, SLOTS):
        load = python.script(generate_load, f"{llama_url}/v1/chat/completions", concurrency)
        options = ["--tokens-from", f"{llama_url}/metrics"]
        summary = joules.json("run", *options, "--", python.path, load, timeout=250)
        usages = json.loads(load.with_suffix(".json").read_text())
        cached = sum(usage["prompt_tokens_details"]["cached_tokens"] for usage in usages)
        assert cached > 0
        (window,) = summary["windows"]
        assert window["work"] == {
            "output_tokens": sum(usage["completion_tokens"] for usage in usages),
            "prompt_tokens": sum(usage["prompt_tokens"] for usage in usages) - cached,
        }
        per_token_j = 300 * summary["duration_s"] / sum(range(4, 10))
        assert window["joules_per"]["output_tokens"] == pytest.approx(per_token_j, rel=0.02)
        assert not codes(summary) & {"tokens_unknown", "tokens_uncertain", "server_restarted"}
