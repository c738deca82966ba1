"""Sorts a conversation into the reply, the evidence and what the user said."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from claimwatch.events.event import Passage, ToolCall
from claimwatch.events.messages import Message


@dataclass(slots=True)
class Conversation:
    response: str | None = None
    """None when the bot has not spoken since the user did."""
    user_turns: list[str] = field(default_factory=list)
    evidence: list[Passage] = field(default_factory=list)
    tool_calls: list[ToolCall] = field(default_factory=list)
    background: list[JsonValue] = field(default_factory=list)


def sort_messages(messages: Sequence[Message]) -> Conversation:
    """System and tool messages are evidence. The reply is the bot's last text since the user last spoke."""
    # Some APIs return a tool's result in a user message: that is not the user speaking.
    spoken = [i for i, one in enumerate(messages) if one.role == "user" and (one.texts or not one.evidence)]
    latest_turn = spoken[-1] if spoken else -1
    conversation = Conversation()
    for index, message in enumerate(messages):
        if message.role in ("system", "tool") and message.text.strip():
            conversation.evidence.append(Passage(message.text))
        conversation.evidence += message.evidence
        if message.role == "user" and message.text.strip():
            conversation.user_turns.append(message.text)
        elif message.role == "bot" and index < latest_turn:
            conversation.background += [message.text, *(call.arguments for call in message.calls)]
        elif message.role == "bot":
            conversation.response = message.text if message.texts else conversation.response or ""
            conversation.tool_calls += message.calls
    return conversation
