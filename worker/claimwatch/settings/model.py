"""Settings for the NLI model and the device that runs it."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from claimwatch.core.cpus import usable_cores
from claimwatch.settings.cache import CacheSettings

Device = Literal["cpu", "cuda"]
Precision = Literal["int8", "fp16", "fp32"]

VERIFIER, FAST_VERIFIER = "verifier", "fast-verifier"


class ModelSettings(CacheSettings):
    """Model"""

    model: str = Field(
        VERIFIER,
        min_length=1,
        description="A name from `claimwatch model list`, a Hugging Face id, a folder of weights, "
        "a built model's folder, or an adapter file.",
    )
    base_weights: Path | None = Field(
        None, description="A local folder with the weights that the adapter was trained on, to use offline."
    )
    multilingual: bool = Field(False, description="Check other languages with the multilingual model.")
    device: Literal["auto", "cpu", "cuda"] = Field(
        "auto", description="Where the model runs; auto takes a CUDA GPU if one works."
    )
    precision: Literal["auto", "int8", "fp16", "fp32"] = Field(
        "auto", description="The model's arithmetic; auto is int8 on a CPU and fp16 on a GPU."
    )
    threads: int = Field(
        default_factory=usable_cores,
        ge=1,
        le=1024,
        description="How many replies are checked at once. Default: the cores that this process may use.",
    )
    threads_per_pass: int = Field(
        1, ge=1, le=64, description="Threads that share one pass on a CPU: quicker verdicts, less throughput."
    )
    pair_cache: int = Field(
        2048, ge=0, description="How many of the model's readings to keep for repeated text; 0 for none."
    )
    batch_tokens: int = Field(16384, ge=1, description="The most tokens in one GPU batch, padding included.")

    @property
    def screen(self) -> str | None:
        """The small model that goes before ours. With `base_weights` there may be no way to download it."""
        return FAST_VERIFIER if self.model == VERIFIER and not self.base_weights else None
