"""GraphEval's own way: an OpenAI-compatible endpoint extracts triplets, or corrects them."""

from claimwatch.llm.correction import LlmCorrector
from claimwatch.llm.extraction import LlmExtractor

__all__ = ["LlmCorrector", "LlmExtractor"]
