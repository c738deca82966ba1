"""Cuts an event's evidence into snippets, in the order in which the model reads them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby

from claimwatch.check.evidence.lines import Line, key_words, put_into_words, say_fields
from claimwatch.check.evidence.prose import prose_lines
from claimwatch.check.evidence.snippets import SNIPPET_TOKENS, CountTokens, Snippet, cut_to_fit
from claimwatch.core.deadline import check_deadline
from claimwatch.events.event import Event, Passage, ToolCall
from claimwatch.text.spacing import TOKENIZER_SPACE

_USER = "User:"
_PASTED = "Pasted:"
_QUESTION_TOKENS = 64
_SYSTEM = "System:"
_BRIEF_CHARS = 160
_LISTED_CALLS = 8
_NAME_CHARS = 60
_CITATION = re.compile(r"\[\^?\d{1,3}[],–-]")
_DOCUMENTS = "context|document|source|passage|excerpt|article|search.result"
_TEMPLATE = re.compile(
    rf"""(?imx) </\w+> | ^[\ \t\#*]* (?:
      ``` | "{{3}} | \[\d{{1,3}}\]
    | (?:-{{3}}|={{3}}) (?=[\s\S]*? (?:\w[.?](?!\S) | ^[-=]{{3}}))  # a rule, but not above a signature
    | (?!my\b|our\b) (?:\w+\ )? (?:{_DOCUMENTS})s? (?:\ \d+)? [\ *]* (?::|$) \s*\S
    | (?:\w+\ ){{0,3}} (?:{_DOCUMENTS}|result|reference)s? (?:\ \d+)? [\ *]*:[\ *]*$ \s*\S
    )"""
)
"""How a template sets documents apart: a tag, a fence, a numbered source, a rule, or a title and a body."""
_LONGEST_TYPED = 1500
_OWN_NUMBER = re.compile(r"\W{0,2}(?:[A-Za-z]{3,9} )?\d{1,3}[]:.)]")

_Numbered = tuple[int, Passage]
_States = dict[tuple[tuple[str, ...], tuple[str, str]], set[str]]
"""For each kind and identity of record, its newest wording."""


def cut_evidence(event: Event, count: CountTokens) -> list[Snippet]:
    """Documents and system messages; each call with its result, newest first; then the user's words."""
    cutter = _Cutter(count)
    _add_documents(cutter, event)
    _add_calls(cutter, event)
    _add_user_turns(cutter, event)
    return cutter.snippets


def has_evidence(event: Event) -> bool:
    """Whether there is anything to check a reply against, beyond what the user typed."""
    return bool(event.context) or any(map(_holds_documents, _user_turns(event)))


def _user_turns(event: Event) -> Iterator[str]:
    return filter(str.strip, [*event.earlier_user_turns, event.question or ""])


def _holds_documents(turn: str) -> bool:
    return len(turn) > _LONGEST_TYPED or bool(_TEMPLATE.search(turn))


@dataclass(slots=True)
class _Cutter:
    count: CountTokens
    snippets: list[Snippet] = field(default_factory=list)

    def add(self, lines: Sequence[Line], like: Snippet) -> None:
        starts: dict[Line | None, int] = {}
        for whole in lines:
            starts[whole] = len(self.snippets)
            for line in prose_lines(whole) if whole.is_prose else [whole]:
                check_deadline()
                starts[line] = len(self.snippets)
                text = TOKENIZER_SPACE.sub(r"\1", " ".join(line.text.split()))
                lead = starts.get(line.parent)
                lead = lead if lead is not None and lead < len(self.snippets) else like.lead
                self.snippets += [
                    replace(like, text=text[start:end].strip(), tokens=tokens, lead=lead, record=line.record)
                    for (start, end), tokens in cut_to_fit(text, SNIPPET_TOKENS, self.count)
                ]

    def frame(self, start: int, end: int) -> None:
        self.snippets[start:end] = [replace(snippet, is_frame=True) for snippet in self.snippets[start:end]]


def _add_documents(cutter: _Cutter, event: Event) -> None:
    is_cited = any(map(_CITATION.search, event.texts))
    cited_as = 0
    for number, passage in enumerate(event.context):
        if passage.origin == "tool":
            continue
        label = _SYSTEM if passage.origin == "system" else ""
        cited_as += not label
        if is_cited and not label and not _OWN_NUMBER.match(str(passage.content)):
            label = f"[{cited_as}]"
        about = list(put_into_words(dict(passage.metadata)))
        lines = [*about, *put_into_words(passage.content, parent=about[0] if about else None)]
        cutter.add(lines, Snippet("", 0, number, passage.id, origin=passage.origin, label=label))


def _add_calls(cutter: _Cutter, event: Event) -> None:
    results = [(number, passage) for number, passage in enumerate(event.context) if passage.origin == "tool"]
    if results or event.tool_calls or any(passage.origin == "system" for passage in event.context):
        listed = Line(_list_of_calls(results, event.tool_calls))
        cutter.add([listed], Snippet("", 0, None, origin="tool", is_frame=True))
    calls = [list(own) for _, own in groupby(results, key=lambda result: id(result[1].call or result[1]))]
    states: _States = {}
    for age, own in enumerate(reversed(calls)):
        first = len(cutter.snippets)
        _add_call(cutter, own, states)
        if not age:
            cutter.frame(first, first + 1)


def _add_call(cutter: _Cutter, items: Sequence[_Numbered], states: _States) -> None:
    """A head that names the call, and under it each item of the result."""
    call = items[0][1].call
    lines = [_result_lines(passage) for _, passage in items]
    arguments = say_fields(call.arguments) if call and call.arguments else ""
    is_brief = len(arguments) <= _BRIEF_CHARS
    title = f"Tool {_name(call)}" if call else "Tool"
    title += f" ({arguments})" if arguments and is_brief else ""
    is_outdated = len(items) == 1 and _is_outdated(lines[0], states)
    title += " returned, before a later change:" if is_outdated else " returned:"
    head = Line(f"{title} {len(items)} in all." if len(items) > 1 else title)
    # A short outcome stays with its call, so that the arguments are never read without it.
    if len(items) == 1 and len(lines[0]) < 2 and all(len(line.text) <= _BRIEF_CHARS for line in lines[0]):
        outcome = lines[0].pop() if lines[0] else Line("nothing.")
        head = Line(f"{title} {outcome.text}", record=outcome.record)
    if call and not is_brief:
        lines[-1] += put_into_words(call.arguments, ("asked for",))

    lead = len(cutter.snippets)
    places = [Snippet("", 0, number, passage.id, origin="tool") for number, passage in items]
    cutter.add([head], places[0])
    for own, place in zip(lines, places, strict=True):
        cutter.add(own, replace(place, lead=lead))


def _result_lines(passage: Passage) -> list[Line]:
    content = {**passage.metadata, "text": passage.content} if passage.metadata else passage.content
    return [line for line in put_into_words(content) if line.text not in ("[]", "{}", "null")]


def _add_user_turns(cutter: _Cutter, event: Event) -> None:
    for turn in _user_turns(event):
        first = len(cutter.snippets)
        if _holds_documents(turn):
            cutter.add(list(put_into_words(turn)), Snippet("", 0, None, label=_PASTED))
        else:
            cutter.add([Line(turn, is_prose=True)], Snippet("", 0, None, origin="user", label=_USER))
    if (event.question or "").strip():
        sizes = accumulate(snippet.tokens for snippet in reversed(cutter.snippets[first:]))
        last_words = max(1, sum(size <= _QUESTION_TOKENS for size in sizes))
        cutter.frame(len(cutter.snippets) - last_words, len(cutter.snippets))


def _list_of_calls(results: Sequence[_Numbered], latest: Sequence[ToolCall]) -> str:
    """Only a whole list can show that an action was never taken."""
    answered = [passage.call for _, passage in reversed(results)]
    names = list(dict.fromkeys(map(_name, filter(None, [*reversed(latest), *answered]))))
    if not names:
        return "Tools were called." if results else "No tool was called."
    return f"Tools called: {', '.join(names[:_LISTED_CALLS])}{' and more' * (len(names) > _LISTED_CALLS)}."


def _is_outdated(lines: Sequence[Line], states: _States) -> bool:
    """Whether the result is one record, which a later call, noted in `states`, gave with other values."""
    records = {line.record for line in lines if line.parent is None}
    record = records.pop() if len(records) == 1 else None
    if record is None or record.identity is None:
        return False
    state = {line.text for line in lines}
    return states.setdefault((record.kind, record.identity), state) != state


def _name(call: ToolCall) -> str:
    return key_words(call.name[:_NAME_CHARS])
