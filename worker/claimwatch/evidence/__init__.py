"""Context → snippets; a claim → the few that bear on it."""

from claimwatch.evidence.capitals import restore_capitals
from claimwatch.evidence.index import Index
from claimwatch.evidence.snippets import Snippet, cut_context, join_snippets

__all__ = ["Index", "Snippet", "cut_context", "join_snippets", "restore_capitals"]
