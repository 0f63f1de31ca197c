"""A fault that a test sets up in the Expo sandbox must fire, or the test shows less than it claims."""

from contextlib import contextmanager


@contextmanager
def every_fault_fires(sandbox):
    """A test that leaves one unfired on purpose asserts that, and then calls `sandbox.reset()`."""
    yield
    assert not sandbox.unfired_faults, f"these faults never fired: {', '.join(sandbox.unfired_faults)}"
