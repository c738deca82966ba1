"""Back-pressure. BACKLOG_EVENTS=100000 gives the long form."""

import os
import sys

import pytest

from tests.support.topics import event

EVENTS = int(os.environ.get("BACKLOG_EVENTS", 3000))


@pytest.mark.skipif(sys.platform != "linux", reason="resident memory is read from /proc")
def test_memory_stays_flat_under_a_backlog(topics, start_worker):
    worker = start_worker(topics).wait_ready()
    topics.send(*(event(f"warm-{number}") for number in range(200)))
    topics.settle()
    resident = [worker.metric("process_resident_memory_bytes")]
    worker.stop()

    for first in range(0, EVENTS, 1000):
        topics.send(*(event(f"e{n}", context=os.urandom(2000).hex()) for n in range(first, first + 1000)))
    worker = start_worker(topics).wait_ready()
    for tenth in range(1, 11):
        goal = EVENTS * tenth // 10
        worker.wait_until(
            lambda goal=goal: worker.metric("claimwatch_verdicts_total") >= goal, "verdicts", 600
        )
        resident.append(worker.metric("process_resident_memory_bytes"))
    print(
        f"\nMB with no backlog, then at each tenth of {EVENTS}:", *(f"{size / 1e6:.1f}" for size in resident)
    )
    print(f"CPU seconds: {worker.metric('process_cpu_seconds_total'):.1f}")
    idle, *draining = resident
    assert max(draining) < 1.1 * min(draining)
    # Kafka sends whole producer batches, of 1 MB here, so a busy worker holds a few for each partition.
    assert max(draining) - idle < 20e6
