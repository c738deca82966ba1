"""Reads past header names that are not UTF-8. Kafka's protocol forbids them, but brokers let them through.

aiokafka's compiled parser raises at such a name, and gives up the rest of the batch. Its Python parser is
slower, but decodes names from a buffer that we can supply.
"""

from typing import Any

from aiokafka.consumer import fetcher
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy


def tolerate_bad_header_names() -> None:
    """In whatever this process fetches from now on, U+FFFD stands for a name's undecodable bytes."""
    fetcher.MemoryRecords = _Records


class _Buffer(bytearray):
    def __getitem__(self, place: Any) -> Any:
        part = super().__getitem__(place)
        return _Buffer(part) if isinstance(place, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Batch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _buffer: bytearray

    def _maybe_uncompress(self) -> None:
        super()._maybe_uncompress()
        self._buffer = _Buffer(self._buffer)


class _Records(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self) -> Any:
        data = self._next_slice
        batch = super().next_batch()
        # Batches of the formats before Kafka 0.11 have no headers.
        return _Batch(data) if isinstance(batch, DefaultRecordBatch) else batch
