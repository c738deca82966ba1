"""How a long-running command learns that it should stop."""

import asyncio
import signal


def stop_on_signal() -> asyncio.Event:
    """An event that SIGTERM or Ctrl-C sets. Call it in the running loop, before any slow import."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
