"""Settings for repairing flagged replies, and for the optional LLM endpoint."""

from claimwatch.settings.base import Settings


class RewritingSettings(Settings):
    """Rewriting"""
