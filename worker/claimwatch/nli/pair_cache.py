"""Remembers the model's latest answers: bots repeat themselves, and so do redeliveries."""

from collections import OrderedDict
from hashlib import blake2b
from threading import Lock

import numpy as np

from claimwatch.nli.runner import Logits
from claimwatch.nli.tokens import EncodedPair


def pair_key(pair: EncodedPair) -> bytes:
    """A digest, so that the cache holds none of the customers' text."""
    return blake2b(np.array(pair.ids, np.int32).tobytes(), digest_size=16).digest()


class PairCache:
    """Drops the least recently used beyond `capacity`; with 0, it keeps and counts nothing. Thread-safe."""

    def __init__(self, capacity: int) -> None:
        self.hits = self.misses = 0
        self._capacity = capacity
        self._entries: OrderedDict[bytes, Logits] = OrderedDict()
        self._lock = Lock()

    def get(self, key: bytes) -> Logits | None:
        with self._lock:
            if key in self._entries:
                self.hits += 1
                self._entries.move_to_end(key)
            elif self._capacity:
                self.misses += 1
            return self._entries.get(key)

    def put(self, key: bytes, logits: Logits) -> None:
        with self._lock:
            self._entries[key] = logits
            if len(self._entries) > self._capacity:
                self._entries.popitem(last=False)
