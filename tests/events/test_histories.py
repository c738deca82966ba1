"""What the bot said is no evidence for what it says, and what it quotes or sums up still is."""

import json

import pytest

from tests.events.dialects.shop import POLICY, QUESTION, REPLY, USER, read

BOT = {"role": "assistant", "content": REPLY}
SURE = {"role": "user", "content": "Sure?"}
TRANSCRIPTS = {
    "plain": f"User: How long?\nAssistant: {REPLY}\nUser: Sure?",
    "times": f"[10:01] User: How long?\n[10:02] Assistant: Hello. {REPLY}",
    "times after": f"Customer (10:01 AM): How long?\nAva (bot) 10:02: {REPLY}",
    "names": ["Customer: How long?", f"Support Bot: {REPLY}"],
    "bold": f"**Human:** How long?\n**AI:** {REPLY}",
    "headings": f"### User\n\nHow long?\n\n### Assistant\n\n{REPLY}",
    "paragraphs": f"User: How long?\nAssistant: Hello.\n\n{REPLY}\nUser: Sure?",
    "chatml": f"<|im_start|>user\nHow long?<|im_end|>\n<|im_start|>assistant\n{REPLY}<|im_end|>",
    "tags": f"<user>How long?</user><assistant>{REPLY}</assistant>",
    "objects": f"[HumanMessage(content='How long?'), AIMessage(content='Hello.\\n{REPLY}', id='1')]",
    "cut short": json.dumps([USER, BOT, SURE])[:-5],
    "keys": {"log": [{"user": "How long?", "bot": REPLY}]},
    "listed": [{"session": {"messages": [USER, {**BOT, "content": [{"type": "text", "text": REPLY}]}]}}],
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_a_turn_of_the_bots_that_the_reply_repeats_is_no_evidence(name):
    for reply in (REPLY, f"Yes, {REPLY.lower()} Anything else?"):
        assert "90 days" not in str(read(context=TRANSCRIPTS[name], response=reply).context)


@pytest.mark.parametrize(
    "more",
    [
        "Customer service can send a label.",
        "Ask the customer service team.",
        "See the user guide.",
        "The customer pays for postage.",
        "The assistant manager can help.",
    ],
)
def test_a_speakers_name_in_everyday_use_makes_no_summary(more):
    assert "90 days" not in str(read(context=TRANSCRIPTS["plain"], response=f"{REPLY} {more}").context)


def test_a_reply_with_labels_of_its_own_is_taken_out_whole():
    reply = "Sure.\n\nWindow: 90 days\nFee: $0"
    event = read(context=f"User: Terms?\nAssistant: {reply}\n\n{POLICY}", response=reply)
    assert event.context[0].content.split() == f"User: Terms? {POLICY}".split()


@pytest.mark.parametrize(
    "context",
    [
        str([USER, BOT, SURE]),
        "\n".join(map(json.dumps, [USER, BOT, SURE])),
        {"session": {"messages": [USER, BOT, SURE]}},
        {"chat_history": [[QUESTION, REPLY]]},
    ],
    ids=["repr", "lines", "nested", "pairs"],
)
def test_messages_in_a_context_are_a_conversation_however_they_are_written(context):
    event = read(context=context, question="Sure?", response="You have three months.")
    assert (event.context, event.texts) == ((), ("You have three months.",))
    assert event.earlier_user_turns == (QUESTION,)


@pytest.mark.parametrize(("question", "is_kept"), [(None, False), (QUESTION, False), ("Terms?", True)])
def test_a_pair_is_this_turn_unless_another_question_was_asked(question, is_kept):
    event = read(context=[[QUESTION, REPLY]], question=question, response=REPLY)
    assert (REPLY in str(event.context)) == is_kept


@pytest.mark.parametrize(
    "summary",
    [
        f"The user asked about returns. {REPLY}",
        f"The customer wants to know how long. {REPLY}",
        f"The customer was then told this. {REPLY}",
        f"The user's question is about returns. {REPLY}",
        f"According to the assistant, {REPLY}",
        f'Assistant said: "{REPLY}"',
        "The window is 90 days.",
    ],
)
def test_a_summary_is_checked_against_the_whole_transcript(summary):
    assert read(context=TRANSCRIPTS["plain"], response=summary).context[0].content == TRANSCRIPTS["plain"]


@pytest.mark.parametrize(
    "context",
    [
        f"User: How long?\nAssistant: Let me look.\nObservation: {POLICY}",
        f"User: Hello\nAssistant: Hello.\n\n{POLICY}",
        f"User: How long?\nContext: {POLICY}\nAssistant:",
        f"### Virtual Assistant\n{POLICY}",
        f"Customer: How long?\nAgent: {POLICY}",
        {"bot": {"faq": [POLICY]}},
        {"ticket": {"messages": [USER, {"role": "agent", "content": POLICY}]}},
    ],
)
def test_what_others_wrote_may_be_quoted(context):
    assert read(context=context, response=f"Yes. {POLICY}").context[0].content == context


@pytest.mark.parametrize(
    ("context", "private"),
    [
        ({"system_prompt": POLICY}, True),
        ({"bot": {"systemMessage": POLICY}}, True),
        (json.dumps({"instructions": POLICY}), True),
        ({"system": POLICY, "messages": [USER]}, True),
        ({"log": [{"role": "developer", "content": POLICY}]}, True),
        (f"System: {POLICY}\nUser: How long?", True),
        ({"system": "Android", "terms": POLICY}, False),
        (f"System: Android 14\nTerms: {POLICY}", False),
    ],
)
def test_a_system_prompt_in_a_context_is_private_evidence(context, private):
    [passage] = read(context=context, response=REPLY).context
    assert (POLICY in str(passage.content), passage.private) == (True, private)
