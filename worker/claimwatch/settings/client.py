"""Settings for the Python client."""

from typing import Literal

from pydantic import Field

from claimwatch.settings.kafka import KafkaSettings
from claimwatch.settings.policy import PolicySettings


class ClientSettings(KafkaSettings, PolicySettings):
    """Client"""

    verdict_timeout: float = Field(5, gt=0, description="Seconds that the client waits for a verdict.")
    fail: Literal["open", "closed"] = Field(
        "closed",
        description="With no verdict, the client lets the reply through (open) or holds it (closed).",
    )
    hold_reviews: bool = Field(False, description="The client treats the action `review` as `block`.")
