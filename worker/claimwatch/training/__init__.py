"""Labelled events → a LoRA adapter with a token head. Needs the extra `train`."""
