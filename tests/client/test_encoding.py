"""What the client publishes for an event that is not plain JSON."""

import asyncio
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest

from claimwatch.client import Client
from claimwatch.events import decode, from_mapping
from claimwatch.settings.input import InputSettings


def check(context):
    """The decision, and the values that were published."""
    client, published = Client(), []

    async def ask(value, key, headers):
        published.append(value)
        return b'{"action": "pass"}'

    client._exchange = SimpleNamespace(listening=True, ask=ask)
    return asyncio.run(client.check(context=context, response="Fine.", id="r")), published


@pytest.mark.parametrize(
    "context",
    [
        [{"text": "Returns last 30 days.", "score": np.float32(0.5)}],
        np.array(["Returns last 30 days."]),
        [SimpleNamespace(page_content="Returns last 30 days.", metadata={"source": "faq"})],
    ],
)
def test_the_worker_reads_what_the_checker_would(context):
    _, (value,) = check(context)
    settings = InputSettings()
    direct = from_mapping({"context": context, "response": "Fine.", "id": "r"}, settings)
    assert decode(value, settings) == direct


def test_what_json_cannot_hold_fails_by_name():
    cycle = []
    cycle.append(cycle)
    for context in (cycle, {Decimal("9.50"): "the price"}):
        decision, published = check(context)
        assert (decision.failure, decision.outcome, published) == ("wrong_type", "fallback", [])
