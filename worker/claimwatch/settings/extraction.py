"""Settings for turning a reply into triplets."""

from claimwatch.settings.base import Settings


class ExtractionSettings(Settings):
    """Extraction"""
