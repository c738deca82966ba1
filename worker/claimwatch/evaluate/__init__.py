"""Labelled files → figures with intervals."""
