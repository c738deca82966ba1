"""Settings for the action that follows from a verdict."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field

from claimwatch.core.verdict import Action
from claimwatch.settings.base import Settings

T = TypeVar("T")


class BotPolicy(BaseModel):
    """One bot's departures from the general policy."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    block_contradicted: float | None = Field(None, ge=0)
    block_unsupported: float | None = Field(None, ge=0)
    review_contradicted: float | None = Field(None, ge=0)
    review_unsupported: float | None = Field(None, ge=0)
    unchecked_action: Action | None = None
    shadow: bool | None = None
    fallback_message: str | None = None
    calibration: Path | None = None


class PolicySettings(Settings):
    """Policy"""

    block_contradicted: float | None = Field(
        None, ge=0, description="Block at this score of a contradicted triplet. Default: the calibration's."
    )
    block_unsupported: float | None = Field(
        None, ge=0, description="Block at this score of an unsupported triplet; above 1, never."
    )
    review_contradicted: float = Field(
        0, ge=0, description="Review a flagged reply only from this score of a contradicted triplet."
    )
    review_unsupported: float = Field(
        0, ge=0, description="Review a flagged reply only from this score of an unsupported triplet."
    )
    unchecked_action: Action = Field("review", description="The action for a reply that was not checked.")
    shadow: bool = Field(False, description="Report each action, and have clients let every reply through.")
    fallback_message: str = Field(
        "I'm sorry, I can't confirm that from the information I have.",
        description="What stands in for a reply that cannot be repaired.",
    )
    include_event: bool = Field(
        False,
        description="Put what was checked into each verdict, customers' text and all.",
    )
    bots: dict[str, BotPolicy] = Field(
        default_factory=dict, description="Policy settings that differ by the event's `bot` label."
    )


def bot_name(labels: Mapping[str, str]) -> str:
    """The label `bot`, in any case; empty if there is none."""
    names = (value for name, value in labels.items() if name.strip().lower() == "bot")
    return labels.get("bot") or next(names, "")


def for_bot(by_name: Mapping[str, T], labels: Mapping[str, str]) -> T | None:
    """The entry of the bot that `labels` names: spelled the same, or else in another case."""
    name = bot_name(labels)
    alike = (entry for key, entry in by_name.items() if key.casefold() == name.strip().casefold())
    return by_name[name] if name in by_name else next(alike, None)


def policy_for(settings: PolicySettings, labels: Mapping[str, str]) -> PolicySettings:
    """The general policy, with the departures of the bot that `labels` names."""
    bot = for_bot(settings.bots, labels)
    if not bot:
        return settings
    return settings.model_copy(update=bot.model_dump(exclude_none=True, exclude={"calibration"}))
