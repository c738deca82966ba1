"""Tool calls and their results, and which result answers which call."""

from collections import defaultdict
from dataclasses import replace

from claimwatch.events.binary import without_binary
from claimwatch.events.event import Passage, ToolCall
from claimwatch.events.message import Message, Result
from claimwatch.events.node import Node, fold
from claimwatch.events.passages import Given, is_blank, is_private, is_reference, opened_parts

OUTPUT_KEYS = ("output", "outputs", "result", "results")

_CALL_ID_KEYS = ("call_id", "tool_call_id", "tool_use_id", "tool_id", "id")
_NAME_KEYS = ("name", "tool_name", "tool")
_ARGUMENT_KEYS = (
    *("arguments", "args", "input_parameters", "input", "parameters"),
    *("tool_input", "tool_kwargs", "queries", "action", "operation"),
)
_MCP_RESULT_KEYS = frozenset(("content", "structuredcontent", "iserror", "meta", "resulttype"))


def read_call(node: Node, arguments: Node | None = None) -> ToolCall:
    inner = node.get("function", "custom", "server_tool_call")
    call = inner if isinstance(inner.value, dict) else node
    arguments = call.get(*_ARGUMENT_KEYS).parsed() if arguments is None else arguments
    # A provider's own tool is named by its type, as in `file_search_call`.
    by_type = node.get("type").text.removesuffix("_call").removeprefix("tool-")
    name = call.get(*_NAME_KEYS).name or node.get("name").name or by_type or "tool"
    call_id = node.get(*_CALL_ID_KEYS).name
    return ToolCall(name, without_binary(arguments.value), arguments.pointer, arguments.is_derived, call_id)


def read_result(part: Node) -> Result:
    content = part.get("response", *OUTPUT_KEYS, "content", "server_tool_call_response")
    failed = has_failed(part) or part.get("status").text == "failed"
    call_id, name = part.get(*_CALL_ID_KEYS).name, part.get(*_NAME_KEYS).name
    return Result(
        content,
        call_id,
        name,
        failed=failed,
        private=is_private(part.derived({"private": part.get("private").value})),
    )


def has_failed(holder: Node) -> bool:
    return holder.get("is_error").value is True or holder.get("status").text == "error"


class Calls:
    """The calls of a conversation so far.

    A result answers the call with its id, else the first that waits with its name, else the first that waits.
    """

    def __init__(self) -> None:
        self._by_id: dict[str, ToolCall] = {}
        # By name, and all under None. Each list is a stack, with the next to be answered on top.
        self._waiting: dict[str | None, list[ToolCall]] = defaultdict(list)
        self._round: list[ToolCall] = []
        self._answered: set[int] = set()

    def made(self, call: ToolCall) -> None:
        self._round.append(call)
        if call.id:
            self._by_id[call.id] = call

    def end_round(self) -> None:
        """Calls that are still waiting give way to later ones."""
        for call in reversed(self._round):
            self._waiting[call.name].append(call)
            self._waiting[None].append(call)
        self._round.clear()

    def answer(self, result: Result) -> Given:
        """The result as evidence. An empty one is a passage too: "nothing found" and "done" rest on it."""
        self.end_round()
        call = result.call or self._by_id.get(result.call_id or "") or self._next_waiting(result)
        if call:
            self._answered.add(id(call))
        elif result.name:
            call = ToolCall(result.name, None, result.content.pointer)
        name = result.call_id or result.name
        given = Given()
        for content in _unwrap_mcp(opened_parts(result.content)):
            given.add(content, name)
            given.unread += ["unknown_part"] if any(map(is_reference, content)) else []
        passages = given.passages or [Passage(result.content.value, name)]
        status = {"status": "error"} if result.failed or result.content.get("is_error").value is True else {}
        given.passages = [
            replace(
                passage,
                origin="tool",
                call=call,
                private=passage.private or result.private,
                metadata={**passage.metadata, **status},
            )
            for passage in passages
            if not (given.unread and is_blank(passage.content))  # a picture is not "nothing found"
        ]
        return given

    def _next_waiting(self, result: Result) -> ToolCall | None:
        waiting = self._waiting[result.name]
        while waiting and id(waiting[-1]) in self._answered:
            waiting.pop()
        # Two different ids: the result is of a call that the history no longer holds.
        return waiting[-1] if waiting and not (result.call_id and waiting[-1].id) else None


def _unwrap_mcp(result: Node) -> list[Node]:
    is_mcp = isinstance(result.value, dict) and _MCP_RESULT_KEYS.issuperset(map(fold, result.value))
    if is_mcp and isinstance(result.get("content").value, list):
        return [result.get("content"), result.get("structured_content")]
    return [result]


def add_listed_calls(message: Message, listed: Node) -> None:
    """Add calls that are not in the content already, with the results that some frameworks keep with them."""
    in_content = {call.id for call in message.calls if call.id}
    for call in listed.parsed():
        if isinstance(call.value, dict) and call.get("id", "tool_call_id").name not in in_content:
            output = call.get(*OUTPUT_KEYS) if call.has(*OUTPUT_KEYS) else None
            message.add_call(read_call(call), output)
