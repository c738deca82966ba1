"""Fixtures for tests that need Apache Kafka or a worker process."""

from contextlib import closing

import pytest

from tests.support.kafka import Cluster
from tests.support.topics import Topics
from tests.support.workers import Worker


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """One broker for the whole run."""
    with Cluster(tmp_path_factory.mktemp("kafka")) as cluster:
        yield cluster


@pytest.fixture
def topics(kafka):
    """This test's own three topics, of four partitions each, and its own group."""
    with closing(Topics(kafka.brokers)) as own:
        kafka.create_topics(own.names)
        yield own


@pytest.fixture
def start_worker(tmp_path, request):
    """`start_worker(topics, *flags, cost=0.0, env=None) -> Worker`. A cost of None runs the real checker."""
    started = []

    def start(topics, *flags, **options):
        started.append(Worker(tmp_path, [*topics.flags, *flags], **options))
        return started[-1]

    yield start
    for worker in started:
        worker.kill()
        request.node.add_report_section("teardown", "worker log", worker.log[-6000:])
