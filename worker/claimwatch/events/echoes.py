"""Takes out of a context the bot's own turns that the reply repeats, where it would vouch for itself."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

from pydantic import JsonValue

from claimwatch.events.event import Passage
from claimwatch.events.logs import CONTENT_KEYS, SPEAKER_KEYS, SURELY_A_BOT, named_role
from claimwatch.events.node import fold
from claimwatch.events.parts import leaves
from claimwatch.events.transcripts import Speaker, Speech, speaker_named, speeches

# "Model: X200" and "Agent: Ann Lee" are fields of a record, and an agent in a ticket may be a person.
_MAYBE_A_BOT = SURELY_A_BOT | {"agent", "model"}
_MAY_HAVE_SPEAKERS = re.compile(
    r"(?i)assistant|bot|gpt|\bai|agent|model|system|developer|user|human|customer"
)
_CLAUSE_END = re.compile(r"[.!?:;,\n]|\\n")
_END_OF_LINE = re.compile(r"[^\w\n]*+(?:\n|\Z)")
# It tells what a speaker said or did. "Customer service" and "the customer pays" tell of no conversation.
_REPORTS_A_SPEAKER = re.compile(
    r"""(?x)\b(?:[Tt]he\ (?i:user|customer|assistant|(?:chat)?bot|ai)|User|Customer|Assistant|Bot)
      (?: ['’]s\ (?:question|request|message|answer|reply|response)
        | (?:\ (?:then|also|first|later|has|is|\w+ly)\b)*+
          \ (?:\w+[^\We]ed|agreed|was|had|did|said|told|gave|wrote|sent|got|made|bought|thought|found|took
            | (?:ask|say|tell|want|[ei]nquire?|explain|answer|confirm|state?|report|mention|complain|offer)
              (?:s|ing) | replies | responds) )\b
    | \b(?:[Tt]he\ (?i:assistant|(?:chat)?bot|ai)|Assistant|Bot)[,:]"""
)
_SYSTEM_PROMPT = re.compile(
    r"""(?ix)["'](?:
      (?:system|developer)[_\ -]?(?:prompt|message|instructions?) \\*+["']\s*+:
    | (?:system|instructions) \\*+["']\s*+:\s*+\\*+["'] [^\s"']++\s++[^\s"']++\s
    | role \\*+["']\s*+:\s*+\\*+["'] (?:system|developer)\b
    )"""
)


def without_echoes(passages: list[Passage], texts: Sequence[str], question: str | None) -> list[Passage]:
    """`texts` is all that the bot said. A passage that holds a system prompt becomes private."""
    return list(map(_Echoes(passages, texts, question).passage, passages))


def _clauses(text: str) -> set[tuple[str, ...]]:
    clauses = (tuple(re.findall(r"\w+", clause)) for clause in _CLAUSE_END.split(text.lower()))
    return {words for words in clauses if len(words) > 2}


class _Echoes:
    def __init__(self, passages: list[Passage], texts: Sequence[str], question: str | None) -> None:
        self._passages, self._texts, self._question = passages, texts, question
        self._reply = texts[-1].strip() if texts else ""
        self._speeches = cache(lambda text: list(speeches(text)) if _MAY_HAVE_SPEAKERS.search(text) else [])

    def passage(self, passage: Passage) -> Passage:
        content = passage.content
        has_prompt = _SYSTEM_PROMPT.search(content if isinstance(content, str) else json.dumps(content))
        private = passage.private or bool(has_prompt) or (self._has("system", content) and self._is_dialogue)
        return replace(passage, content=self._value(content) if self._reply else content, private=private)

    def _has(self, role: str, value: JsonValue) -> bool:
        said = (one for leaf in leaves(value) if isinstance(leaf, str) for one in self._speeches(leaf))
        return any(named_role(one.speaker.name) == role for one in said)

    @cached_property
    def _is_dialogue(self) -> bool:
        return self._has("user", [passage.content for passage in self._passages])

    @cached_property
    def _said(self) -> set[tuple[str, ...]]:
        """A reply that reports a speaker sums the transcript up, and may quote it."""
        text = "\n".join(self._texts)
        return set() if _REPORTS_A_SPEAKER.search(text) else _clauses(text)

    def _repeats(self, speaker: Speaker, words: str) -> bool:
        return speaker.name in SURELY_A_BOT and not self._said.isdisjoint(_clauses(words))

    def _may_have_replied(self, speaker: Speaker) -> bool:
        if speaker.name in SURELY_A_BOT and speaker.is_plain:
            return True
        is_sentence = self._reply[-1] in ".!?" or self._reply.count(" ") > 3
        return speaker.name in _MAYBE_A_BOT and is_sentence and (speaker.is_plain or self._is_dialogue)

    def _value(self, value: JsonValue, speaker: Speaker | None = None) -> JsonValue:
        match value:
            case [str(asked), str(said)] if said.strip() == self._reply and self._is_the_question(asked):
                return [asked]
            case list():
                return [self._value(item, speaker) for item in value]
            case dict():
                names = (name for key, name in value.items() if fold(key) in SPEAKER_KEYS)
                speaker = next((speaker_named(name) for name in names if isinstance(name, str)), speaker)
                return {key: self._field(key, item, speaker) for key, item in value.items()}
            case str():
                is_reply = speaker and value.strip() == self._reply and self._may_have_replied(speaker)
                return "" if is_reply or (speaker and self._repeats(speaker, value)) else self._text(value)
        return value

    def _field(self, key: str, value: JsonValue, speaker: Speaker | None) -> JsonValue:
        if not isinstance(value, str):
            return self._value(value, speaker if key in CONTENT_KEYS else None)
        return self._value(value, Speaker(key.lower()) if key.lower() in _MAYBE_A_BOT else speaker)

    def _is_the_question(self, asked: str) -> bool:
        """A pair with another question than the event's is an entry of an FAQ."""
        return asked.endswith("?") if self._question is None else asked.strip() == self._question.strip()

    def _text(self, text: str) -> str:
        kept, done = [], 0
        for speech in self._speeches(text):
            if speech.label >= done and (end := self._end_of_echo(text, speech)):
                kept.append(text[done : speech.label])
                done = end
        return "".join([*kept, text[done:]]).strip() if kept else text

    def _end_of_echo(self, text: str, speech: Speech) -> int | None:
        end = speech.start + len(self._reply)
        is_whole = text.startswith(self._reply, speech.start) and (
            end == speech.end or _END_OF_LINE.match(text, end)
        )
        if is_whole and self._may_have_replied(speech.speaker):
            return end
        is_repeated = self._repeats(speech.speaker, text[speech.start : speech.end])
        return speech.end if is_repeated and self._is_dialogue else None
