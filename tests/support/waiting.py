import time


def wait_until(condition, what, timeout=120):
    """Poll until `condition()` is true, and return its value. The time-out only ends a test that has failed."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value
