"""Settings for choosing evidence, and for turning probabilities into a status."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from claimwatch.settings.base import Settings
from claimwatch.settings.model import FAST_VERIFIER, VERIFIER

_OWN_MODEL = {"model", "initial_model", "base_weights"}


class EvidenceSettings(Settings):
    """Evidence"""

    profile: Literal["default", "fast", "thorough"] = Field(
        "default",
        description="A small model screens, and a large one reads what is in doubt. "
        "`fast` uses the small one alone, and `thorough` the large one.",
    )
    evidence_tokens: int = Field(
        620, ge=128, le=700, description="The most tokens of context in one pass of the model."
    )
    second_looks: int = Field(
        1, ge=0, description="How many more passes over unread context a doubted claim gets, if unscreened."
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_profile(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("profile") != "fast":
            return given
        given = {name: value for name, value in given.items() if (name, value) != ("model", VERIFIER)}
        models = () if given.keys() & _OWN_MODEL else cls.model_fields.keys() & {"model", "initial_model"}
        return {"second_looks": 0, **dict.fromkeys(models, FAST_VERIFIER), **given}


class JudgingSettings(EvidenceSettings):
    """Judging"""

    rule: Literal["calibrated", "any"] = Field(
        "calibrated", description="`any` is the paper's rule: flag each triplet whose raw score is over 0.5."
    )
    calibration: Path | None = Field(None, description="A file from `claimwatch calibrate`.")
    multilingual_calibration: Path | None = Field(None, description="The same, for other languages.")
    exact_checks: bool = Field(True, description="Also compare numbers, dates, addresses and ids exactly.")
