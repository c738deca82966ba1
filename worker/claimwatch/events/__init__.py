"""Bytes, mappings and files in any accepted shape become an `Event`, or an error that names the cause."""

from claimwatch.events.decoding import decode, from_mapping
from claimwatch.events.event import Event, Passage, ToolCall
from claimwatch.events.files import read_events, read_records
from claimwatch.events.record import Record

__all__ = ["Event", "Passage", "Record", "ToolCall", "decode", "from_mapping", "read_events", "read_records"]
