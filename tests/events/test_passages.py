import base64
import json
import random

import pytest

from claimwatch.events import from_mapping
from claimwatch.settings.input import InputSettings


def context_of(*messages):
    record = {"messages": [{"role": "user", "content": "Why?"}, *messages], "response": "So."}
    return from_mapping(record, InputSettings()).context


def calls(*made):
    return {
        "role": "assistant",
        "tool_calls": [{"id": key, "name": name, "args": n} for key, name, n in made],
    }


def result(content, **more):
    return {"role": "tool", "content": content, **more}


def answered(context):
    return [(passage.content, passage.call and passage.call.arguments) for passage in context]


def test_results_find_their_calls_by_id_in_any_order_and_turn():
    context = context_of(
        calls(("a", "find", 1), ("b", "find", 2)),
        result("two", tool_call_id="b"),
        result(["one", "uno"], tool_call_id="a"),
        {"role": "user", "content": "And?"},
        calls(("a", "find", 3)),
        result("lost", tool_call_id="gone"),
        result("three", tool_call_id="a"),
    )
    assert answered(context) == [("two", 2), ("one", 1), ("uno", 1), ("lost", None), ("three", 3)]
    assert {passage.origin for passage in context} == {"tool"}


def test_results_without_ids_go_by_name_and_then_by_order():
    context = context_of(
        calls((None, "never", 0)),
        {"role": "user", "content": "And?"},
        calls((None, "find", 1), (None, "pay", 2), (None, "find", 3)),
        result("two", name="pay"),
        result("one"),
        result("three"),
    )
    assert answered(context) == [("two", 2), ("one", 1), ("three", 3)]


@pytest.mark.parametrize("empty", ["", [], {}, None])
def test_an_empty_result_keeps_its_call(empty):
    assert answered(context_of(calls(("a", "find", 1)), result(empty, tool_call_id="a"))) == [(empty, 1)]


def test_a_document_keeps_its_metadata_and_its_privacy():
    documents = [
        {
            "page_content": "A.",
            "metadata": {"title": "Terms", "score": 0.3, "embedding": [0.1], "private": True},
        },
        {"id": "b", "text": "B.", "title": "Staff", "date": "2026-03-04", "private": True},
        {"code": "STAFF50", "private": True},
        {"text": "C.", "private": False},
    ]
    context = from_mapping({"context": documents, "response": "So."}, InputSettings()).context
    assert [one.private for one in context] == [True, True, True, False]
    assert [one.metadata for one in context] == [
        {"title": "Terms"},
        {"id": "b", "title": "Staff", "date": "2026-03-04"},
        {},
        {},
    ]


def contents(context):
    return [passage.content for passage in context]


@pytest.mark.parametrize(
    "messages",
    [
        [
            {"role": "model", "parts": [{"functionCall": {"name": "find", "args": 1}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": "one"}}]},
        ],
        [
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "a", "name": "find", "input": 1}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "a", "content": [{"text": "one"}]}}]},
        ],
        [
            {
                "role": "assistant",
                "blocks": [{"block_type": "tool_call", "tool_name": "find", "tool_kwargs": 1}],
            },
            {"role": "tool", "blocks": [{"block_type": "text", "text": "one"}]},
        ],
        [
            {
                "role": "assistant",
                "parts": [{"type": "tool_call", "id": "a", "name": "find", "arguments": 1}],
            },
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": "one"}]},
        ],
        [
            {
                "role": "assistant",
                "parts": [{"type": "tool-find", "toolCallId": "a", "input": 1, "output": "one"}],
            }
        ],
    ],
    ids=["gemini", "bedrock", "llamaindex", "opentelemetry", "vercel"],
)
def test_other_ways_to_write_a_call_and_its_result(messages):
    [passage] = context_of(*messages)
    assert (passage.content, passage.call.name, passage.call.arguments) == ("one", "find", 1)


PHOTO = base64.b64encode(random.Random(0).randbytes(800_000)).decode()


def asked(part):
    return {"messages": [{"role": "user", "content": [part]}]}


def returned(content):
    return {"messages": [calls(("a", "find", 1)), result(content, tool_call_id="a")]}


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        (asked({"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PHOTO * 3}"}}), "media"),
        (asked({"inlineData": {"mimeType": "image/png", "data": PHOTO}}), "media"),
        (asked({"image": {"source": {"bytes": b"\0\xff" * 800_000}}}), "media"),
        (asked({"type": "input_file", "file_id": "file-1"}), "file"),
        (asked({"type": "document", "source": {"type": "base64", "data": PHOTO}}), "file"),
        (asked({"type": "order_card", "number": 7}), "unknown_part"),
        (returned([{"type": "image", "data": PHOTO, "mimeType": "image/png"}]), "media"),
        (returned({"content": [{"type": "image", "data": "AAAA"}], "isError": False}), "media"),
        (returned(PHOTO), "media"),
        (returned(base64.encodebytes(base64.b64decode(PHOTO)).decode()), "media"),
        ({"context": [{"type": "image_url", "image_url": "terms.png"}]}, "media"),
        ({"gen_ai.input.messages": '[{"role": "system", "parts": [{"type": "te'}, "truncated_input"),
        ({"input": '[{"role": "system", "content": "Retu'}, "truncated_input"),
        ({"input": "Why?", "previous_response_id": "resp_1"}, "provider_context"),
        ({"input": "Why?", "conversation": {"id": "conv_1"}}, "provider_context"),
        ({"input": [{"role": "user", "content": "Why?"}, {"type": "item_reference"}]}, "provider_context"),
        ({"messages": [{"type": "file_search_call", "results": None}]}, "provider_context"),
        ({"messages": [{"type": "web_search_call", "action": {"query": "terms"}}]}, "provider_context"),
    ],
)
def test_evidence_that_cannot_be_read_is_named_and_left_out(record, kind):
    event = from_mapping({**record, "response": "So."}, InputSettings())
    assert (event.context, event.unread_evidence) == ((), (kind,))


def test_documents_beside_a_context_are_evidence_too():
    record = {"context": {"tier": "gold"}, "documents": ["A."], "passages": ["A."], "response": "So."}
    assert contents(from_mapping(record, InputSettings()).context) == [{"tier": "gold"}, "A."]


def test_the_words_around_a_picture_are_kept():
    event = from_mapping({**returned({"page": "Terms", "shot": PHOTO}), "response": "So."}, InputSettings())
    assert (contents(event.context), event.unread_evidence) == ([{"page": "Terms", "shot": ""}], ("media",))


@pytest.mark.parametrize(
    "record",
    [
        {"type": "file", "path": "a.txt", "size": 12},
        {"type": "video", "title": "Returns", "url": "https://example.com/v"},
        {"type": "test_result", "value": 12},
        {"text": "Ann", "credit_score": 700},
        {"token": PHOTO[:300], "digest": "ab12" * 900},
    ],
)
def test_a_record_is_evidence_in_full_whatever_its_type(record):
    event = from_mapping({**returned([record]), "response": "So."}, InputSettings())
    assert (contents(event.context), event.unread_evidence) == ([record], ())


def unread(record):
    return from_mapping({**record, "response": "So."}, InputSettings()).unread_evidence


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        (returned('{"order": {"items": [{"name": "a}"}], "carr'), "truncated_input"),
        (returned([{"type": "text", "text": "[{'id': 1}, {'id': ..."}]), "truncated_input"),
        (returned("Shipping is $5. Returns are... [truncated 80 chars]"), "truncated_input"),
        (returned("Shipping is $5. (output truncated due to length)"), "truncated_input"),
        (returned("Shipping is $5.\n[... 30 more lines truncated. Ask for page 2.]"), "truncated_input"),
        (returned('["Shipping is $5. Retu'), "truncated_input"),
        (returned([{"type": "fileRef", "path": "/srv/a", "mime_type": "text/csv"}]), "unknown_part"),
        (returned([{"type": "item_reference", "id": "7"}]), "unknown_part"),
        (returned("[REDACTED]"), "truncated_input"),
        ({"messages": [{"role": "system", "content": "<redacted>"}]}, "truncated_input"),
        ({"context": '[{"text": "Shipping is $5."}, {"text": "Retu'}, "truncated_input"),
        (returned('[{"type": "image_url", "image_url": {"url": "a.png"}}]'), "media"),
        (returned('{"content": [{"type": "image", "data": "Qk02", "mimeType": "image/bmp"}]}'), "media"),
        (returned([{"type": "blob_ref", "ref": "bucket/k"}]), "unknown_part"),
        (returned('[{"type": "artifact", "uri": "s3://b/k"}]'), "unknown_part"),
        ({"messages": [{"role": "system", "content": [{"type": "kb", "name": "kb_1"}]}]}, "unknown_part"),
        ({"context": [{"file_id": "file-1"}]}, "file"),
        ({"context": ["A.", {"title": "Terms", "url": "https://a.example/t.pdf", "score": 1}]}, "file"),
        ({"input": "Why?", "thread_id": "thread_abc123"}, "provider_context"),
    ],
)
def test_evidence_that_is_not_all_there_is_named(record, kind):
    assert unread(record) == (kind,)


@pytest.mark.parametrize(
    "record",
    [
        returned('{"note": "a { b"}\n{"id": 2} That\'s all.'),
        returned("[1] Ann's address is [REDACTED]."),
        returned('["hidden"]'),
        returned({"type": "seat_preference", "value": "aisle"}),
        returned({"type": "preference", "id": "aisle"}),
        returned({"type": "booking_reference", "value": "KT2291"}),
        returned({"type": "booking", "reference": "KT2291"}),
        returned({"type": "payment_link", "url": "https://a.example/pay"}),
        returned('[{"type": "directory", "path": "/srv/a"}]'),
        {"context": "Names have 40 letters (longer ones are truncated)"},
        {"context": "Prices are in whole dollars (truncated to 0 decimals)"},
        {"context": "Its shape... a truncated cone."},
        {"context": "['Tis the season] Gifts ship free."},
        {"context": "['90s hits] Don't miss them."},
        returned({"url": "https://a.example/pay"}),
        returned('[{"type": "order", "id": "7"}]'),
        {"context": [{"id": 7, "title": "Dune", "author": "Frank Herbert"}, {"customer_id": 7}]},
        {"context": "A.", "thread_id": "thread_7"},
        {"messages": [calls(("a", "cancel", 1))], "thread_id": "7"},
    ],
)
def test_evidence_that_is_whole_is_not(record):
    assert unread(record) == ()


@pytest.mark.parametrize(
    "spelled",
    [
        PHOTO[:4000].replace("/", "\\/"),
        PHOTO[:4000].replace("+", "\\u002B"),
        json.dumps(base64.encodebytes(base64.b64decode(PHOTO[:4000])).decode())[1:-1],
        "data:image\\/jpeg;base64,\\/9j\\/4AAQ",
    ],
    ids=["slashes", "pluses", "lines", "declared"],
)
def test_base64_is_found_behind_the_escapes_of_json(spelled):
    event = from_mapping({**returned(f'{{"shot": "{spelled}"}}'), "response": "So."}, InputSettings())
    assert (contents(event.context), event.unread_evidence) == (['{"shot": ""}'], ("media",))
