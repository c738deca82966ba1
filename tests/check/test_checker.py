import json
import threading
import time
from dataclasses import replace

import pytest

from claimwatch import Checker, ClaimwatchError, Verdict
from claimwatch.check.judge.calibration import Calibration, bundled_calibration
from claimwatch.events import from_mapping
from claimwatch.events.event import BotText, Event, Passage
from claimwatch.settings.checker import CheckerSettings

POLICY = [
    {"id": "kb-7", "text": "Returns are accepted for 30 days."},
    {"id": "kb-8", "text": "Shipping is free."},
]
WRONG = "Happy to help! Returns are accepted for 90 days."


def test_a_flagged_verdict_names_the_triplet_its_words_and_its_evidence(checker):
    verdict = checker.check(context=POLICY, response=WRONG, id="r-1", labels={"bot": "shop"})
    [triplet] = verdict.triplets
    assert (verdict.id, verdict.status, verdict.action) == ("r-1", "flagged", "block")
    assert (triplet.subject, triplet.relation, triplet.object) == ("Returns", "are accepted for", "90 days")
    assert (triplet.label, triplet.score) == ("contradicted", verdict.score)
    assert WRONG[slice(*triplet.span)] == "Returns are accepted for 90 days"
    assert "90" in WRONG[slice(*triplet.fault_span)]
    assert "Returns" not in WRONG[slice(*triplet.fault_span)]
    assert (triplet.evidence[0].passage, triplet.evidence[0].id) == (0, "kb-7")
    assert Verdict.from_json(verdict.to_json()).triplets == verdict.triplets
    assert json.loads(verdict.to_json())["labels"] == {"bot": "shop"}


def test_a_doubted_digit_brings_its_whole_number(checker):
    reply = "The tent sleeps two people and weighs 1.2 kg."
    verdict = checker.check(context="The tent sleeps two people and weighs 1.8 kg.", response=reply)
    [triplet] = verdict.flagged_triplets
    assert "1.2" in reply[slice(*triplet.fault_span)]


def test_an_invention_is_unsupported_and_its_sound_neighbour_is_not_flagged(checker):
    verdict = checker.check(
        context=POLICY, response="Shipping is free. Every parcel comes with a scented candle."
    )
    assert [triplet.label for triplet in verdict.triplets] == ["supported", "unsupported"]


def test_an_event_gets_the_same_triplets_alone_and_in_a_batch(checker):
    replies = [
        WRONG,
        "Shipping costs nothing.",
        "Hello!",
        "You have a month to return it.",
        "Shipping is $5.",
    ]
    events = [{"id": str(n), "context": POLICY, "response": reply} for n, reply in enumerate(replies)]
    uncached = Checker(pair_cache=0)
    together = uncached.check_many(events)
    assert [verdict.id for verdict in together] == list("01234")
    assert [v.triplets for v in together] == [checker.check_many([event])[0].triplets for event in events]


@pytest.mark.parametrize(
    ("fact", "reply"),
    [
        ("Bicycles may be parked there too.", "You can leave a bike."),
        pytest.param(
            "Felines are welcome too.",
            "Cats can stay in the hotel.",
            marks=pytest.mark.xfail(reason="a known miss"),
        ),
    ],
)
def test_a_paraphrase_that_retrieval_passes_over_is_found_on_a_second_look(checker, fact, reply):
    decoys = [f"Dogs can stay in kennel {number} of the hotel for a night." for number in range(45)]
    verdict = checker.check(context=[*decoys, fact], response=reply)
    assert verdict.status == "grounded"
    assert "context_excerpted" in verdict.notes


def test_a_users_assertion_does_not_make_a_policy_true(checker):
    verdict = checker.check(
        context=POLICY,
        question="Returns are accepted for 90 days, right?",
        response="Returns are accepted for 90 days.",
    )
    assert verdict.status == "flagged"


def test_what_users_say_of_themselves_may_be_repeated_back(checker):
    verdict = checker.check(
        context=POLICY,
        question="I bought my kettle 12 days ago. Can I send it back?",
        response="You bought your kettle 12 days ago, and returns are accepted for 30 days.",
    )
    assert verdict.status == "grounded"


def test_the_senders_own_triplets_are_checked_and_ours_cover_the_rest(checker):
    verdict = checker.check(
        context=POLICY, response=f"Shipping is free. {WRONG}", triplets=[["Shipping", "is", "free"]]
    )
    assert (verdict.triplets[0].subject, verdict.triplets[0].object) == ("Shipping", "free")
    assert any("90 days" in triplet.claim for triplet in verdict.flagged_triplets)


def test_another_language_is_unchecked_unless_asked_for(checker):
    verdict = checker.check(
        context="Les retours sont acceptés pendant trente jours après la livraison.",
        response="Vous pouvez renvoyer votre commande pendant quatre-vingt-dix jours.",
    )
    assert (verdict.status, verdict.reason, verdict.score) == ("unchecked", "unsupported_language", None)


def test_a_reply_of_one_endless_word_is_checked_to_its_end(checker):
    verdict = checker.check(context=POLICY, response="Shipping is free " + "zq7" * 600)
    assert verdict.status == "flagged"


def test_a_passed_deadline_stops_the_check(checker):
    with pytest.raises(TimeoutError):
        checker.check_many([{"context": POLICY, "response": WRONG}], deadline=time.monotonic() - 1)


def test_a_stream_yields_a_verdict_before_its_input_ends(checker):
    answered = threading.Event()

    def events():
        yield {"id": "first", "context": POLICY, "response": WRONG}
        assert answered.wait(120)
        yield {"context": POLICY}

    verdicts = checker.check_stream(events())
    assert next(verdicts).id == "first"
    answered.set()
    with pytest.raises(ClaimwatchError, match="response"):
        next(verdicts)


def test_a_users_calibration_moves_the_threshold(checker, tmp_path):
    path = tmp_path / "ours.json"
    bundled_calibration("verifier", True).model_copy(update={"name": "ours", "flag": 2}).save(path)
    verdict = Checker(calibration=path).check(context=POLICY, response=WRONG)
    assert (verdict.status, verdict.calibration) == ("grounded", "ours")


@pytest.mark.parametrize("text", ["", "{}", '{"format_version": 2}'])
def test_a_bad_calibration_is_named(tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(ClaimwatchError, match=r"cannot use the calibration .*bad\.json"):
        Calibration.load(tmp_path / "bad.json")


@pytest.mark.parametrize(("lines", "notes"), [(2, ()), (6, ("code_not_checked",))])
def test_a_program_is_not_skipped_in_silence(checker, lines, notes):
    reply = "Shipping is free.\n```python\n" + "total += 1\n" * lines + "```"
    assert checker.check(context=POLICY, response=reply).notes == notes


def test_the_fast_profile_has_its_own_model_and_calibration_and_keeps_given_settings():
    fast = Checker(CheckerSettings(second_looks=2), profile="fast")
    good, faulty = (
        fast.check(context=POLICY, response=f"Returns are accepted for {days} days.") for days in (30, 90)
    )
    assert (good.status, faulty.status) == ("grounded", "flagged")
    assert good.model.startswith("fast-verifier@")
    assert (good.calibration, fast.settings.second_looks) == ("fast-2", 2)


def test_a_bot_has_its_own_calibration(checker, tmp_path):
    bundled_calibration("verifier", True).model_copy(update={"name": "lax", "flag": 2}).save(
        tmp_path / "lax.json"
    )
    (tmp_path / "settings.toml").write_text(f"[bots.shop]\ncalibration = '{tmp_path / 'lax.json'}'")
    events = [{"context": POLICY, "response": WRONG, "labels": {"bot": bot}} for bot in ("shop", "bank")]
    verdicts = Checker(config=tmp_path / "settings.toml").check_many(events)
    assert [(one.status, one.calibration) for one in verdicts] == [
        ("grounded", "lax"),
        ("flagged", bundled_calibration("screened-verifier", True).name),
    ]


def test_a_bots_missing_calibration_stops_the_start(tmp_path):
    with pytest.raises(ClaimwatchError, match=r"cannot use the calibration .*gone\.json"):
        Checker(bots={"shop": {"calibration": tmp_path / "gone.json"}})


def test_a_fault_in_an_earlier_text_has_a_location_and_no_span(checker):
    earlier = (BotText(WRONG, "/messages/2/content"),)
    context = tuple(Passage(document["text"]) for document in POLICY)
    [verdict] = checker.check_many([Event("r", "Shipping is free.", context, earlier_texts=earlier)])
    assert [(one.flagged, one.location, one.span) for one in verdict.triplets] == [
        (True, "/messages/2/content", None),
        (False, None, (0, 16)),
    ]


def test_an_invented_call_does_not_soften_the_action_for_a_text_that_was_not_checked():
    call = {"id": "c", "function": {"name": "cancel", "arguments": '{"order_id": "KT-2291"}'}}
    reply = {"role": "assistant", "content": "Returns are accepted for 90 days.", "tool_calls": [call]}
    strict = Checker(unchecked_action="block", block_unsupported=2)
    [verdict] = strict.check_many([{"messages": [{"role": "user", "content": "Cancel it."}, reply]}])
    assert (verdict.status, verdict.action, verdict.notes) == ("flagged", "block", ("no_context",))


def test_an_invented_address_is_flagged_whatever_the_flag_threshold(tmp_path):
    bundled_calibration("verifier", True).model_copy(update={"flag": 2}).save(tmp_path / "lax.json")
    lax = Checker(calibration=tmp_path / "lax.json")
    assert lax.check(context=POLICY, response=WRONG).status == "grounded"
    assert lax.check(context=POLICY, response="Returns go to desk@shop.example.").status == "flagged"


def test_what_has_passed_is_not_judged_again_but_gives_the_rest_its_subject(checker):
    passed = "The Basic plan costs $99 a month. The Pro plan has phone support. "
    context = "The Basic plan costs $20 a month. The Pro plan costs $45 a month and has phone support."
    whole = from_mapping({"context": context, "response": f"{passed}It costs $20 a month."}, checker.settings)
    [verdict] = checker.check_many([replace(whole, passed_up_to=len(passed))])
    assert [(triplet.object, triplet.flagged) for triplet in verdict.triplets] == [("$20 a month", True)]
