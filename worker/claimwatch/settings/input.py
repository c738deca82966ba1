"""Settings for reading events."""

from claimwatch.settings.base import Settings


class InputSettings(Settings):
    """Input"""
