"""LangChain and LangGraph, in Python and JavaScript: messages, documents, and what chains return."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import JsonValue

from claimwatch.events import keys
from claimwatch.events.dialect import Dialect, Layout, Rule
from claimwatch.events.logs import paired_messages
from claimwatch.events.message import Choice, Message, Result
from claimwatch.events.node import Node
from claimwatch.events.reader import Reader
from claimwatch.events.streams import add_up, run_on
from claimwatch.events.tools import add_listed_calls, read_call

_CHAIN_KEYS = ("source_documents", "input_documents", "intermediate_steps")


def _layout(reader: Reader, layout: Layout) -> None:
    if layout.body.has("source_documents") and not layout.body.has(*keys.RESPONSE_KEYS, *keys.MESSAGES_KEYS):
        layout.suggest(layout.body.get("text"))  # as the chains of LangChain.js name it
    outputs = layout.reply.parsed() if layout.reply else layout.body.get(*keys.RESPONSE_KEYS)
    is_bare = (
        isinstance(outputs.value, dict) and len(outputs.value) == 1 and outputs.get(*keys.RESPONSE_KEYS).text
    )
    if _is_chain_output(outputs) or (is_bare and not layout.body.has(*keys.PLAIN_RESPONSE_KEYS)):
        layout.outputs, layout.reply = outputs, None
        if layout.request is layout.body and not layout.body.get(*keys.QUESTION_KEYS, *keys.MESSAGES_KEYS):
            layout.request = layout.body.get("inputs") or outputs
    layout.history = layout.history or _other_history(reader, layout.request)


def _is_chain_output(node: Node) -> bool:
    """A model's own structured reply may have an `answer` too; a chain's output has documents or steps."""
    has_documents = any(_fields(item).has("page_content") for item in node.get(*keys.CONTEXT_KEYS))
    return node.has(*keys.RESPONSE_KEYS) and (has_documents or node.has(*_CHAIN_KEYS))


def _other_history(reader: Reader, request: Node) -> list[Message]:
    """A batch of one conversation, as callbacks get it, or pairs of a question and its answer."""
    items = list(request.get("messages"))
    if len(items) == 1 and isinstance(items[0].value, list) and (batch := reader.history(items[0])):
        return batch
    return paired_messages(request.get("chat_history"))


def _fields(node: Node) -> Node:
    """The fields of an object that `dumpd` or `messages_to_dict` wrote; else the node itself."""
    if node.has("lc") and node.has("kwargs"):
        return node.get("kwargs")
    return node.get("data") if node.has("type") and node.get("data").has("additional_kwargs") else node


def _unwrap(node: Node) -> tuple[str, Node] | None:
    match node.value:
        case [
            "human" | "user" | "ai" | "assistant" | "system" | "developer" as role,
            str() | list() as content,
        ]:
            return role, node.derived({"content": content})
    if (fields := _fields(node)) is node:
        return None
    path = list(node.get("id")) if node.has("lc") else [node.get("type")]  # LangChain.js names only the class
    return fields.get("role", "type").text or (path[-1].text if path else ""), fields


def _document(node: Node) -> Node | None:
    return None if (fields := _fields(node)) is node else fields


def _stream(chunks: Sequence[Node]) -> JsonValue:
    names = ((_unwrap(chunk) or (chunk.get("type").text, chunk))[0] for chunk in chunks)
    if len(chunks) < 2 or not all(name == "AIMessageChunk" for name in names):
        return None
    fields = list(map(_fields, chunks))
    content = add_up(one.get("content").value for one in fields)
    return {
        "role": "assistant",
        "content": run_on(part for part in content if part) if isinstance(content, list) else content,
        "tool_calls": add_up(one.get("tool_call_chunks").value for one in fields),
        "response_metadata": add_up(one.get("response_metadata").value for one in fields),
    }


def _choices(reader: Reader, response: Node) -> list[Choice] | None:
    if generations := [one for batch in response.get("generations") for one in batch]:
        return reader.alternatives(generations, lambda one: _generation(reader, _fields(one)))
    is_state = not response.has("role", *keys.RESPONSE_KEYS)  # of a graph
    state = reader.history(response.get("messages")) if is_state else []
    return [state] if state else None


def _generation(reader: Reader, generation: Node) -> Choice:
    return [message for choice in reader.choices(generation.get("message", "text")) for message in choice]


def _calls(_: Reader, message: Message, holder: Node) -> None:
    if not message.calls:
        add_listed_calls(message, holder.get("additional_kwargs").get("tool_calls", "function_call"))
    for step in map(_fields, holder.get("intermediate_steps").parsed()):
        pair = list(step)
        action, observation = pair if len(pair) == 2 else (step.get("action"), step.get("observation"))
        # A parsing error quotes the model, and the steps of a chain over documents are its drafts.
        if _fields(action).get("tool").text == "_Exception" or (step.text and holder.has("input_documents")):
            continue
        if isinstance(action.value, dict):
            message.add_call(read_call(_fields(action)), observation)
        elif action:  # logged as its repr
            message.results.append(Result(observation))
        else:
            message.given.unread.append("unknown_part")


def _beside(reader: Reader, message: Message, node: Node) -> None:
    extra = node.get("additional_kwargs")
    reader.add_content(message, extra.get("tool_outputs"))
    if message.role == "tool" and (call_id := extra.get("tool_call_id").name):
        message.results = [replace(result, call_id=result.call_id or call_id) for result in message.results]
    if message.role == "bot":
        message.add_spoken(extra.get("audio").get("transcript").text or extra.get("refusal").text)


def _providers_part(reader: Reader, message: Message, part: Node) -> None:
    reader.add_content(message, part.get("value"))


DIALECT = Dialect(
    layout=_layout,
    document_keys=("input_documents",),
    stream=_stream,
    choices=_choices,
    unwrap=_unwrap,
    calls=_calls,
    beside=_beside,
    document=_document,
    parts={"nonstandard": Rule("unknown", _providers_part), "(server)?toolcallchunk": Rule("call")},
)
