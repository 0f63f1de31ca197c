"""One way out for Ctrl-C, SIGTERM and a closed terminal."""

import signal

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def interrupt_on_signals() -> None:
    """The first raises KeyboardInterrupt. Later ones are dropped, or they would cut the clean-up short."""
    for number in _STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup is obeyed
            signal.signal(number, _interrupt)


def _interrupt(*_: object) -> None:
    for number in _STOPPING:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
