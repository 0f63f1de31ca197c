"""Runs the whole pipeline on this machine, for `daybell dev` and `daybell demo`."""

from daybell.local.dev.stack import DevStack

__all__ = ["DevStack"]
