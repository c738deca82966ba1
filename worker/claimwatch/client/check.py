"""One call of `check`, from its arguments to its decision. Both clients and both transports share it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Any, Self, TypedDict, Unpack

from pydantic_core import to_jsonable_python

from claimwatch.client.decision import Decision, HeldReply
from claimwatch.client.transport import Failure, Request, Transport
from claimwatch.core.errors import EventError, UsageError
from claimwatch.events import from_mapping
from claimwatch.events.binary import PLACEHOLDER, without_binary
from claimwatch.events.values import to_plain
from claimwatch.settings.client import ClientSettings
from claimwatch.settings.input import InputSettings

_ROOMY = InputSettings.model_construct(max_event_bytes=64 << 20, max_response_chars=64 << 20, max_depth=200)
"""High, so that the worker's own limits decide what is refused."""


class Arguments(TypedDict, total=False):
    """What `check` takes. It needs `context` or `messages`."""

    context: Any
    """What the bot was given. `None` is a context: an empty one."""
    messages: Sequence[Any] | None
    """The conversation, as dicts or an SDK's objects."""
    response: Any
    """The reply, as text or an SDK's message. Default: the bot's last text in `messages`."""
    question: str | None
    id: str | None
    labels: Mapping[str, str] | None
    timeout: float | None
    """Seconds for the whole call. Default: the setting `verdict_timeout`."""
    key: str | bytes | None
    """For the Kafka record, as are `headers`. HTTP sends neither."""
    headers: Mapping[str, bytes] | None


@dataclass(frozen=True, slots=True)
class Check:
    """Once it is made, none of the caller's objects is read again, so any thread may decide it."""

    reply: HeldReply
    request: Request | Failure

    @classmethod
    def of(cls, settings: ClientSettings, /, **given: Unpack[Arguments]) -> Self:
        for name in sorted(given.keys() - Arguments.__optional_keys__):
            raise TypeError(f"check() got an unexpected keyword argument {name!r}")
        if given.get("messages") is None and "context" not in given:
            raise UsageError("there is nothing to check the reply against; pass context or messages")
        timeout, key, response = given.get("timeout"), given.get("key"), given.get("response")
        deadline = monotonic() + (settings.verdict_timeout if timeout is None else timeout)
        labels = dict(given.get("labels") or {})
        reply = HeldReply(
            response if isinstance(response, str) else "", labels, settings, given.get("question")
        )
        try:
            event = _event(given, labels)
            if not isinstance(response, str):
                reply = replace(reply, response=from_mapping(event, _ROOMY).response)
            headers = list((given.get("headers") or {}).items())
            key = key.encode() if isinstance(key, str) else key
            return cls(reply, Request(_encode(event), deadline, key, headers))
        except EventError as error:
            return cls(reply, Failure(error.reason, str(error)))

    async def decide(self, transport: Transport) -> Decision:
        answer = await transport.ask(self.request) if isinstance(self.request, Request) else self.request
        if isinstance(answer, Failure):
            return self.reply.decide_without_verdict(answer)
        return self.reply.decide(answer)


def _event(given: Arguments, labels: Mapping[str, str]) -> dict[str, Any]:
    """An SDK's messages are read as `Checker` reads them, which is not always as they dump themselves."""
    messages, response = to_plain(given.get("messages"), _ROOMY), given.get("response")
    optional = {"messages": messages, "question": given.get("question"), "id": given.get("id")}
    event: dict[str, Any] = {name: value for name, value in (optional | {"labels": labels}).items() if value}
    if "context" in given:
        event["context"] = given["context"]
    if response is not None:
        event["response"] = response if isinstance(response, str) else to_plain(response, _ROOMY)
    return event


def _encode(event: Mapping[str, Any]) -> bytes:
    """The event as JSON. Objects that pydantic does not know, such as NumPy's, are read as `Checker` does."""
    simplify = partial(to_jsonable_python, fallback=partial(to_plain, settings=_ROOMY))
    try:
        plain = json.loads(json.dumps(event, default=simplify))
        # The worker reads no picture, and one photo is over a Kafka topic's default limit.
        for name in plain.keys() & {"context", "messages"}:
            plain[name] = without_binary(plain[name], PLACEHOLDER)
        # A lone surrogate has no UTF-8, but its escape is valid JSON.
        return json.dumps(plain, ensure_ascii=False).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError):
        raise EventError(
            "wrong_type", "the event is not fit for JSON; look for cycles and odd keys"
        ) from None
