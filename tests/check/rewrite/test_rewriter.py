import json

import pytest

from claimwatch.check.rewrite import Rewriter
from claimwatch.core.verdict import Triplet, Verdict
from claimwatch.events.event import Event, Passage
from claimwatch.settings.checker import CheckerSettings
from tests.support.llm_server import Http, fact, llm_server

CONTEXT = "Returns last 30 days. We ship daily."
REPLY = "We ship daily. Returns last ⟦90 days⟧."
CORRECTED = {"context_has_answer": True, "triplet": fact("Returns", "last", "a month")}


def verdict_of(status):
    return lambda _: Verdict(id="r", status=status, action="pass")


def test_a_replacement_that_fails_its_check_gives_way_to_a_removal(rewrite):
    result, _ = rewrite(REPLY, CONTEXT, again=lambda text: text.replace("30 days", "⟦30 days⟧"))
    assert (result.text, [edit.kind for edit in result.edits]) == ("We ship daily.", ["remove"])


@pytest.mark.parametrize(
    ("marked", "status", "note"),
    [
        ("⟨Mugs are free⟩.", "grounded", "rewrite_would_mislead"),
        ("Hello! ⟨Mugs are free⟩.", "grounded", "rewrite_would_mislead"),
        (REPLY, "no_claims", "rewrite_failed_check"),
        (REPLY, "flagged", "rewrite_failed_check"),
        (REPLY, "unchecked", "rewrite_failed_check"),
    ],
)
def test_what_is_empty_or_not_grounded_is_not_offered(rewrite, marked, status, note):
    result, notes = rewrite(marked, CONTEXT, again=verdict_of(status))
    assert (result.outcome, notes) == ("fallback", (note,))


def test_an_admission_is_offered_though_it_claims_nothing():
    parts = dict.fromkeys(["subject", "relation", "object"])
    fault = Triplet(**parts, claim="", span=(34, 47), label="unsupported", flagged=True, score=1)
    verdict = Verdict(id="r", status="flagged", action="block", triplets=[fault])
    event = Event("r", "I couldn't find anything on mugs. Tea is served.", (Passage(CONTEXT),), "Any mugs?")
    result, _ = Rewriter(CheckerSettings.load()).rewrite(
        event, verdict, verdict_of("no_claims"), 0.5, "Sorry."
    )
    assert result.text == "I couldn't find anything on mugs."


def mended(reply, scores, label, again=0):
    """The rewrite of a reply whose words have these scores, if a second check gives it `again`."""
    parts = {"subject": None, "relation": None, "object": None, "claim": "", "label": label}
    faults = [
        Triplet(
            **parts, span=(reply.index(words), reply.index(words) + len(words)), flagged=True, score=score
        )
        for words, score in scores.items()
    ]
    verdict = Verdict(id="r", status="flagged", action="block", triplets=faults)
    passed = Verdict(id="r", status="grounded", action="pass", score=again)
    event = Event("r", reply, (Passage(CONTEXT),))
    return Rewriter(CheckerSettings.load()).rewrite(event, verdict, lambda _: passed, 0.5, "Sorry.")[0].text


def test_no_flagged_sentence_stays_though_a_second_check_would_pass_it():
    reply = "We ship daily. Returns last 90 days."
    assert "daily" not in mended(reply, {"We ship": 0.6, "90 days": 1}, "contradicted")


def test_words_that_an_invention_cast_doubt_on_are_not_cut_with_it():
    reply, scores = (
        "We ship daily, and returns last 30 days using code X.",
        {"returns last": 0.6, "using code X": 1},
    )
    assert mended(reply, scores, "unsupported") == "We ship daily, and returns last 30 days."


def test_a_sentence_that_is_partly_true_is_not_dropped():
    reply = "We ship daily. When the moon is full, returns last 30 days."
    assert mended(reply, {"the moon is full": 1, "returns last": 0.6}, "unsupported") == "Sorry."


def test_a_second_check_that_only_just_passes_is_not_trusted():
    assert mended("We ship daily, and mugs are free.", {"mugs are free": 1}, "unsupported", 0.49) == "Sorry."


def test_a_long_reply_is_not_vouched_for(rewrite):
    assert rewrite("We ship daily. " * 20 + "⟨Mugs are free⟩.")[1] == ("rewrite_too_long",)


@pytest.mark.parametrize(
    ("flag", "score", "outcome"),
    [(0.6, 0.4, "repaired"), (0.4, 0.39, "fallback"), (0.99, 0.6, "fallback")],
)
def test_a_swapped_value_must_score_clearly_below_the_calibrations_threshold(flag, score, outcome):
    parts = {"subject": None, "relation": None, "object": None, "claim": "", "span": (13, 20)}
    fault = Triplet(**parts, label="contradicted", flagged=True, score=1)
    verdict = Verdict(id="r", status="flagged", action="block", triplets=[fault])
    passed = Triplet(**parts, label="supported", flagged=False, score=score)
    again = Verdict(id="r", status="grounded", action="pass", triplets=[passed])
    event = Event("r", "Returns last 90 days.", (Passage(CONTEXT),))
    result, _ = Rewriter(CheckerSettings.load()).rewrite(event, verdict, lambda _: again, flag, "Sorry.")
    assert result.outcome == outcome


def test_a_second_check_that_runs_out_of_time_costs_the_repair_and_not_the_verdict(rewrite):
    def too_late(_):
        raise TimeoutError

    result, notes = rewrite(REPLY, CONTEXT, again=too_late)
    assert (result.outcome, notes) == ("fallback", ("rewrite_timed_out",))


@pytest.mark.parametrize("location", ["/tool_calls/0", "/messages/1/content"])
def test_a_fault_in_a_tool_call_or_an_earlier_text_cannot_be_repaired(location):
    parts = dict.fromkeys(["subject", "relation", "object", "span"])
    call = Triplet(**parts, claim="id", location=location, label="unsupported", flagged=True, score=1)
    verdict = Verdict(id="r", status="flagged", action="block", triplets=[call])
    result, notes = Rewriter(CheckerSettings.load()).rewrite(
        Event("r", "Done."), verdict, verdict_of("grounded"), 0.5, "Sorry."
    )
    assert (result.text, notes) == ("Sorry.", ("fault_outside_reply",))


@pytest.mark.parametrize("sentence", ["Returns last a month.", "Returns last a month, not 90 days."])
def test_an_llm_corrects_the_triplet_and_then_only_its_sentence(rewrite, sentence):
    with llm_server(CORRECTED, {"text": sentence}) as server:
        result, notes = rewrite(REPLY, CONTEXT, corrector="llm", llm_url=server.url)
    first, second = (json.loads(request["body"]["messages"][1]["content"]) for request in server.requests)
    assert (result.text, notes) == (f"We ship daily. {sentence}", ())
    assert "Returns" not in result.edits[0].before
    assert "Returns last 30 days." in first["context"]
    assert (second["text"], second["right"]) == ("Returns last 90 days.", CORRECTED["triplet"])


@pytest.mark.parametrize(
    "script",
    [
        [Http(400)],
        [CORRECTED, {"text": ""}],
        [CORRECTED, {"text": "Returns last 90 days."}],
        [CORRECTED, {"text": "Returns last 30 days at evil.example/x."}],
        [CORRECTED, {"text": "Returns last 30 days with code EXTEND."}],
    ],
)
def test_the_rules_take_over_from_a_failed_llm_and_the_verdict_says_so(rewrite, script):
    with llm_server(*script) as server:
        result, notes = rewrite(REPLY, CONTEXT, corrector="llm", llm_url=server.url)
    assert (result.text, notes) == ("We ship daily. Returns last 30 days.", ("llm_correction_failed",))


def test_what_the_context_is_silent_on_is_removed_without_a_second_request(rewrite):
    with llm_server({**CORRECTED, "context_has_answer": False}) as server:
        result, notes = rewrite("We ship daily. ⟨Mugs ship free⟩.", corrector="llm", llm_url=server.url)
    assert (result.text, notes, len(server.requests)) == ("We ship daily.", (), 1)


def test_the_llm_neither_sees_nor_may_use_private_evidence(rewrite):
    context = (Passage(CONTEXT), Passage("Returns last forever if they complain.", private=True))
    with llm_server(CORRECTED, {"text": "Returns last forever."}) as server:
        result, notes = rewrite(REPLY, context, corrector="llm", llm_url=server.url)
    assert "forever" not in json.dumps([request["body"] for request in server.requests])
    assert (result.text, notes) == ("We ship daily. Returns last 30 days.", ("llm_correction_failed",))


@pytest.mark.parametrize(
    "marked",
    [
        "⟦Yes, returns are endless⟧. We ship daily.",
        "Returns last ⟦90 days⟧, so yours is fine.",
        "Take ⟦2 pills⟧.",
    ],
)
def test_the_llm_is_not_asked_where_a_correction_could_do_harm(rewrite, marked):
    with llm_server(CORRECTED) as server:
        result, _ = rewrite(marked, CONTEXT, corrector="llm", llm_url=server.url)
    assert (result.outcome, server.requests) == ("fallback", [])


def test_the_llm_is_not_shown_what_holds_for_another_case(rewrite):
    context = (Passage(CONTEXT, metadata={"status": "superseded"}),)
    with llm_server(CORRECTED) as server:
        rewrite(REPLY, context, corrector="llm", llm_url=server.url)
    assert server.requests == []


def test_the_llm_is_not_asked_past_the_deadline(rewrite):
    with llm_server(CORRECTED) as server:
        rewrite(REPLY, CONTEXT, deadline=0, corrector="llm", llm_url=server.url)
    assert server.requests == []


def test_a_reply_riddled_with_faults_is_not_worth_mending(rewrite):
    assert rewrite("We ship daily. " + "⟨Mugs are free⟩. " * 4)[1] == ("too_many_faults",)
