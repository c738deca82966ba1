"""`claimwatch serve` as a process, and the example that calls it."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.kafka import free_port
from tests.support.waiting import wait_until
from tests.support.workers import ROOT
from tests.web.served import Caller, served


@pytest.fixture
def serve():
    port = free_port()
    command = [sys.executable, "-m", "tests.support.stand_in", "serve", "--http-port", str(port)]
    process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True)
    caller = Caller(f"http://127.0.0.1:{port}")

    def is_ready():
        assert process.poll() is None, process.stderr.read()
        with suppress(OSError):
            return caller.get("/readyz").status == 200

    try:
        wait_until(is_ready, "/readyz")
        yield process, caller
    finally:
        process.kill()
        process.communicate()


def run_example(url, **variables):
    command = [sys.executable, ROOT / "examples" / "http_chatbot.py", url]
    environment = {**os.environ, "no_proxy": "*", **variables}
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    return [line.removeprefix("Bot: ") for line in output.splitlines() if line.startswith("Bot: ")]


def test_sigterm_lets_the_check_in_hand_finish(serve):
    process, caller = serve
    with ThreadPoolExecutor() as pool:
        in_hand = pool.submit(caller.check, "sleep 1")
        wait_until(
            lambda: "claimwatch_batch_size_count 1" in caller.get("/metrics").text, "the check to start"
        )
        process.send_signal(signal.SIGTERM)
        assert in_hand.result().json["status"] == "grounded"
    assert process.wait(120) == 0


def test_a_broken_model_ends_the_process_with_one_line(serve):
    process, caller = serve
    assert caller.check("break").status == 503
    assert process.wait(120) == 4
    assert process.stderr.read().splitlines()[-1] == "claimwatch: the stand-in model is broken; restart it"


def test_the_example_sends_the_good_reply_holds_the_bad_one_and_fails_closed(checker):
    fallback = "Let me pass you to a colleague."
    with served(checker, http_token="s3cret") as server:
        replies = run_example(server.url, CLAIMWATCH_HTTP_TOKEN="s3cret")
        assert run_example(server.url, CLAIMWATCH_HTTP_TOKEN="wrong") == [fallback, fallback]
    assert replies == ["Standard shipping costs $6.95.", fallback]
