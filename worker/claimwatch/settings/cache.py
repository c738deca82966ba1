"""Where downloads and built models are kept."""

from pathlib import Path

from platformdirs import user_cache_path
from pydantic import Field, field_validator

from claimwatch.settings.base import Settings


class CacheSettings(Settings):
    """Cache"""

    cache_dir: Path = Field(
        default_factory=lambda: user_cache_path("claimwatch"),
        description="The folder for downloads and built models. Default: the user's cache folder.",
    )

    @field_validator("cache_dir")
    @classmethod
    def _expand_home(cls, folder: Path) -> Path:
        return folder.expanduser()
