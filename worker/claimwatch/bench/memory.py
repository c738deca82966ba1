"""How much memory this process has needed."""

import re
import sys
from pathlib import Path


def peak_memory() -> int | None:
    """The most bytes that this process has had resident, without its children. None on Windows."""
    # On Linux, getrusage would also count what the program that started us had resident.
    status = Path("/proc/self/status")
    if status.exists() and (found := re.search(r"VmHWM:\s*(\d+) kB", status.read_text(errors="replace"))):
        return int(found[1]) * 1024
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
