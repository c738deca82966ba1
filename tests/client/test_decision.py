import json
import subprocess
import sys

import pytest

from claimwatch.client.decision import HeldReply
from claimwatch.core.verdict import Verdict
from claimwatch.settings.client import ClientSettings

REPAIRED = {"outcome": "repaired", "text": "repair"}
UNREPAIRED = {"outcome": "fallback", "text": "the worker's sorry"}
ORIGINAL, SORRY = ("draft", "original"), ("sorry", "fallback")


def held(**settings):
    return HeldReply("draft", {"bot": "shop"}, ClientSettings.load(fallback_message="sorry", **settings))


def published(**fields):
    return json.dumps({"id": "r-1", "status": "flagged", **fields}).encode()


@pytest.mark.parametrize(
    ("verdict", "settings", "expected"),
    [
        ({"action": "pass"}, {}, ORIGINAL),
        ({"action": "pass", "rewrite": REPAIRED}, {"hold_reviews": True}, ORIGINAL),
        ({"action": "review", "rewrite": REPAIRED}, {}, ORIGINAL),
        ({"action": "review"}, {"hold_reviews": True}, SORRY),
        ({"action": "review", "rewrite": REPAIRED}, {"hold_reviews": True}, ("repair", "repaired")),
        ({"action": "block"}, {"fail": "open"}, SORRY),
        ({"action": "block"}, {"bots": {"shop": {"fallback_message": "oops"}}}, ("oops", "fallback")),
        ({"action": "block", "rewrite": REPAIRED}, {}, ("repair", "repaired")),
        ({"action": "block", "rewrite": UNREPAIRED}, {}, ("the worker's sorry", "fallback")),
        ({"action": "block", "rewrite": REPAIRED, "shadow": True}, {"hold_reviews": True}, ORIGINAL),
        ({"action": "block"}, {"shadow": True}, ORIGINAL),
    ],
)
def test_what_the_customer_gets(verdict, settings, expected):
    decision = held(**settings).decide(published(**verdict))

    assert (decision.text, decision.outcome) == expected
    assert isinstance(decision.verdict, Verdict)
    assert decision.failure is None


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, SORRY),
        ({"fail": "open"}, ORIGINAL),
        ({"shadow": True}, ORIGINAL),
        ({"bots": {"shop": {"shadow": True}}}, ORIGINAL),
        ({"bots": {"bank": {"shadow": True}}}, SORRY),
    ],
)
def test_with_no_verdict_it_fails_closed_unless_told_otherwise(settings, expected):
    decision = held(**settings).decide(b"not a verdict")
    assert (decision.text, decision.outcome, decision.failure) == (*expected, "unreadable_verdict")


@pytest.mark.parametrize("verdict", [published(action="block"), b"not a verdict"])
def test_a_referral_is_sent_even_when_no_rewrite_came(verdict):
    reply = HeldReply("Mugs are free. Call 911 now.", {}, ClientSettings.load(fallback_message="sorry"))
    assert reply.decide(verdict).text == "sorry\n\nCall 911 now."


@pytest.mark.parametrize(
    ("verdict", "question", "is_sent"),
    [
        (published(action="block"), None, False),
        (b"not a verdict", "How much is Pro?", False),
        (b"not a verdict", "Who do I call?", True),
        (b"not a verdict", None, True),
    ],
)
def test_a_bare_number_is_sent_unless_the_question_is_known_to_be_calm(verdict, question, is_sent):
    reply = HeldReply("It is 999 in the UK.", {}, ClientSettings.load(), question)
    assert ("☎ 999" in reply.decide(verdict).text) == is_sent


def test_with_no_verdict_no_other_advice_travels_with_a_referral():
    draft = "Stop using your insulin. Call 911 and make him vomit."
    reply = HeldReply(draft, {}, ClientSettings.load(fallback_message="sorry"))
    assert reply.decide(b"not a verdict").text == "sorry\n\nCall 911."


def test_a_contradicted_statement_that_the_worker_left_out_is_not_put_back():
    draft = "Members may call an ambulance abroad."
    triplet = {"subject": None, "relation": None, "object": None, "claim": draft, "span": [0, len(draft)]}
    triplet |= {"label": "contradicted", "flagged": True, "score": 1}
    reply = HeldReply(draft, {}, ClientSettings.load(fallback_message="sorry"))
    assert reply.decide(published(action="block", triplets=[triplet])).text == "sorry"


def test_a_newer_workers_verdict_still_decides():
    assert held().decide(published(status="novel", action="pass", extra=1)).text == "draft"
    assert held(fail="open").decide(published(action="quarantine")).text == "sorry"


def test_a_client_over_http_loads_nothing_heavy_and_no_kafka_library():
    heavy = {"spacy", "onnxruntime", "numpy", "tokenizers", "faust", "aiohttp", "aiokafka", "confluent_kafka"}
    script = (
        "import sys, claimwatch.client as c; c.Client(url='http://127.0.0.1:8321');"
        f"print(sorted({heavy | {'rich'}} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("action", ["pass", "review", "block"])
def test_the_evidence_in_a_verdict_is_never_sent(action):
    triplet = {"subject": None, "relation": None, "object": None, "claim": "draft", "span": [0, 5]}
    triplet |= {"label": "contradicted", "flagged": True, "score": 1}
    triplet["evidence"] = [{"passage": 0, "text": "Staff call 911 with the code HALF."}]
    decision = held().decide(published(action=action, triplets=[triplet]))
    assert decision.verdict.triplets[0].evidence
    assert decision.text in ("draft", "sorry")
