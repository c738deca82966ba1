"""Batches that never wait to be filled, for input that may pause."""

from collections.abc import Iterator
from queue import Queue
from threading import Thread

from claimwatch.events.record import Record


def as_they_arrive(records: Iterator[Record], size: int) -> Iterator[list[Record]]:
    """Batches of up to `size` records, in order. At most `size` more are read ahead.

    An error from `records` is raised after the records that came before it.
    """
    queue: Queue[Record | Exception | None] = Queue(size)

    def read() -> None:
        try:
            for record in records:
                queue.put(record)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    Thread(target=read, name="read-records", daemon=True).start()
    batch: list[Record] = []
    while isinstance(item := queue.get(), Record):
        batch.append(item)
        if len(batch) == size or queue.empty():
            yield batch
            batch = []
    if batch:
        yield batch
    if item is not None:
        raise item
