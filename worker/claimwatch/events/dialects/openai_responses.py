"""OpenAI's Responses API, which lists calls and results as items among the messages."""

from collections.abc import Sequence

from pydantic import JsonValue

from claimwatch.events.dialect import DEFINITIONS, HIDDEN, Dialect, Layout, Rule
from claimwatch.events.endings import Mark
from claimwatch.events.event import Passage, ToolCall
from claimwatch.events.keys import CONTEXT_KEYS
from claimwatch.events.message import Exchange, Message
from claimwatch.events.node import Node
from claimwatch.events.reader import Reader
from claimwatch.events.tools import OUTPUT_KEYS, read_call

_ASSISTANTS_KEYS = ("thread_id", "assistant_id")


def _surroundings(reader: Reader, layout: Layout, response: Node, exchange: Exchange) -> None:
    for holder in (layout.request, response):
        conversation = holder.get("conversation")
        stored = (conversation.get("id") or conversation).text, holder.get("prompt").get("id").text
        if holder.get("previous_response_id").name or any(
            name.startswith(("conv_", "pmpt_")) for name in stored
        ):
            exchange.given.unread.append("provider_context")
    # Other programs number their threads too, so a thread counts only in an event that names no context.
    is_thread = any(layout.body.get(key).text.startswith(("thread_", "asst_")) for key in _ASSISTANTS_KEYS)
    if is_thread and not layout.body.has(*CONTEXT_KEYS):
        exchange.given.unread.append("provider_context")
    # A response repeats its instructions, also those of a stored prompt.
    echoed = response.get("instructions")
    if response.has("output") and not layout.request.get("instructions"):
        exchange.messages[:0] = [Message("system", [echoed.text])] if echoed.text else reader.history(echoed)


def _stream(chunks: Sequence[Node]) -> JsonValue:
    events = [chunk for chunk in chunks if chunk.get("type").text.startswith("response.")]
    if not events:
        return None
    latest = next(filter(None, (event.get("response") for event in reversed(events))), events[0].derived({}))
    fields = latest.value if isinstance(latest.value, dict) else {}
    return {**fields, "output": latest.get("output").value or _items(events)}


def _marks(event: Node) -> Mark | None:
    step = event.get("type").text.removeprefix("response.")
    return "opens" if step == "created" else "closes" if step in ("completed", "incomplete") else None


def _items(events: Sequence[Node]) -> list[JsonValue]:
    """What a stream held that did not end with the whole response."""
    done: dict[str | None, JsonValue] = {}
    texts: dict[str | None, list[str]] = {}
    for event in events:
        kind, index = event.get("type").text, event.get("output_index").name
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            texts.setdefault(index, []).append(event.get("delta").text)
        elif kind == "response.output_item.done":
            texts.setdefault(index, [])
            done[index] = event.get("item").value
    return [
        done.get(index) or {"role": "assistant", "content": "".join(text)} for index, text in texts.items()
    ]


def _add_own_tool(message: Message, call: ToolCall, item: Node, results: list[JsonValue]) -> None:
    """The provider runs these itself, and leaves their results out unless it is asked for them."""
    failed, output = item.get("status").text == "failed", item.get(*OUTPUT_KEYS)
    message.add_call(call, output.derived(results) if output or failed else None, failed=failed)
    if not output and not failed:
        message.given.unread.append("provider_context")


def _file_search(_: Reader, message: Message, item: Node) -> None:
    found: list[JsonValue] = [
        {
            **{key: hit.get(key).value for key in ("file_id", "filename", "text", "private") if hit.get(key)},
            "metadata": hit.get("attributes").value,
        }
        if hit.get("text").text
        else hit.value
        for hit in item.get("results")
    ]
    _add_own_tool(message, read_call(item), item, found)


def _web_search(_: Reader, message: Message, item: Node) -> None:
    """The model reads more of a page than a result's snippet."""
    _add_own_tool(message, read_call(item), item, [hit.value for hit in item.get("results")])
    message.given.unread.append("provider_context")


def _code_interpreter(_: Reader, message: Message, item: Node) -> None:
    outputs = [(output.get("logs") or output).value for output in item.get(*OUTPUT_KEYS)]
    _add_own_tool(message, read_call(item, item.get("code")), item, outputs)


def _program(_: Reader, message: Message, item: Node) -> None:
    message.add_call(read_call(item, item.get("code")))


def _picture(_: Reader, message: Message, __: Node) -> None:
    message.unread = True


def _time(_: Reader, message: Message, item: Node) -> None:
    now = {"current_time": item.get("current_time").value}
    message.given.passages.append(Passage(now, origin="system", private=True))


DIALECT = Dialect(
    surroundings=_surroundings,
    stream=_stream,
    marks=_marks,
    parts={
        "filesearchcall": Rule("call", _file_search),
        "websearchcall": Rule("call", _web_search),
        "codeinterpretercall": Rule("call", _code_interpreter),
        "imagegenerationcall": Rule("call", _picture),
        "program": Rule("call", _program),
        "(mcp|computer|.*shell|applypatch|clock|video(metadata|read))call": Rule("call"),
        "programoutput": Rule("result"),
        "currenttimereminder": Rule("hidden", _time),
        "mcplisttools|additionaltools|toolsearchoutput|configurationupdate": DEFINITIONS,
        "mcpapproval.*|toolsearchcall|compactiontrigger": HIDDEN,
        "itemreference": Rule("reference"),
    },
)
