"""Publish a reply to Kafka and wait for its verdict. Light to import: it loads no model, parser or Faust."""

from claimwatch.client.client import Client
from claimwatch.client.decision import Decision

__all__ = ["Client", "Decision"]
