"""Pairs of premise and hypothesis to probabilities; building and loading ONNX models."""

from claimwatch.nli.model import Model, load_model
from claimwatch.nli.reading import LABELS, Pair, Reading

__all__ = ["LABELS", "Model", "Pair", "Reading", "load_model"]
