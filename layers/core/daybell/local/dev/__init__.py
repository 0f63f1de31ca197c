"""The whole pipeline on this machine, in real time: what `daybell dev` and `daybell demo` run."""

from daybell.local.dev.stack import DevStack

__all__ = ["DevStack"]
