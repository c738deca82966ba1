"""OpenAI's Chat Completions, and what Azure, Perplexity and open models' servers add to them."""

from collections.abc import Sequence

from pydantic import JsonValue

from claimwatch.events.dialect import Dialect, Layout
from claimwatch.events.endings import Mark
from claimwatch.events.message import Choice, Exchange, Message
from claimwatch.events.node import Node
from claimwatch.events.passages import is_blank
from claimwatch.events.reader import Reader
from claimwatch.events.streams import add_up_message
from claimwatch.events.tools import add_listed_calls

_OPENING: JsonValue = {"role": "assistant", "content": ""}


def _layout(_: Reader, layout: Layout) -> None:
    layout.suggest(layout.outputs.get("choices").parsed())


def _surroundings(_: Reader, layout: Layout, response: Node, exchange: Exchange) -> None:
    completion = layout.outputs if layout.outputs.has("choices") else response
    has_searched = layout.request.get("web_search_options") or any(
        cited.text.startswith("http") for cited in completion.get("citations")
    )
    is_cited = any(message.given.passages for choice in exchange.choices for message in choice)
    if has_searched or (not is_blank(layout.request.get("data_sources").value) and not is_cited):
        exchange.given.unread.append("provider_context")


def _stream(chunks: Sequence[Node]) -> JsonValue:
    pieces = [choice for chunk in chunks for choice in chunk.get("choices")]
    if not any(
        piece.has("delta") or (piece.has("text") and piece.has("index", "finish_reason")) for piece in pieces
    ):
        return None
    by_choice: dict[str, list[JsonValue]] = {}
    for piece in pieces:
        delta = piece.get("delta").value if piece.has("delta") else {"content": piece.get("text").value}
        by_choice.setdefault((piece.get("index").name or "0").zfill(3), []).append(delta)
    return {
        "id": next(filter(None, (chunk.get("id").name for chunk in chunks)), None),
        "citations": chunks[-1].get("citations").value,
        "choices": [
            {"message": add_up_message([_OPENING, *by_choice[index]])} for index in sorted(by_choice)
        ],
    }


def _marks(chunk: Node) -> Mark | None:
    return "closes" if any(choice.get("finish_reason").text for choice in chunk.get("choices")) else None


def _choices(reader: Reader, response: Node) -> list[Choice] | None:
    return reader.alternatives(response.get("choices")) if response.get("choices") else None


def _calls(_: Reader, message: Message, holder: Node) -> None:
    add_listed_calls(message, holder.get("tool_calls", "function_call"))


def _beside(_: Reader, message: Message, node: Node) -> None:
    if node.get("channel").text == "analysis":  # the reasoning of gpt-oss
        message.texts.clear()
    if (audio := node.get("audio")) and not message.text.strip():
        if (transcript := audio.get("transcript")).text.strip():
            message.texts, message.location = [transcript.text], transcript.pointer
        else:
            message.mark_unread()
    elif message.role == "bot":
        message.add_spoken(audio.get("transcript").text)
    message.given.add(node.derived(list(map(_azure_document, _azure_documents(node.get("context"))))))
    if any(annotation.has("url_citation") for annotation in node.get("annotations")):
        message.given.unread.append("provider_context")


def _azure_documents(context: Node) -> list[Node]:
    """Earlier versions of the API put the citations into a tool's message."""
    holders = (context, *(message.get("content").parsed() for message in context.get("messages")))
    cited = [citation for holder in holders for citation in holder.get("citations")]
    retrieved = (one for one in context.get("all_retrieved_documents") if not one.get("filter_reason"))
    kept = ("content", "title", "url", "filepath")
    return cited or [one.derived({key: one.get(key).value for key in kept}) for one in retrieved]


def _azure_document(citation: Node) -> JsonValue:
    if not isinstance(citation.value, dict):
        return citation.value
    return {"filename" if key == "filepath" else key: value for key, value in citation.value.items()}


DIALECT = Dialect(
    layout=_layout,
    surroundings=_surroundings,
    stream=_stream,
    marks=_marks,
    choices=_choices,
    calls=_calls,
    beside=_beside,
)
