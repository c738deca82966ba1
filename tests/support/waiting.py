import time


def wait_until(condition, what, timeout=120, pause=0.05):
    """Poll until `condition()` is true, and return its value. The time-out only ends a failed test."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value
