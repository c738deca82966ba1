"""Settings for turning a reply into triplets."""

from pydantic import Field

from claimwatch.settings.cache import CacheSettings


class ExtractionSettings(CacheSettings):
    """Extraction"""

    spacy_model: str = Field(
        "en_core_web_sm",
        description="The English spaCy pipeline: an installed package or a folder. "
        "The default is downloaded on first use if it is not installed.",
    )
