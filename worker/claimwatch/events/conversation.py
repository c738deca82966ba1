"""Sorts a conversation into the reply, the evidence and what the user said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from claimwatch.events.event import BotText, Passage, ToolCall, Turn
from claimwatch.events.message import Message
from claimwatch.events.passages import Given
from claimwatch.events.tools import Calls


@dataclass(slots=True)
class Conversation:
    texts: list[BotText] = field(default_factory=list)
    """What the bot said since the user spoke."""
    unread_reply: bool = False
    user_turns: list[str] = field(default_factory=list)
    given: Given = field(default_factory=Given)
    tool_calls: list[ToolCall] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)

    @property
    def question(self) -> str | None:
        return self.user_turns[-1] if self.user_turns else None

    def add_user_turn(self, text: str, *, aside: bool) -> None:
        """Text beside a tool's result is often a program's, so it does not become the question."""
        self.user_turns.insert(-1 if aside else len(self.user_turns), text)


def sort_messages(messages: Sequence[Message]) -> Conversation:
    """System and tool messages are evidence. The reply is all that the bot said since the user last spoke."""
    latest_turn = max((index for index, one in enumerate(messages) if one.is_user_speaking), default=-1)
    conversation, calls = Conversation(), Calls()
    given, has_results = conversation.given, False
    for index, message in enumerate(messages):
        if message.is_user_speaking:
            calls.end_round()
        evidence = _evidence(message, calls)
        given.extend(evidence)
        has_results |= any(one.origin == "tool" for one in evidence.passages)
        text = message.text
        if message.role == "user" and text.strip():
            conversation.add_user_turn(text := given.words(text), aside=not message.is_user_speaking)
        elif message.role == "bot" and index < latest_turn:
            given.background += [text, *(call.arguments for call in message.calls)]
        elif message.role == "bot" and not message.judged:
            conversation.unread_reply |= message.unread
            conversation.texts += [BotText(text, message.location)] if message.texts else []
            conversation.tool_calls += message.calls
            given.unread += ["provider_context"] if message.cites and not has_results else []
        location = message.location if index > latest_turn and not message.judged else None
        conversation.turns += _turns(message, text if message.text.strip() else None, location, evidence)
    return conversation


def evidence_turns(passages: Sequence[Passage]) -> Iterator[Turn]:
    """A turn for each system prompt, and for each call's result."""
    for (origin, _), group in groupby(passages, key=lambda one: (one.origin, id(one.call))):
        if origin != "document":
            yield Turn(origin, passages=tuple(group))


def _evidence(message: Message, calls: Calls) -> Given:
    given = Given()
    for call in message.calls:
        calls.made(call)
    for result in message.results:
        given.extend(calls.answer(result))
    start = len(given.passages)
    if message.role in ("system", "tool") and message.text.strip():
        given.passages.append(Passage(given.whole_text(message.text), origin=message.role))
    given.extend(message.given)
    if message.role == "system":
        given.passages[start:] = [
            replace(one, origin="system", private=True) for one in given.passages[start:]
        ]
    return given


def _turns(message: Message, text: str | None, location: str | None, evidence: Given) -> list[Turn]:
    """Where one message holds calls, their results and text, the text came last."""
    results = list(evidence_turns(evidence.passages))
    if message.is_user_speaking or (message.role == "user" and text):
        return [*results, Turn("user", text, aside=not message.is_user_speaking)]
    if message.role != "bot":
        return results
    said = Turn("assistant", text, tuple(message.calls), location=location, judged=message.judged)
    return [replace(said, text=None, location=None), *results, replace(said, calls=())] if results else [said]
