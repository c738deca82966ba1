"""Asks an LLM to correct a sentence, and holds its answer to the rules that a swap must meet."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from claimwatch.check.rewrite.parts import ReplyPart
from claimwatch.check.rewrite.sources import EvidenceClause, topics
from claimwatch.core.errors import LlmError
from claimwatch.core.verdict import Edit
from claimwatch.llm import LlmCorrector
from claimwatch.text.values import find_values

_MOST_SOURCES = 8


def reword(
    llm: LlmCorrector,
    part: ReplyPart,
    clauses: Sequence[EvidenceClause],
    around: str,
    swap: Edit | None,
    deadline: float | None,
) -> Edit | None:
    """The LLM sees only public evidence on the same case, and may bring in no value but that of `swap`."""
    own, said = topics(part.text), topics(f"{around} {part.text}")
    about = [clause for clause in clauses if not clause.private and clause.is_about(said)]
    about = [clause for clause in about if clause.is_in_scope(said)]
    about.sort(key=lambda clause: -len(topics(clause.text) & own))
    sources = list(dict.fromkeys(clause.sentence for clause in about))[:_MOST_SOURCES]
    new = llm.correct_sentence(part.text, part.faults[0], sources, deadline) if sources else None
    if not new:
        return None
    swapped = part.text if not swap else part.after(swap)
    allowed = {value.normal for value in find_values(f"{part.text}\n{swapped}")}
    secret = topics(" ".join(clause.text for clause in clauses if clause.private))
    secret -= said | topics(" ".join(sources))
    has_code = any(word.isupper() and len(word) > 1 and word not in part.text for word in new.split())
    if has_code or topics(new) & secret or any(value.normal not in allowed for value in find_values(new)):
        raise LlmError("the LLM's sentence holds a value or words that may not enter a rewrite")
    # From the start of the first word that differs.
    same = sum(1 for _ in takewhile(bool, map(eq, part.text[:-1], new)))
    start = new.rfind(" ", 0, same) + 1
    return part.edit((start, len(part.text)), new[start:])
