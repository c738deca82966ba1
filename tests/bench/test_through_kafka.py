from tests.support.commands import claimwatch, write_lines
from tests.support.workers import embedded_worker


def bench(topics, tmp_path, replies, *flags):
    events = write_lines(
        tmp_path / "events", ({"ID": "real", "context": "c", "response": r} for r in replies)
    )
    return claimwatch("bench", events, *topics.flags[:-2], *flags)


def test_each_event_is_timed_until_its_own_verdict(topics, tmp_path):
    with embedded_worker(topics):
        paced = bench(topics, tmp_path, ["fine", "fine", "fine", "sleep 0.3"], "--rate", 10, "--json")
        flat_out = bench(topics, tmp_path, ["fine"] * 3)
        refused = bench(topics, tmp_path, ["raise"])
    # Lower bounds only: the last event is due after 0.3 s, and takes 0.3 s.
    assert paced.json["kafka"]["latency_seconds"]["worst"] >= 0.3
    assert paced.json["kafka"]["seconds"] >= 0.6
    assert "3 events through Kafka, sent all at once" in flat_out.out
    assert (refused.status, topics.dead in refused.err) == (4, True)
    assert not [record for record in topics.read(topics.output) if b'"id":"real"' in record.value()]


def test_a_missing_worker_or_topic_is_named(topics, tmp_path):
    idle = bench(topics, tmp_path, ["fine"], "--patience", 1)
    mistyped = bench(topics, tmp_path, ["fine"], "--output-topic", "absent")
    assert (idle.status, mistyped.status) == (4, 4)
    assert f"see that a worker reads {topics.input}" in idle.err
    assert "there is no topic absent" in mistyped.err


def test_brokers_in_the_environment_send_no_traffic(topics, monkeypatch):
    monkeypatch.setenv("CLAIMWATCH_BROKERS", topics.brokers)
    assert "--rate needs --brokers" in claimwatch("bench", "--rate", 1).err
