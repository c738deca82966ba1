"""Feed the real worker ever-new text on Apache Kafka, and fail if its memory grows by more than a tenth.

python -m tests.stream.soak --minutes 20
"""

import argparse
import random
import string
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from statistics import median

from tests.support.kafka import Cluster
from tests.support.topics import Topics, event
from tests.support.workers import Worker

BACKLOG = 50
READINGS = 40
WARM_UP = 0.1
"""The share of the run in which arenas and caches may fill."""


def new_event(number, chance):
    """English sentences around names and numbers that have never been seen, so that no cache helps."""

    def name():
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 11))).capitalize()

    facts = [
        chance.choice(
            [
                f"The {name()} plan costs {chance.randint(2, 99_999)} dollars a month and includes {name()}.",
                f"Order {chance.randint(1, 10**9)} was shipped to {name()} by {name()} Express.",
                f"If you cancel {name()} within {chance.randint(2, 999)} days, we refund the {name()} fee.",
            ]
        )
        for _ in range(chance.randint(3, 12))
    ]
    reply = " ".join([*chance.sample(facts, 2), f"Your agent is {name()} {name()}."])
    return event(f"e{number}", reply, context=facts, labels={"bot": name(), "version": name()})


def soak(topics, worker, seconds):
    """Returns the ids sent, and readings of resident memory."""
    chance, numbers, ids, resident = random.Random(0), count(), [], []
    # The first checks allocate the model's working memory, which is not growth.
    ids += [f"e{number}" for number in range(-5, 0)]
    topics.send(*(new_event(number, chance) for number in range(-5, 0)))
    topics.settle(timeout=600)
    started = time.monotonic()
    while len(resident) < READINGS:
        answered = len(topics.read(topics.output)) + len(topics.read(topics.dead))
        fresh = [next(numbers) for _ in range(BACKLOG - len(ids) + answered)]
        ids += [f"e{number}" for number in fresh]
        topics.send(*(new_event(number, chance) for number in fresh))
        time.sleep(0.5)
        if (elapsed := time.monotonic() - started) > seconds * (len(resident) + 1) / READINGS:
            resident.append(worker.wait_ready().metric("process_resident_memory_bytes") / 1e6)
            print(f"{elapsed:6.0f} s {answered:8} verdicts {resident[-1]:8.1f} MB", flush=True)
    return ids, resident


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    minutes = parser.parse_args().minutes
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(folder) as kafka,
        closing(Topics(kafka.brokers)) as topics,
    ):
        worker = Worker(folder, topics.flags, cost=None)
        try:
            ids, resident = soak(topics, worker.wait_ready(timeout=1200), minutes * 60)
            topics.settle(timeout=600)
        finally:
            worker.kill()
        lost, repeated = topics.audit(ids)
        dead = len(topics.read(topics.dead))
    settled = resident[int(WARM_UP * READINGS) :]
    growth = max(settled) / median(settled[:3]) - 1
    print(
        f"events {len(ids)}, lost {len(lost)}, repeated {repeated}, dead letters {dead}, growth {growth:.1%}"
    )
    return bool(lost or dead or growth > 0.1)


if __name__ == "__main__":
    sys.exit(main())
