"""Settings for the HTTP server."""

from pydantic import Field

from claimwatch.settings.base import Settings


class HttpSettings(Settings):
    """HTTP"""

    http_host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    http_port: int = Field(8321, ge=0, le=65535, description="The port to listen on; 0 picks a free one.")
    http_queue: int = Field(64, ge=1, description="HTTP checks that may wait at once; more are refused.")
