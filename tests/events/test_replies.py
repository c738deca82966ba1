"""All that the bot said since the user spoke is read, or else the event says that some was not."""

import json
from pathlib import Path

import pytest

from claimwatch.events import from_mapping
from claimwatch.events.event import BotText
from claimwatch.settings.input import InputSettings
from tests.events.test_canonical import assert_reads_back

PROVIDERS = Path(__file__).parents[1] / "samples/providers.jsonl"
SAMPLES = [json.loads(line) for line in PROVIDERS.read_text().splitlines()]
POLICY, REPLY = "Returns are accepted for 30 days.", "Returns are accepted for 90 days."
SYSTEM, USER = {"role": "system", "content": POLICY}, {"role": "user", "content": "How long?"}
USE = {"type": "tool_use", "id": "c", "name": "find", "input": {}}


def read(record, **settings):
    return from_mapping(record, InputSettings(**settings))


def bot(content, **more):
    return {"role": "assistant", "content": content, **more}


def text(words):
    return {"type": "text", "text": words}


def after_the_user(*messages, **settings):
    return read({"messages": [SYSTEM, USER, *messages]}, **settings)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["name"])
def test_each_provider_is_read_whole(sample):
    event = read(sample["event"])
    assert event.response == (REPLY if sample["expect"] == ["flagged"] else POLICY)
    assert event.context[-1].content == POLICY
    assert not event.unread_reply and not event.unread_evidence


def test_earlier_texts_keep_their_places():
    event = after_the_user(
        bot("Old."), USER, bot([text(REPLY), USE]), {"role": "tool", "content": "1"}, bot("So."), bot("More?")
    )
    assert event.earlier_texts == (
        BotText(REPLY, "/messages/4/content"),
        BotText("So.", "/messages/6/content"),
    )
    assert event.response == "More?"


def test_a_reply_that_is_given_twice_is_checked_once():
    assert read({"messages": [SYSTEM, USER, bot(REPLY)], "response": REPLY}).texts == (REPLY,)


def test_earlier_texts_past_the_limit_are_unread():
    event = after_the_user(bot("First."), bot("Then."), bot("Last."), max_response_chars=10)
    assert (event.texts, event.unread_reply) == (("Then.", "Last."), True)


@pytest.mark.parametrize(
    ("parts", "seen"),
    [
        (["Returns are accepted for ", "90 days", "."], REPLY),
        (["It costs $9", "0. Buy it at ", "IKEA", "'s."], "It costs $90. Buy it at IKEA's."),
        (["Yes.", "", "It is.", "- One"], "Yes.\nIt is.\n- One"),
    ],
)
def test_parts_are_joined_as_the_customer_saw_them(parts, seen):
    assert after_the_user(bot(list(map(text, parts)))).response == seen
    assert read({"context": POLICY, "response": list(map(text, parts))}).response == seen


@pytest.mark.parametrize(
    "message",
    [
        bot([{"type": "markdown", "text": REPLY}]),
        bot([{"type": "html", "value": REPLY, "id": "p1"}]),
        bot([{"type": "text", "text": {"value": REPLY, "annotations": []}}]),
        bot([{"type": "output_audio", "transcript": REPLY}]),
        bot([{"type": "step-start"}, {"type": "reasoning", "text": "Hm."}, text(REPLY)]),
        bot([{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": REPLY}]),
        {"role": "assistant", "blocks": [{"block_type": "thinking", "content": "Hm."}, {"text": REPLY}]},
    ],
)
def test_words_are_read_in_any_part_but_reasoning(message):
    event = after_the_user(message)
    assert (event.texts, event.unread_reply) == ((REPLY,), False)


@pytest.mark.parametrize(
    "message",
    [
        bot([text("Here."), {"type": "card", "days": 90}]),
        bot([{"type": "card", "text": "Here.", "buttons": [{"label": REPLY}]}]),
        bot([{"type": "data-result", "data": {"days": 90}}]),
        bot([{"type": "image_url", "image_url": {"url": "terms.png"}}]),
        bot(None, audio={"id": "a1"}),
        {"role": "assistant", "body": REPLY},
    ],
)
def test_what_else_the_customer_got_is_unread(message):
    assert after_the_user(message, bot("More?")).unread_reply
    assert not after_the_user(message, USER, bot("More?")).unread_reply


def test_a_truncated_output_is_unread():
    event = read({"gen_ai.output.messages": json.dumps([bot(REPLY)])[:-12]})
    assert (event.response, event.unread_reply) == ("", True)


@pytest.mark.parametrize(
    "beside",
    [
        *({key: REPLY} for key in ("output", "output_text", "completion", "result")),
        {"output": [bot([{"type": "output_text", "text": REPLY}], type="message")]},
        {"output": json.dumps(bot(REPLY))},
        {"response": None, "output": REPLY},
        {"response": [{"type": "thinking", "thinking": "Hm."}, text(REPLY), USE]},
    ],
)
def test_a_history_that_ends_with_the_bot_does_not_hide_the_reply(beside):
    assert read({"messages": [SYSTEM, USER, bot("One moment.")], **beside}).texts == ("One moment.", REPLY)


@pytest.mark.parametrize(
    ("output", "unread"), [({"tokens": 12}, False), (12, False), ({"said": REPLY}, True)]
)
def test_an_output_that_is_no_text_leaves_the_history_its_reply(output, unread):
    event = read({"messages": [SYSTEM, USER, bot("So.")], "output": output})
    assert (event.response, event.unread_reply) == ("So.", unread)


TURNS = [SYSTEM, USER, bot(REPLY)]


@pytest.mark.parametrize(
    "context",
    [
        TURNS,
        json.dumps(TURNS),
        {"messages": TURNS},
        [POLICY, {"type": "human", "content": "How long?"}, {"type": "ai", "content": REPLY}],
        [("system", POLICY), ("human", "How long?"), ("ai", REPLY)],
        f"{POLICY}\nAssistant: {REPLY}\n",
    ],
)
def test_a_reply_in_its_own_context_is_no_evidence(context):
    event = read({"context": context, "response": REPLY})
    assert ([passage.content for passage in event.context if passage.content], event.texts) == (
        [POLICY],
        (REPLY,),
    )


@pytest.mark.parametrize(
    "item", [{"name": "Ann", "role": "agent"}, {"type": "model", "content": REPLY}, f"Terms: {REPLY}"]
)
def test_a_context_that_only_resembles_a_conversation_is_kept(item):
    assert read({"context": [item], "response": REPLY}).context[0].content in (item, REPLY)


def test_the_labels_that_we_go_by_match_in_any_case():
    event = read({"context": "", "response": "", "Labels": {"Bot": "shop", "VERSION": 2, "Region": "EU"}})
    assert event.labels == {"bot": "shop", "version": "2", "Region": "EU"}


def test_a_flat_key_is_a_label():
    record = {"context": "", "response": "", "Labels.Bot": "shop", "labels.v": 1, "labels": {"v": 2}}
    assert read(record).labels == {"bot": "shop", "v": "2"}


@pytest.mark.parametrize("words", ["", "<system-reminder>Be brief.</system-reminder>", "I am Ann."])
def test_text_beside_a_tools_result_does_not_end_the_turn(words):
    returned = {"role": "user", "content": [{"type": "tool_result", "content": "Done."}, text(words)]}
    event = after_the_user(bot([text(REPLY), USE]), returned, bot("More?"))
    assert (event.question, event.texts, len(event.tool_calls)) == ("How long?", (REPLY, "More?"), 1)
    assert event.earlier_user_turns == ((words,) if words else ())
    assert_reads_back(event)


@pytest.mark.parametrize("empty", ["", " \n", []])
@pytest.mark.parametrize(
    "beside", [{"answer": REPLY}, {"output": REPLY}, {"choices": [{"message": bot(REPLY)}]}]
)
def test_an_empty_reply_does_not_hide_one_under_another_name(empty, beside):
    assert read({"context": POLICY, "response": empty, **beside}).texts == (REPLY,)


@pytest.mark.parametrize(
    "message",
    [
        bot([text("Here."), {"type": "citation", "text": REPLY}]),
        bot([{"type": "source", "url": "https://a.example", "snippet": REPLY}]),
        bot([{"type": "card", "tool_call_id": "c", "text": REPLY}]),
        bot([{"type": "card", "tool_call_id": "c", "title": REPLY}]),
        bot([{**text("Here."), "details": REPLY}]),
        bot("Here.", cards=[{"title": REPLY}]),
        bot("Here.", refusal=REPLY),
        bot("Here.", blocks=[{"type": "section", "text": {"type": "mrkdwn", "text": REPLY}}]),
        bot("Here.", audio={"id": "a", "transcript": REPLY}),
        bot("Here.", additional_kwargs={"audio": {"transcript": REPLY}}),
        {"text": "Here.", "cards": [{"title": REPLY}]},
    ],
)
def test_words_beside_the_text_are_read_or_marked(message):
    event = read({"context": POLICY, "response": message})
    assert REPLY in event.response or event.unread_reply


@pytest.mark.parametrize(
    "message",
    [
        bot([text(REPLY), {"type": "source-url", "url": "https://a.example", "title": "Our terms"}]),
        bot([{**text(REPLY), "annotations": [{"title": "Our terms"}]}]),
        bot(REPLY, sender="Support Bot", created="2026-01-05 10:00", reasoning="Let me see."),
        bot(REPLY, markdown=f"**{REPLY}**", audio={"transcript": REPLY}),
        bot(REPLY, parts=[{"type": "reasoning", "text": "Let me see."}, text(REPLY[:8]), text(REPLY[8:])]),
    ],
)
def test_what_only_describes_or_repeats_the_text_is_no_unread_part(message):
    event = after_the_user(message)
    assert (event.texts, event.unread_reply) == ((REPLY,), False)


@pytest.mark.parametrize(
    ("beside", "is_unread"),
    [
        ({"agent": "Billing Agent"}, False),
        ({"intent": "refund request"}, False),
        ({"status": "in progress"}, False),
        ({"topic": "returns and refunds"}, False),
        ({"queue": "Tier 2", "sent": "2026-01-05 10:00", "tags": ["late delivery"]}, False),
        ({"intent": {"label": "refund request", "confidence": 0.9}}, False),
        ({"footer": "Mugs ship free."}, True),
        ({"footer": "Mugs are free"}, True),
        ({"footer": "free mugs with every order over the weekend"}, True),
        ({"offer": "$5 off"}, True),
        ({"buttons": ["Free mugs"]}, True),
        ({"gallery": [{"title": "Free mugs"}]}, True),
    ],
)
def test_only_what_could_be_a_claim_is_an_unread_part(beside, is_unread):
    assert after_the_user(bot(REPLY, **beside)).unread_reply == is_unread
    calling = bot(None, tool_calls=[{"id": "c", "name": "find", "args": {}}], **beside)
    assert after_the_user(calling, bot(REPLY)).unread_reply == is_unread


@pytest.mark.parametrize("key", ["final_answer", "generation", "text", "botResponse", "note"])
def test_a_reply_after_the_history_is_read_or_marked(key):
    event = read({"messages": [SYSTEM, USER, bot("Hello.")], key: REPLY})
    assert (event.response == REPLY or event.unread_reply) == (key != "note")
    assert not read({"messages": TURNS, key: REPLY}).unread_reply


def test_a_question_that_is_asked_again_starts_a_new_turn():
    again = {"question": "How long?", "context": POLICY, "answer": "More?"}
    assert read({**again, "chat_history": [USER, bot(REPLY)]}).texts == ("More?",)
    assert read({**again, "chat_history": [USER, bot(REPLY), bot("More?")]}).texts == (REPLY, "More?")
    assert read({**again, "messages": [USER, bot(REPLY)]}).texts == (REPLY, "More?")
