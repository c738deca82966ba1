"""Settings for the NLI model and the device that runs it."""

from claimwatch.settings.base import Settings


class ModelSettings(Settings):
    """Model"""
