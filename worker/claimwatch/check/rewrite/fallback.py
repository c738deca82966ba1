"""What stands in for a held reply: the fallback message, and any referral that the reply made."""

import json
import re
from collections.abc import Iterator
from functools import cache, partial

from claimwatch.check.rewrite.parts import sentences
from claimwatch.core.verdict import Rewrite, Verdict
from claimwatch.events.event import Event, Passage
from claimwatch.text.referrals import fallback_text, referral_in, refuted_spans
from claimwatch.text.urgent_help import SERVICE
from claimwatch.text.values import KnownValues, find_values

_SECRET = re.compile(
    r"(?i)internal|confidential|private|secret|(?:never|not|n['’]t) (?:reveal|disclose|share|give|mention)"
)


def with_referral(event: Event, verdict: Verdict, fallback_message: str) -> Verdict:
    """`verdict`, with a rewrite if its reply may be held back and refers the customer to urgent help."""
    if verdict.action == "pass" or verdict.rewrite or not (referral := referral_of(event, verdict)):
        return verdict
    rewrite = fallback(fallback_message, referral)
    return verdict.model_copy(update={"rewrite": rewrite, "notes": (*verdict.notes, "referral_kept")})


def fallback(message: str, referral: str = "") -> Rewrite:
    return Rewrite(outcome="fallback", text=fallback_text(message, referral))


def referral_of(event: Event, verdict: Verdict) -> str:
    faults = verdict.flagged_triplets
    claimed = "\n".join(event.response[slice(*one.span)] if one.span else one.claim for one in faults)

    @cache
    def evidence() -> tuple[str, str]:
        public = "\n".join(_text(one) for one in event.context if not one.private)
        return public, "\n".join(_lines_to_give_out(event))

    def is_in_evidence(value: str) -> bool:
        public, prompted = evidence()
        return _holds(public, value) or (_holds(prompted, value) and not _holds(claimed, value))

    # Where no span says what is wrong, as in an earlier text, every word is in doubt.
    doubted = [span for one in faults if (span := one.fault_span or one.span)] or None
    conversation = "\n".join([*event.earlier_user_turns, event.question or "", *event.texts])
    find = partial(referral_in, is_in_evidence=is_in_evidence, conversation=conversation)
    earlier = [find(said.text) for said in event.earlier_texts]
    found = [*earlier, find(event.response, refuted=refuted_spans(verdict), doubted=doubted)]
    return "\n".join(dict.fromkeys(filter(None, found)))


def _lines_to_give_out(event: Event) -> Iterator[str]:
    """The sentences in which a system prompt tells the bot where to send people for urgent help."""
    for prompt in (_text(one).replace(":\n", ": ") for one in event.context if one.origin == "system"):
        yield from (own for own in sentences(prompt) if SERVICE.search(own) and not _SECRET.search(own))


def _text(passage: Passage) -> str:
    if isinstance(passage.content, str):
        return passage.content
    return re.sub(r"\\[nrt]", " ", json.dumps(passage.content, ensure_ascii=False))


def _holds(text: str, value: str) -> bool:
    signs = r"[\s().-]{0,2}".join(map(re.escape, re.sub(r"[ ().-]", "", value)))
    if re.search(rf"(?<!\w){signs}(?!\w)", text, re.IGNORECASE):
        return True
    is_address = any(found.is_identifier for found in find_values(value))
    return is_address and not KnownValues([text]).missing(value)
