import threading
import time


def until(condition, timeout=60):
    """Returns the condition's value as soon as it is true."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        threading.Event().wait(0.02)
    return value
