"""All that a `Checker` can be told."""

from claimwatch.settings.extraction import ExtractionSettings
from claimwatch.settings.input import InputSettings
from claimwatch.settings.judging import JudgingSettings
from claimwatch.settings.model import ModelSettings
from claimwatch.settings.policy import PolicySettings
from claimwatch.settings.rewriting import RewritingSettings


class CheckerSettings(
    RewritingSettings, PolicySettings, JudgingSettings, ModelSettings, ExtractionSettings, InputSettings
):
    """Checker"""
