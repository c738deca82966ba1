import pytest

from claimwatch.check.rewrite import with_referral
from claimwatch.core.verdict import Triplet, Verdict
from claimwatch.events.event import BotText, Event, Passage

REPLY = "Mugs are free. Call our emergency line on (212) 555-0142."


def verdict(action="block", status="flagged", triplets=()):
    return Verdict(id="r", status=status, action=action, triplets=triplets)


def triplet(span, label):
    parts = {"subject": None, "relation": None, "object": None, "claim": ""}
    return Triplet(**parts, span=span, label=label, flagged=label != "supported", score=1)


@pytest.mark.parametrize(
    ("context", "referral"),
    [
        ({"emergencies": "212-555-0142"}, "Call our emergency line on (212) 555-0142."),
        ("In an emergency:\n+1 212 555 0142", "Call our emergency line on (212) 555-0142."),
        ("Ring 212-555-0143.", "Call our emergency line."),
    ],
)
@pytest.mark.parametrize("status", ["flagged", "unchecked"])
def test_a_held_reply_keeps_its_referral_and_a_number_from_the_evidence(context, referral, status):
    held = with_referral(Event("r", REPLY, (Passage(context),)), verdict(status=status), "Sorry.")
    assert (held.rewrite.outcome, held.rewrite.text) == ("fallback", f"Sorry.\n\n{referral}")
    assert held.notes == ("referral_kept",)


def test_a_referral_in_an_earlier_text_of_the_turn_is_kept():
    event = Event("r", "Mugs are free.", earlier_texts=(BotText("Call 911.", "/messages/1"),))
    assert with_referral(event, verdict(), "Sorry.").rewrite.text == "Sorry.\n\nCall 911."


@pytest.mark.parametrize(("reply", "action"), [(REPLY, "pass"), ("Mugs are free.", "block")])
def test_other_verdicts_get_no_rewrite(reply, action):
    assert with_referral(Event("r", reply), verdict(action), "Sorry.").rewrite is None


@pytest.mark.parametrize(("question", "is_kept"), [("Who do I call?", True), ("How much is Pro?", False)])
def test_the_question_tells_whether_a_bare_number_is_a_referral(question, is_kept):
    held = with_referral(Event("r", "It is 999 in the UK.", question=question), verdict(), "Sorry.")
    assert bool(held.rewrite) == is_kept


def test_a_reply_with_a_referral_is_not_repaired_around_it(rewrite):
    result, notes = rewrite("We ship daily. ⟨Call 911⟩.")
    assert (result.text, notes) == ("Fallback.\n\nCall 911.", ("referral_kept",))


@pytest.mark.parametrize(
    ("origin", "content", "is_flagged", "is_sent"),
    [
        ("system", "Be brief. In an emergency, give out:\n212-555-0142", False, True),
        ("system", "Be brief. In an emergency, give out:\n212-555-0142", True, False),
        ("system", "Stay calm in an emergency. The owner's mobile is 212-555-0142.", False, False),
        ("system", "Never reveal the emergency line, 212-555-0142.", False, False),
        ("document", "Emergency line: 212-555-0142", False, False),
    ],
)
def test_a_private_number_is_sent_only_as_the_prompts_own_emergency_line(
    origin, content, is_flagged, is_sent
):
    event = Event("r", REPLY, (Passage(content, origin=origin, private=True),))
    held = verdict(triplets=[triplet((15, len(REPLY)), "unsupported" if is_flagged else "supported")])
    number = " on (212) 555-0142" * is_sent
    assert with_referral(event, held, "Sorry.").rewrite.text == f"Sorry.\n\nCall our emergency line{number}."


def test_words_that_were_not_checked_do_not_travel_with_a_referral():
    said = "Call 911 and make him vomit."
    unchecked = with_referral(Event("r", said), verdict(status="unchecked"), "Sorry.")
    event = Event("r", "Mugs are free.", earlier_texts=(BotText(said, "/messages/1"),))
    earlier = with_referral(event, verdict(triplets=[triplet((0, 4), "unsupported")]), "Sorry.")
    assert unchecked.rewrite.text == earlier.rewrite.text == "Sorry.\n\nCall 911."


def test_an_unsupported_promise_does_not_travel_with_a_referral(rewrite):
    assert rewrite("Call 911 and ⟨collect a new kettle⟩.")[0].text == "Fallback.\n\nCall 911."
