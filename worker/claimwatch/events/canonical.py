"""An `Event` as JSON that reads back as the same event, whatever shape and settings it came through."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Literal

from pydantic import BaseModel, JsonValue, NonNegativeInt, ValidationError

from claimwatch.core.errors import EventError
from claimwatch.core.verdict import Trace
from claimwatch.events.assembly import Heading, assemble
from claimwatch.events.conversation import Conversation, evidence_turns
from claimwatch.events.event import BotText, Event, Note, Passage, ToolCall, Turn, Unread
from claimwatch.events.node import Node
from claimwatch.events.passages import Given

_MARK, _VERSION = "claimwatch_event", 1


class _Call(BaseModel):
    id: str | None = None
    name: str
    arguments: JsonValue = None
    location: str
    encoded: bool = False


class _Passage(BaseModel):
    passage: int
    """Its number in the verdict's evidence."""
    id: str | None = None
    content: JsonValue
    metadata: dict[str, JsonValue] = {}
    private: bool = False


class _Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | None = None
    location: str | None = None
    tool_calls: list[_Call] = []
    judged: bool = False
    aside: bool = False
    name: str | None = None
    call: NonNegativeInt | _Call | None = None
    """Counts all messages' calls from 0, since ids may be absent or repeat. Or a call that none holds."""
    passages: list[_Passage] = []


class _Body(BaseModel):
    context: list[_Passage]
    messages: list[_Message]
    response: str
    background: list[JsonValue] = []
    unread_reply: bool = False
    unread_evidence: list[Unread] = []
    notes: list[Note] = []
    trace: Trace | None = None


def to_mapping(event: Event) -> dict[str, JsonValue]:
    """All that was checked, with the conversation in order. Only the event's Kafka position is left out."""
    numbered = dict(enumerate(event.context))
    messages = list(_messages(event, numbered))
    body = _Body(
        context=[_passage(number, passage) for number, passage in numbered.items()],
        messages=messages,
        response=event.response,
        background=list(event.background),
        unread_reply=event.unread_reply,
        unread_evidence=list(event.unread_evidence),
        notes=list(event.notes),
        trace=event.trace,
    )
    heading: dict[str, JsonValue] = {
        "id": event.id,
        "labels": dict(event.labels),
        "event_time": event.event_time.isoformat() if event.event_time else None,
        "triplets": [list(triplet) for triplet in event.triplets or ()],
    }
    given = {key: value for key, value in heading.items() if value}
    return {_MARK: _VERSION, **given, **body.model_dump(mode="json", exclude_defaults=True)}


def is_canonical(body: Node) -> bool:
    return body.has(_MARK)


def read(node: Node, heading: Heading) -> Event:
    if node.get(_MARK).value != _VERSION:
        raise EventError("unsupported_format", f"{_MARK} is not {_VERSION}; upgrade claimwatch to read it")
    try:
        body = _Body.model_validate(node.value)
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        raise _altered(f"{node.pointer}/{key}") from None
    event = assemble(_conversation(body), replace(heading, trace=body.trace), node.settings)
    return replace(event, notes=tuple(body.notes))


def _messages(event: Event, numbered: dict[int, Passage]) -> Iterator[_Message]:
    """Takes the passages that belong to a message out of `numbered`."""
    places: dict[int, list[int]] = {}
    for number, passage in reversed(numbered.items()):
        places.setdefault(id(passage), []).append(number)
    calls: dict[int, int] = {}
    count = 0
    for turn in _turns(event):
        calls |= {id(call): count + number for number, call in enumerate(turn.calls)}
        count += len(turn.calls)
        numbers = [places[id(one)].pop() for one in turn.passages if places.get(id(one))]
        call = turn.passages[0].call if turn.passages else None
        yield _Message(
            role=turn.role,
            content=turn.text,
            location=turn.location,
            tool_calls=[_Call(**asdict(one)) for one in turn.calls],
            judged=turn.judged,
            aside=turn.aside,
            name=call.name if call else None,
            call=None if call is None else calls[id(call)] if id(call) in calls else _Call(**asdict(call)),
            passages=[_passage(number, numbered.pop(number)) for number in numbers],
        )


def _turns(event: Event) -> list[Turn]:
    """An event that a program made or changed may have no turns, or evidence that is in none."""
    placed = {id(passage) for turn in event.turns for passage in turn.passages}
    others = list(evidence_turns([one for one in event.context if id(one) not in placed]))
    if event.turns:
        return [*others, *event.turns]
    asked = [*event.earlier_user_turns, *([] if event.question is None else [event.question])]
    return [
        *(turn for turn in others if turn.role == "system"),
        *(Turn("user", text) for text in asked),
        *(Turn("assistant", said.text, location=said.location) for said in event.earlier_texts),
        *([Turn("assistant", calls=event.tool_calls)] if event.tool_calls else []),
        *(turn for turn in others if turn.role == "tool"),
        *([Turn("assistant", event.response)] if event.response else []),
    ]


def _passage(number: int, passage: Passage) -> _Passage:
    about = dict(passage.metadata)
    return _Passage(
        passage=number, id=passage.id, content=passage.content, metadata=about, private=passage.private
    )


def _conversation(body: _Body) -> Conversation:
    conversation = Conversation(unread_reply=body.unread_reply)
    numbered = [
        (one.passage, Passage(one.content, one.id, "document", None, one.private, one.metadata))
        for one in body.context
    ]
    calls: list[ToolCall] = []
    for place, message in enumerate(body.messages):
        made = tuple(ToolCall(**dict(call)) for call in message.tool_calls)
        calls += made
        call = _answered(message.call, calls, f"/messages/{place}/call")
        origin: Literal["system", "tool"] = "system" if message.role == "system" else "tool"
        passages = [
            Passage(one.content, one.id, origin, call, one.private, one.metadata) for one in message.passages
        ]
        numbered += zip((one.passage for one in message.passages), passages, strict=True)
        turn = Turn(message.role, message.content, made, tuple(passages), message.location)
        conversation.turns.append(replace(turn, judged=message.judged, aside=message.aside))
        if message.role == "user" and message.content is not None:
            conversation.add_user_turn(message.content, aside=message.aside)
        if message.role == "user" and not message.aside:
            conversation.tool_calls.clear()
        conversation.tool_calls += () if message.judged else made
        if message.location is not None:
            conversation.texts.append(BotText(message.content or "", message.location))
    conversation.texts.append(BotText(body.response, "/response"))
    context = [passage for _, passage in sorted(numbered, key=lambda pair: pair[0])]
    conversation.given = Given(context, body.unread_evidence, body.background)
    return conversation


def _answered(call: int | _Call | None, calls: list[ToolCall], pointer: str) -> ToolCall | None:
    if not isinstance(call, int):
        return None if call is None else ToolCall(**dict(call))
    if call >= len(calls):
        raise _altered(pointer)
    return calls[call]


def _altered(pointer: str) -> EventError:
    return EventError(
        "wrong_type", f"{pointer} is not as --include-event writes it; restore it, or remove {_MARK}"
    )
