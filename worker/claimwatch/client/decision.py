"""From a verdict, or the lack of one, to the text that the customer gets."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ValidationError

from claimwatch.client.transport import Failure
from claimwatch.core.verdict import Verdict
from claimwatch.settings.client import ClientSettings
from claimwatch.settings.policy import policy_for
from claimwatch.text.referrals import fallback_text, referral_in, refuted_spans

log = logging.getLogger(__name__)

Outcome = Literal["original", "repaired", "fallback"]

_UNREADABLE = Failure("unreadable_verdict", "the answer is no verdict that this client knows; upgrade it")


@dataclass(frozen=True, slots=True)
class Decision:
    """What to do with one reply."""

    text: str
    """What to send to the customer."""
    outcome: Outcome
    """Whether `text` is the bot's reply, its repair, or the fallback message with any referral to help."""
    verdict: Verdict | None = None
    """None after a failure, or if the worker is so much newer that only its action could be read."""
    failure: str | None = None
    """Why no verdict came: a code such as timeout, unreachable or broker, or why the event was refused."""


class _Replacement(BaseModel):
    outcome: str
    text: str


class _Ruling(BaseModel):
    """The least of a verdict that decides. It still reads when a newer worker's enumerations have grown."""

    action: str
    shadow: bool = False
    rewrite: _Replacement | None = None


@dataclass(frozen=True, slots=True)
class HeldReply:
    """A reply that is waiting for its verdict."""

    response: str
    labels: Mapping[str, str]
    settings: ClientSettings
    question: str | None = None

    def decide(self, published: bytes) -> Decision:
        """An action that this client does not know holds the reply."""
        try:
            ruling = _Ruling.model_validate_json(published)
        except ValidationError:
            return self.decide_without_verdict(_UNREADABLE)
        verdict = None
        with suppress(ValidationError):
            verdict = Verdict.from_json(published)
        policy = policy_for(self.settings, self.labels)
        passing = ("pass",) if self.settings.hold_reviews else ("pass", "review")
        if ruling.action in passing or ruling.shadow or policy.shadow:
            return Decision(self.response, "original", verdict)
        if rewrite := ruling.rewrite:
            return Decision(
                rewrite.text, "repaired" if rewrite.outcome == "repaired" else "fallback", verdict
            )
        return Decision(self._fallback(policy.fallback_message, verdict), "fallback", verdict)

    def decide_without_verdict(self, failure: Failure) -> Decision:
        log.warning("no verdict (%s): %s", failure.reason, failure.message)
        policy = policy_for(self.settings, self.labels)
        if self.settings.fail == "open" or policy.shadow:
            return Decision(self.response, "original", failure=failure.reason)
        return Decision(self._fallback(policy.fallback_message), "fallback", failure=failure.reason)

    def _fallback(self, message: str, verdict: Verdict | None = None) -> str:
        """A referral to urgent help must not depend on a verdict that is late or was cut down."""
        refuted = refuted_spans(verdict) if verdict else ()
        # Where a verdict came, the worker has looked for cues in the whole conversation.
        asked = self.question or ("" if verdict else None)
        return fallback_text(message, referral_in(self.response, refuted=refuted, conversation=asked))
