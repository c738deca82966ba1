"""Rewriting and the LLM options with the real parser and the real model."""

import json
from pathlib import Path

import pytest

from claimwatch import Checker
from claimwatch.client.decision import HeldReply
from claimwatch.evaluate.labelled import Fault, Labelled
from claimwatch.evaluate.rewrites import rewrite_scores
from claimwatch.events import from_mapping
from claimwatch.events.event import Event, Passage
from claimwatch.settings.client import ClientSettings
from tests.support.llm_server import Http, fact, llm_server

SENT = [*map(json.loads, (Path(__file__).parents[2] / "samples" / "sent.jsonl").read_bytes().splitlines())]
CONTEXT = "Orders ship within 2 business days. Returns are accepted for 30 days."
FAULTY = "Happy to help! Returns are accepted for **90 days**."
REPAIRED = "Happy to help! Returns are accepted for **30 days**."


@pytest.fixture(scope="module")
def rewriting():
    return Checker(rewrite=True, bots={"shop": {"fallback_message": "Let me find a colleague."}})


@pytest.mark.parametrize(
    ("response", "text"),
    [
        (FAULTY, REPAIRED),
        ("Yes, returns are accepted for 90 days.", "Yes, returns are accepted for 30 days."),
        (
            "Orders ship within 2 business days, and every buyer gets a free mug.",
            "Orders ship within 2 business days.",
        ),
        ("Hello! Every buyer gets a free mug.", "Let me find a colleague."),
    ],
)
def test_a_flagged_reply_is_repaired_or_replaced(rewriting, response, text):
    verdict = rewriting.check(context=CONTEXT, response=response, labels={"bot": "shop"})
    assert (verdict.status, verdict.rewrite.text) == ("flagged", text)


def test_a_false_yes_gives_way_to_the_sentence_that_refutes_it(rewriting):
    verdict = rewriting.check(
        context="Returns are accepted for 30 days. Sale items cannot be returned.",
        question="Can I return a sale jacket?",
        response="Yes, sale items can be returned. Bring the jacket to any store.",
    )
    assert verdict.rewrite.text == "Sale items cannot be returned."


@pytest.mark.parametrize("sample", SENT, ids=lambda sample: sample["name"])
@pytest.mark.parametrize("hold_reviews", [True, False])
def test_what_the_customer_is_sent(rewriting, sample, hold_reviews):
    event = from_mapping(sample["event"], rewriting.settings)
    [verdict] = rewriting.check_many([event])
    held = HeldReply(event.response, {}, ClientSettings.load(hold_reviews=hold_reviews))
    sent = held.decide(verdict.to_json().encode()).text
    assert all(words in sent for words in sample["keep"])
    assert not any(sent == words[1:] if words[0] == "=" else words in sent for words in sample["never"])


def test_a_good_reply_is_left_alone(rewriting):
    assert rewriting.check(context=CONTEXT, response=REPAIRED).rewrite is None


def test_an_llm_extracts_the_parser_stands_in_and_the_baseline_is_scored():
    triplets = {"triplets": [fact("Returns", "last for", "90 days")]}
    event = Event("r", FAULTY, (Passage(CONTEXT),))
    with llm_server(triplets, Http(400), {"text": REPAIRED}, Http(400)) as server:
        checker = Checker(extractor="llm", llm_url=server.url)
        by_llm, by_parser = (checker.check_many([event])[0] for _ in range(2))
        table = rewrite_scores([(Labelled(event, True, (Fault((42, 49)),), "g", None), by_llm)], checker)
    [triplet] = (triplet for triplet in by_llm.flagged_triplets if triplet.relation == "last for")
    assert (by_llm.status, by_llm.notes) == ("flagged", ())
    assert "90 days" in FAULTY[slice(*triplet.span)]
    assert (by_parser.status, by_parser.notes) == ("flagged", ("llm_extraction_failed",))
    assert table["direct_llm_fault_gone"] == table["direct_llm_second_check_passed"] == [1]
