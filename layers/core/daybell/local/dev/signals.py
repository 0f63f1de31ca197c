"""Makes Ctrl-C, SIGTERM and a closed terminal all shut down in the same way."""

import signal

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def interrupt_on_signals() -> None:
    """Makes the first stop signal raise KeyboardInterrupt, and ignores later ones so that clean-up can finish."""
    for number in _STOP_SIGNALS:
        # Under nohup, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def _interrupt(*_: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
