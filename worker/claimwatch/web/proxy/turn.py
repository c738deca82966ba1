"""A request and a reply to it become an `Event`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from claimwatch.core.errors import EventError
from claimwatch.events import Event, from_mapping
from claimwatch.settings.input import InputSettings
from claimwatch.web.proxy.completion import Json

_GIVEN_TO_THE_BOT = ("messages", "tools", "functions", "documents")


@dataclass(frozen=True, slots=True)
class Turn:
    """A request, decoded once for all the checks of its reply."""

    history: Event
    """With an empty reply. With a `fault`, it has only its id, labels and time."""
    settings: InputSettings
    size: int
    fault: EventError | None = None
    choices: object = None
    """The request's `n`."""

    def event(self, message: Json, fields: Json) -> Event:
        """`message` as this turn's reply, or an `EventError`. `fields` stood beside the choices."""
        if self.fault:
            raise self.fault
        choice = {"message": {**message, "role": "assistant", "content": _all_said(message)}}
        response = {"choices": [choice], "citations": fields.get("citations")}
        reply = from_mapping({"id": self.history.id, "context": [], "response": response}, self.settings)
        is_only_heard = "audio" in message and not message["audio"].get("transcript")
        return replace(
            self.history,
            response=reply.response,
            tool_calls=reply.tool_calls,
            context=(*self.history.context, *reply.context),
            turns=(*self.history.turns, *reply.turns),
            notes=(*self.history.notes, *reply.notes),
            unread_reply=reply.unread_reply or is_only_heard,
            unread_evidence=tuple(dict.fromkeys((*self.history.unread_evidence, *reply.unread_evidence))),
        )


def read_turn(body: bytes, blank: Event, settings: InputSettings) -> Turn:
    """`blank` has the id and labels. A request that we cannot read is for the upstream to refuse."""
    # The paths are for the events of the other doors.
    settings = settings.model_copy(update={name: None for name, _ in settings if name.endswith("_path")})
    try:
        request = {**json.loads(body)}
    except (ValueError, TypeError, RecursionError):
        return Turn(
            blank, settings, len(body), EventError("invalid_json", "the request is not a JSON object")
        )
    turn = Turn(blank, settings, len(body), None, request.get("n"))
    given = {name: request[name] for name in _GIVEN_TO_THE_BOT if name in request}
    try:
        asked = from_mapping({**given, "id": blank.id, "labels": blank.labels, "response": ""}, settings)
    except EventError as fault:
        return replace(turn, fault=fault)
    return replace(turn, history=replace(_as_history(asked), event_time=blank.event_time))


def _as_history(asked: Event) -> Event:
    """What the bot said and called earlier in this turn was judged when it was made."""
    spoken = (place for place, step in enumerate(asked.turns) if step.role == "user" and not step.aside)
    spoke = max(spoken, default=-1)
    steps = tuple(
        replace(step, judged=True, location=None) if place > spoke and step.role == "assistant" else step
        for place, step in enumerate(asked.turns)
        if step.role != "assistant" or step.text or step.calls
    )
    return replace(asked, response="", earlier_texts=(), tool_calls=(), unread_reply=False, turns=steps)


def blank_event(name: str, labels: Mapping[str, str]) -> Event:
    return Event(name, "", labels=labels, event_time=datetime.now(UTC))


def _all_said(message: Json) -> object:
    """A refusal and the transcript of speech reach the customer too."""
    content = message.get("content") or ""
    others = [one for one in (message.get("refusal"), message.get("audio", {}).get("transcript")) if one]
    if isinstance(content, list):
        return [*content, *({"type": "text", "text": f"\n\n{text}"} for text in others)]
    return "\n\n".join(map(str, filter(None, [content, *others])))
