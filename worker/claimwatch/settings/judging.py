"""Settings for turning probabilities into a status."""

from claimwatch.settings.base import Settings


class JudgingSettings(Settings):
    """Judging"""
