"""Odd but legal events are planned whole and within the model's room. No model runs here."""

import json
import re
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from claimwatch.check.evidence import tables, workings
from claimwatch.check.verify.batching import run_together
from claimwatch.check.verify.verifier import Verifier
from claimwatch.check.verify.windows import Planner
from claimwatch.events import from_mapping
from claimwatch.extract import extract_clauses
from claimwatch.settings.input import InputSettings
from claimwatch.settings.judging import JudgingSettings

SETTINGS = InputSettings.load()
# What the verifier allows a model of 1,024 tokens, four of which are special.
EVIDENCE, ROOM = 620, 1020


def count(texts):
    """As in a cased vocabulary, capitals cost more."""
    return [len(re.findall(r"[a-z]{1,8}|\S", text)) for text in texts]


def planner_of(**fields):
    event = from_mapping(fields, SETTINGS)
    return Planner(event, extract_clauses(event.response), count, marks=True)


def plan(planner):
    return planner.plan(range(len(planner.statements)), EVIDENCE)


def premise(context, response="It is so."):
    return plan(planner_of(context=context, response=response))[0].pair.premise


ODD = (
    "| |\n|\n- |\n\n# |: |.|\u0301|\u200b|[1]|[|```|---|Context:|id|price|currency|refund|REFUND"
    "|HAT069|a_b@c.de"
    "|0|$0|-5|-$3.50|0%|0 days|25%|12 cents|999999999999999999 trillion years|0.000000000000000001|3 hours"
    "|Today is 0001.01.01|Today is 12/31/9999|1/1/0001|0001-01-01T00:00:00Z|February 29|March 2026|24:00"
    "|UTC+99|Monday|tomorrow|cheapest|over 10|about|退款|a,b\n1,2|a: 1\nb: 2"
)
words = st.sampled_from([*ODD.split("|"), "\n| a | a |\n|-|-|\n| 1 | 2 |\n"])
texts = st.builds(
    lambda own, times: " ".join(own * times), st.lists(words, max_size=8), st.sampled_from([1, 1, 1, 20])
)
leaves = texts | st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
data = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)


def call(arguments, result):
    function = {"name": "look", "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(result)},
    ]


def user(text):
    return [{"role": "user", "content": text}]


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.lists(st.builds(call, data, data) | st.builds(user, texts), max_size=4), texts)
@example([call(1, "Today is 0001.01.01")], "It comes on Monday, in 3 days.")
@example([call(1, "the REFUND is due. " * 40)], "refund " * 290)
@example([user("a"), user("---b")] * 120, "It is so.")
@example([call(1, "[" * 900 + '"deep"' + "]" * 900)], "It is deep.")
@example([call(1, '{"a":' * 900 + "1" + "}" * 900)], "It is deep.")
def test_any_event_is_planned_within_the_room_and_every_claim_is_read(turns, reply):
    messages = [
        *user("Hi."),
        *(m for turn in turns for m in turn),
        {"role": "assistant", "content": f"So {reply}"},
    ]
    planner = planner_of(messages=messages)
    read = set()
    for window in plan(planner):
        assert sum(count([window.pair.premise, window.pair.hypothesis])) <= ROOM
        assert len(window.pair.hypothesis) == len(" ".join(segment.text for segment in window.segments))
        read |= {(segment.statement, place) for segment in window.segments for place in segment.places}
    for number, statement in enumerate(planner.statements):
        focus = (stretch for claim in statement.claims for stretch in claim.focus)
        assert {(number, place) for stretch in focus for place in range(*stretch)} <= read


def test_a_statement_without_text_needs_no_window():
    planner = planner_of(context="It is so.", response="It is so.")
    planner.statements = [replace(planner.statements[0], text="", origins=())]
    assert plan(planner) == []


@pytest.mark.parametrize("max_tokens", [384, 1024])
def test_each_claim_gets_a_finding_with_its_values_from_a_model_of_any_room(max_tokens):
    def read(pairs):
        for pair in pairs:
            assert sum(count([pair.premise, pair.hypothesis])) <= max_tokens - 4
            tokens = list(re.finditer(r"\S", pair.hypothesis))
            rows = [[0.1, 0.1, 0.8] if token[0] == "9" else [0.98, 0.01, 0.01] for token in tokens]
            yield SimpleNamespace(offsets=[token.span() for token in tokens], probabilities=np.array(rows))

    planner = planner_of(
        context="Tea costs $4. " * 200, response="Tea costs $4. " * 98 + "Jam costs $1,290 now."
    )
    model = Mock(reads_tokens=True, reads_marks=True, max_tokens=max_tokens)
    verifier = Verifier(model, planner, JudgingSettings.load(evidence_tokens=700))
    [findings] = run_together([verifier.verify()], lambda _, pairs: list(read(pairs)))
    assert [[trace.standing for trace in f.traces] for f in findings] == [["found"]] * 98 + [["missing"]]
    assert findings[-1].statement.text[slice(*findings[-1].doubted)] == "1,290"


LONG = "word " * 30


@pytest.mark.parametrize(
    ("context", "kept"),
    [
        ([{"ORD-7731": {"parcel": {"note": LONG}}}], "ORD-7731"),
        ([{f"{LONG}finally": LONG}], "finally"),
        ([{"ann_lee@shop.example": "owner"}], "ann_lee@shop.example"),
        ([{"screen": "16:9"}], "16:9."),
        ('It said {"fee": 17, "fee": 19}', "17"),
        ("| a | a 3 | a |\n|-|-|-|\n| 11 | 22 | 33 |", "22"),
    ],
)
def test_opening_data_loses_and_alters_no_value(context, kept):
    assert kept in premise(context)


@pytest.mark.parametrize("head", ["{},b\n", "| {} | b |\n|-|-|\n"])
def test_a_long_column_title_is_kept_but_not_said_in_every_row(head):
    row = "| 1 | 2 |\n" if "|" in head else "1,2\n"
    snippets = planner_of(context=head.format("x" * 5000 + "z") + row * 50, response="So.").index.snippets
    said = "".join(snippet.text for snippet in snippets)
    assert "z" in said and len(said) < 20_000


def test_a_repeated_id_does_not_use_up_the_searches():
    planner = planner_of(context="The code is AB 1234.", response="It is AB-1234. " * 210)
    assert {trace.standing for own in planner.traces for trace in own} == {"found"}


def characters_read(monkeypatch, module, name):
    sizes, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda text: sizes.append(len(text)) or original(text))
    return sizes


def test_a_long_statement_is_not_parsed_again_for_each_window(monkeypatch):
    sizes = characters_read(monkeypatch, workings, "find_values")
    reply = " ".join(f"code AB{n}" for n in range(1000, 1800))
    planner = planner_of(context="There are no codes.", response="So.")
    [statement] = planner.statements
    planner.statements = [replace(statement, text=reply, origins=tuple(range(len(reply))))]
    assert len(plan(planner)) > 10
    assert sum(sizes) < 2 * len(reply)


def test_a_wide_record_is_not_read_again_for_each_value(monkeypatch):
    sizes = characters_read(monkeypatch, tables, "search_terms")
    record = {f"k{n}": n for n in range(100, 1100)}
    plan(planner_of(context=[record], response=" ".join(f"It is {n}." for n in range(1000, 1100))))
    assert len(sizes) < 2 * len(record)
