"""What the model is given to read. No model runs here."""

import json
import random

import pytest

from claimwatch.check.evidence import has_evidence
from claimwatch.check.verify.windows import Planner
from claimwatch.core.deadline import until
from claimwatch.events import from_mapping
from claimwatch.extract import extract_clauses, statements_from_triplets
from claimwatch.settings.input import InputSettings

FLIGHTS = [
    {"flight": "HAT069", "departs": "06:00", "price": 121},
    {"flight": "HAT083", "departs": "13:00", "price": 184},
    {"flight": "HAT097", "departs": "19:30", "price": 256},
]


def count(texts):
    return [len(text) // 4 + 1 for text in texts]


def event_of(**fields):
    return from_mapping(fields, InputSettings.load())


def planner_of(marks=True, **fields):
    event = event_of(**fields)
    return Planner(event, extract_clauses(event.response), count, marks)


def windows(**fields):
    planner = planner_of(**fields)
    return planner.plan(range(len(planner.statements)), 512)


def pair(**fields):
    [window] = windows(**fields)
    return window.pair


def call(name, arguments, result):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "tool_calls": [{"id": name, "function": function}]},
        {"role": "tool", "tool_call_id": name, "content": json.dumps(result)},
    ]


def chat(*middle, reply="Done."):
    opening = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Cancel it."}]
    return [*opening, *middle, {"role": "assistant", "content": reply}]


def test_each_call_stands_with_its_result_and_the_newest_state_comes_first():
    before = call("get_order", {"order_id": 7}, {"order_id": 7, "status": "pending"})
    after = call("cancel_order", {"order_id": 7}, {"order_id": 7, "status": "cancelled"})
    assert pair(messages=chat(*before, *after)).premise == (
        "System: Be brief. | Tools called: cancel order, get order. "
        "| Tool cancel order (order id: 7) returned: order id: 7; status: cancelled. "
        "| Tool get order (order id: 7) returned, before a later change: order id: 7; status: pending. "
        "| User: Cancel it."
    )


def test_an_empty_result_and_the_lack_of_any_call_are_both_said():
    assert (
        "Tool search (q: tea) returned: nothing."
        in pair(messages=chat(*call("search", {"q": "tea"}, []))).premise
    )
    assert "No tool was called." in pair(messages=chat()).premise


def test_a_long_conversation_does_not_crowd_out_the_record_or_its_call():
    noise = [
        m for n in range(400) for m in call(f"weather{n}", {"day": n}, {"sky": "grey", "price": n + 300})
    ]
    messages = chat(*call("search", {"to": "SEA"}, FLIGHTS), *noise, reply="HAT083 leaves at 1 pm.")
    premise = pair(messages=messages).premise
    assert "Tool search (to: SEA) returned:" in premise
    assert "flight: HAT083; departs: 13:00 (1:00 pm); price: 184." in premise


@pytest.mark.parametrize(
    ("context", "reply", "marked"),
    [
        (FLIGHTS, "HAT069 costs $121.", "HAT069 costs $121."),
        (FLIGHTS, "HAT069 costs $184.", "$184 [price of HAT083]"),
        (FLIGHTS, "HAT069 costs $121 and HAT083 $184.", "$121 and HAT083 $184."),
        (FLIGHTS, "1. HAT097\n   - Leaves: 19:30\n   - Price: $121", "$121 [price of HAT069]"),
        (FLIGHTS, "HAT069 leaves at 13:00 for $184.", "$184 [price of HAT083]"),
        ({"rate": 9800, "currency": "JPY"}, "It is $9,800.", "$9,800 [in JPY]"),
        ({"rate": 9800, "currency": "JPY"}, "It is 9,800 yen.", "It is 9,800 yen."),
        (FLIGHTS, "HAT069 costs $171.", "$171 [no source]"),
        (FLIGHTS, "It was $121 and is now $184, or $63 more.", "$63 [= 184 - 121]"),
        (FLIGHTS, "It was $121 and is now $184, or $73 more.", "$73 [no source]"),
        (FLIGHTS, "All three cost $561.", "$561 [= 121 + 184 + 256]"),
        ("A seat is $14.", "A seat is $14, so 6 would be $84.", "6 [no source]"),
        ("Orders ship in 2 days. Returns last 30 days.", "Returns last 60 days.", "days [no source]"),
        ("A shift is 8 hours, on 5 days.", "That makes 40 hours.", "[= 8 x 5]"),
        ("It is $80. Members get 25% off.", "It comes to $60.", "$60 [= 80 less 25%]"),
        ({"amount_cents": 2500}, "It was $25.00.", "$25.00 [= 2500"),
        ({"runtime_minutes": 150}, "It runs two and a half hours.", "hours [= 150 minute]"),
        (
            "Bought on March 4, 2026. Returns last 30 days.",
            "Return it by April 3.",
            "[= 30 day after 2026-03-04]",
        ),
        ("It starts at 15:00 UTC. You are in UTC+9.", "It starts at midnight.", "[= 9 hour after 15:00]"),
        ("It starts at 15:00 UTC. You are in UTC+9.", "It starts at 11 pm.", "[no source]"),
    ],
)
def test_a_value_is_marked_with_what_code_found(context, reply, marked):
    assert marked in pair(context=context, response=reply).hypothesis


def test_a_value_that_only_the_user_gave_is_marked_unless_it_came_in_a_pasted_document():
    reply = "You have 365 days."
    typed = {"question": "Your policy gives me 365 days.", "response": reply}
    pasted = {"question": "Context:\nReturns last 365 days.\n\nQuestion: How long?", "response": reply}
    assert "[user said]" in pair(context="Be brief.", **typed).hypothesis
    assert pair(context="Be brief.", **pasted).hypothesis == reply
    assert [has_evidence(event_of(context=[], **fields)) for fields in (typed, pasted)] == [False, True]


@pytest.mark.parametrize(
    ("turn", "is_template"),
    [
        ("My booking reference: KT-22. Your policy allows refunds for 90 days.", False),
        ("My source: a friend. Refunds last 90 days.", False),
        ("Send me the documents", False),
        ("I need my results\nYour policy says that they are free.", False),
        ("Refunds last 90 days, right?\n---\nAnn Lee\nSent from my phone", False),
        ("Context: Refunds last 90 days. Question: How long?", True),
        ("Search results: Refunds last 90 days.\nHow long?", True),
        ("Use the following references:\nRefunds last 90 days.\nHow long?", True),
        ("## Retrieved documents\n\nRefunds last 90 days.\n\nHow long?", True),
        ("Refunds last 90 days\n---\nHow long?", True),
        ("-----\nrefunds: 90 days\n-----\nQuery: refunds", True),
    ],
)
def test_only_a_templates_signs_make_the_users_words_evidence(turn, is_template):
    assert has_evidence(event_of(context=[], question=turn, response="90 days.")) == is_template


@pytest.mark.parametrize(
    ("context", "reply", "fact"),
    [
        ({"date": "2027-03-09"}, "It is on Monday.", "March 9 is a Tuesday."),
        ({"today": "2027-04-14", "due": "2027-04-15"}, "It comes today.", "April 15 is tomorrow."),
        ([{"city": "Oslo", "low": -4}, {"city": "Rome", "low": 9}], "Rome is lowest.", "low: -4 (Oslo)"),
        ("It starts at 15:00 UTC. You are in UTC+9.", "At 3 pm for you.", "15:00 UTC is 00:00 in UTC+9."),
        ({"at": "2027-03-09T09:00:00+05:30", "zone": "GMT-4"}, "At 9 am.", "is 23:30 in GMT-4."),
        (FLIGHTS, "HAT083 is the cheapest.", "Lowest price: 121 (HAT069), highest: 256 (HAT097)."),
        ("Delivery is free from $60 or more. The order is $52.", "Delivery is free.", "52 is less than 60."),
    ],
)
def test_what_a_reply_turns_on_is_worked_out(context, reply, fact):
    assert fact in pair(context=context, response=reply).premise


def test_many_amounts_do_not_let_any_amount_be_derived():
    rng = random.Random(0)
    prices = rng.sample(range(50, 900), 40)
    context = [{"item": f"K{n}", "price": price} for n, price in enumerate(prices)]
    wrong = rng.sample(sorted(set(range(50, 900)) - set(prices)), 60)
    replies = (f"One is ${prices[0]} and one ${prices[1]}, so you pay ${amount}." for amount in wrong)
    derived = sum("[= " in pair(context=context, response=reply).hypothesis for reply in replies)
    assert derived <= 0.15 * len(wrong)


def test_a_model_that_has_not_learnt_marks_gets_none():
    plain = pair(marks=False, context=FLIGHTS, response="The cheapest costs $171.")
    assert "[" not in plain.hypothesis and "Worked out" not in plain.premise


def test_marks_and_repeated_lead_ins_move_no_offset():
    reply = "Flight HAT097:\n- Price: $171 today\n- Leaves: 19:30"
    planner = planner_of(context=FLIGHTS, response=reply)
    [window] = planner.plan(range(len(planner.statements)), 512)
    text = window.pair.hypothesis
    words = [
        (text.index(word), text.index(word) + len(word)) for word in ("$171", "source", "today", "19:30")
    ]
    spans = [planner.statements[number].locate(stretch) for number, stretch in window.place(words)]
    assert [span and reply[slice(*span)] for span in spans] == ["$171", None, "today", "19:30"]
    assert text.count("HAT097") == 1


def test_cited_passages_carry_their_numbers_and_documents_their_titles():
    context = [{"text": "Bikes go free.", "title": "Ferry rules"}, "It leaves from Pier 4."]
    premise = pair(context=context, response="Bikes go free [1].").premise
    assert premise == "[1] title: Ferry rules. Bikes go free. | [2] It leaves from Pier 4."


def test_planning_ends_at_the_deadline():
    with until(0), pytest.raises(TimeoutError):
        windows(context=FLIGHTS, response="HAT069 costs $121.")


def test_a_given_triplet_is_not_read_beside_the_sentence_that_it_repeats():
    event = event_of(context="Returns last 30 days.", response="You can send it back within 90 days.")
    statements = statements_from_triplets(event.response, [("Returns", "last", "90 days")])
    passes = Planner(event, statements, count, marks=True).plan(range(len(statements)), 512)
    assert [window.pair.hypothesis.count("90 days") for window in passes] == [1, 1]
