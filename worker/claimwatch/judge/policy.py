"""From labels and scores to an action."""

from collections.abc import Iterable, Mapping

from claimwatch.events.event import Event
from claimwatch.settings.policy import PolicySettings
from claimwatch.verdict import Action, Label, Triplet, Verdict


def policy_for(settings: PolicySettings, labels: Mapping[str, str]) -> PolicySettings:
    """The general policy, with the departures of the bot that `labels` names."""
    bot = settings.bots.get(labels.get("bot", ""))
    return settings.model_copy(update=bot.model_dump(exclude_none=True)) if bot else settings


def choose_action(
    policy: PolicySettings, flagged: Iterable[Triplet], default_block: Mapping[Label, float]
) -> Action:
    """The gravest action that any flagged triplet calls for."""
    action: Action = "pass"
    for triplet in flagged:
        if triplet.label == "contradicted":
            block, review = policy.block_contradicted, policy.review_contradicted
        else:
            block, review = policy.block_unsupported, policy.review_unsupported
        if triplet.score >= (default_block[triplet.label] if block is None else block):
            return "block"
        if triplet.score >= review:
            action = "review"
    return action


def unchecked_verdict(event: Event, reason: str, settings: PolicySettings) -> Verdict:
    """The verdict for an event that was not checked. It needs no model."""
    policy = policy_for(settings, event.labels)
    return Verdict(
        id=event.id,
        status="unchecked",
        reason=reason,
        action=policy.unchecked_action,
        labels=dict(event.labels),
        shadow=policy.shadow,
        event_time=event.event_time,
        source=event.source,
    )
