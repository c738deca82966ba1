"""Makes an `Event` of typed messages, whichever dialect they were read from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate

from claimwatch.core.errors import EventError
from claimwatch.core.verdict import Source, Trace
from claimwatch.events.binary import without_base64, without_binary
from claimwatch.events.conversation import Conversation, sort_messages
from claimwatch.events.echoes import without_echoes
from claimwatch.events.event import BotText, Event, Passage, Turn
from claimwatch.events.message import Choice, Exchange
from claimwatch.events.passages import Given, is_blank
from claimwatch.settings.input import InputSettings

# The most that any provider gives. Each choice costs a pass over the whole conversation.
MAX_CHOICES = 128


@dataclass(frozen=True, slots=True)
class Heading:
    """What an event holds besides its conversation."""

    id: str
    labels: Mapping[str, str] = field(default_factory=dict)
    event_time: datetime | None = None
    source: Source | None = None
    trace: Trace | None = None
    triplets: tuple[tuple[str, str, str], ...] | None = None


def choice_id(event_id: str, number: int) -> str:
    """The first choice, number 0, keeps the event's id."""
    return f"{event_id}-choice-{number}" if number else event_id


def first_event(exchange: Exchange, heading: Heading, settings: InputSettings) -> Event:
    """The event of the first choice, with a note if there are others."""
    first = exchange.choices[0] if exchange.choices else []
    event = assemble(_sorted(exchange, first, settings), heading, settings)
    return replace(event, notes=("other_choices_not_checked",)) if len(exchange.choices) > 1 else event


def to_events(exchange: Exchange, heading: Heading, settings: InputSettings) -> list[Event | EventError]:
    """One event for each choice, or why it cannot be checked. The sender's triplets are the first one's."""
    if len(exchange.choices) > MAX_CHOICES:
        raise EventError("too_large", f"the response has over {MAX_CHOICES} choices; send fewer in one event")
    events: list[Event | EventError] = []
    for number, choice in enumerate(exchange.choices or [[]]):
        own = replace(heading, id=choice_id(heading.id, number), triplets=None) if number else heading
        try:
            events.append(assemble(_sorted(exchange, choice, settings), own, settings))
        except EventError as error:
            events.append(error)
    return events


def assemble(conversation: Conversation, heading: Heading, settings: InputSettings) -> Event:
    given = conversation.given
    response = conversation.texts[-1].text if conversation.texts else ""
    if len(response) > (limit := settings.max_response_chars):
        raise EventError(
            "response_too_long", f"the reply is over {limit:,} characters; raise --max-response-chars"
        )
    # An event may hold its reply twice: as `response`, and at the end of its messages.
    earlier = [one for one in conversation.texts[:-1] if one.text.strip() not in ("", response.strip())]
    within_limit = _latest(earlier, limit - len(response))
    has_context = any(passage.call or not is_blank(passage.content) for passage in given.passages)
    return Event(
        id=heading.id,
        response=response,
        context=tuple(given.passages) if has_context else (),
        question=conversation.question,
        earlier_user_turns=tuple(conversation.user_turns[:-1]),
        tool_calls=tuple(conversation.tool_calls),
        triplets=heading.triplets,
        labels=heading.labels,
        event_time=heading.event_time,
        source=heading.source,
        trace=heading.trace,
        background=tuple(without_binary(value) for value in given.background if not is_blank(value)),
        earlier_texts=within_limit,
        unread_reply=conversation.unread_reply or len(within_limit) < len(earlier),
        unread_evidence=tuple(dict.fromkeys(given.unread)),
        turns=tuple(_shown(conversation.turns, response, frozenset(within_limit), has_context)),
    )


def _sorted(exchange: Exchange, choice: Choice, settings: InputSettings) -> Conversation:
    messages = [*exchange.messages, *choice]
    conversation, given = sort_messages(messages), Given()
    given.extend(exchange.given)
    given.passages = without_echoes(
        given.passages, [one.text for one in conversation.texts], conversation.question
    )
    given.extend(conversation.given)
    if sum(len(str(text)) for text in given.decoded) > settings.text_limit:
        files = set(map(id, given.decoded))
        given.passages = [one for one in given.passages if id(one.content) not in files]
        given.unread.append("file")
    _add_quotes(given, [quote for message in messages for quote in message.quotes])
    return replace(conversation, given=given)


def _add_quotes(given: Given, quotes: Sequence[Passage]) -> None:
    """Cited words are evidence where their source is not there to be read, as with a PDF or a web page."""
    sources = [one for one in given.passages if one.origin != "system"]
    if not quotes or (sources and not given.unread):
        return
    given.unread += [] if given.unread else ["provider_context"]
    private = any(one.private for one in sources)
    given.passages += {str(one.content): replace(one, private=private) for one in quotes}.values()


def _latest(texts: Sequence[BotText], characters: int) -> tuple[BotText, ...]:
    """As many of the last texts as fit in so many characters."""
    totals = accumulate(len(one.text) for one in reversed(texts))
    return tuple(texts[sum(total > characters for total in totals) :])


def _shown(
    turns: Sequence[Turn], response: str, earlier: frozenset[BotText], has_context: bool
) -> Iterator[Turn]:
    """The turns that hold something, with the reply once, and a location only on the earlier texts."""
    last = max(
        (index for index, turn in enumerate(turns) if turn.role == "assistant" and turn.text), default=0
    )
    for index, turn in enumerate(turns):
        is_earlier = turn.location is not None and BotText(turn.text or "", turn.location) in earlier
        if turn.role == "assistant" and not is_earlier:
            is_repeat = index < last and turn.location is not None and turn.text == response
            text = None if is_repeat else turn.text and without_base64(turn.text)
            turn = replace(turn, text=text, location=None)
        if turn.role == "user" or turn.text or turn.calls or (turn.passages and has_context):
            yield turn
